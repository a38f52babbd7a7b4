"""Following a solved policy: the belief update, and the choice of the best vector.

The belief is over the hidden part of a state, numbered `card * H + partner's state`. A decision
depends only on the seat's history, and few histories ever arise, so decisions are remembered by
a hash of it. A slot notes its observations, and only works through them when the hash is new.
"""

import copy
import weakref
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.beliefs import keep_floor
from cardsbot.agents.compiled import decide, start
from cardsbot.base.jit import as_int, helper, implements, kernel
from cardsbot.base.streams import draw
from cardsbot.game.rules import HEARD, PLACE
from cardsbot.solvers.layout import NEGLIGIBLE
from cardsbot.solvers.table import COUNT, Scan, Table, best, make_scan, regret
from cardsbot.tasks.ace.rules import CARD_HERE

WIN = 1.0
"""What the win is worth to a bot, and so the ceiling of its table."""
ALONE, SEARCHING, WAITING = range(3)
"""A table has a block of each kind for each place. SEARCHING vectors span all that is hidden, and
WAITING ones the partner's states once the bot is at the card. ALONE ones span the card's places,
with the partner at the card."""

_HISTORY, _LAST_ACTION, _UNREAD, _SEARCHED, _IDLE, _NOTES = range(6)
_MOST_NOTES = 60
_REMEMBERED, _WAYS = 2**20, 8
_BITS = 10
_FIELD = 2**_BITS - 1
_NO_ACTION = _FIELD


class Solved(NamedTuple):
    """All that a bot keeps from solving. It is the same in every game."""

    shelves: np.ndarray
    regrets: np.ndarray
    actions: np.ndarray
    """The three arrays of a `Table`."""
    prior: np.ndarray
    """`[card, h]` is how likely the partner is to start in h."""
    begin: np.ndarray
    after: np.ndarray
    chance: np.ndarray
    """The partner's turns as one sparse matrix: silence, then each message, stacked."""
    hearing: np.ndarray
    """`[m, hidden]` is the likelihood of hearing "the card is at m"."""
    parts: np.ndarray


class Follower(NamedTuple):
    solved: Solved
    decisions: np.ndarray
    """A hash table that overwrites: an entry is a history's hash, its low bits the action."""
    memory: np.ndarray
    beliefs: np.ndarray
    at: np.ndarray
    p: np.ndarray
    scan: Scan

    def __deepcopy__(self, memo: dict[int, object]) -> "Follower":
        return Follower(self.solved, self.decisions, *copy.deepcopy(self[2:], memo))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.solved, *self[2:])


_decisions: dict[int, np.ndarray] = {}


def _decisions_of(solved: Solved) -> np.ndarray:
    """The decisions that all the followers of one policy have made so far."""
    key = id(solved.regrets)
    if key not in _decisions:
        _decisions[key] = np.zeros(_REMEMBERED, np.int64)
        weakref.finalize(solved.regrets, _decisions.pop, key)
    return _decisions[key]


def _restore(solved: Solved, *rest: Any) -> Follower:
    return Follower(solved, _decisions_of(solved), *rest)


def make_follower(solved: Solved, slots: int) -> Follower:
    hidden = solved.prior.size
    return Follower(
        solved,
        _decisions_of(solved),
        np.zeros((slots, _NOTES + _MOST_NOTES), np.int64),
        np.zeros((slots, hidden)),
        np.zeros(hidden, np.uint32),
        np.zeros(hidden),
        make_scan(hidden),
    )


@implements(start, Follower)
def _start(brain: Follower, slot: int, seat: int, key: int) -> None:
    memory = brain.memory[slot]
    memory[_HISTORY], memory[_LAST_ACTION], memory[_UNREAD] = 0, _NO_ACTION, 0
    memory[_SEARCHED] = memory[_IDLE] = 0


@implements(decide, Follower)
def _decide(brain: Follower, slot: int, seen: np.ndarray) -> int:
    place, card_here, heard = seen[PLACE], seen[CARD_HERE], seen[HEARD]
    memory = brain.memory[slot]
    if memory[_UNREAD] == _MOST_NOTES:
        _catch_up(brain, slot)
    note = ((memory[_LAST_ACTION] << _BITS | place) << _BITS | card_here) << _BITS | heard
    memory[_NOTES + memory[_UNREAD]] = note
    memory[_UNREAD] += 1
    history = memory[_HISTORY] = draw(memory[_HISTORY], note)
    shelf = _shelf(brain.decisions, history)
    entry = brain.decisions[shelf]
    if entry >> _BITS != history >> _BITS:
        _catch_up(brain, slot)
        entry = history >> _BITS << _BITS | _choose(brain, slot, place, card_here)
        brain.decisions[shelf] = entry
    memory[_LAST_ACTION] = entry & _FIELD
    return entry & _FIELD


@helper
def _shelf(decisions: np.ndarray, history: int) -> int:
    """Where a history's entry is, or is to go. Two common ones must not keep ousting each other."""
    first = history % (_REMEMBERED - _WAYS)
    for shelf in range(first, first + _WAYS):
        if decisions[shelf] == 0 or decisions[shelf] >> _BITS == history >> _BITS:
            return shelf
    return first + (history ^ decisions[first]) // 2**40 % _WAYS


@helper
def _choose(brain: Follower, slot: int, place: int, card_here: int) -> int:
    """The action of the vector with the least regret, of all that apply."""
    solved, belief = brain.solved, brain.beliefs[slot]
    places, h = solved.prior.shape
    table = Table(solved.shelves, solved.regrets, solved.actions)
    action, least = 0, np.inf
    for kind in range(WAITING if card_here else ALONE, WAITING + card_here):
        first = place * h if kind == WAITING else h - 1 if kind == ALONE else 0
        end, stride = first + h if kind == WAITING else len(belief), h if kind == ALONE else 1
        count, elsewhere, block = 0, 1.0, kind * places + place
        for position, state in enumerate(range(first, end, stride)):
            brain.at[count], brain.p[count] = position, belief[state]
            count, elsewhere = count + (belief[state] > 0), elsewhere - belief[state]
        if count and solved.shelves[block, COUNT]:
            at, p = brain.at[:count], brain.p[:count]
            winner = best(table, block, at, p, 0.0, brain.scan)
            # Where the partner has not found the card, a lone plan is only sure to earn 0.
            total = regret(table, block, winner, at, p) + elsewhere * WIN
            if total < least:
                action, least = solved.actions[winner], total
    return action


def current_belief(brain: Follower) -> np.ndarray:
    """The first slot's belief, with all that it has observed taken in."""
    _catch_up_first(brain)
    return brain.beliefs[0].copy()


@kernel
def _catch_up_first(brain: Follower) -> None:
    _catch_up(brain, as_int(0))


@helper
def _catch_up(brain: Follower, slot: int) -> None:
    memory = brain.memory[slot]
    for note in memory[_NOTES : _NOTES + memory[_UNREAD]]:
        action, place = note >> 3 * _BITS, note >> 2 * _BITS & _FIELD
        card_here, heard = note >> _BITS & _FIELD, note & _FIELD
        memory[_IDLE] += 1
        if action == 0 and not memory[_SEARCHED] >> place & 1:
            memory[_SEARCHED], memory[_IDLE] = memory[_SEARCHED] | 1 << place, 0
        # Messages that keep a bot from searching anywhere new go unheeded until it has.
        if memory[_IDLE] > len(brain.solved.parts):
            heard = 0
        _update(brain.solved, brain.beliefs[slot], brain.p, action, place, card_here, heard)
    memory[_UNREAD] = 0


@helper
def _update(
    solved: Solved,
    belief: np.ndarray,
    spare: np.ndarray,
    action: int,
    place: int,
    card_here: int,
    heard: int,
) -> None:
    """Bayes' rule for one turn."""
    places, h = solved.prior.shape
    # The card never moves, so once it is found only one card's states need any work.
    first, end = (place, place + 1) if card_here else (0, places)
    for state in range(first * h, end * h):
        spare[state] = belief[state]
    for state in range(len(belief)):
        belief[state] = 0.0
    if action != _NO_ACTION:
        begin = solved.begin[max(action - places, 0) * len(belief) :]
        for state, weight in enumerate(spare[first * h : end * h], first * h):
            if weight > NEGLIGIBLE:
                for i in range(begin[state], begin[state + 1]):
                    belief[solved.after[i]] += weight * solved.chance[i]

    for fallback in (False, True):
        # On the first turn, and after what the model holds impossible, go back to the prior.
        total = 0.0
        for card in range(first, end):
            row = belief[card * h : (card + 1) * h]
            possible = card_here > 0 or card != place or action != 0
            if fallback:
                possible &= solved.parts[card] == solved.parts[place]
            for k in range(h):
                weight = solved.prior[card, k] if fallback else row[k]
                if 0 < heard <= len(solved.hearing):
                    weight *= solved.hearing[heard - 1, card * h + k]
                # Were the partner at the card too, the game would be over.
                won = card_here and k == h - 1 and h > 1
                row[k] = weight if possible and not won else 0.0
                total += row[k]
        if total > 0:
            break
    keep_floor(belief[first * h : end * h], h)
