"""Putting the messages of one turn into one text, in `cardsbot.language`'s sentences."""

from collections.abc import Sequence

from cardsbot.language import Places, Utterance, speak


def compose(utterances: Sequence[Utterance], places: Places, *, refining: bool = False) -> str:
    """Return the text of some messages, which `parse` reads back as those messages.

    Args:
        utterances: The messages, in order.
        places: The descriptions that they refer to.
        refining: Whether the partner has already said where the card is.
    """
    acts = [utterance.act for utterance in utterances]
    sentences = []
    for utterance in utterances:
        words = speak(utterance, places)
        if utterance.act == "yes" and "i_search" in acts:
            words = "OK"
        elif utterance.act == "ask_card" and refining:
            words = "where exactly?"
        sentences.append(words[0].upper() + words[1:] + ("" if words[-1] in "?!" else "."))
    return " ".join(sentences)
