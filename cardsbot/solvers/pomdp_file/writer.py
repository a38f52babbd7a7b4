"""From a model to a file that keeps to the strict grammar."""

import gzip
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, writing
from cardsbot.solvers.model import MAX_DISCOUNT, Model
from cardsbot.solvers.pomdp_file.preamble import HEADINGS, NEGATED_COSTS, TABLES
from cardsbot.solvers.source import is_gzip

_RESERVED = {
    *HEADINGS,
    *TABLES,
    "reward",
    "cost",
    "include",
    "exclude",
    "uniform",
    "identity",
    "reset",
}
_BLOCK = 1 << 15


def write_pomdp(model: Model, path: FilePath) -> None:
    """Write a model in Cassandra's format, as pomdp-solve and SARSOP read it.

    Names that the format cannot hold are changed to ones that it can. Costs are written as negative
    rewards, and an unavailable action gets a penalty that no optimal policy pays.

    Args:
        model: The POMDP.
        path: The file, which is gzipped if its name ends in `.gz`.

    Raises:
        InputError: If the format cannot hold the model, or the file cannot be written. Any file
            that was at `path` stays as it was.
    """
    if ".pomdpx" in [suffix.lower() for suffix in Path(path).suffixes[-2:]]:
        raise InputError(f"{path}: only the .pomdp format is written; end the name in .pomdp")
    if len(list(itertools.islice(model.start_beliefs(), 2))) > 1:
        raise InputError(
            f"{path}: a .pomdp file cannot say that the agent sees its observed variables before "
            "its first action; start the model with one value of each"
        )
    with (
        writing(path) as file,
        gzip.GzipFile("", "wb", 3, file, mtime=0) if is_gzip(path) else nullcontext(file) as out,
    ):
        for piece in _pieces(model):
            out.write(piece.encode())


def _pieces(model: Model) -> Iterator[str]:
    if model.costs:
        yield f"{NEGATED_COSTS}\n"
    yield f"discount: {_number(model.discount)}\n"
    yield "values: reward\n"
    yield f"states: {_declaration(model.state_names, 's')}\n"
    yield f"actions: {_declaration(model.action_names, 'a')}\n"
    yield f"observations: {_declaration(model.observation_names, 'z')}\n"
    yield f"start: {' '.join(_numbers(model.start))}\n"
    yield from _probabilities("T", model.transitions)
    yield from _probabilities("O", model.observations)
    yield "\n"
    table = model.rewards
    if model.available is not None:
        span = np.ptp(table) / (1 - min(model.discount, MAX_DISCOUNT))
        table = np.where(model.available, table, table.min() - (2 * span or 1))
    for action, rewards in enumerate(table):
        states = np.flatnonzero(rewards)
        values = _numbers(rewards[states])
        yield "".join(
            f"R: {action} : {state} : * : * {value}\n"
            for state, value in zip(states.tolist(), values, strict=True)
        )


def _probabilities(letter: str, matrices: Sequence[Any]) -> Iterator[str]:
    """Yield a line for each nonzero; once, under `*`, if the action makes no difference."""
    shared = all((matrix != matrices[0]).nnz == 0 for matrix in matrices[1:])
    for action, matrix in [("*", matrices[0])] if shared else enumerate(matrices):
        yield "\n"
        head, cells = f"{letter}: {action} : ", matrix.tocoo(copy=False)
        for first in range(0, cells.nnz, _BLOCK):
            block = slice(first, first + _BLOCK)
            rows, columns = cells.row[block].tolist(), cells.col[block].tolist()
            lines = zip(rows, columns, _numbers(cells.data[block]), strict=True)
            yield "".join([f"{head}{row} : {column} {value}\n" for row, column, value in lines])


def _number(value: float) -> str:
    """Return the shortest text that reads back as `value`, with digits on both sides of a point."""
    text = repr(value)
    return text if "." in text else text.replace("e", ".0e")


def _numbers(values: np.ndarray) -> list[str]:
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([_number(value) for value in distinct.tolist()], object)[places].tolist()


def _declaration(names: Sequence[str], prefix: str) -> str:
    """Return the count if the names are the default, or else legal and unique names."""
    if all(name == str(index) for index, name in enumerate(names)):
        return str(len(names))
    taken, tries, chosen = set(names), Counter[str](), []
    for name in names:
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        if not stem[:1].isalpha() or stem.lower() in _RESERVED:
            stem = f"{prefix}_{stem}"
        legal = stem
        while legal != name and legal in taken:
            tries[stem] += 1
            legal = f"{stem}_{tries[stem] + 1}"
        taken.add(legal)
        chosen.append(legal)
    return " ".join(chosen)
