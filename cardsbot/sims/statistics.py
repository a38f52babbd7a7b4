"""Means over a pairing's games, with 95% intervals, however the games were divided into chunks."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cardsbot.agents.llm.calls import USAGE
from cardsbot.base.intervals import Interval, t_margin, wilson
from cardsbot.game.metrics import MOVES_ALL, STANDARD_METRICS, Metric

Summary = dict[str, Any]
"""One pairing's figures, as `--json` prints them."""

_BLOCK = 1024


def moves_all(games: Any) -> np.ndarray:
    """Each game's moves, with a loss as the limit, from the columns of a table of games."""
    return np.asarray(games[MOVES_ALL.column_in(games)])


class Totals:
    """How often each value of each metric came in a pairing's games. Counts have no rounding.

    Args:
        own: The task's metrics, which follow the standard ones.
    """

    def __init__(self, own: Sequence[Metric] = ()) -> None:
        self._metrics = (*STANDARD_METRICS, *own)
        self._counts: defaultdict[str, Counter[tuple[float, float]]] = defaultdict(Counter)
        self._usage = Counter[str]()

    def add(self, games: Mapping[str, np.ndarray], baseline: np.ndarray | None = None) -> None:
        """Take in some games' columns, and another pairing's `moves_all` on the same deals."""
        won = games["won"].astype(bool)
        self._usage.update({name: int(games[name].sum()) for name in USAGE if name in games})
        weights = games.get("weight", np.ones(len(won)))
        groups = [(weight, weights == weight) for weight in np.unique(weights).tolist()]
        for metric in self._metrics:
            if (name := metric.column_in(games)) is None:
                continue
            column, counts = games[name], self._counts[metric.name]
            if getattr(metric, "paired", False):
                if baseline is None:
                    continue
                column = column.astype(np.int64) - baseline
            for weight, rows in groups:
                chosen = column[rows & won if metric.won_only else rows]
                values, times = np.unique(chosen, return_counts=True)
                for value, count in zip(values.tolist(), times.tolist(), strict=True):
                    if not math.isnan(value):
                        counts[value, weight] += count

    def summary(self, pair: str, exact: bool, exact_baseline: bool = False) -> Summary:
        """The mean and interval of each metric that the games have.

        Args:
            pair: The pairing's name.
            exact: Whether the games are every deal, with nothing left to chance.
            exact_baseline: The same, of the pairing that differences are from.
        """
        summary: Summary = {"pair": pair, "games": self._counts["success"].total()}
        for metric in self._metrics:
            if metric.name in self._counts:
                certain = exact and (exact_baseline or not getattr(metric, "paired", False))
                summary[metric.name], interval = self._mean(metric, certain)
                if getattr(metric, "interval", True):
                    summary[f"{metric.name}_interval"] = interval
        if calls := self._usage["calls"]:
            summary |= {name: self._usage[name] / summary["games"] for name in USAGE}
            summary["unreadable_share"] = self._usage["unreadable"] / calls
        return {**summary, "exact": exact}

    def _mean(self, metric: Metric, exact: bool) -> tuple[float | None, Interval]:
        if not (counted := sorted(self._counts[metric.name].items())):
            return None, None
        values, weights, counts = np.array([(*key, count) for key, count in counted]).T
        weights, games = weights / weights.max(), counts.sum()
        total = (weights * counts).sum()
        mean = float((values * weights * counts).sum() / total)
        if metric.share and not exact:
            return mean, wilson(mean, total**2 / (weights**2 * counts).sum())
        if exact or games < 2:
            return mean, None
        squares = (((values - mean) * weights / total) ** 2 * counts).sum()
        margin = t_margin(math.sqrt(squares * games / (games - 1)), games)
        return mean, (mean - margin, mean + margin)


class Ratio:
    """A total divided by a count, such as bits by messages, over many games.

    The messages of one game are not independent, so the interval takes games as the samples
    (the linearised variance of a ratio estimator).

    Args:
        is_share: Whether the ratio runs from 0 to 1, and so gets Wilson's interval.
    """

    def __init__(self, is_share: bool) -> None:
        self._is_share, self._games = is_share, 0
        self._sums, self._products = np.zeros(2), np.zeros((2, 2))
        self._pending = np.zeros((2, 0))

    def add(self, totals: np.ndarray, counts: np.ndarray, weights: np.ndarray) -> None:
        """Take in each game's total, count and weight."""
        self._games += int(np.count_nonzero(counts))
        self._pending = np.hstack([self._pending, np.array([totals, counts]) * weights])
        while self._pending.shape[1] >= _BLOCK:
            self._sum_block()

    def _sum_block(self) -> None:
        """Blocks of one size round alike, whatever the sizes of the chunks."""
        terms, self._pending = self._pending[:, :_BLOCK].copy(), self._pending[:, _BLOCK:]
        self._sums += terms.sum(axis=1)
        self._products += (terms[:, None] * terms).sum(axis=2)

    def estimate(self, exact: bool) -> tuple[float | None, Interval]:
        """The ratio, or None if nothing was counted, and its interval."""
        if not self._games:
            return None, None
        self._sum_block()
        (total, count), games = self._sums.tolist(), self._games
        ratio = total / count
        if exact or games < 2:
            return ratio, None
        residual = np.array([1, -ratio]) / count
        variance = max(float(residual @ self._products @ residual), 0.0)
        if not self._is_share:
            margin = t_margin(math.sqrt(variance * games / (games - 1)), games)
            return ratio, (ratio - margin, ratio + margin)
        # The number of independent trials that would vary as much; or of games, if all agree.
        alike = count**2 / self._products[1, 1]
        varies = 0 < ratio < 1 and variance * alike > 1e-12
        return ratio, wilson(ratio, ratio * (1 - ratio) / variance if varies else alike)
