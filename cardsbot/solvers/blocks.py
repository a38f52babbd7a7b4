"""Finding what the agent always knows, such as its own place, in a flat model.

The states fall into blocks such that the start lies in one block, and a belief that lies in one
block still does after any action and observation. The block is then an observed variable, and a
belief or a vector needs only the states of its block (mixed observability; Ong et al. 2010).
"""

from typing import Any

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel

_PASSES = 30
"""A search that has read the model this many times gives up, and makes one block."""

_PARENT, _NEXT, _LAST, _QUEUED = range(4)

Rows = tuple[np.ndarray, np.ndarray]


def find_blocks(transitions: Any, observations: Any, start: np.ndarray) -> np.ndarray:
    """Return each state's block, from T and O with the actions' matrices stacked."""
    own = np.arange(len(start))
    sets = np.column_stack([own, np.full_like(own, -1), own, np.ones_like(own)])
    per_state = observations.nnz // observations.shape[0] + 1
    finished = _merge(
        (transitions.indptr, transitions.indices),
        (observations.indptr, observations.indices),
        np.flatnonzero(start),
        sets,
        own.copy(),
        np.full((observations.shape[1], 2), -1),
        _PASSES * transitions.nnz * per_state + 10**6,
    )
    return np.unique(sets[:, _PARENT], return_inverse=True)[1] if finished else own * 0


@helper
def _root(sets: np.ndarray, state: int) -> int:
    while sets[state, _PARENT] != state:
        sets[state, _PARENT] = sets[sets[state, _PARENT], _PARENT]
        state = sets[state, _PARENT]
    return state


@helper
def _join(sets: np.ndarray, one: int, other: int) -> int:
    """Unite two states' sets, each a linked list. Return the root, or -1 if they were one."""
    one, other = _root(sets, one), _root(sets, other)
    if one == other:
        return -1
    sets[other, _PARENT] = one
    sets[sets[one, _LAST], _NEXT] = other
    sets[one, _LAST] = sets[other, _LAST]
    return one


@kernel
def _merge(
    moves: Rows,
    signs: Rows,
    start: np.ndarray,
    sets: np.ndarray,
    queue: np.ndarray,
    seen: np.ndarray,
    budget: int,
) -> bool:
    """Unite the states that one block, action and observation can lead to, until none are left."""
    states = len(sets)
    for state in start:
        _join(sets, start[0], state)
    head, tail = 0, states
    while head < tail:
        block = queue[head % states]
        head += 1
        sets[block, _QUEUED] = 0
        if sets[block, _PARENT] != block:
            continue
        for base in range(0, len(moves[0]) - 1, states):
            visit = head * len(moves[0]) + base
            state = block
            while state >= 0:
                for to in moves[1][moves[0][base + state] : moves[0][base + state + 1]]:
                    for sign in signs[1][signs[0][base + to] : signs[0][base + to + 1]]:
                        budget -= 1
                        if seen[sign, 0] != visit:
                            seen[sign, 0], seen[sign, 1] = visit, to
                        grown = _join(sets, seen[sign, 1], as_int(to))
                        if grown >= 0 and not sets[grown, _QUEUED]:
                            sets[grown, _QUEUED], queue[tail % states] = 1, grown
                            tail += 1
                state = sets[state, _NEXT]
        if budget < 0:
            return False
    for state in range(states):
        sets[state, _PARENT] = _root(sets, state)
    return True
