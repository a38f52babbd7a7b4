"""Vector environments: many episodes stepped at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces as gym_spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cardsbot.base.errors import InputError, one_of, whole_number
from cardsbot.envs.batches import make_batch
from cardsbot.envs.partners import Partners, PicklesByValue
from cardsbot.envs.rendering import METADATA, RenderTarget
from cardsbot.envs.spaces import ObservationFormat, critic_view, state_space
from cardsbot.game import Game, make_game
from cardsbot.game.rules import DEALER, LOSING, OUT_OF_TIME, STATUS, TURNS, WINNING

MAX_ENVS = 131_072
_MODES = {mode.value.lower(): mode for mode in AutoresetMode}


class CardsVectorEnv(PicklesByValue, VectorEnv):
    """Many of `CardsEnv`, with the episodes that Gymnasium's `SyncVectorEnv` would give.

    `gymnasium.make_vec` gives this class, unless `vectorization_mode` is "sync" or "async". It
    refuses `wrappers=` and `vector_kwargs=` here. So `autoreset_mode` is a plain keyword, and
    wrappers come from `gymnasium.wrappers.vector`, where those that change observations refuse
    "same_step". `reset` takes the option `reset_mask`.

    The games are stepped in compiled code, and so is a compiled partner. Any other partner gets an
    instance for each game, and runs at Python's speed. So does a task in plain Python, and so does
    open talk if observations have `text` or the partner reads it, as DialogBot does.

    Args:
        num_envs: How many, up to 131,072. `reset(seed=s)` gives them the seeds s, s + 1 and so on.
        autoreset_mode: An `AutoresetMode`, or "next_step", "same_step" or "disabled".
        max_episode_steps: Truncates as Gymnasium's `TimeLimit` does.
        render_mode: "ansi" or "rgb_array", for a frame of each; or "human", to watch the first.
        disable_env_checker: Taken as `gymnasium.make` takes it. No checker runs here.
        task, partner, seat, belief, text, flat, mask, options: As for `CardsEnv`.

    Raises:
        InputError: As `CardsEnv` does.
    """

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _both = False

    def __init__(
        self,
        num_envs: int = 1,
        task: str | Game = "regions",
        partner: Partners | None = None,
        seat: int = 0,
        *,
        belief: bool = False,
        text: bool = True,
        flat: bool = False,
        mask: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        disable_env_checker: bool | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        mode = str(getattr(autoreset_mode, "value", autoreset_mode)).replace("_", "")
        self.autoreset_mode = _MODES[one_of("autoreset mode", mode, _MODES)]
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self._limit = None
        if max_episode_steps not in (None, -1):
            self._limit = whole_number("max_episode_steps", max_episode_steps, 1)
        self._screen = RenderTarget(render_mode)
        self.render_mode = self._screen.mode
        game = make_game(task, **options)
        self._seats = (0, 1) if self._both else (whole_number("the seat", seat, 0, 1),)
        self.game, self._form = game.public, ObservationFormat(game, belief, text, flat, mask)
        shown = {None: 0, "human": 1}.get(self.render_mode, self.num_envs)
        self._batch = make_batch(game, self.num_envs, self._seats, partner, self._form, shown)

        seen, action = self._form.space, gym_spaces.Discrete(game.n_actions)
        self.single_observation_space = batch_space(seen, 2) if self._both else seen
        self.single_action_space = batch_space(action, 2) if self._both else action
        self.single_state_space = state_space(game)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._all = np.arange(self.num_envs)
        self._begun, self._ended = np.zeros((2, self.num_envs), bool)

    @property
    def state_space(self) -> gym_spaces.Space:
        """The space of `state()`."""
        return batch_space(self.single_state_space, self.num_envs)

    @property
    def action_names(self) -> tuple[str, ...]:
        """Each action in words."""
        return self.game.action_names

    @property
    def partners(self) -> list[str]:
        """The name of each episode's partner, for logs. The learner is not told."""
        return self._batch.partners

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        pins = dict(options or {})
        chosen = np.asarray(pins.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask must be an array of {self.num_envs} booleans")
        at, seeds = np.flatnonzero(chosen), self._seeds(seed)
        self._batch.deal(at, seeds, pins)
        self._begun[at], self._ended[at] = True, False
        super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        self._watch()
        return self._look(chosen)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict]:
        batch, mode, waiting = self._batch, self.autoreset_mode, np.flatnonzero(self._ended)
        if not self._begun.all() or (len(waiting) and mode is AutoresetMode.DISABLED):
            raise ResetNeeded("some environments have no game in progress; reset() them first")
        playing = np.flatnonzero(~self._ended) if len(waiting) else self._all
        rewards = batch.step(self._checked(actions).reshape(self.num_envs, -1), playing)
        if len(waiting):
            batch.deal(waiting)
        dealer = batch.states[:, DEALER]
        status = dealer[:, STATUS].copy()
        terminated, truncated = (status == WINNING) | (status == LOSING), status == OUT_OF_TIME
        if self._limit:
            truncated |= dealer[:, TURNS] >= self._limit
        self._ended, final = terminated | truncated, {}
        if mode is AutoresetMode.SAME_STEP and self._ended.any():
            final = self._final()
            batch.deal(np.flatnonzero(self._ended))
            self._ended[:] = False
        self._watch()
        observations, infos = self._look()
        return observations, rewards, terminated, truncated, infos | final

    def action_masks(self) -> np.ndarray:
        """The latest `action_mask`s as booleans."""
        masks = self._batch.masks().astype(bool)
        return masks if self._both else masks[:, 0]

    def state(self) -> np.ndarray:
        """Return `CardsEnv.state` of each game, for a centralised critic."""
        return critic_view(self._batch.game, self._batch.states)

    def render(self) -> Any:
        if not self._begun.all():
            raise ResetNeeded("there are no games yet; call reset() first")
        return tuple(map(self._screen.show, self._batch.shown)) or None

    def close_extras(self, **_: Any) -> None:
        self._screen.close()

    def _watch(self) -> None:
        if self.render_mode == "human" and self._begun[0]:
            self._screen.show(self._batch.shown[0])

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:
            return range(first := whole_number("the seed", seed, 0), first + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"give one seed, or {self.num_envs}, not {len(seed)}")
        return seed

    def _checked(self, actions: Any) -> np.ndarray:
        given, shape, count = np.asarray(actions), self.action_space.shape, self.game.n_actions
        if self.game.talk == "open" and given.dtype.kind in "UO" and given.shape == shape:
            if not self._batch.takes_text:
                raise InputError("to say a text, make the environments with text=True")
            check = np.vectorize(self.game.check_action_or_text, otypes=[object])
            return check(np.array(actions, object))
        if given.shape != shape or given.dtype.kind not in "iu":
            raise InputError(
                f"actions must be whole numbers in an array of shape {shape}, "
                f"not {given.dtype} of shape {given.shape}"
            )
        if given.min() < 0 or given.max() >= count:
            where = tuple(np.argwhere((given < 0) | (given >= count))[0])
            raise InputError(
                f"environment {where[0]}: an action must be from 0 to {count - 1}, "
                f"not {given[where]}"
            )
        return given

    def _look(self, chosen: np.ndarray | None = None) -> tuple[Any, dict[str, Any]]:
        """Every game's observation, and the infos of those that are chosen: by default, all."""
        fields, masks = self._batch.observe(self._seats[0]), self._batch.masks()
        if self._both:
            second = self._batch.observe(1)
            fields = {name: _by_seat(first, second[name]) for name, first in fields.items()}
        else:
            masks = masks[:, 0]
        observations = self._form.shape(fields, masks)
        if chosen is None:
            chosen = np.ones(self.num_envs, bool)
        else:
            masks[~chosen] = 0
        return observations, {"action_mask": masks, "_action_mask": chosen.copy()}

    def _final(self) -> dict[str, Any]:
        """The last observations and infos of the games that have just ended."""
        (observations, infos), last = self._look(self._ended), np.full(self.num_envs, None, object)
        for slot in np.flatnonzero(self._ended).tolist():
            last[slot] = _pick(observations, slot)
        ended = self._ended.copy()
        return {
            "final_obs": last,
            "_final_obs": ended,
            "final_info": infos,
            "_final_info": ended.copy(),
        }


def _by_seat(first: Any, second: Any) -> Any:
    if isinstance(first, tuple):  # Texts.
        return tuple(zip(first, second, strict=True))
    return np.stack([first, second], axis=1)


def _pick(observations: Any, slot: int) -> Any:
    """One environment's observation, as a single environment gives it."""
    if isinstance(observations, dict):
        return {name: _pick(field, slot) for name, field in observations.items()}
    if isinstance(observations, tuple):
        return observations[slot]
    return observations.item(slot) if observations.ndim == 1 else observations[slot].copy()


class CardsParallelVectorEnv(CardsVectorEnv):
    """Many games of two learners. Actions, observations and masks have a second axis, the seat.

    The reward and the flags are shared, so each has one entry for a game. The arguments are those
    of `CardsVectorEnv`, without `partner` and `seat`.
    """

    _both = True

    def __init__(self, num_envs: int = 1, task: str | Game = "regions", **options: Any) -> None:
        if {"partner", "seat"} & options.keys():
            raise InputError("learners hold both seats here; leave partner and seat out")
        super().__init__(num_envs, task, **options)


parallel_vector_env = CardsParallelVectorEnv
