"""Planning online: an exact belief about the card, and a route that is planned again on news.

The belief has two numbers for each place: the card is there and the partner is a stranger, whose
messages are read literally; or it is there and the partner is of the bot's own kind, whose
messages are read by what it would say. Only PragmaticBot gives the second any weight.
"""

import copy
from typing import NamedTuple

import numpy as np

from cardsbot.agents.beliefs import keep_floor
from cardsbot.agents.compiled import decide, start
from cardsbot.agents.routes import (
    APART,
    Sheet,
    Terrain,
    anneal,
    make_sheet,
    start_greedily,
    step_toward,
)
from cardsbot.base.jit import as_int, helper, implements
from cardsbot.game.rules import HEARD, PLACE, TURN
from cardsbot.tasks.ace.rules import CARD_HERE

_STRANGER, _KIN = range(2)
_SEAT, _ROLE, _LENGTH, _NEXT, _SAID, _HEARD, _PAUSED, _IDLE, _NEWS, _LATE, _SPOKE = range(11)
_TRUST, _NOISE, _PATIENCE = range(3)
_TRIES = 60
"""The exchanges tried for each weighty place of a new route; fewer past 200 places."""
_SPENT = 0.02
"""A route is planned again when only this share of the weight that it was made for is left."""


class Prepared(NamedTuple):
    """All that a bot works out before the game. Most bots have one role, and PragmaticBot two."""

    distances: np.ndarray
    near: np.ndarray
    next_place: np.ndarray
    pause: np.ndarray
    """The fields of a `Terrain`."""
    likelihood: np.ndarray
    shares: np.ndarray
    """`[role, p]` is the weight that the role gives a place until it hears of the card."""
    opening: np.ndarray
    """`[p]` is the opening whose start is nearest."""
    sizes: np.ndarray
    routes: np.ndarray
    found: np.ndarray
    """The fields of `Openings`, the last two by role."""
    runs: np.ndarray
    """`[role, p]` has the messages to say on finding the card at p, ended by -1."""
    greeting: np.ndarray
    """`[seat, p]` is the meaning with which to say where one starts, or -1."""
    crossed: np.ndarray
    """`[seat, m]` is whether a partner that is at m is on this seat's side."""
    settings: np.ndarray
    """The trust that the partner is of one's own kind, the noise, and the patience."""


class Router(NamedTuple):
    prepared: Prepared
    memory: np.ndarray
    beliefs: np.ndarray
    weights: np.ndarray
    """By slot: the weights that its route was planned for, 0 where it has searched since."""
    unspent: np.ndarray
    routes: np.ndarray
    sheet: Sheet

    def __deepcopy__(self, memo: dict[int, object]) -> "Router":
        return Router(self.prepared, *copy.deepcopy(self[1:], memo))


def make_router(prepared: Prepared, slots: int) -> Router:
    places = len(prepared.near)
    return Router(
        prepared,
        np.zeros((slots, _SPOKE + 1), np.int64),
        np.zeros((slots, 2 * places)),
        np.zeros((slots, places)),
        np.zeros(slots),
        np.zeros((slots, places + 1), np.int16),
        make_sheet(places),
    )


class Mind(NamedTuple):
    """A slot's memory, for display."""

    belief: np.ndarray
    route: np.ndarray
    """The places that it has yet to search, in order."""
    weights: np.ndarray
    said: np.ndarray
    """The meanings that it has said of the card."""
    done: bool
    """Whether, at the card, it has fallen silent."""


def current_mind(brain: Router, place: int) -> Mind:
    """The first slot's mind."""
    known, memory, weights = brain.prepared, brain.memory[0], brain.weights[0].copy()
    belief = brain.beliefs[0].reshape(-1, 2).sum(axis=1)
    if not (memory[_LENGTH] and belief.any()):  # It has not yet begun to search.
        belief = 1.0 * (known.distances[place] < APART)
    route = brain.routes[0, memory[_NEXT] : memory[_LENGTH]]
    run = known.runs[memory[_ROLE], place, : memory[_SAID]]
    done = bool((run < 0).any())
    return Mind(belief / belief.sum(), route[weights[route] > 0], weights, run[run >= 0], done)


@implements(start, Router)
def _start(brain: Router, slot: int, seat: int, key: int) -> None:
    memory = brain.memory[slot]
    for field in range(len(memory)):
        memory[field] = 0
    memory[_SEAT], memory[_ROLE] = seat, seat % len(brain.prepared.shares)


@implements(decide, Router)
def _decide(brain: Router, slot: int, seen: np.ndarray) -> int:
    place, card_here, heard, turn = seen[PLACE], seen[CARD_HERE], seen[HEARD], seen[TURN]
    known, memory, weights = brain.prepared, brain.memory[slot], brain.weights[slot]
    terrain = Terrain(known.distances, known.near, known.next_place, known.pause[0])
    meanings, first_message = len(known.likelihood), known.next_place.shape[1]
    if card_here:
        meaning = known.runs[memory[_ROLE], place, min(memory[_SAID], known.runs.shape[2] - 1)]
        memory[_SAID] += 1
        return first_message + meaning if meaning >= 0 else 0

    if turn == 0 and known.greeting[memory[_SEAT], place] >= 0:
        memory[_SPOKE] = 1
        return first_message + meanings + known.greeting[memory[_SEAT], place]
    if turn == 1 and heard > meanings:
        memory[_LATE] = 1
        if memory[_SPOKE] and known.crossed[memory[_SEAT], heard - meanings - 1]:
            memory[_ROLE] = 1 - memory[_ROLE]
    if not memory[_LENGTH]:
        _open(brain, slot, place)
    memory[_IDLE] += 1
    if weights[place] > 0 and (memory[_PAUSED] or not terrain.pause):
        brain.unspent[slot] -= weights[place]
        weights[place] = brain.beliefs[slot, 2 * place] = brain.beliefs[slot, 2 * place + 1] = 0.0
        memory[_IDLE] = 0
    _listen(brain, slot, heard - 1 if heard <= meanings else -1, turn)

    # Messages that keep a bot from reaching anywhere new must wait until it has.
    heeds = memory[_NEWS] != 0 and memory[_IDLE] <= known.settings[_PATIENCE]
    if heeds or brain.unspent[slot] < _SPENT:
        _plan(brain, slot, terrain, place)
    route = brain.routes[slot]
    while memory[_NEXT] < memory[_LENGTH] and weights[route[memory[_NEXT]]] == 0:
        memory[_NEXT] += 1
    if memory[_NEXT] == memory[_LENGTH]:
        memory[_LENGTH] = 0  # Every place is ruled out, which cannot be: begin again.
        return 0
    action = step_toward(terrain, place, as_int(route[memory[_NEXT]]), weights)
    memory[_PAUSED] = action == 0
    return action


@helper
def _open(brain: Router, slot: int, place: int) -> None:
    """Take up the prior, and the opening from the nearest start that has one."""
    known, memory, route = brain.prepared, brain.memory[slot], brain.routes[slot]
    opening, belief, weights = known.opening[place], brain.beliefs[slot], brain.weights[slot]
    book, length, total = known.routes[memory[_ROLE], opening], 1, 0.0
    for each in range(len(weights)):
        weights[each] = belief[2 * each + _STRANGER] = belief[2 * each + _KIN] = 0.0
    for each in book[known.pause[0] : known.sizes[opening]]:
        belief[2 * each + _STRANGER] = 1 - known.settings[_TRUST]
        belief[2 * each + _KIN] = known.settings[_TRUST]
        weights[each], route[length] = known.shares[memory[_ROLE], each], each
        length += 1
        total += weights[each] if each != place or known.pause[0] else 0
    for each in route[1:length]:
        weights[each] /= total + (total == 0)
    memory[_LENGTH], memory[_NEXT], memory[_PAUSED], memory[_NEWS] = length, 1, 0, book[0] != place
    brain.unspent[slot] = 1.0 + (0.0 if known.pause[0] else weights[place])


@helper
def _listen(brain: Router, slot: int, meaning: int, turn: int) -> None:
    """Bayes' rule for a message about the card, or for the silence that ends a run of them."""
    known, memory, belief = brain.prepared, brain.memory[slot], brain.beliefs[slot]
    trust, noise, count = known.settings[_TRUST], known.settings[_NOISE], memory[_HEARD]
    other, in_run = (memory[_ROLE] + 1) % len(known.shares), count >= 0
    if meaning < 0 and not (trust and count > 0):
        return
    if trust and count == 0:
        _weigh_timing(brain, slot, other, turn - 1 - memory[_LATE])
    for place in range(len(known.near)):
        if meaning >= 0:
            belief[2 * place + _STRANGER] *= known.likelihood[meaning, place]
        expected = (
            in_run and known.runs[other, place, min(count, known.runs.shape[2] - 1)] == meaning
        )
        belief[2 * place + _KIN] *= (1 - noise) * expected + noise / len(known.likelihood)
    keep_floor(belief, 2)
    memory[_HEARD], memory[_NEWS] = count + 1 if in_run and meaning >= 0 else -1, 1


@helper
def _weigh_timing(brain: Router, slot: int, role: int, turn: int) -> None:
    """A partner of one's own kind speaks as soon as it finds the card, so it got there just now."""
    found, belief, odds = brain.prepared.found[role], brain.beliefs[slot], brain.sheet.left
    places, before, after = len(odds), 0.0, 0.0
    slack = 0 if len(found) == places else places // len(found)
    for place in range(places):
        odds[place] = 0.002 * len(found)
    for opening in range(len(found)):
        for place in range(places):
            odds[place] += (abs(found[opening, place] - turn) <= slack) * places / 20
    for place in range(places):
        before += belief[2 * place + _KIN]
        after += belief[2 * place + _KIN] * odds[place]
    for place in range(places):
        if after > 0:
            belief[2 * place + _KIN] *= odds[place] * before / after


@helper
def _plan(brain: Router, slot: int, terrain: Terrain, place: int) -> None:
    memory, route, weights = brain.memory[slot], brain.routes[slot], brain.weights[slot]
    belief, length, total = brain.beliefs[slot], 1, 0.0
    for each in route[1 : memory[_LENGTH]]:
        if weights[each] > 0:
            if memory[_HEARD]:
                weights[each] = belief[2 * each + _STRANGER] + belief[2 * each + _KIN]
            route[length], length, total = each, length + 1, total + weights[each]
    for each in route[1:length]:
        weights[each] /= total
    route[0], brain.unspent[slot] = place, 1.0
    memory[_LENGTH], memory[_NEXT], memory[_NEWS] = length, 1, 0
    start_greedily(terrain, route[:length], weights, brain.sheet)
    tries = min(_TRIES, 1 + 200 * _TRIES // length)
    anneal(terrain, route[:length], weights, tries, 0.0, as_int(0), brain.sheet)
