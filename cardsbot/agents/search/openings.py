"""Routes planned before the game, and the division of the search between two PragmaticBots.

An *opening* is the route that a bot follows from its start until it hears of the card. There is
time to anneal it far longer than a route that is planned during a game.

- ListenerBot's openings give every place the same weight (`lone_openings`).
- DialogBot expects to be told of the card by a searcher like itself, so it gives more weight to
  the places that such searchers reach late (`spread_out`).
- Two PragmaticBots take different *roles*. A division gives each role a weight for every place,
  which stands for the chance that the other role has not searched it first. Each role's openings
  are the best for its weights. `divide` finds a division by stochastic hill climbing, and judges
  it by the mean number of moves until both players are at the card (`meeting_turns`).
- Beside a partner that takes no role, PragmaticBot gives more weight to the places that a searcher
  who plans nothing reaches late (`nearest_first`). It finds out which kind of partner it has by a
  greeting, on boards where that is worth a turn (`greetings`).
"""

import functools
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np

from cardsbot.agents.params import Params, PragmaticParams
from cardsbot.agents.search.routes import (
    DistanceTables,
    Workspace,
    distance_tables,
    improve,
    make_workspace,
    walk,
)
from cardsbot.base.jit import kernel
from cardsbot.base.rng import draw, stream_key
from cardsbot.game import Game

_SAMPLE = 16
"""The fewest starts that have openings, and the number from which divisions are judged."""
_BATCHES = 16
"""`spread_out` plans the starts again in this many groups."""
_LONG_JOB = 10_000_000
"""Openings that take more annealing steps than this are shared among the cores."""
_planning_alone = threading.Lock()


class Openings(NamedTuple):
    """A route from each of some starts.

    Attributes:
        starts: `[k]` is a place.
        sizes: `[k]` is the length of the route from it.
        routes: `[k]` is that route, padded.
        found: `[k, p]` is the turn on which it searches p, or -1 if p is in another part.
        paths: `[k, t]` is where the searcher is on turn t.
    """

    starts: np.ndarray
    sizes: np.ndarray
    routes: np.ndarray
    found: np.ndarray
    paths: np.ndarray


class Annealing(NamedTuple):
    """How to plan openings: the steps for each place, the temperature and the random stream."""

    tries: float
    temperature: float
    key: int


def annealing(game: Game, params: Params) -> Annealing:
    """Return a bot's schedule for its openings."""
    tries = _tries(game, params) * params.effort
    return Annealing(tries, params.temperature, stream_key(params.seed, "openings"))


def _tries(game: Game, params: Params) -> float:
    """Fewer on a large board, where each accepted step takes longer."""
    return params.opening_tries * min(1, math.sqrt(128 / game.n_places))


def lone_openings(game: Game, params: Params) -> tuple[DistanceTables, Openings]:
    """Return the distance tables and a lone searcher's routes, which two bots plan only once."""
    with _planning_alone:
        return _lone_openings(game, _count(game, params), annealing(game, params))


@functools.lru_cache(1)
def _lone_openings(game: Game, count: int, schedule: Annealing) -> tuple[DistanceTables, Openings]:
    tables = distance_tables(game)
    return tables, improved(tables, sample(game, tables, count), np.ones(game.n_places), schedule)


def blank_openings(game: Game, tables: DistanceTables, params: Params) -> Openings:
    """Return unplanned routes from every start, or on a large board from a spread of them."""
    return sample(game, tables, _count(game, params))


def _count(game: Game, params: Params) -> int:
    return max(params.max_openings**2 // max(game.n_places, params.max_openings), _SAMPLE)


def sample(game: Game, tables: DistanceTables, count: int) -> Openings:
    """Return unplanned routes from about so many starts, spread evenly and in every part."""
    gap = np.full(game.n_places, np.inf)
    starts = [0]
    while (gap := np.minimum(gap, tables.distances[starts[-1]])).any():
        if len(starts) >= count and gap.max() <= game.n_places:
            break
        starts.append(int(gap.argmax()))
    return unplanned(game, np.sort(starts))


def unplanned(game: Game, starts: np.ndarray) -> Openings:
    """Return routes that take each start's part in order of number."""
    routes = np.zeros((len(starts), game.n_places + 1), np.int16)
    sizes = np.zeros(len(starts), np.int64)
    for k, start in enumerate(starts):
        todo = game.parts == game.parts[start]
        todo[start] = game.has_regions
        sizes[k] = 1 + todo.sum()
        routes[k, : sizes[k]] = start, *np.flatnonzero(todo)
    found = np.full((len(starts), game.n_places), -1, np.int32)
    return Openings(
        starts, sizes, routes, found, np.zeros((len(starts), 3 * game.n_places + 3), np.int16)
    )


def improved(
    tables: DistanceTables, old: Openings, weights: np.ndarray, schedule: Annealing
) -> Openings:
    """Return the routes planned again for some weights by place, which must all be above 0."""
    new = Openings(*(array.copy() for array in old))
    tries, temperature, key = schedule
    threads = numba.config.NUMBA_NUM_THREADS if tries * old.sizes.sum() > _LONG_JOB else 1

    def plan(rows: np.ndarray) -> None:
        work = make_workspace(len(weights))
        _improve_all(tables, new, rows, weights, int(tries), temperature, key, work)

    if threads == 1:
        plan(np.arange(len(old.starts)))
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(plan, np.array_split(np.arange(len(old.starts)), 8 * threads)))
    return new


@kernel
def _improve_all(
    tables: DistanceTables,
    openings: Openings,
    rows: np.ndarray,
    weights: np.ndarray,
    tries: int,
    temperature: float,
    key: int,
    work: Workspace,
) -> None:
    for k in rows:
        route = openings.routes[k, : openings.sizes[k]]
        improve(tables, route, weights, tries, temperature, draw(key, k), work)
        walk(tables, route, weights, openings.found[k], openings.paths[k], work)


def spread_out(tables: DistanceTables, alone: Openings, schedule: Annealing) -> Openings:
    """Return routes for a searcher that has no role, but may be told of the card by its like.

    Lone searchers all leave the same corners for last. So a few starts at a time are planned
    again, with more weight on the places that the routes from the other starts reach late.
    """
    routes = Openings(*(array.copy() for array in alone))
    for first in range(min(_BATCHES, len(alone.starts))):
        batch = slice(first, None, _BATCHES)
        old = Openings(*(array[batch] for array in routes))
        new = improved(tables, old, lateness(routes), schedule._replace(key=schedule.key + first))
        for array, rows in zip(routes, new, strict=True):
            array[batch] = rows
    return routes


class Division(NamedTuple):
    """Two roles' weights `[role, p]` and openings, and the sum of their `meeting_turns`."""

    weights: np.ndarray
    openings: tuple[Openings, ...]
    turns: float


def meeting_turns(
    tables: DistanceTables,
    first: Openings,
    second: Openings,
    delays: tuple[int, int] = (0, 0),
    tells: tuple[bool, bool] = (True, True),
) -> np.ndarray:
    """Return `[j, k]`, the mean length of a game from two starts, or 0 in separate parts.

    Args:
        tables: The distance tables.
        first, second: The two players' openings.
        delays: The turns that each spends on speech before it sets out.
        tells: Whether each tells on finding the card. That takes a turn, and the other then goes
            straight to the card.
    """
    out = np.zeros((len(first.starts), len(second.starts)))
    _meet(tables, first, second, delays, tells, out)
    return out


@kernel
def _meet(
    tables: DistanceTables,
    first: Openings,
    second: Openings,
    delays: tuple[int, int],
    tells: tuple[bool, bool],
    out: np.ndarray,
) -> None:
    for j in range(len(first.starts)):
        for k in range(len(second.starts)):
            if first.found[j, second.starts[k]] < 0:
                continue
            total, cards, paths = 0, 0, (first.paths[j], second.paths[k])
            for card in range(first.found.shape[1]):
                if first.found[j, card] >= 0:
                    one, two = first.found[j, card] + delays[0], second.found[k, card] + delays[1]
                    late, told, turns = int(one < two), min(one, two) + 1, max(one, two)
                    if tells[1 - late]:
                        path = paths[late]
                        place = path[min(max(told - delays[late], 0), len(path) - 1)]
                        turns = min(
                            turns, told + tables.distances[card, place] + tables.search_turns
                        )
                    total, cards = total + turns, cards + 1
            out[j, k] = total / cards


def planned(
    tables: DistanceTables, old: tuple[Openings, ...], weights: np.ndarray, schedule: Annealing
) -> Division:
    """Plan both roles' routes for some weights `[role, p]`, starting from `old`, and judge them."""
    roles = tuple(
        improved(tables, routes, own, schedule) for routes, own in zip(old, weights, strict=True)
    )
    return Division(weights, roles, float(meeting_turns(tables, roles[0], roles[1]).sum()))


def divide(
    game: Game, tables: DistanceTables, params: PragmaticParams, show: Callable[[float], None]
) -> np.ndarray:
    """Return two roles' weights `[role, p]`: the best of some cuts across the board, then varied.

    `show` is called with the share of the work that is done.
    """
    few = sample(game, tables, _SAMPLE)
    rounds = int(params.effort * max(5000 / max(game.n_places, _SAMPLE), 4))
    rng, tries = np.random.default_rng(params.seed), _tries(game, params) / 3
    temperature = params.temperature
    alone = improved(tables, few, np.ones(game.n_places), Annealing(tries, temperature, 0))
    silent_pair = meeting_turns(tables, alone, alone, tells=(False, False))
    longest = max(3 * game.n_places - 2, alone.found.max())

    def cost(division: Division) -> float:
        """The turns with one's own kind, and a steep price on letting a silent partner down."""
        total = division.turns
        for role in division.openings:
            beside = meeting_turns(tables, role, alone, tells=(True, False))
            total += params.loyalty * max(beside.sum() - silent_pair.sum(), 0)
            total += max(role.found.max() - longest, 0) * np.count_nonzero(silent_pair) / 2
        return total

    def judged(weights: np.ndarray, old: tuple[Openings, ...], temperature: float) -> Division:
        weights = np.clip(weights, params.least_share, 1)
        return planned(
            tables, old, weights, Annealing(tries, temperature, int(rng.integers(2**62)))
        )

    cuts = (
        judged(_cut(game, tables, rng), (few, few), temperature) for _ in range(1 + rounds // 2)
    )
    best = min(cuts, key=cost)
    for done in range(rounds // 2):
        weights = _best_response(best) if rng.random() < 0.3 else _nudged(tables, best.weights, rng)
        best = min(best, judged(weights, best.openings, temperature / 3), key=cost)
        show(0.5 + done / rounds)
    return best.weights


def _cut(game: Game, tables: DistanceTables, rng: np.random.Generator) -> np.ndarray:
    """Halve each part by which of two places, drawn at random, is the nearer."""
    side = np.zeros(game.n_places)
    for part in np.unique(game.parts):
        places = np.flatnonzero(game.parts == part)
        one, other = tables.distances[rng.choice(places, 2)][:, places]
        order = (one - other * rng.uniform(0.7, 1.4)).argsort(kind="stable")
        side[places[order[: len(places) // 2]]] = 1
    return np.array([side, 1 - side])


def _best_response(division: Division) -> np.ndarray:
    """Move each place's weights toward how often each role now gets there first."""
    one, two = (role.found for role in division.openings)
    wins = sum(((one < row) & (one >= 0)).sum(axis=0) for row in two)
    share = wins / np.maximum(wins + sum(((two < row) & (two >= 0)).sum(axis=0) for row in one), 1)
    return (division.weights + np.array([share, 1 - share])) / 2


def _nudged(tables: DistanceTables, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give a small patch of places new weights."""
    places = weights.shape[1]
    patch = tables.distances[rng.integers(places)].argsort(kind="stable")[: 1 + places // 30]
    nudged = weights.copy()
    nudged[:, patch] = rng.random((2, 1)) ** 2
    return nudged


def nearest_first(tables: DistanceTables, blank: Openings, seed: int) -> Openings:
    """Return the routes of a searcher that goes to a nearest new place, breaking ties at random."""
    shuffled, rng = blank.routes.copy(), np.random.default_rng(seed)
    for route, size in zip(shuffled, blank.sizes, strict=True):
        rng.shuffle(route[1:size])
    weights = np.ones(len(tables.near))
    return improved(tables, blank._replace(routes=shuffled), weights, Annealing(0, 0.0, 0))


def lateness(routes: Openings) -> np.ndarray:
    """Return `[p]`, 1 more than the mean turn on which some routes search p."""
    return 1 + np.mean(routes.found, axis=0, where=routes.found >= 0)


class Greetings(NamedTuple):
    """How two PragmaticBots come by their roles.

    Attributes:
        meaning: `[p]` is the m of "I am at m" with which to greet at p, or -1 for none. Seat 0
            greets, and seat 1 replies. If it is -1 everywhere, each takes its own seat's role.
        swap: `[m0, m1]` is whether they take each other's, after seat 0 says m0 and seat 1 says m1.
    """

    meaning: np.ndarray
    swap: np.ndarray


def greetings(
    tables: DistanceTables,
    roles: Sequence[Openings],
    stranger: Openings,
    truths: np.ndarray,
    prices: np.ndarray,
    kin: float,
) -> Greetings:
    """Decide whether it pays to spend a turn on saying where one starts.

    A greeting lets each take the share that is nearer to it. And a bot that hears none
    learns that its partner has no role, and that it had better search alone.

    Args:
        tables: The distance tables.
        roles: The openings of the two roles, and then those for searching beside a stranger.
        stranger: The imagined stranger's routes, from the same starts.
        truths: `[m, p]` is whether meaning m is true of place p.
        prices: `[m]` is the price of "I am at m", in moves.
        kin: The probability that the partner is another PragmaticBot.
    """
    one, two, lone = roles
    narrowest = (truths / np.maximum(truths.sum(axis=1, keepdims=True), 1)).argmax(axis=0)
    said = narrowest[one.starts]
    says = np.eye(len(truths))[said]
    kept, swapped = meeting_turns(tables, one, two, (1, 1)), meeting_turns(tables, two, one, (1, 1))
    swap = says.T @ (swapped - kept) @ says < 0

    by_seat = (meeting_turns(tables, one, stranger) + meeting_turns(tables, two, stranger)) / 2
    silent = kin * meeting_turns(tables, one, two) + (1 - kin) * by_seat
    greeted = kin * np.where(swap[np.ix_(said, said)], swapped, kept)
    alone = [meeting_turns(tables, lone, stranger, (delay, 0)) for delay in (1, 0)]  # By seat.
    greeted += (1 - kin) * np.mean(alone, axis=0)
    saved = (silent - greeted)[kept > 0].mean()
    pays = saved > (1 + kin) * prices[said].mean()
    return Greetings(np.where(truths.any(axis=0) & pays, narrowest, -1), swap)
