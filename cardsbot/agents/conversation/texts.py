"""Between the messages of one turn and their text, through the game's one grammar."""

from collections.abc import Sequence

from cardsbot.base.errors import InputError
from cardsbot.game import Game
from cardsbot.language import ACTS, Places, Utterance, discourse, speak

_OF_A_SQUARE = {"row", "column", "square"}
_NOT_FOUND = {
    "ask_found": "not yet",
    "ask_searched": "nothing yet",
    "unread": "I don't know where it is",
}


def check_game(game: Game, player: str) -> None:
    """Refuse, in the name of a player, any game but the one-card game in open talk.

    Raises:
        InputError: If it is another game.
    """
    if "card" not in game.deal_columns or game.talk != "open":
        raise InputError(f"{player} plays squares or regions, with --talk open")


def read(text: str, game: Game, asked: Utterance | None) -> tuple[Utterance, ...]:
    """Return the messages of a text, given the reader's own message that it may be a reply to."""
    number = game.say(asked.act, asked.place) - game.n_moves if asked else 0
    messages = game.parse(text, number)  # A task may add kinds of message, which are left out.
    return tuple(Utterance(each.act, each.meaning) for each in messages if each.act in ACTS)


def purpose(text: str) -> str:
    """Return what a text wants beyond its dialogue acts, or "".

    That is "swap" (to swap sides), "ask_share" (who searches where?), "ask_searched" (where have
    you looked?), "ask_square" (which row and column?) or "ask_found" (has it been found yet?).
    """
    for clause in discourse.read(text):
        if clause.kind in ("swap", "ask_share", "ask_searched"):
            return clause.kind
        if clause.kind == "ask_card" and clause.words[-1] == "do":  # "What should I do?"
            return "ask_share"
        if clause.kind in ("ask_card", "ask_partner") and _OF_A_SQUARE & {*clause.words}:
            return "ask_square"
        if clause.kind == "ask_card" and "yet" in clause.words:
            return "ask_found"
    return ""


def compose(
    utterances: Sequence[Utterance], places: Places, *, refining: bool = False, asked: str = ""
) -> str:
    """Return the text of some messages, which `read` reads back as those messages.

    Args:
        utterances: The messages, in order.
        places: The descriptions that they refer to.
        refining: Whether the partner has already said where the card is.
        asked: The `purpose` of the text that this replies to, or "unread" for a question that was
            not understood.
    """
    acts = [utterance.act for utterance in utterances]
    sentences = ["Sorry, I didn't follow that."] if asked == "unread" else []
    for utterance in utterances:
        words = speak(utterance, places)
        if utterance.act == "yes" and "i_search" in acts:
            words = "OK"
        elif utterance.act == "you_search" and "yes" in acts:  # It confirms, and does not ask.
            words = words.removeprefix("can ").removesuffix("?")
        elif utterance.act == "dont_know" and asked in _NOT_FOUND:
            words = _NOT_FOUND[asked]
        elif utterance.act == "ask_card" and refining and "card_not_at" not in acts:
            words = "where exactly?"
        sentences.append(words[0].upper() + words[1:] + ("" if words[-1] in "?!" else "."))
    return " ".join(sentences)
