"""The state of the dialogue: what each message, heard or said, makes common ground.

That is who has proposed, asked and reported what, which questions await an answer, and where each
player has claimed to search. The partner's messages also update two estimates: whether it answers
questions, and whether it follows a change of plan.

A message that names no card, such as "where exactly?", is about the last card that either named.
"""

from typing import Any

import numpy as np

from cardsbot.agents.six import belief
from cardsbot.agents.six.state import (
    ASK_CARD,
    ASK_HAND,
    ASK_IF,
    ASK_OTHER,
    ASK_PARTNER,
    CARD_AT,
    CARD_NOT_AT,
    CLAIM,
    DONT_KNOW,
    FOUND,
    HAVE,
    I_SEARCH,
    LACK,
    MAILBOX,
    ME,
    NEED,
    NO,
    PARTNER,
    RUN,
    RUN_BITS,
    SELF_AT,
    SUIT,
    YES,
    YOU_SEARCH,
    Message,
    PlayerState,
    SixTables,
    cards_of,
    count,
    has,
    lowest,
    runs_within,
    suit_of,
    write_row,
)
from cardsbot.base.jit import as_int, cached, helper
from cardsbot.tasks.six.cards import N_CARDS, N_RUNS


@helper
def _add_claim(state: PlayerState, player: int, area: np.ndarray, strength: float) -> None:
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
    if not me.partner_plan:
        me.owes_reply = me.agreed_suit = 0


@helper
def _hear_reply(me: Any, act: int) -> None:
    """Update on "yes", "no" or "I don't know"."""
    params, since_question = me.params, me.turn - me.question_at
    if since_question > params.answer_turns:
        me.unanswered = 0
    # Fixed talk has no "I don't know", so there a "no" after a question stands for it.
    question_is_next = not me.proposed or me.question_at > me.proposed_at or since_question <= 2
    if act == YES:
        if me.proposed:
            me.plan = me.partner_plan = me.proposed
            me.proposed = 0
            if not me.doubts:
                me.p_follows = max(me.p_follows, params.p_follows_after_yes)
            if not me.partner_volunteers:  # It is slow to make up what a change of plan undoes.
                me.p_follows = min(me.p_follows, params.p_follows_if_led)
            if me.agreed_suit or not me.partner_volunteers:
                me.agreed_suit = suit_of(me.plan)
    elif act == DONT_KNOW or (me.unanswered and question_is_next):
        me.unanswered &= me.unanswered - 1
    elif me.proposed:
        if me.partner_plan & ~me.proposed and me.reachable == 1:
            me.p_follows *= params.ignore_decay
        refuse_runs(me, me.proposed)
    elif me.n_heard == 1 and me.last_act != ASK_CARD:  # In a longer text it begins a correction.
        refuse_runs(me, me.plan)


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
    if not me.agreed_suit & runs:
        me.agreed_suit = 0
    me.partner_plan, me.owes_reply, me.plan_in_doubt, me.proposed = runs, 1, 0, 0


@helper
def _hear_division(state: PlayerState, player: int, area: np.ndarray) -> None:
    """Give a [P] mask of places to one player, and the rest, less firmly, to the other."""
    me, claim, other = state.me, state.maps[CLAIM + player], state.maps[CLAIM + 1 - player]
    if me.half_preference:  # The first division in words replaces whatever was implied.
        for place in range(len(area)):
            claim[place] = other[place] = 0
    me.half_preference, me.asked_place = 0, 1
    for place in range(len(area)):
        if area[place]:
            claim[place], other[place] = 1, 0
        elif claim[place] < 1:
            other[place] = max(other[place], me.params.card_claim)


@helper
def _hear_report(state: PlayerState, tables: SixTables, message: Message) -> None:
    """Update on "I am at", "it is at", "found it" or "I have"."""
    me, (act, description, cards) = state.me, message
    params, prompted = me.params, me.asked | cards_of(me.plan | me.partner_plan)
    me.partner_volunteers |= cards & ~prompted != 0 if cards else not me.asked_place
    if act in (SELF_AT, CARD_AT):
        p_there, strength = 1.0, params.self_claim
        if act == CARD_AT:
            p_there, strength = params.p_near_card, params.card_claim
        belief.update_partner_place(state, tables.likelihood[description], p_there)
        _add_claim(state, as_int(PARTNER), tables.around[description], strength)
    if act == SELF_AT and not me.heard_place:
        me.heard_place, me.partner_start_axis = 1, tables.description_axis[description]
    if act == HAVE:
        belief.update_held(state, cards)
    for card in range(N_CARDS):
        if has(cards, card) and act == CARD_AT:
            belief.update_described(state, card, tables.likelihood[description])
        elif has(cards & ~me.partner_claimed, card) and act == FOUND:
            belief.update_found(state, card)
    me.heard |= cards & ~me.hand  # It does not know of a card that it wrongly places.
    me.unanswered &= ~cards


@helper
def _hear_lack(state: PlayerState, act: int, cards: int) -> None:
    """Update on "where is", "I need" or "I don't have"."""
    me = state.me
    p_dropped = 1 - me.params.p_wrong_hand if act == LACK else me.params.p_dropped_if_asked
    if act != LACK:
        me.partner_asked |= cards
        me.heard &= ~cards
    else:
        me.unanswered &= ~cards
    for card in range(N_CARDS):
        if has(cards, card):
            belief.allow_for_drop(state, card, p_dropped, 0.0)


@helper
def hear(state: PlayerState, tables: SixTables, message: Message) -> None:
    """Update the belief and the state of the dialogue on one message of the partner's.

    Args:
        state: The hearer's state.
        tables: The board's tables.
        message: The message.
    """
    me, (act, description, cards) = state.me, message
    me.has_news, me.heard_at = 1, me.turn
    me.p_answers = 1 - (1 - me.p_answers) * (1 - me.params.answers_gain)
    if description >= me.n_worded:  # The partner has used a row and column, so it may too.
        me.n_sayable = len(tables.likelihood)
    if count(cards) == 1:
        me.topic = cards
    elif not cards and act in (ASK_CARD, ASK_IF, CARD_AT, FOUND):
        cards = me.topic
    if act in (YES, NO, DONT_KNOW):
        _hear_reply(me, act)
    elif act in (SUIT, RUN):
        _hear_proposal(me, act, cards)
    elif act in (I_SEARCH, YOU_SEARCH):
        _hear_division(state, PARTNER if act == I_SEARCH else ME, tables.true[description])
    elif act in (SELF_AT, CARD_AT, FOUND, HAVE):
        _hear_report(state, tables, (act, description, cards))
    elif act in (ASK_CARD, NEED, LACK):
        _hear_lack(state, act, cards)
    elif act == CARD_NOT_AT:
        if not cards:  # "Nothing on the left": it has searched there for the cards of the plan.
            cards = cards_of(me.partner_plan) & ~me.known
            _add_claim(state, as_int(PARTNER), tables.around[description], me.params.self_claim)
        belief.update_denied(state, cards, tables.true[description])
    is_question = ASK_PARTNER <= act <= ASK_HAND or act == ASK_OTHER
    if (is_question or act in (I_SEARCH, YOU_SEARCH)) and me.n_questions < MAILBOX:
        write_row(me.questions, me.n_questions, (act, description, cards))
        me.n_questions += 1


@cached
@helper
def say(state: PlayerState, tables: SixTables, message: Message) -> None:
    """Put a message in the outbox, and update the state of the dialogue on it.

    Args:
        state: The speaker's state.
        tables: The board's tables.
        message: The message.
    """
    me, (act, description, cards) = state.me, message
    write_row(me.outbox, me.n_said, message)
    params, me.last_act, me.has_news, me.n_said = me.params, act, 1, me.n_said + 1
    if count(cards) == 1:
        me.topic = cards
    if act == YES:
        me.plan, me.owes_reply = me.partner_plan, 0
        # A suit is meant to last. So is a run that no search led to, or that the cards belie.
        uninformed = me.turn < params.quiet_turns or not me.partner_volunteers
        if count(me.plan) == 1 and (uninformed or me.p_run[lowest(me.plan)] < params.p_odd_run):
            me.p_follows = min(me.p_follows, params.p_follows_after_odd)
        if count(me.plan) > 1 or uninformed:
            me.agreed_suit = suit_of(me.plan)
    elif act == NO:
        refuse_runs(me, me.partner_plan)
    elif act == ASK_PARTNER:
        me.asked_place = 1
    elif act == ASK_HAND:
        me.asks_hand = 0
    elif act in (RUN, ASK_CARD):
        if act == RUN:
            me.plan = me.proposed = runs_within(cards)
            me.proposed_at, me.owes_reply, me.plan_in_doubt = me.turn, 0, 0
        else:
            me.unanswered, me.question_at = me.unanswered | cards, me.turn
        for card in range(N_CARDS):
            if has(cards, card):
                me.asked_at[card] = me.turn
        me.asked, me.listening_turns = me.asked | cards, -as_int(params.reply_turns)
    elif act == HAVE:
        me.told, me.claimed = me.told | cards, me.claimed | cards
    elif act == SELF_AT:
        _add_claim(state, as_int(ME), tables.around[description], params.self_claim)
        state.used[N_CARDS, description] = True
        if not me.said_place:
            me.said_place, me.start_axis = 1, tables.description_axis[description]
    elif act == CARD_AT:
        _add_claim(state, as_int(ME), tables.around[description], params.card_claim)
        card, me.told, me.described = lowest(cards), me.told | cards, me.described | cards
        if not state.used[card, description]:  # A listener learns nothing from a repeat.
            state.used[card, description] = True
            for place in range(len(state.belief)):
                state.said[card, place] *= tables.understood[description, place]


@helper
def forget_moved(state: PlayerState) -> None:
    """Forget what this player has said of the places of cards that no longer lie there."""
    me = state.me
    for card in range(N_CARDS):
        if has(me.described & ~(me.located & ~me.hand), card):
            me.described &= ~(1 << card)
            for place in range(len(state.belief)):
                state.said[card, place] = 1
            for description in range(state.used.shape[1]):
                state.used[card, description] = False


@helper
def doubt_plan(state: PlayerState, partner_declared: int) -> None:
    """Allow that somebody has erred or misunderstood, since the game should have ended by now.

    The first time, it only asks, and describes the cards in new words. It repeats its proposal and
    its hand every second time, or every time on a noisy channel.

    Args:
        state: The state of a player that has long stood idle.
        partner_declared: Whether the partner has declared the game impossible.
    """
    me = state.me
    params, cards = me.params, RUN_BITS[me.target]
    for card in range(N_CARDS):
        if has(cards & ~me.hand, card):
            belief.allow_for_drop(state, card, params.p_dropped_if_late, 0.0)
    agreed = me.partner_plan & me.plan
    for run in range(N_RUNS):
        # A partner that had agreed would say if it was stuck.
        suspect = run == me.target and not has(agreed, run)
        if me.reachable == 1:
            me.credence[run] *= params.late_decay if suspect else 1.0
        elif me.p_feasible[run] < params.p_certain and (partner_declared or suspect):
            me.credence[run] *= params.late_apart_decay
    me.doubts, me.idle_turns, me.has_news = me.doubts + 1, 0, 1
    if me.reachable == 1:
        me.p_follows *= params.late_follow_decay
    me.asks_hand = params.open_talk != 0 and me.doubts % 2 == 1
    me.told, me.asked = me.told & ~(cards & ~me.hand), me.asked & ~cards
    me.heard &= ~cards | me.partner_claimed
    if me.doubts % 2 == 0 or me.channel_noise or not agreed or me.reachable < 1:
        me.told, me.claimed = me.told & ~cards, me.claimed & ~cards
        me.plan, me.plan_in_doubt = 0, 1
