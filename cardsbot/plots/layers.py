"""Laying out a directed graph in layers from left to right (Sugiyama, Tagawa and Toda 1981).

A node at distance d from the start is in layer 2d, and the odd layers hold the edges' labels. An
edge has a slot of its own in each layer that it crosses, and bends only in the gaps between layers,
so it passes behind no node and no other edge's label. Edges that lead back to one node share their
slots after their labels. Lengths are in inches.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Bbox
from scipy.optimize import isotonic_regression

Size = tuple[float, float]
"""A width and a height."""

_SPACE = 0.09
"""Between the slots of a layer, and between the ends of edges on a node's side."""
_GAP = 0.25
"""The least distance between layers."""
_STARTS, _SWEEPS, _RELAXATIONS = 20, 3, 12


class Layout(NamedTuple):
    """Each node's box, and each edge's curve and the centre of its label."""

    boxes: dict[int, Bbox]
    curves: list[Path]
    labels: list[tuple[float, float]]


@dataclass(eq=False)
class _Slot:
    layer: int
    width: float = 0
    height: float = 0
    y: float = 0
    linked: list["_Slot"] = field(default_factory=list)

    def beside(self, side: int) -> list["_Slot"]:
        """Its neighbours in the layer to the left (-1) or to the right (1)."""
        return [each for each in self.linked if each.layer == self.layer + side]


def lay_out(
    nodes: Mapping[int, Size], edges: Sequence[tuple[int, int, Size]], start: Sequence[int]
) -> Layout:
    """Place a graph's nodes in columns by their distance from the start, and route its edges.

    Args:
        nodes: The least size of each node's box.
        edges: Each edge's source, its target and the size of its label.
        start: The nodes of the first column. Any that they do not lead to go there too.
    """
    depth = dict.fromkeys((node for node in start if node in nodes), 0)
    for distance in range(len(nodes)):
        depth = {t: distance + 1 for s, t, _ in edges if depth.get(s) == distance} | depth
    boxes = {node: _Slot(2 * depth.get(node, 0), *size) for node, size in nodes.items()}
    lanes: dict[tuple[int, int], _Slot] = {}
    routes = []
    for source, target, (width, height) in edges:
        first, last = boxes[source], boxes[target]
        side = -1 if last.layer < first.layer else 1
        room = _SPACE * (first.layer == last.layer)  # Such an edge turns around its label.
        label = _Slot(first.layer + side, width + 2 * room, height + room)
        crossed = range(label.layer + side, last.layer, side)
        between = [lanes.setdefault((target, layer), _Slot(layer)) for layer in crossed]
        routes.append([first, label, *between, last])
    for one, other in dict.fromkeys(link for route in routes for link in pairwise(route)):
        one.linked.append(other)
        other.linked.append(one)
    for box in boxes.values():
        box.height = max(box.height, *(_SPACE * (len(box.beside(s)) + 1) for s in (-1, 1)))

    slots = [*boxes.values(), *(route[1] for route in routes), *lanes.values()]
    layers = [[s for s in slots if s.layer == n] for n in range(max(s.layer for s in slots) + 1)]
    layers = _ordered(layers)
    _set_heights(layers)
    spans = _spans(layers)
    return Layout(
        {
            node: Bbox.from_bounds(left, box.y - box.height / 2, right - left, box.height)
            for node, box in boxes.items()
            for left, right in [spans[box.layer]]
        },
        _curves(routes, spans),
        [(sum(spans[route[1].layer]) / 2, route[1].y) for route in routes],
    )


def _ordered(layers: list[list[_Slot]]) -> list[list[_Slot]]:
    """Sort each layer by its neighbours' mean rank, in sweeps. Keep the fewest crossings."""
    rank = {slot: index for layer in layers for index, slot in enumerate(layer)}
    tried, rng = [], np.random.default_rng(0)
    for sweep, side in enumerate((-1, 1) * _SWEEPS * _STARTS):
        if sweep and sweep % (2 * _SWEEPS) == 0:  # Sweeps settle in a local minimum.
            for layer in layers:
                rank.update(zip(layer, rng.permutation(len(layer)).tolist(), strict=True))
                layer.sort(key=rank.__getitem__)
        for layer in layers[::-side]:
            pulled = [slot for slot in layer if slot.beside(side)]
            ranks = [rank[slot] for slot in pulled]  # The others stay where they are.
            pulled.sort(key=lambda s: sum(map(rank.__getitem__, n := s.beside(side))) / len(n))
            rank.update(zip(pulled, ranks, strict=True))
            layer.sort(key=rank.__getitem__)
        gaps = ([(rank[a], rank[b]) for a in layer for b in a.beside(1)] for layer in layers)
        crossings = sum(
            (a - c) * (b - d) < 0 for gap in gaps for (a, b), (c, d) in combinations(gap, 2)
        )
        tried.append((crossings, [*map(list, layers)]))
    return min(tried, key=lambda each: each[0])[1]


def _set_heights(layers: list[list[_Slot]]) -> None:
    """Move slots as near to their neighbours as their order and their sizes allow."""
    for layer in (layers + layers[::-1]) * _RELAXATIONS:
        room = np.array([slot.height + _SPACE for slot in layer])
        packed = room.cumsum() - room / 2
        wanted = np.array([sum(n.y for n in s.linked) / max(len(s.linked), 1) for s in layer])
        heights = -(isotonic_regression(-wanted - packed).x + packed)
        for slot, y in zip(layer, heights, strict=True):
            slot.y = y


def _spans(layers: list[list[_Slot]]) -> list[tuple[float, float]]:
    """Each layer's left and right side. A gap is wider where its edges climb further."""
    spans, left = [], 0.0
    for layer in layers:
        right = left + max(slot.width for slot in layer)
        spans.append((left, right))
        climb = max((abs(a.y - b.y) for a in layer for b in a.beside(1)), default=0)
        left = right + max(_GAP, climb / 3)
    return spans


def _curves(routes: list[list[_Slot]], spans: list[tuple[float, float]]) -> list[Path]:
    """Join each route's slots by Bezier curves that are level at both ends."""
    ends = defaultdict(list)
    for first, label, *_ in routes:
        ends[first, label.layer].append((label, True))
    for before, last in dict.fromkeys((route[-2], route[-1]) for route in routes):
        ends[last, before.layer].append((before, False))
    port = {}
    for (box, _), own in ends.items():
        for index, end in enumerate(sorted(own, key=lambda end: end[0].y)):
            port[box, *end] = box.y + box.height * ((index + 1) / (len(own) + 1) - 0.5)

    curves = []
    for first, *between, last in routes:
        label, side = between[0], between[0].layer - first.layer
        leaves, arrives = port[first, label, True], port[last, between[-1], False]
        points = [(spans[first.layer][side > 0], leaves)]
        if turns := first.layer == last.layer:
            near, far = spans[label.layer][0], (sum(spans[label.layer]) + label.width) / 2
            y, back = label.y + np.copysign(label.height / 2, leaves - arrives) * np.array([1, -1])
            points += [(near, y), (far - _SPACE, y), (far - _SPACE, back), (near, back)]
            side = -1
        else:
            points += [(x, slot.y) for slot in between for x in spans[slot.layer][::side]]
        x = spans[last.layer][side < 0]
        points += [(x - side * _SPACE, arrives), (x, arrives)]  # Straight, for the arrow's head.
        vertices = points[:1]
        for index, ((x0, y0), (x1, y1)) in enumerate(pairwise(points)):
            middle = (x0 + x1) / 2 + 1.3 * _SPACE * (turns and index == 2)
            vertices += [(middle, y0), (middle, y1), (x1, y1)]
        curves.append(Path(vertices, [Path.MOVETO] + [Path.CURVE4] * (len(vertices) - 1)))
    return curves
