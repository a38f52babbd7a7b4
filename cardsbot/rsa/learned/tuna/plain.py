"""The baseline: RSA with the true lexicon and nothing learned but a cost.

A message is a set of the target's attributes, and is true of the entities that have them all. A
null message, true of everything, lets every entity be described; it is never the prediction.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cardsbot.rsa import core
from cardsbot.rsa.learned.tuna.corpus import Scene, Trial
from cardsbot.rsa.learned.tuna.messages import Message, differences, spell, subsets

COSTS = (-0.5, 0.0, 0.5)
"""The costs of an attribute to choose from. Only their sign matters to s0."""


class PlainSpeaker(NamedTuple):
    """s0, or s1 if `pragmatic`. It breaks ties at random."""

    pragmatic: bool
    cost: float
    seed: int

    @property
    def settings(self) -> dict[str, float]:
        return {"cost": self.cost}

    def weights(self) -> dict[str, float]:
        return {}

    def predict(self, scenes: Sequence[Scene]) -> list[Message]:
        uniforms = np.random.default_rng(self.seed).random(len(scenes))
        return [self._choose(scene, draw) for scene, draw in zip(scenes, uniforms, strict=True)]

    def _choose(self, scene: Scene, draw: float) -> Message:
        types = sorted(scene.target)
        differs = tuple(map(tuple, differences(scene, types).tolist()))
        best = _best(differs, self.pragmatic, self.cost)
        return spell(types, subsets(len(types))[best[int(draw * len(best))]])


@functools.lru_cache(4096)
def _best(differs: tuple[tuple[float, ...], ...], pragmatic: bool, cost: float) -> np.ndarray:
    """The rows of `subsets` that tie for likeliest. Every fold asks about the same scenes."""
    messages = np.pad(subsets(len(differs[0])), [(0, 1), (0, 0)])
    costs = cost * messages.sum(axis=1, dtype=float)
    speaker = core.speak(np.where(np.array(differs) @ messages.T, -np.inf, 0).T, costs)
    if pragmatic:
        speaker = core.speak(core.listen(speaker), costs)
    return np.flatnonzero(core.choose(speaker[0, :-1], np.inf) > -np.inf).astype(np.int16)


def fit_plain(trials: Sequence[Trial], pragmatic: bool, seed: int) -> PlainSpeaker:
    """The speaker whose cost gives the most exact matches on some trials, as in the paper."""

    def score(speaker: PlainSpeaker) -> float:
        predicted = speaker.predict([trial.scene for trial in trials])
        return sum(m == trial.said for m, trial in zip(predicted, trials, strict=True))

    return max((PlainSpeaker(pragmatic, cost, seed) for cost in COSTS), key=score)
