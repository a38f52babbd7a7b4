"""Policies on disk: pomdp-solve's `.alpha` text, or our own compact `.npz`."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, reading, writing
from cardsbot.solvers.model import MAX_ACTIONS
from cardsbot.solvers.policy import Group, Policy

FORMAT = 1
MAX_TEXT_NUMBERS = 200_000_000


def save_policy(policy: Policy, path: FilePath) -> None:
    """Write a policy: compactly if the name ends in `.npz`, else as `.alpha` text."""
    check_name(path)
    if not (_is_compact(path) or fits_as_text(policy)):
        raise InputError(
            f"{path}: {policy.n_vectors:,} vectors over {policy.n_states:,} states are too many "
            "numbers for .alpha text; give a name that ends in .npz"
        )
    with writing(path) as file:
        (_write_arrays if _is_compact(path) else _write_text)(policy, file)


def check_name(path: FilePath) -> None:
    """Refuse a name that promises a format which is not written."""
    if Path(path).suffix.lower() == ".gz":
        raise InputError(f"{path}: policies are not gzipped; for a small file, end it in .npz")


def fits_as_text(policy: Policy) -> bool:
    return policy.n_vectors * policy.n_states <= MAX_TEXT_NUMBERS


def load_policy(path: FilePath) -> Policy:
    """Read what `save_policy` or pomdp-solve wrote."""
    return (_read_arrays if _is_compact(path) else _read_text)(path)


def _is_compact(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".npz"


def _write_text(policy: Policy, file: BinaryIO) -> None:
    for group in policy.groups:
        line = [repr(policy.floor)] * policy.n_states
        for action, vector in zip(group.actions, group.vectors, strict=True):
            for state, value in zip(group.states.tolist(), vector.tolist(), strict=True):
                line[state] = repr(value)
            file.write(f"{action}\n{' '.join(line)}\n\n".encode())


def _filled_lines(path: FilePath) -> Iterator[tuple[str, list[str]]]:
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            if words := line.split():
                yield f"{path}, line {number}", words


def _read_text(path: FilePath) -> Policy:
    actions: list[int] = []
    vectors: list[np.ndarray] = []
    lines = _filled_lines(path)
    for where, (action, *more) in lines:
        if more or not (action.isdecimal() and len(action) < 9 and int(action) < MAX_ACTIONS):
            raise InputError(f"{where}: a vector must begin with its action's number, on its own")
        where, words = next(lines, (where, []))
        try:
            vector = np.array(words, float)
        except ValueError:
            vector = np.array([np.nan])
        if not words or not np.isfinite(vector).all():
            raise InputError(f"{where}: an action must be followed by a line of finite numbers")
        if vectors and len(vector) != len(vectors[0]):
            raise InputError(
                f"{where}: {len(vector)} values, but the first vector has {len(vectors[0])}; "
                "each needs one a state"
            )
        actions.append(int(action))
        vectors.append(vector)
    if not vectors:
        raise InputError(f"{path}: no vectors; each is an action's number, then a line of values")
    table = np.array(vectors)
    return Policy([Group(np.arange(table.shape[1]), table, np.array(actions))], float(table.min()))


def _write_arrays(policy: Policy, file: BinaryIO) -> None:
    np.savez(
        file,
        format=FORMAT,
        floor=policy.floor,
        shapes=[group.vectors.shape for group in policy.groups],
        states=np.concatenate([group.states for group in policy.groups]),
        vectors=np.concatenate([group.vectors.ravel() for group in policy.groups]),
        actions=np.concatenate([group.actions for group in policy.groups]),
    )


def _read_arrays(path: FilePath) -> Policy:
    try:
        with Path(path).open("rb") as file:
            stored = np.lib.npyio.NpzFile(file, allow_pickle=False)
            version = int(stored["format"])
            if version == FORMAT:
                return _from_arrays(dict(stored))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path}: damaged, or not a policy that cardsbot saved") from None
    raise InputError(
        f"{path}: format {version} is newer than this cardsbot reads ({FORMAT}); upgrade cardsbot"
    )


def _from_arrays(stored: dict[str, np.ndarray]) -> Policy:
    counts, sizes = stored["shapes"].T
    states, vectors, actions = stored["states"], stored["vectors"], stored["actions"]
    if not (
        np.array_equal(np.sort(states), np.arange(sizes.sum()))
        and len(actions) == counts.sum()
        and actions.min() >= 0
        and np.isfinite(vectors).all()
    ):
        raise ValueError
    parts = zip(
        np.split(states, sizes.cumsum()[:-1]),
        np.split(vectors, (counts * sizes).cumsum()[:-1]),
        np.split(actions, counts.cumsum()[:-1]),
        strict=True,
    )
    groups = [Group(s, v.reshape(len(a), len(s)), a) for s, v, a in parts]
    return Policy(groups, float(stored["floor"]))
