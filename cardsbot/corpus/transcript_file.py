"""Reading and writing a transcript's file."""

import csv
import functools
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, writing
from cardsbot.base.tables import SEPARATORS, as_cell, from_cell, number
from cardsbot.corpus.sources import Entry, file_entry
from cardsbot.corpus.transcript import (
    AGENTS,
    CHAT,
    CLOSE,
    COMPLETE,
    DROP,
    ENVIRONMENT,
    METADATA,
    MOVE,
    NEW_SECTION,
    PICKUP,
    SERVER,
    START,
    Columns,
    Square,
    Transcript,
)
from cardsbot.game.board import Board, parse_board

Row = tuple[str, int, str, str]
"""An agent, a time in milliseconds, an action and its contents."""

MAX_CARDS = 260
"""Five decks. Each pickup and drop keeps a copy of where all the cards lie."""

_HEADER = ["agent", "time", "action", "contents"]
_FIRST_ROW = re.compile(
    rf'^ *"?(?:(agent|time|action|contents)|server|player ?[12])"? *([{SEPARATORS}])', re.I | re.M
)
_AGENTS = {name: index for index, name in enumerate(AGENTS)}
_LOOSE_AGENTS = {"player1": 0, "player2": 1, "server": SERVER}
_PLACED = (START, MOVE, PICKUP, DROP)
_ACTIONS = {action: action for action in (*_PLACED, CHAT)}
_METADATA = frozenset(METADATA)
_KNOWN = (*_ACTIONS, *METADATA, ENVIRONMENT, COMPLETE, CLOSE)


def read_transcript(path: FilePath) -> Transcript:
    """Read one game's CSV file.

    The agent is `Server`, `Player 1` or `Player 2`. Rows and columns of the board count from 0 at
    the top left. The contents depend on the action:

    - `CREATE_ENVIRONMENT`: the board's rows joined by `;`, then `NEW_SECTION`, then `row,col:CARD;`
      for each card.
    - `PLAYER_INITIAL_LOCATION`, `PLAYER_MOVE`: `row,col`.
    - `PLAYER_PICKUP_CARD`, `PLAYER_DROP_CARD`: `row,col:CARD`.
    - `CHAT_MESSAGE_PREFIX`: what was typed.
    - `PLAYER_1`, `P1_MAX_TURNS` and the other metadata: a value, which becomes a column of
      `Corpus.games`.
    - Any other action is kept as it is.

    Args:
        path: A file with rows of agent, time in milliseconds, action and contents. A header is
            optional.

    Raises:
        InputError: If it is damaged, with the line and the cause.
    """
    return parse_transcript(file_entry(path))


def parse_transcript(entry: Entry) -> Transcript:
    """As `read_transcript`, for a file or a zip file's member."""
    board, cards, metadata, rows, moved = None, None, {}, [], set()
    squares: list[Square | None] = [None, None, None]
    for line, (who, when, action, contents) in _rows(entry):
        try:
            agent = _AGENTS[who] if who in _AGENTS else _agent(who)
            time = int(when) if when.isdecimal() and len(when) < 18 else _time(when)
            action = _ACTIONS.get(action) or _action(action)
            if action in _PLACED:
                if agent == SERVER:
                    raise InputError(f"{action} needs Player 1 or Player 2, not the server")
                if action in (MOVE, START):
                    squares[agent] = _square(contents)
                else:
                    card, squares[agent] = _card(contents)
                    moved.add(card)
            elif action == CHAT:
                contents = from_cell(contents.strip())
            elif action == ENVIRONMENT:
                if cards is not None:
                    raise InputError(f"a second {ENVIRONMENT}; keep one game to a file")
                board, cards = _environment(from_cell(contents))
            elif action in _METADATA:
                metadata[action] = from_cell(contents.strip())
        except InputError as error:
            raise InputError(f"{entry.name}, line {line}: {error}") from None
        rows.append((line, agent, time, action, contents, squares[agent]))
    if cards is None:
        last = rows[-1][0] if rows else 1
        raise InputError(f"{entry.name}, line {last}: the file ends with no {ENVIRONMENT} row")
    columns = Columns(*zip(*rows, strict=True))
    if (count := len(moved.union(cards))) > MAX_CARDS:
        raise InputError(f"{entry.name}: {count:,} different cards; the limit is {MAX_CARDS}")
    if board and (off := _off_the_grid(board, set(columns.squares))):
        line, square = min((columns.lines[columns.squares.index(each)], each) for each in off)
        raise InputError(f"{entry.name}, line {line}: {_outside(board, square)}")
    return Transcript(entry.stem, entry.name, board, cards, metadata, columns)


def _rows(entry: Entry) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's first line and its four cells. Spaces in a board are squares, and stay."""
    text = entry.text()
    first = _FIRST_ROW.search(text)
    separator, header = (first[2], first[1]) if first else (",", None)
    above = text.count("\n", 0, first.start()) if first and header else 0
    lines = io.StringIO(text[first.start() :] if first and header else text)
    table, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), above
    try:
        order = _order(f"{entry.name}, line {above + 1}", next(table)) if header else None
        line = above + table.line_num
        for cells in table:
            start, line = line + 1, above + table.line_num
            if order:
                cells = [cells[index] for index in order if index < len(cells)]
            if len(cells) != 4 or not cells[2]:
                if not "".join(cells).strip() or cells[0].startswith(("#", "sep=")):
                    continue
                if len(cells) < 3 or not cells[2].strip():
                    raise InputError(
                        f"{entry.name}, line {start}: a row needs {', '.join(_HEADER)}, "
                        f"but this has only {separator.join(cells)[:60]!r}"
                    )
                if len(cells) == 3 and text.endswith(cells[2]) and _is_cut(cells[2]):
                    raise InputError(f"{entry.name}, line {start}: the file is cut short")
                cells[3:] = [separator.join(cells[3:]).rstrip(separator)]
            yield start, cells
    except csv.Error as error:
        raise InputError(
            f"{entry.name}, line {line + 1}: a quotation mark is out of place, or the row is cut "
            f"short or too long ({error})"
        ) from None


def _is_cut(action: str) -> bool:
    """Whether a file that ends with this word ends too soon."""
    return action not in (COMPLETE, CLOSE) and any(known.startswith(action) for known in _KNOWN)


def _order(where: str, header: list[str]) -> list[int] | None:
    """Where a header has the four columns, or None if it has just those, in order."""
    names = [re.sub(r"[ _]?type$", "", name.strip().lower()) for name in header]  # "Action type"
    if missing := [name for name in _HEADER if name not in names]:
        raise InputError(f"{where}: the header lacks {', '.join(missing)}")
    return None if names == _HEADER else [names.index(name) for name in _HEADER]


def _agent(cell: str) -> int:
    if (name := "".join(cell.lower().split())) not in _LOOSE_AGENTS:
        raise InputError(f"the agent is {cell[:60]!r}; it must be Server, Player 1 or Player 2")
    return _LOOSE_AGENTS[name]


def _time(cell: str) -> int:
    with suppress(InputError):
        if (time := number("", "", cell.strip())).is_integer() and abs(time) < 2**53:
            return int(time)
    raise InputError(f"the time is {cell[:60]!r}; it must be a whole number of milliseconds")


def _action(cell: str) -> str:
    action = cell.strip().upper()
    return _ACTIONS.get(action, action)


@functools.lru_cache(maxsize=2**14)
def _square(cell: str) -> Square:
    parts = re.fullmatch(r"\s*(-?\d{1,6})\s*,\s*(-?\d{1,6})\s*", cell)
    if not parts:
        raise InputError(f"{cell[:60]!r} is no square; write row,col as in 16,14")
    return int(parts[1]), int(parts[2])


@functools.lru_cache(maxsize=2**15)
def _card(cell: str) -> tuple[str, Square]:
    place, _, card = cell.partition(":")
    if not card.strip().isalnum():
        raise InputError(f"{cell[:60]!r} is no card's place; write row,col:CARD as in 16,14:4H")
    return card.strip().upper(), _square(place)


def _environment(cell: str) -> tuple[Board | None, dict[str, Square]]:
    drawing, found, dealt = cell.partition(NEW_SECTION)
    if not found:
        if re.fullmatch(r"\[.*\]", cell.strip()):  # As papers print it.
            return None, {}
        raise InputError(f"{ENVIRONMENT} needs the board's rows, {NEW_SECTION}, then the cards")
    board = read_map(drawing)
    listed = [_card(each) for each in dealt.split(";") if each.strip()]
    cards = dict(listed)
    if len(cards) < len(listed):
        twice, _ = Counter(card for card, _ in listed).most_common(1)[0]
        raise InputError(f"the card {twice} is dealt twice")
    for square in _off_the_grid(board, cards.values()):
        raise InputError(_outside(board, square))
    return board, cards


@functools.lru_cache(maxsize=64)
def read_map(drawing: str) -> Board:
    """Read a board whose rows are joined by `;`."""
    rows = [row for row in drawing.split(";") if row] or [""]
    if len(rows) > 1 and any(row[0] == " " for row in rows) and len(rows[0]) != len(rows[1]):
        rows[0] = rows[0].lstrip().rjust(len(rows[1]))  # Programs trim and pad a cell's start.
    return parse_board("\n".join(rows), "the board")


def _off_the_grid(board: Board, squares: Iterable[Square | None]) -> list[Square]:
    height, width = board.shape
    return [s for s in squares if s and not (0 <= s[0] < height and 0 <= s[1] < width)]


def _outside(board: Board, square: Square) -> str:
    return "{},{} is outside the board of {} rows and {} columns".format(*square, *board.shape)


def environment(board: Board, cards: Iterable[tuple[str, Square]]) -> str:
    """Return the contents of a CREATE_ENVIRONMENT row, given each card and its row and column."""
    dealt = "".join(f"{row},{col}:{card};" for card, (row, col) in cards)
    return "".join(f"{row};" for row in board.rows) + NEW_SECTION + dealt


def write_transcript(path: FilePath, rows: Iterable[Row]) -> None:
    """Write one game as the corpus has it, with no header.

    Args:
        path: The file, which is replaced.
        rows: Each row's agent, time in milliseconds, action and contents. Contents that a
            spreadsheet would run as a formula get an apostrophe, which the reader takes off.

    Raises:
        InputError: If the file cannot be written.
    """
    with writing(path) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        table = csv.writer(text, lineterminator="\n")
        quoted = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        for agent, time, action, contents in rows:
            cell = contents if action == ENVIRONMENT else as_cell(contents)
            (quoted if cell.startswith(" ") else table).writerow((agent, time, action, cell))
