"""A model's parameters: which are fixed, the priors of the rest, and how they vary among people.

A **point** is an array of the free continuous parameters' values. Searches and samplers work on
**normal scores** z, with value = Q(Φ(z)) for the prior's quantile function Q, so that every prior
becomes a standard normal. Two kinds of unknown are summed out and not searched:

- A **case** is one combination of the values of the `OneOf` parameters. It holds for everyone.
- A **class** is a kind of participant: one value of each `Mixture`, and one quadrature node of the
  normal distribution of each `ByParticipant` parameter.
"""

import itertools
import math
import warnings
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from scipy import special, stats

from cardsbot.base.errors import InputError
from cardsbot.rsa.tracing import take

Prior = Any
"""A number, which fixes a parameter; a pair, its range; a SciPy distribution; or a class below."""

MOST_FREE, MOST_VALUES = 1000, 100
MOST_SCORE, _SPACING = 12, 0.01
"""Each prior's quantiles are tabulated at normal scores up to this size, this far apart."""
_NODES = (1, 61, 21, 11)
"""Quadrature nodes along each axis, by the number of `ByParticipant` parameters."""


class OneOf:
    """A discrete parameter with one value for all participants, such as the depth of reasoning.

    Args:
        values: The possible values, equally likely; or a mapping from each to its prior weight.

    Raises:
        InputError: There is no value, or a weight is not a positive number.
    """

    def __init__(self, values: Iterable[Hashable] | Mapping[Hashable, float]) -> None:
        self.weights = dict(values) if isinstance(values, Mapping) else dict.fromkeys(values, 1.0)
        if not self.weights or not all(0 < weight < math.inf for weight in self.weights.values()):
            raise InputError("a discrete parameter needs values, each with a weight above 0")


class Mixture:
    """A discrete parameter of which each participant has one value. The values' shares are fitted.

    The shares have a flat Dirichlet prior. Without participants, each response draws a value.

    Args:
        values: The possible values, such as the depths `[0, 1, 2]`.

    Raises:
        InputError: There are fewer than two different values.
    """

    def __init__(self, values: Iterable[Hashable]) -> None:
        self.values = list(dict.fromkeys(values))
        if len(self.values) < 2:
            raise InputError("a mixture needs two or more different values")


class ByParticipant:
    """A continuous parameter that differs among participants: a random effect.

    The values are normal on the scale that frees them of the prior's range: logit for a range with
    two ends, log for one end. The parameter NAME is their median, and "NAME spread" their standard
    deviation on that scale.

    Args:
        prior: The range or prior of the median.
        spread: A number, range or prior for the spread; half-normal(1) by default.

    Raises:
        InputError: The median is fixed, or the spread may be negative.
    """

    def __init__(self, prior: Prior, spread: Prior = None) -> None:
        if isinstance(prior, Real):
            raise InputError(f"a parameter that varies by participant needs a range, not {prior}")
        self.prior = prior
        self.spread = check_within("a spread", stats.halfnorm() if spread is None else spread, 0)


class Parameters:
    """All the parameters of a model and of its links to the responses.

    Attributes:
        free: The names of the entries of a point.
        fixed: The values of the fixed parameters.
        support: `[free, 2]` is each one's least and greatest value.
        discrete, mixtures, varying: The `OneOf`, `Mixture` and `ByParticipant` ones, by name.
        cases, case_logs: Each case's values by name, and its log prior.
        shares: For each mixture, the places of its shares in a point.
        nodes, node_logs: `[node, varying]` standard normal deviations, and each node's log weight.
    """

    def __init__(self, priors: Mapping[str, Prior]) -> None:
        priors = {name: _finite_discrete(prior) for name, prior in priors.items()}
        self.discrete = {name: p for name, p in priors.items() if isinstance(p, OneOf)}
        self.mixtures = {name: p for name, p in priors.items() if isinstance(p, Mixture)}
        self.varying = {name: p for name, p in priors.items() if isinstance(p, ByParticipant)}
        flat: dict[str, Prior] = {}
        for name, prior in priors.items():
            if name in self.mixtures:
                flat |= {_share(name, value): stats.expon() for value in prior.values}
            elif name in self.varying:
                flat |= {name: _distribution(name, prior.prior), f"{name} spread": prior.spread}
            elif name not in self.discrete:
                flat[name] = prior
        self._names = list(flat)
        self.fixed = {name: prior for name, prior in flat.items() if isinstance(prior, Real)}
        self.free = [name for name in flat if name not in self.fixed]
        values = math.prod(len(prior.weights) for prior in self.discrete.values())
        values *= math.prod(len(prior.values) for prior in self.mixtures.values())
        for count, most, what in (
            (len(self.free), MOST_FREE, "free parameters"),
            (values, MOST_VALUES, "combinations of discrete values"),
            (len(self.varying), len(_NODES) - 1, "parameters vary by participant"),
        ):
            if count > most:
                raise InputError(f"{count:,} {what}; the limit is {most:,}")
        frozen = [_distribution(name, flat[name]) for name in self.free]
        self._quantiles = np.array([_quantiles(prior) for prior in frozen]).ravel()
        self.support = np.array([prior.support() for prior in frozen], float).reshape(-1, 2)
        self.shares = [
            np.array([self.free.index(_share(name, value)) for value in prior.values])
            for name, prior in self.mixtures.items()
        ]
        for places in self.shares:
            self.support[places] = 0, 1
        self.cases = _combinations({name: p.weights for name, p in self.discrete.items()})
        self.case_logs = special.log_softmax(
            [sum(math.log(self.discrete[n].weights[v]) for n, v in c.items()) for c in self.cases]
        )
        axis = np.linspace(-4, 4, _NODES[len(self.varying)])
        self.nodes = np.array(list(itertools.product(axis, repeat=len(self.varying))))
        self.node_logs = special.log_softmax(-(self.nodes**2).sum(axis=1) / 2)

    def at(self, scores: np.ndarray) -> np.ndarray:
        """The points at some normal scores, both `[..., free]`. Shares need `balanced` after."""
        knots = round(2 * MOST_SCORE / _SPACING) + 1
        position = np.clip((scores + MOST_SCORE) / _SPACING, 0, knots - 1.000001)
        below = np.floor(position)
        places = below.astype(int) + knots * np.arange(len(self.free))
        low, high = take(self._quantiles, places), take(self._quantiles, places + 1)
        return low + (position - below) * (high - low)

    def balanced(self, points: np.ndarray, held: int | None = None) -> np.ndarray:
        """Points whose mixtures' shares sum to 1. The entry at `held` keeps its value."""
        points = points.copy()
        for places in self.shares:
            others = places[places != held]
            room = 1 - points[..., places[places == held]].sum(axis=-1, keepdims=True)
            points[..., others] *= room / points[..., others].sum(axis=-1, keepdims=True)
        return points

    def named(self, point: np.ndarray) -> dict[str, Any]:
        """The value of each fixed and free parameter."""
        free = point.tolist() if isinstance(point, np.ndarray) else point
        values = self.fixed | dict(zip(self.free, free, strict=True))
        return {name: values[name] for name in self._names}

    def components(self, values: Mapping[str, Any]) -> list[tuple[dict[str, Any], Any]]:
        """Each combination of the mixtures' values, with its share of the participants."""
        found = []
        for members in _combinations({name: p.values for name, p in self.mixtures.items()}):
            share = 1.0
            for name, value in members.items():
                whole = sum(values[_share(name, each)] for each in self.mixtures[name].values)
                share = share * values[_share(name, value)] / whole
            found.append((members, share))
        return found

    def at_nodes(self, values: Mapping[str, Any]) -> np.ndarray:
        """`[node, varying]` is the value of each `ByParticipant` parameter at each node."""
        columns = []
        for name, deviations in zip(self.varying, self.nodes.T, strict=True):
            (low, high), median = self.support[self.free.index(name)], values[name]
            shift = values[f"{name} spread"] * deviations
            if math.isfinite(high - low):
                logit = special.logit((median - low) / (high - low))
                columns.append(low + (high - low) * special.expit(logit + shift))
            elif math.isfinite(end := low if math.isfinite(low) else high):
                columns.append(end + (median - end) * np.exp(shift))
            else:
                columns.append(median + shift)
        return np.stack(columns, axis=1) if columns else self.nodes


def check_within(name: str, prior: Prior, least: float, most: float = math.inf) -> Prior:
    """Return a prior, or raise `InputError` if it lets its parameter leave the limits."""
    own = prior.prior if isinstance(prior, ByParticipant) else prior
    if isinstance(own, OneOf | Mixture):
        values: Any = own.weights if isinstance(own, OneOf) else own.values
        low, high = min(values), max(values)
    else:
        low, high = (own, own) if isinstance(own, Real) else _distribution(name, own).support()
    if not least <= float(low) <= float(high) <= most:
        wanted = f"from {least:g} to {most:g}" if most < math.inf else f"at {least:g} or more"
        given = f"{low:g}" if isinstance(own, Real) else f"{low:g} to {high:g}"
        raise InputError(f"{name} must stay {wanted}, not {given}")
    return prior


def _share(name: str, value: Hashable) -> str:
    return f"share of {name} {value}"


def _combinations(values: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


def _finite_discrete(prior: Prior) -> Prior:
    """A discrete SciPy distribution of few values becomes a `OneOf`."""
    if isinstance(getattr(prior, "dist", None), stats.rv_discrete):
        low, high = prior.support()
        if high - low < MOST_VALUES:
            return OneOf({k: p for k in range(int(low), int(high) + 1) if (p := prior.pmf(k))})
    return prior


def _quantiles(prior: Any) -> np.ndarray:
    tails = special.ndtr(np.linspace(-MOST_SCORE, 0, round(MOST_SCORE / _SPACING) + 1))
    below, above = (prior.ppf, prior.isf) if hasattr(prior, "ppf") else (prior.icdf, prior.iccdf)
    with warnings.catch_warnings(action="ignore"):  # Some lose precision far out in a tail.
        values = np.concatenate([below(tails), above(tails[-2::-1])])
    finite = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), finite, values[finite])


def _distribution(name: str, prior: Prior) -> Any:
    if isinstance(prior, tuple | list) and [isinstance(end, Real) for end in prior] == [True] * 2:
        low, high = map(float, prior)
        if not (low < high and math.isfinite(high - low)):
            raise InputError(
                f"the range of {name} is {low:g} to {high:g}; give two finite numbers, the lower "
                "first, or a SciPy distribution for a range without an end"
            )
        return stats.uniform(low, high - low)
    frozen = isinstance(getattr(prior, "dist", None), stats.rv_continuous)
    if frozen or hasattr(prior, "iccdf"):
        if np.ndim(prior.median()) == 0 and np.isfinite(prior.median()):
            return prior
        raise InputError(f"the prior of {name} must be one distribution, with valid arguments")
    raise InputError(
        f"{name} needs a number, a range such as (0, 10), a continuous SciPy distribution such as "
        f"stats.gamma(2), or OneOf its values, not {prior!r}"
    )
