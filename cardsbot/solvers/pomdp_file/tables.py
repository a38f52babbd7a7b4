"""From a file's rules to sparse probabilities and expected rewards, an action at a time.

The last rule to cover a cell sets it. That rule is found without expanding any wildcard, so the
work follows the number of nonzero cells and not the size of the tables.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from cardsbot.solvers.model import MAX_ENTRIES
from cardsbot.solvers.pomdp_file.scanner import (
    ACTION,
    ALL,
    COLUMN,
    IDENTITY,
    OBSERVATION,
    POSITION,
    RESET,
    STATE,
    TABLE,
    R,
    T,
)
from cardsbot.solvers.source import Source

MAX_TERMS = 300_000_000
"""The most terms in the expectations over observations."""
_BLOCK = 1 << 20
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


def _expand(first: np.ndarray, lengths: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, in blocks, the run that each place belongs to and the place."""
    ends = lengths.cumsum(dtype=np.int64)
    shifts = first - (ends - lengths)
    low, done = 0, 0
    while done < ends[-1]:
        high = int(ends.searchsorted(done + _BLOCK)) + 1
        runs = np.arange(low, min(high, len(ends)), dtype=np.int32).repeat(lengths[low:high])
        yield runs, shifts[runs] + np.arange(done, done + len(runs))
        low, done = high, done + len(runs)


class _Matrix:
    """One action's T or O: the last rule to set each whole row, under later rules for columns."""

    def __init__(self, rules: Rules, table: int, action: int, start: np.ndarray) -> None:
        self._rules, self._start = rules, start
        self._width = rules.states if table == T else rules.observations
        layers = rules.layers(table, action)
        self._base = last_rule(layers, {STATE: np.arange(rules.states)})
        self._layers = [layer for layer in layers if COLUMN in layer.axes]

    def _base_lengths(self) -> np.ndarray:
        form = self._rules.fields[COLUMN][self._base]
        lengths = np.where(form == RESET, np.count_nonzero(self._start), self._width)
        return np.where(form == IDENTITY, 1, lengths) * (self._rules.values[self._base] != 0)

    def size(self) -> tuple[int, int]:
        """Return how many cells `build` must visit, and the rule that fills the longest row."""
        lengths = self._base_lengths()
        total, longest = int(lengths.sum()), (lengths.max(), self._base[lengths.argmax()])
        for layer in self._layers:
            numbers, first, lengths = layer.later(self._base)
            total += int(lengths.sum())
            if lengths.any():
                longest = max(longest, (lengths.max(), numbers[first[lengths.argmax()]]))
        return total, int(longest[1])

    def _cells(self) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield the states, columns and values of the nonzero cells, in blocks."""
        fields, values = self._rules.fields, self._rules.values
        support = np.flatnonzero(self._start)
        form = fields[COLUMN][self._base]
        first = np.where(form == IDENTITY, np.arange(len(form)), 0)
        for states, columns in _expand(first, self._base_lengths()):
            numbers, reset = self._base[states], form[states] == RESET
            shares = values[numbers]
            columns[reset] = support[columns[reset]]
            shares[reset] = self._start[columns[reset]]
            yield self._standing(self._layers, numbers, states, columns.astype(np.int32), shares)
        for layer in self._layers:
            rivals = [other for other in self._layers if other is not layer]
            pool, first, lengths = layer.later(self._base)
            for states, places in _expand(first, lengths):
                numbers = pool[places]
                yield self._standing(
                    rivals, numbers, states, fields[COLUMN][numbers], values[numbers]
                )

    @staticmethod
    def _standing(
        rivals: list[Layer],
        numbers: np.ndarray,
        states: np.ndarray,
        columns: np.ndarray,
        values: np.ndarray,
    ) -> tuple[np.ndarray, ...]:
        """Drop the cells that a rival sets later than rules `numbers` did."""
        keep = last_rule(rivals, {STATE: states, COLUMN: columns}) < numbers
        return states[keep], columns[keep], values[keep]

    def build(self) -> Any:
        """Return the matrix in CSR form."""
        shape = self._rules.states, self._width
        blocks = [np.concatenate(part) for part in zip(*self._cells(), strict=True)]
        if not blocks:
            return sparse.csr_array(shape)
        states, columns, values = blocks
        return sparse.csr_array((values, (states, columns)), shape)


def probabilities(source: Source, rules: Rules, table: int, start: np.ndarray) -> Iterator[Any]:
    """Check the size of T or O now, and return its matrices, to be built on demand."""
    matrices, total = [], 0
    for action in range(rules.actions):
        matrices.append(_Matrix(rules, table, action, start))
        size, rule = matrices[-1].size()
        if (total := total + size) > MAX_ENTRIES:
            raise source.error(
                f"{'T' if table == T else 'O'} passes the limit of {MAX_ENTRIES:,} nonzero "
                "probabilities; set only those that can occur",
                rules.fields[POSITION, rule],
            )
    return (matrix.build() for matrix in matrices)


def _shares(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the row of each nonzero, and its share of that row's sum."""
    rows = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))
    return rows, matrix.data / np.bincount(rows, matrix.data)[rows]


def rewards(
    source: Source, rules: Rules, transitions: list[Any], observations: list[Any]
) -> np.ndarray:
    """Return each action and state's reward, expected over next states and observations."""
    table, terms = np.empty((rules.actions, rules.states)), 0
    for action, (transition, emissions) in enumerate(zip(transitions, observations, strict=True)):
        layers = rules.layers(R, action)
        if all(layer.axes in ([], [STATE]) for layer in layers):
            table[action] = rules.values[last_rule(layers, {STATE: np.arange(rules.states)})]
            continue
        states, shares = _shares(transition)
        base = last_rule(layers, {STATE: states, COLUMN: transition.indices})
        values = rules.values[base]
        if transition.nnz and (fine := [layer for layer in layers if OBSERVATION in layer.axes]):
            examples, kinds = _alike(rules, fine, states, transition.indices, base)
            terms += int(
                np.diff(emissions.indptr)[transition.indices[examples]].sum(dtype=np.int64)
            )
            if terms > MAX_TERMS:
                raise source.error(
                    f"rewards by observation take over {MAX_TERMS:,} terms to average; "
                    "give their expectation, as 'R: a : s : * : *' and a number",
                    rules.fields[POSITION, fine[-1].numbers[0]],
                )
            earned, left = _observed(
                rules,
                fine,
                emissions,
                states[examples],
                transition.indices[examples],
                base[examples],
            )
            values = earned[kinds] + left[kinds] * values
        table[action] = np.bincount(states, shares * values, rules.states)
    return table


def _alike(
    rules: Rules, layers: list[Layer], states: np.ndarray, nexts: np.ndarray, base: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Group the transitions on which the same rules of `layers` come after rule `base`.

    Returns one transition from each group, and each transition's group.
    """
    numbers = np.sort(np.concatenate([layer.numbers for layer in layers]))
    singled_out = np.isin(states, rules.fields[STATE][numbers])
    kinds = np.where(singled_out, states, rules.states + numbers.searchsorted(base))
    keys = kinds.astype(np.int64) * rules.states + nexts
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _observed(
    rules: Rules,
    layers: list[Layer],
    emissions: Any,
    states: np.ndarray,
    nexts: np.ndarray,
    base: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return what each transition earns by `layers`, and the chance that rule `base` stands."""
    earned, left = np.zeros((2, len(states)))
    _, shares = _shares(emissions)
    for cases, places in _expand(emissions.indptr[nexts], np.diff(emissions.indptr)[nexts]):
        cells = {STATE: states[cases], COLUMN: nexts[cases], OBSERVATION: emissions.indices[places]}
        last = last_rule(layers, cells)
        later = last > base[cases]
        np.add.at(earned, cases, shares[places] * later * rules.values[last])
        np.add.at(left, cases, shares[places] * ~later)
    return earned, left
