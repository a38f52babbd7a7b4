"""Potts's (2012) semantics of a phrase: a set of tags, read within a domain such as the board."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from cardsbot.base.errors import InputError
from cardsbot.game.meanings_file import plain_name

BOARD = "board"
ROWS, COLUMNS = ("top", "bottom"), ("left", "right")
SIDES = (*ROWS, *COLUMNS)
MODIFIERS = ("approx", "precise", "square")
ROOMS = ("c_room", "sideways_c", "reverse_c", "u_room", "t_room", "sideways_f", "loop", "deadend")
TAGS = (*MODIFIERS, *SIDES, "middle", "corner", *ROOMS, "hall", "room", "wall", "entrance")
"""The tags of his Table 4, in the order that a name gives them. A corpus may have others."""

_RANK = {tag: rank for rank, tag in enumerate(TAGS)}


class Formula(NamedTuple):
    """`Formula("middle", frozenset({"top", "right"}))` is the top right of the middle."""

    domain: str
    tags: frozenset[str]

    @property
    def words(self) -> list[str]:
        """The tags, in a fixed order."""
        return sorted(self.tags, key=lambda tag: (_RANK.get(tag, len(TAGS)), tag))

    @property
    def name(self) -> str:
        """As a message is named: `top right` on the board, and `middle(top right)` elsewhere."""
        tags = " ".join(self.words)
        return tags if self.domain == BOARD else f"{self.domain}({tags})"

    @property
    def is_corner(self) -> bool:
        """Whether it names both a top or bottom and a left or right."""
        return bool(self.tags & {*ROWS} and self.tags & {*COLUMNS})

    @property
    def is_contrary(self) -> bool:
        """Whether it names opposite sides, and so no one place."""
        return self.tags >= {*ROWS} or self.tags >= {*COLUMNS}

    def contains(self, other: "Formula") -> bool:
        """Whether this has all the tags of another, in the same domain."""
        return self.domain == other.domain and self.tags >= other.tags


def make_formula(domain: str, tags: Iterable[str]) -> Formula:
    """Return a formula, whatever the letter case and spacing of its parts."""
    domain, *rest = ("_".join(split_tags(plain_name(x))) for x in (domain, *tags))
    return Formula(domain or BOARD, frozenset(filter(None, rest)))


def split_tags(text: str) -> list[str]:
    """The tags of a list such as `top;right`, `top & right` or `top right`."""
    return re.findall(r"\w+(?:-\w+)*", text)


def read_formula(text: str) -> Formula:
    """Read a name such as `top right`, or Potts's notation such as `middle(top & right)`."""
    parts = re.fullmatch(r"([^()]*)\(([^()]*)\)|()([^()]*)", text.strip())
    domain, tags = (part for part in parts.groups() if part is not None) if parts else ("", "")
    if not split_tags(tags):
        raise InputError(
            f"{text!r} is no formula; write tags such as 'top right', or 'middle(top & right)'"
        )
    return make_formula(domain, split_tags(tags))
