"""One learner, with its partner inside the environment."""

from typing import Any

import gymnasium
import numpy as np

from cardsbot.base.errors import whole_number
from cardsbot.envs.partners import Partners
from cardsbot.envs.rendering import METADATA
from cardsbot.envs.runner import EpisodeRunner, RunnerEnv
from cardsbot.envs.spaces import ObservationFormat, state_space
from cardsbot.game import Action, Game, make_game


class CardsEnv(RunnerEnv, gymnasium.Env):
    """Find the card, and be there together with a partner whom you cannot see.

    What follows is for regions and squares. The six-card task has its own actions, observations
    and rewards, and pins `cards`.

    Actions: `Discrete(1 + K + 2M)`. 0 searches or stays, 1 to K move, the next M say "the card is
    at m" and the last M say "I am at m". The helpers of `game` build them, and `action_names`
    names them. With `talk="open"` there are more messages, and `step` also takes a string to say.

    Observations: a `Dict` of `Discrete` spaces: `card_here`, `heard`, `place` and `turn`. Open
    talk adds the partner's `text`. The keys are sorted, so every way of flattening gives one order.

    Start: after `reset(seed=s)`, the episodes have the deals of games 0, 1, 2 and so on of
    `simulate` with seed s. The seed also fixes the partner, its random choices and the channel's
    noise, but not `action_space.sample()`. `options={"starts": (a, b), "card": c}` pins either or
    both; a is seat 0's place. On a board in separate parts, give both.

    Rewards: +100 on the winning turn, and -1 on every other, less the cost of both players'
    messages.

    Termination: both players have found the card and are at its place, on the last turn too.

    Truncation: `max_moves` turns have passed without that, or a lower `max_episode_steps`.

    Info: `action_mask`, which is 0 for the moves that would have no effect. Searching or staying
    is always 1.

    Copies: a copy or a pickle finishes the game in progress as the original would, so it knows
    where the card is. Then it draws a fresh seed, unless `reset` gives one, so that parallel
    workers play different deals. `deepcopy` shares the partner's policy, while a pickle holds it.
    Pickles are for passing between your own processes, and do not outlast an upgrade.

    After `gymnasium.make`, the attributes and the further methods are those of `env.unwrapped`.
    `partner`, `state`, `record` and `render` show what the learner must not see.

    Args:
        task: As for `make_game`. It may be a `Game`.
        partner: Anything that `make_agent` takes; or a list of such, or a mapping from them to
            weights, from which one is drawn for each episode. By default `dialog`.
        seat: The learner's seat, 0 or 1.
        belief: Whether observations also have `belief`, a `float32` array by place from a
            `LiteralFilter`. It is not for the six-card task.
        text: Whether observations in open talk have `text`. A learner needs only `heard`.
        flat: Whether an observation is one `float32` vector, in the order that
            `gymnasium.spaces.flatten` gives. It has no text.
        mask: Whether to wrap each one as `{"observation": ..., "action_mask": ...}`.
        render_mode: "ansi"; or "human" or "rgb_array", which draw as the viewer does.
        options: The other arguments of `make_game`, such as `board`, `max_moves` and `noise`.

    Attributes:
        game: The `Game`, as agents are given it.
        state_space: The space of `state()`.

    Raises:
        InputError: If an argument is not valid. `step` raises it for an action that the game does
            not have, and then changes nothing.
    """

    metadata = METADATA

    def __init__(
        self,
        task: str | Game = "regions",
        partner: Partners | None = None,
        seat: int = 0,
        *,
        belief: bool = False,
        text: bool = True,
        flat: bool = False,
        mask: bool = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        game, self.seat = make_game(task, **options), whole_number("the seat", seat, 0, 1)
        form = ObservationFormat(game, belief, text, flat, mask)
        self._runner = EpisodeRunner(game, (self.seat,), partner, form, render_mode)
        self.game, self.render_mode = game.public, self._runner.screen.mode
        self.action_space = gymnasium.spaces.Discrete(game.n_actions)
        self.observation_space = form.space
        self.state_space = state_space(game)

    @property
    def action_names(self) -> tuple[str, ...]:
        """Each action in words."""
        return self.game.action_names

    @property
    def partner(self) -> str:
        """The name of this episode's partner, for logs. The learner is not told."""
        return self._runner.partner

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._runner.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._runner.look(self.seat)

    def step(self, action: Action) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        runner = self._runner
        reward = runner.step(action, action)
        observation, info = runner.look(self.seat)
        return observation, reward, *runner.episode.endings(), info

    def action_masks(self) -> np.ndarray:
        """The latest `action_mask` as booleans, under the name that MaskablePPO looks for."""
        return self._runner.episode.action_mask(self.seat).astype(bool)

    def state(self) -> np.ndarray:
        """Return the whole state for a centralised critic, as `float32` numbers from 0 to 1.

        It has seat 0's observation and then seat 1's. Each field is one-hot, but for `turn` and
        `moves_left`, which are shares of their limits. Then come the card's place, one-hot, and
        whether each seat has found it. In the six-card task they are each card's row and column,
        and whether a run can be gathered. The partner's beliefs are not in it.
        """
        return self._runner.state()
