"""Finding which rule has the last word on a cell, without expanding any wildcard."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from cardsbot.solvers.pomdp_file.scanner import (
    ACTION,
    ALL,
    COLUMN,
    OBSERVATION,
    POSITION,
    STATE,
    TABLE,
)

_AXES = (STATE, COLUMN, OBSERVATION)
Cells = dict[int, np.ndarray]
"""An array of indices for each of some axes."""


class Layer:
    """The rules of one table and action (or `*`) that have indices on the same `axes`.

    Of rules with the same indices only the last is kept. `numbers` holds their places in the file.
    """

    def __init__(self, rules: "Rules", numbers: np.ndarray) -> None:
        self._rules = rules
        self.axes = [axis for axis in _AXES if rules.fields[axis, numbers[0]] >= 0]
        keys = self._key({axis: rules.fields[axis][numbers] for axis in self.axes}, len(numbers))
        order = keys.argsort(kind="stable")
        order = order[np.diff(keys[order], append=-1) != 0]
        self._keys, self.numbers = keys[order], numbers[order]

    def _key(self, cells: Cells, count: int) -> np.ndarray:
        key = np.zeros(count, np.int64)
        for axis in self.axes:
            key *= self._rules.sizes[axis]
            key += cells[axis]
        return key

    def find(self, cells: Cells) -> np.ndarray:
        """Return the number of the rule that matches each cell, or 0."""
        keys = self._key(cells, len(cells[STATE]))
        places = self._keys[:-1].searchsorted(keys)
        return self.numbers[places] * (self._keys[places] == keys)

    @cached_property
    def _nonzero(self) -> tuple[np.ndarray, np.ndarray]:
        """The rules worth other than 0, sorted by a key of their state and number."""
        numbers = self.numbers[self._rules.values[self.numbers] != 0]
        keys = (self._rules.fields[STATE][numbers].clip(0).astype(np.int64) << 32) + numbers
        order = keys.argsort(kind="stable")
        return keys[order], numbers[order]

    def later(self, than: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Find each state's nonzero rules after rule `than[state]`, as runs in one array.

        Returns that array of rule numbers, and each run's first place and length.
        """
        keys, numbers = self._nonzero
        states = np.arange(len(than), dtype=np.int64) * (STATE in self.axes)
        first = keys.searchsorted((states << 32) + than)
        return numbers, first, keys.searchsorted((states + 1) << 32) - first


class Rules:
    """A file's rules, sorted into layers."""

    def __init__(self, fields: np.ndarray, values: np.ndarray, sizes: list[int]) -> None:
        self.fields, self.values = fields, values
        self.actions, self.states, self.observations = sizes
        widest = max(self.states, self.observations)
        self.sizes = {STATE: self.states, COLUMN: widest, OBSERVATION: self.observations}
        groups = (fields[TABLE] + 1) * (self.actions + 1) + (fields[ACTION] + 1)
        for axis in _AXES:
            groups = groups * 2 + (fields[axis] >= 0)
        # NumPy sorts the narrowest integers in linear time.
        order = groups.astype(np.min_scalar_type(groups.max())).argsort(kind="stable")
        self._layers: defaultdict[tuple[int, int], list[Layer]] = defaultdict(list)
        for numbers in np.split(order.astype(np.int32), np.flatnonzero(np.diff(groups[order])) + 1):
            table, action = fields[[TABLE, ACTION], numbers[0]].tolist()
            self._layers[table, action].append(Layer(self, numbers))

    def layers(self, table: int, action: int) -> list[Layer]:
        """Return the layers that bear on an action."""
        return self._layers[table, ALL] + self._layers[table, action]

    def row_position(self, table: int, action: int, state: int) -> int | None:
        """Return where in the text a row was last set, if it ever was."""
        matches = (
            (self.fields[TABLE] == table)
            & np.isin(self.fields[ACTION], (action, ALL))
            & np.isin(self.fields[STATE], (state, ALL))
        )
        return int(self.fields[POSITION][matches][-1]) if matches.any() else None


def last_rule(layers: Iterable[Layer], cells: Cells) -> np.ndarray:
    """Return the last rule that covers each cell on the axes given and all of any other, or 0."""
    last = np.zeros(len(cells[STATE]), np.int32)
    for layer in layers:
        if all(axis in cells for axis in layer.axes):
            np.maximum(last, layer.find(cells), out=last)
    return last
