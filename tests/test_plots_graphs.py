"""The layout and the key of a policy graph's picture."""

from itertools import combinations

import numpy as np
import pytest

from cardsbot.plots import policy_graph
from cardsbot.plots.layers import lay_out
from cardsbot.solvers.controller import PolicyGraph


@pytest.mark.parametrize("count", [1, 2, 5, 12, 30])
def test_no_edge_passes_behind_a_node(count):
    rng = np.random.default_rng(count)
    links = {(int(rng.integers(node)), node) for node in range(1, count)}
    links = sorted(links | set(map(tuple, rng.integers(count, size=(2 * count, 2)).tolist())))
    sizes = {node: tuple(rng.uniform(0.2, 1, 2)) for node in range(count)}
    boxes, curves, _ = lay_out(sizes, [(*link, (0.4, 0.1)) for link in links], [0])
    assert not any(one.overlaps(other) for one, other in combinations(boxes.values(), 2))
    for (source, target), curve in zip(links, curves, strict=True):
        assert boxes[source].padded(1e-6).contains(*curve.vertices[0])
        assert boxes[target].padded(1e-6).contains(*curve.vertices[-1])
        points = np.vstack([part(np.linspace(0, 1, 20)) for part, _ in curve.iter_bezier()])
        assert not any(box.padded(-1e-6).count_contains(points) for box in boxes.values())


def test_columns_go_by_distance_from_the_start():
    links = [(3, 2), (2, 1), (1, 0), (0, 3), (3, 1)]
    boxes, *_ = lay_out(dict.fromkeys(range(4), (1, 1)), [(*each, (1, 1)) for each in links], [3])
    assert boxes[3].x1 < boxes[2].x0 == boxes[1].x0 < boxes[0].x0


@pytest.mark.parametrize("successors", [{}, {"a": 0, "b": 0}])
def test_the_key_explains_the_marks_that_are_drawn(successors):
    key = policy_graph(PolicyGraph((0,), {0: "wait"}, {0: successors})).get_supxlabel()
    assert "heavy outline" in key and ("*" in key) == bool(successors)
