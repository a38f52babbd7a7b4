"""What the rules of every task share: the state, the turn, and the channel that carries speech.

A state is an integer array of three rows. Rows 0 and 1 begin with all that the player in that
seat observes. The row DEALER is shown to nobody.

A task's rules are a named tuple with a field `terms`, for which it implements `deal`, `set_up`,
`resolve` and `allow`.
"""

from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.jit import Bound, by_type, helper, kernel
from cardsbot.base.rng import draw

PLACE, HEARD, TURN = 0, 2, 3
"""Where every observation has these fields. The others, from 1 on, are the task's."""
DEALER = 2
WON, MOVES, MESSAGES, TURNS, POINTS, OUTCOME_SIZE = range(6)
"""The dealer's row begins with the outcome so far. POINTS sums the rewards, speech costs aside."""
STATUS, CHANNEL, HIDDEN = range(OUTCOME_SIZE, OUTCOME_SIZE + 3)
"""CHANNEL is the key of the noise's stream. From HIDDEN on, the dealer's row is the task's."""
PLAYING, WINNING, LOSING, OUT_OF_TIME = range(4)
"""The values of STATUS."""
KEY = -3
"""A row of a table of deals ends with the keys of three streams: each seat's, and the noise's."""
WIN_REWARD = 100

Unheard = tuple[int, int]
"""For each seat, the turn on which what it says is not heard, or NEVER, or ALWAYS."""
NEVER, ALWAYS = -1, -2
OPEN, MUTED = (NEVER, NEVER), (ALWAYS, ALWAYS)


class Terms(NamedTuple):
    """What the shared rules need to know of a game."""

    last_move: int
    """The actions above this one are messages."""
    n_messages: int
    """The action after the last message is a text that was not understood, and is heard as 0."""
    max_turns: int
    mute: bool
    noise: float
    message_cost: float


@by_type
def deal(rules: Any, key: int, out: np.ndarray) -> None:
    """Draw the two starts and then the cards' places, from the stream that has this key."""
    raise NotImplementedError


@by_type
def set_up(rules: Any, state: np.ndarray, dealt: np.ndarray) -> None:
    """Lay out a deal, in a state that is all 0 but for the players' places."""
    raise NotImplementedError


@by_type
def resolve(rules: Any, state: np.ndarray, action_0: int, action_1: int) -> int:
    """Carry out two legal actions, speech aside. Add to MOVES and POINTS, and return the status."""
    raise NotImplementedError


@by_type
def allow(rules: Any, seen: np.ndarray, out: np.ndarray) -> None:
    """Mark the actions that have an effect, as far as a player can tell from its observation."""
    raise NotImplementedError


@helper
def begin(rules: Any, state: np.ndarray, row: np.ndarray) -> None:
    """Start a game from a row of a table of deals."""
    for part in range(3):
        for field in range(state.shape[1]):
            state[part, field] = 0
    state[0, PLACE], state[1, PLACE], state[DEALER, CHANNEL] = row[0], row[1], row[KEY + 2]
    set_up(rules, state, row)


@helper
def deliver(terms: Terms, state: np.ndarray, action_0: int, action_1: int) -> int:
    """Begin a turn: count it, and pass each message through the channel. Return how many."""
    dealer = state[DEALER]
    said, turn = 0, dealer[TURNS] + 1
    for seat, action in enumerate((action_0, action_1)):
        message = max(action - terms.last_move, 0)
        said += message > 0
        if message and terms.noise:
            bits = draw(dealer[CHANNEL], 2 * turn + seat)
            if bits & 0xFFFFFFFF < terms.noise * 2.0**32:
                message = 1 + (bits >> 32) % terms.n_messages
        lost = terms.mute or message > terms.n_messages
        state[1 - seat, HEARD], state[seat, TURN] = 0 if lost else message, turn
    dealer[TURNS], dealer[MESSAGES] = turn, dealer[MESSAGES] + said
    return said


@helper
def conclude(terms: Terms, state: np.ndarray, status: int) -> None:
    """End a turn with the status that the task's rules gave, unless time has run out."""
    late = status == PLAYING and state[DEALER, TURNS] >= terms.max_turns
    state[DEALER, STATUS] = OUT_OF_TIME if late else status
    state[DEALER, WON] = status == WINNING


@helper
def step(rules: Any, state: np.ndarray, action_0: int, action_1: int) -> float:
    """Play one turn of legal actions, and return the reward that the players share."""
    points = state[DEALER, POINTS]
    said = deliver(rules.terms, state, action_0, action_1)
    conclude(rules.terms, state, resolve(rules, state, action_0, action_1))
    return state[DEALER, POINTS] - points - rules.terms.message_cost * said


@helper
def muffle(state: np.ndarray, unheard: Unheard) -> None:
    """After a step, put silence in the place of any message that is not to be heard."""
    for seat, turn in enumerate(unheard):
        if turn == ALWAYS or turn + 1 == state[DEALER, TURNS]:
            state[1 - seat, HEARD] = 0


_begin, _step = kernel(begin), kernel(step)


@kernel
def mark_allowed(rules: Any, seen: np.ndarray, out: np.ndarray) -> None:
    """As `allow`, for Python callers."""
    allow(rules, seen, out)


@kernel
def replay(rules: Any, row: np.ndarray, actions: np.ndarray, states: np.ndarray) -> int:
    """Fill in the state before each turn and after the last. Return the turns that were played."""
    begin(rules, states[0], row)
    for turn in range(len(actions)):
        if states[turn, DEALER, STATUS] != PLAYING:
            return turn
        for part in range(3):
            for field in range(states.shape[2]):
                states[turn + 1, part, field] = states[turn, part, field]
        step(rules, states[turn + 1], actions[turn, 0], actions[turn, 1])
    return len(actions)


class CompiledEngine:
    """Runs a game's compiled rules on one state, for an `Episode`.

    Attributes:
        begin: Starts the game of the row of deals that it was given.
        step: Takes two legal actions, plays a turn and returns the reward.
    """

    def __init__(self, game: Any, state: np.ndarray, row: np.ndarray) -> None:
        self._arguments = game, state, row
        self._masks = np.zeros((2, game.n_actions), np.int8)
        self.begin = Bound(_begin, game.rules, state, row)
        self.step = Bound(_step, game.rules, state, numbers=2)
        self._allow = [Bound(mark_allowed, game.rules, state[s], self._masks[s]) for s in (0, 1)]

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledEngine, self._arguments

    def action_mask(self, seat: int) -> np.ndarray:
        """`[a]` is whether an action has an effect, as far as that player can tell."""
        self._allow[seat]()
        return self._masks[seat].copy()
