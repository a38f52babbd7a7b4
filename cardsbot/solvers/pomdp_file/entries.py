"""Running the scanner over the T, O and R entries, and putting its faults into words."""

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.solvers.model import MAX_ENTRIES, MAX_REWARD, ROUNDING
from cardsbot.solvers.pomdp_file import scanner
from cardsbot.solvers.pomdp_file.preamble import HEADINGS, NUMBER, TABLES, Preamble, unknown
from cardsbot.solvers.pomdp_file.scanner import POSITION, TABLE, R
from cardsbot.solvers.pomdp_file.source import Source, quote

_FORMS = (
    "'T: a : s : next' and a number, 'T: a : s' and a row, uniform or reset, "
    "or 'T: a' and a matrix, uniform or identity",
    "'O: a : next : z' and a number, 'O: a : next' and a row or uniform, "
    "or 'O: a' and a matrix, uniform or (if square) identity",
    "'R: a : s : next : z' and a number, 'R: a : s : next' and a row, or 'R: a : s' and a matrix",
)


def read_rules(source: Source, preamble: Preamble) -> tuple[np.ndarray, np.ndarray]:
    """Return the file's rules, in order, as an array of fields x rules, and their values."""
    sizes, names = np.array(preamble.sizes, np.int64), preamble.name_table()
    hard = np.empty(len(source.text) + 1, np.uint8)
    rule, report = np.zeros(POSITION + 1, np.int32), np.zeros(7, np.int64)
    room, count = 0, len(source.text) // 16 + 1
    while count > room:  # A second pass is needed only if the guess was too low.
        room = count
        rules, values = np.zeros((len(rule), room), np.int32), np.zeros(room)
        fault = scanner.scan(
            source.array, preamble.end, sizes, names, rules, values, hard, rule, report
        )
        if fault != scanner.DONE:
            raise _explain(source, preamble, fault, rule[TABLE], report)
        count, spilled = report[:2].tolist()
        if count > MAX_ENTRIES:
            raise source.error(f"{count:,} rows and numbers are set; the limit is {MAX_ENTRIES:,}")
    rules, values = rules[:, :count], values[:count]
    rules[TABLE, 0] = -1
    if spilled:
        values[np.isnan(values)] = np.fromstring(hard[:spilled].tobytes(), sep=" ")
    _check_range(source, rules, values)
    return rules, values


def _check_range(source: Source, rules: np.ndarray, values: np.ndarray) -> None:
    reward = rules[TABLE] == R
    bad = np.where(reward, abs(values) > MAX_REWARD, (values < 0) | (values > 1 + ROUNDING))
    if bad.any():
        word, position = next(scanner.words(source, int(rules[POSITION, bad.argmax()])))
        wanted = "probabilities must be from 0 to 1"
        if reward[bad.argmax()]:
            wanted = f"rewards must be of size {MAX_REWARD:g} or less"
        raise source.error(f"{quote(word)} is out of range; {wanted}", position)


def _explain(
    source: Source, preamble: Preamble, fault: int, table: int, report: np.ndarray
) -> InputError:
    entry, position, kind, found, needed = report[2:].tolist()
    word, _ = next(scanner.words(source, position))
    letter = TABLES[table].upper()
    if fault == scanner.BAD_INDEX:
        message = unknown(word, kind, preamble.sizes[kind])
    elif fault == scanner.BAD_SHAPE:
        message = f"{quote(word)} does not fit here; write {_FORMS[table]}"
    elif fault == scanner.BAD_NUMBER and word.lower() in ("", *TABLES, *HEADINGS):
        message = f"too few numbers: this {letter} entry has {found:,}; it needs {needed:,}"
        position = entry
    elif fault == scanner.BAD_NUMBER:
        message = f"{quote(word)} is no number; write a finite one, like 0.85 or -1e2"
    elif NUMBER.fullmatch(word):
        message = f"too many numbers, from {quote(word)} on; this {letter} entry needs {needed:,}"
    elif word.lower() in HEADINGS:
        message = f"{quote(word)} comes too late; put it before the first T, O or R entry"
    else:
        message = f"unexpected {quote(word)}; begin with 'T:', 'O:' or 'R:', or # for a comment"
    return source.error(message, position if word else entry)
