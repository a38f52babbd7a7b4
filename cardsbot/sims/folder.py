"""Writing a folder of results, so that a run may be killed at any moment.

The tables only grow. `run.json` is replaced whole, and says how much of each table is finished
and what its checksum is. Whatever lies beyond that is cut off when the run goes on.
"""

import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from time import perf_counter
from typing import Any, BinaryIO

from cardsbot.base.errors import InputError
from cardsbot.base.files import (
    CALLS,
    GAMES,
    RUN,
    SAMPLE,
    SETUPS,
    TEXTS,
    TURNS,
    TYPED,
    check_writable,
    locked,
    read_text,
    replacing,
)

FORMAT = 3
TABLES = GAMES, TURNS, TEXTS, SAMPLE
DIALOGUES = "dialogues.html"
TEXT_COLUMNS = ("pair", "task", "board", "meanings", "talk")
ANEW = "name a new folder, or add --force to replace the results in it"

_MAX_CHARACTERS = 500_000_000
_DRAFT = re.compile(r"\.[0-9a-f]{32}\.tmp")
_NEEDED = {"pairs": list, "played": int, "complete": bool, "files": dict, "exact": dict}


def read_json(path: Path) -> Any:
    """Read a JSON file, or raise an `InputError` that names it."""
    text = read_text(path, _MAX_CHARACTERS)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None


def read_run(folder: Path) -> dict[str, Any]:
    """Return a folder's `run.json`."""
    if not (folder / RUN).exists():
        raise InputError(f"{folder}: has no {RUN}; name a folder that --out has written")
    run = read_json(folder / RUN)
    version = run.get("format") if isinstance(run, dict) else None
    if type(version) is int and version > FORMAT:
        raise InputError(f"{folder / RUN}: has format {version}; it needs a newer cardsbot")
    if version not in (2, FORMAT) or not _is_whole(run):
        raise InputError(f"{folder / RUN}: is not the record of a run, or is damaged")
    return run


def _is_whole(run: dict[str, Any]) -> bool:
    if "seed" not in run or any(type(run.get(key)) is not kind for key, kind in _NEEDED.items()):
        return False
    counts = run.get("counts", None if run["played"] else [])
    # Saved games have a count for each pairing, and a batch has one for each setup.
    counts = list(counts.values()) if isinstance(counts, dict) else counts
    lengths = [
        each[0] if isinstance(each, list) and each else None for each in run["files"].values()
    ]
    return (
        isinstance(counts, list)
        and (bool(counts and run["pairs"]) or not run["played"])
        and all(type(each) is int and each >= 0 for each in (run["played"], *counts, *lengths))
        and all(isinstance(pair, str) for pair in run["pairs"])
        and isinstance(run.get("sweep", {}), dict)
    )


class Folder:
    """A folder that this process alone may write to. See `claim`.

    Attributes:
        path: Where it is.
        run: What `run.json` says, or will at the next save.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.run: dict[str, Any] = {}
        self._files: dict[str, BinaryIO] = {}
        self._stack = ExitStack()
        self._headers: Mapping[str, bytes] = {}
        self._setups: object = None
        self._saved, self._save_at = True, 0.0

    def earlier(self) -> dict[str, Any] | None:
        """The record of the results that are here, or None if there is nothing to lose."""
        if not _entries(self.path):
            return None
        run = read_run(self.path)
        return run if run.get("played") != 0 or (self.path / CALLS).exists() else None

    def begin(self, run: dict[str, Any], headers: Mapping[str, bytes], setups: object) -> None:
        """Start anew. What is here stays until there is a game to put in its place.

        Args:
            run: The settings, for `run.json`.
            headers: The first line of each table.
            setups: The content of `setups.json`.
        """
        for name in (RUN, SETUPS, *headers):
            if (path := self.path / name).exists() and not path.is_file():
                raise InputError(f"{path}: cannot be written: it is a folder, or no ordinary file")
        self._check_texts_are_ours(headers)
        for name in {CALLS, DIALOGUES} - self._listed() if run.get("models") else ():
            if os.path.lexists(self.path / name):
                raise InputError(f"{self.path / name}: is not a run's, and is never replaced")
        files = {name: [0, 0] for name in headers}
        self.run = {**run, "played": 0, "complete": False, "files": files}
        self._headers, self._setups = headers, setups

    def resume(self, run: dict[str, Any], headers: Mapping[str, bytes], remedy: str = ANEW) -> None:
        """Go on with an earlier run, if its tables are as it left them.

        A table that its format lacked is begun, and the folder then has the present format.
        """
        files = {name: run["files"].get(name, [0, 0]) for name in headers}
        for name, (size, _) in files.items():
            if (size or name == GAMES) and not self._is_intact(name, run):
                raise InputError(
                    f"{self.path / name}: has been changed or removed since it was written; "
                    f"put it back, or {remedy}"
                )
        self._check_texts_are_ours(headers)
        self.run = {**run, "format": FORMAT, "files": files}
        self._headers, self._setups = headers, None

    def add(self, games: int, rows: Mapping[str, bytes], **notes: object) -> None:
        """Append games' rows, with notes for `run.json`. A run is complete at its `total`."""
        with _writing(self.path):
            if not self._files:
                self._open()
            self._append(games, rows, **notes)
            if perf_counter() >= self._save_at or self.run["complete"]:
                self._save()

    def open(self) -> None:
        """Put this run in the place of any other now, before it has a game."""
        self.add(0, dict.fromkeys(self.run["files"], b""))

    def save(self) -> None:
        """Bring `run.json` up to date now."""
        with _writing(self.path):
            if not self._saved:
                self._save()

    def close(self) -> None:
        """Keep every game that was added whole."""
        with _writing(self.path), self._stack:
            self.save()
            for name, file in self._files.items():
                file.truncate(self.run["files"][name][0])

    def _is_intact(self, name: str, run: Mapping[str, Any]) -> bool:
        try:
            left, expected = run["files"][name]
            with (self.path / name).open("rb") as file:
                checksum = 0
                while left > 0 and (block := file.read(min(left, 2**20))):
                    left, checksum = left - len(block), zlib.crc32(block, checksum)
                return (left, checksum) == (0, expected) and not (run["complete"] and file.read(1))
        except (OSError, TypeError, ValueError):
            return False

    def _listed(self) -> set[str]:
        """The tables and other files of the run that is on disk."""
        with suppress(InputError):
            run = read_run(self.path)
            of_models = {CALLS, DIALOGUES} if run.get("models") else set()
            return set(TABLES).intersection(run["files"]) | of_models
        return set()

    def _check_texts_are_ours(self, headers: Mapping[str, bytes]) -> None:
        if TEXTS in headers and (self.path / TEXTS).exists() and TEXTS not in self._listed():
            raise InputError(f"{self.path / TEXTS}: is not a run's, and is never replaced; move it")

    def _open(self) -> None:
        resumed = {CALLS, DIALOGUES} if self._setups is None else set()
        for name in self._listed() - self.run["files"].keys() - resumed:
            (self.path / name).unlink(missing_ok=True)
        # Until the tables are whole again, the record must say that they may have a loose end.
        self.run = {**self.run, "complete": False}
        self._save()
        headers = {}
        for name, (size, _) in self.run["files"].items():
            if not size:
                (self.path / name).unlink(missing_ok=True)
            self._files[name] = self._stack.enter_context((self.path / name).open("ab"))
            self._files[name].truncate(size)
            headers[name] = b"" if size else self._headers[name]
        if self._setups is not None:
            self._replace(SETUPS, json.dumps(self._setups))
        self._append(0, headers)
        self._save_at = 0.0

    def _append(self, games: int, rows: Mapping[str, bytes], **notes: object) -> None:
        files = {}
        for name, (size, checksum) in self.run["files"].items():
            self._files[name].write(rows[name])
            self._files[name].flush()
            files[name] = [size + len(rows[name]), zlib.crc32(rows[name], checksum)]
        self._saved = False
        run = {**self.run, **notes, "played": self.run["played"] + games, "files": files}
        self.run = {**run, "complete": run["played"] == run.get("total")}

    def _save(self) -> None:
        """Record what is finished: often, but in no more than about a tenth of the time."""
        began = perf_counter()
        for file in self._files.values():
            os.fsync(file.fileno())
        self._replace(RUN, json.dumps(self.run, indent=2))
        ended = perf_counter()
        self._saved, self._save_at = True, ended + min(max(10 * (ended - began), 0.05), 5)

    def _replace(self, name: str, text: str) -> None:
        with replacing(self.path / name) as file:
            file.write(f"{text}\n".encode())
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def claim(path: Path, force: bool = False, remedy: str = ANEW) -> Iterator[Folder]:
    """Yield a folder under a lock, and keep what was added to it however the block ends.

    Args:
        path: The folder, which is made if need be.
        force: Whether it may hold other files and no run.
        remedy: What an error tells the user to do.

    Raises:
        InputError: It cannot be written, holds something else, or another run has it.
    """
    if os.path.lexists(path) and not path.is_dir():
        raise InputError(f"{path}: is not a folder; name a new folder for the results")
    check_writable(next(each for each in (path, *path.parents) if os.path.lexists(each)), path)
    with _writing(path):
        path.mkdir(parents=True, exist_ok=True)
        if not force and (entries := _entries(path)) and RUN not in entries:
            raise InputError(f"{path}: already exists and is not empty; {remedy}")
    with locked(path), closing(Folder(path)) as folder:
        for entry in path.iterdir():
            if _DRAFT.fullmatch(entry.name):
                entry.unlink()
        yield folder


def has_saved_games(path: Path) -> bool:
    """Whether a folder holds games from `save_records`, which may be people's.

    Any one sign of them counts, since they must be kept even if the folder is damaged.
    """
    with suppress(InputError, OSError):
        if (run := read_run(path)).get("seed") is None and run["played"]:
            return True
    with suppress(OSError), (path / GAMES).open("rb") as file:
        if re.search(rb"(?i)\bfinished\b", file.readline(10_000)):
            return True
    return os.path.lexists(path / TYPED)


def _entries(path: Path) -> set[str]:
    names = {entry.name for entry in path.iterdir()}
    return {name for name in names if not (name.startswith(".lock") or _DRAFT.fullmatch(name))}


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
