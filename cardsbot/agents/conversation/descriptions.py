"""What descriptions mean to a stranger, and which ones to say of each place.

A stranger may understand only the *plain words* of a description: top, bottom, left, right and
middle. Three readings of those are modelled: a side is a half of the board, a third of it, or a
point to search outward from. They serve both for listening to a stranger and for predicting one.

For each place, an RSA speaker (Frank and Goodman 2012) plans a short series of true descriptions:

    S1(d | place, context) ∝ exp(alpha (log L0(place | d, context) - cost(d, place))), alpha → ∞

The first must be about the best for a reader of plain words. The context of each later one is the
set of places of which the speaker would have said the same so far. That set is the belief of the
pragmatic listener L1, so another PragmaticBot narrows the card down to a square or two.
"""

import math
from typing import NamedTuple

import numpy as np

from cardsbot.agents.conversation.params import ConversationParams
from cardsbot.game import Game
from cardsbot.language.formulas import BOARD
from cardsbot.rsa import core

_AXES = (("top", "bottom"), ("left", "right"))
_PLAIN = {"middle", *_AXES[0], *_AXES[1]}
_SIMPLE = {*_PLAIN, "half", "corner", "far", "very"}
_SIDE_ENDS = (1 / 2, 1 / 3, 0.0)
"""How far a side reaches in each reading, as a share of the board."""


class Descriptions(NamedTuple):
    """Tables over the D worded descriptions of `game.places` and the P places.

    Attributes:
        truths: `[d, p]` is whether d is true of p by geometry.
        literal: `[d, p]` is Pr(p | d) for a listener that understands all of d.
        claims: `[d, p]` is the likelihood that a stranger says d of p; each row has a mean of 1.
        covers: `[d, p]` is the probability that a stranger agrees that d covers p.
        plain_turns: `[d, p]` is the expected search for a card at p by a reader of plain words.
        has_sides: `[d]` is whether d has any plain words.
        follows: `[e, d]` is whether d reads as a refinement of e, and not as a correction: it has
            no plain words that e lacks, or else it narrows one area by another.
        areas: The descriptions that have nothing but plain words, for a side, corner or the middle.
        composed: `[d]` is whether d names a landmark, or narrows one area by another.
        series: `[p, k]` is the RSA speaker's kth description of p, or -1 after its last.
    """

    truths: np.ndarray
    literal: np.ndarray
    claims: np.ndarray
    covers: np.ndarray
    plain_turns: np.ndarray
    has_sides: np.ndarray
    follows: np.ndarray
    areas: np.ndarray
    composed: np.ndarray
    series: np.ndarray


def turns_per_place(game: Game, params: ConversationParams) -> float:
    """The turns that a search takes for each new place."""
    return params.steps_per_place + game.has_regions


def search_turns(
    beliefs: np.ndarray, card: int, game: Game, params: ConversationParams
) -> np.ndarray:
    """The turns that listeners lose before they reach the card, searching likelier places first.

    Args:
        beliefs: `[..., p]` is a listener's weight for place p.
        card: The card's place.
        game: The game.
        params: The bot's parameters.

    Returns:
        `[...]`: the turns spent on other places, and half the mean walk from those to the card.
    """
    reachable = game.parts == game.parts[card]
    earlier = (1 + np.sign(beliefs - beliefs[..., card, None])) / 2 * reachable
    count = earlier.sum(axis=-1)
    walk = earlier @ np.where(reachable, game.distances[card], 0) / count
    return turns_per_place(game, params) * (count - 0.5) + walk / 2


def describe_board(game: Game, params: ConversationParams) -> Descriptions:
    """Work out the tables of a game's descriptions."""
    places = game.places
    phrases = [places.phrase(d).split() for d in range(places.n_worded)]
    sides = [frozenset(phrase) & _PLAIN for phrase in phrases]
    truths = game.description_truths[: places.n_worded]
    literal = game.description_meanings[: places.n_worded]

    kinds = list(dict.fromkeys(sides))
    kind_of = np.array([kinds.index(each) for each in sides])
    readings = np.array([_readings(game, each, params) for each in kinds])
    shares = np.array(params.readings)
    turns = [search_turns(readings, card, game, params) @ shares for card in range(game.n_places)]
    plain_turns = np.transpose(turns)[kind_of]

    has_sides = np.array([bool(each) for each in sides])
    exact = np.where(has_sides, params.literal, 1.0)[:, None]
    plain = (shares @ (readings / readings.sum(axis=2, keepdims=True)))[kind_of]
    bounded = (shares[:2] @ readings[:, :2] / shares[:2].sum())[kind_of]
    areas = [d for d, phrase in enumerate(phrases) if _is_area(phrase) and truths[d].any()]
    exact[areas] /= 2
    words = np.array([len(phrase) for phrase in phrases])
    narrows = np.array([bool(each and each.domain != BOARD) for each in places.formulas])
    narrows &= ["wall" not in phrase for phrase in phrases]
    within = np.array([[later <= first for later in kinds] for first in kinds])
    known = Descriptions(
        truths=truths,
        literal=literal,
        claims=game.n_places * (exact * literal + (1 - exact) * plain),
        covers=exact * truths + (1 - exact) * bounded,
        plain_turns=plain_turns,
        has_sides=has_sides,
        follows=within[kind_of][:, kind_of] | narrows,
        areas=np.array(areas, int),
        composed=np.array([not _SIMPLE.issuperset(phrase[2:]) for phrase in phrases]),
        series=np.full((game.n_places, params.most_descriptions + 1), -1),
    )
    _plan_series(game, known, np.where(narrows, np.inf, words), params)
    return known


def _is_area(phrase: list[str]) -> bool:
    words = phrase[2:]
    return set(words) <= _PLAIN and (len(words) == 1 or "middle" not in words)


def _readings(game: Game, sides: frozenset[str], params: ConversationParams) -> np.ndarray:
    """`[r, p]` is how well some plain words fit place p in reading r, from 0 to 1.

    Opposite words, as in "the left of the top right", leave their axis unknown. Some take
    "the middle of the top right" for the middle.
    """
    squares = game.board.squares
    size = np.ptp(squares, axis=0) + 1
    position = (squares - squares.min(axis=0) + 0.5) / size
    fits = []
    for end in _SIDE_ENDS:
        if not end and "middle" in sides and len(sides) > 2:
            sides = frozenset({"middle"})
        beyond = np.zeros_like(position)
        for axis, (low, high) in enumerate(_AXES):
            along = position[:, axis]
            if (low in sides) != (high in sides):
                beyond[:, axis] = (along if low in sides else 1 - along) - end
            elif low not in sides and sides:
                # For some, a side alone implies the middle of it, and "middle" only counts alone.
                central = sides == {"middle"} or not end or ("middle" in sides and end < 0.5)
                beyond[:, axis] = central * (abs(along - 0.5) - end / 2)
        fade = params.fade if end else size.mean() / 3
        fits.append(np.exp(-(((beyond.clip(0) * size) ** 2).sum(axis=1) ** 0.5) / fade))
    sizes = np.bincount(game.place_of_square)
    by_place = np.array([np.bincount(game.place_of_square, fit) / sizes for fit in fits])
    return np.maximum(by_place, np.finfo(float).tiny)


def _plan_series(
    game: Game, known: Descriptions, words: np.ndarray, params: ConversationParams
) -> None:
    """Fill in `known.series`, given each description's words; infinite if it cannot come first."""
    truths, plain_turns, series = known.truths, known.plain_turns, known.series
    lost = np.where(truths & np.isfinite(words)[:, None], plain_turns, np.inf)
    best = lost.min(axis=0, initial=np.finfo(float).max)
    first_costs = np.where(
        lost <= best + params.plain_slack, params.word_cost * words[:, None], np.inf
    )
    later_costs = params.confusion_cost * known.has_sides[:, None] * (plain_turns - best).clip(0)
    parts = (game.parts == part for part in np.unique(game.parts))
    contexts = [(0, np.flatnonzero(part), part) for part in parts]
    while contexts:
        length, context, consistent = contexts.pop()
        if length == params.most_descriptions or len(context) < (2 if length else 1):
            continue
        # A later description must rule something out for a literal listener too.
        adds = (consistent & ~truths).any(axis=1) & known.follows[series[context[0], 0]]
        adds |= length == 0
        lexicon = truths[:, context] & adds[:, None]
        listener = core.listen(core.log(lexicon).T)
        costs = (later_costs if length else first_costs)[:, context]
        speaker = core.choose(core.transpose(listener - costs), math.inf)
        said = np.where(core.is_empty(speaker), -1, speaker.argmax(axis=1))
        if length and not np.ptp(said):
            continue
        series[context, length] = said
        contexts += [
            (length + 1, context[said == d], consistent & truths[d]) for d in set(said) - {-1}
        ]
