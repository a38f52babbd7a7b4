"""The games of the tasks `regions` and `squares`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.game.board import load_board, read_only
from cardsbot.game.config import GameConfig
from cardsbot.game.game import Game
from cardsbot.game.meanings import MeaningsLike, load_meanings
from cardsbot.game.observations import Field, Observation, Percept
from cardsbot.game.regions import by_place, divide
from cardsbot.game.rules import mark_allowed
from cardsbot.tasks.ace.rules import CARD, FOUND, STATE_WIDTH, AceRules

MAX_DEALS = 1_000_000
"""The most deals that `every_deal` lists."""


class Deal(NamedTuple):
    """The places where a game begins."""

    start_0: int
    start_1: int
    card: int


class AceGame(Game):
    """Two players must both find one card, and stand on it together (ACL 2013).

    The places are the open squares, in reading order. Action 0 stays, and actions 1 to 4 go up,
    down, left and right. With M meanings, the next M actions say "the card is at m", and the last M
    say "I am at m". A move that leads nowhere is legal, and takes the turn.

    The card and both players start on places drawn independently and uniformly. On a board in
    several parts the card is drawn first, and the players start in its part. A player who starts on
    the card has found it. After each turn the game is won if `card_here` is 1 for both, on the last
    turn too.
    """

    @cached_property
    def rules(self) -> AceRules:
        sizes = np.bincount(self.parts)
        spans = read_only(np.column_stack([sizes.cumsum() - sizes, sizes])[self.parts])
        by_part = read_only(self.parts.argsort(kind="stable"))
        return AceRules(self.terms, self.next_place, self.has_regions, by_part, spans)

    @property
    def fields(self) -> Mapping[str, Field]:
        return {
            "place": Field(self.n_places),
            "card_here": Field(2),
            "heard": Field(1 + len(self.message_table)),
            "turn": Field(self.max_moves + 1),
        }

    @property
    def state_width(self) -> int:
        return STATE_WIDTH

    def check_deal(self, places: Sequence[int]) -> Deal:
        names = ("the first start", "the second start", "the card's place")
        if len(places) != len(names):
            raise InputError(f"a deal is three places (start, start, card), not {len(places)}")
        checked = [
            whole_number(name, place, 0, self.n_places - 1)
            for name, place in zip(names, places, strict=True)
        ]
        if len(set(self.parts[checked].tolist())) > 1:
            raise InputError(
                f"no path joins the places {checked}; both players must start in the card's part"
            )
        return Deal(*checked)

    def every_deal(self) -> np.ndarray:
        parts = [np.flatnonzero(self.parts == part) for part in range(self.parts.max() + 1)]
        if (count := sum(len(places) ** 3 for places in parts)) > MAX_DEALS:
            raise InputError(
                f"this game has {count:,} deals, too many to play them all (the limit is "
                f"{MAX_DEALS:,}); give a number of games"
            )
        grids = [np.meshgrid(places, places, places, indexing="ij") for places in parts]
        return np.hstack([np.reshape(grid, (3, -1)) for grid in grids]).T

    def card_places(self, dealer: np.ndarray) -> np.ndarray:
        return dealer[..., CARD, None]

    def secrets(self, dealers: np.ndarray) -> np.ndarray:
        card = self.card_places(dealers) == np.arange(self.n_places)
        return np.hstack([card, dealers[:, FOUND : FOUND + 2]])

    def instructions(self) -> str:
        return (
            "One card, the ace of spades, lies on an open square. You see it only by standing on "
            "it, and you never see your partner. You both win as soon as you both stand on it."
        )

    def say_card(self, meaning: str | int) -> int:
        """The action that says "the card is at" a meaning, given by its name or number."""
        return self.say("card_at", meaning)

    def action_mask(self, place: int) -> np.ndarray:
        """`[a]` is 0 for a move that would have no effect from this place, else 1."""
        mask = np.empty(self.n_actions, np.int8)
        mark_allowed(self.rules, np.array([self._place(place)]), mask)
        return mask


class RegionsGame(AceGame):
    """The same search by regions, in which the card is found only by searching (NAACL 2013).

    Two regions are adjacent if two of their squares share a side. Action 0 searches the player's
    region, and action r + 1 travels to region r, if that is adjacent.

    The standard board's 16 regions are those of the paper's Figure 2. Any other board, or number of
    regions, is clustered by k-means on the squares' meaning vectors. Regions grow outward from
    their centres, so each is connected. There may be up to 64, and each part of the board needs at
    least one. A meaning's value for a region is the mean over its squares, renormalised.
    """

    has_regions = True
    goal = "Search regions for the ace. Both players must find it, and be there together."

    @classmethod
    def build(
        cls, config: GameConfig, meanings: MeaningsLike, options: Mapping[str, Any], **fields: Any
    ) -> Self:
        board, options = load_board(config.board), dict(options)
        vocabulary = load_meanings(meanings, board)
        region_of = divide(board, vocabulary, options.pop("regions"))
        here = np.arange(region_of.max() + 1)[:, None]
        moves = np.tile(here, len(here))
        moves[region_of[:, None], region_of[board.steps]] = region_of[board.steps]
        return cls(
            board=board,
            place_of_square=region_of,
            next_place=np.hstack([here, moves]),
            messages=vocabulary.names,
            meanings=by_place(vocabulary.probabilities, region_of),
            max_moves=config.max_moves or 3 * len(here) + 2,
            options=options,
            **fields,
        )

    def instructions(self) -> str:
        return (
            "One card, the ace of spades, lies in one region. You find it only by spending a turn "
            "on searching that region, and you never see your partner. You both win as soon as "
            "each of you has found it by searching, and you are both in its region."
        )

    def describe(self, observation: Observation, action: int | None) -> Percept:
        if action == self.search() or observation["card_here"]:
            return super().describe(observation, action)
        return Percept((), {})

    def move(self, where: str | int) -> int:
        """The action that travels to a region, given by its number."""
        return 1 + self._place(where)

    def move_name(self, action: int) -> str:
        return f"travel to {action - 1}" if action else "search"
