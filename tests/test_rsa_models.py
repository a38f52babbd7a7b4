"""Models that are not among the examples, each held to its equations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from cardsbot import InputError
from cardsbot.rsa import RSA

HEARTS = pd.Index([0, 1, 2, 3], name="hearts")
REVIEWS = pd.DataFrame(np.random.default_rng(0).random((3, 4)), ["bad", "fine", "good"], HEARTS)


def same(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-12, equal_nan=False)


def shares(table):
    return table / table.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize(
    "value",
    [
        lambda guess: guess,
        [0, 1, 2, 3],
        {3: 3, 2: 2, 1: 1, 0: 0},
        pd.Series(HEARTS, HEARTS)[::-1],
        pd.Series(HEARTS, HEARTS.rename("state")),
        pd.Series(HEARTS, HEARTS.rename("guess")),
        pd.DataFrame({0.2: HEARTS, 0.7: HEARTS}, HEARTS).rename_axis(columns="phi"),
    ],
)
def test_a_self_presenting_speaker_values_the_guess_however_the_table_is_labelled(value):
    def utility(level, phi, informativity, expected, inferred):
        if level == 1:
            return phi * informativity + (1 - phi) * expected(value)
        return 0.3 * informativity + 0.2 * expected(value) + 0.5 * inferred("phi")

    model = RSA(REVIEWS, alpha=4, latents={"phi": [0.2, 0.7]}, utility=utility)
    literal, phi = shares(REVIEWS.to_numpy()), np.array([0.2, 0.7])[:, None, None]
    first = shares(np.exp(4 * (phi * np.log(literal.T) + (1 - phi) * (literal @ range(4)))))
    joint = first / first.sum(axis=(0, 1))
    states, phis = joint.sum(axis=0), joint.sum(axis=1)
    second = 0.3 * np.log(states) + 0.2 * (range(4) @ states) + 0.5 * np.log(phis[1])
    same(model.speaker(2, given={"phi": 0.7}), shares(np.exp(4 * second)))


def test_a_payoff_that_ignores_the_guess_is_refused():
    with pytest.raises(InputError, match="must take `guess`"):
        RSA(REVIEWS, utility=lambda expected: expected(lambda hearts: hearts)).speaker(1)


def test_a_speaker_who_sees_nothing_averages_over_the_states():
    blind = RSA(REVIEWS, latents={"observation": ["dark"]}, evidence=lambda observation: 1)
    expected = shares(np.exp(np.log(shares(REVIEWS.to_numpy())).mean(axis=1)))
    same(blind.speaker(1, by="observation").loc["dark"], expected)


def test_evidence_that_leaves_out_a_state_is_refused():
    with pytest.raises(InputError, match="no observation of state 3"):
        RSA(REVIEWS, evidence=pd.DataFrame(np.eye(3, 4), columns=HEARTS))


def test_a_listener_may_hear_the_words_and_not_the_parse():
    model = RSA(
        lambda words, parse, state: state == 2 if words == "all" else state == 1 or parse == "lit",
        messages={"words": ["some", "all"], "parse": ["lit", "exh"]},
        states=[1, 2],
    )
    same(model.listener(1, by="words"), [[5 / 6, 1 / 6], [0, 1]])


def test_a_noisy_channel_follows_its_equations():
    noise = shares(np.array([[8, 2, 0], [1, 8, 1], [0, 3, 7]]))
    prior, costs, available = np.array([[1, 2, 3, 4]]), np.array([0, 0.5, 1]), np.array([3, 1, 2])
    channel = pd.DataFrame(noise * [[1], [5], [2]], REVIEWS.index, REVIEWS.index)
    model = RSA(
        REVIEWS, prior[0], costs, 2, message_prior=available, channel=channel.iloc[::-1, [1, 0, 2]]
    )
    listener = shares(noise.T @ (REVIEWS.to_numpy() * available[:, None]) * prior)
    same(model.listener(0), listener)
    for level in (1, 2, 3):
        speaker = shares(available * np.exp(2 * ((noise @ np.log(listener)).T - costs)))
        listener = shares((speaker @ noise).T * prior)
        same(model.speaker(level), speaker)
        same(model.listener(level), listener)


def test_a_fragment_means_what_it_may_be_left_of():
    lexicon = pd.DataFrame([[1, 0], [0, 1], [0, 0]], ["Al went", "Bo went", "Bo"], ["Al", "Bo"])
    model = RSA(lexicon, channel=lambda message, heard: message.startswith(heard))
    same(model.listener(1).loc["Bo"], [0, 1])
    assert "Bo" not in model.replace(channel=np.eye(3)).listener(1).index
    with pytest.raises(InputError, match="message 'Bo went' is never heard"):
        model.replace(channel=np.diag([1, 0, 1]))


def test_renaming_a_tables_labels_changes_nothing_else():
    lexicon = REVIEWS.copy()
    model = RSA(lexicon)
    model.listener(1).index.name = "heard"
    assert lexicon.index.name is None
    lexicon.columns.name = "stars"
    assert [side.name for side in model.speaker(1).axes] == ["hearts", None]
