"""What users' agents keep between games, and the replay check that guards split games."""

import multiprocessing
import random
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from cardsbot import AgentError, InputError, make_agent, measure_maxims, simulate
from cardsbot.agents import PolicyAgent, RandomBot, names
from cardsbot.base.plugins import pack, unpack
from cardsbot.sims import experiment, replay_check, workers
from cardsbot.sims.replay_check import SAMPLE, is_stored, priority, sample_of

FEW = {"games": 8, "max_moves": 1, "regions": 2}
AGENT = """
import utils

class Mine:
    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return utils.ACTION
"""


class Still:
    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return 0


class InTurn(workers.Workers):
    """Splits games among three sets of agents, as three processes would, without starting any."""

    split = True

    def map(self, pairing, job, chunks):
        copies = [pairing.fresh() for _ in range(3)]
        return (job(copies[index % 3], chunk) for index, chunk in enumerate(chunks))


@pytest.fixture
def split(monkeypatch):
    monkeypatch.setattr(workers, "_Local", lambda jobs: InTurn())


class Learner:
    """Counts where the card was in earlier games, and looks there first."""

    def __init__(self):
        self.counts = {}

    def reset(self, game, seat, rng):
        self.game = game
        self.todo = sorted(range(game.n_places), key=lambda place: -self.counts.get(place, 0))

    def act(self, seen):
        place = seen["place"]
        if seen["card_here"]:
            self.counts[place] = self.counts.get(place, 0) + 1
            return 0
        if place == self.todo[0]:
            self.todo.pop(0)
            return 0
        return self.game.toward(place, self.todo[0])


class Late(Still):
    """Speaks from its 70th game on."""

    games = 0

    def reset(self, game, seat, rng):
        self.games += 1
        self.action = game.say_card(0) if self.games >= 70 else 0

    def act(self, observation):
        return self.action


class Private(Still):
    def __init__(self):
        self.generator = np.random.default_rng()

    def act(self, observation):
        return int(self.generator.integers(9))


def test_a_learner_learns_in_one_process_and_is_not_split(split):
    options = {"games": 40, "regions": 6}
    declared = type("Learner", (Learner,), {"remembers": True})
    wiped = type("Learner", (Learner,), {"act": lambda self, seen: forgetful(self, seen)})

    def forgetful(agent, seen):
        agent.counts = {}
        return Learner.act(agent, seen)

    games = simulate([(Learner, Learner)], **options)
    assert games.equals(simulate([(declared, declared)], jobs=3, **options))
    assert not games.equals(simulate([(wiped, wiped)], **options))
    with pytest.raises(InputError, match=r"game \d+, turn \d+, seat \d.*remembers = True"):
        simulate([(Learner, Learner)], jobs=3, **options)


def test_a_private_generator_is_refused_only_where_games_are_split(split, tmp_path):
    options = {"pairs": [(Private, Private)], "games": 8, "regions": 2}
    assert len(simulate(**options, out=tmp_path)) == 8
    for more in ({"jobs": 3}, {"out": tmp_path}):
        with pytest.raises(InputError, match="from the rng that reset is given"):
            simulate(**options, **more)


def test_a_learner_whose_play_changes_late_is_played_in_order(split, capsys):
    options = {**FEW, "games": 100, "jobs": 3}
    assert simulate([(Late, Still)], **options).messages.tolist() == [0] * 69 + [1] * 31
    assert "games may change Late.games." in capsys.readouterr().err


class Scheduled(Late):
    def __init__(self):
        self.numbers = (number for number in range(1000))

    def reset(self, game, seat, rng):
        self.action = game.say_card(0) if next(self.numbers) >= 70 else 0


class Seldom(Late):
    """Counts one game in twenty."""

    def reset(self, game, seat, rng):
        self.games += rng.random() < 0.05
        self.action = game.say_card(0) if self.games >= 12 else 0


@pytest.mark.parametrize("agent", [Scheduled, Seldom])
def test_so_is_one_whose_state_is_hidden_or_seldom_changes(split, agent):
    options = {**FEW, "games": 400}
    games = simulate([(agent, Still)], **options)
    assert games.messages.any() and games.equals(simulate([(agent, Still)], jobs=3, **options))


def test_a_late_learner_resumes_as_if_it_had_not_stopped(tmp_path):
    class Crashing(Late):
        crash_at = 50

        def act(self, observation):
            return self.action // (self.games != self.crash_at)

    options = {"pairs": [(Crashing, Still)], **FEW, "games": 100, "out": tmp_path}
    with pytest.raises(AgentError, match="game 49"):
        simulate(**options)
    Crashing.crash_at = None
    for _ in range(2):
        assert simulate(**options).messages.tolist() == [0] * 69 + [1] * 31


def test_a_cache_or_a_counter_that_is_vouched_for_is_split(split, capsys):
    class Caching(Still):
        def __init__(self):
            self.cache = {}

        def act(self, observation):
            return self.cache.setdefault(observation["place"], 1)

    class Counting(Still):
        remembers, calls = False, 0

        def act(self, observation):
            self.calls += 1
            return 2

    pairs = [(Caching, Counting)]
    assert simulate(pairs, jobs=3, **FEW).equals(simulate(pairs, **FEW))
    assert "one process" not in capsys.readouterr().err


@pytest.mark.parametrize("seconds_here", [60, -1])
def test_a_difference_in_one_game_in_ten_is_caught_among_workers(split, monkeypatch, seconds_here):
    monkeypatch.setattr(replay_check, "_SECONDS_HERE", seconds_here)

    class Fickle(Still):
        remembers, made = False, 0

        def __init__(self):
            self.number = Fickle.made = Fickle.made + 1

        def reset(self, game, seat, rng):
            self.action = self.number if rng.random() < 0.1 else 0

        def act(self, observation):
            return self.action

    with pytest.raises(InputError, match="cannot be split"):
        simulate([(Fickle, Still)], games=500, max_moves=1, jobs=3)


@pytest.mark.parametrize("played", [1, 64, 65, 100, 1000, 4096, 1_000_000])
def test_any_run_of_games_has_a_sample_that_is_large_and_even(played):
    assert 0.9**SAMPLE < 0.01
    numbers = np.flatnonzero(is_stored(np.arange(played)))
    stored = numbers[priority(numbers).argsort()][:SAMPLE]
    for sample in (stored, sample_of(range(played))):
        assert len(set(sample)) == min(played, SAMPLE)
        assert played < 100 or np.histogram(sample, 10, (0, played))[0].min() >= 4


@pytest.mark.parametrize("where", ["module", "reset", "table", "brain"])
def test_an_agent_that_has_changed_does_not_get_the_old_ones_results(tmp_path, where):
    weights = tmp_path / "w.npy"

    class InReset(Still):
        def reset(self, game, seat, rng):
            self.rare, self.weight = rng.random() < 0.1, np.load(weights)[0]

        def act(self, observation):  # Neither action changes the outcome of such a short game.
            return self.weight if self.rare else 0

    class Table(Still):
        def __init__(self):
            self.q = {"s": int(np.load(weights)[0])}

        def act(self, observation):
            return self.q["s"]

    class Brain(RandomBot):
        def brain(self, game, slots):
            return super().brain(game, slots)._replace(n_actions=int(np.load(weights)[0]))

    module = PolicyAgent(lambda seen: int(np.load(weights)[0]))
    agent = {"module": module, "reset": InReset, "table": Table, "brain": Brain}[where]
    options = {"pairs": [(agent, "random")], **FEW, "games": 70, "out": tmp_path / "run"}
    np.save(weights, [1])
    pd.testing.assert_frame_equal(simulate(**options), simulate(**options))
    np.save(weights, [2])
    with pytest.raises(InputError, match=r"in game \d+, turn 0, seat 0 played .*--force"):
        simulate(**options)


def test_the_maxims_are_of_a_learners_own_games():
    [*_, both] = measure_maxims([(Late, Still)], **{**FEW, "games": 100}).itertuples()
    assert both.messages == 0.31
    assert np.isnan([both.saved, both.saved_game]).all()


def test_pytorch_is_seeded_on_every_device_and_put_back(monkeypatch):
    torch = Mock(cuda=SimpleNamespace(is_initialized=lambda: False))
    monkeypatch.setitem(sys.modules, "torch", torch)
    simulate([(Still, Still)], **FEW)
    assert len({call.args for call in torch.manual_seed.mock_calls}) == 1 + FEW["games"]
    torch.set_rng_state.assert_called_with(torch.get_rng_state())


def test_a_daemon_process_plays_by_itself(monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    with experiment.start_workers(2) as started:
        assert not started.split


def test_a_payload_has_no_path_of_one_system_and_no_copy_of_a_global_generator(tmp_path):
    payload = pack([tmp_path, random.choice, np.random.randint])
    assert b"PosixPath" not in payload and b"WindowsPath" not in payload
    path, choice, _ = unpack(payload)
    assert (path, choice.__self__) == (tmp_path, random.choice.__self__)


def test_a_registered_agent_takes_options_and_sweeps(monkeypatch):
    monkeypatch.setattr(names, "REGISTERED", {})
    names.register_agent("My-Talker", lambda talk=True: PolicyAgent(lambda seen: 3 * bool(talk)))
    games = simulate(["my-talker@talk=false,my-talker@talk=None", "my-talker,my-talker"], **FEW)
    assert games.messages.tolist() == [0] * 8 + [2] * 8
    with pytest.raises(InputError, match="is a built-in agent"):
        names.register_agent("Dialog", Still)


def test_each_way_of_giving_an_option_gives_the_same_value(cli, write):
    agent = "class F:\n  def __init__(s, v=0): print('v is', repr(v))\n  reset = act = lambda *_: 0"
    write("f.py", agent)
    write("e.toml", '[sweep]\n"f.py:F@v" = [false, "none", [1, 2]]')
    for options in (
        [f"--pair=f.py:F@v={value},random" for value in ("false", "NONE", "[1,2]")],
        ["--pair=f.py:F,random", "--sweep=f.py:F@v=false,none,[1,2]"],
        ["e.toml", "--pair=f.py:F,random"],
    ):
        error = cli("simulate", *options, "--games=1", "--regions=2")[2]
        assert error.splitlines() == ["v is False", "v is None", "v is [1, 2]"]


def test_an_agent_that_cannot_be_made_gets_one_line_below_its_own_traceback(cli, write):
    write("bad.py", "class Bad:\n    def __init__(self):\n        raise OSError('no weights')")
    status, _, error = cli("simulate", "--pair=bad.py:Bad,random")
    assert error.endswith("cardsbot: bad.py:Bad, as it was made: OSError: no weights\n")
    assert (status, error.count("  File "), "line 3, in __init__" in error) == (2, 1, True)


def test_an_action_may_be_another_librarys_number():
    jax = pytest.importorskip("jax")
    speech = jax.device_put(3)
    games = simulate([(PolicyAgent(lambda seen: speech),) * 2], games=1, max_moves=2, regions=2)
    assert games.messages[0] == 4


def test_an_agent_that_exits_has_failed(cli, write):
    with pytest.raises(AgentError, match=r"game 0: PolicyAgent in seat 0, turn 0: SystemExit$"):
        simulate([(PolicyAgent(lambda seen: sys.exit()), "random")], **FEW)
    write("script.py", "raise SystemExit")
    status, _, error = cli("check", "script.py:Mine")
    assert (status, "called exit" in error) == (2, True)


def test_an_agent_never_gets_another_agents_module_of_the_same_name(write, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for student, action in zip("abc", (1, 1, 2), strict=True):
        (tmp_path / student).mkdir()
        write(f"{student}/agent.py", AGENT)
        write(f"{student}/utils.py", "from my_choice import ACTION")
        write(f"{student}/my_choice.py", f"ACTION = {action}")
    try:
        assert [make_agent(f"{tmp_path}/{each}/agent.py:Mine").act({}) for each in "ab"] == [1, 1]
        with pytest.raises(InputError, match=r"imports my_choice, but would get .*a.my_choice"):
            make_agent(f"{tmp_path}/c/agent.py:Mine")
    finally:
        del sys.modules["utils"], sys.modules["my_choice"]
