"""A study's data as results, transcripts and tables, in which no platform's id appears."""

import csv
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, make_folder, writing_folder
from cardsbot.base.tables import as_cell
from cardsbot.corpus.export import TURN, export_games, transcript_rows
from cardsbot.corpus.transcript import AGENTS, CHAT, CLOSE, COMPLETE, SERVER
from cardsbot.corpus.transcript_file import Row
from cardsbot.game import Record
from cardsbot.game.task import game_from_json
from cardsbot.sims.records import save_records
from cardsbot.study.config import PRACTICE
from cardsbot.study.live_game import LiveGame
from cardsbot.study.platforms import OTHER_IDS
from cardsbot.study.roster import GameEntry, Roster
from cardsbot.study.store import Store
from cardsbot.viewer.autosave import PERSON

PRIVATE = "private"
"""The folder of the one file that has the platforms' ids."""
UNSENT = "CHAT_NOT_SENT"
"""A transcript's action for a text that fixed talk had no message for."""
_SHORTEST_ID = 6
"""A shorter id, such as "7" or "left", is not looked for in what people typed."""
_RECORDS_AT_ONCE = 200
_PLAYER_COLUMNS = (
    *("participant", "condition", "round", "task", "talk", "seat", "partner", "ending", "won"),
    *("steps", "actions", "messages", "seconds", "parallel_turns", "restarts", "started"),
    *("transcript", "results", "pair", "game"),
)
_CHAT_COLUMNS = ("transcript", "condition", "round", "seconds", "seat", "speaker", "sent", "text")
Table = Iterable[Sequence[Any]]


def export_study(folder: FilePath, out: FilePath) -> dict[str, int]:
    """Write all the data of a study, which may still be running. Practice rounds are left out.

    It writes these files, in which a cell that a spreadsheet would run as a formula begins with an
    apostrophe:

    - `results/TASK_TALK/`: a folder of results for each distinct game. Pairings are named like
      "human,pragmatic", with the condition in brackets for a fallback, or if two conditions would
      share the name.
    - `transcripts/`: each game in the corpus's format, in real milliseconds, with every text as
      typed. A text that fixed talk could not send is a `CHAT_NOT_SENT` row.
    - `players.csv`: a row for each seat of each game, with its condition, round, partner, ending,
      steps, actions, messages and seconds, and where its transcript and results are.
    - `chat.csv`: every text, with its speaker and time.
    - `participants.csv`, `survey.csv`: each participant's condition, ending and wait; and their
      answers.
    - `private/payment.csv`: the only file with the platforms' ids, beside each ending, code and
      time taken. Elsewhere an id of six characters or more is replaced by a name such as P0001,
      even where somebody typed it.

    Each player has the limit on turns to themselves, so where `max_moves` counts turns the stored
    game has twice as many. In the six-card task each has their steps, and half of the turns. A
    round is lost when its time is up, or when either player has used their turns, and its record is
    then filled with idle turns up to the limit. A game that somebody left is marked as not
    `finished`. On regions, an idle turn is not a search.

    Args:
        folder: The one that `serve` wrote. A task of one's own must have been registered.
        out: A new or empty folder. It appears only once it is whole.

    Returns:
        How many games each folder of results has, by its path within `out`.

    Raises:
        InputError: If the folder has no study, or `out` has files or cannot be written.
    """
    target = Path(out).absolute()
    if os.path.lexists(target) and not (target.is_dir() and not any(target.iterdir())):
        raise InputError(f"{out}: already exists; name a new folder")
    with closing(Store(Path(folder))) as store, writing_folder(target, out) as draft:
        make_folder(draft / PRIVATE)
        counts = _Export(store, draft).write()
        if target.exists():
            target.rmdir()
    return counts


def write_table(file: TextIO, rows: Table) -> None:
    """Write CSV in which no cell is a formula."""
    cells = ([as_cell(each) if isinstance(each, str) else each for each in row] for row in rows)
    csv.writer(file).writerows(cells)


def payment_rows(roster: Roster) -> Iterator[Sequence[Any]]:
    """Yield a header, and each participant's ids, ending and time taken."""
    yield ("participant", "platform", "id", *OTHER_IDS, "ending", "code", "joined", "minutes")
    for each in roster.participants.values():
        ids = (each.link.get(name, "") for name in OTHER_IDS)
        minutes = round((each.since - each.joined) / 60, 1)
        ending, joined = each.ending or "unfinished", _date(each.joined)
        yield (each.name, each.platform, each.platform_id, *ids, ending, each.code, joined, minutes)


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _redactor(roster: Roster) -> Callable[[str], str]:
    """Return a function that replaces each id in a text by its participant's name."""
    names = {
        given.lower(): each.name
        for each in roster.participants.values()
        for given in (each.platform_id, *map(each.link.get, ("SESSION_ID", "assignmentId")))
        if given and len(given) >= _SHORTEST_ID
    }
    lengths = sorted({len(given) for given in names}, reverse=True)
    starts = {given[:_SHORTEST_ID] for given in names}

    def redact(text: str) -> str:
        pieces, at, text = [], 0, text.encode(errors="replace").decode()
        while at < len(text):
            piece, size = text[at], 1
            if text[at : at + _SHORTEST_ID].lower() in starts:
                found = (n for n in lengths if text[at : at + n].lower() in names)
                if length := next(found, 0):
                    piece, size = names[text[at : at + length].lower()], length
            pieces.append(piece)
            at += size
        return "".join(pieces)

    return redact


class _Export:
    """Replays the games one at a time, and writes each kind of file."""

    def __init__(self, store: Store, out: Path) -> None:
        self._store, self._out, self._roster = store, out, Roster(store)
        settings = self._roster.settings
        self._entries = [each for each in self._roster.games.values() if each.round != PRACTICE]
        played = {each.setup for each in self._entries}
        self._games = {key: game_from_json(settings["games"][key]) for key in played}
        self._redact, self._folders = _redactor(self._roster), self._name_folders()
        self._players: list[Sequence[Any]] = [_PLAYER_COLUMNS]
        self._chat: list[Sequence[Any]] = [_CHAT_COLUMNS]
        self._records = defaultdict[tuple[str, str], list[Record]](list)
        self._counts = Counter[tuple[str, str]]()

    def _name_folders(self) -> dict[str, str]:
        """Name a folder of results for each game of the design, in the design's order."""
        settings, folders, seen = self._roster.settings, dict[str, str](), Counter[str]()
        for key, *_ in (each for rounds in settings["conditions"].values() for each in rounds):
            if key not in folders:
                stored = settings["games"][key]
                seen[name := f"{stored['task']}_{stored.get('talk', 'fixed')}"] += 1
                folders[key] = f"results/{name}" + (f"_{seen[name]}" if seen[name] > 1 else "")
        return folders

    def write(self) -> dict[str, int]:
        """Write everything, and return the number of games in each folder of results."""
        if self._entries:
            export_games(self._transcripts(), self._out)
        for key in list(self._records):
            self._save(key)
        everybody, questions = self._roster.participants.values(), self._roster.settings["survey"]
        people = [
            ("participant", "platform", "condition", "fallback", "ending", "waited_seconds"),
            *(
                (p.name, p.platform, p.condition, p.fallback, p.ending, round(p.waited, 1))
                for p in everybody
            ),
        ]
        survey = [
            ("participant", "condition", *questions),
            *(
                (p.name, p.condition, *(self._redact(p.answers[name]) for name in questions))
                for p in everybody
                if p.answers is not None
            ),
        ]
        tables: Mapping[str, Table] = {
            "participants.csv": people,
            "players.csv": self._players,
            "chat.csv": self._chat,
            "survey.csv": survey,
            f"{PRIVATE}/payment.csv": payment_rows(self._roster),
        }
        (self._out / PRIVATE).chmod(0o700)
        for name, rows in tables.items():
            with (self._out / name).open("w", encoding="utf-8-sig", newline="") as file:
                write_table(file, rows)
        totals = Counter[str]()
        for (folder, _), count in self._counts.items():
            totals[folder] += count
        return dict(sorted(totals.items()))

    def _transcripts(self) -> Iterator[list[Row]]:
        for number, entry in enumerate(self._entries, 1):
            live = LiveGame(self._games[entry.setup], entry.row)
            for _, event in self._store.read("play", entry.number):
                texts = {k: v for k in ("action", "text") if isinstance(v := event.get(k), str)}
                live.apply(event | {key: self._redact(text) for key, text in texts.items()})
            record, people = live.record(), self._roster.participants
            names = [people[each].name if each else entry.agent for each in entry.players]
            self._add(entry, live, record, names, f"cards_{number:07}")
            yield _rows(live, record, names, f"{entry.condition}, round {entry.round + 1}")

    def _pair(self, entry: GameEntry) -> str:
        """Name a pairing by its seats, and by its condition if those leave any doubt."""
        people = [self._roster.participants.get(number) for number in entry.players]
        pair = ",".join(
            entry.agent if each is None else "scripted" if each.platform == "scripted" else PERSON
            for each in people
        )
        if any(each and each.fallback for each in people):
            return f"{pair} ({entry.condition} fallback)"
        design = self._roster.settings["conditions"]
        own = design[entry.condition][entry.round][:2]
        alike = sum(any(each[:2] == own for each in rounds) for rounds in design.values())
        return f"{pair} ({entry.condition})" if alike > 1 else pair

    def _add(
        self, entry: GameEntry, live: LiveGame, record: Record, names: list[str], transcript: str
    ) -> None:
        key, game = (self._folders[entry.setup], self._pair(entry)), live.game
        ending, round = live.ending or "unfinished", entry.round + 1
        for seat, name in enumerate(names):
            steps = len(live.story.trail(seat)) - 1
            messages = sum(said.seat == seat and said.sent for said in live.chat)
            self._players.append(
                (
                    *(name, entry.condition, round, game.task, game.talk, seat, names[1 - seat]),
                    *(ending, record.won, steps, live.actions[seat], messages, live.time / 1000),
                    *(max(live.actions), live.restarts, _date(entry.started)),
                    *(transcript, *key, self._counts[key]),
                )
            )
        self._chat += [
            (transcript, entry.condition, round, time / 1000, seat, names[seat], sent, text)
            for time, seat, text, sent in live.chat
        ]
        self._counts[key] += 1
        self._records[key].append(record)
        if len(self._records[key]) >= _RECORDS_AT_ONCE:
            self._save(key)

    def _save(self, key: tuple[str, str]) -> None:
        folder, pair = key
        save_records(self._out / folder, pair, self._records.pop(key))


def _rows(live: LiveGame, record: Record, names: list[str], label: str) -> list[Row]:
    """A game's transcript, with the real time of each turn, and the chat as it was typed."""
    rows = [row for row in transcript_rows(record, names, label) if row[2] != CHAT]
    ends = [row for row in rows if row[2] in (COMPLETE, CLOSE)]
    rows = rows[: -len(ends)]
    clock = [0, *live.times]
    times = np.interp([row[1] for row in rows], TURN * np.arange(len(clock)), clock)
    rows = [(row[0], int(time), *row[2:]) for row, time in zip(rows, np.ceil(times), strict=True)]
    rows += [(AGENTS[s.seat], s.time, CHAT if s.sent else UNSENT, s.text) for s in live.chat]
    rows.sort(key=lambda row: row[1])
    rows.append((AGENTS[SERVER], live.time, "GAME_ENDING", live.ending or "unfinished"))
    return rows + [(agent, live.time, action, contents) for agent, _, action, contents in ends]
