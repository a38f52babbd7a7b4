"""A policy: alpha vectors, each with an action.

At a belief b it takes the action of the vector with the highest value, sum_s b(s) alpha(s). Values
are rewards; for a model of costs they are the costs negated.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cardsbot.base.display import to_html
from cardsbot.base.errors import InputError, whole_number
from cardsbot.solvers.model import Model, as_belief, next_beliefs

if TYPE_CHECKING:
    import pandas as pd

MAX_DENSE_NUMBERS = 200_000_000
"""The most numbers in a table or text file that lists every vector's value in every state."""


class Group(NamedTuple):
    """The alpha vectors of one observed state.

    Attributes:
        states: `[i]` are the states that they cover. With a horizon, s at step t is t S + s.
        vectors: `[k, i]` is the value of vector k in `states[i]`.
        actions: `[k]` is its action.
    """

    states: np.ndarray
    vectors: np.ndarray
    actions: np.ndarray


class Edges(NamedTuple):
    """Which vector follows which. Vectors are numbered through the groups, in order.

    Attributes:
        source, observation, target: `[edge]` leads from one vector, on an observation, to another.
            Edges are sorted by source.
        n_observations: How many observations the model has.
    """

    source: np.ndarray
    observation: np.ndarray
    target: np.ndarray
    n_observations: int


class Policy:
    """Groups of alpha vectors, which between them cover each state once.

    A point-based policy is made for the beliefs that the start leads to, each of which lies within
    one group. At any other belief it earns its `value` too, but that may be far from optimal.

    Args:
        groups: The vectors.
        floor: A value that any policy earns. A vector has it in the states outside its group.
        n_observed: As in `Model`.
        edges: The vectors' successors, if they are known.
        horizon: The number of decisions, if the policy is for a finite horizon.
        terminal_values: `[s]` is the reward after the last of those; by default 0.

    Attributes:
        n_states, n_vectors: The sizes. The arguments are attributes too.
        actions: `[vector]` is its action. Vectors are numbered through the groups, in order.
    """

    def __init__(
        self,
        groups: Sequence[Group],
        floor: float,
        *,
        n_observed: int = 1,
        edges: Edges | None = None,
        horizon: int | None = None,
        terminal_values: np.ndarray | None = None,
    ) -> None:
        self.groups, self.floor, self.n_observed = tuple(groups), floor, n_observed
        self.edges, self.horizon, self.terminal_values = edges, horizon, terminal_values
        sizes = np.array([len(group.states) for group in groups])
        self.n_states = int(sizes.sum()) // (horizon or 1)
        self._first_vector = np.cumsum([0, *(len(group.actions) for group in groups)])
        self.n_vectors = int(self._first_vector[-1])
        self.actions = np.concatenate([group.actions for group in groups])
        listed = np.concatenate([group.states for group in groups]).argsort()
        self._group = np.repeat(np.arange(len(sizes)), sizes)[listed]
        self._position = listed - (sizes.cumsum() - sizes)[self._group]

    def __repr__(self) -> str:
        steps = f", {self.horizon:,} steps" if self.horizon else ""
        return f"<Policy: {self.n_vectors:,} vectors, {self.n_states:,} states{steps}>"

    def _repr_html_(self) -> str:
        return to_html("policy", self)

    def action(self, belief: ArrayLike, step: int | None = None) -> int:
        """Return the number of the action to take.

        Args:
            belief: `[s]` is the probability of state s.
            step: How many decisions have been made. A policy with a horizon needs it.

        Raises:
            InputError: If the belief is no distribution, or is unsure of the observed variables.
        """
        return int(self.actions[self.best_vector(belief, step)])

    def best_vector(self, belief: ArrayLike, step: int | None = None) -> int:
        """Return the number of the vector whose action is taken, given what `action` takes."""
        return self._best(self._observed(belief), self._step(step))[1]

    def value(self, belief: ArrayLike, step: int = 0) -> float:
        """Return the best vector's value. The policy earns at least this, unless it is QMDP's.

        Args:
            belief: `[s]` is the probability of state s. If it is unsure of the observed variables,
                the value is the mean over what the agent may be about to see.
            step: With a horizon, how many decisions have been made.
        """
        weights, step = as_belief(belief, self.n_states), self._step(step)
        x_of = np.arange(self.n_states) // (self.n_states // self.n_observed)
        return sum(self._best(weights * (x_of == x), step)[0] for x in np.unique(x_of[weights > 0]))

    def action_values(self, model: Model, belief: ArrayLike, step: int | None = None) -> np.ndarray:
        """Return `[a]`, the value of taking action a and then following the policy.

        Args:
            model: The model that was solved. An unavailable action gets minus infinity.
            belief, step: As for `action`.
        """
        self.check_fits(model)
        now, step = self._observed(belief), self._step(step)
        values = model.rewards @ now
        for action in range(model.n_actions):
            for _, weights in next_beliefs(model, now, action):
                if step + 1 != self.horizon:
                    values[action] += model.discount * self._best(weights, self._step(step + 1))[0]
                elif self.terminal_values is not None:
                    values[action] += model.discount * weights @ self.terminal_values
        if model.available is not None:
            values[~model.available[:, (now > 0) & ~model.terminal].all(axis=1)] = -np.inf
        return values

    def to_frame(self, model: Model) -> "pd.DataFrame":
        """Return the alpha vectors as a table.

        Args:
            model: The model that was solved, for its names.

        Returns:
            A column for each state and a row for each vector, with NaN outside its group. The
            index has the vector's number, its step if there is a horizon, and its action.

        Raises:
            InputError: If the model does not fit, or the table would be too large.
        """
        import pandas as pd

        self.check_fits(model)
        if self.n_vectors * self.n_states > MAX_DENSE_NUMBERS:
            raise InputError(f"{self!r} is too large for one table; read its `groups` instead")
        values = np.full((self.n_vectors, self.n_states), np.nan)
        steps = np.zeros(self.n_vectors, int)
        for first, (states, vectors, _) in zip(self._first_vector, self.groups, strict=False):
            rows = slice(first, first + len(vectors))
            values[rows, states % self.n_states], steps[rows] = vectors, states[0] // self.n_states
        levels = {"vector": np.arange(self.n_vectors), "step": steps}
        levels["action"] = np.array(model.action_names)[self.actions]
        if self.horizon is None:
            del levels["step"]
        index = pd.MultiIndex.from_arrays(list(levels.values()), names=list(levels))
        return pd.DataFrame(values, index, pd.Index(model.state_names, name="state"))

    def restricted(self, states: np.ndarray) -> Group:
        """Return the vectors that cover any of these states, over just these states."""
        parts = []
        for number in np.unique(self._group[states]):
            group, inside = self.groups[number], self._group[states] == number
            vectors = np.full((len(group.actions), len(states)), self.floor)
            vectors[:, inside] = group.vectors[:, self._position[states[inside]]]
            parts.append((vectors, group.actions))
        return Group(states, *map(np.concatenate, zip(*parts, strict=True)))

    def check_fits(self, model: Model) -> None:
        """Raise `InputError` if a model has other states or observations, or fewer actions."""
        actions = 1 + int(self.actions.max())
        if self.n_states != model.n_states or actions > model.n_actions:
            raise InputError(
                f"the policy has {self.n_states} states and uses {actions} actions, but the model "
                f"has {model.n_states} and {model.n_actions}; give the model that was solved"
            )
        if self.edges is not None and self.edges.n_observations != model.n_observations:
            raise InputError(
                f"the policy has {self.edges.n_observations} observations, but the model has "
                f"{model.n_observations}; give the model that was solved"
            )

    def _step(self, step: int | None) -> int:
        if self.horizon is None:
            return 0
        return whole_number("with a horizon, the step", step, 0, self.horizon - 1)

    def _observed(self, belief: ArrayLike) -> np.ndarray:
        weights = as_belief(belief, self.n_states)
        if np.ptp(np.flatnonzero(weights) // (self.n_states // self.n_observed)):
            raise InputError(
                "the belief is unsure of the observed variables, which the agent sees before it "
                "acts; begin with one of model.start_beliefs()"
            )
        return weights

    def _best(self, weights: np.ndarray, step: int) -> tuple[float, int]:
        """Return the best vector's value and number; of equals the last, as `best_slot` does."""
        record, best, mass, first = -np.inf, 0, weights.sum(), step * self.n_states
        for number in np.unique(self._group[first + np.flatnonzero(weights)]):
            group = self.groups[number]
            own = weights[group.states - first]
            outside = mass - own.sum() if np.count_nonzero(own) < np.count_nonzero(weights) else 0
            values = group.vectors @ own + self.floor * outside
            winner = len(values) - 1 - values[::-1].argmax()
            if values[winner] >= record:
                record, best = float(values[winner]), int(self._first_vector[number] + winner)
        return record, best
