"""Walking, picking up and dropping."""

from typing import Any

import numpy as np

from cardsbot.agents.routes import APART, anneal, start_greedily, step_toward
from cardsbot.agents.six.mind import (
    CLAIM,
    EMPTY,
    ME,
    NOWHERE,
    PARTNER,
    SOUGHT,
    STATE,
    UNSEEN,
    VISITED,
    WEIGHT,
    Ground,
    Head,
    count,
    has,
)
from cardsbot.agents.six.talk import share, side
from cardsbot.base.jit import as_int, helper
from cardsbot.tasks.six.cards import HAND, N_CARDS
from cardsbot.tasks.six.messages import DROP, PICK_UP, STAY


@helper
def handle(me: Any, player: int, hand: int, here: int) -> int:
    """The action that makes a hand worth more, or STAY."""
    worth, best, worst = me.worth[player], NOWHERE, NOWHERE
    for card in range(N_CARDS):
        if has(here, card) and (best == NOWHERE or worth[card] > worth[best]):
            best = card
        if has(hand, card) and (worst == NOWHERE or worth[card] < worth[worst]):
            worst = card
    if best == NOWHERE or worth[best] <= 0:
        return STAY
    if count(hand) < HAND:
        return PICK_UP + best
    return DROP + worst if worth[best] > worth[worst] + 0.02 else STAY


@helper
def _weigh(head: Head, ground: Ground, player: int, start: int, hand: int) -> float:
    """Set what each place is worth going to, and return the most."""
    me, maps, most = head.me, head.maps, 0.0
    for place in range(len(head.belief)):
        maps[WEIGHT, place] = maps[SOUGHT, place] = 0
    for card in range(N_CARDS):
        # It is no use going back for a card that would then be left lying.
        useful = not has(me.known, card) or handle(me, player, hand, 1 << card) != STAY
        if me.need[player, card] > 0 and useful and not has(hand, card):
            layer, need = maps[WEIGHT if has(me.known, card) else SOUGHT], me.need[player, card]
            for place in range(len(layer)):
                layer[place] += need * head.belief[place, card]
    for place in range(len(head.belief)):
        fetching, seeking = maps[WEIGHT, place], maps[SOUGHT, place]
        if place == start or head.terrain.distances[start, place] == APART:
            fetching = seeking = 0.0
        if maps[STATE, place] in (EMPTY, VISITED):
            seeking *= me.shy
        elif seeking and not me.telepathic:
            mine, theirs = maps[CLAIM + ME, place], maps[CLAIM + PARTNER, place]
            mine = share(me, mine, theirs, ground.lean[place] * side(me, me.bearing))
            mine = mine * mine / (mine * mine + (1 - mine) * (1 - mine))
            # What a partner finds is of little use to the pair if it never says so.
            seeking *= me.shy + max(mine, me.speaks * (0.5 - me.talks))
        if maps[STATE, place] == UNSEEN:
            seeking *= me.unseen
        maps[WEIGHT, place] = fetching + seeking
        most = max(most, maps[WEIGHT, place])
    return most


@helper
def walk(head: Head, ground: Ground, player: int, start: int, hand: int) -> int:
    """The first step of the route that reaches the wanted cards soonest, or STAY.

    The route is kept from turn to turn, and ends in NOWHERE. This also sets `promise`.
    """
    me, weights, listed = head.me, head.maps[WEIGHT], ground.sheet.left
    route = head.route[player]
    least, stops = max(_weigh(head, ground, player, start, hand) / 100, 1e-9), 1
    for place in range(len(weights)):
        listed[place] = 0
    for position in range(1, len(route)):
        place = as_int(route[position])
        if place == NOWHERE:
            break
        if weights[place] > least:
            route[stops], listed[place], stops = place, 1, stops + 1
    for place in range(len(weights)):
        if weights[place] > least and not listed[place]:
            route[stops], stops = place, stops + 1
    route[0], route[stops] = start, NOWHERE
    if stops == 1:
        return STAY
    if me.surveyed != me.known or stops < 60 or me.turn % 5 == 0:
        start_greedily(head.terrain, route[:stops], weights, ground.sheet)
    me.surveyed = me.known if player == PARTNER or not me.telepathic else me.surveyed
    anneal(head.terrain, route[:stops], weights, as_int(me.tries), 0.0, me.turn, ground.sheet)
    me.promise, moves = 0.0, 0
    for position in range(1, stops):
        moves += head.terrain.distances[route[position - 1], route[position]]
        if moves > 4 * me.horizon:
            break
        me.promise += weights[route[position]] * np.exp(-moves / me.horizon)
    return step_toward(head.terrain, start, as_int(route[1]), weights)


@helper
def keep_going(head: Head, action: int) -> int:
    """The step to take in place of the route's, if the player has long seen nothing new.

    Plans that are worth about the same can keep it going to and fro, so then it goes all the way
    to the place that it wants most.
    """
    me, weights = head.me, head.maps[WEIGHT]
    if me.goal != NOWHERE:
        arrived = head.terrain.distances[me.place, me.goal] in (0, APART)
        if arrived or action == STAY:
            me.goal, me.stale = NOWHERE, 0
    elif action != STAY and me.stale > me.patience / 2:
        me.goal = weights.argmax()
    if me.goal != NOWHERE:
        action = step_toward(head.terrain, me.place, me.goal, weights)
    if action != STAY:
        turns_back = head.terrain.next_place[me.place, action] == me.came_from
        me.stale, me.came_from = me.stale + 1 + 8 * turns_back, me.place
    return action
