"""A model's variables: their labels, and which axis of its arrays each one has.

Every array of a model is `[*contexts, *latents, message, state]`, with a length of 1 along each
axis that it does not depend on. The named levels of the states' or messages' index are their
features, and a feature can be named wherever a variable can. `marginal`, `condition` and
`conditional` sum and condition a table of logs on these axes, down to rows and columns.
"""

import functools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cardsbot.base.errors import InputError
from cardsbot.rsa import core
from cardsbot.rsa.limits import check_size
from cardsbot.rsa.tracing import Traced

Names = str | Sequence[str]
Blocks = dict[int, tuple[str, ...]]
"""For each axis, the variable or the features that are wanted of it."""


class Space:
    """The variables, in the order of their axes. The first `known` of them are contexts."""

    def __init__(self, labels: dict[str, pd.Index], known: int = 0) -> None:
        self.labels = labels
        self.names = tuple(labels)
        self.shape = tuple(map(len, labels.values()))
        self.ndim = len(labels)
        self.contexts = tuple(range(known))
        self.latents = tuple(range(known, self.ndim - 2))
        self.message, self.state = self.ndim - 2, self.ndim - 1
        self._indexes: dict[tuple[str, ...], pd.Index] = {}
        self._groups: dict[tuple[str, ...], tuple[np.ndarray, pd.Index]] = {}

    @functools.cached_property
    def axes(self) -> dict[str, int]:
        """The axis of each variable and feature."""
        axes = {name: axis for axis, name in enumerate(self.names)}
        for axis in (self.state, self.message):
            labels = self.labels[self.names[axis]]
            for name in labels.names:
                if not isinstance(name, str) or axes.setdefault(name, axis) == axis:
                    continue
                if labels.nlevels > 1:
                    raise InputError(f"{name!r} names two things in the model; rename one")
        return axes

    def axis(self, name: str) -> int:
        if not isinstance(name, str) or name not in self.axes:
            raise InputError(f"the model has no {name!r}; choose from {', '.join(self.axes)}")
        return self.axes[name]

    def values(self, name: str) -> pd.Index:
        """The value of a variable or feature at each position of its axis."""
        if name in self.labels:
            return self.labels[name]
        return self.labels[self.names[self.axis(name)]].get_level_values(name)

    def unnamed(self, name: str) -> pd.Index:
        """A variable's labels without their features' names, to serve as a second axis."""
        return self.labels[name].set_names([None] * self.labels[name].nlevels)

    def lay(self, values: np.ndarray, axes: Sequence[int]) -> np.ndarray:
        """Put an array's axes in their places among the model's."""
        shape = [1] * self.ndim
        for axis, length in zip(axes, values.shape, strict=True):
            shape[axis] = length
        return values.transpose(sorted(range(len(axes)), key=axes.__getitem__)).reshape(shape)

    def array(self, name: str) -> np.ndarray:
        """The values of a variable or feature, along its axis."""
        return self.lay(self.values(name).to_numpy(copy=True), [self.axis(name)])

    def position(self, name: str, value: Hashable) -> np.ndarray:
        """Where along its axis a variable or feature has a value."""
        labels = self.values(name)
        found = np.flatnonzero([isinstance(value, Hashable) and label == value for label in labels])
        if not found.size and isinstance(value, float) and labels.dtype.kind == "f":
            gaps = abs(labels.to_numpy() - value)  # A grid may hold 0.30000000000000004 for 0.3.
            found = np.flatnonzero(
                (gaps == gaps.min()) & (gaps < 1e-12 * np.ptp(labels.to_numpy()))
            )
        if not found.size:
            raise InputError(f"the model has no {name} {value!r}; {_some(labels)}")
        return found

    def blocks(self, names: Iterable[str]) -> dict[int, tuple[str, ...]]:
        """Gather names by their axes. A whole variable stands for its features."""
        blocks: dict[int, tuple[str, ...]] = {}
        for name in dict.fromkeys(names):
            blocks[self.axis(name)] = (*blocks.get(self.axis(name), ()), name)
        return {a: (self.names[a],) if self.names[a] in n else n for a, n in blocks.items()}

    def groups(self, features: tuple[str, ...]) -> tuple[np.ndarray, pd.Index]:
        """Number the positions of an axis by some of its features, and label the numbers."""
        if features not in self._groups:
            columns = [self.values(name) for name in features]
            joined = pd.MultiIndex.from_arrays(columns) if len(columns) > 1 else columns[0]
            codes, labels = joined.factorize()
            self._groups[features] = codes, labels.set_names(list(features))
        return self._groups[features]

    def index(self, names: tuple[str, ...]) -> pd.Index:
        """The labels of each combination of some variables and features."""
        if len(names) == 1 and names[0] in self.labels:
            return self.labels[names[0]]
        if names not in self._indexes:
            parts = {}
            for axis, block in self.blocks(names).items():
                labels = self.labels[block[0]] if block[0] in self.labels else self.groups(block)[1]
                parts[labels.name if self.axes.get(labels.name) == axis else block[0]] = labels
            self._indexes[names] = product(parts) if len(parts) > 1 else parts.popitem()[1]
        return self._indexes[names]

    def cell(self, mask: np.ndarray, axes: Iterable[int] | None = None) -> str:
        """Name the first cell of a mask, as in "message 'some', state 3"."""
        at = np.unravel_index(mask.argmax(), mask.shape)
        if axes is None:
            axes = [axis for axis, length in enumerate(self.shape) if mask.shape[axis] == length]
        return ", ".join(
            f"{self.names[a]} {shown(self.labels[self.names[a]], at[a])}" for a in axes
        )


def product(parts: Mapping[str, pd.Index]) -> pd.MultiIndex:
    """Every combination of some labels. Levels keep their order, so that `.loc` finds it sorted."""
    levels, codes, names = [], [], []
    lengths = [len(labels) for labels in parts.values()]
    for place, (name, labels) in enumerate(parts.items()):
        if isinstance(labels, pd.MultiIndex):
            own = list(zip(labels.levels, labels.codes, labels.names, strict=True))
        else:
            narrow = np.min_scalar_type(-len(labels) - 1)
            own = [(labels, np.arange(len(labels), dtype=narrow), name)]
        before, after = math.prod(lengths[:place]), math.prod(lengths[place + 1 :])
        for level, code, title in own:
            levels.append(level)
            codes.append(np.tile(code.repeat(after), before))
            names.append(title)
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)


def as_labels(what: str, kind: str, given: Any) -> pd.Index:
    """The labels in a list or an index, or every combination of a mapping's features."""
    if isinstance(given, Mapping) and given:
        parts = {name: as_labels(what, name, values) for name, values in given.items()}
        check_size({name: len(labels) for name, labels in parts.items()})
        return product(parts) if len(parts) > 1 else parts.popitem()[1].rename(*given)
    if not isinstance(given, pd.Index):
        if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
            raise InputError(f"{what} must be a list of labels, not a {type(given).__name__}")
        if isinstance(given, range):
            given = pd.RangeIndex(given, name=kind)
        else:
            given = pd.Index(list(given), name=kind, tupleize_cols=False)
    if not len(given):
        raise InputError(f"there is no {kind} in {what}; give at least one")
    try:
        unique = given.is_unique
        if given.dtype == object and given.nlevels == 1:
            hash(tuple(given))
    except TypeError:
        raise InputError(f"each {kind} in {what} must be text, a number or a tuple") from None
    if not unique:
        twice = shown(given, given.duplicated().argmax())
        raise InputError(f"{kind} {twice} is in {what} twice; each needs a label of its own")
    return given.view()  # Its name can be changed in place.


def as_names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) or not isinstance(given, Iterable) else tuple(given)


def shown(labels: pd.Index, position: Any) -> str:
    """A label as an error shows it."""
    return repr(labels[position : position + 1].tolist()[0])


def _some(labels: pd.Index) -> str:
    unique = labels.unique()
    return (
        "it has "
        + ", ".join(map(repr, unique[:8].tolist()))
        + (" and more" if len(unique) > 8 else "")
    )


def total_by(logs: np.ndarray, codes: np.ndarray, axis: int) -> np.ndarray:
    """Sum the positions of an axis that have the same code. Codes count up from 0."""
    if isinstance(logs, Traced):  # JAX has no `reduceat` for logs.
        members = core.log(codes == np.arange(codes.max() + 1)[:, None])
        return np.moveaxis(
            core.total(np.moveaxis(logs, axis, -1)[..., None, :] + members), -1, axis
        )
    ordered = np.argsort(codes, kind="stable")
    counts = np.bincount(codes)
    return np.logaddexp.reduceat(logs.take(ordered, axis), counts.cumsum() - counts, axis)


def marginal(space: Space, logs: np.ndarray, keep: Blocks) -> np.ndarray:
    """Sum out every axis and feature but those to keep, which get their full length."""
    summed = tuple(a for a, length in enumerate(logs.shape) if a not in keep and length > 1)
    if summed:
        logs = core.total(logs, summed, keepdims=True)
    logs = np.broadcast_to(logs, [n if a in keep else 1 for a, n in enumerate(space.shape)])
    for axis, names in keep.items():
        if names[0] not in space.labels:
            logs = total_by(logs, space.groups(names)[0], axis)
    return logs


def condition(space: Space, logs: np.ndarray, given: Mapping[str, Any]) -> np.ndarray:
    """Give no weight to anything but the given values."""
    for name, value in given.items():
        mask = np.full(space.shape[space.axis(name)], -np.inf)
        mask[space.position(name, value)] = 0
        logs = logs + space.lay(mask, [space.axis(name)])
    return logs


def conditional(
    space: Space, logs: np.ndarray, rows: tuple[str, ...], columns: tuple[str, ...]
) -> np.ndarray:
    """Pr(columns | rows), as a matrix of logs. A row that cannot happen has no weight."""
    down, across = space.blocks(rows), space.blocks(columns)
    if not across:
        raise InputError(f"over must name at least one of {', '.join(space.axes)}")
    if both := down.keys() & across.keys():
        raise InputError(
            f"the {space.names[both.pop()]} cannot be in both the rows and the columns; "
            "fix one of its features with given="
        )
    logs = marginal(space, logs, down | across)
    rest = [axis for axis in range(space.ndim) if axis not in down | across]
    width = len(space.index(columns))
    return core.normalise(logs.transpose([*down, *across, *rest]).reshape(-1, width))
