"""Phrases with their formulas and their speakers' squares: annotated, or found in transcripts."""

import functools
import io
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, one_of, whole_number
from cardsbot.base.files import FilePath
from cardsbot.base.tables import find_header, from_cell, is_slip, number, records, refuse_slips
from cardsbot.corpus.english import Description
from cardsbot.corpus.reader import Corpus
from cardsbot.corpus.sources import Entry, entries
from cardsbot.corpus.transcript import CHAT, ENVIRONMENT, NEW_SECTION, Event, Square
from cardsbot.corpus.transcript_file import read_map
from cardsbot.game.board import BOARDS, Board, load_board
from cardsbot.language.cards import CARDS
from cardsbot.language.formulas import BOARD, TAGS, Formula, make_formula, split_tags

FILE_NAME = "wccfl30-location-phrases"
COLUMNS = ("text", "semantics", "x", "y", "domain", "map", "count")
MAX_PHRASES = 1_000_000
_DOUBTFUL = {
    "count": ("n", "freq", "frequency", "number", "occurrences", "times", "tokens", "weight"),
    "map": ("board", "layout", "maze", "walls"),
}
"""Headings that may stand for an optional column, and so are neither used nor dropped unasked."""
ROLES = {"any": ("self", "card", "bare"), "self": ("self",), "card": ("card",)}
"""The roles that count. Advice such as "try the left" says nothing of where its speaker is."""


class Phrase(NamedTuple):
    """A use of a formula.

    Attributes:
        text: What was typed.
        formula: What it says.
        board: The board that it was said on, if known.
        square: The row and column that it describes, if known.
        group: Phrases of one group, such as a game, are held out together.
        where: Its file and line.
    """

    text: str
    formula: Formula
    board: Board | None
    square: Square | None
    group: str
    where: str


def folds_of(groups: list[str], folds: int, seed: int) -> np.ndarray:
    """Assign items to folds at random, keeping each group whole if there are enough groups.

    Args:
        groups: Each item's group.
        folds: The number of folds.
        seed: Fixes the assignment.

    Returns:
        Each item's fold, of shape (items,).
    """
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    units = [numbers[group] for group in groups] if len(numbers) >= folds else range(len(groups))
    rng = np.random.default_rng(whole_number("the seed", seed, 0))
    return (rng.permutation(max(units) + 1) % folds)[np.array(units)]


def phrase_file(found: list[Entry]) -> Entry | None:
    """Return the table of annotated phrases among some files, if there is one.

    Raises:
        InputError: If there are two that differ.
    """
    if len(found) == 1 and ENVIRONMENT not in found[0].text().upper():
        return found[0]
    named = [entry for entry in found if entry.stem.lower() == FILE_NAME]
    for other in named[1:]:
        if other.text() != named[0].text():
            raise InputError(f"{named[0].name} and {other.name} have one name; give just one")
    return named[0] if named else None


def read_phrases(
    source: FilePath, columns: Mapping[str, str] | None = None, tags: Collection[str] = ()
) -> list[Phrase]:
    """Read the texts and formulas of annotated phrases.

    A table may have a million phrases, and a row that begins with `#` is a comment. A heading in
    doubt, such as `Freq` or `Domian`, is refused until `columns` settles it.

    The columns are:

    - `Text`, `Semantics`: the phrase, and its tags joined by `;`. Both are needed.
    - `X`, `Y`: the speaker's row and column, from 0. Only fitting meanings needs them.
    - `Domain`: what the tags are relative to; by default the board.
    - `Map`: a board's rows joined by `;`, or a built-in name; by default the board that is fitted.
    - `Count`: how often it was said; by default once.

    Args:
        source: A CSV file, or a folder or zip file that holds `wccfl30-location-phrases.csv`.
        columns: The file's own heading for any of `COLUMNS`, as in `{"text": "Utterance"}`. An
            empty heading says that the file lacks an optional column.
        tags: Tags and domains that are meant as written, though they look like slips of others.

    Returns:
        The phrases, each as many times as its count, with no board or square.

    Raises:
        InputError: If a column is missing or in doubt, or a tag looks like a slip.
    """
    return read_unplaced(source, columns or {}, tags)[0]


def read_unplaced(
    source: FilePath, columns: Mapping[str, str], tags: Collection[str]
) -> tuple[list[Phrase], str]:
    """As `read_phrases`, with a note of the columns that were used."""
    with entries(source) as found:
        entry = found[0] if len(found) == 1 else phrase_file(found)
        if entry is None:
            raise InputError(f"{source}: holds no {FILE_NAME}.csv; name the file of phrases itself")
        table, note = _annotated(entry, False, columns, tags)
    return [phrase for phrase, _ in table], note


def _annotated(
    entry: Entry, placed: bool, columns: Mapping[str, str], tags: Collection[str]
) -> tuple[list[tuple[Phrase, dict[str, str]]], str]:
    """Return each phrase, not yet placed, with its cells by role; and a note of the columns."""
    text = entry.text()
    headings, note = _headings(entry.name, text, placed, columns)
    table: list[tuple[Phrase, dict[str, str]]] = []
    labels = []
    own, needed = [*headings.values()], 4 if placed else 2
    for line, row in records(entry.name, text, own[:needed], own[needed:]):
        where, cells = f"{entry.name}, line {line}", dict(zip(headings, row, strict=True))
        formula = make_formula(cells.get("domain", ""), split_tags(cells["semantics"]))
        labels += [(line, label) for label in (formula.domain, *formula.words)]
        count = _whole(where, "the count", cells.get("count", "1"), 0)
        if len(table) + count > MAX_PHRASES:
            raise InputError(f"{where}: too many phrases; the limit is {MAX_PHRASES:,}")
        table += [
            (Phrase(from_cell(cells["text"]), formula, None, None, where, where), cells)
        ] * count
    if not table:
        raise InputError(f"{entry.name}: no phrases below the header")
    known = dict.fromkeys([BOARD, *TAGS, *sorted(make_formula("", tags).tags)])
    remedy, alike = "if it is meant, name it with --tag", functools.partial(is_slip, shortest=3)
    refuse_slips(entry.name, "tag", labels, known, remedy, alike)
    return table, note


def _headings(
    name: str, text: str, placed: bool, columns: Mapping[str, str]
) -> tuple[dict[str, str], str]:
    """Return the heading of each role that a table has, and a note that says so."""
    given = {one_of("column", role, COLUMNS): own.strip() for role, own in columns.items()}
    roles = [role for role in COLUMNS if placed or role not in ("x", "y", "map")]
    needed = [role for role in roles if role in COLUMNS[:4] or given.get(role)]
    headings = {role: (given.get(role) or role).lower() for role in needed}
    if len({*headings.values()}) < len(headings):
        raise InputError(f"{name}: one column cannot have two roles; name another with --column")
    try:
        line, _, header = find_header(name, io.StringIO(text), [*headings.values()])
    except InputError as error:
        raise InputError(f"{error}; name a column as in --column text=Utterance") from None
    written = {each.lower(): each for each in header if each}
    spare = [each for each in written if each not in headings.values()]
    for role in (role for role in roles if role not in headings and role not in given):
        if role in spare:
            headings[role] = role
            continue
        for each in spare:
            if (
                each in _DOUBTFUL.get(role, ())
                or is_slip(each, role)
                or (role == "count" and _could_be_counts(name, text, [*headings.values()], each))
            ):
                raise InputError(
                    f"{name}, line {line}: is the column {written[each]!r} the {role}? Add "
                    f"--column '{role}={written[each]}' if it is, or --column {role}= if not"
                )
    used = ", ".join(
        written[own] if own == role else f"{written[own]} as {role}"
        for role, own in headings.items()
    )
    unused = ", ".join(written[each] for each in written if each not in headings.values())
    return headings, f"used the columns {used}" + (f", and not {unused}" if unused else "")


def _could_be_counts(name: str, text: str, used: list[str], column: str) -> bool:
    """Whether a column holds small whole numbers that neither number the rows nor are all 1."""
    cells = [row[-1] for _, row in records(name, text, used[:2], [column])]
    small = all(cell.isdecimal() and len(cell) <= 3 for cell in cells)
    return small and set(cells) != {"1"} and len(set(cells)) < len(cells)


def placed_phrases(
    entry: Entry,
    board: Board | None,
    row: str | None,
    origin: int | None,
    columns: Mapping[str, str],
    tags: Collection[str],
) -> tuple[list[Phrase], str]:
    """Read annotated phrases with their speakers' squares.

    X is the row and counting starts at 0, unless that puts some speaker on no open square and just
    one other reading puts every speaker on one.

    Args:
        entry: The table.
        board: The board of phrases that have no map; by default the standard one.
        row: "x" or "y", to say which is the row.
        origin: 0 or 1, to say where counting starts.
        columns: As for `read_phrases`.
        tags: As for `read_phrases`.

    Returns:
        The phrases, and a note of the columns used and how X and Y were read.

    Raises:
        InputError: As `read_phrases` does, or if other readings fit better and none is certain.
    """
    axes = ("x", "y") if row is None else (one_of("column for the row", row, ("x", "y")),)
    origins = (0, 1) if origin is None else (whole_number("the origin", origin, 0, 1),)
    default, points = board or load_board(), []
    table, note = _annotated(entry, True, columns, tags)
    for phrase, cells in table:
        point = _whole(phrase.where, "X", cells["x"]), _whole(phrase.where, "Y", cells["y"])
        try:
            maze = _map(from_cell(cells["map"])) if cells.get("map") else default
        except InputError as error:
            raise InputError(f"{phrase.where}: {error}") from None
        points.append((phrase._replace(board=maze), point))
    readings = {
        (axis, first): [
            phrase._replace(
                square=(x - first, y - first) if axis == "x" else (y - first, x - first)
            )
            for phrase, (x, y) in points
        ]
        for axis in axes
        for first in origins
    }
    misses = {key: sum(square_number(p) < 0 for p in each) for key, each in readings.items()}
    best = [key for key in readings if misses[key] == min(misses.values())]
    axis, first = best[0]
    if best[0] != (axes[0], origins[0]) and (misses[axis, first] or len(best) > 1):
        counts = ", ".join(
            "--row {} --origin {} misplaces {:,}".format(*key, misses[key])
            for key in sorted(misses, key=misses.__getitem__)
        )
        raise InputError(f"{entry.name}: X and Y have several readings: {counts}; add one of those")
    return readings[axis, first], f"{note}; {axis.upper()} is the row, counting from {first}"


def _whole(where: str, column: str, cell: str, least: float = -np.inf) -> int:
    value = number(where, column, cell, least)
    if not value.is_integer():
        raise InputError(f"{where}: {column} is {cell!r}; it must be a whole number")
    return int(value)


@functools.lru_cache(maxsize=64)
def _map(cell: str) -> Board:
    if cell.lower() in BOARDS:
        return load_board(cell)
    return read_map(cell.partition(NEW_SECTION)[0])


def square_number(phrase: Phrase) -> int:
    """Return the number of a phrase's square on its board, or -1 if that is not an open one."""
    if phrase.board is None or phrase.square is None:
        return -1
    (row, col), (height, width) = phrase.square, phrase.board.shape
    return int(phrase.board.square_at[row, col]) if 0 <= row < height and 0 <= col < width else -1


def spoken_phrases(
    corpus: Corpus, read: Callable[[str, str], list[Description]], about: str = "any"
) -> list[Phrase]:
    """Return the places that the chat asserts, each at the square of what it is about.

    Args:
        corpus: The transcripts.
        read: Gives the descriptions in a text, given the partner's last text.
        about: Which of `ROLES` count.
    """
    roles, phrases = ROLES[one_of("subject", about, ROLES)], []
    read = functools.lru_cache(maxsize=2**16)(read)
    for game in corpus.transcripts:
        columns, heard = game.columns, dict[int | None, str]()
        for index, event in enumerate(game.replay()):
            if event.action != CHAT:
                continue
            text, where = event.contents, f"{game.source}, line {columns.lines[index]}"
            for role, formula, _, cards in read(text, heard.pop(event.seat, "")):
                if formula and role in roles:
                    at = _card_squares(event, cards) if role == "card" else [columns.squares[index]]
                    phrases += [Phrase(text, formula, game.maze, x, game.source, where) for x in at]
            heard |= {seat: text for seat in (0, 1) if seat != event.seat}
    return phrases


def _card_squares(event: Event, cards: tuple[int, ...]) -> list[Square]:
    """Where the named cards lie. If none is named, where the card lies in a game of one."""
    if not cards and len(event.cards) == 1:
        return [*event.cards.values()]
    return [event.cards[CARDS[card]] for card in cards if CARDS[card] in event.cards]
