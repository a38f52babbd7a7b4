"""A batch's results, as figures need them. Every mean and interval is `summarise`'s."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from cardsbot.agents.names import split_agents
from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath
from cardsbot.game.metrics import STANDARD_METRICS, Metric
from cardsbot.sims import load_results
from cardsbot.sims.folder import read_json
from cardsbot.sims.frames import metrics_in, summarise
from cardsbot.sims.setups import settings_text

Source: TypeAlias = pd.DataFrame | FilePath
Pairs = str | Sequence[str] | None
Labels = Mapping[str, str] | Sequence[str] | None
"""New names for pairs or agents: a mapping, or texts such as "dialog=DialogBot"."""
Row = dict[str, Any]
"""One pairing in one setup: its name, any swept settings, and its figures."""

MAXIMS = (
    Metric("true", label="Messages that are true", share=True),
    Metric("bits", label="Bits a message"),
    Metric("saved", label="Moves saved a message"),
    Metric("repeated", label="Messages that are repeats", share=True, lower_is_better=True),
    Metric("answered", label="Questions answered", share=True),
)
"""The maxims that can be drawn."""
_SEATS = re.compile(r"""(?:\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|'[^']*'|"[^"]*"|[^,])+""")


class Results:
    """The games of some pairings, and a row of figures for each.

    Attributes:
        swept: The settings in which rows differ, beside their pairs.
        metrics: All that a row may have.
    """

    def __init__(self, source: Source, pairs: Pairs, labels: Labels) -> None:
        if not isinstance(source, pd.DataFrame | str | os.PathLike):
            raise InputError(
                "results are a table from cardsbot.simulate, or a folder that --out has written, "
                f"not a {type(source).__name__}"
            )
        games = source if isinstance(source, pd.DataFrame) else load_results(source)
        games = games if pairs is None or "pair" not in games else _chosen(games, pairs)
        self.games = games[games["finished"]] if "finished" in games else games
        self._unfinished = len(games) - len(self.games)
        if self._unfinished and self.games.empty:
            where = "results" if isinstance(source, pd.DataFrame) else source
            raise InputError(f"{where}: there is nothing to draw, as no game was played to its end")
        summary = summarise(self.games)
        self.metrics = (*STANDARD_METRICS, *metrics_in(games))
        self.swept: list[str] = list(summary.index.names[1:])
        self.rows: list[Row] = summary.reset_index().to_dict("records")
        self.any_lost = any(row["success"] < 1 for row in self.rows)
        known = {name for row in self.rows for name in (row["pair"], *seats_of(row["pair"]))}
        known |= {name.partition("@")[0] for name in known}
        given = [labels] if isinstance(labels, str) else labels or {}
        self._labels = dict(
            given if isinstance(given, Mapping) else (_label(t, known) for t in given)
        )
        for name in self._labels.keys() - known:
            raise InputError(f"cannot label {name!r}: the results have no such pair or agent")

    def check_size(self, most: int) -> None:
        if len(self.rows) > most:
            raise InputError(
                f"{len(self.rows):,} pairings are too many for this figure, whose limit is {most}; "
                "choose some with --pair"
            )

    def played(self) -> Iterator[pd.DataFrame]:
        """Each row's games."""
        groups = self.games.groupby(["pair", *self.swept], sort=False, observed=True)
        return (games for _, games in groups)

    def settings(self, row: Row, but: str = "") -> str:
        return settings_text({key: row[key] for key in self.swept if key != but})

    def agent_label(self, name: str) -> str:
        stem, at, options = name.partition("@")
        return self._labels.get(name, self._labels.get(stem, stem) + at + options)

    def label(self, pair: str, settings: str = "") -> str:
        name = self._labels.get(pair, ", ".join(map(self.agent_label, seats_of(pair))))
        return f"{name} ({settings})" if settings else name

    def sample(self) -> str:
        """What the figures rest on, in a few words."""
        least, most = (pick(row["games"] for row in self.rows) for pick in (min, max))
        count = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        if all(row["exact"] for row in self.rows):
            return f"exact over all {count} deals"
        left_out = f"; {self._unfinished:,} unfinished left out" * bool(self._unfinished)
        return f"{count} game{'s' * (most > 1)}" + " a pairing" * (len(self.rows) > 1) + left_out

    def add_maxims(self, maxims: Source) -> None:
        """Take in `measure_maxims`'s table, or a file of what `simulate --maxims --json` prints."""
        where, keys = "maxims" if isinstance(maxims, pd.DataFrame) else maxims, self.swept
        columns = [each.name + end for each in MAXIMS for end in ("", "_interval")]
        try:
            if isinstance(maxims, pd.DataFrame):
                found = maxims.reset_index().query("speaker == 'both'").to_dict("records")
            else:
                printed = read_json(Path(maxims))
                found = [row | row["maxims"]["both"] for row in printed if "yardstick" not in row]
            measured = {
                tuple(row[key] for key in ("pair", *keys)): (
                    float(row["messages"]),
                    {name: row[name] for name in columns if name in row},
                )
                for row in found
            }
        except InputError:
            raise
        except (KeyError, NameError, TypeError, ValueError):
            raise InputError(
                f"{where}: is not what `cardsbot simulate --maxims --json` prints, or "
                "`measure_maxims` returns, for these results"
            ) from None
        for row in self.rows:
            said, figures = measured.get(tuple(row[key] for key in ("pair", *keys)), (-1, {}))
            if not math.isclose(said, row["messages"], abs_tol=1e-9):
                raise InputError(
                    f"{where}: does not have these games of {row['pair']}; measure the maxims "
                    "with the settings and seed of the results"
                )
            row.update(figures)


def _label(text: str, known: set[str]) -> tuple[str, str]:
    """Split OLD=NEW after the longest name that is known, since either side may hold an =."""
    splits = [
        (text[: at.start()].strip(), text[at.end() :].strip()) for at in re.finditer("=", text)
    ]
    if not (splits := [both for both in splits if all(both)]):
        raise InputError(f"write a label as in --label dialog=DialogBot, not {text!r}")
    return next((both for both in reversed(splits) if both[0] in known), splits[-1])


def seats_of(pair: str) -> list[str]:
    """A pairing's agents: two, unless the user has renamed it."""
    seats = _SEATS.findall(str(pair))
    return [name.strip() for name in (seats if len(seats) <= 2 else split_agents(pair))]


def _chosen(games: pd.DataFrame, pairs: str | Sequence[str]) -> pd.DataFrame:
    """The games of some pairs, in their order."""
    had = {",".join(seats_of(pair)): pair for pair in games["pair"].unique()}
    order: dict[str, int] = {}
    for pair in [pairs] if isinstance(pairs, str) else pairs:
        if (name := ",".join(seats_of(pair) if isinstance(pair, str) else pair)) not in had:
            some = "; ".join(list(had)[:20]) + "; ..." * (len(had) > 20)
            raise InputError(f"the results have no pair {name!r}; they have {some}")
        order.setdefault(had[name], len(order))
    chosen = games[games["pair"].isin(list(order))]
    return chosen.sort_values("pair", key=lambda names: names.astype(str).map(order), kind="stable")
