"""Reading users' text files, writing files so that nobody sees half of one, and locking folders."""

import errno
import os
import platform
import re
import shutil
import threading
import time
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from cardsbot.base.errors import InputError

FilePath = str | os.PathLike[str]

DAMAGED_ARCHIVE = (
    *(ValueError, TypeError, KeyError, EOFError, MemoryError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error),
)
"""What reading the arrays of a damaged `.npz` file may raise."""

_RETRY_SECONDS = (0.01, 0.03, 0.1, 0.3, 1, 1, 2, 2, 4)
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_LEASE_SECONDS = 120
RESULTS = RUN, SETUPS, GAMES, TURNS, TEXTS, SAMPLE, CALLS, TYPED = (
    *("run.json", "setups.json", "games.csv", "turns.csv"),
    *("texts.csv", "sample.jsonl", "calls.jsonl", "typed.csv"),
)
"""The files of a folder of results, which only its own run may write.

`CALLS` has a language model's calls, which are added as they are answered and never cut off.
`TYPED` is where format 2 has the words of a person who played.
"""
STUDY_DATABASE = "study.sqlite"


@contextmanager
def reading(path: FilePath) -> Iterator[TextIO]:
    """Yield a UTF-8 file, without any byte-order mark and with its line ends as newlines.

    Raises:
        InputError: If it cannot be read, or is not UTF-8.
    """
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8") from None


def read_text(path: FilePath, limit: int) -> str:
    """Return all of a text file, as `reading` decodes it.

    Raises:
        InputError: If it cannot be read, or has more than `limit` characters.
    """
    with reading(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path}: too large; the limit is {limit:,} characters")
    return text


def read_toml(path: FilePath, limit: int) -> tuple[dict[str, Any], list[str]]:
    """Return a TOML file's values, and its lines.

    Raises:
        InputError: As `read_text`, or if it is not TOML. The message quotes the line.
    """
    import tomllib

    lines = (text := read_text(path, limit)).split("\n")
    try:
        return tomllib.loads(text), lines
    except (ValueError, RecursionError) as error:
        if not (at := re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error))):
            raise InputError(f"{path}: not valid TOML: {error}") from None
        rest = lines[int(at[2]) - 1][int(at[3]) - 1 :]
        place = ascii(rest[:20]) if rest else "the end of the line"  # It shows a curly quote.
        raise InputError(f"{path}, line {at[2]}: not valid TOML: {at[1]}, at {place}") from None


def replace(source: Path, target: Path) -> None:
    """Rename a file or folder, over any file of that name.

    Windows refuses while another program, such as a virus scanner, has either open, so a refusal
    is tried again for ten seconds.

    Raises:
        OSError: If it still fails.
    """
    for pause in _RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


@contextmanager
def replacing(path: FilePath, precious: bool = True) -> Iterator[BinaryIO]:
    """Yield a new file that takes the place of `path` once it is whole.

    Args:
        path: The file to write or replace.
        precious: Whether to retry a refused renaming, and keep the finished file if that fails.

    Raises:
        OSError: If it cannot be written. The message names any finished file that was kept.
    """
    target = Path(path)
    draft = _draft_in(target.parent)
    with ExitStack() as cleanup:
        cleanup.callback(_remove, draft)
        with draft.open("wb") as file:
            yield file
        if not precious:
            draft.replace(target)
            return
        try:
            replace(draft, target)
        except OSError as error:
            cleanup.pop_all()
            raise OSError(error.errno, f"{error.strerror}; it is kept as {draft}") from None


def _draft_in(folder: Path) -> Path:
    return folder / f".{uuid.uuid4().hex}.tmp"


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


@contextmanager
def writing(path: FilePath) -> Iterator[BinaryIO]:
    """As `replacing`, for a path that the user gave. A symbolic link is followed.

    Raises:
        InputError: If it cannot be written.
    """
    check_is_file(path)
    try:
        with replacing(os.path.realpath(path)) as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


@contextmanager
def writing_folder(target: Path, name: FilePath) -> Iterator[Path]:
    """Yield the path of a folder to make and fill, which becomes `target` once it is whole.

    Args:
        target: Where it goes. Nothing may be there by then.
        name: What to call it in an error.

    Raises:
        InputError: If it cannot be written.
    """
    draft = _draft_in(target.parent)
    try:
        yield draft
        replace(draft, target)
    except OSError as error:
        raise InputError(f"{name}: cannot be written: {error.strerror}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def make_folder(folder: FilePath) -> None:
    """Make a folder and those above it, unless it is there.

    Raises:
        InputError: If it cannot be made.
    """
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}") from None


def check_is_file(path: FilePath) -> None:
    """Refuse to put a file in the place of a folder, a device, a pipe or stored games.

    Raises:
        InputError: If `path` is one of those.
    """
    if os.access(path, os.F_OK) and not Path(path).is_file():
        what = "a folder" if Path(path).is_dir() else "not an ordinary file"
        raise InputError(f"{path}: cannot be written: it is {what}; give a file's name")
    real = Path(os.path.realpath(path))
    is_results = real.name.lower() in RESULTS and os.access(real.with_name(RUN), os.F_OK)
    if os.access(real, os.F_OK) and (is_results or real.name.lower().startswith(STUDY_DATABASE)):
        raise InputError(f"{path}: holds games, which may be people's; write somewhere else")


def check_new(path: Path, force: bool, *inputs: FilePath | None) -> None:
    """Refuse now, and not after a long run, a file that exists or could not be written.

    Args:
        path: The file that a command is to write.
        force: Whether it may replace a file that is there.
        inputs: The files that the command reads, which it never replaces.

    Raises:
        InputError: With the cause and the remedy.
    """
    check_is_file(path)
    for given in filter(None, inputs):
        with suppress(OSError):
            if path.samefile(given):
                raise InputError(f"{path}: is one of the inputs; name another file")
    if os.path.lexists(path) and not force:
        raise InputError(f"{path}: already exists; name a new file, or add --force to replace it")
    check_writable(path.parent, path)


def check_writable(folder: Path, target: FilePath) -> None:
    """Refuse a target now, and not after a long run, if its folder takes no files.

    Raises:
        InputError: Naming `target`, if no file can be made in `folder`.
    """
    probe = _draft_in(folder)  # On Windows, `tempfile` retries a denied write for hours.
    try:
        probe.open("xb").close()
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror}") from None
    _remove(probe)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs from writing to a folder, with files whose names begin with `.lock`.

    The system releases the lock however this process ends. Where it has no locks, as on many
    Lustre and NFS mounts, the lock is a lease: a file that its owner touches as it runs, and that
    lapses when the owner has ended, or two minutes after the last touch.

    Raises:
        InputError: If another run has the folder, or it cannot be written.
    """
    import locket

    lease = folder.resolve() / ".lock.owner"
    lock = locket.lock_file(str(lease.with_name(".lock")), timeout=0)
    busy = f"{folder}: another run is writing to it; wait for that, or name a new folder"
    with ExitStack() as stack:
        try:
            if _is_held(lease):
                raise FileExistsError
            try:
                stack.enter_context(lock)
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise
                stack.enter_context(_leased(lease))
        except locket.LockError:
            raise InputError(busy) from None
        except FileExistsError:
            lapse = f"a run that was killed frees it within {_LEASE_SECONDS} seconds"
            raise InputError(f"{busy} ({lapse})") from None
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
        yield


def _is_held(lease: Path) -> bool:
    """Return whether a lease is in force, and remove one that has lapsed."""
    try:
        host, _, process = lease.read_text("utf-8", "replace").rpartition(" ")
        if time.time() - lease.stat().st_mtime < _LEASE_SECONDS:
            if os.name == "posix" and host == platform.node() and process.isdecimal():
                with suppress(PermissionError):  # Another user's process.
                    os.kill(int(process), 0)
            return True
    except FileNotFoundError:
        return False
    except ProcessLookupError:
        pass
    lease.unlink(missing_ok=True)
    return False


@contextmanager
def _leased(lease: Path) -> Iterator[None]:
    with lease.open("x", encoding="utf-8") as file:
        file.write(f"{platform.node()} {os.getpid()}")
    released = threading.Event()

    def renew() -> None:
        while not released.wait(_LEASE_SECONDS / 12):
            with suppress(OSError):
                os.utime(lease)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        released.set()
        _remove(lease)
