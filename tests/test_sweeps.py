import json
import re
from pathlib import Path

import pandas as pd
import pytest

from cardsbot import measure_maxims, simulate, summarise
from cardsbot.agents.names import split_agents
from cardsbot.base.options import split_name
from cardsbot.game import parse_board
from cardsbot.sims import load_results, progress

TALKER = """
class Talker:
    def __init__(self, turns=0, note=None):
        self.turns = turns

    def reset(self, game, seat, rng):
        self.speech = game.say_card(0)

    def act(self, observation):
        return self.speech * (observation["turn"] < self.turns)
"""
SWEEP = """
games = 8
pair = ["random,random", "t.py:Talker,t.py:Talker"]

[sweep]
board = ["2b", "hall.txt"]
message-cost = [0, 0.5]
"t.py:Talker@turns" = [1, 3]
"""


@pytest.fixture(autouse=True)
def talker(write):
    write("t.py", TALKER)
    write("hall.txt", "." * 20)


def test_a_sweep_gives_what_separate_runs_give(cli, write):
    rows = json.loads(cli("simulate", write("s.toml", SWEEP).name, "--json", "--out=a")[1])
    talkers = [f"t.py:Talker@turns={turns},t.py:Talker@turns={turns}" for turns in (1, 3)]
    pairs = [f"--pair={pair}" for pair in ("random,random", *talkers)]
    assert [(row["board"], row["message_cost"]) for row in rows[::3]] == [
        (board, cost) for board in ("2b", "hall.txt") for cost in (0, 0.5)
    ]
    alone = cli("simulate", *pairs, "--games=8", "--board=hall.txt", "--message-cost=.5", "--json")
    labels = {"board": "hall.txt", "message_cost": 0.5}
    assert rows[9:] == [row | labels for row in json.loads(alone[1])]
    figures = summarise(load_results("a")).reset_index()
    expected = pd.DataFrame(rows).drop(columns="paper")
    assert json.loads(figures.to_json(orient="records")) == json.loads(
        expected.to_json(orient="records")
    )
    typed = ["--sweep=board=2b,hall.txt", "--sweep=message_cost=0,.5", "--games=8", *pairs]
    assert json.loads(cli("simulate", *typed, "--json", "--out=a")[1]) == rows
    assert cli("simulate", "s.toml")[1].count("message cost 0.5\n") == 2
    assert len(json.loads(cli("simulate", "s.toml", "--board=2c", "--json")[1])) == 6


def test_a_sweep_from_python_labels_what_has_no_name():
    options = {"task": "squares", "games": 3, "sweep": {"board": map(parse_board, ["..", "..."])}}
    assert set(simulate(["random,random"], **options).board) == {"custom 1", "custom 2"}
    table = measure_maxims(["random,random"], games=3, sweep={"mute": [True, False]})
    assert (table.bits.xs("both", level="speaker") == 0).tolist() == [True, False]


def test_the_reward_is_the_sum_over_the_turns(cli):
    games = simulate(["random,random"], "squares", 50, board=parse_board("..."), message_cost=0.25)
    assert games.won.any()
    assert games.reward.equals(101 * games.won - games.moves - games.messages / 4)
    assert summarise(games).reward.item() == pytest.approx(games.reward.mean())
    assert "reward" in cli("simulate", "--pair=random,random", "--message-cost=1")[1]


@pytest.mark.parametrize(("option", "exact"), [("--noise=0.1", False), ("--message-cost=1", True)])
def test_a_noisy_channel_is_not_exact(cli, option, exact):
    command = ["simulate", "--pair=listener,listener", "--games=all", "--regions=6", "--json"]
    assert json.loads(cli(*command, option)[1])[0]["exact"] is exact


def test_a_tournament_plays_every_order_and_ranks_by_the_mean(cli):
    command = ["simulate", "--tournament=random,listener", "--regions=6", "--games=30"]
    rows = json.loads(cli(*command, "--json")[1])
    moves = {row["pair"]: row["moves_all"] for row in rows}
    assert list(moves) == [
        "random,random",
        "random,listener",
        "listener,random",
        "listener,listener",
    ]
    own, first, second = (moves[pair] for pair in [*moves][:0:-1])
    [line] = [line for line in cli(*command)[1].splitlines() if line.startswith("1. listener")]
    assert line.split()[2:] == [f"{x:.2f}" for x in ((2 * own + first + second) / 4, own, first)]
    more = ["--tournament=random,t.py:Talker", "--sweep=t.py:Talker@turns=1,2", "--games=1"]
    assert len(json.loads(cli("simulate", *more, "--json")[1])) == 9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed = [1, 2]", "put it under [sweep]"),
        ("sweep = 1", "sweep must be a table"),
        ("[sweep]\nseed = 1", "needs a list of values"),
        ("[sweep]\nseed = [1, 1]", "a value twice"),
        ("[sweep]\nnoise = [2]", "noise must be a number of 0 or more and at most 1"),
        ("[sweep]\ngames = 5", "put it above the line [sweep]"),
        ("[sweep]\ncolour = [1]", "cannot sweep 'colour'"),
        ("seed = 1\n[sweep]\nseed = [2]", "both set and swept"),
        ("[sweep]\nbaby.effort = [1]", "no pair names baby"),
        (f"[sweep]\nseed = {[*range(200)]}\nmax_moves = {[*range(1, 200)]}", "limit is 10,000"),
        ('tournament = ["random"]', "two agents or more"),
        ('tournament = "random,Random"', "random is in the tournament twice"),
        ('tournament = "random,listener"\npair = "random,random"', "not both"),
        ("jobs = 0", "jobs, if not all, must be a whole number from 1"),
        ('jobs = 2\nscheduler = "tcp://127.0.0.1:1"', "jobs or a scheduler, not both"),
        ("turns = true", "name one with --out"),
        ("accept_changes = true", "unknown key"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_settings_get_one_line(cli, write, text, cause):
    status, output, error = cli("simulate", write("bad.toml", text))
    [line] = error.splitlines()
    assert (status, output, cause in line) == (2, "", True), line


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("dialog", ["noise=0.1", "seed=2"]),
        ("a@b/my.py:Mine", []),
        ("me@site.org/x=1/my.py:Mine", ["n=1"]),
        (r"C:\Users\a@b\My.PY:Mine", [r"weights=D:\w@2.zip", "n=1"]),
        ("my.module:Mine", ["inner=other.py:Other"]),
        ("my.py:Mine", ["inner=other.py:Other", "mail=a@b.org"]),
    ],
)
def test_options_are_told_from_paths(name, options):
    assert split_name("@".join([name, *options])) == (name, options)


def test_commas_in_paths_and_values_do_not_split_a_pair(cli, write, tmp_path):
    (tmp_path / "Smith, J@lab").mkdir()
    agent = f"{write('Smith, J@lab/t.py', TALKER).relative_to(tmp_path)}:Talker@note=(1,2)@turns=1"
    for names in ([agent, agent], ["random", agent], [agent, "a.b:C@x='1,2'", "robot"]):
        assert split_agents(",".join(names)) == names
    assert split_agents(r"C:\a.py:A,C:\b.py:B") == [r"C:\a.py:A", r"C:\b.py:B"]
    [row] = json.loads(cli("simulate", "--pair", f"{agent},{agent}", "--json", "--out=a")[1])
    assert (row["messages"], set(load_results("a").pair)) == (2, {f"{agent},{agent}"})
    assert Path("a/games.csv").read_text().count("\n") == 501


def test_a_long_run_reports_its_progress_to_a_log(monkeypatch, capsys):
    monkeypatch.setattr("cardsbot.base.progress.monotonic", iter(range(100)).__next__)
    monkeypatch.setattr("cardsbot.base.progress.FIRST_LINE", 3)
    with progress.Progress(1000, 500).showing("Playing") as advance:
        for _ in range(13):
            advance(10)
    assert capsys.readouterr().err.splitlines() == [
        "Playing: 540 of 1,000 games",
        "Playing: 570 of 1,000 games",
        "Playing: 630 of 1,000 games, about 0:00:37 left",
    ]


@pytest.mark.parametrize(
    ("options", "limits", "loss"),
    [
        ("--sweep=max_moves=15,30 --yardsticks --regions=6", [15, 30], "the max moves above"),
        ("--sweep=regions=6,8", [20, 26], "the max moves above"),
        ("--sweep=max_moves=2,3 --task=six", [2, 3], "twice the max moves above"),
        ("--sweep=seed=1,2 --max-moves=4 --task=six", [], "8."),
    ],
)
def test_the_key_says_once_what_a_loss_counts_as(cli, options, limits, loss):
    table = cli("simulate", "--pair=random,random", "--games=5", *options.split())[1]
    assert re.findall(r"max moves (\d+)", table) == list(map(str, limits))
    assert table.count("moves, all: ") == 1
    assert table.count("random,random: ") == ("--yardsticks" in options)
    assert f"a loss counted as {loss}" in table
