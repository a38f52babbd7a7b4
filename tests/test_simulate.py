import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cardsbot import InputError, make_agent, simulate, summarise
from cardsbot.game import parse_board

DEAL = ["start_0", "start_1", "card"]
MINE = """
class Sitter:
    def __init__(self, action=0):
        self.action = action

    def reset(self, game, seat, rng):
        print("chatter")

    def act(self, observation):
        return self.action
"""


class Wrapped:
    """A built-in bot as a plain Python agent."""

    def __init__(self, name="dialog"):
        self.bot = make_agent(name)

    def reset(self, game, seat, rng):
        self.bot.reset(game, seat, rng)

    def act(self, observation):
        return self.bot.act(observation)


def test_game_i_of_a_seed_is_one_deal_for_every_pairing_and_length():
    long, short = simulate(games=40, seed=9), simulate([("random", "random")], games=10, seed=9)
    assert list(long.columns) == ["pair", "game", *DEAL, "won", "moves", "messages"]
    for _, games in long.groupby("pair"):
        np.testing.assert_array_equal(games[DEAL][:10], short[DEAL])
    assert not short[DEAL].equals(simulate([("random", "random")], games=10, seed=10)[DEAL])


def test_the_plain_loop_and_the_compiled_loop_play_the_same_games():
    one = Wrapped()
    pairs = [("dialog", "dialog"), (one, one), ("random", "dialog"), ("random", Wrapped)]
    games = simulate(pairs, games=100)[["won", "moves", "messages"]].to_numpy().reshape(4, -1)
    np.testing.assert_array_equal(games[0], games[1])
    np.testing.assert_array_equal(games[2], games[3])


def test_intervals_are_the_textbook_ones():
    games = simulate([("listener", "listener"), ("dialog", "dialog")], games=60, max_moves=25)
    (_, first), (_, second) = games.groupby("pair", sort=False)
    row = summarise(games).loc["dialog,dialog"]
    assert 0 < row.success < 1
    wilson = stats.binomtest(second.won.sum(), 60).proportion_ci(method="wilson")
    assert row.success_interval == pytest.approx(tuple(wilson))
    for column, values in [
        ("moves", second.moves[second.won]),
        ("moves_all", second.moves),
        ("difference", second.moves.to_numpy() - first.moves.to_numpy()),
    ]:
        assert row[column] == pytest.approx(values.mean())
        interval = stats.ttest_1samp(values, 0).confidence_interval()
        assert row[f"{column}_interval"] == pytest.approx(tuple(interval))


def test_all_deals_are_exact_only_for_agents_that_draw_no_lots():
    games = simulate(["listener,listener", "listener,random"], games="all")
    assert len(games.drop_duplicates(["pair", *DEAL])) == len(games) == 2 * 4096
    assert summarise(games).moves_interval.isna().tolist() == [True, False]
    assert not summarise(games[games.card == 3]).exact.any()


def test_all_deals_are_weighted_on_a_board_in_parts(write):
    sitter = f"{write('mine.py', MINE)}:Sitter"
    games = simulate([(sitter, sitter)], "squares", "all", board=parse_board(".#.."))
    assert summarise(games).success.item() == pytest.approx(1 / 3 + 2 / 3 / 4)


def test_two_agents_of_one_class_keep_their_results_apart():
    pairs = [(Wrapped("listener"), "listener"), (Wrapped("dialog"), "listener")]
    table = summarise(simulate(pairs, games=20))
    assert (table.messages > 0).to_dict() == {
        "Wrapped,listener": False,
        "Wrapped,listener #2": True,
    }


def test_a_factory_may_not_give_both_seats_one_agent():
    one = Wrapped()
    with pytest.raises(InputError, match="one agent for both seats"):
        simulate([(lambda: one, lambda: one)])


def test_the_default_command_prints_the_papers_figures_beside_ours(cli):
    status, table, _ = cli("simulate")
    rows = json.loads(cli("simulate", "--json")[1])
    assert status == 0
    assert [(row["pair"], row["games"], row["success"], row["paper"]["moves"]) for row in rows] == [
        ("listener,listener", 500, 1, 19.8),
        ("listener,dialog", 500, 1, 17.5),
        ("dialog,dialog", 500, 1, 16.6),
    ]
    for row in rows:
        assert f"{row['moves']:.2f} +/- {row['moves_interval'][1] - row['moves']:.2f}" in table
    assert "84.4" in table


@pytest.mark.parametrize(
    "change",
    [
        "--max-moves=49",
        "--regions=6",
        "--pair=listener,random",
        "--pair=listener@effort=0.1,listener",
    ],
)
def test_other_settings_get_no_published_figures(cli, change):
    assert json.loads(cli("simulate", "--json", "--games=5", change)[1])[0]["paper"] is None


def test_results_are_written_and_never_overwritten_silently(cli, tmp_path):
    assert cli("simulate", "--games=20", "--seed=3", "--out=runs/a")[0] == 0
    path = tmp_path / "runs" / "a" / "games.csv"
    pd.testing.assert_frame_equal(pd.read_csv(path), simulate(games=20, seed=3))
    run = json.loads(path.with_name("run.json").read_text())
    assert (run["format"], run["seed"], run["games"], run["meanings"]) == (3, 3, 20, "naacl2013")
    status, output, error = cli("simulate", "--games=5", "--out=runs/a")
    assert (status, output, len(pd.read_csv(path))) == (2, "", 60)
    assert "--force" in error
    assert cli("simulate", "--games=5", "--out=runs/a", "--force")[0] == 0
    assert len(pd.read_csv(path)) == 15


def test_a_users_agent_spoils_neither_json_nor_a_spreadsheet(cli, write, tmp_path):
    write("=mine.py", MINE)
    _, output, error = cli(
        "simulate", "--pair", "=mine.py:Sitter@action=17,random", "--games=1", "--json", "--out=a"
    )
    [row] = json.loads(output)
    assert (row["success"], row["moves"], row["moves_all"]) == (0, None, 50)
    assert "chatter" in error
    assert pd.read_csv(tmp_path / "a" / "games.csv").pair.item().startswith("'=")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--task=cubes", "unknown task 'cubes'; choose from regions, squares"),
        ("--board=2e", "unknown board '2e'; choose from standard"),
        ("--board=.", "cannot be read"),
        ("--board=mine.py", "mine.py, line 2: stray 'c'"),
        ("--meanings=x", "unknown meanings 'x'; choose from naacl2013"),
        ("--pair=dialog", "a pair is two agents"),
        ("--pair=dialog,robot", "unknown agent 'robot'"),
        ("--pair=mine.py:Sitter@speed=1,random", "its options are (action=0)"),
        (
            "--pair=random,mine.py:Sitter@action=99",
            "seat 1, turn 0: an action must be a whole number from 0 to 26",
        ),
        ("--games=0", "games must be all, or a whole number from 1"),
        ("--games=some", "not some"),
        ("--games=all --task=squares --pair=random,random", "12,326,391 deals"),
        ("--seed=-1", "the seed must be a whole number of 0 or more"),
        ("--seed=x", "Invalid value for '--seed'"),
        ("--max-moves=0", "from 1 to 1,000,000"),
        ("--out=mine.py", "is not a folder"),
        ("--out=mine.py/a", "cannot be written"),
        ("--colour", "No such option"),
    ],
)
def test_bad_input_gets_one_line(cli, write, arguments, cause):
    write("mine.py", MINE)
    status, output, error = cli("simulate", *arguments.split())
    assert (status, output) == (2, "")
    [line] = error.replace("chatter\n", "").splitlines()
    assert cause in line
