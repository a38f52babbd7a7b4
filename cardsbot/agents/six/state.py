"""What a six-card bot remembers, and the tables that it computes once for a board.

Notation for the whole package: P places, D descriptions of places, 52 cards and 32 runs. A *run*
is six consecutive cards of a suit. A set of cards, or of runs, is the bits of one integer. A
message is three integers: its act, its description (or NONE) and the set of cards that it names.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.search.routes import (
    UNREACHABLE,
    DistanceTables,
    Workspace,
    distance_tables,
    make_workspace,
)
from cardsbot.agents.six.params import PARAMS, SixParams
from cardsbot.base.jit import helper
from cardsbot.game.messages import CardsMessage
from cardsbot.tasks.six.cards import N_CARDS, N_RUNS, RUNS, SUITS, as_bits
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
    *("yes", "no", "dont_know", "suit", "run", "i_search", "you_search"),
    *("ask_partner", "ask_card", "ask_if", "ask_hand"),
    *("self_at", "card_at", "card_not_at", "found", "have", "need", "lack"),
)
"""The grammar's dialogue acts, in the order of their numbers here."""
YES, NO, DONT_KNOW, SUIT, RUN, I_SEARCH, YOU_SEARCH = range(7)
ASK_PARTNER, ASK_CARD, ASK_IF, ASK_HAND = range(7, 11)
SELF_AT, CARD_AT, CARD_NOT_AT, FOUND, HAVE, NEED, LACK = range(11, len(ACTS))
ASK_OTHER, AFFIRM, DENY, ACKNOWLEDGE = range(len(ACTS), len(ACTS) + 4)
"""A question that was not understood; and "yes", "no" and "ok" that are not about a run."""
MAILBOX = 32
"""The most messages that are read or said in one turn, and the most that await an answer."""

Message = tuple[int, int, int]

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
    "agreed_suit",  # The runs of the suit that it has agreed to keep to, if any.
    "owes_reply",  # Whether the partner's proposal awaits its reply.
    *("unanswered", "question_at"),  # The cards of its open questions, and the turn of the last.
    "topic",  # The card that "it" stands for, as a set.
    "asks_hand",  # Whether it wants to know what the partner holds.
    "doubts",  # How often it has run out of patience.
    "partner_volunteers",  # Whether the partner has ever given news unasked.
    "n_given",  # The game's own meanings come first among the descriptions,
    "n_worded",  # and those of single squares, by row and column, from here on.
    "n_sayable",  # It uses only the descriptions before this one.
    *("n_heard", "n_said", "n_questions"),  # The rows in use of `inbox`, `outbox` and `questions`.
    *("asked_place", "said_place", "heard_place"),  # Whether these have been said at all.
    *("last_act", "heard_at"),  # Its latest message's act, and the turn of its partner's.
    "chatter",  # By how many the partner's messages have lately outnumbered its silences.
    # Planning.
    "partner_place",  # The likeliest place of the partner.
    *("target", "settled"),  # The likeliest run, and whether the search is over.
    *("has_news", "planned_at", "valued_at"),
    # Walking and waiting.
    *("stepping_to", "came_from"),
    *("bumped_into", "bumps"),  # The place that it last failed to step on, and how often running.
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
    "half_preference",  # As the parameter, until the search is divided in words.
    "channel_noise",  # The probability that a message is garbled.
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
        # This turn's messages of the partner's and of its own, and those that await an answer.
        *((name, np.int64, (MAILBOX, 3)) for name in ("inbox", "outbox", "questions")),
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
        used: [53, D], whether it has said a description of a card there, or last of itself.
        paths: The board's distances, with the invisible walls that it has met.
        routes: [2, P + 1], each player's place and then its stops, ending in NONE.
    """

    me: Any
    maps: np.ndarray
    belief: np.ndarray
    said: np.ndarray
    used: np.ndarray
    paths: DistanceTables
    routes: np.ndarray


class SixTables(NamedTuple):
    """What is computed once for a board.

    Attributes:
        in_sight: [P, offsets], the place seen at each offset, or -1.
        likelihood: [D, P], a literal listener's Pr(description | place).
        understood: [D, P], the likelihood that it expects of its partner. In open talk that is
            flat over the places that the plain words cover, since a stranger may know no more.
        true: [D, P], whether a description's plain words are true of a place.
        sayable: [D, P], the same, less the words that people do not use for the place.
        wordiness: [D], the cost of a description's length, in places searched.
        around: [D, P], how likely a player who is at a description is to search a place.
        axis: [P], from -1 in one half of the board to 1 in the other.
        description_axis: [D], the mean of `axis` where a description is said.
        messages: [heard, 3], the message that each value of `heard` stands for in fixed talk.
        prices: [heard], what each of those costs to say, in moves. Empty if all cost the same.
        quantiles: [52, SAMPLES], when a card is found in each sample, from 0 to 1.
        workspace: The route planner's workspace.
    """

    in_sight: np.ndarray
    likelihood: np.ndarray
    understood: np.ndarray
    true: np.ndarray
    sayable: np.ndarray
    wordiness: np.ndarray
    around: np.ndarray
    axis: np.ndarray
    description_axis: np.ndarray
    messages: np.ndarray
    prices: np.ndarray
    quantiles: np.ndarray
    workspace: Workspace


def encode(message: CardsMessage) -> Message:
    """Return a message of the game's as three integers."""
    description = NONE if message.meaning is None else message.meaning
    return ACTS.index(message.act), description, as_bits(message.cards)


def _descriptions(game: SixGame, params: SixParams) -> tuple[np.ndarray, np.ndarray]:
    """The tables `likelihood` and `sayable`."""
    likelihood, n_given = game.likelihood(params.noise), len(game.messages)
    true = game.description_truths[: None if params.open_talk else n_given].copy()
    # Of the words that are true, it uses those that people also use for the place, if any.
    usual = true[:n_given] & game.truths
    true[:n_given] = np.where(usual.any(axis=0), usual, true[:n_given])
    if params.open_talk:
        finer = game.description_meanings[n_given:]
        finer = (1 - params.noise) * finer / finer.max(axis=1, keepdims=True) + params.noise
        likelihood = np.vstack([likelihood, finer])
    # With a user's own meanings, no word may be true of a place. Then it uses the likeliest.
    unnamed = ~true[:n_given].any(axis=0)
    true[:n_given] |= unnamed & (likelihood[:n_given] == likelihood[:n_given].max(axis=0))
    return likelihood, true


def make_tables(
    game: SixGame, params: SixParams, prices: np.ndarray
) -> tuple[SixTables, DistanceTables]:
    """Compute a board's tables.

    Args:
        game: The game as players see it, without its invisible walls.
        params: The parameters of the bot that will use them.
        prices: As in `SixTables`.

    Returns:
        The tables, and the distances on the board.
    """
    tables, paths = _shared_tables(game, params)
    return tables._replace(prices=prices, workspace=make_workspace(game.n_places)), paths


@functools.lru_cache(4)
def _shared_tables(game: SixGame, params: SixParams) -> tuple[SixTables, DistanceTables]:
    """All but the prices and the workspace. No bot changes these, so many can share one copy."""
    paths, (likelihood, sayable) = distance_tables(game), _descriptions(game, params)
    true = game.description_truths[: len(sayable)].copy()
    words = [len(game.places.phrase(each).split()) for each in range(len(sayable))]
    reach = math.sqrt(game.n_places) / params.areas_across
    around = likelihood**2 @ np.exp(-paths.distances / reach)
    # The axis joins the two places that are farthest apart.
    distances = np.where(paths.distances < UNREACHABLE, paths.distances, 0)
    one, other = np.unravel_index(distances.argmax(), distances.shape)
    along = distances[one] - distances[other]
    axis = np.tanh((along - np.median(along)) / params.border_moves)
    fixed = range(1, game.message_table.starts[len(game.fixed_kinds)])
    messages = [(NONE, NONE, 0), *(encode(game.read(heard)) for heard in fixed)]
    # A Latin hypercube: each card has every quantile once.
    quantiles = np.tile((np.arange(SAMPLES, dtype=np.float32) + 0.5) / SAMPLES, (N_CARDS, 1))
    tables = SixTables(
        game.in_sight.copy(),
        likelihood,
        np.where(true | sayable, 1, params.noise) if params.open_talk else likelihood,
        true,
        sayable,
        np.array(words, float) * params.places_per_word * params.open_talk,
        around / around.max(axis=1, keepdims=True),
        axis,
        likelihood**2 @ axis / (likelihood**2).sum(axis=1),
        np.array(messages),
        np.empty(0),
        np.random.default_rng(0).permuted(quantiles, axis=1),
        make_workspace(game.n_places),
    )
    return tables, paths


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
    me["half_preference"], me["channel_noise"] = params.half_preference, game.channel.noise
    me["n_given"], me["n_worded"] = len(game.messages), game.places.n_worded
    me["n_sayable"] = me["n_worded" if params.open_talk else "n_given"]
    me["partner_plan"] = params.convention
    me["has_news"] = me["odds_together"] = me["credence"] = 1
    me["stepping_to"] = me["goal"] = me["came_from"] = me["valued_at"] = NONE
    me["heard_at"] = me["asked_at"] = me["question_at"] = LONG_AGO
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
    while runs:
        cards, runs = cards | RUN_BITS[lowest(runs)], runs & (runs - 1)
    return cards


@helper
def runs_within(cards: int) -> int:
    """The set of the runs that lie wholly within a set of cards."""
    runs = 0
    for run in range(N_RUNS):
        runs |= (RUN_BITS[run] & ~cards == 0) << run
    return runs


@helper
def suit_of(runs: int) -> int:
    """The set of all the runs in the suit of a set's lowest run."""
    in_suit = N_RUNS // len(SUITS)
    return ((1 << in_suit) - 1) << lowest(runs) // in_suit * in_suit


@helper
def read_row(rows: np.ndarray, row: int) -> Message:
    """The message in a row of a table."""
    return rows[row, 0], rows[row, 1], rows[row, 2]


@helper
def write_row(rows: np.ndarray, row: int, message: Message) -> None:
    """Put a message in a row of a table."""
    rows[row, 0], rows[row, 1], rows[row, 2] = message


@helper
def sample_mean(samples: np.ndarray) -> float:
    """The mean of SAMPLES numbers, which are overwritten. The order of sums lets it vectorise."""
    for sample in range(SAMPLES - 16):
        samples[sample + 16] += samples[sample]
    total = 0.0
    for sample in range(SAMPLES - 16, SAMPLES):
        total += samples[sample]
    return total / SAMPLES
