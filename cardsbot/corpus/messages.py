"""Between English and the messages of a game's vocabulary."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from cardsbot.base.errors import InputError, one_of
from cardsbot.base.files import FilePath, read_text
from cardsbot.base.tables import from_cell, records
from cardsbot.corpus.english import Description, describe
from cardsbot.game import meanings_file
from cardsbot.game.board import built_in
from cardsbot.game.meanings import VOCABULARIES
from cardsbot.game.meanings_file import plain_name
from cardsbot.language.formulas import (
    BOARD,
    COLUMNS,
    MODIFIERS,
    ROOMS,
    ROWS,
    SIDES,
    TAGS,
    Formula,
    make_formula,
    read_formula,
)
from cardsbot.language.words import MAX_CHARACTERS, own_words

DEFAULT_MESSAGES = VOCABULARIES["acl2013"]

_SUBJECTS = {"card": "it's", "self": "I'm"}
_SPOKEN = {
    "precise": "very",
    "c_room": "C room",
    "sideways_c": "sideways C",
    "reverse_c": "reverse C",
    "u_room": "U room",
    "t_room": "T room",
    "sideways_f": "sideways F",
    "deadend": "dead end",
    "hall": "hallway",
}
_WEIGHTS = {
    **dict.fromkeys((*MODIFIERS, "wall", "corner"), 1),
    **dict.fromkeys(("room", "hall", "entrance"), 4),
    "middle": 6,
    **dict.fromkeys(SIDES, 8),
}
_LANDMARK = 20
"""How much a tag narrows a place down, in rank only. A named room does so most."""
_HINTS = {
    "nothing": "That names no place in words that the parser knows.",
    "long": f"That is over {MAX_CHARACTERS:,} characters long.",
    "denial": "That only says where it is not.",
    "searched": "That only says where you have been.",
    "question": "That asks, and a message can only tell.",
    "plan": "That is a plan, and a message can only tell where you are or the card is.",
    "partner": "That is about your partner, and not about you or the card.",
    "several": "That names more than one place.",
}


class Reading(NamedTuple):
    """How a text was read.

    Attributes:
        about: "card" or "self", or None if the text was not understood.
        meaning: A name from the vocabulary, or None if the text was not understood.
        hint: If so, why, and what to type instead. Otherwise empty.
    """

    about: str | None
    meaning: str | None
    hint: str = ""


def sentence(about: str, meaning: str) -> str:
    """Return the English for a message. `parse` reads it back as the same message.

    Args:
        about: "card" or "self".
        meaning: The name of a meaning, such as "top left".
    """
    return f"{_SUBJECTS[one_of('subject', about, _SUBJECTS)]} {place_phrase(meaning)}"


def place_phrase(meaning: str) -> str:
    """Return the words for a meaning, such as "on the left side". Each name has its own."""
    name = plain_name(meaning)
    if (formula := _tagged(name)) and formula.name == name:
        phrase = _phrase(formula)
        if describe(phrase).formula == formula:
            return phrase
    return f'at "{name}"'


def _tagged(name: str) -> Formula | None:
    """The formula that a name spells out in Potts's tags, if it does."""
    with suppress(InputError):
        formula = read_formula(name)
        if {formula.domain, *formula.tags} <= {BOARD, *TAGS}:
            return formula
    return None


def _phrase(formula: Formula) -> str:
    tags = formula.tags - {"precise"}
    words = [_SPOKEN.get(tag, tag) for tag in formula.words if tag != "approx"]
    if "approx" in tags:
        preposition = "near"
    elif len(tags) == 1 and tags <= {*COLUMNS}:
        preposition, words = "on", [*words, "side"]
    else:
        preposition = "at" if tags <= {*ROWS} or tags & {"entrance", "wall"} else "in"
    if formula.domain != BOARD:
        domain = "middle room" if formula.domain == "middle" else formula.domain
        words += ["of the", _SPOKEN.get(domain, domain)]
    return " ".join([preposition, "the", *words])


class Vocabulary:
    """The names of a game's meanings, each with the tags that a text needs in order to mean it."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self.own = own_words(name for name in names if not _tagged(name))
        self.formulas = {
            name: _tagged(name) or describe(f"it is the {name}", self.own).formula for name in names
        }
        self.exact = {plain_name(name): Reading("card", name) for name in names} | {
            plain_name(sentence(about, name)): Reading(about, name)
            for about in _SUBJECTS
            for name in names
        }

    def read(self, text: str, tagger: Callable[[str], Description] | None = None) -> Reading:
        """Return the message of a text, whose tags the rules find unless a `tagger` does."""
        if not isinstance(text, str):
            raise InputError(f"the text to read must be a string, not {text!r}")
        exact = self.exact.get(plain_name(text))
        return exact or self.reading(tagger(text) if tagger else describe(text, self.own))

    def reading(self, said: Description) -> Reading:
        """Return the most exact message that follows from a description."""
        if said.formula is None:
            return self._refusal(_HINTS[said.role])
        true = self._implied(said.formula)
        if not true:
            within = _domain_of(said.formula)
            said, true = said._replace(order=tuple(within.words)), self._implied(within)
        if not true:
            return self._refusal("This game has no message for that place.")

        def rank(name: str) -> tuple[int, int, int]:
            typed = [said.order.index(tag) for tag in true[name] if tag in said.order]
            weight = sum(_WEIGHTS.get(said.order[at], _LANDMARK) for at in typed)
            return weight, len(typed) - len(true[name]), -min(typed, default=0)

        best = max(true, key=rank)
        # Of two sides either is true. Of two landmarks, one may only be near the other.
        if any(tags - true[best] - _WEIGHTS.keys() for tags in true.values()):
            return self._refusal(_HINTS["several"])
        return Reading("self" if said.role == "self" else "card", best)

    def _implied(self, said: Formula) -> dict[str, frozenset[str]]:
        """The tags of each meaning that follows from a formula."""
        tags = {*said.tags, *["corner"] * said.is_corner, *["room"] * bool(said.tags & {*ROOMS})}
        whole = make_formula(said.domain, tags)
        return {name: f.tags for name, f in self.formulas.items() if f and whole.contains(f)}

    def _refusal(self, reason: str) -> Reading:
        """Return no message, with a reason and examples of what can be said."""
        first, last = sentence("card", self.names[-1]), sentence("self", self.names[0])
        return Reading(None, None, f'{reason} Try "{first}" or "{last}".')


def _domain_of(formula: Formula) -> Formula:
    """The place that a formula is read within."""
    return make_formula(
        "", [formula.domain] if formula.domain in TAGS else formula.domain.split("_")
    )


@functools.lru_cache(maxsize=32)
def _vocabulary(names: tuple[str, ...]) -> Vocabulary:
    return Vocabulary(names)


def vocabulary_of(messages: Sequence[str]) -> Vocabulary:
    """Return the vocabulary of some names, made once."""
    names = () if isinstance(messages, str) else tuple(messages)
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(f"messages must be a list of names, as game.messages is, not {messages!r}")
    return _vocabulary(names)


def load_names(meanings: FilePath) -> tuple[str, ...]:
    """Return the names of built-in meanings, or of those in a file for any board."""
    if name := built_in("meanings", meanings, VOCABULARIES):
        return VOCABULARIES[name]
    table = records(meanings, read_text(meanings, meanings_file.MAX_CHARACTERS), ["message"])
    return tuple(dict.fromkeys(plain_name(from_cell(name)) for _, (name,) in table))


def parse(text: str, messages: Sequence[str] = DEFAULT_MESSAGES) -> Reading:
    """Read typed English as one of a game's messages, or as none, with a hint.

    >>> parse("not on the left, it's top rihgt")
    Reading(about='card', meaning='top right', hint='')

    The message is the most exact one whose tags the text has. The tags are Potts's
    (`cardsbot.language.formulas.TAGS`), and any other word of a meaning's name. A named room is
    more exact than a side, and a side than the middle. Of a text that places both the card and the
    speaker, the card's place is taken.

    Args:
        text: What a person typed.
        messages: The names of the meanings, as in `game.messages`.
    """
    return vocabulary_of(messages).read(text)
