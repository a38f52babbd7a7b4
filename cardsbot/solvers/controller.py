"""A policy as a graph, or finite-state controller (Kaelbling, Littman and Cassandra 1998).

A node is an alpha vector with its action, and an edge says which node follows an observation. An
agent can walk the graph without keeping a belief.
"""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from cardsbot.solvers.model import MAX_DISCOUNT, Model, next_beliefs
from cardsbot.solvers.policy import MAX_DENSE_NUMBERS, Edges, Policy
from cardsbot.solvers.value_iteration import ValueIteration


@dataclass(frozen=True)
class PolicyGraph:
    """The nodes and edges that can be reached from the start. Nodes are numbers of alpha vectors.

    Attributes:
        start: The first node; or several, if the agent sees observed variables before it acts.
        actions: The name of each node's action, in breadth-first order.
        successors: `[node][observation]` is the next node, for each observation's name that can
            follow. A node at the last step of a horizon has none.
    """

    start: tuple[int, ...]
    actions: dict[int, str]
    successors: dict[int, dict[str, int]]

    def __repr__(self) -> str:
        edges = sum(map(len, self.successors.values()))
        return f"<PolicyGraph: {len(self.actions):,} nodes, {edges:,} edges>"

    def labelled_edges(self) -> list[tuple[int, int, str]]:
        """Return each pair of nodes that are linked, and the observations that link them.

        The label is "*" where each of several observations leads to the same node.
        """
        edges = []
        for source, successors in self.successors.items():
            names = defaultdict(list)
            for observation, target in successors.items():
                names[target].append(observation)
            for target, own in names.items():
                everything = len(own) == len(successors) > 1
                edges.append((source, target, "*" if everything else " | ".join(own)))
        return edges

    def to_dot(self) -> str:
        """Return the graph in Graphviz's DOT language. A start node has a double outline."""
        lines = ["digraph policy {", "  rankdir=LR;", "  node [shape=box, style=rounded];"]
        for node, action in self.actions.items():
            outline = ", peripheries=2" if node in self.start else ""
            lines.append(f"  {node} [label={_quoted(f'{node}: {action}')}{outline}];")
        for source, target, label in self.labelled_edges():
            lines.append(f"  {source} -> {target} [label={_quoted(label)}];")
        return "\n".join([*lines, "}", ""])


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return '"' + escaped.replace("\n", "\\n") + '"'


def policy_graph(model: Model, policy: Policy) -> PolicyGraph:
    """Return the part of a policy's graph that the start leads to.

    Walking the graph of a solved policy earns its lower bound. QMDP's policy, and one read from a
    file of vectors alone, has no edges of its own. An edge then goes to the vector that is best at
    the first belief to take it, and the graph is only a sketch of the policy.

    Args:
        model: The model that was solved.
        policy: Its policy.

    Raises:
        InputError: If the policy does not fit the model.
    """
    policy.check_fits(model)
    start: dict[int, None] = {}
    waiting: deque[tuple[int, int]] = deque()
    arriving: dict[int, np.ndarray] = {}
    reached: dict[int, np.ndarray] = {}
    successors: dict[int, dict[str, int]] = {}

    def arrive(node: int, step: int, weights: np.ndarray) -> None:
        """Queue a node if it can now be reached in states in which it could not before."""
        if node not in reached:
            reached[node] = np.zeros(model.n_states, bool)
        if ((support := weights > 0) > reached[node]).any():
            reached[node] |= support
            if node not in arriving:
                waiting.append((node, step))
            arriving[node] = arriving.get(node, 0) + weights / weights.sum()

    for _, belief in model.start_beliefs():
        start[node := policy.best_vector(belief, 0)] = None
        arrive(node, 0, belief)
    while waiting:
        node, step = waiting.popleft()
        belief, own = arriving.pop(node), successors.setdefault(node, {})
        if step + 1 == policy.horizon:
            continue
        stored = _successors_of(policy.edges, node)
        for observation, weights in next_beliefs(model, belief, policy.actions[node]):
            if (name := model.observation_names[observation]) not in own:
                if observation not in stored:
                    stored[observation] = policy.best_vector(weights / weights.sum(), step + 1)
                own[name] = stored[observation]
            arrive(own[name], step + 1, weights)
    actions = {node: model.action_names[policy.actions[node]] for node in successors}
    return PolicyGraph(tuple(start), actions, successors)


def _successors_of(edges: Edges | None, node: int) -> dict[int, int]:
    if edges is None:
        return {}
    own = slice(*edges.source.searchsorted(np.array([node, node + 1], edges.source.dtype)))
    return dict(zip(edges.observation[own].tolist(), edges.target[own].tolist(), strict=True))


def can_evaluate(model: Model, nodes: int) -> bool:
    """Return whether `graph_values` takes a graph of this size."""
    numbers = nodes * max(model.n_states, model.n_observations)
    return model.discount <= MAX_DISCOUNT and numbers <= MAX_DENSE_NUMBERS // 10


def graph_values(model: Model, actions: np.ndarray, edges: Edges) -> np.ndarray:
    """Return `[node, s]`, what walking a graph earns from each node and state.

    Args:
        model: A POMDP with a discount below 1.
        actions: `[node]` is its action.
        edges: After an observation that has no edge, the least possible value is earned.
    """
    floor = model.rewards.min() / (1 - model.discount)
    successor = np.full((len(actions), model.n_observations), len(actions))
    successor[edges.source, edges.observation] = edges.target
    emissions = [matrix.tocoo() for matrix in model.observations]

    def operator(values: np.ndarray, out: np.ndarray) -> int:
        padded = np.vstack([values, np.full(model.n_states, floor)])
        for node, action in enumerate(actions):
            o = emissions[action]
            future = np.bincount(o.row, o.data * padded[successor[node, o.col], o.row])
            out[node] = model.rewards[action] + model.discount * (
                model.transitions[action] @ future
            )
        return sum(10_000 + 10 * emissions[action].nnz for action in actions)

    iteration = ValueIteration(operator, np.zeros((len(actions), model.n_states)), model.discount)
    tolerance = 1e-11 * abs(model.rewards).max() / (1 - model.discount)
    iteration.run(tolerance, 60 * 10**9, np.zeros(1, bool))
    return iteration.lower()
