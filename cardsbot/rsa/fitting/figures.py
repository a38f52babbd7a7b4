"""Figures of predictive checks and posteriors, drawn from their tables. None needs a display."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from cardsbot.base import figures
from cardsbot.base.errors import InputError
from cardsbot.rsa.figures import label_text
from cardsbot.rsa.fitting.criteria import correlation
from cardsbot.rsa.fitting.parameters import Parameters

_MODEL, _PEOPLE, _MISSED = figures.COLOURS[0], figures.INK, figures.COLOURS[1]
_ACROSS, _MOST_PANELS, _MOST_BARS = 4, 11, 16


@figures.styled
def check_figure(
    table: pd.DataFrame,
    outside: pd.Index,
    measures: Mapping[str, str],
    level: float,
    posterior: tuple[pd.DataFrame, pd.DataFrame, Parameters] | None = None,
) -> Figure:
    """A scatter plot for each part, then the rows of the table: the worst fitted, if many.

    Args:
        table, outside, measures, level: Those of a `Check`; `outside` is only the index.
        posterior: The arguments of `posterior_figure`, to add its panels.
    """
    table = table.assign(missed=table.index.isin(outside))
    rows = [cells for _, cells in table.groupby(["part", "given"], sort=False)]
    rows = [cells for cells in rows if len(cells) > 1]
    worst = np.argsort([-((x.observed - x.predicted) ** 2).mean() for x in rows], kind="stable")
    shown = [rows[index] for index in sorted(worst[:_MOST_PANELS])]
    counts = [len(measures) + len(shown)]
    counts += [len(posterior[1])] if posterior and len(posterior[1]) else []
    figure, grids = _figure(counts)
    for axes, (part, cells) in zip(grids[0], table.groupby("part", sort=False), strict=False):
        _scatter(axes, cells, part, measures[part])
    for axes, cells in zip(grids[0][len(measures) :], shown, strict=True):
        _row(axes, cells, table[table.part == cells.part.iloc[0]], measures)
    if posterior and len(grids) > 1:
        _densities(grids[1], *posterior)
    key = f"Blue: the model, with {100 * level:g}% of its reruns. Dots: people, "
    key += "orange if outside."
    if len(shown) < len(rows):
        key += f" The {len(shown)} worst fitted of {len(rows):,} rows are shown."
    figure.supxlabel(figures.text(key, int(figure.get_figwidth() / figures.LETTER)))
    return figure


@figures.styled
def posterior_figure(draws: pd.DataFrame, table: pd.DataFrame, parameters: Parameters) -> Figure:
    """A panel for each row of a `Posterior`'s table, with its draws over its prior."""
    if table.empty:
        raise InputError("the model has no free parameter to draw; try check().plot()")
    figure, (panels,) = _figure([len(table)])
    _densities(panels, draws, table, parameters)
    return figure


def _figure(counts: list[int]) -> tuple[Figure, list[list[Axes]]]:
    """Groups of panels, each of which begins a new line."""
    across = math.ceil(max(counts) / math.ceil(max(counts) / _ACROSS))
    lines = [math.ceil(count / across) for count in counts]
    figure = figures.new_figure((2.6 * across, 2.3 * sum(lines) + 0.3), None)
    firsts = np.cumsum([0, *lines[:-1]]) * across
    grids = [
        [figure.add_subplot(sum(lines), across, first + index + 1) for index in range(count)]
        for first, count in zip(firsts.tolist(), counts, strict=True)
    ]
    for axes in figure.axes:
        figures.tidy(axes, "x")
    return figure, grids


def _dots(axes: Axes, x: pd.Series, y: object, missed: pd.Series) -> None:
    axes.scatter(x, np.asarray(y), 14, np.where(missed, _MISSED, _PEOPLE), zorder=3, clip_on=False)


def _limits(cells: pd.DataFrame) -> tuple[float, float]:
    values = cells[["observed", "predicted", "low", "high"]].to_numpy()
    margin = 0.04 * np.ptp(values) or 0.5
    return values.min() - margin, values.max() + margin


def _scatter(axes: Axes, cells: pd.DataFrame, part: str, measure: str) -> None:
    limits, r = _limits(cells), correlation(cells)
    axes.plot(limits, limits, color="0.8", linewidth=1)
    axes.vlines(cells.predicted, cells.low, cells.high, _MODEL, alpha=0.35, linewidth=2)
    _dots(axes, cells.predicted, cells.observed, cells.missed)
    axes.set(xlim=limits, ylim=limits, xlabel="model", ylabel=f"people: {measure}")
    axes.set_title(label_text(part or "all cells") + ("" if r is None else f": r = {r:.3f}"))


def _row(axes: Axes, cells: pd.DataFrame, whole: pd.DataFrame, measures: Mapping[str, str]) -> None:
    part, given, count = cells.part.iloc[0], cells.given.iloc[0], len(cells)
    largest = cells[["observed", "predicted"]].max(axis=1).nlargest(_MOST_BARS)
    cells = cells.loc[largest.index.sort_values()]
    places = np.arange(len(cells))
    axes.barh(places, cells.high - cells.low, 0.6, cells.low, color=_MODEL, alpha=0.3)
    axes.vlines(cells.predicted, places - 0.3, places + 0.3, _MODEL)
    _dots(axes, cells.observed, places, cells.missed)
    axes.set_yticks(places, [label_text(label, 18) for label in cells.about])
    axes.set(xlim=_limits(whole), ylim=(len(cells) - 0.5, -0.5))
    cut = f" (top {len(cells)} of {count:,})" if len(cells) < count else ""
    axes.set_xlabel(measures[part] + cut)
    titles = [label_text(label, 56, 32) for label in (part, given)]
    axes.set_title(": ".join(filter(None, titles)))


def _densities(
    panels: list[Axes], sample: pd.DataFrame, table: pd.DataFrame, parameters: Parameters
) -> None:
    shares = np.linspace(0, 1, 2001)[1:-1]
    quantiles = parameters.at(special.ndtri(shares)[:, None].repeat(len(panels), axis=1)).T
    for places in parameters.shares:
        quantiles[places] = special.betaincinv(1, len(places) - 1, shares)
    for axes, prior, (name, row) in zip(panels, quantiles, table.iterrows(), strict=True):
        draws = sample[name]
        edges = np.linspace(draws.quantile(0.001), draws.quantile(0.999), 31)
        axes.hist(draws, edges.tolist(), density=True, color=_MODEL, alpha=0.6, label="posterior")
        limits = axes.get_xlim(), axes.get_ylim()
        with np.errstate(all="ignore"):  # A prior may pile up at an end.
            density = np.gradient(shares, prior)
        axes.plot(prior, density, color="0.4", linestyle="--", label="prior")
        axes.set(xlim=limits[0], ylim=limits[1], yticks=[])
        axes.spines["left"].set_visible(False)
        interval = f"{row['median']:.3g} [{row.low:.3g}, {row.high:.3g}]"
        axes.set_title(f"{label_text(name)}\n{interval}")
    panels[0].legend(frameon=False)
