"""The belief update: a Bayes filter for each card, and a model of the partner.

The belief is factored by card. For card c, b(p, c) is the probability that it lies on place p, and
h(c) that the partner holds it. The partner moves cards unseen, so each turn has a prediction step,
with u(c) the probability of a pick-up, d(c) that of a drop, and q(p) where a dropped card lands:

    b'(p, c) = (1 - u(c)) b(p, c) + d(c) h(c) q(p)
    h'(c)    = (1 - d(c)) h(c) + u(c) (1 - h(c))

That step also keeps any false report from making the truth impossible. The correction step
multiplies b(p, c) by the likelihood of what is seen: 0 on a place seen to be empty, and
1 / (the share of places with cards) on a pile. "Card c is at m" multiplies it by L(m | p) ** alpha,
where L is the literal listener's likelihood and alpha is `rationality`. Normalising comes last.

Messages also update the state of the dialogue (who has proposed, asked and reported what) and two
estimates of the partner: whether it answers, and whether it follows a change of plan.
"""

from typing import Any

import numpy as np

from cardsbot.agents.routes import APART
from cardsbot.agents.six.state import (
    ASK_CARD,
    ASK_PARTNER,
    BLOCKED,
    CLAIM,
    DROPPED_AT,
    EMPTY,
    HAVE,
    NEAR_PATH,
    NO,
    PARTNER,
    PARTNER_AT,
    PILE,
    RUN,
    STATUS,
    SUIT,
    UNSEEN,
    VISITED,
    YES,
    PlayerState,
    SixTables,
    cards_of,
    count,
    has,
    lowest,
    runs_within,
)
from cardsbot.base.jit import as_int, helper
from cardsbot.game.rules import PLACE
from cardsbot.tasks.six.cards import HAND, N_CARDS, N_RUNS
from cardsbot.tasks.six.rules import HELD, HERE, IN_SIGHT

_TINY = 1e-200


@helper
def cards_in(seen: np.ndarray, field: int) -> int:
    """The set of cards in an observation's row, from the field HELD or HERE on."""
    cards = 0
    for card in range(N_CARDS):
        cards |= seen[field + card] << card
    return cards


@helper
def add_wall(state: PlayerState, wall: int, queue: np.ndarray) -> None:
    """Put an invisible wall on the map, and measure all distances again, breadth first.

    Args:
        state: The player's state.
        wall: The place that it failed to step on.
        queue: [P], workspace.
    """
    next_place, distances = state.terrain.next_place, state.terrain.distances
    for place in range(len(next_place)):
        for action in range(next_place.shape[1]):
            if place == wall or next_place[place, action] == wall:
                next_place[place, action] = place
    for source in range(len(distances)):
        for place in range(len(distances)):
            distances[source, place] = APART
        distances[source, source], queue[0], done, waiting = 0, source, 0, 1
        while done < waiting:
            place, done = as_int(queue[done]), done + 1
            for action in range(1, next_place.shape[1]):
                there = next_place[place, action]
                if distances[source, there] == APART:
                    distances[source, there] = distances[source, place] + 1
                    queue[waiting], waiting = there, waiting + 1
    state.maps[STATUS, wall], state.me.has_news = BLOCKED, 1
    for card in range(N_CARDS):
        state.belief[wall, card] = 0


@helper
def predict(state: PlayerState) -> None:
    """The prediction step: allow for a turn of the partner's walking, picking up and dropping."""
    me, maps, places, total = state.me, state.maps, len(state.belief), 0.0
    params = me.params
    for place in range(places):
        status = maps[STATUS, place]
        maps[PARTNER_AT, place] += params.p_partner_jumps * (1 / places - maps[PARTNER_AT, place])
        fit = params.drop_on_pile
        if status == UNSEEN:
            fit = 1.0
        elif status == EMPTY:
            fit = params.drop_on_empty
        elif status == BLOCKED:
            fit = 0.0
        maps[DROPPED_AT, place] = fit * (maps[PARTNER_AT, place] + 1 / places)
        total += maps[DROPPED_AT, place]
    planned, held = cards_of(me.partner_plan | me.plan), 0.0
    for card in range(N_CARDS):
        held += me.p_held[card]
    room = HAND / max(held, HAND)
    for card in range(N_CARDS):
        me.p_held[card] *= room
        pick_up, drop = params.p_pick_up * (1 - me.p_unreachable[card]), params.p_drop
        if has(me.partner_claimed, card):
            drop /= params.claimed_keep_ratio
        if has(planned, card):
            pick_up, drop = params.planned_pick_up_ratio * pick_up, drop / params.planned_keep_ratio
        if me.turn - me.asked_at[card] < params.answer_turns and not has(me.found | me.heard, card):
            me.p_held[card] *= 1 - params.p_answer_now * me.p_answers
        me.leaving[card], me.arriving[card] = pick_up, me.p_held[card] * drop
        me.p_held[card] += (1 - me.p_held[card]) * pick_up - me.arriving[card]
    for place in range(places):
        maps[DROPPED_AT, place] /= total
        row, landing = state.belief[place], maps[DROPPED_AT, place]
        for card in range(N_CARDS):
            row[card] += landing * me.arriving[card] - row[card] * me.leaving[card]


@helper
def observe(state: PlayerState, in_sight: np.ndarray, seen: np.ndarray) -> None:
    """The correction step for the piles in sight, the cards underfoot and those in the hand.

    Args:
        state: The player's state.
        in_sight: [P, offsets], as in `SixTables`.
        seen: An observation's row.
    """
    me, maps, belief, place = state.me, state.maps, state.belief, seen[PLACE]
    for offset in range(in_sight.shape[1]):
        there = in_sight[place, offset]
        if there < 0 or maps[STATUS, there] == BLOCKED:
            continue
        before, odds = maps[STATUS, there], 1.0
        if not seen[IN_SIGHT + offset]:
            maps[STATUS, there], odds = EMPTY, 0.0
        elif before < PILE:
            maps[STATUS, there] = PILE
            odds = 1 / me.density if before == UNSEEN else me.params.new_pile_odds
        if before == UNSEEN:
            me.stale_steps = 0
        if before == VISITED and odds == 0 and there != place:
            me.odds_together, me.has_news = me.params.moved_pile_odds, 1
        for card in range(N_CARDS):
            belief[there, card] *= odds
    if maps[STATUS, place] == PILE:
        maps[STATUS, place], me.has_news, me.stale_steps = VISITED, 1, 0
    for card in range(N_CARDS):
        if seen[HERE + card] or seen[HELD + card]:
            for there in range(len(belief)):
                belief[there, card] = 0
            me.p_held[card], me.found = 0, me.found | 1 << card
        belief[place, card] = seen[HERE + card]
    for there in range(len(belief)):
        nearness = 1 - state.terrain.distances[place, there] / me.params.searched_moves
        maps[NEAR_PATH, there] = max(maps[NEAR_PATH, there], nearness)


@helper
def normalise(state: PlayerState) -> None:
    """Make each card's belief sum to 1, and compute the summaries of it that planning reads."""
    me, belief, distances = state.me, state.belief, state.terrain.distances
    for card in range(N_CARDS):
        me.total[card] = me.p_held[card] + _TINY
        me.p_mode[card] = me.p_unreachable[card] = me.search_moves[card] = 0
    for place in range(len(belief)):
        for card in range(N_CARDS):
            me.total[card] += belief[place, card]
    for card in range(N_CARDS):
        me.total[card] = 1 / me.total[card]
        me.p_held[card] *= me.total[card]
    reached = unblocked = unsearched = 0
    for place in range(len(belief)):
        row, status = belief[place], state.maps[STATUS, place]
        apart = distances[me.place, place] == APART
        if me.params.centralised and distances[me.partner_place, place] < APART:
            apart = False
        reached, unblocked = reached + (not apart), unblocked + (status != BLOCKED)
        unsearched += not apart and (status in (UNSEEN, PILE))
        piles = 1.0 if status in (PILE, VISITED) else 1 / me.density
        for card in range(N_CARDS):
            row[card] *= me.total[card]
            me.search_moves[card] += row[card] * row[card] * piles
            me.p_unreachable[card] += row[card] * apart
        for card in range(N_CARDS):
            if row[card] > me.p_mode[card]:
                me.p_mode[card], me.mode[card] = row[card], place
    me.reachable, located, known = reached / unblocked, me.hand, me.hand | me.heard
    for card in range(N_CARDS):
        # The belief is as spread as one over this many equally likely piles (its inverse Simpson
        # index), and a search visits half of the wrong ones.
        on_floor = 1 - me.p_held[card]
        piles = on_floor * on_floor / (me.search_moves[card] + _TINY)
        me.search_moves[card] = me.pace * max(min(piles, N_CARDS) - 1, 0) / 2
        located |= (me.p_mode[card] > 0.5 and has(me.found, card)) << card
        elsewhere = me.p_unreachable[card] > 0.5 and not unsearched
        known |= (me.p_held[card] > 0.5 or elsewhere) << card
    me.has_news |= me.known != known | located
    me.located, me.known = located, known | located


@helper
def allow_for_drop(state: PlayerState, card: int, p_dropped: float, p_moved: float) -> None:
    """Move some of a card's belief to wherever the partner would have dropped it.

    Args:
        state: The player's state.
        card: The card.
        p_dropped: The probability that the partner has dropped it, if it held it.
        p_moved: The probability that the partner has moved it, if it lay on the board.
    """
    me = state.me
    loose = me.p_held[card] * p_dropped + (1 - me.p_held[card]) * p_moved
    for place in range(len(state.belief)):
        kept = state.belief[place, card] * (1 - p_moved)
        state.belief[place, card] = kept + loose * state.maps[DROPPED_AT, place]
    me.p_held[card] *= 1 - p_dropped
    me.partner_claimed &= ~(1 << card)


@helper
def add_claim(state: PlayerState, player: int, area: np.ndarray, strength: float) -> None:
    """Note that a player has said, or implied, that it searches an area.

    Args:
        state: The state of the player that keeps the note.
        player: ME or PARTNER.
        area: [P], how far each place is in the area, from 0 to 1.
        strength: How firm the claim is, from 0 to 1.
    """
    claim, other = state.maps[CLAIM + player], state.maps[CLAIM + 1 - player]
    for place in range(len(claim)):
        unclaimed = (1 - claim[place]) * (1 - state.me.params.first_come * other[place])
        claim[place] += unclaimed * strength * area[place]


@helper
def refuse_runs(me: Any, runs: int) -> None:
    """Note in a player's variables that either player has said no to a set of runs."""
    for run in range(N_RUNS):
        if has(runs, run):
            me.credence[run] *= me.params.refusal_decay
    me.plan &= ~runs
    me.partner_plan &= ~runs
    me.proposed &= ~runs
    me.owes_reply = me.owes_reply and me.partner_plan != 0


@helper
def _hear_proposal(me: Any, act: int, cards: int) -> None:
    params, runs = me.params, runs_within(cards)
    if act == SUIT:  # A suit leaves room, so it is meant to last.
        me.p_follows = min(me.p_follows, params.p_follows_after_suit)
    else:
        me.partner_asked |= cards
        me.credence[lowest(runs)] = 1
        if me.proposed & ~runs:
            me.p_follows *= params.insist_decay if me.partner_plan == runs else params.counter_decay
    me.partner_plan, me.owes_reply, me.plan_in_doubt, me.proposed = runs, 1, 0, 0


@helper
def _hear_hand(state: PlayerState, cards: int) -> None:
    me = state.me
    p_wrong = me.params.p_wrong_hand
    whole_hand = cards == 0 or count(cards) == HAND
    overfull = count(cards | me.partner_claimed) > HAND
    for card in range(N_CARDS):
        if has(cards, card):
            allow_for_drop(state, card, 1.0, 0.0)
            for place in range(len(state.belief)):
                state.belief[place, card] *= p_wrong
            me.p_held[card] = 1 - p_wrong
        elif whole_hand:
            allow_for_drop(state, card, 1 - p_wrong, 0.0)
        elif overfull and has(me.partner_claimed, card):
            allow_for_drop(state, card, me.params.p_dropped_if_full, 0.0)
    me.heard, me.partner_claimed = me.heard | cards, me.partner_claimed | cards


@helper
def _hear_place(state: PlayerState, tables: SixTables, description: int, cards: int) -> None:
    """Update on "I am at", or with a card on "it is at"."""
    me, maps, likelihood = state.me, state.maps, tables.likelihood[description]
    params, total = me.params, 0.0
    for place in range(len(likelihood)):
        total += likelihood[place]
    p_there = params.p_near_card if cards else 1.0
    for place in range(len(likelihood)):
        maps[PARTNER_AT, place] += p_there * (likelihood[place] / total - maps[PARTNER_AT, place])
    strength = params.card_claim if cards else params.self_claim
    add_claim(state, as_int(PARTNER), tables.around[description], strength)
    if cards:
        card, me.heard = lowest(cards), me.heard | cards
        allow_for_drop(state, card, 1.0, params.p_wrong_place)
        for place in range(len(likelihood)):
            state.belief[place, card] *= likelihood[place] ** params.rationality
    elif not me.heard_place:
        me.heard_place, me.partner_start_axis = 1, tables.description_axis[description]


@helper
def hear(state: PlayerState, tables: SixTables, act: int, description: int, cards: int) -> None:
    """Update on one message of the partner's.

    Args:
        state: The hearer's state.
        tables: The board's tables.
        act: The message's act.
        description: The description that it has, or NONE.
        cards: The set of cards that it names.
    """
    me = state.me
    me.has_news, me.heard_at = 1, me.turn
    me.p_answers = 1 - (1 - me.p_answers) * (1 - me.params.answers_gain)
    if act == ASK_PARTNER:
        me.owes_place = 1
    elif act == YES:
        if me.proposed:
            me.plan = me.partner_plan = me.proposed
            me.p_follows, me.proposed = max(me.p_follows, me.params.p_follows_after_yes), 0
    elif act == NO:
        if me.last_act != ASK_CARD:  # After a question it means "I don't know".
            refuse_runs(me, me.plan)
    elif act in (SUIT, RUN):
        _hear_proposal(me, act, cards)
    elif act == ASK_CARD:
        me.partner_asked |= cards
        me.told, me.heard, me.claimed = me.told & ~cards, me.heard & ~cards, me.claimed & ~cards
        allow_for_drop(state, lowest(cards), me.params.p_dropped_if_asked, 0.0)
    elif act == HAVE:
        _hear_hand(state, cards)
    else:
        _hear_place(state, tables, description, cards)
