"""A trail of beliefs from the start, and drawing what happens along it."""

from typing import NamedTuple

import numpy as np

from cardsbot.base.jit import as_int, helper
from cardsbot.base.streams import uniform
from cardsbot.solvers.layout import Arranged, Layout, normalise, observe

BLOCK, BEGIN = range(2)


class Trail(NamedTuple):
    """A list of beliefs, the first of which is the start."""

    marks: np.ndarray
    """By belief: its block, and where it begins. The next row says where it ends."""
    at: np.ndarray
    p: np.ndarray
    ahead: np.ndarray
    widest: int
    """The size of the largest block."""


def make_trail(arranged: Arranged, beliefs: int, entries: int) -> Trail:
    widest, (at, p) = int(arranged.sizes.max()), arranged.root
    entries = max(entries, 64 * widest)
    trail = Trail(
        np.empty((beliefs + 1, 2), np.int64),
        np.empty(entries, np.uint32),
        np.empty(entries),
        np.empty(len(arranged.order)),
        widest,
    )
    trail.marks[:2] = [[arranged.root_block, 0], [0, len(at)]]
    trail.at[: len(at)], trail.p[: len(p)] = at, p
    return trail


@helper
def belief(trail: Trail, n: int) -> tuple[np.ndarray, np.ndarray]:
    begin, end = trail.marks[n, BEGIN], trail.marks[n + 1, BEGIN]
    return trail.at[begin:end], trail.p[begin:end]


@helper
def extend(model: Layout, trail: Trail, n: int, outcome: int) -> bool:
    """Make belief n the one that an outcome gives from `trail.ahead`, if there is room."""
    begin = trail.marks[n, BEGIN]
    if n + 1 >= len(trail.marks) or begin + trail.widest > len(trail.at):
        return False
    count = observe(model, outcome, trail.ahead, trail.at[begin:], trail.p[begin:])
    trail.marks[n, BLOCK], trail.marks[n + 1, BEGIN] = model.target[outcome], begin + count
    normalise(trail.p[begin : begin + count])
    return count > 0


@helper
def pick(p: np.ndarray, stream: np.ndarray) -> int:
    """Draw a position from weights that sum to 1."""
    left = uniform(stream)
    for i in range(len(p) - 1):
        left -= p[i]
        if left < 0:
            return i
    return len(p) - 1


@helper
def some_depth(stream: np.ndarray) -> int:
    """Draw a limit on a trial's length: mostly 40 to 200 steps, and now and then thousands."""
    return int(40 / (uniform(stream) + 0.01))


@helper
def sample(model: Layout, choice: int, state: int, stream: np.ndarray) -> tuple[int, int]:
    """Draw an outcome and the next state. States are positions in their blocks."""
    row = model.first_row[choice] + state
    low, high = model.moves.begin[row], model.moves.begin[row + 1]
    to = model.moves.column[low + pick(model.moves.weight[low:high], stream)]
    left, drawn = uniform(stream), -1
    for outcome in range(model.first_outcome[choice], model.first_outcome[choice + 1]):
        low, high = as_int(model.signs.begin[outcome]), as_int(model.signs.begin[outcome + 1])
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if model.signs.column[middle] <= to else (low, middle)
        if model.signs.column[low] == to and left >= 0:
            left, drawn = left - model.signs.weight[low], outcome
    return drawn, to - model.first_state[model.target[drawn]]
