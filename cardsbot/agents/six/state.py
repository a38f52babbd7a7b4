"""What a six-card bot remembers, and the tables that it computes once for a board.

Notation for the whole package: P places, D descriptions of places, 52 cards and 32 runs. A *run*
is six consecutive cards of a suit. A set of cards, or of runs, is the bits of one integer. A
message is three integers: its act, its description (or NONE) and the set of cards that it names.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.routes import APART, Sheet, Terrain, make_sheet, survey
from cardsbot.agents.six.params import PARAMS, SixParams
from cardsbot.base.jit import helper
from cardsbot.tasks.six.cards import N_CARDS, N_RUNS, RUNS, as_bits
from cardsbot.tasks.six.game import SixGame

SAMPLES = 256
"""The number of sampled futures that every choice is averaged over."""
CANDIDATES = 8
"""The number of messages whose values are kept, for the viewer."""
ME, PARTNER = 0, 1
NONE = -1
LONG_AGO = -(10**9)
RUN_BITS = np.array([as_bits(run) for run in RUNS])

ACTS = (
    *("", "accept", "reject", "where partner", "suit", "run", "where card", "have", "self"),
    "card",
)
SILENCE, YES, NO, ASK_PARTNER, SUIT, RUN, ASK_CARD, HAVE, SELF_AT, CARD_AT = range(len(ACTS))

_INTEGERS = (
    # The latest observation.
    *("seat", "turn", "place", "moves_left", "hand", "here"),
    # Sets of cards.
    "found",  # It has stood on them.
    "located",  # It holds them, or knows their squares.
    "known",  # Neither player need search for them.
    *("told", "heard"),  # It has reported them; its partner has.
    *("claimed", "partner_claimed"),  # It has said that it holds them; its partner has.
    *("asked", "partner_asked"),  # It has asked about them; its partner has.
    "described",  # What it has said of their places still holds.
    "known_at_routing",  # `known`, when the route was last laid out afresh.
    # The state of the dialogue.
    *("plan", "partner_plan"),  # The set of runs that each has last proposed or accepted.
    *("proposed", "proposed_at"),  # Its proposal, until that has a reply, and its turn.
    "plan_in_doubt",  # Whether the partner may have left `partner_plan`.
    *("owes_reply", "owes_place"),  # Whether a proposal, or "where are you?", awaits its reply.
    *("asked_place", "said_place", "heard_place"),  # Whether these have been said at all.
    *("last_act", "heard_at"),  # Its latest message's act, and the turn of its partner's.
    "chatter",  # By how many the partner's messages have lately outnumbered its silences.
    # Planning.
    "partner_place",  # The likeliest place of the partner.
    *("target", "settled"),  # The likeliest run, and whether the search is over.
    *("has_news", "planned_at", "valued_at"),
    # Walking and waiting.
    *("stepping_to", "came_from"),
    "goal",  # The place that it is committed to reach, or NONE.
    "stale_steps",  # Its steps since it last saw a new place.
    "handling_turns",  # The turns in a row on which it had a card to pick up or drop.
    *("idle_turns", "listening_turns", "is_waiting"),
)
_REALS = (
    "density",  # The share of places that have cards.
    "pace",  # The moves that it takes to find one more card.
    "patience",  # The turns that it stands idle before it doubts the plan.
    "wait_until",  # The last turn on which it leaves the walking to its partner.
    "p_follows",  # The partner would follow a change of plan.
    "p_answers",  # The partner would answer a question.
    *("start_axis", "partner_start_axis"),  # `axis`, where each first said that it was.
    "route_value",  # The discounted weight of the places on its route.
    "turns_to_wait",
    "reachable",  # The share of places that it can still hope to reach.
    "odds_together",  # The odds, from cards that have moved, that the partner is in its part.
)
_BY_CARD = (
    "p_held",  # The partner holds it.
    "p_unreachable",  # It lies in another part of the board.
    "p_mode",  # It lies on its likeliest place.
    "p_partner_found",  # The partner has found it, and said nothing.
    "search_moves",  # The moves that it would take to find, once near.
    "partner_distance",  # From the partner to its likeliest place.
    *("total", "leaving", "arriving"),  # Workspace.
)
_BY_RUN = (
    "credence",  # The factor on `p_feasible` that refusals and long waits have left.
    "p_feasible",  # It can be gathered.
    "run_cost",  # The moves that it would take once all its cards were known.
    "p_run",  # It is the one that will be gathered.
)
VARIABLES = np.dtype(
    [
        ("params", PARAMS),
        *((name, np.int64) for name in _INTEGERS),
        *((name, np.float64) for name in _REALS),
        *((name, np.float64, N_CARDS) for name in _BY_CARD),
        *((name, np.float64, N_RUNS) for name in _BY_RUN),
        ("mode", np.int64, N_CARDS),  # A card's likeliest place.
        ("asked_at", np.int64, N_CARDS),
        ("stop", np.int64, (2, N_CARDS)),  # Where each player must go for a card, or NONE.
        ("extra_moves", np.float64, (2, N_CARDS)),  # What it costs each besides the walk.
        ("hold_value", np.float64, (2, N_CARDS)),  # How likely each is to end up holding it.
        ("reach_value", np.float64, (2, N_CARDS)),  # How much each wants to reach it.
        ("share", np.int64, N_RUNS),  # This player's three cards of a run.
        ("first_card", np.int64, (2, N_RUNS)),  # The card of a run that each would fetch first.
        ("ready", np.float32, (N_RUNS, SAMPLES)),  # The moves until a run's cards are all known.
        ("candidates", np.int64, (CANDIDATES, 3)),  # The messages valued highest, best first,
        ("values", np.float64, CANDIDATES),  # and their values.
        # Workspace.
        ("tours", np.float64, (2, 64)),
        ("tour_starts", np.int64, (2, 64)),
        *((name, np.float32, SAMPLES) for name in ("best", "leads", "shares")),
    ]
)
"""The variables of one player whose size does not depend on the board."""

STATUS, WEIGHT, SOUGHT, PARTNER_AT, DROPPED_AT, NEAR_PATH, CLAIM, _, N_MAPS = range(9)
"""The rows of `PlayerState.maps`.

STATUS is what it has seen of a place. WEIGHT is the value of going there, and SOUGHT the part of
it due to unknown cards. PARTNER_AT and DROPPED_AT are the distributions of the partner's place and
of where it drops a card. NEAR_PATH is how near this player has been, from 0 to 1. `CLAIM + ME` and
`CLAIM + PARTNER` are how far each has said, or implied, that it searches there.
"""
UNSEEN, EMPTY, PILE, VISITED, BLOCKED = range(5)
"""The values of STATUS. A PILE has been seen, and is VISITED once its cards have been read."""


class PlayerState(NamedTuple):
    """All that one player remembers.

    Attributes:
        me: A record of type VARIABLES.
        maps: [N_MAPS, P].
        belief: [P, 52], the probability that a card lies on a place.
        said: [52, P], the likelihood of all that this player has said of where a card lies.
        terrain: The board's distances, with the invisible walls that it has met.
        routes: [2, P + 1], each player's place and then its stops, ending in NONE.
    """

    me: Any
    maps: np.ndarray
    belief: np.ndarray
    said: np.ndarray
    terrain: Terrain
    routes: np.ndarray


class SixTables(NamedTuple):
    """What is computed once for a board.

    Attributes:
        in_sight: [P, offsets], the place seen at each offset, or -1.
        likelihood: [D, P], a literal listener's Pr(description | place).
        sayable: [D, P], whether a description is true of a place, or else the least untrue.
        around: [D, P], how likely a player who is at a description is to search a place.
        axis: [P], from -1 in one half of the board to 1 in the other.
        description_axis: [D], the mean of `axis` where a description is said.
        messages: [heard, 3], the message that each value of `heard` stands for.
        quantiles: [52, SAMPLES], when a card is found in each sample, from 0 to 1.
        sheet: The route planner's workspace.
    """

    in_sight: np.ndarray
    likelihood: np.ndarray
    sayable: np.ndarray
    around: np.ndarray
    axis: np.ndarray
    description_axis: np.ndarray
    messages: np.ndarray
    quantiles: np.ndarray
    sheet: Sheet


def make_tables(game: SixGame, params: SixParams) -> tuple[SixTables, Terrain]:
    """Compute a board's tables.

    Args:
        game: The game as players see it, without its invisible walls.
        params: The parameters of the bot that will use them.

    Returns:
        The tables, and the distances on the board.
    """
    terrain, likelihood = survey(game), game.likelihood(params.noise)
    reach = math.sqrt(game.n_places) / params.areas_across
    around = likelihood**2 @ np.exp(-terrain.distances / reach)
    # The axis joins the two places that are farthest apart.
    distances = np.where(terrain.distances < APART, terrain.distances, 0)
    one, other = np.unravel_index(distances.argmax(), distances.shape)
    along = distances[one] - distances[other]
    axis = np.tanh((along - np.median(along)) / params.border_moves)
    messages = [(SILENCE, NONE, 0)] + [
        (ACTS.index(about), NONE if meaning is None else meaning, as_bits(cards))
        for about, meaning, cards in game.utterances
    ]
    # A Latin hypercube: each card has every quantile once.
    quantiles = np.tile((np.arange(SAMPLES, dtype=np.float32) + 0.5) / SAMPLES, (N_CARDS, 1))
    tables = SixTables(
        game.in_sight.copy(),
        likelihood,
        game.truths | (likelihood == likelihood.max(axis=0)),
        around / around.max(axis=1, keepdims=True),
        axis,
        likelihood**2 @ axis / (likelihood**2).sum(axis=1),
        np.array(messages),
        np.random.default_rng(0).permuted(quantiles, axis=1),
        make_sheet(game.n_places),
    )
    return tables, terrain


def initial_variables(game: SixGame, params: SixParams) -> np.ndarray:
    """Return the variables that a game begins with, as an array of one record.

    Args:
        game: The game as players see it.
        params: The bot's parameters.
    """
    me, places = np.zeros(1, VARIABLES), game.n_places
    me["params"] = tuple(vars(params).values())
    me["density"] = -math.expm1(-N_CARDS / places)
    me["pace"] = params.moves_per_place * places / N_CARDS
    me["patience"] = params.patience_turns + params.patience_per_width * math.sqrt(places)
    me["wait_until"] = game.max_turns * params.wait_share
    me["p_follows"], me["p_answers"] = params.p_follows, params.p_answers
    me["partner_plan"] = params.convention
    me["has_news"] = me["odds_together"] = me["credence"] = 1
    me["stepping_to"] = me["goal"] = me["came_from"] = me["valued_at"] = NONE
    me["heard_at"] = me["asked_at"] = LONG_AGO
    return me


@helper
def has(bits: int, member: int) -> bool:
    """Whether a set, given as bits, has a member."""
    return bits >> member & 1 == 1


@helper
def count(bits: int) -> int:
    """The size of a set that is given as bits."""
    members = 0
    while bits:
        bits, members = bits & (bits - 1), members + 1
    return members


@helper
def lowest(bits: int) -> int:
    """The lowest member of a set that is given as bits, and is not empty."""
    return count((bits & -bits) - 1)


@helper
def cards_of(runs: int) -> int:
    """The set of the cards that are in any of a set of runs."""
    cards = 0
    for run in range(N_RUNS):
        cards |= RUN_BITS[run] * has(runs, run)
    return cards


@helper
def runs_within(cards: int) -> int:
    """The set of the runs that lie wholly within a set of cards."""
    runs = 0
    for run in range(N_RUNS):
        runs |= (RUN_BITS[run] & ~cards == 0) << run
    return runs


@helper
def sample_mean(samples: np.ndarray) -> float:
    """The mean of SAMPLES numbers, which are overwritten. The order of sums lets it vectorise."""
    for sample in range(SAMPLES - 16):
        samples[sample + 16] += samples[sample]
    total = 0.0
    for sample in range(SAMPLES - 16, SAMPLES):
        total += samples[sample]
    return total / SAMPLES
