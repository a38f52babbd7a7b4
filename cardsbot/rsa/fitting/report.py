"""What `cardsbot rsa fit` prints: a summary as plain data, and the same as text."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from cardsbot.base.report import aligned, prose
from cardsbot.rsa.fitting.bayes import Posterior
from cardsbot.rsa.fitting.checks import Check
from cardsbot.rsa.fitting.experiment import Games
from cardsbot.rsa.fitting.experiment_file import Experiment
from cardsbot.rsa.fitting.maximum import Fit
from cardsbot.rsa.fitting.responses import Labels

FORMAT = 1
_MOST_MISSES, _MOST_CONDITIONS = 8, 40
_EXTRA_COLUMNS = {
    "design_effect": ("design effect", ".2f"),
    "r_hat": ("R-hat", ".3f"),
    "effective": ("effective draws", ",.0f"),
}
_DESIGN_EFFECT = (
    "A design effect is how many times larger an estimate's variance is because participants "
    "differ. The intervals allow for it."
)
_DIAGNOSTICS = (
    "R-hat is near 1 if the sampler's chains agree. Effective draws are how many independent draws "
    "theirs are worth."
)
_PREDICTIVE_P = (
    "Predictive p is the share of simulated experiments that are at least as far from the model as "
    "this one. Near 0, the model misses something."
)


def summary(
    experiment: Experiment,
    games: Games,
    results: Mapping[Any, Any],
    comparison: pd.DataFrame,
    checks: Mapping[Any, Check],
) -> dict[str, Any]:
    """The best model's figures, then every model's. What is undefined or endless is None.

    `cardsbot rsa fit --json` prints this object, of `format` 1. It has the best model's `depth`,
    `parameters`, scores, `conditions` and `cells`, and `models` has those for every depth. A cell's
    `model` is RSA's own probability, and `predicted` includes the lapse.
    """
    models = [
        {"depth": depth, **row, **_parameters(results[depth]), **_fit(games, checks[depth])}
        for depth, row in comparison.rename(columns={"parameters": "free"}).to_dict("index").items()
    ]
    best, displays = results[comparison.index[0]], experiment.displays.values()
    salience = {" ".join(filter(None, key)): each.to_dict() for key, each in games.salience.items()}
    found = {
        "format": FORMAT,
        "method": "posterior" if "log_evidence" in comparison else "maximum likelihood",
        "kind": type(next(iter(games.parts.values()))).__name__.lower(),
        "columns": experiment.columns,
        "states": list(dict.fromkeys(state for parts in displays for state in parts["lexicon"])),
        "lexicon_gives": [n for n in ("prior", "costs") if any(p[n] is not None for p in displays)],
        "responses": {role: len(part) for role, part in games.parts.items()},
        "participants": len(best.likelihood.people) or None,
        "unanswered": round(experiment.unanswered),
        "salience": salience.get("", salience or None),
        **models[0],
        "models": models,
    }
    parameters = best.likelihood.parameters
    if best.likelihood.people and (parameters.varying or parameters.mixtures):
        found["by_participant"] = best.participants().to_dict("index")
    return _plain(found)


def _fit(games: Games, check: Check) -> dict[str, Any]:
    """A model's predictive check: over all, for each display and condition, and cell by cell."""
    cells = check.table.rename(columns={"part": "role"})
    cells["role"] = cells.role.replace("", next(iter(games.parts)))
    cells["outside"] = cells.index.isin(check.outside.index)
    conditions = []
    if games.levels:
        cells[[*games.levels, "given"]] = cells.given.tolist()
        for labels, own in cells.groupby(games.levels, sort=False):
            rows = (
                own
                if "share" not in str(check.measures)
                else own.drop_duplicates(["role", "given"])
            )
            conditions.append(
                dict(zip(games.levels, labels, strict=True))
                | {"responses": rows.n.sum(), "cells": len(own), "outside": own.outside.sum()}
                | {"rmse": math.sqrt(((own.observed - own.predicted) ** 2).mean())}
            )
    found = {"correlation": check.correlation, "p_value": check.p_value, "conditions": conditions}
    return found | {"cells": cells.to_dict("records")}


def _parameters(result: Fit | Posterior) -> dict[str, Any]:
    table = result.table
    if isinstance(result, Posterior):
        table = table.rename(columns={"median": "estimate"}).join(result.diagnostics)
    return {
        "parameters": table.to_dict("index"),
        "fixed": result.likelihood.parameters.fixed,
        "converged": result.converged,
    }


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    value = value.item() if hasattr(value, "item") else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_text(
    found: Mapping[str, Any], result: Fit | Posterior, check: Check, without_loo: str = ""
) -> str:
    """The summary for a reader: what was read, the models compared, the best, and its misses.

    Args:
        found: From `summary`.
        result: The best model.
        check: Its predictive check.
        without_loo: Why a comparison of posteriors has no LOO, if it has none.
    """
    read = [f"{count:,} {found['kind']} by {role}s" for role, count in found["responses"].items()]
    notes = [" and ".join(read)]
    if found["participants"]:
        notes.append(f"{found['participants']:,} participants")
    if found["unanswered"]:
        notes.append(f"{found['unanswered']:,} without an answer left out")
    if found["salience"]:
        notes.append("the prior is from the choices of salience")
    columns = [f"{role} = {', '.join(names)}" for role, names in found["columns"].items() if names]
    lexicon = "; with its ".join([str(Labels(found["states"])), *found["lexicon_gives"]])
    blocks = [
        prose(["; ".join(notes), f"Columns: {'; '.join(columns)}", f"Lexicon: states {lexicon}"])
    ]
    bayes = isinstance(result, Posterior)
    if len(found["models"]) > 1:
        blocks.append(_comparison(found["models"], bayes))
        if without_loo:
            blocks[-1] += "\n" + prose([f"LOO is optional, and is left out. {without_loo}."])
        if result.likelihood.is_clustered:
            scores = "Bayes factors" if bayes else "AIC and BIC"
            blocks[-1] += f"\n{scores} allow for participants only by --alpha-by or --mixture."
    if bayes:
        score = f"posterior medians; log evidence {found['log_evidence']:.2f}"
    else:
        score = f"maximum likelihood; log likelihood {found['log_likelihood']:.2f}"
    table = result.table.rename(columns={"median": "estimate"})
    if isinstance(result, Posterior):
        table = table.join(result.diagnostics)
    extra = {name: form for name, form in _EXTRA_COLUMNS.items() if name in table}
    lines = [["", "estimate", "95% interval", *(title for title, _ in extra.values())]]
    for name, row in table.iterrows():
        interval = f"{row.low:.4g} to {row.high:.4g}{' *' if row.get('at_limit') else ''}"
        more = [format(row[column], form) for column, (_, form) in extra.items()]
        lines.append([str(name), f"{row.estimate:.4g}", interval, *more])
    lines += [[name, f"{v:g}", "fixed", *[""] * len(extra)] for name, v in found["fixed"].items()]
    blocks.append(f"Depth {found['depth']}, {score}\n{aligned(lines, None)}")
    if any(line[2].endswith("*") for line in lines):
        blocks[-1] += "\n* reaches an end of the range that was searched"
    if "design_effect" in table:
        blocks[-1] += "\n" + prose([_DESIGN_EFFECT])
    if bayes:
        blocks[-1] += "\n" + prose([_DIAGNOSTICS])
    cells = pd.DataFrame(found["cells"])
    labels = [name for name in ("display", "condition", "given") if name in cells]
    if conditions := sorted(found["conditions"], key=lambda row: -row["rmse"])[:_MOST_CONDITIONS]:
        lines = [[*labels[:-1], "responses", "cells outside", "RMSE"]]
        for row in conditions:
            figures = (
                f"{row['responses']:,g}",
                f"{row['outside']} of {row['cells']}",
                f"{row['rmse']:.3f}",
            )
            lines.append([*(row[name] for name in labels[:-1]), *figures])
        title = (
            f"{len(conditions)} of {len(found['conditions']):,} conditions, the worst fitted first"
        )
        blocks.append(f"{title}\n{aligned(lines, None)}")
    blocks.append(f"{check!r}\n{prose([_PREDICTIVE_P])}")
    if len(misses := cells[cells.outside]):
        lines = [
            [*labels, "response" if found["kind"] == "choices" else "rated", "people", "model"]
        ]
        worst = (misses.observed - misses.predicted).abs().nlargest(_MOST_MISSES).index
        for _, cell in misses.loc[worst].iterrows():
            model = f"{cell.predicted:.3f} [{cell.low:.3f}, {cell.high:.3f}]"
            lines.append([*map(str, cell[[*labels, "about"]]), f"{cell.observed:.3f}", model])
        blocks[-1] += f"\nThe furthest out:\n{aligned(lines, None)}"
    return "\n\n".join(blocks)


def _comparison(models: list[dict[str, Any]], bayes: bool) -> str:
    columns = {"log_likelihood": "log likelihood", "aic": "AIC", "bic": "BIC"}
    key = "The lowest AIC comes first."
    if bayes:
        columns = {"log_bayes_factor": "log Bayes factor", "waic_difference": "WAIC"}
        columns |= {"loo_difference": "LOO"} if "loo_difference" in models[0] else {}
        key = (
            "Each column is the difference from its best model, with its standard error. "
            f"{'WAIC and LOO are' if 'loo_difference' in columns else 'WAIC is'} "
            "in log predictive density."
        )
    lines = [["depth", "parameters", *columns.values()]]
    for model in models:
        lines.append([str(model["depth"]), str(model["free"])])
        for name in columns:
            error = model.get(f"{name}_error")
            doubt = model.get(name.replace("_difference", "") + "_unreliable")
            text = f"{model[name]:z.2f}" + (f" +/- {error:.2f}" if error else "")
            lines[-1].append(f"{text} ?" if doubt else text)
    if any(cell.endswith("?") for line in lines for cell in line):
        key += " ? marks a figure that one response or participant sways too much to be trusted."
    return f"{aligned(lines, None)}\n{prose([key])}"
