"""The models by name, each trained with settings that its own training trials choose."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, one_of
from cardsbot.rsa.learned.tuna import loglinear
from cardsbot.rsa.learned.tuna.corpus import Scene, Trial, draw_folds
from cardsbot.rsa.learned.tuna.features import Features
from cardsbot.rsa.learned.tuna.messages import Message, best_in_expectation, spell
from cardsbot.rsa.learned.tuna.plain import PlainSpeaker, fit_plain

DEFAULT, INNER_FOLDS = "S1 context/both", 3
_PENALTIES = 4.0 ** np.arange(-1, 5)


class Model(NamedTuple):
    """With no feature sets, plain RSA. `bonus` is what an exact match adds to the Dice of a
    message in expectation; without one, the model says its likeliest message."""

    pragmatic: bool
    sets: tuple[str, ...] = ()
    bonus: float | None = None


_CONTEXT = ("basic", "gen", "context")
MODELS = {
    "RSA s0": Model(False),
    "RSA s1": Model(True),
    **{
        f"S{level} {'+'.join(sets)}": Model(bool(level), sets)
        for level in (0, 1)
        for sets in [("basic",), ("gen",), ("basic", "gen")]
    },
    "S0 context": Model(False, _CONTEXT),
    "S1 context": Model(True, _CONTEXT),
    "S1 context/dice": Model(True, _CONTEXT, 0),
    "S1 context/both": Model(True, _CONTEXT, 1),
    "S1 condition/both": Model(True, (*_CONTEXT, "condition"), 1),
    "S1 speaker/both": Model(True, (*_CONTEXT, "condition", "speaker"), 1),
}


def model_name(name: str) -> str:
    """The key of `MODELS` that a name gives, in any letter case."""
    names = {each.lower(): each for each in MODELS}
    return names[one_of("model", name, names)]


class LearnedSpeaker(NamedTuple):
    """A trained S0 or S1."""

    model: Model
    features: Features
    blocks: loglinear.Weights
    settings: dict[str, float]

    def predict(self, scenes: Sequence[Scene]) -> list[Message]:
        """For each scene, the types of the target's attributes to name."""
        messages, bonus = self.features.messages, self.model.bonus
        chances = loglinear.chances(self.features, self.blocks, scenes, self.model.pragmatic)
        best = chances.argmax(1) if bonus is None else best_in_expectation(chances, messages, bonus)
        return [
            spell(self.features.types, messages[m]) if row.any() else ()
            for m, row in zip(best, chances, strict=True)
        ]

    def weights(self) -> dict[str, float]:
        """Each feature's weight, but for those that are 0."""
        return {
            str(label): float(weight)
            for name, labels in self.features.labels.items()
            for label, weight in zip(labels.flat, self.blocks[name].flat, strict=True)
            if weight
        }


def fit(
    trials: Sequence[Trial], model: str = DEFAULT, seed: int = 0
) -> LearnedSpeaker | PlainSpeaker:
    """Train a speaker, whose `predict(scenes)` gives the attributes to name in each scene.

    A model's name gives its features:

    - `basic`: an attribute of the entity with an attribute of the message.
    - `gen`: the message's types, their pairs, one present with another absent, its length, and how
      many of its attributes are false of the entity.
    - `context`: both of those; what each type and the whole message rule out among the distractors;
      the target with each type; and the message as a whole.
    - `condition`: all of those, and the speaker's instruction with each feature of the message
      alone.
    - `speaker`: all of those, and who is speaking (s101 of trial s101t2) with the same features.

    Training is by L-BFGS under Gaussian priors. Three inner folds choose the penalties on the many
    sparse weights by likelihood, and exact matches choose plain RSA's cost. The other penalties are
    fixed.

    Args:
        trials: Those of one domain.
        model: A key of `MODELS`.
        seed: Fixes the inner folds that choose the penalties, and any breaking of ties.

    Raises:
        InputError: The model is unknown, or the trials are too few.
    """
    chosen = MODELS[model_name(model)]
    if len(trials) < INNER_FOLDS:
        raise InputError(f"training needs {INNER_FOLDS} trials or more, not {len(trials)}")
    if not chosen.sets:
        return fit_plain(trials, chosen.pragmatic, seed)
    training = loglinear.Training(trials, chosen.sets, chosen.pragmatic)
    penalties = _choose_penalties(training, np.array(draw_folds(trials, INNER_FOLDS, seed)))
    return LearnedSpeaker(chosen, training.features, training.fit(penalties), penalties)


def _choose_penalties(training: loglinear.Training, folds: np.ndarray) -> dict[str, float]:
    """Step each penalty up or down for as long as the held-out likelihood rises."""
    if not training.penalties:
        return {}
    latest: dict[int, loglinear.Weights] = {}

    @functools.cache
    def loss(*steps: int) -> float:
        penalties = dict(zip(training.penalties, _PENALTIES[list(steps)], strict=True))
        for fold in range(INNER_FOLDS):
            latest[fold] = training.fit(penalties, folds != fold, latest.get(fold))
        return sum(training.loss(weights, folds == fold) for fold, weights in latest.items())

    steps = [len(_PENALTIES) // 2] * len(training.penalties)
    for which in range(len(steps)):
        for direction in (1, -1):
            while 0 <= steps[which] + direction < len(_PENALTIES):
                tried = [step + direction * (i == which) for i, step in enumerate(steps)]
                if loss(*tried) >= loss(*steps):
                    break
                steps = tried
    return dict(zip(training.penalties, _PENALTIES[steps].tolist(), strict=True))
