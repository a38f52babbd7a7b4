"""Between the messages of one turn and their text, through the game's one grammar."""

from collections.abc import Sequence

from cardsbot.game import Game
from cardsbot.language import Places, Utterance, speak


def read(text: str, game: Game, asked: Utterance | None) -> tuple[Utterance, ...]:
    """Return the messages of a text, given the reader's own message that it may be a reply to."""
    number = game.say(asked.act, asked.place) - game.n_moves if asked else 0
    return tuple(Utterance(each.act, each.meaning) for each in game.parse(text, number))


def compose(utterances: Sequence[Utterance], places: Places, *, refining: bool = False) -> str:
    """Return the text of some messages, which `read` reads back as those messages.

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
        elif utterance.act == "ask_card" and refining and "card_not_at" not in acts:
            words = "where exactly?"
        sentences.append(words[0].upper() + words[1:] + ("" if words[-1] in "?!" else "."))
    return " ".join(sentences)
