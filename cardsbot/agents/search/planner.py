"""The agent that plans online: a belief about the card, and a route planned again on news.

DialogBot's POMDP has about 3 billion states on squares, so there the problem is split in two.

- Searching. The bot follows its opening (`openings`). When a message changes its belief b, it
  plans the route that minimises sum_p b(p) t(p), where t(p) is the turn on which p is searched
  (`routes`). Planning is slow, and most messages of a partner that babbles come early in the game.
  So while there has been more news than one piece in `replan_wait` turns, the bot only picks its
  next place, greedily.
- At the card. It stays, and sends the messages that were worth their price there (`speech`).

The belief is over (p, k): the card's place, and the kind of partner. A *stranger's* messages are
read literally, as in `cardsbot.agents.beliefs`, except that a repeat is no news. *Kin* is a bot
like this one, which is known to send the sequence u(p) on finding the card at p. So its n-th
message m has the likelihood

    (1 - noise) [m = u(p)[n]] + noise Pr(m | p, stranger),

and so has the silence that ends the sequence. A listener who models the speaker in this way draws
implicatures (Vogel, Potts and Jurafsky, ACL 2013): "top" is not what kin would say in a corner.

For a stranger, silence has the likelihood 1, and a repeat or a message about something else 1 / M,
wherever the card is. Silence before the first message is no evidence. The speaker does not model
this listener, so the recursion ends there.

ListenerBot gives kin the probability 0. PragmaticBot takes even a stranger to choose its words
(`speech.stranger_likelihood`), and shares the search with a partner that returns its greeting.

A message's *number* is its value of `heard`, and its action is `game.n_moves` more. It names a
*description*, and has a *row* in the table of likelihoods.
"""

import copy
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents import store
from cardsbot.agents.answers import AnswersQuestions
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
    bring_forward,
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
_LONE = 2
"""PragmaticBot's role beside a partner that takes none. Roles 0 and 1 share the search."""
_SHORT = 24
"""A route of no more places than this takes so little time to plan that it never waits."""

_MEMORY = np.dtype(
    [
        ("seat", np.int64),
        ("role", np.int64),  # Always 0 but in PragmaticBot.
        ("length", np.int64),  # Of its route; 0 until it has one.
        ("next", np.int64),  # The position in the route of the place that it is heading for.
        ("unsearched", np.float64),  # The share of the route's weight that is left.
        ("searching", np.int64),  # Whether its last action was a search.
        ("cleared", np.int64),  # The last place that it ruled out, or -1.
        ("idle", np.int64),  # The turns since it last searched a new place.
        ("news", np.int64),  # Whether its belief has changed since it weighed the places.
        ("n_news", np.int64),  # How often its belief has been changed by its partner.
        ("n_meanings", np.int64),  # How many of the game's meanings it has heard of the card.
        ("is_planned", np.int64),  # Whether the route is in order beyond its next place.
        ("n_said", np.int64),  # Its turns at the card.
        ("n_heard", np.int64),  # The partner's messages so far; -1 once kin's has ended.
        ("greeting", np.int64),  # The meaning with which it said where it starts, or -1.
        ("trust", np.float64),  # Pr(the partner is kin), before it speaks of the card.
    ]
)


class Plans(NamedTuple):
    """All that a bot works out before the game. Most bots have one role, PragmaticBot three.

    Attributes:
        distances, near, next_place: As in `DistanceTables`.
        shares: `[role, p]` is the weight that a role gives p until it hears of the card.
        opening: `[p]` numbers the opening whose start is nearest to p.
        sizes, routes: As in `Openings`; the routes by role.
        messages: `[role, p]` has the numbers of the messages to send from the card at p, then 0.
        greeting, swap: The fields of `Greetings`.
    """

    distances: np.ndarray
    near: np.ndarray
    next_place: np.ndarray
    shares: np.ndarray
    opening: np.ndarray
    sizes: np.ndarray
    routes: np.ndarray
    messages: np.ndarray
    greeting: np.ndarray
    swap: np.ndarray


class Settings(NamedTuple):
    """What compiled code needs of the game and of the bot's parameters.

    Attributes:
        likelihood: `[row, p]` is the likelihood of a stranger's message, if the card is at p.
        row_of: `[heard]` is that message's row, or -1 if it says nothing of the card. Past the
            last row, a message names the one place `row - len(likelihood)`.
        n_meanings: M. Message 1 + m is "the card is at m", and 1 + M + m is "I am at m".
        search_turns: As in `DistanceTables`.
        patience: The turns without a new place after which news has to wait.
        greets: Whether roles are agreed by greetings.
        noise, replan_tries, careful_replans, replan_wait, replan_below, trust: See `params`.
    """

    likelihood: np.ndarray
    row_of: np.ndarray
    n_meanings: int
    search_turns: int
    patience: int
    noise: float
    replan_tries: int
    careful_replans: int
    replan_wait: int
    replan_below: float
    greets: bool
    trust: float = 0.0


class PlannerState(NamedTuple):
    """The agent state of a bot that plans online.

    Attributes:
        plans, settings: The same in every game.
        memory: `[slot]` is a record of `_MEMORY`.
        beliefs: `[slot, 2 * p + kind]` is the belief.
        weights: `[slot, p]` is the weight that the route was planned for; 0 once p is searched.
        routes: `[slot]` is the route.
        known: `[slot, row]` is whether it has heard that message.
        evidence, work: Workspace.
    """

    plans: Plans
    settings: Settings
    memory: np.ndarray
    beliefs: np.ndarray
    weights: np.ndarray
    routes: np.ndarray
    known: np.ndarray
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
        messages=np.zeros((1, game.n_places, 1), np.int64),
        greeting=np.full(game.n_places, -1),
        swap=np.zeros((len(game.messages),) * 2, bool),
    )


def _prepare_listener(game: Game, params: Params) -> Plans:
    with progress_bar("Preparing ListenerBot (first use only)"):
        return _silent_plans(game, *openings.lone_openings(game, params))


def _prepare_dialog(game: Game, params: DialogParams, vocabulary: speech.Vocabulary) -> Plans:
    with progress_bar("Preparing DialogBot (first use only)") as show:
        tables, alone = openings.lone_openings(game, params)
        show(0.4)
        messages = speech.one_at_a_time(speech.Listener(game, tables, params, vocabulary))
        show(0.6)
        routes = openings.spread_out(tables, alone, openings.annealing(game, params))
        return _silent_plans(game, tables, routes)._replace(messages=_padded([messages]))


def _prepare_pragmatic(
    game: Game, params: PragmaticParams, vocabulary: speech.Vocabulary, self_prices: np.ndarray
) -> Plans:
    with progress_bar("Preparing PragmaticBot (first use only)") as show:
        tables, schedule = distance_tables(game), openings.annealing(game, params)
        blank = openings.blank_openings(game, tables, params)
        stranger = openings.nearest_first(tables, blank, params.seed)
        halves = openings.divide(game, tables, params, lambda done: show(done / 2))
        shares = np.vstack([halves, openings.lateness(stranger) ** params.lateness_power])
        roles = [openings.improved(tables, blank, weights, schedule) for weights in shares]
        show(0.9)
        listener = speech.Listener(game, tables, params, vocabulary, params.forgetful, params.hasty)
        for_stranger, kin = speech.best_sequences(listener), 1 - params.strangers
        for_kin = speech.refined_for_kin(game, listener, for_stranger, kin, self_prices)
        greeting, swap = openings.greetings(
            tables, roles, stranger, vocabulary.truths, self_prices, kin
        )
        return _silent_plans(game, tables, *roles)._replace(
            shares=shares,
            messages=_padded([for_kin, for_kin, for_stranger]),
            greeting=greeting,
            swap=swap,
        )


def _padded(roles: list[list[list[int]]]) -> np.ndarray:
    width = 1 + max(len(sequence) for role in roles for sequence in role)
    return np.array([[each + [0] * (width - len(each)) for each in role] for role in roles])


class ListenerPlanner(Implementation):
    """ListenerBot on squares."""

    uses = ROUTE_OPTIONS | {"careful_replans", "replan_wait"}

    def plans(self) -> Plans:
        """Return what the bot works out before the game."""
        return store.tables(self.game, self.bot.params, Plans, _prepare_listener)

    def state(self, slots: int) -> PlannerState:
        plans, places = self.plans(), self.game.n_places
        settings = self._settings(plans)
        return PlannerState(
            plans,
            settings,
            np.zeros(slots, _MEMORY),
            np.zeros((slots, 2 * places)),
            np.zeros((slots, places)),
            np.zeros((slots, places + 1), np.int16),
            np.zeros((slots, settings.row_of.max() + 1), bool),
            np.zeros(2 * places),
            make_workspace(places),
        )

    def _settings(self, plans: Plans) -> Settings:
        game, params = self.game, self.bot.params
        diameter = int(plans.distances.max(initial=0, where=plans.distances < UNREACHABLE))
        return Settings(
            *_likelihood_rows(game, params.noise),
            n_meanings=len(game.messages),
            search_turns=int(game.has_regions),
            patience=diameter + params.patience,
            noise=params.noise,
            replan_tries=params.replan_tries,
            careful_replans=params.careful_replans,
            replan_wait=params.replan_wait * max(game.n_places, 256) // 256,
            replan_below=params.replan_below,
            greets=bool((plans.greeting >= 0).any()),
        )

    def listener(self, tables: DistanceTables) -> speech.Listener | None:
        """Return the listener that the bot imagines, if it speaks."""
        return None

    def card_belief(self, state: PlannerState, seen: np.ndarray) -> np.ndarray:
        """Return `[p]`, the probability that the card is at p."""
        belief = state.beliefs[0, _STRANGER::2] + state.beliefs[0, _KIN::2]
        if seen[CARD_HERE]:
            belief = np.arange(self.game.n_places) == seen[PLACE]
        elif not (state.memory[0]["length"] and belief.any()):  # It has not yet begun to search.
            belief = self.game.parts == self.game.parts[seen[PLACE]]
        return belief / belief.sum()

    def explain(self, state: PlannerState, seen: np.ndarray) -> Insight:
        """The belief, what its messages have told a literal listener, and its actions' values."""
        game, plans, me, place = self.game, state.plans, state.memory[0], seen.item(PLACE)
        tables = DistanceTables(*plans[:3], state.settings.search_turns)
        listener, near, partner = self.listener(tables), game.parts == game.parts[place], None
        if listener:
            numbers = listener.vocabulary.numbers.tolist()
            # Its latest choice has yet to be heard.
            sent = plans.messages[me["role"], place, : max(me["n_said"] - 1, 0)].tolist()
            said = [numbers.index(number) for number in sent if number in numbers]
            partner = listener.belief(said) * near
            partner /= partner.sum()
        belief = self.card_belief(state, seen)
        if seen[CARD_HERE]:
            if not listener:
                return Insight(belief, note="waiting at the card")
            options = listener.options(said, place).items()
            values = {0: 0.0} | {game.n_moves + numbers[each]: value for each, value in options}
            return Insight(belief, partner, values, "moves saved, less the price of speech")

        route = state.routes[0, me["next"] : me["length"]]
        values = _step_values(tables, place, route[state.weights[0, route] > 0], state.weights[0])
        return Insight(belief, partner, values, "expected turns to the card, negated")


def _likelihood_rows(game: Game, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """Return `likelihood` and `row_of` of `Settings`, for a literal listener."""
    likelihood, table = speech.literal_likelihood(game, noise), game.message_table
    worded, row_of = len(likelihood), np.full(1 + len(table), -1)
    row_of[[table.number("card_at", each) for each in range(worded)]] = np.arange(worded)
    if game.talk == "open":
        denials = [table.number("card_not_at", each) for each in range(worded)]
        row_of[denials] = worded + np.arange(worded)
        likelihood = np.vstack([likelihood, np.where(game.description_truths[:worded], noise, 1)])
        squares = [table.number("card_at", each) for each in range(worded, len(game.descriptions))]
        row_of[squares] = len(likelihood) + game.place_of_square
    return likelihood, row_of


def _step_values(
    tables: DistanceTables, place: int, route: np.ndarray, weights: np.ndarray
) -> dict[int, float]:
    """For each move, minus the expected turns to the card if the route is followed after it."""
    if not len(route):
        return {}
    turns = tables.distances[route[:-1], route[1:]] + tables.search_turns
    onward = np.average(np.append(0, turns.cumsum()), weights=weights[route])
    values = {}
    for action, there in enumerate(tables.next_place[place].tolist()):
        if action == 0 or there != place:
            search = 0 if action == 0 and there == route[0] else tables.search_turns
            values[action] = -float(1 + tables.distances[there, route[0]] + search + onward)
    return values


class DialogPlanner(ListenerPlanner, AnswersQuestions):
    """DialogBot on squares."""

    uses = (
        ListenerPlanner.uses
        | {"discount", "speech_cost", "trust"}
        | {"speech_price", "partner_likelihood"}
    )

    def plans(self) -> Plans:
        return store.tables(self.game, self.bot.params, Plans, _prepare_dialog, self.vocabulary())

    def _settings(self, plans: Plans) -> Settings:
        return super()._settings(plans)._replace(trust=self.bot.params.trust)

    def vocabulary(self) -> speech.Vocabulary:
        likelihood = speech.literal_likelihood(self.game, self.bot.params.noise)
        likelihood[: len(self.game.messages)] = self.partner_likelihood()
        return speech.make_vocabulary(self.game, likelihood, self.speech_prices)

    def listener(self, tables: DistanceTables) -> speech.Listener:
        return speech.Listener(self.game, tables, self.bot.params, self.vocabulary())


class PragmaticPlanner(ListenerPlanner):
    """PragmaticBot in fixed talk, on regions and on squares."""

    uses = frozenset({field.name for field in fields(PragmaticParams)} | {"speech_price"})

    def plans(self) -> Plans:
        game, params = self.game, self.bot.params
        self_prices = self.speech_prices([game.say_self(each) for each in game.messages])
        vocabulary = speech.make_vocabulary(game, game.likelihood(params.noise), self.speech_prices)
        return store.tables(game, params, Plans, _prepare_pragmatic, vocabulary, self_prices)

    def listener(self, tables: DistanceTables) -> speech.Listener:
        game, params = self.game, self.bot.params
        vocabulary = speech.make_vocabulary(game, game.likelihood(params.noise), self.speech_prices)
        return speech.Listener(game, tables, params, vocabulary, params.forgetful, params.hasty)

    def _settings(self, plans: Plans) -> Settings:
        params, usual = self.bot.params, super()._settings(plans)
        likelihood = speech.stranger_likelihood(self.game, params)
        return usual._replace(likelihood=likelihood, trust=params.trust)


def pragmatic(bot: Any, game: Game) -> Implementation:
    """Return PragmaticBot's implementation for a one-card game, which depends on its talk."""
    if game.talk == "open":
        from cardsbot.agents.conversation import Conversation

        return Conversation(bot, game)
    return PragmaticPlanner(bot, game)


# During the game


@implements(start, PlannerState)
def _start(state: PlannerState, slot: int, seat: int, key: int) -> None:
    me = state.memory[slot]
    me.seat, me.role = seat, seat % len(state.plans.shares)
    me.greeting, me.cleared, me.trust = -1, -1, state.settings.trust
    if state.settings.greets:  # Until it is greeted, its partner is unlikely to be kin.
        me.role, me.trust = _LONE, state.settings.trust * state.settings.noise
    me.length = me.next = me.searching = me.idle = me.news = 0
    me.n_said = me.n_heard = me.n_news = 0


@implements(decide, PlannerState)
def _decide(state: PlannerState, slot: int, seen: np.ndarray) -> int:
    plans, settings, me = state.plans, state.settings, state.memory[slot]
    place, heard, turn = seen[PLACE], seen[HEARD], seen[TURN]
    last_move = plans.next_place.shape[1] - 1
    if seen[CARD_HERE]:
        number = plans.messages[me.role, place, min(me.n_said, plans.messages.shape[2] - 1)]
        me.n_said += 1
        return last_move + number if number else 0

    if settings.greets and turn <= 2 and not me.n_news and _greets(state, slot, seen):
        return last_move + 1 + settings.n_meanings + me.greeting

    # Update the belief.
    weights, route = state.weights[slot], state.routes[slot]
    if not me.length:
        _take_opening(state, slot, place)
        if me.cleared >= 0:
            _rule_out(state, slot, me.cleared)
    me.idle += 1
    if weights[place] > 0 and (me.searching or not settings.search_turns):
        _rule_out(state, slot, place)
    _hear(state, slot, heard)

    tables = DistanceTables(plans.distances, plans.near, plans.next_place, settings.search_turns)
    # Messages that keep a bot from reaching anywhere new must wait until it has.
    stale = (me.news and me.idle <= settings.patience) or me.unsearched < settings.replan_below
    if stale or not me.is_planned:
        _replan(state, slot, tables, place, turn, stale)
    while me.next < me.length and weights[route[me.next]] == 0:
        me.next += 1
    if me.next == me.length:
        me.length, me.cleared = 0, -1  # Every place is ruled out, which cannot be: begin again.
        return 0
    action = step_toward(tables, place, as_int(route[me.next]), weights)
    me.searching = action == 0
    return action


@helper
def _greets(state: PlannerState, slot: int, seen: np.ndarray) -> bool:
    """Take PragmaticBot's part in the greetings, and return whether it is to speak now.

    Seat 0 says where it is on turn 0, and seat 1 replies on turn 1. Both then know their roles.
    """
    plans, settings, me, turn = state.plans, state.settings, state.memory[slot], seen[TURN]
    word, theirs = plans.greeting[seen[PLACE]], seen[HEARD] - 1 - settings.n_meanings
    greeted = 0 <= theirs < settings.n_meanings
    speaks = word >= 0 and turn == me.seat and (greeted or me.seat == 0)
    if speaks:
        me.greeting = word
    if greeted and me.greeting >= 0 and turn == 2 - me.seat:
        swap = plans.swap[theirs, me.greeting] if me.seat else plans.swap[me.greeting, theirs]
        me.role, me.trust, me.length = me.seat ^ swap, settings.trust, 0
    return speaks


@helper
def _rule_out(state: PlannerState, slot: int, place: int) -> None:
    me, belief = state.memory[slot], state.beliefs[slot]
    me.unsearched -= state.weights[slot, place]
    state.weights[slot, place] = belief[2 * place + _STRANGER] = belief[2 * place + _KIN] = 0.0
    me.idle, me.cleared = 0, place


@helper
def _take_opening(state: PlannerState, slot: int, place: int) -> None:
    """Start from the prior, with the opening of the nearest start that has one."""
    plans, settings, me = state.plans, state.settings, state.memory[slot]
    belief, weights, route = state.beliefs[slot], state.weights[slot], state.routes[slot]
    opening = plans.routes[me.role, plans.opening[place], : plans.sizes[plans.opening[place]]]
    for each in range(len(weights)):
        weights[each] = belief[2 * each + _STRANGER] = belief[2 * each + _KIN] = 0.0
    for row in range(state.known.shape[1]):
        state.known[slot, row] = False
    length, total = 1, 0.0
    for each in opening[settings.search_turns :]:  # On regions it lists its start twice.
        belief[2 * each + _STRANGER], belief[2 * each + _KIN] = 1 - me.trust, me.trust
        weights[each], route[length] = plans.shares[me.role, each], each
        length += 1
        total += weights[each] if each != place or settings.search_turns else 0
    for each in route[1:length]:
        weights[each] /= total + (total == 0)
    me.length, me.next, me.searching, me.news = length, 1, 0, opening[0] != place
    me.is_planned, me.n_meanings = True, 0
    me.unsearched = 1.0 + (0.0 if settings.search_turns else weights[place])


@helper
def _hear(state: PlannerState, slot: int, heard: int) -> None:
    """Update the belief for a new message about the card, or the next turn of kin's sequence."""
    plans, settings, me = state.plans, state.settings, state.memory[slot]
    row, noise = settings.row_of[heard], settings.noise
    is_news = row >= 0 and not state.known[slot, row]
    if not is_news and not (me.trust and me.n_heard > 0):
        return
    has_share = len(plans.shares) > 1 and me.role != _LONE
    partner_role = 1 - me.role if has_share else me.role
    position, named = min(me.n_heard, plans.messages.shape[2] - 1), row - len(settings.likelihood)
    goes_on = False
    for place in range(len(plans.near)):
        stranger = 1.0
        if is_news and named < 0:
            stranger = settings.likelihood[row, place]
        elif is_news and place != named:
            stranger = noise / len(plans.near)
        elif heard and not is_news:
            stranger = 1 / settings.n_meanings
        expected = me.n_heard >= 0 and plans.messages[partner_role, place, position] == heard
        goes_on |= expected and heard != 0
        state.evidence[2 * place + _STRANGER] = stranger
        state.evidence[2 * place + _KIN] = (1 - noise) * expected + noise * stranger
    bayes_update(state.beliefs[slot], state.evidence, as_int(2))
    if is_news:
        state.known[slot, row] = True
        me.n_meanings += row < settings.n_meanings
    me.n_heard = me.n_heard + 1 if goes_on else -1
    me.news, me.n_news = 1, me.n_news + 1


@helper
def _replan(
    state: PlannerState, slot: int, tables: DistanceTables, place: int, turn: int, stale: bool
) -> None:
    """Plan a route over the places left or, if that has to wait, choose only the next place."""
    settings, me, weights = state.settings, state.memory[slot], state.weights[slot]
    route, waited, news = state.routes[slot], not me.is_planned, max(me.n_news, 1)
    me.is_planned = me.length <= _SHORT or turn >= settings.replan_wait * news
    if stale or me.is_planned:
        _weigh_places(state, slot, place)
    if me.is_planned:
        tries = min(settings.replan_tries, 1 + 200 * settings.replan_tries // me.length)
        if me.n_meanings > settings.careful_replans:
            tries //= 10
        elif waited:  # This plan stands for several, each of which would have improved the last.
            tries *= 1 + news
        improve(tables, route[: me.length], weights, tries, 0.0, as_int(0), state.work)
    elif me.n_news and (stale or weights[route[me.next]] == 0):
        bring_forward(tables, place, route[me.next : me.length], weights)


@helper
def _weigh_places(state: PlannerState, slot: int, place: int) -> None:
    """Cut the route to the places left, weighted by the belief once it has heard of the card."""
    me, belief = state.memory[slot], state.beliefs[slot]
    route, weights, length, total = state.routes[slot], state.weights[slot], 1, 0.0
    for each in route[1 : me.length]:
        if weights[each] > 0:
            if me.n_news:
                weights[each] = belief[2 * each + _STRANGER] + belief[2 * each + _KIN]
            route[length], length, total = each, length + 1, total + weights[each]
    for each in route[1:length]:
        weights[each] /= total
    route[0], me.unsearched = place, 1.0
    me.length, me.next, me.news = length, 1, 0
