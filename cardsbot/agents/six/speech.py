"""Choosing what to say. Every message is valued in the moves that it is expected to save the pair.

    message_value = moves saved - price of speech * (this message and those that it commits to)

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

Three things are rules, and do not come out of the values: only true messages are considered; a
question or a proposal is answered before anything else is said; and the same description is not
given twice unless it is asked for.
"""

from typing import Any

import numpy as np

from cardsbot.agents.six.planning import ENDLESS, RULED_OUT, own_half, p_mine
from cardsbot.agents.six.state import (
    ACKNOWLEDGE,
    AFFIRM,
    ASK_CARD,
    ASK_HAND,
    ASK_IF,
    ASK_PARTNER,
    CANDIDATES,
    CARD_AT,
    CLAIM,
    DENY,
    DONT_KNOW,
    HAVE,
    I_SEARCH,
    ME,
    NEAR_PATH,
    NO,
    NONE,
    PARTNER,
    PILE,
    RUN,
    RUN_BITS,
    SAMPLES,
    SELF_AT,
    STATUS,
    UNSEEN,
    YES,
    YOU_SEARCH,
    Message,
    PlayerState,
    SixTables,
    count,
    has,
    lowest,
    read_row,
    runs_within,
    sample_mean,
    write_row,
)
from cardsbot.base.jit import as_int, cached, helper
from cardsbot.tasks.six import messages as actions
from cardsbot.tasks.six.cards import HAND, N_CARDS, N_RUNS, as_bits

_HOLDINGS = np.array([as_bits(cards) for cards in actions.HOLDINGS])


@helper
def fixed_action(message: Message, n_meanings: int) -> int:
    """The action that says a message in fixed talk, where "no" stands for "I don't know"."""
    act, description, cards = message
    if act in (SELF_AT, CARD_AT):
        return actions.SAY_PLACE + description + (n_meanings * (1 + lowest(cards)) if cards else 0)
    if act == HAVE:
        index = 0
        while _HOLDINGS[index] != cards:
            index += 1
        return actions.HAVE + index
    if act == RUN:
        return actions.PROPOSE_RUN + lowest(runs_within(cards))
    if act == ASK_CARD:
        return actions.ASK_CARD + lowest(cards)
    if act == ASK_PARTNER:
        return actions.ASK_PARTNER
    return actions.ACCEPT if act == YES else actions.REJECT


@helper
def message_value(
    me: Any, prices: np.ndarray, message: Message, saved: float, messages: float
) -> float:
    """The value of saying a message, in moves. A bot speaks when this is above 0.

    Args:
        me: The speaker's variables.
        prices: As in `SixTables`.
        message: The message.
        saved: The moves that the pair is expected to save by it.
        messages: The messages that it is expected to take in all, replies included.
    """
    price = me.params.speech_cost_moves
    if len(prices):
        price = prices[fixed_action(message, me.n_given) - actions.WITHDRAW]
    return saved - price * messages


@helper
def _message(act: int, cards: int) -> Message:
    """A message that describes no place."""
    return as_int(act), as_int(NONE), as_int(cards)


@helper
def _consider(me: Any, prices: np.ndarray, message: Message, saved: float, messages: float) -> None:
    """Keep a message if it is among the best so far, which are in order of value."""
    value, last = message_value(me, prices, message, saved, messages), CANDIDATES - 1
    for rank in range(CANDIDATES):
        if read_row(me.candidates, rank) == message:
            last = rank
    if value > me.values[last]:
        while last and value > me.values[last - 1]:
            write_row(me.candidates, last, read_row(me.candidates, last - 1))
            me.values[last], last = me.values[last - 1], last - 1
        write_row(me.candidates, last, message)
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
def _rank(prior: np.ndarray, likelihood: np.ndarray, at: int) -> tuple[float, float]:
    """The places that a listener would search before the true one: with a prior, and without."""
    joint, alone, true = 0.0, 0.0, prior[at] * likelihood[at]
    for place in range(len(prior)):
        posterior = prior[place] * likelihood[place]
        joint += (posterior > true) + (posterior == true) / 2
        alone += (likelihood[place] > likelihood[at]) + (likelihood[place] == likelihood[at]) / 2
    return joint, alone


@helper
def _describe_card(state: PlayerState, tables: SixTables, card: int) -> tuple[Message, float]:
    """The best thing to say of where a card lies, and the moves that it saves a listener."""
    me, said = state.me, state.said[card]
    at, p_forgets, best, best_rank = me.mode[card], me.params.p_forgets, as_int(0), np.inf
    if me.n_questions and me.params.open_talk:
        p_forgets = me.params.p_forgets_if_asks
    rank_now = _rank(said, said, at)[1]
    for description in range(me.n_sayable):
        if tables.sayable[description, at]:
            joint, alone = _rank(said, tables.understood[description], at)
            if state.used[card, description]:
                joint = rank_now if me.n_questions else ENDLESS  # It repeats only in an answer.
            rank = (1 - p_forgets) * joint + p_forgets * alone + tables.wordiness[description]
            if rank < best_rank:
                best, best_rank = description, rank
    return (as_int(CARD_AT), best, 1 << card), (rank_now - best_rank) * me.density * me.pace


@helper
def _describe_self(me: Any, tables: SixTables) -> Message:
    """The true description that leaves a listener the fewest likelier places for the speaker."""
    best, best_rank = as_int(0), np.inf
    for description in range(me.n_sayable):
        if tables.sayable[description, me.place]:
            likelihood = tables.understood[description]
            rank = _rank(likelihood, likelihood, me.place)[1] + tables.wordiness[description]
            if rank < best_rank:
                best, best_rank = description, rank
    return as_int(SELF_AT), best, as_int(0)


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
def _answer(state: PlayerState, tables: SixTables, question: Message) -> Message:
    """The answer to a question, or the "ok" to a division of the search."""
    me, (act, description, cards) = state.me, question
    if act == ASK_PARTNER:
        return _describe_self(me, tables)
    if act == ASK_HAND:
        return _message(as_int(HAVE), me.hand)
    if (act == ASK_CARD and cards & me.located) or (act == ASK_IF and cards & me.hand):
        return _report(state, tables, cards & me.located)
    if act == ASK_IF and cards & me.located:
        me.partner_asked |= cards
        is_there = tables.true[description, me.mode[lowest(cards)]]
        return as_int(AFFIRM if is_there else DENY), description, cards
    if act == ASK_IF and cards and _has_searched(state, tables.true[description]):
        return as_int(DENY), description, cards
    if act in (I_SEARCH, YOU_SEARCH):
        return _message(as_int(ACKNOWLEDGE), as_int(0))
    return _message(as_int(DONT_KNOW), as_int(0))


@helper
def _has_searched(state: PlayerState, area: np.ndarray) -> bool:
    """Whether it has read every pile in an area, a [P] mask."""
    unread = 0
    for place in range(len(area)):
        unread += area[place] and state.maps[STATUS, place] in (UNSEEN, PILE)
    return unread == 0


@helper
def _reply_to_plan(me: Any) -> Message:
    """ "Yes" to the partner's plan, "no" if it is ruled out, or a much likelier run."""
    params, p_plan = me.params, 0.0
    for run in range(N_RUNS):
        if has(me.partner_plan, run):
            p_plan += me.p_run[run]
    if _is_ruled_out(me):
        return _message(as_int(NO), as_int(0))
    better = me.p_run[me.target] > params.counter_ratio * p_plan + params.counter_margin
    if better and me.p_feasible[me.target] > RULED_OUT:
        return _message(as_int(RUN), RUN_BITS[me.target])
    return _message(as_int(YES), as_int(0))


@helper
def _is_ruled_out(me: Any) -> bool:
    """Whether the partner has a plan, of which no run can be gathered."""
    for run in range(N_RUNS):
        if has(me.partner_plan, run) and me.p_feasible[run] >= RULED_OUT:
            return False
    return bool(me.partner_plan != 0 and me.reachable < 1)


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
            _consider(me, tables.prices, _report(state, tables, untold), saved, float(messages))
        if untold and unasked:
            saved = now - _moves_remaining(me, me.told, me.asked | unasked, me.plan)
            question = _message(as_int(ASK_CARD), 1 << lowest(unasked))
            _consider(me, tables.prices, question, saved, count(unasked) + answers)
        if run == me.target and me.plan != 1 << run and me.p_feasible[run] > RULED_OUT:
            if me.partner_plan == 1 << run and not me.plan_in_doubt:
                saved = now - _moves_remaining(me, me.told, me.asked, me.partner_plan)
                _consider(me, tables.prices, _message(as_int(YES), as_int(0)), saved, 1.0)
            elif not me.proposed or me.turn - me.proposed_at > me.params.proposal_turns:
                # A proposal also asks for the run's cards.
                saved = now - _moves_remaining(me, me.told, me.asked | unasked, 1 << run)
                _consider(me, tables.prices, _message(as_int(RUN), cards), saved, 2 + answers)


@helper
def _value_expected(state: PlayerState, tables: SixTables) -> None:
    """Value what the partner is waiting to hear, and what ends a standstill."""
    me = state.me
    params = me.params
    if _is_ruled_out(me):
        _consider(me, tables.prices, _message(as_int(NO), as_int(0)), params.answer_moves, 1.0)
    if me.asks_hand:
        _consider(
            me,
            tables.prices,
            _message(as_int(ASK_HAND), as_int(0)),
            params.answer_moves * me.p_answers,
            2.0,
        )
    # One who volunteers nothing searches for nothing in particular, until it is given a plan.
    unled = not (me.partner_volunteers or me.plan or me.partner_plan)
    if unled and me.turn > params.quiet_turns and me.p_run[me.target] > params.p_lead:
        _consider(
            me, tables.prices, _message(as_int(RUN), RUN_BITS[me.target]), params.lead_moves, 2.0
        )
    for card in range(N_CARDS):
        if has(me.located & ~me.told & ~me.heard, card):
            # One who proposes a suit wants to hear of the cards that this player means to keep.
            p_wanted = me.hold_value[ME, card] if count(me.partner_plan) > 1 else 0.0
            if has(me.partner_asked, card):
                p_wanted = 1.0
            if p_wanted:
                report = _report(state, tables, 1 << card)
                _consider(me, tables.prices, report, params.answer_moves * p_wanted, 1.0)


@helper
def _value_fetching(state: PlayerState, tables: SixTables) -> None:
    """Value what helps each player to fetch its share of the run that is settled on."""
    me = state.me
    params, cards, share = me.params, RUN_BITS[me.target], me.share[me.target]
    for card in range(N_CARDS):
        if has(cards & me.located & ~(share | me.hand | me.heard), card):
            message, saved = _describe_card(state, tables, card)
            _consider(me, tables.prices, message, saved, 1.0)
        elif has(share & ~me.located, card) and me.turn - me.asked_at[card] > me.patience:
            saved = me.p_answers * (me.search_moves[card] - params.ask_again_moves)
            _consider(me, tables.prices, _message(as_int(ASK_CARD), 1 << card), saved, 1.0)
    if count(me.hand & cards) == HAND and me.hand & ~me.claimed:
        _consider(
            me,
            tables.prices,
            _report(state, tables, me.hand),
            params.full_hand_moves,
            1.0,
        )


@helper
def _value_own_place(state: PlayerState, tables: SixTables) -> None:
    """Value "I am at", and "where are you?"."""
    me, maps, best, most = state.me, state.maps, as_int(NONE), -ENDLESS
    params, half = me.params, own_half(me, me.start_axis)
    for description in range(me.n_given):
        if not tables.sayable[description, me.place] or state.used[N_CARDS, description]:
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
        if spared > most:
            best, most = description, spared
    if best != NONE:
        saved = most * me.density * me.pace * params.overlap_share
        if not me.said_place:  # The partner would otherwise have to ask.
            saved = max(saved, me.pace)
        _consider(me, tables.prices, (as_int(SELF_AT), best, as_int(0)), saved, 1.0)
    if not (me.heard_place or me.asked_place) and me.turn > params.greeting_turns:
        _consider(
            me, tables.prices, _message(as_int(ASK_PARTNER), as_int(0)), me.p_answers * me.pace, 2.0
        )


@helper
def owes_answer(me: Any) -> bool:
    """Whether a question awaits its answer, or a proposal its reply on this seat's turn."""
    return bool(me.n_questions != 0 or (me.owes_reply != 0 and me.turn % 2 == me.seat))


@cached
@helper
def value_messages(state: PlayerState, tables: SixTables) -> None:
    """Set `candidates` and `values` to the best messages and their `message_value`, best first.

    If an answer is owed it is the only candidate, and its question leaves the queue.

    Args:
        state: The speaker's state, with its runs evaluated.
        tables: The board's tables.
    """
    me = state.me
    for rank in range(CANDIDATES):
        me.candidates[rank, 0], me.values[rank] = NONE, -ENDLESS
    me.valued_at = me.turn
    if me.n_questions:
        answer = _answer(state, tables, read_row(me.questions, as_int(0)))
        _consider(me, tables.prices, answer, me.params.answer_moves, 1.0)
        me.n_questions -= 1
        for row in range(me.n_questions):
            write_row(me.questions, row, read_row(me.questions, row + 1))
    elif owes_answer(me):
        _consider(me, tables.prices, _reply_to_plan(me), me.params.answer_moves, 1.0)
        me.owes_reply = 0
    else:
        _value_news(state, tables)
        _value_expected(state, tables)
        if me.settled:
            _value_fetching(state, tables)
        else:
            _value_own_place(state, tables)
