"""People's responses, and the links by which a model's prediction p becomes one.

`Choices`, `Ratings` and `Sliders` each tally a data frame, match it to a model's table by label,
and give the log likelihood of a response, its mean and variance, and simulated reruns.
"""

import copy
import math
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import special, stats

from cardsbot.base.errors import InputError, real_number
from cardsbot.rsa import core
from cardsbot.rsa.fitting.parameters import Prior, check_within

Columns = str | Sequence[str] | None
"""The data's column that holds a label, or one column for each level of a MultiIndex."""
Optional = str | Literal[False] | None
"""A column of the data; False if there is none; None to look for one by its heading."""
Link = Mapping[str, Any]
Table: TypeAlias = pd.DataFrame | pd.Series

MOST_RESPONSES, MOST_SLIDERS, MOST_LEVELS = 10**9, 10**7, 21
COUNTS = ("count", "counts", "n", "frequency", "freq", "responses")
"""The headings that a column of counts may have."""
PEOPLE = ("participant", "participantid", "subject", "subjectid", "subid", "subj", "workerid")
"""The headings, without spaces or underscores, of a column that says who responded."""
_SHOWN = 8


class Labels:
    """Finds a label as it is, or else whatever its letter case, spacing and type."""

    def __init__(self, labels: Iterable[Hashable]) -> None:
        self._exact = {label: place for place, label in enumerate(labels)}
        self._loose: dict[Hashable, int] = {}
        for label, place in self._exact.items():
            key = fold(label)
            self._loose[key] = -1 if key in self._loose else place

    def find(self, label: Hashable) -> int:
        """A label's position, or -1 if none matches it, or several do."""
        return self._exact[label] if label in self._exact else self._loose.get(fold(label), -1)

    def __str__(self) -> str:
        shown = ", ".join(map(repr, list(self._exact)[:_SHOWN]))
        return f"{shown}, ..." if len(self._exact) > _SHOWN else shown


def fold(label: Hashable) -> Hashable:
    """A label without its letter case, spacing and type, so that "Top_left" is "top left"."""
    if isinstance(label, tuple):
        return tuple(map(fold, label))
    text = unicodedata.normalize("NFKC", str(label)).casefold().replace("_", " ")
    whole, point, fraction = text.strip().partition(".")
    if point and whole.lstrip("-").isdigit() and fraction.isdigit():
        return f"{whole}.{fraction}".rstrip("0").rstrip(".")
    return " ".join(text.split())


class Responses(ABC):
    """Equal responses are tallied as one **item**. Each belongs to a cell of the model's table.

    Attributes:
        items: Each item's row label, column label and value.
        values, counts: Each item's value, and how many responses it stands for.
        people: How often each participant gave each item, as `{(participant, item): count}`; empty
            if the data do not say who responded.
        priors: Those of the parameters that link a prediction to a response.
        cells: After `matched`, the places in the flattened table that the responses speak of.
        labels: After `matched`, the row label (`given`) and column label (`about`) of each.
        cell: After `matched`, each item's index into `cells`.
    """

    measure: str
    """What `observed` gives."""
    priors: dict[str, Prior]
    cells: np.ndarray
    labels: dict[str, list[Hashable]]
    cell: np.ndarray

    def __init__(
        self,
        data: pd.DataFrame,
        given: Columns,
        about: Columns,
        values: np.ndarray,
        count: Optional,
        participant: Optional,
    ) -> None:
        self._names = [[] if names is None else _listed(names) for names in (given, about)]
        rows, columns = (_labels(data, names) for names in self._names)
        spare = data.drop(columns=[*self._names[0], *self._names[1]])
        count = _count_column(spare) if count is None else count
        participant = _participant_column(spare) if participant is None else participant
        counts = np.ones(len(data)) if count is False else _numbers(data, count, 0, math.inf)
        if not 1 <= counts.sum() <= MOST_RESPONSES:
            raise InputError(f"{counts.sum():,.10g} responses; give 1 to {MOST_RESPONSES:,}")
        who = [None] * len(data) if participant is False else _column(data, participant).tolist()
        tally: dict[Any, float] = defaultdict(float)
        by_person: dict[Any, float] = defaultdict(float)
        items = zip(rows, columns, values.tolist(), strict=True)
        for item, person, times in zip(items, who, counts.tolist(), strict=True):
            if times:
                tally[item] += times
                by_person[person, item] += times
        self.items = sorted(tally, key=repr)
        self.values = np.array([value for *_, value in self.items])
        self.counts = np.array([tally[item] for item in self.items], float)
        places = {item: place for place, item in enumerate(self.items)}
        self.people = {(p, places[item]): n for (p, item), n in by_person.items() if p is not None}

    def __len__(self) -> int:
        return round(self.counts.sum())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} responses>"

    def as_table(self, predictions: Any) -> Table:
        """What a model returned. A Series is one row or column if the other has no labels.

        Args:
            predictions: A DataFrame or a Series.

        Raises:
            InputError: It is neither.
        """
        if isinstance(predictions, pd.Series) and not all(self._names):
            return predictions.to_frame("") if self._names[0] else predictions.to_frame("").T
        if not isinstance(predictions, pd.DataFrame | pd.Series):
            raise InputError(
                f"the model returned {type(predictions).__name__}; it must return a DataFrame, "
                "so that responses can be matched to its rows and columns by label"
            )
        return predictions

    def matched(self, table: Table) -> Self:
        """A copy that knows where its items lie in this table.

        A Series lists its cells one by one: the rows' levels of labels first, then the columns'.

        Args:
            table: The model's predictions, as `as_table` returns them.

        Raises:
            InputError: The table repeats a label, or has no cell for some response.
        """
        if isinstance(table, pd.DataFrame):
            rows, columns = table.axes
            row, column = np.divmod(np.arange(table.size), len(columns))
        else:
            index, split = table.index, len(self._names[0])
            if index.nlevels <= split or not index.is_unique:
                raise InputError("a Series needs each row label and column label once, as levels")
            sides = (
                index.droplevel([*range(split, index.nlevels)]),
                index.droplevel([*range(split)]),
            )
            rows, columns = (side.unique() for side in sides)
            row, column = rows.get_indexer(sides[0]), columns.get_indexer(sides[1])
        wanted = self._places(0, rows) * len(columns) + self._places(1, columns)
        places = pd.Index(row * len(columns) + column).get_indexer(wanted)
        if places.min() < 0:
            raise InputError(f"the model has no cell for {self.describe(int(places.argmin()))}")
        other = copy.copy(self)
        other.cells = cells = other._cells(places, row)
        other.cell = np.searchsorted(cells, places)
        other.labels = {
            "given": rows[row[cells]].tolist(),
            "about": columns[column[cells]].tolist(),
        }
        return other

    def _places(self, axis: int, index: pd.Index) -> np.ndarray:
        names, kind = self._names[axis], ("row", "column")[axis]
        if not index.is_unique:
            raise InputError(f"the model's table has {kind} {index[index.duplicated()][0]!r} twice")
        if not names and len(index) == 1:
            return np.zeros(len(self.items), int)
        if len(names) != index.nlevels:
            raise InputError(
                f"the model's {kind}s have {index.nlevels} level(s) of labels, so name as many "
                f"columns of the data for them, not {len(names)}"
            )
        if len(names) > 1 and set(names) == set(index.names):
            index = index.reorder_levels(names)
        known = Labels(index.tolist())
        places = {label: known.find(label) for label in {item[axis]: 0 for item in self.items}}
        for label, place in places.items():
            if place < 0:
                raise InputError(
                    f"{' and '.join(map(str, names))} {label!r} in the data matches no one {kind} "
                    f"of the model's table, whose {kind}s are {known}"
                )
        return np.array([places[item[axis]] for item in self.items])

    def _cells(self, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.unique(places)

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        """The number of responses behind each of `cells`, given a count for each item.

        Args:
            counts: `[item]`, how many responses each item stands for.

        Returns:
            `[cell]`. For choices, each cell has the total of its row.
        """
        return np.bincount(self.cell, counts, len(self.cells))

    def describe(self, item: int) -> str:
        """An item, as an error shows it.

        Args:
            item: Its position in `items`.
        """
        named = zip(self._names, self.items[item], strict=False)
        return ", ".join(f"{' and '.join(map(str, n))} {label!r}" for n, label in named if n)

    def fault(self, predicted: np.ndarray) -> str | None:
        """Why these predictions for `cells` will not do, if they will not.

        Args:
            predicted: `[cell]`, the model's prediction for each of `cells`.

        Returns:
            The reason, or None. Predictions must be finite, and for choices each row must sum to 1.
        """
        return None if np.isfinite(predicted).all() else "has a prediction that is not finite"

    def observed(self) -> np.ndarray:
        """The mean response in each cell."""
        totals = np.bincount(self.cell, self.values * self.counts, len(self.cells))
        return totals / self.sizes(self.counts)

    @abstractmethod
    def log_likelihood(self, predicted: np.ndarray, link: Link) -> np.ndarray:
        """The log probability or density of one response of each item.

        Args:
            predicted: `[cell]`, the model's prediction for each of `cells`.
            link: The value of each parameter in `priors`, by name.

        Returns:
            `[item]` natural logs.
        """

    @abstractmethod
    def moments(self, predicted: np.ndarray, link: Link) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of one response in each cell.

        Args:
            predicted: `[cell]`, the model's prediction for each of `cells`.
            link: The value of each parameter in `priors`, by name.

        Returns:
            Two `[cell]` arrays. A choice counts as 1 in its own cell and 0 in the rest of its row.
        """

    @abstractmethod
    def simulate(
        self, predicted: np.ndarray, link: Link, sizes: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The sum of `sizes` simulated responses in each cell.

        Args:
            predicted: `[cell]`, the model's prediction for each of `cells`.
            link: The value of each parameter in `priors`, by name.
            sizes: `[cell]` whole numbers of responses, as the method `sizes` gives them.
            rng: The source of random numbers.

        Returns:
            `[cell]` sums. For choices, they are how often each option was chosen.
        """


class Choices(Responses):
    """Forced choices among the K columns of a model's table, whose rows must sum to 1.

        Pr(choice) = (1 - lapse) p + lapse / K

    For several levels of labels, name as many columns: `given=["item", "message"]`. If rows differ
    in their options, the model returns a Series whose last level is the option.

    Args:
        data: A row for each response, or for each count of equal ones.
        given: The column that holds the table's row labels: for a listener, the message.
        response: The column that holds the label chosen.
        count: The column of counts. One named `count` is used unless this is False.
            Counts may be fractions, as when a choice of either twin is split between them.
        participant: The column that says who responded, which makes intervals allow for it. One
            named `participant`, `subject`, `subid` or `workerid` is used unless this is False.
        lapse: The share of choices made at random: a number, or a range or prior to fit it.

    Raises:
        InputError: A column is missing or has a gap, or one that may hold counts is not settled.
    """

    measure = "share of choices"

    def __init__(
        self,
        data: pd.DataFrame,
        given: Columns = "given",
        response: Columns = "response",
        count: Optional = None,
        *,
        participant: Optional = None,
        lapse: Prior = 0.0,
    ) -> None:
        super().__init__(data, given, response, np.ones(len(data)), count, participant)
        self.priors = {"lapse": check_within("lapse", lapse, 0, 1)}

    def _cells(self, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The options that nobody chose are cells too. Rows may differ in their number."""
        cells = np.flatnonzero(np.isin(rows, rows[places]))
        self._row = np.unique(rows[cells], return_inverse=True)[1]
        self._options = np.bincount(self._row)[self._row]
        # Counted from the row's end, since NumPy's multinomial gives any remainder to the last.
        self._option = -1 - pd.Series(self._row).groupby(self._row).cumcount(False).to_numpy()
        return cells

    def sizes(self, counts: np.ndarray) -> np.ndarray:
        return np.bincount(self._row, super().sizes(counts))[self._row]

    def fault(self, predicted: np.ndarray) -> str | None:
        if predicted.min() >= 0 and abs(np.bincount(self._row, predicted) - 1).max() < 1e-5:
            return None
        return super().fault(predicted) or "has a row that is not probabilities that sum to 1"

    def _chances(self, predicted: np.ndarray, link: Link) -> np.ndarray:
        return (1 - link["lapse"]) * predicted + link["lapse"] / self._options

    def log_likelihood(self, predicted: np.ndarray, link: Link) -> np.ndarray:
        return core.log(self._chances(predicted, link)[self.cell])

    def moments(self, predicted: np.ndarray, link: Link) -> tuple[np.ndarray, np.ndarray]:
        chances = self._chances(predicted, link)
        return chances, chances * (1 - chances)

    def simulate(
        self, predicted: np.ndarray, link: Link, sizes: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        chances = np.zeros((self._row.max() + 1, self._options.max()))
        trials = np.zeros(len(chances), int)
        chances[self._row, self._option], trials[self._row] = self._chances(predicted, link), sizes
        chosen = rng.multinomial(trials, chances / chances.sum(axis=1, keepdims=True))
        return chosen[self._row, self._option]


class Ratings(Responses):
    """Ratings of a table's cells on an ordered scale, by the ordered logit.

        Pr(rating above level k) = logistic(slope p - cut_k),  cut_k = cut_(k-1) + gap_k

    True-or-false judgements are ratings on a scale of two.

    Args:
        data, given, count, participant: As for `Choices`.
        about: The column that holds the table's column labels: for a listener, the state rated.
        response: The column that holds the rating.
        scale: All 2 to 21 levels, from the lowest: `range(1, 8)`, or `["false", "true"]`.
        slope, cut, gap: Numbers, ranges or priors. `cut` is the first cut; each gap has its own
            parameter. The defaults are half-Cauchy(5), normal(0, 5) and half-normal(2).

    Raises:
        InputError: As for `Choices`, or a rating is not on the scale.
    """

    measure = "mean rating"

    def __init__(
        self,
        data: pd.DataFrame,
        given: Columns = "given",
        about: Columns = "about",
        response: str = "response",
        count: Optional = None,
        *,
        participant: Optional = None,
        scale: Iterable[Hashable],
        slope: Prior = None,
        cut: Prior = None,
        gap: Prior = None,
    ) -> None:
        levels = list(scale)
        if not 2 <= len(levels) <= MOST_LEVELS or len(set(levels)) < len(levels):
            raise InputError(
                f"a scale needs 2 to {MOST_LEVELS} different levels; treat a finer one as sliders"
            )
        known, ratings = Labels(levels), _column(data, response).tolist()
        ranks = np.array([known.find(rating) for rating in ratings], int)
        if (ranks < 0).any():
            raise InputError(
                f"row {data.index[ranks.argmin()]} of the data has {response} "
                f"{ratings[ranks.argmin()]!r}; the scale is {known}"
            )
        super().__init__(data, given, about, ranks, count, participant)
        # Means are in the scale's own numbers, or else count its levels from 0.
        numeric = all(isinstance(level, int | float | np.number) for level in levels)
        self._scores = np.array(levels if numeric else range(len(levels)), float)
        self._ranks, self.values = self.values, self._scores[self.values]
        self._gaps = [f"gap_{k}" for k in range(2, len(levels))]
        gap = check_within("gap", _or(gap, stats.halfnorm(0, 2)), 0)
        self.priors = {
            "slope": _or(slope, stats.halfcauchy(0, 5)),
            "cut_1": _or(cut, stats.norm(0, 5)),
            **dict.fromkeys(self._gaps, gap),
        }

    def _log_chances(self, predicted: np.ndarray, link: Link) -> np.ndarray:
        """`[cell, level]`, by s(b) - s(a) = s(b) s(-a) (1 - exp(a - b)) for the logistic s."""
        cuts, widths = [link["cut_1"]], [0.0]
        for name in self._gaps:
            cuts.append(cuts[-1] + link[name])
            widths.append(core.log(-np.expm1(-link[name])))
        margins, edge = np.stack(cuts) - link["slope"] * predicted[:, None], 0 * predicted[:, None]
        at_most = np.concatenate([special.log_expit(margins), edge], axis=1)
        at_least = np.concatenate([edge, special.log_expit(-margins)], axis=1)
        return at_most + at_least + np.stack([*widths, 0.0])

    def log_likelihood(self, predicted: np.ndarray, link: Link) -> np.ndarray:
        return self._log_chances(predicted, link)[self.cell, self._ranks]

    def moments(self, predicted: np.ndarray, link: Link) -> tuple[np.ndarray, np.ndarray]:
        chances = np.exp(self._log_chances(predicted, link))
        mean = chances @ self._scores
        return mean, (chances * (self._scores - mean[:, None]) ** 2).sum(axis=1)

    def simulate(
        self, predicted: np.ndarray, link: Link, sizes: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        chances = special.softmax(self._log_chances(predicted, link), axis=1)
        return rng.multinomial(sizes, chances) @ self._scores


class Sliders(Responses):
    """Sliders' positions for a table's cells, by a normal that is censored at the two ends.

        position = clip(intercept + slope p + noise e, 0, 1),  e ~ normal(0, 1)

    The formula's 0 and 1 are the slider's ends, whatever its units. People do leave a slider at an
    end, and that counts as any position from there outwards.

    Args:
        data, given, about, response, count, participant: As for `Ratings`.
        ends: The least and the greatest response possible, such as `(0, 100)`.
        noise, slope, intercept: Numbers, ranges or priors. `noise` is half-normal(0.5) by default.

    Raises:
        InputError: As for `Choices`, or a position is beyond the ends.
    """

    measure = "mean position"

    def __init__(
        self,
        data: pd.DataFrame,
        given: Columns = "given",
        about: Columns = "about",
        response: str = "response",
        count: Optional = None,
        *,
        participant: Optional = None,
        ends: tuple[float, float] = (0, 1),
        noise: Prior = None,
        slope: Prior = 1.0,
        intercept: Prior = 0.0,
    ) -> None:
        if np.shape(ends) != (2,) or not np.isfinite(ends).all():
            raise InputError(f"a slider's ends must be two finite numbers, not {ends!r}")
        self._low = float(ends[0])
        self._span = real_number("a slider's upper end", ends[1], above=self._low) - self._low
        super().__init__(data, given, about, _numbers(data, response, *ends), count, participant)
        if len(self) > MOST_SLIDERS:
            raise InputError(f"{len(self):,} responses; the limit for sliders is {MOST_SLIDERS:,}")
        self._positions = (self.values - self._low) / self._span
        self._at_end = np.isin(self.values, ends)
        self._outward = np.where(self.values == self._low, 1, -1)
        if isinstance(noise, int | float):
            real_number("noise", noise, above=0)
        noise = check_within("noise", _or(noise, stats.halfnorm(0, 0.5)), 0)
        self.priors = {"noise": noise, "slope": slope, "intercept": intercept}

    def log_likelihood(self, predicted: np.ndarray, link: Link) -> np.ndarray:
        errors = (self._positions - _centres(predicted, link)[self.cell]) / link["noise"]
        logs = -(errors**2) / 2 - np.log(link["noise"] * self._span * math.sqrt(math.tau))
        return np.where(self._at_end, special.log_ndtr(self._outward * errors), logs)

    def moments(self, predicted: np.ndarray, link: Link) -> tuple[np.ndarray, np.ndarray]:
        centre, noise = _centres(predicted, link), link["noise"]
        ends = (np.array([[0], [1]]) - centre) / noise
        (low, high), (below, within) = np.exp(-(ends**2) / 2), special.ndtr(ends)
        low, high = noise * low / math.sqrt(math.tau), noise * high / math.sqrt(math.tau)
        above, within = 1 - within, within - below
        mean = above + centre * within + low - high
        square = above + (centre**2 + noise**2) * within + centre * low - (centre + 1) * high
        return self._low + self._span * mean, self._span**2 * (square - mean**2).clip(0)

    def simulate(
        self, predicted: np.ndarray, link: Link, sizes: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        cells = np.arange(len(sizes)).repeat(sizes)
        positions = rng.normal(_centres(predicted, link)[cells], link["noise"]).clip(0, 1)
        return np.bincount(cells, self._low + self._span * positions, len(sizes))


def _centres(predicted: np.ndarray, link: Link) -> np.ndarray:
    return link["intercept"] + link["slope"] * predicted


def _or(prior: Prior, default: Prior) -> Prior:
    return default if prior is None else prior


def _column(data: pd.DataFrame, name: str) -> pd.Series:
    """One column of the data, which must be there once and have no gaps."""
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"the responses must be a DataFrame, not {type(data).__name__}")
    if list(data.columns).count(name) != 1:
        raise InputError(f"the data need one column {name!r}; they have {Labels(data.columns)}")
    if (gaps := data[name].isna()).any():
        raise InputError(
            f"row {data.index[gaps.argmax()]} of the data has no {name}; fill it in or drop the row"
        )
    return data[name]


def _numbers(data: pd.DataFrame, name: str, least: float, most: float) -> np.ndarray:
    """A column of numbers within limits."""
    cells = _column(data, name)
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    if not (good := np.isfinite(values) & (least <= values) & (values <= most)).all():
        row = good.argmin()
        limit = f"from {least:g} to {most:g}" if most < math.inf else f"of {least:g} or more"
        raise InputError(
            f"row {data.index[row]} of the data has {name} {cells.tolist()[row]!r}; "
            f"it must be a number {limit}"
        )
    return values


def _count_column(data: pd.DataFrame) -> Any:
    """The column named count, in any letter case. Another that may hold counts must be settled."""
    if named := [name for name in data.columns if fold(name) == "count"]:
        return named[0]
    for name in data.select_dtypes("number"):
        if {*COUNTS, "number", "num", "tally", "total"} & set(str(fold(name)).split()):
            raise InputError(
                f"the column {name!r} may hold counts; give count={name!r}, or count=False "
                "if each row is one response"
            )
    return False


def _participant_column(data: pd.DataFrame) -> Any:
    found = [name for name in data.columns if str(fold(name)).replace(" ", "") in PEOPLE]
    if len(found) > 1:
        raise InputError(f"{found[0]!r} or {found[1]!r} may say who responded; give participant=")
    return found[0] if found else False


def _listed(names: Any) -> list[str]:
    return list(names) if isinstance(names, list | tuple) else [names]


def _labels(data: pd.DataFrame, names: list[str]) -> Sequence[Hashable]:
    parts = [_column(data, name).tolist() for name in names]
    return parts[0] if len(parts) == 1 else list(zip(*parts, strict=True)) or [()] * len(data)
