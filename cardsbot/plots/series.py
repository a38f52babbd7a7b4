"""Sorting a batch's rows into lines, along a swept setting or an agent's option."""

import math
from collections import Counter
from typing import NamedTuple

from cardsbot.base.errors import InputError
from cardsbot.base.options import split_name
from cardsbot.plots.results import Results, Row, seats_of
from cardsbot.sims.setups import is_setting


class Series(NamedTuple):
    """Rows that differ only in one thing. A pairing that lacks the option has the value None."""

    label: str
    rows: list[int]
    values: list[object]


def varied(batch: Results) -> list[str]:
    """The swept settings, and each `agent@option` that has several values."""
    options: dict[str, set[str]] = {}
    for row in batch.rows:
        for name, settings in map(split_name, seats_of(row["pair"])):
            for option, _, value in (each.partition("=") for each in settings):
                options.setdefault(f"{name}@{option.strip()}", set()).add(value.strip())
    settings = [key for key in batch.swept if len({row[key] for row in batch.rows}) > 1]
    return [*settings, *(key for key, values in options.items() if len(values) > 1)]


def series_of(batch: Results, over: str | None) -> tuple[str, list[Series]]:
    """Return the full name of what varies, by default the first thing that does, and the lines."""
    choices = varied(batch)
    asked = over and over.strip().replace("-", "_").lower()
    named = [
        key
        for key in choices
        if asked in (None, key.replace("-", "_").lower())
        or (asked not in choices and asked == key.rpartition("@")[2].lower())
    ]
    if not named:
        remedy = f"choose from {', '.join(choices)}" if choices else "run `simulate` with --sweep"
        raise InputError(f"these results do not vary {over or 'any setting or option'}; {remedy}")
    keys = named if over else named[:1]
    groups: dict[tuple[str, str, str], list[tuple[int, object]]] = {}
    for index, row in enumerate(batch.rows):
        short, full, value = _without(row, keys)
        groups.setdefault((short, full, batch.settings(row, keys[0])), []).append((index, value))
    uses = Counter((short, settings) for short, _, settings in groups)
    return keys[0] if len(keys) == 1 else keys[0].rpartition("@")[2], [
        Series(
            batch.label(short if uses[short, settings] == 1 else full, settings),
            [index for index, _ in points],
            [value for _, value in points],
        )
        for (short, full, settings), points in groups.items()
    ]


def _without(row: Row, keys: list[str]) -> tuple[str, str, object]:
    """A pair's name without the option, its name with x for the value, and the value."""
    if is_setting(keys[0]):
        return row["pair"], row["pair"], row[keys[0]]
    short, full, found = [], [], None
    for name, settings in map(split_name, seats_of(row["pair"])):
        kept, marked = [name], [name]
        for setting in settings:
            option, _, value = (part.strip() for part in setting.partition("="))
            if f"{name}@{option}" in keys and found in (None, value):
                found = value
                marked.append(f"{option}=x")
            else:
                kept.append(setting)
                marked.append(setting)
        short.append("@".join(kept))
        full.append("@".join(marked))
    return ",".join(short), ",".join(full), found


def number(value: object) -> float:
    """A value's place on an axis of numbers, or NaN."""
    try:
        return float(str(value))
    except ValueError:
        return math.nan
