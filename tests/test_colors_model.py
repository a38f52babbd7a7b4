"""Colors in Context, on a trained model. It is all one test, so that workers train only once."""

import io
import itertools
import json
import lzma
from pathlib import Path

import numpy as np
import pytest
from test_colors import HEADER, made_up

pytest.importorskip("jax")

from cardsbot.base.errors import InputError
from cardsbot.rsa.learned import colors
from cardsbot.rsa.learned.colors import literal, scores, training
from cardsbot.rsa.learned.colors.networks import _quantile

THREE = ["5,80", "120,80", "230,80"]
SPLITS = "gameid,split\n" + "\n".join([*(f"{game},train" for game in "abcde"), "x,dev", "y,dev"])


def test_a_model_that_the_first_release_saved_gives_its_answers(write):
    saved = (Path(__file__).parent / "data/rsa/colors_format_1.npz.xz").read_bytes()
    guesses = colors.load(write("m.npz", lzma.decompress(saved))).guess("dark blue", THREE)
    assert guesses["L0"] == pytest.approx([0.37315, 0.18785, 0.43899], abs=1e-4)
    assert guesses["blend"] == pytest.approx([0.34321, 0.26909, 0.38769], abs=1e-3)


def test_a_trained_model(cli, write, monkeypatch):
    dev = made_up("xy", 1).replace(" one", " zebra")
    write("corpus.csv", made_up("abcde") + dev.removeprefix(HEADER))
    write("splits.csv", SPLITS)
    fitted, fit = [], training._fit
    monkeypatch.setattr(training, "_fit", lambda *given: fitted.append(given[2]) or fit(*given))
    command = ["rsa", "colors", "train", "corpus.csv", "--splits=splits.csv", "--members=1"]
    command += ["--out", "m"]
    status, _, error = cli(*command)
    assert status == 0 and error.startswith("Training on ")
    assert "already exists" in cli(*command)[2]
    assert "one of the inputs" in cli(*command, "--force", "--out", "corpus.csv")[2]
    model = colors.load("m")

    # Neither the dev games nor those that choose the settings reach the networks.
    assert model.games == list("abcde") and "zebra" not in model.vocabulary.tokens
    held = training.hold_out(model.games, 0)
    assert [{model.games[i // 20] for i in rounds} for rounds in fitted] == [
        set("abcde") - held
    ] * 2

    check_evaluate(cli)
    check_nothing_leaks(model, write)
    check_order_and_company_do_not_matter(model)
    check_samples_follow_the_speakers_probabilities(model)
    check_guess_and_describe(cli)
    check_the_file(model, write)


def check_evaluate(cli):
    command = ["rsa", "colors", "evaluate", "m", "corpus.csv"]
    status, out, error = cli(*command, "--splits", "splits.csv", "--split", "dev", "--json")
    rows = {(row["model"], row["condition"]): row for row in json.loads(out)}
    assert (status, error) == (0, "")
    assert list(rows) == list(
        itertools.product(["L0", "L1", "L2", "blend"], ["all", "close", "split", "far"])
    )
    assert rows["blend", "all"]["rounds"] == 40
    assert all(row["accuracy"] > 0.9 and 1 <= row["perplexity"] < 1.5 for row in rows.values())
    _, out, error = cli(*command)
    assert "all, 140 rounds" in out and "100 of these rounds" in error
    odd = made_up("z").replace("red", "!").replace("blue", "\u84dd").replace("green", "")
    Path("odd.csv").write_text(odd.replace("yellow", "zq " * 99), encoding="utf-8")
    first = json.loads(cli(*command[:-1], "odd.csv", "--json")[1])[0]
    assert first["rounds"] == 20 and np.isfinite(first["perplexity"])


def check_nothing_leaks(model, write):
    """The click, the colours' order, the listener's messages and the condition change nothing."""

    def overall(**changes):
        rounds = colors.read_rounds(write("other.csv", made_up("xy", 2, **changes)))
        rows = colors.evaluate(model, rounds)
        return [(row["accuracy"], row["perplexity"]) for row in rows if row["condition"] == "all"]

    assert overall() == overall(order=(2, 0, 1), condition="far", chat=True)


def check_order_and_company_do_not_matter(model):
    usual = model.guess("yellow", THREE)
    for order in [(1, 0, 2), (2, 0, 1)]:
        for name, chances in model.guess("yellow", [THREE[i] for i in order]).items():
            assert chances == pytest.approx([usual[name][i] for i in order], abs=1e-4)
    seen = np.random.default_rng(0).uniform(0, 100, (3, 3, 3))
    together = model.evidence(["the red one", "blue", "green"], seen)
    for alone, among in zip(model.evidence(["blue"], seen[1:2]), together, strict=True):
        assert alone[0] == pytest.approx(among[1], abs=1e-3)


def check_samples_follow_the_speakers_probabilities(model):
    seen = np.array([[[5.0, 80, 50], [120, 80, 50], [230, 80, 50]]])
    drawn = [
        model.vocabulary.decode(each)
        for each in literal.sample(model.speakers[0], seen, 500, 0)[0, 1]
    ]
    words = ["green", "the green one"]
    s0 = literal.speaker_scores(model.speakers, model.vocabulary.encode(words), seen.repeat(2, 0))
    assert [drawn.count(each) / 500 for each in words] == pytest.approx(np.exp(s0[:, 1]), abs=0.06)
    assert drawn.count("green") > 150


def check_guess_and_describe(cli):
    _, out, error = cli("rsa", "colors", "guess", "m", "the bleu blue", *THREE, "--json")
    assert [np.argmax(row["probabilities"]) for row in json.loads(out)] == [2] * 4 and not error
    _, out, _ = cli("rsa", "colors", "describe", "m", *THREE, "--target", 2, "--count", 1, "--json")
    assert [(row["model"], row["words"]) for row in json.loads(out)] == [
        ("S0", "green"),
        ("S1", "green"),
    ]
    status, out, error = cli("rsa", "colors", "describe", "m", "red", "navy", "lime")
    assert status == 0 and "S1        red" in out and "unlike navy" in error
    assert "three colours, not 2" in cli("rsa", "colors", "guess", "m", "red", *THREE[:2])[2]
    assert "no words" in cli("rsa", "colors", "guess", "m", "!", *THREE)[2]


def check_the_file(model, write):
    colors.save(model, "again")
    assert colors.load("again").guess("red", THREE) == model.guess("red", THREE)
    with np.load("m") as stored:
        arrays = dict(stored)

    def changed(**changes):
        np.savez(file := io.BytesIO(), **{**arrays, **changes})
        return file.getvalue()

    for content, message in [
        (Path("m").read_bytes()[:-99], "damaged"),
        (changed(speakers=arrays["speakers"][:, 1:]), "damaged"),
        (changed(speakers=arrays["speakers"] * np.nan), "damaged"),
        (changed(speakers=arrays["speakers"].astype(object)), "damaged"),  # It would be unpickled.
        (changed(colors_model=np.frombuffer(b'{"format": 2}', np.uint8)), "format 2"),
    ]:
        with pytest.raises(InputError, match=message):
            colors.load(write("bad", content))


def test_sampling_by_blocks_is_sampling_by_the_running_sum():
    import jax

    rng = np.random.default_rng(0)
    chances, uniforms = rng.dirichlet(np.ones(75), 200), rng.random(200)
    expected = (chances.cumsum(axis=1) <= uniforms[:, None]).sum(axis=1)
    assert jax.jit(_quantile)(chances, uniforms).tolist() == expected.tolist()


def test_ties_share_the_credit_and_the_gain_is_paired():
    rounds = [colors.Round(game, "", (), 0, 1, "far") for game in "aabb"]
    sure, even = np.log([0.8, 0.1, 0.1]), np.log([0.4, 0.4, 0.2])
    rows = scores.score({"L0": np.array([even] * 4), "blend": np.array([sure, even] * 2)}, rounds)
    assert [row["accuracy"] for row in rows] == [0.5, 0.5, 0.75, 0.75]
    assert (rows[0]["perplexity"], rows[0]["people"]) == (pytest.approx(2.5), 0)
    assert rows[2]["gain_interval"] == pytest.approx(0.25 + np.array([-1.834, 1.834]), abs=1e-3)
