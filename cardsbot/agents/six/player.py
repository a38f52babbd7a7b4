"""The brain of a player of the six-card task: one turn, from observation to action."""

from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.compiled import decide, start
from cardsbot.agents.routes import Terrain
from cardsbot.agents.six import hearing, legs, senses, talk
from cardsbot.agents.six.mind import (
    LANDING,
    LONG_AGO,
    ME,
    NOWHERE,
    RUN_BITS,
    WHERE,
    Ground,
    Head,
    count,
    has,
)
from cardsbot.agents.six.prospects import plan
from cardsbot.base.jit import as_int, helper, implements
from cardsbot.game.rules import HEARD, PLACE, TURN
from cardsbot.tasks.six.cards import HAND, N_CARDS, N_RUNS
from cardsbot.tasks.six.messages import ACCEPT, ASK_CARD, DECLARE, PROPOSE_SUIT, STAY, WITHDRAW
from cardsbot.tasks.six.rules import DECLARED, HELD, HERE, MOVES_LEFT, PARTNER_DECLARED, RUN_CARDS

_REPLAN = 4
"""The most turns between plans, when there is no news."""
_SURE = 0.9
"""Nothing that the partner leaves undone casts doubt on a run this likely to be possible."""
_BABBLE = 60
"""More `chatter` than it takes to ask about every card. Such a partner is not about to stop."""


class Player(NamedTuple):
    """A brain. After `blank`, the mind that a game begins with, each array has a row a slot."""

    ground: Ground
    blank: np.ndarray
    minds: np.ndarray
    maps: np.ndarray
    beliefs: np.ndarray
    shown: np.ndarray
    distances: np.ndarray
    next_place: np.ndarray
    routes: np.ndarray


@helper
def memory(brain: Player, slot: int) -> tuple[Any, ...]:
    """A slot's `Head` but for its record, which a helper cannot return."""
    near, pause = brain.ground.terrain.near, as_int(0)
    terrain = Terrain(brain.distances[slot], near, brain.next_place[slot], pause)
    return brain.maps[slot], brain.beliefs[slot], brain.shown[slot], terrain, brain.routes[slot]


@implements(start, Player)
def _start(brain: Player, slot: int, seat: int, key: int) -> None:
    brain.minds[slot] = brain.blank[0]
    head, board = Head(brain.minds[slot], *memory(brain, slot)), brain.ground.terrain
    me, places = head.me, len(head.belief)
    me.seat, me.aim, me.spoken_to, me.news = seat, NOWHERE, LONG_AGO, 1
    me.goal = me.came_from = me.priced_at = NOWHERE
    me.heed, me.talks, me.met, me.theirs = 0.95, 0.9, 1, as_int(me.convention)
    head.route[0, 1] = head.route[1, 1] = NOWHERE
    for place in range(places):
        for layer in range(len(head.maps)):
            head.maps[layer, place] = 1 / places if layer in (WHERE, LANDING) else 0
        for card in range(N_CARDS):
            head.belief[place, card], head.shown[card, place] = 1 / places, 1
        for other in range(places):
            head.terrain.distances[place, other] = board.distances[place, other]
        for action in range(board.next_place.shape[1]):
            head.terrain.next_place[place, action] = board.next_place[place, action]
    for card in range(N_CARDS):
        me.asked_at[card] = LONG_AGO
    for run in range(N_RUNS):
        me.doubt[run] = 1


@helper
def _take_in(head: Head, ground: Ground, seen: np.ndarray) -> None:
    me, hand = head.me, senses.cards_in(seen, as_int(HELD))
    if me.aim != NOWHERE and me.aim != seen[PLACE] and me.place == seen[PLACE]:
        senses.block(head, me.aim, ground.sheet.spare)
    for card in range(N_CARDS):
        if has(hand ^ me.hand, card):  # What either has said of its place no longer holds.
            me.heard, me.claimed = me.heard & ~(1 << card), me.claimed & ~(1 << card)
    me.stale *= hand == me.hand
    me.turn, me.place, me.moves_left, me.aim = seen[TURN], seen[PLACE], seen[MOVES_LEFT], NOWHERE
    me.hand, me.here = hand, senses.cards_in(seen, as_int(HERE))
    senses.let_time_pass(head)
    if seen[HEARD]:
        hearing.hear(head, ground, WITHDRAW + seen[HEARD])
    elif me.turn - me.spoken_to > 30 and me.turn > 5:
        me.talks *= 0.97 if me.spoken_to == LONG_AGO else 0.997
    waited = me.turn - me.offered_at
    if me.offered & me.mine and me.theirs and not me.theirs & me.mine and waited > 8:
        me.heed, me.mine, me.news = me.heed / 4, 0, 1  # The partner keeps to its own plan.
        me.unsure = 1
    stuck = seen[PARTNER_DECLARED] and me.reachable < 1 and me.possible[me.pursued] < _SURE
    if stuck and me.mine and waited > 3:
        hearing.give_up(me, me.mine)  # The partner has heard the plan, and still sees no way.
        me.news = 1
    if me.idle > me.patience:
        _lose_patience(head, seen[PARTNER_DECLARED])
    senses.look(head, ground, seen)
    senses.take_stock(head)
    for card in range(N_CARDS):
        if has(me.described & ~(me.told & me.exact & ~me.hand), card):
            me.described &= ~(1 << card)
            for place in range(len(head.belief)):
                head.shown[card, place] = 1


@helper
def _lose_patience(head: Head, partner_declared: int) -> None:
    """The game should have ended by now, so somebody has erred, or has not understood."""
    me, cards = head.me, RUN_BITS[head.me.pursued]
    for card in RUN_CARDS[me.pursued]:
        if not has(me.hand, card):
            hearing.unsettle(head, card, 0.3, 0.0)
    me.told, me.claimed, me.asked = me.told & ~cards, me.claimed & ~cards, me.asked & ~cards
    me.heard &= ~cards | me.partner_claimed
    for run in range(N_RUNS):
        agreed = has(me.theirs & me.mine, run)  # A partner that agreed would say if it was stuck.
        if me.reachable == 1:
            me.doubt[run] *= 0.7 if run == me.pursued and not agreed else 1
        elif me.possible[run] < _SURE and (partner_declared or (run == me.pursued and not agreed)):
            me.doubt[run] *= 0.4
    me.mine, me.idle, me.news, me.unsure = 0, 0, 1, 1


@helper
def _gives_up(me: Any, seen: np.ndarray) -> bool:
    """Whether no run is likely to be possible, which takes a board in several parts."""
    hope = 0.0
    for run in range(N_RUNS):
        hope += me.possible[run]
    hope *= 1 if not seen[PARTNER_DECLARED] else 0.6 if me.speaks else 0.3
    # A partner that has declared may be shut in by an invisible wall that only it has met.
    return bool((me.reachable < 1 or seen[PARTNER_DECLARED]) and hope < 0.02 * (1 + seen[DECLARED]))


@helper
def _awaits_news(me: Any, seen: np.ndarray) -> bool:
    """Whether to stand still, which is free, since what comes next may change the way."""
    if seen[HEARD] or me.listened < 0:
        me.listened += 1
        return bool(me.listened <= 4 and (me.talks > 0.5 or seen[PARTNER_DECLARED]))
    me.listened, cards = 0, RUN_BITS[me.pursued]
    # The partner has more than it can hold, and has yet to say which it leaves.
    spare = count(cards & me.heard & ~me.exact) > HAND > count(cards & me.partner_claimed)
    done = not me.take[me.pursued] & me.exact & ~me.hand
    return bool(me.settled and spare and done and me.turn - me.spoken_to < me.patience / 2)


@helper
def _rest(me: Any) -> float:
    """The turns to leave to the partner after a step: the more, the poorer the way ahead is."""
    if me.settled or min(me.talks, me.heed) < 0.5 or me.turn > me.leisure:
        return 0.0
    need = 0.0
    for card in range(N_CARDS):
        need += me.need[ME, card] * (not has(me.known, card))
    usual = me.par * need / max(N_CARDS - count(me.known), 1) * me.horizon / me.pace
    return max(min((usual / (me.promise + 1e-9)) ** me.lazy, me.most_rest) - 1, 0)


@implements(decide, Player)
def _decide(brain: Player, slot: int, seen: np.ndarray) -> int:
    head, ground, player = Head(brain.minds[slot], *memory(brain, slot)), brain.ground, as_int(ME)
    me = head.me
    me.chatter = min(me.chatter + 1, 2 * _BABBLE) if seen[HEARD] else max(me.chatter - 1, 0)
    # Waiting for such a partner, and replying to all that it says, would leave no turn to walk in.
    babbles = me.chatter > _BABBLE
    speaks = me.speaks and (not babbles or me.turn % 8 == me.seat)
    if me.resting and me.rest >= 1 and not seen[HEARD]:
        me.rest -= 1
        return STAY
    me.resting = 0
    _take_in(head, ground, seen)
    if me.news or me.turn - me.planned_at >= _REPLAN or me.settled:
        plan(head, ground)
    gives_up = _gives_up(me, seen)
    if gives_up != seen[DECLARED]:
        return DECLARE if gives_up else WITHDRAW
    action = legs.handle(me, player, me.hand, me.here)
    me.handled = me.handled + 1 if action != STAY else 0
    # Two players at one pile can keep spoiling each other's plans, unless they stop to talk.
    if action != STAY and (me.handled <= 2 * HAND or not me.speaks):
        return action
    if speaks and (me.priced_at < me.planned_at or me.prices[0] > 0):
        talk.price_messages(head, ground)
        if me.prices[0] > 0:
            action = me.offers[0]
            # Two plans that crossed would leave each player following the other's.
            if (action == ACCEPT or PROPOSE_SUIT <= action < ASK_CARD) and me.turn % 2 != me.seat:
                return STAY
            talk.say(head, ground, action)
            return action
    if action != STAY:
        return action
    if not babbles and _awaits_news(me, seen):
        return STAY
    if me.rest >= 1 and not me.settled and not babbles:
        me.rest, me.resting = me.rest - 1, 1
        return STAY
    if me.moves_left and not gives_up:
        action = legs.keep_going(head, legs.walk(head, ground, player, me.place, me.hand))
    if action == STAY:
        me.idle += 1
    else:
        me.rest += 0.0 if babbles else _rest(me)
        me.aim, me.idle = head.terrain.next_place[me.place, action], 0
    return action
