"""A fit compiles a model once, and the compiled model is the same model."""

import math

import jax
import numpy as np
import pandas as pd
import pytest

from cardsbot.rsa import RSA, Choices, Ratings, Sliders, examples, on_arrays
from cardsbot.rsa.fitting.likelihood import Likelihood
from cardsbot.rsa.tracing import jax_function

SCALE = pd.DataFrame([[1, 0, 0], [0, 1, 1], [0, 0, 1], [0, 0, 0]], ["none", "some", "all", "-"])
GAME = RSA(SCALE)
SEEN = pd.DataFrame([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1]])


def likelihood_of(model, make):
    table = model(0.5)
    data = table.set_axis(range(len(table))).set_axis(range(table.shape[1]), axis=1)
    data = data.stack().rename_axis(["row", "column"]).reset_index(name="count")
    given, about = (
        [f"{side}{n}" for n in range(axis.nlevels)]
        for side, axis in zip("ga", table.axes, strict=True)
    )
    data[given] = table.index.to_frame().to_numpy()[data.row]
    data[about] = table.columns.to_frame().to_numpy()[data.column]
    return Likelihood(
        model, make(data.assign(count=data["count"] + 1), given, about), {"x": (0.1, 0.9)}
    )


def choices(data, given, about):
    return Choices(data, given, about, lapse=(0.01, 0.2))


MODELS = {
    "alpha": lambda x: GAME.replace(alpha=5 * x).listener(2),
    "anew": lambda x: RSA(SCALE, {2: 1, 1: x, 0: 1 - x}, [0, x, 0, 0], x).speaker(1),
    "by cell": lambda x: RSA(
        lambda message, state: x if message == state else 1 - x, messages=[0, 1], states=[0, 1]
    ).listener(1),
    "on arrays": lambda x: RSA(
        on_arrays(lambda message, state: np.where(message == state, x, 0.2)),
        messages=[0, 1],
        states=[0, 1],
    ).listener(1),
    "pandas": lambda x: RSA(SCALE * x + 0.1, prior=pd.Series([x, 1, 1]), prior_at="last").listener(
        1
    ),
    "evidence": lambda x: RSA(SCALE, alpha=x, evidence=SEEN).listener(1),
    "questions": lambda x: examples.hyperbole.model(alpha=x).listener(1, over="price"),
    "utility": lambda x: examples.politeness.model(alpha=x).listener(1),
    "latents": lambda x: RSA(
        SCALE, alpha=lambda care: care * x, latents={"care": {1: x, 3: 1}}
    ).speaker(2),
}


@pytest.mark.parametrize("name", list(MODELS)[2:])  # The tests below compile the first two.
def test_rsa_compiles_whichever_part_a_parameter_is_in(name):
    likelihood, point = likelihood_of(MODELS[name], choices), np.array([[0.37, 0.1]])
    plain = likelihood.totals(point)
    assert likelihood.compile()
    assert likelihood.totals(point) == pytest.approx(plain, rel=1e-12)


def test_its_gradient_is_right_beside_false_messages():
    likelihood, point = likelihood_of(MODELS["anew"], choices), np.array([0.37, 0.1])
    with jax.enable_x64():
        gradient = jax.jit(jax.grad(jax_function(lambda at: likelihood.evaluate(at)[0][0])))(point)
    up, down = (likelihood.totals(point + sign * 1e-6 * np.eye(2))[:, 0] for sign in (1, -1))
    assert np.asarray(gradient) == pytest.approx((up - down) / 2e-6, rel=1e-5)


@pytest.mark.parametrize("kind", [Ratings, Sliders])
def test_so_do_the_other_links(kind):
    def make(data, given, about):
        options = {"scale": [0, 0.5, 1]} if kind is Ratings else {}
        return kind(data.assign(response=data.index % 3 / 2), given, about, **options)

    assert likelihood_of(MODELS["alpha"], make).compile()


def in_place(x):
    chances = np.stack([x, 1 - x])
    same = chances
    same **= 2
    return pd.DataFrame([chances / np.sum(chances)])


@pytest.mark.parametrize(
    "model",
    [
        lambda x: GAME.replace(alpha=math.exp(x)).listener(1),
        lambda x: GAME.replace(alpha=x if x > 0.3 else 0).listener(1),
        in_place,
    ],
)
def test_a_model_that_cannot_be_traced_faithfully_runs_as_plain_python(model):
    assert not likelihood_of(model, choices).compile()
