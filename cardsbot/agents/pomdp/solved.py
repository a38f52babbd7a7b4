"""What a bot keeps from solving its POMDP: its alpha vectors, and its model of the partner."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cardsbot.solvers.alpha_vectors import COUNT, FIRST_GAP, NEGLIGIBLE, AlphaTable

if TYPE_CHECKING:
    from cardsbot.agents.pomdp.models import PartnerModel

ALONE, SEARCHING, WAITING = range(3)
"""Each place has a set of alpha vectors of each kind. SEARCHING vectors span all that is hidden,
and WAITING ones the partner's states once the bot is at the card. ALONE ones span the card's
places, with the partner at the card."""

LUMPED_TURNS = 48
"""The most turns for which a belief stays lumped. Few searches take longer."""


class Solved(NamedTuple):
    """All that a bot keeps from solving. It is the same in every game.

    Attributes:
        sets, gaps, actions: An `AlphaTable`, whose set `kind * P + place` is of that kind.
        value_range: The least value that a lone search can have, and the ceiling of the gaps.
        prior: `[card, h]` is the probability that the partner starts in h.
        indptr, indices, probabilities: The partner's transition matrices, stacked, in CSR form.
        likelihood: `[m, hidden]` is the likelihood of hearing "the card is at m".
        parts: `[p]` numbers the connected part of the board that p is in.
        searcher: `[t, card, h]` is f[t] of `filtering`, or is empty if beliefs cannot be lumped.
        finds: `[t, card]` is the chance that a partner in f[t] finds the card on its next turn.
        lumped_gaps: `[t, k]` is SEARCHING vector k, counted over all places, for a lumped belief.
    """

    sets: np.ndarray
    gaps: np.ndarray
    actions: np.ndarray
    value_range: np.ndarray
    prior: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    probabilities: np.ndarray
    likelihood: np.ndarray
    parts: np.ndarray
    searcher: np.ndarray
    finds: np.ndarray
    lumped_gaps: np.ndarray


def undominated(vectors: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drop each vector that a later one of its action dominates. Ties go to the later anyway."""
    left, kept = np.arange(len(actions)), np.zeros(len(actions), bool)
    while len(left):
        left, last = left[:-1], left[-1]
        left = left[(actions[left] != actions[last]) | (vectors[left] > vectors[last]).any(axis=1)]
        kept[last] = True
    return vectors[kept], actions[kept]


def unprompted_search(partner: "PartnerModel") -> tuple[np.ndarray, np.ndarray]:
    """Return `searcher` and `finds` of `Solved`, for a partner that the bot does not speak to."""
    can_lump = len(set(partner.speech_rate[:-1])) == 1
    searcher = np.zeros((LUMPED_TURNS if can_lump else 0, *partner.start.shape))
    finds, now = np.zeros(searcher.shape[:2]), partner.start
    for turn in range(len(searcher)):
        searcher[turn] = now
        now = (now.ravel() @ partner.transitions[0]).reshape(now.shape)
        found, now[:, -1] = now[:, -1].copy(), 0
        left = now.sum(axis=1)
        finds[turn] = found / np.maximum(found + left, NEGLIGIBLE)
        now /= np.maximum(left, NEGLIGIBLE)[:, None]
    return searcher, finds


def lumped_gaps(table: AlphaTable, searcher: np.ndarray) -> np.ndarray:
    """Return `lumped_gaps` of `Solved`: by card, the mean gap in f[t], and the gap at the card."""
    turns, places, h = searcher.shape
    sets = table.sets[SEARCHING * places : (SEARCHING + 1) * places, [FIRST_GAP, COUNT]]
    lumped = np.empty((turns, sets[:, 1].sum(), places, 2), np.float32)
    for (first, count), end in zip(sets, sets[:, 1].cumsum(), strict=True):
        gaps = table.gaps[first : first + count * places * h].reshape(places, h, count)
        lumped[:, end - count : end, :, 0] = (searcher.swapaxes(0, 1) @ gaps).transpose(1, 2, 0)
        lumped[:, end - count : end, :, 1] = gaps[:, -1].T
    return lumped.reshape(*lumped.shape[:2], 2 * places)
