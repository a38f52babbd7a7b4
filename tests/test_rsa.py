import json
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
from cardsbot.rsa import RSA, core

FACES = pd.DataFrame(
    [[1, 1, 0], [0, 1, 1], [0, 0, 1]], ["moustache", "glasses", "hat"], ["a", "b", "c"]
)


def same(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-10, equal_nan=False)


@pytest.fixture
def reference(shared):
    """A reference file's cases, each as its inputs and its expected tables."""

    def cases(name):
        data = json.loads((shared / "rsa" / f"{name}.json").read_text())
        inputs, expected = data["inputs"], data["expected"]
        if "cases" not in inputs:
            return [(inputs, expected)]
        return [(inputs | inputs["cases"][case], tables) for case, tables in expected.items()]

    return cases


def model_of(inputs):
    lexicon = pd.DataFrame(inputs["lexicon"], inputs["utterances"], inputs["states"])
    costs = np.array(inputs.get("cost", np.zeros(len(lexicon))))
    costs = costs - np.log(inputs.get("utterance_prior", 1)) / inputs["alpha"]
    return RSA(lexicon, inputs["prior"], costs, inputs["alpha"])


def table_of(model, name, **options):
    return {"L": model.listener, "S": model.speaker}[name[0]](int(name[1:]), **options)


def arrays_of(inputs):
    return core.log(inputs["prior"]), np.array(inputs["cost"]), inputs["alpha"]


@pytest.mark.parametrize(
    "name",
    [
        "reference_game",
        "scalar_implicature",
        "deep_recursion",
        "potts_listener_example",
        "potts_attribute_example",
    ],
)
def test_reference_tables(reference, name):
    cases = [case for case in reference(name) if case[0].get("prior_in_L0", True)]
    assert cases
    for inputs, tables in cases:
        for level, expected in tables.get("listener_first", tables).items():
            same(table_of(model_of(inputs), level), expected)


def test_large_alpha_does_not_underflow(reference):
    for inputs, tables in reference("large_alpha"):
        for level in ("S1", "L1"):
            same(table_of(model_of(inputs), level), tables[level])
            logs = table_of(model_of(inputs), level, log=True)
            assert_allclose(logs, np.array(tables[f"log_{level}"], float), rtol=1e-10, atol=1e-15)


def test_the_core_builds_a_salience_prior(reference):
    [(inputs, tables)] = [c for c in reference("reference_game") if not c[0]["prior_in_L0"]]
    prior, costs, alpha = arrays_of(inputs)
    literal = core.normalise(core.log(inputs["lexicon"]))
    same(np.exp(core.deepen(literal, prior, costs, alpha)), tables["L1"])


@pytest.mark.parametrize("name", ["speaker_first", "potts_speaker_example"])
def test_the_core_builds_recursion_from_a_literal_speaker(reference, name):
    for inputs, tables in reference(name):
        prior, costs, alpha = arrays_of(inputs)
        table = core.log(inputs["lexicon"])
        for level, expected in tables.items():
            table = core.speak(table, costs, alpha) if "s" in level else core.listen(table, prior)
            same(np.exp(table), expected)


def test_the_core_broadcasts_over_lexicons(reference):
    [(inputs, tables)] = reference("m_implicature")
    prior, costs, alpha = arrays_of(inputs)
    literal = core.listen(core.log(inputs["lexica"]).swapaxes(1, 2), prior)
    speakers = core.speak(literal, costs, alpha)
    same(np.exp(speakers), tables["S1_by_lexicon"])
    same(np.exp(core.listen(np.logaddexp.reduce(speakers), prior)), tables["L1"])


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
    st.sampled_from([0, 1e-9, 1, 7, 1e4, 1e300, math.inf]),
    st.integers(1, 6),
)
def test_rows_sum_to_1_and_messages_stay_true(lexicon, prior, costs, alpha, level):
    model = RSA(lexicon, prior, costs, alpha)
    for table, truth in ((model.listener(level), lexicon), (model.speaker(level), lexicon.T)):
        same(table.to_numpy().sum(axis=1), 1)
        assert not table.to_numpy()[truth == 0].any()


@pytest.mark.parametrize(
    ("lexicon", "prior", "words"),
    [
        (FACES.assign(d=0), None, "no message describes state 'd'"),
        (FACES.assign(d=1), [1, 1, 1, 0], "state 'd' has a prior of 0"),
    ],
)
def test_a_state_that_cannot_be_conveyed_has_listeners_but_no_speaker(lexicon, prior, words):
    model = RSA(lexicon, prior)
    same(model.listener(2), RSA(FACES).listener(2).assign(d=0))
    with pytest.raises(InputError, match=words):
        model.speaker(1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lexicon": FACES[["a", "b"]]}, "message 'hat' is true of no state;"),
        ({"prior": [1, 1, 0]}, "message 'hat' is true of no state that the prior allows"),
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
        table_of(RSA(FACES), level)
