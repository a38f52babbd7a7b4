"""What an agent is."""

from typing import Protocol, runtime_checkable

import numpy as np

from cardsbot.game import Action, Game, Observation


@runtime_checkable
class Agent(Protocol):
    """Any object with these two methods can play.

    It may also have `insight()`, which returns a `cardsbot.game.Insight` for the viewer to show.
    """

    def reset(self, game: Game, seat: int, rng: np.random.Generator) -> None:
        """Get ready for a new game in seat 0 or 1. Draw any random numbers from `rng`."""

    def act(self, observation: Observation) -> Action:
        """Return this turn's action, given `place`, `heard`, `turn` and the task's own fields.

        In open talk the observation also has the partner's `text`, and a string returned is said.
        """


def remembers(agent: object) -> bool:
    """Whether an agent asks to keep what it learns from one game to the next."""
    return getattr(agent, "remembers", False) is True
