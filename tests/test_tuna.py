import json
import math
import random
from itertools import combinations

import numpy as np
import pytest

from cardsbot.base.errors import InputError, install_hint
from cardsbot.base.intervals import estimate
from cardsbot.rsa import core
from cardsbot.rsa.learned import tuna
from cardsbot.rsa.learned.tuna.corpus import Scene, Trial, draw_folds
from cardsbot.rsa.learned.tuna.features import Features
from cardsbot.rsa.learned.tuna.messages import best_in_expectation, dice, subsets
from cardsbot.rsa.learned.tuna.plain import PlainSpeaker

VALUES = {"type": ["chair", "desk"], "colour": ["red", "blue"], "size": ["large", "small"]}


def made_up(count=60):
    """People name the type, and the size if it rules anything out. Speaker s0 adds the colour.

    Every other trial has the condition -LOC, which changes nothing.
    """
    rng, trials = random.Random(0), []
    for n in range(count):
        target, *others = ({k: rng.choice(v) for k, v in VALUES.items()} for _ in range(3))
        said = ["colour"] * (n % 3 == 0)
        said += ["size"] * any(other["size"] != target["size"] for other in others)
        scene = Scene(target, others, f"s{n % 3}", ("+LOC", "-LOC")[n % 2])
        trials.append(Trial("furniture", f"s{n % 3}t{n:02}", scene, (*said, "type")))
    return trials


def xml(trial, said=None):
    def attributes(pairs):
        return "".join(f'<ATTRIBUTE NAME="{name}" VALUE="{value}"/>' for name, value in pairs)

    target, others, _, condition = trial.scene
    entities = [f'<ENTITY TYPE="distractor">{attributes(e.items())}</ENTITY>' for e in others]
    entities.insert(1, f'<ENTITY TYPE="target">{attributes(target.items())}</ENTITY>')
    gold = attributes(said or [(name, target[name]) for name in trial.said])
    return (
        f'<?xml version="1.0"?><!DOCTYPE TRIAL SYSTEM "furniture.dtd">'
        f'<TRIAL ID="{trial.id}" DOMAIN="{trial.domain}" CONDITION="{condition}">'
        f"<DOMAIN>{''.join(entities)}</DOMAIN><ATTRIBUTE-SET>{gold}</ATTRIBUTE-SET></TRIAL>"
    )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "tuna/singular").mkdir(parents=True)
    for trial in made_up():
        (tmp_path / f"tuna/singular/{trial.id}.xml").write_text(xml(trial))
    return tmp_path / "tuna"


def test_reading_keeps_singular_trials_with_their_speakers_and_conditions(folder):
    trial = made_up()[0]
    (folder / "plural.xml").write_text(xml(trial).replace("distractor", "target"))
    (folder / "index.xml").write_text("<index/>")
    (folder / "._s0t00.xml").write_bytes(b"\0\5")
    (folder / "singular/s0t00.xml").write_text(xml(trial).replace("+LOC", " +loc"))
    assert tuna.read_trials(folder) == sorted(made_up(), key=lambda each: each.id)


def test_gold_drops_what_the_target_lacks_and_keeps_repeats(write, tmp_path):
    trial = Trial("people", "s1t1", Scene({"age": "old ", "hat": "1", "type": "person"}, []), ())
    said = [("type", "other"), ("hat", "1"), ("age", "old"), ("hat", "1")]
    write("a.xml", xml(trial, said=said))
    [read] = tuna.read_trials(tmp_path)
    assert (read.said, read.scene.target["age"]) == (("hat", "hat"), "old")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</TRIAL>", "", "bad.xml: not XML: .* line 1"),
        ('"target"', '"other"', "bad.xml: a TRIAL needs"),
        ("VALUE=", "WORTH=", "bad.xml: an ATTRIBUTE in ENTITY has no 'VALUE'"),
        ("+LOC", "-LOC", "trial s0t00 is in .* too"),
        ('DOMAIN="furniture"', 'DOMAIN="furnitrue"', "bad.xml: the domain 'furnitrue' looks like"),
        ("+LOC", "LOC", "bad.xml: the CONDITION is 'LOC'"),
    ],
)
def test_bad_trials_are_named(folder, old, new, message):
    (folder / "bad.xml").write_text(xml(made_up()[0]).replace(old, new))
    with pytest.raises(InputError, match=message):
        tuna.read_trials(folder)


@pytest.mark.parametrize(("old", "new"), [('"colour"', '"color"'), ('"small"', '"Small"')])
def test_a_slip_in_an_attribute_is_not_dropped_from_what_was_said(folder, old, new):
    path = next(each for each in sorted(folder.rglob("*.xml")) if old in each.read_text())
    path.write_text(new.join(path.read_text().rsplit(old, 1)))
    with pytest.raises(InputError, match=f"{path.name}: .* looks like a slip for '{old[1:-1]}'"):
        tuna.read_trials(folder)


def test_folds_are_read_as_saved_and_must_be_whole(write):
    trials = made_up(2)
    text = "\ufeffFolds\r\nFold;Domain;Trial_ID\r\n1.0;Furniture;S0t00\r\n\r\n0;furniture;s1t01\r\n"
    assert tuna.read_folds(write("f.csv", text), trials) == [1, 0]
    for changed, message in [
        (text.replace("s1t01", "s1t09"), "no fold for furniture trial s1t01"),
        (text.replace("1.0", "1.5"), "line 3: fold is '1.5'"),
        (text + "2;furniture;s1t01", "line 6: trial s1t01 is in another fold"),
    ]:
        with pytest.raises(InputError, match=message):
            tuna.read_folds(write("f.csv", changed), trials)


def test_drawn_folds_are_equal_and_ignore_order():
    folds = draw_folds(made_up(), 5, 0)
    assert np.bincount(folds).tolist() == [12] * 5
    assert draw_folds(made_up()[::-1], 5, 0) == folds[::-1] != draw_folds(made_up()[::-1], 5, 1)


def test_the_real_corpus_has_the_published_gold_sets(shared):
    trials = tuna.read_trials(shared / "tuna")
    folds = tuna.read_folds(shared / "tuna/monroe_potts_folds.csv", trials)
    assert np.bincount(folds).tolist() == [84 + 72] * 5
    for domain, repeats in [("furniture", 6), ("people", 10)]:
        said = [trial.said for trial in trials if trial.domain == domain]
        assert (said.count(()), sum(len(set(s)) < len(s) for s in said)) == (1, repeats)


def test_dice_counts_repeats():
    assert dice(("a", "b"), ("a", "a", "c")) == 2 / 5
    assert dice(("a",), ()) == 0


def test_expected_dice_can_choose_a_message_that_nobody_says():
    chances = np.array([[0.55, 0.45, 0]])  # {a}, {b}, {a, b}
    assert best_in_expectation(chances, subsets(2), 0).tolist() == [2]
    assert best_in_expectation(chances, subsets(2), 1).tolist() == [0]


def test_plain_s1_names_what_tells_the_target_apart():
    scene = Scene({"type": "chair", "colour": "red"}, [{"type": "chair", "colour": "blue"}] * 3)
    assert set(PlainSpeaker(True, 0.5, 0).predict([scene] * 20)) == {("colour",)}
    assert set(PlainSpeaker(False, 0.5, 0).predict([scene] * 20)) == {("colour",), ("type",)}


def test_intervals_treat_a_group_as_one_observation():
    from scipy.stats import ttest_1samp

    means = [0.1, 0.5, 0.2, 0.7]
    found, expected = (
        estimate(np.repeat(means, 9), np.repeat(list("abcd"), 9)),
        ttest_1samp(means, 0),
    )
    assert found.p == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(expected.confidence_interval())
    assert estimate([1, 0], ["a", "a"]) == (0.5, None, None)


def test_a_few_groups_that_agree_by_luck_prove_nothing():
    from scipy.stats import sem

    gains, games = np.isin(np.arange(149), [0, 50, 100]), np.arange(149) // 50
    found = estimate(gains, games)
    assert found.interval[1] - found.mean == pytest.approx(4.3027 * sem(gains), 1e-4)
    assert found.p > 0.2
    assert estimate(gains, games, share=True).interval == (0, found.interval[1])
    assert estimate(~gains, games, share=True).interval[1] == 1
    assert estimate([1, 1], ["a", "b"]) == (1, None, None)
    assert estimate([0, 0], ["a", "b"]) == (0, None, 1)


def test_learned_s1_is_the_recursion_on_its_printed_weights():
    pytest.importorskip("jax")
    from cardsbot.rsa.learned.tuna.loglinear import chances

    trials = made_up()
    speaker = tuna.fit(trials, "s1 basic")
    weights, (target, others, *_) = speaker.weights(), trials[1].scene
    messages = [m for size in (1, 2, 3) for m in combinations(sorted(VALUES), size)]

    def s0(entity):
        pairs = [
            [f"is {a}:{v}, says {k}:{target[k]}" for a, v in entity.items() for k in m]
            for m in messages
        ]
        scores = np.array([math.exp(sum(weights.get(pair, 0) for pair in each)) for each in pairs])
        return scores / scores.sum()

    l1 = s0(target) / sum(map(s0, [target, *others]))
    found = chances(speaker.features, speaker.blocks, [trials[1].scene], True)[0]
    assert found[list(map(speaker.features.index, messages))] == pytest.approx(l1 / l1.sum(), 1e-4)
    assert np.ptp(found) > 0.01


def test_a_test_fold_cannot_reach_its_own_predictions():
    pytest.importorskip("jax")
    trials, models = made_up(), ["RSA s1", "S1 speaker/both"]
    folds = [n // 3 % 5 for n in range(len(trials))]
    spoilt = [
        t._replace(said=("colour",)) if f == 0 else t for t, f in zip(trials, folds, strict=True)
    ]
    tested = [trial.id for trial, fold in zip(trials, folds, strict=True) if fold == 0]
    runs = [tuna.cross_validate(each, folds, models) for each in (trials, spoilt)]
    for before, after in zip(*runs, strict=True):
        assert before["settings"][0] == after["settings"][0]
        assert all(before["predictions"][name] == after["predictions"][name] for name in tested)
    assert runs[0][1]["weights"] != runs[1][1]["weights"]


def test_only_the_speaker_model_knows_who_speaks():
    pytest.importorskip("jax")
    trials = made_up()
    scenes = [trials[0].scene._replace(speaker=who) for who in ("s0", "s1", "a stranger")]
    for model in ("S1 context/both", "S1 condition/both"):
        assert len(set(tuna.fit(trials, model).predict(scenes))) == 1
    said = tuna.fit(trials, "S1 speaker/both").predict(scenes)
    assert ["colour" in message for message in said] == [True, False, False]


def test_only_the_marked_models_know_the_condition():
    pytest.importorskip("jax")
    trials = [
        t._replace(said=("colour", "type") if t.scene.condition == "+LOC" else ("type",))
        for t in made_up()
    ]
    scenes = [trials[0].scene._replace(condition=told) for told in ("+LOC", "-LOC")]
    assert len(set(tuna.fit(trials).predict(scenes))) == 1
    for model in ("S1 condition/both", "S1 speaker/both"):
        speaker = tuna.fit(trials, model)
        assert speaker.predict(scenes) == [("colour", "type"), ("type",)]
        assert speaker.weights()["told -LOC: says colour"] < 0


def test_folds_with_other_speakers_looks_and_attributes_have_the_same_shapes():
    trials = made_up()
    odd = Trial("furniture", "x", Scene({**trials[0].scene.target, "type": "fan"}, [], "s9"), ())
    shapes = [
        {name: labels.shape for name, labels in Features(each).labels.items()}
        for each in (trials[:3], [*trials[:4], odd])
    ]
    assert shapes[0] == shapes[1]


def test_the_closed_form_slope_is_that_of_the_core():
    jax = pytest.importorskip("jax")
    from cardsbot.rsa.learned.tuna.loglinear import _normalise

    scores, step = np.random.default_rng(0).normal(size=(2, 3, 4))
    scores[0, 1] = -np.inf
    slope = jax.jit(lambda: jax.jvp(lambda x: _normalise(x, 0), (scores,), (step,))[1])()
    ends = [np.exp(core.normalise(scores + by * step, 0)) for by in (1e-6, -1e-6)]
    assert slope * ends[0] == pytest.approx((ends[0] - ends[1]) / 2e-6, abs=1e-4)


def test_scenes_may_differ_in_size_and_attributes():
    pytest.importorskip("jax")
    speaker, scene = tuna.fit(made_up()), made_up()[1].scene
    odd = [Scene({"type": "sofa"}, []), Scene({"legs": "3"}, [{"legs": "4"}])]
    assert speaker.predict([scene, *odd]) == [*speaker.predict([scene]), ("type",), ()]


def test_the_command_learns_from_the_distractors(cli, folder):
    pytest.importorskip("jax")
    models = [f"--model={name}" for name in ("RSA s0", "S0 gen", "S1 context", "S1 speaker/both")]
    status, out, _ = cli("rsa", "tuna", folder, *models, "--json")
    rows = {row["model"]: row for row in json.loads(out)}
    assert status == 0 and {row["domain"] for row in rows.values()} == {"furniture"}
    assert rows["S1 speaker/both"]["accuracy"] > 0.9 > rows["S1 context"]["accuracy"]
    assert rows["S1 context"]["dice"] > rows["S0 gen"]["dice"] > rows["RSA s0"]["dice"]
    assert rows["S1 context"]["errors"]["type"] == {"said": 60, "missed": 0, "added": 0}
    assert [row["knows_condition"] for row in rows.values()] == [False, False, False, True]
    models = ["--model=S1 condition/both", "--model=s0 context"]
    status, out, _ = cli("rsa", "tuna", folder, *models, "--weights", 30)
    assert "S1 condition/both * " in out and "\n* knows the instruction" in out and "**" not in out
    assert status == 0 and "Errors of S0 context" in out and "says size: it rules out none" in out


def test_the_command_refuses_too_few_trials(cli, write):
    pytest.importorskip("jax")
    write("a.xml", xml(made_up()[0]))
    status, _, error = cli("rsa", "tuna", ".")
    assert status == 2 and "too few furniture trials" in error


@pytest.mark.parametrize("command", ["tuna .", "colors train a --out b", "colors evaluate a b"])
def test_without_the_extra_the_commands_say_how_to_install_it(spawn, command):
    code = "import sys; sys.modules['jax'] = None; from cardsbot.cli import main; main()"
    process = spawn("-c", code, "rsa", *command.split())
    out, error = process.communicate()
    assert (process.returncode, out, error.count("\n")) == (2, "", 1)
    assert install_hint("neural") in error
