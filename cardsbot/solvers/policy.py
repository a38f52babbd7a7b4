"""A policy: vectors of values by state, each with an action.

At a belief it takes the action of the vector with the highest mean. Values are rewards; for a
model of costs they are the costs negated.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cardsbot.base.errors import InputError
from cardsbot.solvers.model import Model, as_belief


class Group(NamedTuple):
    """Vectors over some of the states: `vectors[k, i]` is vector k's value in `states[i]`."""

    states: np.ndarray
    vectors: np.ndarray
    actions: np.ndarray


class Policy:
    """Groups of vectors, whose states together are each of the model's once.

    Outside its group a vector has the value `floor`, which any policy earns. Beliefs that the
    start leads to lie within one group.
    """

    def __init__(self, groups: Sequence[Group], floor: float) -> None:
        self.groups, self.floor = tuple(groups), floor
        sizes = np.array([len(group.states) for group in groups])
        self.n_states = int(sizes.sum())
        self.n_vectors = sum(len(group.actions) for group in groups)
        listed = np.concatenate([group.states for group in groups]).argsort()
        self._group = np.repeat(np.arange(len(sizes)), sizes)[listed]
        self._position = listed - (sizes.cumsum() - sizes)[self._group]

    def __repr__(self) -> str:
        return f"<Policy: {self.n_vectors:,} vectors, {self.n_states:,} states>"

    def action(self, belief: ArrayLike) -> int:
        """The number of the action to take."""
        return self._best(as_belief(belief, self.n_states))[1]

    def value(self, belief: ArrayLike) -> float:
        """The mean of the best vector. The policy earns at least this, unless it is QMDP's."""
        return self._best(as_belief(belief, self.n_states))[0]

    def action_values(self, model: Model, belief: ArrayLike) -> np.ndarray:
        """`[a]` is the value of taking action a and then following the policy."""
        self.check_fits(model)
        now = as_belief(belief, self.n_states)
        values = model.rewards @ now
        for action in range(model.n_actions):
            ahead = now @ model.transitions[action]
            joint = model.observations[action].multiply(ahead[:, None]).tocsc()
            for shown in np.flatnonzero(joint.sum(axis=0)):
                values[action] += model.discount * self._best(joint[:, [shown]].toarray()[:, 0])[0]
        return values

    def restricted(self, states: np.ndarray) -> Group:
        """The vectors that cover any of these states, over just these states."""
        parts = []
        for number in np.unique(self._group[states]):
            group, inside = self.groups[number], self._group[states] == number
            vectors = np.full((len(group.actions), len(states)), self.floor)
            vectors[:, inside] = group.vectors[:, self._position[states[inside]]]
            parts.append((vectors, group.actions))
        return Group(states, *map(np.concatenate, zip(*parts, strict=True)))

    def check_fits(self, model: Model) -> None:
        """Refuse a model with other states, or fewer actions."""
        actions = 1 + max(int(group.actions.max()) for group in self.groups)
        if self.n_states != model.n_states or actions > model.n_actions:
            raise InputError(
                f"the policy has {self.n_states} states and uses {actions} actions, but the model "
                f"has {model.n_states} and {model.n_actions}; give the model that was solved"
            )

    def _best(self, weights: np.ndarray) -> tuple[float, int]:
        """The best vector's value and action; of equals, the last, as in a `Table`."""
        record, action, mass = -np.inf, 0, weights.sum()
        for number in np.unique(self._group[weights > 0]):
            group = self.groups[number]
            own = weights[group.states]
            values = group.vectors @ own + self.floor * (mass - own.sum())
            winner = len(values) - 1 - values[::-1].argmax()
            if values[winner] >= record:
                record, action = float(values[winner]), int(group.actions[winner])
        return record, action
