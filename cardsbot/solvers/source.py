"""Reading a model or policy file, which may be gzipped, and errors that point into its text."""

import codecs
import gzip
import io
import itertools
import math
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text

MAX_BYTES = 1_000_000_000
"""The most text in a file, once unpacked."""
NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WORD = re.compile(rb"#[^\n]*|(:|[^\0- :#]+)")


def is_gzip(path: FilePath) -> bool:
    """Tell from its name whether a file is packed."""
    return Path(path).suffix.lower() == ".gz"


def chunks(path: FilePath) -> Iterator[bytes]:
    """Yield a file's unpacked bytes in pieces.

    Raises:
        InputError: If it cannot be read, or is past the limit of size.
    """
    size, opener = 0, gzip.open if is_gzip(path) else open
    try:
        with opener(path, "rb") as file:
            while chunk := file.read(1 << 18):
                if (size := size + len(chunk)) > MAX_BYTES:
                    raise InputError(f"{path}: too large; the limit is {MAX_BYTES:,} bytes of text")
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(
            f"{path}: not a whole gzip file; fetch it again or, if it is plain text, drop the .gz"
        ) from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def peek(path: FilePath) -> tuple[str, Iterator[bytes]]:
    """Return a file's first printing ASCII character, which tells formats apart, and its chunks."""
    pieces = chunks(path)
    first = next(pieces, b"")
    match = re.search(rb"[!-~]", first)
    return match[0].decode() if match else "", itertools.chain([first], pieces)


class Source:
    """A `.pomdp` file as UTF-8 with plain line ends: `text` for Python, `array` for kernels."""

    def __init__(self, path: FilePath, pieces: Iterable[bytes]) -> None:
        self.path, self.text = path, bytearray()
        # Comments may be in any encoding; elsewhere a replaced character is refused.
        utf8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
        decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
        for piece in itertools.chain(pieces, [b""]):
            text = decoder.decode(piece, final=not piece)
            self.text += text.replace("\N{NO-BREAK SPACE}", " ").encode()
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


def read_values(path: FilePath, n_states: int) -> list[float]:
    """Read a number for each state, between spaces or on lines of their own. `#` starts a comment.

    Raises:
        InputError: If a word is no number, or there are too few or too many.
    """
    values = []
    for line, text in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        for word in text.partition("#")[0].replace("\N{MINUS SIGN}", "-").split():
            if not (NUMBER.fullmatch(word) and math.isfinite(float(word))):
                raise InputError(
                    f"{path}, line {line}: {quote(word)} is no number; write ones like -1.5, "
                    "between spaces or on lines of their own"
                )
            values.append(float(word))
    if len(values) != n_states:
        raise InputError(f"{path}: has {len(values):,} numbers; the model has {n_states:,} states")
    return values


def quote(word: str) -> str:
    """Show a word in a message. The empty word is the one after the last."""
    if not word:
        return "the end of the file"
    return repr(word if len(word) <= 40 else word[:40] + "...")
