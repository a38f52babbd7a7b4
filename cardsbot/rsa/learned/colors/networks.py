"""The literal listener and the literal speaker.

Each sees a colour through its differences from the other two, pooled so that their order cannot
matter. Given a `key`, a network drops units at random, for training.
"""

import numpy as np

from cardsbot.rsa.core import Array
from cardsbot.rsa.learned.colors.batches import SLOTS, Text
from cardsbot.rsa.learned.colors.space import OTHERS, OWN_FEATURES, PAIR_FEATURES
from cardsbot.rsa.learned.colors.words import END, GRAM_BUCKETS, UNKNOWN
from cardsbot.rsa.learned.extra import eqx, jax, jnp

WORD, COLOR, READER, WRITER = 64, 96, 64, 96
"""The widths of a token, of a colour, and of the listener's and the speaker's recurrent state."""
DROPOUT = 0.3
silu = jax.nn.silu


def _normal(rng: np.random.Generator, spread: float, *shape: int) -> np.ndarray:
    return rng.normal(0, spread, shape).astype(np.float32)


def _dropout(values: Array, key: Array, stream: int) -> Array:
    if key is None:
        return values
    uniforms = jax.random.bits(jax.random.fold_in(key, stream), values.shape, jnp.uint8)
    return values * (uniforms >= round(256 * DROPOUT)) / (1 - DROPOUT)


def _sum_by_slot(values: Array, text: Text) -> Array:
    flat = values.reshape(text.slot.size, -1)
    return jax.ops.segment_sum(flat, text.slot.ravel(), SLOTS + 1)[:SLOTS]


class Dense(eqx.Module):
    """A linear layer over the last axis. NumPy draws it, which spares compiling each shape."""

    weight: Array
    bias: Array

    def __init__(self, rng: np.random.Generator, inputs: int, outputs: int) -> None:
        self.weight = _normal(rng, inputs**-0.5, inputs, outputs)
        self.bias = np.zeros(outputs, np.float32)

    def __call__(self, values: Array) -> Array:
        return values @ self.weight + self.bias


class GRU(eqx.Module):
    """A gated recurrent unit. `entry` is applied to all steps at once, outside the loop."""

    entry: Dense
    loop: Array

    def __init__(self, rng: np.random.Generator, width: int) -> None:
        self.entry = Dense(rng, WORD, 3 * width)
        self.loop = _normal(rng, width**-0.5, width, 3 * width)

    def step(self, state: Array, entered: Array) -> Array:
        width, looped = len(self.loop), state @ self.loop
        gates = jax.nn.sigmoid(entered[..., width:] + looped[..., width:])
        fresh = jnp.tanh(entered[..., :width] + gates[..., :width] * looped[..., :width])
        return state + gates[..., width:] * (fresh - state)

    def run(self, entered: Array, clear: Array, reverse: bool = False) -> Array:
        def advance(state: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            state = self.step(jnp.where(now[1][:, None], 0, state), now[0])
            return state, state

        start = jnp.zeros((entered.shape[1], len(self.loop)))
        return jax.lax.scan(advance, start, (entered, clear), reverse=reverse)[1]


class ColorEncoder(eqx.Module):
    """Gives `[n, 3, COLOR]`: each colour, as it looks beside the other two."""

    layers: tuple[Dense, ...]

    def __init__(self, rng: np.random.Generator) -> None:
        inputs = (OWN_FEATURES, COLOR, COLOR, COLOR, PAIR_FEATURES, COLOR, 2 * COLOR)
        self.layers = tuple(Dense(rng, size, COLOR) for size in inputs)

    def __call__(self, own: Array, pairs: Array) -> Array:
        first, second, this, other, apart, compare, pool = self.layers
        alone = silu(second(silu(first(own))))
        both = this(alone)[:, :, None] + other(alone)[:, OTHERS] + apart(pairs)
        one, two = jnp.moveaxis(silu(compare(silu(both))), 2, 0)
        return alone + pool(jnp.concatenate([one + two, one * two], axis=-1))


class Listener(eqx.Module):
    """L0. Words are read apart from the colours, so an utterance need be read only once."""

    encoder: ColorEncoder
    tokens: Array
    grams: Array
    forward: GRU
    backward: GRU
    attention: Dense
    query: Dense
    hidden: Dense
    verdict: Dense

    def __init__(self, rng: np.random.Generator, known: int) -> None:
        self.encoder = ColorEncoder(rng)
        self.tokens = _normal(rng, 0.2, known, WORD)
        self.grams = _normal(rng, 0.1, GRAM_BUCKETS, WORD)
        self.forward, self.backward = GRU(rng, READER), GRU(rng, READER)
        self.attention = Dense(rng, WORD + 2 * READER, 1)
        self.query = Dense(rng, WORD + 2 * READER, 3 * COLOR)
        self.hidden, self.verdict = Dense(rng, COLOR, COLOR), Dense(rng, COLOR, 1)

    def read(self, text: Text, tokens: Array, key: Array = None) -> Array:
        """`[slot, 3 * COLOR]`, from the text's tokens or a copy of them with some hidden."""
        words = _dropout(self.tokens[tokens] + 2 * self.grams[text.grams].mean(axis=-2), key, 0)
        ahead = self.forward.run(self.forward.entry(words), text.first)
        behind = self.backward.run(self.backward.entry(words), text.tokens == END, reverse=True)
        states = jnp.concatenate([words, ahead, behind], axis=-1)
        weight = jnp.exp(3 * jnp.tanh(self.attention(states)))
        gist = _sum_by_slot(weight * states, text) / (_sum_by_slot(weight, text) + 1e-6)
        return self.query(_dropout(gist, key, 1))

    def match(self, query: Array, seen: Array) -> Array:
        """`[..., 3]`: how well what was read fits each colour that the encoder has seen."""
        direct, gate, shift = jnp.split(query[..., None, :], 3, axis=-1)
        judged = self.verdict(silu(self.hidden(seen * gate) + shift))[..., 0]
        return 2 * COLOR**-0.5 * (direct * seen).sum(axis=-1) + judged


class Speaker(eqx.Module):
    """S0: a language model that sees the target, as the encoder does, at each step."""

    encoder: ColorEncoder
    tokens: Array
    plan: Dense
    writer: GRU
    hidden: Dense
    word: Dense
    bias: Array

    def __init__(self, rng: np.random.Generator, known: int) -> None:
        self.encoder = ColorEncoder(rng)
        self.tokens = _normal(rng, 0.2, known, WORD)
        self.plan, self.writer = Dense(rng, COLOR, 5 * WRITER), GRU(rng, WRITER)
        self.hidden, self.word = Dense(rng, WRITER, WRITER), Dense(rng, WRITER, WORD)
        self.bias = -1.3 * np.log1p(np.arange(known, dtype=np.float32))  # Zipf's law, to start.

    def _enter(self, previous: Array, plan: Array) -> Array:
        return self.writer.entry(previous) + plan[..., : 3 * WRITER]

    def _logits(self, state: Array, plan: Array, key: Array = None) -> Array:
        gate, shift = jnp.split(plan[..., 3 * WRITER :], 2, axis=-1)
        mixed = _dropout(state + silu(self.hidden(state) * (1 + gate) + shift), key, 1)
        return self.word(mixed.reshape(-1, WRITER)) @ self.tokens.T + self.bias

    def score(self, text: Text, tokens: Array, seen: Array, key: Array = None) -> Array:
        """`[slot, 3]`: the log probability of each utterance, were each colour the target."""
        previous = _dropout(self.tokens[jnp.where(text.first, END, jnp.roll(tokens, 1, 0))], key, 0)
        plan = self.plan(seen)[jnp.minimum(text.slot, SLOTS - 1)]
        entered = self._enter(previous[:, :, None], plan).reshape(len(tokens), -1, 3 * WRITER)
        states = self.writer.run(entered, jnp.repeat(text.first, 3, axis=1))
        logits = self._logits(states.reshape(*tokens.shape, 3, WRITER), plan, key)
        said = jnp.take_along_axis(logits, jnp.repeat(text.tokens.ravel(), 3)[:, None], axis=1)
        return _sum_by_slot(said[:, 0] - jax.nn.logsumexp(logits, axis=1), text)

    def draw(
        self, state: Array, previous: Array, seen: Array, uniforms: Array
    ) -> tuple[Array, Array]:
        """The next state and token, by uniform draws in [0, 1). Never UNKNOWN, nor END at once."""
        plan = self.plan(seen)
        state = self.writer.step(state, self._enter(self.tokens[previous], plan))
        number = jnp.arange(len(self.bias))
        barred = (number == UNKNOWN) | ((number == END) & (previous == END)[:, None])
        chances = jax.nn.softmax(jnp.where(barred, -jnp.inf, self._logits(state, plan)))
        return state, _quantile(chances, uniforms)


def _quantile(chances: Array, uniforms: Array, block: int = 32) -> Array:
    """The option at which each row's running sum passes its draw. Going by blocks is quicker."""
    rows, options = chances.shape
    blocks = jnp.pad(chances, [(0, 0), (0, -options % block)]).reshape(rows, -1, block)
    totals = blocks.sum(axis=2)
    passed = totals.cumsum(axis=1) <= uniforms[:, None]
    which = jnp.minimum(passed.sum(axis=1), totals.shape[1] - 1)
    rest = uniforms - (totals * passed).sum(axis=1)
    within = (blocks[jnp.arange(rows), which].cumsum(axis=1) <= rest[:, None]).sum(axis=1)
    return jnp.minimum(which * block + within, options - 1)
