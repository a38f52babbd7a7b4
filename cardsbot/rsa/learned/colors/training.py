"""Training: pairs of literal networks, then the settings of the listeners built on them.

The first pair never sees some of the games, which then choose the settings. The others see all.
"""

import dataclasses
import functools
import hashlib
import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.rsa import core
from cardsbot.rsa.learned.colors.batches import SLOTS, Text, arrange, pack
from cardsbot.rsa.learned.colors.corpus import Round
from cardsbot.rsa.learned.colors.model import ColorModel
from cardsbot.rsa.learned.colors.networks import Listener, Speaker
from cardsbot.rsa.learned.colors.pragmatics import Settings, choose_settings
from cardsbot.rsa.learned.colors.space import features
from cardsbot.rsa.learned.colors.words import END, UNKNOWN, Utterances, Vocabulary
from cardsbot.rsa.learned.extra import jax, optax

MEMBERS, MOST_MEMBERS, HELD_OUT = 4, 32, 0.2
CONTRAST = 4.0
"""The speaker maximises log S0(words | target) plus this times log L1(target | words)."""


class TrainingConfig(NamedTuple):
    epochs: int
    rate: float
    decay: float
    hidden: float  # The share of tokens that are shown as UNKNOWN.
    jitter: float  # The standard deviation of the noise in hue and saturation.
    work: int  # How long an epoch takes, to show progress by.


CONFIGS = {
    Listener: TrainingConfig(8, 6e-3, 0.2, 0.2, 3, 1),
    Speaker: TrainingConfig(16, 8e-3, 0.3, 0.08, 2, 2),
}
_LEAST_STEPS = 40
_DIRECTION = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.98))


class _Batch(NamedTuple):
    text: Text
    shown: np.ndarray
    colors: tuple[np.ndarray, np.ndarray]
    target: np.ndarray  # [slot, 3], one-hot; all 0 in a slot that only pads.


def _loss(network: Listener | Speaker, batch: _Batch, key: core.Array) -> core.Array:
    seen = network.encoder(*batch.colors)
    if isinstance(network, Listener):
        logs = core.normalise(network.match(network.read(batch.text, batch.shown, key), seen))
    else:
        s0 = network.score(batch.text, batch.shown, seen, key)
        logs = s0 + CONTRAST * core.listen(s0[..., None])[:, 0]
    return -(logs * batch.target).sum() / SLOTS


@functools.partial(jax.jit, donate_argnums=(0, 1))
def _step(network: Any, state: Any, batch: _Batch, draw: int, rate: float) -> tuple[Any, Any]:
    gradients = jax.grad(_loss)(network, batch, jax.random.key(draw, impl="rbg"))
    direction, state = _DIRECTION.update(gradients, state)
    decay = CONFIGS[type(network)].decay

    def moved(weights: core.Array, by: core.Array) -> core.Array:
        return weights - rate * (by + decay * (weights.ndim > 1) * weights)

    return jax.tree.map(moved, network, direction), state


class _Examples(NamedTuple):
    said: Utterances
    colors: np.ndarray
    targets: np.ndarray
    known: int

    def batch(self, places: np.ndarray, config: TrainingConfig, rng: np.random.Generator) -> _Batch:
        text, rounds = pack(self.said, places, self.known), np.resize(places[:, 0], SLOTS)
        hidden = (rng.random(text.tokens.shape) < config.hidden) & (text.tokens != END)
        colors = self.colors[rounds] + rng.normal(0, config.jitter, (SLOTS, 3, 3)) * [1, 1, 0]
        colors[..., 1] = colors[..., 1].clip(0, 100)
        target = np.eye(3, dtype=np.float32)[self.targets[rounds]]
        target[len(places) :] = 0
        return _Batch(text, np.where(hidden, UNKNOWN, text.tokens), features(colors), target)


def _fit(
    kind: Any,
    examples: _Examples,
    rounds: np.ndarray,
    seed: list[int],
    tick: Callable[[float], None],
) -> Any:
    """AdamW, with a rate that rises for a twentieth of the steps and then falls as a cosine."""
    config, rng = CONFIGS[kind], np.random.default_rng(seed)
    steps: list[np.ndarray] = []
    for epoch in itertools.count(1):
        steps += arrange(examples.said, rng.permutation(rounds))
        if epoch >= config.epochs and len(steps) >= _LEAST_STEPS:
            break
    done = np.arange(1, len(steps) + 1) / len(steps)
    rates = config.rate * np.minimum(20 * done, 0.51 + 0.49 * np.cos(np.pi * done))
    network = jax.device_put(kind(rng, examples.known))
    state = jax.jit(_DIRECTION.init)(network)
    for places, rate in zip(steps, rates.tolist(), strict=True):
        batch = examples.batch(places, config, rng)
        network, state = _step(network, state, batch, int(rng.integers(2**31)), rate)
        tick(config.epochs * config.work / len(steps))
    return network


def hold_out(games: Sequence[str], seed: int) -> set[str]:
    """The games that choose the settings."""
    ranked = sorted(games, key=lambda game: hashlib.sha256(f"{seed}:{game}".encode()).digest())
    return set(ranked[: max(1, round(HELD_OUT * len(games)))])


def train(
    rounds: Sequence[Round],
    members: int = MEMBERS,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> ColorModel:
    """Train literal listeners and speakers, two at a time, and tune the pragmatic listeners.

    The first listener and speaker are trained without a fifth of the games. Those games choose the
    sharpness, alpha and the blend, by likelihood. The other members train on all the games, and
    each ensemble averages its members' log scores. A seed fixes the result on one machine.

    Each network sees a colour in CIELAB, RGB and Fourier terms of hue, beside its differences from
    the other two, so their order cannot matter. Suffixes are split off, and rare words are
    corrected to near common ones. L0 also reads runs of three and four letters. The vocabulary
    keeps 4,096 tokens.

    Args:
        rounds: From `read_rounds`.
        members: How many listeners to average, and as many speakers.
        seed: Fixes the first weights, the batches and the games that are held out.
        progress: Is called with the share of the work that is done.

    Raises:
        InputError: There are fewer than two games, or no word is used twice.
    """
    whole_number("members", members, 1, MOST_MEMBERS)
    whole_number("the seed", seed, 0)
    games = sorted({each.game for each in rounds})
    if len(games) < 2:
        raise InputError("training needs two games or more, since some are held out")
    vocabulary = Vocabulary.of(each.words for each in rounds)
    if len(vocabulary.tokens) <= UNKNOWN + 1:
        raise InputError("the speakers use no word twice, so there is nothing to learn")
    examples = _Examples(
        vocabulary.encode([each.words for each in rounds]),
        np.array([each.colors for each in rounds], float),
        np.array([each.target for each in rounds]),
        len(vocabulary.tokens),
    )
    held = np.isin([each.game for each in rounds], list(hold_out(games, seed)))
    speakers, listeners = _fit_all(examples, held, members, seed, progress)
    first = ColorModel(vocabulary, listeners[:1], speakers[:1], Settings(), games, seed)
    words = [each.words for each in itertools.compress(rounds, held)]
    settings = choose_settings(first.evidence(words, examples.colors[held]), examples.targets[held])
    return dataclasses.replace(first, listeners=listeners, speakers=speakers, settings=settings)


def _fit_all(
    examples: _Examples,
    held: np.ndarray,
    members: int,
    seed: int,
    progress: Callable[[float], None],
) -> tuple[list[Speaker], list[Listener]]:
    work = members * sum(config.epochs * config.work for config in CONFIGS.values())
    done, lock, stop = 0.0, threading.Lock(), threading.Event()

    def tick(amount: float) -> None:
        nonlocal done
        if stop.is_set():
            raise CancelledError
        with lock:
            done += amount
            progress(min(1, done / work))

    def fit(member: int, kind: type) -> Any:
        rounds = np.flatnonzero(~held | (member > 0))
        return _fit(kind, examples, rounds, [seed, member, kind is Speaker], tick)

    with ThreadPoolExecutor(2) as pool:
        try:
            jobs = [
                pool.submit(fit, m, kind) for m in range(members) for kind in (Speaker, Listener)
            ]
            networks = [job.result() for job in jobs]
        finally:
            stop.set()  # So that Ctrl-C need not wait for the other threads.
            pool.shutdown(cancel_futures=True)
    return networks[::2], networks[1::2]
