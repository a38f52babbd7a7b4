"""One game in progress, for Python callers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cardsbot.base.jit import kernel
from cardsbot.game import rules
from cardsbot.game.game import Action, Game
from cardsbot.game.observations import Observation
from cardsbot.game.record import Record, Texts, text_heard
from cardsbot.game.rules import ALWAYS, DEALER, HEARD, KEY, OPEN, PLAYING, STATUS, Unheard

_muffle = kernel(rules.muffle)


class Episode:
    """A game from its deal to its end.

    Args:
        game: What is played.
        deal: The two starts, then the cards' places. Without one, call `begin` first.

    Attributes:
        state: As in `cardsbot.game.rules`. It holds what no player may see.
        actions: The numbers of the two actions of each turn so far.
        texts: What was typed, by turn and seat.
        over: Whether the game has ended.
    """

    def __init__(self, game: Game, deal: Sequence[int] | None = None) -> None:
        self.game, self.over, self._open_talk = game, True, game.talk == "open"
        self.state = np.zeros((3, game.state_width), np.int64)
        self._row = np.zeros(len(game.deal_columns) - KEY, np.int64)
        self._engine = game.engine(self.state, self._row)
        if deal is not None:
            self.begin(np.array([*game.check_deal(deal), 0, 0, 0]))

    def begin(self, row: np.ndarray, unheard: Unheard = OPEN) -> None:
        """Start anew.

        Args:
            row: A row of a table of deals, which is taken on trust.
            unheard: For each seat, a turn on which what it says is withheld from its partner.
        """
        self._row[:], self._unheard, self.over = row, unheard, False
        self.actions: list[tuple[int, int]] = []
        self.texts: Texts = {}
        # By seat: the text that has just arrived, and the latest one since that seat last spoke.
        self._arrived, self._unanswered = ["", ""], ["", ""]
        self._engine.begin()

    @property
    def deal(self) -> tuple[int, ...]:
        """A number for each of the game's `deal_columns`."""
        return self.game.check_deal(self._row[:KEY].tolist())

    @property
    def won(self) -> bool:
        """Whether the game has ended in a win."""
        return self.state.item(DEALER, STATUS) == rules.WINNING

    def endings(self) -> tuple[bool, bool]:
        """Gymnasium's `terminated` and `truncated`: whether it is decided, or out of time."""
        late = self.over and self.state.item(DEALER, STATUS) == rules.OUT_OF_TIME
        return self.over and not late, late

    @property
    def moves(self) -> int:
        """The moves made so far, as results count them."""
        return self.state.item(DEALER, rules.MOVES)

    def observe(self, seat: int) -> Observation:
        """All that the player in a seat is told on this turn."""
        observation = self.game.layout.read(self.state[seat])
        if self._open_talk:
            observation["text"] = self._arrived[seat]
        return observation

    def action_mask(self, seat: int) -> np.ndarray:
        """`[a]` is whether an action has an effect, as far as that player can tell."""
        return self._engine.action_mask(seat)

    def understand(self, seat: int, text: str) -> tuple[Any, ...]:
        """The messages that a text would carry if a seat said it now, in reply to what it heard."""
        return self.game.parse(text, self.game.english.replied_to(self._unanswered[seat]))

    def step(self, action_0: object, action_1: object) -> float:
        """Play one turn, and return the reward that the players share.

        Args:
            action_0: Seat 0's action: a number or, in open talk, a text.
            action_1: Seat 1's.

        Raises:
            InputError: If an action is illegal. Nothing changes then.
        """
        check = self.game.check_action_or_text
        return self.play(check(action_0), check(action_1))

    def play(self, action_0: Any, action_1: Any) -> float:
        """As `step`, for actions that have been checked."""
        if self.over:
            raise RuntimeError("the game is over; start another")
        if self._open_talk:
            action_0, action_1 = self._number(0, action_0), self._number(1, action_1)
        reward = self._engine.step(action_0, action_1)
        self.actions.append((action_0, action_1))
        self.over = self.state.item(DEALER, STATUS) != PLAYING
        if self._unheard != OPEN:
            _muffle(self.state, self._unheard)
        if self._open_talk:
            self._pass_texts()
        return reward

    def record(self) -> Record:
        """The game so far."""
        return Record(self.game, self.deal, self.actions, self._row.item(KEY + 2), self.texts)

    def _number(self, seat: int, action: Action) -> int:
        """Keep a text, and return the action of its main message."""
        if not isinstance(action, str):
            return action
        self.texts[len(self.actions), seat] = action
        heard = self.game.english.main_message(self.understand(seat, action))
        return self.game.n_moves + heard if heard else self.game.n_actions

    def _pass_texts(self) -> None:
        turn, last_move = len(self.actions) - 1, self.game.terms.last_move
        for listener, own in enumerate(self.actions[turn]):
            speaker, text = 1 - listener, ""
            action = self.actions[turn][speaker]
            if action > last_move and self._unheard[speaker] not in (ALWAYS, turn):
                heard, typed = self.state.item(listener, HEARD), self.texts.get((turn, speaker))
                text = text_heard(self.game, action, heard, typed)
            self._arrived[listener] = text
            if text or own > last_move:
                self._unanswered[listener] = text
