"""The compiled pass over the text, which turns T, O and R entries into rules.

A rule gives one value to the cells of one table that match its indices. A row of numbers becomes
a rule that clears the row, and a rule for each number but 0. Rule 0 sets nothing, and is worth 0.
"""

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.solvers.model import MAX_ENTRIES, MAX_REWARD, ROUNDING
from cardsbot.solvers.pomdp_file.preamble import (
    ACTIONS,
    HEADINGS,
    OBSERVATIONS,
    STATES,
    TABLES,
    Preamble,
)
from cardsbot.solvers.source import NUMBER, Source, quote

T, O, R = range(3)  # noqa: E741
TABLE, ACTION, STATE, COLUMN, OBSERVATION, POSITION = range(6)
"""The fields of a rule. COLUMN is the next state in T and R, and the observation in O."""
ALL, IDENTITY, RESET, UNKNOWN = -1, -2, -3, -4
"""What stands in place of an index. IDENTITY and RESET are columns that set a whole row."""
DONE, BAD_ENTRY, BAD_INDEX, BAD_SHAPE, BAD_NUMBER = range(5)
"""How a scan ends."""

_COLON, _HASH, _NEWLINE, _SPACE, _STAR, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b":#\n *+-.09e"
_LOWER_CASE = 0x20
_T, _O, _R, _UNIFORM, _IDENTITY, _RESET = (
    int.from_bytes(word) for word in (b"t", b"o", b"r", b"uniform", b"identity", b"reset")
)
_POWERS = np.array([float(10**power) for power in range(23)])
_EXACT = 2**53
_FORMS = (
    "'T: a : s : next' and a number, 'T: a : s' and a row, uniform or reset, "
    "or 'T: a' and a matrix, uniform or identity",
    "'O: a : next : z' and a number, 'O: a : next' and a row or uniform, "
    "or 'O: a' and a matrix, uniform or (if square) identity",
    "'R: a : s : next : z' and a number, 'R: a : s : next' and a row, or 'R: a : s' and a matrix",
)


def read_rules(source: Source, preamble: Preamble) -> tuple[np.ndarray, np.ndarray]:
    """Return the file's rules, in order, as an array of fields x rules, and their values."""
    sizes, spans = np.array(preamble.sizes, np.int64), preamble.name_spans()
    names = np.full((2 << len(spans).bit_length(), 4), UNKNOWN, np.int32)
    if len(spans):
        _hash_names(source.array, spans, names)
    numbered = np.array(preamble.numbered)
    hard = np.empty(len(source.text) + 1, np.uint8)
    rule, report = np.zeros(POSITION + 1, np.int32), np.zeros(7, np.int64)
    room, count = 0, len(source.text) // 16 + 1
    while count > room:  # A second pass is needed only if the guess was too low.
        room = count
        rules, values = np.zeros((len(rule), room), np.int32), np.zeros(room)
        fault = _scan(
            source.array, preamble.end, sizes, numbered, names, rules, values, hard, rule, report
        )
        if fault != DONE:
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
        word, position = next(source.words(int(rules[POSITION, bad.argmax()])))
        wanted = "probabilities must be from 0 to 1"
        if reward[bad.argmax()]:
            wanted = f"rewards must be of size {MAX_REWARD:g} or less"
        raise source.error(f"{quote(word)} is out of range; {wanted}", position)


def _explain(
    source: Source, preamble: Preamble, fault: int, table: int, report: np.ndarray
) -> InputError:
    entry, position, kind, found, needed = report[2:].tolist()
    word, _ = next(source.words(position))
    letter = TABLES[table].upper()
    if fault == BAD_INDEX:
        message = preamble.unknown(word, kind)
    elif fault == BAD_SHAPE:
        message = f"{quote(word)} does not fit here; write {_FORMS[table]}"
    elif fault == BAD_NUMBER and word.lower() in ("", *TABLES, *HEADINGS):
        message = f"too few numbers: this {letter} entry has {found:,}; it needs {needed:,}"
        position = entry
    elif fault == BAD_NUMBER:
        message = f"{quote(word)} is no number; write a finite one, like 0.85 or -1e2"
    elif NUMBER.fullmatch(word):
        message = f"too many numbers, from {quote(word)} on; this {letter} entry needs {needed:,}"
    elif word.lower() in HEADINGS:
        message = f"{quote(word)} comes too late; put it before the first T, O or R entry"
    else:
        message = f"unexpected {quote(word)}; begin with 'T:', 'O:' or 'R:', or # for a comment"
    return source.error(message, position if word else entry)


@helper
def _word(text: np.ndarray, start: int) -> tuple[int, int]:
    """Return the span of the next word or colon; an empty span at the end of the text."""
    comment = False
    while start < len(text) and (comment or text[start] <= _SPACE or text[start] == _HASH):
        comment = text[start] == _HASH or (comment and text[start] != _NEWLINE)
        start += 1
    end = start
    while end < len(text) and text[end] > _SPACE and text[end] != _COLON and text[end] != _HASH:
        end += 1
    return start, end + (end == start and end < len(text))


@helper
def _keyword(text: np.ndarray, start: int, end: int) -> int:
    """Pack a short word, in lower case, into one integer. A colon stays as it is."""
    packed = 0
    if end - start <= 8:
        while start < end:
            packed = packed << 8 | as_int(text[start]) | _LOWER_CASE
            start += 1
    return packed


@helper
def _digits(text: np.ndarray, at: int, end: int, number: int) -> tuple[int, int]:
    """Append digits to a number, which stops growing past `_EXACT`. Return it and their end."""
    while at < end and _ZERO <= text[at] <= _NINE:
        if number <= _EXACT:
            number = number * 10 + as_int(text[at] - _ZERO)
        at += 1
    return number, at


@helper
def _sign(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    if at < end and text[at] == _MINUS:
        return -1, at + 1
    return 1, at + (at < end and text[at] == _PLUS)


@helper
def _number(text: np.ndarray, start: int, end: int) -> tuple[bool, float]:
    """Return whether a word is an unsigned number, and its value, or NaN if hard to round."""
    zero = start - start  # Not a literal, for which Numba would compile `_digits` again.
    digits, point = _digits(text, start, end, zero)
    fraction = point + (point < end and text[point] == _POINT)
    digits, at = _digits(text, fraction, end, digits)
    valid = point > start or at > fraction
    power = fraction - at
    if at < end and text[at] | _LOWER_CASE == _E:
        direction, first = _sign(text, at + 1, end)
        exponent, at = _digits(text, first, end, zero)
        power += direction * exponent
        valid &= at > first
    value = np.nan
    if digits <= _EXACT and -len(_POWERS) < power < len(_POWERS):
        value = digits / _POWERS[-power] if power < 0 else digits * _POWERS[power]
    return valid and at == end, value


@helper
def _slot(text: np.ndarray, start: int, end: int, names: np.ndarray, kind: int) -> int:
    """Return a name's row in the hash table, or the free row where it belongs."""
    slot, at = kind, start
    while at < end:
        slot = (slot ^ as_int(text[at])) * 0x01000193 & 0xFFFFFFFF
        at += 1
    slot ^= slot >> 15
    while True:
        slot = (slot + 1) & (len(names) - 1)
        if names[slot, 0] == UNKNOWN:
            return slot
        if names[slot, 1] == kind and names[slot, 3] - names[slot, 2] == end - start:
            at = start
            while at < end and text[at] == text[names[slot, 2] + at - start]:
                at += 1
            if at == end:
                return slot


@kernel
def _hash_names(text: np.ndarray, spans: np.ndarray, names: np.ndarray) -> None:
    """Enter each row of `Preamble.name_spans` in the hash table."""
    for i in range(len(spans)):
        slot = _slot(text, as_int(spans[i, 2]), as_int(spans[i, 3]), names, as_int(spans[i, 1]))
        for field in range(4):
            names[slot, field] = spans[i, field]


@helper
def _add(rules: np.ndarray, values: np.ndarray, count: int, rule: np.ndarray, value: float) -> int:
    if count < len(values):
        values[count] = value
        for field in range(len(rule)):
            rules[field, count] = rule[field]
    return count + 1


@kernel
def _scan(
    text: np.ndarray,
    position: int,
    sizes: np.ndarray,
    numbered: np.ndarray,
    names: np.ndarray,
    rules: np.ndarray,
    values: np.ndarray,
    hard: np.ndarray,
    rule: np.ndarray,
    report: np.ndarray,
) -> int:
    """Fill `rules` (fields x rules) and `values`, and return DONE or the fault at a word.

    Rules that do not fit are only counted. A number that is hard to round gets the value NaN, and
    its text goes to `hard`. `rule` is left holding the last entry's table. `report` gets the count
    of rules, the bytes in `hard`, the positions of the last entry and the last word, the kind of
    the last index, and how many numbers that entry has and needs.
    """
    count, spilled, entry, kind, found, needed, fault = as_int(1), 0, 0, 0, 0, 0, DONE
    start, end = _word(text, position)
    while start < end and fault == DONE:
        letter = _keyword(text, start, end)
        colon, after = _word(text, end)
        if (letter != _T and letter != _O and letter != _R) or _keyword(
            text, colon, after
        ) != _COLON:
            fault = BAD_ENTRY
            break
        table = T if letter == _T else O if letter == _O else R
        last = OBSERVATION if table == R else COLUMN
        width = sizes[STATES if table == T else OBSERVATIONS]
        rule[TABLE], rule[STATE], rule[COLUMN], rule[OBSERVATION] = table, ALL, ALL, ALL
        entry, start, end, field = start, colon, after, TABLE

        while field < last and start < end and text[start] == _COLON:
            field += 1
            kind = ACTIONS if field == ACTION else STATES
            if field == last and table != T:
                kind = OBSERVATIONS
            start, end = _word(text, end)
            index, at = _digits(text, start, end, start - start)
            if end == start + 1 and text[start] == _STAR:
                index = ALL
            elif at == start or at < end or numbered[kind]:
                index = names[_slot(text, start, end, names, kind), 0]
            if index == UNKNOWN or index >= sizes[kind]:
                fault = BAD_INDEX
                break
            rule[field] = index
            start, end = _word(text, end)
        if fault != DONE:
            break

        missing = last - field
        found, needed = 0, 1 if missing == 0 else width if missing == 1 else width * sizes[STATES]
        if missing == 0 and start < end and text[start] == _COLON:  # As POMDPFiles.jl writes.
            start, end = _word(text, end)
        word = _keyword(text, start, end)
        rule[POSITION] = start
        if missing > 2 or word == _COLON:
            fault = BAD_SHAPE
        elif word == _UNIFORM or word == _IDENTITY or word == _RESET:  # noqa: SIM109
            if word == _UNIFORM:
                fits = missing > 0
            elif word == _IDENTITY:
                fits, rule[COLUMN] = missing == 2 and width == sizes[STATES], IDENTITY
            else:
                fits, rule[COLUMN] = missing == 1 and table == T, RESET
            if table == R or not fits:
                fault = BAD_SHAPE
                break
            count = _add(rules, values, count, rule, 1 / width if word == _UNIFORM else 1.0)
            start, end = _word(text, end)
            found = needed = 0

        while found < needed and fault == DONE:
            rule[POSITION] = start
            sign, at = _sign(text, start, end)
            if at == end:  # pomdp-solve allows a space after a sign.
                at, end = _word(text, end)
            valid, value = _number(text, at, end)
            if not valid:
                fault = BAD_NUMBER
                break
            value *= sign
            if missing > 0:
                if missing == 2:
                    rule[last - 1] = found // width
                if found % width == 0:
                    rule[last] = ALL
                    count = _add(rules, values, count, rule, 0.0)
                rule[last] = found % width
            if missing == 0 or value != 0:
                count = _add(rules, values, count, rule, value)
            if value != value:
                hard[spilled] = _MINUS
                spilled += sign < 0
                for i in range(at, end):
                    hard[spilled + i - at] = text[i]
                spilled += end - at + 1
                hard[spilled - 1] = _SPACE
            found += 1
            start, end = _word(text, end)
    report[0], report[1], report[2], report[3] = count, spilled, entry, start
    report[4], report[5], report[6] = kind, found, needed
    return fault
