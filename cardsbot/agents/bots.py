"""The built-in bots.

A planning bot is a parameter record (`params.py`) and a few methods that a subclass may override.
The task supplies the rest: `game.definition.bots` names an `Implementation` of each bot that can
play it. On regions ListenerBot and DialogBot solve POMDPs (`pomdp/`). On squares they plan online,
as PragmaticBot does on both (`search/`). The six-card task has its own (`six/`).
"""

import dataclasses
import pkgutil
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from cardsbot.agents.compiled import Bot, decide, is_overridden, start
from cardsbot.agents.params import DialogParams, ListenerParams, Params, PragmaticParams
from cardsbot.agents.protocol import Agent
from cardsbot.base.errors import InputError, one_of, real_number
from cardsbot.base.jit import implements
from cardsbot.base.rng import draw
from cardsbot.game import Game, Insight, Observation
from cardsbot.game.rules import TURN

if TYPE_CHECKING:
    from cardsbot.agents.pomdp.models import PartnerModel
    from cardsbot.solvers import Model

_HOOKS = ("model", "partner_model", "partner_likelihood", "speech_price")
"""The methods that shape a bot's play only where its implementation `uses` them."""


class Implementation:
    """How a built-in bot plays one task. Making one must be cheap; `state` does the work.

    A compiled implementation writes `state` and perhaps `explain`. One in plain Python sets
    `compiled` to False and writes `agent`.

    Args:
        bot: The bot, whose `params` and methods are to be followed.
        game: The game.

    Attributes:
        uses: The names of the options and overridable methods that have an effect. The bot refuses
            the game if it was given any other.
        compiled: Whether it plays with compiled code.
    """

    uses: ClassVar[frozenset[str]] = frozenset()
    compiled = True

    def __init__(self, bot: Any, game: Game) -> None:
        self.bot, self.game = bot, game

    @property
    def win_in_moves(self) -> float:
        """How many moves the win is worth, which turns DialogBot's `speech_cost` into moves."""
        return float(1 / (1 - self.bot.params.discount))

    def check(self) -> None:
        """Raise `InputError` if the game is too large, or cannot be played for another reason."""

    def state(self, slots: int) -> Any:
        """Return a new agent state for so many games at once; see `cardsbot.agents.compiled`."""
        raise InputError(f"{self.bot.params.name} plays this game in Python, by reset and act")

    def explain(self, state: Any, seen: np.ndarray) -> Insight:
        """Return the insight of an agent state with one slot, given its latest observation."""
        return Insight()

    def agent(self) -> Agent:
        """Return a new Python agent, to which the bot forwards `reset`, `act` and `insight`."""
        raise NotImplementedError

    def model(self) -> "Model":
        """Return the POMDP that the bot solves, if it solves one."""
        raise InputError(
            f"on {self.game.task} the bots plan online; ask for the model of a regions game"
        )

    def speech_prices(self, actions: Iterable[int]) -> np.ndarray:
        """Return the bot's `speech_price` of each of some messages, checked, in moves."""
        what = f"{type(self.bot).__name__}.speech_price"
        prices = (self.bot.speech_price(self.game, action) for action in actions)
        return np.array([real_number(what, price, least=0, most=1e9) for price in prices])

    def partner_likelihood(self) -> np.ndarray:
        """Return the bot's `partner_likelihood`, checked."""
        likelihood = np.array(self.bot.partner_likelihood(self.game), float)
        shape = self.game.meanings.shape
        if likelihood.shape != shape or not ((likelihood > 0) & (likelihood <= 1)).all():
            raise InputError(
                f"{type(self.bot).__name__}.partner_likelihood must return an array of shape "
                f"{shape}, meanings by places, of probabilities above 0 and at most 1"
            )
        return likelihood


class PlanningBot(Bot):
    """A built-in bot that plays each task by the `Implementation` that the task lists for it.

    Args:
        options: Fields of the bot's parameter record.

    Attributes:
        params: The parameter record.

    Raises:
        InputError: If an option is unknown or out of range.
    """

    stochastic = False
    listed_as: ClassVar[str]
    """The bot's key in `Task.bots`."""
    params_class: ClassVar[type[Params]]
    params: Any
    _agent: Any = None

    def __init__(self, **options: Any) -> None:
        known = [field.name for field in dataclasses.fields(self.params_class)]
        given = {one_of("option", name, known): value for name, value in options.items()}
        self.params, self._given = self.params_class(**given), tuple(given)

    def __repr__(self) -> str:
        return repr(self.params)

    def implementation(self, game: Game) -> Implementation:
        """Return this bot's implementation for a game.

        Raises:
            InputError: If the game's task lists none.
        """
        listed = game.definition.bots
        if self.listed_as not in listed:
            raise InputError(
                f"{self.params.name} cannot play the {game.task} task; "
                f"choose {' or '.join(listed or ['random'])}, or an agent of your own"
            )
        entry = listed[self.listed_as]
        make: Callable[..., Implementation] = (
            pkgutil.resolve_name(entry) if isinstance(entry, str) else entry
        )
        return make(self, game)

    def check(self, game: Game) -> None:
        """Refuse a game that is too large, or on which an option or override has no effect.

        Raises:
            InputError: Naming the option or the method.
        """
        implementation, name = self.implementation(game), type(self).__name__
        for field in dataclasses.fields(self.params):
            option, value = field.name, getattr(self.params, field.name)
            chosen = option in self._given or value != field.default
            if chosen and option not in implementation.uses:
                raise InputError(
                    f"the {game.task} task has no use for {option}; play {name} without it"
                )
            if not np.array_equal(getattr(self, option, value), value):
                raise InputError(
                    f"the attribute {name}.{option} has no effect; pass it to the constructor, "
                    f"as in super().__init__({option}=...)"
                )
        has_state = type(implementation).state is not Implementation.state
        methods = _HOOKS if has_state else (*_HOOKS, "brain", "explain")
        for method in methods:
            if method not in implementation.uses and is_overridden(self, method):
                raise InputError(
                    f"{name} overrides {method}, which {self.params.name} does not use in this "
                    f"game of {game.task}; remove it, or play a game that uses it"
                )
        implementation.check()

    def compiles(self, game: Game) -> bool:
        return self.implementation(game).compiled

    def brain(self, game: Game, slots: int) -> Any:
        self.check(game)
        return self.implementation(game).state(slots)

    def explain(self, game: Game, state: Any, seen: np.ndarray) -> Insight:
        return self.implementation(game).explain(state, seen)

    def reset(self, game: Game, seat: int = 0, rng: np.random.Generator | None = None) -> None:
        game = game.public
        if game is not self._game:
            self.check(game)
            implementation, self._agent = self.implementation(game), None
            if not implementation.compiled:
                self._agent, self._game = implementation.agent(), game
        if self._agent is None:
            super().reset(game, seat, rng)
        else:
            self._agent.reset(game, seat, np.random.default_rng(rng))

    def begin(self, game: Game, seat: int, key: int) -> None:
        self._agent = None
        super().begin(game, seat, key)

    def act(self, observation: Observation) -> Any:
        return super().act(observation) if self._agent is None else self._agent.act(observation)

    def insight(self) -> Insight:
        if self._agent is None:
            return super().insight()
        return self._agent.insight() if hasattr(self._agent, "insight") else Insight()


class _PaperBot(PlanningBot):
    """A bot of Vogel, Bodoia, Potts and Jurafsky (NAACL 2013)."""

    def model(self, game: Game) -> "Model":
        """Return the POMDP that this bot solves on regions, for study or for another solver.

        A subclass may return the same model with other rewards or another discount, and the bot
        then solves that. To change the transitions, override `DialogBot.partner_model`.

        Raises:
            InputError: If the bot plans online in this game, or refuses it.
        """
        self.check(game)
        return self.implementation(game).model()


class ListenerBot(_PaperBot):
    """Searches for the card, reads messages about it literally, and never speaks.

    Args:
        options: Fields of `ListenerParams`.
    """

    listed_as, params_class = "listener", ListenerParams


class DialogBot(_PaperBot):
    """Plans its moves and its speech, for a partner that it takes to be a ListenerBot.

    On regions (`pomdp.policy.DialogPolicy`) it solves a POMDP. When it speaks, and that it speaks
    truly, come out of that solution.

    On squares (`search.planner.DialogPlanner`) it plans online. By rule it speaks only at the card,
    and only truly. It speaks for a literal listener, but in listening and in its first route it
    allows that its partner is another DialogBot.

    A subclass may override `speech_price` and `partner_likelihood`, and on regions also
    `partner_model` and `model`. The bot's tables are cached under the values that they return.

    Args:
        options: Fields of `DialogParams`.
    """

    listed_as, params_class = "dialog", DialogParams

    def speech_price(self, game: Game, action: int) -> float:
        """Return what it costs to send a message, in moves.

        Args:
            game: The game.
            action: The message's action; `game.action_name(action)` has its words.

        Returns:
            A number of 0 or more. By default it is `speech_cost` wins, whatever the message.
        """
        return float(self.params.speech_cost * self.implementation(game).win_in_moves)

    def partner_likelihood(self, game: Game) -> np.ndarray:
        """Return how the imagined partner reads "the card is at m".

        Returns:
            `[m, p]` is the partner's Pr(message m | the card is at place p), above 0. By default
            it is a literal listener's.
        """
        return game.likelihood(self.params.noise)

    def partner_model(self, game: Game) -> "PartnerModel":
        """Return how the imagined partner moves, and responds to messages, on regions.

        By default it is `cardsbot.agents.pomdp.models.listening_partner`.
        """
        from cardsbot.agents.pomdp.models import listening_partner

        return listening_partner(game, self.params, self.implementation(game).partner_likelihood())


class BabyBot(DialogBot):
    """A DialogBot whose solving was stopped early.

    Args:
        effort: Far less than DialogBot's 3.
        options: Other fields of `DialogParams`.
    """

    def __init__(self, effort: float = 0.1, **options: Any) -> None:
        super().__init__(effort=effort, **options)


class PragmaticBot(PlanningBot):
    """Divides the search with its partner, and reads a message by why it was chosen.

    Args:
        options: Fields of `PragmaticParams`.
    """

    listed_as, params_class = "pragmatic", PragmaticParams

    def speech_price(self, game: Game, action: int) -> float:
        """Return what it costs to send the message `action`, in moves; by default `price`."""
        return float(self.params.price)


class RandomState(NamedTuple):
    """The agent state of RandomBot: the number of actions, and each slot's random stream."""

    n_actions: int
    keys: np.ndarray


@implements(start, RandomState)
def _start(state: RandomState, slot: int, seat: int, key: int) -> None:
    state.keys[slot] = key


@implements(decide, RandomState)
def _decide(state: RandomState, slot: int, seen: np.ndarray) -> int:
    return draw(state.keys[slot], seen[TURN]) % state.n_actions


class RandomBot(Bot):
    """A baseline for any task: each turn it draws one of all the actions, speech included.

    Raises:
        InputError: If it is given an option.
    """

    def __init__(self, **options: Any) -> None:
        if options:
            raise InputError("random has no options")

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def brain(self, game: Game, slots: int) -> RandomState:
        return RandomState(game.n_actions, np.zeros(slots, np.int64))
