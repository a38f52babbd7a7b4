"""The tables of games, turns and texts: their columns, and writing them as CSV.

The writer of numbers is compiled, since pandas writes far fewer rows a second than bots play.
"""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cardsbot.agents.llm.calls import USAGE
from cardsbot.agents.loop import LOG_ACTION, NO_LOG, log_lines, make_outcomes
from cardsbot.base import files
from cardsbot.base.errors import InputError, real_number, users_error
from cardsbot.base.jit import helper, kernel
from cardsbot.base.tables import as_cell
from cardsbot.game import Game, Record, deals
from cardsbot.game.metrics import STANDARD_METRICS, Metric, own_metrics
from cardsbot.game.rules import KEY, TURNS
from cardsbot.sims.setups import SETTINGS

Columns = dict[str, np.ndarray]

TEXTS_HEADER = ("game", "turn", "seat", "text")
_RESERVED: tuple[str, ...] = (
    *SETTINGS,
    "pair",
    "game",
    "games",
    "weight",
    "finished",
    "exact",
    "paper",
    "maxims",
)
_RESERVED += USAGE
_COMMA, _NEWLINE, _MINUS, _ZERO = b",\n-0"
_WIDEST = 21


@dataclass
class Played:
    """Some finished games of one `Game`, as arrays.

    Attributes:
        game: What was played.
        numbers: `[games]` is each one's number.
        table: `[games, column]` is their table of deals.
        outcomes: `[games, field]`, with the fields of `cardsbot.game.rules`.
        log: `[turns, seat, field]` as in `cardsbot.agents.loop`, if it was kept.
        texts: The row, the turn, the seat and the words of each text that was typed.
        usage: For each game the counts of its calls to language models, if it could have any.
    """

    game: Game
    numbers: np.ndarray
    table: np.ndarray
    outcomes: np.ndarray
    log: np.ndarray = field(default_factory=lambda: NO_LOG)
    texts: Sequence[tuple[int, int, int, str]] = ()
    usage: Sequence[Mapping[str, int]] = ()

    @cached_property
    def records(self) -> list[Record]:
        """Each game whole. It needs the log."""
        texts: list[dict[tuple[int, int], str]] = [{} for _ in self.table]
        for row, turn, seat, text in self.texts:
            texts[row][turn, seat] = text
        games = np.split(self.log[..., LOG_ACTION], self.outcomes[:, TURNS].cumsum())
        return [
            Record(self.game, deal[:KEY], actions.tolist(), deal[KEY + 2], typed)
            for deal, actions, typed in zip(self.table.tolist(), games, texts, strict=False)
        ]


class Schema(NamedTuple):
    """Which of the optional tables and columns a run has. All its setups have the same.

    Attributes:
        derived: The standard metrics that need a column of their own.
        metrics: The task's own metrics.
        usage: Whether calls to language models are counted.
    """

    turns: bool
    texts: bool
    weight: bool
    noise_key: bool
    derived: tuple[str, ...]
    metrics: tuple[Metric, ...]
    usage: bool = False

    @classmethod
    def of(cls, games: Sequence[Game], turns: bool = False, weight: bool = False) -> "Schema":
        """The schema of a run on some games.

        Raises:
            InputError: The games' tasks have different columns.
        """
        kinds = {
            (game.deal_columns, game.outcome_columns, tuple(game.fields)[:LOG_ACTION], metrics)
            for game in games
            for metrics in [tuple(metric.name for metric in own_metrics(game, _RESERVED))]
        }
        if len(kinds) > 1:
            raise InputError("these tasks' results have different columns; run each by itself")
        return cls(
            turns=turns,
            texts=any(game.talk == "open" for game in games),
            weight=weight,
            noise_key=any(game.channel.noise for game in games),
            derived=tuple(
                m.name for m in STANDARD_METRICS if m.needed and any(map(m.needed, games))
            ),
            metrics=own_metrics(games[0]),
        )

    def games(self, played: Played) -> Columns:
        """The columns of `games.csv`, from `game` on."""
        game, columns = played.game, {"game": played.numbers}
        columns |= zip(game.deal_columns, played.table.T, strict=False)
        columns |= zip(game.outcome_columns, played.outcomes.T, strict=False)
        columns["won"] = columns["won"].astype(bool)
        for standard in STANDARD_METRICS:
            if standard.compute and standard.name in self.derived:
                columns[standard.name] = standard.compute(game, played.outcomes)
        for metric in self.metrics:
            games = zip(played.numbers.tolist(), played.records, strict=True)
            columns[metric.name] = np.array([_measured(metric, *each) for each in games], float)
        for name in USAGE if self.usage else ():
            counts = [each[name] for each in played.usage] or [0] * len(played.table)
            columns[name] = np.array(counts, np.int64)
        if self.weight:
            columns["weight"] = deals.deal_chances(game, played.table[:, deals.CARD])
        return columns

    def turns_of(self, played: Played) -> Columns:
        """The columns of `turns.csv`, from `game` on."""
        rows, turns = log_lines(played.outcomes[:, TURNS])
        columns = {"game": played.numbers[rows], "turn": turns}
        for index, name in enumerate([*list(played.game.fields)[:LOG_ACTION], "action"]):
            columns |= {f"{name}_{seat}": played.log[: len(rows), seat, index] for seat in range(2)}
        return columns | ({"noise_key": played.table[rows, KEY + 2]} if self.noise_key else {})

    def rows(self, labels: Sequence[object], played: Played, games: Columns) -> dict[str, bytes]:
        """What some games add to each table, given the pairing's labels and the games' columns."""
        prefix = line_of(labels)
        rows = {files.GAMES: csv_rows(prefix, games)}
        if self.turns:
            rows[files.TURNS] = csv_rows(prefix, self.turns_of(played))
        if self.texts:
            rows[files.TEXTS] = b"".join(
                line_of([*labels, played.numbers.item(row), *rest]) + b"\n"
                for row, *rest in sorted(played.texts)
            )
        return rows

    def headers(self, game: Game, swept: Sequence[str], *more: str) -> dict[str, bytes]:
        """Each table's first line. `more` are further columns of games."""
        nothing = Played(game, np.arange(0), deals.make_table(game, 0), make_outcomes(0))
        names = {files.GAMES: [*self.games(nothing), *more]}
        if self.turns:
            names[files.TURNS] = list(self.turns_of(nothing))
        if self.texts:
            names[files.TEXTS] = list(TEXTS_HEADER)
        return {file: line_of(["pair", *swept, *each]) + b"\n" for file, each in names.items()}


def _measured(metric: Metric, number: int, record: Record) -> float:
    where = f"the metric {metric.name}, in game {number}"
    try:
        value = metric.measure(record) if metric.measure and record.over else None
    except Exception as error:
        raise users_error(where, error) from error
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return math.nan
    value = float(value) if isinstance(value, bool | np.bool_) else value
    least, most = (0, 1) if metric.share else (-1e150, 1e150)
    return real_number(where, value, least=least, most=most)


def line_of(cells: Iterable[object]) -> bytes:
    """One row, without its line end. Text that a spreadsheet would run stays text."""
    text = io.StringIO(newline="")
    csv.writer(text).writerow(as_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue().removesuffix("\r\n").encode("utf-8", "surrogatepass")


def csv_rows(prefix: bytes, columns: Mapping[str, np.ndarray]) -> bytes:
    """Rows that all begin with the same cells. Values are as Python spells them, NaN empty."""
    count = len(next(iter(columns.values())))
    cells, spelled = np.empty((len(columns), count), np.int64), np.zeros(len(columns), bool)
    words, width = [prefix], len(prefix) + 1
    for index, column in enumerate(columns.values()):
        if column.dtype.kind in "iu":
            cells[index], width = column, width + _WIDEST
        else:
            values, which = np.unique(column, return_inverse=True)
            cells[index], spelled[index] = len(words) + which, True
            words += [b"" if math.isnan(each) else b"%r" % each for each in values.tolist()]
            width += 1 + max(map(len, words[1:]), default=0)
    bounds = np.cumsum([0, *map(len, words)])
    out = np.empty(count * width, np.uint8)
    size = _write(cells, spelled, np.frombuffer(b"".join(words), np.uint8), bounds, out)
    return out[:size].tobytes()


@kernel
def _write(
    cells: np.ndarray, spelled: np.ndarray, words: np.ndarray, bounds: np.ndarray, out: np.ndarray
) -> int:
    at = 0
    for row in range(cells.shape[1]):
        at = _copy(words, bounds[0], bounds[1], out, at)
        for column in range(len(cells)):
            out[at], value = _COMMA, cells[column, row]
            if spelled[column]:
                at = _copy(words, bounds[value], bounds[value + 1], out, at + 1)
            else:
                at = _digits(value, out, at + 1)
        out[at] = _NEWLINE
        at += 1
    return at


@helper
def _copy(words: np.ndarray, first: int, last: int, out: np.ndarray, at: int) -> int:
    for index in range(last - first):
        out[at + index] = words[first + index]
    return at + last - first


@helper
def _digits(value: int, out: np.ndarray, at: int) -> int:
    if value < 0:
        out[at], value = _MINUS, -value
        at += 1
    end, rest = at + 1, value // 10
    while rest:
        end, rest = end + 1, rest // 10
    for index in range(end - 1, at - 1, -1):
        out[index], value = _ZERO + value % 10, value // 10
    return end
