"""The vector environment in Stable-Baselines3's interface, which differs from Gymnasium's.

Stable-Baselines3 is no dependency of cardsbot; importing this module needs it.
"""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from cardsbot.base.errors import InputError
from cardsbot.envs.vector import CardsVectorEnv
from cardsbot.game import Game

_PER_GAME_METHODS = ("action_masks", "state", "render")


class SB3VecEnv(VecEnv):
    """Many games in compiled code, with the episodes that a `DummyVecEnv` of `CardsEnv` gives.

    A game that ends is dealt again in the same step, and its info then has `terminal_observation`
    and `TimeLimit.truncated`. MaskablePPO finds the masks through `env_method`. Wrap this in
    `VecMonitor` to log returns and lengths.

    Args:
        num_envs: How many games. `seed(s)` gives them the seeds s, s + 1 and so on.
        task, options: As for `CardsVectorEnv`. Observations have no `text`, which no policy of
            Stable-Baselines3 can read.

    Attributes:
        vector_env: The `CardsVectorEnv` inside.

    Raises:
        InputError: As `CardsVectorEnv` does, or if `autoreset_mode` is given.
    """

    def __init__(self, num_envs: int, task: str | Game = "regions", **options: Any) -> None:
        if "autoreset_mode" in options:
            raise InputError("Stable-Baselines3 resets in the same step; leave autoreset_mode out")
        envs = self.vector_env = CardsVectorEnv(
            num_envs, task, autoreset_mode="same_step", **{"text": False, **options}
        )
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        """Deal every game, with any seeds and options given since the last reset."""
        seeds, options = self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        if not any(options):
            return self.vector_env.reset(seed=seeds)[0]
        for slot, pins in enumerate(options):
            alone = {**pins, "reset_mask": np.arange(self.num_envs) == slot}
            observations, _ = self.vector_env.reset(seed=seeds, options=alone)
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        """Keep an action for each game, for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        """Play a turn. Return the observations, the rewards, which games ended, and the infos."""
        observations, rewards, terminated, truncated, batch = self.vector_env.step(self._actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for slot in np.flatnonzero(dones).tolist():
            infos[slot]["terminal_observation"] = batch["final_obs"][slot]
            infos[slot]["TimeLimit.truncated"] = not terminated[slot]
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        """Close any window."""
        self.vector_env.close()

    def get_images(self) -> list[np.ndarray]:
        """Return each game's frame, if the render mode is "rgb_array"."""
        return list(self.vector_env.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute of `vector_env`, which the games share, once for each of them."""
        return [getattr(self.vector_env, attr_name)] * len(self._get_indices(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Raise `NotImplementedError`: compiled games have no attributes of their own."""
        raise NotImplementedError(f"cannot set {attr_name}; give options when making the games")

    def env_method(
        self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any
    ) -> list[Any]:
        """Return each game's `action_masks`, `state` or `render`; others raise `AttributeError`."""
        if method_name not in _PER_GAME_METHODS:
            raise AttributeError(
                f"the games have no method {method_name}; call {', '.join(_PER_GAME_METHODS)}"
            )
        results = getattr(self.vector_env, method_name)(*arguments, **keywords)
        return [results[slot] for slot in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Return False for each game, since no Gymnasium wrapper is around it."""
        return [False] * len(self._get_indices(indices))
