import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from cardsbot import InputError, make_game, plots
from cardsbot.agents.readings import published_readings
from cardsbot.game import parse_board

FIGURES = Path(__file__).parents[1] / "corpus" / "figures"
HALL = {"west": [2, 1, 1], "east $1 $2": [0, 0, 1]}


def grid(ax):
    return ax.collections[0].get_array()


def test_nine_maps_stand_as_on_a_compass_under_their_entropies():
    axes = plots.heat_maps("human").axes
    assert [ax.get_title() for ax in axes[:2]] == ["top left (5.82 bits)", "top (5.74 bits)"]
    assert axes[8].get_subplotspec().get_geometry() == (3, 3, 8, 8)
    cells = pd.read_csv(FIGURES / "acl2013_meanings.csv")
    cells = cells.query("figure == 'human' and message == 'top right'")
    assert_allclose(grid(axes[2])[cells.row, cells.col], cells.probability, rtol=1e-6)
    assert grid(axes[2]).count() == 231 and axes[2].yaxis_inverted()


def test_any_board_and_meanings():
    game = make_game("squares", parse_board("..\n-."), HALL)
    axes = plots.heat_maps(["literal", "implicature"], game, alpha=math.inf).axes
    assert grid(axes[0]).tolist() == [[0.5, 0.25], [None, 0.25]]
    assert grid(axes[2]).tolist() == [[0.5, 0.5], [None, 0]]
    assert axes[1].get_title().replace("\n", " ").count("0.00 bits") == 1
    assert "-" not in axes[1].get_title()
    for shared, peak in ((False, 0.5), (True, 1)):
        first = plots.heat_maps(game=game, shared_scale=shared).axes[0]
        assert first.collections[0].get_clim() == (0, peak)


def test_a_region_has_the_mean_of_its_squares():
    squares, regions = make_game("squares", meanings="naacl2013"), make_game()
    means = pd.DataFrame(published_readings(squares, "human").T)
    means = means.groupby(regions.place_of_square).mean()
    assert_allclose(published_readings(regions, "human").T, means / means.sum())


@pytest.mark.parametrize("board", ["standard", "2b"])
def test_regions_are_numbered_and_neighbours_differ(board):
    game, ax = make_game(board=board), Figure().subplots()
    plots.regions(game, links=True, ax=ax)
    for label in ax.texts:
        x, y = map(int, label.get_position())
        assert game.place_of_square[game.board.square_at[y, x]] == int(label.get_text())
    tints = grid(ax)[tuple(game.coordinates.T)]
    assert len(ax.texts) == 16 and not (game.adjacency & np.equal.outer(tints, tints)).any()
    assert len(ax.collections[-1].get_segments()) == game.adjacency.sum() / 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("heat-maps human --board 2b", "of the standard board only"),
        ("heat-maps figurative", "unknown reading"),
        ("heat-maps --message up", "unknown message"),
        ("heat-maps --alpha -1", "alpha must be"),
        ("regions --out a.jpg", "must end in .png, .svg or .pdf"),
        ("regions --out nowhere/a.png", "cannot be written"),
        ("regions --font Nonesuch", "no typeface"),
        ("regions --width 50 --dpi 2400", "lower the dpi"),
        ("pairings nowhere", "nowhere: has no run.json"),
    ],
)
def test_bad_commands_end_with_one_line_and_no_file(arguments, cause, cli, tmp_path):
    status, output, error = cli("plot", *arguments.split())
    assert (status, output, error.count("\n")) == (2, "", 1) and cause in error
    assert not list(tmp_path.iterdir())


def test_one_map_on_the_users_axes():
    ax = Figure().subplots()
    with pytest.raises(InputError, match="9 panels"):
        plots.heat_maps(ax=ax)
    plots.heat_maps(messages="Top", ax=ax)
    assert ax.get_title() == "Literal\ntop (6.68 bits)"


@pytest.mark.parametrize("name", ["a.PNG", "a.svg", "a.pdf"])
def test_only_an_unedited_figure_is_replaced_unasked(name, cli, write):
    board, path = write("hall.txt", "...."), write(name, "")
    command = "plot", "regions", "--board", board, "--regions", 2, "--dpi", 30, "-o", name
    assert cli(*command)[0] == 0
    drawn = path.read_bytes()
    assert cli(*command)[0] == 0 and path.read_bytes() == drawn
    edited = b"a photograph" if name == "a.PNG" else drawn + b"\n"
    write(name, edited)
    status, _, error = cli(*command)
    assert status == 2 and "--force" in error and path.read_bytes() == edited
    assert cli(*command, "--force")[0] == 0 and path.read_bytes() == drawn
