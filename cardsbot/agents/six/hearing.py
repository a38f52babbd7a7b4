"""What a message does to a hearer's beliefs, and to what the two players both know."""

from typing import Any

import numpy as np

from cardsbot.agents.six.mind import (
    CLAIM,
    LANDING,
    PARTNER,
    RUN_BITS,
    WHERE,
    Ground,
    Head,
    count,
    has,
    lowest,
)
from cardsbot.base.jit import as_int, helper
from cardsbot.tasks.six import messages as actions
from cardsbot.tasks.six.cards import HAND, N_CARDS, N_RUNS


@helper
def unsettle(head: Head, card: int, dropped: float, moved: float) -> None:
    """Allow that the partner has dropped a card, or that it lies elsewhere than was thought."""
    me = head.me
    loose = me.held[card] * dropped + (1 - me.held[card]) * moved
    for place in range(len(head.belief)):
        kept = head.belief[place, card] * (1 - moved)
        head.belief[place, card] = kept + loose * head.maps[LANDING, place]
    me.held[card] *= 1 - dropped
    me.partner_claimed &= ~(1 << card)


@helper
def stake_claim(head: Head, player: int, around: np.ndarray, cards: int) -> None:
    """Note that a player searches around where it says that it is, or has found cards."""
    claim, other = head.maps[CLAIM + player], head.maps[CLAIM + 1 - player]
    strength = 0.5 if cards else 0.9
    for place in range(len(claim)):
        claim[place] += (
            (1 - claim[place]) * (1 - head.me.first_come * other[place]) * strength * around[place]
        )


@helper
def runs_within(cards: int) -> int:
    runs = 0
    for run in range(N_RUNS):
        runs |= (RUN_BITS[run] & ~cards == 0) << run
    return runs


@helper
def give_up(me: Any, runs: int) -> None:
    """Note that either player has said no to some runs."""
    for run in range(N_RUNS):
        me.doubt[run] *= 0.01 if has(runs, run) else 1
    me.mine, me.theirs, me.offered = me.mine & ~runs, me.theirs & ~runs, me.offered & ~runs
    me.owes_reply = me.owes_reply and me.theirs != 0


@helper
def _hear_of_plans(me: Any, action: int, cards: int) -> None:
    if action == actions.ACCEPT:
        if me.offered:
            me.mine = me.theirs = me.offered
            me.heed, me.offered = max(me.heed, 0.9), 0
    elif action == actions.REJECT:
        if not actions.ASK_CARD <= me.last_said < actions.HAVE:  # Then it means "I don't know".
            give_up(me, me.mine)
    else:
        insists = me.theirs == runs_within(cards)
        me.theirs, me.owes_reply, me.unsure = runs_within(cards), 1, 0
        if action < actions.PROPOSE_RUN:  # A suit leaves room, so it is meant to last.
            me.heed = min(me.heed, 0.3)
        else:
            me.wanted |= cards
            me.doubt[lowest(me.theirs)] = 1
            me.heed *= 1 if not me.offered & ~me.theirs else 0.6 if insists else 0.9
        me.offered = 0


@helper
def _hear_of_hand(head: Head, cards: int) -> None:
    me = head.me
    whole = count(cards) in (0, HAND)
    crowded = count(cards | me.partner_claimed) > HAND
    for card in range(N_CARDS):
        if has(cards, card):
            unsettle(head, card, 1.0, 0.0)
            for place in range(len(head.belief)):
                head.belief[place, card] *= 0.02
            me.held[card] = 0.98
        elif whole or (crowded and has(me.partner_claimed, card)):
            unsettle(head, card, 0.98 if whole else 0.3, 0.0)
    me.heard, me.partner_claimed = me.heard | cards, me.partner_claimed | cards


@helper
def hear(head: Head, ground: Ground, action: int) -> None:
    """Take in the partner's message."""
    me, maps, cards = head.me, head.maps, ground.named[action]
    me.news, me.spoken_to, me.talks = 1, me.turn, 1 - (1 - me.talks) / 2
    if action == actions.ASK_PARTNER:
        me.owes_place = 1
    elif action < actions.ASK_CARD:
        _hear_of_plans(me, action, cards)
    elif action < actions.HAVE:
        me.wanted, me.told, me.heard = me.wanted | cards, me.told & ~cards, me.heard & ~cards
        me.claimed &= ~cards
        unsettle(head, lowest(cards), 0.9, 0.0)
    elif action < actions.SAY_PLACE:
        _hear_of_hand(head, cards)
    else:
        meaning = (action - actions.SAY_PLACE) % len(ground.likelihood)
        likelihood, fresh = ground.likelihood[meaning], 0.3 if cards else 1.0
        whole = likelihood.sum()
        for place in range(len(likelihood)):
            maps[WHERE, place] += fresh * (likelihood[place] / whole - maps[WHERE, place])
        stake_claim(head, as_int(PARTNER), ground.around[meaning], cards)
        if not cards and not me.partner_placed:
            me.partner_placed, me.partner_bearing = 1, ground.bearings[meaning]
        if cards:
            card, me.heard = lowest(cards), me.heard | cards
            unsettle(head, card, 1.0, 0.02)
            for place in range(len(likelihood)):
                head.belief[place, card] *= likelihood[place] ** me.apt
