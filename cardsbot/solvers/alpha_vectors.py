"""Finding the best of many alpha vectors at a belief, which is most of a solver's work.

An alpha vector gives a value for each state, and a set of them gives the piecewise linear value
function V(b) = max over alpha of sum_s b(s) alpha(s) (Sondik 1971).

An `AlphaTable` has one set for each observed state x of a MOMDP (see `momdp`). A set is stored
transposed, so that all its vectors' entries for one state lie together, and a sparse belief costs
one vectorised pass for each state in its support. Entries are single-precision *gaps*,
ceiling(s) - alpha(s), so that the digits go to how the vectors differ. (Elsewhere in the solver a
gap is that between the two bounds.) The table only chooses a vector: bounds are always worked out
from that vector in double precision.

Throughout the kernels a belief is a pair of arrays: `states`, the positions within x that have
weight, and `probs`, their weights.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cardsbot.base.jit import helper

NEGLIGIBLE = 1e-60
"""Weights below this are dropped from beliefs, which keeps arithmetic off slow subnormals."""
FIRST_GAP, FIRST_SLOT, COUNT, CAPACITY = range(4)
"""The columns of `AlphaTable.sets`."""
_CHUNK = 2048
_TINY = 1e-20


class AlphaTable(NamedTuple):
    """Sets of alpha vectors, laid out for `best_slot`.

    Attributes:
        sets: `[x]` has where the set of x begins in `gaps` and in `labels`, how many vectors it
            holds, and how many it has room for.
        gaps: `[FIRST_GAP + y * CAPACITY + k]` is the gap of the set's vector k in hidden state y.
        labels: `[slot]`, with slot = FIRST_SLOT + k, is that vector's action or number.
    """

    sets: np.ndarray
    gaps: np.ndarray
    labels: np.ndarray


class Scratch(NamedTuple):
    """Working arrays for `best_slot`. `work[0]` counts its work, in units of about a nanosecond."""

    rows: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    work: np.ndarray


def make_scratch(states: int) -> Scratch:
    """Return working arrays for beliefs over at most so many states."""
    rows, weights = np.zeros(states + 3, np.int64), np.zeros(states + 3, np.float32)
    return Scratch(rows, weights, np.zeros(_CHUNK, np.float32), np.zeros(1, np.int64))


def make_table(
    sets: Iterable[tuple[np.ndarray, np.ndarray]], ceiling: float = -np.inf
) -> AlphaTable:
    """Build a table.

    Args:
        sets: For each observed state, its vectors `[k, y]` and their whole-number labels `[k]`.
        ceiling: A value that no vector exceeds, if gaps are to be compared between sets. By
            default gaps are measured from each set's greatest value in each state.
    """
    sizes, gaps, labels = [], [], []
    for vectors, own_labels in sets:
        below = vectors.max(axis=0, initial=ceiling) - vectors
        sizes.append((vectors.size, *[len(vectors)] * 3))
        gaps.append(below.T.astype(np.float32, order="C").ravel())
        labels.append(own_labels.astype(np.int64))
    index = np.array(sizes)
    firsts = [FIRST_GAP, FIRST_SLOT]
    index[:, firsts] = index[:, firsts].cumsum(axis=0) - index[:, firsts]
    return AlphaTable(index, np.concatenate(gaps), np.concatenate(labels))


@helper
def mean_gap(table: AlphaTable, x: int, slot: int, states: np.ndarray, probs: np.ndarray) -> float:
    """Return the gap of the vector in a slot, averaged over a belief in observed state x."""
    own, total = table.sets[x], 0.0
    for i in range(len(states)):
        entry = own[FIRST_GAP] + states[i] * own[CAPACITY] + slot - own[FIRST_SLOT]
        total += probs[i] * table.gaps[entry]
    return total


@helper
def best_slot(
    table: AlphaTable,
    x: int,
    states: np.ndarray,
    probs: np.ndarray,
    cutoff: float,
    scratch: Scratch,
) -> int:
    """Return the slot of the best vector at a belief; of equals, the last.

    Args:
        table: The vectors.
        x: The belief's observed state.
        states, probs: The belief, which need not be normalised.
        cutoff: States with less than this share of the largest weight are ignored, for speed.
        scratch: Working arrays.
    """
    count, largest, used = table.sets[x, COUNT], 0.0, 0
    if count == 1:
        return table.sets[x, FIRST_SLOT]
    for i in range(len(probs)):
        largest = max(largest, probs[i])
    least, scale = largest * max(cutoff, _TINY), 1 / largest
    first_gap, capacity = table.sets[x, FIRST_GAP], table.sets[x, CAPACITY]
    rows, weights, scores = scratch.rows, scratch.weights, scratch.scores
    for i in range(len(states)):
        rows[used], weights[used] = first_gap + states[i] * capacity, probs[i] * scale
        used += probs[i] >= least  # An append without a branch, which would be hard to predict.
    for i in range(used, used + 3):
        rows[i], weights[i] = first_gap, 0.0
    scratch.work[0] += 60 + 3 * len(states) + (used + 8) * (count + 64) // 24

    # Scores are never negative, so they order as their bits do, and integer minima vectorise.
    winner, record = 0, np.int32(2**31 - 1)
    gaps = table.gaps
    for first in range(0, count, _CHUNK):
        length = min(_CHUNK, count - first)
        for k in range(length):
            scores[k] = 0.0
        for i in range(0, used, 4):
            a, b = np.uint64(first + rows[i]), np.uint64(first + rows[i + 1])
            c, d = np.uint64(first + rows[i + 2]), np.uint64(first + rows[i + 3])
            t, u, v, w = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
            for j in range(np.uint64(length)):
                scores[j] += (t * gaps[a + j] + u * gaps[b + j]) + (
                    v * gaps[c + j] + w * gaps[d + j]
                )
        for k in range(length):
            record = min(record, np.float32(scores[k]).view(np.int32))
        for k in range(length):
            is_record = np.float32(scores[k]).view(np.int32) == record
            winner = max(winner, first + k if is_record else 0)
    return table.sets[x, FIRST_SLOT] + winner
