"""The functions of a `.pomdpx` file: tables and decision diagrams over a few variables.

Either form is read into *rules*. A rule has a value or a wildcard for each of the function's
variables, and a number. The last rule to cover a cell sets it, and a cell that none covers is 0.
Rules with wildcards in the same places form a layer, which is searched by a sorted key. So no
wildcard is expanded unless it gives nonzero probabilities that are asked for.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cardsbot.solvers.model import MAX_ENTRIES, MAX_REWARD, ROUNDING, ranges
from cardsbot.solvers.source import NUMBER, quote
from cardsbot.solvers.xml_file import Element

ANY, _EACH = -1, -2
"""The wildcards `*` and `-`."""
MAX_RULES = 20_000_000
Rules = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Their cells `[rule, axis]`, values `[rule]` and lines `[rule]`."""


@dataclass(frozen=True, eq=False)
class Variable:
    """A declared variable. A state variable is two of these: before a step, and after it.

    Attributes:
        name: As declared.
        space: "action", "previous", "current" or "observation".
        values: The number of each value, by its name, in order.
        previous: For a current state variable, its name before the step.
    """

    name: str
    space: str
    values: dict[str, int]
    previous: str = ""

    def number(self, word: str, where: Element, line: int | None = None) -> int:
        """Return the number of a value, which a file gives by its name or by that number."""
        if word in self.values:
            return self.values[word]
        is_index = word.isdecimal() and len(word) < 9 and int(word) < len(self.values)
        if is_index and not next(iter(self.values)).isdecimal():
            return int(word)
        names = " ".join(list(self.values)[:10]) + (" ..." if len(self.values) > 10 else "")
        raise where.error(f"{self.name} has no value {quote(word)}; its values are {names}", line)


def condense_entry(entry: Element) -> tuple[str, str, int]:
    """Return an `<Entry>` as its instance, its table and its line."""
    entry.only("Instance", "ProbTable", "ValueTable")
    return entry.child("Instance").text, entry.child("ProbTable", "ValueTable").text, entry.line


class Factor:
    """A `<CondProb>`, or a reward's `<Func>`.

    A *configuration* is a value for each parent, and an *outcome* one for each child. Both are
    numbered with the last variable changing fastest.

    Args:
        element: The XML element.
        parents: The variables that it depends on.
        children: Those whose distribution it gives; none, for a reward.

    Raises:
        InputError: With the line, if its table or diagram is malformed.
    """

    def __init__(
        self, element: Element, parents: Sequence[Variable], children: Sequence[Variable]
    ) -> None:
        self.element, self.parents, self.children = element, parents, children
        self._axes = [*parents, *children]
        self._sizes = np.array([len(variable.values) for variable in self._axes], np.int64)
        self._n_outcomes = math.prod(len(variable.values) for variable in children)
        if math.prod(self._sizes.tolist()) >= 2**62:
            raise element.error("this function has too many variables; split it")
        parameter = element.child("Parameter")
        kind = parameter.attributes.get("type", "TBL").strip().upper()
        if kind not in ("TBL", "DD") or (kind == "DD" and parameter.items):
            raise parameter.error(
                'a <Parameter> has type="TBL" and entries, or type="DD" and a DAG'
            )
        try:
            rules = self._read_table(parameter) if kind == "TBL" else self._read_diagram(parameter)
        except RecursionError:
            raise parameter.error("the diagram is too deep, or a template uses itself") from None
        # Rule 0 covers every cell with 0.
        self._cells, self._values, self._lines = self._join(
            [self._rule({}, 0, element.line), rules]
        )
        if children:
            bad, wanted = (
                abs(self._values - 0.5) > 0.5 + ROUNDING * (self._values > 0),
                "from 0 to 1",
            )
        else:
            bad, wanted = abs(self._values) > MAX_REWARD, f"of size {MAX_REWARD:g} or less"
        if bad.any():
            message = f"{self._values[bad][0]:g} is out of range; these numbers must be {wanted}"
            raise element.error(message, self._lines[bad][0])
        self._strides = np.cumprod(self._sizes[::-1])[::-1] // self._sizes
        fixed = self._cells != ANY
        patterns, layer_of = np.unique(
            fixed @ (1 << np.arange(fixed.shape[1])), return_inverse=True
        )
        self._layers = []
        for layer in range(len(patterns)):
            numbers = np.flatnonzero(layer_of == layer)
            keys = self._cells[numbers].clip(0) @ self._strides
            keys, last = np.unique(keys[::-1], return_index=True)
            self._layers.append((fixed[numbers[0]], keys, numbers[::-1][last]))

    def parents_that_matter(self, known: Mapping[Variable, np.ndarray]) -> tuple[Variable, ...]:
        """Return the parents on which the function depends, if some can have only these values."""
        cells = self._cells[:, : len(self.parents)]
        for axis, parent in enumerate(self.parents):
            if parent in known:
                cells = cells[np.isin(cells[:, axis], [ANY, *known[parent]])]
        return tuple(itertools.compress(self.parents, (cells != ANY).any(axis=0)))

    def values(self, configurations: np.ndarray) -> np.ndarray:
        """Return a reward's value in each configuration."""
        return self._values[self._last_rule(configurations)]

    def distributions(self, configurations: np.ndarray) -> sparse.csr_array:
        """Return `[i, outcome]`, the probabilities in each configuration, as they are written."""
        cells, n_parents = configurations * self._n_outcomes, len(self.parents)
        whole_row = self._last_rule(cells, whole_rows=True)
        found, entries = [], 0
        for fixed, keys, numbers in self._layers:
            nonzero = self._values[numbers] != 0
            keys, numbers = keys[nonzero], numbers[nonzero]
            least = self._masked(cells, fixed)
            first = keys.searchsorted(least)
            counts = keys.searchsorted(least + self._n_outcomes) - first
            self._check_count(int(counts.sum()))
            rows, places = np.repeat(np.arange(len(cells)), counts), ranges(first, counts)
            standing = numbers[places] >= whole_row[rows]
            rows, places = rows[standing], places[standing]
            free = np.flatnonzero(~fixed[n_parents:]) + n_parents
            entries += len(rows) * int(self._sizes[free].prod())
            self._check_count(entries)
            outcomes = keys[places] % self._n_outcomes
            for axis in free:
                outcomes = np.add.outer(
                    outcomes, np.arange(self._sizes[axis]) * self._strides[axis]
                )
            repeats = self._sizes[free].prod()
            rows, rules, outcomes = (
                rows.repeat(repeats),
                numbers[places].repeat(repeats),
                outcomes.ravel(),
            )
            standing = self._last_rule(cells[rows] + outcomes) == rules
            found.append((self._values[rules[standing]], rows[standing], outcomes[standing]))
        values, rows, outcomes = map(np.concatenate, zip(*found, strict=True))
        return sparse.csr_array((values, (rows, outcomes)), (len(cells), self._n_outcomes))

    def sum_error(self, configuration: int, total: float) -> Exception:
        """Return the error for a configuration whose probabilities do not sum to 1."""
        n_parents = len(self.parents)
        own = np.array(np.unravel_index(configuration, self._sizes[:n_parents]), int)
        cells = self._cells[:, :n_parents]
        line = self._lines[((cells == own) | (cells == ANY)).all(axis=1)][-1]
        given = [f"{p.name}={list(p.values)[i]}" for p, i in zip(self.parents, own, strict=True)]
        names = " ".join(child.name for child in self.children)
        condition = f" given {', '.join(given)}" if given else ""
        message = f"the probabilities of {names}{condition} sum to {total:.6g}; they must sum to 1"
        return self.element.error(message, line)

    def _masked(self, cells: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        """Return the keys of cells in a layer, in which only the `fixed` axes count."""
        keys = np.zeros_like(cells)
        for axis in np.flatnonzero(fixed):
            keys += cells // self._strides[axis] % self._sizes[axis] * self._strides[axis]
        return keys

    def _last_rule(self, cells: np.ndarray, whole_rows: bool = False) -> np.ndarray:
        """Return the last rule to cover each cell, or with `whole_rows` all its outcomes."""
        last = np.zeros(len(cells), np.int64)
        for fixed, keys, numbers in self._layers:
            if not (whole_rows and fixed[len(self.parents) :].any()):
                wanted = self._masked(cells, fixed)
                places = keys[:-1].searchsorted(wanted)
                np.maximum(last, numbers[places] * (keys[places] == wanted), out=last)
        return last

    def _check_count(self, entries: int) -> None:
        if entries > MAX_ENTRIES:
            raise self.element.error(
                f"this function passes the limit of {MAX_ENTRIES:,} nonzero probabilities; "
                "set only those that can occur"
            )

    # Reading the rules

    def _rule(
        self, fixed: Mapping[int, np.ndarray | int], value: np.ndarray | float, line: int
    ) -> Rules:
        """Return a rule with these values on some axes, or a rule for each of arrays of them."""
        count = np.broadcast(0, value, *fixed.values()).size
        cells = np.full((count, len(self._axes)), ANY, np.int32)
        for axis, index in fixed.items():
            cells[:, axis] = index
        return cells, np.full(count, value, float), np.full(count, line, np.int32)

    def _join(self, parts: Sequence[Rules]) -> Rules:
        if sum(len(values) for _, values, _ in parts) > MAX_RULES:
            raise self.element.error(f"this function sets more than {MAX_RULES:,} numbers")
        none = self._rule({}, np.zeros(0), 0)
        cells, values, lines = map(np.concatenate, zip(none, *parts, strict=True))
        return cells, values, lines

    def _read_table(self, parameter: Element) -> Rules:
        if parameter.children:
            raise parameter.children[0].error('a table holds only <Entry>; a <DAG> needs type="DD"')
        lookups = [variable.values | {"*": ANY, "-": _EACH} for variable in self._axes]
        parts: list[Rules] = []
        singles: list[tuple[list[int], float, int]] = []

        def flush() -> None:
            if singles:
                cells, values, lines = zip(*singles, strict=True)
                parts.append((np.array(cells, np.int32), np.array(values), np.array(lines)))
                singles.clear()

        for instance, table, line in parameter.items:
            words = instance.split()
            if len(words) != len(self._axes):
                names = " ".join(variable.name for variable in self._axes)
                message = f"the instance has {len(words)} values; it needs one for each of: {names}"
                raise parameter.error(message, line)
            cell = [
                lookup[word] if word in lookup else variable.number(word, parameter, line)
                for word, lookup, variable in zip(words, lookups, self._axes, strict=True)
            ]
            if _EACH not in cell and NUMBER.fullmatch(table.strip()):
                singles.append((cell, float(table), line))
            else:
                flush()
                parts += self._read_entry(parameter, cell, table, line)
        flush()
        return self._join(parts)

    def _read_entry(self, where: Element, cell: list[int], table: str, line: int) -> list[Rules]:
        """Return a rule that clears all that an entry covers, and one for each nonzero in it."""
        fixed = {axis: index for axis, index in enumerate(cell) if index >= 0}
        each = [axis for axis, index in enumerate(cell) if index == _EACH]
        shape, keyword = self._sizes[each], table.strip().lower()
        if keyword == "uniform" and self.children:
            free = [axis for axis in range(len(self.parents), len(cell)) if axis not in fixed]
            return [
                self._rule(
                    fixed, 1 / (self._sizes[free].prod() if free else self._n_outcomes), line
                )
            ]
        if keyword == "identity" and self.children:
            side = int(shape[np.array(each, int) >= len(self.parents)].prod())
            if not each or side**2 != shape.prod():
                message = "identity needs '-' for a variable, and for a parent of the same size"
                raise where.error(message, line)
            places, values = np.arange(side) * (side + 1), np.ones(side)
        else:
            values = where.numbers(table, line)
            if len(values) != shape.prod():
                raise where.error(
                    f"this entry has {len(values):,} numbers; it needs {shape.prod():,}, one for "
                    "each combination of the variables marked '-'",
                    line,
                )
            places = np.flatnonzero(values)
            values = values[places]
        listed = dict(zip(each, np.unravel_index(places, shape), strict=True)) if each else {}
        return [self._rule(fixed, 0, line), self._rule(fixed | listed, values, line)]

    def _read_diagram(self, parameter: Element) -> Rules:
        parameter.only("DAG", "SubDAGTemplate")
        templates = {t.attribute("id"): t for t in parameter.children if t.tag == "SubDAGTemplate"}
        axes = {variable.name: axis for axis, variable in enumerate(self._axes)}
        read: dict[str, Rules] = {}

        def axis_of(name: str, element: Element) -> int:
            if name not in axes:
                raise element.error(f"{quote(name)} is not in this function's <Var> or <Parent>")
            return axes[name]

        def below(holder: Element) -> Rules:
            holder.only("Node", "SubDAG", "Terminal")
            element = holder.child("Node", "SubDAG", "Terminal")
            if element.tag == "Terminal":
                if len(value := element.numbers(element.text)) != 1:
                    raise element.error("a <Terminal> holds one number")
                return self._rule({}, value[value != 0], element.line)
            if element.tag == "SubDAG":
                return shorthand(element)
            axis, branches = axis_of(element.attribute("var"), element), {}
            for edge in element.only("Edge"):
                index = self._axes[axis].number(edge.attribute("val"), edge)
                if index in branches:
                    raise edge.error(f"a second edge for {edge.attribute('val')}; keep only one")
                branches[index] = below(edge)
            cells, values, lines = self._join(list(branches.values()))
            chosen = np.repeat(list(branches), [len(rules[1]) for rules in branches.values()])
            consistent = (cells[:, axis] == ANY) | (cells[:, axis] == chosen)
            cells[:, axis] = chosen
            return cells[consistent], values[consistent], lines[consistent]

        def shorthand(element: Element) -> Rules:
            kind = element.attribute("type")
            if kind == "template":
                if (name := element.attribute("idref")) not in templates:
                    raise element.error(f"there is no <SubDAGTemplate> with the id {quote(name)}")
                if name not in read:
                    read[name] = below(templates[name])
                return read[name]
            axis = axis_of(element.attribute("var"), element)
            variable, line = self._axes[axis], element.line
            if kind == "uniform":
                return self._rule({}, 1 / len(variable.values), line)
            if kind == "deterministic":
                return self._rule(
                    {axis: variable.number(element.attribute("val"), element)}, 1, line
                )
            if kind == "persistent" and variable.previous:
                same = np.arange(len(variable.values))
                return self._rule({axis_of(variable.previous, element): same, axis: same}, 1, line)
            raise element.error(
                "a <SubDAG> is deterministic, uniform, a template or, for a current state "
                "variable, persistent"
            )

        return below(parameter.child("DAG"))
