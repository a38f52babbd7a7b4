"""The agent that plans online: an exact belief about the card, and a route planned again on news.

DialogBot's POMDP has about 3 billion states on squares, so there the problem is split in two.

- Searching. The bot follows its opening (`openings`). When a message changes its belief b, it
  plans the route that minimises sum_p b(p) t(p), where t(p) is the turn on which p is searched
  (`routes`).
- At the card. It stays, and sends the messages that were worth their price there (`speech`).

The belief is over (p, k): the card's place, and the kind of partner. A *stranger's* messages are
read literally, with the likelihood L[m, p] of `cardsbot.agents.beliefs`. Another PragmaticBot,
its *kin*, is known to send the sequence u(p) on finding the card at p, so its n-th message has
the likelihood

    (1 - noise) [m = u(p)[n]] + noise / M,

and so has the silence that ends the sequence. That is where implicatures come from: "top" is not
what kin would say in a corner. Only PragmaticBot gives kin a prior above 0.
"""

import copy
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents import store
from cardsbot.agents.beliefs import bayes_update
from cardsbot.agents.bots import Implementation
from cardsbot.agents.compiled import decide, start
from cardsbot.agents.params import ROUTE_OPTIONS, DialogParams, Params, PragmaticParams
from cardsbot.agents.search import openings, speech
from cardsbot.agents.search.openings import Openings
from cardsbot.agents.search.routes import (
    UNREACHABLE,
    DistanceTables,
    Workspace,
    distance_tables,
    improve,
    make_workspace,
    step_toward,
)
from cardsbot.base.jit import as_int, helper, implements
from cardsbot.base.progress import progress_bar
from cardsbot.game import Game, Insight
from cardsbot.game.rules import HEARD, PLACE, TURN
from cardsbot.tasks.ace.rules import CARD_HERE

_STRANGER, _KIN = range(2)

_MEMORY = np.dtype(
    [
        ("seat", np.int64),
        ("role", np.int64),
        ("length", np.int64),  # Of its route; 0 until it has one.
        ("next", np.int64),  # The position in the route of the place that it is heading for.
        ("unsearched", np.float64),  # The share of the route's weight that is left.
        ("searching", np.int64),  # Whether its last action was a search.
        ("idle", np.int64),  # The turns since it last searched a new place.
        ("news", np.int64),  # Whether its belief has changed since its route was planned.
        ("n_said", np.int64),  # Its turns at the card.
        ("n_heard", np.int64),  # The messages in the partner's sequence; -1 once that has ended.
        ("greeted", np.int64),  # Whether it spent the first turn on saying where it is.
        ("was_greeted", np.int64),  # Whether the partner did.
    ]
)


class Plans(NamedTuple):
    """All that a bot works out before the game. Most bots have one role, and PragmaticBot two.

    Attributes:
        distances, near, next_place: As in `DistanceTables`.
        shares: `[role, p]` is the weight that a role gives p until it hears of the card.
        opening: `[p]` numbers the opening whose start is nearest to p.
        sizes, routes, found: As in `Openings`; the last two by role.
        messages: `[role, p]` has the meanings to say on finding the card at p, ended by -1.
        greeting: `[seat, p]` is the meaning with which to say that one starts at p, or -1.
        crossed: `[seat, m]` is whether a partner that is at m is on this seat's side.
    """

    distances: np.ndarray
    near: np.ndarray
    next_place: np.ndarray
    shares: np.ndarray
    opening: np.ndarray
    sizes: np.ndarray
    routes: np.ndarray
    found: np.ndarray
    messages: np.ndarray
    greeting: np.ndarray
    crossed: np.ndarray


class Settings(NamedTuple):
    """What compiled code needs of the game and of the bot's parameters.

    Attributes:
        likelihood: `[m, p]` is a literal listener's Pr(message m | the card is at p).
        fixed_heard: The game's map from any `heard` to one of fixed talk.
        search_turns: As in `DistanceTables`.
        patience: The turns without a new place after which news has to wait.
        noise, replan_tries, replan_below, trust, off_schedule, schedule_spread: See `params`.
    """

    likelihood: np.ndarray
    fixed_heard: np.ndarray
    search_turns: int
    patience: int
    noise: float
    replan_tries: int
    replan_below: float
    trust: float = 0.0
    off_schedule: float = 1.0
    schedule_spread: float = 1.0


class PlannerState(NamedTuple):
    """The agent state of a bot that plans online.

    Attributes:
        plans, settings: The same in every game.
        memory: `[slot]` is a record of `_MEMORY`.
        beliefs: `[slot, 2 * p + kind]` is the belief.
        weights: `[slot, p]` is the weight that the route was planned for; 0 once p is searched.
        routes: `[slot]` is the route.
        evidence, work: Workspace.
    """

    plans: Plans
    settings: Settings
    memory: np.ndarray
    beliefs: np.ndarray
    weights: np.ndarray
    routes: np.ndarray
    evidence: np.ndarray
    work: Workspace

    def __deepcopy__(self, memo: dict[int, object]) -> "PlannerState":
        return PlannerState(self.plans, self.settings, *copy.deepcopy(self[2:], memo))


# Before the game


def _silent_plans(game: Game, tables: DistanceTables, *roles: Openings) -> Plans:
    return Plans(
        distances=tables.distances,
        near=tables.near,
        next_place=tables.next_place,
        shares=np.ones((1, game.n_places)),
        opening=tables.distances[roles[0].starts].argmin(axis=0),
        sizes=roles[0].sizes,
        routes=np.array([role.routes for role in roles]),
        found=np.array([role.found for role in roles]),
        messages=np.full((1, game.n_places, 1), -1),
        greeting=np.full((2, game.n_places), -1),
        crossed=np.zeros((2, len(game.messages)), bool),
    )


def _lone_openings(game: Game, tables: DistanceTables, params: Params) -> Openings:
    blank, schedule = (
        openings.blank_openings(game, tables, params),
        openings.annealing(game, params),
    )
    return openings.improved(tables, blank, np.ones(game.n_places), schedule)


def _prepare_listener(game: Game, params: Params) -> Plans:
    with progress_bar("Preparing ListenerBot (first use only)"):
        tables = distance_tables(game)
        return _silent_plans(game, tables, _lone_openings(game, tables, params))


def _prepare_dialog(
    game: Game, params: DialogParams, prices: np.ndarray, likelihood: np.ndarray
) -> Plans:
    with progress_bar("Preparing DialogBot (first use only)") as show:
        tables = distance_tables(game)
        alone = _lone_openings(game, tables, params)
        show(0.5)
        routes = openings.spread_out(tables, alone, openings.annealing(game, params))
        messages = speech.for_a_literal_listener(
            game, tables, likelihood, prices, speech.no_runs(game), np.ones_like(game.truths)
        )
        return _silent_plans(game, tables, routes)._replace(messages=messages[None])


def _prepare_pragmatic(game: Game, params: PragmaticParams, prices: np.ndarray) -> Plans:
    with progress_bar("Preparing PragmaticBot (first use only)") as show:
        tables = distance_tables(game)
        blank = openings.blank_openings(game, tables, params)
        shares = openings.divide(game, tables, params, lambda done: show(done / 2))
        schedule = openings.annealing(game, params)
        division = openings.planned(tables, (blank, blank), shares, schedule)
        plans = _silent_plans(game, tables, *division.openings)

        own = speech.for_a_pragmatic_listener(game, np.ones(game.n_places))[:, 0]
        side = (own == np.arange(len(game.messages))[:, None]) @ np.sign(np.subtract(*shares))
        crossed = np.array([side > 0, side < 0])
        able = crossed[::-1, own] & game.truths[own, np.arange(game.n_places)]
        speaks = openings.announcers(tables, division, able[:, blank.starts])
        begun = (speech.for_a_pragmatic_listener(game, prior) for prior in shares)
        likelihood = game.likelihood(params.noise)
        messages = [
            speech.for_a_literal_listener(game, tables, likelihood, prices, each, game.truths)
            for each in begun
        ]
        return plans._replace(
            shares=shares,
            messages=np.array(messages),
            greeting=np.where(speaks[:, plans.opening] & able, own, -1),
            crossed=crossed,
        )


def pragmatic_tables(game: Game, params: PragmaticParams, prices: Any = None) -> Plans:
    """Return PragmaticBot's division of the search and its openings, from the cache if possible.

    Args:
        game: A game of regions or squares.
        params: The bot's parameters.
        prices: The price in moves of each message of fixed talk; by default `params.price`.
    """
    prices = np.full(len(game.messages), params.price) if prices is None else prices
    return store.tables(game, params, Plans, _prepare_pragmatic, prices)


class ListenerPlanner(Implementation):
    """ListenerBot on squares."""

    uses = ROUTE_OPTIONS
    speaks = False

    def plans(self) -> Plans:
        """Return what the bot works out before the game."""
        return store.tables(self.game, self.bot.params, Plans, _prepare_listener)

    def state(self, slots: int) -> PlannerState:
        plans, places = self.plans(), self.game.n_places
        return PlannerState(
            plans,
            self._settings(plans),
            np.zeros(slots, _MEMORY),
            np.zeros((slots, 2 * places)),
            np.zeros((slots, places)),
            np.zeros((slots, places + 1), np.int16),
            np.zeros(2 * places),
            make_workspace(places),
        )

    def _settings(self, plans: Plans) -> Settings:
        game, params = self.game, self.bot.params
        diameter = int(plans.distances.max(initial=0, where=plans.distances < UNREACHABLE))
        return Settings(
            likelihood=game.likelihood(params.noise),
            fixed_heard=game.fixed_heard,
            search_turns=int(game.has_regions),
            patience=diameter + params.patience,
            noise=params.noise,
            replan_tries=params.replan_tries,
            replan_below=params.replan_below,
        )

    def _prices(self) -> np.ndarray:
        first = 1 + self.game.n_moves
        return self.speech_prices(range(first, first + len(self.game.messages)))

    def explain(self, state: PlannerState, seen: np.ndarray) -> Insight:
        """The belief, what its messages have told a literal listener, and its actions' values."""
        game, plans, me, place = self.game, state.plans, state.memory[0], seen.item(PLACE)
        tables = DistanceTables(*plans[:3], state.settings.search_turns)
        likelihood, near = state.settings.likelihood, game.parts == game.parts[place]
        said = plans.messages[me["role"], place, : me["n_said"]]
        # Its latest choice has yet to be heard.
        said = said[said >= 0] if (said < 0).any() else said[:-1]
        heard = np.log(likelihood[said]).sum(axis=0)
        told = np.exp(heard - heard[near].max(), where=near, out=np.zeros(game.n_places))
        partner = told / told.sum() if self.speaks else None
        if seen[CARD_HERE]:
            belief = 1.0 * (np.arange(game.n_places) == place)
            if not self.speaks:
                return Insight(belief, note="waiting at the card")
            saved = speech.savings(game, tables, likelihood, place, said)
            values = {0: 0.0} | dict(enumerate(saved.tolist(), 1 + game.n_moves))
            return Insight(belief, partner, values, "turns saved for a literal listener")

        belief = state.beliefs[0].reshape(-1, 2).sum(axis=1)
        if not (me["length"] and belief.any()):  # It has not yet begun to search.
            belief = 1.0 * near
        route = state.routes[0, me["next"] : me["length"]]
        values = _step_values(tables, place, route[state.weights[0, route] > 0], state.weights[0])
        return Insight(
            belief / belief.sum(), partner, values, "expected turns to the card, negated"
        )


def _step_values(
    tables: DistanceTables, place: int, route: np.ndarray, weights: np.ndarray
) -> dict[int, float]:
    """For each move, minus the expected turns to the card if the route is followed after it."""
    if not len(route):
        return {}
    legs = tables.distances[route[:-1], route[1:]] + tables.search_turns
    onward = np.average(np.append(0, legs.cumsum()), weights=weights[route])
    values = {}
    for action, there in enumerate(tables.next_place[place].tolist()):
        if action == 0 or there != place:
            search = 0 if action == 0 and there == route[0] else tables.search_turns
            values[action] = -float(1 + tables.distances[there, route[0]] + search + onward)
    return values


class DialogPlanner(ListenerPlanner):
    """DialogBot on squares."""

    uses = ROUTE_OPTIONS | {"discount", "speech_cost", "speech_price", "partner_likelihood"}
    speaks = True

    def plans(self) -> Plans:
        inputs = self._prices(), self.partner_likelihood()
        return store.tables(self.game, self.bot.params, Plans, _prepare_dialog, *inputs)


class PragmaticPlanner(ListenerPlanner):
    """PragmaticBot in fixed talk, on regions and on squares."""

    uses = (
        ROUTE_OPTIONS
        | {"trust", "price", "least_share", "loyalty", "off_schedule", "schedule_spread"}
        | {"speech_price"}
    )
    speaks = True

    def plans(self) -> Plans:
        return pragmatic_tables(self.game, self.bot.params, self._prices())

    def _settings(self, plans: Plans) -> Settings:
        params, usual = self.bot.params, super()._settings(plans)
        return usual._replace(
            trust=params.trust,
            off_schedule=params.off_schedule,
            schedule_spread=params.schedule_spread,
        )


def pragmatic(bot: Any, game: Game) -> Implementation:
    """Return PragmaticBot's implementation for a one-card game, which depends on its talk."""
    return PragmaticPlanner(bot, game)


# During the game


@implements(start, PlannerState)
def _start(state: PlannerState, slot: int, seat: int, key: int) -> None:
    me = state.memory[slot]
    me.seat, me.role = seat, seat % len(state.plans.shares)
    me.length = me.next = me.searching = me.idle = me.news = 0
    me.n_said = me.n_heard = me.greeted = me.was_greeted = 0


@implements(decide, PlannerState)
def _decide(state: PlannerState, slot: int, seen: np.ndarray) -> int:
    plans, settings, me = state.plans, state.settings, state.memory[slot]
    place, heard, turn = seen[PLACE], settings.fixed_heard[seen[HEARD]], seen[TURN]
    meanings, first_message = len(settings.likelihood), plans.next_place.shape[1]
    if seen[CARD_HERE]:
        meaning = plans.messages[me.role, place, min(me.n_said, plans.messages.shape[2] - 1)]
        me.n_said += 1
        return first_message + meaning if meaning >= 0 else 0

    # Two PragmaticBots that both say that they start on the other's side swap roles.
    if turn == 0 and plans.greeting[me.seat, place] >= 0:
        me.greeted = 1
        return first_message + meanings + plans.greeting[me.seat, place]
    if turn == 1 and heard > meanings:
        me.was_greeted = 1
        if me.greeted and plans.crossed[me.seat, heard - meanings - 1]:
            me.role = 1 - me.role

    # Update the belief.
    belief, weights, route = state.beliefs[slot], state.weights[slot], state.routes[slot]
    if not me.length:
        _take_opening(state, slot, place)
    me.idle += 1
    if weights[place] > 0 and (me.searching or not settings.search_turns):
        me.unsearched -= weights[place]
        weights[place] = belief[2 * place + _STRANGER] = belief[2 * place + _KIN] = 0.0
        me.idle = 0
    _hear(state, slot, heard - 1 if heard <= meanings else -1, turn)

    # Messages that keep a bot from reaching anywhere new must wait until it has.
    tables = DistanceTables(plans.distances, plans.near, plans.next_place, settings.search_turns)
    if (me.news and me.idle <= settings.patience) or me.unsearched < settings.replan_below:
        _replan(state, slot, tables, place)
    while me.next < me.length and weights[route[me.next]] == 0:
        me.next += 1
    if me.next == me.length:
        me.length = 0  # Every place is ruled out, which cannot be: begin again.
        return 0
    action = step_toward(tables, place, as_int(route[me.next]), weights)
    me.searching = action == 0
    return action


@helper
def _take_opening(state: PlannerState, slot: int, place: int) -> None:
    """Start from the prior, with the opening of the nearest start that has one."""
    plans, settings, me = state.plans, state.settings, state.memory[slot]
    belief, weights, route = state.beliefs[slot], state.weights[slot], state.routes[slot]
    opening = plans.routes[me.role, plans.opening[place], : plans.sizes[plans.opening[place]]]
    for each in range(len(weights)):
        weights[each] = belief[2 * each + _STRANGER] = belief[2 * each + _KIN] = 0.0
    length, total = 1, 0.0
    for each in opening[settings.search_turns :]:  # On regions it lists its start twice.
        belief[2 * each + _STRANGER], belief[2 * each + _KIN] = 1 - settings.trust, settings.trust
        weights[each], route[length] = plans.shares[me.role, each], each
        length += 1
        total += weights[each] if each != place or settings.search_turns else 0
    for each in route[1:length]:
        weights[each] /= total + (total == 0)
    me.length, me.next, me.searching, me.news = length, 1, 0, opening[0] != place
    me.unsearched = 1.0 + (0.0 if settings.search_turns else weights[place])


@helper
def _hear(state: PlannerState, slot: int, meaning: int, turn: int) -> None:
    """Update the belief for a message about the card, or for -1, which is none."""
    plans, settings, me = state.plans, state.settings, state.memory[slot]
    if meaning < 0 and not (settings.trust and me.n_heard > 0):
        return
    other, in_sequence = (me.role + 1) % len(plans.shares), me.n_heard >= 0
    if settings.trust and me.n_heard == 0:
        _weigh_timing(state, slot, other, turn - 1 - me.was_greeted)
    position, noise = min(me.n_heard, plans.messages.shape[2] - 1), settings.noise
    for place in range(len(plans.near)):
        literal = settings.likelihood[meaning, place] if meaning >= 0 else 1.0
        expected = in_sequence and plans.messages[other, place, position] == meaning
        state.evidence[2 * place + _STRANGER] = literal
        state.evidence[2 * place + _KIN] = (1 - noise) * expected + noise / len(settings.likelihood)
    bayes_update(state.beliefs[slot], state.evidence, as_int(2))
    me.n_heard, me.news = me.n_heard + 1 if in_sequence and meaning >= 0 else -1, 1


@helper
def _weigh_timing(state: PlannerState, slot: int, role: int, turn: int) -> None:
    """Kin speaks as soon as it finds the card, so the card is where some opening is on this turn.

    This moves belief between places, and leaves the probability of kin as it is.
    """
    found, belief, odds = state.plans.found[role], state.beliefs[slot], state.work.left
    places, before, after = len(odds), 0.0, 0.0
    slack = 0 if len(found) == places else places // len(found)
    for place in range(places):
        odds[place] = state.settings.off_schedule * len(found)
    on_schedule = places / state.settings.schedule_spread
    for opening in range(len(found)):
        for place in range(places):
            odds[place] += (abs(found[opening, place] - turn) <= slack) * on_schedule
    for place in range(places):
        before += belief[2 * place + _KIN]
        after += belief[2 * place + _KIN] * odds[place]
    for place in range(places):
        if after > 0:
            belief[2 * place + _KIN] *= odds[place] * before / after


@helper
def _replan(state: PlannerState, slot: int, tables: DistanceTables, place: int) -> None:
    """Plan a route over the places left, weighted by the belief once it has heard of the card."""
    me, belief = state.memory[slot], state.beliefs[slot]
    route, weights, length, total = state.routes[slot], state.weights[slot], 1, 0.0
    for each in route[1 : me.length]:
        if weights[each] > 0:
            if me.n_heard:
                weights[each] = belief[2 * each + _STRANGER] + belief[2 * each + _KIN]
            route[length], length, total = each, length + 1, total + weights[each]
    for each in route[1:length]:
        weights[each] /= total
    route[0], me.unsearched = place, 1.0
    me.length, me.next, me.news = length, 1, 0
    tries = min(state.settings.replan_tries, 1 + 200 * state.settings.replan_tries // length)
    improve(tables, route[:length], weights, tries, 0.0, as_int(0), state.work)
