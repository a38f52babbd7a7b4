"""The game of the task `six`: its board, its observations and its actions."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from cardsbot.base.errors import InputError, one_of, whole_number
from cardsbot.game.board import DIRECTIONS, Board, load_board, read_only
from cardsbot.game.config import GameConfig
from cardsbot.game.game import Game
from cardsbot.game.meanings import MeaningsLike, load_meanings
from cardsbot.game.messages import AnyMessage
from cardsbot.game.observations import Field, Observation, Percept
from cardsbot.game.rules import mark_allowed
from cardsbot.tasks.six import messages as actions
from cardsbot.tasks.six.cards import CARDS, HAND, N_CARDS, SUITS, CardLike, card_number, run_from
from cardsbot.tasks.six.messages import DECLARE, DROP, PICK_UP, WITHDRAW
from cardsbot.tasks.six.rules import DECLARED, HELD, LIES, POSSIBLE, SixRules

DEFAULT_MOVES, DEFAULT_SIGHT, MAX_SIGHT = 600, 3, 20


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SixGame(Game):
    """The task `six`. Its board and places are those that the players see.

    An invisible wall is therefore a place like any other, except to the dealer's `rules`.
    `max_moves` limits each player's steps. A player sees cards up to `sight` squares away.

    The standard board thus has 234 places here, not 231. Sight is counted in rows plus columns, and
    passes through walls. The cards and the players may start on the same squares. If both players
    reach for one card, seat 0 gets it. A step into a wall is free, and a game has at most three
    times `max_moves` turns.

    If both players declare the game impossible, they win if no run could be gathered, and otherwise
    lose. A run can be gathered if it lies in the part of the board where both are, or three cards
    lie in the part of each. The shared reward is -1 a step and +100 for the win, and a loss also
    costs all the unused moves.

    An observation has these fields:

    - `place`: the player's own square, in reading order.
    - `moves_left`, `turn`: its own steps left, and the turns played.
    - `heard`: the partner's message, which `read` decodes, or 0.
    - `declared`, `partner_declared`: 1 until that player withdraws its declaration.
    - `hand`, `here`: the cards held and underfoot, as a bit for each of `card_names`.
    - `in_sight`: whether cards lie at each of `offsets`; `piles` gives the places.

    With nine meanings there are 1,292 actions, which the methods build, as in `move("up")`,
    `pick_up("7H")`, `propose_suit("hearts")`, `propose_run("4H")`, `say_have("4H", "5H")` and
    `say_card("7H", "top left")`. One "I have" names up to three cards that fit in one run. Nothing
    makes a message true.
    """

    sight: int
    _walls: tuple[int, ...]

    title = "Six cards in a row"
    goal = "Gather six consecutive cards of one suit, or agree that it is impossible."
    deck, hand_size = CARDS, HAND
    deal_columns = ("start_0", "start_1", *CARDS)
    outcome_columns = ("won", "moves", "messages", "turns")
    fixed_kinds, open_kinds = actions.FIXED_KINDS, actions.OPEN_KINDS

    @classmethod
    def build(
        cls, config: GameConfig, meanings: MeaningsLike, options: Mapping[str, Any], **fields: Any
    ) -> Self:
        maze, options = load_board(config.board), dict(options)
        sight = whole_number("the sight", options.pop("sight"), 0, MAX_SIGHT)
        board = Board(tuple(row.replace("b", " ") for row in maze.rows))
        places = np.arange(board.n_squares)
        hidden = maze.square_at[tuple(board.squares.T)] < 0
        names, weights = _meanings_in_sight(meanings, maze, board, hidden)
        return cls(
            board=board,
            place_of_square=places,
            next_place=np.column_stack([places, board.steps]),
            messages=names,
            meanings=weights,
            max_moves=config.max_moves or DEFAULT_MOVES,
            options=options,
            sight=sight,
            _walls=tuple(places[hidden].tolist()),
            **fields,
        )

    @cached_property
    def public(self) -> Self:
        return dataclasses.replace(self, _walls=()) if self._walls else self

    def dealers_board(self) -> Board:
        """The board with its invisible walls. The copy that agents are given has none to show."""
        cells = np.array([list(row) for row in self.board.rows])
        cells[tuple(self.coordinates[list(self._walls)].T)] = "b"
        return Board(tuple(map("".join, cells)))

    @cached_property
    def rules(self) -> SixRules:
        maze = self.dealers_board()
        open_places = self.board.square_at[tuple(maze.squares.T)]
        parts = np.full(self.n_places, -1)
        parts[open_places] = maze.parts
        offsets = np.full((2 * self.sight + 1,) * 2, -1)
        offsets[tuple((self.offsets + self.sight).T)] = np.arange(len(self.offsets))
        tables = self.next_place, self.in_sight, offsets, self.coordinates, parts, open_places
        return SixRules(self.terms, self.max_moves, *map(read_only, tables))

    @property
    def max_turns(self) -> int:
        return 3 * self.max_moves

    @property
    def moves_if_lost(self) -> int:
        return 2 * self.max_moves

    def check_deal(self, places: Sequence[int]) -> tuple[int, ...]:
        if len(places) != len(self.deal_columns):
            raise InputError(
                f"a deal is {len(self.deal_columns)} places (start, start, and one for each card "
                f"from {CARDS[0]} to {CARDS[-1]}), not {len(places)}"
            )
        deal = []
        for name, place in zip(self.deal_columns, places, strict=True):
            deal.append(whole_number(f"the place of {name}", place, 0, self.n_places - 1))
            if deal[-1] in self._walls:
                raise InputError(f"the place of {name}, {place}, is an invisible wall")
        return tuple(deal)

    def card_places(self, dealer: np.ndarray) -> np.ndarray:
        return dealer[..., LIES : LIES + N_CARDS]

    def secrets(self, dealers: np.ndarray) -> np.ndarray:
        """Each card's row and column as shares of the board's, or 0 if it is held."""
        places = self.card_places(dealers)
        at = (self.coordinates[places] + 1) / self.board.shape * (places >= 0)[..., None]
        return np.column_stack([at.reshape(len(at), -1), dealers[:, POSSIBLE]])

    # Observations

    @property
    def fields(self) -> Mapping[str, Field]:
        return {
            "place": Field(self.n_places),
            "moves_left": Field(self.max_moves + 1),
            "heard": Field(1 + len(self.message_table)),
            "turn": Field(self.max_turns + 1),
            "declared": Field(2),
            "partner_declared": Field(2),
            "hand": Field(N_CARDS, bits=True),
            "here": Field(N_CARDS, bits=True),
            "in_sight": Field(len(self.offsets), bits=True),
        }

    @property
    def state_width(self) -> int:
        return self.layout.width

    @cached_property
    def offsets(self) -> np.ndarray:
        """`[k]` is how many rows down and columns right entry k of `in_sight` lies."""
        span = range(-self.sight, self.sight + 1)
        near = [(r, c) for r in span for c in span if abs(r) + abs(c) <= self.sight]
        return read_only(np.array(near))

    @cached_property
    def in_sight(self) -> np.ndarray:
        """`[p, k]` is the place at offset k from p, or -1 for a wall."""
        walled = np.pad(self.board.square_at, self.sight, constant_values=-1)
        at = self.coordinates[:, None] + self.offsets + self.sight
        return read_only(walled[at[..., 0], at[..., 1]])

    def piles(self, observation: Observation) -> list[int]:
        """The places in sight where cards lie."""
        near = self.in_sight[self._place(observation["place"])]
        return [int(place) for place in near[np.flatnonzero(observation["in_sight"])]]

    @staticmethod
    def card_names(cards: np.ndarray) -> list[str]:
        """The names of the cards in an observation's `hand` or `here`."""
        return [CARDS[card] for card in np.flatnonzero(cards)]

    def action_mask(self, observation: Observation) -> np.ndarray:
        """`[a]` is whether an action has an effect, as far as an observation shows."""
        seen = np.zeros(self.layout.width, np.int64)
        self.layout.write(observation, seen)
        mask = np.empty(self.n_actions, np.int8)
        mark_allowed(self.public.rules, seen, mask)
        return mask

    def events(
        self, before: np.ndarray, after: np.ndarray, action: int
    ) -> Iterator[tuple[str, str]]:
        change = after - before
        if change[DECLARED]:
            yield f"PLAYER_{'DECLARE' if change[DECLARED] > 0 else 'WITHDRAW'}_IMPOSSIBLE", ""
        for card in np.flatnonzero(change[HELD : HELD + N_CARDS]):
            yield f"PLAYER_{'PICKUP' if change[HELD + card] > 0 else 'DROP'}_CARD", CARDS[card]

    def instructions(self) -> str:
        return (
            "The 52 cards lie on the open squares. 7H is the seven of hearts; ranks run A, 2 to "
            f"10, J, Q, K. You see which squares within {self.sight} of you have cards, but must "
            "stand on one to see which. You never see your partner, and some walls are invisible. "
            f"A hand holds {HAND} cards. You both win when your two hands together are six "
            "consecutive cards of one suit. If you both declare it impossible, you win if walls "
            "rule out every such run, and otherwise lose. Only steps count as moves."
        )

    def describe(self, observation: Observation, action: int | None) -> Percept:
        facts = [f"Your hand: {' '.join(self.card_names(observation['hand'])) or 'empty'}."]
        for field, who in (("declared", "You have"), ("partner_declared", "Your partner has")):
            if observation[field]:
                facts.append(f"{who} declared the game impossible.")
        near = zip(self.in_sight[observation["place"]], observation["in_sight"], strict=True)
        contents = {int(place): None if pile else "" for place, pile in near if place >= 0}
        contents[observation["place"]] = " ".join(self.card_names(observation["here"]))
        return Percept(facts, contents, f"You have {observation['moves_left']} steps left.")

    # Actions

    @property
    def n_moves(self) -> int:
        return WITHDRAW

    def pick_up(self, card: CardLike) -> int:
        """The action that picks a card up. A card is a name such as "7H", or its number."""
        return PICK_UP + card_number(card)

    def drop(self, card: CardLike) -> int:
        """The action that drops a card."""
        return DROP + card_number(card)

    def declare(self) -> int:
        """The action that declares the game impossible, which stands until it is withdrawn."""
        return DECLARE

    def withdraw(self) -> int:
        """The action that withdraws a declaration."""
        return WITHDRAW

    def accept(self) -> int:
        """The action that says "ok" to the partner's latest proposal."""
        return actions.ACCEPT

    def reject(self) -> int:
        """The action that says "no" to the partner's latest proposal."""
        return actions.REJECT

    def propose_suit(self, suit: str) -> int:
        """The action that proposes "clubs", "diamonds", "hearts" or "spades"."""
        return actions.PROPOSE_SUIT + SUITS.index(one_of("suit", suit, SUITS))

    def propose_run(self, lowest: CardLike) -> int:
        """The action that proposes the run that begins with a card."""
        return actions.PROPOSE_RUN + run_from(lowest)

    def ask_partner(self) -> int:
        """The action that says "where are you?"."""
        return actions.ASK_PARTNER

    def ask_card(self, card: CardLike) -> int:
        """The action that asks where a card is."""
        return actions.ASK_CARD + card_number(card)

    def say_have(self, *cards: CardLike) -> int:
        """The action that says "I have" up to three cards that fit in one run, or nothing."""
        held = tuple(sorted(set(map(card_number, cards))))
        if held not in actions.HOLDINGS:
            names = ", ".join(CARDS[card] for card in held)
            raise InputError(f"one message names up to three cards of one run, not {names}")
        return actions.HAVE + actions.HOLDINGS.index(held)

    def say_card(self, card: CardLike, meaning: str | int) -> int:
        """The action that says that a card is at a meaning, given by its name or number."""
        return self.say("card_at", meaning, (card_number(card),))

    def message_name(self, message: AnyMessage) -> str:
        return actions.wording(message, self.descriptions) or self.english.sentence(message)

    def move_name(self, action: int) -> str:
        if action >= DECLARE:
            return "declare it impossible" if action == DECLARE else "withdraw the declaration"
        if action >= PICK_UP:
            verb, card = divmod(action - PICK_UP, N_CARDS)
            return f"{('pick up', 'drop')[verb]} {CARDS[card]}"
        return ("stay", *DIRECTIONS)[action]


def _meanings_in_sight(
    meanings: MeaningsLike, maze: Board, board: Board, hidden: np.ndarray
) -> tuple[tuple[str, ...], np.ndarray]:
    """Meanings for either board, in which an invisible wall is like the squares nearest to it."""
    try:
        vocabulary, given = load_meanings(meanings, board), np.ones_like(hidden)
    except InputError:
        vocabulary, given = load_meanings(meanings, maze), ~hidden
    weights = np.zeros((len(vocabulary.names), board.n_squares))
    weights[:, given] = vocabulary.probabilities
    for wall in np.flatnonzero(hidden & ~weights.any(axis=0)):
        away = np.abs(maze.squares - board.squares[wall]).sum(axis=1)
        weights[:, wall] = weights[:, np.flatnonzero(~hidden)[away == away.min()]].mean(axis=1)
    return vocabulary.names, weights / weights.sum(axis=1, keepdims=True)
