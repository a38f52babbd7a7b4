"""The upper bound: a graph of beliefs, with sawtooth interpolation between them.

Each node n has a belief b_n and an upper bound U(b_n) on its optimal value. V* is convex, so with
c = min_s b(s) / b_n(s), the most of b_n that fits inside a belief b, and r = b - c b_n,

    V*(b) <= c U(b_n) + sum_s r(s) U(s),

where U(s) is the bound at a *corner*, a belief that is sure of s (Hauskrecht 2000). Each action
and observation at a node has an *edge*, which remembers the best such bound on the next belief as
`constant + share * value[anchor]`, with the reward and the discount folded in. A node's update is

    Q(b_n, a) <- min(Q(b_n, a), sum_o edge(n, a, o)),    U(b_n) <- max_a Q(b_n, a).

Bounds only ever fall, so an old edge is still a bound. The edges make the graph a small MDP, whose
sweeps pass improvements round its cycles without touching a belief.

Each Q*(., a) is convex too, and interpolating those is tighter, as the remainder must then take
the same action as the node:

    V*(b) <= max_a [c Q(b_n, a) + sum_s r(s) Q(s, a)].

An edge uses that where it is better. On models with few states, value iteration with this bound is
also run now and then over all nodes, corners and actions at once. That is the fast informed bound
of the POMDP whose states are the nodes, as in GapMin (Poupart, Kim and Kim 2011). With MacQueen's
bounds it converges however near the discount is to 1.

Nodes are added by a randomised variant of HSVI's trials (Smith and Simmons 2004): take the action
with the highest upper bound, then draw an observation by the square of what it adds to the gap
between the bounds. Some trials start at a corner.

With a horizon, a trial improves one belief a step, and the rest hold the bound up. But the steps
mostly meet the same beliefs. So the commonest are copied to every step, and in place of value
iteration all nodes are updated from the last step back, as in FiVI (Walraven and Spaan 2019).
"""

from collections.abc import Iterator

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.base.rng import draw, uniform
from cardsbot.solvers.backup import AlphaSet, best_vector, value_at
from cardsbot.solvers.lower_bound import toy_bound
from cardsbot.solvers.momdp import (
    CompiledModel,
    Momdp,
    Workspace,
    dot,
    draw_depth,
    draw_index,
    normalise,
    observe,
    overlap,
    predict,
    total,
)
from cardsbot.solvers.struct import Struct
from cardsbot.solvers.trials import Trajectory
from cardsbot.solvers.value_iteration import ValueIteration, state_values

_DEEPEST = 4096
_SWEEP_SHARE = 0.4
"""The work on sweeps, for each unit on trials."""
_FROM_CORNERS = 0.2
"""The share of trials that start from a corner. Every interpolation rests on those."""
_MOST_NODES, _MOST_BYTES, _BYTES_PER_ROW = 2**19, 100_000_000, 400
"""The limits on the graph's size. What the model itself takes counts too, up to half the bytes."""
_NODE_BYTES, _ENTRY_BYTES, _EDGE_BYTES = 120, 12, 36
_MOST_CORNERS = 2000
"""With more states than this, value iteration is not run over the whole graph."""
_PATIENCE_IF_BETTER, _PATIENCE = 1, 4
"""The work on trials for each unit on that iteration, if it gained the faster, and if not."""
_FIRST_SHARED = 32
"""With a horizon, so many beliefs are copied to every step at first, and half as many more next."""
_LEADING = 4
"""A node lists this many of its likeliest states first; they rule out most nodes cheaply."""
_SLIGHT = 1e-14
"""Nodes leave out states with less probability than this."""


class BeliefGraph(Struct):
    """The nodes and edges.

    Attributes:
        count, most_bytes: The number of nodes, and the memory that they may take.
        x, value, hash: `[node]` is its observed state, its bound and a hash of its belief.
        begin: `[node]` is where its belief begins in `states` and `probs`.
        q, first_q: The bounds on each node's Q-values, and `[node]`, where those begin.
        first_edge: `[node]` is where its edges begin; it has one for each obs of each action.
        constant, share: `[edge]`, both discounted and weighted by the observation's probability.
            The constant of an action's first edge includes the action's reward.
        anchor, fit: `[edge]` is the node that it interpolates from, and c.
        child: `[edge]` is the node that has its belief, to single precision, or -1.
        corners: `[state]` is the bound at a corner.
        upper_q: `[row]` is the bound on a corner's Q-value.
        by_hash: A hash table of the nodes, each plus 1.
        dense: `[y]` is 0, except while it holds the belief being interpolated.
        trial: Room for the nodes of a trial.
        updates, refined_in: The count of node updates, and `[action]`, the last to refine it.
    """

    count: int
    most_bytes: int
    x: np.ndarray
    value: np.ndarray
    hash: np.ndarray
    begin: np.ndarray
    states: np.ndarray
    probs: np.ndarray
    q: np.ndarray
    first_q: np.ndarray
    first_edge: np.ndarray
    constant: np.ndarray
    share: np.ndarray
    anchor: np.ndarray
    fit: np.ndarray
    child: np.ndarray
    corners: np.ndarray
    upper_q: np.ndarray
    by_hash: np.ndarray
    dense: np.ndarray
    trial: np.ndarray
    updates: int
    refined_in: np.ndarray


class AnchorIndex(Struct):
    """The nodes that lie below their corners, grouped by likeliest state, most promising first.

    Attributes:
        begin: `[state]` is where its group begins.
        node, drop: `[i]` is a node, and how far its value lies below that of its corners.
        leading: `[i, j]` is its j-th likeliest hidden state.
        slope: `[i, j]` is the drop divided by that state's probability. Times a belief's weight on
            the state, it bounds what the node can take off that belief's value.
    """

    begin: np.ndarray
    node: np.ndarray
    drop: np.ndarray
    leading: np.ndarray
    slope: np.ndarray


class UpperBound:
    """A growing belief graph. At its limit of size it goes on refining what it has.

    Args:
        compiled: The model.
        upper_q: `[row]` is an upper bound on Q*.
        ws: The workspace of the thread that owns this bound.

    Attributes:
        value: The bound at the start belief.
        swept: With a horizon, the nodes of the latest backward sweep, in order.
    """

    def __init__(self, compiled: CompiledModel, upper_q: np.ndarray, ws: Workspace) -> None:
        self._compiled, self._ws = compiled, ws
        deepest = _DEEPEST + compiled.momdp.horizon
        edges = _MOST_BYTES // _EDGE_BYTES + len(compiled.momdp.target)
        entries = _MOST_BYTES // _ENTRY_BYTES + int(compiled.sizes.max())
        self._graph = BeliefGraph(
            count=0,
            most_bytes=max(_MOST_BYTES - _BYTES_PER_ROW * len(upper_q), _MOST_BYTES // 2),
            x=np.zeros(_MOST_NODES, np.int64),
            value=np.zeros(_MOST_NODES),
            hash=np.zeros(_MOST_NODES, np.int64),
            begin=np.zeros(_MOST_NODES + 1, np.int64),
            states=np.empty(entries, np.uint32),
            probs=np.empty(entries),
            q=np.empty(edges),
            first_q=np.zeros(_MOST_NODES + 1, np.int64),
            first_edge=np.zeros(_MOST_NODES + 1, np.int64),
            constant=np.empty(edges),
            share=np.empty(edges),
            anchor=np.empty(edges, np.uint32),
            fit=np.empty(edges),
            child=np.empty(edges, np.int32),
            corners=state_values(compiled.momdp, upper_q),
            upper_q=upper_q.copy(),
            by_hash=np.zeros(2 * _MOST_NODES, np.int32),
            dense=np.zeros(compiled.sizes.max()),
            updates=0,
            refined_in=np.zeros(len(compiled.model_action), np.int64),
            trial=np.empty(deepest, np.int64),
        )
        self._replays = np.empty((8 * deepest, 2), np.int64)
        self.value = np.inf
        self._index_due = self._sweep_credit = 0
        self._iteration: Iterator[None] | None = None
        iterates = compiled.momdp.horizon or len(compiled.model_state) <= _MOST_CORNERS
        self._iteration_due: float = 0 if iterates else np.inf
        self.swept, self._n_shared = np.zeros(0, np.int64), _FIRST_SHARED
        self._search_began = (0, np.inf)

    def improve(self, alphas: AlphaSet, gap: float, work: int) -> np.ndarray:
        """Run trials and sweeps.

        Args:
            alphas: The lower bound.
            gap: The distance between the bounds at the start belief.
            work: About how much work to do.

        Returns:
            The trials from the start, as `run_trials` replays them.
        """
        m, graph, ws = self._compiled.momdp, self._graph, self._ws
        began = int(ws.work[0])
        if began >= self._index_due:
            self._make_index()
        x, (states, probs), rows = self._compiled.start_x, self._compiled.start, 0
        if not graph.count:
            self._iteration_due += began + 3 * 10**7
        if self._iteration is None and began >= self._iteration_due:
            self._iteration = self._iterate(gap)
        if self._iteration is None:
            rows = _search(
                m, graph, self._index, alphas, x, states, probs, gap, work, self._replays, ws
            )
            self._sweep_credit += int((ws.work[0] - began) * _SWEEP_SHARE)
            self._sweep_credit = _sweep(m, graph, self._sweep_credit, ws)
        while self._iteration is not None and ws.work[0] < began + work and not ws.stop[0]:
            next(self._iteration, None)
        # The first node may lack the start's slightest states, so it is interpolated from.
        graph.dense[states] = probs
        self.value = _bound_from(m, graph, 0, states, probs)
        graph.dense[states] = 0
        return self._replays[:rows].copy()

    def beliefs(self) -> Trajectory:
        """Return the nodes' beliefs, which never change, so another thread may read them."""
        graph = self._graph
        return Trajectory(
            x=graph.x,
            begin=graph.begin,
            states=graph.states,
            probs=graph.probs,
            predicted=np.empty(0),
            widest=0,
        )

    def close(self) -> None:
        """Abandon any value iteration, whose reference to this object would delay freeing it."""
        self._iteration = None

    def _iterate(self, gap: float) -> Iterator[None]:
        """Update the whole graph, yielding between steps of bounded work. Set when to again."""
        graph, ws, horizon = self._graph, self._ws, self._compiled.momdp.horizon
        began, before = int(ws.work[0]), graph.value[0]
        yield from self._sweep_backwards() if horizon else self._solve(gap)
        work = int(ws.work[0]) - began + 1
        search_work, search_gain = began - self._search_began[0], self._search_began[1] - before
        helped = horizon or (before - graph.value[0]) / work > search_gain / search_work
        self._iteration_due = ws.work[0] + work * (_PATIENCE_IF_BETTER if helped else _PATIENCE)
        self._iteration, self._search_began = None, (int(ws.work[0]), graph.value[0])

    def _refine_in_order(self, nodes: np.ndarray) -> Iterator[None]:
        for first in range(0, len(nodes), 64):
            batch = nodes[first : first + 64]
            _refine_all(self._compiled.momdp, self._graph, self._index, batch, self._ws)
            yield

    def _sweep_backwards(self) -> Iterator[None]:
        """Give each step its corners and the commonest beliefs, and refine from the last back."""
        m, graph, per_step = self._compiled.momdp, self._graph, self._compiled.per_step
        corner_edges = np.diff(m.first_row) @ np.diff(m.first_obs)
        if _EDGE_BYTES * corner_edges + _NODE_BYTES * len(graph.corners) < graph.most_bytes / 2:
            _add_corners(m, graph, np.empty(len(graph.upper_q), np.int64), self._ws)
        x, begin = graph.x[: graph.count], graph.begin[: graph.count + 1]
        states = m.first_state[x % per_step].repeat(np.diff(begin)) + graph.states[: begin[-1]]
        weights = np.random.default_rng(0).random(m.first_state[per_step] + len(graph.dense))
        keys = np.add.reduceat(weights[states] * graph.probs[: begin[-1]], begin[:-1])
        nodes = np.flatnonzero(x < m.horizon * per_step)
        _, first, counts = np.unique(keys[nodes].round(8), return_index=True, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: self._n_shared]
        self._n_shared += self._n_shared // 2
        self._ws.work[0] += 100 * graph.count + 10 * len(states)
        for node in nodes[first[commonest[counts[commonest] > 1]]].tolist():
            _add_to_every_step(m, graph, node, per_step, self._ws)
            yield
        order = np.argsort(-graph.x[: graph.count], kind="stable")
        for _ in range(2):  # The first sweep shows which of the new nodes make good anchors.
            self._make_index()
            yield from self._refine_in_order(order)
        self.swept = order

    def _solve(self, gap: float) -> Iterator[None]:
        """Run value iteration over all nodes, corners and actions."""
        m, graph, ws = self._compiled.momdp, self._graph, self._ws
        corner_q = np.empty(len(graph.upper_q), np.int64)
        if _add_corners(m, graph, corner_q, ws):
            yield from self._refine_in_order(np.arange(graph.count - 1, -1, -1))
            bounds = graph.q[: graph.first_q[graph.count]]

            def operator(q: np.ndarray, out: np.ndarray) -> int:
                iterate = graph.replace(q=q, upper_q=q[corner_q])
                out[:] = q
                _interpolation_sweep(m, iterate, out, ws)
                return 0

            iteration = ValueIteration(operator, bounds, m.discount, damped=True)
            for _ in range(int(np.clip(1 / (1 - m.discount), 10, 100))):
                done = iteration.run(1e-3 * gap, 1, ws.stop)
                if ws.stop[0]:  # The last sweep may not have been whole.
                    break
                np.minimum(bounds, iteration.upper(), out=bounds)
                ws.work[0] += 30_000
                _sweep(m, graph, graph.first_edge[graph.count] + 30 * graph.count, ws)
                if done:
                    break
                yield

    def _make_index(self) -> None:
        m, graph = self._compiled.momdp, self._graph
        drop = np.empty(graph.count)
        _all_drops(m, graph, drop)
        node = np.flatnonzero(drop > 0)
        entries = graph.begin[node, None] + np.arange(_LEADING)
        entries = np.minimum(entries, graph.begin[node + 1, None] - 1)
        leading, slope = graph.states[entries], drop[node, None] / graph.probs[entries]
        likeliest = m.first_state[graph.x[node]] + leading[:, 0]
        order = np.lexsort((-slope[:, 0], likeliest))
        self._index = AnchorIndex(
            begin=np.searchsorted(likeliest[order], np.arange(len(graph.corners) + 1)),
            node=node[order],
            drop=drop[node[order]],
            leading=leading[order],
            slope=slope[order],
        )
        cost = 200 * graph.count + int(graph.begin[graph.count]) + 5 * len(graph.corners)
        self._index_due = int(self._ws.work[0]) + 10 * cost
        self._ws.work[0] += cost


@helper
def _belief_of(graph: BeliefGraph, node: int) -> tuple[np.ndarray, np.ndarray]:
    begin, end = graph.begin[node], graph.begin[node + 1]
    return graph.states[begin:end], graph.probs[begin:end]


@helper
def _drop(m: Momdp, graph: BeliefGraph, node: int) -> float:
    """Return how far a node's value lies below that of its corners."""
    states, probs = _belief_of(graph, node)
    return dot(graph.corners, m.first_state[graph.x[node]], states, probs) - graph.value[node]


@kernel
def _all_drops(m: Momdp, graph: BeliefGraph, out: np.ndarray) -> None:
    for node in range(len(out)):
        out[node] = _drop(m, graph, node)


@helper
def _share(graph: BeliefGraph, node: int, least: float) -> float:
    """Return the most of a node's belief that fits in `graph.dense`, or 0 if `least` or less."""
    share = np.inf
    for i in range(np.uint64(graph.begin[node]), np.uint64(graph.begin[node + 1])):
        if graph.dense[graph.states[i]] < share * graph.probs[i]:
            share = graph.dense[graph.states[i]] / graph.probs[i]
            if share <= least:
                return 0.0
    return share


@kernel
def _bound_from(
    m: Momdp, graph: BeliefGraph, node: int, states: np.ndarray, probs: np.ndarray
) -> float:
    """Return the bound that one node gives a belief, which `graph.dense` also holds."""
    corners = dot(graph.corners, m.first_state[graph.x[node]], states, probs)
    return corners - _share(graph, node, 0.0) * max(_drop(m, graph, node), 0.0)


@helper
def _interpolate_q(
    m: Momdp, graph: BeliefGraph, edge: int, x: int, states: np.ndarray, probs: np.ndarray
) -> float:
    """Return the bound that Q-values give an edge's next belief."""
    anchor, most = as_int(graph.anchor[edge]), -np.inf
    anchor_states, anchor_probs = _belief_of(graph, anchor)
    for action in range(m.first_action[x], m.first_action[x + 1]):
        q = dot(graph.upper_q, m.first_row[action], states, probs)
        if q > most and graph.fit[edge]:
            own = graph.q[graph.first_q[anchor] + action - m.first_action[x]]
            drop = dot(graph.upper_q, m.first_row[action], anchor_states, anchor_probs) - own
            q -= graph.fit[edge] * max(drop, 0.0)
        most = max(most, q)
    return most


@helper
def _edge_base(m: Momdp, graph: BeliefGraph, node: int) -> int:
    """Return the number to add to an obs to get its edge at a node."""
    return graph.first_edge[node] - m.first_obs[m.first_action[graph.x[node]]]


@helper
def _edge_value(graph: BeliefGraph, edge: int) -> float:
    at = np.uint64(edge)
    return graph.constant[at] + graph.share[at] * graph.value[graph.anchor[at]]


@helper
def _bellman_update(m: Momdp, graph: BeliefGraph, node: int) -> int:
    """Lower a node's value to what its edges give. Return the action with the highest bound."""
    x, base = graph.x[node], _edge_base(m, graph, node)
    most, winner, first = -np.inf, 0, graph.first_q[node] - m.first_action[x]
    for action in range(m.first_action[x], m.first_action[x + 1]):
        q = 0.0
        for edge in range(base + m.first_obs[action], base + m.first_obs[action + 1]):
            q += _edge_value(graph, edge)
        q = graph.q[first + action] = min(graph.q[first + action], q)
        if q > most:
            most, winner = q, action
    graph.value[node] = most
    begin = graph.begin[node]
    if graph.begin[node + 1] == begin + 1 and graph.probs[begin] == 1:
        y = graph.states[begin]
        graph.corners[m.first_state[x] + y] = most
        for action in range(m.first_action[x], m.first_action[x + 1]):
            graph.upper_q[m.first_row[action] + y] = graph.q[first + action]
    return winner


@kernel
def _sweep(m: Momdp, graph: BeliefGraph, credit: int, ws: Workspace) -> int:
    """Update every node, as often as the credit pays for and it helps. Return the credit left."""
    cost = graph.first_edge[graph.count] + 30 * graph.count
    while credit >= cost and not ws.stop[0]:
        credit, change = credit - cost, 0.0
        ws.work[0] += cost
        for node in range(graph.count - 1, -1, -1):
            before = graph.value[node]
            _bellman_update(m, graph, node)
            change = max(change, before - graph.value[node])
        if change <= ws.min_gain:
            return 0
    return credit


@helper
def _node_for(
    m: Momdp, graph: BeliefGraph, x: int, states: np.ndarray, probs: np.ndarray, ws: Workspace
) -> int:
    """Find the node with a belief, or add one. Return -1 if the graph is full."""
    code = draw(x, as_int(0))
    for i in range(len(states)):
        if probs[i] > _SLIGHT:
            code ^= draw(as_int(states[i]), as_int(np.float32(probs[i]).view(np.int32)))
    bucket = code % len(graph.by_hash)
    while graph.by_hash[bucket]:
        if graph.hash[graph.by_hash[bucket] - 1] == code:
            return graph.by_hash[bucket] - 1
        bucket = (bucket + 1) % len(graph.by_hash)

    node, first, last = graph.count, m.first_action[x], m.first_action[x + 1]
    begin = end = graph.begin[node]
    n_edges = m.first_obs[last] - m.first_obs[first]
    size = _NODE_BYTES * node + _ENTRY_BYTES * begin + _EDGE_BYTES * graph.first_edge[node]
    if node == len(graph.value) or size > graph.most_bytes:
        return -1
    for i in range(len(states)):
        if probs[i] > _SLIGHT:
            graph.states[end], graph.probs[end] = states[i], probs[i]
            end += 1
    if end == begin + 1:  # It has a corner's hash, so it must be that corner.
        graph.probs[begin] = 1.0
    graph.x[node], graph.hash[node], graph.begin[node + 1] = x, code, end
    graph.first_edge[node + 1] = graph.first_edge[node] + n_edges
    graph.first_q[node + 1] = graph.first_q[node] + last - first
    graph.by_hash[bucket] = graph.count = node + 1
    states, probs = _belief_of(graph, node)
    for place in range(min(_LEADING, len(states))):
        top = place
        for i in range(place, len(states)):
            top = i if probs[i] > probs[top] else top
        states[place], states[top] = states[top], states[place]
        probs[place], probs[top] = probs[top], probs[place]

    graph.value[node], base = -np.inf, _edge_base(m, graph, node)
    for action in range(first, last):
        for edge in range(base + m.first_obs[action], base + m.first_obs[action + 1]):
            graph.constant[edge] = graph.share[edge] = graph.fit[edge] = 0.0
            graph.anchor[edge], graph.child[edge] = 0, -1
        # Until an action is refined, its first edge carries its whole bound.
        q = dot(graph.upper_q, m.first_row[action], states, probs)
        graph.constant[base + m.first_obs[action]] = q
        graph.q[graph.first_q[node] + action - first] = q
        graph.value[node] = max(graph.value[node], q)
    ws.work[0] += 300 + len(states) * (10 + 2 * (last - first)) + 4 * n_edges
    return node


@helper
def _best_anchor(
    m: Momdp,
    graph: BeliefGraph,
    index: AnchorIndex,
    edge: int,
    x: int,
    states: np.ndarray,
    ws: Workspace,
) -> tuple[int, float]:
    """Return the node that takes `graph.dense` furthest below its corners, or -1, and its share."""
    winner, winning_share, record, work = -1, 0.0, 0.0, 0
    for node in (as_int(graph.anchor[edge]), as_int(graph.child[edge])):
        if node >= 0 and graph.x[node] == x:
            share = _share(graph, node, 0.0)
            drop = share * _drop(m, graph, node) if share else -1.0
            if drop >= record:
                winner, winning_share, record = node, share, drop
    dense = graph.dense
    for k in range(len(states)):
        state = m.first_state[x] + states[k]
        for i in range(np.uint64(index.begin[state]), np.uint64(index.begin[state + 1])):
            most = dense[states[k]] * index.slope[i, 0]
            if most <= record:
                break
            for j in range(1, _LEADING):
                most = min(most, dense[index.leading[i, j]] * index.slope[i, j])
            work += 3
            if most > record:
                work += 60
                share = _share(graph, index.node[i], record / index.drop[i])
                if share:
                    winner, winning_share, record = index.node[i], share, share * index.drop[i]
    ws.work[0] += work + 12 * len(states)
    return winner, winning_share


@helper
def _refine(
    m: Momdp, graph: BeliefGraph, index: AnchorIndex, node: int, action: int, ws: Workspace
) -> None:
    """Give each edge of an action the best bound to be had now."""
    states, probs = _belief_of(graph, node)
    ws.work[0] += predict(m, action, states, probs, ws.predicted) + overlap(m, action)
    reward, base = dot(m.rewards, m.first_row[action], states, probs), _edge_base(m, graph, node)
    for obs in range(m.first_obs[action], m.first_obs[action + 1]):
        x, edge = m.target[obs], base + obs
        count = observe(m, obs, ws.predicted, ws.states, ws.probs)
        states, probs = ws.states[:count], ws.probs[:count]
        constant, share = 0.0, 0.0
        if count:
            for i in range(count):
                graph.dense[states[i]] = probs[i]
            anchor, share = _best_anchor(m, graph, index, edge, x, states, ws)
            for i in range(count):
                graph.dense[states[i]] = 0.0
            constant = dot(graph.corners, m.first_state[x], states, probs)
            graph.fit[edge] = share
            if anchor >= 0:
                constant -= share * (_drop(m, graph, anchor) + graph.value[anchor])
                graph.anchor[edge] = anchor
            informed = _interpolate_q(m, graph, edge, x, states, probs)
            sawtooth = constant + share * graph.value[graph.anchor[edge]]
            if informed + ws.min_gain * total(probs) < sawtooth:
                constant, share = informed, 0.0
            ws.work[0] += 100 + 2 * count * (m.first_action[x + 1] - m.first_action[x])
        graph.constant[edge] = reward + m.discount * constant
        graph.share[edge] = m.discount * share
        reward = 0.0  # Only the first edge carries it.


@helper
def _update(m: Momdp, graph: BeliefGraph, index: AnchorIndex, node: int, ws: Workspace) -> int:
    """Refine the action with the highest bound until it stays the highest, and return it."""
    ws.work[0] += 100
    graph.updates += 1
    while True:
        action = _bellman_update(m, graph, node)
        if graph.refined_in[action] == graph.updates:
            return action
        graph.refined_in[action] = graph.updates
        _refine(m, graph, index, node, action, ws)


@kernel
def _add_corners(m: Momdp, graph: BeliefGraph, corner_q: np.ndarray, ws: Workspace) -> bool:
    """Make every corner a node, and note `[row]`, its place in `graph.q`. False if full."""
    for action in range(len(m.source)):
        x = m.source[action]
        for y in range(m.first_row[action + 1] - m.first_row[action]):
            ws.states[0], ws.probs[0] = y, 1.0
            node = _node_for(m, graph, x, ws.states[:1], ws.probs[:1], ws)
            if node < 0:
                return False
            corner_q[m.first_row[action] + y] = graph.first_q[node] + action - m.first_action[x]
    return True


@kernel
def _add_to_every_step(
    m: Momdp, graph: BeliefGraph, node: int, per_step: int, ws: Workspace
) -> None:
    states, probs = _belief_of(graph, node)
    for x in range(graph.x[node] % per_step, m.horizon * per_step, per_step):
        _node_for(m, graph, x, states, probs, ws)
        ws.work[0] += 50 + 5 * len(states)


@kernel
def _refine_all(
    m: Momdp, graph: BeliefGraph, index: AnchorIndex, nodes: np.ndarray, ws: Workspace
) -> None:
    """Refine every action of some nodes."""
    for i in range(len(nodes)):
        node = nodes[i]
        for action in range(m.first_action[graph.x[node]], m.first_action[graph.x[node] + 1]):
            _refine(m, graph, index, node, action, ws)
        _bellman_update(m, graph, node)


@kernel
def _interpolation_sweep(m: Momdp, graph: BeliefGraph, out: np.ndarray, ws: Workspace) -> None:
    """Write the Bellman update of `graph.q`, with each edge's anchor as it is."""
    for node in range(graph.count):
        if ws.stop[0]:
            return
        x, base = graph.x[node], _edge_base(m, graph, node)
        states, probs = _belief_of(graph, node)
        for action in range(m.first_action[x], m.first_action[x + 1]):
            ws.work[0] += predict(m, action, states, probs, ws.predicted) + overlap(m, action)
            future = 0.0
            for obs in range(m.first_obs[action], m.first_obs[action + 1]):
                to, count = m.target[obs], observe(m, obs, ws.predicted, ws.states, ws.probs)
                if count:
                    next_states, next_probs = ws.states[:count], ws.probs[:count]
                    future += _interpolate_q(m, graph, base + obs, to, next_states, next_probs)
                    ws.work[0] += 30 + 2 * count * (m.first_action[to + 1] - m.first_action[to])
            reward = dot(m.rewards, m.first_row[action], states, probs)
            out[graph.first_q[node] + action - m.first_action[x]] = reward + m.discount * future


@helper
def _draw_observation(
    m: Momdp,
    graph: BeliefGraph,
    alphas: AlphaSet,
    node: int,
    action: int,
    small_gap: float,
    ws: Workspace,
) -> int:
    """Draw an obs by the square of its gap's excess over `small_gap`, or -1 if none has any."""
    states, probs = _belief_of(graph, node)
    ws.work[0] += predict(m, action, states, probs, ws.predicted) + overlap(m, action)
    reward, base = dot(m.rewards, m.first_row[action], states, probs), _edge_base(m, graph, node)
    drawn, weight = -1, 0.0
    for obs in range(m.first_obs[action], m.first_obs[action + 1]):
        count = observe(m, obs, ws.predicted, ws.states, ws.probs)
        if count:
            states, probs = ws.states[:count], ws.probs[:count]
            vector = best_vector(alphas, m.target[obs], states, probs, ws)
            lower = m.discount * value_at(alphas, vector, states, probs)
            excess = _edge_value(graph, base + obs) - reward - lower - small_gap * total(probs)
            if excess > 0:
                weight += excess * excess
                if uniform(ws.stream) * weight <= excess * excess:
                    drawn = obs
        reward = 0.0  # Only the first edge carries it.
    return drawn


@kernel
def _search(
    m: Momdp,
    graph: BeliefGraph,
    index: AnchorIndex,
    alphas: AlphaSet,
    start_x: int,
    start_states: np.ndarray,
    start_probs: np.ndarray,
    gap: float,
    work: int,
    replays: np.ndarray,
    ws: Workspace,
) -> int:
    """Run trials, and return how many rows of `replays` those from the start have filled."""
    root = _node_for(m, graph, start_x, start_states, start_probs, ws)
    limit, rows = ws.work[0] + work, 0
    while ws.work[0] < limit and not ws.stop[0]:
        node, depth, small_gap = root, 0, gap * (1 + uniform(ws.stream)) / 2
        deepest = min(draw_depth(m, ws.stream), len(graph.trial))
        recorded = rows + len(graph.trial) < len(replays)
        if uniform(ws.stream) < _FROM_CORNERS:
            other = int(uniform(ws.stream) * graph.count)
            states, probs = _belief_of(graph, other)
            ws.states[0], ws.probs[0] = states[draw_index(probs, ws.stream)], 1.0
            node = _node_for(m, graph, graph.x[other], ws.states[:1], ws.probs[:1], ws)
            recorded = False
        ws.work[0] += 100
        while node >= 0 and depth < deepest and not ws.stop[0]:
            graph.trial[depth], depth = node, depth + 1
            action = _update(m, graph, index, node, ws)
            obs = _draw_observation(m, graph, alphas, node, action, small_gap, ws)
            if obs < 0:
                break
            if recorded:
                replays[rows, 0], replays[rows, 1], rows = action, obs, rows + 1
            edge, small_gap = _edge_base(m, graph, node) + obs, small_gap / m.discount
            if graph.child[edge] < 0:
                count = observe(m, obs, ws.predicted, ws.states, ws.probs)
                states, probs = ws.states[:count], ws.probs[:count]
                normalise(probs)
                graph.child[edge] = _node_for(m, graph, m.target[obs], states, probs, ws)
            node = as_int(graph.child[edge])
        if recorded:
            replays[rows, 0], rows = -1, rows + 1
        while depth > 1 and not ws.stop[0]:
            depth -= 1
            _update(m, graph, index, graph.trial[depth - 1], ws)
    return rows


def bound_toy_model() -> None:
    """Improve the bound of a model of one state, which compiles this module's usual kernels."""
    lower = toy_bound()
    UpperBound(lower.compiled, lower.alphas.upper_q, lower.ws).improve(lower.alphas, 1.0, 1)
