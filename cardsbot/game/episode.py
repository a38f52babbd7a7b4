"""One game in progress, for Python callers."""

from collections.abc import Sequence

import numpy as np

from cardsbot.base.jit import kernel
from cardsbot.game import rules
from cardsbot.game.deals import check_deal
from cardsbot.game.game import Game

Observation = dict[str, int]

_begin, _step, _muffle = kernel(rules.begin), kernel(rules.step), kernel(rules.muffle)


class Episode:
    """A game from its deal (the two starts, then the card) to its end."""

    def __init__(
        self, game: Game, deal: Sequence[int], unheard: rules.Unheard = rules.OPEN
    ) -> None:
        self.game = game
        self.deal = check_deal(game, deal)
        self._unheard = unheard
        self._state = np.empty(rules.STATE_SIZE, np.int64)
        self._status = rules.PLAYING
        _begin(game.rules, self._state, *self.deal)

    @property
    def over(self) -> bool:
        return self._status != rules.PLAYING

    @property
    def won(self) -> bool:
        return self._status == rules.WON

    @property
    def moves(self) -> int:
        """The number of turns played."""
        return self._state.item(rules.TURN)

    def observe(self, seat: int) -> Observation:
        """All that the player in a seat is told on this turn."""
        field = self._state.item
        return {
            "place": field(rules.PLACE + seat),
            "card_here": field(rules.CARD_HERE + seat),
            "heard": field(rules.HEARD + seat),
            "turn": field(rules.TURN),
        }

    def step(self, action_0: object, action_1: object) -> float:
        """Play one turn, and return the reward that the players share."""
        if self.over:
            raise RuntimeError("the game is over; start another")
        check = self.game.check_action
        self._status = _step(self.game.rules, self._state, check(action_0), check(action_1))
        if self._unheard != rules.OPEN:
            _muffle(self._state, self._unheard)
        return rules.WIN_REWARD if self.won else rules.TURN_REWARD
