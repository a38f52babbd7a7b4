"""Frank, Gómez Emilsson, Peloquin, Goodman and Potts (2016), "Rational speech act models of ...".

One `cardsbot rsa fit` command takes the authors' file of counts as it is, with the four displays
in `fit_pragmods_displays.csv`. The measured prior enters at the last listener only. At an alpha of
1 we set its predictions beside the authors', and then fit alpha at each depth.

Run `python sims/fit_pragmods.py FOLDER`. The folder holds two files of `models/data` in
https://github.com/langcog/pragmods: `models.csv` as `counts.csv`, and `sims_prior_bstrap_errs.csv`
as `authors_predictions.csv`.
"""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
from fit_common import read, run

OPTIONS = [
    *("--message=query", "--response=object", "--display=matrix", "--condition=expt,cond"),
    *("--prior=foil,logical,target", "--prior-at=last", "--ignore=rest", "--json"),
    *(f"--depth={depth}" for depth in range(6)),
]


def fitted(folder: Path, alpha: str) -> dict[int, dict]:
    """The command's model at each depth."""
    files = Path(__file__).with_name("fit_pragmods_displays.csv"), folder / "counts.csv"
    command = [sys.executable, "-m", "cardsbot", "rsa", "fit", *files, *OPTIONS, f"--alpha={alpha}"]
    found = json.loads(subprocess.check_output(command))
    return {model["depth"]: model for model in found["models"]}


def results(folder: Path) -> dict[str, pd.DataFrame]:
    theirs = read(folder, "authors_predictions.csv", ["expt", "cond", "object"], ["depth", "preds"])
    theirs = theirs.assign(condition=theirs.expt + ", " + theirs.cond, about=theirs.object)
    fixed, free, rows = fitted(folder, "1"), fitted(folder, "0:20"), {}
    for depth, predictions in theirs.groupby(theirs.depth.astype(int)):
        cells = pd.DataFrame(fixed[depth]["cells"]).merge(predictions, on=["condition", "about"])
        estimates = free[depth]["parameters"]
        rows[depth] = {
            "cells": len(cells),
            "largest difference / 1e-9": 1e9 * (cells.model - cells.preds).abs().max(),
            "our r": cells.model.corr(cells.observed),
            "their r": cells.preds.corr(cells.observed),
            **{f"fitted {name}": row["estimate"] for name, row in estimates.items()},
            "AIC": free[depth]["aic"],
        }
    return {"By depth, at alpha 1 and then fitted": pd.DataFrame.from_dict(rows, "index")}


if __name__ == "__main__":
    run(results, __doc__, "frank2016_pragmods")
