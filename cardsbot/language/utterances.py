"""Dialogue acts, and the English that says each."""

from typing import NamedTuple

from cardsbot.base.errors import InputError
from cardsbot.language.cards import CARDS, RANKS, SUITS
from cardsbot.language.places import Places

_SENTENCES = {
    "card_at": "it's {place}",
    "self_at": "I'm {place}",
    "card_not_at": "nothing {place}",
    "i_search": "I'll take {area}",
    "you_search": "can you take {area}?",
    "found": "found it!",
    "ask_card": "where is it?",
    "ask_partner": "where are you?",
    "ask_if": "is it {place}?",
    "yes": "yes",
    "no": "no",
    "dont_know": "I don't know",
}
_WITH_CARDS = {
    "card_at": "{cards} is {place}",
    "card_not_at": "{cards} is not {place}",
    "found": "found {cards}!",
    "ask_card": "where is {cards}?",
    "ask_if": "is {cards} {place}?",
    "suit": "let's do {suit}",
    "run": "let's do {first} to {last}",
    "have": "I have {cards}",
    "need": "I need {cards}",
    "lack": "I don't have {cards}",
}
_WITHOUT_CARDS = {**_SENTENCES, "have": "I have nothing", "ask_hand": "what do you have?"}

ACTS = tuple(_SENTENCES)
"""The dialogue acts of every task."""
PLACED_ACTS = ("card_at", "self_at", "card_not_at", "i_search", "you_search", "ask_if")
"""The acts that name a place."""
CARD_ACTS = ("suit", "run", "have", "need", "lack", "ask_hand")
"""The further acts of a task that is played with a whole deck."""


class Utterance(NamedTuple):
    """One thing said.

    Attributes:
        act: One of `ACTS` or `CARD_ACTS`.
        place: The number of a description in `Places`, for the acts that name a place.
        cards: The cards named, in rising order. A proposal names all of its suit or run.
    """

    act: str
    place: int | None = None
    cards: tuple[int, ...] = ()


def speak(utterance: Utterance, places: Places) -> str:
    """Return the English for an utterance, which `parse` reads back as that utterance alone.

    Args:
        utterance: What to say.
        places: The descriptions that `utterance.place` is one of.

    Raises:
        InputError: If the act is unknown, or lacks a place or cards that it needs, or has some
            that it does not take.
    """
    act, place, cards = utterance
    sentence = (_WITH_CARDS if cards else _WITHOUT_CARDS).get(act)
    if sentence is None or (place is None) == (act in PLACED_ACTS):
        raise InputError(f"{utterance} cannot be said; check its act, its place and its cards")
    words: dict[str, str] = {}
    if place is not None:
        phrase = places.phrase(place)
        area = phrase.split(" ", 1)[1]
        words |= {"place": phrase, "area": area}
    if cards:
        *others, last = names = [CARDS[card] for card in cards]
        listed = f"{', '.join(others)} and {last}" if others else last
        if len(cards) == len(RANKS):
            listed = f"any {SUITS[cards[0] // 13]}"
        words |= {"cards": listed, "suit": SUITS[cards[0] // 13], "first": names[0], "last": last}
    return sentence.format_map(words)
