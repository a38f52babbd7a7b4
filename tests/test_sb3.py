"""Stable-Baselines3 is no dependency, so these run only where it is installed."""

import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_equal

from cardsbot import simulate
from cardsbot.envs import CardsEnv

sb3 = pytest.importorskip("stable_baselines3")
SCRIPT = Path(__file__).parents[1] / "envs" / "train_sb3.py"


@pytest.mark.parametrize("task", ["Regions", "Squares", "Six"])
def test_the_checker_passes_and_ppo_trains_on_both_forms(task):
    from stable_baselines3.common.env_checker import check_env

    env = gymnasium.make(f"Cards{task}-v0", partner="random", belief=task != "Six")
    check_env(env)
    flat = gymnasium.wrappers.FlattenObservation(env)
    for policy, each in (("MultiInputPolicy", env), ("MlpPolicy", flat)):
        assert sb3.PPO(policy, each, n_steps=64, n_epochs=1).learn(64).num_timesteps == 64


@pytest.mark.parametrize(
    "options",
    [
        {"task": "regions", "belief": True, "max_moves": 4},
        {"task": "squares", "flat": True, "mask": True, "max_moves": 9},
        {"task": "regions", "talk": "open", "max_moves": 9},
        {"task": "six", "max_moves": 9},
    ],
)
def test_the_adapter_gives_the_episodes_of_a_dummy_vec_env(options):
    from stable_baselines3.common.vec_env import DummyVecEnv

    from cardsbot.envs.sb3 import SB3VecEnv

    ours = SB3VecEnv(3, partner="random", **options)
    theirs = DummyVecEnv([lambda: CardsEnv(partner="random", text=False, **options)] * 3)
    for envs in (ours, theirs):
        envs.seed(5)
    assert_equal(ours.reset(), dict(theirs.reset()))
    ended = 0
    for actions in np.random.default_rng(0).integers(ours.action_space.n, size=(120, 3)):
        *mine, infos = ours.step(actions)
        observations, rewards, dones, expected = theirs.step(actions)
        assert_equal(mine, [dict(observations), rewards, dones])
        assert_equal(ours.env_method("action_masks"), theirs.env_method("action_masks"))
        for slot in np.flatnonzero(dones):
            del expected[slot]["action_mask"]
            assert_equal(infos[slot], expected[slot])
            ended += 1
    assert ended >= 3


def test_the_adapter_pins_deals_and_tells_a_win_from_a_time_limit():
    from cardsbot.envs.sb3 import SB3VecEnv

    envs = SB3VecEnv(2, partner="listener", max_moves=1)
    envs.set_options([{"starts": (3, 3), "card": 3}, {"starts": (4, 4), "card": 9}])
    assert envs.reset()["place"].tolist() == [3, 4]
    _, rewards, dones, infos = envs.step(np.zeros(2, int))
    assert rewards.tolist() == [100, -1] and dones.all()
    assert [info["TimeLimit.truncated"] for info in infos] == [False, True]


def test_the_example_trains_and_then_plays(tmp_path, monkeypatch):
    pytest.importorskip("sb3_contrib")
    monkeypatch.chdir(tmp_path)
    script = runpy.run_path(str(SCRIPT))
    script["train"](1, script["WEIGHTS"])
    first, second = (simulate([(f"{SCRIPT}:Trained", "dialog")], games=3) for _ in range(2))
    assert first.equals(second) and first.moves.min() > 0
