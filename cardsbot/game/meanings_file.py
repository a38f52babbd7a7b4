"""The meanings file: a table with the columns message, row, col and probability."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text, replacing
from cardsbot.game.board import Board

FORMAT = 1
MAX_MEANINGS = 100
MAX_CHARACTERS = 50_000_000
COLUMNS = ("message", "row", "col", "probability")

_SEPARATORS = ",;\t|"


def plain_name(message: object) -> str:
    """A message's name, whatever its letter case, spacing and way of writing accents."""
    return " ".join(unicodedata.normalize("NFKC", str(message)).lower().split())


def read_meanings(path: FilePath, board: Board) -> dict[str, np.ndarray]:
    """Return each message's weights by square, in the file's order of messages."""
    weights: dict[str, np.ndarray] = {}
    for line, (message, row, col, probability) in _records(path):
        where = f"{path}, line {line}"
        name = plain_name(message)
        if not name:
            raise InputError(f"{where}: the message is empty; name it on every line")
        square = _square(board, _number(where, "row", row), _number(where, "col", col))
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
        weights[name][square] = _number(where, "probability", probability)
    if weights and (unlisted := np.isnan(list(weights.values())).all(axis=0)).any():
        first = board.squares[unlisted.argmax()]
        raise InputError(
            f"{path}: does not fit the board: no line has row {first[0]}, col {first[1]}; "
            "list every open square under at least one message, if only with probability 0"
        )
    return {name: np.nan_to_num(row) for name, row in weights.items()}


def write_meanings(path: FilePath, weights: Mapping[str, np.ndarray], board: Board) -> None:
    """Write each message's weights by square."""
    with replacing(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        table = csv.writer(text, lineterminator="\n")
        table.writerows([[f"# cardsbot meanings format {FORMAT}"], COLUMNS])
        for name, row in weights.items():
            for square, weight in zip(board.squares.tolist(), row.tolist(), strict=True):
                table.writerow([name, *square, weight])


def _records(path: FilePath) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the four cells of each line below the header."""
    text = io.StringIO(read_text(path, MAX_CHARACTERS))
    above, separator, header = _header(path, text)
    wanted = [header.index(column) for column in COLUMNS]
    table = csv.reader(text, delimiter=separator, skipinitialspace=True)
    try:
        for raw in table:
            cells = [cell.strip() for cell in raw]
            if not any(cells) or cells[0].startswith("#"):
                continue
            line = above + table.line_num
            if len(cells) <= max(wanted) or any(cells[len(header) :]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under a header of {len(header)}; "
                    f"each line needs {separator.join(COLUMNS)!r}"
                )
            yield line, [cells[index] for index in wanted]
    except csv.Error as error:
        raise InputError(f"{path}, line {above + table.line_num}: {error}") from None


def _header(path: FilePath, text: io.StringIO) -> tuple[int, str, list[str]]:
    """Skip to the header. Return its line's number, its separator and its names."""
    for number, line in enumerate(text, 1):
        version = re.search(r"cardsbot meanings format (\d{1,9})", line)
        if version and int(version[1]) > FORMAT:
            raise InputError(
                f"{path}, line {number}: format {version[1]} is newer than this cardsbot "
                f"reads ({FORMAT}); upgrade cardsbot"
            )
        for separator in _SEPARATORS:
            names = [name.strip().strip('"').strip() for name in line.lower().split(separator)]
            if all(names.count(column) == 1 for column in COLUMNS):
                while not names[-1]:
                    names.pop()
                return number, separator, names
    raise InputError(f"{path}: no header; a line must name, once each, {', '.join(COLUMNS)}")


def _number(where: str, column: str, cell: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise InputError(f"{where}: the comma in {cell} has two readings; use a point, or nothing")
    try:
        value = float(cell.replace(",", ".").removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f"{where}: {column} is {cell!r}; it must be a number, 0 or more")
    return value / 100 if cell.endswith("%") else value


def _square(board: Board, row: float, col: float) -> int:
    height, width = board.shape
    on_grid = row.is_integer() and col.is_integer() and row < height and col < width
    return int(board.square_at[int(row), int(col)]) if on_grid else -1
