"""A lexicon typed in a spreadsheet: a header of states, and then a row for each message."""

import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from cardsbot.base import tables
from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text

LIMIT = 50_000_000
"""Characters in a file."""
NOTES = ("note", "notes", "comment", "comments", "remark", "remarks")
MISSING = ("na", "n/a", "nan", "#n/a")
_TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "x", "✓", "✔"], 1.0)
_TRUTHS |= dict.fromkeys(["false", "f", "no", "n"], 0.0) | {"0": 0.0, "1": 1.0}
_CORNERS = ("message", "messages", "utterance", "utterances", "word", "words")
_TOTALS = ("total", "totals", "sum")
_NOT_STATES = ("cost", "costs", "id", "index", "length", "frequency", "freq", "prior", "unnamed")
_NOT_MESSAGES = ("prior", "priors", "salience", "probability", "frequency", "cost", "costs")

Row = tuple[int, list[str]]


def read_lexicon(
    path: FilePath,
    *,
    states: Sequence[str] | None = None,
    cost: str | None = None,
    prior: str | None = None,
) -> dict[str, Any]:
    """Read a CSV file as the `lexicon`, `prior` and `costs` of `RSA`.

    A cell is a weight, or a word such as TRUE or x. In a table that marks only the true cells, the
    others may be blank. Titles and a column of notes are skipped. A file may have 50 million
    characters.

    The states go across the top, and the messages down the side. The words for a cell are TRUE,
    FALSE, yes, no and x.

    Args:
        path: The file.
        states: The headings of the states, which leaves any other column out. By default all but
            those of the messages, costs and notes.
        cost: The heading of the costs; "cost" by default, if there is one.
        prior: The name of the row of the prior, or "none"; "prior" by default, if there is one.

    Raises:
        InputError: The file is malformed, or a row or column may be something other than a
            message or a state. The error names the line.
    """
    displays = read_displays(path, states, cost, prior)
    if "" not in displays:
        raise InputError(f"{path}: it has a column of displays; give one lexicon a file")
    return displays[""]


def read_displays(
    path: FilePath,
    states: Sequence[str] | None = None,
    cost: str | None = None,
    prior: str | None = None,
    display: str | None = None,
) -> dict[str, dict[str, Any]]:
    """As `read_lexicon`, for each value of a column of displays, or under "" if there is none.

    That column is headed "display", or as `display` says. A state that a display lacks is NA in
    all its rows.
    """
    (top, header), *body = _table(path)
    names = [" ".join(name.casefold().split()) for name in header]

    def headed(*headings: str) -> list[int]:
        return [i for i, name in enumerate(names) if name in map(str.casefold, headings)]

    for name in (*(states or ()), *filter(None, [cost])):
        if not headed(name):
            raise InputError(f"{path}, line {top}: no column is headed {name!r}")
    groups = headed(display or "display") or headed("display")
    # The messages come first, unless a later column is headed as theirs.
    marked = [i for i in headed(*_CORNERS) if not all(_is_weight(c[i], math.inf) for _, c in body)]
    side = (marked or [i for i in range(len(header)) if i not in groups] or [0])[0]
    costs = [i for i in (headed(cost) if cost else headed("cost", "costs")) if i != side]
    if len(costs) > 1 or len(groups) > 1:
        raise InputError(f"{path}, line {top}: a second cost or display column; keep one")
    notes = [i for i in headed(*NOTES) if not all(c[i] and _is_weight(c[i]) for _, c in body)]
    spare = {side, *groups, *costs, *notes, *(i for i in range(side) if not header[i])}
    columns = headed(*states) if states else [i for i in range(len(header)) if i not in spare]
    prior_names = [prior.casefold()] if prior else ["prior", "priors"]
    if prior_names == ["none"]:
        prior_names = []
    elif prior and not any(cells[side].casefold() in prior_names for _, cells in body):
        raise InputError(f"{path}: no row is named {prior!r}")
    if not body or not columns:
        raise InputError(f"{path}: a lexicon needs a header of states, and a row for each message")
    if groups:
        tables.refuse_slips(path, "display", ((line, cells[groups[0]]) for line, cells in body))
    by_display: dict[str, list[Row]] = {}
    for line, cells in body:
        if groups and not cells[groups[0]]:
            raise InputError(f"{path}, line {line}: no display; name it on each of its rows")
        by_display.setdefault(cells[groups[0]] if groups else "", []).append((line, cells))

    found = {}
    for name, rows in by_display.items():
        priors = [row for row in rows if row[1][side].casefold() in prior_names]
        rows = [row for row in rows if row not in priors]
        shown = [i for i in columns if not all(c[i].casefold() in MISSING for _, c in rows)]
        if len(priors) > 1:
            raise InputError(f"{path}, line {priors[1][0]}: a second prior row; keep one")
        if not shown:
            raise InputError(f"{path}: a lexicon needs a state, and a row for each message")
        lexicon = pd.DataFrame(
            _weights(path, header, rows, shown),
            _labels(path, "message", [(line, cells[side]) for line, cells in rows]),
            _labels(path, "state", [(top, header[i]) for i in shown]),
        )
        summed = not prior and lexicon.index[-1].casefold() in _TOTALS  # That skews the columns.
        if not (states or summed) and (odd := _stranger(lexicon.T, _NOT_STATES)) is not None:
            raise InputError(
                f"{path}, line {top}: is {lexicon.columns[odd]!r} a state? Delete the column, name "
                "it with --cost-column, or list the states with --states"
            )
        if not prior and (odd := _stranger(lexicon, _NOT_MESSAGES)) is not None:
            raise InputError(
                f"{path}, line {rows[odd][0]}: is {lexicon.index[odd]!r} a message? Delete the "
                "row, name it with --prior-row, or give --prior-row none if it is a message"
            )
        found[name] = parts = {"lexicon": lexicon, "prior": None, "costs": None}
        for line, cells in priors:
            values = [
                tables.number(f"{path}, line {line}", "the prior", cells[i], 0) for i in shown
            ]
            parts["prior"] = pd.Series(values, lexicon.columns)
        for i in costs:
            values = [tables.number(f"{path}, line {n}", "the cost", cells[i]) for n, cells in rows]
            parts["costs"] = pd.Series(values, lexicon.index)
    return found


def weight(where: str, what: str, cell: str) -> float:
    """Read how well a message fits a state: a number from 0 up, or a word such as TRUE."""
    return (
        _TRUTHS[word] if (word := cell.lower()) in _TRUTHS else tables.number(where, what, cell, 0)
    )


def as_label(cell: str) -> str:
    """Return a name with plain spacing and accents, or "" if it has a control character."""
    label = unicodedata.normalize("NFC", " ".join(cell.split()))
    return "" if re.search(r"[\0-\x1f\x7f-\x9f]", label) else label


def _weights(path: FilePath, header: list[str], rows: list[Row], columns: list[int]) -> list[Any]:
    known: dict[str, float] = {}

    def read(line: int, column: int, cell: str) -> float:
        if cell not in known:
            known[cell] = weight(f"{path}, line {line}", f"the cell under {header[column]!r}", cell)
        return known[cell]

    if all(read(line, i, cells[i]) for line, cells in rows for i in columns if cells[i]):
        known[""] = 0.0
    return [[read(line, i, cells[i]) for i in columns] for line, cells in rows]


def _stranger(table: pd.DataFrame, words: Sequence[str]) -> int | None:
    """The place of a row that may not belong, if there is one.

    Its label has one of the words. Or it is at an edge, where people add things, and is a total, a
    slip of the first word, the only row above 1, or of three or more the only one not 0 and 1.
    """
    weights, labels = table.to_numpy(), [label.casefold() for label in table.index]
    large, graded = (weights > 1).any(axis=1), ((weights != 0) & (weights != 1)).any(axis=1)
    for place, label in enumerate(labels):
        alone = (len(table) > 1 and large[place] and large.sum() == 1) or (
            len(table) > 2 and graded[place] and graded.sum() == 1
        )
        odd = alone or label in _TOTALS or tables.is_slip(label, words[0])
        if set(re.findall(r"[^\W\d_]+", label)) & set(words) or (
            odd and place in (0, len(table) - 1)
        ):
            return place
    return None


def _table(path: FilePath) -> list[Row]:
    """The header and the rows below it, all of one width, without titles or empty columns."""
    text = read_text(path, LIMIT)
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("#")]
    # A comma may be a decimal one, or part of a label, so it loses a tie.
    separator = max(tables.SEPARATORS[::-1], key=lambda mark: sum(mark in line for line in lines))
    rows = [r for r in tables.rows(path, io.StringIO(text), separator) if not _is_comment(r[1])]
    margin = min((next(i for i, c in enumerate(cells) if c) for _, cells in rows), default=0)
    rows = [(line, _trimmed(cells[margin:])) for line, cells in rows]
    # A title has one cell beyond the first at most.
    filled = [min(2, sum(map(bool, cells[1:]))) for _, cells in rows]
    if not any(filled):
        raise InputError(f"{path}: no header; the first row must name the states, from column 2")
    rows = rows[filled.index(max(filled)) :]
    top, header = rows[0]
    if header[0].lower() not in ("", *_CORNERS) and all(map(_is_weight, header[1:])):
        raise InputError(
            f"{path}, line {top}: this looks like a message's row; the states' names must come "
            "first, after an empty cell"
        )
    if len(rows) * len(header) > LIMIT:
        raise InputError(
            f"{path}: {len(rows):,} rows of {len(header):,} cells; the limit is {LIMIT:,} cells"
        )
    for line, cells in rows:
        if len(cells) > len(header):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(header)}; the "
                "header needs a cell above the messages, and then a name for each state"
            )
        cells += [""] * (len(header) - len(cells))
    used = [i for i in range(len(header)) if i == 0 or any(cells[i] for _, cells in rows)]
    return [(line, [cells[i] for i in used]) for line, cells in rows]


def _is_comment(cells: list[str]) -> bool:
    """A message may begin with # too, but weights follow it."""
    return cells[0].startswith("#") and not any(c and _is_weight(c, math.inf) for c in cells[1:])


def _trimmed(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _is_weight(cell: str, most: float = 1) -> bool:
    try:
        return not cell or weight("", "", cell) <= most
    except InputError:
        return False


def _labels(path: FilePath, kind: str, cells: list[tuple[int, str]]) -> pd.Index:
    seen: Counter[str] = Counter()
    for line, cell in cells:
        label = as_label(tables.from_cell(cell))
        seen[label] += 1
        if not label:
            raise InputError(f"{path}, line {line}: a {kind} needs a name in text, not {cell!r}")
        if seen[label] > 1:
            raise InputError(f"{path}, line {line}: {kind} {label!r} is there twice; rename one")
    return pd.Index(list(seen))
