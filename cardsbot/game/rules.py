"""The rules of both tasks, written once, over a state array.

A state holds the card's place and the turn, then four numbers for each seat. The field F of a
seat is at `F + seat`.
"""

from typing import NamedTuple

import numpy as np

from cardsbot.base.jit import helper
from cardsbot.base.streams import draw

CARD, TURN, PLACE, CARD_HERE, HEARD, FOUND, STATE_SIZE = 0, 1, 2, 4, 6, 8, 10
PLAYING, WON, LOST = 0, 1, 2
WIN_REWARD, TURN_REWARD = 100.0, -1.0

Unheard = tuple[int, int]
"""For each seat, the turn on which what it says is not heard, or NEVER, or ALWAYS."""
NEVER, ALWAYS = -1, -2
OPEN, MUTED = (NEVER, NEVER), (ALWAYS, ALWAYS)


class Rules(NamedTuple):
    """What compiled code needs to know of a game."""

    next_place: np.ndarray
    """`[place, action]` is where an action from 0 to K leads."""
    must_search: bool
    """Whether the card is found only by action 0, or by standing on it."""
    max_moves: int
    by_part: np.ndarray
    """The places, sorted by connected part."""
    part_span: np.ndarray
    """`[place]` is where its part begins in `by_part`, and its size."""


@helper
def deal(rules: Rules, key: int, out: np.ndarray) -> None:
    """Draw the two starts and the card: the card anywhere, the players in its part."""
    card = draw(key, 2) % len(rules.by_part)
    first, size = rules.part_span[card, 0], rules.part_span[card, 1]
    for seat in range(2):
        out[seat] = rules.by_part[first + draw(key, seat) % size]
    out[2] = card


@helper
def begin(rules: Rules, state: np.ndarray, start_0: int, start_1: int, card: int) -> None:
    """Set up a deal."""
    state[CARD], state[TURN] = card, 0
    for seat, start in enumerate((start_0, start_1)):
        state[PLACE + seat], state[HEARD + seat] = start, 0
        state[FOUND + seat] = state[CARD_HERE + seat] = start == card and not rules.must_search


@helper
def step(rules: Rules, state: np.ndarray, action_0: int, action_1: int) -> int:
    """Play one turn of legal actions. Return PLAYING, WON or LOST."""
    last_move = rules.next_place.shape[1] - 1
    for seat, action in enumerate((action_0, action_1)):
        if action <= last_move:
            state[PLACE + seat] = rules.next_place[state[PLACE + seat], action]
        state[HEARD + 1 - seat] = max(action - last_move, 0)
        at_card = state[PLACE + seat] == state[CARD]
        if at_card and (action == 0 or not rules.must_search):
            state[FOUND + seat] = 1
        state[CARD_HERE + seat] = state[FOUND + seat] if at_card else 0
    state[TURN] += 1
    if state[CARD_HERE] and state[CARD_HERE + 1]:
        return WON
    return LOST if state[TURN] >= rules.max_moves else PLAYING


@helper
def muffle(state: np.ndarray, unheard: Unheard) -> None:
    """After a step, put silence in the place of any message that is not to be heard."""
    for seat, turn in enumerate(unheard):
        if turn == ALWAYS or turn + 1 == state[TURN]:
            state[HEARD + 1 - seat] = 0
