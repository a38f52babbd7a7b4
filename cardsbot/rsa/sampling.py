"""A model whose messages are too many to list, over a sample of them.

A speaker's choice is normalised by a sum over all that it might have said. A weighted sample of
those alternatives estimates the sum, with an error that falls as 1 / sqrt(samples).
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.rsa.model import RSA
from cardsbot.rsa.parts import read_parts

MOST_SAMPLES = 10_000_000


def sampled(
    lexicon: Callable[..., float],
    draw: Callable[[np.random.Generator], Hashable],
    *,
    states: Any,
    samples: int = 1000,
    include: Iterable[Hashable] = (),
    chance: Callable[[Any], float] | None = None,
    seed: int = 0,
    **others: Any,
) -> RSA:
    """An `RSA` over sampled messages. Those that are true of no state are dropped.

    The result is an estimate, so compare some values of `seed`.

    Args:
        lexicon: A function of `message`, `state` and any other variables.
        draw: Returns one message, given a NumPy generator.
        states: The states' labels.
        samples: How many messages to draw.
        include: Messages to add, such as those that were heard. They come first.
        chance: The probability that `draw` gives a message. With it, the model estimates one in
            which all messages are equally available. Without it, `draw` is the message prior.
        seed: Fixes the sample.
        others: Any other arguments of `RSA`. Those that depend on the message must be functions.

    Raises:
        InputError: An argument is invalid, or no sampled message is true of any state.
    """
    if not callable(lexicon) or others.keys() & {"messages", "message_prior"}:
        raise InputError("a sampled model needs a function as its lexicon; draw gives its messages")
    samples = whole_number("samples", samples, 1, MOST_SAMPLES)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    wanted = dict.fromkeys([include] if isinstance(include, str) else include, 1.0)
    drawn = [draw(rng) for _ in range(samples)]
    try:
        counts = Counter(drawn)
    except TypeError:
        raise InputError("draw must return text, a number or a tuple") from None
    weights = dict(wanted)
    for message, count in counts.items():
        if chance is None:
            weights[message] = count
        elif message not in wanted:
            odds = real_number(f"the chance of {message!r}", chance(message), above=0, most=1)
            weights[message] = count / (samples * odds)
    usable = read_parts(lexicon, list(weights), states, **others).usable()
    usable = usable.reshape(-1, len(weights)).any(axis=0)
    kept = [m for m, true in zip(weights, usable, strict=True) if true or m in wanted]
    if not kept:
        raise InputError(f"none of the {samples:,} sampled messages is true of any state")
    prior = [weights[message] for message in kept]
    return RSA(lexicon, messages=kept, states=states, message_prior=prior, **others)
