"""The figures of a summary that can be drawn, and the words that keep them honest."""

import math

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter

from cardsbot.base.errors import InputError, one_of
from cardsbot.game.metrics import MOVES_ALL, Metric
from cardsbot.plots.results import MAXIMS, Results, Row
from cardsbot.sims.statistics import moves_all


class Measure:
    """One figure of each row.

    Attributes:
        proviso: How lost games count, if there are any.
        values, low, high: By row; NaN where there is no figure, or no interval.
    """

    def __init__(self, results: Results, key: str | None) -> None:
        known = {metric.name.lower(): metric for metric in (*results.metrics, *MAXIMS)}
        self.metric = metric = known[one_of("measure", key or "moves_all", known)]
        self.key = key = metric.name
        if key not in results.rows[0]:
            needs = "--maxims" if metric in MAXIMS else "results that have that column"
            raise InputError(f"the measure {key} needs {needs}")
        self.name, self.is_share = metric.label or key.replace("_", " ").capitalize(), metric.share
        self.proviso = _proviso(results, metric) if results.any_lost else ""
        self.shows_won = results.any_lost and key != "success"
        self.values, self.low, self.high = np.array([self._of(row) for row in results.rows]).T
        self.has_intervals = bool(np.isfinite(self.low).any())
        self._results = results
        # Two digits of a typical interval, or four of the largest figure if there is none.
        spreads = [half for half in (self.high - self.low) / 2 if half > 0]
        largest = np.nanmax([1, *abs(self.values)])
        digits, scale = (1, np.median(spreads)) if spreads else (3, largest)
        self._decimals = min(max(digits - math.floor(math.log10(scale)), 0), 2)

    def _of(self, row: Row) -> tuple[float, ...]:
        value, interval = row[self.key], row.get(f"{self.key}_interval")
        ends = interval if isinstance(interval, tuple | list) else (math.nan, math.nan)
        return (math.nan if pd.isna(value) else value, *ends)

    def note(self) -> str:
        return "95% intervals; " * self.has_intervals + self._results.sample()

    def written(self, index: int) -> tuple[str, str]:
        """A row's figure and its interval, as text."""
        value, low, high = self.values[index], self.low[index], self.high[index]
        if math.isnan(value):
            return self._why_none(index), ""
        if self.is_share:
            interval = f"{percent(low)[:-1]}\N{EN DASH}{percent(high)}" if low >= 0 else ""
            return percent(value), interval and f"({interval})"
        figure = f"{value:z,.{self._decimals}f}".replace("-", "\N{MINUS SIGN}")
        return figure, "" if math.isnan(low) else f"± {(high - low) / 2:,.{self._decimals}f}"

    def _why_none(self, index: int) -> str:
        if self.key != "difference":
            return "none won" if self.metric.won_only else "none"
        setups = [self._results.settings(row) for row in self._results.rows]
        return "baseline" if setups.index(setups[index]) == index else "other deals"

    def mark(self, axis: Axis) -> None:
        if self.is_share:
            axis.set_major_formatter(FuncFormatter(_tick))
        else:
            axis.get_major_formatter().set_useOffset(False)  # type: ignore[attr-defined]


def _tick(share: float, _: object) -> str:
    return f"{round(100 * share, 9):zg}%"


def _proviso(results: Results, metric: Metric) -> str:
    if metric.won_only:
        return "of won games only"
    if getattr(metric, "columns", ()) != MOVES_ALL.columns:
        return "with lost games included" if metric.lower_is_better else ""
    limits = np.unique(moves_all(results.games)[~results.games["won"].astype(bool)])
    return f"with a loss as {f'{limits[0]:,}' if len(limits) == 1 else 'the limit'}"


def percent(share: float) -> str:
    """Never 100% if a game was lost, nor 0% if one was won."""
    if share in (0, 1) or math.isnan(share):
        return f"{share:.0%}"
    return ">99.9%" if share > 0.999 else "<0.1%" if share < 0.001 else f"{share:.1%}"
