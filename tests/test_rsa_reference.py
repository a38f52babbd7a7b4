"""Every table that WebPPL, pypragmods and mpmath gave, through the public API.

`data/rsa/SOURCE.txt` credits them.
"""

import json
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cardsbot.rsa import RSA, Incremental, examples


def same(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected, float)
    assert_allclose(actual.reshape(expected.shape), expected, rtol=0, atol=1e-10, equal_nan=False)


def all_same(actual, expected):
    """No table of the file may go unchecked."""
    assert actual.keys() == expected.keys()
    for name, table in expected.items():
        (all_same if isinstance(table, dict) else same)(actual[name], table)


@pytest.fixture
def cases():
    """A reference file's cases, each as its inputs and its expected tables."""

    def read(name):
        data = json.loads((Path(__file__).parent / "data" / "rsa" / f"{name}.json").read_text())
        inputs, expected = data["inputs"], data["expected"]
        if "cases" not in inputs:
            return [(inputs, expected)]
        return [
            (inputs | inputs["cases"][case] | {"name": case}, tables)
            for case, tables in expected.items()
        ]

    return read


def model_of(inputs, **options):
    usual = {
        "lexicon": inputs.get("lexica", inputs.get("lexicon")),
        "prior": inputs.get("prior"),
        "costs": inputs.get("cost"),
        "alpha": inputs["alpha"],
        "messages": inputs["utterances"],
        "states": inputs["states"],
        "message_prior": inputs.get("utterance_prior"),
        "literal_prior": None if inputs.get("prior_in_L0", True) else "uniform",
        "latent_prior": inputs.get("lexicon_prior"),
    }
    return RSA(**usual | options)


def table_of(inputs, name, **options):
    """Speakers go first in the tables that have small letters."""
    if name == "S1_by_lexicon":
        model = model_of(inputs)
        return model.speaker(1, by=["lexicon", "state"])
    if name == "fixed_lexicon_L4":
        return model_of(inputs, lexicon=inputs["lexica"][0], latent_prior=None).listener(4)
    model = model_of(inputs, first="speaker" if name.islower() else "listener")
    return {"L": model.listener, "S": model.speaker}[name[0].upper()](int(name[1:]), **options)


@pytest.mark.parametrize(
    "name",
    [
        "reference_game",
        "scalar_implicature",
        "deep_recursion",
        "speaker_first",
        "potts_listener_example",
        "potts_speaker_example",
        "potts_attribute_example",
        "m_implicature",
        "scalar_lexical_uncertainty",
        "embedded_scalars",
    ],
)
def test_tables_of_lexicons(cases, name):
    for inputs, tables in cases(name):
        if "speaker_first" in tables:
            tables = tables["listener_first"] | tables["speaker_first"]
        all_same({level: table_of(inputs, level) for level in tables}, tables)


def test_large_alpha_does_not_underflow(cases):
    for inputs, tables in cases("large_alpha"):
        for level in ("S1", "L1"):
            same(table_of(inputs, level), tables[level])
            logs = table_of(inputs, level, log=True)
            assert_allclose(logs, np.array(tables[f"log_{level}"], float), rtol=1e-10, atol=1e-15)


def test_heavy_box(cases):
    [(inputs, tables)] = cases("heavy_box")
    weights = dict(zip(inputs["states"], inputs["weights"], strict=True))

    def meaning(message, state, threshold):
        return weights[state] > threshold if message == "say_heavy" else message == f"say_{state}"

    model = model_of(inputs, lexicon=meaning, latents={"threshold": inputs["thresholds"]})
    actual = {
        "L0": model.listener(0, by="threshold"),
        "S1": model.speaker(1, by=["threshold", "state"]),
        "L1_joint": {
            name: model.replace(latent_prior=prior).listener(1, over=["state", "threshold"])
            for name, prior in inputs["threshold_prior"].items()
        },
    }
    all_same(actual, tables)


def test_comparison_class(cases):
    [(inputs, tables)] = cases("comparison_class")
    model = examples.comparison_class.model(inputs["alpha"])
    joint = model.listener(1, over=["compared_with", "height"]).drop("silence", level="message")
    actual = {
        "L1_joint": joint,
        "p_superordinate": joint["everyone"].sum(axis=1),
        "mean_height": model.listener(1).drop("silence", level="message") @ model.states.to_numpy(),
    }
    all_same(actual, tables)


def test_epistemic_speaker(cases):
    for inputs, tables in cases("epistemic_speaker"):
        rate, costs = inputs["base_rate"], np.array(inputs["cost"])
        inside = inputs["cost_inside_alpha"]
        model = model_of(
            inputs,
            prior=[comb(3, s) * rate**s * (1 - rate) ** (3 - s) for s in range(4)],
            costs=costs * inside,
            message_prior=inputs["utterance_weights"] * np.exp(-costs * (not inside)),
            latents={"access": range(4), "observation": range(4)},
            evidence=examples.uncertain_speaker.ways_to_see,
        )
        pairs = list(map(tuple, inputs["access_observed"]))
        joint = model.listener(1, over=["state", "access", "observation"])
        actual = {
            "belief": [
                model.belief("state", given={"access": a, "observation": o}) for a, o in pairs
            ],
            "S1": model.speaker(1, by=["access", "observation"]),
            "L1_joint": joint[[(state, *pair) for state in range(4) for pair in pairs]],
            "L1_some_given_access": {
                str(access): model.listener(1, given={"access": access}).loc["some"]
                for access in (1, 2, 3)
            },
        }
        all_same(actual, tables)


def test_hyperbole(cases):
    for inputs, tables in cases("hyperbole"):
        model = examples.hyperbole.model(inputs["alpha"])
        actual = {"L1": model.listener(1), "qud_posterior": model.listener(1, over="question")}
        all_same(actual, tables)


def test_the_fragment_gives_the_embedded_scalars(cases):
    for inputs, tables in cases("embedded_scalars"):
        refine = {"neo": "neo-gricean", "unc": "unconstrained", "bas": "fixed"}[inputs["name"][:3]]
        model = examples.embedded_scalars.model(inputs["alpha"], inputs["cost"][-1], refine)
        same(model.listener(1), tables["L1"])


def test_metaphor(cases):
    for inputs, tables in cases("metaphor"):
        prior = np.array(inputs["feature_prior"]) * np.array(inputs["category_prior"])[:, None]
        model = examples.metaphor.model(inputs["alpha"], inputs["goal_prior"][0])
        all_same({"L1": model.replace(prior=prior.ravel()).listener(1)}, tables)
        assert_allclose(model.listener(1), np.reshape(tables["L1"], (2, -1)), atol=1e-4)


def test_politeness(cases):
    [(inputs, tables)] = cases("politeness")
    model = examples.politeness.model(inputs["alpha"], inputs["value_scale"])
    known = model_of(
        inputs,
        contexts={"phi": inputs["speaker_phis"]},
        utility=lambda phi, informativity, expected: (
            phi * informativity + (1 - phi) * expected(1.25 * np.array(inputs["states"]))
        ),
    )
    actual = {
        "L0": model.listener(0),
        "S1": known.speaker(1),
        "L1_state": model.listener(1),
        "L1_phi": model.listener(1, over="phi"),
    }
    all_same(actual, tables)


def test_incremental(cases):
    [(inputs, tables)] = cases("incremental")
    words = pd.DataFrame(inputs["word_lexicon"], inputs["words"], inputs["states"])
    lexicon = pd.DataFrame({text: words.loc[text.split()].all() for text in inputs["utterances"]}).T
    model = Incremental(lexicon)
    prefixes = [prefix.split() for prefix in inputs["prefixes"]]
    actual = {
        "L0_prefix": [model.listener(0, prefix[:-1]).loc[prefix[-1]] for prefix in prefixes],
        "S1_first_word": model.speaker(1).reindex(columns=words.index, fill_value=0),
        "S1_after_red": model.speaker(1, "red").reindex(columns=words.index, fill_value=0),
        "L1_first_word": model.listener(1).loc[["red", "dress"]],
        "S1_incremental": model.utterances(),
        "S1_global": RSA(lexicon).speaker(1),
    }
    all_same(actual, tables)
