"""Finding the best of many vectors at a belief, which is most of a solver's work.

A table keeps the vectors of each block on a shelf, transposed: one state's entries for all the
vectors lie together, so a belief costs one vectorised pass for each state that it gives weight.
Entries are single-precision *regrets*, the distance below a ceiling, so that their precision
goes to how the vectors differ. Bounds never rest on them.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cardsbot.base.jit import helper

ENTRY, SLOT, COUNT, WIDTH = range(4)
_CHUNK = 2048
_TINY = 1e-20


class Table(NamedTuple):
    shelves: np.ndarray
    """By block: its first entry and slot, the vectors that it has, and those that it can hold."""
    regrets: np.ndarray
    labels: np.ndarray
    """By slot: what the vector there stands for."""


class Scan(NamedTuple):
    """Working space for `best`."""

    rows: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    work: np.ndarray
    """One number: the work done so far, in units of about a nanosecond."""


def make_scan(states: int) -> Scan:
    rows, weights = np.zeros(states + 3, np.int64), np.zeros(states + 3, np.float32)
    return Scan(rows, weights, np.zeros(_CHUNK, np.float32), np.zeros(1, np.int64))


def make_table(blocks: Iterable[tuple[np.ndarray, np.ndarray]], ceiling: float = -np.inf) -> Table:
    """Shelve each block's vectors (one a row) with their labels.

    Given a ceiling that no value exceeds, regrets can be compared between blocks.
    """
    sizes, regrets, labels = [], [], []
    for vectors, own_labels in blocks:
        below = vectors.max(axis=0, initial=ceiling) - vectors
        sizes.append((vectors.size, *[len(vectors)] * 3))
        regrets.append(below.T.astype(np.float32, order="C").ravel())
        labels.append(own_labels.astype(np.int64))
    shelves = np.array(sizes)
    shelves[:, :COUNT] = shelves[:, :COUNT].cumsum(axis=0) - shelves[:, :COUNT]
    return Table(shelves, np.concatenate(regrets), np.concatenate(labels))


@helper
def regret(table: Table, block: int, slot: int, at: np.ndarray, p: np.ndarray) -> float:
    """One vector's mean regret at a belief."""
    shelf, total = table.shelves[block], 0.0
    for i in range(len(at)):
        total += p[i] * table.regrets[shelf[ENTRY] + at[i] * shelf[WIDTH] + slot - shelf[SLOT]]
    return total


@helper
def best(table: Table, block: int, at: np.ndarray, p: np.ndarray, blur: float, scan: Scan) -> int:
    """Return the slot of the best vector at a belief; of equals, the last.

    States with less than `blur` times the largest weight are left out of the comparison.
    """
    count, largest, used = table.shelves[block, COUNT], 0.0, 0
    if count == 1:
        return table.shelves[block, SLOT]
    for weight in p:
        largest = max(largest, weight)
    least, scale = largest * max(blur, _TINY), 1 / largest
    entry, width = table.shelves[block, ENTRY], table.shelves[block, WIDTH]
    for i in range(len(at)):
        scan.rows[used], scan.weights[used] = entry + at[i] * width, p[i] * scale
        used += p[i] >= least
    for i in range(used, used + 3):
        scan.rows[i], scan.weights[i] = entry, 0.0
    scan.work[0] += 60 + 3 * len(at) + (used + 8) * (count + 64) // 24

    # Scores are never negative, so they order as their bits do, and integer minima vectorise.
    winner, record = 0, np.int32(2**31 - 1)
    for first in range(0, count, _CHUNK):
        scores = scan.scores[: min(_CHUNK, count - first)]
        regrets, bits = table.regrets[first:], scan.scores.view(np.int32)
        for k in range(len(scores)):
            scores[k] = 0.0
        for i in range(0, used, 4):
            a, b = regrets[scan.rows[i] :], regrets[scan.rows[i + 1] :]
            c, d = regrets[scan.rows[i + 2] :], regrets[scan.rows[i + 3] :]
            u, v = scan.weights[i], scan.weights[i + 1]
            w, x = scan.weights[i + 2], scan.weights[i + 3]
            for k in range(len(scores)):
                scores[k] += (u * a[k] + v * b[k]) + (w * c[k] + x * d[k])
        for k in range(len(scores)):
            record = min(record, bits[k])
        for k in range(len(scores)):
            winner = max(winner, first + k if bits[k] == record else 0)
    return table.shelves[block, SLOT] + winner
