import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from cardsbot import InputError
from cardsbot.rsa import RSA, limits
from cardsbot.rsa import arrays as arrays_module

FACES = pd.DataFrame(
    [[1, 1, 0], [0, 1, 1], [0, 0, 1]], ["moustache", "glasses", "hat"], ["a", "b", "c"]
)


def same(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-10, equal_nan=False)


def test_tables_are_labelled():
    model = RSA(FACES)
    same(model.listener(0).loc["glasses", ["a", "b", "c"]], [0, 1 / 2, 1 / 2])
    same(model.speaker(1).loc["c", ["moustache", "glasses", "hat"]], [0, 1 / 3, 2 / 3])
    same(model.listener(1).loc["glasses", ["a", "b", "c"]], [0, 3 / 5, 2 / 5])
    bare = RSA([[1, 1, 0], [0, 1, 1]]).speaker(1)
    assert (list(bare.index), list(bare.columns)) == ([0, 1, 2], [0, 1])


def test_inputs_are_matched_by_label():
    by_label = RSA(
        FACES, pd.Series({"c": 3, "a": 2, "b": 5}), {"hat": 1, "moustache": 0, "glasses": 2}
    )
    same(by_label.listener(0).loc["glasses"], [0, 5 / 8, 3 / 8])
    same(by_label.speaker(2), RSA(FACES, [0.2, 0.5, 0.3], [0, 2, 1]).speaker(2))


def test_a_model_shares_no_numbers_with_its_caller():
    lexicon, costs = FACES.to_numpy(float, copy=True), np.zeros(3)
    model = RSA(lexicon, costs=costs)
    lexicon[0, 0] = costs[0] = 9
    logs = model.listener(0, log=True)
    logs.iloc[0, 0] = -9
    same(model.listener(1), RSA(FACES).listener(1))


def test_the_hard_speaker_shares_ties():
    model = RSA(FACES, alpha=math.inf)
    same(model.speaker(1), [[1, 0, 0], [1 / 2, 1 / 2, 0], [0, 0, 1]])
    same(model.listener(1), [[2 / 3, 1 / 3, 0], [0, 1, 0], [0, 0, 1]])
    same(model.listener(2), np.eye(3))


def test_rounding_does_not_break_a_tie():
    synonyms = np.outer([1, 3, 0.7, 1e-5, 11], [0.1, 0.2, 0.7])
    same(RSA(synonyms, alpha=math.inf).speaker(1), 1 / 5)


def test_a_message_that_is_never_best_keeps_its_reading():
    model = RSA([[1, 0], [0, 1], [3, 1]], alpha=math.inf)
    same(model.speaker(1)[2], 0)
    same(model.listener(3).loc[2], [3 / 4, 1 / 4])


def test_at_alpha_0_a_speaker_says_anything_true():
    same(RSA(FACES, costs=[0, 5, 9], alpha=0).speaker(1), (FACES / FACES.sum()).T)


def test_depth_is_not_limited_by_the_stack_or_by_floats():
    same(RSA(FACES, alpha=50).listener(1500), np.eye(3))


@given(
    arrays(float, (4, 3), elements=st.sampled_from([0, 1e-300, 0.3, 1, 1e300])).filter(
        lambda lexicon: lexicon.any(axis=0).all() and lexicon.any(axis=1).all()
    ),
    arrays(float, 3, elements=st.floats(1e-200, 1)),
    arrays(float, 4, elements=st.floats(-1e3, 1e3)),
    st.sampled_from([0, 1e-9, 1, 7, math.inf]),
    st.integers(1, 6),
)
def test_rows_sum_to_1_and_messages_stay_true(lexicon, prior, costs, alpha, level):
    model = RSA(lexicon, prior, costs, alpha)
    for table, truth in ((model.listener(level), lexicon), (model.speaker(level), lexicon.T)):
        same(table.to_numpy().sum(axis=1), 1)
        assert not table.to_numpy()[truth == 0].any()


@pytest.mark.parametrize(
    ("lexicon", "prior"), [(FACES.assign(d=0), None), (FACES.assign(d=1), [1, 1, 1, 0])]
)
def test_a_state_that_cannot_be_conveyed_has_no_row_in_a_speaker(lexicon, prior):
    model = RSA(lexicon, prior)
    same(model.listener(2), RSA(FACES).listener(2).assign(d=0))
    pd.testing.assert_frame_equal(model.speaker(1), RSA(FACES).speaker(1))


def test_a_word_may_be_false_in_one_display_or_in_all():
    lids = pd.DataFrame([[1, 1], [0, 1]], ["tall", "lidded"], ["mug", "jar"])
    plain = lids.mul([1, 0], axis=0)
    model = RSA({"lids": lids, "plain": plain}, contexts="lexicon")
    assert model.listener(1).mug.to_dict() == pytest.approx(
        {("lids", "tall"): 0.75, ("lids", "lidded"): 0, ("plain", "tall"): 0.5}
    )
    same(model.speaker(1).loc["plain"], [[1, 0], [1, 0]])
    assert RSA(plain).listener(0).index.tolist() == ["tall"]
    with pytest.raises(InputError, match="no message is true"):
        RSA(0 * lids).listener(1)


def test_the_prior_may_enter_at_the_last_listener_only():
    model = RSA([[1, 1], [0, 1]], prior=[0.2, 0.8], prior_at="last")
    same([model.listener(n).loc[0, 0] for n in (0, 1, 2)], [1 / 2, 3 / 7, 5 / 9])
    same(model.speaker(2), RSA([[1, 1], [0, 1]]).speaker(2))
    same(model.replace(prior_at="every").listener(2), RSA([[1, 1], [0, 1]], [1, 4]).listener(2))


@pytest.mark.parametrize("cost", [1e9, 1e18, -1e300])
@pytest.mark.parametrize("log", [False, True])
def test_a_cost_that_the_true_messages_share_changes_nothing(cost, log):
    free = RSA(FACES, alpha=2.5)
    same(free.replace(costs=[cost] * 3).listener(2, log=log), free.listener(2, log=log))
    cheap = RSA(pd.concat([FACES, FACES[:0].reindex(["-"], fill_value=0)]), alpha=2.5)
    table = cheap.replace(costs=[cost] * 3 + [0]).speaker(1, log=log)
    same(table[FACES.index], free.speaker(1, log=log))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lexicon": FACES.assign(b=[1, np.nan, 0])}, "nan for message 'glasses', state 'b'"),
        ({"lexicon": [[1, -1]]}, "-1 for message 0, state 1"),
        ({"lexicon": [1, 0]}, "shape (2,)"),
        ({"lexicon": [[]]}, "shape (1, 0)"),
        ({"lexicon": [[1, 0], [1]]}, "array of real numbers"),
        ({"lexicon": [[1j]]}, "array of real numbers"),
        ({"lexicon": FACES.reset_index()}, "with any labels in a pandas index"),
        ({"lexicon": FACES.rename(columns={"c": "a"})}, "state 'a' is in the lexicon twice"),
        ({"prior": pd.Series(1, [*"abcc"])}, "state 'c' is in the prior twice"),
        ({"prior": {"a": 1, "b": 1}}, "state 'c' is missing from the prior"),
        ({"prior": pd.Series([1, 1, 1])}, "state 'a' is missing from the prior"),
        ({"prior": dict.fromkeys("abcd", 1)}, "state 'd' is in the prior but not in the lexicon"),
        ({"prior": [1, 1]}, "one number a state, 3"),
        ({"prior": [1, -1, 1]}, "state 'b' has -1 in the prior"),
        ({"prior": [0, 0, 0]}, "the prior is 0 everywhere"),
        ({"costs": [0, 0, math.inf]}, "message 'hat' has inf in the costs"),
        ({"alpha": -1}, "alpha must be a number of 0 or more"),
        ({"alpha": math.nan}, "alpha must be a number of 0 or more"),
    ],
)
def test_bad_input_is_named(change, words):
    with pytest.raises(InputError, match=re.escape(words)):
        RSA(**{"lexicon": FACES} | change)


@pytest.mark.parametrize("level", ["L-1", "S0"])
def test_levels_start_at_the_literal_listener(level):
    with pytest.raises(InputError, match="level must be a whole number"):
        getattr(RSA(FACES), {"L": "listener", "S": "speaker"}[level[0]])(int(level[1:]))


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize("alpha", [0.5, 1, 3, 90])
@pytest.mark.parametrize("first", ["listener", "speaker"])
@pytest.mark.parametrize("large", [1, 10**6])
def test_rescaling_agrees_with_logs(graded, alpha, first, large, monkeypatch):
    monkeypatch.setattr(arrays_module, "_SLAB", 50)
    monkeypatch.setattr(arrays_module, "_LARGE", large)
    rng = np.random.default_rng(1)
    stack = (rng.random((7, 5, 4)) < 0.5) | np.eye(5, 4, dtype=bool) | np.eye(5, 4, -4, dtype=bool)
    stack = stack.astype(float)
    stack[3:] *= rng.random((4, 5, 4)) if graded else 1
    options = {"alpha": alpha, "first": first, "message_prior": rng.random(5)}
    options |= {"prior": rng.random(4), "costs": rng.random(5)}
    by_lexicon = options | {"prior": lambda lexicon, state: 1 + lexicon * state}
    holed = stack.copy()
    holed[1, 2], holed[2, :, 1] = 0, 0
    for model in (
        RSA(pd.DataFrame(np.tile(stack[-1], (4, 1))), alpha=alpha, first=first),
        RSA(stack[-1], literal_prior="uniform", **options),
        RSA(stack, contexts="lexicon", **by_lexicon),
        RSA(holed, latent_prior=rng.random(7), **by_lexicon),
        RSA(holed, latents="lexicon", contexts={"day": [1, 2]}, **options),
    ):
        for table in (model.listener, model.speaker):
            for level in (1, 3):
                logs = table(level, log=True)
                assert_allclose(table(level), np.exp(logs), rtol=1e-7, atol=1e-305)


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_large_lexicon_is_checked_to_its_last_cell(bad):
    lexicon = np.ones((1000, 600))
    lexicon[-1, -1] = bad
    with pytest.raises(InputError, match="for message 999, state 599"):
        RSA(lexicon)


def test_a_tiny_probability_is_kept_and_not_flushed_to_0():
    model = RSA([[1e-150, 1e-200], [1, 1]], prior=[1, 1e-150])
    assert model.listener(0).loc[0, 1] == pytest.approx(1e-200, rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"lexicon": np.broadcast_to(1.0, (10**6, 10**6))}, "1,000,000,000,000 cells"),
        (
            {"lexicon": FACES, "latents": {"a": range(10**6), "b": range(10**6)}},
            "a 1,000,000 x b 1,000,000 x message 3 x state 3",
        ),
        (
            {"lexicon": lambda: 1, "messages": [0], "states": {str(n): [0, 1] for n in range(60)}},
            "GB",
        ),
    ],
)
def test_a_model_too_large_for_memory_is_refused_with_its_size(arguments, words):
    with pytest.raises(InputError, match=words):
        RSA(**arguments)


def test_a_model_that_fits_only_when_rescaled_is_refused_in_logs(monkeypatch):
    monkeypatch.setattr(limits, "memory", lambda: 300)
    same(RSA(FACES).listener(1).sum(axis=1), 1)
    with pytest.raises(InputError, match="in logs, has 9 cells"):
        RSA(FACES, alpha=math.inf).listener(1)


def test_importing_loads_nothing_heavy(spawn):
    code = "import sys; from cardsbot.rsa import RSA; RSA([[1]]).listener(1); print(*sys.modules)"
    loaded = spawn("-c", code).communicate()[0].split()
    assert "pandas" in loaded
    assert not {"jax", "matplotlib", "numba", "scipy"} & set(loaded)
