"""A study's data: a log of events in one SQLite file, to which nothing is ever done but adding.

An event has a kind, a subject (the number of a participant or of a game), and a JSON object.

- "study": settings, such as the token, the seed and the design. Later values replace earlier ones.
- "participant" and "game": the fields of a `Participant` or a `GameEntry` that have changed.
- "play": something that happened in a game; `LiveGame.apply` lists these.
"""

import asyncio
import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cardsbot.base.errors import InputError
from cardsbot.base.files import STUDY_DATABASE

FILE, FORMAT = STUDY_DATABASE, 1
_APPLICATION = int.from_bytes(b"Card")
_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    number INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL,
    subject INTEGER NOT NULL, data TEXT NOT NULL
);
CREATE INDEX by_subject ON events (kind, subject);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# A whole batch is one statement, so it is one transaction, and gives up the GIL only once.
_INSERT = """
INSERT INTO events (time, kind, subject, data)
SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]'),
    json_extract(value, '$[3]')
FROM json_each(?)
"""


class Store:
    """Reads a study's events, and adds to them in batches that are synced to the disk.

    Args:
        folder: The study's folder.
        writable: Whether to add events, and make the file if it is not there. Otherwise all that
            is read is of one moment, even while a server is adding more.

    Raises:
        InputError: If the folder has no store, or one that is damaged or of a later format.
    """

    def __init__(self, folder: Path, writable: bool = False) -> None:
        self.path = folder / FILE
        if not writable and not self.path.is_file():
            raise InputError(f"{folder}: has no {FILE}; name the folder that cardsbot serve wrote")
        self._events: list[tuple[float, str, int, str]] = []
        self._callbacks: list[Callable[[], None]] = []
        self._pending = asyncio.Event()
        with self._errors():
            if writable:
                self.path.touch(0o600)
            self._db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            try:
                self._open(writable)
            except BaseException:
                self._db.close()
                raise

    def _open(self, writable: bool) -> None:
        db = self._db
        if writable and not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            db.executescript(_SCHEMA)
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise InputError(f"{self.path}: is not the data of a study")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise InputError(
                f"{self.path}: has format {version}, and this cardsbot reads format {FORMAT}; "
                "upgrade cardsbot"
            )
        if writable:
            db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        else:
            db.execute("BEGIN")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, json.JSONDecodeError) as error:
            raise InputError(f"{self.path}: cannot be used: {error}") from None

    def close(self) -> None:
        """Close the file. Events that have not been written were never acknowledged."""
        self._db.close()

    def read(self, kind: str, subject: int | None = None) -> list[tuple[int, dict[str, Any]]]:
        """Return the subject and the data of the events of a kind, or of one subject, in order."""
        which = "" if subject is None else "AND subject = :subject"
        query = f"SELECT subject, data FROM events WHERE kind = :kind {which} ORDER BY number"
        with self._errors():
            rows = self._db.execute(query, {"kind": kind, "subject": subject})
            return [(number, json.loads(data)) for number, data in rows]

    def add(self, kind: str, subject: int, data: Mapping[str, Any]) -> None:
        """Queue an event. Those added with no `await` between them are stored all or none."""
        self._events.append((time.time(), kind, subject, json.dumps(data)))
        self._pending.set()

    def then(self, callback: Callable[[], None]) -> None:
        """Call a function once every event added so far is on the disk. Calls keep their order."""
        self._callbacks.append(callback)
        self._pending.set()

    async def synced(self) -> None:
        """Wait until every event added so far is on the disk."""
        done = asyncio.Event()
        self.then(done.set)
        await done.wait()

    def flush(self) -> None:
        """Write the queued events now. This is for when `keep_writing` is not running."""
        events, self._events = self._events, []
        self._write(json.dumps(events))

    async def keep_writing(self) -> None:
        """Write the queued events from another thread, a batch at a time, until cancelled.

        Raises:
            InputError: If they cannot be written, as on a full disk.
        """
        loop = asyncio.get_running_loop()
        with ThreadPoolExecutor(1, "store") as writer:
            while await self._pending.wait():
                self._pending.clear()
                events, callbacks = self._events, self._callbacks
                self._events, self._callbacks = [], []
                if events:
                    await loop.run_in_executor(writer, self._write, json.dumps(events))
                for callback in callbacks:
                    callback()

    def _write(self, batch: str) -> None:
        with self._errors():
            self._db.execute(_INSERT, (batch,))
