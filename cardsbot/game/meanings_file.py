"""The meanings file: a table with the columns message, row, col and probability.

A line gives one message's weight at one square. A square that a message does not list has weight 0.
Other columns are notes, and a line that begins with `#` is a comment.

The first line may be `# cardsbot meanings format 1`. Weights need not sum to 1. Every open square
must be listed under some message, which is how a file for another board is caught. Commas,
semicolons or tabs may separate the cells, and lines above the header are skipped. A message that
looks like a slip for another is refused with its line; if both are meant, list one square under
both.
"""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

import numpy as np

from cardsbot.base.errors import InputError, one_of
from cardsbot.base.files import FilePath, read_text, writing
from cardsbot.base.tables import as_cell, from_cell, is_slip, number, records, refuse_slips
from cardsbot.game.board import Board

FORMAT = 1
MAX_MEANINGS = 100
MAX_CHARACTERS = 50_000_000
COLUMNS = ("message", "row", "col", "probability")


def plain_name(message: object) -> str:
    """Return a message's name, whatever its letter case, spacing and way of writing accents."""
    return " ".join(unicodedata.normalize("NFKC", str(message)).lower().split())


def read_meanings(
    path: FilePath, board: Board, columns: Mapping[str, str] | None = None
) -> dict[str, np.ndarray]:
    """Read a meanings file.

    Args:
        path: The file.
        board: The board that it is for.
        columns: The file's own heading for any of `COLUMNS`, as in `{"probability": "weight"}`.

    Returns:
        Each message's weights, of shape (squares,) and not normalised, in the file's order.

    Raises:
        InputError: If a line is malformed, a square is not open or is never listed, or a message
            looks like a slip for another.
    """
    weights: dict[str, np.ndarray] = {}
    uses = []
    text = read_text(path, MAX_CHARACTERS)
    _check_version(path, text)
    headings = {name: name for name in COLUMNS}
    headings |= {one_of("column", name, COLUMNS): own for name, own in (columns or {}).items()}
    for line, (message, row, col, probability) in records(path, text, [*headings.values()]):
        where = f"{path}, line {line}"
        name = plain_name(from_cell(message))
        if not name:
            raise InputError(f"{where}: the message is empty; name it on every line")
        if re.search(r"[\0-\x1f]", name):
            raise InputError(f"{where}: the message {name!r} has a control character; remove it")
        square = _square(board, number(where, "row", row, 0), number(where, "col", col, 0))
        if square < 0:
            raise InputError(
                f"{where}: row {row}, col {col} is not an open square of this board; "
                "rows and columns count from 0 at the top left, walls included"
            )
        if name not in weights:
            if len(weights) == MAX_MEANINGS:
                raise InputError(f"{where}: too many meanings; the limit is {MAX_MEANINGS}")
            weights[name] = np.full(board.n_squares, np.nan)
        if not math.isnan(weights[name][square]):
            raise InputError(f"{where}: {name!r} has row {row}, col {col} twice; keep one line")
        weights[name][square] = number(where, "probability", probability, 0)
        uses.append((line, name))

    def took_lines_from(slip: str, meant: str) -> bool:
        return _are_apart(weights[slip], weights[meant]) and is_slip(slip, meant, shortest=3)

    remedy = "if both are meant, list one square under both, if only with probability 0"
    refuse_slips(path, "message", uses, remedy=remedy, alike=took_lines_from)
    _refuse_strays(path, uses, weights, remedy)
    if weights and (unlisted := np.isnan(list(weights.values())).all(axis=0)).any():
        first = board.squares[unlisted.argmax()]
        raise InputError(
            f"{path}: does not fit the board: no line has row {first[0]}, col {first[1]}; "
            "list every open square under at least one message, if only with probability 0"
        )
    return {name: np.nan_to_num(row) for name, row in weights.items()}


def _are_apart(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether no square is listed under both of two messages."""
    return bool((np.isnan(first) | np.isnan(second)).all())


def _refuse_strays(
    path: FilePath, uses: list[tuple[int, str]], weights: Mapping[str, np.ndarray], remedy: str
) -> None:
    """Refuse a message of one line whose name is a much longer one's, cut short or jumbled."""
    counts = Counter(name for _, name in uses)
    for line, name in (use for use in uses if counts[use[1]] == 1):
        for other in (each for each in counts if counts[each] >= 4):
            alike = other.startswith(name) or sorted(name) == sorted(other)
            if alike and _are_apart(weights[name], weights[other]):
                raise InputError(
                    f"{path}, line {line}: the message {name!r} looks like a slip for {other!r}; "
                    f"correct it; {remedy}"
                )


def write_meanings(path: FilePath, weights: Mapping[str, np.ndarray], board: Board) -> None:
    """Write a meanings file.

    Args:
        path: The file, which is replaced.
        weights: Each message's weights, of shape (squares,).
        board: The board that they are for.

    Raises:
        InputError: If the file cannot be written.
    """
    with writing(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        table = csv.writer(text, lineterminator="\n")
        table.writerows([[f"# cardsbot meanings format {FORMAT}"], COLUMNS])
        for name, row in weights.items():
            for square, weight in zip(board.squares.tolist(), row.tolist(), strict=True):
                table.writerow([as_cell(name), *square, weight])


def _check_version(path: FilePath, text: str) -> None:
    version = re.search(r"cardsbot meanings format (\d{1,9})", text)
    if version and int(version[1]) > FORMAT:
        line = text.count("\n", 0, version.start()) + 1
        raise InputError(
            f"{path}, line {line}: format {version[1]} is newer than this cardsbot "
            f"reads ({FORMAT}); upgrade cardsbot"
        )


def _square(board: Board, row: float, col: float) -> int:
    height, width = board.shape
    on_grid = row.is_integer() and col.is_integer() and row < height and col < width
    return int(board.square_at[int(row), int(col)]) if on_grid else -1
