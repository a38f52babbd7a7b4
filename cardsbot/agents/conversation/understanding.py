"""What the bot makes of its partner's text: updates of its beliefs, and the replies it owes."""

from cardsbot.agents.conversation.policy import answer, name_searched, name_share
from cardsbot.agents.conversation.state import PLANS, DialogueState
from cardsbot.agents.conversation.texts import compose, purpose, read
from cardsbot.language import Utterance
from cardsbot.tasks.english import QUESTIONS


def listen(state: DialogueState, text: str) -> list[Utterance]:
    """Update the beliefs on a text, and return the replies that it calls for."""
    partner, places = state.partner, state.tables.game.places
    utterances = read(text, state.tables.game, state.awaited)
    only_states = utterances and all(each.act not in QUESTIONS for each in utterances)
    state.asked = "" if only_states else purpose(text)
    state.listener.reads_squares |= state.asked == "ask_square"
    if state.asked == "swap" and not utterances and state.own_share is not None:
        utterances = (Utterance("i_search", state.own_share),)
    acts = [utterance.act for utterance in utterances]
    own_words = text == compose(utterances, places, refining=state.announced) and bool(acts)
    partner.hear_text(None if own_words and len(acts) == 1 else own_words)
    unread_question = "?" in text and not {*QUESTIONS, *PLANS, "card_at", "found"} & {*acts}
    if state.asked in ("swap", "ask_share", "ask_searched") and {*acts} <= {"ask_card"}:
        if state.card >= 0:
            return answer(state, Utterance("ask_card"))
        return name_searched(state) if state.asked == "ask_searched" else name_share(state)
    if not utterances:
        partner.hear_unread()
        state.asked = "unread" if unread_question else ""
        return answer(state, Utterance("ask_card")) if unread_question else []
    state.contact_at = state.turn
    if "i_search" in acts and "card_at" not in acts:
        partner.hear_not_found()
    finder = partner.told or "found" in acts or "card_at" in acts
    plans = not finder and any(act in PLANS for act in acts)
    replies = _hear_plans(state, utterances) if plans else []
    for utterance in dict.fromkeys(utterances):
        if utterance.place is not None:
            state.listener.hear_description(utterance.place)
        if utterance.act in ("ask_card", "ask_if") and "card_at" not in acts:
            partner.hear_not_found()
        if utterance.act in QUESTIONS:
            replies += answer(state, utterance)
        elif finder or utterance.act not in PLANS:
            _hear_statement(state, utterance)
    if unread_question:
        replies += answer(state, Utterance("ask_card"))
    # A "no" after a claim would read as taking the claim back.
    return sorted(dict.fromkeys(replies), key=lambda reply: reply.act not in ("yes", "no"))


def _hear_statement(state: DialogueState, utterance: Utterance) -> None:
    partner, (act, place, _) = state.partner, utterance
    question, about, _ = state.awaited or Utterance("")
    if place is not None and act == "card_not_at":
        partner.hear_report(place)
        return
    if place is not None and act == "self_at" and not partner.told:
        partner.hear_place(place)
        if question != "ask_partner":
            return
    elif place is not None and act in ("card_at", "self_at", "you_search"):
        partner.hear_claim(place)  # A partner at the card means the same by all three.
    elif act == "found":
        partner.hear_found()
    elif act == "dont_know" and question == "ask_if":
        partner.hear_no_answer()
    elif act == "dont_know" or (act == "no" and question == "ask_card"):
        partner.hear_not_found()
    elif act in ("yes", "no") and question == "ask_if" and about is not None:
        partner.hear_answer(about, act == "yes")
    elif act in ("yes", "no") and question in PLANS:
        partner.hear_consent(act == "yes")
    elif act == "yes" and (question or state.turn - state.spoke_at > state.params.reply_turns):
        partner.hear_unread()  # "Got it" may tell of the card.
    state.awaited = None


def _hear_plans(state: DialogueState, utterances: tuple[Utterance, ...]) -> list[Utterance]:
    """Take up the division that a text proposes or confirms, and accept it if it is new."""
    tables, agrees = state.tables, utterances[0].act == "yes"
    named = {act: place for act, place, _ in utterances if act in PLANS}
    own, other = named.get("you_search"), named.get("i_search")
    if state.card >= 0:
        return [] if agrees else answer(state, Utterance("ask_card"))
    if agrees and state.turn - state.yielded_at <= state.params.reply_turns:
        return []  # It accepts the proposal that the bot has since withdrawn.
    mine, theirs = tables.shares(own, other)
    fits = state.shares is not None and all(
        share[tables.truth(area)].sum() >= state.params.same_share * tables.truth(area).sum()
        for area, share in zip((own, other), state.shares, strict=True)
        if area is not None
    )
    collided = not fits and state.awaited is not None and state.awaited.act in PLANS
    needs_reply = not agrees and (own is not None or not fits)
    if own is None:
        own = tables.half_like(mine)
    if not fits:
        state.divide(mine, theirs, own)
    state.partner.hear_consent(True)
    state.awaited = None
    if not needs_reply:
        return []
    replies = [Utterance("yes")] + ([] if own is None else [Utterance("i_search", own)])
    if collided and other is not None:  # It may be about to accept the bot's own proposal.
        state.yielded_at = state.turn
        replies.append(Utterance("you_search", other))
    return replies


def note_silence(state: DialogueState, awaited: Utterance) -> None:
    """Update the beliefs on a question or a proposal that has had no reply."""
    if awaited.act in PLANS:
        state.partner.hear_consent(None)
    else:
        state.partner.hear_no_answer()
    state.review_at = state.turn
