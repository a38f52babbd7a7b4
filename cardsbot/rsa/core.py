"""The steps of Rational Speech Acts reasoning, on bare arrays of natural logs.

A listener is `[..., message, state]` and a speaker `[..., state, message]`. Leading axes broadcast,
so they can range over lexicons, thresholds or contexts. Logs keep probabilities that are too small
for a float, and -inf is a true zero. A row with no weight stays -inf throughout; it is never NaN.
Nothing here checks its input.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

TIE = 1e-12
"""Utilities this close, as a share of 1 plus the best one's size, differ only by rounding."""


def log(weights: ArrayLike) -> np.ndarray:
    """The logs of weights, with -inf for 0."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(weights, dtype=float))


def is_empty(table: np.ndarray) -> np.ndarray:
    """Whether each row has no weight."""
    return table.max(axis=-1) == -np.inf


def normalise(scores: np.ndarray) -> np.ndarray:
    """Shift each row so that its probabilities sum to 1."""
    shifted = scores - _peak(scores)
    total = np.exp(shifted).sum(axis=-1, keepdims=True)  # At least 1, unless the row is empty.
    return shifted - np.log(np.maximum(total, 1))


def choose(utility: np.ndarray, alpha: float) -> np.ndarray:
    """Choose within each row in proportion to exp(alpha * utility).

    An infinite alpha shares each row among its best options. An option of utility -inf is never
    chosen, even at an alpha of 0.
    """
    best = _peak(utility)
    if alpha == math.inf:
        return normalise(log(utility >= best - TIE * (1 + abs(best))))
    if alpha == 0:
        return normalise(log(utility > -np.inf))
    with np.errstate(over="ignore"):
        return normalise(alpha * (utility - best))


def speak(listener: np.ndarray, costs: np.ndarray, alpha: float) -> np.ndarray:
    """The speaker whose utility is a listener's log probability of the state, less the cost."""
    return choose(listener.swapaxes(-1, -2) - costs[..., None, :], alpha)


def listen(speaker: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The listener who inverts a speaker by Bayes' rule. A transposed lexicon gives L0."""
    return normalise(speaker.swapaxes(-1, -2) + prior[..., None, :])


def deepen(listener: np.ndarray, prior: np.ndarray, costs: np.ndarray, alpha: float) -> np.ndarray:
    """The listener one level up. A message that its speaker never uses keeps its old reading."""
    deeper = listen(speak(listener, costs, alpha), prior)
    return np.where(is_empty(deeper)[..., None], listener, deeper)


def _peak(scores: np.ndarray) -> np.ndarray:
    """Each row's greatest score, or 0 for an empty row."""
    peak = scores.max(axis=-1, keepdims=True)
    return np.where(peak > -np.inf, peak, 0)
