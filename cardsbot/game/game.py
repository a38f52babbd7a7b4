"""What both players know before the deal: the board, the actions and the messages."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from cardsbot.base import cache
from cardsbot.base.display import to_html
from cardsbot.base.errors import InputError, one_of, whole_number
from cardsbot.game import rules
from cardsbot.game.board import DIRECTIONS, Board, load_board, read_only
from cardsbot.game.config import TALKS, GameConfig
from cardsbot.game.meanings import MeaningsLike, load_meanings
from cardsbot.game.messages import (
    ACTS,
    DIALOGUE_KINDS,
    PLACE_KINDS,
    AnyMessage,
    Cards,
    MessageKind,
    MessageTable,
    blocks_of,
)
from cardsbot.game.observations import Field, Layout, Observation, Percept
from cardsbot.game.regions import by_place
from cardsbot.game.rules import MESSAGES, POINTS, Terms

if TYPE_CHECKING:
    from cardsbot.game.task import Task

NOISE = 0.01
"""The share of a literal listener's likelihood that is the same for every message."""
MAX_TEXT = 10_000
"""The most characters that a player may say on one turn."""
_INTEGERS = (int, np.int64)

Action = int | str
"""An action's number or, in open talk, a text to say."""


class Channel(NamedTuple):
    """What becomes of a message; see `GameConfig`."""

    mute: bool = False
    noise: float = 0.0
    message_cost: float = 0.0


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Game(ABC):
    """A task on a board, with P places and M meanings. It is read-only; see `make_game`.

    Action 0 stays, the actions up to `n_moves` move or do something else in silence, and the rest
    are messages. A subclass adds the rules: `PlainGame` takes them as plain Python, and
    `cardsbot.game.rules` says how to compile them.

    An observation is a dict. `place` is the player's own, `turn` counts from 0, and `heard` is 0
    for silence, or else the partner's action minus `n_moves`, which `read` decodes. On regions and
    squares, `card_here` is 1 if the player has found the card, now or earlier, and is at its place.

    In open talk an action may also be a string of up to 10,000 characters, and "" is action 0. The
    partner's observation has it as `text`, exactly as typed, and silence is "". Each dialogue act,
    with each description, has an action number after those of fixed talk. A message sent by number
    arrives as an English sentence too. A text arrives with the number of its main message in
    `heard`, or 0 if it was not understood. The main message is where the card is, or else a
    question, a plan or a report, in that order. Noise replaces the text as well, and a text counts
    as one message.

    Attributes:
        task: The task's name.
        definition: The `Task`.
        board: The maze.
        place_of_square: `[n]` is the place that the board's square n belongs to.
        next_place: `[p, a]` is where the move a leads from p.
        messages: The names of the meanings.
        meanings: `[m, p]` is Pr(place p | message m).
        max_moves: The limit on moves.
        channel: What becomes of a message.
        talk: "fixed" or "open".
        options: The values of the task's own options.
    """

    task: str
    definition: "Task"
    board: Board
    place_of_square: np.ndarray
    next_place: np.ndarray
    messages: tuple[str, ...]
    meanings: np.ndarray
    max_moves: int
    channel: Channel
    talk: str = "fixed"
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    title: ClassVar[str] = "Find the ace of spades"
    goal: ClassVar[str] = "Find the ace of spades, and both stand on it."
    """What a player is told to do."""
    deck: ClassVar[tuple[str, ...]] = ("AS",)
    """The names of the cards, in the order of `card_places`."""
    hand_size: ClassVar[int] = 0
    deal_columns: ClassVar[tuple[str, ...]] = ("start_0", "start_1", "card")
    """The names of a deal's numbers: the two starts, and then the cards' places."""
    outcome_columns: ClassVar[tuple[str, ...]] = ("won", "moves", "messages")
    """The names of the first columns of a table of outcomes, which results show."""
    fixed_kinds: ClassVar[tuple[MessageKind, ...]] = PLACE_KINDS
    """The kinds of message in fixed talk."""
    open_kinds: ClassVar[tuple[MessageKind, ...]] = DIALOGUE_KINDS
    """The kinds that open talk adds."""
    compiled: ClassVar[bool] = True
    """Whether compiled code can play it, given `rules`."""
    has_regions: ClassVar[bool] = False
    """Whether a place is a group of squares."""

    # Making, copying and storing

    @classmethod
    def build(
        cls, config: GameConfig, meanings: MeaningsLike, options: Mapping[str, Any], **fields: Any
    ) -> Self:
        """Set the task up with a place for each open square. `make_game` calls this.

        Args:
            config: The options that every game has.
            meanings: Those of `config`, or else the task's usual ones.
            options: The values of the task's own options.
            fields: The game's `task`, `definition`, `talk` and `channel`.
        """
        board = load_board(config.board)
        vocabulary, places = load_meanings(meanings, board), np.arange(board.n_squares)
        return cls(
            board=board,
            place_of_square=places,
            next_place=np.column_stack([places, board.steps]),
            messages=vocabulary.names,
            meanings=by_place(vocabulary.probabilities, places),
            max_moves=config.max_moves or 3 * board.n_squares,
            options=options,
            **fields,
        )

    def __post_init__(self) -> None:
        for name in ("place_of_square", "next_place", "meanings"):
            object.__setattr__(self, name, read_only(getattr(self, name)))

    def check(self) -> None:
        """Refuse, with an `InputError`, a game that cannot be played. It is called once made."""
        own = [*self.fixed_kinds, *self.open_kinds]
        acts = {kind.act for kind in own}
        for kind in self.definition.messages:
            if not isinstance(kind, MessageKind):
                raise InputError(f"{self.task}: messages must be MessageKinds, not {kind!r}")
            if kind.act in acts:
                raise InputError(f"{self.task}: there is a kind of message {kind.about!r} already")
            if not kind.english or kind.english.count("{place}") != kind.place:
                raise InputError(
                    f"{self.task}: the message {kind.about!r} needs its English, with {{place}} "
                    "in it once if it has place=True, and otherwise not"
                )
            acts.add(kind.act)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        talk = "open talk, " if self.talk == "open" else ""
        return (
            f"<Game: {self.n_places} {self.task}, {len(self.messages)} meanings, "
            f"{talk}{self.max_moves} moves>"
        )

    def _repr_html_(self) -> str:
        return to_html("game", self)

    def to_json(self) -> dict[str, Any]:
        """Return all of the game but its code, as JSON's types. `game_from_json` reads it."""
        fields = self.__getstate__() | {"board": self.board.rows}
        del fields["definition"]
        for name, default in (("talk", "fixed"), ("options", {})):
            if fields[name] == default:
                del fields[name]
        for name, value in fields.items():
            if isinstance(value, np.ndarray | tuple):
                fields[name] = value.tolist() if isinstance(value, np.ndarray) else list(value)
        return fields

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], definition: "Task") -> Self:
        """Rebuild a game of a task from `to_json`.

        Raises:
            InputError: If its tables do not fit together. Compiled code trusts them.
        """
        damaged = InputError("the stored game has been changed, or is damaged")
        try:
            fields: dict[str, Any] = {
                key: tuple(value) if isinstance(value, list) else value
                for key, value in stored.items()
            }
            fields["board"], fields["channel"] = Board(fields["board"]), Channel(*fields["channel"])
            for name, kind in (("place_of_square", int), ("next_place", int), ("meanings", float)):
                fields[name] = np.array(fields[name], kind)
            game = cls(definition=definition, **fields)
            places, steps = game.n_places, game.next_place
            fits = (
                0 <= steps.min() <= steps.max() < places
                and steps.shape[1] == 1 + (places if cls.has_regions else len(DIRECTIONS))
                and set(game.place_of_square.tolist()) == set(range(places))
                and len(game.place_of_square) == game.board.n_squares
                and game.meanings.shape == (len(game.messages), places)
                and game.talk in TALKS
            )
        except (KeyError, IndexError, TypeError, ValueError):
            raise damaged from None
        if not fits:
            raise damaged
        return game

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the task's name, the moves and the meanings."""
        return cache.digest(self.task, self.next_place.tolist(), self.meanings.tobytes())

    # What each task supplies

    @property
    @abstractmethod
    def rules(self) -> Any:
        """The game as compiled code takes it; see `cardsbot.game.rules`."""

    @property
    @abstractmethod
    def fields(self) -> Mapping[str, Field]:
        """An observation's fields, in the order in which a state holds them."""

    @property
    @abstractmethod
    def state_width(self) -> int:
        """The length of a state's rows."""

    @abstractmethod
    def check_deal(self, places: Sequence[int]) -> tuple[int, ...]:
        """Return a number for each of `deal_columns`, if the rules could have dealt them."""

    @abstractmethod
    def card_places(self, dealer: np.ndarray) -> np.ndarray:
        """`[..., c]` is where card c lies in a state's DEALER row, or -1 if it is not down."""

    @abstractmethod
    def secrets(self, dealers: np.ndarray) -> np.ndarray:
        """`[n]` is what no observation shows of the nth DEALER row, as numbers from 0 to 1."""

    def engine(self, state: np.ndarray, row: np.ndarray) -> Any:
        """Return what runs the rules on a state, from a row of a table of deals."""
        return rules.CompiledEngine(self, state, row)

    def replay(self, row: np.ndarray, actions: np.ndarray, states: np.ndarray) -> int:
        """Fill `states` from a row of deals and `[turn, seat]` actions. Return the turns played."""
        return rules.replay(self.rules, row, actions, states)

    def finish_deals(self, table: np.ndarray) -> None:  # noqa: B027
        """Complete a table of deals in Python, after compiled code has drawn it."""

    def every_deal(self) -> np.ndarray:
        """Return a row for each possible deal, or raise an `InputError` if there are too many."""
        raise InputError("this game has too many deals to play them all; give a number of games")

    def events(
        self, before: np.ndarray, after: np.ndarray, action: int
    ) -> Iterable[tuple[str, str]]:
        """What an action did between two rows of observations, besides moving and talking.

        Args:
            before: The player's row of the state before the turn.
            after: The same after it.
            action: Its action.

        Returns:
            Pairs of a transcript's action, such as "PLAYER_PICKUP_CARD", and a card's name or "".
        """
        return ()

    def instructions(self) -> str:
        """The task's rules as a language model is told them. By default, `goal`."""
        return self.goal

    def describe(self, observation: Observation, action: int | None) -> Percept:
        """Put an observation into words. By default each of the task's own fields is listed.

        Args:
            observation: What a seat sees now.
            action: Its last action, or None if that was a text or the game has just begun.
        """
        facts = [
            f"{name}: {np.flatnonzero(value).tolist() if field.bits else value}"
            for name, field in self.fields.items()
            if name not in ("place", "card_here", "heard", "turn")
            for value in [observation[name]]
        ]
        here = "the card" if observation.get("card_here") else ""
        return Percept(facts, {observation["place"]: here})

    def dealers_board(self) -> Board:
        """The board with its invisible walls."""
        return self.board

    @property
    def public(self) -> Self:
        """The game that agents are given, which holds nothing that only the dealer may know."""
        return self

    @property
    def max_turns(self) -> int:
        """The turns after which a game is cut off."""
        return self.max_moves

    @property
    def moves_if_lost(self) -> int:
        """The moves that results count a lost game as: all that the limit allows."""
        return self.max_moves

    @cached_property
    def terms(self) -> Terms:
        """What the rules that all tasks share need to know."""
        return Terms(self.n_moves, len(self.message_table), self.max_turns, *self.channel)

    @cached_property
    def layout(self) -> Layout:
        """Where each of `fields` lies in a row of a state."""
        return Layout(self.fields)

    def total_rewards(self, outcomes: np.ndarray) -> np.ndarray:
        """The sum of each game's rewards, from a table of outcomes."""
        return outcomes[:, POINTS] - self.channel.message_cost * outcomes[:, MESSAGES]

    # Places

    @property
    def n_places(self) -> int:
        """P: the number of places."""
        return len(self.next_place)

    @cached_property
    def coordinates(self) -> np.ndarray:
        """`[p]` is the row and column of p, or of the square nearest a region's centre."""
        if not self.has_regions:
            return self.board.squares
        regions = (self.board.squares[self.place_of_square == p] for p in range(self.n_places))
        return read_only(np.array([s[((s - s.mean(0)) ** 2).sum(1).argmin()] for s in regions]))

    @cached_property
    def parts(self) -> np.ndarray:
        """`[p]` numbers the connected part of the board that p is in."""
        _, a_square = np.unique(self.place_of_square, return_index=True)
        return read_only(self.board.parts[a_square])

    @cached_property
    def adjacency(self) -> np.ndarray:
        """`[p, q]` is whether one move leads from p to another place q."""
        adjacent = np.zeros((self.n_places, self.n_places), bool)
        np.put_along_axis(adjacent, self.next_place, True, axis=1)
        np.fill_diagonal(adjacent, False)
        return read_only(adjacent)

    @cached_property
    def distances(self) -> np.ndarray:
        """`[p, q]` is the fewest moves from p to q, or infinity between separate parts."""
        from scipy.sparse import csgraph, csr_array

        return read_only(csgraph.shortest_path(csr_array(self.adjacency), "D", unweighted=True))

    # Meanings and descriptions

    def likelihood(self, noise: float = NOISE) -> np.ndarray:
        """`[m, p]` is a literal listener's Pr(message m | place p).

        It is `(1 - noise) * meanings[m, p] / meanings[:, p].sum() + noise / M`.
        """
        total, even = self.meanings.sum(axis=0), 1 / len(self.messages)
        share = np.divide(
            self.meanings, total, out=np.full_like(self.meanings, even), where=total > 0
        )
        return (1 - noise) * share + noise * even

    @cached_property
    def truths(self) -> np.ndarray:
        """`[m, p]` is whether meaning m gives place p more than an even share."""
        return read_only(self.meanings * self.n_places > 1 + 1e-12)

    def is_true(self, meaning: str | int, place: int) -> bool:
        """Whether a meaning, by its name or number, gives a place more than an even share."""
        if (index := self._meaning(meaning)) < len(self.messages):
            return bool(self.truths[index, self._place(place)])
        return bool(self.description_truths[index, self._place(place)])

    @cached_property
    def english(self) -> Any:
        """The task's `English`, for this game."""
        return self.definition.load("english")(self)

    @property
    def places(self) -> Any:
        """The board's descriptions by square, as a `cardsbot.language.Places`."""
        return self.english.places

    @cached_property
    def descriptions(self) -> tuple[str, ...]:
        """The names of the D places that a message can name. They begin with `messages`."""
        return self.places.names if self.talk == "open" else self.messages

    @property
    def description_meanings(self) -> np.ndarray:
        """`[d, p]` is Pr(place p | description d), for each of `places.names`."""
        return self.english.meanings

    @property
    def description_truths(self) -> np.ndarray:
        """`[d, p]` is whether the plain words of d cover place p, or most of a region."""
        return self.english.truths

    # Actions that are not messages

    @property
    def n_moves(self) -> int:
        """K: the last action that is not a message."""
        return int(self.next_place.shape[1]) - 1

    @cached_property
    def n_actions(self) -> int:
        """How many actions there are. Those above `n_moves` are messages."""
        return 1 + self.n_moves + len(self.message_table)

    def search(self) -> int:
        """The action that searches this region. On squares it is the same as `stay`."""
        return 0

    stay = search

    def move(self, where: str | int) -> int:
        """The action that goes "up", "down", "left" or "right"."""
        return 1 + list(DIRECTIONS).index(one_of("direction", where, DIRECTIONS))

    def toward(self, place: int, goal: int) -> int:
        """The first action from `place` on a shortest path to `goal`; 0 there, or if none leads."""
        onward = self.next_place[self._place(place)]
        return int(self.distances[onward, self._place(goal)].argmin())

    def move_name(self, action: int) -> str:
        """An action up to `n_moves`, in words."""
        return ("stay", *DIRECTIONS)[action]

    # Messages

    @cached_property
    def message_table(self) -> MessageTable:
        """The numbers of the messages. Those of open talk follow those of fixed talk."""
        kinds, count = [*self.fixed_kinds, *self.definition.messages], len(self.messages)
        blocks = blocks_of(kinds, range(count))
        if self.talk == "open":
            every = range(len(self.descriptions))
            blocks += blocks_of([kind for kind in kinds if kind.place], every[count:])
            blocks += blocks_of(self.open_kinds, every)
        return MessageTable(blocks)

    @cached_property
    def fixed_heard(self) -> np.ndarray:
        """`[heard]` is the nearest message among `fixed_kinds`, or 0 if there is none.

        An agent that knows only those can read any game's messages through this. A finer
        description becomes the likeliest of `messages`.
        """
        table, count = self.message_table, len(self.messages)
        known = table.starts[len(self.fixed_kinds)]
        heard = np.zeros(1 + len(table), np.int64)
        heard[:known] = np.arange(known)
        for start, (kind, meanings) in zip(table.starts, table.blocks, strict=False):
            if start >= known and kind in self.fixed_kinds:
                first = table.starts[self.fixed_kinds.index(kind)]
                nearest = self.english.nearest_meaning[count:]
                rows = first + count * np.arange(len(kind.cards))[:, None]
                heard[start : start + len(rows) * len(meanings)] = (rows + nearest).flat
        return read_only(heard)

    def say(self, act: str, place: str | int | None = None, cards: Cards = ()) -> int:
        """Return the action that sends a message.

        Args:
            act: A dialogue act, such as "card_not_at", or the name of a task's own kind.
            place: One of `descriptions`, by name or number, if the act names a place.
            cards: The numbers of the cards that it names, in a task with many.

        Raises:
            InputError: If this game has no such message.
        """
        table, meaning = self.message_table, None if place is None else self._meaning(place)
        if not (number := table.number(act := ACTS.get(act, act), meaning, tuple(cards))):
            if act not in table.kinds:
                more = "" if self.talk == "open" else '; talk="open" has more'
                raise InputError(f"no act {act!r}; choose from {', '.join(table.kinds)}{more}")
            wanted = "a place" if table.kinds[act].place else "no place"
            raise InputError(f"no such message; {act} names {wanted}, and not cards={cards}")
        return self.n_moves + number

    def say_self(self, meaning: str | int) -> int:
        """The action that says "I am at" a meaning."""
        return self.say("self_at", meaning)

    def read(self, heard: int) -> Any:
        """Return the `Message` in an observation's `heard`, or None if nothing was understood."""
        heard = whole_number("heard", heard, 0, len(self.message_table))
        return self.message_table.message(heard) if heard else None

    def said(self, action: int) -> Any:
        """Return the `Message` that an action sends, or None."""
        if self.talk == "open" and action == self.n_actions:  # A text that was not understood.
            return None
        return self.read(max(self.check_action(action) - self.n_moves, 0))

    def parse(self, text: str, asked: int = 0) -> tuple[Any, ...]:
        """Return every `Message` that the grammar understands in a text, in the text's order.

        Args:
            text: English.
            asked: The number, as in `heard`, of the question that the text replies to.
        """
        return self.english.parse(text, asked)

    def sentence(self, action: int) -> str:
        """The English that a message arrives as; any other action's name."""
        if action > self.n_moves and (message := self.said(action)):
            return self.english.sentence(message)
        return self.action_name(action)

    def message_name(self, message: AnyMessage) -> str:
        """A message in a few words, for lists of actions."""
        if message.about in ("card", "self") and message.meaning is not None:
            subject = "the card is at" if message.about == "card" else "I am at"
            return f"{subject} {self.descriptions[message.meaning]}"
        return self.english.sentence(message)

    # Any action

    def action_name(self, action: int) -> str:
        """An action in words."""
        if message := self.said(action):
            return self.message_name(message)
        return "say something else" if action == self.n_actions else self.move_name(action)

    @cached_property
    def action_names(self) -> tuple[str, ...]:
        """Every action in words."""
        return tuple(map(self.action_name, range(self.n_actions)))

    def check_action(self, action: Any) -> int:
        """Return a legal action's number as an int, or raise an `InputError`."""
        if type(action) in _INTEGERS and 0 <= (number := int(action)) < self.n_actions:
            return number
        if isinstance(action, str) and self.talk != "open":
            moves = {self.move_name(move).lower(): move for move in range(1 + self.n_moves)}
            advice = 'to say a text, play with talk="open"'
            if (name := action.strip().lower()) in moves:
                advice = f"{name} is action {moves[name]}"
            raise InputError(
                f"an action must be a whole number from 0 to {self.n_actions - 1:,}, not "
                f"{action[:50]!r}; {advice}"
            )
        if getattr(action, "ndim", None) == 0:  # As from NumPy, PyTorch or JAX.
            action = action.item()
        return whole_number("an action", action, 0, self.n_actions - 1)

    def check_action_or_text(self, action: Any) -> Action:
        """As `check_action`, but in open talk a text passes too. An empty one is `stay`."""
        if not (isinstance(action, str) and self.talk == "open"):
            return self.check_action(action)
        if len(action) > MAX_TEXT:
            raise InputError(f"a text may have {MAX_TEXT:,} characters, not {len(action):,}")
        return str(action) or self.stay()

    def _place(self, place: object) -> int:
        return whole_number("a place", place, 0, self.n_places - 1)

    def _meaning(self, meaning: str | int) -> int:
        if not isinstance(meaning, str):
            return whole_number("a meaning's number", meaning, 0, len(self.descriptions) - 1)
        if self.talk == "open" and meaning not in self.messages:
            return self.places.find(meaning)
        return self.messages.index(one_of("meaning", meaning, self.messages))
