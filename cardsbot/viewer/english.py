"""Between a task's actions and the English of the chat."""

import functools
from collections.abc import Callable, Sequence

from cardsbot import corpus
from cardsbot.corpus.six_english import parse_six, six_sentence
from cardsbot.game import Game, Observation
from cardsbot.render.narrator import Wording
from cardsbot.tasks.ace.game import AceGame
from cardsbot.tasks.six.game import SixGame

Parser = Callable[[str, Sequence[str]], corpus.Reading]
"""Reads a text as one of some meanings, as `cardsbot.corpus.parse` does."""


def wording_of(game: Game) -> Wording:
    """Return what puts an action into words: a message into a sentence."""

    @functools.cache
    def wording(action: int) -> str:
        if isinstance(game, SixGame):
            return six_sentence(game, action)
        if isinstance(game, AceGame) and (message := game.said(action)):
            return corpus.sentence(message.about, game.messages[message.meaning])
        return game.action_name(action)

    return wording


def understand(
    game: Game, text: str, parser: Parser, seen: Observation | None, answering: int
) -> tuple[tuple[int, ...], str]:
    """The actions that say what a text says, one a turn; or none, and a hint.

    `seen` is the speaker's observation, and `answering` what it has heard since it last spoke.
    """
    if isinstance(game, SixGame):
        return parse_six(text, game, seen, answering, parser)
    assert isinstance(game, AceGame)
    about, meaning, hint = parser(text, game.messages)
    if meaning is None:
        return (), hint
    return ((game.say_card if about == "card" else game.say_self)(meaning),), ""
