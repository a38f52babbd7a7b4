"""The user's cache of solved policies and compiled code.

An entry is named by a hash of all that it depends on, and ends in a checksum of its name and
content. One that is missing, damaged or cannot be written only costs the time to make it again.
"""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from cardsbot.base.files import replacing

MOST_BYTES = 4_000_000_000
_DIGITS = 32
_SEAL = hashlib.sha256().digest_size


def folder() -> Path | None:
    """Return the cache folder, or None if `CARDSBOT_CACHE` is `off`."""
    chosen = os.environ.get("CARDSBOT_CACHE", "")
    if chosen.lower() == "off":
        return None
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("cardsbot")


def digest(*parts: object) -> str:
    """Hash values by their `repr`, which is exact for bytes, text and Python's numbers."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:_DIGITS]


def _seal(name: str, content: bytes) -> bytes:
    checksum = hashlib.sha256(name.encode())
    checksum.update(content)
    return checksum.digest()


def load(name: str) -> bytes | None:
    """Return an entry's content, or None unless it is there and intact."""
    if (root := folder()) is None:
        return None
    try:
        stored = (root / name).read_bytes()
    except OSError:
        return None
    with suppress(OSError):  # Many file systems do not note a read by themselves.
        os.utime(root / name, ns=(time.time_ns(), (root / name).stat().st_mtime_ns))
    content = stored[:-_SEAL]
    return content if stored[-_SEAL:] == _seal(name, content) else None


def store(name: str, content: bytes) -> None:
    """Save an entry, if the folder allows it.

    Args:
        name: `code/LABEL-DIGEST` or `policies/LABEL-DIGEST`, for it to be deleted when old.
        content: What `load` is to return.
    """
    if (root := folder()) is None:
        return
    with suppress(OSError):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(root / name, precious=False) as file:
            file.write(content)
            file.write(_seal(name, content))
        if len(content) > MOST_BYTES // 4000:
            _prune(root)


def _prune(root: Path) -> None:
    """Delete the entries used longest ago. A file that is not named as ours are is left alone."""
    hashed = "[0-9a-f]" * _DIGITS
    paths = [*root.glob(f"policies/*-{hashed}"), *root.glob(f"code/*-{hashed}")]
    room = MOST_BYTES
    for found, path in sorted(((p.stat(), p) for p in paths), key=lambda e: -e[0].st_atime_ns):
        room -= found.st_size
        if room < 0:
            path.unlink(missing_ok=True)
