"""Yoon, Tessler, Goodman and Frank (2020), "Polite speech emerges from competing social goals".

S1 weighs informativity by phi and the listener's pleasure by 1 - phi, and L1 infers phi. S2 adds
the wish that L1 infer a certain phi. Each of three goals has its three weights and that phi. With
alpha, the cost of negation and the 32 literal meanings, that makes 46 parameters.

The priors are those of the authors' program. It keeps the projected phi on L1's grid of 40 values;
we interpolate L1's log probability between those, so that NUTS has a gradient.

Run `python sims/fit_politeness.py FOLDER`. The folder holds `literal_semantics.json` and
`speaker_production.json`, from `02_analysis/01_data` of https://github.com/ejyoon/polite_speaker.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from fit_common import run
from scipy import stats

from cardsbot.base.files import read_text
from cardsbot.rsa import core, fitting

UTTERANCES = [f"{s}_{w}" for s in ("yes", "not") for w in ("terrible", "bad", "good", "amazing")]
HEARTS, PHI = np.arange(4), np.arange(40) / 40
GOALS, UTILITIES = ["both", "informative", "social"], ["inf", "soc", "pres"]
ROWS = pd.MultiIndex.from_product([GOALS, HEARTS])
PUBLISHED = pd.DataFrame(
    [[0.36, 0.11, 0.54, 0.36], [0.36, 0.02, 0.62, 0.49], [0.25, 0.31, 0.44, 0.37]],
    GOALS,
    [*UTILITIES, "phi"],
)
"""The paper's table of inferred weights, for the full model."""


def speaker(alpha: float, cost: float, **values: float) -> pd.DataFrame:
    """S2, for each goal and true state."""
    lexicon = np.stack([values[f"{u} {s}"] for u in UTTERANCES for s in HEARTS]).reshape(8, 4)
    ease = -np.repeat(np.stack([1.0, cost]), 4)
    literal, phi = core.normalise(np.log(lexicon)), PHI[:, None, None]
    utility = phi * literal.T + (1 - phi) * (np.exp(literal) @ HEARTS)
    joint = core.normalise(core.choose(utility, alpha, ease), (0, 1))  # L1: [phi, state, utterance]
    state, goal = core.total(joint, 0), core.total(joint, 1)
    tables = []
    for name in GOALS:
        weights = np.stack([values[f"{name} {each}"] for each in UTILITIES])
        inf, soc, pres = weights / weights.sum()
        nearby = np.maximum(0, 1 - len(PHI) * abs(PHI - values[f"{name} phi"]))
        utility = inf * state + soc * (HEARTS @ np.exp(state)) + pres * (nearby @ goal)
        tables.append(np.exp(core.choose(utility, alpha, ease)))
    return pd.DataFrame(np.vstack(tables), ROWS, UTTERANCES)


def posterior(folder: Path, seed: int = 0) -> fitting.Posterior:
    meanings, trials = (
        pd.DataFrame(json.loads(read_text(folder / f"{name}.json", 10**7)))
        for name in ("literal_semantics", "speaker_production")
    )
    priors = {"alpha": (0, 20), "cost": (1, 10)}
    for name in GOALS:
        priors |= {f"{name} {each}": (0, 1) for each in UTILITIES} | {f"{name} phi": (0, PHI[-1])}
    for row in meanings.itertuples():
        priors[f"{row.utterance} {row.state}"] = stats.beta(row.posterior_b1, row.posterior_b2)
    choices = fitting.Choices(trials, ["goal", "true_state"], "utterance", participant=False)
    return fitting.posterior(speaker, choices, priors, seed=seed)


def results(folder: Path) -> dict[str, pd.DataFrame]:
    found, rows = posterior(folder), {}
    explained = found.check().correlation ** 2
    for name in GOALS:
        weights = found.draws[[f"{name} {each}" for each in UTILITIES]].set_axis(UTILITIES, axis=1)
        draws = weights.div(weights.sum(axis=1), axis=0).assign(phi=found.draws[f"{name} phi"])
        for each, own in draws.items():
            low, high = own.quantile([0.025, 0.975])
            rows[name, each] = {"mean": own.mean(), "low": low, "high": high}
    summary = {"r squared": explained, "log evidence": found.log_evidence}
    summary |= {"greatest R-hat": found.diagnostics.r_hat.max(), "effective": found.effective}
    return {
        "Weights": pd.DataFrame(rows).T.assign(published=PUBLISHED.stack()),
        "Other parameters": found.table.loc[["alpha", "cost"]],
        "Fit": pd.Series(summary, name="").to_frame(),
    }


if __name__ == "__main__":
    run(results, __doc__, "yoon2020_politeness")
