"""A model's file: a NumPy `.npz` of plain arrays and JSON, which is never unpickled."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import DAMAGED_ARCHIVE, FilePath, writing
from cardsbot.base.version import VERSION
from cardsbot.rsa.learned.colors.model import ColorModel
from cardsbot.rsa.learned.colors.networks import Listener, Speaker
from cardsbot.rsa.learned.colors.pragmatics import Settings
from cardsbot.rsa.learned.colors.words import MOST_TOKENS, Vocabulary
from cardsbot.rsa.learned.extra import jax

FORMAT = 1
"""It rises with any change to the networks' shapes, the tokens or the colours' features."""
_MOST_BYTES = 300_000_000


def save(model: ColorModel, path: FilePath) -> None:
    """Write a model, in the place of any file of that name, or raise `InputError`.

    The file is plain arrays and JSON, of format 1 and about 9 MB. It is never unpickled.
    """
    about = {
        "format": FORMAT,
        "cardsbot": VERSION,
        "counts": model.vocabulary.counts,
        "tokens": model.vocabulary.tokens,
        "settings": model.settings._asdict(),
        "games": list(model.games),
        "seed": model.seed,
    }
    with writing(path) as file:
        np.savez(
            file,
            colors_model=np.frombuffer(json.dumps(about).encode(), np.uint8),
            listeners=[_flatten(network) for network in model.listeners],
            speakers=[_flatten(network) for network in model.speakers],
        )


def load(path: FilePath) -> ColorModel:
    """Read a model that `save` wrote. A damaged file, or a later format, raises `InputError`."""
    try:
        with Path(path).open("rb") as file:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > _MOST_BYTES:
                raise ValueError
            stored = np.lib.npyio.NpzFile(file, allow_pickle=False)
            about = json.loads(stored["colors_model"].tobytes())
            if about["format"] == FORMAT:
                return _model(about, stored["listeners"], stored["speakers"])
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except DAMAGED_ARCHIVE:
        raise InputError(f"{path}: damaged, or not a colours model that cardsbot saved") from None
    raise InputError(
        f"{path}: format {about['format']} is not one that this cardsbot reads ({FORMAT}); "
        "upgrade cardsbot"
    )


def _flatten(network: Any) -> np.ndarray:
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(network)])


def _model(about: dict[str, Any], listeners: np.ndarray, speakers: np.ndarray) -> ColorModel:
    vocabulary = Vocabulary(about["counts"], about["tokens"])
    settings = Settings(**{name: float(about["settings"][name]) for name in Settings._fields})
    if not 2 < len(vocabulary.tokens) <= MOST_TOKENS or not np.isfinite(settings).all():
        raise ValueError
    return ColorModel(
        vocabulary,
        _networks(Listener, listeners, len(vocabulary.tokens)),
        _networks(Speaker, speakers, len(vocabulary.tokens)),
        settings,
        [str(game) for game in about["games"]],
        abs(int(about["seed"])),
    )


def _networks(kind: Any, rows: np.ndarray, known: int) -> list[Any]:
    if rows.ndim != 2 or not len(rows) or not np.isfinite(rows).all():
        raise ValueError
    leaves, structure = jax.tree.flatten(kind(np.random.default_rng(0), known))
    ends = np.cumsum([leaf.size for leaf in leaves])[:-1]
    shaped = (
        [part.reshape(leaf.shape) for part, leaf in zip(np.split(row, ends), leaves, strict=True)]
        for row in rows.astype(np.float32)
    )
    return [jax.device_put(jax.tree.unflatten(structure, parts)) for parts in shaped]
