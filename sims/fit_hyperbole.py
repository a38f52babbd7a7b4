"""Kao, Wu, Bergen and Goodman (2014), "Nonliteral understanding of number words", Experiments 1-2.

People avoid a slider's ends, so the paper raises the listener's probabilities to a power and scales
them to sum to 1 again. It fits that power, and a cost ratio. As in the authors' program, the
ratio is how many times readier a speaker is to say a round number than a sharp one.

Run `python sims/fit_hyperbole.py FOLDER`. The published figures are from the final manuscript in
https://github.com/jeaneis/hyperbole, whose `data/mTurkExp/hyperboleThreeDomains/Data` has the
trials. The folder holds their means, with every sharp number near 50 written as 51, and so on:

- `human_interpretations.csv`: `item`, `utterance`, `price`, `probability`. Experiment 1, with each
  trial scaled to sum to 1.
- `human_affect.csv`: `item`, `uttered_rounded`, `actual_rounded`, `p_affect`. Experiment 2.
- `price_priors.csv`: `item`, `price`, `probability`. Experiment 3a, scaled likewise.
- `affect_priors.csv`: `item`, `price`, `p_affect_authors_model`, as in
  `code/model/PNASModel/hyperbole-kettle.church`.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from fit_common import read, run
from scipy import optimize

from cardsbot.rsa import RSA
from cardsbot.rsa.examples import hyperbole

REPORTED = {"power": 0.25, "ratio": 3.4}
"""The paper's main figures use these, which it fitted to the halo of round numbers."""
BEST = {"power": 0.36, "ratio": 1.3}
"""The values that gave the paper its highest correlation."""
GOALS = {
    "price": 1,
    "rough price": 1,
    "price and affect": 1,
    "rough price and affect": 1,
    "affect": 2,  # Two of the paper's six equally likely goals come to this.
}


def item_models(folder: Path) -> dict[str, RSA]:
    """A model for each item, with the priors measured in Experiment 3."""
    prices = read(folder, "price_priors.csv", ["item"], ["price", "probability"])
    affects = read(folder, "affect_priors.csv", ["item"], ["price", "p_affect_authors_model"])
    priors = prices.merge(affects).astype({"price": int}).set_index("price")
    return {
        item: hyperbole.model(
            sharp_cost=0,
            price_prior=rows.probability.to_dict(),
            affect_prior=rows.p_affect_authors_model.to_dict(),
        ).replace(latents={"question": GOALS})
        for item, rows in priors.groupby("item")
    }


def meanings(models: dict[str, RSA], power: float, ratio: float) -> pd.Series:
    """Pr(price, affect | item, utterance), raised to the power and scaled."""

    def ease(message: int) -> float:
        return 1 if message % 10 else ratio

    tables = {
        item: model.replace(message_prior=ease).listener(1) ** power
        for item, model in models.items()
    }
    table = pd.concat(tables).rename_axis(["item", "utterance"])
    return table.div(table.sum(axis=1), axis=0).stack(["price", "affect"], future_stack=True)


def affect(joint: pd.Series) -> pd.Series:
    """Pr(too expensive | item, utterance, price), averaged over round and sharp numbers."""
    table = joint.unstack("affect")
    table = (table[True] / table.sum(axis=1)).rename("p").reset_index()
    table = table[table.utterance >= table.price]
    return table.groupby([table.item, table.utterance.round(-1), table.price.round(-1)]).p.mean()


def results(folder: Path) -> dict[str, pd.DataFrame]:
    models, cell = item_models(folder), ["item", "utterance", "price"]
    prices = read(folder, "human_interpretations.csv", ["item"], [*cell[1:], "probability"])
    prices = prices.set_index(cell).probability
    pair = ["uttered_rounded", "actual_rounded"]
    feelings = read(folder, "human_affect.csv", ["item"], [*pair, "p_affect"])
    feelings = feelings.set_index(["item", *pair]).rename_axis(cell).p_affect

    def price_r(power: float, ratio: float) -> float:
        return meanings(models, power, ratio).groupby(cell).sum().corr(prices)

    found = optimize.minimize(lambda x: -price_r(*x), [1, 1], bounds=[(0.01, 2), (1, 10)])
    rows = {
        "price, the paper's main values": (*REPORTED.values(), price_r(**REPORTED), 0.968),
        "price, the paper's best values": (*BEST.values(), price_r(**BEST), 0.974),
        "price, our best values": (*found.x, -found.fun, np.nan),
        "price, nothing fitted": (1, 1, price_r(1, 1), np.nan),
        "affect, the paper's main values": (
            *REPORTED.values(),
            affect(meanings(models, **REPORTED)).corr(feelings),
            0.775,
        ),
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["power", "ratio", "ours", "published"])
    return {
        f"Correlation with {len(prices)} mean ratings of price, {len(feelings)} of affect": table
    }


if __name__ == "__main__":
    run(results, __doc__, "kao2014_hyperbole")
