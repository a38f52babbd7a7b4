"""Downloading the Cards corpus and Potts's annotated phrases."""

import http.client
import urllib.error
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, make_folder, writing
from cardsbot.base.progress import progress_bar

SITE = "http://cardscorpus.christopherpotts.net"
FILES = ("releases/CardsCorpus-v02.zip", "papers/potts-wccfl30-supp.zip")
MAX_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 5_000_000_000
TIMEOUT = 30
"""The seconds that a server may stay silent."""


def fetch(folder: FilePath, site: str = SITE) -> list[Path]:
    """Download both zip files into a folder, and return their paths.

    A file that is there already is kept. A download takes its name only once it is whole and its
    checksums hold. One that fails does not stop the other.

    Args:
        folder: Where to put them. It is made if need be.
        site: The address of the corpus's site, or of a mirror.

    Raises:
        InputError: If either could not be downloaded or written.
    """
    if not site.lower().startswith(("http://", "https://")):
        raise InputError(f"the site must begin with http:// or https://, not {site!r}")
    make_folder(folder)
    paths, faults = [Path(folder, Path(name).name) for name in FILES], []
    for name, path in zip(FILES, paths, strict=True):
        try:
            if not path.exists():
                _download(f"{site.rstrip('/')}/{name}", path)
            elif not _is_whole(path):
                raise InputError(f"{path}: is there, but is not a whole zip file; move it away")
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("; ".join(faults))
    return paths


def _download(address: str, path: Path) -> None:
    with progress_bar(f"Downloading {path.name}") as progress, writing(path) as file:
        try:
            _copy(address, file, progress)
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = error if hasattr(error, "code") else getattr(error, "reason", error)
            if isinstance(error, urllib.error.HTTPError):
                error.close()
            raise InputError(f"{address}: not downloaded: {cause}") from None
        file.flush()
        if not _is_whole(Path(file.name)):
            raise InputError(f"{address}: not downloaded: what came is not a whole zip file")


def _copy(address: str, file: BinaryIO, progress: Callable[..., None]) -> None:
    with urllib.request.urlopen(address, timeout=TIMEOUT) as answer:
        size, done = int(answer.headers.get("Content-Length", 0)), 0
        while max(size, done) <= MAX_BYTES and (block := answer.read(2**16)):
            done += file.write(block)
            progress(done / size if size else 0, f"{done / 1e6:.1f} MB")
    if max(size, done) > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES:,} bytes")
    if done < size:
        raise InputError(f"it ended after {done:,} of {size:,} bytes; try again")


def _is_whole(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            return unpacked <= MAX_UNPACKED_BYTES and archive.testzip() is None
    except Exception:  # Each way of packing a zip file has errors of its own.
        return False
