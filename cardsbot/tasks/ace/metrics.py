"""Grice's maxims in the search for the ace: how true and how informative each seat's messages are.

A message's bits are log2 b'(p) - log2 b(p), where p is the place that it is about, and b and b' are
a literal listener's beliefs before and after it. Fixed talk is counted by compiled code. In open
talk, truth is by the geometry of the plain words, and no one listener's model gives bits.
"""

import math
from typing import NamedTuple

import numpy as np

from cardsbot.agents.beliefs import bayes_update
from cardsbot.agents.loop import LOG_ACTION, LOG_CARD_HERE, LOG_HEARD, LOG_PLACE
from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.game import Record, deals
from cardsbot.game.metrics import Maxim, Maxims
from cardsbot.game.rules import PLACE, TURNS
from cardsbot.sims import maxims
from cardsbot.sims.tables import Played
from cardsbot.tasks.ace.rules import CARD_HERE

LEAST_BITS = 0.01
"""A message that conveys less than this adds nothing."""

_COUNTS = (
    *("compared", "on_card", "on_self", "spoke", "true_card", "true_self", "true_first"),
    *("found_first", "told", "repeated", "bits", "informative"),
)
SAID, ON_CARD, ON_SELF, SPOKE, TRUE_CARD, TRUE_SELF, TRUE_FIRST = range(7)
FOUND_FIRST, TOLD, REPEATED, BITS, INFORMATIVE = range(7, len(_COUNTS))
"""The fields of a tally, which is of one seat in one game."""


def count(played: Played) -> dict[str, np.ndarray]:
    """Return each count that the measures need, as `[game, seat]`."""
    game, tallies = played.game, np.zeros((len(played.table), 2, len(_COUNTS)))
    if game.talk == "open":
        for record, tally in zip(played.records, tallies, strict=True):
            _tally_open_talk(record, tally)
        counts = {_COUNTS[field]: tallies[..., field] for field in range(ON_CARD, REPEATED)}
    else:
        room = np.empty((2, game.n_places)), np.empty(2 * len(game.messages), np.int64)
        tables = game.parts, game.truths.copy(), game.likelihood()
        judge = Judge(game.n_moves, game.has_regions, *tables, *room)
        bounds = np.append(0, played.outcomes[:, TURNS].cumsum())
        _tally(judge, played.log, bounds, played.table[:, deals.CARD].copy(), tallies)
        counts = dict(zip(_COUNTS, np.moveaxis(tallies, 2, 0), strict=True))
        counts["idle"] = counts["compared"] - counts["informative"]
    claims, true = counts["on_card"] + counts["on_self"], counts["true_card"] + counts["true_self"]
    return counts | {"claims": claims, "true": true}


def _quality(name: str, count: str, heading: str, note: str) -> Maxim:
    return Maxim(name, name, count, "Quality", heading, note, share=True)


MAXIMS = Maxims(
    (
        _quality("true", "claims", "true", "of the claims about a place, those that were true."),
        _quality("true_card", "on_card", "true: card", "the same, of those about the card."),
        _quality("true_self", "on_self", "true: self", "the same, of those about the speaker."),
        _quality("true_first", "spoke", "true: first", "the same, of a seat's first in each game."),
        _quality(
            "told",
            "found_first",
            "told",
            "of the games in which a seat found the card first, those it spoke in.",
        ),
        maxims.MESSAGES,
        Maxim(
            "bits",
            "bits",
            "compared",
            "Quantity",
            note="what a message tells a literal listener in the partner's place.",
        ),
        Maxim(
            "idle",
            "idle",
            "compared",
            "Quantity",
            note="messages that tell that listener nothing, or mislead it.",
            share=True,
        ),
        maxims.REPEATED,
        maxims.ANSWERED,
        maxims.SAVED,
        maxims.SAVED_GAME,
    ),
    count,
)


def _tally_open_talk(record: Record, out: np.ndarray) -> None:
    """Fill in `[seat, field]`. A yes or no to "is it ...?" is a claim about the card."""
    truths, card = record.game.description_truths, record.deal[deals.CARD]
    knows = np.maximum.accumulate(record.states[:-1, :2, CARD_HERE]).astype(bool)
    out[:, FOUND_FIRST] = (knows & ~knows[:, ::-1]).any(axis=0)
    for turn, seat, messages, question in maxims.speeches(record):
        tally = out[seat]
        if knows[turn, seat] and not knows[turn, 1 - seat]:
            tally[TOLD] = 1
        for message in messages:
            act, meaning = message.act, message.meaning
            if act in ("yes", "no") and question and question.act == "ask_if":
                act, meaning = "card_at" if act == "yes" else "card_not_at", question.meaning
            if act in ("card_at", "card_not_at"):
                true = truths[meaning, card] == (act == "card_at")
            elif act == "self_at":
                true = truths[meaning, record.states[turn, seat, PLACE]]
            elif act == "found":
                true = knows[turn, seat]
            else:
                continue
            if not tally[SPOKE]:
                tally[SPOKE], tally[TRUE_FIRST] = 1, true
            tally[ON_SELF if act == "self_at" else ON_CARD] += 1
            tally[TRUE_SELF if act == "self_at" else TRUE_CARD] += true


class Judge(NamedTuple):
    """A game's meanings, and room to follow one speaker.

    Attributes:
        beliefs: A literal listener's, about the card and about the speaker's place.
        said_of: `[message]` is the place that it was last said of.
    """

    n_moves: int
    must_search: bool
    parts: np.ndarray
    truth: np.ndarray
    likelihood: np.ndarray
    beliefs: np.ndarray
    said_of: np.ndarray


@kernel
def _tally(
    judge: Judge, log: np.ndarray, bounds: np.ndarray, cards: np.ndarray, out: np.ndarray
) -> None:
    for row, card in enumerate(cards):
        turns = log[bounds[row] : bounds[row + 1]]
        for seat in range(2):
            _speak(judge, turns[:, seat], turns[:, 1 - seat], card, out[row, seat])
            _listen(judge, turns[:, seat], turns[:, 1 - seat], card, out[row, seat])


@helper
def _speak(
    judge: Judge, speaker: np.ndarray, hearer: np.ndarray, card: int, out: np.ndarray
) -> None:
    """Count what a seat said."""
    for message in range(len(judge.said_of)):
        judge.said_of[message] = -1
    hearer_knows = 0
    for turn in range(len(speaker)):
        hearer_knows |= hearer[turn, LOG_CARD_HERE]
        if speaker[turn, LOG_CARD_HERE] and not hearer_knows:
            out[FOUND_FIRST] = 1
        message = speaker[turn, LOG_ACTION] - judge.n_moves - 1
        if not 0 <= message < len(judge.said_of):  # A user may have added kinds of message.
            continue
        on_self, meaning = divmod(message, len(judge.truth))
        place = speaker[turn, LOG_PLACE] if on_self else card
        true = judge.truth[meaning, place]
        if not out[SPOKE]:
            out[SPOKE], out[TRUE_FIRST] = 1, true
        if not hearer_knows:
            out[TOLD] = out[FOUND_FIRST]
        out[SAID] += 1
        out[ON_CARD + on_self] += 1
        out[TRUE_CARD + on_self] += true
        out[REPEATED] += judge.said_of[message] == place
        judge.said_of[message] = place


@helper
def _listen(
    judge: Judge, speaker: np.ndarray, hearer: np.ndarray, card: int, out: np.ndarray
) -> None:
    """Count what a literal listener would have learned, had it seen all that the hearer saw."""
    _forget(judge, judge.beliefs[0], card)
    found, may_have_moved = 0, True
    for turn in range(len(hearer)):
        found |= hearer[turn, LOG_CARD_HERE]
        if not found and (not judge.must_search or (turn and not hearer[turn - 1, LOG_ACTION])):
            judge.beliefs[0, hearer[turn, LOG_PLACE]] = 0
        if not 0 < hearer[turn, LOG_HEARD] <= len(judge.said_of):
            may_have_moved = True
            continue
        on_self, meaning = divmod(hearer[turn, LOG_HEARD] - 1, len(judge.truth))
        if on_self and may_have_moved:
            _forget(judge, judge.beliefs[1], card)
            may_have_moved = False
        if on_self or not found:
            place = speaker[turn, LOG_PLACE] if on_self else card
            bits = _learn(judge.beliefs[on_self], judge.likelihood[meaning], place)
            out[BITS] += bits
            out[INFORMATIVE] += bits >= LEAST_BITS


@helper
def _forget(judge: Judge, belief: np.ndarray, card: int) -> None:
    for place, part in enumerate(judge.parts):
        belief[place] = part == judge.parts[card]


@helper
def _learn(belief: np.ndarray, likelihood: np.ndarray, truth: int) -> float:
    """Apply Bayes' rule, and return the rise in the true place's log probability."""
    before = 0.0
    for weight in belief:
        before += weight
    return math.log2(likelihood[truth] * before / bayes_update(belief, likelihood, as_int(1)))
