"""Whole games in a folder of results: replaying them, and saving those that a person played."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from numbers import Integral
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from cardsbot.agents.loop import LOG_ACTION, make_log
from cardsbot.base.errors import InputError, note, whole_number
from cardsbot.base.files import GAMES, TURNS, FilePath
from cardsbot.game import Record
from cardsbot.game.metrics import Metric
from cardsbot.game.record import Texts
from cardsbot.sims.folder import claim, read_run
from cardsbot.sims.pairing import distinct
from cardsbot.sims.results import check_turns, choose_setups, read_texts
from cardsbot.sims.resuming import check_same, describe
from cardsbot.sims.setups import Setup, are_alike, label_of, setup_of, stored
from cardsbot.sims.tables import Played, Schema, line_of


class StoredGame(NamedTuple):
    """A game from a folder: its pairing's name, its number, and any settings that were swept."""

    pair: str
    number: int
    record: Record
    swept: dict[str, Any]


def load_records(
    folder: FilePath,
    pair: str | None = None,
    games: int | Iterable[int] | None = None,
    **swept: object,
) -> Iterator[StoredGame]:
    """Replay the games of a folder that has turns, one at a time, from the folder alone.

    Args:
        folder: One that `simulate` or `save_records` wrote.
        pair: The name of the one pairing that is wanted.
        games: The number, or numbers, of the games that are wanted. They are found by bisection.
        swept: Of a sweep, the settings that are wanted, as in `noise=0.1`. A task of your own
            that is not registered must be given, as in `task="my_file.py:MyTask"`.

    Returns:
        The games in the folder's order, each with its texts.

    Raises:
        InputError: The folder lacks these games, or one does not replay as it was played.
    """
    path = Path(folder)
    run = read_run(path)
    check_turns(path, run)
    if pair is not None and pair not in run["pairs"]:
        raise InputError(f"{path}: has no pairing {pair!r}; choose from {'; '.join(run['pairs'])}")
    setups, chosen = choose_setups(path, swept)
    parts, games_wanted = _parts(path, run, setups), {setup.game for setup in chosen}
    wanted = [
        part for part in parts if pair in (None, part.pair) and part.setup.game in games_wanted
    ]
    numbers: Any = [games] if isinstance(games, Integral) else games
    if numbers is not None:
        last = max((part.count for part in wanted), default=0) - 1
        if last < 0:
            raise InputError(f"{path}: has no finished games of {pair or 'any pair'} yet")
        numbers = [whole_number(f"{path}: a game's number", each, 0, last) for each in numbers]
    return _replays(path, run, parts, wanted, numbers)


def save_records(folder: FilePath, pair_name: str, records: Iterable[Record]) -> range:
    """Write games to a new folder, or add them to one that this wrote. Nothing replaces them.

    Args:
        folder: Where to write.
        pair_name: Who played, such as "human,dialog".
        records: Games of one `Game`, with their texts. One that was left unfinished is marked so
            in the column `finished`.

    Returns:
        The numbers that they were given.

    Raises:
        InputError: The folder has other games, or cannot be written.
    """
    records = list(records)
    if not isinstance(pair_name, str) or not pair_name.strip():
        raise InputError(f"a pairing needs a name, such as 'human,dialog', not {pair_name!r}")
    [name] = distinct([pair_name])
    if not records or not all(isinstance(record, Record) for record in records):
        raise InputError("there is nothing to save; give a list of one Record or more")
    if not are_alike({record.game for record in records}):
        raise InputError("these records are of different games; save each in a folder of its own")
    game = records[0].game
    setup = setup_of(game, None)
    schema, remedy = Schema.of([game], turns=True)._replace(texts=True), "name a new folder"
    headers = schema.headers(game, [], "finished")
    with claim(Path(folder), remedy=remedy) as place:
        run = {**describe([setup], schema), "exact": {}, "pairs": []}
        counts: dict[str, int] = {}
        if earlier := place.earlier():
            check_same(place, earlier, run, [setup], headers[GAMES], remedy)
            place.resume(earlier, headers, remedy)
            counts = dict(earlier["counts"])
        else:
            place.begin(run, headers, [stored(setup)])
        first = counts.get(name, 0)
        counts[name] = first + len(records)
        played = _as_arrays(records, first)
        try:
            columns = schema.games(played)
        except InputError as error:  # A faulty metric must not cost a person's game.
            note(f"{error}; the game is saved without its metrics")
            blank = tuple(Metric(metric.name) for metric in schema.metrics)
            columns = schema._replace(metrics=blank).games(played)
        columns["finished"] = np.array([each.over for each in records])
        rows = schema.rows([name], played, columns)
        place.add(len(records), rows, pairs=list(counts), counts=counts, total=sum(counts.values()))
    return range(first, counts[name])


def _as_arrays(records: Sequence[Record], first: int) -> Played:
    log = make_log(sum(len(record.actions) for record in records))
    log[..., :LOG_ACTION] = np.concatenate([each.states[:-1, :2, :LOG_ACTION] for each in records])
    log[..., LOG_ACTION] = np.reshape([turn for each in records for turn in each.actions], (-1, 2))
    return Played(
        records[0].game,
        np.arange(first, first + len(records)),
        np.array([record.row for record in records]),
        np.array([record.outcome for record in records]),
        log,
        [(row, *at, text) for row, each in enumerate(records) for at, text in each.texts.items()],
    )


class _Part(NamedTuple):
    """A pairing in a setup: the rows that begin with the same cells."""

    pair: str
    setup: Setup
    count: int  # type: ignore[assignment]
    prefix: bytes


def _parts(folder: Path, run: Mapping[str, Any], setups: Sequence[Setup]) -> list[_Part]:
    parts, left = [], run["played"]
    for index, setup in enumerate(setups):
        for pair in run["pairs"]:
            try:
                count = min(left, run["counts"][pair if run["seed"] is None else index])
            except (KeyError, IndexError, TypeError):
                raise InputError(f"{folder}: its run.json is damaged") from None
            parts.append(_Part(pair, setup, count, line_of([pair, *setup.swept.values()])))
            left -= count
    return parts


def _replays(
    folder: Path,
    run: Mapping[str, Any],
    parts: Sequence[_Part],
    wanted: Sequence[_Part],
    numbers: Sequence[int] | None,
) -> Iterator[StoredGame]:
    texts = _texts(folder, run, wanted, numbers)
    with ExitStack() as stack:
        try:
            files = {
                name: stack.enter_context((folder / name).open("rb")) for name in (GAMES, TURNS)
            }
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
        games, turns = (_Table(file, name, run, parts) for name, file in files.items())
        for part in wanted:
            for number in range(part.count) if numbers is None else numbers:
                if number >= part.count:
                    continue
                try:
                    record = _replay(
                        part, number, games, turns, texts.get((part.prefix, number), {})
                    )
                except (KeyError, IndexError, ValueError, OverflowError):
                    raise InputError(
                        f"{folder}: game {number} of {label_of(part.pair, part.setup.swept)} does "
                        f"not replay as it was played; a table or the task has been changed"
                    ) from None
                yield StoredGame(part.pair, number, record, part.setup.swept)


def _texts(
    folder: Path, run: Mapping[str, Any], wanted: Sequence[_Part], numbers: Sequence[int] | None
) -> Mapping[tuple[bytes, int], Texts]:
    """The texts of the games that are wanted, by their part's prefix and their number."""
    texts = defaultdict[tuple[bytes, int], Texts](dict)
    prefixes = {(part.pair, *map(str, part.setup.swept.values())): part.prefix for part in wanted}
    games = None if numbers is None else set(numbers)
    for labels, game, turn, seat, text in read_texts(folder, run):
        if (prefix := prefixes.get(tuple(labels))) and (games is None or game in games):
            texts[prefix, game][turn, seat] = text
    return texts


def _replay(part: _Part, number: int, games: "_Table", turns: "_Table", texts: Texts) -> Record:
    game, [row] = part.setup.game, games.rows(part, number, 1)
    lines = turns.rows(part, number, int(row.get("turns", row["moves"])))
    actions = [(int(line["action_0"]), int(line["action_1"])) for line in lines]
    key = int(lines[0].get("noise_key", 0)) if lines else 0
    record = Record(game, [int(row[name]) for name in game.deal_columns], actions, key, texts)
    outcome = [
        row["won"].lower() == b"true",
        *(int(row[name]) for name in game.outcome_columns[1:]),
    ]
    places = [[int(line["place_0"]), int(line["place_1"])] for line in lines]
    if (record.outcome[: len(outcome)].tolist(), record.states[:-1, :2, 0].tolist()) != (
        outcome,
        places,
    ):
        raise ValueError
    return record


class _Table:
    """Finds a game's rows in a file, without reading the rest."""

    def __init__(
        self, file: BinaryIO, name: str, run: Mapping[str, Any], parts: Sequence[_Part]
    ) -> None:
        header = file.readline().decode("utf-8-sig", "replace").strip().split(",")
        self._names = header[1 + len(parts[0].setup.swept) :]
        self._file, self._top = file, file.tell()
        self._end = file.seek(0, 2) if run["complete"] else run["files"][name][0]
        self._ranks = {part.prefix: rank for rank, part in enumerate(parts)}
        self._in_order, self._next = run["seed"] is not None, self._top
        self._index: dict[tuple[int, int], int] = {}

    def rows(self, part: _Part, number: int, count: int) -> list[dict[str, bytes]]:
        key = self._ranks[part.prefix], number
        if count and self._key_after(self._next - 1) != key:
            self._next = self._find(key)
        self._file.seek(self._next)
        lines = list(itertools.islice(self._file, count))
        self._next = self._file.tell()
        if [self._key(line) for line in lines] != [key] * count:
            raise ValueError
        cells = (line.rstrip()[len(part.prefix) + 1 :].split(b",") for line in lines)
        return [dict(zip(self._names, each, strict=True)) for each in cells]

    def _find(self, key: tuple[int, int]) -> int:
        if self._in_order:  # The first byte after whose line the next has this key is a line's end.
            at = bisect.bisect_left(range(self._end), key, self._top - 1, key=self._key_after)
            self._file.seek(at)
            return at + len(self._file.readline())
        if not self._index:  # Saved games of several pairings come in any order.
            at = self._file.seek(self._top)
            while at < self._end and (line := self._file.readline()):
                self._index.setdefault(self._key(line), at)
                at += len(line)
        return self._index[key]

    def _key_after(self, at: int) -> tuple[int, int]:
        """The key of the line after the one that a byte is in."""
        self._file.seek(max(at, 0))
        if at + len(self._file.readline()) >= self._end:
            return len(self._ranks), 0
        return self._key(self._file.readline())

    def _key(self, line: bytes) -> tuple[int, int]:
        prefix, number, *_ = line.rsplit(b",", len(self._names))
        return self._ranks[prefix], int(number)
