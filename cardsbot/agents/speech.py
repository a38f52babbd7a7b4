"""Planning what to say on finding the card: for each place, a run of messages, ended by -1."""

import math

import numpy as np

from cardsbot.agents.beliefs import FLOOR
from cardsbot.agents.routes import Terrain
from cardsbot.game import Game

_LONGEST = 40
_MOST_RIVALS = 500
"""On a larger board, a sample of the places stands for all that the listener may try first."""


def no_runs(game: Game) -> np.ndarray:
    return np.full((game.n_places, _LONGEST + 1), -1)


def for_a_literal_listener(
    game: Game, terrain: Terrain, noise: float, cost: float, begun: np.ndarray, allowed: np.ndarray
) -> np.ndarray:
    """Go on with runs: say what saves a literal listener the most turns, while that is over `cost`.

    The listener is taken to head for a place drawn from its belief, and to search each other place
    before the card's with a chance that grows with the odds on it. `allowed[m, p]` is whether m may
    be said of p; nothing else asks for the truth.
    """

    def turns(odds: np.ndarray, away: np.ndarray, stride: int) -> np.ndarray:
        return (odds * away).sum(axis=-1) / odds.sum(axis=-1) + stride * (odds / (1 + odds)).sum(
            axis=-1
        )

    likelihood, runs = game.likelihood(noise), begun.copy()
    for card, run in enumerate(runs):
        part = np.flatnonzero(game.parts == game.parts[card])
        stride = 1 + len(part) // _MOST_RIVALS
        part = part[card % stride :: stride]
        evidence, away = likelihood[:, part] / likelihood[:, [card]], terrain.distances[card, part]
        odds = np.ones(len(away))
        for length in range(_LONGEST):
            after = np.clip(odds * evidence, FLOOR, 1 / FLOOR)
            if run[length] < 0:
                saved = np.where(
                    allowed[:, card], turns(odds, away, stride) - turns(after, away, stride), 0
                )
                if saved.max() <= cost:
                    break
                run[length] = saved.argmax()
            odds = after[run[length]]
    return runs


def for_a_pragmatic_listener(game: Game, prior: np.ndarray) -> np.ndarray:
    """Say each time what an RSA speaker would, of the true messages, until the place is clear.

    The listener knows this speaker, so each message leaves only the places where it would be said.
    They, weighted by `prior`, are the context for the next. The first message assumes no context,
    so that it has its everyday implicature: "top" is top, and not a corner.
    """
    from cardsbot.rsa import RSA

    # Where nothing is true, the speaker makes do with what comes nearest.
    true = game.truths | ((game.meanings == game.meanings.max(axis=0)) & (game.meanings > 0))
    lexicon = game.meanings * true
    runs = no_runs(game)
    describable = true.any(axis=0)
    groups = [
        (0, np.flatnonzero(describable & (game.parts == part))) for part in np.unique(game.parts)
    ]
    while groups:
        length, places = groups.pop()
        if length == _LONGEST or len(places) < (2 if length else 1):
            continue
        usable = np.flatnonzero(true[:, places].any(axis=1))
        model = RSA(
            lexicon[np.ix_(usable, places)], prior[places] if length else None, alpha=math.inf
        )
        said = usable[model.speaker(1).to_numpy().argmax(axis=1)]
        if length == 0 or np.ptp(said):
            runs[places, length] = said
            groups += [(length + 1, places[said == m]) for m in np.unique(said)]
    return runs
