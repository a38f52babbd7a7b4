"""Choosing what to say. Every message is valued in the moves that it is expected to save the pair.

    message_value = moves saved - speech_cost_moves * (this message and those that it commits to)

**Reports, questions and proposals.** A run whose cards have all been found is of no use until one
player knows that. So the speaker must either report all that it knows of the run, or ask for all
that it does not. Otherwise the run is noticed `late_news_moves` late; and one that has not been
agreed on is begun `late_agreement_moves` late. With delay(r) the greater of those, and T and C as
in `planning`, the moves that remain are

    mean over s of min over r of max(T(r, s), delay(r)) + C(r)

and a message saves what it takes off that.

**Descriptions.** A literal listener searches places in the order of its posterior. A description
of a card's place saves the piles that no longer come before the true one. A description of the
speaker's place saves those that the partner would have searched a second time.

**Answers** save a fixed few moves, since nobody asks for what would save little.

Only true messages are considered: that is a rule, and does not come out of the values.
"""

from typing import Any

import numpy as np

from cardsbot.agents.six.belief import add_claim, refuse_runs
from cardsbot.agents.six.planning import ENDLESS, RULED_OUT, own_half, p_mine
from cardsbot.agents.six.state import (
    ASK_CARD,
    ASK_PARTNER,
    CANDIDATES,
    CARD_AT,
    CLAIM,
    HAVE,
    ME,
    NEAR_PATH,
    NO,
    NONE,
    PARTNER,
    RUN,
    RUN_BITS,
    SAMPLES,
    SELF_AT,
    SILENCE,
    YES,
    PlayerState,
    SixTables,
    count,
    has,
    lowest,
    runs_within,
    sample_mean,
)
from cardsbot.base.jit import as_int, helper
from cardsbot.tasks.six.cards import HAND, N_CARDS, N_RUNS, as_bits
from cardsbot.tasks.six.messages import HOLDINGS

Message = tuple[int, int, int]
_HOLDINGS = np.array([as_bits(cards) for cards in HOLDINGS])


@helper
def message_value(me: Any, moves_saved: float, messages: float) -> float:
    """The value of saying something, in moves. A bot speaks when this is above 0.

    Args:
        me: The speaker's variables.
        moves_saved: The moves that the pair is expected to save by it.
        messages: The messages that it is expected to take, replies included.
    """
    return moves_saved - me.params.speech_cost_moves * messages


@helper
def _message(act: int, cards: int) -> Message:
    """A message that describes no place."""
    return as_int(act), as_int(NONE), as_int(cards)


@helper
def _consider(me: Any, message: Message, moves_saved: float, messages: float) -> None:
    """Keep a message if it is among the best so far, which are in order of value."""
    value, last, kept = message_value(me, moves_saved, messages), CANDIDATES - 1, me.candidates
    for rank in range(CANDIDATES):
        if (kept[rank, 0], kept[rank, 1], kept[rank, 2]) == message:
            last = rank
    if value > me.values[last]:
        while last and value > me.values[last - 1]:
            for part in range(3):
                kept[last, part] = kept[last - 1, part]
            me.values[last], last = me.values[last - 1], last - 1
        kept[last, 0], kept[last, 1], kept[last, 2] = message
        me.values[last] = value


@helper
def _moves_remaining(me: Any, told: int, asked: int, agreed: int) -> float:
    """The pair's expected moves, had it told and asked of these cards and agreed on these runs."""
    params = me.params
    for sample in range(SAMPLES):
        me.best[sample] = ENDLESS
    for run in range(N_RUNS):
        if me.p_run[run] > params.p_live:
            delay = 0.0 if agreed == 1 << run else params.late_agreement_moves
            if RUN_BITS[run] & me.located & ~(told | me.heard):
                unknown = RUN_BITS[run] & ~me.known
                p_told = me.p_answers if unknown and not unknown & ~asked else 0.0
                delay = max(delay, params.late_news_moves * (1 - p_told))
            start, cost = np.float32(delay), np.float32(me.run_cost[run])
            for sample in range(SAMPLES):
                me.best[sample] = min(me.best[sample], max(me.ready[run, sample], start) + cost)
    return sample_mean(me.best)


@helper
def _describe_card(state: PlayerState, tables: SixTables, card: int) -> tuple[Message, float]:
    """The best thing to say of where a card lies, and the moves that it saves a listener."""
    me, said = state.me, state.said[card]
    at, best, best_rank, rank_now = me.mode[card], as_int(0), ENDLESS, 0.0
    for place in range(len(said)):
        rank_now += (said[place] > said[at]) + (said[place] == said[at]) / 2
    for description in range(len(tables.likelihood)):
        if tables.sayable[description, at]:
            likelihood = tables.likelihood[description]
            rank, true = 0.0, said[at] * likelihood[at]
            for place in range(len(said)):
                posterior = said[place] * likelihood[place]
                rank += (posterior > true) + (posterior == true) / 2
            if rank < best_rank:
                best, best_rank = description, rank
    return (as_int(CARD_AT), best, 1 << card), (rank_now - best_rank) * me.density * me.pace


@helper
def _report(state: PlayerState, tables: SixTables, cards: int) -> Message:
    """The first message that it takes to report some cards of one run."""
    me, best = state.me, as_int(0)
    if not cards & me.hand:
        return _describe_card(state, tables, lowest(cards))[0]
    for holding in _HOLDINGS:
        if not holding & ~me.hand and not cards & me.hand & ~holding:
            best = holding
            if holding == me.hand & RUN_BITS[me.target]:
                break
    return _message(as_int(HAVE), best)


@helper
def _value_news(state: PlayerState, tables: SixTables) -> None:
    """Value the reports, questions and proposals that have a run noticed and agreed on."""
    me = state.me
    now = _moves_remaining(me, me.told, me.asked, me.plan)
    for run in range(N_RUNS):
        if me.p_run[run] <= me.params.p_live:
            continue
        cards, answers = RUN_BITS[run], 0.0
        untold, unasked = cards & me.located & ~(me.told | me.heard), cards & ~me.known & ~me.asked
        for card in range(N_CARDS):
            if has(unasked, card):
                answers += me.p_partner_found[card]
        if untold:
            messages = count(untold & ~me.hand) + (untold & me.hand != 0)
            saved = now - _moves_remaining(me, me.told | untold, me.asked, me.plan)
            _consider(me, _report(state, tables, untold), saved, float(messages))
        if untold and unasked:
            saved = now - _moves_remaining(me, me.told, me.asked | unasked, me.plan)
            question = _message(as_int(ASK_CARD), 1 << lowest(unasked))
            _consider(me, question, saved, count(unasked) + answers)
        if run == me.target and me.plan != 1 << run and me.p_feasible[run] > RULED_OUT:
            if me.partner_plan == 1 << run and not me.plan_in_doubt:
                saved = now - _moves_remaining(me, me.told, me.asked, me.partner_plan)
                _consider(me, _message(as_int(YES), as_int(0)), saved, 1.0)
            elif not me.proposed or me.turn - me.proposed_at > me.params.proposal_turns:
                # A proposal also asks for the run's cards.
                saved = now - _moves_remaining(me, me.told, me.asked | unasked, 1 << run)
                _consider(me, _message(as_int(RUN), cards), saved, 2 + answers)


@helper
def _value_replies(state: PlayerState, tables: SixTables) -> None:
    """Value what the partner has asked for, or is waiting to hear."""
    me, p_plan, p_feasible = state.me, 0.0, 0.0
    params = me.params
    for run in range(N_RUNS):
        if has(me.partner_plan, run):
            p_plan, p_feasible = p_plan + me.p_run[run], max(p_feasible, me.p_feasible[run])
    if me.partner_plan and p_feasible < RULED_OUT and me.reachable < 1:
        _consider(me, _message(as_int(NO), as_int(0)), params.answer_moves, 1.0)
    elif me.owes_reply:
        reply = _message(as_int(YES), as_int(0))
        better = me.p_run[me.target] > params.counter_ratio * p_plan + params.counter_margin
        if better and me.p_feasible[me.target] > RULED_OUT:
            reply = _message(as_int(RUN), RUN_BITS[me.target])
        _consider(me, reply, params.answer_moves * params.reply_share, params.reply_share)
    for card in range(N_CARDS):
        if has(me.located & ~me.told & ~me.heard, card):
            # One who proposes a suit wants to hear of the cards that this player means to keep.
            p_wanted = me.hold_value[ME, card] if count(me.partner_plan) > 1 else 0.0
            if has(me.partner_asked, card):
                p_wanted = 1.0
            if p_wanted:
                report = _report(state, tables, 1 << card)
                _consider(me, report, params.answer_moves * p_wanted, 1.0)


@helper
def _value_fetching(state: PlayerState, tables: SixTables) -> None:
    """Value what helps each player to fetch its share of the run that is settled on."""
    me = state.me
    params, cards, share = me.params, RUN_BITS[me.target], me.share[me.target]
    for card in range(N_CARDS):
        if has(cards & me.located & ~(share | me.hand | me.heard), card):
            message, saved = _describe_card(state, tables, card)
            _consider(me, message, saved, 1.0)
        elif has(share & ~me.located, card) and me.turn - me.asked_at[card] > me.patience:
            saved = me.p_answers * (me.search_moves[card] - params.ask_again_moves)
            _consider(me, _message(as_int(ASK_CARD), 1 << card), saved, 1.0)
    if count(me.hand & cards) == HAND and me.hand & ~me.claimed:
        _consider(me, _report(state, tables, me.hand), params.full_hand_moves, 1.0)


@helper
def _value_own_place(state: PlayerState, tables: SixTables) -> None:
    """Value "I am at", and "where are you?"."""
    me, maps, best, most = state.me, state.maps, as_int(NONE), -ENDLESS
    params, half = me.params, own_half(me, me.start_axis)
    for description in range(len(tables.around)):
        if not tables.sayable[description, me.place]:
            continue
        around, spared = tables.around[description], 0.0
        new_half = half if me.said_place else own_half(me, tables.description_axis[description])
        for place in range(len(around)):
            claim, other = maps[CLAIM + ME, place], maps[CLAIM + PARTNER, place]
            unclaimed = (1 - claim) * (1 - params.first_come * other)
            new_claim = claim + unclaimed * params.self_claim * around[place]
            before = p_mine(me, claim, other, tables.axis[place] * half)
            after = p_mine(me, new_claim, other, tables.axis[place] * new_half)
            spared += (after - before) * (maps[NEAR_PATH, place] - params.claim_threshold)
        if me.owes_place:
            spared = tables.likelihood[description, me.place]
        if spared > most:
            best, most = description, spared
    saved = 0.0 if me.settled else most * me.density * me.pace * params.overlap_share
    if me.owes_place:
        saved = params.answer_moves
    _consider(me, (as_int(SELF_AT), best, as_int(0)), saved, 1.0)
    if not (me.heard_place or me.asked_place or me.settled) and me.turn > params.reply_turns:
        _consider(me, _message(as_int(ASK_PARTNER), as_int(0)), me.p_answers * me.pace, 2.0)


@helper
def value_messages(state: PlayerState, tables: SixTables) -> None:
    """Set `candidates` and `values` to the best messages and their `message_value`, best first.

    Args:
        state: The speaker's state, with its runs evaluated.
        tables: The board's tables.
    """
    me = state.me
    for rank in range(CANDIDATES):
        me.candidates[rank, 0], me.values[rank] = SILENCE, -ENDLESS
    me.valued_at = me.turn
    _value_news(state, tables)
    _value_replies(state, tables)
    _value_own_place(state, tables)
    if me.settled:
        _value_fetching(state, tables)


@helper
def say(state: PlayerState, tables: SixTables, act: int, description: int, cards: int) -> None:
    """Update the state of the dialogue on a message of one's own.

    Args:
        state: The speaker's state.
        tables: The board's tables.
        act: The message's act.
        description: The description that it has, or NONE.
        cards: The set of cards that it names.
    """
    me = state.me
    params, me.last_act, me.has_news = me.params, act, 1
    if act == YES:
        me.plan, me.owes_reply = me.partner_plan, 0
        # A plan that the cards do not explain is meant to last.
        if count(me.plan) == 1 and me.p_run[lowest(me.plan)] < params.p_odd_run:
            me.p_follows = min(me.p_follows, params.p_follows_after_odd)
    elif act == NO:
        refuse_runs(me, me.partner_plan)
    elif act == ASK_PARTNER:
        me.asked_place = 1
    elif act in (RUN, ASK_CARD):
        if act == RUN:
            me.plan = me.proposed = runs_within(cards)
            me.proposed_at, me.owes_reply, me.plan_in_doubt = me.turn, 0, 0
        for card in range(N_CARDS):
            if has(cards, card):
                me.asked_at[card] = me.turn
        me.asked, me.listening_turns = me.asked | cards, -as_int(params.reply_turns)
    elif act == HAVE:
        me.told, me.claimed = me.told | cards, me.claimed | cards
    elif act == SELF_AT:
        add_claim(state, as_int(ME), tables.around[description], params.self_claim)
        me.owes_place = 0
        if not me.said_place:
            me.said_place, me.start_axis = 1, tables.description_axis[description]
    else:
        add_claim(state, as_int(ME), tables.around[description], params.card_claim)
        me.told, me.described = me.told | cards, me.described | cards
        said = state.said[lowest(cards)]
        for place in range(len(said)):
            said[place] *= tables.likelihood[description, place]
