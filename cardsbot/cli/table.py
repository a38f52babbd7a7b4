"""The table that `cardsbot simulate` prints. It is plain text, and no figure is ever cut short."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cardsbot.agents.names import name_of
from cardsbot.base import report
from cardsbot.game import Game
from cardsbot.game.metrics import STANDARD_METRICS, Metric
from cardsbot.sims.baselines import baselines_of
from cardsbot.sims.batch import Batch
from cardsbot.sims.experiment import Experiment
from cardsbot.sims.maxims import SAVED, maxims_of
from cardsbot.sims.pairing import distinct
from cardsbot.sims.setups import OF_TASK, Setup

Row = Mapping[str, Any]
"""A pairing's or a yardstick's figures, as `--json` prints them."""

_SIDE_BY_SIDE = 4
_SHOWN = ("task", "board", "meanings", "regions", "seed", "mute", "talk")
"""The settings that the line above a table words for itself."""


def results_table(experiment: Experiment, batch: Batch, yardsticks: Sequence[Row]) -> str:
    """For each setup the pairings, then any maxims and yardsticks; and then a key."""
    key: list[str] = []
    blocks, everything = [], batch.summaries()
    metrics = (*STANDARD_METRICS, *batch.schema.metrics)
    limits_differ = len({setup.game.max_moves for setup in batch.setups}) > 1
    for index, setup in enumerate(batch.setups):
        rows, marks = (
            [row for row in each if setup.swept.items() <= row.items()]
            for each in (everything, yardsticks)
        )
        title = [] if index or not experiment.title else [experiment.title]
        setting = _setting(setup, batch.games == "all", rows[0]["games"], limits_differ)
        loss = _loss(setup.game, limits_differ)
        blocks += [report.prose([*title, setting]), _pairings(rows, metrics, loss, key)]
        if experiment.tournament is not None:
            blocks.append(_standings(distinct(map(name_of, experiment.entrants())), rows, key))
        if experiment.maxims:
            blocks += _maxims(setup.game, rows, key)
        if marks:
            blocks.append(_yardsticks(setup.game, marks, loss, key))
    exact = all(row["exact"] for row in [*everything, *yardsticks] if row["games"])
    key.append("The figures are exact." if exact else "Brackets and +/- give 95% intervals.")
    if not exact and all(row["exact"] for row in everything):
        key[-1] += " The pairings' figures are exact."
    return "\n\n".join([*blocks, report.prose(list(dict.fromkeys(key)))])


def _setting(setup: Setup, every: bool, count: int, limits_differ: bool) -> str:
    game, settings = setup.game, setup.settings
    places = "regions" if game.has_regions else "squares"
    parts = [
        f"Task {game.task}, {game.n_places} {places}, board {settings['board']}",
        f"{len(game.messages)} meanings ({settings['meanings']})",
        f"{'all ' if every else ''}{count:,} deals, seed {settings['seed']}",
    ]
    if game.talk != "fixed":
        parts.append(f"{game.talk} talk")
    if game.channel.mute:
        parts.append("muted")
    for name, value in settings.items():
        notable = name.startswith(OF_TASK) or (name in game.channel._fields and value)
        varies = name in setup.swept or (name == "max_moves" and limits_differ)
        if name not in _SHOWN and (notable or varies):
            text = f"{value:.10g}" if isinstance(value, float) else value
            parts.append(f"{name.removeprefix(OF_TASK).replace('_', ' ')} {text}")
    return ", ".join(parts)


def _loss(game: Game, limits_differ: bool) -> str:
    """What a loss counts as, in words that hold for every table above the key."""
    if limits_differ:
        twice = "twice " if game.moves_if_lost > game.max_moves else ""
        return f"{twice}the max moves above its table"
    return str(game.moves_if_lost)


def _standings(names: Sequence[str], rows: Sequence[Row], key: list[str]) -> str:
    """A tournament as a square, with the agent that does best with all partners first."""
    measure, title = ("reward", "reward") if "reward" in rows[0] else ("moves_all", "moves, all")
    square = np.reshape([row[measure] for row in rows], (len(names), -1))
    means = (square.mean(axis=0) + square.mean(axis=1)) / 2
    order = np.argsort(means if measure == "moves_all" else -means, kind="stable").tolist()
    key.append("Tournament: seat 0 down, seat 1 across. mean: with every partner, in both seats.")
    return report.wrapped(
        [
            [f"Tournament: {title}", *(f"{rank}. {names[i]}" for rank, i in enumerate(order, 1))],
            ["mean", *(f"{means[i]:.2f}" for i in order)],
            *(
                [f"with {rank}.", *(f"{square[i, j]:.2f}" for i in order)]
                for rank, j in enumerate(order, 1)
            ),
        ]
    )


def _pairings(rows: Sequence[Row], metrics: Sequence[Metric], loss: str, key: list[str]) -> str:
    """A few pairings go side by side, and more go one to a line."""
    lines = [["", *(row["pair"] for row in rows)], *_metrics(rows, metrics, loss, key)]
    if any("unreadable_share" in row for row in rows):
        lines += _usage(rows, key)
    if any(row["paper"] for row in rows):
        key.append("paper: Vogel, Bodoia, Potts and Jurafsky (NAACL 2013), Table 2.")
    if len(rows) <= _SIDE_BY_SIDE and report.fits(report.transposed(lines)):
        return report.aligned(lines, None)
    for above, line in itertools.pairwise(lines):  # They may not stay side by side.
        line[0] = f"paper: {above[0]}" if line[0] == "  paper" else line[0]
    return report.wrapped(lines)


def _metrics(
    rows: Sequence[Row], metrics: Sequence[Metric], loss: str, key: list[str]
) -> list[list[str]]:
    """A line for each metric that says something, with any published figures below it."""
    lines, all_won = [], all(row["success"] in (1, None) for row in rows)
    for metric in metrics:
        name, sign = metric.name, "+" if getattr(metric, "paired", False) else ""
        cells = [_cell(row, name, metric.share, sign) for row in rows]
        if not any(cells) or (name == "moves_all" and all_won):
            continue
        lines.append([metric.heading, *cells])
        if metric.note:
            key.append(
                f"{metric.heading.removesuffix(', %')}: {metric.note}".replace("{loss}", loss)
            )
        papers = [(row["paper"] or {}).get(name) for row in rows]
        if any(papers):
            scale = 100 if metric.share else 1
            lines.append(
                ["  paper", *(report.plus_minus(each, None, ".1f", scale) for each in papers)]
            )
    return lines


def _usage(rows: Sequence[Row], key: list[str]) -> list[list[str]]:
    """What the language models' calls came to."""
    key.append(
        "unreadable: of a language model's replies. Calls, replies cut off, and turns lost to two "
        "unreadable replies are means a game."
    )
    lines = [
        [name.replace("_", " "), *(report.plus_minus(row.get(name), None) for row in rows)]
        for name in ("calls", "cut_off", "lost_turns")
    ]
    shares = (report.percentage(row.get("unreadable_share")) for row in rows)
    return [lines[0], ["unreadable, %", *shares], *lines[1:]]


def _maxims(game: Game, rows: Sequence[Row], key: list[str]) -> list[str]:
    """A block for each maxim, with a line for each seat that spoke, and for both together."""
    speakers = []
    for row in rows:
        heard = {
            name: each
            for name, each in row["maxims"].items()
            if each.get("messages", True) or each.get("answered") is not None
        }
        for name in list(heard)[: 3 if len(heard) == 3 else 1]:
            speakers.append((f"{row['pair']} ({name.replace('_', ' ')})", heard[name]))
    if not speakers:
        return ["No maxims to measure: nobody spoke."]
    groups: dict[str, list[list[str]]] = {}
    for measure in maxims_of(game).measures:
        heading = measure.heading or measure.name.replace("_", " ")
        if any(cells := [_cell(each, measure.name, measure.share) for _, each in speakers]):
            columns = groups.setdefault(measure.group, [[measure.group, *dict(speakers)]])
            columns.append([f"{heading}, %" if measure.share else heading, *cells])
            if measure.note:
                key.append(f"{heading}: {measure.note}")
    if any(each.get("messages") and each.get(SAVED.name, 0) is None for _, each in speakers):
        key.append("Moves saved are left out for agents that learn, or cannot repeat a game.")
    return [report.wrapped(columns) for columns in groups.values()]


def _yardsticks(game: Game, rows: Sequence[Row], loss: str, key: list[str]) -> str:
    outcome = [each for each in STANDARD_METRICS if each.name in ("success", "moves", "moves_all")]
    columns = _metrics(rows, outcome, loss, key)
    key += [baseline.note for baseline in baselines_of(game) if baseline.note]
    return report.wrapped([["Yardsticks, not results", *(row["pair"] for row in rows)], *columns])


def _cell(row: Row, name: str, share: bool, sign: str = "") -> str:
    mean, interval = row.get(name), row.get(f"{name}_interval")
    if mean is not None and row.get("lower_bound"):
        return f"at least {int(mean * 100) / 100:.2f}"
    return (
        report.percentage(mean, interval)
        if share
        else report.plus_minus(mean, interval, f"{sign}z.2f")
    )
