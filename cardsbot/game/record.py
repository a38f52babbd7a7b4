"""A game's record: its deal, its actions and its texts, from which the rules give all the rest."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cardsbot.base.display import to_html
from cardsbot.base.errors import InputError
from cardsbot.game import rules
from cardsbot.game.game import Game
from cardsbot.game.observations import Observation
from cardsbot.game.rules import DEALER, HEARD, PLAYING, STATUS

Texts = dict[tuple[int, int], str]
"""What was typed, by turn and seat."""


def text_heard(game: Game, action: int, heard: int, typed: str | None) -> str:
    """Return the text that reaches a listener in open talk.

    Args:
        game: What is played.
        action: The speaker's action. For a text, that of its main message.
        heard: What the channel made of that action.
        typed: The speaker's text, if it gave one.
    """
    sent = action - game.n_moves if action < game.n_actions else 0
    if typed is not None and heard == sent and not game.channel.mute:
        return typed
    return game.sentence(game.n_moves + heard) if heard else ""


class Record:
    """A game, finished or not. On turn t a seat saw `observations[t][seat]`, and then acted.

    Attributes:
        game: What was played.
        deal: A number for each of the game's `deal_columns`.
        actions: The numbers of the two actions of each turn. A text has the number of its main
            message, or `game.n_actions` if it was not understood.
        noise_key: The key of the channel's random stream, or 0 if it has no noise.
        texts: What was typed, by turn and seat. In fixed talk these are a person's own words,
            which the partner never saw.

    Raises:
        InputError: If the deal or an action is illegal.
    """

    def __init__(
        self,
        game: Game,
        deal: Sequence[int],
        actions: Sequence[Sequence[int]],
        noise_key: int = 0,
        texts: Mapping[tuple[int, int], str] | None = None,
    ) -> None:
        self.game, self.deal = game, game.check_deal(deal)
        self.noise_key = noise_key if game.channel.noise else 0
        self.texts: Texts = dict(texts or {})
        self.actions = [
            (self._checked(first, turn, 0), self._checked(second, turn, 1))
            for turn, (first, second) in enumerate(actions)
        ]

    def _checked(self, action: Any, turn: int, seat: int) -> int:
        game = self.game
        if game.talk == "open" and (turn, seat) in self.texts and action == game.n_actions:
            return game.n_actions
        return game.check_action(action)

    def __repr__(self) -> str:
        ending = "won" if self.won else "lost" if self.over else "unfinished"
        return f"<Record: {self.game.task}, {ending} after {len(self.actions)} turns>"

    def _repr_html_(self) -> str:
        return to_html("record", self)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Record)
            and np.array_equal(self.states, other.states)
            and (self.actions, self.texts) == (other.actions, other.texts)
        )

    @property
    def row(self) -> np.ndarray:
        """Its row of a table of deals. The agents' random streams are unknown, and have key 0."""
        return np.array([*self.deal, 0, 0, self.noise_key], np.int64)

    @cached_property
    def states(self) -> np.ndarray:
        """`[t]` is the state, as in `cardsbot.game.rules`, before turn t; the last is the end."""
        states = np.zeros((len(self.actions) + 1, 3, self.game.state_width), np.int64)
        actions = np.array(self.actions, np.int64).reshape(-1, 2)
        if (played := self.game.replay(self.row, actions, states)) < len(actions):
            raise InputError(f"the game ended after {played} turns, but has {len(actions)}")
        return states

    def observe(self, turn: int, seat: int) -> Observation:
        """What a seat saw before a turn, or, at `len(actions)`, after the last."""
        observation = self.game.layout.read(self.states[turn, seat])
        if self.game.talk == "open":
            observation["text"] = self._text(turn - 1, 1 - seat) if turn else ""
        return observation

    def _text(self, turn: int, speaker: int) -> str:
        heard, typed = (
            self.states.item(turn + 1, 1 - speaker, HEARD),
            self.texts.get((turn, speaker)),
        )
        return text_heard(self.game, self.actions[turn][speaker], heard, typed)

    @cached_property
    def observations(self) -> list[tuple[Observation, Observation]]:
        """Both seats' observations before each turn."""
        return [(self.observe(t, 0), self.observe(t, 1)) for t in range(len(self.actions))]

    @property
    def chat(self) -> list[tuple[int, int, str]]:
        """The turn, the seat and the words of all that was said, whatever became of it."""
        game = self.game
        return [
            (turn, seat, self.texts.get((turn, seat)) or game.sentence(action))
            for turn, both in enumerate(self.actions)
            for seat, action in enumerate(both)
            if action > game.n_moves
        ]

    @property
    def outcome(self) -> np.ndarray:
        """Its row of a table of outcomes."""
        return self.states[-1, DEALER, : rules.OUTCOME_SIZE]

    @property
    def won(self) -> bool:
        """Whether the game ended in a win."""
        return bool(self.outcome[rules.WON])

    @property
    def over(self) -> bool:
        """Whether the game was played to its end."""
        return bool(self.states[-1, DEALER, STATUS] != PLAYING)
