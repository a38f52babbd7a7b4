import errno
import functools
import json
import shutil
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from cardsbot import InputError, simulate
from cardsbot.sims import folder as folders
from cardsbot.sims import load_records, load_results

MINE = """
import os, time
import habits

class Mine:
    def reset(self, game, seat, rng):
        self.rng, self.actions = rng, game.n_actions
        self.doomed = rng.integers(12) == 3
        open("begun", "w").close()

    def act(self, observation):
        if self.doomed and observation["turn"] == 2:
            if os.path.exists("crash"):
                return {}["lost"]
            if os.path.exists("interrupt"):
                raise KeyboardInterrupt
            while os.environ.get("HANG"):
                time.sleep(1)
        return int(self.rng.integers(self.actions - habits.FEWER))
"""
COMMAND = "simulate --pair=random,random --pair=random,mine.py:Mine --games=60 --max-moves=5"
COMMAND = [*COMMAND.split(), "--turns", "--json", "--message-cost=0.1"]


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def whole(cli, write, monkeypatch, tmp_path):
    """What an unbroken run prints and writes."""
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    sys.modules.pop("habits", None)
    write("habits.py", "FEWER = 0")
    write("mine.py", MINE)
    status, output, _ = cli(*COMMAND, "--out=whole")
    assert status == 0
    Path("begun").unlink()
    return output, files("whole")


def crash(cli):
    Path("crash").touch()
    status, output, error = cli(*COMMAND, "--out=a")
    Path("crash").unlink()
    assert (status, output) == (2, "")
    return error, json.loads(Path("a/run.json").read_text())["played"]


def test_an_agent_that_raises_is_named_and_its_run_can_be_finished(cli, whole):
    error, played = crash(cli)
    assert 60 < played < 120
    assert f"random,mine.py:Mine, game {played - 60}: Mine in seat 1, turn 2: KeyError" in error
    assert 'return {}["lost"]' in error
    assert f"kept in a: {played} of 120" in error
    with pytest.warns(UserWarning, match="not finished"):
        games, turns = load_results("a"), load_results("a", "turns")
    pd.testing.assert_frame_equal(games, load_results("whole")[:played])
    assert len(turns) == games.moves.sum()
    assert list(load_records("a")) == list(load_records("whole"))[:played]
    assert (cli(*COMMAND, "--out=a")[1], files("a")) == whole


def test_ctrl_c_keeps_the_finished_games(cli, whole):
    Path("interrupt").touch()
    status, _, error = cli(*COMMAND, "--out=a")
    assert (status, "the same command plays the rest" in error) == (130, True)
    Path("interrupt").unlink()
    _, output, error = cli(*COMMAND, "--out=a", "--force")
    assert ((output, files("a")), "already has" in error) == (whole, True)


def test_a_killed_run_holds_its_folder_only_while_it_lives(cli, whole, spawn):
    with spawn("-m", "cardsbot", *COMMAND, "--out=a", HANG=1) as run:
        try:
            while not Path("begun").exists():
                assert run.poll() is None
                time.sleep(0.05)
            for more in ([], ["--force"]):
                assert "another run is writing to it" in cli(*COMMAND, "--out=a", *more)[2]
        finally:
            run.kill()
    _, output, error = cli(*COMMAND, "--out=a")
    assert ((output, files("a")), "already has" in error) == (whole, True)


@pytest.mark.parametrize("start", ["new", "crashed", "forced"])
def test_a_kill_at_any_step_of_writing_costs_nothing(cli, whole, monkeypatch, start):
    """The folder is copied around each call that changes it, as a kill would leave it."""
    if start == "crashed":
        crash(cli)
    if start == "forced":
        cli(*COMMAND, "--out=a", "--seed=1")
    states, more = [], ["--force"] * (start == "forced")

    def watched(function):
        def call(*arguments, **options):
            states.append(files("a"))
            function(*arguments, **options)
            states.append(files("a"))

        return call

    with monkeypatch.context() as patch:
        patch.setattr(folders.os, "fsync", watched(lambda _: None))
        for name in ("_append", "_replace"):
            patch.setattr(folders.Folder, name, watched(getattr(folders.Folder, name)))
        cli(*COMMAND, "--out=a", *more)
    states = list({repr(sorted(state.items())): state for state in states}.values())
    assert len(states) > 6
    for state in states[:8] + states[8:][-5:]:
        shutil.rmtree("a")
        Path("a").mkdir()
        unfinished = b'"complete": false' in state.get("run.json", b"")
        for name, content in state.items():
            Path("a", name).write_bytes(content + b'"ran' * (unfinished and name == "turns.csv"))
        assert (cli(*COMMAND, "--out=a", *more)[1], files("a")) == whole


def test_a_finished_run_is_left_as_it_is(cli, whole):
    assert (cli(*COMMAND, "--out=whole")[1], files("whole")) == whole


def test_an_edited_agent_goes_on_only_if_it_plays_alike_or_is_told_to(cli, whole, write):
    _, played = crash(cli)
    shutil.copytree("a", "b")
    shutil.copytree("a", "c")
    write("mine.py", MINE + "# A comment")
    assert (cli(*COMMAND, "--out=b")[1], files("b")) == whole
    before, sys.modules["habits"].FEWER = files("a"), 5
    status, _, error = cli(*COMMAND, "--out=a")
    assert (status, files("a")) == (2, before)
    assert "random,mine.py:Mine went differently" in error and "--accept-changes" in error
    accepted = cli(*COMMAND, "--out=a", "--accept-changes")[1]
    assert files("a")["games.csv"].startswith(before["games.csv"])
    changes = load_results("a").attrs["run"]["changes"]
    assert changes == [{"pair": "random,mine.py:Mine", "after_games": played}]
    assert cli(*COMMAND, "--out=a")[1] == accepted
    assert "went differently" in cli(*COMMAND, "--out=whole", "--accept-changes")[2]
    assert cli(*COMMAND, "--out=c", "--force")[1] == cli(*COMMAND, "--out=d")[1] != whole[0]


def test_a_file_system_without_locks_takes_a_run(cli, whole, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert (cli(*COMMAND, "--out=a")[1], files("a")) == whole


def test_a_run_begun_in_an_ascii_locale_resumes_in_utf_8(cli, whole, spawn, write):
    write("é.py", MINE)
    command = [*(each.replace("mine.py", "é.py") for each in COMMAND), "--out=a"]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    output, _ = spawn("-m", "cardsbot", *command, **ascii_only).communicate()
    assert "é.py:Mine".encode() in files("a")["games.csv"]
    assert cli(*command)[:2] == (0, output)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("--seed=1", "(seed: 0 there, 1 here)"),
        ("--games=61", "(games: 60 there, 61 here)"),
        ("--no-turns", "(turns: True there, False here)"),
        ("--board=2b", "(board: standard there, 2b here)"),
        ("--noise=0.5", "(noise: 0.0 there, 0.5 here)"),
        ("--pair=random,random", "'random,random #2'] here"),
        ("--sweep=seed=0,1", "sweep: {} there, {'seed': [0, 1]} here"),
    ],
)
def test_other_settings_are_refused_by_name(cli, whole, change, named):
    status, _, error = cli(*COMMAND, "--out=whole", change)
    assert (status, named in error, files("whole")) == (2, True, whole[1])


def test_a_board_is_known_by_what_it_holds(cli, write):
    command = ["simulate", "--task=squares", "--pair=random,random", "--games=2", "--out=a"]
    assert cli(*command, "--board", write("one.txt", "...."))[0] == 0
    assert cli(*command, "--board", write("two.txt", "....\r\n"))[0] == 0
    write("one.txt", "..\n..")
    assert "board: the content of" in cli(*command, "--board", Path("one.txt").absolute())[2]


def test_an_agent_from_python_is_known_by_its_play(tmp_path):
    class Fixed:
        def __init__(self, action):
            self.action = action

        def reset(self, game, seat, rng):
            pass

        def act(self, observation):
            return self.action

    for name, make in [("a", Fixed), ("b", lambda n: functools.partial(Fixed, n))]:
        for _ in range(2):
            simulate([(make(0), "random")], games=2, out=tmp_path / name)
        with pytest.raises(InputError, match="went differently"):
            simulate([(make(1), "random")], games=2, out=tmp_path / name)


def test_a_table_that_the_user_has_edited_is_left_alone(cli, whole):
    edited = whole[1]["games.csv"] + b"my notes\n"
    Path("whole/games.csv").write_bytes(edited)
    assert "games.csv: has been changed" in cli(*COMMAND, "--out=whole")[2]
    assert Path("whole/games.csv").read_bytes() == edited


def test_force_leaves_no_stale_turns_and_spares_other_files(cli, whole):
    Path("whole/notes.txt").touch()
    assert cli(*COMMAND, "--out=whole", "--no-turns", "--force")[0] == 0
    assert set(files("whole")) == {*whole[1], "notes.txt"} - {"turns.csv"}
    assert "is not empty" in cli(*COMMAND, "--out=.")[2]
    assert not Path(".lock").exists()
