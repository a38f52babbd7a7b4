from pathlib import Path

import numpy as np
import pytest
from test_solver import tiger, tiger_value

from cardsbot import InputError
from cardsbot.plots import policies
from cardsbot.solvers import policy_graph, read_pomdp, solve, trajectories

EXAMPLES = Path(__file__).parents[1] / "solvers"


@pytest.fixture(scope="module")
def solved():
    return tiger(), solve(tiger()).policy


def test_the_table_of_alpha_vectors(solved):
    model, policy = solved
    table = policy.to_frame(model)
    assert (table @ model.start).max() == policy.value(model.start)
    row = table.xs("open-left", level="action").iloc[-1]
    assert row.right - row.left == pytest.approx(110)
    by_step = solve(model, horizon=2).policy.to_frame(model)
    assert by_step.xs((1, "listen"), level=["step", "action"]).iloc[0].tolist() == pytest.approx(
        [-1, -1]
    )


def test_tigers_graph_is_the_textbooks(solved):
    graph = policy_graph(*solved)
    [start] = graph.start
    assert sorted(graph.actions.values()) == ["listen"] * 3 + ["open-left", "open-right"]
    leaning = graph.successors[start]["growl-left"]
    sure = graph.successors[leaning]["growl-left"]
    assert (graph.successors[leaning]["growl-right"], graph.actions[sure]) == (start, "open-right")
    assert f'{sure} -> {start} [label="*"];' in graph.to_dot()


def test_names_stay_text_in_dot():
    model = tiger(action_names=['a"]; x [', "b\\", "c"])
    assert r': a\"]; x ["' in policy_graph(model, solve(model, "qmdp").policy).to_dot()


def test_trajectories_follow_the_model_and_the_policy(solved):
    model, policy = solved
    steps = trajectories(model, policy, episodes=20, steps=60, seed=1, beliefs=True)
    assert steps.equals(trajectories(model, policy, episodes=20, steps=60, seed=1, beliefs=True))
    assert (steps[steps.action == "open-right"]["P(left)"] > 0.96).all()
    listens = steps[steps.action == "listen"]
    assert (listens.state == listens.next_state).all()
    assert ("growl-" + listens.state == listens.observation).mean() == pytest.approx(0.85, abs=0.04)
    assert steps.value[0] == pytest.approx(tiger_value(0.95), abs=1e-3)


def test_the_picture_of_two_states_is_the_upper_envelope(solved):
    [ax] = policies.value_function(*solved).axes
    for line in ax.lines:
        if line.get_linewidth() == 2:
            p, value = line.get_xydata()[0]
            assert value == pytest.approx(solved[1].value([1 - p, p]))
    assert [t.get_text() for t in ax.get_legend().texts] == list(solved[0].action_names)


def test_pictures_of_three_states_and_of_graphs(solved):
    model = read_pomdp(EXAMPLES / "keys.pomdp")
    policy, names = solve(model).policy, model.state_names[:3]
    [ax] = policies.value_function(model, policy, names).axes
    assert set(names) <= {label.get_text() for label in ax.texts}
    with pytest.raises(InputError, match="two or three"):
        policies.value_function(model, policy)
    graph = policy_graph(*solved)
    [ax] = policies.policy_graph(graph).axes
    assert len(ax.patches) == len(graph.labelled_edges()) == 8
    assert np.sum(["listen" in label.get_text() for label in ax.texts]) == 3
