"""Frank and Goodman (2012), "Predicting Pragmatic Reasoning in Language Games", against its bets.

The model has no free parameter. The raw data were not found, so the bets are those of Figure 1.
It gives the salience of one context only, which is therefore the one listener that we can compute.

Run `python sims/fit_frank_goodman.py FOLDER`. The folder holds values read from Figure 1 of the
paper (Science 336, 998):

- `figure1b_points.csv`: `condition` (`listener` or `speaker`), `model_prediction`, `mean_bet`.
- `figure1c_bets.csv`: `condition` (`salience` or `listener`), `object` (`blue_square`,
  `blue_circle` or `green_square`), `mean_bet`.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from fit_common import read, run

from cardsbot.rsa import RSA

OBJECTS = ["blue_square", "blue_circle", "green_square"]
WORDS = ["blue", "green", "square", "circle"]
LEXICON = pd.DataFrame([[word in thing for thing in OBJECTS] for word in WORDS], WORDS, OBJECTS)
SHARED = [(1, 1), (2, 2), (3, 3), (2, 3), (1, 2), (1, 3)]
"""The speaker's six contexts: how many of three objects each of the target's two words fits."""


def speaker_bet(first: int, second: int) -> float:
    """The bet on the first of two words for object 0. A third word names whatever is left."""
    objects = np.arange(3)
    lexicon = [objects < first, objects < second, objects > 0]
    return 100 * RSA(lexicon).speaker(1).loc[0, 0]


def listener_bets(folder: Path) -> pd.DataFrame:
    """Figure 1C: our listener's bets on hearing "blue", and people's."""
    bets = read(folder, "figure1c_bets.csv", ["condition", "object"], ["mean_bet"])
    bets = bets.pivot(index="object", columns="condition", values="mean_bet")
    model = RSA(LEXICON, prior=bets.salience, literal_prior="uniform")
    return pd.DataFrame({"ours": 100 * model.listener(1).loc["blue"], "people": bets.listener})


def results(folder: Path) -> dict[str, pd.DataFrame]:
    points = read(folder, "figure1b_points.csv", ["condition"], ["model_prediction", "mean_bet"])
    # The figure does not label its points, so they are paired with contexts in order of prediction.
    speakers = points[points.condition == "speaker"].sort_values("model_prediction")
    speakers = speakers.assign(ours=sorted(speaker_bet(*counts) for counts in SHARED))
    listeners, bets = points[points.condition == "listener"], listener_bets(folder)
    graded = listeners[listeners.model_prediction.between(0, 100, inclusive="neither")]
    rows = {
        "speaker": (speakers.ours, speakers.mean_bet, 0.98),
        "listener, Figure 1C alone": (bets.ours, bets.people, np.nan),
        "listener, the authors' predictions": (
            listeners.model_prediction,
            listeners.mean_bet,
            0.99,
        ),
        "the same, without 0 and 100": (graded.model_prediction, graded.mean_bet, 0.87),
    }
    correlations = {name: (len(x), x.corr(y), paper) for name, (x, y, paper) in rows.items()}
    return {
        "Correlation with people's bets": pd.DataFrame.from_dict(
            correlations, "index", columns=["points", "ours", "published"]
        ),
        'The listener\'s bets on hearing "blue"': bets,
    }


if __name__ == "__main__":
    run(results, __doc__, "frank_goodman2012")
