"""Pairings side by side: as dots with intervals, and as a table of seat against seat."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from cardsbot.base import figures
from cardsbot.base.errors import InputError
from cardsbot.base.figures import COLUMN, INK, LETTER, LINE, MUTED, PAGE, SMALL, text
from cardsbot.plots.measures import Measure, percent
from cardsbot.plots.results import Labels, Pairs, Results, Source, seats_of

MAX_ROWS, MAX_CELLS, MAX_TABLES = 200, 900, 24


@figures.styled
def pairings(
    results: Source,
    measure: str | None = None,
    *,
    pairs: Pairs = None,
    labels: Labels = None,
    title: str | None = None,
    width: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a dot and its 95% interval for each pairing, and the share won if any game was lost.

    Args:
        results: A table from `cardsbot.simulate`, or a folder that `simulate --out` wrote.
        measure: A column of `cardsbot.summarise`; by default "moves_all".
        pairs: The pairs to show, in order; by default all.
        labels: New names for pairs or agents.
        title: A heading.
        width: In inches; by default what suits the figure.
        ax: Axes to draw on, in place of a new figure.

    Returns:
        The figure, which is that of `ax` if one was given.

    Raises:
        InputError: The results lack the measure or a pair, or have too many pairings.
    """
    batch = Results(results, pairs, labels)
    batch.check_size(MAX_ROWS)
    shown, count = Measure(batch, measure), len(batch.rows)
    columns = {"": [" ".join(shown.written(row)).strip() for row in range(count)]}
    if shown.shows_won:
        columns["Won"] = [percent(row["success"]) for row in batch.rows]
    right = sum(figures.breadth(*cells) + 0.05 for cells in columns.values())
    wide = figures.checked_width(width)
    room = 44 if wide is None else max(int((wide - right) / 2 / LETTER), 8)
    names = [text(batch.label(row["pair"], batch.settings(row)), room) for row in batch.rows]
    needed = figures.breadth(*names) + right + 1.2
    wide = wide or (COLUMN if needed <= COLUMN else min(needed + 0.8, PAGE))
    caption = _caption(shown, wide)
    heights = np.array([0.09 + 0.115 * figures.lines(name) for name in names])
    size = wide, heights.sum() + 0.4 + LINE * (figures.lines(caption) + shown.shows_won)
    is_ours = ax is None
    figure, (ax,) = figures.panels(1, 1, size, title, ax)

    places = heights.cumsum() - heights / 2
    ax.hlines(places, shown.low, shown.high, figures.COLOURS[0], linewidth=1)
    ax.plot(shown.values, places, "o", color=figures.COLOURS[0], markersize=3, clip_on=False)
    for ends in (shown.low, shown.high):
        ax.plot(ends, places, "|", color=figures.COLOURS[0], markersize=5, mew=0.7, clip_on=False)
    if shown.key == "difference":
        ax.axvline(0, color=MUTED, linewidth=0.6)
    ax.margins(x=0.08)
    if shown.is_share:
        ax.set_xlim(max(ax.get_xlim()[0], 0), min(ax.get_xlim()[1], 1))
    figures.tidy(ax, "both")
    ax.set_yticks(places, names)
    ax.set_ylim(heights.sum(), 0)
    (figure.supxlabel if is_ours else ax.set_xlabel)(caption, size=SMALL)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.locator_params(axis="x", nbins=4, steps=[1, 2, 2.5, 5, 10])
    shown.mark(ax.xaxis)
    if np.isnan(shown.values).all():
        ax.set_xticks([])
    offset = 0.0
    for heading, cells in columns.items():
        offset += 72 * (figures.breadth(*cells, heading) + 0.04)
        for y, cell in [*zip(places, cells, strict=True), (0, heading)]:
            ax.annotate(
                cell,
                (1, y),
                (offset, 0 if y else 3),
                ax.get_yaxis_transform(),
                "offset points",
                annotation_clip=False,
                size=SMALL,
                ha="right",
                va="center",
                color=MUTED if heading else INK,
            )
    return figure


@figures.styled
def table(
    results: Source,
    measure: str | None = None,
    *,
    pairs: Pairs = None,
    labels: Labels = None,
    title: str | None = None,
    width: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw seat 0's agents against seat 1's, darker where better, with a panel for each setup.

    Arguments, result and errors are as for `pairings`. One that was not played is blank.
    """
    batch = Results(results, pairs, labels)
    shown, seats = Measure(batch, measure), [seats_of(row["pair"]) for row in batch.rows]
    for row, both in zip(batch.rows, seats, strict=True):
        if len(both) != 2:
            raise InputError(f"{row['pair']!r} is not two agents; keep each pair's name as A,B")
    order = dict.fromkeys(name for seat in zip(*seats, strict=True) for name in seat)
    down, along = ([name for name in order if name in seat] for seat in zip(*seats, strict=True))
    setups = list(dict.fromkeys(map(batch.settings, batch.rows)))
    if len(down) * len(along) * len(setups) > MAX_CELLS or len(setups) > MAX_TABLES:
        raise InputError(
            f"{len(setups)} table(s) of {len(down)} by {len(along)} agents are too many to read; "
            f"the limits are {MAX_TABLES} tables and {MAX_CELLS} cells"
        )
    cells = [list(filter(None, shown.written(row))) for row in range(len(seats))]
    for cell, row in zip(cells, batch.rows, strict=True):
        cell += [f"{percent(row['success'])} won"] * (shown.shows_won and cell != ["none won"])

    sides, heads = ([text(batch.agent_label(name), 22) for name in each] for each in (down, along))
    cell_width = max(0.85 * figures.breadth(*(line for cell in cells for line in cell)) + 0.1, 0.6)
    left = figures.breadth(*sides) + 0.3
    across = min(len(setups), max(int(PAGE / (left + cell_width * len(along))), 1))
    across = math.ceil(len(setups) / math.ceil(len(setups) / across))
    wide = figures.checked_width(width) or max(across * (left + cell_width * len(along)), COLUMN)
    upright = figures.breadth(*heads) > (wide / across - left) / len(along)
    top = figures.breadth(*heads) if upright else LINE * figures.lines(*heads)
    headings = [text(setup, int((wide / across - left) / LETTER) + 8) for setup in setups]
    top += 0.3 + 1.3 * LINE * figures.lines(*headings) * bool(batch.swept)
    tall = len(down) * (LINE * max(*map(len, cells), figures.lines(*sides)) + 0.16) + top
    caption = _caption(shown, wide)
    size = wide, tall * math.ceil(len(setups) / across) + LINE * figures.lines(caption) + 0.1
    figure, axes = figures.panels(len(setups), across, size, title, ax)

    known = shown.values[np.isfinite(shown.values)]
    scale = Normalize(*((known.min(), known.max()) if known.size else (0, 1)))
    darkness = scale(-shown.values if shown.metric.lower_is_better else shown.values)
    darkness = darkness - np.nanmin(darkness) if known.size else darkness
    for index, (row, (first, second)) in enumerate(zip(batch.rows, seats, strict=True)):
        panel = axes[setups.index(batch.settings(row))]
        _cell(panel, along.index(second), down.index(first), cells[index], darkness[index])
    for panel, heading in zip(axes, headings, strict=True):
        panel.set(xlim=(-0.5, len(along) - 0.5), ylim=(len(down) - 0.5, -0.5))
        panel.xaxis.tick_top()
        panel.xaxis.set_label_position("top")
        panel.set_xticks(range(len(along)), heads, rotation=90 * upright)
        panel.set_yticks(range(len(down)), sides)
        panel.set_xlabel("Seat 1", size=SMALL, color=MUTED)
        panel.set_ylabel("Seat 0", size=SMALL, color=MUTED)
        panel.tick_params(length=0, labelsize=SMALL, labelcolor=INK)
        panel.spines[:].set_visible(False)
        panel.grid(False)
        if heading:
            panel.set_title("\n".join(filter(None, [panel.get_title(), heading])), weight="bold")
    if ax is None:
        figure.supxlabel(caption, size=SMALL)
    else:
        ax.annotate(
            caption,
            (0.5, 0),
            (0, -4),
            ax.transAxes,
            "offset points",
            size=SMALL,
            ha="center",
            va="top",
        )
    return figure


def _caption(shown: Measure, inches: float) -> str:
    return "\n".join(
        text(line, int(inches / LETTER))
        for line in (f"{shown.name} {shown.proviso}", f"({shown.note()})")
    )


def _cell(ax: Axes, x: int, y: int, lines: list[str], darkness: float) -> None:
    fill = "#f1f1f1" if math.isnan(darkness) else colormaps["Blues"](0.07 + 0.5 * darkness)
    ax.fill_between([x - 0.5, x + 0.5], y - 0.5, y + 0.5, fc=fill, ec="white", lw=1.5)
    for number, line in enumerate(lines):
        ax.annotate(
            line,
            (x, y),
            (0, 9 * ((len(lines) - 1) / 2 - number)),
            textcoords="offset points",
            size=SMALL - 0.5 if number else figures.SIZE,
            color=INK,
            ha="center",
            va="center",
            in_layout=False,
        )
