"""The dialogue policy: what the bot says.

It sends a text when its messages' values (`message_value`) add up to more than the turn that the
text takes. These things are by rule instead:

- It answers every question, and accepts every proposal, on its next turn. To a question that it
  cannot read, it says so, and then where the card is or that it does not know.
- It does not speak unasked on two turns running while it searches, nor ask while it awaits a reply,
  nor ask what its partner's words have settled, nor "Where exactly?" twice about the same claims.
- Seat 0 may propose a division on the first turn, and seat 1 from the second.
- It says only what is true by geometry, and names a square only if its partner has, or asks it to.
- Its first description of the card is the RSA speaker's, and follows "Found it!".
- When it asks again after searching the named area in vain, it says so.
- It repeats itself only after being asked, or if its partner is overdue at the card.
- When talk has wasted so many turns that time is short, it searches alone and in silence.
"""

import numpy as np

from cardsbot.agents.conversation.params import KIN
from cardsbot.agents.conversation.state import DialogueState
from cardsbot.agents.conversation.values import Situation, message_value
from cardsbot.language import Utterance
from cardsbot.tasks.english import QUESTIONS

_NO_PLACE = np.array([-1])


def answer(state: DialogueState, question: Utterance) -> list[Utterance]:
    """Return the true answer to a question."""
    tables, at_card = state.tables, state.card >= 0
    if question.act == "ask_partner":
        where = (tables.square if state.listener.reads_squares else tables.name)(state.place)
        return [Utterance("dont_know") if where < 0 else Utterance("self_at", where)]
    if question.act == "ask_if" and question.place is not None:
        area = tables.truth(question.place)
        if at_card:
            state.listener.hear_question()
            return [Utterance("yes" if area[state.card] else "no")]
        if state.navigator.unsearched[area].any():
            return [Utterance("dont_know")]
        # A bare "no" would mislead a partner that asked "have you checked the left?".
        return [Utterance("no"), Utterance("card_not_at", question.place)]
    if not at_card:
        return [Utterance("dont_know")]
    state.listener.hear_question()
    state.was_asked = bool(state.listener.said)
    return _description(state, asked=True) or [Utterance("found")]


def name_share(state: DialogueState) -> list[Utterance]:
    """Return the answer to "which side do you want?": its share, or else the best half."""
    if state.own_share is not None:
        return [Utterance("i_search", state.own_share)]
    if state.shares is not None:  # It has a share, but no words for it.
        return [Utterance("dont_know")]
    halves = state.tables.halves
    return _weigh(state, _situation(state), "i_search", halves) or [Utterance("dont_know")]


def name_searched(state: DialogueState) -> list[Utterance]:
    """Return the answer to "where have you looked?": the best report of an area, if it has one."""
    unsearched = state.navigator.unsearched
    areas = state.tables.reportable(unsearched, np.zeros_like(unsearched))
    return _weigh(state, _situation(state), "card_not_at", areas) or [Utterance("dont_know")]


def deliberate(state: DialogueState, replies: list[Utterance]) -> list[Utterance]:
    """Review the route, and return the messages to send this turn, if any."""
    params, navigator = state.params, state.navigator
    state.review_at = state.turn + state.tables.review_turns
    if state.card >= 0:
        state.review_at = state.turn + 1
        utterances = replies or _description(state, asked=False)
        if replies and not state.announced and all(each.act != "card_at" for each in replies):
            utterances = [*replies, *_description(state, asked=False)]
    else:
        state.alone = state.alone or navigator.short_of_time(state.turn)
        state.values = {}
        offers = [] if state.alone else _offers(state)
        worth = sum(state.values[offer] for offer in offers)
        unasked = worth > params.turn_cost and state.turn > state.spoke_at + 1
        utterances = [*replies, *offers] if replies or unasked else []
        if state.turn < state.seat or (worth > params.turn_cost and not utterances):
            state.review_at = state.turn + 1
    utterances = [said for each in utterances for said in _commit(state, each, utterances)]
    if state.card < 0:
        weights = None if state.alone else state.partner.search_weights()
        navigator.review(state.place, weights)
    return utterances


def _situation(state: DialogueState) -> Situation:
    return Situation(
        state.tables,
        state.partner,
        state.listener,
        state.place,
        state.navigator.unsearched,
        state.turn - state.contact_at,
        state.partner.states(),
    )


def _weigh(
    state: DialogueState, situation: Situation, act: str, descriptions: np.ndarray
) -> list[Utterance]:
    """Note the values of some messages, and return the best, or nothing if there are none."""
    if not len(descriptions):
        return []
    values = message_value(situation, act, descriptions)
    options = [Utterance(act, None if d < 0 else d) for d in descriptions.tolist()]
    state.values.update(zip(options, values.tolist(), strict=True))
    return [options[values.argmax()]]


def _offers(state: DialogueState) -> list[Utterance]:
    """While searching: the best report, and the best question or proposal, if of any value."""
    situation = _situation(state)
    reports, requests = [], []
    state.partner.check_claims()
    if not state.partner.told:
        areas = state.tables.reportable(situation.unsearched, state.listener.reported)
        reports = _weigh(state, situation, "card_not_at", areas)
    waiting = state.awaited and state.turn - state.awaited_at < state.params.reply_turns
    if not waiting and not state.partner.named_square():
        if state.partner.refuted or {*state.partner.claims} != state.asked_about:
            requests = _weigh(state, situation, "ask_card", _NO_PLACE)
        if state.partner.told:
            requests += _weigh(state, situation, "ask_if", _open_questions(state))
        elif state.shares is None and state.turn >= state.seat:
            requests += _weigh(state, situation, "i_search", state.tables.halves)
        elif state.shares is not None and not state.partner.located:
            requests += _weigh(state, situation, "ask_partner", _NO_PLACE)
    best = sorted(requests, key=state.values.__getitem__)[-1:]
    return [offer for offer in (*reports, *best) if state.values[offer] > 0]


def _open_questions(state: DialogueState) -> np.ndarray:
    """The areas that it has not asked about, and that the partner's words do not settle."""
    known, unsearched = state.tables.descriptions, state.navigator.unsearched
    possible = unsearched & (state.partner.granted | state.partner.refuted)
    inside = np.count_nonzero(known.truths[known.areas] & possible, axis=1)
    divides = known.areas[(inside > 0) & (inside < possible.sum())]
    return np.array([area for area in divides.tolist() if area not in state.asked_if], int)


def _description(state: DialogueState, *, asked: bool) -> list[Utterance]:
    """At the card: the description that is worth the most, if it is asked for or worth it."""
    situation, state.values = _situation(state), {}
    if state.listener.said and not asked and state.turn >= _due(state, situation):
        state.listener.forget()
        state.restated += 1
    best = _weigh(state, situation, "card_at", _candidates(state, asked))
    if best and (asked or state.values[best[0]] > 0):
        return best
    state.review_at = max(_due(state, situation), state.turn + 1)
    return []


def _candidates(state: DialogueState, asked: bool) -> np.ndarray:
    """The descriptions of the card that it may give now."""
    tables, listener, card = state.tables, state.listener, state.card
    if listener.reads_squares:
        square = tables.square(card)
        return np.array([square] if asked or square not in listener.said else [], int)
    if not listener.said:
        first = tables.name(card, plainly=state.restated % 2 == 1)
        return np.array([first] if first >= 0 else [], int)
    news = listener.news(card, state.params.refines if asked else 0)
    if asked:
        return news if len(news) else np.array(listener.said)
    if state.was_asked and listener.is_confused(card):
        return np.array(listener.said[:1])
    return news[:0] if state.restated or state.was_asked else news


def _due(state: DialogueState, situation: Situation) -> int:
    """The turn by which a partner that has understood should have come."""
    game, params = state.tables.game, state.params
    walk = game.distances[state.card][game.parts == game.parts[state.card]].max()
    search = state.listener.turns(state.card, situation.states[KIN].sum())
    turns = params.overdue * (walk + search + params.reply_turns)
    return state.spoke_at + int(turns * (1 + state.restated))


def _commit(state: DialogueState, utterance: Utterance, text: list[Utterance]) -> list[Utterance]:
    """Note that a message is being sent, and return it with any that must go with it."""
    act, place, _ = utterance
    if act in QUESTIONS or (act == "i_search" and Utterance("yes") not in text):
        state.awaited, state.awaited_at, state.contact_at = utterance, state.turn, state.turn
    if act == "ask_partner":
        state.partner.located = True
    if act == "ask_card" and state.partner.claims:
        state.asked_about = {*state.partner.claims}
    if act == "ask_card" and state.partner.refuted:
        empty = state.tables.reportable(state.navigator.unsearched, state.listener.reported)
        for claim in set(state.partner.claims).intersection(empty.tolist()):
            return [*_commit(state, Utterance("card_not_at", claim), text), utterance]
    if place is None:
        return [utterance]
    if act == "card_at":
        state.listener.tell(place)
        if not state.announced:
            state.announced = True
            return [Utterance("found"), utterance]
    elif act == "card_not_at":
        state.listener.report(place)
    elif act == "ask_if":
        state.asked_if.add(place)
    elif utterance == state.awaited and act == "i_search" and state.shares is None:
        other = state.tables.other_half(place)
        state.divide(*state.tables.shares(place, other), place)
        state.awaited = Utterance("you_search", other)
        return [utterance, state.awaited]
    return [utterance]
