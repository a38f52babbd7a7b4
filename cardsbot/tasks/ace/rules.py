"""The rules of the search for the ace of spades, on regions and on squares."""

from typing import NamedTuple

import numpy as np

from cardsbot.base.jit import implements
from cardsbot.base.rng import draw
from cardsbot.game import rules
from cardsbot.game.rules import DEALER, HIDDEN, MOVES, PLACE, POINTS, Terms

CARD_HERE = 1
"""The field of an observation."""
CARD, FOUND, STATE_WIDTH = HIDDEN, HIDDEN + 1, HIDDEN + 3
"""In the dealer's row: the card's place, and at `FOUND + seat` whether a seat has found it."""


class AceRules(NamedTuple):
    terms: Terms
    next_place: np.ndarray
    """`[place, action]` is where an action from 0 to K leads."""
    must_search: bool
    """Whether the card is found only by action 0, or by standing on it."""
    by_part: np.ndarray
    """The places, sorted by connected part."""
    part_span: np.ndarray
    """`[place]` is where its part begins in `by_part`, and its size."""


@implements(rules.deal, AceRules)
def _deal(game: AceRules, key: int, out: np.ndarray) -> None:
    card = draw(key, 2) % len(game.by_part)
    first, size = game.part_span[card, 0], game.part_span[card, 1]
    for seat in range(2):
        out[seat] = game.by_part[first + draw(key, seat) % size]
    out[2] = card


@implements(rules.set_up, AceRules)
def _set_up(game: AceRules, state: np.ndarray, dealt: np.ndarray) -> None:
    state[DEALER, CARD] = dealt[2]
    for seat in range(2):
        found = dealt[seat] == dealt[2] and not game.must_search
        state[DEALER, FOUND + seat] = state[seat, CARD_HERE] = found


@implements(rules.resolve, AceRules)
def _resolve(game: AceRules, state: np.ndarray, action_0: int, action_1: int) -> int:
    for seat, action in enumerate((action_0, action_1)):
        if action <= game.terms.last_move:
            state[seat, PLACE] = game.next_place[state[seat, PLACE], action]
        at_card = state[seat, PLACE] == state[DEALER, CARD]
        if at_card and (action == 0 or not game.must_search):
            state[DEALER, FOUND + seat] = 1
        state[seat, CARD_HERE] = state[DEALER, FOUND + seat] if at_card else 0
    won = state[0, CARD_HERE] and state[1, CARD_HERE]
    state[DEALER, MOVES] += 1
    state[DEALER, POINTS] += rules.WIN_REWARD if won else -1
    return rules.WINNING if won else rules.PLAYING


@implements(rules.allow, AceRules)
def _allow(game: AceRules, seen: np.ndarray, out: np.ndarray) -> None:
    for action in range(len(out)):
        out[action] = 1
    for move in range(1, game.terms.last_move + 1):
        out[move] = game.next_place[seen[PLACE], move] != seen[PLACE]
