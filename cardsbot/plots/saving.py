"""Writing figures to files."""

import io
import os
import zlib
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from cardsbot.base.errors import InputError, real_number
from cardsbot.base.figures import DPI, SETTINGS
from cardsbot.base.files import FilePath, check_is_file, check_writable, writing

MAX_PIXELS = 100_000_000

_NAME = "cardsbot plot "
_MARK = _NAME + "00000000"
"""In a file the zeros are its checksum, so that one which has been edited is known."""
_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": _MARK},
    "svg": {"Creator": _MARK, "Date": None},
    "pdf": {"Creator": _MARK, "CreationDate": None},
}


def save(figure: Figure, path: FilePath, dpi: float = DPI) -> None:
    """Write any figure as PNG, SVG or PDF, with real fonts and no date, whole or not at all.

    Args:
        figure: Ours or the user's own.
        path: A file, which is replaced. Its suffix gives the format.
        dpi: A PNG's pixels an inch.

    Raises:
        InputError: The format is unknown, the picture is too large, or it cannot be written.
    """
    kind, dpi = _format(path), real_number("dpi", dpi, least=30, most=2400)
    if kind == "png" and figure.get_size_inches().prod() * dpi**2 > MAX_PIXELS:
        raise InputError(f"{path}: over {MAX_PIXELS:,} pixels; lower the dpi, or use .pdf or .svg")
    with matplotlib.rc_context(SETTINGS), writing(path) as file:
        figure.savefig(drawn := io.BytesIO(), format=kind, dpi=dpi, metadata=_METADATA[kind])
        file.write(_signed(drawn.getvalue()))


def check_target(path: Path, force: bool) -> None:
    """Refuse a file that cannot be written, or that may hold work which we could not redo."""
    _format(path)
    check_is_file(path)
    check_writable(path.parent, path)
    if not force and os.access(path, os.F_OK) and path.stat().st_size and not _is_ours(path):
        raise InputError(
            f"{path}: exists, and is not as `cardsbot plot` drew it; "
            "name another file, or add --force"
        )


def _format(path: FilePath) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise InputError(f"{path}: a figure's name must end in .png, .svg or .pdf")
    return kind


def _signed(content: bytes) -> bytes:
    """Put the checksum in the mark. A PNG's text has one of its own, so its mark stays as it is."""
    if content.startswith(b"\x89PNG"):
        return content
    return content.replace(_MARK.encode(), f"{_NAME}{zlib.crc32(content):08x}".encode(), 1)


def _is_ours(path: Path) -> bool:
    if not os.access(path, os.R_OK) or path.stat().st_size > MAX_PIXELS:
        return False
    content = path.read_bytes()
    before, name, after = content.partition(_NAME.encode())
    return bool(name) and _signed(before + _MARK.encode() + after[8:]) == content
