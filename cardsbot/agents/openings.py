"""Routes worked out before the game, from every start or from a spread of them."""

from typing import NamedTuple

import numpy as np

from cardsbot.agents.routes import Sheet, Terrain, anneal, make_sheet, start_greedily, walk
from cardsbot.base.jit import as_int, kernel
from cardsbot.base.streams import draw
from cardsbot.game import Game


class Openings(NamedTuple):
    """Row k is about the route from `starts[k]`."""

    starts: np.ndarray
    sizes: np.ndarray
    """The length of the route."""
    routes: np.ndarray
    found: np.ndarray
    """By place: the turn on which it is searched, or -1 if it is in another part."""
    trails: np.ndarray
    """By turn: where the searcher is."""


def spread(game: Game, terrain: Terrain, count: int) -> np.ndarray:
    """About so many places that cover the board evenly, with at least one in each part."""
    gap = np.full(game.n_places, np.inf)
    starts = [0]
    while (gap := np.minimum(gap, terrain.distances[starts[-1]])).any():
        if len(starts) >= count and gap.max() <= game.n_places:
            break
        starts.append(int(gap.argmax()))
    return np.sort(starts)


def unplanned(game: Game, starts: np.ndarray) -> Openings:
    """Routes that take each start's part in order of number."""
    routes = np.zeros((len(starts), game.n_places + 1), np.int16)
    sizes = np.zeros(len(starts), np.int64)
    for k, start in enumerate(starts):
        todo = game.parts == game.parts[start]
        todo[start] = game.rules.must_search
        sizes[k] = 1 + todo.sum()
        routes[k, : sizes[k]] = start, *np.flatnonzero(todo)
    found = np.full((len(starts), game.n_places), -1, np.int32)
    return Openings(
        starts, sizes, routes, found, np.zeros((len(starts), 3 * game.n_places + 3), np.int16)
    )


def improved(
    terrain: Terrain, old: Openings, weights: np.ndarray, tries: float, heat: float, key: int
) -> Openings:
    """Plan the routes again for these weights, which must all be above 0.

    `tries` is the number of exchanges tried for each place of each route.
    """
    new = Openings(*(array.copy() for array in old))
    _improve(terrain, new, weights, int(tries), heat, key, make_sheet(len(weights)))
    return new


@kernel
def _improve(
    terrain: Terrain,
    openings: Openings,
    weights: np.ndarray,
    tries: int,
    heat: float,
    key: int,
    sheet: Sheet,
) -> None:
    for k in range(len(openings.starts)):
        route = openings.routes[k, : openings.sizes[k]]
        start_greedily(terrain, route, weights, sheet)
        anneal(terrain, route, weights, tries, heat, draw(key, as_int(k)), sheet)
        walk(terrain, route, weights, openings.found[k], openings.trails[k], sheet)
