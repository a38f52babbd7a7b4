"""The lines before the first T, O or R entry: sizes, names, discount, values and start."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.solvers.model import MAX_STATES, as_belief, check_discount, check_size
from cardsbot.solvers.source import NUMBER, Source, quote

KINDS = ("action", "state", "observation")
ACTIONS, STATES, OBSERVATIONS = range(3)
HEADINGS = ("discount", "values", "states", "actions", "observations", "start")
TABLES = ("t", "o", "r")
NEGATED_COSTS = "# cardsbot: the rewards below are costs, negated"
"""The first line of a written model of costs. SARSOP would ignore `values: cost`."""
_WHOLE = re.compile(r"\d{1,18}", re.ASCII)
_OVERRIDE = "give one from 0 to 1 with --discount (discount= in Python)"


@dataclass
class _Section:
    """A heading and the words after its colon."""

    heading: str
    position: int
    words: list[str] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)


class Preamble:
    """A checked preamble.

    Attributes:
        sizes, names: By kind. There are no names where only a count is declared.
        numbered: By kind, whether its names are numbers, such as 1 2 3, and so hide its indices.
        start, discount, costs: As in `Model`.
        negated_costs: Whether the file begins with `NEGATED_COSTS`.
        end: Where the entries begin.
    """

    def __init__(self, source: Source, discount: float | None) -> None:
        self._source = source
        self._sections: dict[str, _Section] = {}
        self.end = self._split()
        self.sizes = [1, 1, 1]
        self.names = [self._declared(kind) for kind in range(len(KINDS))]
        self.numbered = [bool(names and names[0].isdecimal()) for names in self.names]
        self.costs = self._costs()
        self.negated_costs = not self.costs and source.text.startswith(NEGATED_COSTS.encode())
        self.start = self._start()
        self.discount = self._discount(discount)

    def name_spans(self) -> np.ndarray:
        """Return a row for each declared name: its index, its kind, and its first and end bytes."""
        spans = [
            (index, kind, start, start + len(name.encode()))
            for kind, names in enumerate(self.names)
            for index, (name, start) in enumerate(
                zip(names or (), self._sections[KINDS[kind] + "s"].positions, strict=False)
            )
        ]
        return np.array(spans, np.int32).reshape(-1, 4)

    def unknown(self, word: str, kind: int) -> str:
        """Say that a word stands for no action, state or observation."""
        cause = f"there is no {KINDS[kind]} {quote(word)}"
        if word in ("", ":"):
            cause = f"the {KINDS[kind]} is missing before {quote(word)}"
        index = "" if self.numbered[kind] else f" or an index from 0 to {self.sizes[kind] - 1}"
        return f"{cause}; give a name from '{KINDS[kind]}s:'{index}"

    @contextmanager
    def _at(self, position: int) -> Iterator[None]:
        """Give a line to the error from one of the model's own checks."""
        try:
            yield
        except InputError as error:
            raise self._source.error(str(error), position) from None

    def _split(self) -> int:
        """Sort the words into sections. Only a colon makes a word a heading."""
        words = self._source.words(0)
        word, position = next(words)
        if not word:
            raise self._source.error(
                "the file is empty; it needs a preamble and T, O and R entries"
            )
        section = None
        while word:
            following = next(words)
            heading = word.lower()
            if heading == "start" and following[0].lower() in ("include", "exclude"):
                heading, following = following[0].lower(), next(words)
                if following[0] != ":":
                    raise self._source.error(f"'start {heading}' needs a colon after it", position)
                word = "start"
            if following[0] == ":" and heading in TABLES:
                break
            if following[0] == ":" and word.lower() in HEADINGS:
                if word.lower() in self._sections:
                    raise self._source.error(f"a second '{word}' line; keep only one", position)
                section = self._sections[word.lower()] = _Section(heading, position)
                following = next(words)
            elif section is None or ":" in (word, following[0]):
                raise self._source.error(
                    f"unexpected {quote(word)}; begin with one of {', '.join(HEADINGS)}, T, O or R "
                    "and a colon, or with # for a comment",
                    position,
                )
            elif len(section.words) == MAX_STATES:
                raise self._source.error(
                    f"the list is too long; the limit is {MAX_STATES:,} words", section.position
                )
            else:
                section.words.append(word)
                section.positions.append(position)
            word, position = following
        return position

    def _declared(self, kind: int) -> list[str] | None:
        """Set the size of a kind, and return its names if it has any."""
        heading = KINDS[kind] + "s"
        if (section := self._sections.get(heading)) is None:
            hint = " (an MDP, which has none, is not read)" if kind == OBSERVATIONS else ""
            raise self._source.error(
                f"no '{heading}:' line; give their number or names before any T, O or R{hint}",
                min(self.end, len(self._source.text) - 1),
            )
        words = section.words
        counted = len(words) == 1 and _WHOLE.fullmatch(words[0])
        self.sizes[kind] = int(words[0]) if counted else len(words)
        actions, states, observations = self.sizes
        with self._at(section.position):
            check_size(states, actions, observations)
        if counted or all(word == str(index) for index, word in enumerate(words)):
            return None
        seen: set[str] = set()
        numbers = all(word.isdecimal() for word in words)
        for word, position in zip(words, section.positions, strict=True):
            if word[0] in "+-.*" or (NUMBER.fullmatch(word) and not numbers):
                fault = "is no name; give one whole number, or names that begin with a letter"
            elif "\N{REPLACEMENT CHARACTER}" in word or not word.isprintable():
                fault = "has an unreadable character; remove it, or save the file as UTF-8"
            elif seen and word.lower() in HEADINGS and self._source.begins_line(position):
                fault = "may be a heading; add its colon, or move the name to the line above"
            elif word in seen:
                fault = "is declared twice; each needs a name of its own"
            else:
                seen.add(word)
                continue
            raise self._source.error(f"{KINDS[kind]} {quote(word)} {fault}", position)
        return words

    def _single(self, section: _Section) -> str:
        if len(section.words) != 1:
            raise self._source.error(
                f"'{section.heading}:' has {len(section.words)} words after it; it takes one",
                section.position,
            )
        return section.words[0]

    def _number(self, word: str, position: int) -> float:
        if not NUMBER.fullmatch(word):
            raise self._source.error(f"{quote(word)} is no number; write one like 0.95", position)
        return float(word)

    def _costs(self) -> bool:
        if (section := self._sections.get("values")) is None:
            return False
        word = self._single(section)
        if (meaning := word.lower().removesuffix("s")) not in ("reward", "cost"):
            message = f"unknown values {quote(word)}; write reward or cost"
            raise self._source.error(message, section.position)
        return meaning == "cost"

    def _discount(self, override: float | None) -> float:
        section = self._sections.get("discount")
        stated = self._number(self._single(section), section.position) if section else None
        if override is not None:
            return override
        if section is None:
            raise self._source.error(f"no discount; {_OVERRIDE}")
        try:
            return check_discount(stated)
        except InputError:
            message = f"the discount is {section.words[0][:40]}; {_OVERRIDE}"
            raise self._source.error(message, section.position) from None

    def _start(self) -> np.ndarray:
        size = self.sizes[STATES]
        if (section := self._sections.get("start")) is None:
            return np.full(size, 1 / size)
        words, plain = section.words, section.heading == "start"
        first = words[0] if words else ""
        indices = {name: index for index, name in enumerate(self.names[STATES] or ())}
        if plain and len(words) == 1 and first.lower() == "uniform":
            if first in indices:
                raise self._source.error(
                    f"{first} is also a state; give its index, or one probability a state",
                    section.position,
                )
            return np.full(size, 1 / size)
        one_index = len(words) == 1 and _WHOLE.fullmatch(first) and (size, first) != (1, "1")
        if plain and NUMBER.fullmatch(first) and not one_index:
            numbers = list(map(self._number, words, section.positions))
            if len(numbers) != size:
                raise self._source.error(
                    f"start has {len(numbers):,} numbers; give one probability a state, {size:,}, "
                    "or list states after 'start include:'",
                    section.position,
                )
            with self._at(section.position), np.errstate(over="ignore"):
                return as_belief(numbers, size, "start")
        chosen = np.zeros(size, bool)
        for word, position in zip(words, section.positions, strict=True):
            by_index = _WHOLE.fullmatch(word) and not self.numbered[STATES]
            index = int(word) if by_index else indices.get(word, size)
            if index >= size:
                raise self._source.error(self.unknown(word, STATES), position)
            chosen[index] = True
        chosen ^= section.heading == "exclude"
        if not chosen.any():
            raise self._source.error("start has no state; it needs one or more", section.position)
        return chosen / chosen.sum()
