import json
import os
import random
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cardsbot import InputError, simulate
from cardsbot.agents import ListenerBot
from cardsbot.base.errors import AgentError

MINE = """
import os, random, threading
from pathlib import Path
import numpy as np
import cardsbot
from kit import sizes

class Stateful:
    '''Draws from the global generators.'''

    def __init__(self, seen=None):
        self.first = seen or []

    def reset(self, game, seat, rng):
        self.size, self.seen = sizes.size(game), list(self.first)

    def act(self, observation):
        self.seen.append(observation["place"])
        drawn = random.randrange(9) + np.random.randint(9)
        return (sum(self.seen) + drawn) % self.size

class Locked(Stateful):
    def __init__(self):
        super().__init__()
        self.lock, self.bot = threading.Lock(), cardsbot.make_agent("listener")

    def reset(self, game, seat, rng):
        super().reset(game, seat, rng)
        self.bot.reset(game, seat, rng)

class Mortal:
    '''In some games it kills its process, once for each file in a folder.'''

    def __init__(self, lives):
        self.lives = Path(lives)

    def reset(self, game, seat, rng):
        self.doomed = rng.integers(12) == 3

    def act(self, observation):
        for life in self.lives.glob("*") if self.doomed else ():
            life.unlink(missing_ok=True)
            os._exit(1)
        return 0
"""
READER = """
import functools
from pathlib import Path

ACTION = int(Path("action.txt").read_text())

@functools.cache  # This is pickled by name, so the worker must run the file.
def action():
    return ACTION

class Talker:
    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return action()
"""
SCRIPT = """
from random import random
from numpy.random import randint
import cardsbot, os, tuned
from cardsbot.agents.names import register_agent

tuned.OPTIONS["least"], tuned.Tuned.extra = 17, 2

def make(action):
    class Local:
        def reset(self, game, seat, rng):
            print("chatter")
            assert os.getpid() == PARENT or os.environ["OPENBLAS_NUM_THREADS"]
            self.choose = lambda seen: action + int(9 * random()) + randint(9)

        def act(self, observation):
            return self.choose(observation)

    return Local

print("once")
PARENT = os.getpid()
register_agent("made", lambda action: make(action)())
one = make(1)()
pairs = [(one, one), ("made@action=2", make(3)), (tuned.Tuned, tuned.Tuned)]
games = cardsbot.simulate(pairs, games=20, jobs=2)
import contextlib, io
with contextlib.redirect_stdout(io.StringIO()):
    assert games.equals(cardsbot.simulate(pairs, games=20))
"""
TUNED = """
import random, threading

OPTIONS, loaded, lock = {"least": 0}, False, None

class Tuned:
    extra = 0

    def reset(self, game, seat, rng):
        global loaded, lock
        if not loaded:
            loaded, lock = True, threading.Lock()

    def act(self, observation):
        with lock:
            return OPTIONS["least"] - random.randint(0, self.extra)
"""
SMALL = ["simulate", "--regions=6", "--games=40", "--turns", "--json", "--noise=0.2"]


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def pairs(write, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    for name in ("kit", "kit.sizes"):
        sys.modules.pop(name, None)
    for folder in ("kit", "lives"):
        (tmp_path / folder).mkdir()
    write("kit/sizes.py", "def size(game):\n    return game.n_actions")
    write("mine.py", MINE)
    mortal = f"mine.py:Mortal@lives={tmp_path / 'lives'}"
    names = [
        "listener,listener",
        "mine.py:Stateful,mine.py:Locked",
        f"{mortal},mine.py:Stateful@seen=[1,2]",
    ]
    return [f"--pair={name}" for name in names]


def test_workers_change_nothing_even_if_one_dies(cli, pairs, write):
    expected = cli(*SMALL, *pairs, "--maxims", "--games=15", "--out=one")[1]
    write("lives/1", "")
    _, output, error = cli(*SMALL, *pairs, "--maxims", "--games=15", "--out=two", "--jobs=2")
    assert (output, files("two")) == (expected, files("one"))
    assert "A worker died" in error


def test_an_agent_that_always_kills_its_worker_stops_the_run(cli, pairs, write, monkeypatch):
    monkeypatch.setattr("cardsbot.sims.workers._TRIES", 1)
    for life in range(9):
        write(f"lives/{life}", "")
    status, _, error = cli(*SMALL, pairs[2], "--out=a", "--jobs=2")
    assert (status, "workers keep dying in games" in error) == (2, True)


def test_workers_import_an_experiments_agent_in_its_folder(cli, write, tmp_path):
    (tmp_path / "lab").mkdir()
    write("lab/action.txt", "17")
    write("lab/t.py", READER)
    write("lab/e.toml", 'pair = "t.py:Talker,t.py:Talker"\ngames = 3\njobs = 2\njson = true')
    assert json.loads(cli("simulate", "lab/e.toml")[1])[0]["messages"] == 100


def test_a_script_needs_no_guard_and_may_use_lambdas_and_set_a_modules_options(spawn, write):
    write("tuned.py", TUNED)
    run = spawn(write("script.py", SCRIPT))
    output, error = run.communicate()
    assert (run.returncode, output.count("once")) == (0, 1), error


class Fragile:
    def reset(self, game, seat, rng):
        self.doomed = rng.integers(12) == 3

    def act(self, observation):
        return 1 // (not (self.doomed and observation["turn"] == 4))


def test_an_error_is_the_same_from_a_worker_and_keeps_the_games_before_it():
    errors = []
    for jobs in (1, 2):
        with pytest.raises(AgentError, match=r"game \d+: Fragile in seat 1, turn 4") as caught:
            simulate([("random", Fragile)], games=100, jobs=jobs)
        errors.append(caught.value)
    here, there = errors
    assert (str(here), len(here.games)) == (str(there), here.row)
    assert isinstance(here.__cause__, ZeroDivisionError)
    assert "return 1 // (not" in there.__notes__[0]
    pd.testing.assert_frame_equal(here.games, there.games)


def test_a_cluster_without_our_files_or_cache_survives_a_killed_worker(cli, pairs, write, spawn):
    pytest.importorskip("distributed")
    expected = cli(*SMALL, *pairs, "--out=here")[1]
    write("lives/1", "")
    Path("elsewhere").mkdir()

    def dask(*arguments):
        program = "import os; os.chdir('elsewhere'); from dask.__main__ import main; main()"
        common = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        process = spawn("-P", "-c", program, *arguments, *common, CARDSBOT_CACHE=cache)
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    cache = Path("cache").absolute()
    cache.mkdir()
    (cache / "code").symlink_to(Path(os.environ["CARDSBOT_CACHE"], "code"))
    with ExitStack() as stack:
        scheduler = dask("scheduler", "--port=0", "--scheduler-file=address.json")
        while not (path := Path("elsewhere/address.json")).exists() or not path.read_text():
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(path.read_text())["address"]
        workers = [dask("worker", address, "--no-nanny", "--nthreads=2") for _ in range(2)]
        _, output, error = cli(*SMALL, *pairs, "--out=there", "--scheduler", address)
        assert output == expected, error
        assert files("there") == files("here")
        assert sorted(worker.poll() is None for worker in workers) == [False, True]
        # The worker that is left must not keep the old module.
        write("kit/sizes.py", "def size(game):\n    return 1")
        del sys.modules["kit.sizes"], sys.modules["kit"]
        write("mine.py", MINE + "# Edited")
        rows = json.loads(cli(*SMALL[:3], pairs[1], "--json", "--scheduler", address)[1])
        assert rows[0]["messages"] == 0


class Counter:
    """Speaks once for each game that it has been in."""

    __slots__ = ("games", "speech")

    def __init__(self):
        self.games = []

    def reset(self, game, seat, rng):
        self.games.append(seat)
        self.speech = game.say_card(0)

    def act(self, observation):
        if len(self.games) == 4 and os.environ.get("CRASH"):
            raise RuntimeError
        return self.speech * (observation["turn"] < len(self.games))


class Learner(Counter):
    remembers = True


def test_each_seat_has_a_copy_of_an_instance_and_keeps_it():
    one = Counter()
    assert simulate([(one, one)], games=4).messages.tolist() == [2, 4, 6, 8]
    assert one.games == []


def test_an_agent_that_remembers_does_so_with_workers_and_after_a_crash(tmp_path, monkeypatch):
    options = {"pairs": [(Learner, Learner)], "games": 6, "out": tmp_path, "jobs": 2}
    with monkeypatch.context() as patch, pytest.raises(AgentError, match="game 3"):
        patch.setenv("CRASH", "1")
        simulate(**options)
    assert simulate(**options).messages.tolist() == [2, 4, 6, 8, 10, 12]


def test_a_subclass_of_a_bot_plays_as_the_bot_does():
    class Mine(ListenerBot):
        def act(self, observation):
            return super().act(observation)

    games = simulate([(Mine, Mine), "listener,listener"], games=20, regions=6)
    assert games.moves[:20].tolist() == games.moves[20:].tolist()


def test_the_callers_global_generators_are_left_alone():
    def draws():
        return random.random(), np.random.random()  # noqa: NPY002

    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    expected = draws()
    random.setstate(python)
    np.random.set_state(numpy)  # noqa: NPY002
    simulate([(Counter, "random")], games=2)
    assert draws() == expected


def test_what_cannot_be_copied_or_sent_is_refused_with_the_remedy():
    lock = threading.Lock()

    def make():
        agent = Fragile()
        agent.lock = lock
        return agent

    with pytest.raises(InputError, match="give its class, or a function"):
        simulate([(make(), "random")])
    with pytest.raises(InputError, match="cannot be sent to workers"):
        simulate([(make, "random")], jobs=2)
