"""95% confidence intervals of means and shares."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

Interval = tuple[float, float] | None
"""The low and high ends, or None if the figure is exact or comes from a single sample."""

_UPPER = 0.975


class Estimate(NamedTuple):
    """A mean, its 95% interval, and the two-sided p-value of a true mean of 0."""

    mean: float
    interval: Interval
    p: float | None


def t_margin(standard_error: float, samples: float) -> float:
    """Half the width of Student's 95% interval.

    Args:
        standard_error: That of the mean.
        samples: How many independent samples it comes from; two or more.
    """
    return float(stdtrit(samples - 1, _UPPER) * standard_error)


def wilson(share: float, trials: float) -> tuple[float, float]:
    """Wilson's (1927) score interval, which keeps a width when every trial succeeds.

    Args:
        share: Of the trials that succeeded, from 0 to 1.
        trials: Their number, or for weighted trials their effective number.
    """
    pull = NormalDist().inv_cdf(_UPPER) ** 2 / float(trials)
    spread = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * spread) / (1 + pull) for side in (-1, 1))
    return (low if share > 0 else 0.0), (high if share < 1 else 1.0)


def estimate(values: ArrayLike, groups: ArrayLike | None = None, share: bool = False) -> Estimate:
    """A one-sample t test, with a cluster-robust standard error. On differences it is paired.

    A few groups can agree by luck, so the error is never less than that of independent values.

    Args:
        values: [n] observations.
        groups: [n] labels of the clusters, such as speakers. By default values are independent.
        share: Whether to cut the interval off at 0 and 1.

    Returns:
        The estimate. One group gives no interval and no p. Nor do values that are all the same,
        except that zeros have a p of 1.
    """
    values = np.asarray(values, float)
    mean = float(values.mean())
    residuals = values - mean
    if groups is not None:
        residuals = np.bincount(np.unique(groups, return_inverse=True)[1], residuals)
    if (freedom := len(residuals) - 1) == 0 or not np.ptp(values):
        return Estimate(mean, None, 1.0 if freedom and not mean else None)
    clustered = residuals @ residuals * len(residuals) / freedom / len(values)
    error = float(np.sqrt(max(clustered, values.var(ddof=1)) / len(values)))
    margin = t_margin(error, len(residuals))
    low, high = mean - margin, mean + margin
    interval = (max(low, 0.0), min(high, 1.0)) if share else (low, high)
    return Estimate(mean, interval, float(2 * stdtr(freedom, -abs(mean) / error)))
