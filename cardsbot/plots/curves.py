"""Curves: games won by each turn, and results along a setting or an agent's option."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from cardsbot.base import figures
from cardsbot.base.errors import InputError, one_of
from cardsbot.base.figures import COLOURS, COLUMN, LETTER, LINE, MUTED, PAGE, SMALL, text
from cardsbot.plots.measures import Measure, percent
from cardsbot.plots.results import Labels, Pairs, Results, Source
from cardsbot.plots.series import Series, number, series_of

MAX_CURVES = 64
MAX_LINES = len(COLOURS) * len(figures.DASHES)
"""As many as can be told apart in one panel."""


@figures.styled
def wins(
    results: Source,
    by: str = "turns",
    *,
    pairs: Pairs = None,
    labels: Labels = None,
    title: str | None = None,
    width: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw the share of all games that is won by each turn, or by each number of "moves".

    More than seven pairings get a panel each, unless `ax` is given.

    Args:
        results, pairs, labels, title, width, ax: As for `pairings`.
        by: "turns" or "moves", which differ in the six-card task.

    Returns:
        The figure, which is that of `ax` if one was given.

    Raises:
        InputError: The results lack a pair, or have too many pairings.
    """
    batch = Results(results, pairs, labels)
    batch.check_size(MAX_CURVES if ax is None else MAX_LINES)
    by = one_of("unit", by, ("turns", "moves"))
    curves = [_won_by(games, by if by in games else "moves") for games in batch.played()]
    end = max(1, *(x[-1] for x, _ in curves))
    curves = [(np.append(x, end), np.append(y, 1)) if y[-1] == 1 else (x, y) for x, y in curves]
    names = [batch.label(row["pair"], batch.settings(row)) for row in batch.rows]
    shares = [f"{percent(row['success'])} won" * batch.any_lost for row in batch.rows]
    along = f"{'Turn' if by == 'turns' else 'Moves'} ({batch.sample()})"
    up = "Games won by this turn" if by == "turns" else "Games won within these moves"

    if ax is None and len(curves) > len(COLOURS):
        wide = figures.checked_width(width) or PAGE
        across = min(math.ceil(math.sqrt(len(curves))), max(int(wide / 1.3), 1))
        names = [text(name, int((wide - 0.5) / across / LETTER)) for name in names]
        tall = math.ceil(len(curves) / across) * (1.05 + LINE * figures.lines(*names)) + 0.4
        figure, axes = figures.panels(len(curves), across, (wide, tall), title)
        others = [np.concatenate([[*each[k], math.nan] for each in curves]) for k in (0, 1)]
        for index, (panel, curve) in enumerate(zip(axes, curves, strict=True)):
            panel.step(*others, where="post", color="#c9ced6", linewidth=0.5)
            panel.step(*curve, where="post", **_look(0))
            panel.set_title(names[index], size=SMALL, pad=3)
            x, y, side = (0.97, 0.04, "right") if curve[1][-1] > 0.7 else (0.04, 0.85, "left")
            panel.text(x, y, shares[index], transform=panel.transAxes, size=SMALL, ha=side)
            panel.tick_params(labelleft=not index % across, labelbottom=index >= len(axes) - across)
        figure.supxlabel(along)
        figure.supylabel(f"{up} (grey: the other pairings)")
    else:
        names = [": ".join(filter(None, both)) for both in zip(names, shares, strict=True)]
        key = _Key(names, figures.checked_width(width) or COLUMN)
        figure, axes = figures.panels(1, 1, (key.width, key.height + 2.1), title, ax)
        drawn = [axes[0].step(*xy, where="post", **_look(n))[0] for n, xy in enumerate(curves)]
        axes[0].set(xlabel=along, ylabel=up)
        key.draw(ax or figure, drawn)
    for panel in axes:
        figures.tidy(panel, "y")
        panel.set(xlim=(0, end * 1.01), ylim=(-0.015, 1.02), yticks=np.linspace(0, 1, 5))
        panel.yaxis.set_major_formatter(PercentFormatter(1, 0))
        panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return figure


@figures.styled
def sweep(
    results: Source,
    measure: str | Sequence[str] | None = None,
    *,
    over: str | None = None,
    maxims: Source | None = None,
    pairs: Pairs = None,
    labels: Labels = None,
    title: str | None = None,
    width: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw measures against a swept setting or an agent's option, with a line for each pairing.

    Args:
        results, pairs, labels, title, width, ax: As for `pairings`.
        measure: One for each panel. By default the moves, and the share won if any game was lost.
        over: Such as "noise" or "dialog@effort"; by default the first thing that varies.
        maxims: `measure_maxims`'s table for the same games, or a file of what
            `simulate --maxims --json` printed. It adds measures such as "true" and "saved".

    Returns:
        The figure, which is that of `ax` if one was given.

    Raises:
        InputError: The results lack a measure, vary nothing, or have too many lines.
    """
    batch = Results(results, pairs, labels)
    if maxims is not None:
        batch.add_maxims(maxims)
    usual = [None, "success"] if batch.any_lost and ax is None else [None]
    keys = [measure] if isinstance(measure, str) else measure or usual
    measures = [Measure(batch, key) for key in keys]
    over, lines = series_of(batch, over)
    if len(lines) > MAX_LINES:
        raise InputError(f"{len(lines):,} lines are too many; the limit is {MAX_LINES}")
    across = len(measures) if len(measures) < 4 else 2
    wide = figures.checked_width(width) or min(across * COLUMN, PAGE)
    across = max(min(across, int(wide / 2)), 1)
    key = _Key([line.label for line in lines], wide)
    size = wide, key.height + math.ceil(len(measures) / across) * 2 + 0.3
    figure, axes = figures.panels(len(measures), across, size, title, ax)
    if ax is None:
        figure.set_layout_engine("constrained", wspace=0.05, hspace=0.05)
    note = max((shown.note() for shown in measures), key=len)
    for index, (panel, shown) in enumerate(zip(axes, measures, strict=True)):
        figures.tidy(panel, "y")
        drawn = _along(panel, lines, shown, wide / across - 0.6)
        panel.set_ylabel(f"{text(shown.name)}\n{shown.proviso}".strip())
        if index >= len(axes) - across:
            panel.set_xlabel(text(over) + f"\n({note})" * bool(ax))
    key.draw(ax or figure, drawn, "" if ax else note)
    return figure


def growth(
    results: Source,
    maxims: Source | None = None,
    *,
    pairs: Pairs = None,
    labels: Labels = None,
    title: str | None = None,
    width: float | None = None,
) -> Figure:
    """Draw a bot's speech and play against its solver's effort, from baby to grown-up.

    This is `sweep` over "effort", with its arguments, result and errors. The share of true
    messages needs `maxims`.
    """
    measures = ["messages", *["true"] * (maxims is not None), "success", "moves_all"]
    common: dict[str, Any] = {"pairs": pairs, "labels": labels, "title": title, "width": width}
    figure = sweep(results, measures, over="effort", maxims=maxims, **common)
    for panel in figure.axes:
        panel.xaxis.label.set_text(panel.get_xlabel() and "The solver's effort")
    return figure


def _won_by(games: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Steps from 0 to the longest game, won or lost."""
    lengths, which = np.unique(games[column], return_inverse=True)
    weights = games["weight"].to_numpy() if "weight" in games else np.ones(len(games))
    won = np.bincount(which, weights * games["won"].to_numpy(bool)).cumsum()
    return np.append(0, lengths), np.append(0, won / np.bincount(which, weights).cumsum()[-1])


def _look(index: int) -> dict[str, Any]:
    """Colour and dashes both change from line to line, so that grey print keeps them apart."""
    dashes = figures.DASHES[index % len(figures.DASHES)]
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": dashes, "linewidth": 1.2}


def _along(ax: Axes, lines: list[Series], shown: Measure, inches: float) -> list[Line2D]:
    """Draw a measure. Values that are not numbers stand apart, and no line joins them."""
    values = list(dict.fromkeys(x for line in lines for x in line.values if x is not None))
    places = np.array([number(x) for x in values])
    if named := not np.isfinite(places).all():
        places = np.arange(len(values))
    drawn, place_of = [], dict(zip(values, places, strict=True))
    for index, line in enumerate(lines):
        look, rows = _look(index), np.array(line.rows)
        if line.values[0] is None:
            drawn.append(ax.axhline(shown.values[rows[0]], **look | {"linewidth": 0.9}))
            if np.isfinite(ends := [shown.low[rows[0]], shown.high[rows[0]]]).all():
                ax.axhspan(*ends, color=look["color"], alpha=0.12, linewidth=0)
            continue
        x = np.array([place_of[value] for value in line.values])
        x, rows = np.sort(x) + named * 0.5 * ((index + 0.5) / len(lines) - 0.5), rows[x.argsort()]
        look |= {"marker": figures.MARKERS[index % len(figures.MARKERS)], "markersize": 3.5}
        look["linestyle"] = "" if named else look["linestyle"]
        ax.vlines(x, shown.low[rows], shown.high[rows], look["color"], linewidth=0.9)
        drawn += ax.plot(x, shown.values[rows], **look)
    # A value stays on the axis although it has no figure.
    ax.update_datalim(np.column_stack([places, places]), updatey=False)
    ax.autoscale()
    if named:
        ax.set_xticks(places, [text(x, max(int(inches / len(values) / LETTER), 4)) for x in values])
        ax.set_xlim(-0.5, len(values) - 0.5)
    elif places.min() > 0 and places.max() >= 30 * places.min() and _is_geometric(places):
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_locator(NullLocator())
    elif not (places % 1).any():
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    shown.mark(ax.yaxis)
    if np.isnan(shown.values).all():
        ax.set_yticks([])
        ax.text(0.5, 0.5, shown.written(0)[0], transform=ax.transAxes, ha="center", color=MUTED)
    elif shown.is_share:
        ax.set_ylim(-0.03, 1.04)
    elif shown.key == "messages":
        ax.set_ylim(0, 1.07 * shown.values.max() or 1)
    return drawn


def _is_geometric(places: np.ndarray) -> bool:
    """Whether a logarithmic axis would space the values more evenly."""
    linear, log = (np.diff(x) / np.ptp(x) for x in (np.sort(places), np.log(np.sort(places))))
    return bool(log.std() <= linear.std())


class _Key:
    """A legend, whose size is known before there is a figure."""

    def __init__(self, names: list[str], width: float) -> None:
        self._names = [text(name, int((width - 0.5) / LETTER)) for name in names]
        self._across = min(len(names), max(int(width / (figures.breadth(*self._names) + 0.45)), 1))
        rows = math.ceil(len(names) / self._across)
        self.width, self.height = width, rows * LINE * figures.lines(*self._names) + 0.1

    def draw(self, on: Axes | Figure, lines: list[Line2D], note: str = "") -> None:
        inside = isinstance(on, Axes)
        # Names go in afterwards: some versions leave out one that begins with an underscore.
        legend = on.legend(
            lines,
            [""] * len(lines),
            loc="best" if inside else "outside lower center",
            ncols=1 if inside else self._across,
            title=note and f"({note})",
            title_fontsize=SMALL,
            fontsize=SMALL,
            frameon=False,
            handlelength=2.6,
            columnspacing=1.2,
            labelspacing=0.35,
        )
        legend.set_in_layout(not inside)
        for entry, name in zip(legend.get_texts(), self._names, strict=True):
            entry.set_text(name)
