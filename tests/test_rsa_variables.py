import itertools
import math
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cardsbot import InputError
from cardsbot.rsa import (
    RSA,
    Incremental,
    compose,
    on_arrays,
    refinements,
    sampled,
    subsets,
    transmission,
)

SCALE = pd.DataFrame([[1, 0, 0], [0, 1, 1], [0, 0, 1]], ["none", "some", "all"], [0, 1, 2])
HEIGHTS = {
    "lexicon": lambda message, state, threshold: message == "silence" or state > threshold,
    "messages": ["tall", "silence"],
    "states": [1, 2, 3],
    "latents": {"threshold": [0, 1, 2, 3]},
}


def same(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-12, equal_nan=False)


def shares(weights):
    total = sum(weights.values())
    return {key: weight / total if total else 0 for key, weight in weights.items()}


@pytest.mark.parametrize("seed", range(3))
def test_everything_at_once_agrees_with_plain_enumeration(seed):
    rng = np.random.default_rng(seed)
    meanings = rng.random((2, 2, 3, 4)) * (rng.random((2, 2, 3, 4)) < 0.8)
    meanings[..., 0, :] = 1
    priors, seeing, costs = rng.random((2, 2, 4)), rng.random((2, 4)), rng.random((2, 3))
    seeing[0, 0] = 0
    questions = {"half": lambda state: state // 2, "which": lambda state: state}
    asked, available, alpha = {"half": 1, "which": 3}, [1, 2, 3], 1.7
    model = RSA(
        lambda day, sense, message, state: meanings[day, sense, message, state],
        lambda day, sense, state: priors[day, sense, state],
        lambda sense, message: costs[sense, message],
        alpha,
        messages=range(3),
        states=range(4),
        contexts={"day": [0, 1]},
        latents={"sense": {0: 2, 1: 5}, "question": asked},
        questions=questions,
        evidence=pd.DataFrame(seeing),
        message_prior=available,
    )
    day, hidden = 1, list(itertools.product([0, 1], asked, [0, 1], range(4)))
    prior = {
        (z, q, o, s): [2, 5][z] * asked[q] * priors[day, z, s] / priors[day, z].sum()
        * seeing[o, s] / seeing[:, s].sum()
        for z, q, o, s in hidden
    }  # fmt: skip
    heard = {
        (z, m): shares({s: meanings[day, z, m, s] * priors[day, z, s] for s in range(4)})
        for z in (0, 1)
        for m in range(3)
    }
    for level in (1, 2):
        joint = {}
        for z, q, o, s in hidden:
            belief = shares({t: prior[z, q, o, t] for t in range(4)})
            weights = {}
            for m in range(3):
                weights[m] = available[m] * math.exp(-alpha * costs[z, m])
                for t in range(4):
                    right = [u for u in range(4) if questions[q](u) == questions[q](t)]
                    weights[m] *= sum(heard[z, m][u] for u in right) ** (alpha * belief[t])
            joint[z, q, o, s] = np.array(list(shares(weights).values())) * prior[z, q, o, s]
        table = np.array(list(joint.values())).T
        names = ["sense", "question", "observation", "state"]
        listener = table / table.sum(axis=1, keepdims=True)
        same(model.listener(level, over=names).loc[day], listener)
        by_state = table.reshape(3, -1, 4).sum(axis=1)
        same(model.speaker(level, given={"day": day}), (by_state / by_state.sum(axis=0)).T)
        heard = {(z, m): by_state[m] / by_state[m].sum() for z, m in heard}


def test_a_context_is_a_game_of_its_own():
    stack = {"plain": SCALE, "exact": pd.DataFrame(np.eye(3), SCALE.index, SCALE.columns)[::-1]}
    model = RSA(stack, contexts="lexicon", alpha=2)
    for name, lexicon in stack.items():
        alone = RSA(lexicon.loc[SCALE.index], alpha=2)
        same(model.listener(2).loc[name], alone.listener(2))
        same(model.speaker(1, given={"lexicon": name}), alone.speaker(1))


def test_functions_of_arrays_and_named_tables_give_the_same_model():
    arrays = on_arrays(lambda message, state, threshold: (message != "tall") | (state > threshold))
    same(RSA(**HEIGHTS | {"lexicon": arrays}).listener(1), RSA(**HEIGHTS).listener(1))
    expected = RSA(**HEIGHTS, prior=lambda state, threshold: state + threshold).listener(1)
    table = pd.DataFrame(np.add.outer([3, 1, 2], [3, 0, 2, 1]), [3, 1, 2], [3, 0, 2, 1])
    table = table.rename_axis(index="state", columns="threshold")
    for prior in (table, table.T, table.stack(), table.T.stack(), table.rename_axis(index=None)):
        same(RSA(**HEIGHTS, prior=prior).listener(1), expected)


def test_features_are_matched_and_summed_by_name():
    states = {"size": ["small", "big"], "colour": ["red", "blue", "green"]}
    colours = pd.Series({"green": 3, "red": 1, "blue": 2}).rename_axis("colour")
    model = RSA(
        lambda message, size: message in (size, "it"),
        colours,
        messages=["big", "it"],
        states=states,
    )
    same(
        model.listener(0, over="colour").loc["big", ["red", "blue", "green"]], [1 / 6, 2 / 6, 3 / 6]
    )
    same(model.listener(0, over=["colour", "size"]).loc["it", ("green", "big")], 1 / 4)
    same(model.speaker(1, by="size").loc["big"], [2 / 3, 1 / 3])
    same(model.listener(1, over="size", given={"colour": "red"}).loc["it"], [3 / 4, 1 / 4])


def test_a_message_true_of_nothing_under_one_value_is_not_said_under_it():
    model = RSA(**HEIGHTS)
    same(model.speaker(1, given={"threshold": 3})["tall"], 0)
    assert model.listener(1, over="threshold").loc["tall", 3] == 0
    assert list(model.listener(0, given={"threshold": 3}).index) == ["silence"]


def test_a_value_on_a_grid_is_found_despite_rounding():
    model = RSA(SCALE, alpha=lambda care: care, latents={"care": np.linspace(0, 1, 11)})
    same(model.speaker(1, given={"care": 0.3}), RSA(SCALE, alpha=np.array(0.3)).speaker(1))
    with pytest.raises(InputError, match="no care"):
        model.speaker(1, given={"care": 0.31})


def test_an_unused_message_keeps_its_reading_without_tilting_the_next_speaker():
    stack = [[[1, 0], [0, 1], [1, 1]], [[1, 0], [0, 1], [3, 1]]]
    tired = {
        "costs": lambda message, effort: effort * message,
        "latents": {"effort": [0, 0.1, 0.2]},
    }
    same(RSA(stack[0], alpha=math.inf, **tired).speaker(2), np.eye(2, 3))
    model = RSA(stack, message_prior=[1, 1, 0])
    same(model.listener(3).loc[2], [2 / 3, 1 / 3])


def test_alpha_and_costs_may_differ_by_level_and_be_inferred():
    model = RSA(
        SCALE, alpha=lambda level: level, costs=lambda message, level: len(message) * (level > 1)
    )
    same(model.speaker(2), RSA(RSA(SCALE).listener(1), costs=[4, 4, 3], alpha=2).speaker(1))
    unsure = RSA(SCALE, alpha=lambda care: care, latents={"care": [0, 1]})
    same(unsure.listener(1, over="care").loc["all"], [3 / 7, 4 / 7])


def test_what_a_utility_may_ask_for():
    acting = RSA(SCALE, utility=lambda listener: listener).speaker(1)
    same(acting.loc[2], np.exp([0, 0.5, 1]) / np.exp([0, 0.5, 1]).sum())
    hitting = RSA(SCALE, utility=lambda expected: expected(lambda guess, state: guess == state))
    same(hitting.speaker(1), acting)
    costs = {"all": 1, "some": 0, "none": 2}
    paying = RSA(SCALE, utility=lambda informativity, table: informativity - table(costs))
    same(paying.speaker(2), RSA(SCALE, costs=costs).speaker(2))
    showing = RSA(
        **HEIGHTS,
        utility=lambda level, informativity, inferred: (
            inferred("threshold") if level == 2 else informativity
        ),
    )
    shown = RSA(**HEIGHTS).listener(1, over="threshold").T
    same(showing.speaker(2, by="threshold"), shown.div(shown.sum(axis=1), axis=0))


def test_replace_leaves_the_first_model_as_it_was():
    model = RSA(**HEIGHTS)
    before, weights = model.listener(2), {0: 1, 1: 2, 2: 3, 3: 4}
    changes = {"alpha": 3, "costs": [1, 0], "prior": [3, 2, 1], "latents": {"threshold": weights}}
    same(model.replace(**changes).listener(2), RSA(**HEIGHTS | changes).listener(2))
    same(model.listener(2), before)


def test_learning_over_turns_is_bayes_rule():
    model = RSA(**HEIGHTS | {"latents": {"threshold": {0: 1, 1: 2, 2: 3, 3: 4}}}, prior=[3, 2, 1])
    says = model.speaker(1, by=["threshold", "state"])
    unseen = says["tall"].unstack() @ [3, 2, 1]
    expected = [1, 2, 3, 4] * unseen * says["silence"].unstack()[3]
    learner = model.after("tall").after("silence", given={"state": 3})
    same(learner.belief("threshold"), expected / expected.sum())
    told = model.replace(latents={"threshold": expected})
    same(learner.listener(1), told.listener(1))
    same(model.after("tall", level=0).belief("threshold"), np.array([6, 6, 3, 0]) / 15)


def test_transmission_is_exact_and_keeps_the_prior():
    model = RSA(refinements(SCALE, ["some"]), latent_prior=[5, 2, 1], alpha=2)
    prior, table = model.belief("lexicon"), transmission(model, 4)
    same(table.sum(axis=1), 1)
    same(prior.to_numpy() @ table, prior)  # As Griffiths and Kalish (2007) prove.
    same(transmission(model, 0), [prior] * 3)
    assert_allclose(transmission(model, 4, samples=20_000), table, atol=0.01)
    assert transmission(model, 4, sharpness=math.inf).iloc[0, 0] > table.iloc[0, 0]
    with pytest.raises(InputError, match="give samples="):
        transmission(model, 1000)


def test_sampled_alternatives_approach_the_full_model():
    states = {"a": {0, 1, 2}, "b": {0, 1, 2, 3, 4}, "c": {3, 4, 5}}
    messages = [tuple(sorted(some)) for some in [(), *subsets(range(6))]]

    def meaning(message, state):
        return set(message) <= states[state]

    def draw(rng):
        return tuple(np.flatnonzero(rng.random(6) < 0.3).tolist())

    def chance(message):
        return 0.3 ** len(message) * 0.7 ** (6 - len(message))

    true = [message for message in messages if any(meaning(message, state) for state in states)]
    full = RSA(meaning, messages=true, states=list(states))
    options = {"states": list(states), "samples": 10_000, "include": [(0,)]}
    row = true.index((0,))
    for exact, known in (
        (full, chance),
        (full.replace(message_prior=list(map(chance, true))), None),
    ):
        estimate = sampled(meaning, draw, chance=known, **options).listener(1).iloc[0]
        assert_allclose(estimate, exact.listener(1).iloc[row], atol=0.015)


def test_the_word_by_word_listener_inverts_the_whole_speaker():
    lexicon = pd.DataFrame(
        [[1, 1, 0], [1, 0, 0], [1, 0, 1], [0, 0, 0], [1, 0.5, 1]],
        ["dress", "red dress", "red object", "blue hat", "red"],
    )
    model = Incremental(lexicon, [1, 2, 3], costs=lambda word: len(word) / 10, alpha=2)
    for level in (1, 2):
        said = model.utterances(level)
        same(said.sum(axis=1), 1)
        expected = said["red object"] * [1, 2, 3]
        same(model.listener(level, "red object").loc["<stop>"], expected / expected.sum())
    assert "blue" not in model.listener(1).index
    with pytest.raises(InputError, match="no utterance begins with 'green'"):
        model.speaker(1, "green")


def test_lexicons_are_narrowed_and_composed():
    narrowed = refinements(SCALE, ["some"])
    assert list(narrowed) == ["some: 1, 2", "some: 1", "some: 2"]
    same(narrowed["some: 1"], np.eye(3))
    sentences = {"big": lambda words, state: state > words["big"]}
    lexicons, weights = compose(sentences, {"big": [0, 1, 1.5, 2]}, [1, 2])
    assert [one.loc["big"].tolist() for one in lexicons] == [[1, 1], [0, 1]]
    assert weights == {0: 1, 1: 2}
    with pytest.raises(InputError, match="cells"):
        refinements(pd.DataFrame(np.ones((20, 20))))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lexicon": lambda m, s: 1}, "the parameter 'm'; name each parameter"),
        ({"lexicon": lambda message: None}, "the lexicon has nan for message 'tall', state 1"),
        ({"lexicon": lambda message: "yes"}, "the lexicon must return one number"),
        ({"lexicon": [np.ones((2, 3))] * 4}, "a variable named 'lexicon'"),
        ({"lexicon": on_arrays(lambda: np.ones(3))}, "returned the shape (3,)"),
        ({"lexicon": SCALE}, "message 'tall' is missing from the lexicon"),
        ({"lexicon": SCALE.rename_axis("state")}, "transpose it"),
        ({"messages": None}, "needs messages= and states="),
        ({"states": {1, 2, 3}}, "must be a list of labels, not a set"),
        ({"states": [[1], [2]]}, "must be text, a number or a tuple"),
        ({"latents": {"threshold": []}}, "there is no threshold"),
        ({"latents": {"threshold": {0: -1}}}, "threshold 0 has -1 in the weights of 'threshold'"),
        ({"latents": {"threshold": pd.Series([1, 2])}}, "its values or their weights"),
        ({"lexicon": [pd.Series([1, 1, 1])] * 2}, "the labels of the lexicon would be lost"),
        ({"lexicon": {"tall": [0, 1, 1]}, "latents": None}, "make one lexicon a DataFrame"),
        ({"latents": {"state": [1]}}, "'state' cannot be a name"),
        ({"latents": "threshold"}, "'threshold' has no values"),
        ({"contexts": {"threshold": [1]}}, "in both contexts and latents"),
        ({"states": {"threshold": [1], "b": [2]}}, "'threshold' names two things"),
        ({"prior": lambda message: 1}, "the prior cannot depend on the message"),
        ({"prior": pd.DataFrame(np.ones((3, 4)))}, "does not say what its labels are"),
        ({"evidence": lambda state: 1}, "put 'observation' in latents"),
        ({"questions": {"q": "size"}}, "question 'q' must be a function"),
        ({"questions": {"q": "state"}, "latents": {"question": [1]}}, "a mapping from each label"),
        ({"first": "both"}, "unknown first"),
        (
            {
                "utility": lambda threshold, informativity: (
                    threshold * informativity + 0 * informativity
                )
            },
            "the utility is nan for threshold 1, message 'tall', state 1",
        ),
    ],
)
def test_a_bad_model_is_named(change, words):
    with pytest.raises(InputError, match=re.escape(words)):
        RSA(**HEIGHTS | change).listener(1)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda model: model.listener(1, over="theta"), "no 'theta'; choose from threshold"),
        (lambda model: model.listener(1, given={"threshold": 7}), "it has 0, 1, 2, 3"),
        (lambda model: model.listener(1, by="state"), "both the rows and the columns"),
        (lambda model: model.after("tall", given={"state": 1, "threshold": 2}), "would say 'tall'"),
        (lambda model: model.after("tall", about="state"), "about must name latents"),
        (lambda model: model.replace(states=[1]), "states cannot be replaced"),
    ],
)
def test_a_bad_query_is_named(ask, words):
    with pytest.raises(InputError, match=re.escape(words)):
        ask(RSA(**HEIGHTS))
