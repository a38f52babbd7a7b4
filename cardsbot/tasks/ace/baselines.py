"""The yardsticks of the search for the ace: two players with one mind, and two who act at random.

Players with one mind share all that they see, at once and for nothing. They still have to search,
and both must find the card, so no two agents can do better.
"""

from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.jit import helper, kernel
from cardsbot.game import Game
from cardsbot.game.metrics import Baseline
from cardsbot.sims.baselines import ONE_MIND, RANDOM

MAX_REGIONS = 18
"""In one connected part. Each region more doubles the time and the memory."""


def baselines(game: Game) -> list[Baseline]:
    """The yardsticks of a game.

    Raises:
        InputError: It has too many sets of regions.
    """
    largest = np.bincount(game.parts).max()
    if game.has_regions and largest > MAX_REGIONS:
        raise InputError(
            f"the yardstick of two players with one mind is for at most {MAX_REGIONS} connected "
            f"regions, not {largest}; use fewer regions, or leave the yardsticks out"
        )
    note = "one mind: two players who share all that they see, over all deals, with no turn limit."
    return [Baseline(ONE_MIND, note=note, summary=_one_mind), RANDOM]


def _one_mind(game: Game, games: object, seed: int) -> dict[str, Any]:
    """The mean moves over all deals: exact on regions, and a lower bound on squares."""
    total = 0.0
    for part, size in enumerate(np.bincount(game.parts).tolist()):
        if game.has_regions:
            inside = game.parts == part
            total += _least_total(game.distances[np.ix_(inside, inside)].astype(np.int64))
        else:
            # Until they find the card they walk the same routes, wherever it is. Before turn t
            # they have stood on 2t squares at most, and on it they can both reach just one more.
            total += sum(max(1, rank // 2) for rank in range(1, size + 1))
    exact = game.has_regions
    return {"moves": total / game.n_places, "exact": exact, "lower_bound": not exact}


def _least_total(distances: np.ndarray) -> float:
    """The moves summed over the card's places in one part, and averaged over the starts."""
    n = len(distances)
    regions, steps = np.nonzero(distances <= 1)
    totals = np.zeros((2**n, n, n), np.int16)
    bounds = np.searchsorted(regions, np.arange(n + 1))
    _fill(distances, bounds, steps.copy(), totals, np.empty((n, n), np.int16))
    return float(totals[-1].mean())


@kernel
def _fill(
    distances: np.ndarray,
    bounds: np.ndarray,
    steps: np.ndarray,
    totals: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Dynamic programming over the sets of regions not yet searched, as bits.

    `totals[set, p, q]` is the least sum, over the card's places in the set, of the moves still to
    play from p and q. `steps[bounds[p] : bounds[p + 1]]` is p and its neighbours.
    """
    n = len(distances)
    for unsearched in range(1, len(totals)):
        here, turn = totals[unsearched], 0
        for p in range(n):
            turn += unsearched >> p & 1
            for q in range(n):
                here[p, q] = 2**15 - 1
        for p in range(n):
            if not unsearched >> p & 1:
                continue
            rest = unsearched ^ 1 << p
            for q in range(n):
                # One searches p. If the card is there, the other must walk to it and search.
                least = totals[rest, p, p] if q == p else 2**14
                if rest >> q & 1:
                    least = totals[rest ^ 1 << q, p, q] + 2 * (distances[p, q] + 1)
                for i in range(bounds[q], bounds[q + 1]):
                    least = min(least, totals[rest, p, steps[i]] + distances[p, steps[i]] + 1)
                here[p, q] = here[q, p] = min(here[p, q], turn + least)
        while _walk(bounds, steps, here, spare, turn):
            pass


@helper
def _walk(
    bounds: np.ndarray, steps: np.ndarray, here: np.ndarray, spare: np.ndarray, turn: int
) -> bool:
    """Let both take a step first, at the cost of a turn. Return whether that helped anywhere."""
    n, helped = len(here), False
    for p in range(n):
        for q in range(n):
            least = here[p, q]
            for i in range(bounds[p], bounds[p + 1]):
                least = min(least, here[steps[i], q])
            spare[p, q] = least
        for q in range(p + 1):
            for i in range(bounds[q], bounds[q + 1]):
                if spare[p, steps[i]] + turn < here[p, q]:
                    here[p, q] = here[q, p] = spare[p, steps[i]] + turn
                    helped = True
    return helped
