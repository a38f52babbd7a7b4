"""Reading English as utterances."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cardsbot.base.errors import InputError
from cardsbot.language.cards import ACE_OF_SPADES
from cardsbot.language.discourse import Clause, read
from cardsbot.language.places import Places
from cardsbot.language.utterances import ACTS, CARD_ACTS, PLACED_ACTS, Utterance

_ACTS = {
    "thing": "card_at",
    "searched": "card_not_at",
    "searching": "i_search",
    "advice": "you_search",
    "guess": "ask_if",
    "not_cards": "no",
    "refusal": "no",
}
"""The kinds of clause that are one act wherever they stand."""
_OF_THE_CARD = ("card_at", "card_not_at", "found", "ask_card", "ask_if")
_HAND, _RUN, _SUIT = 3, 6, 13


def parse(
    text: str, places: Places, *, asked: Utterance | None = None, cards: bool = False
) -> tuple[Utterance, ...]:
    """Read typed English. Wording that the grammar does not know says nothing.

    A place alone answers the question before it. Otherwise it is about the card, or with `cards`
    about the speaker. A hedged claim counts as a claim, and so does an object that is pointed out
    ("a grey dot on the left"). Conditionals, reports of what was said, retracted claims and "top or
    bottom" say nothing. One slip of the keys is mended, unless it makes another word.

    To teach it a synonym, add that to `cardsbot.language.lexicon`. For a new kind of clause, add a
    rule to `cardsbot.language.grammar`.

    Args:
        text: What was typed, in any number of sentences, up to 1,000 characters.
        places: The descriptions of the board.
        asked: The message that the text replies to. It says what a place alone is about.
        cards: Whether the task has a whole deck, and so the acts in `CARD_ACTS`. One "have",
            "need" or "lack" names up to three cards of one run; other acts name one card each.

    Returns:
        The utterances, in the text's order and once each; none if nothing was understood.

    Raises:
        InputError: If `text` is not a string.
    """
    if not isinstance(text, str):
        raise InputError(f"the text to read must be a string, not {text!r}")
    asked = asked or Utterance("")
    clauses = read(text, places.own_words, places.names[: places.n_given], asked.act)
    utterances = []
    for clause in dialogue_acts(clauses, asked, cards):
        act, place = clause.kind, None
        if act in PLACED_ACTS:
            place = clause.place and places.locate(clause.place, within=act == "card_not_at")
            if place is None:
                continue
        if act in ACTS or (cards and act in CARD_ACTS):
            utterances += [Utterance(act, place, group) for group in grouped(act, clause.cards)]
    return tuple(dict.fromkeys(utterances))


def grouped(act: str, cards: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Return the cards of a clause as the fewest groups that one utterance each can name."""
    if act in ("suit", "run") or len(cards) in (0, _SUIT):
        return [cards]
    groups: list[tuple[int, ...]] = []
    for card in cards:
        last = groups[-1] if groups and act in ("have", "need", "lack") else ()
        if 0 < len(last) < _HAND and card // _SUIT == last[0] // _SUIT and card - last[0] < _RUN:
            groups[-1] = (*last, card)
        else:
            groups.append((card,))
    return groups


def dialogue_acts(clauses: Sequence[Clause], asked: Utterance, deck: bool) -> Iterator[Clause]:
    """Yield the clauses of a text, each with the act that it has in its dialogue as its kind.

    Args:
        clauses: What `cardsbot.language.discourse.read` returned.
        asked: The message that the text replies to.
        deck: Whether the task has a whole deck. If not, talk of any card but the ace is left out.
    """
    topic = asked.cards if asked.act in (*_OF_THE_CARD, "need") else ()
    kinds = [clause.kind for clause in clauses]
    standing_on_it = "found" in kinds and not deck and not {"card_at", "place"} & {*kinds}
    before = asked.act
    for clause, after in zip(clauses, [*kinds[1:], ""], strict=False):
        if not deck and clause.cards not in ((), (ACE_OF_SPADES,)):
            continue
        act = _act(clause, before, after, asked.act, deck, bool(topic))
        named = clause.cards if deck and act not in ("no", "ask_hand") else ()
        if clause.kind == "found_at":
            yield replace(clause, kind="found", cards=named or topic)
        if act == "run" and clause.kind == "run_from":
            named = tuple(range(named[0], named[0] + _RUN))
        if act in _OF_THE_CARD:
            named = named or topic
        if act == "found" and deck and {"have", "got"} & {*clause.words} and named:
            act = "have"
        yield replace(clause, kind=act, cards=named)
        if act == "self_at" and standing_on_it and not any("earlier" in c.marks for c in clauses):
            yield replace(clause, kind="card_at")
        if act in ("found", "dropped", "card_at", "ask_card", "need"):
            topic = named
        before = act


def _act(clause: Clause, before: str, after: str, asked: str, deck: bool, topic: bool) -> str:
    kind, cards = clause.kind, clause.cards
    shown = before in ("found", "dropped", "card_at")
    if kind == "found_at" or (kind == "advice" and before == "found"):
        return "card_at"
    if kind == "come":
        return "you_search" if deck and not (shown and topic) else "card_at"
    if kind == "place":
        if clause.place and clause.place.text == "right" and not (before or after):
            return "unknown"  # With nothing before it, "right" may as well mean "yes".
        if shown and (topic or not deck):
            return "card_at"
        return "self_at" if asked == "ask_partner" or (deck and not topic) else "card_at"
    if kind == "not_place":
        if asked in ("i_search", "you_search"):
            return "no"
        of_speaker = asked == "ask_partner" or after in ("self_at", "i_search")
        return "self_not_at" if of_speaker else "card_not_at"
    if kind == "got_it":
        unprompted = not (before or after or deck)  # There is nothing to acknowledge.
        finding = unprompted or asked == "ask_card" or after in ("place", "card_at", "come")
        return "found" if finding else "yes"
    if kind == "ask_card" and asked == "self_at" and not {"it", "#", "anything"} & {*clause.words}:
        return "ask_partner"
    if kind == "empty":
        return "no" if asked == "ask_if" else "have" if asked == "ask_hand" else "dont_know"
    if kind == "there":
        return "yes" if asked == "ask_if" else "unknown"
    if kind in ("have_nothing", "lack", "have") and not deck:
        return "found" if kind == "have" else "dont_know"
    if kind == "have" and len(cards) > _HAND:
        return "too_many"
    if kind == "have_nothing":
        return "have"
    if kind in ("propose", "cards", "run_from") or (kind == "need" and len(cards) == _RUN):
        return _proposal(kind, cards)
    return _ACTS.get(kind, kind)


def _proposal(kind: str, cards: tuple[int, ...]) -> str:
    first, last = cards[0], cards[-1]
    if first // _SUIT == last // _SUIT and len(cards) == last - first + 1:
        if len(cards) == _SUIT:
            return "suit"
        if len(cards) == _RUN or (kind == "run_from" and first % _SUIT + _RUN <= _SUIT):
            return "run"
    return "have" if kind == "cards" and len(cards) <= _HAND else "no_run"
