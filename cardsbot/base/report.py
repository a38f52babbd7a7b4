"""Printed reports: plain-text tables, figures with their intervals, and the key below them.

No figure is ever cut short: a table that is too wide goes on in a further block.
"""

import textwrap
from collections.abc import Iterable, Sequence

WIDTH = 100
"""Of a report, in characters."""

Grid = Sequence[Sequence[str]]
_GAP = "   "


def aligned(rows: Grid, labels: int | None = 1) -> str:
    """A table as text.

    Args:
        rows: The cells of each row, the header's first.
        labels: How many columns go left, or None for all. The rest go right.
    """
    widths = [max(map(len, column)) for column in transposed(rows)]
    return "\n".join(
        _GAP.join(
            cell.ljust(width) if labels is None or column < labels else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def wrapped(columns: Grid) -> str:
    """A table given by columns. Those that do not fit go below, beside the first one again."""
    blocks = [list(columns[:2])]
    for column in columns[2:]:
        if not fits([*blocks[-1], column]):
            blocks.append([columns[0]])
        blocks[-1].append(column)
    return "\n\n".join(aligned(transposed(block), None) for block in blocks)


def fits(columns: Grid) -> bool:
    """Whether columns fit side by side in a report."""
    return sum(max(map(len, column)) + len(_GAP) for column in columns) - len(_GAP) <= WIDTH


def transposed(grid: Grid) -> Grid:
    """Rows as columns, or columns as rows."""
    return list(zip(*grid, strict=True))


def prose(lines: Iterable[str]) -> str:
    """Sentences, each on a new line and wrapped between words."""
    wrapper = textwrap.TextWrapper(WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))


def plus_minus(
    mean: float | None, interval: Sequence[float] | None, form: str = "z.2f", scale: float = 1
) -> str:
    """A mean as in "8.25 +/- 0.31", or "" if it is None.

    Args:
        mean: The figure.
        interval: Its ends, if it has any. The farther one is shown.
        form: A format specification. A leading + applies to the mean alone.
        scale: A factor for both, such as 100 for per cent.
    """
    if mean is None:
        return ""
    text = f"{scale * mean:{form}}"
    if interval:
        text += f" +/- {scale * max(abs(end - mean) for end in interval):{form.lstrip('+')}}"
    return text


def percentage(share: float | None, interval: Sequence[float] | None = None) -> str:
    """A share as in "97.5 [95.1, 98.7]", or "" if it is None.

    It has one decimal, or as many as keep a single loss or win from being rounded away.
    """
    if share is None:
        return ""
    texts = (f"{100 * share:.{digits}f}" for digits in range(1, 20))
    text = next(text for text in texts if share in (0, 1) or 0 < float(text) < 100)
    return f"{text} [{percentage(interval[0])}, {percentage(interval[1])}]" if interval else text
