"""Tables as people type them and spreadsheets save them.

A column gets its role from its exact heading, in any letter case, or from the user. Nothing is
guessed: what looks like a typing slip is refused with its line.
"""

import csv
import io
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath

SEPARATORS = ",;\t|"
_END = "\ud800"
"""A last line that no decoded file has. A quote that is left open swallows it."""
_FORMULA = tuple("=+-@\t\r")
_LONGEST_LABEL = 100
"""Longer labels are not searched for slips."""


def rows(
    path: FilePath, lines: Iterable[str], separator: str, above: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the trimmed cells of each row that is not empty.

    Args:
        path: The file's name, for errors.
        lines: Its lines, from any point on.
        separator: The character between cells.
        above: How many lines of the file come before these.

    Raises:
        InputError: If a quote is never closed, or a cell is too long.
    """
    table = csv.reader(chain(lines, [_END]), delimiter=separator, skipinitialspace=True)
    done = above
    try:
        for raw in table:
            if raw and raw[-1].endswith(_END):
                if raw == [_END]:
                    return
                raise InputError(f'{path}, line {done + 1}: a quote is never closed; add the "')
            cells, done = [cell.strip() for cell in raw], above + table.line_num
            if any(cells):
                yield done, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {above + table.line_num}: {error}") from None


def records(
    path: FilePath,
    text: str,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    comments: bool = True,
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the named cells of each row below a header.

    Args:
        path: The file's name, for errors.
        text: Its content. The header is the first line that names all of `columns`, in any order
            and letter case; any lines above it are a title.
        columns: The headings whose cells come first.
        optional: The headings whose cells follow. One that the header lacks gives empty cells.
        comments: Whether to skip rows that begin with `#`.

    Raises:
        InputError: If there is no header, a heading is there twice or looks like a slip of an
            optional one, or a row has too few cells or too many.
    """
    lines = io.StringIO(text)
    above, separator, header = find_header(path, lines, columns)
    header = [name.lower() for name in header]
    names = [name.lower() for name in (*columns, *optional)]
    for name in names:
        if header.count(name) > 1:
            raise InputError(f"{path}, line {above}: two columns are headed {name}; keep one")
        for other in header:
            if name not in header and other not in names and is_slip(other, name):
                raise InputError(
                    f"{path}, line {above}: the heading {other!r} looks like a slip for {name!r}; "
                    "correct it, or rename the column if it is something else"
                )
    wanted = [header.index(name) if name in header else -1 for name in names]
    for line, cells in rows(path, lines, separator, above):
        if comments and cells[0].startswith("#"):
            continue
        if len(cells) <= max(wanted[: len(columns)]) or any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(header)}; "
                f"each line needs {separator.join(columns)!r}"
            )
        yield line, [cells[index] if 0 <= index < len(cells) else "" for index in wanted]


def find_header(
    path: FilePath, lines: Iterable[str], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Read lines up to the first that names all of some columns, in any letter case.

    Returns:
        That line's number, its separator, and its headings as they are written.

    Raises:
        InputError: If there is none. The message says what the likeliest line lacks.
    """
    wanted = [name.lower() for name in columns]
    fewest, nearest = len(wanted), ""
    for line, text in enumerate(lines, 1):
        if not any(name in text.lower() for name in wanted):
            continue
        for separator in SEPARATORS:
            try:
                cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            except csv.Error:
                continue
            names = [cell.strip() for cell in cells]
            missing = [name for name in wanted if name not in map(str.lower, names)]
            if not missing:
                while not names[-1]:
                    names.pop()
                return line, separator, names
            if len(missing) < fewest:
                fewest, nearest = len(missing), f" (line {line} lacks {', '.join(missing)})"
    raise InputError(
        f"{path}: no header; a line must name, once each, {', '.join(wanted)}{nearest}"
    )


def is_slip(typed: str, meant: str, shortest: int = 4) -> bool:
    """Return whether one label looks like a typing slip for another.

    That is so if they differ only in letter case, spacing and stray punctuation, or by one
    letter added, dropped, changed or swapped with the next. Numbers are never slips (item1, item2),
    nor is the first letter of a label of up to four (hall, wall).

    Args:
        typed: A label.
        meant: Another. The order does not matter.
        shortest: The fewest letters of a word in which a slip other than a swap counts.
    """
    if typed == meant or re.findall(r"-?\d+", typed) != re.findall(r"-?\d+", meant):
        return False
    if _squeezed(typed) == _squeezed(meant) != "":
        return True
    short, long = sorted((typed.casefold(), meant.casefold()), key=len)
    at = next((n for n, letter in enumerate(short) if letter != long[n]), len(short))
    word = next((w[0] for w in re.finditer(r"[^\W\d_]+", long) if w.start() <= at < w.end()), "")
    if short == long[:at] + long[at : at + 2][::-1] + long[at + 2 :]:
        return len(word) >= 3
    one_letter = short[at + (len(short) == len(long)) :] == long[at + 1 :]
    return one_letter and len(word) >= shortest and (at > 0 or len(long) > 4)


def _squeezed(label: str) -> str:
    return re.sub(r"[\s\0_.,*-]", "", label.casefold())


def refuse_slips(
    path: FilePath,
    what: str,
    uses: Iterable[tuple[int, str]],
    known: Collection[str] = (),
    remedy: str = "",
    alike: Callable[[str, str], bool] = is_slip,
) -> None:
    """Refuse a label that looks like a slip for a known one, or for one used twice as often.

    Args:
        path: The file's name, for the error.
        what: The kind of label, such as "message".
        uses: The line and the label of each use.
        known: Labels that are certainly meant.
        remedy: What to do if both labels are meant, as in "if both are meant, ...".
        alike: A stricter or looser form of `is_slip`.

    Raises:
        InputError: With the label's first line, and the likely name.
    """
    first_line: dict[str, int] = {}
    counts = Counter[str]()
    for line, label in uses:
        first_line.setdefault(label, line)
        counts[label] += 1
    # Two labels that are one slip apart have a form in common with at most one letter dropped.
    by_form: dict[str, list[str]] = defaultdict(list)
    for label in (*known, *(label for label, count in counts.most_common() if count > 1)):
        for form in _forms(label):
            by_form[form].append(label)
    for label, line in first_line.items():
        for other in (other for form in _forms(label) for other in by_form.get(form, ())):
            likelier = other in known or counts[other] >= 2 * counts[label]
            if label not in known and likelier and alike(label, other):
                message = f"the {what} {label!r} looks like a slip for {other!r}; correct it"
                raise InputError(
                    f"{path}, line {line}: " + "; ".join(filter(None, [message, remedy]))
                )


def _forms(label: str) -> list[str]:
    text = _squeezed(label) if len(label) <= _LONGEST_LABEL else ""
    dropped = (text[:n] + text[n + 1 :] for n, each in enumerate(text) if each.isalpha())
    return [text, *dropped] if text else []


def number(where: str, column: str, cell: str, least: float = -math.inf) -> float:
    """Read a finite number, with a decimal point or comma, or as a percentage.

    Args:
        where: The file and line, for errors.
        column: The column's name, for errors.
        cell: The text.
        least: The smallest value allowed.

    Raises:
        InputError: If it is no such number, or has two readings, as 1,250 does.
    """
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell):
        raise InputError(f"{where}: the comma in {cell} has two readings; use a point, or nothing")
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").removesuffix("%"))
    except ValueError:
        value = math.nan
    if not (math.isfinite(value) and value >= least):
        limit = f", {least:g} or more" if least > -math.inf else ""
        raise InputError(f"{where}: {column} is {cell!r}; it must be a number{limit}")
    return value / 100 if cell.endswith("%") else value


def as_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. `from_cell` undoes it."""
    return f"'{text}" if text.lstrip("'").startswith(_FORMULA) else text


def from_cell(cell: str) -> str:
    """Return the text that `as_cell` made a cell of."""
    return cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA) else cell
