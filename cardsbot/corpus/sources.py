"""The CSV files of a corpus, in a folder or read in place from a zip file."""

import io
import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath

MAX_FILES = 200_000
MAX_FILE_BYTES = 100_000_000
MAX_TOTAL_BYTES = 1_000_000_000


class Entry(NamedTuple):
    """A file: its `name` for messages, its size in bytes, and a way to open it."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    def text(self) -> str:
        """Return its UTF-8 text, with its line ends as newlines."""
        if self.size > MAX_FILE_BYTES:
            raise InputError(f"{self.name}: too large; the limit is {MAX_FILE_BYTES:,} bytes")
        try:
            with self.open() as file:
                content = file.read(self.size)
            return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{self.name}, line {line}: not UTF-8; save it as UTF-8") from None
        except Exception as error:  # Each way of packing a zip file has errors of its own.
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{self.name}: cannot be read: {cause}") from None


def file_entry(path: FilePath) -> Entry:
    """Return the entry of an ordinary file."""
    file = Path(path)
    try:
        status = file.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: is not an ordinary file")
    return Entry(str(path), status.st_size, lambda: file.open("rb"))


@contextmanager
def entries(source: FilePath) -> Iterator[list[Entry]]:
    """Yield a file's entry, or those of the CSV files in a folder or zip file, by name.

    Raises:
        InputError: If there is none, or they are over `MAX_FILES` or `MAX_TOTAL_BYTES`.
    """
    path = Path(source)
    with ExitStack() as stack:
        if os.access(path, os.F_OK) and path.is_dir():
            inside = (
                each for each in path.rglob("*") if _is_table(each.relative_to(path).as_posix())
            )
            found = [file_entry(each) for each in inside if each.is_file()]
        elif path.suffix.lower() == ".zip":
            found = _members(stack, file_entry(path))
        else:
            found = [file_entry(path)]
        if not found:
            zips = sorted(each.name for each in path.glob("*.zip"))
            choose = f"; name one of its zip files: {', '.join(zips)}" if zips else ""
            raise InputError(f"{source}: holds no CSV file{choose}")
        if len(found) > MAX_FILES or sum(entry.size for entry in found) > MAX_TOTAL_BYTES:
            raise InputError(
                f"{source}: too large; the limits are {MAX_FILES:,} CSV files "
                f"and {MAX_TOTAL_BYTES:,} bytes of them"
            )
        yield sorted(found, key=lambda entry: entry.name)


def _members(stack: ExitStack, file: Entry) -> list[Entry]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(file.name))
    except Exception as error:
        raise InputError(f"{file.name}: not a whole zip file ({error})") from None
    return [
        Entry(f"{file.name}/{member.filename}", member.file_size, partial(archive.open, member))
        for member in archive.infolist()
        if _is_table(member.filename)
    ]


def _is_table(name: str) -> bool:
    """Whether it is a CSV file, and none of the hidden ones that systems and editors leave."""
    return name.lower().endswith(".csv") and not re.search(r"(^|/)(\.[^/.]|__MACOSX/)", name)


def named_as_transcripts(found: list[Entry]) -> list[Entry]:
    """Return the entries that have the corpus's own names, `cards_NNNNNNN.csv`."""
    return [entry for entry in found if entry.stem.lower().startswith("cards_")]
