"""Planning what to say on finding the card: for each place, a run of messages, ended by -1."""

import math

import numpy as np

from cardsbot.agents.beliefs import FLOOR
from cardsbot.agents.search.routes import DistanceTables
from cardsbot.game import Game

_LONGEST = 40
_MOST_RIVALS = 500
"""On a larger board, a sample of the places stands for all that the listener may try first."""


def no_runs(game: Game) -> np.ndarray:
    return np.full((game.n_places, _LONGEST + 1), -1)


class _Listener:
    """A model of a literal listener, as its odds on each place against the card's.

    It is taken to head for a place drawn from its belief, and to search each other place before
    the card's with a chance that grows with the odds on it.
    """

    def __init__(
        self, game: Game, tables: DistanceTables, likelihood: np.ndarray, card: int
    ) -> None:
        part = np.flatnonzero(game.parts == game.parts[card])
        self._stride = 1 + len(part) // _MOST_RIVALS
        part = part[card % self._stride :: self._stride]
        self._evidence = likelihood[:, part] / likelihood[:, [card]]
        self._away, self._odds = tables.distances[card, part], np.ones(len(part))

    def hear(self, meaning: int) -> None:
        self._odds = self._after()[meaning]

    def savings(self) -> np.ndarray:
        return self._turns(self._odds) - self._turns(self._after())

    def _after(self) -> np.ndarray:
        return np.clip(self._odds * self._evidence, FLOOR, 1 / FLOOR)

    def _turns(self, odds: np.ndarray) -> np.ndarray:
        walk = (odds * self._away).sum(axis=-1) / odds.sum(axis=-1)
        return walk + self._stride * (odds / (1 + odds)).sum(axis=-1)


def for_a_literal_listener(
    game: Game,
    tables: DistanceTables,
    likelihood: np.ndarray,
    prices: np.ndarray,
    begun: np.ndarray,
    allowed: np.ndarray,
) -> np.ndarray:
    """Go on with runs: say what saves a literal listener the most turns, while that is over `cost`.

    `allowed[m, p]` is whether m may be said of p; nothing else asks for the truth.
    """
    runs = begun.copy()
    for card, run in enumerate(runs):
        listener = _Listener(game, tables, likelihood, card)
        for length in range(_LONGEST):
            if run[length] < 0:
                saved = np.where(allowed[:, card], listener.savings() - prices, 0)
                if saved.max() <= 0:
                    break
                run[length] = saved.argmax()
            listener.hear(run[length])
    return runs


def savings(
    game: Game, tables: DistanceTables, likelihood: np.ndarray, card: int, said: np.ndarray
) -> np.ndarray:
    """`[m]` is the turns that one more message would save a literal listener."""
    listener = _Listener(game, tables, likelihood, card)
    for meaning in said:
        listener.hear(meaning)
    return listener.savings()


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
