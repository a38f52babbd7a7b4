"""The route planner: the best order in which to search places.

A *route* is an array r: the place where one stands, and then the places to search. With d the
distance between places and s the turns that a search takes, r[k] is searched on turn

    t[k] = t[k - 1] + d(r[k - 1], r[k]) + s,    t[0] = 0.

Given a weight w for each place, such as the probability that the card is there, the best route
minimises sum_k w(r[k]) t[k]. This is the weighted minimum-latency problem, also called the
travelling repairman problem, and it is NP-hard. We start from a greedy route and improve it by
simulated annealing. A step exchanges two neighbouring segments, and may reverse either, which
covers the 2-opt and Or-opt moves. Prefix sums of t, w and w t price a step in constant time, so
tens of millions are tried a second.

`RoutePlanner` is the interface for Python. Compiled code calls the helpers.
"""

from typing import NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.base.rng import draw
from cardsbot.game import Game

UNREACHABLE = 30_000
"""The distance between places in separate parts."""
_NEAR = 8
"""Most annealing steps join a place to one of this many nearest places."""
_GREEDY_STEPS = 300
"""The greedy start, which takes quadratic time, orders no more places than this."""
_TURN, _MASS, _COST = range(3)


class DistanceTables(NamedTuple):
    """A game's places, as the route planner needs them.

    Attributes:
        distances: `[p, q]` is the fewest moves from p to q, or `UNREACHABLE`.
        near: `[p]` has the places nearest to p.
        next_place: `[p, a]` is where action a leads from p.
        search_turns: The turns that it takes to search a place, once there: 1 on regions, else 0.
    """

    distances: np.ndarray
    near: np.ndarray
    next_place: np.ndarray
    search_turns: int


class Workspace(NamedTuple):
    """Arrays for the planner to work in.

    Attributes:
        sums: `[k]` is t[k], and the sums of w and of w t over the positions before k.
        position: `[p]` is the position of place p in the route.
        spare: Room for a copy of the route.
        left: `[p]` is the weight of p if it is still to be searched.
    """

    sums: np.ndarray
    position: np.ndarray
    spare: np.ndarray
    left: np.ndarray


def distance_tables(game: Game) -> DistanceTables:
    """Return the distance tables of a game on regions or on squares."""
    distances = np.minimum(game.distances, UNREACHABLE).astype(np.int16)
    ranks = np.arange(1, _NEAR + 1) % game.n_places
    near = np.array([row.argsort(kind="stable")[ranks] for row in distances])
    return DistanceTables(distances, near, game.next_place.copy(), int(game.has_regions))


def make_workspace(places: int) -> Workspace:
    """Return a workspace for routes over so many places."""
    position, spare = np.zeros(places, np.int64), np.zeros(places + 1, np.int16)
    return Workspace(np.zeros((places + 2, 3)), position, spare, np.zeros(places))


@helper
def step_toward(tables: DistanceTables, place: int, goal: int, weights: np.ndarray) -> int:
    """Return the move toward `goal` that lands on the most weight; 0 at the goal."""
    action, best = 0, place
    for option in range(1, tables.next_place.shape[1]):
        there = tables.next_place[place, option]
        gain = tables.distances[goal, best] - tables.distances[goal, there]
        if gain > 0 or (gain == 0 and action and weights[there] > weights[best]):
            action, best = option, there
    return action


@helper
def _prefix_sums(
    tables: DistanceTables, route: np.ndarray, weights: np.ndarray, first: int, work: Workspace
) -> float:
    """Bring the sums up to date from a position on, and return the route's cost."""
    sums = work.sums
    turn, mass, cost = sums[first - 1, _TURN], sums[first, _MASS], sums[first, _COST]
    for k in range(first, len(route)):
        place = np.uint16(route[k])
        turn += tables.distances[np.uint16(route[k - 1]), place] + tables.search_turns
        mass, cost = mass + weights[place], cost + weights[place] * turn
        sums[k, _TURN], sums[k + 1, _MASS], sums[k + 1, _COST] = turn, mass, cost
        work.position[place] = k
    return cost


@helper
def _segment_cost(
    tables: DistanceTables,
    route: np.ndarray,
    work: Workspace,
    at: int,
    turn: float,
    enter: int,
    leave: int,
) -> tuple[float, float]:
    """The cost of a segment, taken either way after position `at`, and the turn at its end."""
    sums, low, high = work.sums, min(enter, leave), max(enter, leave)
    turn += tables.distances[route[at], route[enter]] + tables.search_turns
    mass = sums[high + 1, _MASS] - sums[low, _MASS]
    within = sums[high + 1, _COST] - sums[low, _COST] - mass * sums[enter, _TURN]
    return mass * turn + abs(within), turn + sums[high, _TURN] - sums[low, _TURN]


@helper
def _neighbour(
    tables: DistanceTables, route: np.ndarray, work: Workspace, k: int, bits: int
) -> int:
    """The position of a place near the one at position k, or any position if that is searched."""
    place = tables.near[route[k], bits % _NEAR]
    found = work.position[place]
    listed = 0 < found < len(route) and route[found] == place
    return found if listed and bits & 56 else 1 + ((bits >> 6 & 1023) * (len(route) - 1) >> 10)


@helper
def anneal(
    tables: DistanceTables,
    route: np.ndarray,
    weights: np.ndarray,
    tries: int,
    temperature: float,
    key: int,
    work: Workspace,
) -> None:
    """Improve a route, in place, by simulated annealing.

    Args:
        tables: The distance tables.
        route: Where one stands, and then the places to search.
        weights: `[p]` is the weight of place p.
        tries: Steps to try for each place, not counting a tail that has 0.2% of the weight.
        temperature: The most moves that an early step may lose. It falls linearly to 0.
        key: The key of the random stream. Each step takes its choices from the bits of one draw.
        work: A workspace.
    """
    last, sums = len(route) - 1, work.sums
    _prefix_sums(tables, route, weights, as_int(1), work)
    whole, weighty = sums[last + 1, _MASS], 1
    while weighty < last and sums[weighty, _MASS] < 0.998 * whole:
        weighty += 1
    tries = tries * weighty if last > 1 else 0
    for attempt in range(tries):
        bits = draw(key, attempt)
        kind, short, flip = bits & 7, bits >> 3 & 3, bits >> 5 & 1
        a = (bits >> 6 & 65535) * weighty >> 16
        b = _neighbour(tables, route, work, a, bits >> 22)
        # The segments are i to p - 1 and p to q. The second is to come first.
        i, p = min(a, b) + 1, max(a, b)
        q, turned = p, False
        if kind == 0:  # Reverse i to p (2-opt).
            flip = 1
        elif kind == 1:  # Bring forward a short segment (Or-opt),
            q = min(p + short, last)
        elif kind == 2:  # or the same reversed,
            p, turned = p - short, True
        elif kind == 3:  # or put one off.
            i, p = i - 1, i + short
        elif kind == 4:  # Bring forward all the rest.
            q = last
        elif i <= last:  # End the second segment near an end of the first (3-opt).
            q = _neighbour(tables, route, work, i if kind == 5 else p - 1, bits >> 38)
            flip = kind == 7 if kind != 5 else 0
            q -= kind == 6
        if not 0 < i < p <= q:
            continue
        one, two = (q, p) if turned else (p, q), (p - 1, i) if flip else (i, p - 1)
        first, turn = _segment_cost(tables, route, work, i - 1, sums[i - 1, _TURN], one[0], one[1])
        second, turn = _segment_cost(tables, route, work, one[1], turn, two[0], two[1])
        rest = _segment_cost(tables, route, work, two[1], turn, q + 1, last)[0] if q < last else 0.0
        loss = first + second + rest - (sums[last + 1, _COST] - sums[i, _COST])
        tolerance = temperature * (1 - attempt / tries) * ((bits >> 54) / 512) ** 3
        if loss < tolerance * (whole - sums[i, _MASS]) - 1e-9 * whole:
            for k in range(i, q + 1):
                work.spare[k] = route[k]
            k = i
            for enter, leave in (one, two):
                for source in range(
                    enter, leave + (1 if leave >= enter else -1), 1 if leave >= enter else -1
                ):
                    route[k], k = work.spare[source], k + 1
            _prefix_sums(tables, route, weights, i, work)


@helper
def bring_forward(
    tables: DistanceTables, place: int, goals: np.ndarray, weights: np.ndarray
) -> float:
    """Put first the goal with the most weight per turn needed to search it; return its weight."""
    distances, best, most, turns, first = tables.distances[place], 0, 0.0, 1, 0
    # Each pass skips to the next better goal. In one loop, every comparison would await the last.
    while first < len(goals):
        for goal in goals[first:]:
            there, first = np.uint16(goal), first + 1
            if weights[there] * turns > most * (distances[there] + tables.search_turns):
                best, most = first - 1, weights[there]
                turns = distances[there] + tables.search_turns
                break
    chosen, onward = goals[best], goals[1:]
    for k in range(best - 1, -1, -1):
        onward[np.uint16(k)] = goals[np.uint16(k)]
    goals[0] = chosen
    return most


@helper
def start_greedily(
    tables: DistanceTables, route: np.ndarray, weights: np.ndarray, work: Workspace
) -> None:
    """Replace a route with the greedy one, if that is better. The arguments are `anneal`'s.

    The greedy route takes each place in turn by `bring_forward`.
    """
    one, greedy, ahead = as_int(1), work.spare[: len(route)], 0.0
    for k in range(len(route)):
        greedy[k] = route[k]
    cost = _prefix_sums(tables, route, weights, one, work)
    whole = work.sums[len(route), _MASS]
    for k in range(1, min(len(route), _GREEDY_STEPS)):
        ahead += bring_forward(tables, as_int(greedy[k - 1]), greedy[k:], weights)
        if ahead > 0.9999 * whole:
            break
    if _prefix_sums(tables, greedy, weights, one, work) < cost:
        for k in range(len(route)):
            route[k] = greedy[k]


@helper
def walk(
    tables: DistanceTables,
    route: np.ndarray,
    weights: np.ndarray,
    found: np.ndarray,
    path: np.ndarray,
    work: Workspace,
) -> None:
    """Follow a route move by move, which on squares also searches the places on the way.

    Args:
        tables, route, weights, work: As for `anneal`. The route's weights must be above 0.
        found: Filled: `[p]` is the turn on which p is searched.
        path: Filled: `[t]` is the place on turn t.
    """
    left, place, turn = work.left, as_int(route[0]), 0
    for goal in route[1:]:
        left[goal] = weights[goal]
    if not tables.search_turns:
        left[place], found[place] = 0.0, 0
    path[0] = place
    for goal in route[1:]:
        while left[goal] > 0:
            action = step_toward(tables, place, as_int(goal), left)
            place, turn = tables.next_place[place, action], turn + 1
            path[min(turn, len(path) - 1)] = place
            if left[place] > 0 and not (action and tables.search_turns):
                left[place], found[place] = 0.0, turn


@helper
def improve(
    tables: DistanceTables,
    route: np.ndarray,
    weights: np.ndarray,
    tries: int,
    temperature: float,
    key: int,
    work: Workspace,
) -> None:
    """Plan a route in place: `start_greedily`, and then `anneal`, whose arguments these are."""
    start_greedily(tables, route, weights, work)
    anneal(tables, route, weights, tries, temperature, key, work)


_improve, _walk, _step_toward = kernel(improve), kernel(walk), kernel(step_toward)


class RoutePlanner:
    """Plans searches on a game's board. The same arguments always give the same route.

    Each method raises `InputError` for a place that the game does not have, or for weights that
    are not one finite number of 0 or more for each place.

    Args:
        game: A game on regions or squares.
        tries: Annealing steps for each place of a route; fewer past 200 places.

    Attributes:
        tables: The game's `DistanceTables`.
    """

    def __init__(self, game: Game, tries: int = 60) -> None:
        self.tables, self._tries = distance_tables(game), whole_number("tries", tries, 0)
        self._n_places, self._work = game.n_places, make_workspace(game.n_places)

    def plan(self, place: int, weights: np.ndarray, route: np.ndarray | None = None) -> np.ndarray:
        """Return the reachable places of weight above 0, in the best order of search found.

        Args:
            place: Where the searcher stands.
            weights: `[p]` is the weight of place p, on any scale.
            route: An earlier result to start from.
        """
        weights = self._weights(weights)
        whole = self._route(place, weights, route)
        tries = min(self._tries, 1 + 200 * self._tries // len(whole))
        _improve(self.tables, whole, weights, tries, 0.0, 0, self._work)
        return whole[1:].astype(np.int64)

    def step(self, place: int, goal: int, weights: np.ndarray) -> int:
        """Return the move from `place` toward `goal` that lands on the most weight; 0 if there."""
        place, goal = self._place(place), self._place(goal)
        return _step_toward(self.tables, place, goal, self._weights(weights))

    def search_times(self, place: int, route: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return `[p]`, the turn on which following a route searches p, or -1 if it never does.

        Args:
            place: Where the searcher stands, on turn 0.
            route: A result of `plan`.
            weights: The weights that it was planned for.
        """
        weights, found = self._weights(weights), np.full(self._n_places, -1, np.int32)
        whole = self._route(place, weights, route)
        _walk(self.tables, whole, weights, found, np.zeros(1, np.int16), self._work)
        return found.astype(np.int64)

    def _place(self, place: int) -> int:
        return whole_number("a place", place, 0, self._n_places - 1)

    def _weights(self, weights: np.ndarray) -> np.ndarray:
        weights = np.array(weights, float)
        if weights.shape != (self._n_places,) or not 0 <= weights.min() <= weights.max() < np.inf:
            raise InputError(f"weights must be {self._n_places} finite numbers of 0 or more")
        return weights

    def _route(self, place: int, weights: np.ndarray, given: np.ndarray | None) -> np.ndarray:
        """The start, the wanted places that `given` has, in its order, and then the others."""
        wanted = (weights > 0) & (self.tables.distances[self._place(place)] < UNREACHABLE)
        rank = np.full(self._n_places, self._n_places)
        if given is not None:
            rank[np.asarray(given, np.int64)] = np.arange(len(given))
        order = rank.argsort(kind="stable")
        return np.append(place, order[wanted[order]]).astype(np.int16)
