"""Iterated learning: how a latent variable, such as a lexicon, passes from teacher to learner."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy.special import gammaln

from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.rsa import core
from cardsbot.rsa.limits import check_size
from cardsbot.rsa.model import RSA

MOST_LESSONS = 2_000_000


def transmission(
    model: RSA,
    turns: int,
    over: str = "lexicon",
    *,
    level: int = 1,
    sharpness: float = 1.0,
    samples: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Teachers x learners: the chance that a learner takes up each value, given its teacher's.

    In a lesson, the teacher describes states drawn from the prior, and the learner sees each state
    and message (Griffiths and Kalish 2007). The table's powers are the generations.

    Args:
        model: One with latents and no contexts.
        turns: The states that a lesson describes.
        over: The latent variable that is learned.
        level: That of the speaker who teaches.
        sharpness: The learner picks a value in proportion to its posterior to this power: 1 draws
            from it, and `math.inf` takes the likeliest.
        samples: Lessons to draw for each teacher. By default the sum over all lessons is exact.
        seed: Fixes those draws.

    Raises:
        InputError: A value has a prior of 0 or can say nothing, or the lessons are too many.
    """
    turns = whole_number("turns", turns, 0, 10**6)
    sharpness = real_number("sharpness", sharpness, least=0)
    prior, states = model.belief(over), model.belief([over, "state"])
    if over not in list(model.variables)[:-2] or len(prior) != len(model.variables[over]):
        raise InputError("transmission needs a model with no contexts, and one of its latents")
    if not prior.all():
        raise InputError(f"{over} {prior.idxmin()!r} has a prior of 0; leave it out")
    speaker = model.speaker(level, by=[over, "state"], log=True)
    if len(speaker) < len(states):
        speaker = speaker.reindex(states.index, fill_value=-np.inf)
    pairs = (speaker.to_numpy() + core.log(states.to_numpy())[:, None]).reshape(len(prior), -1)
    if (mute := core.is_empty(pairs)).any():
        raise InputError(f"a teacher with {over} {prior.index[mute][0]!r} can say nothing")
    pairs = core.normalise(pairs[:, ~core.is_empty(pairs.T)])

    def learn(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each lesson's log likelihood under each value, and the learner's choice."""
        never = pairs == -np.inf
        logs = np.where((counts > 0) @ never.T, -np.inf, counts @ np.where(never, 0, pairs).T)
        return logs, np.exp(core.choose(logs + core.log(prior.to_numpy()), sharpness))

    if samples is None:
        counts = _lessons(turns, pairs.shape)
        logs, choices = learn(counts)
        orders = gammaln(turns + 1) - gammaln(counts + 1).sum(axis=1, keepdims=True)
        table = np.exp(logs + orders).T @ choices
    else:
        samples = whole_number("samples", samples, 1, MOST_LESSONS)
        check_size({"lesson": samples, "outcome": sum(pairs.shape)}, "the sample")
        rng = np.random.default_rng(whole_number("seed", seed, 0))
        lessons = (rng.multinomial(turns, chances, samples) for chances in np.exp(pairs))
        table = np.array([learn(counts)[1].mean(axis=0) for counts in lessons])
    return pd.DataFrame(table, prior.index.rename("teacher"), prior.index.rename("learner"))


def _lessons(turns: int, shape: tuple[int, ...]) -> np.ndarray:
    """Every way to share the turns among the pairs of a state and a message."""
    bars = shape[1] - 1
    if (count := math.comb(turns + bars, bars)) > MOST_LESSONS:
        raise InputError(
            f"{turns:,} turns make more than {MOST_LESSONS:,} distinct lessons; give samples="
        )
    check_size({"lesson": count, "outcome": sum(shape)}, "the list of lessons")
    places = itertools.chain.from_iterable(itertools.combinations(range(turns + bars), bars))
    cuts = np.fromiter(places, int).reshape(count, bars)
    return np.diff(cuts, prepend=-1, append=turns + bars) - 1
