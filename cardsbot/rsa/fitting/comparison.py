"""Comparing models of the same responses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from cardsbot.base.errors import InputError
from cardsbot.rsa.fitting.bayes import Posterior
from cardsbot.rsa.fitting.criteria import Score, total
from cardsbot.rsa.fitting.maximum import Fit


def compare(models: Mapping[str, Fit] | Mapping[str, Posterior], loo: bool = True) -> pd.DataFrame:
    """A row for each model, the best first: by AIC for fits, and by evidence for posteriors.

    Args:
        models: Results by name, all from `maximum_likelihood` or all from `posterior`.
        loo: Whether to give posteriors' LOO, which needs ArviZ, beside their WAIC.

    Returns:
        For fits, the `log_likelihood`, `aic` and `bic`. For posteriors, the `log_evidence`, the
        `log_bayes_factor` against the best, each model's `probability` at equal prior odds, and
        the differences in WAIC and LOO from the best, all with standard errors.

    Raises:
        InputError: The models are of different responses, or a posterior did not converge.
    """
    results: list[Any] = list(models.values()) if isinstance(models, Mapping) else []
    if {type(result) for result in results} not in ({Fit}, {Posterior}):
        raise InputError("compare takes a dict of fits, or a dict of posteriors, by name")
    for name, result in models.items():
        if not result.likelihood.same_data(results[0].likelihood):
            raise InputError(
                f"{name!r} and {next(iter(models))!r} were fitted to different responses, "
                "so they cannot be compared"
            )
    table = pd.DataFrame(
        {"parameters": [result.likelihood.size for result in results]},
        pd.Index(list(models), name="model"),
    )
    if isinstance(results[0], Fit):
        for name in ("log_likelihood", "aic", "bic"):
            table[name] = [getattr(result, name) for result in results]
        return table.sort_values("aic", kind="stable")

    evidence = np.array([result.log_evidence for result in results])
    errors = np.array([result.log_evidence_error for result in results])
    table["log_evidence"] = evidence
    table["log_bayes_factor"] = evidence - evidence.max()
    others = np.arange(len(results)) != evidence.argmax()
    table["log_bayes_factor_error"] = np.hypot(errors, errors[evidence.argmax()]) * others
    table["probability"] = special.softmax(evidence)
    for name in ("waic", "loo") if loo else ("waic",):
        scores = [getattr(result, name)() for result in results]
        table = table.assign(**_columns(name, scores, results[0].likelihood.repeats))
    return table.sort_values("log_evidence", ascending=False, kind="stable")


def _columns(name: str, scores: list[Score], counts: np.ndarray) -> dict[str, Any]:
    """Differences are from the best score, unit by unit."""
    best = max(scores, key=lambda score: score.elpd)
    differences = [total(score.pointwise - best.pointwise, counts) for score in scores]
    return {
        f"elpd_{name}": [score.elpd for score in scores],
        f"{name}_difference": [difference for difference, _ in differences],
        f"{name}_difference_error": [error for _, error in differences],
        f"{name}_unreliable": [score.unreliable for score in scores],
    }
