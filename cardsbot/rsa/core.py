"""The steps of Rational Speech Acts reasoning, on bare arrays of natural logs.

A listener is `[..., message, state]` and a speaker `[..., state, message]`. Leading axes broadcast,
so they can range over lexicons, thresholds or the trials of a batch. Logs keep probabilities that
are too small for a float, and -inf is a true zero. A row with no weight stays -inf throughout; it
is never NaN. Nothing here checks its input.

The arrays may be of any library that follows the array API standard, and NumPy's may be mixed with
JAX's. Under JAX every step can be compiled, mapped and differentiated, by alpha too, and a true
zero has a gradient of 0. A learned model supplies its scores as the log of a graded lexicon, with
-inf for the messages and states that only pad a trial to the size of its batch:

    def loss(weights, alpha):
        scores = jnp.where(real, features @ weights, -jnp.inf)      # [trial, message, state]
        literal = core.listen(scores.mT)                            # L0
        speaker = core.speak(literal, costs, alpha)                 # S1: [trial, state, message]
        listener = core.listen(speaker)                             # L1: [trial, message, state]
        return -listener[trials, said, meant].mean()

Speaker-first is `s0 = speak(scores)`, `l1 = listen(s0)`, `s1 = speak(l1)`. Mask a -inf with `where`
before multiplying it by anything: 0 * -inf is NaN. `scale` does so.
"""

import math
from numbers import Real
from typing import Any

import numpy as np
from array_api_compat import array_namespace, is_array_api_obj

from cardsbot.rsa.tracing import Traced

Array = Any
"""An array of NumPy, JAX or any other library that follows the array API standard."""

TIE = 1e-12
"""Utilities this close, as a share of 1 plus the best one's size, differ only by rounding."""


def namespace(*arrays: object) -> Any:
    """The library that some arrays belong to: NumPy, unless any is another's."""
    foreign = [a for a in arrays if not isinstance(a, _NUMPY) and is_array_api_obj(a)]
    return array_namespace(*foreign) if foreign else np


_NUMPY = (np.ndarray, np.generic, float, int, Traced)


def log(weights: Array) -> Array:
    """The logs of weights, with -inf for 0."""
    xp = namespace(weights)
    if xp is np and not isinstance(weights, Traced):
        with np.errstate(divide="ignore"):
            return np.log(np.asarray(weights, dtype=float))
    if xp is not np and not xp.isdtype(weights.dtype, "real floating"):
        weights = xp.astype(weights, xp.asarray(0.0).dtype)
    zero = weights == 0
    return xp.where(zero, -math.inf, xp.log(xp.where(zero, 1.0, weights)))


def scale(factor: Array, logs: Array) -> Array:
    """`factor * logs`, where -inf stays -inf at any factor, even 0."""
    xp = namespace(factor, logs)
    never = logs == -math.inf
    with np.errstate(over="ignore"):
        return xp.where(never, -math.inf, factor * xp.where(never, 0.0, logs))


def is_empty(table: Array) -> Array:
    """Whether each row has no weight."""
    return namespace(table).max(table, axis=-1) == -math.inf


def total(scores: Array, axis: int | tuple[int, ...] = -1, keepdims: bool = False) -> Array:
    """The log of the sum of the probabilities (log-sum-exp) over `axis`, kept if `keepdims`."""
    xp = namespace(scores)
    peak = _peak(scores, axis)
    summed = peak + log(xp.sum(xp.exp(scores - peak), axis=axis, keepdims=True))
    return summed if keepdims else xp.squeeze(summed, axis=axis)


def normalise(scores: Array, axis: int | tuple[int, ...] = -1) -> Array:
    """Shift each row so that its probabilities sum to 1."""
    xp = namespace(scores)
    shifted = scores - _peak(scores, axis)
    summed = xp.sum(xp.exp(shifted), axis=axis, keepdims=True)
    return shifted - xp.log(xp.where(summed == 0, 1.0, summed))


def choose(utility: Array, alpha: Array = 1.0, prior: Array = None) -> Array:
    """Choose within each row in proportion to exp(alpha * utility + prior).

    An infinite alpha, given as a plain number, shares each row among its best options. An option
    of utility -inf is never chosen, even at an alpha of 0.

    Args:
        utility: `[..., option]`.
        alpha: A number from 0 up, or an array that broadcasts.
        prior: `[..., option]` log weights, which alpha does not scale.

    Returns:
        `[..., option]` log probabilities.
    """
    xp = namespace(utility, alpha, prior)
    if prior is not None:
        utility = xp.where(prior == -math.inf, -math.inf, utility)
    best = _peak(utility)
    if isinstance(alpha, Real) and alpha == math.inf:
        tie = max(TIE, 4 * float(xp.finfo(utility.dtype).eps))
        scores = xp.where(utility >= best - tie * (1 + abs(best)), xp.zeros_like(best), -math.inf)
    else:
        scores = scale(alpha, utility - best)
    return normalise(scores if prior is None else scores + prior)


def less_costs(utility: Array, costs: Array) -> Array:
    """Each option's utility less its cost, up to a constant in each row.

    Costs count from that of the row's cheapest possible option. Otherwise a large cost that all
    of them share would round away the differences in utility.
    """
    xp = namespace(utility, costs)
    least = -_peak(xp.where(utility == -math.inf, utility, -costs))
    return utility - (costs - least)


def speak(listener: Array, costs: Array = None, alpha: Array = 1.0) -> Array:
    """The speaker whose utility is a listener's log probability of the state, less the cost.

    Args:
        listener: `[..., message, state]` logs. The log of a lexicon gives the literal speaker.
        costs: `[..., message]`.
        alpha: As for `choose`.

    Returns:
        `[..., state, message]` log probabilities.
    """
    utility = transpose(listener)
    return choose(utility if costs is None else less_costs(utility, costs[..., None, :]), alpha)


def listen(speaker: Array, prior: Array = None) -> Array:
    """The listener who inverts a speaker by Bayes' rule.

    Args:
        speaker: `[..., state, message]` logs. The transposed log of a lexicon gives L0.
        prior: `[..., state]` log weights.

    Returns:
        `[..., message, state]` log probabilities.
    """
    scores = transpose(speaker)
    return normalise(scores if prior is None else scores + prior[..., None, :])


def deepen(listener: Array, prior: Array = None, costs: Array = None, alpha: Array = 1.0) -> Array:
    """The listener one level up, by `speak` and then `listen`, whose arguments these are.

    A message that the speaker never uses keeps its old reading.
    """
    deeper = listen(speak(listener, costs, alpha), prior)
    return namespace(deeper).where(is_empty(deeper)[..., None], listener, deeper)


def transpose(table: Array) -> Array:
    """Swap the last two axes."""
    return table.swapaxes(-1, -2) if isinstance(table, np.ndarray) else table.mT


def _peak(scores: Array, axis: int | tuple[int, ...] = -1) -> Array:
    """Each row's greatest score, or 0 for an empty row."""
    xp = namespace(scores)
    peak = xp.max(scores, axis=axis, keepdims=True)
    return xp.where(peak == -math.inf, 0.0, peak)
