"""Keeping a belief about every card: Bayes' rule on what is seen and heard, card by card.

The partner moves cards about unseen, so each turn a little of the belief passes from the floor
to its hand and back. That also keeps any mistake from making the truth impossible.
"""

import numpy as np

from cardsbot.agents.routes import APART
from cardsbot.agents.six.mind import (
    BLOCKED,
    EMPTY,
    LANDING,
    NEARBY,
    PILE,
    RUN_BITS,
    STATE,
    UNSEEN,
    VISITED,
    WHERE,
    Ground,
    Head,
    has,
)
from cardsbot.base.jit import as_int, helper
from cardsbot.game.rules import PLACE
from cardsbot.tasks.six.cards import HAND, N_CARDS, N_RUNS
from cardsbot.tasks.six.rules import HELD, HERE, IN_SIGHT

ANSWER_TURNS = 20
"""For this long after a question, silence is evidence."""
_PICKING, _DROPPING = 0.0007, 0.02
"""The chance each turn that the partner moves a given card that nobody has spoken for."""


@helper
def cards_in(seen: np.ndarray, field: int) -> int:
    cards = 0
    for card in range(N_CARDS):
        cards |= seen[field + card] << card
    return cards


@helper
def cards_of(runs: int) -> int:
    cards = 0
    for run in range(N_RUNS):
        cards |= RUN_BITS[run] * has(runs, run)
    return cards


@helper
def block(head: Head, wall: int, queue: np.ndarray) -> None:
    """Put an invisible wall on the map, and measure all distances anew."""
    next_place, distances = head.terrain.next_place, head.terrain.distances
    for place in range(len(next_place)):
        for action in range(next_place.shape[1]):
            if place == wall or next_place[place, action] == wall:
                next_place[place, action] = place
    for source, row in enumerate(distances):
        for place in range(len(row)):
            row[place] = APART
        row[source], queue[0], done, waiting = 0, source, 0, 1
        while done < waiting:
            place, done = as_int(queue[done]), done + 1
            for action in range(1, next_place.shape[1]):
                there = next_place[place, action]
                if row[there] == APART:
                    row[there], queue[waiting], waiting = row[place] + 1, there, waiting + 1
    head.maps[STATE, wall], head.me.news = BLOCKED, 1
    for card in range(N_CARDS):
        head.belief[wall, card] = 0


@helper
def let_time_pass(head: Head) -> None:
    """Allow for a turn of the partner's walking, picking up and dropping."""
    me, maps, places, whole = head.me, head.maps, len(head.belief), 0.0
    for place in range(places):
        state = maps[STATE, place]
        maps[WHERE, place] += 0.02 * (1 / places - maps[WHERE, place])
        fit = 0.0 if state == BLOCKED else 0.3 if state == EMPTY else 1 if state == UNSEEN else 5
        maps[LANDING, place] = fit * (maps[WHERE, place] + 1 / places)
        whole += maps[LANDING, place]
    sought = cards_of(me.theirs | me.mine)
    room = HAND / max(me.held.sum(), HAND)
    for card in range(N_CARDS):
        me.held[card] *= room
        picking, dropping = (
            _PICKING * (1 - me.away[card]),
            _DROPPING / (1 + 4 * has(me.partner_claimed, card)),
        )
        if has(sought, card):
            picking, dropping = 3 * picking, dropping / 10
        if me.turn - me.asked_at[card] < ANSWER_TURNS and not has(me.found | me.heard, card):
            me.held[card] *= 1 - 0.12 * me.talks
        me.leaving[card], me.arriving[card] = picking, me.held[card] * dropping
        me.held[card] += (1 - me.held[card]) * picking - me.arriving[card]
    for place in range(places):
        maps[LANDING, place] /= whole
        row, landing = head.belief[place], maps[LANDING, place]
        for card in range(N_CARDS):
            row[card] += landing * me.arriving[card] - row[card] * me.leaving[card]


@helper
def look(head: Head, ground: Ground, seen: np.ndarray) -> None:
    """Take in the piles in sight, the cards underfoot and those in the hand."""
    me, maps, belief, place = head.me, head.maps, head.belief, seen[PLACE]
    for offset, there in enumerate(ground.in_sight[place]):
        if there < 0 or maps[STATE, there] == BLOCKED:
            continue
        before, odds = maps[STATE, there], 1.0
        if not seen[IN_SIGHT + offset]:
            maps[STATE, there], odds = EMPTY, 0.0
        elif before < PILE:
            maps[STATE, there], odds = PILE, 1 / me.density if before == UNSEEN else 50.0
        me.stale *= before != UNSEEN
        if before == VISITED and odds == 0 and there != place:
            me.met, me.news = 1000.0, 1
        for card in range(N_CARDS):
            belief[there, card] *= odds
    if maps[STATE, place] == PILE:
        maps[STATE, place], me.news, me.stale = VISITED, 1, 0
    for card in range(N_CARDS):
        if seen[HERE + card] or seen[HELD + card]:
            for there in range(len(belief)):
                belief[there, card] = 0
            me.held[card], me.found = 0, me.found | 1 << card
        belief[place, card] = seen[HERE + card]
    for there, distance in enumerate(head.terrain.distances[place]):
        maps[NEARBY, there] = max(maps[NEARBY, there], 1 - distance / 8)


@helper
def take_stock(head: Head) -> None:
    """Make each card's belief sum to 1, and sum it up."""
    me, belief, places = head.me, head.belief, len(head.belief)
    for card in range(N_CARDS):
        me.total[card] = me.held[card] + 1e-200
        me.sure[card] = me.away[card] = me.fuss[card] = 0
    for place in range(places):
        for card in range(N_CARDS):
            me.total[card] += belief[place, card]
    for card in range(N_CARDS):
        me.total[card] = 1 / me.total[card]
        me.held[card] *= me.total[card]
    reached = unblocked = unsearched = 0
    for place in range(places):
        row, state = belief[place], head.maps[STATE, place]
        away = head.terrain.distances[me.place, place] == APART
        if me.telepathic and head.terrain.distances[me.partner_place, place] < APART:
            away = False
        reached, unblocked = reached + (not away), unblocked + (state != BLOCKED)
        unsearched += not away and state in (UNSEEN, PILE)
        piles = 1.0 if state in (PILE, VISITED) else 1 / me.density
        for card in range(N_CARDS):
            row[card] *= me.total[card]
            me.fuss[card] += row[card] * row[card] * piles
            me.away[card] += row[card] * away
        for card in range(N_CARDS):
            if row[card] > me.sure[card]:
                me.sure[card], me.spot[card] = row[card], place
    me.reachable, exact, known = reached / unblocked, me.hand, me.hand | me.heard
    for card in range(N_CARDS):
        floor = 1 - me.held[card]
        piles = floor * floor / (me.fuss[card] + 1e-200)  # As many equally likely piles as this.
        me.fuss[card] = me.pace * max(min(piles, N_CARDS) - 1, 0) / 2
        exact |= (me.sure[card] > 0.5 and has(me.found, card)) << card
        known |= (me.held[card] > 0.5 or (me.away[card] > 0.5 and not unsearched)) << card
    me.news |= me.known != known | exact
    me.exact, me.known = exact, known | exact
