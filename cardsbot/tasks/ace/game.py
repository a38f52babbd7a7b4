"""The search for the ace of spades: the tasks `regions` and `squares`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.game.board import DIRECTIONS, read_only
from cardsbot.game.episode import mask_of
from cardsbot.game.game import Game
from cardsbot.game.observations import Field
from cardsbot.tasks.ace.rules import CARD, FOUND, STATE_WIDTH, AceRules


class Deal(NamedTuple):
    """The places where a game begins."""

    start_0: int
    start_1: int
    card: int


class Message(NamedTuple):
    """What a player said: `about` is "card" or "self", and `meaning` indexes `Game.messages`."""

    about: str
    meaning: int


class AceGame(Game):
    """Two players must both find one card, and be at its place together."""

    deal_columns = Deal._fields

    @cached_property
    def rules(self) -> AceRules:
        sizes = np.bincount(self.parts)
        spans = read_only(np.column_stack([sizes.cumsum() - sizes, sizes])[self.parts])
        by_part = read_only(self.parts.argsort(kind="stable"))
        return AceRules(self.terms, self.next_place, self.task == "regions", by_part, spans)

    @property
    def fields(self) -> Mapping[str, Field]:
        return {
            "place": Field(self.n_places),
            "card_here": Field(2),
            "heard": Field(1 + 2 * len(self.messages)),
            "turn": Field(self.max_moves + 1),
        }

    @property
    def state_width(self) -> int:
        return STATE_WIDTH

    @cached_property
    def n_actions(self) -> int:
        return 1 + self.n_moves + 2 * len(self.messages)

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

    def card_places(self, dealer: np.ndarray) -> np.ndarray:
        return dealer[..., CARD, None]

    def secrets(self, dealers: np.ndarray) -> np.ndarray:
        card = self.card_places(dealers) == np.arange(self.n_places)
        return np.hstack([card, dealers[:, FOUND : FOUND + 2]])

    def say_card(self, meaning: str | int) -> int:
        """The action that says "the card is at" a meaning."""
        return 1 + self.n_moves + self._meaning(meaning)

    def say_self(self, meaning: str | int) -> int:
        """The action that says "I am at" a meaning."""
        return self.say_card(meaning) + len(self.messages)

    def read(self, heard: int) -> Message | None:
        """The message in an observation's `heard`, or None for silence."""
        if not whole_number("heard", heard, 0, 2 * len(self.messages)):
            return None
        about, meaning = divmod(int(heard) - 1, len(self.messages))
        return Message(("card", "self")[about], meaning)

    def said(self, action: int) -> Message | None:
        """The message that an action sends, if any."""
        return self.read(max(self.check_action(action) - self.n_moves, 0))

    def action_name(self, action: int) -> str:
        """An action in words."""
        if message := self.said(action):
            subject = "the card is at" if message.about == "card" else "I am at"
            return f"{subject} {self.messages[message.meaning]}"
        if self.task == "regions":
            return f"travel to {action - 1}" if action else "search"
        return ("stay", *DIRECTIONS)[action]

    def action_mask(self, place: int) -> np.ndarray:
        """`[a]` is 0 for a move that would have no effect from this place, else 1."""
        return mask_of(self, np.array([self._place(place)]))
