import json
import pickle
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose

from cardsbot import InputError, plots, simulate, summarise
from cardsbot.base.figures import text
from cardsbot.plots.measures import percent

LONG = "experiments/second_try/agents_with_memory.py:CautiousSweeper@patience=12@greed=(1,2)"


def games_of(pair, moves, limit=50, **more):
    columns = {"game": range(len(moves)), "start_0": 0, "start_1": 1, "card": 2}
    won = [count < limit for count in moves]
    return pd.DataFrame(
        {"pair": pair, **columns, "won": won, "moves": moves, "messages": 2, **more}
    )


def joined(*tables):
    return pd.concat(tables, ignore_index=True)


def words(figure):
    return [" ".join(each.get_text().split()) for each in figure.findobj(Text) if each.get_text()]


def says(figure, phrase):
    return any(phrase in each for each in words(figure))


def assert_fits(figure):
    figure.draw_without_rendering()
    drawn, (wide, tall) = figure.get_tightbbox(), figure.get_size_inches()
    assert min(drawn.x0, drawn.y0, wide - drawn.x1, tall - drawn.y1) > -0.01


@pytest.fixture
def games():
    return joined(games_of("a,b", [2, 4, 6, 50]), games_of("b,a", [3, 3, 5, 9]))


def test_dots_and_intervals_are_those_of_summarise(games):
    (ax,) = plots.pairings(games).axes
    assert_allclose(ax.lines[0].get_xdata(), [15.5, 5])
    bars = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    assert_allclose(bars, summarise(games).moves_all_interval.tolist())
    assert {"a, b", "75.0%", "100%"} <= set(words(ax.figure))
    assert says(ax.figure, "with a loss as 50 (95% intervals; 4 games a pairing)")


@pytest.mark.parametrize("draw", [plots.pairings, plots.table])
def test_a_mean_of_won_games_says_so(draw, games):
    figure = draw(joined(games, games_of("b,b", [50] * 4)), "moves")
    assert says(figure, "of won games only") and says(figure, "75.0%")
    assert says(figure, "none won")
    assert says(draw(games_of("b,b", [50]), "moves"), "none won")
    assert not says(draw(games, "moves", pairs="b,a"), "won")


def test_exact_figures_have_no_interval(games):
    games.attrs["exact"] = {"a,b": 4, "b,a": 4}
    figure = plots.pairings(games, pairs=["b, a", "a,b"], labels={"a": "Ann", "b,a": "Swapped"})
    assert says(figure, "exact over all 4 deals") and not says(figure, "±")
    assert [each.get_text() for each in figure.axes[0].get_yticklabels()] == ["Swapped", "Ann, b"]


def test_wins_are_a_share_of_all_games_by_weight():
    games = games_of("a,b", [2, 4, 4, 50], weight=[0.1, 0.2, 0.3, 0.4])
    (ax,) = plots.wins(games).axes
    assert_allclose(ax.lines[0].get_xydata(), [[0, 0], [2, 0.1], [4, 0.6], [50, 0.6]])
    assert ax.lines[0].get_drawstyle() == "steps-post"
    assert "a, b: 60.0% won" in words(ax.figure)
    assert_allclose(plots.pairings(games).axes[0].lines[0].get_xdata(), [22.2])


def test_six_cards_have_turns_and_moves_and_quick_losses():
    games = games_of("a,b", [10, 20, 0], turns=[7, 15, 1], won=[True, True, False])
    assert plots.wins(games).axes[0].lines[0].get_xdata().tolist() == [0, 1, 7, 15]
    assert plots.wins(games, "moves").axes[0].lines[0].get_xdata().tolist() == [0, 0, 10, 20]
    figure = plots.pairings(games.assign(moves_all=[10, 20, 60]))
    assert_allclose(figure.axes[0].lines[0].get_xdata(), [30])
    assert says(figure, "with a loss as 60")


def test_the_table_has_seat_0_down_and_seat_1_along(games):
    (ax,) = plots.table(games, "success").axes
    cells = {each.xy: each.get_text() for each in ax.texts if "(" not in each.get_text()}
    assert cells == {(1, 0): "75.0%", (0, 1): "100%"}
    assert [each.get_text() for each in ax.get_yticklabels()] == ["a", "b"]
    for measure in ("success", "moves_all"):
        fills = plots.table(games, measure).axes[0].collections
        worse, better = (each.get_facecolor().sum() for each in fills)
        assert better < worse


def test_a_sweep_keeps_its_setups_apart():
    games = joined(
        *(
            games_of(pair, [base + 10 * noise, base + 2], noise=noise)
            for noise in (1.0, 0.0)
            for pair, base in (("a,a", 4), ("a,b", 8))
        )
    )
    (ax,) = plots.sweep(games).axes
    assert_allclose(
        [each.get_xydata() for each in ax.lines], [[[0, 5], [1, 10]], [[0, 9], [1, 14]]]
    )
    assert [each.get_title() for each in plots.table(games).axes] == ["noise=1.0", "noise=0.0"]
    assert "a, b (noise=0.0)" in words(plots.pairings(games))
    assert len(plots.wins(games).axes[0].lines) == 4
    (ax,) = plots.sweep(games.rename(columns={"noise": "mute"}).astype({"mute": bool})).axes
    assert [each.get_text() for each in ax.get_xticklabels()] == ["True", "False"]
    assert ax.lines[0].get_linestyle() == "None"


def test_a_sweep_shows_values_at_which_no_game_was_won():
    games = joined(games_of("a,b", [3, 4], sight=1), games_of("a,b", [50, 50], sight=9))
    assert plots.sweep(games, "moves").axes[0].get_xlim() == pytest.approx((0.6, 9.4))
    assert "none won" in words(plots.sweep(games.assign(won=False), "moves"))


def test_an_option_in_one_seat_or_both_makes_two_lines():
    pairs = ["d@k=1,d", "d@k=2,d", "d@k=1,d@k=1", "d@k=2,d@k=2", "e,e"]
    figure = plots.sweep(joined(*(games_of(pair, [n, n]) for n, pair in enumerate(pairs))))
    assert [list(each.get_ydata()) for each in figure.axes[0].lines] == [[0, 1], [2, 3], [4, 4]]
    assert {"d@k=x, d", "d@k=x, d@k=x", "e, e", "d@k"} <= set(words(figure))


def test_growth_takes_the_maxims_of_the_same_games(write):
    pairs = {"d@effort=1,l": 0.9, "d@effort=0.01,l": 0.7, "d@effort=0.1,l": 0.4}
    games = joined(*(games_of(pair, [5, 7]) for pair in pairs))
    nothing = dict.fromkeys(["true_interval", "bits", "bits_interval", "saved", "saved_interval"])
    rows = [{"pair": pair, "messages": 2, "true": true, **nothing} for pair, true in pairs.items()]
    file = write("m.json", json.dumps([{**row, "maxims": {"both": row}} for row in rows]))
    for maxims in (file, pd.DataFrame(rows).assign(speaker="both").set_index(["pair", "speaker"])):
        ax = plots.growth(games, maxims).axes[1]
        assert_allclose(ax.lines[0].get_xydata(), [[0.01, 0.7], [0.1, 0.4], [1, 0.9]])
        assert ax.get_xscale() == "log"
    with pytest.raises(InputError, match="does not have these games"):
        plots.growth(games.assign(messages=3), file)
    with pytest.raises(InputError, match=r"m\.json: is not what"):
        plots.growth(games, write("m.json", json.dumps(rows)))
    with pytest.raises(InputError, match=r"m\.json: not valid JSON.*line 2"):
        plots.growth(games, write("m.json", "[\n?"))


@pytest.mark.parametrize(
    ("draw", "count"), [(plots.pairings, 30), (plots.table, 6), (plots.wins, 8)]
)
def test_many_long_names_fit(draw, count):
    names = [f"{LONG}@n={n % 3},{LONG}@n={n // 3}" for n in range(count)]
    assert_fits(draw(joined(*(games_of(name, [n, 9, 50]) for n, name in enumerate(names)))))


def test_names_stay_text_and_settings_stay_the_users(tmp_path):
    games = games_of(r"_a$\nope{$,<b>&", [1, 2])
    with matplotlib.rc_context({"text.usetex": True, "pdf.fonttype": 3}):
        before = matplotlib.rcParams.copy()
        figure = plots.wins(games, title="From $5 to $6")
        figure.savefig(tmp_path / "a.svg")
        plots.save(figure, tmp_path / "a.pdf")
        assert dict.items(matplotlib.rcParams) == dict.items(before)
    texts = set(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert {r"_a$\nope{$, <b>&", "From $5 to $6"} <= texts
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert pickle.loads(pickle.dumps(figure)).get_suptitle() == figure.get_suptitle()
    assert figure._repr_png_()[0].startswith(b"\x89PNG")


@pytest.mark.parametrize("draw", [plots.pairings, plots.table, plots.wins, plots.sweep])
def test_drawing_on_the_users_axes(draw):
    figure = Figure()
    left, right = figure.subfigures().subplots(1, 2)
    games = joined(games_of("a@k=1,b", [1, 50]), games_of("a@k=2,b", [2, 3]))
    assert draw(games, ax=right, title="Mine") is figure
    assert right.has_data() and right.get_title() == "Mine" and not left.has_data()


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda games: plots.pairings(games, "speed"), "unknown measure"),
        (lambda games: plots.pairings(games, "turns"), "turns needs"),
        (lambda games: plots.pairings(games, pairs="a,c"), "no pair 'a,c'; they have a,b; b,a"),
        (lambda games: plots.pairings(games, labels={"c": "C"}), "cannot label 'c'"),
        (lambda games: plots.pairings(summarise(games)), "a table of games needs"),
        (lambda games: plots.pairings([games]), "not a list"),
        (lambda games: plots.wins(games, width=0), "width in inches"),
        (lambda games: plots.table(games.assign(pair="ours")), "not two agents"),
        (plots.sweep, "do not vary any"),
        (plots.growth, "do not vary effort"),
    ],
)
def test_bad_requests_are_refused(draw, cause, games):
    with pytest.raises(InputError, match=cause):
        draw(games)


def test_rounding_hides_no_loss_and_wrapping_no_letter():
    shares = [percent(share) for share in (0, 1e-5, 0.5, 0.99999, 1)]
    assert shares == ["0%", "<0.1%", "50.0%", ">99.9%", "100%"]
    for most in (4, 9, 30):
        rows = text(LONG, most).split("\n")
        assert "".join(rows) == LONG and max(map(len, rows)) <= most


def test_a_folder_draws_as_its_table_does(cli, tmp_path):
    games = simulate(["random,random"], games=30, regions=2, sweep={"noise": [0, 1]}, out="run")
    plots.save(plots.sweep(games, "success", labels={"random": "Random"}), "python.svg")
    command = "plot sweep run --measure success --label random=Random --out command.svg"
    assert cli(*command.split()) == (0, "Wrote command.svg\n", "")
    assert (tmp_path / "command.svg").read_bytes() == (tmp_path / "python.svg").read_bytes()
    assert np.isclose(plots.wins("run").axes[0].lines[0].get_ydata()[-1], games.won[:30].mean())


def test_unfinished_games_are_left_out_and_counted():
    games = games_of("human,dialog", [2, 4, 30], finished=[True, True, False])
    assert says(plots.pairings(games), "2 games; 1 unfinished left out")
    with pytest.raises(InputError, match="no game was played to its end"):
        plots.wins(games[2:])


def test_either_side_of_a_label_may_have_an_equals_sign(cli):
    cli("simulate", "--regions=2", "--games=2", "--pair=listener@seed=0,random", "--out=a")
    labels = ["--label=random=Chance (p=0.5)", "--label=listener@seed=0=L (a=2)"]
    assert cli("plot", "pairings", "a", *labels, "-o", "a.svg")[0] == 0
    assert "L (a=2), Chance (p=0.5)" in Path("a.svg").read_text()
    assert "write a label as in" in cli("plot", "table", "a", "--label=random")[2]
