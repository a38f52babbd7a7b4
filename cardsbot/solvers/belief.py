"""Updating a belief by Bayes' rule."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cardsbot.base.errors import InputError, whole_number
from cardsbot.solvers.model import Model, as_belief


def update_belief(
    model: Model, belief: ArrayLike, action: int | str, observation: int | str
) -> np.ndarray:
    """Return the new belief after an action and an observation, each a name or a number."""
    taken = _number("action", action, model.action_names)
    shown = _number("observation", observation, model.observation_names)
    ahead = as_belief(belief, model.n_states) @ model.transitions[taken]
    joint = ahead * model.observations[taken][:, [shown]].toarray()[:, 0]
    if not joint.any():
        raise InputError(
            f"observation {model.observation_names[shown]} cannot follow action "
            f"{model.action_names[taken]} from this belief; check the belief and the model"
        )
    return joint / joint.sum()


def _number(kind: str, given: int | str, names: Sequence[str]) -> int:
    if not isinstance(given, str):
        return whole_number(f"the {kind}", given, 0, len(names) - 1)
    if given not in names:
        listed = ", ".join([*names[:20], "..."] if len(names) > 20 else names)
        raise InputError(f"unknown {kind} {given!r}; choose from {listed}")
    return names.index(given)
