import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from cardsbot import InputError, make_game
from cardsbot.game import load_meanings, parse_board
from cardsbot.game.board import DATA

CORPUS = Path(__file__).parents[1] / "corpus"
HALL = parse_board("...")
CLEAN = "message,row,col,probability\nwest,0,0,0.75\nwest,0,1,0.25\neast,0,2,1\n"


def test_the_shipped_data_is_what_the_script_builds(tmp_path):
    runpy.run_path(str(CORPUS / "build.py"))["build"](tmp_path)
    regions = "regions_standard.txt"
    assert (tmp_path / regions).read_text() == (DATA / regions).read_text()
    built = make_game("squares", meanings=tmp_path / "meanings.csv")
    np.testing.assert_allclose(built.meanings, make_game("squares").meanings, rtol=1e-6)


def test_meanings_have_the_published_entropies():
    printed = pd.read_csv(CORPUS / "figures" / "acl2013_entropies.csv").query("figure == 'literal'")
    game = make_game("squares")
    ours = dict(zip(game.messages, entropy(game.meanings, base=2, axis=1), strict=True))
    assert ours == pytest.approx(dict(printed[["message", "entropy_bits"]].values), abs=1e-3)


def test_a_regions_value_is_the_mean_over_its_squares():
    squares, regions = make_game("squares"), make_game("regions")
    assert regions.messages == ("top", "bottom", "left", "right", "middle")
    means = pd.DataFrame(squares.meanings[:5].T).groupby(regions.place_of_square).mean()
    np.testing.assert_allclose(regions.meanings, (means / means.sum()).T)


def test_the_literal_listeners_likelihood_and_truth():
    game = make_game("squares", HALL, {"west": [3, 1, 0], "here": [[1, 1, 0]]})
    west = [0.99 * 0.6 + 0.005, 0.99 / 3 + 0.005, 0.5]
    np.testing.assert_allclose(game.likelihood(), [west, 1 - np.array(west)])
    assert [game.is_true("west", place) for place in range(3)] == [True, False, False]
    even = make_game("squares", HALL, {"a": [1, 1, 1], "b": [1, 0, 0]})
    assert not even.is_true("a", 0)


def test_meanings_carry_over_by_relative_position():
    game = make_game("squares", parse_board(("." * 40 + "\n") * 8))
    centres = dict(zip(game.messages, game.meanings @ game.coordinates / [7, 39], strict=True))
    assert max(centres["top left"]) < 0.3
    assert min(centres["bottom right"]) > 0.7
    assert centres["top right"][0] < 0.3 < 0.7 < centres["top right"][1]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.upper(),
        CLEAN.replace("west", "\uff57est", 1),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        "My meanings,,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        "# cardsbot meanings format 1\n" + CLEAN.replace("0.75", "75%"),
        '"col","row","note","message","probability"\n0,0,x,west,3\n1,0,,west,1\n2,0,,east,9\n',
    ],
)
def test_a_meanings_file_as_people_save_it(write, text):
    game = make_game("squares", HALL, write("meanings.csv", text))
    assert game.messages == ("west", "east")
    np.testing.assert_allclose(game.meanings, [[0.75, 0.25, 0], [0, 0, 1]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("0.25", "-0.25"), "line 3: probability is '-0.25'; it must be a number, 0"),
        (CLEAN.replace("east", "\x1b[32meast"), "line 4: .* has a control character"),
        (CLEAN.replace("0.25", "nan"), "line 3: probability is 'nan'"),
        (CLEAN.replace("0.25", "0,25"), "line 3: 5 cells under a header of 4"),
        (CLEAN.replace("0.25", '"1,250"'), "line 3: the comma in 1,250 has two readings"),
        (CLEAN.replace("0,2,1", "0,3,1"), "line 4: row 0, col 3 is not an open square"),
        (CLEAN.replace("0,2,1", "0,1,1"), "does not fit the board: no line has row 0, col 2"),
        (CLEAN.replace("0,2,1", "0,2,0"), "'east' is 0 everywhere"),
        (CLEAN + "west,0,1,0.1\n", "line 5: 'west' has row 0, col 1 twice"),
        (CLEAN.replace("east", "west"), "from 2 to 100 meanings, not 1"),
        ("# cardsbot meanings format 2\n" + CLEAN, "line 1: format 2 is newer"),
        ("west,0,0,1\n", "no header"),
    ],
)
def test_a_bad_meanings_file_is_named_with_its_cause(write, text, cause):
    with pytest.raises(InputError, match=f"bad.csv.*{cause}"):
        make_game("squares", HALL, write("bad.csv", text))


@pytest.mark.parametrize(
    ("weights", "cause"), [([1, -1, 1], "includes -1"), ([1, 1], "does not fit"), ("x", "numbers")]
)
def test_bad_meanings_from_python(weights, cause):
    with pytest.raises(InputError, match=f"'west'.*{cause}"):
        make_game("squares", HALL, {"west": weights, "east": [0, 0, 1]})


@pytest.mark.parametrize("slip", ["west wnig", "westwing", "wst wing", "west-wing", "west wing."])
def test_a_mistyped_message_is_refused_with_its_line_and_the_likely_name(write, slip):
    text = f"message,row,col,probability\n{slip},0,0,3\nwest wing,0,1,2\nwest wing,0,2,1\n"
    with pytest.raises(InputError, match=f"line 2: the message '{slip}' .* for 'west wing'"):
        load_meanings(write("a.csv", text), HALL)
    assert load_meanings(write("a.csv", text + f"{slip},0,1,0"), HALL).names == (slip, "west wing")


def test_columns_with_other_headings_are_used_only_when_named(write):
    path = write("a.csv", CLEAN.replace("probability", "Weight"))
    with pytest.raises(InputError, match="line 1 lacks probability"):
        load_meanings(path, HALL)
    assert load_meanings(path, HALL, {"probability": "weight"}).probabilities[0, 0] == 0.75


def test_the_meanings_that_the_first_release_wrote_open_whole():
    found = load_meanings(Path(__file__).parent / "data" / "corpus_1" / "meanings.csv", HALL)
    assert found.names == ("left", "right")
    np.testing.assert_allclose(found.probabilities, [[2 / 3, 1 / 3, 0], [0, 0, 1]])
