"""Drawing a model's tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cardsbot.base import figures
from cardsbot.base.errors import InputError

_MOST_LABELS = 30
_MOST_TABLES = 25


@figures.styled
def plot(tables: pd.DataFrame | Mapping[str, pd.DataFrame], title: str = "") -> Figure:
    """Draw tables of probabilities, one under another, off screen. Save it with `savefig`.

    A few rows over a long scale of numbers are drawn as lines, and any other table as a heat map.

    Args:
        tables: One table, or up to 25 by their titles.
        title: A title for them all.

    Returns:
        A Matplotlib figure, which a notebook shows as a picture.

    Raises:
        InputError: These are not DataFrames, or are too many.
    """
    named = {"": tables} if isinstance(tables, pd.DataFrame) else dict(tables)
    if not named or not all(isinstance(t, pd.DataFrame) and t.size for t in named.values()):
        raise InputError("plot takes a DataFrame, or a mapping from titles to DataFrames")
    if len(named) > _MOST_TABLES:
        raise InputError(f"a picture holds {_MOST_TABLES} tables at most, not {len(named):,}")
    heights = [
        2.4 if _is_scale(table) else 0.3 * min(len(table), _MOST_LABELS) for table in named.values()
    ]
    figure = figures.new_figure((figures.PAGE, sum(heights) + len(named)), title)
    panels = figure.subplots(len(named), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (name, table) in zip(panels, named.items(), strict=True):
        (_lines if _is_scale(table) else _heat_map)(axes, table)
        axes.set_title(figures.text(name), loc="left", fontweight="bold")
        axes.set_xlabel(_names(table.columns))
    return figure


def _is_scale(table: pd.DataFrame) -> bool:
    return (
        len(table) <= len(figures.COLOURS)
        and table.shape[1] > 10
        and table.columns.dtype.kind in "iuf"
    )


def _lines(axes: Axes, table: pd.DataFrame) -> None:
    table = table.sort_index(axis=1)
    axes.set_prop_cycle(color=figures.COLOURS)
    lines = axes.plot(table.columns.to_numpy(), table.to_numpy(float).T, marker=".")
    labels = list(map(label_text, table.index))
    axes.legend(lines, labels, title=_names(table.index), loc="upper left", bbox_to_anchor=(1, 1))
    if table.columns.dtype.kind != "f":
        axes.locator_params("x", integer=True)
    axes.set_ylim(bottom=min(0, table.min(axis=None)))
    axes.set_ylabel("probability")
    figures.tidy(axes, "y")


def _heat_map(axes: Axes, table: pd.DataFrame) -> None:
    values = table.to_numpy(float)
    finite = values[np.isfinite(values)]
    written = values.shape[1] <= 15 and len(values) <= _MOST_LABELS
    low, high = finite.min(initial=0), finite.max(initial=written)
    image = axes.imshow(values, "Blues", vmin=low, vmax=high, aspect="auto")
    for axis, labels in ((axes.xaxis, table.columns), (axes.yaxis, table.index)):
        places = range(0, len(labels), -(-len(labels) // _MOST_LABELS))
        texts, room = [label_text(labels[place]) for place in places], 80 // len(places)
        if axis is axes.yaxis:
            axis.set_ticks(places, texts)
        elif all(len(word) <= room for text in texts for word in text.split()):
            axis.set_ticks(places, [label_text(labels[place], width=room) for place in places])
        else:
            axis.set_ticks(places, texts, rotation=30, ha="right", rotation_mode="anchor")
    axes.set_ylabel(_names(table.index))
    axes.tick_params(length=0)
    if not written:
        axes.figure.colorbar(image, ax=axes)
        return
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if value - low > 0.6 * (high - low) else "black"
        axes.text(column, row, f"{value:.2f}" if value else "0", c=colour, ha="center", va="center")


def _names(labels: pd.Index) -> str:
    return label_text(tuple(name for name in labels.names if name is not None))


def label_text(label: Any, most: int = 45, width: int = 1000) -> str:
    """A label as plain text: cut to `most` letters, in lines of `width`."""
    parts = label if isinstance(label, tuple) else (label,)
    text = ", ".join(f"{part:.4g}" if isinstance(part, float) else str(part) for part in parts)
    return figures.text(
        text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}", width
    )
