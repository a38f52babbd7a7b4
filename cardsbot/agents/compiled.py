"""Built-in agents as compiled code.

A bot's *brain* is a named tuple of arrays: its tables, and the memory of some number of *slots*.
Each slot is one seat of one game. A brain is told nothing but that seat's observations.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.jit import by_type, kernel
from cardsbot.game import Game, Observation


@by_type
def start(brain: Any, slot: int, seat: int, key: int) -> None:
    """Clear a slot for a new game, in which `key` is the key of its random stream."""
    raise NotImplementedError


@by_type
def decide(brain: Any, slot: int, place: int, card_here: int, heard: int, turn: int) -> int:
    """Take in an observation, and return the action."""
    raise NotImplementedError


@kernel
def _start_one(brain: Any, seat: int, key: int) -> None:
    start(brain, 0, seat, key)


@kernel
def _decide_one(brain: Any, place: int, card_here: int, heard: int, turn: int) -> int:
    return decide(brain, 0, place, card_here, heard, turn)


class Bot(ABC):
    """An agent whose `reset` and `act` call the same compiled code that batches run."""

    draws_lots: ClassVar[bool] = False
    _game: Game | None = None

    @abstractmethod
    def brain(self, game: Game, slots: int) -> Any:
        """Return a new brain for a game."""

    def check(self, game: Game) -> None:  # noqa: B027
        """Refuse, at once, a game that this bot cannot play."""

    def reset(self, game: Game, seat: int = 0, rng: np.random.Generator | None = None) -> None:
        key = int(np.random.default_rng(rng).integers(2**63)) if self.draws_lots else 0
        self.begin(game, seat, key)

    def begin(self, game: Game, seat: int, key: int) -> None:
        """As `reset`, with the key of a random stream in place of a generator."""
        if game is not self._game:
            self._brain, self._game = self.brain(game, 1), game
        _start_one(self._brain, whole_number("the seat", seat, 0, 1), key)

    def act(self, observation: Observation) -> int:
        if (game := self._game) is None:
            raise InputError("the agent has no game yet; call reset(game, seat, rng) before act")
        return _decide_one(
            self._brain,
            whole_number("place", observation["place"], 0, game.n_places - 1),
            whole_number("card_here", observation["card_here"], 0, 1),
            whole_number("heard", observation["heard"], 0, 2 * len(game.messages)),
            whole_number("turn", observation["turn"], 0),
        )
