"""`listener` and `dialog` on the six-card task: one turn, from observation to action.

Each turn the bot updates its belief (`belief`) and the state of the dialogue (`dialogue`),
evaluates the runs if it has news (`planning`), and then takes the first of these that applies.
The order is a fixed rule.

1. Declare the game impossible, or withdraw that.
2. Answer the partner's question or proposal.
3. Pick a card up, or drop one.
4. Say the message of most value, if that is above 0 (`speech`). In open talk, say several.
5. Wait, which costs no moves: for a reply, or because its route is poor.
6. Take a step along its route.
"""

from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.compiled import Bot, decide, start
from cardsbot.agents.search.routes import DistanceTables
from cardsbot.agents.six import belief, dialogue, planning, speech
from cardsbot.agents.six.params import SixParams
from cardsbot.agents.six.state import (
    ASK_CARD,
    ASK_HAND,
    ASK_PARTNER,
    DROPPED_AT,
    LONG_AGO,
    MAILBOX,
    ME,
    N_MAPS,
    NO,
    NONE,
    PARTNER_AT,
    RUN,
    RUN_BITS,
    VARIABLES,
    YES,
    Message,
    PlayerState,
    SixTables,
    count,
    has,
    initial_variables,
    make_tables,
    read_row,
    write_row,
)
from cardsbot.base import second_core
from cardsbot.base.errors import InputError
from cardsbot.base.jit import Bound, as_int, cached, helper, implements, kernel
from cardsbot.game import Game, Insight, make_game
from cardsbot.game.rules import HEARD, PLACE, TURN
from cardsbot.tasks.six.cards import CARDS, HAND, N_CARDS, N_RUNS, RUNS
from cardsbot.tasks.six.messages import DECLARE, STAY, WITHDRAW
from cardsbot.tasks.six.rules import DECLARED, HELD, HERE, MOVES_LEFT, PARTNER_DECLARED

MAX_PLACES = 2_000


class SixAgentState(NamedTuple):
    """The state of a six-card bot in some number of games at once.

    Attributes:
        tables: The board's tables.
        paths: The board's distances, before any invisible wall is met.
        initial: [1], the variables that a game begins with.
        variables, maps, beliefs, said, used, distances, next_place, routes: The parts of a
            `PlayerState`, each with a row for every game.
    """

    tables: SixTables
    paths: DistanceTables
    initial: np.ndarray
    variables: np.ndarray
    maps: np.ndarray
    beliefs: np.ndarray
    said: np.ndarray
    used: np.ndarray
    distances: np.ndarray
    next_place: np.ndarray
    routes: np.ndarray


def check_size(game: Game) -> None:
    """Refuse a board that is too large for these bots.

    Raises:
        InputError: The game has more than MAX_PLACES squares.
    """
    if game.n_places > MAX_PLACES:
        raise InputError(
            f"the bots play the six-card task on up to {MAX_PLACES:,} squares, "
            f"not {game.n_places:,}"
        )


class SixBot(Bot):
    """A player of the six-card task, in fixed talk. `bots.OpenTalkBot` is the one for open talk.

    It believes in an invisible wall after five failed steps, and plans over 256 sampled futures. On
    a board in parts it says no to runs that it has ruled out, and declares when none is left.

    Args:
        params: Its parameters; by default those of `dialog`. On a muted channel it does not speak.
        prices: [messages], what each message costs to say, in moves. By default each costs
            `params.speech_cost_moves`. The game's `message_cost` is added to either.
    """

    stochastic = False

    def __init__(self, params: SixParams | None = None, prices: np.ndarray | None = None) -> None:
        self.params, self.prices = params or SixParams(), prices

    def check(self, game: Game) -> None:
        """Raise `InputError` for a board that is too large."""
        check_size(game)

    def brain(self, game: Any, slots: int) -> SixAgentState:
        """Return a new state for `slots` games at once."""
        later = planning.evaluate_runs, speech.value_messages, dialogue.say, planning.route_step
        second_core.share(compile_later_helpers, *later)
        places, charge = game.n_places, game.channel.message_cost
        params = self.params.replace(
            speaks=self.params.speaks and not game.channel.mute,
            speech_cost_moves=self.params.speech_cost_moves + charge,
        )
        prices = np.empty(0) if self.prices is None else np.append(0, self.prices + charge)
        tables, paths = make_tables(game, params, prices)
        return SixAgentState(
            tables,
            paths,
            initial_variables(game, params),
            np.zeros(slots, VARIABLES),
            np.zeros((slots, N_MAPS, places)),
            np.zeros((slots, places, N_CARDS)),
            np.zeros((slots, N_CARDS, places)),
            np.zeros((slots, N_CARDS + 1, len(tables.likelihood)), bool),
            np.zeros((slots, places, places), np.int16),
            np.zeros((slots, *game.next_place.shape), np.int64),
            np.zeros((slots, 2, places + 1), np.int16),
        )

    def action_for(self, game: Game, message: Message) -> int | str:
        """Return the action that says a message, which is given as three integers."""
        return int(_fixed_action(*message, len(game.messages)))

    def explain(self, game: Game, state: SixAgentState, seen: np.ndarray) -> Insight:
        """Where it expects the cards that it wants, what it might say, and its likeliest run."""
        me: Any = state.variables[0]
        run = RUNS[me["target"]]
        wanted = state.beliefs[0] @ me["reach_value"][ME]
        if not wanted.any():  # It has its share, and the rest are for its partner to fetch.
            wanted = state.beliefs[0][:, run].sum(axis=1)
        values = None
        if me["valued_at"] == seen[TURN]:
            values = {
                self.action_for(game, message): value
                for message, value in zip(me["candidates"].tolist(), me["values"], strict=True)
                if message[0] != NONE
            }
        name = f"{CARDS[run[0]]} to {CARDS[run[-1]]}"
        searching = f"searching; {name} is {me['p_run'][me['target']]:.0%} likely"
        return Insight(
            belief=wanted / wanted.sum() if wanted.any() else None,
            values=values,
            unit="moves saved, less the cost of saying it",
            note=f"gathering {name}" if me["settled"] else searching,
            partner_place=state.maps[0, PARTNER_AT].copy(),
        )


@kernel
def _fixed_action(act: int, description: int, cards: int, n_meanings: int) -> int:
    return speech.fixed_action((act, description, cards), n_meanings)


@helper
def arrays_of(agent: SixAgentState, slot: int) -> tuple[Any, ...]:
    """One game's `PlayerState`, but for its record, which compiled code cannot return."""
    paths = DistanceTables(
        agent.distances[slot], agent.paths.near, agent.next_place[slot], as_int(0)
    )
    memory = agent.maps[slot], agent.beliefs[slot], agent.said[slot], agent.used[slot]
    return (*memory, paths, agent.routes[slot])


@implements(start, SixAgentState)
def _start(agent: SixAgentState, slot: int, seat: int, key: int) -> None:
    agent.variables[slot] = agent.initial[0]
    agent.variables[slot].seat = seat
    agent.routes[slot, 0, 1] = agent.routes[slot, 1, 1] = NONE
    for row in range(N_CARDS + 1):
        for description in range(agent.used.shape[2]):
            agent.used[slot, row, description] = False
    places, actions = agent.paths.next_place.shape
    for place in range(places):
        for row in range(N_MAPS):
            agent.maps[slot, row, place] = 0
        agent.maps[slot, PARTNER_AT, place] = agent.maps[slot, DROPPED_AT, place] = 1 / places
        for card in range(N_CARDS):
            agent.beliefs[slot, place, card], agent.said[slot, card, place] = 1 / places, 1
        for other in range(places):
            agent.distances[slot, place, other] = agent.paths.distances[place, other]
        for action in range(actions):
            agent.next_place[slot, place, action] = agent.paths.next_place[place, action]


@helper
def _update(state: PlayerState, tables: SixTables, seen: np.ndarray) -> None:
    """Update the belief and the model of the partner on an observation."""
    me, hand = state.me, belief.cards_in(seen, as_int(HELD))
    params = me.params
    if me.place != seen[PLACE]:
        me.bumps = 0
    elif me.stepping_to != NONE:
        # A failed step costs no move, and may have been a slip, so it tries again.
        me.bumps = me.bumps + 1 if me.bumped_into == me.stepping_to else 1
        me.bumped_into, me.turns_to_wait = me.stepping_to, 0
        if me.bumps >= params.wall_tries:
            belief.add_wall(state, me.stepping_to, tables.workspace.spare)
    if hand != me.hand:  # What either has said of these cards' places no longer holds.
        me.heard &= ~(hand ^ me.hand)
        me.claimed &= ~(hand ^ me.hand)
        me.stale_steps = 0
    me.turn, me.place, me.moves_left = seen[TURN], seen[PLACE], seen[MOVES_LEFT]
    me.hand, me.here, me.stepping_to = hand, belief.cards_in(seen, as_int(HERE)), NONE
    belief.predict(state)
    for row in range(me.n_heard):
        dialogue.hear(state, tables, read_row(me.inbox, row))
    if me.turn - me.heard_at > params.quiet_turns and me.turn > params.greeting_turns:
        me.p_answers *= params.mute_decay if me.heard_at == LONG_AGO else params.quiet_decay
    waited = me.turn - me.proposed_at
    at_odds = me.partner_plan != 0 and me.partner_plan & me.plan == 0
    if me.proposed & me.plan and at_odds and waited > params.proposal_turns:
        me.p_follows *= params.ignore_decay  # The partner keeps to its own plan.
        me.plan, me.has_news, me.plan_in_doubt = 0, 1, 1
    doubtful = me.reachable < 1 and me.p_feasible[me.target] < params.p_certain
    if seen[PARTNER_DECLARED] and doubtful and me.plan and waited > params.reply_turns:
        dialogue.refuse_runs(me, me.plan)  # The partner has heard the plan, and still sees no way.
        me.has_news = 1
    if me.idle_turns > me.patience:
        dialogue.doubt_plan(state, seen[PARTNER_DECLARED])
    belief.observe(state, tables.in_sight, seen)
    belief.normalise(state)
    dialogue.forget_moved(state)


@helper
def _seems_impossible(me: Any, seen: np.ndarray) -> bool:
    """Whether no run is likely to be feasible, which takes a board in several parts."""
    params, feasible = me.params, 0.0
    for run in range(N_RUNS):
        feasible += me.p_feasible[run]
    if seen[PARTNER_DECLARED]:  # It may be shut in by an invisible wall that only it has met.
        feasible *= params.declared_decay if params.speaks else params.silent_declared_decay
    elif me.reachable == 1:
        return False
    return bool(feasible < params.declare_below * (1 + seen[DECLARED]))


@helper
def _awaits_news(me: Any, seen: np.ndarray) -> bool:
    """Whether to stand still, since what the partner says next may change the route."""
    if me.n_heard or me.listening_turns < 0:
        me.listening_turns += 1
        expected = me.p_answers > 0.5 or seen[PARTNER_DECLARED] != 0
        return bool(expected and me.listening_turns <= me.params.listen_turns)
    me.listening_turns, cards = 0, RUN_BITS[me.target]
    # The partner has found more than it can hold, and has yet to say which it leaves.
    undivided = count(cards & me.heard & ~me.located) > HAND > count(cards & me.partner_claimed)
    fetched = me.share[me.target] & me.located & ~me.hand == 0
    recent = me.turn - me.heard_at < me.patience * me.params.share_wait
    return bool(me.settled != 0 and undivided and fetched and recent)


@helper
def _turns_to_wait(me: Any) -> float:
    """The turns to leave to the partner after a step: the more, the poorer the route is."""
    params, sought = me.params, 0.0
    # A partner that gives no news unasked may be walking to no purpose.
    until = me.wait_until if me.partner_volunteers else params.greeting_turns
    if me.settled or min(me.p_answers, me.p_follows) < 0.5 or me.turn > until:
        return 0.0
    for card in range(N_CARDS):
        if not has(me.known, card):
            sought += me.reach_value[ME, card]
    unknown = max(N_CARDS - count(me.known), 1)
    usual = params.usual_value * sought / unknown * params.horizon_moves / me.pace
    turns = (usual / (me.route_value + 1e-9)) ** params.wait_exponent
    return max(min(turns, params.most_wait_turns) - 1, 0.0)


@helper
def _speak(state: PlayerState, tables: SixTables) -> int:
    """Fill the outbox with the messages that are worth saying now.

    Returns:
        In fixed talk the message's action. STAY in open talk, or to put a message off. NONE if
        there is nothing to say.
    """
    me = state.me
    params = me.params
    while me.n_said < (MAILBOX if params.open_talk else 1):
        owed = speech.owes_answer(me)
        if me.owes_reply and not owed:  # What else is worth saying depends on its reply.
            break
        if me.n_said and not owed:
            # A text ends with its question or proposal, so that a bare reply is clear.
            last = me.last_act
            if me.n_said >= params.text_messages or last in (
                NO,
                RUN,
                ASK_PARTNER,
                ASK_CARD,
                ASK_HAND,
            ):
                break
            planning.evaluate_runs(state, tables.quantiles)
        if owed or me.n_said or me.valued_at < me.planned_at or me.values[0] > 0:
            speech.value_messages(state, tables)
        if me.values[0] <= 0:
            break
        message = read_row(me.candidates, as_int(0))
        # Two plans that crossed would leave each player following the other's.
        if message[0] in (YES, RUN) and me.turn % 2 != me.seat:
            if not me.n_said:
                return STAY
            break
        if message[0] == NO and me.n_said:  # After a claim it would read as taking that back.
            break
        dialogue.say(state, tables, message)
    if not me.n_said:
        return NONE
    if params.open_talk:
        return STAY
    return speech.fixed_action(read_row(me.outbox, as_int(0)), me.n_given)


@cached
@helper
def _take_turn(state: PlayerState, tables: SixTables, seen: np.ndarray) -> int:
    me, player = state.me, as_int(ME)
    params = me.params
    # Waiting for a babbler, and replying to all that it says, would leave no turn to walk in.
    limit = as_int(params.babble_messages)
    me.chatter = min(me.chatter + 1, 2 * limit) if me.n_heard else max(me.chatter - 1, 0)
    babbles = me.chatter > limit
    if me.is_waiting and me.turns_to_wait >= 1 and not me.n_heard:
        me.turns_to_wait -= 1
        return STAY
    me.is_waiting = 0
    _update(state, tables, seen)
    if me.has_news or me.turn - me.planned_at >= params.replan_turns or me.settled:
        planning.evaluate_runs(state, tables.quantiles)
    impossible = _seems_impossible(me, seen)
    if impossible != seen[DECLARED]:
        return DECLARE if impossible else WITHDRAW
    action = planning.card_action(me, player, me.hand, me.here)
    me.handling_turns = me.handling_turns + 1 if action != STAY else 0
    if params.speaks and (not babbles or me.turn % as_int(params.babble_turns) == me.seat):
        # Two players at one pile can keep spoiling each other's plans, unless they stop to talk.
        if action == STAY or me.handling_turns > 2 * HAND or speech.owes_answer(me):
            spoken = _speak(state, tables)
            if spoken != NONE:
                return spoken
    else:
        me.n_questions = 0
    if action != STAY:  # If talking has not ended that, they take turns at the pile.
        yields = me.handling_turns > 2 * HAND and me.turn // HAND % 2 != me.seat
        return STAY if yields else action
    if not babbles and _awaits_news(me, seen):
        return STAY
    if me.turns_to_wait >= 1 and not me.settled and not babbles:
        me.turns_to_wait, me.is_waiting = me.turns_to_wait - 1, 1
        return STAY
    if me.moves_left and not impossible:
        step = planning.route_step(state, tables, player, me.place, me.hand)
        action = planning.avoid_dithering(state, step)
    if action == STAY:
        me.idle_turns += 1
    else:
        me.turns_to_wait += 0.0 if babbles else _turns_to_wait(me)
        me.stepping_to, me.idle_turns = state.paths.next_place[me.place, action], 0
    return action


@implements(decide, SixAgentState)
def _decide(agent: SixAgentState, slot: int, seen: np.ndarray) -> int:
    state, tables = PlayerState(agent.variables[slot], *arrays_of(agent, slot)), agent.tables
    me = state.me
    me.n_said = 0
    if not me.params.open_talk:  # In open talk the caller has filled the inbox.
        me.n_heard = 0 < seen[HEARD] < len(tables.messages)  # It ignores users' kinds of message.
        write_row(me.inbox, as_int(0), read_row(tables.messages, seen[HEARD] * me.n_heard))
    return _take_turn(state, tables, seen)


def compile_later_helpers() -> None:
    """Compile the helpers that a turn reaches last, which are a second process's share."""
    Bound(_name_later_helpers, SixBot().brain(make_game("six").public, 1))


@helper
def _name_later_helpers(agent: SixAgentState) -> None:
    state, tables = PlayerState(agent.variables[0], *arrays_of(agent, as_int(0))), agent.tables
    planning.evaluate_runs(state, tables.quantiles)
    speech.value_messages(state, tables)
    dialogue.say(state, tables, read_row(state.me.candidates, as_int(0)))
    planning.route_step(state, tables, as_int(ME), state.me.place, state.me.hand)
