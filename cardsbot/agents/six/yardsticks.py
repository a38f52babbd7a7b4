"""The baselines that the six-card bots are measured against.

*One mind* is a centralised planner: it sees all that either player sees, and still has to search.
It uses the bots' own heuristic, so it is no lower bound. `FixedRun` and `Porter` are scripted pairs
that never speak, having agreed on everything before the deal.
"""

import functools

import numpy as np

from cardsbot.agents.compiled import start
from cardsbot.agents.search.routes import UNREACHABLE
from cardsbot.agents.six import belief, planning
from cardsbot.agents.six.agent import SixAgentState, SixBot, arrays_of
from cardsbot.agents.six.params import SixParams
from cardsbot.agents.six.state import ME, NONE, PARTNER, PARTNER_AT, PlayerState, has
from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.game import Game, Observation, rules
from cardsbot.game.rules import DEALER, OUTCOME_SIZE, PLACE, PLAYING, STATUS, TURN
from cardsbot.tasks.six.cards import HAND, N_CARDS, RUNS
from cardsbot.tasks.six.game import SixGame
from cardsbot.tasks.six.messages import DECLARE, DROP, PICK_UP, STAY
from cardsbot.tasks.six.rules import HELD, HERE, MOVES_LEFT, SixRules

_SILENT = SixParams(speaks=False, wait_exponent=0, wall_tries=1)
ONE_MIND = _SILENT.replace(centralised=True, horizon_moves=8, unreachable_moves=1000)
FIXED_RUN = _SILENT.replace(convention=1, half_preference=0.9)


class FixedRun(SixBot):
    """Scripted. Each seeks any three of the ace to six of clubs, in its own half first."""

    def __init__(self) -> None:
        super().__init__(FIXED_RUN)


class Porter(SixBot):
    """Scripted. Seat 1 waits on the most central square, and picks up whatever is dropped there.

    Seat 0 searches alone, as one mind would, and then carries three cards of a run to it.
    """

    def __init__(self) -> None:
        super().__init__(ONE_MIND)

    def compiles(self, game: Game) -> bool:
        """False: its script is in Python."""
        return False

    def reset(self, game: Game, seat: int = 0, rng: np.random.Generator | None = None) -> None:
        """Begin a game in a seat."""
        distances = game.distances.clip(max=game.n_places)
        self._centres = distances.sum(axis=1).argsort(kind="stable")
        super().reset(game, seat, rng)
        self._lies: dict[int, int] = {}
        self._run: set[int] = set()
        self._delivered: set[int] = set()
        self._before: set[int] | None = None

    def act(self, observation: Observation) -> int:
        """Return the action for an observation."""
        # The planner keeps the map, and is told of any step that is taken instead of its own.
        me, place = self._brain.variables[0], int(observation["place"])
        self._brain.maps[0, PARTNER_AT] = np.arange(len(self._centres)) == self._depot(place)
        # A card that was exchanged at the depot would be taken, so the search skips that pile.
        hidden = {"here": 0 * observation["here"]} if place == self._depot(place) else {}
        searching = super().act(observation | hidden)
        hand, here = ({*np.flatnonzero(observation[key]).tolist()} for key in ("hand", "here"))
        depot = self._depot(place)
        if me["seat"]:
            action = self._wait(place, depot, here)
        else:
            action = self._carry(place, depot, hand, here, searching)
        steps = STAY < action < PICK_UP
        me["stepping_to"] = self._brain.next_place[0, place, action] if steps else NONE
        return DECLARE if me["seat"] and observation["partner_declared"] else action

    def _depot(self, place: int) -> int:
        return int(
            self._centres[(self._brain.distances[0, place, self._centres] < UNREACHABLE).argmax()]
        )

    def _toward(self, place: int, goal: int) -> int:
        return int(self._brain.distances[0, goal, self._brain.next_place[0, place]].argmin())

    def _wait(self, place: int, depot: int, here: set[int]) -> int:
        if place != depot:
            return self._toward(place, depot)
        self._before = here if self._before is None else self._before & here
        return PICK_UP + min(here - self._before) if here - self._before else STAY

    def _carry(self, place: int, depot: int, hand: set[int], here: set[int], usual: int) -> int:
        self._lies |= dict.fromkeys(hand | here, place)
        if not self._run and self._brain.variables[0]["settled"] and place != depot:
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


def play_with_one_mind(game: SixGame, table: np.ndarray) -> np.ndarray:
    """Play deals with one planner that moves both players.

    Args:
        game: The game, with its invisible walls.
        table: A table of deals, one a row.

    Returns:
        [deals, OUTCOME_SIZE], a table of outcomes.
    """
    rows = np.empty((3, game.state_width), np.int64)
    out = np.empty((len(table), OUTCOME_SIZE), np.int64)
    _play(game.rules, SixBot(ONE_MIND).brain(game.public, 1), table, rows, out)
    return out


@helper
def _update(agent: SixAgentState, state: PlayerState, seen: np.ndarray) -> None:
    me = state.me
    me.turn, me.place, me.partner_place = seen[0, TURN], seen[0, PLACE], seen[1, PLACE]
    me.hand, me.moves_left = belief.cards_in(seen[0], as_int(HELD)), seen[0, MOVES_LEFT]
    for seat in range(2):
        belief.observe(state, agent.tables.in_sight, seen[seat])
    for card in range(N_CARDS):
        me.p_held[card] = seen[1, HELD + card]
    for place in range(len(state.belief)):
        state.maps[PARTNER_AT, place] = place == me.partner_place
    belief.normalise(state)


@helper
def _decide(agent: SixAgentState, state: PlayerState, seen: np.ndarray) -> tuple[int, int]:
    """Standing still is free, so only the player with the better route takes a step."""
    me, best, most = state.me, (as_int(DECLARE), as_int(DECLARE)), -1.0
    for seat in range(2):
        hand = belief.cards_in(seen[seat], as_int(HELD))
        action = planning.card_action(me, seat, hand, belief.cards_in(seen[seat], as_int(HERE)))
        for card in range(N_CARDS):
            if me.settled and has(hand, card) and me.hold_value[1 - seat, card] > 0:
                action = DROP + card
        value = np.inf
        if action == STAY and seen[seat, MOVES_LEFT]:
            action = planning.route_step(state, agent.tables, seat, seen[seat, PLACE], hand)
            value = me.route_value
        if action != STAY and value > most:
            best, most = (action * (seat == ME), action * (seat == PARTNER)), value
    return best


@kernel
def _play(
    game: SixRules, agent: SixAgentState, table: np.ndarray, rows: np.ndarray, out: np.ndarray
) -> None:
    zero = as_int(0)
    for row, deal in enumerate(table):
        rules.begin(game, rows, deal)
        start(agent, zero, zero, zero)
        state, seen = PlayerState(agent.variables[0], *arrays_of(agent, zero)), rows[:2]
        while rows[DEALER, STATUS] == PLAYING:
            _update(agent, state, seen)
            planning.evaluate_runs(state, agent.tables.quantiles)
            actions, places = _decide(agent, state, seen), (seen[0, PLACE], seen[1, PLACE])
            rules.step(game, rows, *actions)
            for seat, action in enumerate(actions):
                if STAY < action < game.next_place.shape[1] and seen[seat, PLACE] == places[seat]:
                    wall = game.next_place[places[seat], action]
                    belief.add_wall(state, wall, agent.tables.workspace.spare)
        for column in range(OUTCOME_SIZE):
            out[row, column] = rows[DEALER, column]
