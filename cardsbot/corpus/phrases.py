"""Phrases with their formulas and their speakers' squares: annotated, or found in transcripts."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from cardsbot.base.errors import InputError, one_of, whole_number
from cardsbot.base.files import FilePath
from cardsbot.base.tables import from_cell, number, records
from cardsbot.corpus.english import Description
from cardsbot.corpus.reader import Corpus
from cardsbot.corpus.sources import Entry, entries, named_as_transcripts
from cardsbot.corpus.transcript import CHAT, ENVIRONMENT, NEW_SECTION, Event, Square
from cardsbot.corpus.transcript_file import read_map
from cardsbot.game.board import BOARDS, Board, load_board
from cardsbot.language.cards import CARDS
from cardsbot.language.formulas import Formula, make_formula, split_tags

FILE_NAME = "wccfl30-location-phrases"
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


def phrase_file(found: list[Entry]) -> Entry | None:
    """Return the table of annotated phrases among some files, unless they are transcripts."""
    if len(found) > 1 and named_as_transcripts(found):
        return None
    named = [entry for entry in found if entry.stem.lower() == FILE_NAME]
    if len(named) > 1:
        raise InputError(f"{named[0].name} and {named[1].name} have one name; give just one")
    if len(found) == 1 and ENVIRONMENT not in found[0].text().upper():
        return found[0]
    return named[0] if named else None


def read_phrases(source: FilePath) -> list[Phrase]:
    """Read the texts and formulas of annotated phrases, in a CSV file, a folder or a zip file."""
    with entries(source) as found:
        entry = found[0] if len(found) == 1 else phrase_file(found)
        if entry is None:
            raise InputError(f"{source}: holds no {FILE_NAME}.csv; name the file of phrases itself")
        return [phrase for phrase, _ in _annotated(entry, ())]


def _annotated(entry: Entry, columns: tuple[str, ...]) -> list[tuple[Phrase, list[str]]]:
    """Return each phrase, not yet placed, with its further cells and then its map."""
    found = []
    table = records(entry.name, entry.text(), ("Text", "Semantics", *columns), ("Map", "Domain"))
    for line, (text, semantics, *cells, domain) in table:
        where, formula = f"{entry.name}, line {line}", make_formula(domain, split_tags(semantics))
        found.append((Phrase(from_cell(text), formula, None, None, where, where), cells))
    if not found:
        raise InputError(f"{entry.name}: no phrases below the header")
    return found


def placed_phrases(
    entry: Entry, board: Board | None, row: str | None, origin: int | None
) -> tuple[list[Phrase], str]:
    """Read annotated phrases with their squares. Return them, and how X and Y were read.

    The reading is the one that puts every speaker on an open square, among those that `row` ("x"
    or "y") and `origin` (0 or 1) allow. If both are given it is theirs, wherever it puts anyone.
    Phrases with no map are on `board`, or else on the standard one.
    """
    axes = ("x", "y") if row is None else (one_of("column for the row", row, ("x", "y")),)
    origins = (0, 1) if origin is None else (whole_number("the origin", origin, 0, 1),)
    default, points = board or load_board(), []
    for phrase, (x, y, drawing) in _annotated(entry, ("X", "Y")):
        point = _coordinate(phrase.where, "X", x), _coordinate(phrase.where, "Y", y)
        try:
            maze = _map(from_cell(drawing)) if drawing else default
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
    misses = {key: [p for p in each if square_number(p) < 0] for key, each in readings.items()}
    fitting = [key for key in readings if not misses[key] or len(readings) == 1]
    if len(fitting) != 1:
        raise InputError(f"{entry.name}: {_unsettled(fitting, misses)}")
    axis, first = fitting[0]
    return readings[axis, first], f"{axis.upper()} is the row, and counting starts at {first}"


def _unsettled(fitting: list[tuple[str, int]], misses: dict[tuple[str, int], list[Phrase]]) -> str:
    options = {key: "--row {} --origin {}".format(*key) for key in misses}
    if fitting:
        choices = " or ".join(options[key] for key in fitting)
        return f"several readings of X and Y put every speaker on an open square; add {choices}"
    ranked = sorted(misses, key=lambda key: len(misses[key]))
    counts = ", ".join(f"{options[key]} misplaces {len(misses[key]):,}" for key in ranked)
    first = misses[ranked[0]][0].where.rpartition(", ")[2]
    return (
        f"no reading of X and Y puts every speaker on an open square: {counts}. The best first "
        f"fails at {first}; mend that, or add both options to leave such phrases out"
    )


def _coordinate(where: str, column: str, cell: str) -> int:
    value = number(where, column, cell)
    if not value.is_integer():
        raise InputError(f"{where}: {column} is {cell!r}; it must be a whole number")
    return int(value)


@functools.lru_cache(maxsize=64)
def _map(cell: str) -> Board:
    if cell.lower() in BOARDS:
        return load_board(cell)
    return read_map(cell.partition(NEW_SECTION)[0])


def square_number(phrase: Phrase) -> int:
    """The number of a phrase's square on its board, or -1 if that is not an open one."""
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
