"""The upper bound: trials that grow and refine a graph of beliefs.

Trials follow HSVI (Smith and Simmons 2004): the most hopeful choice, then an outcome drawn by how
much it adds to the gap between the bounds.
"""

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.base.streams import uniform
from cardsbot.solvers.graph import (
    BEGIN,
    BLOCK,
    CHILD,
    N_NODES,
    Graph,
    Search,
    belief_of,
    edge_value,
    first_edge,
    lean,
    make_index,
    node_for,
    sweep,
    update,
)
from cardsbot.solvers.layout import (
    Arranged,
    Layout,
    expect,
    normalise,
    observe,
    predict,
    total,
)
from cardsbot.solvers.plans import Plans, Space, best_plan, worth
from cardsbot.solvers.relaxations import state_values
from cardsbot.solvers.trail import pick, some_depth

_DEEPEST = 4096
_SWEEPS = 0.4
"""The work on sweeps, for each unit on trials."""
_FROM_CORNERS = 0.2
"""The share of trials that start from a known state. Every interpolation rests on those."""
_MOST_NODES = 2**19
_MOST_ENTRIES, _MOST_EDGES = 12_000_000, 8_000_000
"""With the nodes, these hold the graph to about 360 MB. Memory is only used as it fills."""


class Upper:
    """The graph for a model. When it is at its size limit, it goes on refining what it has."""

    def __init__(self, arranged: Arranged, hopes: np.ndarray) -> None:
        self.arranged, self.model = arranged, arranged.layout
        edges = _MOST_EDGES + len(self.model.target)
        self.graph = Graph(
            np.zeros((_MOST_NODES + 1, 4), np.int64),
            np.zeros(_MOST_NODES),
            np.empty(_MOST_ENTRIES, np.uint32),
            np.empty(_MOST_ENTRIES),
            np.empty((edges, 2)),
            np.empty((edges, 2), np.int32),
            state_values(arranged, hopes),
            np.zeros(2 * _MOST_NODES, np.int32),
            np.zeros(1, np.int64),
        )
        self._dense = np.zeros(arranged.sizes.max())
        self._routes = np.empty((8 * _DEEPEST, 2), np.int64)
        self._path = np.empty(_DEEPEST, np.int64)
        self.value = np.inf
        self._index_due = self._sweep_credit = 0

    def search(self, plans: Plans, gap: float, work: int, space: Space) -> np.ndarray:
        """Run trials and sweeps for about so much work. Return the trials' routes."""
        count, done = int(self.graph.tally[N_NODES]), space.scan.work
        graph, began = self.graph, int(done[0])
        if began >= self._index_due:
            self._index = make_index(self.model, graph, count)
            cost = 200 * count + int(graph.nodes[count, BEGIN]) + 5 * len(graph.corners)
            self._index_due, done[0] = began + 10 * cost, began + cost
        search = (self._index, plans.hopes, self._dense, self._path)
        block, (at, p) = self.arranged.root_block, self.arranged.root
        rows = _search(
            self.model, graph, search, plans, block, at, p, gap, work, self._routes, space
        )
        self._sweep_credit += int((done[0] - began) * _SWEEPS)
        self._sweep_credit = sweep(self.model, graph, self._sweep_credit, space)
        # The first node may lack the start's slightest states, so it is leant on like any other.
        self._dense[at] = p
        self.value = lean(self.model, graph, 0, self._dense, at, p)
        self._dense[at] = 0
        return self._routes[:rows].copy()


@helper
def _widest_gap(
    model: Layout, graph: Graph, plans: Plans, node: int, choice: int, enough: float, space: Space
) -> int:
    """Draw an outcome by how far its gap is past `enough`, or return -1 if none is."""
    at, p = belief_of(graph, node)
    space.scan.work[0] += predict(model, choice, at, p, space.ahead)
    reward, base = expect(model, model.rewards, choice, at, p), first_edge(model, graph, node)
    drawn, weight = -1, 0.0
    for outcome in range(model.first_outcome[choice], model.first_outcome[choice + 1]):
        count = observe(model, outcome, space.ahead, space.at, space.p)
        if count:
            at, p = space.at[:count], space.p[:count]
            lower = worth(plans, best_plan(plans, model.target[outcome], at, p, space), at, p)
            excess = (
                edge_value(graph, base + outcome)
                - reward
                - model.discount * lower
                - enough * total(p)
            )
            if excess > 0:
                weight += excess * excess
                if uniform(space.stream) * weight <= excess * excess:
                    drawn = outcome
        reward = 0.0
    return drawn


@kernel
def _search(
    model: Layout,
    graph: Graph,
    search: Search,
    plans: Plans,
    root_block: int,
    root_at: np.ndarray,
    root_p: np.ndarray,
    gap: float,
    work: int,
    routes: np.ndarray,
    space: Space,
) -> int:
    """Run trials, and return how many rows of `routes` those from the start have filled."""
    _, hopes, _, path = search
    root = node_for(model, graph, hopes, root_block, root_at, root_p, space)
    limit, rows = space.scan.work[0] + work, 0
    while space.scan.work[0] < limit and not space.stop[0]:
        node, depth, enough = root, 0, gap * (1 + uniform(space.stream)) / 2
        deepest = min(some_depth(space.stream), len(path))
        noted = rows + len(path) < len(routes)
        if uniform(space.stream) < _FROM_CORNERS:
            other = int(uniform(space.stream) * graph.tally[N_NODES])
            at, p = belief_of(graph, other)
            space.at[0], space.p[0] = at[pick(p, space.stream)], 1.0
            node = node_for(
                model, graph, hopes, graph.nodes[other, BLOCK], space.at[:1], space.p[:1], space
            )
            noted = False
        space.scan.work[0] += 100
        while node >= 0 and depth < deepest and not space.stop[0]:
            path[depth], depth = node, depth + 1
            choice = update(model, graph, search, node, space)
            outcome = _widest_gap(model, graph, plans, node, choice, enough, space)
            if outcome < 0:
                break
            if noted:
                routes[rows, 0], routes[rows, 1], rows = choice, outcome, rows + 1
            edge, enough = first_edge(model, graph, node) + outcome, enough / model.discount
            if graph.ends[edge, CHILD] < 0:
                count = observe(model, outcome, space.ahead, space.at, space.p)
                normalise(space.p[:count])
                graph.ends[edge, CHILD] = node_for(
                    model,
                    graph,
                    hopes,
                    model.target[outcome],
                    space.at[:count],
                    space.p[:count],
                    space,
                )
            node = as_int(graph.ends[edge, CHILD])
        if noted:
            routes[rows, 0], rows = -1, rows + 1
        while depth > 1 and not space.stop[0]:
            depth -= 1
            update(model, graph, search, path[depth - 1], space)
    return rows
