"""A graph of beliefs, with sawtooth interpolation between them.

The optimal value is convex. So if a belief b is r times a node's belief plus a remainder, its
value is at most r times the node's value plus the remainder's value when the state is known
(Hauskrecht 2000). Each outcome of each choice at a node has an edge that remembers its best such
bound as `rest + share * value[node]`. The edges make the graph a small MDP: sweeping it passes
improvements round loops without touching a belief.
"""

from typing import NamedTuple

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.base.streams import draw
from cardsbot.solvers.layout import (
    Layout,
    dot,
    expect,
    observe,
    predict,
    total,
)
from cardsbot.solvers.plans import Space

BLOCK, BEGIN, EDGES, HASH = range(4)
REST, SHARE = range(2)
NODE, CHILD = range(2)
N_NODES = 0
_LEADING = 4
"""A node lists this many of its heaviest states first; they rule out most nodes cheaply."""
_SLIGHT = 1e-14
"""Nodes leave out states with less weight than this."""


class Graph(NamedTuple):
    nodes: np.ndarray
    """By node: its block, where its belief and its edges begin, and a hash of the belief."""
    value: np.ndarray
    at: np.ndarray
    p: np.ndarray
    terms: np.ndarray
    """By edge: REST and SHARE, both discounted and weighted by the outcome's probability. The
    first edge of each choice has the choice's reward in its REST too."""
    ends: np.ndarray
    """By edge: the NODE that it leans on, and the CHILD that has its belief, or -1."""
    corners: np.ndarray
    """By state: a bound on the value when it is known."""
    by_hash: np.ndarray
    tally: np.ndarray


class Index(NamedTuple):
    """The nodes that lie below the corners, grouped by heaviest state, most promising first."""

    begin: np.ndarray
    node: np.ndarray
    drop: np.ndarray
    """How far the node's value lies below that of its corners."""
    leading: np.ndarray
    reach: np.ndarray
    """For each leading state, the drop divided by its weight."""


def make_index(model: Layout, graph: Graph, count: int) -> Index:
    nodes = graph.nodes[: count + 1]
    drop = np.empty(count)
    _drops(model, graph, drop)
    node = np.flatnonzero(drop > 0)
    entries = nodes[node, BEGIN, None] + np.arange(_LEADING)
    entries = np.minimum(entries, nodes[node + 1, BEGIN, None] - 1)
    leading, reach = graph.at[entries], drop[node, None] / graph.p[entries]
    heaviest = model.first_state[nodes[node, BLOCK]] + leading[:, 0]
    order = np.lexsort((-reach[:, 0], heaviest))
    begin = np.searchsorted(heaviest[order], np.arange(len(graph.corners) + 1))
    return Index(begin, node[order], drop[node[order]], leading[order], reach[order])


@helper
def belief_of(graph: Graph, node: int) -> tuple[np.ndarray, np.ndarray]:
    begin, end = graph.nodes[node, BEGIN], graph.nodes[node + 1, BEGIN]
    return graph.at[begin:end], graph.p[begin:end]


@helper
def _drop(model: Layout, graph: Graph, node: int) -> float:
    at, p = belief_of(graph, node)
    return (
        dot(graph.corners[model.first_state[graph.nodes[node, BLOCK]] :], at, p) - graph.value[node]
    )


@kernel
def _drops(model: Layout, graph: Graph, out: np.ndarray) -> None:
    for node in range(len(out)):
        out[node] = _drop(model, graph, node)


@helper
def _share(graph: Graph, node: int, dense: np.ndarray, least: float) -> float:
    """The most of a node's belief that fits inside another, or 0 if that is `least` or less."""
    at, p = belief_of(graph, node)
    share = np.inf
    for i in range(len(at)):
        if dense[at[i]] < share * p[i]:
            share = dense[at[i]] / p[i]
            if share <= least:
                return 0.0
    return share


@kernel
def lean(
    model: Layout, graph: Graph, node: int, dense: np.ndarray, at: np.ndarray, p: np.ndarray
) -> float:
    """The bound that one node gives a belief."""
    corners = dot(graph.corners[model.first_state[graph.nodes[node, BLOCK]] :], at, p)
    return corners - _share(graph, node, dense, 0.0) * max(_drop(model, graph, node), 0.0)


@helper
def _hope(model: Layout, hopes: np.ndarray, block: int, at: np.ndarray, p: np.ndarray) -> float:
    most = -np.inf
    for choice in range(model.first_choice[block], model.first_choice[block + 1]):
        most = max(most, expect(model, hopes, choice, at, p))
    return most


@helper
def first_edge(model: Layout, graph: Graph, node: int) -> int:
    """The number to add to an outcome's to get its edge at a node."""
    return (
        graph.nodes[node, EDGES] - model.first_outcome[model.first_choice[graph.nodes[node, BLOCK]]]
    )


@helper
def edge_value(graph: Graph, edge: int) -> float:
    return (
        graph.terms[edge, REST]
        + graph.terms[edge, SHARE] * graph.value[np.uint32(graph.ends[edge, NODE])]
    )


@helper
def _settle(model: Layout, graph: Graph, node: int) -> int:
    """Lower a node's value to what its edges give. Return its most hopeful choice."""
    block, base = graph.nodes[node, BLOCK], first_edge(model, graph, node)
    most, winner = -np.inf, 0
    for choice in range(model.first_choice[block], model.first_choice[block + 1]):
        value = 0.0
        for edge in range(
            np.uint64(base + model.first_outcome[choice]),
            np.uint64(base + model.first_outcome[choice + 1]),
        ):
            value += edge_value(graph, edge)
        if value > most:
            most, winner = value, choice
    graph.value[node] = min(graph.value[node], most)
    begin = graph.nodes[node, BEGIN]
    if graph.nodes[node + 1, BEGIN] == begin + 1 and graph.p[begin] == 1:
        state = model.first_state[block] + graph.at[begin]
        graph.corners[state] = min(graph.corners[state], most)
    return winner


@kernel
def sweep(model: Layout, graph: Graph, credit: int, space: Space) -> int:
    """Settle every node, as often as the credit pays for and it helps. Return the credit left."""
    count = graph.tally[N_NODES]
    cost = graph.nodes[count, EDGES] + 30 * count
    while credit >= cost and not space.stop[0]:
        credit, change = credit - cost, 0.0
        space.scan.work[0] += cost
        for node in range(count - 1, -1, -1):
            before = graph.value[node]
            _settle(model, graph, node)
            change = max(change, before - graph.value[node])
        if change <= space.margin:
            return 0
    return credit


@helper
def node_for(
    model: Layout,
    graph: Graph,
    hopes: np.ndarray,
    block: int,
    at: np.ndarray,
    p: np.ndarray,
    space: Space,
) -> int:
    """Find the node with a belief, or add one. Return -1 if memory is full."""
    code = draw(block, as_int(0))
    for i in range(len(at)):
        if p[i] > _SLIGHT:
            code ^= draw(as_int(at[i]), as_int(np.float32(p[i]).view(np.int32)))
    bucket = code % len(graph.by_hash)
    while graph.by_hash[bucket]:
        if graph.nodes[graph.by_hash[bucket] - 1, HASH] == code:
            return graph.by_hash[bucket] - 1
        bucket = (bucket + 1) % len(graph.by_hash)

    node, choices = graph.tally[N_NODES], model.first_choice[block : block + 2]
    begin = end = graph.nodes[node, BEGIN]
    edges = (
        graph.nodes[node, EDGES] + model.first_outcome[choices[1]] - model.first_outcome[choices[0]]
    )
    if node == len(graph.value) or begin + len(at) > len(graph.at) or edges > len(graph.terms):
        return -1
    for i in range(len(at)):
        if p[i] > _SLIGHT:
            graph.at[end], graph.p[end] = at[i], p[i]
            end += 1
    for place in range(begin, min(begin + _LEADING, end)):
        top = place
        for i in range(place, end):
            top = i if graph.p[i] > graph.p[top] else top
        graph.at[place], graph.at[top] = graph.at[top], graph.at[place]
        graph.p[place], graph.p[top] = graph.p[top], graph.p[place]
    graph.nodes[node, BLOCK], graph.nodes[node, HASH] = block, code
    graph.nodes[node + 1, BEGIN], graph.nodes[node + 1, EDGES] = end, edges
    graph.by_hash[bucket] = graph.tally[N_NODES] = node + 1

    at, p = belief_of(graph, node)
    graph.value[node], base = _hope(model, hopes, block, at, p), first_edge(model, graph, node)
    for choice in range(choices[0], choices[1]):
        # Until it is refined, a choice's first edge carries all that the choice may be worth.
        for edge in range(
            base + model.first_outcome[choice], base + model.first_outcome[choice + 1]
        ):
            graph.terms[edge, REST] = graph.terms[edge, SHARE] = 0.0
            graph.ends[edge, NODE], graph.ends[edge, CHILD] = 0, -1
        graph.terms[base + model.first_outcome[choice], REST] = expect(model, hopes, choice, at, p)
    space.scan.work[0] += (
        300
        + len(at) * (10 + 2 * (choices[1] - choices[0]))
        - 4 * (graph.nodes[node, EDGES] - edges)
    )
    return node


@helper
def _interpolate(
    model: Layout,
    graph: Graph,
    index: Index,
    edge: int,
    block: int,
    dense: np.ndarray,
    at: np.ndarray,
    space: Space,
) -> tuple[int, float]:
    """Return the node that takes a belief furthest below its corners, or -1, and its share."""
    winner, winning_share, record, work = -1, 0.0, 0.0, 0
    for end in (NODE, CHILD):
        node = as_int(graph.ends[edge, end])
        if node >= 0 and graph.nodes[node, BLOCK] == block:
            share = _share(graph, node, dense, 0.0)
            drop = share * _drop(model, graph, node) if share else -1.0
            if drop >= record:
                winner, winning_share, record = node, share, drop
    begin = index.begin[model.first_state[block] :]
    for state in at:
        for i in range(np.uint64(begin[state]), np.uint64(begin[state + 1])):
            most = dense[state] * index.reach[i, 0]
            if most <= record:
                break
            for j in range(1, _LEADING):
                most = min(most, dense[index.leading[i, j]] * index.reach[i, j])
            work += 3
            if most > record:
                work += 60
                share = _share(graph, index.node[i], dense, record / index.drop[i])
                if share:
                    winner, winning_share, record = index.node[i], share, share * index.drop[i]
    space.scan.work[0] += work + 12 * len(at)
    return winner, winning_share


Search = tuple[Index, np.ndarray, np.ndarray, np.ndarray]


@helper
def _refine(
    model: Layout, graph: Graph, search: Search, node: int, choice: int, space: Space
) -> None:
    """Give each edge of a choice the best bound to be had now."""
    index, hopes, dense, _ = search
    at, p = belief_of(graph, node)
    space.scan.work[0] += predict(model, choice, at, p, space.ahead)
    reward, base = expect(model, model.rewards, choice, at, p), first_edge(model, graph, node)
    for outcome in range(model.first_outcome[choice], model.first_outcome[choice + 1]):
        block, edge = model.target[outcome], base + outcome
        count = observe(model, outcome, space.ahead, space.at, space.p)
        at, p = space.at[:count], space.p[:count]
        rest, share = 0.0, 0.0
        if count:
            for i in range(count):
                dense[at[i]] = p[i]
            other, share = _interpolate(model, graph, index, edge, block, dense, at, space)
            for i in range(count):
                dense[at[i]] = 0.0
            rest = dot(graph.corners[model.first_state[block] :], at, p)
            if other >= 0:
                rest -= share * (_drop(model, graph, other) + graph.value[other])
                graph.ends[edge, NODE] = other
            hope = _hope(model, hopes, block, at, p)
            if hope + space.margin * total(p) < rest + share * graph.value[graph.ends[edge, NODE]]:
                rest, share = hope, 0.0
            space.scan.work[0] += 100 + count * (
                model.first_choice[block + 1] - model.first_choice[block]
            )
        graph.terms[edge, REST] = reward + model.discount * rest
        graph.terms[edge, SHARE], reward = model.discount * share, 0.0


@helper
def update(model: Layout, graph: Graph, search: Search, node: int, space: Space) -> int:
    """Refine a node's most hopeful choice until it stays so, and return it."""
    visit = space.scan.work[0] = space.scan.work[0] + 100
    while True:
        choice = _settle(model, graph, node)
        if space.picks[choice] == visit:
            return choice
        space.picks[choice] = visit
        _refine(model, graph, search, node, choice, space)
