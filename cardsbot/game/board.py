"""Boards, drawn as text.

Rows and columns count from 0 at the top left. Open squares are numbered from 0 in reading order.
"""

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from cardsbot.base.display import to_html
from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text

DATA = Path(__file__).parent / "data"
BOARDS = ("standard", "2b", "2c", "2d")
DIRECTIONS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
MAX_SQUARES = 5_000
MAX_CHARACTERS = 100_000

_CELLS = {"-": "-", "#": "-", "b": "b", "B": "b", " ": " ", ".": " "}


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a copy that nobody can write to, or make writable."""
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


@dataclass(frozen=True)
class Board:
    """A maze. Each row is text: `-` a wall, `b` an invisible wall, a space an open square."""

    rows: tuple[str, ...]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns, walls included."""
        return len(self.rows), len(self.rows[0])

    @property
    def n_squares(self) -> int:
        """The number of open squares."""
        return len(self.squares)

    @cached_property
    def squares(self) -> np.ndarray:
        """`[n]` is the row and column of open square n, in reading order."""
        return read_only(np.argwhere([[cell == " " for cell in row] for row in self.rows]))

    @cached_property
    def square_at(self) -> np.ndarray:
        """`[row, column]` is the number of the square there, or -1 for a wall."""
        numbers = np.full(self.shape, -1)
        numbers[tuple(self.squares.T)] = np.arange(self.n_squares)
        return read_only(numbers)

    @cached_property
    def steps(self) -> np.ndarray:
        """`[n, d]` is the square that direction d leads to from n; n itself if that is blocked."""
        walled = np.pad(self.square_at, 1, constant_values=-1)
        beyond = np.column_stack(
            [walled[tuple((self.squares + 1 + step).T)] for step in DIRECTIONS.values()]
        )
        return read_only(np.where(beyond < 0, np.arange(self.n_squares)[:, None], beyond))

    @cached_property
    def parts(self) -> np.ndarray:
        """`[n]` is the number of the connected part that square n is in."""
        steps, parts, count = self.steps.tolist(), [-1] * self.n_squares, 0
        for first in range(self.n_squares):
            if parts[first] < 0:
                frontier = [first]
                while frontier:
                    square = frontier.pop()
                    parts[square] = count
                    frontier += [beside for beside in steps[square] if parts[beside] < 0]
                count += 1
        return read_only(np.array(parts))

    def __str__(self) -> str:
        return "\n".join(self.rows)

    def _repr_html_(self) -> str:
        return to_html("board", self)


def parse_board(text: str, source: str = "board") -> Board:
    """Read a board from its drawing.

    The edge of the grid is a wall too. Spaces before the left-hand wall on every row are refused,
    since they may be padding; write `.` if they are squares.

    Args:
        text: A line for each row, with `-` or `#` for a wall, `b` for an invisible wall, and a
            space or `.` for an open square. Empty lines are skipped, and so are spaces after the
            right-hand wall.
        source: Its name in errors.

    Raises:
        InputError: For a stray character, rows of different lengths, no open square or more than
            `MAX_SQUARES`.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{source}: too large; the limit is {MAX_CHARACTERS:,} characters")
    drawn = _without_padding([line.rstrip("\t") for line in text.splitlines()])
    lines = [(number, line) for number, line in enumerate(drawn, 1) if line]
    for number, line in lines:
        for column, cell in enumerate(line, 1):
            if cell not in _CELLS:
                raise InputError(
                    f"{source}, line {number}: stray {cell!r} at character {column}; use - or # "
                    "for a wall, b for an invisible wall, and a space or . for an open square"
                )
    widths = Counter(len(line) for _, line in lines if line.strip())
    for width, _ in (widths or Counter(len(line) for _, line in lines)).most_common(1):
        for end in (0, -1):  # Editors leave lines of a few spaces above and below a drawing.
            while lines[end][1].isspace() and len(lines[end][1]) != width:
                del lines[end]
        for row, (number, line) in enumerate(lines):
            if len(line) != width:
                raise InputError(
                    f"{source}, line {number}: row {row} has {len(line)} characters where others "
                    f"have {width}; all rows need the same length, spaces at the end included"
                )
    for side, strip in (("begins", str.lstrip), ("ends", str.rstrip)):
        inner = [strip(line) for _, line in lines]
        edge = {line[:1] if side == "begins" else line[-1:] for line in inner}
        padded = len(lines) > 1 and {len(line) for line in inner} == {len(inner[0])}
        if padded and edge <= set("-#") and len(inner[0]) < len(lines[0][1]):
            raise InputError(
                f"{source}, line {lines[0][0]}: every row {side} with spaces outside a wall; "
                "remove them, or write . if they are open squares"
            )
    rows = tuple("".join(_CELLS[cell] for cell in line) for _, line in lines)
    squares = sum(row.count(" ") for row in rows)
    if not squares:
        raise InputError(f"{source}: no open square; mark at least one with a space or .")
    if squares > MAX_SQUARES:
        raise InputError(f"{source}: {squares:,} open squares; the limit is {MAX_SQUARES:,}")
    return Board(rows)


def _without_padding(lines: list[str]) -> list[str]:
    """Remove the spaces at the ends of lines, where they cannot be meant as open squares."""
    bare = [line.rstrip(" \t") for line in lines if line.strip()]
    width = max(map(len, bare), default=0)
    full = [line for line in bare if len(line) == width]
    if len(full) == len(bare):
        is_dotted = any("." in line for line in bare) and not any(" " in line for line in bare)
        is_walled = all(line[-1] in "-#" for line in bare) and any(" " not in each for each in bare)
        padded = is_dotted or (is_walled and len(bare) > 1 and not _has_open_rows(lines, width))
    else:  # There are gaps in the right-hand wall, so only uneven lengths show the padding.
        uneven = len({len(line) for line in lines if line.strip()}) > 1
        padded = uneven and 2 * len(full) > len(bare) and any(" " not in line for line in full)
    return [line[:width] if line.strip() else line for line in lines] if padded else lines


def _has_open_rows(lines: list[str], width: int) -> bool:
    """Return whether lines of one length, past `width`, include some that are all open squares."""
    lengths = {len(line) for line in lines if line}
    return len(lengths) == 1 and lengths != {width} and any(map(str.isspace, lines))


def built_in(what: str, given: object, names: Collection[str]) -> str | None:
    """Return the built-in name given, or None if the path of a file was given instead.

    Args:
        what: The kind of thing, such as "board", for the error.
        given: A name in any letter case, or a path.
        names: The built-in names, in lower case.

    Raises:
        InputError: If it is neither one of the names nor a file that exists.
    """
    if isinstance(given, str) and given.lower() in names:
        return given.lower()
    if isinstance(given, str | os.PathLike) and os.path.lexists(given):
        return None
    raise InputError(
        f"unknown {what} {str(given)!r}; choose from {', '.join(names)}, or give a file that exists"
    )


def load_board(board: Board | FilePath = "standard") -> Board:
    """Return a built-in board, or read one from a file.

    Args:
        board: One of `BOARDS`, the path of a drawing as `parse_board` reads it, or a board.

    Raises:
        InputError: If there is no such board, or the file is not a board.
    """
    if isinstance(board, Board):
        return board
    name = built_in("board", board, BOARDS)
    path = DATA / f"board_{name}.txt" if name else board
    return parse_board(read_text(path, MAX_CHARACTERS), str(board))
