"""The style of every figure: colours, sizes, panels, and users' text. It imports matplotlib."""

import functools
import io
import re
import textwrap
from collections.abc import Callable
from typing import Any, ParamSpec

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cardsbot.base.errors import InputError, real_number

INK, MUTED, RULE = "#1c2430", "#5a6473", "#e0e4ea"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's colours for colour-blind readers, without their yellow."""
DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))
MARKERS = "osD^vP"
SIZE, SMALL = 8, 7
"""Of text, in points."""
COLUMN, PAGE = 3.3, 6.8
"""The widths of a two-column paper, in inches."""
LETTER, LINE = 0.066, 0.135
"""About how much room text takes, in inches."""
DPI = 300

SETTINGS: dict[Any, Any] = {
    **dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize"), SIZE),
    **dict.fromkeys(("text.color", "axes.labelcolor"), INK),
    **dict.fromkeys(("figure.facecolor", "axes.facecolor"), "white"),
    "axes.grid": False,
    "figure.titlesize": SIZE + 1,
    "figure.labelsize": SIZE,
    "text.usetex": False,
    "text.parse_math": True,  # Only then does an escaped dollar sign lose its backslash.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "cardsbot",
    "savefig.dpi": DPI,
    "savefig.facecolor": "auto",
}
_P = ParamSpec("_P")


class PaperFigure(Figure):
    """A figure that saves its text as text, and shows in a notebook without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with matplotlib.rc_context(SETTINGS):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(picture := io.BytesIO(), format="png", dpi=240)
        return picture.getvalue(), {"width": round(120 * self.get_figwidth())}


def styled(draw: Callable[_P, Figure]) -> Callable[_P, Figure]:
    """Draw under our settings, and leave the user's as they were. The typeface stays theirs."""

    @functools.wraps(draw)
    def styled_draw(*args: _P.args, **kwargs: _P.kwargs) -> Figure:
        with matplotlib.rc_context(SETTINGS):
            return draw(*args, **kwargs)

    return styled_draw


def panels(
    count: int,
    across: int,
    size: tuple[float, float],
    title: str | None,
    ax: Axes | None = None,
) -> tuple[Figure, list[Axes]]:
    """A new figure with panels in rows, or the user's one panel.

    Args:
        count: The number of panels.
        across: How many go in a row.
        size: The figure's width and height in inches, before any title.
        title: A heading, which is the user's text.
        ax: The user's own axes, to use in place of a new figure.

    Returns:
        The figure and its panels.

    Raises:
        InputError: `ax` is given for several panels.
    """
    if ax is None:
        figure = new_figure(size, title)
        grid = figure.add_gridspec(-(-count // across), across)
        return figure, [figure.add_subplot(grid[index]) for index in range(count)]
    if count > 1:
        raise InputError(f"this figure has {count} panels, and ax is one; leave ax out")
    if title:
        ax.set_title(text(title))
    return ax.figure.figure, [ax]


def new_figure(size: tuple[float, float], title: str | None) -> Figure:
    """An empty figure, with more height for any title."""
    width, height = size
    heading = text(title, int(width / LETTER / 1.15)) if title else ""
    extra = 1.25 * LINE * lines(heading) + 0.05 if heading else 0
    figure = PaperFigure(figsize=(width, height + extra), layout="constrained")
    if heading:
        figure.suptitle(heading)
    return figure


def checked_width(width: float | None) -> float | None:
    """Return a width in inches that the user gave, if it is from 2 to 50."""
    return None if width is None else real_number("the width in inches", width, least=2, most=50)


def tidy(ax: Axes, grid: Any) -> None:
    """Give a chart two thin axes, and faint lines across the one named."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.6)
    ax.tick_params(labelsize=SMALL, length=2.5, width=0.6, color=MUTED, labelcolor=INK)
    ax.grid(True, axis=grid, color=RULE, linewidth=0.5)
    ax.set_axisbelow(True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set(size=SIZE, color=INK)


def text(words: object, most: int = 1000) -> str:
    """A user's words, in lines of at most so many letters, and never read as mathematics."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in str(words)).split())
    rows = [""]
    for piece in re.split(r"(?<=[ /:])|(?=@)", plain):
        for part in textwrap.wrap(piece, most + piece.endswith(" "), drop_whitespace=False):
            if rows[-1] and len((rows[-1] + part).rstrip()) > most:
                rows.append("")
            rows[-1] += part
    return "\n".join(row.strip() for row in rows).replace("$", r"\$")


def lines(*labels: str) -> int:
    """How many lines the tallest label has."""
    return max(label.count("\n") for label in labels) + 1


def breadth(*labels: str) -> float:
    """About how many inches the widest label takes."""
    return LETTER * max(len(line) for label in labels for line in label.split("\n"))
