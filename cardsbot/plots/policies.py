"""Pictures of a solved POMDP: its policy graph, and its value over the beliefs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.path import Path
from matplotlib.tri import Triangulation, UniformTriRefiner

from cardsbot.base import figures
from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.figures import COLOURS, INK, MUTED, SMALL, styled, text
from cardsbot.solvers import Model, Policy, PolicyGraph

_MOST_NODES, _MOST_EDGES = 30, 90
_ROW = 0.6
"""The distance between the nodes of a column, in inches."""


@styled
def policy_graph(graph: PolicyGraph, title: str | None = None) -> Figure:
    """Draw a policy graph, with a heavy outline on the start.

    Of a large graph it draws the first nodes in breadth-first order, and says so.

    Args:
        graph: From `cardsbot.solvers.policy_graph`.
        title: Goes above the figure.
    """
    nodes, edges = list(graph.actions)[:_MOST_NODES], graph.labelled_edges()
    while len(edges := [e for e in edges if e[0] in nodes and e[1] in nodes]) > _MOST_EDGES:
        nodes.pop()
    labels = {node: text(f"{node}: {graph.actions[node]}", 14) for node in nodes}
    width = figures.breadth(*labels.values())
    place = _in_columns(graph, nodes, width) or _on_a_ring(nodes, width)
    linked = {(source, target) for source, target, _ in edges}
    arcs = [_arc(place[s], place[t], bent=(t, s) in linked) for s, t, _ in edges]
    points = np.array([*place.values(), *(_along(arc, 0.5) for arc in arcs)])
    margin = np.array([width / 2 + 0.3, 0.3])
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    if len(nodes) < len(graph.actions):
        title = f"{title or 'Policy graph'}: the first {len(nodes)} of {len(graph.actions):,} nodes"
    figure, [ax] = figures.panels(1, 1, (max(high[0] - low[0], 2.0), high[1] - low[1]), title)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set_axis_off()

    actions, boxes = sorted(set(graph.actions.values())), {}
    for node in nodes:
        box = {
            "boxstyle": "round,pad=0.4",
            "facecolor": _tint(actions.index(graph.actions[node])),
            "edgecolor": INK,
            "linewidth": 1.8 if node in graph.start else 0.5,
        }
        x, y = place[node]
        boxes[node] = ax.text(x, y, labels[node], ha="center", va="center", bbox=box, zorder=3)
    figure.draw_without_rendering()
    for (_, target, observations), arc in zip(edges, arcs, strict=True):
        extent = boxes[target].get_bbox_patch().get_window_extent()  # type: ignore[union-attr]
        curve = _along(arc, np.linspace(0, 1, 200)[:, None])
        outside = [not extent.contains(*point) for point in ax.transData.transform(curve)]
        curve = curve[: np.flatnonzero(outside).max(initial=1) + 1]
        ax.plot(*curve[:-1].T, color=MUTED, linewidth=0.7)
        head = FancyArrowPatch(path=Path(curve[[-min(12, len(curve)), -1]]), arrowstyle="-|>")
        head.set(mutation_scale=10, color=MUTED, linewidth=0)
        ax.add_patch(head)
        words = text(observations if len(observations) <= 36 else observations[:33] + "...", 18)
        background = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.9}
        x, y = _along(arc, 0.5 if (arc[0] == arc[3]).all() else 0.4)
        ax.text(x, y, words, size=SMALL, ha="center", va="center", bbox=background)
    return figure


def _in_columns(graph: PolicyGraph, nodes: list[int], width: float) -> dict[int, np.ndarray] | None:
    """Return places by depth, in inches, if every edge goes one step deeper, as with a horizon."""
    depth, columns = dict.fromkeys(graph.start, 0), defaultdict(list)
    for node in nodes:
        columns[depth[node]].append(node)
        for target in graph.successors[node].values():
            if depth.setdefault(target, depth[node] + 1) != depth[node] + 1:
                return None
    return {
        node: np.array([(width + 1.2) * column, _ROW * ((len(own) - 1) / 2 - row)])
        for column, own in columns.items()
        for row, node in enumerate(own)
    }


def _on_a_ring(nodes: list[int], width: float) -> dict[int, np.ndarray]:
    """Return places on a circle, where no edge crosses a node. The first node is on the left."""
    radius = max(1.5, len(nodes) * (width + 0.6) / (2 * np.pi)) if len(nodes) > 1 else 0.1
    # A small graph is drawn with depth from left to right. In a large one, chains follow the rim.
    order = [nodes[0], *nodes[1::2], *nodes[2::2][::-1]] if len(nodes) <= 8 else nodes
    angles = np.linspace(0, 2 * np.pi, len(nodes), endpoint=False)
    return dict(
        zip(order, radius * np.column_stack([-np.cos(angles), np.sin(angles)]), strict=True)
    )


def _arc(source: np.ndarray, target: np.ndarray, bent: bool) -> np.ndarray:
    """Return an edge's four Bezier points. A loop points away from the ring's centre."""
    along = target - source
    if not along.any():
        out = source / np.hypot(*source)
        out, side = out * (0.7 + 0.6 * abs(out[0])), 0.45 * np.array([-out[1], out[0]])
        return np.array([source, source + out - side, source + out + side, source])
    bend = np.array([-along[1], along[0]]) / np.hypot(*along) * (0.3 if bent else 0)
    return np.array([source, source + along / 3 + bend, target - along / 3 + bend, target])


def _along(arc: np.ndarray, t: np.ndarray | float) -> np.ndarray:
    return (1 - t) ** 3 * arc[0] + 3 * t * (1 - t) * ((1 - t) * arc[1] + t * arc[2]) + t**3 * arc[3]


def _colour(action: int) -> str:
    return COLOURS[action] if action < len(COLOURS) else f"C{action}"


def _tint(action: int) -> str:
    return to_hex(0.65 + 0.35 * np.array(to_rgb(_colour(action))))


@styled
def value_function(
    model: Model,
    policy: Policy,
    states: Sequence[str] | None = None,
    step: int = 0,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a policy's value over the beliefs in two or three states, coloured by its action.

    Two states give the alpha vectors and their upper envelope. Three give contours on a triangle.

    Args:
        model: The model that was solved. For a model of costs, costs are drawn.
        policy: Its policy.
        states: The names of the two or three states; by default all the model's.
        step: With a horizon, how many decisions have been made.
        title: Goes above the figure.
        ax: Axes to draw in, in place of a new figure.

    Raises:
        InputError: If there are not two or three such states, or the policy does not fit.
    """
    policy.check_fits(model)
    names = list(model.state_names if states is None else states)
    if not (2 <= len(names) <= 3 and len(set(names) & set(model.state_names)) == len(names)):
        raise InputError("name two or three different states of the model with states=")
    first = whole_number("the step", step, 0, (policy.horizon or 1) - 1) * model.n_states
    _, vectors, actions = policy.restricted(
        first + np.array([*map(model.state_names.index, names)])
    )
    sign, quantity = (-1, "cost") if model.costs else (1, "value")
    figure, [ax] = figures.panels(1, 1, (figures.COLUMN + 1.2, 2.7), title, ax)
    if len(names) == 2:
        p = np.linspace(0, 1, 1001)
        values = vectors @ [1 - p, p]
        best, top = values.argmax(axis=0), values.max(axis=0)
        for k in np.unique(best):
            ax.plot([0, 1], sign * vectors[k], color=_colour(actions[k]), linewidth=0.5, alpha=0.5)
            ax.plot(p[best == k], sign * top[best == k], color=_colour(actions[k]), linewidth=2)
        room = np.ptp(top) or abs(top[0]) or 1
        limits = sorted(sign * np.array([top.min() - 0.5 * room, top.max() + 0.1 * room]))
        ax.set(xlim=(0, 1), ylim=limits, ylabel=quantity)
        ax.set_xlabel(text(f"P({names[1]}), against {names[0]}", 50))
        figures.tidy(ax, "y")
    else:
        corners = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
        mesh = UniformTriRefiner(Triangulation(*corners.T)).refine_triangulation(subdiv=7)
        beliefs = np.linalg.solve([*corners.T, [1, 1, 1]], [mesh.x, mesh.y, np.ones_like(mesh.x)])
        best = np.array([(vectors @ belief).argmax() for belief in beliefs.T])
        top = (vectors[best] * beliefs.T).sum(axis=1)
        tints = ListedColormap([_tint(action) for action in range(model.n_actions)])
        shown = actions[best[mesh.triangles[:, 0]]]
        ax.tripcolor(
            mesh, facecolors=shown, cmap=tints, vmin=-0.5, vmax=tints.N - 0.5, rasterized=True
        )
        if np.ptp(top) > 1e-9 * abs(top).max():
            contours = ax.tricontour(
                mesh, sign * top, 6, colors=INK, linewidths=0.5, linestyles="-"
            )
            ax.clabel(contours, fontsize=SMALL)
        for name, (x, y) in zip(names, corners, strict=True):
            shift, side = (0.02, "bottom") if y else (-0.02, "top")
            ax.text(x, y + shift, text(name, 16), ha="center", va=side)
        ax.set(aspect="equal", xlim=(-0.15, 1.15), ylim=(-0.1, 0.95))
        ax.set_axis_off()
    shade = _colour if len(names) == 2 else _tint
    keys = [
        Patch(color=shade(a), label=text(model.action_names[a], 16))
        for a in np.unique(actions[best])
    ]
    ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=SMALL)
    return figure
