"""Predictive checks: do the responses look like those that the fitted model would give?"""

import html
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.rsa.fitting.criteria import correlation
from cardsbot.rsa.fitting.likelihood import Likelihood

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPLICATES = 1000
MOST_CELLS = 100_000


@dataclass(frozen=True, repr=False)
class Check:
    """The responses beside simulated reruns of the experiment.

    There are 1,000 reruns, of up to 100,000 cells. The `p_value` uses the data twice, so it errs
    towards passing.

    Attributes:
        table: A row for each cell of the model's table that was tested: its `part`, `given` and
            `about` labels; `n` responses; the share or mean `observed`; the `model`'s own
            figure, and the share or mean `predicted` from it by the link; and `low` and `high`,
            between which `level` of the reruns fell.
        p_value: The share of reruns at least as far from the model as the responses are, by the
            sum of squared standardised errors. Near 0, the model misses something.
        measures: What `observed` is, in each part.
    """

    table: pd.DataFrame
    p_value: float
    level: float
    measures: dict[str, str]

    @property
    def correlation(self) -> float | None:
        """Pearson's r of predicted and observed, over all the cells. None if either is flat."""
        return correlation(self.table)

    @property
    def outside(self) -> pd.DataFrame:
        """The cells whose responses fall outside their interval."""
        table = self.table
        return table[(table.observed < table.low - 1e-9) | (table.observed > table.high + 1e-9)]

    def plot(self) -> "Figure":
        """Draw people against the model, over all and for each row of its table."""
        from cardsbot.rsa.fitting.figures import check_figure

        return check_figure(self.table, self.outside.index, self.measures, self.level)

    def _repr_html_(self) -> str:
        return as_html(self, self.table)

    def __repr__(self) -> str:
        r = "undefined" if self.correlation is None else f"{self.correlation:.3f}"
        p = f"= {self.p_value:.3f}" if self.p_value else f"< {1 / REPLICATES:g}"
        return (
            f"Correlation {r}; {len(self.outside):,} of {len(self.table):,} cells outside their "
            f"{100 * self.level:g}% intervals; predictive p {p}"
        )


def as_html(result: object, *tables: pd.DataFrame) -> str:
    """For a notebook: the first line of a result's text, and its tables."""
    title = html.escape(repr(result).partition("\n")[0])
    shown = (t.to_html(float_format="{:.4g}".format, max_rows=60) for t in tables if not t.empty)
    return f"<p>{title}</p>{''.join(shown)}"


def count_cells(likelihood: Likelihood) -> int:
    """How many cells a check would have, if that is within the limit."""
    if (cells := sum(len(part.cells) for part in likelihood.parts.values())) > MOST_CELLS:
        raise InputError(f"{cells:,} cells to check; the limit is {MOST_CELLS:,}")
    return cells


def check(
    likelihood: Likelihood, points: np.ndarray, cases: np.ndarray, level: float, seed: int
) -> Check:
    """Rerun the experiment 1,000 times in all, evenly over some points and their cases."""
    level = real_number("level", level, above=0, most=1)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    count_cells(likelihood)
    parts = likelihood.parts
    table = pd.concat(
        pd.DataFrame({"part": name, **part.labels, "n": part.sizes(part.counts)}).assign(
            observed=part.observed()
        )
        for name, part in parts.items()
    ).reset_index(drop=True)
    observed, sizes = table.observed.to_numpy(), table.n.to_numpy()
    whole = np.maximum(sizes.round(), 1).astype(int)
    firsts = np.cumsum([len(part.items) for part in parts.values()])[:-1]
    reruns, means, as_far = [], np.zeros((2, len(table))), 0
    results = likelihood.many(points, "weights", "predicted", "links")
    for result, case in zip(results, cases, strict=True):
        logs, predicted, links = (each[case] for each in result)
        weights = special.softmax(logs)
        classes = [list(likelihood.by_part(*each)) for each in zip(predicted, links, strict=True)]
        moments = np.array([np.hstack([r.moments(p, link) for r, p, link in c]) for c in classes])
        mean = weights @ moments[:, 0]
        variance = weights @ (moments[:, 1] + (moments[:, 0] - mean) ** 2)
        means += np.array([weights @ predicted, mean]) / len(points)
        for _ in range(REPLICATES // len(points)):
            drawn = {0: whole}
            if len(weights) > 1:  # Each participant is of one class throughout.
                members = rng.multinomial(np.ceil(likelihood.repeats).astype(int), weights).T
                drawn = {}
                for kind in np.flatnonzero(members.any(axis=1)).tolist():
                    counts = np.split(likelihood.item_counts(members[kind]), firsts)
                    own = [part.sizes(n) for part, n in zip(parts.values(), counts, strict=True)]
                    drawn[kind] = np.ceil(np.concatenate(own)).astype(int)
            sums = sum(_simulate(classes[kind], each, rng) for kind, each in drawn.items())
            reruns.append(sums / sum(drawn.values()))
            errors = (np.array([observed, reruns[-1]]) - mean) ** 2
            real, simulated = errors @ (sizes / variance.clip(1e-12))
            as_far += simulated >= real or math.isclose(simulated, real)
    tail = min(int(REPLICATES * (1 - level) / 2), REPLICATES // 2 - 1)
    low, high = np.sort(reruns, axis=0)[[tail, -1 - tail]]
    table = table.assign(model=means[0], predicted=means[1], low=low, high=high)
    measures = {name: part.measure for name, part in parts.items()}
    return Check(table, float(as_far / REPLICATES), level, measures)


def _simulate(parts: list[Any], sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    sums, first = [], 0
    for part, predicted, link in parts:
        sums.append(part.simulate(predicted, link, sizes[first : first + len(predicted)], rng))
        first += len(predicted)
    return np.concatenate(sums)


def participants(likelihood: Likelihood, points: np.ndarray, cases: np.ndarray) -> pd.DataFrame:
    """What each participant's responses say of their class, averaged over some points."""
    parameters, people, tables = likelihood.parameters, likelihood.people, []
    if not (people and (parameters.varying or parameters.mixtures)):
        raise InputError("this needs participants, and a ByParticipant or Mixture parameter")
    for (joint,), point, case in zip(likelihood.many(points, "joint"), points, cases, strict=True):
        values = parameters.named(point)
        nodes = pd.DataFrame(parameters.at_nodes(values), columns=list(parameters.varying))
        classes = pd.concat(nodes.assign(**members) for members, _ in parameters.components(values))
        classes = pd.get_dummies(classes, prefix_sep=" ", columns=list(parameters.mixtures))
        tables.append(
            special.softmax(joint[case], axis=0).T[: len(people)] @ classes.to_numpy(float)
        )
    index = pd.Index(people, name="participant")
    return pd.DataFrame(np.mean(tables, axis=0), index, classes.columns)
