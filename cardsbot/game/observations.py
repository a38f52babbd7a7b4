"""Observations: dictionaries for Python agents, and rows of integers for compiled ones."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.game.rules import TURN

Observation = dict[str, Any]


class Field(NamedTuple):
    """One field of an observation.

    Attributes:
        size: The field is a whole number from 0 to `size - 1`.
        bits: If true, it is instead an array of `size` 0s and 1s.
    """

    size: int
    bits: bool = False


class Percept(NamedTuple):
    """An observation in words, for a language model. See `Game.describe`.

    Attributes:
        facts: Sentences on all but the place, the turn and the talk. The model is asked again
            whenever they change.
        contents: For each place that is seen now, what lies there: "" for nothing, or None for
            something that must be visited to be known. The text view remembers these.
        clock: A sentence that changes too often to be news, such as the steps that are left.
    """

    facts: Sequence[str]
    contents: Mapping[int, str | None]
    clock: str = ""


class Layout:
    """Where each field lies in a row. Arrays of bits come after all the numbers."""

    def __init__(self, fields: Mapping[str, Field]) -> None:
        self.numbers = {name: field.size for name, field in fields.items() if not field.bits}
        self.spans: dict[str, slice] = {}
        self.width = len(self.numbers)
        for name, field in fields.items():
            if field.bits:
                self.spans[name] = slice(self.width, self.width + field.size)
                self.width += field.size

    def read(self, row: np.ndarray) -> Observation:
        """The observation that a row begins with. It shares no memory with the row."""
        seen = dict(zip(self.numbers, row[: len(self.numbers)].tolist()))  # noqa: B905
        for name, span in self.spans.items():
            seen[name] = row[span].astype(np.int8)
        return seen

    def read_many(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """As `read`, with a first axis."""
        seen = dict(zip(self.numbers, rows[:, : len(self.numbers)].T.copy(), strict=True))
        return seen | {name: rows[:, span].astype(np.int8) for name, span in self.spans.items()}

    def write(self, observation: Observation, row: np.ndarray) -> None:
        """Check an observation, and put it in a row."""
        try:
            for at, (name, size) in enumerate(self.numbers.items()):
                row[at] = whole_number(name, observation[name], 0, None if at == TURN else size - 1)
            for name, span in self.spans.items():
                if np.shape(observation[name]) != row[span].shape:
                    raise InputError(f"{name} must be an array of {len(row[span])} 0s and 1s")
                row[span] = np.not_equal(observation[name], 0)
        except KeyError as missing:
            raise InputError(f"the observation has no field {missing}") from None
