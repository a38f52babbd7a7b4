"""A model compiled for the kernels, as a mixed-observability MDP (Ong, Png, Hsu and Lee 2010).

A state is a pair (x, y): an *observed state* x, which the agent always knows, and a *hidden state*
y. Beliefs and alpha vectors then span only the states of one x. If the model declares no x,
`find_observed_states` partitions the states so that the start lies in one part, and a belief that
lies in one part still does after any action and observation.

The compiled model has its own numbering, so that every lookup is into a flat array.

    state    States are sorted by x. Hidden state y of x is number `first_state[x] + y`.
    action   An action in one x. Actions that have the same effect in x share a number.
    obs      An observation that can follow one action. It determines the next x.
    row      An action in one hidden state: `first_row[action] + y`. Q-values are arrays by row.

The belief update (`predict`, then `observe`) is

    b'(s') = O(o | a, s') sum_s T(s' | s, a) b(s),

left unnormalised, so that its sum is Pr(o | b, a).

Kernels count their *work* as they go, in units of about a nanosecond. The solver is scheduled by
that count and not by the clock, so a seed gives the same policy on any machine.
"""

import itertools

import numpy as np
from scipy import sparse

from cardsbot.base.errors import InputError
from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.base.rng import stream_key, uniform
from cardsbot.solvers.alpha_vectors import NEGLIGIBLE, Scratch, make_scratch
from cardsbot.solvers.model import MAX_ENTRIES, Model, by_action, compact, offsets, ranges
from cardsbot.solvers.struct import Struct

_PRIME = 999_999_937
"""Rewards are compared by their bits modulo this, so that a huge one hides no small one."""
_MOST_PASSES = 30
"""A search for observed states that has read the model this often puts all states in one."""


class SparseRows(Struct):
    """A CSR matrix: row r has `weight[i]` in `column[i]`, for i from `begin[r]` to `begin[r + 1]`.

    Indices are unsigned, since Numba tests each signed index for a negative value.
    """

    begin: np.ndarray
    column: np.ndarray
    weight: np.ndarray


class Momdp(Struct):
    """The arrays that kernels read. Each `first_` array has one more entry, to end the last range.

    Attributes:
        first_state, first_action: `[x]` is where the states, and the actions, of x begin.
        source: `[action]` is the x in which it is taken.
        first_row, first_obs: `[action]` is where its rows, and its observations, begin.
        target: `[obs]` is the x that it leads to.
        rewards: `[row]` is the expected immediate reward.
        transitions: The next states, and T(s' | s, a). It has the rows of equivalent actions too,
            so that it can share the model's memory.
        first_transition: `[action]` is its row of `transitions` for hidden state 0.
        observations: By obs: the next states that can give it, in order, and O(o | a, s').
        reachable: By action: the states that it can lead to, without weights.
    """

    discount: float
    horizon: int
    first_state: np.ndarray
    first_action: np.ndarray
    source: np.ndarray
    first_row: np.ndarray
    first_obs: np.ndarray
    target: np.ndarray
    rewards: np.ndarray
    transitions: SparseRows
    first_transition: np.ndarray
    observations: SparseRows
    reachable: SparseRows


class CompiledModel:
    """A model's `Momdp`, and the maps between its numbering and the model's.

    Args:
        model: A POMDP with a discount below 1, whose start lies in one observed state.
        x_of: `[s]` is the observed state of each of its states.
        available: `[x, a]` is whether an action may be taken. It is an attribute too.
        horizon: How many steps lead to an absorbing state in an unrolled model, or else 0.
        per_step: How many observed states each of those steps has. It is an attribute too.

    Attributes:
        momdp: The arrays for kernels.
        sizes: `[x]` is the number of hidden states of x.
        model_state: `[state]` is the model's number for a compiled state.
        model_action, model_obs: `[action]` and `[obs]` are the model's numbers for those.
        action_in: `[x, a]` is the compiled action for the model's action a in x, or for the first
            available action if a is not.
        emissions: O by state, where `Momdp.observations` has it by obs. Row `a * S + state` has
            the model's observations when a leads to that state.
        n_transitions: `[action]` is how many nonzero probabilities it has in T.
        terminal: `[state]` is whether no action leaves it or earns anything in it.
        start_x, start: The start belief's observed state, and its states and probabilities.
        floor, ceiling: No policy is worth less, or more, in any state.
        span: The distance between the two.

    Raises:
        InputError: If the compiled model would be past the limit of size.
    """

    def __init__(
        self, model: Model, x_of: np.ndarray, available: np.ndarray, horizon: int, per_step: int
    ) -> None:
        n_states, self.available, self.per_step = model.n_states, available, per_step
        self.model_state = x_of.argsort(kind="stable")
        self.sizes = np.bincount(x_of)
        first_state = offsets(self.sizes)

        equivalent = _first_equivalent_actions(model, x_of, available)
        distinct = equivalent == np.arange(model.n_actions)
        source, self.model_action = (np.ascontiguousarray(axis) for axis in np.nonzero(distinct))
        numbers = distinct.cumsum().reshape(distinct.shape) - 1
        self.action_in = np.take_along_axis(numbers, equivalent, axis=1)

        first_row = offsets(self.sizes[source])
        first_transition = self.model_action * n_states + first_state[source]
        transitions, emissions = model.stacked_transitions, model.stacked_observations
        rewards = model.rewards.ravel()
        if (np.diff(x_of) < 0).any():
            order = (np.arange(model.n_actions)[:, None] * n_states + self.model_state).ravel()
            transitions, emissions, rewards = transitions[order], emissions[order], rewards[order]
            transitions.indices = self.model_state.argsort().astype(np.int32)[transitions.indices]
        self.emissions = _sparse_rows(emissions)
        rows = ranges(first_transition, self.sizes[source]).astype(np.int32)
        pooled = compact(sparse.csr_array((np.ones(len(rows)), rows, first_row)))
        pooled.resize(len(source), transitions.shape[0])
        reachable = pooled @ compact(transitions)
        del pooled
        first_obs, self.model_obs, observations = _by_observation(
            reachable, emissions, self.model_action
        )
        ends = transitions.indptr[[first_transition, first_transition + self.sizes[source]]]
        self.n_transitions = ends[1] - ends[0]
        self.momdp = Momdp(
            discount=model.discount,
            horizon=horizon,
            first_state=first_state,
            first_action=offsets(distinct.sum(axis=1)),
            source=source,
            first_row=first_row,
            first_obs=first_obs,
            target=x_of[self.model_state[observations.column[observations.begin[:-1]]]],
            rewards=rewards[rows],
            transitions=_sparse_rows(transitions),
            first_transition=first_transition,
            observations=observations,
            reachable=_sparse_rows(reachable).replace(weight=np.empty(0)),
        )

        self.terminal = model.terminal[self.model_state]
        self.start_x = int(x_of[model.start.argmax()])
        start = model.start[self.states_of(self.start_x)]
        self.start = (np.flatnonzero(start).astype(np.uint32), start[start > 0])
        self.floor = float(model.rewards.min()) / (1 - model.discount)
        self.ceiling = float(model.rewards.max()) / (1 - model.discount)
        self.span = float(np.ptp(model.rewards)) / (1 - model.discount)

    def states_of(self, x: int) -> np.ndarray:
        """Return the model's numbers for the states of an observed state."""
        return self.model_state[self.momdp.first_state[x] : self.momdp.first_state[x + 1]]


class Workspace(Struct):
    """One thread's working arrays, random numbers and tolerances.

    Attributes:
        scratch: For `best_slot`.
        work: `[0]` is the work done so far.
        predicted: `[state]` is the distribution of the next state, as `predict` leaves it.
        states, probs: Room for two beliefs. `observe` is given the first half.
        successors: `[obs]` is the best alpha vector after an observation, during a backup.
        stream: The state of the random number generator.
        stop: `[0]` is a flag that another thread may raise at any time.
        cutoff: See `best_slot`.
        min_gain: A backup must improve a bound by this much to count.
        trial_gap: A trial ends where the discounted gap between the bounds is this small.
    """

    scratch: Scratch
    work: np.ndarray
    predicted: np.ndarray
    states: np.ndarray
    probs: np.ndarray
    successors: np.ndarray
    stream: np.ndarray
    stop: np.ndarray
    cutoff: float
    min_gain: float
    trial_gap: float


def make_workspace(compiled: CompiledModel, seed: int, purpose: str, stop: np.ndarray) -> Workspace:
    """Return a workspace whose random numbers depend on the seed and the purpose alone."""
    widest = int(compiled.sizes.max())
    scratch = make_scratch(widest)
    return Workspace(
        scratch=scratch,
        work=scratch.work,
        predicted=np.zeros(len(compiled.model_state)),
        states=np.zeros(2 * widest, np.uint32),
        probs=np.zeros(2 * widest),
        successors=np.zeros(len(compiled.momdp.target), np.int64),
        stream=np.array([stream_key(seed, purpose), 0]),
        stop=stop,
        cutoff=0.0,
        min_gain=0.0,
        trial_gap=0.0,
    )


def _sparse_rows(matrix: sparse.csr_array) -> SparseRows:
    begin, column = (part.view(np.uint32) for part in (compact(matrix).indptr, matrix.indices))
    return SparseRows(begin=begin, column=column, weight=matrix.data)


def _first_equivalent_actions(model: Model, x_of: np.ndarray, available: np.ndarray) -> np.ndarray:
    """Return `[x, a]`, the first action that has the effect of a in x.

    Actions count as the same if random projections of their T, O and R agree in every bit.
    """
    rng = np.random.default_rng(0)
    by_state, by_next = rng.random((2, model.n_states))
    by_observation = rng.random(model.n_observations)
    hashes = np.array(
        [
            np.bincount(x_of, by_state * (transitions @ (by_next * (emissions @ by_observation))))
            + np.bincount(x_of, by_state * (rewards.view(np.uint64) % _PRIME)) * 1j
            for transitions, emissions, rewards in zip(
                by_action(model.stacked_transitions, model.n_states),
                by_action(model.stacked_observations, model.n_states),
                model.rewards,
                strict=True,
            )
        ]
    ).T
    hashes[~available] = -1
    ranked = hashes.argsort(axis=1, kind="stable")
    is_new = np.diff(np.take_along_axis(hashes, ranked, axis=1), axis=1, prepend=np.inf) != 0
    leader = np.maximum.accumulate(is_new * np.arange(model.n_actions), axis=1)
    first = np.empty_like(ranked)
    np.put_along_axis(first, ranked, np.take_along_axis(ranked, leader, axis=1), axis=1)
    return np.where(available, first, available.argmax(axis=1)[:, None])


def _by_observation(
    reachable: sparse.csr_array, emissions: sparse.csr_array, model_action: np.ndarray
) -> tuple[np.ndarray, np.ndarray, SparseRows]:
    """Return `first_obs`, `model_obs` and `observations`, and sort the rows of `reachable`."""
    n_states, n_observations = reachable.shape[1], emissions.shape[1]
    reachable.sort_indices()
    n_reached = np.diff(reachable.indptr)
    sources = np.repeat((model_action * n_states).astype(np.int32), n_reached) + reachable.indices
    entries = np.add.reduceat(np.diff(emissions.indptr)[sources], reachable.indptr[:-1], dtype=int)
    first_entry = offsets(entries)
    if first_entry[-1] > MAX_ENTRIES:
        raise InputError(
            f"the model has {first_entry[-1]:,} combinations of an action, a next state and an "
            f"observation; the limit is {MAX_ENTRIES:,}"
        )
    column, weight = np.empty(first_entry[-1], np.uint32), np.empty(first_entry[-1])
    all_keys, begins = [], []
    # Sorting a few actions at a time is quicker, and takes far less memory.
    ends = [*np.unique(first_entry[:-1] // 2**17, return_index=True)[1], len(model_action)]
    for low, high in itertools.pairwise(ends):
        own = slice(reachable.indptr[low], reachable.indptr[high])
        emitted = emissions[sources[own]].tocoo()
        actions = np.repeat(np.arange(low, high), n_reached[low:high])
        keys = actions[emitted.row] * n_observations + emitted.col
        by_key, place = keys.argsort(kind="stable"), slice(first_entry[low], first_entry[high])
        column[place] = reachable.indices[own][emitted.row[by_key]]
        weight[place] = emitted.data[by_key]
        begin = np.flatnonzero(np.diff(keys[by_key], prepend=-1))
        all_keys.append(keys[by_key[begin]])
        begins.append(first_entry[low] + begin)
    action, model_obs = np.divmod(np.concatenate(all_keys), n_observations)
    begin = np.concatenate([*begins, first_entry[-1:]]).astype(np.uint32)
    return (
        np.searchsorted(action, np.arange(len(model_action) + 1)),
        model_obs,
        SparseRows(begin=begin, column=column, weight=weight),
    )


# Finding the observed states


class _Partition(Struct):
    """Disjoint sets of states (union-find), each also a linked list from its root.

    Attributes:
        parent, next: `[state]` is its parent in the tree, and the next in its list or -1.
        last, queued: `[root]` is the end of its list, and whether it waits in `queue`.
        queue: A ring of the sets that have grown since their successors were united.
        seen_in, seen_at: `[observation]` is the visit that last met it, and the state met with.
    """

    parent: np.ndarray
    next: np.ndarray
    last: np.ndarray
    queued: np.ndarray
    queue: np.ndarray
    seen_in: np.ndarray
    seen_at: np.ndarray


def find_observed_states(model: Model) -> np.ndarray:
    """Return `[s]`, the observed state of each state."""
    own, start = np.arange(model.n_states), model.start
    if model.n_observed > 1:
        return own // (model.n_states // model.n_observed)
    transitions, emissions = model.stacked_transitions, model.stacked_observations
    sets = _Partition(
        parent=own.copy(),
        next=np.full_like(own, -1),
        last=own.copy(),
        queued=np.ones_like(own),
        queue=own.copy(),
        seen_in=np.full(emissions.shape[1], -1),
        seen_at=np.full(emissions.shape[1], -1),
    )
    budget = _MOST_PASSES * transitions.nnz * (emissions.nnz // emissions.shape[0] + 1) + 10**6
    matrices = _sparse_rows(transitions), _sparse_rows(emissions)
    if not _unite_confusable(*matrices, np.flatnonzero(start), sets, budget):
        return np.zeros_like(own)
    return np.unique(sets.parent, return_inverse=True)[1]


@helper
def _root(parent: np.ndarray, state: int) -> int:
    while parent[state] != state:
        parent[state] = parent[parent[state]]
        state = parent[state]
    return state


@helper
def _unite(sets: _Partition, one: int, other: int) -> int:
    """Unite two states' sets. Return the root, or -1 if they were one already."""
    one, other = _root(sets.parent, one), _root(sets.parent, other)
    if one == other:
        return -1
    sets.parent[other] = one
    sets.next[sets.last[one]] = other
    sets.last[one] = sets.last[other]
    return one


@kernel
def _unite_confusable(
    transitions: SparseRows, emissions: SparseRows, start: np.ndarray, sets: _Partition, budget: int
) -> bool:
    """Unite the states that one set, action and observation can lead to. False if over budget."""
    n_states, n_rows = len(sets.parent), len(transitions.begin)
    for i in range(len(start)):
        _unite(sets, start[0], start[i])
    head, tail = 0, n_states
    while head < tail:
        root = sets.queue[head % n_states]
        head += 1
        sets.queued[root] = 0
        if sets.parent[root] != root:
            continue
        for base in range(0, n_rows - 1, n_states):
            visit, state = head * n_rows + base, root
            while state >= 0:
                for i in range(
                    transitions.begin[base + state], transitions.begin[base + state + 1]
                ):
                    to = as_int(transitions.column[i])
                    for j in range(emissions.begin[base + to], emissions.begin[base + to + 1]):
                        budget -= 1
                        observation = emissions.column[j]
                        if sets.seen_in[observation] != visit:
                            sets.seen_in[observation], sets.seen_at[observation] = visit, to
                        grown = _unite(sets, sets.seen_at[observation], to)
                        if grown >= 0 and not sets.queued[grown]:
                            sets.queued[grown], sets.queue[tail % n_states] = 1, grown
                            tail += 1
                state = sets.next[state]
        if budget < 0:
            return False
    for state in range(n_states):
        sets.parent[state] = _root(sets.parent, state)
    return True


# Beliefs


@helper
def n_hidden(m: Momdp, x: int) -> int:
    """Return the number of hidden states of x."""
    return m.first_state[x + 1] - m.first_state[x]


@helper
def dot(values: np.ndarray, first: int, states: np.ndarray, probs: np.ndarray) -> float:
    """Return the product of a belief with the vector that begins at `values[first]`."""
    result = 0.0
    for i in range(len(states)):
        result += probs[i] * values[np.uint64(first + states[i])]
    return result


@helper
def total(probs: np.ndarray) -> float:
    """Return the sum of a belief's weights."""
    result = 0.0
    for i in range(len(probs)):
        result += probs[i]
    return result


@helper
def normalise(probs: np.ndarray) -> None:
    """Scale a belief's weights to sum to 1."""
    scale = 1 / total(probs)
    for i in range(len(probs)):
        probs[i] *= scale


@helper
def clear_reachable(m: Momdp, action: int, by_state: np.ndarray) -> int:
    """Zero an array over all states wherever an action can lead. Return the work done."""
    begin, end = m.reachable.begin[action], m.reachable.begin[action + 1]
    for i in range(begin, end):
        by_state[m.reachable.column[i]] = 0.0
    return as_int(end - begin)


@helper
def overlap(m: Momdp, action: int) -> int:
    """Return the work of observing every obs of an action, beyond what `predict` has counted."""
    begin = m.observations.begin
    entries = as_int(begin[m.first_obs[action + 1]] - begin[m.first_obs[action]])
    return 2 * (entries - as_int(m.reachable.begin[action + 1] - m.reachable.begin[action]))


@helper
def predict(m: Momdp, action: int, states: np.ndarray, probs: np.ndarray, out: np.ndarray) -> int:
    """Write the distribution of the next state to `out`. Return the work done."""
    work, matrix = 3 * clear_reachable(m, action, out), m.transitions
    for i in range(len(states)):
        row, prob = np.uint64(m.first_transition[action] + states[i]), probs[i]
        low, high = matrix.begin[row], matrix.begin[row + np.uint64(1)]
        for j in range(low, high):
            out[matrix.column[j]] += prob * matrix.weight[j]
        work += as_int(high - low) + 1
    return work


@helper
def observe(
    m: Momdp, obs: int, predicted: np.ndarray, states: np.ndarray, probs: np.ndarray
) -> int:
    """Write the unnormalised belief after an observation. Return the size of its support."""
    first, count, matrix = m.first_state[m.target[obs]], np.uint64(0), m.observations
    for i in range(matrix.begin[obs], matrix.begin[obs + 1]):
        state = matrix.column[i]
        weight = predicted[state] * matrix.weight[i]
        if weight > NEGLIGIBLE:
            states[count], probs[count] = state - first, weight
            count += np.uint64(1)
    return as_int(count)


@helper
def bellman_rows(m: Momdp, action: int, next_values: np.ndarray, out: np.ndarray) -> int:
    """Write `[y]`, R + discount * T next_values for an action. Return the work done."""
    matrix, discount = m.transitions, m.discount
    begin, rewards = matrix.begin[m.first_transition[action] :], m.rewards[m.first_row[action] :]
    for row in range(len(out)):
        future = 0.0
        for i in range(begin[row], begin[row + 1]):
            future += matrix.weight[i] * next_values[matrix.column[i]]
        out[row] = rewards[row] + discount * future
    return as_int(begin[len(out)] - begin[0]) + 2 * len(out)


@helper
def draw_index(probs: np.ndarray, stream: np.ndarray) -> int:
    """Draw a position from weights that sum to 1."""
    left = uniform(stream)
    for i in range(len(probs) - 1):
        left -= probs[i]
        if left < 0:
            return i
    return len(probs) - 1


@helper
def draw_step(m: Momdp, action: int, y: int, stream: np.ndarray) -> tuple[int, int]:
    """Draw the observation and the next hidden state that follow an action in hidden state y."""
    row, matrix = m.first_transition[action] + y, m.observations
    low, high = as_int(m.transitions.begin[row]), as_int(m.transitions.begin[row + 1])
    state = m.transitions.column[low + draw_index(m.transitions.weight[low:high], stream)]
    left, drawn = uniform(stream), -1
    for obs in range(m.first_obs[action], m.first_obs[action + 1]):
        low, high = as_int(matrix.begin[obs]), as_int(matrix.begin[obs + 1])
        while high - low > 1:
            middle = (low + high) // 2
            if matrix.column[middle] <= state:
                low = middle
            else:
                high = middle
        if matrix.column[low] == state and left >= 0:
            left, drawn = left - matrix.weight[low], obs
    return drawn, state - m.first_state[m.target[drawn]]


@helper
def draw_depth(m: Momdp, stream: np.ndarray) -> int:
    """Draw a limit on a trial's length: mostly 40 to 200 steps, and now and then thousands."""
    return m.horizon + int(40 / (uniform(stream) + 0.01))
