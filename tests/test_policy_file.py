from pathlib import Path

import numpy as np
import pytest
from test_solver import tiger, tiger_value

from cardsbot import InputError
from cardsbot.solvers import evaluate, load_policy, policy_graph, read_pomdp, save_policy, solve

XML = """\
<?xml version="1.0" encoding="ISO-8859-1"?>
<Policy version="0.1" type="value" model="weather.pomdp">
<AlphaVector vectorLength="2" numObsValue="1" numVectors="2">
<Vector action="1" obsValue="0">8 -18 </Vector>
<Vector action="2" obsValue="0">-1 4 </Vector>
</AlphaVector> </Policy>
"""


@pytest.fixture(scope="module")
def keys():
    model = read_pomdp(Path(__file__).parents[1] / "solvers" / "keys.pomdp")
    return model, solve(model, effort=0.05).policy


@pytest.mark.parametrize("name", ["keys.alpha", "keys.npz", "keys.policy", "keys.PG"])
def test_a_saved_policy_is_the_same_policy(keys, tmp_path, name):
    model, policy = keys
    save_policy(policy, tmp_path / name)
    loaded = load_policy(tmp_path / name)
    assert loaded.n_vectors == policy.n_vectors
    for belief in np.random.default_rng(0).dirichlet([0.05] * model.n_states, 50):
        assert loaded.value(belief) == pytest.approx(policy.value(belief))
    assert evaluate(model, loaded, 200) == pytest.approx(evaluate(model, policy, 200))


def test_the_alpha_format(write, tmp_path):
    text = "1\n2.5 -1.0\n\n0\n0.0 3.0\n\n"
    policy = load_policy(write("theirs.alpha", "\ufeff" + text.replace("\n", " \r\n")))
    assert (policy.action([1, 0]), policy.value([0.5, 0.5])) == (1, 1.5)
    save_policy(policy, tmp_path / "ours.alpha")
    assert (tmp_path / "ours.alpha").read_text() == text


def test_sarsops_format(write):
    entries = "<Entry>1 4</Entry><Entry>0 -1</Entry></SparseVector>"
    sparse = XML.replace('Vector action="2"', 'SparseVector action="2"').replace(
        "-1 4 </Vector>", entries
    )
    for text in (XML, sparse):
        policy = load_policy(write("theirs.policy", text))
        assert [(policy.value(b), policy.action(b)) for b in ([0.5, 0.5], [1, 0])] == [
            (1.5, 2),
            (8, 1),
        ]


@pytest.mark.parametrize("name", ["old.policy", "old.pg"])
def test_alpha_text_opens_under_any_name(write, name):
    assert load_policy(write(name, "1\n2.5 -1.0\n")).value([1, 0]) == 2.5


def test_a_graph_alone_is_evaluated_on_the_model(keys, write, tmp_path):
    graph = "0 0  1 2\n1 0  3 0\n2 0  0 4\n3 2  0 0\n4 1  0 0\n"
    policy = load_policy(write("tiger.pg", graph), tiger())
    assert policy.value([0.5, 0.5]) == pytest.approx(tiger_value(0.95))
    model, policy = keys
    save_policy(policy, tmp_path / "keys.pg")
    (tmp_path / "keys.alpha").unlink()
    loaded = load_policy(tmp_path / "keys.pg", model)
    assert loaded.value(model.start) == pytest.approx(policy.value(model.start), abs=1e-3)


def test_a_horizon_is_kept_or_refused(tmp_path):
    model = tiger()
    policy = solve(model, horizon=3, terminal_values=[1, 2]).policy
    save_policy(policy, tmp_path / "p.npz")
    loaded = load_policy(tmp_path / "p.npz", model)
    assert loaded.to_frame(model).equals(policy.to_frame(model))
    assert evaluate(model, loaded) == evaluate(model, policy)
    assert policy_graph(model, loaded) == policy_graph(model, policy)
    with pytest.raises(InputError, match="this format has no steps"):
        save_policy(policy, tmp_path / "p.alpha")


def test_format_1_opens(keys, tmp_path):
    stored = {"shapes": [[2, 1], [1, 2]], "states": [2, 0, 1], "actions": [0, 1, 2], "floor": -9.0}
    np.savez(tmp_path / "old.npz", format=1, vectors=[1.0, 2.0, 3.0, 4.0], **stored)
    policy = load_policy(tmp_path / "old.npz")
    assert [(policy.action(b), policy.value(b)) for b in np.eye(3)] == [(2, 3), (2, 4), (1, 2)]
    released = load_policy(Path(__file__).parent / "data" / "keys_policy_format_1.npz")
    assert released.value(keys[0].start) == pytest.approx(-4.27479, abs=1e-3)
    np.savez(tmp_path / "new.npz", format=3)
    with pytest.raises(InputError, match="format 3 is newer"):
        load_policy(tmp_path / "new.npz")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.alpha", "", "no vectors"),
        ("p.alpha", "0\n1 2\n\n1\n", "line 4: an action must be followed"),
        ("p.alpha", "0\n1 2\n\n1\n3\n", "line 5: 1 values, but the first vector has 2"),
        ("p.alpha", "0\n1 x\n", "line 2: .* finite numbers"),
        ("p.alpha", "0.5 2\n", "line 1: a vector must begin with its action"),
        ("p.pg", "0 0 0 1\n1 0 0\n", "line 2: write the node's number"),
        ("p.pg", "0 0 0 7\n", "line 1: there is no node '7'"),
        ("p.pg", "0 0 0 X\n", "put p.alpha beside it"),
        ("p.policy", XML.replace("-1 4", "-1"), "line 5: this vector has 1 values"),
        ("p.policy", XML.replace('="2" obs', '="x" obs'), "line 5: action must be a whole"),
        ("p.policy", XML.replace('Vectors="2"', 'Vectors="3"'), "line 3: numVectors does not"),
        ("p.policy", XML.replace('Value="1"', 'Value="2"'), "no vectors for observed state 1"),
        ("p.policy", XML[:-20], "not well-formed"),
        ("p.npz", "PK not really", "damaged"),
    ],
)
def test_a_bad_policy_file(write, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load_policy(write(name, content))


def test_a_policy_for_another_model_is_refused(keys, write):
    with pytest.raises(InputError, match="the policy has 2 states"):
        evaluate(keys[0], load_policy(write("p.alpha", "0\n1 2\n")))
