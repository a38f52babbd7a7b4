"""The usual tables of a model with the usual utility, without a log or an exponential a cell.

Each level is a power of the lexicon with its rows and columns rescaled, as in Sinkhorn's algorithm.
If a listener is `kernel[m, s] v[s] / mass[m]`, then v cancels in the speaker above it, which is

    kernel[m, s]^alpha u[m] / reach[s],   u = (exp(-cost) / mass)^alpha,   reach = u @ kernel^alpha

and the next listener has that kernel, with v = prior / reach. So a level takes two products of a
matrix and a vector. The rows' scales are worked out in logs, and shifted to a greatest of 1. If any
number leaves the range of a float even so, the result is None, and `recursion` must do the work.
So it is at a depth where rounding could matter.
"""

import math

import numpy as np

from cardsbot.rsa.arrays import column_sums, normalised, raised, rescale, row_sums, slabs
from cardsbot.rsa.parts import Parts
from cardsbot.rsa.recursion import magnifies_rounding
from cardsbot.rsa.tracing import is_tracing

_LEAST = 1e-200
"""A sum below this may have lost terms to underflow, which a threaded BLAS does not report."""


class _OutOfReach(ArithmeticError):
    """The model needs the recursion in logs."""


def listener(parts: Parts, steps: int) -> np.ndarray | None:
    """The listener above so many speakers, as `[*contexts, message, state]`."""
    if parts.space.latents and steps != 1:
        return None
    return _attempt(parts, steps, speaking=False)


def speaker(parts: Parts, step: int) -> np.ndarray | None:
    """A speaker, as `[*contexts, state, message]`."""
    table = None if parts.space.latents else _attempt(parts, step, speaking=True)
    return None if table is None else table.swapaxes(-1, -2)


def _attempt(parts: Parts, steps: int, speaking: bool) -> np.ndarray | None:
    if is_tracing() or not parts.is_plain or parts.prior_last or magnifies_rounding(parts, steps):
        return None
    logs = sum(parts.factors(), parts.flat)
    for prior in (logs, parts.literal_prior, parts.message_prior):
        if prior is not parts.flat and prior.min() == -math.inf:
            return None
    try:
        with np.errstate(all="raise"):
            if parts.space.latents:
                return _mixture(parts, np.exp(logs))
            return _games(parts, np.exp(logs), steps, speaking)
    except (FloatingPointError, _OutOfReach):
        return None


def _games(parts: Parts, prior: np.ndarray, steps: int, speaking: bool) -> np.ndarray:
    """A model without latents."""
    lexicon = parts.lexicon
    if lexicon.shape != parts.space.shape:
        lexicon = np.broadcast_to(lexicon, parts.space.shape).copy()
    kernel, u, v = _climb(parts, lexicon, slice(None), prior, steps, speaking)
    if speaking:
        return rescale(kernel, u, 1 / _divisor(v), reuse=kernel is not lexicon)
    table, sums = normalised(kernel, v, reuse=kernel is not lexicon)
    _divisor(sums)
    return table


def _mixture(parts: Parts, prior: np.ndarray) -> np.ndarray:
    """The first pragmatic listener, with the latents summed out."""
    space = parts.space
    axes, kept = range(space.ndim), [*space.contexts, space.message, space.state]
    table = np.zeros([space.shape[axis] for axis in kept])
    for rows in slabs(parts.lexicon):
        kernel = parts.lexicon[rows].astype(float)
        kernel, u, v = _climb(parts, kernel, rows, _cut(prior, rows), 1, False)
        part = np.einsum(kernel, axes, v, axes, u, axes, kept)  # u <= 1, so it comes last.
        table[rows if space.contexts else ...] += part
    return table / _divisor(table.sum(axis=-1, keepdims=True))


def _climb(
    parts: Parts, lexicon: np.ndarray, rows: slice, prior: np.ndarray, steps: int, speaking: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last kernel and u, with the last v or a speaker's reach."""
    kernel = lexicon
    u, v = parts.flat, np.exp(_cut(parts.literal_prior, rows)) * np.ones(kernel.shape[-1])
    for step in range(1, steps + 1):
        level = step - parts.speaker_first
        alpha, costs = parts.alpha(level), _cut(parts.costs(level), rows)
        if not isinstance(alpha, float) or not 0 < alpha < math.inf or costs.shape[-1] > 1:
            raise _OutOfReach
        if level == 0:
            mass = np.ones((kernel.shape[-2], 1))
        elif step == 1 and parts.literal_prior is parts.flat:
            mass = _divisor(_cut(parts.masses, rows), kernel, -1)
        else:
            mass = _divisor(row_sums(kernel, v), kernel, -1)
        if alpha != 1 and parts.lexicon.dtype != bool:
            kernel = raised(kernel, alpha)
        costs = costs - costs.min(axis=-2, keepdims=True)
        scores = _cut(parts.message_prior, rows) - alpha * (np.log(mass) + costs)
        u = np.exp(scores - scores.max(axis=-2, keepdims=True))
        reach = column_sums(kernel, u)
        v = reach if speaking and step == steps else prior / _divisor(reach, kernel, -2)
    return kernel, u, v


def _cut(part: np.ndarray, rows: slice) -> np.ndarray:
    return part[rows] if len(part) > 1 else part


def _divisor(sums: np.ndarray, kernel: np.ndarray | None = None, axis: int = -1) -> np.ndarray:
    """Sums that are safe to divide by. One over nothing but the kernel's true zeros becomes 1."""
    if sums.max() < math.inf:
        if sums.min() >= _LEAST:
            return sums
        if kernel is not None:
            small = sums < _LEAST
            lines = np.broadcast_to(kernel, np.broadcast_shapes(kernel.shape, sums.shape))
            if not lines.swapaxes(axis, -1)[small.squeeze(axis)].any():
                return np.where(small, 1, sums)
    raise _OutOfReach
