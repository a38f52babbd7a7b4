"""Between a game's numbered messages and English, through the one grammar of all tasks."""

import functools
import re
from collections.abc import Sequence

import numpy as np

from cardsbot import language
from cardsbot.base.errors import InputError
from cardsbot.game.board import read_only
from cardsbot.game.game import Game
from cardsbot.game.meanings import Meanings
from cardsbot.game.messages import AnyMessage, MessageKind
from cardsbot.game.regions import by_place

QUESTIONS = ("ask_card", "ask_partner", "ask_if", "ask_hand")
_BY_IMPORTANCE = (
    *("card_at", *QUESTIONS, "run", "suit", "have", "found", "you_search", "i_search"),
    *("card_not_at", "self_at", "need", "lack", "no", "yes", "dont_know"),
)
"""`heard` holds one message of a text: the first of those whose act comes first here."""
_CACHED_TEXTS = 4096


class English:
    """Speaks and reads the messages of one game.

    Attributes:
        places: The board's descriptions, by square.
    """

    def __init__(self, game: Game) -> None:
        self._game, self._own_kinds = game, game.definition.messages
        weights = game.meanings[:, game.place_of_square]
        given = Meanings(game.messages, weights / weights.sum(axis=1, keepdims=True))
        self.places = language.Places(game.board, given)
        self._parse = functools.lru_cache(_CACHED_TEXTS)(self._read)

    @functools.cached_property
    def meanings(self) -> np.ndarray:
        """`[d, p]` is Pr(place p | description d)."""
        worded = by_place(self.places.meanings, self._game.place_of_square)
        return read_only(np.vstack([worded, self._of_squares()]))

    @functools.cached_property
    def truths(self) -> np.ndarray:
        """`[d, p]` is whether description d is true of most of the squares of place p."""
        place_of = self._game.place_of_square
        counts = np.array([np.bincount(place_of, row) for row in self.places.truths])
        return read_only(np.vstack([2 * counts > np.bincount(place_of), self._of_squares()]))

    @functools.cached_property
    def nearest_meaning(self) -> np.ndarray:
        """`[d]` is the one of `game.messages` that a literal listener finds likeliest, given d."""
        game, scores = self._game, np.log(self._game.likelihood()).T[self._game.place_of_square]
        nearest = np.vstack([self.places.meanings @ scores, scores]).argmax(axis=1)
        nearest[: len(game.messages)] = np.arange(len(game.messages))
        return read_only(nearest)

    def _of_squares(self) -> np.ndarray:
        return self._game.place_of_square[:, None] == np.arange(self._game.n_places)

    def sentence(self, message: AnyMessage) -> str:
        """Return the English for a message, which `parse` reads back."""
        for kind in self._own_kinds:
            if kind.about == message.about:
                where = "" if message.meaning is None else self.places.phrase(message.meaning)
                return kind.english.replace("{place}", where)
        if message.about == "accept":
            return "ok"
        return language.speak(_utterance(message), self.places)

    def parse(self, text: str, asked: int = 0) -> tuple[AnyMessage, ...]:
        """As `Game.parse`. In fixed talk, a place becomes the nearest of the game's meanings."""
        if not isinstance(text, str):
            raise InputError(f"the text to read must be a string, not {text!r}")
        return self._parse(text, asked) if text else ()

    def main_message(self, messages: Sequence[AnyMessage]) -> int:
        """Return the number that `heard` has for a text's messages; 0 if there are none."""
        numbered = [(_importance(each), self._number(each)) for each in messages]
        return min((each for each in numbered if each[1]), key=lambda e: e[0], default=(0, 0))[1]

    def replied_to(self, text: str) -> int:
        """Return the number of the message in a text that a reply is about, or 0.

        That is its last question, or else its last message.
        """
        messages = self.parse(text)
        questions = [each for each in messages if each.act in QUESTIONS]
        return self._number((questions or messages)[-1]) if messages else 0

    def _number(self, message: AnyMessage) -> int:
        """Cards that no one message can name together are stood for by the first."""
        table, act, meaning = self._game.message_table, message.act, message.meaning
        return table.number(act, meaning, message.cards) or table.number(
            act, meaning, message.cards[:1]
        )

    def _read(self, text: str, asked: int) -> tuple[AnyMessage, ...]:
        game, table = self._game, self._game.message_table
        question = _utterance(game.read(asked)) if asked else None
        if question and any(kind.about == question.act for kind in self._own_kinds):
            question = None
        utterances: list[language.Utterance] = []
        rest: list[str] = []
        for sentence in re.split(r"(?<=[.!?])\s+|\n", text) if self._own_kinds else [text]:
            own = [each for kind in self._own_kinds if (each := self._match(kind, sentence))]
            if own:
                utterances += [*self._by_grammar(" ".join(rest), question), own[0]]
            rest = [] if own else [*rest, sentence]
        utterances += self._by_grammar(" ".join(rest), question)
        messages = []
        for act, place, cards in utterances:
            if place is not None and game.talk != "open":
                place = int(self.nearest_meaning[place])
            if act in table.kinds:
                messages.append(table.make(table.kinds[act].about, place, cards))
        return tuple(messages)

    def _by_grammar(
        self, text: str, asked: language.Utterance | None
    ) -> tuple[language.Utterance, ...]:
        cards = self._game.message_table.names_cards
        return language.parse(text, self.places, asked=asked, cards=cards) if text else ()

    def _match(self, kind: MessageKind, text: str) -> language.Utterance | None:
        """Read a sentence as a task's own kind of message, if it has that kind's words."""
        before, _, after = map(re.escape, _plain(kind.english).partition("{place}"))
        found = re.fullmatch(f"{before}(.+){after}" if kind.place else before, _plain(text))
        if not (found and kind.place):
            return language.Utterance(kind.about) if found else None
        match language.parse(f"it's {found[1]}", self.places):
            case (language.Utterance("card_at", place),):
                return language.Utterance(kind.about, place)
        return None


def _plain(text: str) -> str:
    return " ".join(text.lower().split()).rstrip(".!?")


def _utterance(message: AnyMessage) -> language.Utterance:
    return language.Utterance(message.act, message.meaning, message.cards)


def _importance(message: AnyMessage) -> int:
    return _BY_IMPORTANCE.index(message.act) if message.act in _BY_IMPORTANCE else -1
