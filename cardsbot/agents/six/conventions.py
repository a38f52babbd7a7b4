"""Yardsticks: scripted pairs that never speak, having agreed on everything before the deal."""

import functools

import numpy as np

from cardsbot.agents.compiled import Bot
from cardsbot.agents.routes import APART
from cardsbot.agents.six.ground import make_player
from cardsbot.agents.six.mind import WHERE
from cardsbot.agents.six.player import Player
from cardsbot.agents.six.settings import FIXED_RUN, ONE_MIND
from cardsbot.game import Game, Observation
from cardsbot.tasks.six import RUNS
from cardsbot.tasks.six.cards import HAND
from cardsbot.tasks.six.game import SixGame
from cardsbot.tasks.six.messages import DECLARE, DROP, PICK_UP, STAY


class FixedRun(Bot):
    """Scripted. Each seeks any three of the ace to six of clubs, in its own half first."""

    def brain(self, game: Game, slots: int) -> Player:
        assert isinstance(game, SixGame)
        return make_player(game, slots, **FIXED_RUN)


class Porter(Bot):
    """Scripted. Seat 1 waits on the most central square, and picks up whatever is dropped there.

    Seat 0 searches alone, as one mind would, and then carries three cards of a run to it.
    """

    def brain(self, game: Game, slots: int) -> Player:
        assert isinstance(game, SixGame)
        self._centres = game.distances.clip(max=game.n_places).sum(axis=1).argsort(kind="stable")
        return make_player(game, slots, **ONE_MIND)

    def reset(self, game: Game, seat: int = 0, rng: np.random.Generator | None = None) -> None:
        super().reset(game, seat, rng)
        self._lies: dict[int, int] = {}
        self._run: set[int] = set()
        self._delivered: set[int] = set()
        self._before: set[int] | None = None

    def act(self, observation: Observation) -> int:
        # The brain keeps the map, and is told of any step that is taken instead of its own.
        me, place = self._brain.minds[0], int(observation["place"])
        self._brain.maps[0, WHERE] = np.arange(len(self._centres)) == self._depot(place)
        # A card that was exchanged at the depot would be taken, so the search skips that pile.
        hidden = {"here": 0 * observation["here"]} if place == self._depot(place) else {}
        searching = super().act(observation | hidden)
        hand, here = ({*np.flatnonzero(observation[key]).tolist()} for key in ("hand", "here"))
        depot = self._depot(place)
        if me["seat"]:
            action = self._wait(place, depot, here)
        else:
            action = self._carry(place, depot, hand, here, searching)
        me["aim"] = self._brain.next_place[0, place, action] if STAY < action < PICK_UP else -1
        return DECLARE if me["seat"] and observation["partner_declared"] else action

    def _depot(self, place: int) -> int:
        return int(self._centres[(self._brain.distances[0, place, self._centres] < APART).argmax()])

    def _toward(self, place: int, goal: int) -> int:
        return int(self._brain.distances[0, goal, self._brain.next_place[0, place]].argmin())

    def _wait(self, place: int, depot: int, here: set[int]) -> int:
        if place != depot:
            return self._toward(place, depot)
        self._before = here if self._before is None else self._before & here
        return PICK_UP + min(here - self._before) if here - self._before else STAY

    def _carry(self, place: int, depot: int, hand: set[int], here: set[int], usual: int) -> int:
        self._lies |= dict.fromkeys(hand | here, place)
        if not self._run and self._brain.minds[0]["settled"] and place != depot:
            known = [set(run) for run in RUNS if self._lies.keys() >= set(run)]
            self._run = min(
                known, key=lambda run: self._way(place, depot, run, hand), default=set()
            )
        if not self._run:
            return usual
        if hand - self._run:
            return DROP + min(hand - self._run)
        if place == depot and hand and len(self._delivered) < HAND:
            self._delivered.add(min(hand))
            return DROP + min(hand)
        goal = self._way(place, depot, self._run, hand)[1]
        if goal == place and (wanted := here & self._run - self._delivered) and len(hand) < HAND:
            return PICK_UP + min(wanted)
        return self._toward(place, goal)

    def _way(self, place: int, depot: int, run: set[int], hand: set[int]) -> tuple[int, int]:
        """The fewest moves that finish a run, and where to go first."""
        distances = self._brain.distances[0]

        @functools.cache
        def finish(at: int, left: frozenset[int], held: int, owed: int) -> tuple[int, int]:
            ways = [
                (self._lies[card], (left - {card}, held + 1, owed)) for card in left if held < HAND
            ]
            if given := min(held, owed):
                ways.append((depot, (left, held - given, owed - given)))
            costs = ((int(distances[at, to]) + finish(to, *rest)[0], to) for to, rest in ways)
            return min(costs, default=(0, at))

        left = frozenset(run - hand - self._delivered)
        return finish(place, left, len(hand & run), HAND - len(self._delivered))
