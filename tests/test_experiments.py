import json
import runpy
import shutil
from pathlib import Path

import pytest

from cardsbot import make_game, play
from cardsbot.sims.experiment import load_experiment

ROOT = Path(__file__).parents[1]
SMALL = """title = "Six régions"
regions = 6
max-moves = 12
games = 30
mute = true
pair = ["listener,dialog", ["random", "random"]]
"""
OPTIONS = ["--regions=6", "--max-moves=12", "--games=30", "--json"]
PAIRS = ["--pair=listener,dialog", "--pair=random,random"]


@pytest.mark.parametrize("text", [SMALL, "\ufeff" + SMALL.replace("\n", "\r\n")])
def test_a_file_gives_what_its_options_give(cli, write, text):
    path = write("small.toml", text)
    assert cli("simulate", path, "--json")[1] == cli("simulate", *OPTIONS, *PAIRS, "--mute")[1]
    assert cli("simulate", path)[1].startswith("Six régions\nTask regions, 6 regions")


def test_a_title_that_cannot_be_shown_does_not_cost_the_table(spawn, write):
    path = write("small.toml", SMALL)
    command = spawn("-m", "cardsbot", "simulate", path, PAIRS[1], PYTHONIOENCODING="ascii")
    assert command.communicate()[0].startswith("Six r?gions\nTask regions, 6 regions")


def test_the_command_line_wins_even_with_a_default(cli, write):
    path, given = write("small.toml", SMALL + "seed = 4"), ["--seed=0", "--pair=dialog,dialog"]
    expected = cli("simulate", *OPTIONS, *given)[1]
    assert cli("simulate", path, "--json", "--no-mute", *given)[1] == expected


def test_paths_are_from_the_files_folder(cli, write, tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "a,b@c")
    text = 'board = "two_rooms.txt"\npair = "sweeper.py:Sweeper,random"\ngames = 2\nout = "run"'
    write("a,b@c/mine.toml", text)
    assert cli("simulate", "a,b@c/mine.toml")[0] == 0
    run = json.loads((tmp_path / "a,b@c" / "run" / "run.json").read_text())
    assert (run["pairs"], len(run["board_rows"])) == (["sweeper.py:Sweeper,random"], 9)
    given = ["--pair=sweeper.py:Sweeper,random", "--out=b"]
    assert "sweeper.py: cannot be read" in cli("simulate", "a,b@c/mine.toml", *given)[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no settings"),
        ("gmaes = 5", "unknown key 'gmaes'; choose from title, task"),
        ("[run]\ngames = 5", "unknown key 'run'"),
        ("seed = 1\ntask = regions", "line 2: not valid TOML: Invalid value"),
        ("max_moves = 5\nmax-moves = 6", "max_moves is set twice"),
        ('games = "5"', "games must be a number without quotes"),
        ("games = 0.5", "games must be all, or a whole number"),
        ("seed = true", "seed must be a whole number"),
        ('mute = "no"', "mute must be true or false"),
        ("board = 2", "board must be some text"),
        ('board = "2e"', "unknown board"),
        ('task = "cubes"', "unknown task 'cubes'"),
        ('pair = ["listener", "dialog"]', "'listener' is not two agents"),
        ("pair = []", "pair must be a list such as"),
        ("pair = [[1, 2]]", "[1, 2] is not two agents"),
        ('pair = "robot,dialog"', "unknown agent 'robot'"),
        ("seed = 1".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(cli, write, text, cause):
    status, output, error = cli("simulate", write("bad.toml", text).name)
    [line] = error.splitlines()
    assert (status, output) == (2, "")
    assert line.startswith(("cardsbot: bad.toml: ", "cardsbot: bad.toml, line "))
    assert cause in line


EXPERIMENTS = [p for p in sorted((ROOT / "sims").glob("*.toml")) if not p.name.startswith("study")]


@pytest.mark.parametrize("path", EXPERIMENTS, ids=lambda path: path.name)
def test_the_shipped_files_load(path):
    experiment = load_experiment(path)
    assert experiment.title
    game = experiment.make_batch().setups[0].game
    assert game.board.n_squares == (234 if game.task == "six" else 231)


def test_many_pairings_fit_in_100_columns(cli):
    pairs = [f"--pair=random,{name}" for name in ["random", "listener@noise=0.01@seed=0"] * 4]
    arguments = ["simulate", "--regions=6", "--games=20", "--maxims", "--yardsticks", *pairs]
    lines = cli(*arguments)[1].splitlines()
    assert max(map(len, lines)) <= 100
    for row in json.loads(cli(*arguments, "--json")[1])[:8]:
        own = " ".join(line for line in lines if line.startswith(f"{row['pair']}  "))
        assert f"{row['moves_all']:.2f} +/-" in own


def test_a_white_lie_is_false_and_beats_every_truth(capsys):
    script, game = runpy.run_path(str(ROOT / "sims" / "white_lie.py")), make_game()
    lie = max(script["find_lies"](game), key=lambda lie: lie.gain())
    record = lie.told[0]
    assert record == play(game, ("dialog", "listener"), record.deal)
    assert not game.is_true(game.said(record.actions[lie.turn][0]).meaning, record.deal.card)
    for action, records in lie.truths.items():
        assert game.is_true(game.said(action).meaning, record.deal.card)
        assert records[0].actions[: lie.turn] == record.actions[: lie.turn]
        assert records[0].actions[lie.turn][0] == action
        assert sum(len(r.actions) for r in records) > sum(len(r.actions) for r in lie.told)
    script["show"](game, lie)
    assert "With the best truth" in capsys.readouterr().out
