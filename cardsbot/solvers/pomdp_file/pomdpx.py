"""APPL's `.pomdpx` format, which gives a model as a dynamic Bayesian network.

The variables fall into four *spaces*: the action, the previous state, the current state and the
observation. A space numbers the combinations of its variables with the last changing fastest, and
with the observed state variables first, as SARSOP does.

The flat model is built by ancestral sampling without the sampling: begin with a row for each action
and state, and let each conditional distribution in turn split every row into its possible outcomes.
Only combinations with nonzero probability are ever listed.
"""

import math
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath
from cardsbot.solvers.model import (
    MAX_ENTRIES,
    MAX_STATES,
    ROUNDING,
    Model,
    Stack,
    check_discount,
    check_size,
    joint_names,
    offsets,
    ranges,
    revealing,
)
from cardsbot.solvers.pomdp_file.factors import Factor, Variable, condense_entry
from cardsbot.solvers.source import quote
from cardsbot.solvers.xml_file import Element, read_xml

_SECTIONS = {
    "InitialStateBelief": ("previous", {"previous"}),
    "StateTransitionFunction": ("current", {"action", "previous", "current"}),
    "ObsFunction": ("observation", {"action", "current", "observation"}),
    "RewardFunction": ("reward", {"action", "previous", "current", "observation"}),
}
"""For each section, the space of the variables that it gives, and the spaces of their parents."""
_BATCH_ROWS = 2**16
_PREFIXES = {"StateVar": "s", "ObsVar": "o", "ActionVar": "a"}


def read_pomdpx(path: FilePath, pieces: Iterable[bytes], discount: float | None) -> Model:
    """Read the content of a `.pomdpx` file, as `read_pomdp` describes."""
    root = read_xml(path, pieces, "pomdpx", {"Entry": condense_entry})
    root.only("Description", "Discount", "Variable", *_SECTIONS)
    if discount is None:
        stated = root.child("Discount")
        numbers = stated.numbers(stated.text)
        try:
            discount = check_discount(numbers[0] if len(numbers) == 1 else stated.text[:40])
        except InputError as error:
            raise stated.error(str(error)) from None
    network = _Network(root)
    n_actions, n_states = network.sizes["action"], network.sizes["previous"]

    start = None
    if root.find("InitialStateBelief") or network.n_observed < n_states:
        drawn = network.draw("InitialStateBelief", _Rows({}, np.ones(1)))
        start = np.bincount(drawn.values["previous"], drawn.probability, n_states)
    transitions, emissions = Stack("transitions"), Stack("observations")
    rewards = np.empty((n_actions, n_states))
    size = max(_BATCH_ROWS // n_states, 1)
    batches = [range(n_actions)[first : first + size] for first in range(0, n_actions, size)]
    for actions in batches:
        moves = network.draw("StateTransitionFunction", network.each_state(actions, "previous"))
        transitions.extend(network.matrices(moves, actions, "previous", "current"))
        rewards[actions] = network.rewards(moves, actions)
    for actions in batches:
        signals = network.draw("ObsFunction", network.each_state(actions, "current"))
        matrices = network.matrices(signals, actions, "current", "observation")
        emissions.extend(revealing(matrix, network.n_observed) for matrix in matrices)

    labels = {space: [list(v.values) for v in own] for space, own in network.spaces.items()}
    seen = labels["previous"][: network.n_observed_variables] + labels["observation"]
    try:
        return Model(
            transitions,
            emissions,
            rewards,
            discount,
            start,
            state_names=joint_names(labels["previous"]),
            action_names=joint_names(labels["action"]),
            observation_names=joint_names(seen or [["none"]]),
            n_observed=network.n_observed,
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


class _Rows(NamedTuple):
    """Combinations of values: for each space so far, its number in each row; and their chances."""

    values: dict[str, np.ndarray]
    probability: np.ndarray


class _Network:
    """A file's variables and functions.

    Attributes:
        spaces: The variables of each space, in order.
        sizes: How many combinations each space has.
        n_observed_variables, n_observed: The observed state variables, and their combinations.
    """

    def __init__(self, root: Element) -> None:
        self._root, self._variables = root, dict[str, Variable]()
        self.spaces: dict[str, list[Variable]] = {
            space: [] for space in ("action", "previous", "current", "observation", "reward")
        }
        self.sizes = dict.fromkeys(self.spaces, 1)
        self.n_observed_variables, self.n_observed = 0, 1
        self._entries = dict.fromkeys(self.spaces, 0)
        self._tables: dict[Any, tuple[np.ndarray, Any]] = {}
        declarations = root.child("Variable")
        for element in sorted(declarations.only(*_PREFIXES, "RewardVar"), key=_is_hidden):
            self._declare(element)
        for space, tag in (("previous", "StateVar"), ("action", "ActionVar")):
            if not self.spaces[space]:
                raise declarations.error(f"<Variable> needs a <{tag}>")
        self._factors = {section: self._read_section(section) for section in _SECTIONS}

    def _declare(self, element: Element) -> None:
        def add(attribute: str, space: str, previous: str = "") -> str:
            name = "_".join(element.attribute(attribute).split())
            if name in self._variables or name == "null":
                raise element.error(f"the name {quote(name)} is taken; each variable needs its own")
            self._variables[name] = Variable(name, space, values, previous)
            self.spaces[space].append(self._variables[name])
            self.sizes[space] *= len(values)
            return name

        values = _values(element) if element.tag in _PREFIXES else {"": 0}
        if element.tag == "StateVar":
            add("vnameCurr", "current", add("vnamePrev", "previous"))
            if not _is_hidden(element):
                self.n_observed_variables += 1
                self.n_observed *= len(values)
        else:
            add(
                "vname", {"ObsVar": "observation", "ActionVar": "action"}.get(element.tag, "reward")
            )
        sizes = self.sizes
        try:
            check_size(sizes["previous"], sizes["action"], self.n_observed * sizes["observation"])
        except InputError as error:
            raise element.error(str(error)) from None

    def _listed(self, element: Element, spaces: set[str]) -> list[Variable]:
        """Return the variables that a `<Var>` or `<Parent>` names."""
        names = element.text.split()
        if element.text.strip().replace(" ", "_") in self._variables:
            names = [element.text.strip().replace(" ", "_")]
        names = [name for name in names if name != "null"]
        allowed = [name for name, variable in self._variables.items() if variable.space in spaces]
        for name in names:
            if name not in allowed or names.count(name) > 1:
                raise element.error(
                    f"{quote(name)} does not belong here; <{element.tag}> takes, once each, any of "
                    + " ".join(allowed[:30])
                )
        return [self._variables[name] for name in names]

    def _read_section(self, section: str) -> list[Factor]:
        """Return a section's functions, each after those that give its parents."""
        space, parent_spaces = _SECTIONS[section]
        optional = not self.spaces[space] or (
            space == "previous" and self.n_observed == self.sizes[space]
        )
        element = self._root.find(section) if optional else self._root.child(section)
        if element is None:
            return []
        factors, factor_of = [], dict[Variable, Factor]()
        for child in element.only("Func" if space == "reward" else "CondProb"):
            child.only("Var", "Parent", "Parameter")
            if not (own := self._listed(child.child("Var"), {space})):
                raise child.error("<Var> names no variable")
            parents = self._listed(child.child("Parent"), parent_spaces)
            factors.append(Factor(child, parents, [] if space == "reward" else own))
            for variable in factors[-1].children:
                if factor_of.setdefault(variable, factors[-1]) is not factors[-1]:
                    raise child.error(f"a second <CondProb> for {variable.name}; keep only one")
        if space == "reward":
            return factors
        if missing := [
            variable.name for variable in self.spaces[space] if variable not in factor_of
        ]:
            raise element.error(f"<{section}> has no <CondProb> for {missing[0]}")
        needs = {f: [factor_of[p] for p in f.parents if p in factor_of] for f in factors}
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise error.args[1][0].element.error("this variable depends on itself") from None

    def each_state(self, actions: range, space: str) -> _Rows:
        """Return a row for each of some actions and each state."""
        action, state = np.indices((len(actions), self.sizes[space]), np.int32).reshape(2, -1)
        return _Rows({"action": action + actions.start, space: state}, np.ones(len(state)))

    def _look_up(self, factor: Factor, rows: _Rows) -> tuple[np.ndarray, Any, np.ndarray]:
        """Return some configurations, a factor's table for those, and `[row]`, which a row has."""
        tabulate = factor.distributions if factor.children else factor.values
        actions = np.flatnonzero(np.bincount(rows.values.get("action", [0])))
        known = {
            v: _renumbering(self.spaces["action"], [v])[actions] for v in self.spaces["action"]
        }
        parents = factor.parents_that_matter(known)
        if math.prod(len(parent.values) for parent in parents) > max(
            _BATCH_ROWS, len(rows.probability)
        ):
            configurations, own = np.unique(
                self._numbers(rows, factor.parents), return_inverse=True
            )
            return configurations, tabulate(configurations), own
        if (factor, parents) not in self._tables:
            configurations = _renumbering(parents, factor.parents)
            self._tables[factor, parents] = configurations, tabulate(configurations)
        return *self._tables[factor, parents], self._numbers(rows, parents)

    def _numbers(self, rows: _Rows, variables: Sequence[Variable]) -> np.ndarray:
        """Return `[row]`, the number of its combination of some variables."""
        numbers = np.zeros(len(rows.probability), np.int64)
        for space in {variable.space for variable in variables}:
            numbers += _renumbering(self.spaces[space], variables).take(rows.values[space])
        return numbers

    def draw(self, section: str, rows: _Rows) -> _Rows:
        """Split rows by the outcomes of each of a section's distributions."""
        space = _SECTIONS[section][0]
        rows = _Rows(
            rows.values | {space: np.zeros(len(rows.probability), np.int32)}, rows.probability
        )
        for factor in self._factors[section]:
            configurations, matrix, own = self._look_up(factor, rows)
            totals, counts = matrix.sum(axis=1), np.diff(matrix.indptr)
            if (bad := abs(totals - 1) > ROUNDING).any() and (used := own[bad[own]]).size:
                raise factor.sum_error(configurations[used[0]], totals[used[0]])
            outcomes = _renumbering(factor.children, self.spaces[space]).astype(np.int32)
            outcomes = outcomes[matrix.indices]
            if (counts == 1).all():  # The common case, in which no row is split.
                rows.values[space] += outcomes.take(own)
                continue
            lengths = counts.take(own)
            if self._entries[space] + lengths.sum(dtype=np.int64) > MAX_ENTRIES:
                raise factor.element.error(
                    f"with this function the model passes the limit of {MAX_ENTRIES:,} nonzero "
                    "probabilities"
                )
            places = ranges(matrix.indptr.take(own), lengths)
            shares = matrix.data / totals.repeat(counts)
            index = {name: numbers.repeat(lengths) for name, numbers in rows.values.items()}
            index[space] += outcomes.take(places)
            rows = _Rows(index, rows.probability.repeat(lengths) * shares.take(places))
        return rows

    def matrices(
        self, rows: _Rows, actions: range, given: str, drawn: str
    ) -> list[sparse.csr_array]:
        """Return a matrix for each action, from rows in the order of `each_state`."""
        ends = rows.values["action"].searchsorted(np.arange(actions.start, actions.stop + 1))
        self._entries[drawn] += len(rows.probability)
        shape, matrices = (self.sizes[given], self.sizes[drawn]), []
        for own in map(slice, ends, ends[1:]):
            begin = offsets(np.bincount(rows.values[given][own])).astype(np.int32)
            parts = rows.probability[own], rows.values[drawn][own], begin
            matrices.append(sparse.csr_array(parts, shape))
        return matrices

    def rewards(self, moves: _Rows, actions: range) -> np.ndarray:
        """Return `[a, s]`, the sum of the reward variables, expected over the transitions."""
        n_states = self.sizes["previous"]
        total = np.zeros(len(actions) * n_states)
        for factor in self._factors["RewardFunction"]:
            spaces = {parent.space for parent in factor.parents}
            if "observation" in spaces:
                rows = self.draw("ObsFunction", moves)
            else:
                rows = moves if "current" in spaces else self.each_state(actions, "previous")
            _, values, own = self._look_up(factor, rows)
            pairs = (rows.values["action"] - actions.start) * n_states + rows.values["previous"]
            total += np.bincount(pairs, values.take(own) * rows.probability)
        return total.reshape(-1, n_states)


def _is_hidden(element: Element) -> bool:
    word = element.attributes.get("fullyObs", "false").strip().lower()
    if word not in ("true", "1", "false", "0"):
        raise element.error(f"fullyObs is {quote(word)}; write true or false")
    return word in ("false", "0")


def _values(element: Element) -> dict[str, int]:
    """Return the numbers of a declared variable's values, by name."""
    listed = element.child("ValueEnum", "NumValues")
    if listed.tag == "NumValues":
        count = listed.whole("the number of values", listed.text, 1, MAX_STATES)
        return {f"{_PREFIXES[element.tag]}{number}": number for number in range(count)}
    names = listed.text.split()
    values = {name: number for number, name in enumerate(names)}
    if not names or len(values) < len(names) or "*" in values or "-" in values:
        raise listed.error("list one or more values, each with a name of its own other than * or -")
    return values


def _renumbering(source: Sequence[Variable], target: Sequence[Variable]) -> np.ndarray:
    """Return what each combination of `source` adds to the number of a combination of `target`."""
    result = np.zeros(1, np.int64)
    for variable in reversed(source):
        stride = 0
        if variable in target:
            stride = math.prod(len(v.values) for v in target[target.index(variable) + 1 :])
        result = np.add.outer(stride * np.arange(len(variable.values)), result).ravel()
    return result
