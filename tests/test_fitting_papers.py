"""The scripts that reproduce published fits, on the authors' data."""

import importlib
import json
from pathlib import Path

import pandas as pd
import pytest

SIMS = Path(__file__).parents[1] / "sims"


@pytest.fixture
def results(shared, monkeypatch):
    monkeypatch.syspath_prepend(SIMS)

    def results(script, folder):
        return importlib.import_module(script).results(shared / "human_rsa" / folder).values()

    return results


def test_frank_and_goodman(results):
    correlations, bets = results("fit_frank_goodman", "frank_goodman2012")
    published = correlations.dropna()
    assert published.ours.round(2).tolist() == published.published.tolist()
    assert bets.ours.round(1).to_dict() == {
        "blue_square": 43.6,
        "blue_circle": 56.4,
        "green_square": 0,
    }


def test_hyperbole(results):
    (table,) = results("fit_hyperbole", "kao2014_hyperbole")
    published = table.dropna()
    assert published.ours.tolist() == pytest.approx(published.published.tolist(), abs=0.0015)
    best = table.loc["price, our best values"]
    assert (round(best.power, 2), round(best.ratio, 1)) == (0.36, 1.3)


def test_embedded_scalars(results):
    correlations, fits = results("fit_embedded_scalars", "potts2016_embedded_scalars")
    assert correlations["true or false"].round(4).tolist() == correlations.published.tolist()
    assert fits.index.tolist() == ["unconstrained", "neo-gricean", "literal", "fixed"]


def test_the_command_gives_frank_and_colleagues_predictions_at_every_depth(
    shared, monkeypatch, cli
):
    monkeypatch.syspath_prepend(SIMS)
    script, folder = (
        importlib.import_module("fit_pragmods"),
        shared / "human_rsa/frank2016_pragmods",
    )
    files = SIMS / "fit_pragmods_displays.csv", folder / "counts.csv"
    found = json.loads(cli("rsa", "fit", *files, *script.OPTIONS, "--alpha=1")[1])
    ours = {
        (model["depth"], cell["condition"], cell["about"]): cell["model"]
        for model in found["models"]
        for cell in model["cells"]
    }
    theirs = pd.read_csv(folder / "authors_predictions.csv", dtype={"cond": str})
    theirs = theirs.set_index(["depth", theirs.expt + ", " + theirs.cond, "object"]).preds
    assert len(ours) == 6 * 57 and ours == pytest.approx(theirs.to_dict(), abs=1e-9)


def test_degen_and_colleagues_posterior(shared, monkeypatch):
    monkeypatch.syspath_prepend(SIMS)
    script = importlib.import_module("fit_overmodification")
    ours, theirs = (
        script.posterior(shared / "human_rsa/degen2020_overmodification"),
        script.PUBLISHED,
    )
    assert (abs(ours.table["mean"] - theirs["their mean"]) < theirs["their sd"]).all()
