"""The figure of `cardsbot evaluate`."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cardsbot.base import figures
from cardsbot.sims.scorecard import GROUPS, Scorecard, rows_by

_HEADINGS = {"held-out": "All held-out", "tuning": "All tuning", "bots": "All built-in"}


@figures.styled
def plot_scorecard(scorecard: Scorecard) -> Figure:
    """Draw each agent's mean moves beside each partner and group, with 95% intervals.

    Args:
        scorecard: What `cardsbot.sims.scorecard.evaluate` returns, or its JSON read back.
    """
    groups, partners = rows_by(scorecard, "group"), rows_by(scorecard, "partner")
    lines: dict[str, dict[str, Any]] = {}
    for group, names in GROUPS.items():
        lines |= {_HEADINGS[group]: groups[group]} | {name: partners[name] for name in names}
    title = f"Scorecard {scorecard['scorecard']}: squares in open talk"
    figure, (ax,) = figures.panels(1, 1, (figures.PAGE, 0.9 + 0.26 * len(lines)), title)
    agents = scorecard["agents"]
    for k, agent in enumerate(agents):
        rows = [line[agent] for line in lines.values()]
        means = np.array([row["moves"] for row in rows])
        highs = np.array([(row["moves_interval"] or [row["moves"]])[-1] for row in rows])
        ax.errorbar(
            means,
            np.arange(len(rows)) + 0.7 * ((k + 0.5) / len(agents) - 0.5),
            xerr=highs - means,
            fmt=figures.MARKERS[k % len(figures.MARKERS)],
            color=figures.COLOURS[k % len(figures.COLOURS)],
            markersize=3,
            linewidth=0.8,
            label=figures.text(agent, 30),
        )
    ax.set_yticks(range(len(lines)), list(lines))
    ax.set(xlabel="Mean moves (fewer is better)", ylim=(len(lines) - 0.5, -0.5), xlim=(0, None))
    figures.tidy(ax, "x")
    for position, label in enumerate(ax.get_yticklabels()):
        if label.get_text() in _HEADINGS.values():
            label.set_fontweight("bold")
            ax.axhspan(position - 0.5, position + 0.5, color=figures.RULE, alpha=0.6, linewidth=0)
    figure.legend(loc="outside lower center", ncols=min(len(agents), 4), frameon=False)
    return figure
