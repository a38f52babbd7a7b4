"""Tasks whose rules are plain Python. The turn, the channel and the talk are those of any task."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from cardsbot.base.errors import AgentError, InputError, real_number, users_error, whole_number
from cardsbot.base.jit import implements, kernel
from cardsbot.game import rules
from cardsbot.game.board import DIRECTIONS
from cardsbot.game.game import Game
from cardsbot.game.observations import Field, Observation
from cardsbot.game.rules import DEALER, HEARD, HIDDEN, KEY, MOVES, PLAYING, POINTS, STATUS, TURN

_POINTS_PER_REWARD = 1_000_000
"""A state holds whole numbers, so it counts rewards in millionths."""
_MAX_REWARD = 1e6
_deliver, _conclude = kernel(rules.deliver), kernel(rules.conclude)


class PlainRules(NamedTuple):
    """Stands in for compiled rules while deals are drawn. It deals only a random seed."""

    terms: rules.Terms


@implements(rules.deal, PlainRules)
def _deal_seed(game: PlainRules, key: int, out: np.ndarray) -> None:
    out[0] = key


class PlainGame(Game):
    """A task on the squares of a board. Write `start`, `step`, `observe` and `is_won`.

    The *world* is any object that `start` returns and `step` changes. The game itself is shared
    and read-only, so it must hold nothing that changes. All chance is in the deal: that is what
    lets a deal and its actions replay a game.

    The turn, the limit on turns, messages, open talk and the channel are done for you. Results
    count a loss as the limit on moves. A subclass may also set these:

    - `title`, `goal`: what the viewer shows, and what people and language models are told. Override
      `instructions` and `describe` to tell a language model more.
    - `moves`: the names of the actions that are not messages. `(*PlainGame.moves, "dig")` makes
      "dig" action 5.
    - `deal_columns`: the names of a deal's numbers, which are columns of `games.csv`. They begin
      with "start_0" and "start_1", and by default end with "card". Override `deal` and `check_deal`
      for numbers that are not places, such as a seed for later chance.
    - `deck`: the names of the cards that `cards` places for the viewer; ("AS",) by default.
    """

    compiled = False
    outcome_columns = ("won", "moves", "messages", "turns")
    moves: ClassVar[tuple[str, ...]] = ("stay", *DIRECTIONS)
    """The names of the actions that are not messages. Add your own after these five."""

    # What a task writes

    @abstractmethod
    def start(self, deal: tuple[int, ...]) -> Any:
        """Return the world at the start, given a number for each of `deal_columns`."""

    @abstractmethod
    def step(self, world: Any, actions: tuple[int, int]) -> None:
        """Change the world by the two seats' actions. Messages are delivered for you."""

    @abstractmethod
    def observe(self, world: Any, seat: int) -> Observation:
        """Return what a seat sees: `place`, each of `own_fields`, and if it likes `card_here`."""

    @abstractmethod
    def is_won(self, world: Any) -> bool:
        """Whether the players have won. It is asked after each turn."""

    def is_lost(self, world: Any) -> bool:
        """Whether they have lost before the limit on turns. By default they never have."""
        return False

    def reward(self, world: Any, actions: tuple[int, int]) -> float:
        """The shared reward after a turn, before the cost of messages: 100 for a win, else -1."""
        return rules.WIN_REWARD if self.is_won(world) else -1

    def own_fields(self) -> Mapping[str, Field]:
        """The fields of an observation besides `place`, `card_here`, `heard` and `turn`."""
        return {}

    def deal(self, rng: np.random.Generator) -> Sequence[int]:
        """Draw a number for each of `deal_columns`: by default places in one connected part."""
        last = int(rng.integers(self.n_places))
        part = np.flatnonzero(self.parts == self.parts[last])
        return [*rng.choice(part, len(self.deal_columns) - 1), last]

    def check_deal(self, places: Sequence[int]) -> tuple[int, ...]:
        """Return a deal if it is a place for each of `deal_columns`. Override it for others."""
        if len(places) != len(self.deal_columns):
            raise InputError(f"a deal is {', '.join(self.deal_columns)}, not {len(places)} numbers")
        return tuple(
            whole_number(name, place, 0, self.n_places - 1)
            for name, place in zip(self.deal_columns, places, strict=True)
        )

    def cards(self, world: Any) -> Sequence[int]:
        """Where the viewer draws each card of `deck`, or -1 for nowhere. By default none."""
        return [-1] * len(self.deck)

    def has_effect(self, observation: Observation, action: int) -> bool:
        """Whether an action up to `n_moves` is in the action mask: by default, unless blocked."""
        blocked = self.walk(observation["place"], action) == observation["place"]
        return not (blocked and 0 < action <= len(DIRECTIONS))

    # What a task may call

    def walk(self, place: int, action: int) -> int:
        """Return where an action leads from a place. Only the four directions lead anywhere."""
        return self.next_place.item(place, action) if action <= len(DIRECTIONS) else place

    def say_card(self, meaning: str | int) -> int:
        """The action that says "the card is at" a meaning."""
        return self.say("card_at", meaning)

    # What the rest of cardsbot calls

    def check(self) -> None:
        super().check()
        if self.moves[: 1 + len(DIRECTIONS)] != PlainGame.moves:
            raise InputError(f"{self.task}: moves must begin with {', '.join(PlainGame.moves)}")
        if self.deal_columns[:2] != Game.deal_columns[:2]:
            raise InputError(f"{self.task}: deal_columns must begin with start_0, start_1")
        for name, field in self.own_fields().items():
            if name in ("place", "card_here", "heard", "turn", "text", "belief"):
                raise InputError(f"{self.task}: {name} is not a field of its own; rename it")
            if not isinstance(field, Field):
                raise InputError(f"{self.task}: {name} must be a Field, such as Field(3)")

    @property
    def n_moves(self) -> int:
        return len(self.moves) - 1

    def move_name(self, action: int) -> str:
        return self.moves[action]

    @cached_property
    def rules(self) -> PlainRules:
        return PlainRules(self.terms)

    @cached_property
    def fields(self) -> Mapping[str, Field]:
        return {
            "place": Field(self.n_places),
            "card_here": Field(2),
            "heard": Field(1 + len(self.message_table)),
            "turn": Field(self.max_turns + 1),
            **self.own_fields(),
        }

    @property
    def state_width(self) -> int:
        return max(self.layout.width, HIDDEN + len(self.deck))

    def card_places(self, dealer: np.ndarray) -> np.ndarray:
        return dealer[..., HIDDEN : HIDDEN + len(self.deck)]

    def secrets(self, dealers: np.ndarray) -> np.ndarray:
        return (self.card_places(dealers)[..., None] == np.arange(self.n_places)).any(axis=1)

    def total_rewards(self, outcomes: np.ndarray) -> np.ndarray:
        speech = self.channel.message_cost * outcomes[:, rules.MESSAGES]
        return outcomes[:, POINTS] / _POINTS_PER_REWARD - speech

    def events(self, before: np.ndarray, after: np.ndarray, action: int) -> list[tuple[str, str]]:
        if not len(DIRECTIONS) < action <= self.n_moves:
            return []
        return [("PLAYER_" + "_".join(self.moves[action].upper().split()), "")]

    def every_deal(self) -> np.ndarray:
        raise InputError(f"the deals of {self.task} cannot be listed; give a number of games")

    def finish_deals(self, table: np.ndarray) -> None:
        with _blamed(self):
            for row in table:
                row[:KEY] = self.check_deal(self.deal(np.random.default_rng(row[0])))

    def engine(self, state: np.ndarray, row: np.ndarray) -> "PlainEngine":
        return PlainEngine(self, state, row)

    def replay(self, row: np.ndarray, actions: np.ndarray, states: np.ndarray) -> int:
        state = states[0].copy()
        engine = self.engine(state, row)
        engine.begin()
        states[0] = state
        for turn, both in enumerate(actions.tolist()):
            if state[DEALER, STATUS] != PLAYING:
                return turn
            engine.step(*both)
            states[turn + 1] = state
        return len(actions)


def _as_whole(value: Any) -> Any:
    """A truth value or a whole float, such as a distance, as an int; anything else as it is."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return int(value) if is_whole or isinstance(value, bool | np.bool_) else value


@contextmanager
def _blamed(game: Game) -> Iterator[None]:
    """Report a fault in a task's own code as one in an agent is: one line, and its traceback."""
    try:
        yield
    except InputError as error:
        raise AgentError(f"the task {game.task}: {error}") from None
    except (Exception, SystemExit) as error:
        raise users_error(f"the task {game.task}", error) from error


class PlainEngine:
    """Runs a `PlainGame`'s rules, and keeps a state's rows in step with its world."""

    def __init__(self, game: PlainGame, state: np.ndarray, row: np.ndarray) -> None:
        self._game, self._state, self._row = game, state, row

    def begin(self) -> None:
        """Start the game of the row of deals."""
        self._state[:] = 0
        self._state[DEALER, rules.CHANNEL] = self._row[KEY + 2]
        with _blamed(self._game):
            self.world = self._game.start(tuple(self._row[:KEY].tolist()))
            self._show()

    def step(self, action_0: int, action_1: int) -> float:
        """Play a turn of legal actions, and return the reward."""
        game, state, actions = self._game, self._state, (action_0, action_1)
        said = _deliver(game.terms, state, *actions)
        with _blamed(game):
            game.step(self.world, actions)
            self._show()
            reward = game.reward(self.world, actions)
            reward = real_number("a reward", reward, least=-_MAX_REWARD, most=_MAX_REWARD)
            if game.is_won(self.world):
                status = rules.WINNING
            else:
                status = rules.LOSING if game.is_lost(self.world) else PLAYING
        state[DEALER, MOVES] += 1
        state[DEALER, POINTS] += round(reward * _POINTS_PER_REWARD)
        _conclude(game.terms, state, status)
        return reward - game.channel.message_cost * said

    def action_mask(self, seat: int) -> np.ndarray:
        """`[a]` is whether an action has an effect, as far as that player can tell."""
        game = self._game
        seen, mask = game.layout.read(self._state[seat]), np.ones(game.n_actions, np.int8)
        with _blamed(game):
            mask[: len(game.moves)] = [game.has_effect(seen, a) for a in range(len(game.moves))]
        return mask

    def _show(self) -> None:
        game = self._game
        for seat, row in enumerate(self._state[:2]):
            own = game.observe(self.world, seat)
            if stray := own.keys() - (game.fields.keys() - {"heard", "turn"}):
                raise InputError(f"observe gave {min(stray)!r}, which own_fields does not declare")
            numbers = {name: _as_whole(value) for name, value in own.items()}
            shared = {"card_here": 0, "heard": row.item(HEARD), "turn": row.item(TURN)}
            game.layout.write(shared | numbers, row)
        if len(cards := game.cards(self.world)) != len(game.deck):
            raise InputError(f"cards gave {len(cards)} places for the deck {game.deck}")
        self._state[DEALER, HIDDEN : HIDDEN + len(cards)] = [
            whole_number("a card's place", place, -1, game.n_places - 1) for place in cards
        ]
