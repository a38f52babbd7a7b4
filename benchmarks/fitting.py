"""The speed of fits against their targets, and how often their 95% intervals hold the truth.

    python benchmarks/fitting.py speed FOLDER   # the folder that holds the authors' data
    python benchmarks/fitting.py coverage [EXPERIMENTS [METHOD ...]]

For coverage, 30 participants each make 40 choices in the reference game. Their alphas have a median
of 2 and a spread of 0.8 on the logit scale of 0 to 20. A model with one alpha is held to the alpha
that it would find in an endless experiment, and one with an alpha for each person to the median.
"""

import os
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from common import Targets, note
from scipy import special

from cardsbot.rsa import RSA, fitting
from cardsbot.rsa.fitting.likelihood import Likelihood

SIMS = Path(__file__).parents[1] / "sims"
GAME = RSA(pd.read_csv(SIMS / "shapes_lexicon.csv", index_col=0))
MEDIAN, SPREAD, RANGE = 2, 0.8, (0, 20)
METHODS = {
    "pooled": (fitting.maximum_likelihood, False, RANGE),
    "likelihood": (fitting.maximum_likelihood, "participant", RANGE),
    "posterior": (fitting.posterior, "participant", RANGE),
    "by-participant": (fitting.maximum_likelihood, "participant", fitting.ByParticipant(RANGE)),
}


def model(alpha: float) -> pd.DataFrame:
    return GAME.replace(alpha=alpha).listener(1)


def experiment(deviations: np.ndarray, rng: np.random.Generator | None) -> pd.DataFrame:
    """Each participant's counts; without a generator, the expected ones."""
    alphas = RANGE[1] * special.expit(special.logit(MEDIAN / RANGE[1]) + SPREAD * deviations)
    table = pd.concat({n: model(a).loc[["blue", "square"]] for n, a in enumerate(alphas)})
    table[:] = 20 * table if rng is None else rng.multinomial(20, table)
    return table.stack().rename_axis(["participant", "given", "response"]).reset_index(name="count")


def coverage(count: str = "100", *methods: str) -> None:
    everyone = fitting.Choices(experiment(special.ndtri(np.arange(0.5, 999) / 999), None))
    pooled = fitting.maximum_likelihood(model, everyone, {"alpha": RANGE}, level=None)
    print(f"Target 0.95 +/- {1.96 * (0.95 * 0.05 / int(count)) ** 0.5:.3f}")
    for name in methods or METHODS:
        (method, who, prior), held = METHODS[name], 0
        truth = pooled.estimates["alpha"] if prior is RANGE else MEDIAN
        for rng in map(np.random.default_rng, range(int(count))):
            choices = fitting.Choices(experiment(rng.normal(size=30), rng), participant=who)
            row = method(model, choices, {"alpha": prior}).table.loc["alpha"]
            held += row.low < truth < row.high
        note(f"coverage of {count} experiments, {name}", held / int(count))


def speed(folder: str, *names: str) -> None:
    """The first posterior's time includes importing JAX and the samplers."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    sys.path.insert(0, str(SIMS))
    import fit_overmodification
    import fit_politeness

    targets = Targets()
    for name, script, data, limit in (
        ("Degen", fit_overmodification, "degen2020_overmodification", 5),
        ("Yoon", fit_politeness, "yoon2020_politeness", 180),
    ):
        if name in (names or [name]):
            began = perf_counter()
            script.posterior(Path(folder) / data).require_convergence()
            targets.at_most(
                f"{name} et al., 1,000 effective draws: s", perf_counter() - began, limit
            )
    faces = RSA([[1, 1, 0], [0, 1, 1], [0, 0, 1]])
    choices = fitting.Choices(pd.DataFrame({"given": [0, 1, 1, 2], "response": [0, 1, 2, 2]}))
    fit = Likelihood(
        lambda alpha: faces.replace(alpha=alpha).listener(1), choices, {"alpha": RANGE}
    )
    fit.compile()
    for name, size in (("a search", 1), ("a sampler", 16)):
        fit.totals(points := np.ones((size, 1)))
        began = perf_counter()
        for _ in range(2000):
            fit.totals(points)
        targets.at_most(f"3 x 3 in {name}: ms a point", (perf_counter() - began) / 2 / size, 0.01)
    targets.finish()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in ("speed", "coverage"):
        sys.exit(__doc__)
    {"speed": speed, "coverage": coverage}[sys.argv[1]](*sys.argv[2:])
