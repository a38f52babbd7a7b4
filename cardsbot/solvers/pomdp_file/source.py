"""A file's text, and errors that point into it."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath

MAX_BYTES = 1_000_000_000
"""The most text in a file, once unpacked."""
_WORD = re.compile(rb"#[^\n]*|(:|[^\0- :#]+)")


def is_gzip(path: FilePath) -> bool:
    """Tell from its name whether a file is packed."""
    return Path(path).suffix.lower() == ".gz"


class Source:
    """A file as UTF-8 bytes with plain line ends: `text` for Python, `array` for kernels."""

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.text = bytearray()
        opener = gzip.open if is_gzip(path) else open
        try:
            # Comments may be in any encoding; elsewhere a replaced character is refused.
            with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
                while len(self.text) <= MAX_BYTES and (piece := file.read(1 << 18)):
                    self.text += piece.replace("\N{NO-BREAK SPACE}", " ").encode()
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise self.error(
                "not a whole gzip file; fetch it again or, if it is plain text, drop the .gz"
            ) from None
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror}") from None
        if len(self.text) > MAX_BYTES:
            raise self.error(f"too large; the limit is {MAX_BYTES:,} bytes of text")
        if (position := self.text.find(0)) >= 0:
            raise self.error(
                "not UTF-8 text; save the file as UTF-8 or, if it is gzipped, end its name in .gz",
                position,
            )
        self.array = np.frombuffer(self.text, np.uint8)

    def words(self, position: int) -> Iterator[tuple[str, int]]:
        """Yield each word or colon from a byte on, with its position; then empty words for ever."""
        for match in _WORD.finditer(self.text, position):
            if match[1]:
                yield match[1].decode(), match.start()
        while True:
            yield "", len(self.text)

    def begins_line(self, position: int) -> bool:
        """Tell whether only blanks come before a byte on its line."""
        return not self.text[self.text.rfind(b"\n", 0, position) + 1 : position].strip()

    def error(self, message: str, position: int | None = None) -> InputError:
        """Return an error that names the file, and the line of the byte at `position`."""
        if position is None:
            return InputError(f"{self.path}: {message}")
        line = self.text.count(b"\n", 0, position) + 1
        return InputError(f"{self.path}, line {line}: {message}")


def quote(word: str) -> str:
    """Show a word in a message. The empty word is the one after the last."""
    if not word:
        return "the end of the file"
    return repr(word if len(word) <= 40 else word[:40] + "...")
