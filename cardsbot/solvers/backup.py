"""The point-based backup, from which every method's lower bound comes.

A backup at a belief b (Pineau, Gordon and Thrun 2003) picks, for each action a and observation o,
the alpha vector alpha_ao that is best at the next belief. It keeps the best at b of

    alpha_a(s) = R(s, a) + g sum_s' T(s' | s, a) sum_o O(o | a, s') alpha_ao(s').

A new vector remembers b, its *witness*, and the alpha_ao, its *successors*. So the vectors are the
nodes of a policy graph.

The invariant is that every stored vector is at most the right-hand side above, taken with its own
action and successors. A backup gives equality. Evaluating a graph keeps it, as it stores MacQueen's
lower bound (see `value_iteration`), or the least possible value if that is more. On a set that is
closed under successors it follows that V <= HV, for V the maximum of the vectors and H the Bellman
operator. So acting greedily on such a set earns at least V, while acting on a pruned set need not.

Backups search only the *active set*, the vectors that were lately of use. Others are stored for as
long as they are some vector's successor, or until `compression` forgets them.
"""

import numpy as np

from cardsbot.base.jit import as_int, helper
from cardsbot.solvers.alpha_vectors import (
    CAPACITY,
    COUNT,
    FIRST_GAP,
    FIRST_SLOT,
    AlphaTable,
    best_slot,
)
from cardsbot.solvers.momdp import (
    Momdp,
    Workspace,
    bellman_rows,
    clear_reachable,
    dot,
    n_hidden,
    observe,
    overlap,
    predict,
)
from cardsbot.solvers.struct import Struct


class AlphaSet(Struct):
    """All the stored alpha vectors. Kernels cannot allocate, so each array has room to spare.

    Attributes:
        count: How many are stored.
        action: `[vector]` is its action.
        used: `[vector]` is whether it has been the best at some belief since the last pruning.
        first_value: `[vector]` is where it begins in `values` and `witnesses`.
        first_successor: `[vector]` is where it begins in `successors`, which has one for each
            observation that can follow its action.
        active: The active set, labelled by vector.
        gaps_used, slots_used: How much of the active set's arrays is taken.
        backups: How many vectors backups have made.
        full: 1 once an array has run out of room.
        ceiling: `[state]` is a value that no vector exceeds.
        upper_q: `[row]` is an upper bound on Q*, by which backups skip hopeless actions.
    """

    count: int
    action: np.ndarray
    used: np.ndarray
    first_value: np.ndarray
    values: np.ndarray
    witnesses: np.ndarray
    first_successor: np.ndarray
    successors: np.ndarray
    active: AlphaTable
    gaps_used: int
    slots_used: int
    backups: int
    full: int
    ceiling: np.ndarray
    upper_q: np.ndarray


@helper
def value_at(alphas: AlphaSet, vector: int, states: np.ndarray, probs: np.ndarray) -> float:
    """Return a vector's value at a belief, in double precision."""
    return dot(alphas.values, alphas.first_value[vector], states, probs)


@helper
def best_vector(
    alphas: AlphaSet, x: int, states: np.ndarray, probs: np.ndarray, ws: Workspace
) -> int:
    """Return the active vector that is best at a belief in observed state x."""
    active = alphas.active
    return active.labels[best_slot(active, x, states, probs, ws.cutoff, ws.scratch)]


@helper
def allocate(m: Momdp, alphas: AlphaSet, action: int) -> int:
    """Make room for a vector with an action. Return its number, or -1 if the set is full."""
    vector = alphas.count
    values = alphas.first_value[vector] + n_hidden(m, m.source[action])
    successors = alphas.first_successor[vector] + m.first_obs[action + 1] - m.first_obs[action]
    if (
        vector + 2 > len(alphas.action)
        or values > len(alphas.values)
        or successors > len(alphas.successors)
    ):
        alphas.full = 1
        return -1
    alphas.action[vector], alphas.used[vector] = action, False
    alphas.first_value[vector + 1], alphas.first_successor[vector + 1] = values, successors
    alphas.count += 1
    return vector


@helper
def compute_vector(
    m: Momdp,
    alphas: AlphaSet,
    vector: int,
    values: np.ndarray,
    shift: int,
    out: np.ndarray,
    ws: Workspace,
) -> None:
    """Apply the backup equation to a vector's action and successors.

    The successors are read from `values`, and the result goes to `out`. Both are laid out as
    `alphas.values[shift:]` is.
    """
    action, next_values, matrix = alphas.action[vector], ws.predicted, m.observations
    work = clear_reachable(m, action, next_values)
    work += as_int(matrix.begin[m.first_obs[action + 1]] - matrix.begin[m.first_obs[action]])
    base = alphas.first_successor[vector] - m.first_obs[action]
    for obs in range(m.first_obs[action], m.first_obs[action + 1]):
        successor = alphas.successors[base + obs]
        first = alphas.first_value[successor] - shift - m.first_state[m.target[obs]]
        low, high = as_int(matrix.begin[obs]), as_int(matrix.begin[obs + 1])
        lowest = as_int(matrix.column[low])
        if high - low > 16 and matrix.column[high - 1] - lowest == high - low - 1:
            # The states are consecutive, which lets the loop vectorise.
            sums, weights, own = next_values[lowest:], matrix.weight[low:], values[first + lowest :]
            for k in range(high - low):
                sums[k] += weights[k] * own[k]
        else:
            for i in range(np.uint64(low), np.uint64(high)):
                state = matrix.column[i]
                next_values[state] += matrix.weight[i] * values[np.uint64(first + state)]
    own = out[alphas.first_value[vector] - shift : alphas.first_value[vector + 1] - shift]
    ws.work[0] += work + bellman_rows(m, action, next_values, own)


@helper
def activate(m: Momdp, alphas: AlphaSet, vector: int) -> None:
    """Add a vector to the active set. Nothing is overwritten, so another thread may be reading."""
    x = m.source[alphas.action[vector]]
    sets, gaps, labels = alphas.active
    own, size = sets[x], n_hidden(m, x)
    count = own[COUNT]
    if count == own[CAPACITY]:
        capacity, first_gap, first_slot = 2 * count + 16, alphas.gaps_used, alphas.slots_used
        if first_gap + capacity * size > len(gaps) or first_slot + capacity > len(labels):
            alphas.full = 1
            return
        for k in range(count):
            labels[first_slot + k] = labels[own[FIRST_SLOT] + k]
        for y in range(size):
            old, new = own[FIRST_GAP] + y * count, first_gap + y * capacity
            for k in range(count):
                gaps[new + k] = gaps[old + k]
        own[FIRST_GAP], own[FIRST_SLOT], own[CAPACITY] = first_gap, first_slot, capacity
        alphas.gaps_used, alphas.slots_used = first_gap + capacity * size, first_slot + capacity
    first_state, first_value = m.first_state[x], alphas.first_value[vector]
    for y in range(size):
        gap = alphas.ceiling[first_state + y] - alphas.values[first_value + y]
        gaps[own[FIRST_GAP] + y * own[CAPACITY] + count] = gap if gap > 0 else 0.0
    labels[own[FIRST_SLOT] + count] = vector
    own[COUNT] += 1


@helper
def look_ahead(
    m: Momdp,
    alphas: AlphaSet,
    action: int,
    states: np.ndarray,
    probs: np.ndarray,
    incumbent: int,
    ws: Workspace,
) -> float:
    """Return an action's Q-value at a belief, and leave each alpha_ao in `ws.successors`.

    If the vector `incumbent` has the same action, its own successors compete with the active set.
    It may be -1, for none. An observation that the belief rules out gets its set's first vector.
    """
    ws.work[0] += predict(m, action, states, probs, ws.predicted) + overlap(m, action)
    future, first = 0.0, m.first_obs[action]
    for obs in range(first, m.first_obs[action + 1]):
        x = m.target[obs]
        count = observe(m, obs, ws.predicted, ws.states, ws.probs)
        best = alphas.active.labels[alphas.active.sets[x, FIRST_SLOT]]
        if count:
            next_states, next_probs = ws.states[:count], ws.probs[:count]
            best = best_vector(alphas, x, next_states, next_probs, ws)
            value = value_at(alphas, best, next_states, next_probs)
            if incumbent >= 0 and alphas.action[incumbent] == action:
                old = as_int(alphas.successors[alphas.first_successor[incumbent] + obs - first])
                old_value = value if old == best else value_at(alphas, old, next_states, next_probs)
                if old_value > value:
                    best, value = old, old_value
            future += value
        ws.successors[obs] = best
    return dot(m.rewards, m.first_row[action], states, probs) + m.discount * future


@helper
def back_up(
    m: Momdp, alphas: AlphaSet, x: int, states: np.ndarray, probs: np.ndarray, ws: Workspace
) -> None:
    """Back up a belief in observed state x, and add the vector if it gains `ws.min_gain` there."""
    incumbent = best_vector(alphas, x, states, probs, ws)
    record, winner = value_at(alphas, incumbent, states, probs) + ws.min_gain, -1
    for action in range(m.first_action[x], m.first_action[x + 1]):
        ws.work[0] += 50 + len(states)
        if dot(alphas.upper_q, m.first_row[action], states, probs) > record:
            value = look_ahead(m, alphas, action, states, probs, incumbent, ws)
            if value > record:
                record, winner = value, action
    if winner < 0:
        alphas.used[incumbent] = True
        return
    vector = allocate(m, alphas, as_int(winner))
    if vector < 0:
        return
    base = alphas.first_successor[vector] - m.first_obs[winner]
    for obs in range(m.first_obs[winner], m.first_obs[winner + 1]):
        alphas.successors[base + obs] = ws.successors[obs]
    compute_vector(m, alphas, vector, alphas.values, as_int(0), alphas.values, ws)
    witness = alphas.witnesses[alphas.first_value[vector] : alphas.first_value[vector + 1]]
    for y in range(len(witness)):
        witness[y] = 0.0
    for i in range(len(states)):
        witness[states[i]] = probs[i]
    activate(m, alphas, vector)
    alphas.backups += 1
    ws.work[0] += 5 * len(witness)
