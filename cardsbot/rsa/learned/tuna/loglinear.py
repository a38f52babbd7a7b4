"""The log-linear speakers, and their training by gradient. For entity e and message m:

    S0(m | e) ∝ exp(weights · features(e, m))
    l1(e | m) ∝ s0(m | e), where s0 has the form of S0
    S1(m | e) ∝ l1(e | m) exp(-cost(m))

What does not depend on the entity cancels out of l1, so in S1 the features of the message alone,
and those of the context, the condition and the speaker, also make up the cost.
"""

import functools
import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy.optimize import minimize

from cardsbot.rsa import core
from cardsbot.rsa.learned.extra import jax, jnp
from cardsbot.rsa.learned.tuna.corpus import Scene, Trial
from cardsbot.rsa.learned.tuna.features import Encoded, Features

Weights = dict[str, np.ndarray]
BLOCKS = {
    "basic": ("cross",),
    "gen": ("form", "false"),
    "context": ("typed", "looks", "whole", "of_type", "of_message"),
    "condition": ("told",),
    "speaker": ("habit",),
}
PENALISED = {"cross_penalty": ("cross", "typed"), "speaker_penalty": ("habit",)}
"""The blocks whose many weights each see few trials. They have penalties of their own."""
_SPECIFIC = ("looks", "whole", "of_type")
"""These have a penalty of 2, and the rest of 1."""
_PAD = 32
_normalise = jax.custom_jvp(core.normalise, nondiff_argnums=(1,))


@_normalise.defjvp
def _normalise_tangent(axis: int, at: tuple, gradients: tuple) -> tuple[core.Array, core.Array]:
    """The closed form, which spares differentiating the search for each row's peak."""
    logs = core.normalise(at[0], axis)
    return logs, gradients[0] - (jnp.exp(logs) * gradients[0]).sum(axis, keepdims=True)


@functools.partial(jax.jit, static_argnames="pragmatic")
def _speaker(
    weights: Weights, scenes: Encoded, messages: np.ndarray, form: np.ndarray, pragmatic: bool
) -> core.Array:
    """`[n, m]`: the log probability of each message for the target."""
    seen = slice(None if pragmatic else 1)
    each = jnp.einsum("nea,ab,nkb->nek", scenes.has[:, seen], weights["cross"], scenes.names)
    each += weights["false"] * scenes.differs[:, seen]
    ease = jnp.where(scenes.possible, form @ weights["form"], -jnp.inf)
    fit = scenes.has[:, 0] @ weights["typed"] + (scenes.of_type * weights["of_type"]).sum(-1)
    fit += scenes.looks @ weights["looks"]
    context = fit @ messages.T + scenes.of_message @ weights["of_message"] + weights["whole"]
    context += (scenes.condition @ weights["told"] + scenes.speaker @ weights["habit"]) @ form.T
    scores = each @ messages.T + ease[:, None]
    if not pragmatic:
        return _normalise(scores[:, 0] + context, -1)
    s0 = _normalise(scores, -1)
    # This is `core.listen` with the entities left on their axis, which halves a gradient's time.
    l1 = _normalise(s0 + jnp.where(scenes.real, 0, -jnp.inf)[..., None], 1)
    return _normalise(l1[:, 0] + ease + context, -1)


@functools.partial(jax.jit, static_argnames="pragmatic")
@jax.value_and_grad
def _loss(
    weights: Weights, problem: tuple, said: np.ndarray, counted: np.ndarray, pragmatic: bool
) -> core.Array:
    chosen = _speaker(weights, *problem, pragmatic)[jnp.arange(len(said)), said]
    return -jnp.where(counted, chosen, 0).sum()


def _problem(features: Features, scenes: Sequence[Scene]) -> tuple[Encoded, np.ndarray, np.ndarray]:
    """Scenes are repeated up to a round number, so that folds of unequal size compile once."""
    padded = [*scenes, *[scenes[0]] * (-len(scenes) % _PAD)]
    return jax.device_put((features.encode(padded), features.messages, features.form))


def chances(
    features: Features, weights: Weights, scenes: Sequence[Scene], pragmatic: bool
) -> np.ndarray:
    """`[n, m]`: the probability of each of the features' messages for each scene's target."""
    logs = _speaker(weights, *_problem(features, scenes), pragmatic)
    return np.exp(np.asarray(logs, float))[: len(scenes)]


class Training:
    """Fits weights to some trials, or to a part of them, under Gaussian priors."""

    def __init__(self, trials: Sequence[Trial], sets: Collection[str], pragmatic: bool) -> None:
        self.features, self._pragmatic = Features(trials), pragmatic
        self._problem = _problem(self.features, [trial.scene for trial in trials])
        said = [self.features.index(trial.said) for trial in trials]
        self._said = np.pad(said, (0, -len(trials) % _PAD), constant_values=-1)
        self._shapes = {name: labels.shape for name, labels in self.features.labels.items()}
        used = [block for name in sets for block in BLOCKS[name]]
        self._blocks = np.repeat(list(self._shapes), list(map(math.prod, self._shapes.values())))
        self._free = np.isin(self._blocks, used)
        self.penalties = [name for name, blocks in PENALISED.items() if set(blocks) & set(used)]

    def fit(
        self,
        penalties: Mapping[str, float],
        part: np.ndarray | None = None,
        start: Weights | None = None,
    ) -> Weights:
        """Maximise the likelihood less half of each weight's square times its penalty."""
        counted = self._counted(part)
        spread = np.where(np.isin(self._blocks[self._free], _SPECIFIC), 2**-0.5, 1)
        for name, penalty in penalties.items():
            spread[np.isin(self._blocks[self._free], PENALISED[name])] = penalty**-0.5

        def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradients = self._loss(self._weights(x * spread), counted)
            return float(value) + x @ x / 2, self._flat(gradients) * spread + x

        options = {"maxiter": 150, "ftol": 1e-4}
        first = self._flat(start) / spread if start else np.zeros(len(spread))
        found = minimize(objective, first, jac=True, method="L-BFGS-B", options=options)
        return self._weights(found.x * spread)

    def loss(self, weights: Weights, part: np.ndarray) -> float:
        """Minus the log likelihood of some of the trials."""
        return float(self._loss(weights, self._counted(part))[0])

    def _loss(self, weights: Weights, counted: np.ndarray) -> tuple[core.Array, Weights]:
        return _loss(weights, self._problem, self._said, counted, pragmatic=self._pragmatic)

    def _counted(self, part: np.ndarray | None) -> np.ndarray:
        """A trial in which nothing true was said has no message to learn from."""
        chosen = True if part is None else np.pad(part, (0, len(self._said) - len(part)))
        return (self._said >= 0) & chosen

    def _flat(self, weights: Weights) -> np.ndarray:
        flat = np.concatenate([np.asarray(weights[name]).ravel() for name in self._shapes])
        return flat[self._free]

    def _weights(self, free: np.ndarray) -> Weights:
        flat = np.zeros(len(self._free), np.float32)
        flat[self._free] = free
        ends = np.cumsum([math.prod(shape) for shape in self._shapes.values()])
        parts = zip(self._shapes.items(), np.split(flat, ends[:-1]), strict=True)
        return {name: part.reshape(shape) for (name, shape), part in parts}
