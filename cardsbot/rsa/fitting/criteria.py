"""Measures of fit: correlation, and WAIC and LOO.

Those two estimate the expected log predictive density (elpd) of new data.
See Vehtari, Gelman and Gabry (2017), "Practical Bayesian model evaluation using leave-one-out
cross-validation and WAIC". `logs` is `[draw, unit]`, where a unit is a participant or else a
response, and `counts` says how many times each unit counts.
"""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from cardsbot.base.errors import InputError, install_hint

_WIDE_VARIANCE, _HEAVY_TAIL = 0.4, 0.7
"""Past these, that paper finds a response's WAIC, or its LOO, unreliable."""


@dataclass(frozen=True)
class Score:
    """A model's elpd; higher is better, and -2 times it is on the scale of AIC.

    Attributes:
        error: The standard error, over participants or else responses.
        parameters: The effective number of parameters.
        unreliable: How many of those sway the posterior too much for the estimate to hold.
    """

    elpd: float
    error: float
    parameters: float
    unreliable: int
    pointwise: np.ndarray = field(repr=False, compare=False)


def correlation(cells: pd.DataFrame) -> float | None:
    """Pearson's r for some rows of a check's table."""
    pair = cells[["predicted", "observed"]].to_numpy().T
    return float(np.corrcoef(pair)[0, 1]) if np.ptp(pair, axis=1).min() > 1e-9 else None


def total(terms: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """The sum of a term for each response, and its standard error."""
    whole = float(terms @ counts)
    return whole, math.sqrt((terms - whole / counts.sum()) ** 2 @ counts)


def sum_variance(terms: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The variance, over samples of units, of the sums of `[unit, ...]` terms."""
    units = counts.sum()
    return counts @ (terms - counts @ terms / units) ** 2 * units / (units - 1)


def waic(logs: np.ndarray, counts: np.ndarray) -> Score:
    """ArviZ 1 has no WAIC, so it is worked out here."""
    variances = np.array([column.var() for column in logs.T])
    fitted = _fitted(logs)
    return _score(fitted - variances, fitted, variances > _WIDE_VARIANCE, counts)


def loo(logs: np.ndarray, counts: np.ndarray, efficiency: float) -> Score:
    """Pareto-smoothed importance sampling, by ArviZ."""
    fitted = _fitted(logs)
    terms, doubtful = np.empty(len(fitted)), np.zeros(len(fitted), bool)
    # ArviZ cannot smooth weights whose greatest value is a common one, and they need no smoothing.
    flat = np.array([np.mean(column < column.min() + 1e-9) > 0.05 for column in logs.T])
    terms[flat], varying = -_fitted(-logs[:, flat]), np.flatnonzero(~flat)
    for start in range(0, len(varying), 1000):
        items = varying[start : start + 1000]
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            data = inference_data({"draw number": np.arange(len(logs))}, logs[:, items], 1)
            result = arviz().loo(data, pointwise=True, reff=efficiency)
        terms[items] = result.elpd_i if hasattr(result, "elpd_i") else result.loo_i
        doubtful[items] = np.asarray(result.pareto_k) > _HEAVY_TAIL
    return _score(terms, fitted, doubtful, counts)


def _fitted(logs: np.ndarray) -> np.ndarray:
    blocks = np.array_split(logs, 1 + logs.shape[1] // 1000, axis=1)
    return np.concatenate([special.logsumexp(x, axis=0) for x in blocks]) - math.log(len(logs))


def _score(terms: np.ndarray, fitted: np.ndarray, bad: np.ndarray, counts: np.ndarray) -> Score:
    elpd, error = total(terms, counts)
    return Score(elpd, error, float(fitted @ counts) - elpd, int(counts[bad].sum()), terms)


def arviz() -> Any:
    """The ArviZ module."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Its notice of version 1.
            import arviz
    except ImportError:
        raise InputError(f"LOO and to_arviz need ArviZ; {install_hint('arviz')}") from None
    except OSError as error:  # It writes to the user's cache folder when it is imported.
        raise InputError(f"ArviZ cannot start: {error}; make that folder writable") from None
    return arviz


def inference_data(draws: Mapping[str, np.ndarray], logs: np.ndarray, chains: int) -> Any:
    """An `InferenceData` under ArviZ 0, and a `DataTree` under ArviZ 1."""
    groups = {
        "posterior": {name: values.reshape(chains, -1) for name, values in draws.items()},
        "log_likelihood": {"response": logs.reshape(chains, -1, logs.shape[1])},
    }
    module = arviz()
    if module.__version__.startswith("0."):
        return module.from_dict(**groups)
    return module.from_dict(groups)
