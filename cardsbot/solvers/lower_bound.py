"""The lower bound: the first alpha vectors, pruning, and policy-graph evaluation.

The bound at a belief is its best alpha vector's value; `backup` makes the vectors.

The first vectors are those of the blind policies, which repeat one action for ever (Hauskrecht
1997), and of the policy that takes one action in each observed state, chosen by QMDP.

Pruning keeps the vectors that are best at some witness, or were lately of use, and all that they
lead to.

A backup only puts one step in front of older vectors, so a high discount needs thousands. Instead
the active vectors are now and then copied and linked to each other, which makes a policy graph
with cycles. Evaluating it, by solving the backup equation for all its nodes at once, is a step of
point-based policy iteration (Hansen 1998; Ji, Parr, Li, Liao and Carin 2007).
"""

import copy

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.solvers.alpha_vectors import COUNT, FIRST_SLOT, AlphaTable
from cardsbot.solvers.backup import (
    AlphaSet,
    activate,
    allocate,
    best_vector,
    compute_vector,
    look_ahead,
    value_at,
)
from cardsbot.solvers.model import Model, offsets, ranges
from cardsbot.solvers.momdp import CompiledModel, Momdp, Workspace, make_workspace
from cardsbot.solvers.policy import Edges, Group, Policy
from cardsbot.solvers.value_iteration import ValueIteration, state_values

_LEAST_SWEEPS = 60
"""Evaluating a policy graph may take this many sweeps, however large the model."""
_MOST_EVALUATED = 2**21
"""An active set with more values than this is not evaluated, which would take five copies of it."""


class LowerBound:
    """A growing set of alpha vectors.

    Args:
        compiled: The model.
        upper_q: `[row]` is an upper bound on Q*.
        budget: The most work to spend on evaluating the first vectors.
        ws: The workspace of the thread that owns this bound.
        blind: Whether the first vectors include those of the blind policies.

    Attributes:
        alphas: The vectors.
        value: The bound at the start belief, as of the last `update_value`.
        start_vector: The vector that has that value.
        closed: Whether every vector's successors are still those that it was computed from.
        work_per_vector: About the work of computing one vector.
    """

    def __init__(
        self,
        compiled: CompiledModel,
        upper_q: np.ndarray,
        budget: float,
        ws: Workspace,
        blind: bool = True,
    ) -> None:
        self.compiled, self._momdp, self.ws = compiled, compiled.momdp, ws
        sets = np.zeros((len(compiled.sizes), 4), np.int64)
        self.alphas = AlphaSet(
            count=0,
            action=np.zeros(1, np.int64),
            used=np.zeros(1, bool),
            first_value=np.zeros(1, np.int64),
            values=np.empty(0),
            witnesses=np.empty(0, np.float32),
            first_successor=np.zeros(1, np.int64),
            successors=np.empty(0, np.int32),
            active=AlphaTable(sets, np.empty(0, np.float32), np.empty(0, np.int64)),
            gaps_used=0,
            slots_used=0,
            backups=0,
            full=0,
            ceiling=state_values(compiled.momdp, upper_q),
            upper_q=upper_q,
        )
        self.closed, m = True, compiled.momdp
        sizes = np.diff(m.first_row)
        per_action = np.diff(m.observations.begin[m.first_obs]) + compiled.n_transitions
        self.work_per_vector = 50 + float(np.average(per_action + 3 * sizes, weights=sizes))
        self._add_first_vectors(budget, blind)
        self.start_vector = int(self._defaults[compiled.start_x])
        self.update_value()

    def _add_first_vectors(self, budget: float, blind: bool) -> None:
        m, compiled, alphas = self._momdp, self.compiled, self.alphas
        n_blind = len(m.source) if blind else 0
        by_qmdp = _greatest_sums(alphas.upper_q, m.first_row, m.source)
        actions = np.concatenate([np.arange(n_blind), by_qmdp])
        sizes, n_obs = np.diff(m.first_row)[actions], np.diff(m.first_obs)[actions]
        n_values, count = int(sizes.sum()), len(actions)
        # Ample room from the start spares a large model the peak of memory that moving makes.
        self._make_room(count, n_values + min(32 * n_values, 2**25), int(n_obs.sum()))
        self._n_first = alphas.count = count
        alphas.action[:count] = actions
        alphas.first_value[: count + 1] = offsets(sizes)
        alphas.first_successor[: count + 1] = offsets(n_obs)
        repeated = np.repeat(compiled.model_action[:n_blind], n_obs[:n_blind])
        repeats = compiled.action_in[m.target[: len(repeated)], repeated]
        follows = n_blind + m.target[ranges(m.first_obs[by_qmdp], n_obs[n_blind:])]
        alphas.successors[: n_obs.sum()] = np.concatenate([repeats, follows])
        alphas.values[:n_values], alphas.witnesses[:n_values] = 0, 1
        if m.horizon:  # A pass from the last step back is exact, but for any step before the start.
            for _ in range(2):
                _evaluation_sweep(m, alphas, 0, alphas.values, alphas.values, True, self.ws)
        self.evaluate(0, 1e-9 * compiled.span, 10**8, budget)
        self._defaults = _greatest_sums(alphas.values[:n_values], offsets(sizes), m.source[actions])
        self._rebuild_active(np.arange(count))

    @property
    def n_numbers(self) -> int:
        """How many values and successors are stored."""
        alphas = self.alphas
        return int(alphas.first_value[alphas.count] + alphas.first_successor[alphas.count])

    @property
    def n_active(self) -> int:
        """The size of the active set."""
        return int(self.alphas.active.sets[:, COUNT].sum())

    @property
    def needs_pruning(self) -> bool:
        """Whether the arrays are full, or the active set has grown well past its pruned size."""
        return bool(self.alphas.full) or self.n_active > 1.4 * self._pruned_size + 16

    def update_value(self) -> None:
        """Bring `value` up to date."""
        ws, (states, probs) = self.ws, self.compiled.start
        cutoff, ws.cutoff = ws.cutoff, 0.0
        self.start_vector = _best_at_start(
            self.alphas, self.compiled.start_x, states, probs, self.start_vector, ws
        )
        ws.cutoff = cutoff
        values = self.alphas.values[self.alphas.first_value[self.start_vector] :]
        self.value = float((values[states] * probs).sum())

    def prune(self) -> None:
        """Keep active only the vectors that are best at some witness, or were lately of use."""
        _mark_best_at_witnesses(self._momdp, self.alphas, self.active(), self.ws)
        if not self.ws.stop[0]:
            self.keep_used()

    def keep_used(self) -> None:
        """Keep active only the vectors marked as used, and free all that they do not lead to."""
        alphas, active = self.alphas, self.active()
        used = active[alphas.used[active]]
        chosen = np.unique(np.concatenate([np.arange(self._n_first), used, [self.start_vector]]))
        self._keep(self._reachable(chosen), chosen)

    def keep_only(self, vectors: np.ndarray) -> None:
        """Free all but these vectors and the first ones. A lost successor becomes -1."""
        alive = np.arange(self.alphas.count) < self._n_first
        alive[vectors] = alive[self.start_vector] = True
        active = self.active()
        self._keep(alive, active[alive[active]])
        self.closed = False

    def _keep(self, alive: np.ndarray, chosen: np.ndarray) -> None:
        """Store only the vectors that are alive, and make the chosen ones the active set."""
        alphas, renumbered = self.alphas, np.where(alive, alive.cumsum() - 1, -1)
        _discard_others(alphas, alive, renumbered)
        self.start_vector = int(renumbered[self.start_vector])
        self._rebuild_active(renumbered[chosen])
        count = alphas.count
        self._make_room(
            count // 2, alphas.first_value[count] // 2, alphas.first_successor[count] // 2
        )

    def evaluate_policy_graph(self, work: int) -> None:
        """Link copies of the active vectors, evaluate them, and activate those that gain by it.

        Args:
            work: About how much work the evaluation may take.
        """
        m, alphas, ws, active = self._momdp, self.alphas, self.ws, self.active()
        n_values, n_successors = (
            (first[active + 1] - first[active]).sum()
            for first in (alphas.first_value, alphas.first_successor)
        )
        if n_values > _MOST_EVALUATED:
            return
        self._make_room(len(active), n_values, n_successors)
        first = alphas.count
        copy_of = np.empty(first, np.int64)
        copy_of[active] = first + np.arange(len(active))
        if _copy_and_link(m, alphas, active, copy_of, ws):
            self.evaluate(first, ws.min_gain, work, np.inf)
            improved = np.empty(len(active), bool)
            _compare_copies(alphas, active, copy_of, improved, ws)
            _activate_all(m, alphas, copy_of[active[improved]])
            self.update_value()
        else:
            alphas.count = first

    def subset(self, vectors: np.ndarray) -> "LowerBound":
        """Return a bound whose active set is copies of these vectors, and which stores no others.

        An observed state with none of them gets its default vector. A successor that is left out
        becomes -1, and the caller must replace it.
        """
        m, old, new = self._momdp, self.alphas, copy.copy(self)
        x_of, firsts = np.unique(m.source[old.action[vectors]], return_index=True)
        defaults = self._defaults.copy()
        defaults[x_of] = vectors[firsts]
        kept = np.union1d(vectors, defaults)
        if m.horizon:  # With the last step first, one sweep evaluates the graph.
            kept = kept[np.argsort(-m.source[old.action[kept]], kind="stable")]
        number = np.full(old.count, -1, np.int32)
        number[kept] = np.arange(len(kept))
        n_obs = np.diff(m.first_obs)[old.action[kept]]
        new.alphas = old.replace(
            count=len(kept),
            action=old.action[kept],
            used=old.used[kept],
            first_value=offsets(np.diff(m.first_row)[old.action[kept]]),
            values=self._gather(old.values, kept),
            witnesses=self._gather(old.witnesses, kept),
            first_successor=offsets(n_obs),
            successors=number[old.successors[ranges(old.first_successor[kept], n_obs)]],
        )
        new._defaults, new._n_first, new.closed = number[defaults].astype(np.int64), 0, True
        new.start_vector = int(new._defaults[self.compiled.start_x])
        new.refresh()
        return new

    def refresh(self) -> None:
        """Make every vector active, and take in changes to their values."""
        self._rebuild_active(np.arange(self.alphas.count))
        self.update_value()

    def sweep(self, values: np.ndarray) -> None:
        """Apply the backup equation to every vector in turn, in place (Gauss-Seidel)."""
        _evaluation_sweep(self._momdp, self.alphas, 0, values, values, False, self.ws)

    def needed(self, everywhere: bool = False) -> np.ndarray:
        """Return the vectors that the start leads to and, if `everywhere`, all active ones too."""
        wanted = self.active() if everywhere else self._defaults
        return np.flatnonzero(self._reachable(np.append(wanted, self.start_vector)))

    def sizes_of_vectors(self) -> np.ndarray:
        """Return `[vector]`, how many values and successors it has."""
        alphas, end = self.alphas, self.alphas.count + 1
        return np.diff(alphas.first_value[:end] + alphas.first_successor[:end])

    def policy(self, everywhere: bool) -> Policy:
        """Return the policy of the vectors that are `needed`. The bound is of no use afterwards."""
        m, compiled, alphas = self._momdp, self.compiled, self.alphas
        kept = self.needed(everywhere)
        alphas.witnesses = np.empty(0, np.float32)  # These two make room for the policy's copy.
        alphas.active = alphas.active._replace(gaps=alphas.witnesses)
        kept = kept[m.source[alphas.action[kept]].argsort(kind="stable")]
        counts = np.bincount(m.source[alphas.action[kept]])
        actions = compiled.model_action[alphas.action[kept]]
        values = self._gather(alphas.values, kept)
        vector, value = offsets(counts).tolist(), offsets(counts * compiled.sizes).tolist()
        groups = [
            Group(
                compiled.states_of(x),
                values[value[x] : value[x + 1]].reshape(count, -1),
                actions[vector[x] : vector[x + 1]],
            )
            for x, count in enumerate(counts.tolist())
        ]
        n_obs = np.diff(m.first_obs)[alphas.action[kept]]
        number = np.empty(alphas.count, np.int32)
        number[kept] = np.arange(len(kept))
        edges = Edges(
            number[kept].repeat(n_obs),
            compiled.model_obs[ranges(m.first_obs[alphas.action[kept]], n_obs)].astype(np.int32),
            number[alphas.successors[ranges(alphas.first_successor[kept], n_obs)]],
            int(compiled.model_obs.max()) + 1,
        )
        return Policy(groups, compiled.floor, edges=edges)

    def active(self) -> np.ndarray:
        """Return the active vectors."""
        table = self.alphas.active
        return table.labels[ranges(table.sets[:, FIRST_SLOT], table.sets[:, COUNT])]

    def _gather(self, by_value: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Join some vectors' entries of `values` or `witnesses`."""
        first = self.alphas.first_value
        begins, sizes = first[vectors], first[vectors + 1] - first[vectors]
        ends, result = offsets(sizes), np.empty(sizes.sum(), by_value.dtype)
        batch = max(
            2**18 // int(sizes.max()), 1
        )  # An index for all at once would triple the memory.
        for low in range(0, len(vectors), batch):
            high = min(low + batch, len(vectors))
            result[ends[low] : ends[high]] = by_value[ranges(begins[low:high], sizes[low:high])]
        return result

    def evaluate(self, first: int, tolerance: float, work: int, most_work: float) -> None:
        """Give the vectors from `first` on, which lead only to each other, values that they earn.

        Args:
            first: The first of those vectors.
            tolerance: How far below the exact values is near enough.
            work: About how much work to do, unless that is less than `_LEAST_SWEEPS` sweeps.
            most_work: A firm limit on the work, after one sweep.
        """
        m, alphas, ws = self._momdp, self.alphas, self.ws
        values = alphas.values[alphas.first_value[first] : alphas.first_value[alphas.count]]

        def operator(old: np.ndarray, out: np.ndarray) -> int:
            return _evaluation_sweep(m, alphas, first, old, out, False, ws)

        iteration = ValueIteration(operator, values, m.discount)
        work = int(min(max(work, _LEAST_SWEEPS * iteration.work), most_work))
        iteration.run(tolerance, work, ws.stop)
        values[:] = np.maximum(iteration.lower(), self.compiled.floor)

    def _reachable(self, roots: np.ndarray) -> np.ndarray:
        """Return `[vector]`, whether it is one of the roots or a successor at any remove."""
        reached = np.zeros(self.alphas.count, bool)
        _follow_successors(self.alphas, roots, reached, np.empty(len(reached), np.int64))
        return reached

    def _rebuild_active(self, chosen: np.ndarray) -> None:
        """Lay the active set out anew, with each observed state's default vector first."""
        alphas = self.alphas
        chosen = np.concatenate([self._defaults, np.setdiff1d(chosen, self._defaults)])
        counts = np.bincount(self._momdp.source[alphas.action[chosen]])
        # Room for half as many again, in an odd number of cache lines so that rows do not collide.
        capacities = ((counts * 3 // 32 + 1) | 1) * 16
        first_gap, first_slot = offsets(capacities * self.compiled.sizes), offsets(capacities)
        alphas.gaps_used, alphas.slots_used = first_gap[-1], first_slot[-1]
        alphas.active = AlphaTable(
            np.column_stack([first_gap[:-1], first_slot[:-1], 0 * counts, capacities]),
            np.empty(4 * alphas.gaps_used + 2**18, np.float32),
            np.empty(4 * alphas.slots_used + 2**14, np.int64),
        )
        alphas.used[chosen] = False
        _activate_all(self._momdp, alphas, chosen)
        self._pruned_size = len(chosen)

    def _make_room(self, vectors: int, values: int, successors: int) -> None:
        """See that so many more vectors, values and successors fit, with some to spare."""
        alphas, count = self.alphas, self.alphas.count
        by_vector = count + 1, vectors + 2**12
        by_value = alphas.first_value[count], values + 2**18 + 32 * int(self.compiled.sizes.max())
        by_successor = alphas.first_successor[count], successors + 2**16 + len(self._momdp.target)
        for names, (used, more) in (
            (("action", "used", "first_value", "first_successor"), by_vector),
            (("values", "witnesses"), by_value),
            (("successors",), by_successor),
        ):
            for name in names:
                if used + more > len(old := getattr(alphas, name)):
                    setattr(alphas, name, _lengthened(old, used, 2 * (used + more)))
        alphas.full = 0


def _lengthened(array: np.ndarray, used: int, length: int) -> np.ndarray:
    """Return a longer array with the same first entries.

    It is a view of a still longer one, which saves the next copies. Unused room costs no memory.
    """
    if array.base is not None and len(array.base) >= length:
        return array.base[:length]
    room = np.empty(max(length, min(16 * length, 2**26)), array.dtype)
    room[:used] = array[:used]
    return room[:length]


def _greatest_sums(values: np.ndarray, begins: np.ndarray, x_of: np.ndarray) -> np.ndarray:
    """Return, for each observed state, which of its vectors has the greatest sum."""
    ranked = np.lexsort((-np.add.reduceat(values, begins[:-1]), x_of))
    return ranked[offsets(np.bincount(x_of))[:-1]]


@kernel
def _best_at_start(
    alphas: AlphaSet, x: int, states: np.ndarray, probs: np.ndarray, incumbent: int, ws: Workspace
) -> int:
    best = best_vector(alphas, x, states, probs, ws)
    gains = value_at(alphas, best, states, probs) > value_at(alphas, incumbent, states, probs)
    return best if gains else incumbent


@helper
def witness_of(alphas: AlphaSet, vector: int, ws: Workspace) -> tuple[np.ndarray, np.ndarray]:
    """Return a vector's witness, in the half of the workspace that `look_ahead` leaves alone."""
    first, half = alphas.first_value[vector], len(ws.states) // 2
    end = half
    for y in range(alphas.first_value[vector + 1] - first):
        ws.states[end], ws.probs[end] = y, alphas.witnesses[first + y]
        end += alphas.witnesses[first + y] > 0
    return ws.states[half:end], ws.probs[half:end]


@kernel
def _mark_best_at_witnesses(m: Momdp, alphas: AlphaSet, vectors: np.ndarray, ws: Workspace) -> None:
    for i in range(len(vectors)):
        if ws.stop[0]:
            return
        vector = vectors[i]
        states, probs = witness_of(alphas, vector, ws)
        best = best_vector(alphas, m.source[alphas.action[vector]], states, probs, ws)
        if value_at(alphas, best, states, probs) < value_at(alphas, vector, states, probs):
            best = vector
        alphas.used[best] = True


@kernel
def _copy_and_link(
    m: Momdp, alphas: AlphaSet, vectors: np.ndarray, copy_of: np.ndarray, ws: Workspace
) -> bool:
    """Copy each vector, with the copies that are best after its witness as its successors."""
    for i in range(len(vectors)):
        vector = vectors[i]
        action = alphas.action[vector]
        copy = allocate(m, alphas, action)
        if copy < 0 or ws.stop[0]:
            return False
        begin, end = alphas.first_value[vector], alphas.first_value[vector + 1]
        _move(alphas, begin, end, alphas.first_value[copy])
        states, probs = witness_of(alphas, vector, ws)
        look_ahead(m, alphas, action, states, probs, as_int(-1), ws)
        base = alphas.first_successor[copy] - m.first_obs[action]
        for obs in range(m.first_obs[action], m.first_obs[action + 1]):
            alphas.successors[base + obs] = copy_of[ws.successors[obs]]
    return True


@kernel
def _evaluation_sweep(
    m: Momdp,
    alphas: AlphaSet,
    first: int,
    values: np.ndarray,
    out: np.ndarray,
    backwards: bool,
    ws: Workspace,
) -> int:
    shift, before = alphas.first_value[first], ws.work[0]
    for i in range(alphas.count - first):
        vector = alphas.count - 1 - i if backwards else first + i
        compute_vector(m, alphas, vector, values, shift, out, ws)
    return ws.work[0] - before


@kernel
def _compare_copies(
    alphas: AlphaSet, vectors: np.ndarray, copy_of: np.ndarray, improved: np.ndarray, ws: Workspace
) -> None:
    for i in range(len(vectors)):
        states, probs = witness_of(alphas, vectors[i], ws)
        before = value_at(alphas, vectors[i], states, probs)
        improved[i] = value_at(alphas, copy_of[vectors[i]], states, probs) > before


@kernel
def _activate_all(m: Momdp, alphas: AlphaSet, vectors: np.ndarray) -> None:
    for i in range(len(vectors)):
        activate(m, alphas, vectors[i])


@kernel
def _follow_successors(
    alphas: AlphaSet, roots: np.ndarray, reached: np.ndarray, stack: np.ndarray
) -> None:
    for i in range(len(roots)):
        depth = 0 if reached[roots[i]] else 1
        stack[0], reached[roots[i]] = roots[i], True
        while depth:
            depth -= 1
            vector = stack[depth]
            for j in range(alphas.first_successor[vector], alphas.first_successor[vector + 1]):
                successor = alphas.successors[j]
                if not reached[successor]:
                    stack[depth], reached[successor] = successor, True
                    depth += 1


@helper
def _move(alphas: AlphaSet, begin: int, end: int, to: int) -> None:
    """Copy a vector and its witness, to an earlier place or one that does not overlap."""
    if to != begin:
        for i in range(end - begin):
            old, new = np.uint64(begin + i), np.uint64(to + i)
            alphas.values[new], alphas.witnesses[new] = alphas.values[old], alphas.witnesses[old]


@kernel
def _discard_others(alphas: AlphaSet, alive: np.ndarray, renumbered: np.ndarray) -> None:
    """Close up the vectors that are alive."""
    count, n_values, n_successors = 0, as_int(0), 0
    for vector in range(len(alive)):
        if alive[vector]:
            begin, end = alphas.first_value[vector], alphas.first_value[vector + 1]
            low, high = alphas.first_successor[vector], alphas.first_successor[vector + 1]
            _move(alphas, begin, end, n_values)
            for j in range(high - low):
                alphas.successors[n_successors + j] = renumbered[alphas.successors[low + j]]
            alphas.action[count] = alphas.action[vector]
            alphas.first_value[count], alphas.first_successor[count] = n_values, n_successors
            count += 1
            n_values += end - begin
            n_successors += high - low
    alphas.first_value[count], alphas.first_successor[count] = n_values, n_successors
    alphas.count = count


def toy_bound() -> LowerBound:
    """Return the bound of a model of one state, by which a second process can compile kernels."""
    model = Model([[[1]]], [[[1]]], [[0]], 0.5)
    compiled = CompiledModel(model, np.zeros(1, np.int64), np.ones((1, 1), bool), 0, 1)
    ws = make_workspace(compiled, 0, "lower", np.zeros(1, bool))
    return LowerBound(compiled, np.ones(1), 1, ws)


def prune_toy_model() -> None:
    """Compile `PRUNING_KERNELS`."""
    bound = toy_bound()
    bound.prune()
    bound.evaluate_policy_graph(1)


PRUNING_KERNELS = (
    _mark_best_at_witnesses,
    _follow_successors,
    _discard_others,
    _copy_and_link,
    _compare_copies,
)
