"""The belief update of a bot that follows a solved POMDP.

In the notation of `models`, the belief b is over the hidden part s = (c, h) of the state. After
the bot's action a and its observation o, with T the partner's transitions,

    b'(s') is proportional to  Pr(o | s') sum_s b(s) T[a](s, s'),

where Pr(o | s') is 0 for a card that a search has ruled out, and has the factor
Pr(m | c) speech_rate(h) if the bot hears "the card is at m". Silence is no evidence. Two rules keep
a misled bot going: an impossible observation resets b to the prior, and after P turns without
searching a new place, messages are ignored until it has.

If the partner has one speech rate in all the states in which it is still searching, no observation
tells those states apart. After t turns on which the bot was silent, whatever it has heard,

    b(c, h) = b(c, searching) f[t](c, h)

in those states, where f[t] is known before the game. So the belief is *lumped*: it has two entries
for each card, the partner searching and the partner at the card, in place of P^2 + 1. It is
written out by that equation when the bot finds the card. If the bot speaks first, or anything else
does not fit, the game's turns are taken in again without lumping.
"""

from typing import NamedTuple

import numpy as np

from cardsbot.agents.beliefs import bayes_update, normalise
from cardsbot.agents.pomdp.solved import LUMPED_TURNS, Solved
from cardsbot.base.jit import as_int, helper
from cardsbot.solvers.alpha_vectors import NEGLIGIBLE

NO_ACTION = 1023
"""Stands for the action before the first observation."""
DOES_NOT_FIT = -1
_FAINT = 1e20 * NEGLIGIBLE
"""A lumped weight below this may hold states that are to be dropped as negligible."""

_PROGRESS = np.dtype(
    [
        ("is_lumped", np.int64),
        ("silent_turns", np.int64),  # The t of f[t], while the belief is lumped.
        ("searched", np.int64),  # A bit for each place.
        ("idle", np.int64),  # The turns since it last searched a new place.
    ]
)


class Filter(NamedTuple):
    """The beliefs of some slots.

    Attributes:
        progress: `[slot]` is a record of `_PROGRESS`.
        lumped: `[slot, 2 * card + k]` is the belief while it is lumped; k is 1 for "at the card".
        beliefs: `[slot, hidden]` is the belief otherwise.
        lumped_prior, lumped_likelihood: The model's, for a lumped belief.
        before: Workspace.
    """

    progress: np.ndarray
    lumped: np.ndarray
    beliefs: np.ndarray
    lumped_prior: np.ndarray
    lumped_likelihood: np.ndarray
    before: np.ndarray


def make_filter(solved: Solved, slots: int) -> Filter:
    """Return room for the beliefs of so many slots."""
    places, h = solved.prior.shape
    likelihood = solved.likelihood.reshape(-1, places, h)[:, :, [0, -1]]
    return Filter(
        np.zeros(slots, _PROGRESS),
        np.zeros((slots, 2 * places)),
        np.zeros((slots, places * h)),
        np.tile([1.0, 0.0], (places, 1)),
        np.ascontiguousarray(likelihood.reshape(-1, 2 * places)),
        np.zeros(places * h),
    )


@helper
def clear(state: Filter, slot: int, lumped: int) -> None:
    """Get a slot ready for a game's first turn, with its belief lumped or not."""
    me = state.progress[slot]
    me.is_lumped, me.silent_turns, me.searched, me.idle = lumped, 0, 0, 0


@helper
def update(
    solved: Solved, state: Filter, slot: int, action: int, place: int, found: int, heard: int
) -> int:
    """Apply Bayes' rule to a slot's belief for one turn.

    Args:
        solved, state, slot: Whose belief it is.
        action: The bot's action, or `NO_ACTION`.
        place, found: Where it then stands, and whether it sees the card there.
        heard: 1 + m if it then hears "the card is at m", and else 0.

    Returns:
        `DOES_NOT_FIT` if the belief is lumped and cannot stay so, which spoils it. 1 + t if the
        turn takes it from f[t] to the card, so that it depends only on t and the place. Else 0.
    """
    me, places = state.progress[slot], len(solved.parts)
    me.idle += 1
    if action == 0 and not me.searched >> place & 1:
        me.searched, me.idle = me.searched | 1 << place, 0
    # Messages that keep a bot from searching anywhere new go unheeded until it has.
    if me.idle > places:
        heard = 0

    belief, prior, likelihood = state.beliefs[slot], solved.prior, solved.likelihood
    lumped, arrival = state.lumped[slot], 0
    if me.is_lumped:
        fits = action <= places and me.silent_turns < LUMPED_TURNS - 1
        for card in range(places):
            fits &= not 0 < lumped[2 * card] < _FAINT
        if not (fits or (action == NO_ACTION and not found)):
            return DOES_NOT_FIT
        if found:
            searcher = solved.searcher[me.silent_turns, place]
            for k in range(len(searcher)):
                belief[place * len(searcher) + k] = lumped[2 * place] * searcher[k]
            me.is_lumped, arrival = False, 1 + me.silent_turns
        else:
            belief, prior, likelihood = lumped, state.lumped_prior, state.lumped_likelihood
    h = prior.shape[1]
    # The card never moves, so once it is found only one card's states need any work.
    first, end = (place, place + 1) if found else (0, places)

    # Predict the partner's turn.
    if action == NO_ACTION:
        for hidden in range(len(belief)):
            belief[hidden] = 0.0
    elif me.is_lumped:
        for card in range(places):
            finds = solved.finds[me.silent_turns, card]
            belief[2 * card + 1] += belief[2 * card] * finds
            belief[2 * card] *= 1 - finds
        me.silent_turns += 1
    else:
        matrix = action - places if action > places else 0
        _predict(solved, belief, state.before, matrix, first * h, end * h)

    # Keep the states that agree with what it sees. On the first turn, and after what the model
    # holds impossible, none is left, and it goes back to the prior.
    for from_prior in (False, True):
        any_left = False
        for card in range(first, end):
            row = belief[card * h : (card + 1) * h]
            possible = found > 0 or card != place or action != 0
            if from_prior:
                possible &= solved.parts[card] == solved.parts[place]
            if from_prior or not possible:
                for k in range(h):
                    row[k] = prior[card, k] if possible else 0.0
            if found and h > 1:  # Were the partner at the card too, the game would be over.
                row[h - 1] = 0.0
            for k in range(0 if any_left else h):
                any_left |= row[k] > 0
        if any_left:
            break
        if (me.is_lumped or arrival) and action != NO_ACTION:
            return DOES_NOT_FIT

    if heard:
        bayes_update(belief[first * h : end * h], likelihood[heard - 1, first * h : end * h], h)
    else:
        normalise(belief[first * h : end * h], h)
    return as_int(arrival)


@helper
def _predict(
    solved: Solved, belief: np.ndarray, before: np.ndarray, matrix: int, first: int, end: int
) -> None:
    """Move the states `first:end` by a matrix, 0 for silence or 1 + m, and drop the others."""
    kept, indptr = belief[first:end], solved.indptr[matrix * len(belief) + first :]
    for k in range(len(kept)):
        before[k] = kept[k]
    for hidden in range(len(belief)):
        belief[hidden] = 0.0
    for k in range(len(kept)):
        weight = before[k]
        if weight > NEGLIGIBLE:
            for i in range(indptr[k], indptr[k + 1]):
                belief[solved.indices[i]] += weight * solved.probabilities[i]
