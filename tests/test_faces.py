import math
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cardsbot.rsa import RSA
from cardsbot.solvers import solve


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(Path(__file__).parents[1] / "sims" / "faces.py"))


def test_glasses_comes_to_mean_the_second_face(script):
    agents = dict(script["agents"](script["LEXICON"], depth=2))
    assert_allclose(agents["L"], [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    assert_allclose(agents["S(L)"], [[1, 0, 0], [0.5, 0.5, 0], [0, 0, 1]])
    assert agents["L(S(L))"].loc["glasses", "face 2"] == 1
    for name in ("L(S(L))", "S(L(S(L)))", "L(S(L(S(L))))"):
        assert_allclose(agents[name], np.eye(3))


def test_the_solved_values_are_the_chances_of_winning(script):
    lexicon = script["LEXICON"]
    agents = dict(script["agents"](lexicon, depth=1))
    same_face = pd.DataFrame(np.eye(3), lexicon.columns, lexicon.columns)
    for signals, payoffs, chance in [
        (same_face, agents["L"], (1 / 2 + 1 / 2 + 1) / 3),
        (agents["S(L)"], same_face, (1 + 1 / 2 + 1) / 3),
    ]:
        solution = solve(script["pose"](signals, payoffs), precision=1e-6, threads=1)
        assert solution.converged
        assert solution.lower == pytest.approx(script["DISCOUNT"] * chance, abs=1e-6)


def test_another_lexicon_agrees_with_rsa(script):
    lexicon = pd.DataFrame(
        [[1, 0, 0, 0], [0, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 1]],
        index=["none", "some", "most", "all"],
        columns=["0", "1", "2", "3"],
    )
    agents = dict(script["agents"](lexicon, depth=1))
    model = RSA(lexicon, alpha=math.inf)
    assert_allclose(agents["S(L)"], model.speaker(1))
    assert_allclose(agents["L(S(L))"], model.listener(1))


def test_the_script_prints_its_tables(script, capsys):
    script["main"]()
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [line[1:] for line in lines if line[:1] == ["glasses"]][:2] == [
        ["0.00", "0.50", "0.50"],
        ["0.00", "1.00", "0.00"],
    ]
