"""What a player of the six-card task keeps in mind. Sets of cards and of runs are bits."""

from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.routes import Sheet, Terrain
from cardsbot.agents.six.settings import USUAL, Scale
from cardsbot.base.jit import helper
from cardsbot.tasks.six.cards import N_CARDS, N_RUNS, RUNS, as_bits

SAMPLES = 256
"""The imagined futures that every choice is averaged over."""
OFFERS = 8
ME, PARTNER = 0, 1
NOWHERE = -1
LONG_AGO = -(10**9)
RUN_BITS = np.array([as_bits(run) for run in RUNS])

_WHOLE = (
    *("seat", "turn", "place", "moves_left", "partner_place"),
    "aim",  # The place that it last tried to step on.
    "goal",  # The place that it is making for come what may, if any.
    "stale",  # Its steps since it last saw a new place, and more for those that turned back.
    "came_from",
    "chatter",  # By how many the partner's messages have lately outnumbered its silences.
    "unsure",  # Whether the partner may no longer be after what it last spoke for.
    "handled",  # The turns in a row on which it had a card to pick up or drop.
    "described",  # The cards that it has said the places of.
    "surveyed",  # The cards that were known when it last laid a route out afresh.
    *("hand", "here"),
    "found",  # The cards that it has ever stood on.
    "exact",  # The cards that it holds, or knows the square of.
    "known",  # The cards that neither player need search for.
    *("told", "heard"),  # The cards that it has spoken of, and that its partner has.
    *("claimed", "partner_claimed"),  # The cards that each has said it holds.
    *("asked", "wanted"),  # The cards that it has asked about, and that its partner has.
    *("mine", "theirs"),  # The runs that each has last spoken for.
    *("offered", "offered_at"),  # Its last proposal.
    *("owes_reply", "owes_place", "asked_place", "placed", "partner_placed", "last_said"),
    *("pursued", "settled"),  # The likeliest run, and whether the search is over.
    *("news", "planned_at", "priced_at", "idle", "resting", "listened", "spoken_to"),
)
_REAL = (
    "heed",  # How likely the partner is to follow a change of plan.
    "talks",  # How likely it is to answer.
    *("bearing", "partner_bearing"),  # The lean of where each first said that it was.
    "promise",  # How much of what it seeks its route reaches soon.
    "rest",  # The turns that it means to leave to its partner.
    "reachable",  # The share of places that it can still hope to reach.
    "met",  # The odds, from things moved, that the partner is in its part of the board.
)
_BY_CARD = (
    "held",  # How likely the partner is to hold it.
    "away",  # How likely it is to lie out of reach.
    "sure",  # How likely it is to lie on its likeliest place.
    "fuss",  # The moves that it would take to find, once near.
    "partner_far",  # How far the partner is from its likeliest place.
    "partner_found",  # How likely the partner is to have found it, and said nothing.
    *("total", "leaving", "arriving"),  # Working space.
)
_BY_RUN = (
    "doubt",  # What refusals and long waits have left of its chance of being possible.
    "possible",
    "cost",  # The moves that it would take once all its cards were known.
    "chance",  # How likely it is to be the one gathered.
)
MIND = np.dtype(
    [
        *((name, np.float64) for name in (*USUAL, *Scale._fields, *_REAL)),
        *((name, np.int64) for name in _WHOLE),
        *((name, np.float64, N_CARDS) for name in _BY_CARD),
        *((name, np.float64, N_RUNS) for name in _BY_RUN),
        ("spot", np.int64, N_CARDS),  # A card's likeliest place.
        ("asked_at", np.int64, N_CARDS),
        ("stop", np.int64, (2, N_CARDS)),  # Where each player must go for a card, if anywhere.
        ("extra", np.float64, (2, N_CARDS)),  # What it costs each besides the walk.
        ("worth", np.float64, (2, N_CARDS)),  # How likely each is to end up holding it.
        ("need", np.float64, (2, N_CARDS)),  # How much each wants to reach it.
        ("take", np.int64, N_RUNS),  # My three cards of a run.
        ("first", np.int64, (2, N_RUNS)),  # The card of a run that each would fetch first.
        ("tours", np.float64, (2, 64)),
        ("tour_starts", np.int64, (2, 64)),
        ("ready", np.float32, (N_RUNS, SAMPLES)),  # The moves until a run's cards are all known.
        ("best", np.float32, SAMPLES),
        ("shares", np.float32, SAMPLES),
        ("sums", np.float32, SAMPLES),
        ("offers", np.int64, OFFERS),  # The messages that it priced highest this turn.
        ("prices", np.float64, OFFERS),
    ]
)

STATE, WEIGHT, WHERE, LANDING, NEARBY, SOUGHT, CLAIM, _, LAYERS = range(9)
"""The maps of a mind. WHERE is the partner, LANDING where it drops cards, and NEARBY where this
player has been. `CLAIM + ME` and `CLAIM + PARTNER` are where each has let on that it searches."""
UNSEEN, EMPTY, PILE, VISITED, BLOCKED = range(5)


class Ground(NamedTuple):
    """What is worked out once a board."""

    terrain: Terrain
    in_sight: np.ndarray
    likelihood: np.ndarray
    sayable: np.ndarray
    """`[m, p]` is whether m is true of p, or else the least untrue."""
    around: np.ndarray
    """`[m, p]` is how likely a player who is at m is to search p."""
    lean: np.ndarray
    """`[p]` runs from -1 at one end of the board to 1 at the other."""
    bearings: np.ndarray
    """`[m]` is the mean lean of where m is said."""
    named: np.ndarray
    """`[action]` is the set of cards that a message names."""
    luck: np.ndarray
    """`[card, sample]` is its rank, from 0 to 1, in the order of being found."""
    sheet: Sheet


class Head(NamedTuple):
    """One player's memory."""

    me: Any
    """A record of type MIND."""
    maps: np.ndarray
    belief: np.ndarray
    """`[p, card]` is how likely a card is to lie on p."""
    shown: np.ndarray
    """`[card, p]` is the likelihood of all that this player has said of where a card lies."""
    terrain: Terrain
    """The board, with the invisible walls that it has met."""
    route: np.ndarray


@helper
def has(bits: int, member: int) -> bool:
    return bits >> member & 1 == 1


@helper
def count(bits: int) -> int:
    members = 0
    while bits:
        bits, members = bits & (bits - 1), members + 1
    return members


@helper
def mean(samples: np.ndarray) -> float:
    """The mean of a number for each imagined future, which are overwritten."""
    for sample in range(SAMPLES - 16):
        samples[sample + 16] += samples[sample]
    total = 0.0
    for sample in range(SAMPLES - 16, SAMPLES):
        total += samples[sample]
    return total / SAMPLES


@helper
def lowest(bits: int) -> int:
    return count((bits & -bits) - 1)
