"""Compressing the alpha vectors into a small policy graph that is still certified.

The stored vectors are closed under successors, and most are old versions of others. Compression
shrinks their graph a little at a time, repairing it as in policy-graph improvement (Pajarinen and
Peltonen 2011):

1. Find the discounted *occupancy* mu(n, s), how often the graph is at node n in state s.
2. Keep the most occupied nodes.
3. Point each edge to a dropped node, and some of the others, at the node that is best for the
   occupancy that crosses it.
4. Update the values by a few sweeps.

Moving every edge that gains would overshoot: edges that each gain a little can together make a
cycle that earns nothing. So in a large graph only a random share of them move. The last steps
move just the edges that gain much, which are those that break such cycles.

The result is closed under successors again. Its value at the start is therefore a true lower bound,
and acting greedily on its vectors earns at least that.
"""

from collections.abc import Callable

import numpy as np

from cardsbot.base.jit import as_int, kernel
from cardsbot.base.rng import uniform
from cardsbot.solvers.alpha_vectors import FIRST_SLOT
from cardsbot.solvers.backup import AlphaSet, best_vector, value_at
from cardsbot.solvers.lower_bound import LowerBound, witness_of
from cardsbot.solvers.model import ranges
from cardsbot.solvers.momdp import Momdp, Workspace, observe, overlap, predict, total
from cardsbot.solvers.value_iteration import solve_linear

COMPACT = 2000
"""A policy with more vectors than this is worth a small loss of value to shrink."""
_SHRINK, _RELINKED = 0.8, 0.3
"""Each step keeps at most this share of the nodes, and reconsiders this share of the edges."""
_LARGE_GAIN = 2
"""An edge gains much if it gains this many times the loss that is allowed."""
_MOST_REPAIRS = 2
"""A graph that has lost too much gets so many more steps at the same size to win it back."""
_MOST_VALUES = 5_000_000
"""The most values in a graph of more than `COMPACT` nodes."""
_STEP_SWEEPS, _LEAST_SWEEPS, _MOST_SWEEPS, _LAST_SWEEPS = 4, 130, 300, 24
"""Sweeps: in a step; at least and at most to evaluate a graph; and to tighten that."""
_STEP_COST, _CERTIFY_COST = 16, 200
"""About the work of a whole step, and of certifying a graph, in sweeps."""
_SLIGHT = 1e-20


def work_to_compress(bound: LowerBound, count: int, work: float) -> float:
    """Return about how much work compressing so many vectors takes, or 0 if it would be skipped.

    It is skipped if there is little to gain, or if it takes far more than the `work` allowed.
    """
    least = _CERTIFY_COST * bound.work_per_vector * min(count, 2 * COMPACT)
    pointless = count < 1.1 * len(bound.compiled.sizes) + 8 or work < 0.5 * least
    shrinking = _STEP_COST / (1 - _SHRINK**2) * bound.work_per_vector * max(count - 2 * COMPACT, 0)
    return 0.0 if pointless and bound.closed else least + shrinking


def compress(
    bound: LowerBound,
    small_loss: float,
    large_loss: float,
    work: float,
    work_in_time: Callable[[], float],
) -> LowerBound:
    """Return a bound with few vectors, or `bound` itself if it is closed and none is found.

    Args:
        bound: The solved bound. Its witnesses are overwritten, and unless it is closed so is the
            rest of it.
        small_loss: How much value at the start may be given up for any smaller graph.
        large_loss: How much may be given up to shrink a graph of more than `COMPACT` nodes.
        work: About how much work to do at most, unless `work_to_compress` is more.
        work_in_time: Returns about how much work can still be done before time runs out.
    """
    ws, best, count = bound.ws, bound, len(bound.needed())
    if not (needed := work_to_compress(bound, count, work)):
        return bound
    limit, least_value = ws.work[0] + max(work, needed), bound.value - large_loss
    ws.cutoff, ws.min_gain = min(ws.cutoff, 1e-4), small_loss * (1 - bound.compiled.momdp.discount)

    def sweeps_left(size: int) -> float:
        return min(limit - ws.work[0], work_in_time()) / (bound.work_per_vector * size)

    if count > COMPACT or not bound.closed:
        graph = _shrink_to_compact(bound, large_loss, sweeps_left)
        for repairs in range(_MOST_REPAIRS + 1):
            if repairs:
                graph = _step(graph, _by_occupancy(graph, 1.0), 1.0, _LARGE_GAIN * large_loss)
            size = graph.alphas.count
            _certify(graph, max(0.15 * large_loss, 0.01 * small_loss), sweeps_left(size))
            best = graph if not repairs or graph.value > best.value else best
            if best.value >= bound.value - 0.5 * large_loss or sweeps_left(size) < _LEAST_SWEEPS:
                break
        best = bound if bound.closed and best.value < least_value else best
        count = len(best.needed())
    # Now go on while that costs next to nothing, with every step certified.
    graph, size, repairs, record = best, count, 0, best.value
    while size > 1 and repairs <= _MOST_REPAIRS and sweeps_left(size) > 2 * _CERTIFY_COST:
        ranked = _by_occupancy(graph, memory=0.0 if graph is bound else 1.0)
        if not repairs:
            size = min(int(size * _SHRINK**2), len(ranked))
        graph = _step(graph, ranked[:size], _RELINKED, ws.min_gain)
        _certify(graph, 0.01 * small_loss, _MOST_SWEEPS)
        record, repairs = max(record, graph.value), repairs + 1
        loss = large_loss if best is bound and count > COMPACT else small_loss
        if graph.value >= record - loss and graph.alphas.count <= count:
            best, count, repairs = graph, graph.alphas.count, 0
    return best


def _shrink_to_compact(
    bound: LowerBound, loss: float, sweeps_left: Callable[[int], float]
) -> LowerBound:
    """Return a graph of `COMPACT` nodes, or more to lose less. Its values are estimates."""
    # A closed bound is kept whole if the certified graph loses too much, so leave it a margin.
    least_value, graph = bound.value - (0.6 if bound.closed else 1.2) * loss, bound
    largest = _MOST_VALUES // int(bound.compiled.sizes.max())
    # An observed state that is never visited keeps one node, which counts too.
    target = max(COMPACT - len(bound.compiled.sizes), COMPACT // 2)
    size, steps_at_target = bound.alphas.count, 0
    while steps_at_target <= _MOST_REPAIRS:
        ranked = _by_occupancy(graph, memory=0.0 if graph is bound else 1.0)
        # When short of time, take larger steps while the graph is large. Steps that each drop a
        # share d of the nodes cost, in all, as much as one step over (size - target) / d nodes.
        spare = sweeps_left(1) - _CERTIFY_COST * COMPACT
        size = min(size, len(ranked))
        hurried = min(_STEP_COST * (size - target) / max(spare, 1), 1 - _SHRINK**2)
        size = int(min(size * _SHRINK, max(size * (1 - hurried), 2 * COMPACT)))
        size = max(min(size, largest), target)
        if size > max(2 * COMPACT, target):
            smaller = _step(graph, ranked[:size], _RELINKED, bound.ws.min_gain)
        else:
            smaller = _step(graph, ranked[:size], 1.0, _LARGE_GAIN * loss)
        if graph is not bound and smaller.value < least_value and len(ranked) > target:
            target = len(ranked)
            continue
        graph, steps_at_target = smaller, steps_at_target + (size == target)
        if not bound.closed:
            bound.alphas = graph.alphas  # There is no way back to it, so free its memory.
    return graph


def _step(graph: LowerBound, kept: np.ndarray, share: float, gain: float) -> LowerBound:
    """Return a graph of the kept nodes, in which a share of the edges move if they gain so much."""
    graph = graph.subset(kept)
    _relink(graph.compiled.momdp, graph.alphas, share, gain, graph.ws)
    for _ in range(_STEP_SWEEPS):
        graph.sweep(graph.alphas.values)
    graph.refresh()
    return graph


def forget(bound: LowerBound, numbers: int) -> None:
    """Free memory by keeping only the most occupied vectors and the newest active ones.

    The vectors keep their values, which are still lower bounds on the optimal value. But the set is
    no longer closed, so a policy must be made of it by `compress`.

    Args:
        bound: The bound, which is changed.
        numbers: About how many values and successors to keep.
    """
    sizes, kept = bound.sizes_of_vectors(), []
    for ranked in (_by_occupancy(bound, memory=0.0), np.sort(bound.active())[::-1]):
        kept.append(ranked[sizes[ranked].cumsum() <= numbers / 2])
    bound.keep_only(np.concatenate(kept))
    _relink(bound.compiled.momdp, bound.alphas, 0.0, 0.0, bound.ws)


def _certify(graph: LowerBound, error: float, sweeps: float) -> None:
    """Give a graph's nodes values that they earn, within about `error` if the sweeps are enough."""
    m, alphas, values = graph.compiled.momdp, graph.alphas, graph.alphas.values
    tolerance = max(error * (1 - m.discount), 1e-15 * abs(values).max())
    sweeps = np.clip(sweeps - _LAST_SWEEPS, _LEAST_SWEEPS, _MOST_SWEEPS)
    solve_linear(graph.sweep, values, tolerance, int(sweeps))
    graph.evaluate(0, np.inf, 0, 0)
    # That lowered every value by one margin. Terminal states need none, and sweeps pass this on.
    states = ranges(m.first_state[m.source[alphas.action]], np.diff(alphas.first_value))
    values[graph.compiled.terminal[states]] = 0
    for _ in range(_LAST_SWEEPS):  # These can only raise the values, which stay certified.
        graph.sweep(values)
    graph.refresh()


def _by_occupancy(bound: LowerBound, memory: float) -> np.ndarray:
    """Return the vectors that the start leads to, most occupied first.

    Each one's witness becomes its occupancy by state, plus `memory` times its old witness.
    """
    m, alphas, (states, probs) = bound.compiled.momdp, bound.alphas, bound.compiled.start
    pending = np.zeros(alphas.first_value[alphas.count], np.float32)
    pending[alphas.first_value[bound.start_vector] + states] = probs
    visits, arrived = np.zeros(alphas.count), np.arange(alphas.count) == bound.start_vector
    limit = bound.ws.work[0] + max(10 * bound.work_per_vector * min(alphas.count, COMPACT), 10**6)
    while _push(m, alphas, pending, arrived, visits, memory, bound.ws) > 1e-3:
        bound.ws.work[0] += 5000
        if bound.ws.work[0] > limit:
            break
    return np.argsort(-visits, kind="stable")[: np.count_nonzero(visits)]


@kernel
def _push(
    m: Momdp,
    alphas: AlphaSet,
    pending: np.ndarray,
    arrived: np.ndarray,
    visits: np.ndarray,
    memory: float,
    ws: Workspace,
) -> float:
    """Move each node's pending occupancy to its successors, newest first. Return how much moved."""
    matrix, moved = m.observations, 0.0
    for vector in range(alphas.count - 1, -1, -1):
        if not arrived[vector]:
            continue
        begin, end = alphas.first_value[vector], alphas.first_value[vector + 1]
        own, witness, arrived[vector] = pending[begin:end], alphas.witnesses[begin:end], False
        mass, count = 0.0, 0
        for y in range(len(own)):
            mass += own[y]
        ws.work[0] += 20 + len(own)
        if mass < (1e-5 if visits[vector] else 1e-7):
            continue
        kept = 1.0 if visits[vector] else memory
        for y in range(len(own)):
            ws.states[count], ws.probs[count] = y, own[y] * m.discount
            count += own[y] > _SLIGHT
            witness[y], own[y] = kept * witness[y] + own[y], 0.0
        visits[vector] += mass
        moved += mass
        action = alphas.action[vector]
        ws.work[0] += predict(m, action, ws.states[:count], ws.probs[:count], ws.predicted)
        ws.work[0] += overlap(m, action) // 2
        base = alphas.first_successor[vector] - m.first_obs[action]
        for obs in range(m.first_obs[action], m.first_obs[action + 1]):
            successor = alphas.successors[base + obs]
            arrived[successor] = True
            first = alphas.first_value[successor] - m.first_state[m.target[obs]]
            low, high = as_int(matrix.begin[obs]), as_int(matrix.begin[obs + 1])
            lowest = as_int(matrix.column[low])
            if high - low > 16 and matrix.column[high - 1] - lowest == high - low - 1:
                sums, weights = pending[first + lowest :], matrix.weight[low:]
                predicted = ws.predicted[lowest:]
                for k in range(high - low):
                    sums[k] += weights[k] * predicted[k]
            else:
                for i in range(np.uint64(low), np.uint64(high)):
                    state = matrix.column[i]
                    pending[np.uint64(first + state)] += matrix.weight[i] * ws.predicted[state]
    return moved


@kernel
def _relink(m: Momdp, alphas: AlphaSet, share: float, gain: float, ws: Workspace) -> None:
    """Point edges at the best vector after the witness: if missing, or by `share` and `gain`."""
    for vector in range(alphas.count):
        action, is_predicted = alphas.action[vector], False
        base = alphas.first_successor[vector] - m.first_obs[action]
        for obs in range(m.first_obs[action], m.first_obs[action + 1]):
            old, x = as_int(alphas.successors[base + obs]), m.target[obs]
            if old >= 0 and uniform(ws.stream) >= share:
                continue
            if not is_predicted:
                states, probs = witness_of(alphas, vector, ws)
                ws.work[0] += predict(m, action, states, probs, ws.predicted)
                is_predicted = True
            count = observe(m, obs, ws.predicted, ws.states, ws.probs)
            states, probs = ws.states[:count], ws.probs[:count]
            if count:
                best = best_vector(alphas, x, states, probs, ws)
                value = value_at(alphas, best, states, probs) - gain * total(probs)
                if old < 0 or value > value_at(alphas, old, states, probs):
                    alphas.successors[base + obs] = best
            elif old < 0:
                default = alphas.active.labels[alphas.active.sets[x, FIRST_SLOT]]
                alphas.successors[base + obs] = default
