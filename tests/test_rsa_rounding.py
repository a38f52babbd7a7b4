"""Each level multiplies rounding errors by alpha. They must never decide a table."""

import decimal
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cardsbot import InputError
from cardsbot.rsa import RSA, Incremental

SYNONYMS = pd.DataFrame(1, ["cheap", "costly"], ["common", "rare"])
HORN = {"lexicon": SYNONYMS, "prior": [2, 1], "costs": [1, 2]}


def same(actual, expected):
    assert_allclose(actual, np.broadcast_to(expected, actual.shape), rtol=0, atol=1e-10)


@pytest.mark.parametrize(("alpha", "level"), [(3, 40), (100, 5), (10.3, 300), (1e15, 1)])
def test_synonyms_are_refused_before_they_come_apart(alpha, level):
    for model in (RSA(**HORN, alpha=alpha), RSA(**HORN, alpha=alpha, latents={"mood": [0, 1]})):
        with pytest.raises(InputError, match="rounding would decide"):
            model.listener(level)
    same(RSA(**HORN, alpha=3).listener(10), [2 / 3, 1 / 3])


def test_so_they_are_word_by_word():
    with pytest.raises(InputError, match="rounding would decide"):
        Incremental(SYNONYMS, [2, 1], {"cheap": 1, "costly": 2}, 3).listener(40)


@pytest.mark.parametrize("seed", range(12))
def test_deep_levels_agree_with_long_arithmetic_until_they_are_refused(seed):
    rng = np.random.default_rng(seed)
    lexicons = rng.integers(0, 2 + seed % 2, (1 + seed % 3 // 2, 4, 4))
    lexicons[:, 0, :2] = lexicons[:, 1:, 2:] = 1
    prior, available = rng.integers(1, 4, (2, 4))
    costs, weights = rng.integers(0, 2, 4), rng.integers(1, 4, len(lexicons))
    model = RSA(
        lexicons,
        prior,
        costs,
        10,
        message_prior=available,
        latents={"lexicon": dict(enumerate(weights))},
    )

    def shares(table):
        return table / table.sum(axis=-1, keepdims=True)

    with decimal.localcontext(prec=60, Emin=decimal.MIN_EMIN):
        lexicons, prior, costs, available, weights = (
            x.astype(object) * Decimal(1) for x in (lexicons, prior, costs, available, weights)
        )
        listener = shares(lexicons * prior)
        for level in range(1, 16):
            speakers = shares(available * (listener.swapaxes(-1, -2) * np.exp(-costs)) ** 10)
            speaker = shares((speakers * weights[:, None, None]).sum(axis=0))
            listener = shares(speaker.T * prior)
            try:
                tables = model.speaker(level), model.listener(level)
            except InputError:
                assert level > 8
                break
            for table, exact in zip(tables, (speaker, listener), strict=True):
                assert_allclose(table, exact.astype(float), rtol=0, atol=1e-6)


def test_a_barred_message_keeps_its_literal_reading_at_any_depth():
    model = RSA([[1, 1], [1, 1], [3, 1]], [2, 1], [1, 2, 0], message_prior=[1, 1, 0])
    same(model.listener(30), [[2 / 3, 1 / 3], [2 / 3, 1 / 3], [6 / 7, 1 / 7]])


def test_other_models_refuse_a_table_that_rounding_would_decide():
    own = {"utility": lambda informativity: informativity}
    for ask in (RSA(**HORN, alpha=3, **own).listener, RSA(**HORN, alpha=3, **own).speaker):
        with pytest.raises(InputError, match="rounding would decide"):
            ask(40)
    same(RSA(**HORN, alpha=math.inf, **own).listener(40), [2 / 3, 1 / 3])
    same(RSA([[1, 1], [0, 1]], alpha=3, **own).listener(40), np.eye(2))
