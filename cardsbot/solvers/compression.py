"""Compressing the alpha vectors into a small policy graph that is still certified.

The stored vectors are closed under successors, and most are old versions of others. Compression
shrinks their graph a little at a time, repairing it as in policy-graph improvement (Pajarinen and
Peltonen 2011):

1. Find the discounted *occupancy* mu(n, s), how often the graph is at node n in state s.
2. Keep the most occupied nodes.
3. Point each edge to a dropped node, and a random share of the others, at the node that is best
   for the occupancy that crosses it. Moving all edges at once would overshoot.
4. Evaluate the new graph.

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
from cardsbot.solvers.momdp import Momdp, Workspace, observe, overlap, predict, total
from cardsbot.solvers.value_iteration import solve_linear

COMPACT = 2000
"""A policy with more vectors than this is worth a small loss of value to shrink."""
_SHRINK, _RELINKED, _MOST_REPAIRS = 0.7, 0.3, 2
"""Each step keeps this share of the nodes, and reconsiders this share of the edges. A graph that
has lost too much gets so many steps at the same size to win it back."""
_LAST_SWEEPS, _ESTIMATE_SWEEPS, _MOST_SWEEPS = 8, 36, 300
_MOST_VALUES = 3_000_000
_SWEEPS_IN_ALL = 200
"""About the work of a whole compression, in sweeps over the first graph."""
_SLIGHT = 1e-20


def work_to_compress(bound: LowerBound, count: int, work: float) -> float:
    """Return about how much work compressing so many vectors takes, or 0 if it would be skipped.

    It is skipped if there is little to gain, or if it takes far more than the `work` allowed.
    """
    needed = _SWEEPS_IN_ALL * bound.work_per_vector * min(count, 2 * COMPACT)
    pointless = count < 1.1 * len(bound.compiled.sizes) + 8 or work < 0.5 * needed
    return 0.0 if pointless and bound.closed else needed


def compress(
    bound: LowerBound, small_loss: float, large_loss: float, work: float, hurry: Callable[[], bool]
) -> LowerBound:
    """Return a bound with few vectors, or `bound` itself if it is closed and none is found.

    Args:
        bound: The solved bound. Its witnesses are overwritten, and unless it is closed so is the
            rest of it.
        small_loss: How much value at the start may be given up for any smaller graph.
        large_loss: How much may be given up to shrink a graph of more than `COMPACT` nodes.
        work: About how much work to do at most.
        hurry: Returns True when time has run out.
    """
    ws, best, count = bound.ws, bound, len(bound.needed())
    limit = ws.work[0] + work
    if not work_to_compress(bound, count, work):
        return bound
    ws.cutoff, ws.min_gain = min(ws.cutoff, 1e-4), small_loss * (1 - bound.compiled.momdp.discount)

    def sweeps_left(size: int) -> float:
        return 0 if hurry() else (limit - ws.work[0]) / (bound.work_per_vector * size)

    if count > COMPACT or not bound.closed:
        best = _shrink_to_compact(bound, bound.value - 0.6 * large_loss, sweeps_left)
        _certify(best, max(0.3 * large_loss, 0.01 * small_loss))
        if bound.closed and best.value < bound.value - large_loss:
            best = bound
        count = len(best.needed())
    # Now go on while that costs next to nothing, with every step certified.
    graph, size, repairs, record = best, count, 0, best.value
    while size > 1 and repairs <= _MOST_REPAIRS and sweeps_left(size) > 2 * _SWEEPS_IN_ALL:
        ranked, _ = _by_occupancy(graph, memory=0.0 if graph is bound else 1.0)
        if not repairs:
            size = min(int(size * _SHRINK), len(ranked))
        graph = _relinked(graph.subset(ranked[:size]))
        _certify(graph, 0.01 * small_loss)
        record, repairs = max(record, graph.value), repairs + 1
        loss = large_loss if best is bound and count > COMPACT else small_loss
        if graph.value >= record - loss and graph.alphas.count <= count:
            best, count, repairs = graph, graph.alphas.count, 0
    return best


def _shrink_to_compact(
    bound: LowerBound, least_value: float, sweeps_left: Callable[[int], float]
) -> LowerBound:
    """Return a graph of `COMPACT` nodes, or more if need be, whose values are estimates."""
    ranked, visits = _by_occupancy(bound, memory=0.0)
    size = int(max((visits > 1e-5 * visits.sum()).sum(), sweeps_left(_SWEEPS_IN_ALL * 2)))
    size = min(size, max(_MOST_VALUES // int(bound.compiled.sizes.max()), COMPACT))
    best = graph = bound
    repairs, best_size, least_to_shrink = 0, size, least_value
    while True:
        size = min(size, len(ranked))
        graph = _relinked(graph.subset(ranked[:size]))
        if not bound.closed:
            bound.alphas = graph.alphas  # There is no way back to it, so free its memory.
        # A few plain sweeps would not do: a cycle that earns nothing loses its value too slowly.
        values = graph.alphas.values
        values[:] = solve_linear(graph.sweep, values, graph.ws.min_gain, _ESTIMATE_SWEEPS)
        graph.refresh()
        if best is bound and not bound.closed:  # What forgetting has cost is lost at any size.
            least_to_shrink += min(graph.value - bound.value, 0)
        is_smaller = size < 0.9 * best_size and graph.value >= least_to_shrink
        if best is bound or is_smaller or graph.value > best.value:
            best, best_size = graph, size
        target = max(COMPACT - (graph.alphas.count - size), COMPACT // 2)
        shrinks = size > target and graph.value >= least_to_shrink
        repairs = 0 if shrinks else repairs + 1
        if graph.value >= least_value:
            most_repairs = _MOST_REPAIRS if sweeps_left(size) > 2 * _SWEEPS_IN_ALL else 0
        else:
            most_repairs = 0 if bound.closed and sweeps_left(size) <= 0 else 2 * _MOST_REPAIRS
        if repairs > most_repairs or (repairs > 1 and best is not graph):
            return best
        ranked, _ = _by_occupancy(graph, memory=1.0)
        if shrinks:
            size = int(size * _SHRINK) if sweeps_left(size) > 0 else target
            size = size if size > 1.15 * target else target


def forget(bound: LowerBound, numbers: int) -> None:
    """Free memory by keeping only the most occupied vectors and the newest active ones.

    The vectors keep their values, which are still lower bounds on the optimal value. But the set is
    no longer closed, so a policy must be made of it by `compress`.

    Args:
        bound: The bound, which is changed.
        numbers: About how many values and successors to keep.
    """
    sizes, kept = bound.sizes_of_vectors(), []
    for ranked in (_by_occupancy(bound, memory=0.0)[0], np.sort(bound.active())[::-1]):
        kept.append(ranked[sizes[ranked].cumsum() <= numbers / 2])
    bound.keep_only(np.concatenate(kept))
    _relink(bound.compiled.momdp, bound.alphas, 0.0, bound.ws)


def _relinked(graph: LowerBound) -> LowerBound:
    _relink(graph.compiled.momdp, graph.alphas, _RELINKED, graph.ws)
    return graph


def _certify(graph: LowerBound, error: float) -> None:
    """Give a graph's nodes values that they truly earn, within about `error` of the exact ones."""
    values = graph.alphas.values
    tolerance = max(error * (1 - graph.compiled.momdp.discount), 1e-15 * abs(values).max())
    values[:] = solve_linear(graph.sweep, values, tolerance, _MOST_SWEEPS)
    graph.evaluate(0, np.inf, 0, 0)
    for _ in range(_LAST_SWEEPS):  # These can only raise the values, which stay certified.
        graph.sweep(values)
    graph.refresh()


def _by_occupancy(bound: LowerBound, memory: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the vectors that the start leads to, most occupied first, and their occupancies.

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
    ranked = np.argsort(-visits, kind="stable")[: np.count_nonzero(visits)]
    return ranked, visits[ranked]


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
def _relink(m: Momdp, alphas: AlphaSet, share: float, ws: Workspace) -> None:
    """Point each missing edge, and a share of the others, at the best vector after the witness."""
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
                value = value_at(alphas, best, states, probs) - ws.min_gain * total(probs)
                if old < 0 or value > value_at(alphas, old, states, probs):
                    alphas.successors[base + obs] = best
            elif old < 0:
                default = alphas.active.labels[alphas.active.sets[x, FIRST_SLOT]]
                alphas.successors[base + obs] = default
