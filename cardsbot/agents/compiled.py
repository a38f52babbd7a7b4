"""The interface of compiled bots, which play whole batches without returning to Python.

A compiled bot has three parts; `envs/compiled_sweeper.py` is an example.

- Its *agent state*, a named tuple of arrays and numbers. It holds the bot's tables, and its memory
  of a number of *slots*. A slot is one seat of one game, and a vector environment plays many.
- Numba code for `start` and `decide`, registered for that class of tuple with
  `cardsbot.base.jit.implements`. It cannot allocate, so any workspace belongs in the state.
- A subclass of `Bot`, whose `brain` method makes the state.

The code is shown nothing but its own seat's observations.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.jit import Bound, as_int, by_type, kernel
from cardsbot.game import Game, Insight, Observation
from cardsbot.game.rules import TURN


@by_type
def start(state: Any, slot: int, seat: int, key: int) -> None:
    """Clear a slot for a new game.

    Args:
        state: The agent state.
        slot: The slot, from 0.
        seat: 0 or 1.
        key: The key of this seat's random stream, for `cardsbot.base.rng.draw`.
    """
    raise NotImplementedError


@by_type
def decide(state: Any, slot: int, seen: np.ndarray) -> int:
    """Take in a slot's observation, once a turn.

    Args:
        state: The agent state.
        slot: The slot, from 0.
        seen: The observation's fields as integers, in the order of `game.fields`. The indices
            `PLACE`, `HEARD` and `TURN` are in `cardsbot.game.rules`.

    Returns:
        The action, from 0 to `game.n_actions - 1`.
    """
    raise NotImplementedError


@kernel
def _start_one(state: Any, seat: int, key: int) -> None:
    start(state, as_int(0), seat, key)


@kernel
def _decide_one(state: Any, shown: np.ndarray, seen: np.ndarray) -> int:
    for field in range(len(seen)):
        seen[field] = shown[field]
    return decide(state, as_int(0), seen)


class Bot(ABC):
    """An agent whose `reset` and `act` call the same compiled code that batches run.

    A subclass writes `brain`, and may write `check` and `explain`. One that overrides `reset`,
    `begin` or `act` is played through those methods, as any Python agent is.

    Attributes:
        stochastic: Whether the bot may use the key that `start` is given. Set it to False in a bot
            that does not, so that results over every deal are reported as exact.
    """

    stochastic: ClassVar[bool] = True
    _game: Game | None = None
    _calls: tuple[Bound, Callable[[], int]] | None = None

    @abstractmethod
    def brain(self, game: Game, slots: int) -> Any:
        """Return a new agent state.

        Args:
            game: The game to be played.
            slots: How many games it is to play at once.

        Returns:
            A named tuple, for whose class `start` and `decide` are implemented.
        """

    def check(self, game: Game) -> None:  # noqa: B027
        """Refuse a game that this bot cannot play, before any time is spent on it.

        Raises:
            InputError: With the reason.
        """

    def explain(self, game: Game, state: Any, seen: np.ndarray) -> Insight:
        """Return what the bot believed and weighed in its latest decision, for the viewer.

        Args:
            game: The game being played.
            state: The agent state, which has one slot.
            seen: The latest observation, as `decide` was given it.
        """
        return Insight()

    def compiles(self, game: Game) -> bool:
        """Whether this bot plays a game with compiled code. See `is_compiled`."""
        return True

    def reset(self, game: Game, seat: int = 0, rng: np.random.Generator | None = None) -> None:
        """Get ready for a new game.

        Args:
            game: The game.
            seat: 0 or 1.
            rng: The source of any random choices; by default a fresh one.

        Raises:
            InputError: If the bot cannot play the game.
        """
        key = int(np.random.default_rng(rng).integers(2**63)) if self.stochastic else 0
        self.begin(game.public, seat, key)

    def begin(self, game: Game, seat: int, key: int) -> None:
        """As `reset`, with the key of a random stream in place of a generator."""
        if game is not self._game:
            self.check(game)
            self._brain, self._game, self._calls = self.brain(game, 1), game, None
            self._seen = np.zeros(game.layout.width, np.int64)
        self._seen[TURN] = -1
        start_game, _ = self._calls or self._bind()
        start_game(whole_number("the seat", seat, 0, 1), key)

    def act(self, observation: Observation) -> Any:
        """Return this turn's action.

        Raises:
            InputError: Before `reset`, or if the game has no such observation.
        """
        if self._game is None:
            raise InputError("the agent has no game yet; call reset(game, seat, rng) before act")
        self._game.layout.write(observation, self._seen)
        _, decide_now = self._calls or self._bind()
        return decide_now()

    def asker(self, seen: np.ndarray) -> Callable[[], int]:
        """Return a call that acts on whatever observation the row `seen` holds at the time."""
        return Bound(_decide_one, self._brain, seen, self._seen)

    def insight(self) -> Insight:
        """Return what the bot believed and weighed in its latest `act`."""
        if self._game is None or self._seen[TURN] < 0:
            return Insight()
        return self.explain(self._game, self._brain, self._seen)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_calls": None}

    def _bind(self) -> tuple[Bound, Callable[[], int]]:
        self._calls = Bound(_start_one, self._brain, numbers=2), self.asker(self._seen)
        return self._calls


def is_overridden(agent: object, method: str) -> bool:
    """Whether a subclass, or an attribute of this instance, has replaced a bot's method."""
    owner = next((kind for kind in type(agent).__mro__ if method in vars(kind)), Bot)
    return method in vars(agent) or owner.__module__ not in (__name__, "cardsbot.agents.bots")


def is_compiled(agent: object, game: Game) -> bool:
    """Whether compiled code may play an agent's part in a game, with no call to its `act`.

    Args:
        agent: Any agent.
        game: The game. A built-in bot may be compiled for one game and plain Python for another.
    """
    if not isinstance(agent, Bot):
        return False
    if any(is_overridden(agent, method) for method in ("reset", "begin", "act")):
        return False
    return agent.compiles(game)
