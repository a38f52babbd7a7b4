"""A scripted partner's own idea of the sides and corners of the board.

It is kept apart from `cardsbot.language`'s geometry on purpose: strangers draw the lines in
different places, and an agent that is scored beside them must cope with that.
"""

import functools
from collections.abc import Collection

import numpy as np

from cardsbot.game import Game

AXES = (("top", "bottom"), ("left", "right"))
OPPOSITE = {one: other for axis in AXES for one, other in (axis, axis[::-1])}
CORNERS = tuple((row, column) for row in AXES[0] for column in AXES[1])


def side_words(phrase: str) -> tuple[str, ...]:
    """The sides that a phrase names, the last for each axis, or else "middle" if it has that."""
    words = phrase.split()
    named = ([word for word in words if word in axis] for axis in AXES)
    sides = tuple(each[-1] for each in named if each)
    return sides or (("middle",) if "middle" in words else ())


class Compass:
    """Where the sides lie, for one board and one width of a side.

    Args:
        game: The game.
        side_width: The share of the board's height or width that a side covers.
    """

    def __init__(self, game: Game, side_width: float) -> None:
        first = game.board.squares.min(axis=0)
        self._size = game.board.squares.max(axis=0) - first + 1
        self._position = (game.coordinates - first + 0.5) / self._size
        self._width = side_width

    def __deepcopy__(self, memo: object) -> "Compass":
        return self

    def outside(self, sides: Collection[str], width: float | None = None) -> np.ndarray:
        """`[p]` is how many squares place p lies outside an area; 0 within it."""
        width = width or self._width
        beyond = np.zeros_like(self._position)
        for axis, (low, high) in enumerate(AXES):
            along = self._position[:, axis]
            if low in sides or high in sides:
                beyond[:, axis] = (along if low in sides else 1 - along) - width
            elif "middle" in sides:
                beyond[:, axis] = abs(along - 0.5) - width / 2
        return (beyond.clip(0) * self._size).sum(axis=1)

    def name(self, place: int, detail: str) -> tuple[str, ...]:
        """The words for a place: its nearest "side", or the sides of its "corner"."""
        offsets = self._position[place] - 0.5
        if abs(offsets).max() < 1 / 6:
            return ("middle",)
        named = abs(offsets) >= 0.5 - self._width if detail != "side" else np.zeros(2, bool)
        named[abs(offsets).argmax()] = True
        return tuple(AXES[axis][int(offsets[axis] > 0)] for axis in np.flatnonzero(named))


compass_of = functools.lru_cache(32)(Compass)
