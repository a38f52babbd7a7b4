"""Degen, Hawkins, Graf, Kreiss and Goodman (2020), "When redundancy is useful", Experiment 1.

A speaker names a target by its size, its colour or both. A word's value is its typicality t where
it is true and 1 - t where not, a phrase's is the product, and L0 ∝ exp(value). Costs are outside
alpha, so they are a message prior. The condition color42 says that colour alone suffices, and that
there are 4 distractors, of which 2 share the target's size.

Run `python sims/fit_overmodification.py FOLDER`. The folder holds `trials.csv`, which is
`models/bdaInput/colorSize/bda_data.csv` of https://github.com/thegricean/RE_production.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from fit_common import read, run

from cardsbot.rsa import RSA, fitting, on_arrays

PUBLISHED = pd.DataFrame(
    {"their mean": [32.4, 0.884, 0.784, 0.13, 0.10], "their sd": [1.1, 0.017, 0.012, 0.14, 0.09]},
    ["alpha", "color", "size", "color_cost", "size_cost"],
)
"""The authors' posterior, from a version of the data with three more trials."""
PRIORS = dict(zip(PUBLISHED.index, [(0, 40), (0.5, 1), (0.5, 1), (0, 10), (0, 10)], strict=True))
CONDITIONS = [
    f"{enough}{distractors}{alike}"
    for enough in ("color", "size")
    for distractors in (2, 3, 4)
    for alike in range(1, distractors + 1)
]
SAYS = pd.DataFrame(
    [(size, color) for size in (1, -1, 0) for color in (1, -1, 0) if size or color],
    columns=["size", "color"],
)
"""What each utterance says of each feature: the target's value (1), the other (-1) or nothing."""
NAMES = {(1, 0): "size", (0, 1): "color", (1, 1): "size_color"}
UTTERANCES = [NAMES.get(tuple(row), str(row)) for row in SAYS.to_numpy().tolist()]


def objects(condition: str) -> list[tuple[int, int]]:
    """The size and colour of the target, each distractor, and padding (0, 0) up to five."""
    distractors, alike = int(condition[-2]), int(condition[-1])
    competitor = (1, -1) if condition.startswith("color") else (-1, 1)
    others = [competitor] * alike + [(-1, -1)] * (distractors - alike)
    return [(1, 1), *others, *[(0, 0)] * (4 - distractors)]


SHOWN = np.array([objects(condition) for condition in CONDITIONS])[:, None]
AGREES = SHOWN * SAYS.to_numpy()[:, None]
"""`[condition, utterance, object, feature]` is 1 for a true word, -1 for a false one, or else 0."""
PRESENT = SHOWN.any(axis=-1)
OFFERED = (PRESENT & (AGREES >= 0).all(axis=-1)).any(axis=-1, keepdims=True)


def speaker(alpha: float, color: float, size: float, color_cost: float, size_cost: float):
    """S1 for the target of each condition."""
    typical = np.stack([size, color])
    value = np.where(AGREES > 0, typical, np.where(AGREES < 0, 1 - typical, 1)).prod(axis=-1)
    costs = abs(SAYS.to_numpy()) @ np.stack([size_cost, color_cost])
    model = RSA(
        on_arrays(lambda: np.exp(value) * PRESENT),
        alpha=alpha,
        message_prior=on_arrays(lambda: np.exp(-costs)[:, None] * OFFERED),
        messages=UTTERANCES,
        states=range(5),
        contexts={"condition": CONDITIONS},
    )
    return model.speaker(1, by="condition", given={"state": 0})


def posterior(folder: Path, participant: str | bool = False, seed: int = 0) -> fitting.Posterior:
    trials = read(folder, "trials.csv", ["gameid", "condition", "response"], [])
    choices = fitting.Choices(trials, "condition", participant=participant)
    return fitting.posterior(speaker, choices, PRIORS, seed=seed)


def results(folder: Path) -> dict[str, pd.DataFrame]:
    pooled, by_pair = posterior(folder), posterior(folder, "gameid")
    table = pooled.table[["mean", "sd"]].join([PUBLISHED, pooled.diagnostics])
    return {"Posterior": table.assign(**{"sd, allowing for speakers": by_pair.table.sd})}


if __name__ == "__main__":
    run(results, __doc__, "degen2020_overmodification")
