from pathlib import Path

import numpy as np
import pytest

from cardsbot import InputError
from cardsbot.solvers import evaluate, load_policy, read_pomdp, save_policy, solve


@pytest.fixture(scope="module")
def keys():
    model = read_pomdp(Path(__file__).parents[1] / "solvers" / "keys.pomdp")
    return model, solve(model, effort=0.05).policy


@pytest.mark.parametrize("name", ["keys.alpha", "keys.npz"])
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


def test_format_1_opens(keys, tmp_path):
    stored = {"shapes": [[2, 1], [1, 2]], "states": [2, 0, 1], "actions": [0, 1, 2], "floor": -9.0}
    np.savez(tmp_path / "old.npz", format=1, vectors=[1.0, 2.0, 3.0, 4.0], **stored)
    policy = load_policy(tmp_path / "old.npz")
    assert [(policy.action(b), policy.value(b)) for b in np.eye(3)] == [(2, 3), (2, 4), (1, 2)]
    released = load_policy(Path(__file__).parent / "data" / "keys_policy_format_1.npz")
    assert released.value(keys[0].start) == pytest.approx(-4.27479, abs=1e-3)
    np.savez(tmp_path / "new.npz", format=2)
    with pytest.raises(InputError, match="format 2 is newer"):
        load_policy(tmp_path / "new.npz")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("p.alpha", "", "no vectors"),
        ("p.alpha", "0\n1 2\n\n1\n", "line 4: an action must be followed"),
        ("p.alpha", "0\n1 2\n\n1\n3\n", "line 5: 1 values, but the first vector has 2"),
        ("p.alpha", "0\n1 x\n", "line 2: .* finite numbers"),
        ("p.alpha", "0.5 2\n", "line 1: a vector must begin with its action"),
        ("p.npz", "PK not really", "damaged"),
    ],
)
def test_a_bad_policy_file(write, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load_policy(write(name, content))


def test_a_policy_for_another_model_is_refused(keys, write):
    with pytest.raises(InputError, match="the policy has 2 states"):
        evaluate(keys[0], load_policy(write("p.alpha", "0\n1 2\n")))
