"""What trained networks say of many rounds: S0's and L0's scores, and S0's samples."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cardsbot.rsa.core import Array
from cardsbot.rsa.learned.colors.batches import SLOTS, Text, in_chunks, texts
from cardsbot.rsa.learned.colors.networks import WRITER, ColorEncoder, Listener, Speaker
from cardsbot.rsa.learned.colors.space import features
from cardsbot.rsa.learned.colors.words import END, LONGEST, Utterances
from cardsbot.rsa.learned.extra import jax

_CHUNK = 512
_look = jax.jit(lambda encoder, own, pairs: [encoder(own, pairs)])
_match = jax.jit(lambda listener, query, seen: [listener.match(query, seen)])
_draw = jax.jit(Speaker.draw)


@jax.jit
def _read(listener: Listener, text: Text) -> Array:
    return listener.read(text, text.tokens)


@jax.jit
def _score(speaker: Speaker, text: Text, seen: Array) -> Array:
    return speaker.score(text, text.tokens, seen)


def _seen(encoder: ColorEncoder, colors: np.ndarray) -> np.ndarray:
    return in_chunks(partial(_look, encoder), SLOTS if len(colors) > 1 else 1, *features(colors))[0]


def speaker_scores(speakers: Sequence[Speaker], said: Utterances, colors: np.ndarray) -> np.ndarray:
    """`[n, 3]`: log S0 of utterance n for each colour as the target, as a mean over networks."""
    batches, scores = list(texts(said, len(speakers[0].tokens))), []
    for speaker in speakers:
        seen = _seen(speaker.encoder, colors)
        parts = [np.asarray(_score(speaker, text, seen[at]))[:real] for at, real, text in batches]
        scores.append(np.concatenate(parts))
    return np.mean(scores, axis=0, dtype=float)


def listener_scores(
    listeners: Sequence[Listener], said: Utterances, colors: np.ndarray
) -> np.ndarray:
    """`[n, m, 3]`: L0's score of each colour, for tokens `[n, m, step]`; a mean over networks."""
    rows = np.ascontiguousarray(said.tokens).reshape(-1, LONGEST)
    whole = rows.view(np.dtype((np.void, rows.itemsize * LONGEST))).ravel()
    _, first, which = np.unique(whole, return_index=True, return_inverse=True)
    batches = list(texts(Utterances(rows[first], said.grams), len(listeners[0].tokens)))
    context = np.arange(len(rows)) // said.tokens.shape[1]

    def scores(listener: Listener) -> np.ndarray:
        seen = _seen(listener.encoder, colors)
        read = np.concatenate(
            [np.asarray(_read(listener, text))[:real] for _, real, text in batches]
        )
        return in_chunks(lambda u, n: _match(listener, read[u], seen[n]), _CHUNK, which, context)[0]

    mean = np.mean([scores(listener) for listener in listeners], axis=0, dtype=float)
    return mean.reshape(len(colors), -1, 3)


def sample(speaker: Speaker, colors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`[n, 3, count, step]`: S0's utterances for each colour as the target.

    Every colour gets the same random numbers, so its samples do not depend on the other rounds or
    on its place. They are stratified: at each step, one falls in each of `count` equal intervals.
    """
    rng = np.random.default_rng(seed)
    strata = rng.permuted(np.tile(np.arange(count), (LONGEST - 1, 1)), axis=1)
    uniforms = ((strata + rng.uniform(0.001, 0.999, strata.shape)) / count).astype(np.float32)
    seen = _seen(speaker.encoder, colors).reshape(3 * len(colors), -1)
    tokens = np.full((len(seen) * count, LONGEST), END, np.int32)
    going, state = np.arange(len(tokens)), np.zeros((len(tokens), WRITER), np.float32)
    for step, now in enumerate(uniforms):
        inputs = state, tokens[going, step - 1], seen[going // count], now[going % count]
        state, tokens[going, step] = in_chunks(partial(_draw, speaker), _CHUNK, *inputs)
        more = tokens[going, step] != END
        going, state = going[more], state[more]
        if not len(going):
            break
    return tokens.reshape(len(colors), 3, count, LONGEST)
