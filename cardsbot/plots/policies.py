"""Pictures of a solved POMDP: its policy graph, and its value over the beliefs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import ListedColormap, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch
from matplotlib.textpath import text_to_path
from matplotlib.tri import Triangulation, UniformTriRefiner

from cardsbot.base import figures
from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.figures import COLOURS, INK, MUTED, SIZE, SMALL, styled, text
from cardsbot.plots.layers import Size, lay_out
from cardsbot.solvers import Model, Policy, PolicyGraph

_MOST_NODES, _MOST_EDGES = 30, 90


@styled
def policy_graph(graph: PolicyGraph, title: str | None = None) -> Figure:
    """Draw a policy graph, with its nodes in columns by their distance from the start, and a key.

    Of a large graph it draws the first nodes in breadth-first order, and says so.

    Args:
        graph: From `cardsbot.solvers.policy_graph`.
        title: Goes above the figure.
    """
    nodes, edges = list(graph.actions)[:_MOST_NODES], graph.labelled_edges()
    while len(edges := [e for e in edges if e[0] in nodes and e[1] in nodes]) > _MOST_EDGES:
        nodes.pop()
    if len(nodes) < len(graph.actions):
        title = f"{title or 'Policy graph'}: the first {len(nodes)} of {len(graph.actions):,} nodes"
    names = {node: text(f"{node}: {graph.actions[node]}", 18) for node in nodes}
    labels = [text(seen if len(seen) <= 36 else seen[:33] + "...", 18) for *_, seen in edges]
    layout = lay_out(
        {node: _size(name, SIZE, margin=0.07) for node, name in names.items()},
        [(s, t, _size(label, SMALL)) for (s, t, _), label in zip(edges, labels, strict=True)],
        graph.start,
    )
    corners = [box.get_points() for box in layout.boxes.values()]
    points = np.vstack([*corners, *(curve.vertices for curve in layout.curves)])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    width, height = np.maximum(np.ptp(points, axis=0) + 0.4, (figures.COLUMN, 0))
    key = text(_key(labels), int(width / figures.LETTER))
    size = width + 0.1, height + 0.15 + _size(key, SMALL)[1]
    figure, [ax] = figures.panels(1, 1, size, title)
    figure.supxlabel(key, size=SMALL, color=MUTED)
    sides = np.array([-0.5, 0.5])
    ax.set(xlim=centre[0] + width * sides, ylim=centre[1] + height * sides)
    ax.set_axis_off()

    actions, outlines = sorted(set(graph.actions.values())), []
    for node, box in layout.boxes.items():
        outline = FancyBboxPatch(box.p0, box.width, box.height, "round,pad=0,rounding_size=0.05")
        outline.set(facecolor=_tint(actions.index(graph.actions[node])), edgecolor=INK)
        outline.set(linewidth=1.8 if node in graph.start else 0.5)
        outlines.append(outline)
        x, y = (box.p0 + box.p1) / 2
        ax.text(x, y, names[node], ha="center", va="center")
    ax.add_collection(PatchCollection(outlines, match_original=True))
    background = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
    for curve, (x, y), label in zip(layout.curves, layout.labels, labels, strict=True):
        arrow = FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=8)
        arrow.set(color=MUTED, linewidth=0.7)
        ax.add_patch(arrow)
        ax.text(x, y, label, size=SMALL, ha="center", va="center", bbox=background)
    return figure


def _key(labels: list[str]) -> str:
    """Explain the marks that a graph with these labels on its edges has."""
    key = (
        "Begin at a heavy outline. A box has an action and its alpha vector's number (not a step)."
    )
    if labels:
        key += " After acting, follow the arrow of what is observed."
    if "*" in labels:
        key += " * is any observation."
    if any("|" in label for label in labels):
        key += ' | means "or".'
    return key


def _size(words: str, points: float, margin: float = 0) -> Size:
    """Measure a text, in inches."""
    font, lines = FontProperties(size=points), words.split("\n")
    width = max(text_to_path.get_text_width_height_descent(n, font, False)[0] for n in lines)
    return width / 72 + 2 * margin, 1.2 * points / 72 * len(lines) + 2 * margin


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
