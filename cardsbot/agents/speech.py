"""Planning what to say on finding the card: for each place, a run of messages, ended by -1."""

import functools
import math
from collections.abc import Callable

import numpy as np

from cardsbot.agents.beliefs import FLOOR
from cardsbot.agents.openings import Openings, improved
from cardsbot.agents.routes import Terrain
from cardsbot.game import Game

LONGEST = 12
_TRIES = 6


def for_a_literal_listener(
    game: Game, terrain: Terrain, listeners: Openings, noise: float, cost: float, budget: int, show: Callable[[float], None]
) -> np.ndarray:
    """Say each time what saves simulated listeners the most turns, while that is over `cost`.

    Nothing asks that a message be true. One simulation prices a set of messages for every place
    at once, and after `budget` of them no longer runs are tried.
    """
    likelihood = game.likelihood(noise)
    listening = (listeners.found >= 0).sum(axis=0)

    @functools.cache
    def turns(heard: tuple[int, ...]) -> np.ndarray:
        belief = likelihood[list(heard)].prod(axis=0)
        belief = np.maximum(belief / belief.sum(), FLOOR)
        found = improved(terrain, listeners, belief, _TRIES, 0.0, 0).found
        return np.maximum(found, 0).sum(axis=0) / listening

    runs = np.full((game.n_places, LONGEST + 1), -1)
    groups: dict[tuple[int, ...], np.ndarray] = {(): np.arange(game.n_places)}
    for length in range(LONGEST):
        onward: dict[tuple[int, ...], np.ndarray] = {}
        for heard, places in sorted(groups.items(), key=lambda group: -len(group[1])):
            if length > 1 and turns.cache_info().misses > budget:
                break
            options = [tuple(sorted((*heard, m))) for m in range(len(likelihood))]
            saved = (turns(heard) - np.array([turns(option) for option in options]))[:, places]
            runs[places, length] = np.where(saved.max(axis=0) > cost, saved.argmax(axis=0), -1)
            for m, option in enumerate(options):
                if len(own := places[runs[places, length] == m]):
                    onward[option] = np.concatenate([onward.get(option, own[:0]), own])
            show(turns.cache_info().misses / budget)
        groups = onward
    return runs


def for_a_pragmatic_listener(game: Game, prior: np.ndarray) -> np.ndarray:
    """Say each time what an RSA speaker would, of the true messages, until the place is clear.

    The listener knows this speaker, so each message leaves only the places where it would be said.
    They are the prior for the next message.
    """
    from cardsbot.rsa import RSA

    true = game.truths
    lexicon = game.meanings * true
    runs = np.full((game.n_places, LONGEST + 1), -1)
    describable = true.any(axis=0)
    groups = [(0, np.flatnonzero(describable & (game.parts == part))) for part in np.unique(game.parts)]
    while groups:
        length, places = groups.pop()
        if length == LONGEST or len(places) < (2 if length else 1):
            continue
        usable = np.flatnonzero(true[:, places].any(axis=1))
        model = RSA(lexicon[np.ix_(usable, places)], prior[places] / prior[places].sum(), alpha=math.inf)
        said = usable[model.speaker(1).to_numpy().argmax(axis=1)]
        if length == 0 or np.ptp(said):
            runs[places, length] = said
            groups += [(length + 1, places[said == m]) for m in np.unique(said)]
    return runs
