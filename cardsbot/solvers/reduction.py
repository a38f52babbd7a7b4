"""Reducing every problem to the kind that the kernels solve: discounted, from one observed state.

A horizon of N decisions becomes a model with the step t in its observed state. State (t, s) is
number t S + s, and step N - 1 leads to one absorbing state. A discount g of up to 1 is replaced by
g' = min(g, N / (N + 1)), and the rewards of step t are multiplied by (g / g')^t, which is less than
e. Every policy keeps its value, and so the solver's bounds stay true.

If the agent sees at the start which of several observed states it is in, one state is put before
the start. Its only action draws the first state and reveals x, so it is worth g' times the start.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from cardsbot.base.errors import InputError, whole_number
from cardsbot.solvers.model import MAX_DISCOUNT, MAX_ENTRIES, MAX_REWARD, Model, check_size
from cardsbot.solvers.momdp import CompiledModel, find_observed_states
from cardsbot.solvers.policy import Edges, Group, Policy

MAX_HORIZON = 10_000
_LEAST_DISCOUNT = 1e-30
"""Stands in for a discount of 0, by which values could not be divided."""


class Reduction:
    """A problem's compiled model, and the way back from that model's values and policies.

    Args:
        model: The POMDP.
        horizon: The number of decisions, or None for no end.
        terminal_values: `[s]` is the reward for being in s after the last decision.

    Attributes:
        compiled: The reduced model.
        scale: The problem's value at the start, for each unit of the reduced model's.
        n_own: How many of its observed states, the first ones, are the problem's own.

    Raises:
        InputError: If there is no horizon and the discount is too near 1, if the reduced model is
            past a limit of size, or if the agent cannot tell which actions are available.
    """

    def __init__(
        self, model: Model, horizon: int | None = None, terminal_values: np.ndarray | None = None
    ) -> None:
        if horizon is None and model.discount > MAX_DISCOUNT:
            raise InputError(
                f"the discount is {model.discount:g}; give a number of steps with --horizon, or a "
                f"discount from 0 to {MAX_DISCOUNT} with --discount "
                "(horizon= or discount= in Python)"
            )
        self._model, self._horizon, self._terminal_values = model, horizon, terminal_values
        x_of = find_observed_states(model)
        available = _available_actions(model, x_of)
        reduced, n_observed, self.scale = model, len(available), 1.0
        self.n_own = n_observed * (horizon or 1)
        if horizon is not None:
            reduced = _unrolled(model, horizon, terminal_values)
            x_of = np.append(np.arange(horizon)[:, None] * n_observed + x_of, self.n_own)
            available = np.vstack([np.tile(available, (horizon, 1)), available[0]])
        if np.ptp(x_of[reduced.start > 0]):
            reduced = _with_first_step(reduced, x_of[: model.n_states])
            x_of, self.scale = np.append(x_of, len(available)), 1 / reduced.discount
            available = np.pad(available, (0, 1))
            available[-1, -1] = True
        self.compiled = CompiledModel(reduced, x_of, available, horizon or 0, n_observed)

    def restore(self, policy: Policy) -> Policy:
        """Return the problem's policy, given one for the reduced model."""
        model, groups, edges = self._model, list(policy.groups[: self.n_own]), policy.edges
        if self._horizon is not None and model.discount > self.compiled.momdp.discount:
            ratio = self.compiled.momdp.discount / model.discount
            groups = [
                Group(states, vectors * ratio ** (states[0] // model.n_states), actions)
                for states, vectors, actions in groups
            ]
        if edges is not None:
            own = np.maximum(edges.source, edges.target) < sum(len(g.actions) for g in groups)
            source, observation, target = (part[own] for part in edges[:3])
            edges = Edges(source, observation, target, model.n_observations)
        return Policy(
            groups,
            policy.floor,
            n_observed=model.n_observed,
            edges=edges,
            horizon=self._horizon,
            terminal_values=self._terminal_values,
        )


def check_horizon(
    model: Model, horizon: int | None, terminal_values: ArrayLike | None
) -> tuple[int | None, np.ndarray | None]:
    """Return a user's horizon, and terminal values as rewards.

    Raises:
        InputError: If either is out of range, or there are terminal values without a horizon.
    """
    if horizon is not None:
        horizon = whole_number("the horizon", horizon, 1, MAX_HORIZON)
    if terminal_values is None:
        return horizon, None
    if horizon is None:
        raise InputError("terminal values need a horizon, after which they are paid")
    try:
        values = np.array(terminal_values, float)
    except (TypeError, ValueError):
        values = np.zeros(0)
    if values.shape != (model.n_states,) or not (abs(values) <= MAX_REWARD).all():
        raise InputError(f"terminal values must be {model.n_states} finite numbers, one a state")
    return horizon, -values if model.costs else values


def _available_actions(model: Model, x_of: np.ndarray) -> np.ndarray:
    """Return `[x, a]`, whether an action is available in an observed state."""
    available = np.ones((x_of.max() + 1, model.n_actions), bool)
    if model.available is None:
        return available
    states = np.flatnonzero(~model.terminal)
    available[x_of[states]] = model.available.T[states]
    if (clashes := np.argwhere(available[x_of[states]] != model.available.T[states])).size:
        state, action = states[clashes[0, 0]], clashes[0, 1]
        alike = states[x_of[states] == x_of[state]]
        other = alike[(model.available[action, alike] != model.available[action, state]).argmax()]
        raise InputError(
            f"action {model.action_names[action]} is available in only one of the states "
            f"{model.state_names[state]} and {model.state_names[other]}, which the agent cannot "
            "always tell apart; make what it depends on observed, or give the action a penalty"
        )
    return available


def _unrolled(model: Model, horizon: int, terminal_values: np.ndarray | None) -> Model:
    n_states, size = model.n_states, horizon * model.n_states + 1
    try:
        check_size(size, model.n_actions, model.n_observations)
        entries = horizon * max(model.stacked_transitions.nnz, model.stacked_observations.nnz)
        whole_number("the number of nonzero probabilities", entries, 0, MAX_ENTRIES)
    except InputError as error:
        raise InputError(
            f"the horizon of {horizon:,} is too long, as the model is copied for each step: {error}"
        ) from None
    discount = min(model.discount, horizon / (horizon + 1))
    weights = (model.discount / discount if discount else 1.0) ** np.arange(horizon)
    rewards = np.repeat(model.rewards[:, None], horizon, axis=1)
    if terminal_values is not None:
        rewards[:, -1] += model.discount * np.array(
            [t @ terminal_values for t in model.transitions]
        )
    rewards = (rewards * weights[:, None]).reshape(model.n_actions, -1)
    next_step = sparse.eye_array(horizon, k=1)
    to_end = sparse.csr_array(1.0 * (np.arange(size) >= size - 1 - n_states)[:, None])
    no_state = sparse.csr_array((1, size - 1))
    at_end = sparse.eye_array(1, model.n_observations)
    return Model(
        (
            sparse.hstack([sparse.vstack([sparse.kron(next_step, t, "csr"), no_state]), to_end])
            for t in model.transitions
        ),
        (
            sparse.vstack([matrix[np.tile(np.arange(n_states), horizon)], at_end])
            for matrix in model.observations
        ),
        np.pad(rewards, ((0, 0), (0, 1))),
        discount,
        np.pad(model.start, (0, size - n_states)),
    )


def _with_first_step(model: Model, start_x: np.ndarray) -> Model:
    """Add a last state, and a last action that leads from it to the start and reveals `start_x`."""
    n_states, width = model.n_states, max(model.n_observations, start_x.max() + 1)
    draw = sparse.csr_array(np.append(model.start, 0)[None])
    transitions = [sparse.block_diag([matrix, [[1.0]]]) for matrix in model.transitions]
    transitions.append(sparse.vstack([sparse.eye_array(n_states, n_states + 1), draw]))
    observations = [
        sparse.vstack(
            [sparse.csr_array((m.data, m.indices, m.indptr), (n_states, width)), np.eye(1, width)]
        )
        for m in model.observations
    ]
    revealed = np.pad(start_x, (0, n_states + 1 - len(start_x)))
    observations.append(sparse.eye_array(width, format="csr")[revealed])
    return Model(
        transitions,
        observations,
        np.pad(model.rewards, (0, 1)),
        max(model.discount, _LEAST_DISCOUNT),
        np.arange(n_states + 1) == n_states,
    )
