"""Two learners, in PettingZoo's interfaces."""

import copy
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import OrderEnforcingWrapper
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from cardsbot.base.errors import InputError
from cardsbot.envs.rendering import METADATA
from cardsbot.envs.runner import EpisodeRunner, RunnerEnv
from cardsbot.envs.spaces import ObservationFormat, state_space
from cardsbot.game import Action, Game, make_game

PLAYERS = ("player_0", "player_1")
Looks = tuple[dict[str, Any], dict[str, dict[str, Any]]]


class CardsParallelEnv(RunnerEnv, ParallelEnv):
    """`player_0` and `player_1` act at once and share the reward. All else is as in `CardsEnv`."""

    metadata = {**METADATA, "name": "cards_v0"}  # noqa: RUF012

    def __init__(
        self,
        task: str | Game = "regions",
        *,
        belief: bool = False,
        text: bool = True,
        flat: bool = False,
        mask: bool = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        game = make_game(task, **options)
        form = ObservationFormat(game, belief, text, flat, mask)
        self._runner = EpisodeRunner(game, (0, 1), None, form, render_mode)
        self.game, self.render_mode = game.public, self._runner.screen.mode
        self.possible_agents = list(PLAYERS)
        self.agents: list[str] = []
        self.action_spaces = {name: gymnasium.spaces.Discrete(game.n_actions) for name in PLAYERS}
        self.observation_spaces = {name: copy.deepcopy(form.space) for name in PLAYERS}
        self.state_space = state_space(game)

    @property
    def action_names(self) -> tuple[str, ...]:
        """Each action in words."""
        return self.game.action_names

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Looks:
        # PettingZoo's checkers pass {"options": 1}, which must not be taken for a typing error.
        self._runner.reset(seed, {k: v for k, v in (options or {}).items() if k != "options"})
        self.agents = list(PLAYERS)
        return self._look()

    def step(self, actions: Mapping[str, Action]) -> tuple[dict[str, Any], ...]:
        if self.agents and actions.keys() != set(PLAYERS):
            raise InputError(f"give an action for each of {PLAYERS}, not for {tuple(actions)}")
        reward = self._runner.step(*map(actions.get, PLAYERS))
        shared = (
            dict.fromkeys(PLAYERS, each) for each in (reward, *self._runner.episode.endings())
        )
        observations, infos = self._look()
        if self._runner.episode.over:
            self.agents = []
        return observations, *shared, infos

    def state(self) -> np.ndarray:
        """Return the whole state for a centralised critic, as `CardsEnv.state` does."""
        return self._runner.state()

    def _look(self) -> Looks:
        (seen_0, info_0), (seen_1, info_1) = self._runner.look(0), self._runner.look(1)
        first, second = PLAYERS
        return {first: seen_0, second: seen_1}, {first: info_0, second: info_1}


parallel_env = CardsParallelEnv


class _Checked(OrderEnforcingWrapper):
    """The converter would keep an illegal action, and blame the next player for it ever after."""

    def step(self, action: Any) -> None:
        both: Any = self.unwrapped
        super().step(both.game.check_action_or_text(action) if both.agents else action)

    def __str__(self) -> str:
        return str(self.env)


def env(task: str | Game = "regions", **options: Any) -> AECEnv:
    """`parallel_env` in the AEC interface. The turn is played once both have chosen."""
    return _Checked(parallel_to_aec_wrapper(parallel_env(task, **options)))
