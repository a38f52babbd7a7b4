"""Maximum likelihood, with profile-likelihood intervals.

The search climbs by L-BFGS-B from the best of a Sobol set of starts, and polishes by Nelder-Mead.
A parameter's interval ends where r = sqrt(2 (max log L - profile log L)) reaches the normal
quantile z (Venzon and Moolgavkar 1988).

Where G participants gave several responses each, r must reach t(G - 1) sqrt(D) instead. The design
effect D is the cluster-robust (sandwich) variance over the model's own (Rotnitzky and Jewell 1990),
and at least 1. It is measured along the profile, which needs no Hessian and works at a range's
end: with d_i the change in participant i's log likelihood from one end of the plain interval to
the other, D = Var(Σ d_i) / (r_low + r_high)².
"""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from cardsbot.base.errors import InputError, real_number
from cardsbot.rsa.fitting.checks import Check, as_html, check, participants
from cardsbot.rsa.fitting.criteria import sum_variance
from cardsbot.rsa.fitting.likelihood import Data, Likelihood, Model
from cardsbot.rsa.fitting.parameters import Prior

_CLIMBS, _RESTARTS = 4, 5
_INSIDE, _FAR = 1e-10, 1e3
"""In a prior's interquartile ranges: how far a search keeps from an end, and goes without one."""
_BETTER = 1e-3
"""A gain in log likelihood that shows that the search had stopped short."""


class Fit:
    """The parameters under which the responses are likeliest.

    Attributes:
        estimates: Every parameter's value, the fixed ones too.
        table: A row for each free parameter: `estimate`; `low` and `high`, its interval; and
            `at_limit`, whether the range given, and not the data, sets one of those. With
            participants, also the `design_effect` by which its variance was multiplied.
        log_likelihood: Of the responses one by one, so without a multinomial coefficient.
        converged: Whether the search settled.
    """

    def __init__(self, likelihood: Likelihood, search: "_Search", level: float | None) -> None:
        self.likelihood, self.level = likelihood, level
        ends = search.run(level)
        self._point = search.values(search.best)
        shown = search.shown(search.best)
        shown = np.where(np.isfinite(shown), shown, self._point)
        self.estimates: dict[str, Any] = likelihood.parameters.named(shown)
        self.log_likelihood, self.converged = search.height, search.converged
        columns = {"estimate": shown}
        if level is not None:
            columns |= {"low": search.shown(ends[0]), "high": search.shown(ends[1])}
        columns["at_limit"] = (ends[0] <= search.low) | (ends[1] >= search.high)
        if likelihood.is_clustered and level is not None:
            columns["design_effect"] = search.effects
        likelihood.verify(self._point[None])
        self.table = pd.DataFrame(columns, likelihood.parameters.free)

    @property
    def aic(self) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self.likelihood.size - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion; lower is better."""
        penalty = self.likelihood.size * math.log(self.likelihood.counts.sum())
        return penalty - 2 * self.log_likelihood

    def check(self, level: float = 0.95, seed: int = 0) -> Check:
        """Set the responses beside reruns of the experiment, simulated at the estimates.

        Args:
            level: The share of the reruns within each cell's interval.
            seed: Fixes the reruns.
        """
        return check(self.likelihood, self._point[None], np.zeros(1, int), level, seed)

    def participants(self) -> pd.DataFrame:
        """At the estimates, each participant's expected value of each `ByParticipant` parameter,
        and probability of each value of each `Mixture`."""
        return participants(self.likelihood, self._point[None], np.zeros(1, int))

    def _repr_html_(self) -> str:
        return as_html(self, self.table)

    def __repr__(self) -> str:
        title = f"Log likelihood {self.log_likelihood:.2f}, AIC {self.aic:.2f}, BIC {self.bic:.2f}"
        table = self.table.to_string(float_format="{:.4g}".format)
        return title if self.table.empty else f"{title}\n{table}"


def maximum_likelihood(
    model: Model,
    responses: Data,
    parameters: Mapping[str, Prior] | None = None,
    *,
    level: float | None = 0.95,
) -> Fit:
    """Find the likeliest parameters, and the values that a likelihood-ratio test would keep.

    The search climbs by L-BFGS-B from four starts, and the intervals are by profile likelihood. No
    search is sure to find a narrow peak far from the rest.

    A long search compiles the model with JAX, and checks the result against the plain function.
    That works for NumPy, pandas and `RSA`, unless the model branches on a parameter or passes it to
    `math` or JAX. It then runs as plain Python, some tens of times slower, and
    `result.likelihood.compiled` is false.

    The limits are 1,000 free parameters, 3 random effects, 100 combinations of discrete values,
    10^9 choices or ratings and 10^7 sliders.

    Args:
        model: Takes the parameters by name, and returns a labelled table of predictions.
        responses: `Choices`, `Ratings` or `Sliders`; or a dict of them, if the model returns one.
        parameters: For each a number, which fixes it; a range; a SciPy distribution, which here
            gives only its range and the places to start from; `Mixture`; or `ByParticipant`.
        level: The intervals' confidence, or None to spare the time that they take.

    Returns:
        The fit. A warning says so if the search did not settle.

    Raises:
        InputError: The model is invalid, or gives the responses no chance within the ranges.
    """
    if level is not None:
        level = real_number("level", level, above=0, most=1 - 1e-9)
    likelihood = Likelihood(model, responses, parameters)
    if likelihood.parameters.discrete:
        raise InputError("a discrete parameter needs `posterior`; or compare a fit for each value")
    fit = Fit(likelihood, _Search(likelihood), level)
    if not fit.converged:
        warnings.warn("the search for the maximum did not settle; narrow the ranges", stacklevel=2)
    return fit


class _Search:
    """Works on places: values less their prior's median, over its interquartile range."""

    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood, parameters = likelihood, likelihood.parameters
        quartiles = special.ndtri([0.25, 0.5, 0.75])[:, None].repeat(
            size := len(parameters.free), axis=1
        )
        first, self._middle, third = parameters.at(quartiles)
        self._unit, self._support = third - first, parameters.support.T
        low, high = (self._support - self._middle) / self._unit
        self.low, self.high = (low + _INSIDE).clip(-_FAR), (high - _INSIDE).clip(None, _FAR)
        self.best, self.height, self.converged = np.zeros(size), -math.inf, True
        self.effects = np.ones(size)
        self._held: int | None = None  # The parameter that is being profiled.

    def values(self, place: np.ndarray) -> np.ndarray:
        return self._likelihood.parameters.balanced(self._middle + self._unit * place, self._held)

    def shown(self, place: np.ndarray) -> np.ndarray:
        """Values, with the ends of the search given as the ends of the range."""
        values = self._middle + self._unit * place
        return np.select([place <= self.low, place >= self.high], self._support, values)

    def _log_likelihood(self, place: np.ndarray) -> float:
        point = self.values(place)
        height = float(self._likelihood.totals(point[None])[0, 0])
        if height > self.height:
            self.best, self.height = place.copy(), height
            for shares in self._likelihood.parameters.shares:
                balanced = (point - self._middle) / self._unit
                self.best[shares] = balanced.clip(self.low, self.high)[shares]
        return height

    def run(self, level: float | None) -> np.ndarray:
        """Find the maximum. Return the places of the intervals' low ends, and high ends."""
        size = len(self.best)
        starts = np.zeros((1, size))
        if size:
            shares = stats.qmc.Sobol(size, scramble=False).random_base2(min(5 + size, 9))[1:]
            values = self._likelihood.parameters.at(special.ndtri(shares))
            starts = ((values - self._middle) / self._unit).clip(self.low, self.high)
        heights = np.array([self._log_likelihood(start) for start in starts])
        if self.height == -math.inf:
            raise self._likelihood.impossible(self.values(self.best))
        for start in np.argsort(-heights, kind="stable")[:_CLIMBS]:
            if heights[start] > -math.inf:
                self._climb(starts[start], np.arange(size))
        for _ in range(_RESTARTS):
            reached = self.height
            self._polish()
            ends = np.array([self.best, self.best])
            if level is not None:
                for index in range(size):
                    ends[:, index] = self._interval(index, (1 + level) / 2)
                ends = self._opened(ends)
            if self.height < reached + _BETTER:
                return ends
        self.converged = False
        return ends

    def _opened(self, ends: np.ndarray) -> np.ndarray:
        """Take the ends off a ridge that runs outwards for ever, and is too narrow to follow.

        Ratings that the predictions separate perfectly make one: the slope and the cuts can all
        grow together at no cost.
        """
        values = self.values(self.best)
        endless = np.isinf(self._support) & (values * [[-1], [1]] > self._unit)
        if endless.any():
            further = np.where(endless.any(axis=0), 4 * values, values)
            if self._likelihood.totals(further[None])[0, 0] > self.height - _BETTER:
                return np.where(endless, [self.low, self.high], ends)
        return ends

    def _climb(self, start: np.ndarray, moving: np.ndarray) -> tuple[np.ndarray, float]:
        """Go uphill in some of the parameters. Return the top, and its height."""
        place, base = start.copy(), self._log_likelihood(start)
        if not moving.size or base == -math.inf:
            return place, base

        def loss(moved: np.ndarray) -> float:
            """Rises only as a log far downhill, so that no cliff ends a line search."""
            place[moving] = moved
            drop = min(base - self._log_likelihood(place), 1e30)
            return drop if drop < 0 else math.log1p(drop)

        bounds = optimize.Bounds(self.low[moving], self.high[moving])
        result = optimize.minimize(
            loss, start[moving], method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-10}
        )
        place[moving] = result.x
        return place, self._log_likelihood(place)

    def _polish(self) -> None:
        """Search without gradients, which mislead at a step, and then with them again."""
        if size := len(self.best):
            optimize.minimize(
                lambda place: min(-self._log_likelihood(place), 1e300),
                self.best,
                method="Nelder-Mead",
                bounds=optimize.Bounds(self.low, self.high),
                options={"xatol": 1e-6, "fatol": 1e-7, "maxfev": 60 * size},
            )
            self._climb(self.best, np.arange(size))

    def _interval(self, index: int, quantile: float) -> list[float]:
        """The places of the two ends of a parameter's interval."""
        likelihood, self._held = self._likelihood, index
        ends = [self._end(index, side, special.ndtri(quantile)) for side in (0, 1)]
        if likelihood.is_clustered:
            low, high = (likelihood.evaluate(self.values(at), ("units",))[0][0] for at, _ in ends)
            if (span := ends[0][1] + ends[1][1]) > 0.1 and np.isfinite(low + high).all():
                self.effects[index] = max(sum_variance(high - low, likelihood.repeats) / span**2, 1)
            critical = special.stdtrit(likelihood.repeats.sum() - 1, quantile)
            ends = [
                self._end(index, side, critical * self.effects[index] ** 0.5) for side in (0, 1)
            ]
        self._held = None
        return [place[index] for place, _ in ends]

    def _end(self, index: int, side: int, critical: float) -> tuple[np.ndarray, float]:
        """The place on the profile where r, nearly a straight line, is `critical`; and r there."""
        centre, top, sign = self.best[index], self.height, 2 * side - 1
        limit = (self.low, self.high)[side][index]
        others = np.delete(np.arange(len(self.best)), index)
        tried = {0.0: (self.best, 0.0)}

        def excess(way: float) -> float:
            if way not in tried:
                inside = [other for other in tried if tried[other][1] < 2 * critical]
                start = tried[min(inside, key=lambda other: abs(other - way))][0].copy()
                start[index] = centre + sign * way
                place, height = self._climb(start, others)
                tried[way] = place, math.sqrt(2 * min(max(top - height, 0), 1e6))
            return tried[way][1] - critical

        inner, outer, whole_way = 0.0, 1e-2, abs(limit - centre)
        while inner < whole_way:
            outer = min(outer, whole_way)
            if excess(outer) >= 0:
                excess(way := optimize.brentq(excess, inner, outer, xtol=1e-14, rtol=1e-5))
                return tried[way]
            inner, outer = outer, outer * min(4, 1.2 * critical / (tried[outer][1] + 1e-9))
        place, root = tried[inner]
        return np.where(np.arange(len(place)) == index, limit, place), root
