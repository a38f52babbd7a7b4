"""A random seed's episodes, one after another: what the environments of one game share."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from cardsbot.agents import LiteralFilter
from cardsbot.agents.match import Match
from cardsbot.base.errors import InputError, one_of
from cardsbot.envs.partners import Partners, PicklesByValue, Pool
from cardsbot.envs.rendering import RenderTarget
from cardsbot.envs.spaces import ObservationFormat, critic_view
from cardsbot.game import Episode, Game, Observation, Record, deals
from cardsbot.game.rules import KEY


def keys_of(seed: int | None) -> tuple[int, ...]:
    """Return the keys of a seed's random streams, or for None those of a fresh seed."""
    return deals.seed_keys(secrets.randbits(63) if seed is None else seed)


def pin(game: Game, row: np.ndarray, options: Mapping[str, Any]) -> None:
    """Put the places that `reset`'s options give into a row of a table of deals."""
    count = len(game.deal_columns) - 2
    names = ("starts", "card" if count == 1 else "cards")
    pins = {one_of("reset option", key, names): value for key, value in options.items()}
    starts = _places("starts", pins.get("starts", row[:2]), 2, "two places, as in (0, 5)")
    cards = [pins["card"]] if "card" in pins else pins.get("cards", row[2:KEY])
    row[:KEY] = game.check_deal(starts + _places("cards", cards, count, f"{count} places"))


def _places(name: str, given: Any, count: int, wanted: str) -> list[int]:
    if not (isinstance(given, list | tuple | range | np.ndarray) and np.shape(given) == (count,)):
        raise InputError(f"{name} must be {wanted}, not {given!r}")
    return list(given)


class EpisodeRunner:
    """Plays episodes with learners in one seat or in both.

    A copy finishes the episode in progress as the original would, and then draws a fresh seed.
    Otherwise copies made for parallel training would all play the same deals.

    Args:
        game: What is played.
        seats: The learners' seats.
        partner: Who has the other seat, if there is one.
        form: What the learners' observations hold.
        mode: The render mode.

    Attributes:
        episode: The game in progress.
        partner: The name of this episode's partner.
    """

    def __init__(
        self,
        game: Game,
        seats: tuple[int, ...],
        partner: Partners | None,
        form: ObservationFormat,
        mode: str | None = None,
    ) -> None:
        self.game, self.seats, self.screen, self._form = game, seats, RenderTarget(mode), form
        self._filters = {seat: LiteralFilter(game.public) for seat in seats if form.belief}
        self._pool = None if len(seats) == 2 else Pool(game, partner)
        self._match = Match(game, [None, None])
        self.episode, self.partner, self._has_begun = self._match.episode, "", False
        self._keys: tuple[int, ...] = ()
        self._number = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_keys": ()}

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        """Begin the next episode, or the first of a seed."""
        keys, number = self._keys, self._number
        if seed is not None or not keys:
            keys, number = keys_of(seed), 0
        row = deals.random_deals(self.game, keys, 1, number)[0]
        if options:
            pin(self.game, row, options)
        self._keys, self._number, self._has_begun = keys, number + 1, True
        if pool := self._pool:
            drawn = int(pool.draw(row))
            self._match.seat(1 - self.seats[0], pool.agents[drawn])
            self.partner = pool.names[drawn]
        self._match.begin(row)
        self._follow()

    def step(self, action_0: object, action_1: object) -> float:
        """Play a turn, given the learners' actions, and return the reward."""
        if self.episode.over:
            raise ResetNeeded("no game is in progress; call reset() before step()")
        reward = self._match.step(action_0, action_1)
        if self._filters or self.screen.mode:
            self._follow()
        return reward

    def observe(self, seat: int) -> Observation:
        """Return a learner's observation, before any flattening."""
        observation = self.episode.observe(seat)
        if self._filters:
            observation["belief"] = self._filters[seat].belief.astype(np.float32)
        if not self._form.text:
            observation.pop("text", None)
        return observation

    def look(self, seat: int) -> tuple[Any, dict[str, Any]]:
        """Return a learner's observation and info."""
        mask = self.episode.action_mask(seat)
        return self._form.shape(self.observe(seat), mask), {"action_mask": mask}

    def state(self) -> np.ndarray:
        """Return what a centralised critic sees."""
        return critic_view(self.game, self._begun().state[None])[0]

    def render(self) -> Any:
        """Show the episode in the render mode."""
        return self.screen.show(self._begun())

    def _follow(self) -> None:
        episode = self.episode
        for seat, beliefs in self._filters.items():
            beliefs.follow(episode.actions[-1][seat] if episode.actions else 0, episode.state[seat])
        if self.screen.mode == "human":
            self.render()

    def _begun(self) -> Episode:
        if not self._has_begun:
            raise ResetNeeded("there is no game yet; call reset() first")
        return self.episode


class RunnerEnv(PicklesByValue):
    """The methods that an environment of one game at a time leaves to its `EpisodeRunner`."""

    _runner: EpisodeRunner

    def record(self) -> Record:
        """The episode so far."""
        return self._runner.episode.record()

    def render(self) -> Any:
        """Show the episode in the render mode."""
        return self._runner.render()

    def close(self) -> None:
        """Close any window."""
        self._runner.screen.close()
