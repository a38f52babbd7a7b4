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
