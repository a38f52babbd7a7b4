"""The moves that each run would still take, and how likely each is to be the one gathered.

A run takes the moves until its last card turns up, and then those of the two shortest walks that
put three cards in each hand. The first are drawn many times over; the second are worked out.
"""

from itertools import permutations
from typing import Any

import numpy as np

from cardsbot.agents.routes import APART
from cardsbot.agents.six.mind import (
    ME,
    NOWHERE,
    PARTNER,
    RUN_BITS,
    SAMPLES,
    WHERE,
    Ground,
    Head,
    count,
    has,
    mean,
)
from cardsbot.agents.six.senses import cards_of
from cardsbot.base.jit import helper
from cardsbot.tasks.six.cards import HAND, LENGTH, N_CARDS, N_RUNS
from cardsbot.tasks.six.rules import RUN_CARDS

ENDLESS = 1e6
RULED_OUT = 1e-3
"""A run that is less likely than this to be possible is given up."""
_ORDERS = np.array(list(permutations(range(LENGTH), HAND)))
_THREES = (1 << _ORDERS).sum(axis=1)
_WITH_PARTNER = 0.8
"""How likely a card in another part than mine is to be in the part where my partner is shut."""


@helper
def _price_cards(head: Head, beyond: float) -> None:
    """Set where each player would have to go for each card, and what else that would take."""
    me, where = head.me, head.maps[WHERE]
    handover = 0.0 if me.telepathic else me.handover if me.speaks else 100.0
    me.partner_place = where.argmax()
    for card in range(N_CARDS):
        spot, mine, theirs = me.spot[card], me.fuss[card], handover
        if has(me.hand, card):
            spot, mine = me.place, 0.0
        elif me.held[card] > 0.5:
            spot, mine, theirs = me.partner_place, 0.0 if me.telepathic else 25 + 2 * handover, 0.0
        elif not has(me.known, card):
            spot, mine, theirs = NOWHERE, me.unfound, me.unfound
        elif has(me.heard, card) or not has(me.found, card):
            mine, theirs = mine + min(handover, me.handover) * (not has(me.exact, card)), 0.0
        me.stop[ME, card] = NOWHERE if has(me.hand, card) else spot
        me.stop[PARTNER, card] = NOWHERE if me.held[card] > 0.5 else spot
        me.extra[ME, card], me.extra[PARTNER, card], far = mine, theirs, 0.0
        if me.telepathic and spot != NOWHERE:
            far = min(head.terrain.distances[spot, me.partner_place], beyond)
        elif spot != NOWHERE:
            for place, distance in enumerate(head.terrain.distances[spot]):
                far += where[place] * min(distance, beyond)
        me.partner_far[card] = far


@helper
def _gather(head: Head, run: int, beyond: float) -> float:
    """Share a run's cards out in the best way, and return the moves that fetching them takes."""
    me, cards = head.me, RUN_CARDS[run]
    for player in range(2):
        tours = me.tours[player]
        for three in range(len(tours)):
            tours[three] = ENDLESS
        anywhere = 0  # Cards that take no walk need be tried in one order only.
        for pick in range(LENGTH):
            anywhere |= (me.stop[player, cards[pick]] == NOWHERE) << pick
        for order in range(len(_ORDERS)):
            three, walk, extra, at, first = _THREES[order], 0.0, 0.0, me.place, NOWHERE
            if three & ~anywhere & ((three & ~anywhere) - 1) == 0 and tours[three] < ENDLESS:
                continue
            for position in range(HAND):
                card = cards[0] + _ORDERS[order, position]
                stop, extra = me.stop[player, card], extra + me.extra[player, card]
                if stop != NOWHERE:
                    if player == PARTNER and first == NOWHERE:
                        walk += me.partner_far[card]
                    else:
                        walk += min(head.terrain.distances[at, stop], beyond)
                    at, first = stop, card if first == NOWHERE else first
            walk += extra + 200 * (player == ME and walk > me.moves_left)
            if walk < tours[three]:
                tours[three], me.tour_starts[player, three] = walk, first
    best, everything = ENDLESS, 2**LENGTH - 1
    for three in range(everything):
        moves = me.tours[ME, three] + me.tours[PARTNER, everything - three]
        if moves < best:
            best, me.take[run] = moves, three << cards[0]
            me.first[ME, run] = me.tour_starts[ME, three]
            me.first[PARTNER, run] = me.tour_starts[PARTNER, everything - three]
    return best


@helper
def _together(head: Head) -> float:
    """How likely the partner is to be in the same part of the board."""
    me, near = head.me, 0.0
    if me.reachable == 1 or me.telepathic:
        return 1.0
    for place, distance in enumerate(head.terrain.distances[me.place]):
        near += head.maps[WHERE, place] * (distance < APART)
    odds = me.met * (near + 0.02) / (1.02 - near)
    for card in range(N_CARDS):
        if has(me.heard & me.found, card):
            odds *= 20
        elif has(me.heard, card):
            odds *= (1.1 - me.away[card]) / (0.1 + me.away[card] + me.held[card])
    return odds / (1 + odds)


@helper
def _possible(me: Any, run: int, together: float) -> float:
    """How likely it is that all six cards are in one part with both, or three in each's part."""
    shared, none, one, two, three = 1.0, 1.0, 0.0, 0.0, 0.0
    for card in RUN_CARDS[run]:
        mine = max(1 - me.away[card] - me.held[card], 0.0)
        theirs = me.away[card] * _WITH_PARTNER + me.held[card]
        if has(me.found, card):
            mine, theirs = 1.0, 0.0
        elif has(me.heard, card):
            mine, theirs = 0.0, 1.0
        else:
            shared *= 1 - me.away[card]
        three, two = three * theirs + two * mine, two * theirs + one * mine
        one, none = one * theirs + none * mine, none * theirs
    possible = (together * shared + (1 - together) * three) * me.doubt[run]
    # Of a run whose cards are all accounted for, no more news is to be expected.
    least = 0.002 if RUN_BITS[run] & ~me.known else 0.1
    return possible if possible > least or me.reachable == 1 else possible * RULED_OUT


@helper
def _imagine(me: Any, luck: np.ndarray) -> None:
    """Draw when each run's last card turns up."""
    unknown = max(N_CARDS - count(me.known), 1)
    unsaid = me.overlap * count(me.found) - count(me.heard & ~me.found)
    usual = 0.0 if me.telepathic else min(max(unsaid / unknown, 0.0), 0.8)
    span = me.pace * unknown * (1 - usual)
    for card in range(N_CARDS):
        found = usual
        if has(me.asked, card) and me.turn - me.asked_at[card] > 3:
            found *= 1 - 0.85 * me.talks
        elif has(me.wanted, card) and count(me.theirs) == 1 and not has(me.asked, card):
            found = max(found, me.proposed)
        me.partner_found[card] = found
    for run in range(N_RUNS):
        ready = me.ready[run]
        for sample in range(SAMPLES):
            ready[sample] = 0
        for card in RUN_CARDS[run]:
            if not has(me.known, card):
                found = np.float32(me.partner_found[card])
                scale = np.float32(span / (1 - found))
                for sample in range(SAMPLES):
                    ready[sample] = max(ready[sample], (luck[card, sample] - found) * scale)


@helper
def _choose(me: Any) -> None:
    """Give each run its chance, which is 1 for a known run that no further search would beat."""
    known, moves, searching = NOWHERE, ENDLESS, 0.0
    for sample in range(SAMPLES):
        me.best[sample], me.shares[sample] = ENDLESS, 0
    for run in range(N_RUNS):
        if RUN_BITS[run] & ~me.known:
            cost = np.float32(me.cost[run])
            for sample in range(SAMPLES):
                me.best[sample] = min(me.best[sample], me.ready[run, sample] + cost)
        elif me.cost[run] < moves:
            known, moves = run, me.cost[run]
    for sample in range(SAMPLES):
        searching += me.best[sample] / SAMPLES
        me.best[sample] = min(me.best[sample], moves) + me.softness
    me.settled = known != NOWHERE and moves <= searching + me.slack + 5 * me.settled
    for run in range(N_RUNS):
        cost = np.float32(me.cost[run])
        for sample in range(SAMPLES):
            me.shares[sample] += max(me.best[sample] - me.ready[run, sample] - cost, np.float32(0))
    for run in range(N_RUNS):
        cost = np.float32(me.cost[run])
        for sample in range(SAMPLES):
            lead = max(me.best[sample] - me.ready[run, sample] - cost, np.float32(0))
            me.sums[sample] = lead / me.shares[sample]
        me.chance[run] = run == known if me.settled else mean(me.sums)
    me.pursued = me.chance.argmax()


@helper
def _value_cards(me: Any) -> None:
    """Set how much each player wants to hold each card, and to reach it."""
    for player in range(2):
        for card in range(N_CARDS):
            me.worth[player, card] = me.need[player, card] = 0
        for run in range(N_RUNS):
            take = me.take[run] if player == ME else RUN_BITS[run] & ~me.take[run]
            seeks = me.speaks or me.telepathic or take & ~me.known
            in_order = me.settled and (me.telepathic or not take & ~me.exact)
            for card in RUN_CARDS[run]:
                need = 1.0 if seeks else 0.0
                if has(me.known, card):
                    next_up = card == me.first[player, run] if in_order else has(take, card)
                    need = 1.0 if next_up and (me.settled or not seeks) else 0.0
                worth = 1.0 if has(take, card) else 0.0 if me.settled else me.spare
                me.worth[player, card] += me.chance[run] * worth
                me.need[player, card] += (
                    me.chance[run] * need * (me.stop[player, card] >= 0 or not has(me.known, card))
                )


@helper
def plan(head: Head, ground: Ground) -> None:
    """Weigh all the runs anew."""
    me = head.me
    beyond, together = 1000.0 if me.telepathic else 60.0, _together(head)
    _price_cards(head, beyond)
    kept = me.partner_claimed & cards_of(me.theirs)
    for run in range(N_RUNS):
        me.possible[run] = _possible(me, run, together)
        me.cost[run] = _gather(head, run, beyond) - 40 * np.log(me.possible[run] + 1e-12)
        if me.theirs and not has(me.theirs, run):
            me.cost[run] += 100 * (1 - me.heed) if me.speaks else 400
        # The partner holds cards for its plan, which it may not be willing to part with.
        me.cost[run] += 30 * (1 - me.heed) * count(kept & ~RUN_BITS[run])
        if me.mine and not has(me.mine, run):
            me.cost[run] += me.inertia
    _imagine(me, ground.luck)
    _choose(me)
    _value_cards(me)
    me.news, me.planned_at = 0, me.turn
