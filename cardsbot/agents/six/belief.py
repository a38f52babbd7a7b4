"""The belief update: a Bayes filter for each card.

The belief is factored by card. For card c, b(p, c) is the probability that it lies on place p, and
h(c) that the partner holds it. The partner moves cards unseen, so each turn has a prediction step,
with u(c) the probability of a pick-up, d(c) that of a drop, and q(p) where a dropped card lands:

    b'(p, c) = (1 - u(c)) b(p, c) + d(c) h(c) q(p)
    h'(c)    = (1 - d(c)) h(c) + u(c) (1 - h(c))

That step also keeps any false report from making the truth impossible. The correction step
multiplies b(p, c) by the likelihood of what is seen: 0 on a place seen to be empty, and
1 / (the share of places with cards) on a pile. "Card c is at m" multiplies it by

    (1 - e) L(m | p) ** alpha + e mean over p' of L(m | p') ** alpha

where L is the literal listener's likelihood, alpha is `rationality` and e is `p_misnamed`.
Normalising comes last. `dialogue` decides which of these updates a message calls for.
"""

import numpy as np

from cardsbot.agents.search.routes import UNREACHABLE
from cardsbot.agents.six.state import (
    BLOCKED,
    DROPPED_AT,
    EMPTY,
    NEAR_PATH,
    PARTNER_AT,
    PILE,
    STATUS,
    UNSEEN,
    VISITED,
    PlayerState,
    cards_of,
    count,
    has,
)
from cardsbot.base.jit import as_int, helper
from cardsbot.game.rules import PLACE
from cardsbot.tasks.six.cards import HAND, N_CARDS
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
    next_place, distances = state.paths.next_place, state.paths.distances
    for place in range(len(next_place)):
        for action in range(next_place.shape[1]):
            if place == wall or next_place[place, action] == wall:
                next_place[place, action] = place
    for source in range(len(distances)):
        for place in range(len(distances)):
            distances[source, place] = UNREACHABLE
        distances[source, source], queue[0], done, waiting = 0, source, 0, 1
        while done < waiting:
            place, done = as_int(queue[done]), done + 1
            for action in range(1, next_place.shape[1]):
                there = next_place[place, action]
                if distances[source, there] == UNREACHABLE:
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
        nearness = 1 - state.paths.distances[place, there] / me.params.searched_moves
        maps[NEAR_PATH, there] = max(maps[NEAR_PATH, there], nearness)


@helper
def normalise(state: PlayerState) -> None:
    """Make each card's belief sum to 1, and compute the summaries of it that planning reads."""
    me, belief, distances = state.me, state.belief, state.paths.distances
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
        apart = distances[me.place, place] == UNREACHABLE
        if me.params.centralised and distances[me.partner_place, place] < UNREACHABLE:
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
def update_held(state: PlayerState, cards: int) -> None:
    """Update on the partner's saying that it holds a set of cards, or nothing."""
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
    me.partner_claimed |= cards


@helper
def update_described(state: PlayerState, card: int, likelihood: np.ndarray) -> None:
    """Update on the partner's saying where a card lies.

    Args:
        state: The hearer's state.
        card: The card.
        likelihood: [P], a literal listener's likelihood of the description.
    """
    params, mean = state.me.params, 0.0
    allow_for_drop(state, card, 1.0, params.p_moved)
    for place in range(len(likelihood)):
        mean += likelihood[place] ** params.rationality / len(likelihood)
    for place in range(len(likelihood)):
        apt = likelihood[place] ** params.rationality
        state.belief[place, card] *= (1 - params.p_misnamed) * apt / mean + params.p_misnamed


@helper
def update_denied(state: PlayerState, cards: int, area: np.ndarray) -> None:
    """Update on the partner's saying that none of a set of cards lies in an area, a [P] mask."""
    for card in range(N_CARDS):
        if has(cards, card):
            for place in range(len(area)):
                if area[place]:
                    state.belief[place, card] *= state.me.params.p_wrong_denial


@helper
def update_found(state: PlayerState, card: int) -> None:
    """Update on the partner's saying that it has found a card: it holds it, or stands on it."""
    me = state.me
    me.p_held[card] = me.params.p_kept_if_found
    for place in range(len(state.belief)):
        where = (
            state.belief[place, card] if has(me.located, card) else state.maps[PARTNER_AT, place]
        )
        state.belief[place, card] = (1 - me.p_held[card]) * where


@helper
def update_partner_place(state: PlayerState, likelihood: np.ndarray, p_there: float) -> None:
    """Update on a description that has the probability `p_there` of being the partner's place."""
    partner_at, total = state.maps[PARTNER_AT], 0.0
    for place in range(len(likelihood)):
        total += likelihood[place]
    for place in range(len(likelihood)):
        partner_at[place] += p_there * (likelihood[place] / total - partner_at[place])
