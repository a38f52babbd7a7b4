"""A model as compiled code takes it: split into blocks, with repeated actions left out.

States are renumbered so that each block's are together. A *choice* is an action in a block. An
*outcome* is an observation that can follow a choice, and it leads to one block. A belief is a
pair of arrays: the positions in its block that have weight, and their weights.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from cardsbot.base.errors import InputError
from cardsbot.base.jit import as_int, helper
from cardsbot.solvers.blocks import find_blocks
from cardsbot.solvers.model import MAX_ENTRIES, Model, compact

_PRIME = 999_999_937
"""Rewards are compared by their bits modulo this, so that a huge one hides no small one."""
NEGLIGIBLE = 1e-60
"""Weights below this are dropped, which keeps arithmetic off the slow subnormal numbers."""


class Sparse(NamedTuple):
    """Row r has `weight[i]` at `column[i]`, for i from `begin[r]` up to `begin[r + 1]`."""

    begin: np.ndarray
    column: np.ndarray
    weight: np.ndarray


class Layout(NamedTuple):
    discount: float
    first_state: np.ndarray
    """By block; as with the other `first_` arrays, one more entry ends the last."""
    first_choice: np.ndarray
    """By block."""
    block: np.ndarray
    """By choice."""
    first_row: np.ndarray
    """By choice. It has a row of `rewards` and `moves` for each state of its block."""
    first_outcome: np.ndarray
    """By choice."""
    target: np.ndarray
    """By outcome: the block that it leads to."""
    rewards: np.ndarray
    moves: Sparse
    """By row: the next states and their probabilities."""
    signs: Sparse
    """By outcome: the next states that can show its observation, and the probability of that."""


class Arranged:
    """A model's layout, and what it takes to get back to the model's own numbering.

    Attributes:
        order: `[s]` is the model's number for the layout's state s.
        action: `[c]` is the action of choice c.
        choice: `[x, a]` is the choice that action a is, or repeats, in block x.
        sensing: Row `a * S + s` has the observations that can follow when action a leads to s.
        root_block, root: The start belief.
        floor, ceiling: No policy is worth less, or more, in any state.
        span: No two policies' values differ by more than this.
    """

    def __init__(self, model: Model) -> None:
        states = model.n_states
        moves = compact(sparse.vstack(model.transitions, format="csr"))
        sensing = compact(sparse.vstack(model.observations, format="csr"))
        block_of = find_blocks(moves, sensing, model.start)
        self.order = block_of.argsort(kind="stable")
        renumbered = self.order.argsort().astype(np.int32)
        self.sizes = np.bincount(block_of)
        first_state = offsets(self.sizes)

        original = _originals(model, block_of)
        distinct = original == np.arange(model.n_actions)
        block, self.action = (np.ascontiguousarray(axis) for axis in np.nonzero(distinct))
        numbers = distinct.cumsum().reshape(distinct.shape) - 1
        self.choice = np.take_along_axis(numbers, original, axis=1)

        first_row = offsets(self.sizes[block])
        row_state = spans(first_state[block], self.sizes[block])
        rows = np.repeat(self.action, self.sizes[block]) * states + self.order[row_state]
        moves = moves[rows]
        moves.indices = renumbered[moves.indices]
        sensing = sensing[(np.arange(model.n_actions)[:, None] * states + self.order).ravel()]
        self.sensing = _sparse(sensing.indptr, sensing.indices, sensing.data)
        first_outcome, signs = _outcomes(moves, sensing, first_row, self.action)
        self.layout = Layout(
            model.discount,
            first_state,
            offsets(distinct.sum(axis=1)),
            block,
            first_row,
            first_outcome,
            block_of[self.order[signs.column[signs.begin[:-1]]]],
            model.rewards.ravel()[rows],
            _sparse(moves.indptr, moves.indices, moves.data),
            signs,
        )

        self.root_block = int(block_of[model.start.argmax()])
        start = model.start[self.states_of(self.root_block)]
        self.root = (np.flatnonzero(start).astype(np.uint32), start[start > 0])
        self.floor = float(model.rewards.min()) / (1 - model.discount)
        self.ceiling = float(model.rewards.max()) / (1 - model.discount)
        self.span = float(np.ptp(model.rewards)) / (1 - model.discount)

    def states_of(self, block: int) -> np.ndarray:
        """The model's numbers for the states of a block."""
        return self.order[self.layout.first_state[block] : self.layout.first_state[block + 1]]


def offsets(sizes: np.ndarray) -> np.ndarray:
    """Where each of these sizes begins when they are laid end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes)])


def spans(begins: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join the ranges with these beginnings and sizes."""
    return np.repeat(begins - offsets(sizes)[:-1], sizes) + np.arange(sizes.sum())


def grown(array: np.ndarray, used: int, more: int) -> np.ndarray:
    """An array with the same first rows, and room for more. Unused room costs no memory."""
    if used + more <= len(array):
        return array
    larger = np.empty((2 * (used + more), *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


def _sparse(begin: np.ndarray, index: np.ndarray, weight: np.ndarray) -> Sparse:
    # Numba tests every signed index for a negative value, in the innermost loops too.
    begin, index = (part.astype(np.int32, copy=False).view(np.uint32) for part in (begin, index))
    return Sparse(begin, index, weight)


def _originals(model: Model, block_of: np.ndarray) -> np.ndarray:
    """`[x, a]` is the first action that does just what a does in block x, by random projection."""
    rng = np.random.default_rng(0)
    before, after = rng.random((2, model.n_states))
    shown = rng.random(model.n_observations)
    marks = np.array(
        [
            np.bincount(block_of, before * (moves @ (after * (signs @ shown))))
            + np.bincount(block_of, before * (rewards.view(np.uint64) % _PRIME)) * 1j
            for moves, signs, rewards in zip(
                model.transitions, model.observations, model.rewards, strict=True
            )
        ]
    ).T
    ranked = marks.argsort(axis=1, kind="stable")
    marks = np.take_along_axis(marks, ranked, axis=1)
    fresh = np.diff(marks, axis=1, prepend=np.inf) != 0
    leader = np.maximum.accumulate(fresh * np.arange(model.n_actions), axis=1)
    originals = np.empty_like(ranked)
    np.put_along_axis(originals, ranked, np.take_along_axis(ranked, leader, axis=1), axis=1)
    return originals


def _outcomes(
    moves: sparse.csr_array, sensing: sparse.csr_array, first_row: np.ndarray, action: np.ndarray
) -> tuple[np.ndarray, Sparse]:
    """Group the states that each choice can reach by the observations that they can show."""
    rows, states = moves.shape
    pooled = sparse.csr_array((np.ones(rows), np.arange(rows), first_row))
    reached = (compact(pooled) @ moves).sorted_indices().tocoo()
    sources = action[reached.row] * states + reached.col
    if (entries := int(np.diff(sensing.indptr)[sources].sum())) > MAX_ENTRIES:
        raise InputError(
            f"the model has {entries:,} combinations of an action, a next state and an "
            f"observation; the limit is {MAX_ENTRIES:,}"
        )
    shown = sensing[sources].tocoo()
    keys = reached.row[shown.row].astype(np.int64) * sensing.shape[1] + shown.col
    by_key = keys.argsort(kind="stable")
    outcomes, begin = np.unique(keys[by_key], return_index=True)
    first_outcome = np.searchsorted(outcomes // sensing.shape[1], np.arange(len(action) + 1))
    signs = _sparse(np.append(begin, entries), reached.col[shown.row[by_key]], shown.data[by_key])
    return first_outcome, signs


@helper
def clear(model: Layout, choice: int, scratch: np.ndarray) -> int:
    """Zero an array over all states wherever a choice can lead. Return the work done."""
    begin = model.signs.begin[model.first_outcome[choice]]
    end = model.signs.begin[model.first_outcome[choice + 1]]
    for i in range(begin, end):
        scratch[model.signs.column[i]] = 0.0
    return as_int(end - begin)


@helper
def expect(model: Layout, rows: np.ndarray, choice: int, at: np.ndarray, p: np.ndarray) -> float:
    """The mean, under a belief, of a choice's entries in an array by row."""
    return dot(rows[model.first_row[choice] :], at, p)


@helper
def dot(values: np.ndarray, at: np.ndarray, p: np.ndarray) -> float:
    total = 0.0
    for i in range(len(at)):
        total += p[i] * values[at[i]]
    return total


@helper
def predict(model: Layout, choice: int, at: np.ndarray, p: np.ndarray, ahead: np.ndarray) -> int:
    """Fill `ahead` with the distribution of the next state. Return the work done."""
    work = 3 * clear(model, choice, ahead)
    begin = model.moves.begin[model.first_row[choice] :]
    for i in range(len(at)):
        low, high, chance = begin[at[i]], begin[at[i] + 1], p[i]
        for j in range(low, high):
            ahead[model.moves.column[j]] += chance * model.moves.weight[j]
        work += as_int(high - low) + 1
    return work


@helper
def observe(model: Layout, outcome: int, ahead: np.ndarray, at: np.ndarray, p: np.ndarray) -> int:
    """Write the belief after an outcome, with its probability as its sum. Return its length."""
    first, count = model.first_state[model.target[outcome]], np.uint64(0)
    for i in range(model.signs.begin[outcome], model.signs.begin[outcome + 1]):
        state = model.signs.column[i]
        weight = ahead[state] * model.signs.weight[i]
        if weight > NEGLIGIBLE:
            at[count], p[count] = state - first, weight
            count += np.uint64(1)
    return as_int(count)


@helper
def total(p: np.ndarray) -> float:
    result = 0.0
    for weight in p:
        result += weight
    return result


@helper
def normalise(p: np.ndarray) -> None:
    scale = 1 / total(p)
    for i in range(len(p)):
        p[i] *= scale


@helper
def look_back(model: Layout, first_row: int, later: np.ndarray, out: np.ndarray) -> int:
    """Fill `out` with rows' rewards plus the discounted `later` values. Return the work done."""
    begin, rewards = model.moves.begin[first_row:], model.rewards[first_row:]
    for row in range(len(out)):
        future = 0.0
        for i in range(begin[row], begin[row + 1]):
            future += model.moves.weight[i] * later[model.moves.column[i]]
        out[row] = rewards[row] + model.discount * future
    return as_int(begin[len(out)] - begin[0]) + 2 * len(out)
