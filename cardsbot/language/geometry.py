"""What the words for places cover on a board, by geometry alone.

A description is a box, or a landmark within a box. Boxes are given in fractions of the floor's
height and width, from 0 at the top left to 1 at the bottom right. A description's tags choose a box
within its domain, so one tag narrows another (Potts 2012): "the left of the top right" is the left
half of the top right quarter.
"""

from collections.abc import Collection

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cardsbot.game.board import Board
from cardsbot.language.formulas import BOARD, COLUMNS, ROWS, SIDES, Formula

LANDMARKS = ("hall", "room", "entrance", "deadend")

MIDDLE, FAR, CORNER, VERY_MIDDLE = 0.21, 0.2, 0.25, 0.1
"""How far each reaches from the centre line or the outer wall, as a fraction of the floor."""
BESIDE_MIDDLE = 0.35
"""How far "the top middle" reaches from the top."""
BLUR = 0.8
"""The standard deviation, in squares, with which a meaning fades outside its box."""
BESIDE_LANDMARK = 0.15
"""The weight of a square beside a landmark, where the landmark's own squares have 1."""
SMALL_ROOM, SHORT_HALL = 7, 4
"""In squares, the greatest length of a room that is two wide, and the least of a hallway."""

_EDGE = 1e-9


class Geometry:
    """The floor and the landmarks of one board."""

    def __init__(self, board: Board) -> None:
        self._steps = board.steps
        floor = board.square_at >= 0
        first, last = np.transpose([_extent(floor), _extent(floor.T)])
        self._size = last - first + 1
        self._at = (board.squares.clip(first, last) - first + 0.5) / self._size
        self._landmarks = _landmarks(board)

    def cover(self, formula: Formula) -> tuple[np.ndarray, np.ndarray]:
        """Return whether a formula is true of each square, and a listener's weight for each."""
        tags = formula.tags
        if tags == {"corner"}:
            corners = [Formula(BOARD, tags | {row, column}) for row in ROWS for column in COLUMNS]
            truths, weights = zip(*map(self.cover, corners), strict=True)
            return np.any(truths, axis=0), np.max(weights, axis=0)
        outer = self._box(formula.domain.split("_"))
        box = outer[:, :1] + self._box(tags) * np.diff(outer)
        outside = np.maximum(box[:, 0] - self._at, self._at - box[:, 1])
        # The centre line is on neither side, but it is in both halves, which so cover the board.
        true = (outside < (_EDGE if "half" in tags else -_EDGE)).all(axis=1)
        squares_off = np.where(outside > -_EDGE, outside * self._size + 0.5, 0)
        weight = np.where(true, 1, np.exp(-0.5 * (squares_off**2).sum(axis=1) / BLUR**2))
        for name, landmark in self._landmarks.items():
            if name in tags and not (name == "wall" and tags & {*SIDES}):
                beside = landmark[self._steps].any(axis=1)
                true = true & landmark
                weight = weight * np.maximum(landmark, BESIDE_LANDMARK * beside)
        return true, weight

    def _box(self, tags: Collection[str]) -> np.ndarray:
        """`[axis]` is the interval that some tags cover, of rows and then of columns."""
        box = np.array([[0.0, 1.0], [0.0, 1.0]])
        sided = any(side in tags for side in SIDES)
        for axis, (low, high) in enumerate((ROWS, COLUMNS)):
            if low in tags or high in tags:
                reaches = {
                    "wall": 1 / self._size[axis],
                    "corner": CORNER,
                    "precise": FAR,
                    "middle": BESIDE_MIDDLE,
                }
                reach = next((reaches[tag] for tag in reaches if tag in tags), 0.5)
                box[axis] = (0, reach) if low in tags else (1 - reach, 1)
            elif "middle" in tags:
                reach = VERY_MIDDLE if "precise" in tags and not sided else MIDDLE
                box[axis] = 0.5 - reach, 0.5 + reach
        return box


def _extent(floor: np.ndarray) -> tuple[int, int]:
    """The first and last row of the floor. A gap in the outer wall does not extend it."""
    counts = floor.sum(axis=1)
    for end in (0, -1):
        if 4 * counts[end] < counts.max():
            counts[end] = 0
    rows = np.flatnonzero(counts)
    return rows[0], rows[-1]


def _landmarks(board: Board) -> dict[str, np.ndarray]:
    """For each kind of landmark, whether each square is part of one."""
    floor, steps, squares = board.square_at >= 0, board.steps, tuple(board.squares.T)
    exits = steps != np.arange(board.n_squares)[:, None]
    vertical, horizontal = exits[:, :2], exits[:, 2:]
    length = np.maximum(_run_lengths(floor), _run_lengths(floor.T).T)[squares]
    room = _in_block(floor, 3)[squares] | (_in_block(floor, 2)[squares] & (length <= SMALL_ROOM))
    narrow = (exits.sum(axis=1) == 2) & (vertical.all(axis=1) | horizontal.all(axis=1))
    tip = exits.sum(axis=1) == 1
    drawn = np.pad([[cell == "-" for cell in row] for row in board.rows], 1, constant_values=True)
    walled = drawn[:-2, 1:-1] | drawn[2:, 1:-1] | drawn[1:-1, :-2] | drawn[1:-1, 2:]
    return {
        "room": room,
        "hall": ~room & (length >= SHORT_HALL),
        "entrance": narrow & _in_block(floor, 2)[squares][steps].any(axis=1),
        "deadend": tip | ((exits.sum(axis=1) == 2) & tip[steps].any(axis=1)),
        "wall": walled[squares],
    }


def _run_lengths(floor: np.ndarray) -> np.ndarray:
    """For each cell, the length of the unbroken stretch of its row that it lies in."""
    walled = np.pad(floor, ((0, 0), (1, 0)))
    runs = np.cumsum(~walled).reshape(walled.shape)
    return np.bincount(runs.ravel(), walled.ravel())[runs[:, 1:]]


def _in_block(floor: np.ndarray, size: int) -> np.ndarray:
    """For each cell, whether it lies in an open block of `size` by `size`."""
    blocks = sliding_window_view(np.pad(floor, size - 1), (size, size)).all(axis=(2, 3))
    return np.asarray(sliding_window_view(blocks, (size, size)).any(axis=(2, 3)))
