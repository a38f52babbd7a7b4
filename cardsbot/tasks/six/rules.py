"""The rules of the six-card task."""

from typing import NamedTuple

import numpy as np

from cardsbot.base.jit import helper, implements
from cardsbot.base.rng import draw
from cardsbot.game import rules
from cardsbot.game.rules import DEALER, HIDDEN, MOVES, PLACE, POINTS, TURNS, Terms
from cardsbot.tasks.six.cards import HAND, LENGTH, N_CARDS, RUNS
from cardsbot.tasks.six.messages import DECLARE, DROP, PICK_UP, STAY, WITHDRAW

MOVES_LEFT, DECLARED, PARTNER_DECLARED, HELD = 1, 4, 5, 6
HERE, IN_SIGHT = HELD + N_CARDS, HELD + 2 * N_CARDS
"""The fields of an observation. The last three are arrays: by card, by card and by offset."""
POSSIBLE, LIES = HIDDEN, HIDDEN + 1
"""In the dealer's row: whether a run can be gathered, and at `LIES + card` a place or IN_HAND."""
IN_HAND = -1
RUN_CARDS = np.array(RUNS)


class SixRules(NamedTuple):
    terms: Terms
    max_moves: int
    next_place: np.ndarray
    """`[place, action]` is where a step would lead if there were no invisible walls."""
    in_sight: np.ndarray
    """`[place, offset]` is the place seen there, or -1."""
    offsets: np.ndarray
    """`[rows + sight, columns + sight]` is the number of that offset, or -1 if out of sight."""
    coordinates: np.ndarray
    parts: np.ndarray
    """`[place]` is its connected part, or -1 for an invisible wall. Only the dealer has these."""
    open_places: np.ndarray


@implements(rules.deal, SixRules)
def _deal(game: SixRules, key: int, out: np.ndarray) -> None:
    for column in range(2 + N_CARDS):
        out[column] = game.open_places[draw(key, column) % len(game.open_places)]


@implements(rules.set_up, SixRules)
def _set_up(game: SixRules, state: np.ndarray, dealt: np.ndarray) -> None:
    for card in range(N_CARDS):
        state[DEALER, LIES + card] = dealt[2 + card]
    for run in RUN_CARDS:  # No card leaves its part, so this stays true or false.
        first = second = 0
        for card in run:
            first += game.parts[dealt[2 + card]] == game.parts[dealt[0]]
            second += game.parts[dealt[2 + card]] == game.parts[dealt[1]]
        together = game.parts[dealt[0]] == game.parts[dealt[1]]
        if first == second == (LENGTH if together else HAND):
            state[DEALER, POSSIBLE] = 1
    state[0, MOVES_LEFT] = state[1, MOVES_LEFT] = game.max_moves
    _show(game, state)


@helper
def _show(game: SixRules, state: np.ndarray) -> None:
    """Tell each player of the cards on its square, and of the squares in sight that have any."""
    sight = len(game.offsets) // 2
    for seat in range(2):
        seen = state[seat]
        seen[PARTNER_DECLARED] = 0 if game.terms.mute else state[1 - seat, DECLARED]
        for field in range(HERE, IN_SIGHT + game.in_sight.shape[1]):
            seen[field] = 0
        for card in range(N_CARDS):
            place = state[DEALER, LIES + card]
            if place != IN_HAND:
                seen[HERE + card] = place == seen[PLACE]
                down = game.coordinates[place, 0] - game.coordinates[seen[PLACE], 0]
                across = game.coordinates[place, 1] - game.coordinates[seen[PLACE], 1]
                if abs(down) + abs(across) <= sight:
                    seen[IN_SIGHT + game.offsets[down + sight, across + sight]] = 1


@helper
def _has_effect(game: SixRules, seen: np.ndarray, action: int) -> bool:
    if action == STAY or action > WITHDRAW:
        return True
    if action < PICK_UP:
        return bool(seen[MOVES_LEFT] > 0 and game.next_place[seen[PLACE], action] != seen[PLACE])
    if action >= DECLARE:
        return bool(seen[DECLARED] == (action == WITHDRAW))
    if action >= DROP:
        return bool(seen[HELD + action - DROP])
    if not seen[HERE + action - PICK_UP]:
        return False
    held = 0
    for card in range(N_CARDS):
        held += seen[HELD + card]
    return held < HAND


@implements(rules.allow, SixRules)
def _allow(game: SixRules, seen: np.ndarray, out: np.ndarray) -> None:
    for action in range(len(out)):
        out[action] = action > WITHDRAW or _has_effect(game, seen, action)


@implements(rules.resolve, SixRules)
def _resolve(game: SixRules, state: np.ndarray, action_0: int, action_1: int) -> int:
    dealer = state[DEALER]
    for seat, action in enumerate((action_0, action_1)):
        seen = state[seat]
        if not STAY < action <= WITHDRAW or not _has_effect(game, seen, action):
            continue
        if action < PICK_UP:
            there = game.next_place[seen[PLACE], action]
            if game.parts[there] >= 0:
                seen[PLACE], seen[MOVES_LEFT] = there, seen[MOVES_LEFT] - 1
                dealer[MOVES] += 1
        elif action >= DECLARE:
            seen[DECLARED] = action == DECLARE
        elif action >= DROP:
            seen[HELD + action - DROP], dealer[LIES + action - DROP] = 0, seen[PLACE]
        elif dealer[LIES + action - PICK_UP] != IN_HAND:  # Seat 0 has had its chance.
            seen[HELD + action - PICK_UP], dealer[LIES + action - PICK_UP] = 1, IN_HAND
    _show(game, state)

    status = rules.PLAYING
    if state[0, DECLARED] and state[1, DECLARED]:
        status = rules.LOSING if dealer[POSSIBLE] else rules.WINNING
    for run in RUN_CARDS:
        held = 0
        for card in run:
            held += dealer[LIES + card] == IN_HAND
        if held == LENGTH:
            status = rules.WINNING
    if status == rules.WINNING:
        dealer[POINTS] = rules.WIN_REWARD - dealer[MOVES]
    elif status == rules.LOSING or dealer[TURNS] >= game.terms.max_turns:
        dealer[POINTS] = -2 * game.max_moves  # Or else standing still would beat winning.
    else:
        dealer[POINTS] = -dealer[MOVES]
    return status
