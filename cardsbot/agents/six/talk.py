"""Choosing what to say: each message is priced in the moves that it is expected to save the pair.

A run whose cards have all been found is of no use until somebody knows that. It is *watched* if
I have told my partner all that I know of it, or have asked for all that I do not. An unwatched
run is noticed `delay` moves late, and one that has not been agreed on is begun `discord` moves
late. A report, a question or a proposal is worth what it takes off the moves that are left, over
the imagined futures. A description of a place is worth the search that it spares.
"""

from typing import Any

import numpy as np

from cardsbot.agents.six.hearing import give_up, runs_within, stake_claim
from cardsbot.agents.six.mind import (
    CLAIM,
    ME,
    NEARBY,
    NOWHERE,
    OFFERS,
    PARTNER,
    RUN_BITS,
    SAMPLES,
    Ground,
    Head,
    count,
    has,
    lowest,
    mean,
)
from cardsbot.agents.six.prospects import ENDLESS, RULED_OUT
from cardsbot.base.jit import as_int, helper
from cardsbot.tasks.six import messages as actions
from cardsbot.tasks.six.cards import HAND, N_CARDS, N_RUNS
from cardsbot.tasks.six.rules import RUN_CARDS

_LIVE = 0.004


@helper
def side(me: Any, bearing: float) -> int:
    """The end of the board that is mine: the one that I first said I was nearer, or my seat's."""
    lead = bearing - me.partner_bearing
    return 1 if lead > 0 else -1 if lead < 0 else 1 - 2 * me.seat


@helper
def share(me: Any, mine: float, theirs: float, lean: float) -> float:
    """How likely a place is to be left to me, given how far each has laid claim to it."""
    lean *= me.tilt
    mine, theirs = (mine + me.unclaimed) * (1 + lean), (theirs + me.unclaimed) * (1 - lean)
    return mine / (mine + theirs)


@helper
def _offer(me: Any, action: int, price: float) -> None:
    """Keep a message among the best so far, in order of price."""
    last = OFFERS - 1
    for rank in range(OFFERS):
        if me.offers[rank] == action:
            last = rank
    if price > me.prices[last]:
        while last and price > me.prices[last - 1]:
            me.offers[last], me.prices[last] = me.offers[last - 1], me.prices[last - 1]
            last -= 1
        me.offers[last], me.prices[last] = action, price


@helper
def _moves_left(me: Any, told: int, asked: int, agreed: int) -> float:
    """The moves that the pair would still make, with this much said."""
    for sample in range(SAMPLES):
        me.best[sample] = ENDLESS
    for run in range(N_RUNS):
        if me.chance[run] > _LIVE:
            private, unknown = (
                RUN_BITS[run] & me.exact & ~(told | me.heard),
                RUN_BITS[run] & ~me.known,
            )
            late = 0.0 if agreed == 1 << run else me.discord
            if private:
                unasked = 1 - me.talks * (unknown != 0 and unknown & ~asked == 0)
                late = max(late, me.delay * unasked)
            start, cost = np.float32(late), np.float32(me.cost[run])
            for sample in range(SAMPLES):
                me.best[sample] = min(me.best[sample], max(me.ready[run, sample], start) + cost)
    return mean(me.best)


@helper
def _describe(head: Head, ground: Ground, card: int) -> tuple[int, float]:
    """The best thing to say of where a card lies, and the moves that it spares a listener."""
    me, shown, meanings = head.me, head.shown[card], len(ground.likelihood)
    spot, best, fewest, before = me.spot[card], 0, ENDLESS, 0.0
    for place in range(len(shown)):
        before += (shown[place] > shown[spot]) + (shown[place] == shown[spot]) / 2
    for meaning, likelihood in enumerate(ground.likelihood):
        if ground.sayable[meaning, spot]:
            sooner, true = 0.0, shown[spot] * likelihood[spot]
            for place in range(len(shown)):
                after = shown[place] * likelihood[place]
                sooner += (after > true) + (after == true) / 2
            if sooner < fewest:
                best, fewest = meaning, sooner
    action = actions.SAY_PLACE + meanings * (1 + card) + best
    return action, (before - fewest) * me.density * me.pace


@helper
def _report(head: Head, ground: Ground, cards: int) -> int:
    """The first message that it takes to tell of some cards of one run."""
    me = head.me
    if not cards & me.hand:
        return _describe(head, ground, lowest(cards))[0]
    best = actions.HAVE
    for action in range(actions.HAVE, actions.SAY_PLACE):
        named = ground.named[action]
        if not named & ~me.hand and not cards & me.hand & ~named:
            best = action
            if named == me.hand & RUN_BITS[me.pursued]:
                break
    return best


@helper
def _price_runs(head: Head, ground: Ground) -> None:
    """Price the ways of having a run watched, and agreed on."""
    me = head.me
    now, cost = _moves_left(me, me.told, me.asked, me.mine), me.speech_cost
    for run in range(N_RUNS):
        if me.chance[run] <= _LIVE:
            continue
        cards, answers = RUN_BITS[run], 0.0
        private, unasked = cards & me.exact & ~(me.told | me.heard), cards & ~me.known & ~me.asked
        for card in RUN_CARDS[run]:
            answers += me.partner_found[card] * has(unasked, card)
        if private:
            messages = count(private & ~me.hand) + (private & me.hand != 0)
            saved = now - _moves_left(me, me.told | private, me.asked, me.mine)
            _offer(me, _report(head, ground, private), saved - cost * messages)
        if private and unasked:
            saved = now - _moves_left(me, me.told, me.asked | unasked, me.mine)
            _offer(
                me, actions.ASK_CARD + lowest(unasked), saved - cost * (count(unasked) + answers)
            )
        if run == me.pursued and me.mine != 1 << run and me.possible[run] > RULED_OUT:
            if me.theirs == 1 << run and not me.unsure:
                saved = now - _moves_left(me, me.told, me.asked, me.theirs)
                _offer(me, as_int(actions.ACCEPT), saved - cost)
            elif not me.offered or me.turn - me.offered_at > 8:
                saved = now - _moves_left(me, me.told, me.asked | unasked, 1 << run)
                _offer(me, actions.PROPOSE_RUN + run, saved - cost * (2 + answers))


@helper
def _price_replies(head: Head, ground: Ground, asked_for: float) -> None:
    """Price what the partner has asked for, or is waiting to hear."""
    me, agreeable, hope = head.me, 0.0, 0.0
    for run in range(N_RUNS):
        if has(me.theirs, run):
            agreeable, hope = agreeable + me.chance[run], max(hope, me.possible[run])
    if me.theirs and hope < RULED_OUT and me.reachable < 1:
        _offer(me, as_int(actions.REJECT), asked_for)
    elif me.owes_reply:
        better = me.chance[me.pursued] > 2 * agreeable + 0.2 and me.possible[me.pursued] > RULED_OUT
        _offer(me, actions.PROPOSE_RUN + me.pursued if better else actions.ACCEPT, asked_for / 2)
    for card in range(N_CARDS):
        if has(me.exact & ~me.told & ~me.heard, card):
            urgency = 1.0 if has(me.wanted, card) else me.worth[ME, card] * (count(me.theirs) > 1)
            if urgency:
                saved = (asked_for + me.speech_cost) * urgency
                _offer(me, _report(head, ground, 1 << card), saved - me.speech_cost)


@helper
def _price_fetching(head: Head, ground: Ground) -> None:
    """Price what helps each to fetch its share of a run that is settled on."""
    me = head.me
    cards, take, cost = RUN_BITS[me.pursued], me.take[me.pursued], me.speech_cost
    for card in RUN_CARDS[me.pursued]:
        if has(me.exact & ~(take | me.hand | me.heard), card):
            action, saved = _describe(head, ground, card)
            _offer(me, action, saved - cost)
        elif has(take & ~me.exact, card) and me.turn - me.asked_at[card] > me.patience:
            _offer(me, actions.ASK_CARD + card, me.talks * (me.fuss[card] - 3 * me.handover) - cost)
    if count(me.hand & cards) == HAND and me.hand & ~me.claimed:
        _offer(me, _report(head, ground, me.hand), me.handover / 2 - cost)


@helper
def _price_whereabouts(head: Head, ground: Ground, asked_for: float) -> None:
    """Price saying where I am by the places that the partner would not search a second time."""
    me, maps, best, most = head.me, head.maps, NOWHERE, -ENDLESS
    for meaning, around in enumerate(ground.around):
        if ground.sayable[meaning, me.place]:
            spared, now = 0.0, side(me, me.bearing)
            then = now if me.placed else side(me, ground.bearings[meaning])
            for place in range(len(around)):
                mine, theirs = maps[CLAIM + ME, place], maps[CLAIM + PARTNER, place]
                lean, more = ground.lean[place], (1 - mine) * (1 - me.first_come * theirs)
                after = share(me, mine + more * 0.9 * around[place], theirs, lean * then)
                spared += (after - share(me, mine, theirs, lean * now)) * (
                    maps[NEARBY, place] - 0.1
                )
            if me.owes_place:
                spared = ground.likelihood[meaning, me.place]
            if spared > most:
                best, most = meaning, spared
    saved = 0.0 if me.settled else most * me.density * me.pace * me.overlap_saved
    _offer(me, actions.SAY_PLACE + best, asked_for if me.owes_place else saved - me.speech_cost)
    if not (me.partner_placed or me.asked_place or me.settled) and me.turn > 3:
        _offer(me, as_int(actions.ASK_PARTNER), me.talks * me.pace - 2 * me.speech_cost)


@helper
def price_messages(head: Head, ground: Ground) -> None:
    """Fill `offers` and `prices`: what the best messages would save, less what they cost."""
    me = head.me
    for rank in range(OFFERS):
        me.offers[rank], me.prices[rank] = NOWHERE, -ENDLESS
    me.priced_at = me.turn
    asked_for = me.delay / 4 - me.speech_cost  # Nobody asks for what would save little.
    _price_runs(head, ground)
    _price_replies(head, ground, asked_for)
    _price_whereabouts(head, ground, asked_for)
    if me.settled:
        _price_fetching(head, ground)


@helper
def say(head: Head, ground: Ground, action: int) -> None:
    """Note what a message of one's own has made common knowledge."""
    me, cards = head.me, ground.named[action]
    me.last_said, me.news = action, 1
    if action == actions.ACCEPT:
        me.mine, me.owes_reply = me.theirs, 0
        if count(me.theirs) == 1 and me.chance[lowest(me.theirs)] < 0.2:
            me.heed = min(me.heed, 0.5)  # A plan that the cards do not explain is meant to last.
    elif action == actions.REJECT:
        give_up(me, me.theirs)
    elif action == actions.ASK_PARTNER:
        me.asked_place = 1
    elif action < actions.HAVE:
        if action < actions.ASK_CARD:
            me.mine = me.offered = runs_within(cards)
            me.offered_at, me.owes_reply, me.unsure = me.turn, 0, 0
        for card in range(N_CARDS):
            if has(cards, card):
                me.asked_at[card] = me.turn
        me.asked, me.listened = me.asked | cards, -3
    elif action < actions.SAY_PLACE:
        me.told, me.claimed = me.told | cards, me.claimed | cards
    else:
        meaning = (action - actions.SAY_PLACE) % len(ground.likelihood)
        stake_claim(head, as_int(ME), ground.around[meaning], cards)
        me.told, me.owes_place = me.told | cards, me.owes_place and cards != 0
        if not cards and not me.placed:
            me.placed, me.bearing = 1, ground.bearings[meaning]
        if cards:
            shown, me.described = head.shown[lowest(cards)], me.described | cards
            for place in range(len(shown)):
                shown[place] *= ground.likelihood[meaning, place]
