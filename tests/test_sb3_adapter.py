"""The adapter's own logic, on a stand-in for the base class of Stable-Baselines3.

These run without the library, so they do not show that it accepts the adapter. test_sb3.py does.
"""

import importlib.util
import runpy
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_equal

from cardsbot import InputError
from cardsbot.envs import CardsEnv


class StandIn:
    """What the adapter uses of `VecEnv`. Its `seed` and `set_options` only fill these lists."""

    def __init__(self, num_envs, observation_space, action_space):
        self.num_envs, self.action_space = num_envs, action_space
        self._reset_seeds()
        self._reset_options()

    def _reset_seeds(self):
        self._seeds = [None] * self.num_envs

    def _reset_options(self):
        self._options = [{}] * self.num_envs

    def _get_indices(self, indices):
        return range(self.num_envs) if indices is None else indices


@pytest.fixture
def adapter(monkeypatch):
    library = SimpleNamespace(VecEnv=StandIn, VecEnvIndices=object)
    for name in ("vec_env", "vec_env.base_vec_env"):
        monkeypatch.setitem(sys.modules, f"stable_baselines3.common.{name}", library)
    return runpy.run_path(importlib.util.find_spec("cardsbot.envs.sb3").origin)["SB3VecEnv"]


def test_the_episodes_are_those_of_single_environments(adapter):
    options = {"partner": "random", "belief": True, "flat": True, "max_moves": 5}
    envs, singles = adapter(3, **options), [CardsEnv(**options) for _ in range(3)]
    envs._seeds, ended = [5, 6, 7], 0
    assert_equal(envs.reset(), [env.reset(seed=5 + k)[0] for k, env in enumerate(singles)])
    for actions in np.random.default_rng(0).integers(envs.action_space.n, size=(20, 3)):
        envs.step_async(actions)
        for env, action, *got in zip(singles, actions, *envs.step_wait(), strict=True):
            seen, reward, won, late, _ = env.step(action)
            info = {"terminal_observation": seen, "TimeLimit.truncated": late}
            if won or late:
                assert_equal(got, [env.reset()[0], reward, True, info])
                ended += 1
            else:
                assert_equal(got, [seen, reward, False, {}])
        assert_equal(envs.env_method("action_masks", indices=[2]), [singles[2].action_masks()])
    assert ended >= 12


def test_pinned_deals_and_a_win_on_the_last_turn(adapter):
    envs = adapter(2, partner="listener", max_moves=1)
    envs._options = [{"starts": (3, 3), "card": 3}, {"starts": (4, 4), "card": 9}]
    assert envs.reset()["place"].tolist() == [3, 4]
    assert not any(envs._options)
    envs.step_async(np.zeros(2, int))
    _, rewards, dones, infos = envs.step_wait()
    assert rewards.tolist() == [100, -1] and dones.all()
    assert [info["TimeLimit.truncated"] for info in infos] == [False, True]


def test_what_the_adapter_cannot_do_is_refused(adapter):
    with pytest.raises(InputError, match="autoreset_mode"):
        adapter(2, autoreset_mode="next_step")
    with pytest.raises(AttributeError, match="no method record"):
        adapter(2, partner="random").env_method("record")
