"""Following a route, and planning it again when the weights of the places shift."""

import numpy as np

from cardsbot.agents.conversation.tables import Tables
from cardsbot.agents.search.routes import RoutePlanner


class Navigator:
    """The bot's own search.

    Args:
        tables: The game's tables.
        planner: The route planner.
        place: Where the bot starts.

    Attributes:
        unsearched: `[p]` is whether the bot can reach place p and has yet to search it.
    """

    def __init__(self, tables: Tables, planner: RoutePlanner, place: int) -> None:
        game, self._tables, self._planner = tables.game, tables, planner
        self.unsearched = game.parts == game.parts[place]
        self._size = self._left = int(self.unsearched.sum())
        self._weights = np.zeros(game.n_places)
        self._route: list[int] = []
        self._idle = 0

    def search(self, place: int) -> bool:
        """Note that a place has been searched, and return whether that is new."""
        if not self.unsearched[place]:
            return False
        self.unsearched[place], self._weights[place] = False, 0
        self._left, self._idle = self._left - 1, 0
        return True

    def short_of_time(self, turn: int) -> bool:
        """Whether talk has wasted many turns, and those left are needed for a lone search."""
        tables, params = self._tables, self._tables.params
        wasted = turn - tables.turns_per_place * (self._size - self._left)
        needed = (params.lone_steps + tables.game.has_regions) * self._left + tables.diameter
        return wasted > params.wasted_turns * self._size and turn + needed > tables.game.max_moves

    def review(self, place: int, weights: np.ndarray | None) -> None:
        """Plan again if the weights have shifted. None gives all unsearched places the same.

        News that keeps the bot from reaching anywhere new must wait until it has.
        """
        if not self._left or self._idle > self._tables.diameter + self._tables.options.patience:
            return
        weights = self.unsearched * (1.0 if weights is None else weights + np.finfo(float).eps)
        weights /= weights.sum()
        tolerance = self._tables.params.replan_shift
        if self._route and _shift(self._weights, weights) < tolerance:
            return
        divisions = self._tables.divisions
        shifts = _shift(divisions.weights * self.unsearched, weights)
        start = divisions.nearest[place]
        opening = divisions.routes[shifts.argmin(), start, : divisions.sizes[start]]
        routes = [opening[self.unsearched[opening]], np.array(self._route[::-1], int)]
        route = min(
            (each[self.unsearched[each]] for each in routes if len(each)),
            key=lambda each: self._cost(place, each, weights),
            default=opening,
        )
        fresh = self._left >= self._size - self._tables.params.reply_turns
        if not (fresh and shifts.min() < tolerance and divisions.starts[start] == place):
            route = self._planner.plan(place, weights, route)
        self._route, self._weights = route[::-1].tolist(), weights

    def step(self, place: int) -> int:
        """Return the next action on the route: a move, or 0 to search."""
        self._idle += 1
        route = self._route
        while route and not self.unsearched[route[-1]]:
            route.pop()
        if not route:
            return 0
        neighbours = self._tables.neighbours[place]
        if route[-1] in neighbours:
            return neighbours.index(route[-1])
        return self._planner.step(place, route[-1], self._weights)

    def _cost(self, place: int, route: np.ndarray, weights: np.ndarray) -> float:
        game = self._tables.game
        turns = game.distances[np.append(place, route[:-1]), route] + game.has_regions
        return float(weights[route] @ turns.cumsum())


def _shift(planned: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The total variation distance between weights on any scale and some that sum to 1."""
    total = planned.sum(axis=-1, keepdims=True) + np.finfo(float).tiny
    return 1 - np.minimum(planned / total, weights).sum(axis=-1)
