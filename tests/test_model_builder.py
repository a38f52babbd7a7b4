import numpy as np
import pytest

from cardsbot import InputError
from cardsbot.solvers import build_model, evaluate, read_pomdp, solve, trajectories, write_pomdp

SIDES = ["left", "right"]
TIGER = {
    "states": SIDES,
    "actions": ["listen", *SIDES],
    "observations": SIDES,
    "transition": lambda s, a: s if a == "listen" else dict.fromkeys(SIDES, 0.5),
    "observation": lambda a, s: {o: 0.5 if a != "listen" else [0.15, 0.85][o == s] for o in SIDES},
    "reward": lambda s, a: -1 if a == "listen" else -100 if a == s else 10,
    "discount": 0.95,
}
# Taking the prize ends the game. Only the rule of availability stops it being taken from afar.
CORRIDOR = {
    "states": {"prize": [0, 8], "place": [0, 1, 2, "out"]},
    "observed": ["place"],
    "actions": ["take", "walk"],
    "transition": lambda s, a: s._replace(place="out") if a == "take" else (s.prize, s.place + 1),
    "reward": lambda s, a: s.prize if a == "take" else -1,
    "terminal": lambda s: s.place == "out",
    "available": lambda s, a: (a == "take") == (s.place == 2),
    "start": {(0, 0): 0.5, (8, 0): 0.5},
    "discount": 0.5,
}


def test_tiger():
    model = build_model(**TIGER)
    assert (model.state_names, model.observation_names) == (("left", "right"),) * 2
    assert solve(model).lower == pytest.approx(19.3714, abs=1e-3)


def test_rewards_may_depend_on_the_next_state_and_the_observation():
    by_state = build_model(**TIGER | {"reward": lambda s, a, after: after == "left"})
    np.testing.assert_allclose(by_state.rewards, [[1, 0], [0.5, 0.5], [0.5, 0.5]])
    by_observation = build_model(**TIGER | {"reward": lambda s, a, after, o: o == "left"})
    np.testing.assert_allclose(by_observation.rewards[0], [0.85, 0.15])


@pytest.mark.parametrize("method", ["tandem", "perseus", "qmdp"])
def test_terminal_states_and_unavailable_actions(method):
    model, exact = build_model(**CORRIDOR), -1 - 0.5 + 0.25 * 4
    solution = solve(model, method, effort=0.05)
    assert solution.upper == pytest.approx(exact)
    assert evaluate(model, solution.policy).mean == pytest.approx(exact)
    assert solution.policy.action_values(model, model.start).tolist() == [
        -np.inf,
        pytest.approx(exact),
    ]
    steps = trajectories(model, solution.policy)
    assert steps.action.tolist() == ["walk", "walk", "take"]
    assert steps.observation.tolist() == ["1", "2", "out"]


def test_availability_holds_with_a_horizon_and_in_a_written_file(tmp_path):
    model = build_model(**CORRIDOR)
    assert [solve(model, horizon=n).upper for n in (2, 9)] == pytest.approx([-1.5, -0.5])
    write_pomdp(model, tmp_path / "m.pomdp")
    assert solve(read_pomdp(tmp_path / "m.pomdp")).lower == pytest.approx(-0.5, abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"transition": lambda s, a: "up"}, r"transition\('left', 'listen'\) gives 'up', which is"),
        ({"transition": lambda s, a: [s]}, "not one of the states"),
        ({"transition": lambda s, a: {s: 0.2, "left": 0.8}}, "sum to 0.8"),
        ({"observation": lambda a, s: {s: -1}}, "the probability -1"),
        ({"observation": None}, "both the observations and"),
        ({"reward": lambda s, a: None}, r"reward\('left', 'listen'\) is None"),
        ({"reward": lambda s: 0}, "reward must take"),
        ({"start": "up"}, "start gives 'up'"),
        ({"states": ["left", "left"]}, "a value twice"),
        ({"states": 2}, "a list of values"),
        ({"states": {"a b": SIDES}}, "Python names"),
        ({"states": {name: range(100) for name in "abcdef"}}, "from 1 to 2,000,000"),
        ({"observed": ["place"]}, "'place' is not one of"),
        ({"available": lambda s, a: s == "left"}, "no action is available in state right"),
        ({"available": lambda s, a: s != a}, "the agent cannot always tell apart"),
    ],
)
def test_mistakes_name_the_call(changes, cause):
    with pytest.raises(InputError, match=cause):
        solve(build_model(**TIGER | changes))
