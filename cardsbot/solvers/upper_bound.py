"""The upper bound: a graph of beliefs, with sawtooth interpolation between them.

V* is convex. So if a belief b is c times a node's belief b_n plus a remainder r >= 0, then

    V*(b) <= c V(b_n) + sum_s r(s) V(s),

where V(s) is the bound at a *corner*, a belief that is sure of s (Hauskrecht 2000). Each action
and observation at a node has an *edge*, which remembers the best such bound on the next belief as
`constant + share * value[node]`. The edges make the graph a small MDP, and sweeps of value
iteration pass improvements round its cycles without touching a belief.

Nodes are added by the trials of HSVI (Smith and Simmons 2004): take the action with the highest
upper bound, then draw an observation by how much it adds to the gap between the bounds.
"""

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.base.streams import draw, uniform
from cardsbot.solvers.backup import AlphaSet, best_vector, value_at
from cardsbot.solvers.momdp import (
    CompiledModel,
    Momdp,
    Workspace,
    dot,
    draw_depth,
    draw_index,
    normalise,
    observe,
    predict,
    total,
)
from cardsbot.solvers.struct import Struct
from cardsbot.solvers.value_iteration import state_values

_DEEPEST = 4096
_SWEEP_SHARE = 0.4
"""The work on sweeps, for each unit on trials."""
_FROM_CORNERS = 0.2
"""The share of trials that start from a corner. Every interpolation rests on those."""
_MOST_NODES, _MOST_ENTRIES, _MOST_EDGES = 2**19, 12_000_000, 8_000_000
"""These hold the graph to about 360 MB. Memory is only used as it fills."""
_LEADING = 4
"""A node lists this many of its likeliest states first; they rule out most nodes cheaply."""
_SLIGHT = 1e-14
"""Nodes leave out states with less probability than this."""


class BeliefGraph(Struct):
    """The nodes and edges.

    Attributes:
        count: The number of nodes.
        x, value, hash: `[node]` is its observed state, its bound and a hash of its belief.
        begin: `[node]` is where its belief begins in `states` and `probs`.
        first_edge: `[node]` is where its edges begin; it has one for each obs of each action.
        constant, share: `[edge]`, both discounted and weighted by the observation's probability.
            The constant of an action's first edge includes the action's reward.
        anchor: `[edge]` is the node that it interpolates from.
        child: `[edge]` is the node that has its very belief, or -1.
        corners: `[state]` is the bound at a corner.
        upper_q: `[row]` is the fast informed bound, or QMDP's.
        by_hash: A hash table of the nodes, each plus 1.
        dense: `[y]` is 0, except while it holds the belief being interpolated.
        trial: Room for the nodes of a trial.
    """

    count: int
    x: np.ndarray
    value: np.ndarray
    hash: np.ndarray
    begin: np.ndarray
    states: np.ndarray
    probs: np.ndarray
    first_edge: np.ndarray
    constant: np.ndarray
    share: np.ndarray
    anchor: np.ndarray
    child: np.ndarray
    corners: np.ndarray
    upper_q: np.ndarray
    by_hash: np.ndarray
    dense: np.ndarray
    trial: np.ndarray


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
    """

    def __init__(self, compiled: CompiledModel, upper_q: np.ndarray, ws: Workspace) -> None:
        self._compiled, self._ws = compiled, ws
        edges = _MOST_EDGES + len(compiled.momdp.target)
        self._graph = BeliefGraph(
            count=0,
            x=np.zeros(_MOST_NODES, np.int64),
            value=np.zeros(_MOST_NODES),
            hash=np.zeros(_MOST_NODES, np.int64),
            begin=np.zeros(_MOST_NODES + 1, np.int64),
            states=np.empty(_MOST_ENTRIES, np.uint32),
            probs=np.empty(_MOST_ENTRIES),
            first_edge=np.zeros(_MOST_NODES + 1, np.int64),
            constant=np.empty(edges),
            share=np.empty(edges),
            anchor=np.empty(edges, np.uint32),
            child=np.empty(edges, np.int32),
            corners=state_values(compiled.momdp, upper_q),
            upper_q=upper_q,
            by_hash=np.zeros(2 * _MOST_NODES, np.int32),
            dense=np.zeros(compiled.sizes.max()),
            trial=np.empty(_DEEPEST, np.int64),
        )
        self._replays = np.empty((8 * _DEEPEST, 2), np.int64)
        self.value = np.inf
        self._index_due = self._sweep_credit = 0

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
            self._index = self._make_index()
            cost = 200 * graph.count + int(graph.begin[graph.count]) + 5 * len(graph.corners)
            self._index_due, ws.work[0] = began + 10 * cost, began + cost
        x, (states, probs) = self._compiled.start_x, self._compiled.start
        rows = _search(
            m, graph, self._index, alphas, x, states, probs, gap, work, self._replays, ws
        )
        self._sweep_credit += int((ws.work[0] - began) * _SWEEP_SHARE)
        self._sweep_credit = _sweep(m, graph, self._sweep_credit, ws)
        # The first node may lack the start's slightest states, so it is interpolated from.
        graph.dense[states] = probs
        self.value = _bound_from(m, graph, 0, states, probs)
        graph.dense[states] = 0
        return self._replays[:rows].copy()

    def _make_index(self) -> AnchorIndex:
        m, graph = self._compiled.momdp, self._graph
        drop = np.empty(graph.count)
        _all_drops(m, graph, drop)
        node = np.flatnonzero(drop > 0)
        entries = graph.begin[node, None] + np.arange(_LEADING)
        entries = np.minimum(entries, graph.begin[node + 1, None] - 1)
        leading, slope = graph.states[entries], drop[node, None] / graph.probs[entries]
        likeliest = m.first_state[graph.x[node]] + leading[:, 0]
        order = np.lexsort((-slope[:, 0], likeliest))
        return AnchorIndex(
            begin=np.searchsorted(likeliest[order], np.arange(len(graph.corners) + 1)),
            node=node[order],
            drop=drop[node[order]],
            leading=leading[order],
            slope=slope[order],
        )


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
def _informed_bound(
    m: Momdp, graph: BeliefGraph, x: int, states: np.ndarray, probs: np.ndarray
) -> float:
    most = -np.inf
    for action in range(m.first_action[x], m.first_action[x + 1]):
        most = max(most, dot(graph.upper_q, m.first_row[action], states, probs))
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
    most, winner = -np.inf, 0
    for action in range(m.first_action[x], m.first_action[x + 1]):
        value = 0.0
        for edge in range(base + m.first_obs[action], base + m.first_obs[action + 1]):
            value += _edge_value(graph, edge)
        if value > most:
            most, winner = value, action
    graph.value[node] = min(graph.value[node], most)
    begin = graph.begin[node]
    if graph.begin[node + 1] == begin + 1 and graph.probs[begin] == 1:
        state = m.first_state[x] + graph.states[begin]
        graph.corners[state] = min(graph.corners[state], most)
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
    if (
        node == len(graph.value)
        or begin + len(states) > len(graph.states)
        or graph.first_edge[node] + n_edges > len(graph.share)
    ):
        return -1
    for i in range(len(states)):
        if probs[i] > _SLIGHT:
            graph.states[end], graph.probs[end] = states[i], probs[i]
            end += 1
    graph.x[node], graph.hash[node], graph.begin[node + 1] = x, code, end
    graph.first_edge[node + 1] = graph.first_edge[node] + n_edges
    graph.by_hash[bucket] = graph.count = node + 1
    states, probs = _belief_of(graph, node)
    for place in range(min(_LEADING, len(states))):
        top = place
        for i in range(place, len(states)):
            top = i if probs[i] > probs[top] else top
        states[place], states[top] = states[top], states[place]
        probs[place], probs[top] = probs[top], probs[place]

    graph.value[node], base = (
        _informed_bound(m, graph, x, states, probs),
        _edge_base(m, graph, node),
    )
    for action in range(first, last):
        # Until an action is refined, its first edge carries its whole bound.
        for edge in range(base + m.first_obs[action], base + m.first_obs[action + 1]):
            graph.constant[edge] = graph.share[edge] = 0.0
            graph.anchor[edge], graph.child[edge] = 0, -1
        graph.constant[base + m.first_obs[action]] = dot(
            graph.upper_q, m.first_row[action], states, probs
        )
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
    ws.work[0] += predict(m, action, states, probs, ws.predicted)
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
            if anchor >= 0:
                constant -= share * (_drop(m, graph, anchor) + graph.value[anchor])
                graph.anchor[edge] = anchor
            informed = _informed_bound(m, graph, x, states, probs)
            sawtooth = constant + share * graph.value[graph.anchor[edge]]
            if informed + ws.min_gain * total(probs) < sawtooth:
                constant, share = informed, 0.0
            ws.work[0] += 100 + count * (m.first_action[x + 1] - m.first_action[x])
        graph.constant[edge] = reward + m.discount * constant
        graph.share[edge], reward = m.discount * share, 0.0


@helper
def _update(m: Momdp, graph: BeliefGraph, index: AnchorIndex, node: int, ws: Workspace) -> int:
    """Refine the action with the highest bound until it stays the highest, and return it."""
    visit = ws.work[0] = ws.work[0] + 100
    refined_in = ws.successors
    while True:
        action = _bellman_update(m, graph, node)
        if refined_in[action] == visit:
            return action
        refined_in[action] = visit
        _refine(m, graph, index, node, action, ws)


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
    ws.work[0] += predict(m, action, states, probs, ws.predicted)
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
        reward = 0.0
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
        deepest = min(draw_depth(ws.stream), len(graph.trial))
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
