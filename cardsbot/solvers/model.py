"""A discrete POMDP, checked once, and the belief update.

In state s, action a earns R[a, s] and leads to state s' with probability T[a][s, s']. The agent
then observes z with probability O[a][s', z]. It maximises the expected sum of discounted rewards.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from cardsbot.base.errors import InputError, whole_number

MAX_STATES = 2_000_000
MAX_ACTIONS = 10_000
MAX_OBSERVATIONS = 1_000_000
MAX_PAIRS = 20_000_000
"""The most states times actions."""
MAX_ENTRIES = 100_000_000
"""The most nonzero probabilities in T, and in O."""
MAX_DISCOUNT = 0.99999
"""The highest discount that can be solved without a horizon."""
MAX_REWARD = 1e20
ROUNDING = 0.011
"""How far from 1 a row may sum and be renormalised: three times 0.33 is taken as thirds."""


def check_size(states: int, actions: int, observations: int) -> None:
    """Raise `InputError` if a model of these sizes is empty or past the limits."""
    whole_number("the number of states", states, 1, MAX_STATES)
    whole_number("the number of actions", actions, 1, MAX_ACTIONS)
    whole_number("the number of observations", observations, 1, MAX_OBSERVATIONS)
    if states * actions > MAX_PAIRS:
        raise InputError(
            f"{states:,} states times {actions:,} actions is past the limit of {MAX_PAIRS:,}"
        )


def check_discount(discount: object) -> float:
    """Return a discount, or raise `InputError` if it is not a number from 0 to 1."""
    if not isinstance(discount, Real) or not 0 <= float(discount) <= 1:
        raise InputError(f"the discount must be from 0 to 1, not {discount}")
    return float(discount)


class RowError(InputError):
    """A row of T or O that is no distribution. A file's reader can tell its line from this."""

    def __init__(self, message: str, table: str = "", action: int = 0, state: int = 0) -> None:
        super().__init__(message)
        self.table, self.action, self.state = table, action, state


class Stack:
    """Sparse matrices, one above another. A `Model` takes one over as it is, without a copy.

    They are appended one at a time, so that a large model is never in memory twice.

    Args:
        table: "transitions" or "observations", for messages.

    Attributes:
        shapes: The shape of each matrix so far.
    """

    def __init__(self, table: str) -> None:
        self._table, self.shapes = table, list[tuple[int, int]]()
        self._data, self._indices, self._indptr = bytearray(), bytearray(), bytearray(4)

    def extend(self, matrices: Iterable[Any]) -> None:
        """Append copies of dense or sparse matrices. Raise `InputError` if one is neither."""
        for given in matrices:
            try:
                array = given if sparse.issparse(given) else np.asarray(given)
                matrix = compact(sparse.csr_array(array, dtype=float, copy=True))
            except (TypeError, ValueError):
                raise self._wanted() from None
            if matrix.ndim != 2:
                raise self._wanted()
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            if (entries := len(self._data) // 8) + matrix.nnz > MAX_ENTRIES:
                raise InputError(f"{self._table} pass the limit of {MAX_ENTRIES:,} entries")
            self.shapes.append(matrix.shape)
            self._data += matrix.data.data
            self._indices += matrix.indices.data
            self._indptr += (matrix.indptr[1:] + entries).data

    def whole(self) -> sparse.csr_array:
        """Return them as one matrix, as wide as the first. Raise `InputError` if there are none."""
        if not self.shapes:
            raise self._wanted()
        indices, indptr = (np.frombuffer(part, np.int32) for part in (self._indices, self._indptr))
        shape = len(indptr) - 1, self.shapes[0][1]
        return sparse.csr_array((np.frombuffer(self._data), indices, indptr), shape)

    def _wanted(self) -> InputError:
        return InputError(f"{self._table} must be a list of matrices of numbers, one an action")


class Model:
    """A POMDP with S states, A actions and Z observations. Its arrays are read-only copies.

    Args:
        transitions: A matrices of S x S, dense or sparse; `[a][s, t]` is Pr(t | s, a).
        observations: A matrices of S x Z; `[a][t, z]` is Pr(z | a led to t).
        rewards: A x S; `[a, s]` is the expected reward for taking a in s.
        discount: From 0 to 1. Above `MAX_DISCOUNT`, solving needs a horizon.
        start: The first belief; uniform by default.
        state_names, action_names, observation_names: By default the numbers, from "0".
        costs: The `rewards` given are costs, to be minimised. The attribute `rewards` then
            holds their negatives, and results are reported as costs.
        n_observed: X, for a MOMDP whose states are numbered x S / X + y. The agent sees x before
            its first action, and every observation must reveal the next x.
        available: A x S; `[a, s]` is whether a may be taken in s. By default all may. The agent
            must always be able to tell.

    Attributes:
        n_states, n_actions, n_observations: S, A and Z. The arguments are attributes too, with
            `transitions` and `observations` as tuples of CSR arrays.
        stacked_transitions, stacked_observations: Each of those as one CSR array, whose row
            a S + s is row s of action a's matrix. They share its memory.

    Raises:
        InputError: Naming the action and state, if a row is no distribution; or if a shape is
            wrong, or the model is past a limit of size.
    """

    def __init__(
        self,
        transitions: Any,
        observations: Any,
        rewards: ArrayLike,
        discount: float,
        start: ArrayLike | None = None,
        *,
        state_names: Sequence[str] | None = None,
        action_names: Sequence[str] | None = None,
        observation_names: Sequence[str] | None = None,
        costs: bool = False,
        n_observed: int = 1,
        available: ArrayLike | None = None,
    ) -> None:
        self.stacked_transitions, t_shapes = _stacked("transitions", transitions)
        self.stacked_observations, o_shapes = _stacked("observations", observations)
        self.n_actions = len(t_shapes)
        self.n_states: int = t_shapes[0][0]
        self.n_observations: int = o_shapes[0][1]
        check_size(self.n_states, self.n_actions, self.n_observations)
        self.state_names = _names("state", state_names, self.n_states)
        self.action_names = _names("action", action_names, self.n_actions)
        self.observation_names = _names("observation", observation_names, self.n_observations)
        self.discount = check_discount(discount)
        self.costs = bool(costs)
        self._check_shapes("transitions", t_shapes, self.n_states)
        self._normalise("transitions", self.stacked_transitions)
        self._check_shapes("observations", o_shapes, self.n_observations)
        self._normalise("observations", self.stacked_observations)
        self.rewards = self._rewards(rewards)
        uniform = np.full(self.n_states, 1 / self.n_states)
        self.start = as_belief(uniform if start is None else start, self.n_states, "start")
        self.rewards.flags.writeable = self.start.flags.writeable = False
        self.n_observed = self._observed_states(n_observed)
        self.available = None if available is None else self._available(available)

    def __repr__(self) -> str:
        return (
            f"<Model: {self.n_states:,} states, {self.n_actions:,} actions, "
            f"{self.n_observations:,} observations, discount {self.discount}>"
        )

    @cached_property
    def transitions(self) -> tuple[sparse.csr_array, ...]:
        """`[a][s, t]` is Pr(t | s, a)."""
        return tuple(by_action(self.stacked_transitions, self.n_states))

    @cached_property
    def observations(self) -> tuple[sparse.csr_array, ...]:
        """`[a][t, z]` is Pr(z | a led to t)."""
        return tuple(by_action(self.stacked_observations, self.n_states))

    @cached_property
    def terminal(self) -> np.ndarray:
        """`[s]` is whether no action leaves s or earns anything in it."""
        stays = np.array(
            [m.diagonal() == 1 for m in by_action(self.stacked_transitions, self.n_states)]
        )
        return (stays & (self.rewards == 0)).all(axis=0)

    def start_beliefs(self) -> Iterator[tuple[float, np.ndarray]]:
        """Yield each belief that the agent can have on seeing x at the start, after its chance."""
        rows = self.start.reshape(self.n_observed, -1)
        for x in np.flatnonzero(rows.any(axis=1)):
            belief = np.zeros_like(rows)
            belief[x] = rows[x] / rows[x].sum()
            yield float(rows[x].sum()), belief.ravel()

    def _observed_states(self, n_observed: int) -> int:
        n_observed = whole_number("n_observed", n_observed, 1, self.n_states)
        if self.n_states % n_observed:
            raise InputError(f"n_observed must divide the number of states, {self.n_states}")
        x_of = np.zeros(self.n_observations, np.int32)
        matrices = by_action(self.stacked_observations, self.n_states) if n_observed > 1 else ()
        for action, matrix in enumerate(matrices):
            sizes = np.diff(matrix.indptr[:: self.n_states // n_observed])
            x_of[matrix.indices] = x = np.repeat(np.arange(n_observed, dtype=np.int32), sizes)
            if (mixed := matrix.indices[x_of[matrix.indices] != x]).size:
                raise InputError(
                    f"observation {self.observation_names[mixed[0]]} after action "
                    f"{self.action_names[action]} does not reveal the observed state"
                )
        return n_observed

    def _available(self, available: ArrayLike) -> np.ndarray:
        table = _numbers("available", available) != 0
        if table.shape != self.rewards.shape:
            raise InputError(f"available needs actions x states, {self.rewards.shape}")
        if (stuck := np.flatnonzero(~table.any(axis=0))).size:
            raise InputError(
                f"no action is available in state {self.state_names[stuck[0]]}; "
                "allow one, or make the state terminal"
            )
        table.flags.writeable = False
        return table

    def _where(self, action: int, state: int) -> str:
        return f"action {self.action_names[action]}, state {self.state_names[state]}"

    def _check_shapes(self, table: str, shapes: list[tuple[int, int]], columns: int) -> None:
        if len(shapes) != self.n_actions:
            raise InputError(
                f"{table} has {len(shapes)} matrices; it needs one an action, {self.n_actions}"
            )
        for name, shape in zip(self.action_names, shapes, strict=True):
            if shape != (self.n_states, columns):
                raise InputError(
                    f"{table} for action {name} have shape {shape}; "
                    f"they need {(self.n_states, columns)}"
                )

    def _normalise(self, table: str, stacked: sparse.csr_array) -> None:
        for action, matrix in enumerate(by_action(stacked, self.n_states)):
            sums = matrix @ np.ones(matrix.shape[1])
            if (bad := np.flatnonzero(~(matrix.data >= 0))).size:
                state = int(np.searchsorted(matrix.indptr, bad[0], side="right")) - 1
                fault = f"include {matrix.data[bad[0]]:g}; probabilities must be from 0 to 1"
            elif (bad := np.flatnonzero(abs(sums - 1) > ROUNDING)).size:
                state = int(bad[0])
                fault = f"sum to {sums[state]:.6g}; they must sum to 1"
            else:
                matrix.data /= np.repeat(sums, np.diff(matrix.indptr))
                continue
            message = f"{table} for {self._where(action, state)} {fault}"
            raise RowError(message, table, action, state)
        stacked.data.flags.writeable = False

    def _rewards(self, rewards: ArrayLike) -> np.ndarray:
        table = _numbers("rewards", rewards)
        if table.shape != (self.n_actions, self.n_states):
            raise InputError(
                f"rewards have shape {table.shape}; "
                f"they need actions x states, {(self.n_actions, self.n_states)}"
            )
        if (bad := np.argwhere(~(abs(table) <= MAX_REWARD))).size:
            action, state = bad[0]
            raise InputError(
                f"the reward for {self._where(action, state)} is {table[action, state]}; "
                f"it must be a number of size {MAX_REWARD:g} or less"
            )
        return 0.0 - table if self.costs else table


def as_belief(belief: ArrayLike, states: int, what: str = "a belief") -> np.ndarray:
    """Return a checked copy of a distribution over states, with any rounding removed."""
    array = _numbers(what, belief)
    if array.shape != (states,):
        raise InputError(f"{what} has shape {array.shape}; it needs one number a state, {states}")
    if not array.min() >= 0:
        raise InputError(f"{what} includes {array.min():g}; probabilities must be from 0 to 1")
    if abs((total := array.sum()) - 1) > ROUNDING:
        raise InputError(f"{what} sums to {total:.6g}; it must sum to 1")
    return array / total


def update_belief(
    model: Model, belief: ArrayLike, action: int | str, observation: int | str
) -> np.ndarray:
    """Update a belief by Bayes' rule.

    Args:
        model: The POMDP.
        belief: `[s]` is the probability of state s.
        action, observation: What was done and then observed, each a name or a number.

    Returns:
        The new belief, as a new array.

    Raises:
        InputError: If the belief rules the observation out, or an argument does not fit the model.
    """
    taken = _number("action", action, model.action_names)
    seen = _number("observation", observation, model.observation_names)
    predicted = as_belief(belief, model.n_states) @ model.transitions[taken]
    joint = predicted * model.observations[taken][:, [seen]].toarray()[:, 0]
    if not joint.any():
        raise InputError(
            f"observation {model.observation_names[seen]} cannot follow action "
            f"{model.action_names[taken]} from this belief; check the belief and the model"
        )
    return joint / joint.sum()


def next_beliefs(model: Model, belief: np.ndarray, action: int) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each observation that can follow an action, and the next belief times its chance."""
    first = action * model.n_states
    _, after, moved = _weighted_entries(model.stacked_transitions, first, belief)
    predicted = np.bincount(after, moved, model.n_states)
    states, seen, joint = _weighted_entries(model.stacked_observations, first, predicted)
    order = np.flatnonzero(joint)
    order = order[seen[order].argsort(kind="stable")]
    states, seen, joint = states[order], seen[order], joint[order]
    begins = np.flatnonzero(np.diff(seen, prepend=-1, append=-1)).tolist()
    for begin, end in itertools.pairwise(begins):
        weights = np.zeros(model.n_states)
        weights[states[begin:end]] = joint[begin:end]
        yield int(seen[begin]), weights


def _weighted_entries(
    matrix: sparse.csr_array, first: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return i, j and weights[i] * matrix[first + i, j], for the entries of rows with weight."""
    rows = np.flatnonzero(weights)
    begins = matrix.indptr[first + rows]
    sizes = matrix.indptr[first + rows + 1] - begins
    rows, places = rows.repeat(sizes), ranges(begins, sizes)
    return rows, matrix.indices[places], weights[rows] * matrix.data[places]


def offsets(sizes: np.ndarray) -> np.ndarray:
    """Return where each of these sizes begins when laid end to end, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes)])


def ranges(begins: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the ranges with these beginnings and sizes, joined."""
    return np.repeat(begins - offsets(sizes)[:-1], sizes) + np.arange(sizes.sum())


def revealing(matrix: sparse.csr_array, n_observed: int) -> sparse.csr_array:
    """Return an observation matrix in which x is seen too: observation z becomes x Z + z."""
    states, width = matrix.shape
    sizes = np.diff(matrix.indptr[:: states // n_observed])
    columns = matrix.indices + np.repeat(np.arange(n_observed, dtype=np.int32) * width, sizes)
    return sparse.csr_array((matrix.data, columns, matrix.indptr), (states, n_observed * width))


def joint_names(variables: Sequence[Sequence[str]]) -> list[str]:
    """Name each combination of some variables' values, with the last variable changing fastest."""
    return list(map(",".join, itertools.product(*variables)))


def _number(kind: str, given: int | str, names: Sequence[str]) -> int:
    if not isinstance(given, str):
        return whole_number(f"the {kind}", given, 0, len(names) - 1)
    if given not in names:
        listed = ", ".join([*names[:20], "..."] if len(names) > 20 else names)
        raise InputError(f"unknown {kind} {given!r}; choose from {listed}")
    return names.index(given)


def _numbers(what: str, values: Any) -> np.ndarray:
    try:
        dense = values.toarray() if sparse.issparse(values) else values
        return np.array(dense, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{what} must be an array of numbers") from None


def compact(matrix: sparse.csr_array) -> sparse.csr_array:
    """Give a matrix 32-bit indices, which save memory and keep kernels to one compiled form."""
    matrix.indices = matrix.indices.astype(np.int32, copy=False)
    matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


def by_action(stacked: sparse.csr_array, n_states: int) -> Iterator[sparse.csr_array]:
    """Yield each action's matrix from a stack of them, without copying its entries."""
    for first in range(0, stacked.shape[0], n_states):
        begin = stacked.indptr[first : first + n_states + 1]
        matrix, own = sparse.csr_array((n_states, stacked.shape[1])), slice(begin[0], begin[-1])
        matrix.data, matrix.indices = stacked.data[own], stacked.indices[own]
        matrix.indptr = begin - begin[0]
        yield matrix


def _stacked(table: str, given: Any) -> tuple[sparse.csr_array, list[tuple[int, int]]]:
    """Return some matrices one above another, and their shapes."""
    if not isinstance(stack := given, Stack):
        stack = Stack(table)
        stack.extend(given if np.iterable(given) else ())
    return stack.whole(), stack.shapes


def _names(kind: str, given: Sequence[str] | None, count: int) -> tuple[str, ...]:
    names = tuple(map(str, range(count) if given is None else given))
    if len(names) != count:
        raise InputError(f"there are {len(names)} {kind} names for {count} {kind}s")
    if len(set(names)) != count:
        [(twice, _)] = Counter(names).most_common(1)
        raise InputError(f"two {kind}s are named {twice}; each needs a name of its own")
    return names
