"""Potts, Lassiter, Levy and Frank (2016), "Embedded implicatures as pragmatic inferences ...".

The paper scales each sentence's mean judgements to sum to 1 over the ten states, and correlates
them with four listeners. We do the same, and then fit those listeners to the single judgements.

Run `python sims/fit_embedded_scalars.py FOLDER`. The folder is `embeddedscalars` of
https://github.com/cgpotts/pypragmods, with its two `embeddedscalars-experiment-results` files.
"""

import functools
from pathlib import Path

import pandas as pd
from fit_common import read, run

from cardsbot.rsa import RSA, fitting
from cardsbot.rsa.examples import embedded_scalars

SETTINGS = [(1.0, 5.0), (0.1, 1.0)]
"""Alpha and the cost of silence: the paper's first choice, and the best of its grid."""
PUBLISHED = {
    "literal": (0.9384, 0.9384),
    "fixed": (0.9237, 0.9340),
    "unconstrained": (0.9454, 0.9681),
    "neo-gricean": (0.9586, 0.9790),
}
"""Pearson's r at each setting, from the authors' embeddedscalars-paramexplore-binary.csv."""
SENTENCES = {
    f"{who} player hit {amount} of his shots": f"{who} player hit {word} shot"
    for who in ("every", "exactly one", "no")
    for amount, word in {"all": "every", "none": "no", "some": "some"}.items()
}
HITS = {"none": "N", "half": "S", "all": "A"}


@functools.cache
def built(refine: str) -> RSA:
    return embedded_scalars.model(refine=refine)


def listener(name: str, alpha: float = 1.0, null_cost: float = 5.0) -> pd.DataFrame:
    if name == "literal":
        return built("fixed").listener(0)
    model = built(name).replace(alpha=alpha, costs=lambda message: null_cost * (message == "null"))
    return model.listener(1)


def judgements(folder: Path, experiment: str) -> pd.DataFrame:
    """The trials of the nine target sentences, from the authors' file under either name."""
    name = f"{experiment}_trials.csv"
    if not (folder / name).exists():
        name = f"embeddedscalars-experiment-results-{experiment}.csv"
    trials = read(folder, name, ["sentence", "condition", "response"], [])
    trials = trials.assign(given=trials.sentence.str.lower().map(SENTENCES)).dropna()
    states = ["".join(HITS[hits] for hits in shown.split("-")) for shown in trials.condition]
    return trials.assign(about=states)


def correlation(predicted: pd.DataFrame, trials: pd.DataFrame, scores: pd.Series) -> float:
    means = scores.groupby([trials.given, trials.about]).mean()
    shares = means / means.groupby("given").transform("sum")
    return shares.corr(predicted.rename_axis(index="given", columns="about").stack())


def correlations(binary: pd.DataFrame, likert: pd.DataFrame) -> pd.DataFrame:
    rows = {}
    for name, published in PUBLISHED.items():
        for setting, paper in zip(SETTINGS, published, strict=True):
            predicted = listener(name, *setting)
            rows[name, *setting] = {
                "true or false": correlation(predicted, binary, binary.response == "T"),
                "published": paper,
                "Likert": correlation(predicted, likert, likert.response.astype(int) - 1),
            }
    return pd.DataFrame(rows).T.rename_axis(["listener", "alpha", "null cost"])


def likelihoods(binary: pd.DataFrame) -> pd.DataFrame:
    responses, fits = fitting.Ratings(binary, scale=["F", "T"]), {}
    for name in PUBLISHED:
        free = {} if name == "literal" else {"alpha": (0, 5), "null_cost": 1.0}
        model = functools.partial(listener, name)
        fits[name] = fitting.maximum_likelihood(model, responses, free)
    estimates = pd.DataFrame({name: fit.estimates for name, fit in fits.items()}).T
    highest = pd.Series({name: fit.table.high.get("alpha") for name, fit in fits.items()})
    return fitting.compare(fits).drop(columns="bic").join(estimates).assign(alpha_high=highest)


def results(folder: Path) -> dict[str, pd.DataFrame]:
    binary, likert = judgements(folder, "binary"), judgements(folder, "likert")
    return {
        "Correlation with 90 mean judgements": correlations(binary, likert),
        f"Maximum likelihood for {len(binary):,} true-or-false judgements": likelihoods(binary),
    }


if __name__ == "__main__":
    run(results, __doc__, "potts2016_embedded_scalars")
