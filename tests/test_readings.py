import math
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cardsbot import make_game
from cardsbot.agents.readings import implicature_readings, literal_readings

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "sims" / "readings.py"))


@pytest.mark.parametrize("task", ["regions", "squares"])
def test_readings_follow_from_the_meanings(task):
    game = make_game(task)
    assert_allclose(literal_readings(game), game.meanings)
    bayes = game.likelihood(noise=0)
    assert_allclose(implicature_readings(game, 1), bayes / bayes.sum(axis=1, keepdims=True))
    best = game.meanings == game.meanings.max(axis=0)
    assert_allclose(implicature_readings(game, math.inf), best / best.sum(axis=1, keepdims=True))


def test_top_comes_to_mean_not_a_corner():
    game = make_game("squares")
    top = game.messages.index("top")
    corners = game.meanings[[game.messages.index(f"top {side}") for side in ("left", "right")]]
    peaks = corners.argmax(axis=1)
    literal = literal_readings(game)[top, peaks]
    assert (literal * game.n_places > 1).all()
    assert (implicature_readings(game, 2)[top, peaks] < literal / 2).all()
    assert not implicature_readings(game, math.inf)[top, peaks].any()


def test_a_place_with_no_message_and_a_message_with_no_place(write):
    meanings = {"west": [1, 0, 0], "centre": [0, 1, 0], "either": [3, 1, 0]}
    game = make_game("squares", write("hall.txt", "..."), meanings)
    assert_allclose(implicature_readings(game, 1)[2], np.array([15, 7, 0]) / 22)
    assert_allclose(implicature_readings(game, math.inf), game.meanings)


def test_distances_from_the_published_maps(script):
    entropies, model, human = script["compare"]().values()
    assert human["soft"].mean() < 0.11
    assert human.mean().to_dict() == pytest.approx(
        {"literal": 0.134, "hard": 0.300, "soft": 0.097, "model": 0.303}, abs=5e-4
    )
    assert model.mean().to_dict() == pytest.approx(
        {"literal": 0.427, "hard": 0.144, "soft": 0.273, "human": 0.303}, abs=5e-4
    )
    assert entropies[["hard", "soft"]].mean().tolist() == pytest.approx([4.519, 5.997], abs=5e-4)
    printed = pd.read_csv(ROOT / "corpus" / "figures" / "acl2013_entropies.csv", index_col=[0, 1])
    for figure in ("literal", "human"):
        expected = printed.loc[figure].entropy_bits[entropies.index]
        assert_allclose(entropies[figure], expected, atol=1e-3)


def test_the_script_prints_its_tables(script, capsys):
    script["main"]()
    last_line = capsys.readouterr().out.strip().splitlines()[-1]
    assert last_line.split() == ["mean", "0.134", "0.300", "0.097", "0.303"]
