"""Reading English as utterances."""

import functools
import re

from cardsbot.language.cards import CARDS, SUITS
from cardsbot.language.places import Places
from cardsbot.language.utterances import ACTS, CARD_ACTS, Utterance, speak


@functools.lru_cache(maxsize=8)
def _tails(places: Places) -> dict[str, int]:
    return {places.phrase(d).split(" ", 1)[1]: d for d in range(len(places))}


def parse(
    text: str, places: Places, *, asked: Utterance | None = None, cards: bool = False
) -> tuple[Utterance, ...]:
    """Return the utterances of a text, in its order; none if it was not understood."""
    named = tuple(CARDS.index(word) for word in re.findall(r"\w+", text) if word in CARDS)
    words, tails = text.rstrip("?").split(" "), _tails(places)
    ends = (" ".join(words[at:]) for at in range(len(words)))
    place = next((tails[end] for end in ends if end in tails), None)
    for act in (*ACTS, *CARD_ACTS) if cards else ACTS:
        held = named if cards else ()
        if act == "run" and held:
            held = tuple(range(held[0], held[-1] + 1))
        if act == "suit" and words[-1] in SUITS:
            held = tuple(13 * SUITS.index(words[-1]) + rank for rank in range(13))
        try:
            if speak(Utterance(act, place, held), places) == text:
                return (Utterance(act, place, held),)
        except ValueError:
            continue
    return (Utterance("yes"),) if text == "ok" else ()
