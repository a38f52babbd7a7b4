"""Means and their 95% intervals."""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import TypedDict

import numpy as np
from scipy.special import stdtrit

Interval = tuple[float, float] | None

_UPPER = 0.975


class Summary(TypedDict):
    """One pairing's results. An interval is None if the figure is exact, or from a single game."""

    pair: str
    games: int
    success: float
    success_interval: Interval
    moves: float | None
    moves_interval: Interval
    moves_all: float
    moves_all_interval: Interval
    difference: float | None
    difference_interval: Interval
    messages: float
    exact: bool


def summary_of(
    pair: str,
    games: Mapping[str, np.ndarray],
    exact: bool,
    baseline: tuple[np.ndarray, bool] | None,
) -> Summary:
    """Summarise a pairing's columns.

    `baseline` is another pairing's moves on the same deals, and whether those are exact.
    """
    won, moves = games["won"].astype(bool), games["moves"]
    weights = games.get("weight", np.ones(len(won)))
    success = float(weights[won].sum() / weights.sum())
    moves_won = _mean(moves[won], weights[won], exact) if won.any() else (None, None)
    moves_all = _mean(moves, weights, exact)
    difference: tuple[float | None, Interval] = (None, None)
    if baseline is not None:
        difference = _mean(moves - baseline[0], weights, exact and baseline[1])
    return Summary(
        pair=pair,
        games=len(won),
        success=success,
        success_interval=None
        if exact
        else wilson(success, weights.sum() ** 2 / (weights**2).sum()),
        moves=moves_won[0],
        moves_interval=moves_won[1],
        moves_all=moves_all[0],
        moves_all_interval=moves_all[1],
        difference=difference[0],
        difference_interval=difference[1],
        messages=_mean(games["messages"], weights, True)[0],
        exact=exact,
    )


class Ratio:
    """A total divided by a count, such as bits by messages, gathered from runs of games.

    The messages of one game are not independent, so the interval takes games as the samples
    (the linearised variance of a ratio estimator).
    """

    def __init__(self, is_share: bool) -> None:
        self._is_share, self._games = is_share, 0
        self._sums, self._products = np.zeros(2), np.zeros((2, 2))

    def add(self, totals: np.ndarray, counts: np.ndarray, weights: np.ndarray) -> None:
        """Take in each game's total and count."""
        terms = np.array([totals, counts]) * weights
        self._sums += terms.sum(axis=1)
        self._products += (terms[:, None] * terms).sum(axis=2)
        self._games += int(np.count_nonzero(counts))

    def estimate(self, exact: bool) -> tuple[float | None, Interval]:
        """The ratio, or None if nothing was counted, and its interval."""
        if not self._games:
            return None, None
        (total, count), games = self._sums.tolist(), self._games
        ratio = total / count
        if exact or games < 2:
            return ratio, None
        residual = np.array([1, -ratio]) / count
        variance = max(float(residual @ self._products @ residual), 0.0)
        if not self._is_share:
            spread = float(stdtrit(games - 1, _UPPER) * math.sqrt(variance * games / (games - 1)))
            return ratio, (ratio - spread, ratio + spread)
        # The number of independent trials that would vary as much; or of games, if all agree.
        alike = count**2 / self._products[1, 1]
        varies = 0 < ratio < 1 and variance * alike > 1e-12
        return ratio, wilson(ratio, ratio * (1 - ratio) / variance if varies else alike)


def wilson(share: float, count: float) -> tuple[float, float]:
    """Wilson's score interval, which stays honest when every game is won."""
    pull = NormalDist().inv_cdf(_UPPER) ** 2 / float(count)
    spread = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return (low if share > 0 else 0.0), (high if share < 1 else 1.0)


def _mean(values: np.ndarray, weights: np.ndarray, exact: bool) -> tuple[float, Interval]:
    """A weighted mean, with Student's interval."""
    mean, count = float(np.average(values, weights=weights)), len(values)
    if exact or count < 2:
        return mean, None
    squares = (((values - mean) * weights / weights.sum()) ** 2).sum()
    spread = float(stdtrit(count - 1, _UPPER) * math.sqrt(squares * count / (count - 1)))
    return mean, (mean - spread, mean + spread)
