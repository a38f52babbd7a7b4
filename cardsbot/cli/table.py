"""The table that `cardsbot simulate` prints. It is plain text, and no figure is ever cut short."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cardsbot.agents.names import name_of
from cardsbot.base.tables import GAP, aligned
from cardsbot.game import Game
from cardsbot.sims import six
from cardsbot.sims.batch import Batch
from cardsbot.sims.experiment import Experiment
from cardsbot.sims.maxims import SHARES
from cardsbot.sims.seats import distinct
from cardsbot.sims.setups import Setup
from cardsbot.sims.statistics import Interval
from cardsbot.sims.sweeps import check_sweep
from cardsbot.tasks.ace.game import AceGame

Row = Mapping[str, Any]
"""A pairing's or a yardstick's figures, as `--json` prints them."""
Grid = Sequence[Sequence[str]]

_WIDTH, _SIDE_BY_SIDE = 100, 4
_MAXIMS = {
    "Quality, %": {
        "true_card": ("true: card", "of the messages about the card, those that were true."),
        "true_self": ("true: self", "of the messages about the speaker, those that were true."),
        "true_first": ("true: first", "the same, of a seat's first message in each game."),
        "told": ("told", "of the games in which a seat found the card first, those it spoke in."),
    },
    "Quantity": {
        "messages": ("messages", ""),
        "bits": ("bits", "what a message tells a literal listener in the partner's place."),
        "idle": ("idle, %", "messages that tell that listener nothing, or mislead it."),
        "repeated": ("repeated, %", ""),
    },
    "Relevance": {
        "saved": ("saved a message", "moves, against the same game with that one message unheard."),
        "saved_game": ("saved a game", "the same, with all the speaker's messages unheard."),
    },
}
_SIX_MAXIMS = {
    "Reports": {
        "messages": ("messages", ""),
        "true": ("true, %", "of the messages about a hand or a place, those that were true."),
        "reported": ("cards", "the cards that a game's reports name."),
        "relevant": ("relevant, %", "of those cards, the ones in the suit or run last proposed."),
        "gathered": ("gathered, %", "the same, in the run that won. By chance it is 11.5."),
    }
}


def results_table(experiment: Experiment, batch: Batch, yardsticks: Sequence[Row]) -> str:
    """For each setup the pairings, then any maxims and yardsticks; and then a key."""
    key: list[str] = []
    blocks, everything = [], batch.summaries()
    limits_differ = len({setup.game.max_moves for setup in batch.setups}) > 1
    for index, setup in enumerate(batch.setups):
        rows, marks = (
            [row for row in each if setup.swept.items() <= row.items()]
            for each in (everything, yardsticks)
        )
        title = [] if index or not experiment.title else [experiment.title]
        setting = _setting(setup, batch.games == "all", rows[0]["games"], limits_differ)
        loss = _loss(setup.game, limits_differ)
        blocks += [_prose([*title, setting]), _pairings(rows, loss, key)]
        if experiment.tournament is not None:
            entrants = experiment.entrants(check_sweep(experiment.sweep))
            blocks.append(_standings(distinct(map(name_of, entrants)), rows, key))
        if experiment.maxims:
            blocks += _maxims(setup.game, rows, key)
        if marks:
            blocks.append(_yardsticks(setup.game, marks, loss, key))
    exact = all(row["exact"] for row in [*everything, *yardsticks] if row["games"])
    key.append("The figures are exact." if exact else "Brackets and +/- give 95% intervals.")
    if not exact and all(row["exact"] for row in everything):
        key[-1] += " The pairings' figures are exact."
    return "\n\n".join([*blocks, _prose(list(dict.fromkeys(key)))])


def _setting(setup: Setup, every: bool, count: int, limits_differ: bool) -> str:
    game, settings = setup.game, setup.settings
    places = f"{game.n_places} {game.task}" if isinstance(game, AceGame) else f"Task {game.task}"
    parts = [
        f"{places}, board {settings['board']}",
        f"{len(game.messages)} meanings ({settings['meanings']})",
        f"{'all ' * every}{count:,} deals, seed {settings['seed']}",
        *["muted"] * settings["mute"],
    ]
    shown = {*setup.swept, *["max_moves"] * limits_differ}
    for name in ("max_moves", "sight", "noise", "message_cost"):
        if name in shown or (name in game.channel._fields and settings[name]):
            parts.append(f"{name.replace('_', ' ')} {settings[name]:.10g}")
    return ", ".join(parts)


def _loss(game: Game, limits_differ: bool) -> str:
    """What a loss counts as, in words that hold for every table above the key."""
    if limits_differ:
        return "twice " * (game.moves_if_lost > game.max_moves) + "the max moves above its table"
    return str(game.moves_if_lost)


def _standings(names: Sequence[str], rows: Sequence[Row], key: list[str]) -> str:
    """A tournament as a square, with the agent that does best with all partners first."""
    measure, title = ("reward", "reward") if "reward" in rows[0] else ("moves_all", "moves, all")
    square = np.reshape([row[measure] for row in rows], (len(names), -1))
    means = (square.mean(axis=0) + square.mean(axis=1)) / 2
    order = np.argsort(means if measure == "moves_all" else -means, kind="stable").tolist()
    key.append("Tournament: seat 0 down, seat 1 across. mean: with every partner, in both seats.")
    return _wrapped(
        [
            [f"Tournament: {title}", *(f"{rank}. {names[i]}" for rank, i in enumerate(order, 1))],
            ["mean", *(f"{means[i]:.2f}" for i in order)],
            *(
                [f"with {rank}.", *(f"{square[i, j]:.2f}" for i in order)]
                for rank, j in enumerate(order, 1)
            ),
        ]
    )


def _pairings(rows: Sequence[Row], loss: str, key: list[str]) -> str:
    """A few pairings go side by side, and more go one to a line."""
    papers = [row["paper"] for row in rows]
    lines = [
        ["", *(row["pair"] for row in rows)],
        ["won, %", *(_share(row, "success") for row in rows)],
        ["  paper", *(f"{100 * paper['success']:.1f}" if paper else "" for paper in papers)],
        ["moves", *(_figure(row, "moves") for row in rows)],
        ["  paper", *(f"{paper['moves']:.1f}" if paper else "" for paper in papers)],
        ["moves, all", *(_figure(row, "moves_all") for row in rows)],
        ["difference", *(_figure(row, "difference", "+") for row in rows)],
        *(
            [name, *(_figure(row, name) for row in rows)]
            for name in ("turns", "messages", "reward")
            if name in rows[0]
        ),
    ]
    key.append("moves: the mean over games won.")
    if all(row["success"] == 1 for row in rows):
        lines = [line for line in lines if line[0] != "moves, all"]
    else:
        key.append(f"moves, all: the mean with a loss counted as {loss}.")
    if "reward" in rows[0]:
        key.append("reward: the mean of a game's total, less the cost of its messages.")
    if len(rows) > 1:
        key.append("difference: in moves from the first pair, deal by deal, over all games.")
    if any(papers):
        key.append("paper: Vogel, Bodoia, Potts and Jurafsky (NAACL 2013), Table 2.")
    lines = [line for line in lines if any(line[1:])]
    if len(rows) <= _SIDE_BY_SIDE and _width(_turned(lines)) <= _WIDTH:
        return _aligned(_turned(lines))
    for above, line in itertools.pairwise(lines):  # They may not stay side by side.
        line[0] = f"paper: {above[0]}" if line[0] == "  paper" else line[0]
    return _wrapped(lines)


def _maxims(game: Game, rows: Sequence[Row], key: list[str]) -> list[str]:
    """A block for each maxim, with a line for each seat that spoke, and for both together."""
    speakers = []
    for row in rows:
        heard = {name: each for name, each in row["maxims"].items() if each["messages"]}
        for name in list(heard)[: 3 if len(heard) == 3 else 1]:
            speakers.append((f"{row['pair']} ({name.replace('_', ' ')})", heard[name]))
    if not speakers:
        return ["No maxims to measure: nobody spoke."]
    blocks, shares = [], (*SHARES, *six.SHARES)
    for maxim, measures in (_MAXIMS if isinstance(game, AceGame) else _SIX_MAXIMS).items():
        columns = [[maxim, *(label for label, _ in speakers)]]
        for name, (heading, meaning) in measures.items():
            cells = [(_share if name in shares else _figure)(each, name) for _, each in speakers]
            if any(cells):
                columns.append([heading, *cells])
                key += [f"{heading.removesuffix(', %')}: {meaning}"] * bool(meaning)
        blocks.append(_wrapped(columns))
    if any(each.get("saved", 0) is None for _, each in speakers):
        key.append("saved a message is left out for agents that play one game differently twice.")
    return blocks


def _yardsticks(game: Game, yardsticks: Sequence[Row], loss: str, key: list[str]) -> str:
    if not isinstance(game, AceGame):
        key.append("one mind: two players who share all that they see, but still have to search.")
        key.append("scripted: pairs that never speak, and keep to a fixed convention.")
        return _wrapped(
            [
                ["Yardsticks, not results", *(row["pair"] for row in yardsticks)],
                ["won, %", *(_share(row, "success") for row in yardsticks)],
                ["moves", *(_figure(row, "moves") for row in yardsticks)],
            ]
        )
    one_mind, by_lot = yardsticks
    least = one_mind["moves"]
    moves = f"at least {int(least * 100) / 100:.2f}" if one_mind["lower_bound"] else f"{least:.2f}"
    key.append(
        "one mind: two players who share all that they see, over all deals, with no turn limit."
    )
    key.append(f"random,random: two who act by lot; moves, all counts a loss as {loss}.")
    return _wrapped(
        [
            ["Yardsticks, not results", one_mind["pair"], by_lot["pair"]],
            ["won, %", "", _share(by_lot, "success")],
            ["moves", moves, _figure(by_lot, "moves")],
            ["moves, all", "", _figure(by_lot, "moves_all")],
        ]
    )


def _wrapped(columns: Grid) -> str:
    """Columns that do not fit go into a further block, beside the first column again."""
    labels, blocks = columns[0], [list(columns[:2])]
    for column in columns[2:]:
        if _width([*blocks[-1], column]) > _WIDTH:
            blocks.append([labels])
        blocks[-1].append(column)
    return "\n\n".join(map(_aligned, blocks))


def _aligned(columns: Grid) -> str:
    return aligned(_turned(columns), None)


def _width(columns: Grid) -> int:
    return sum(max(map(len, column)) + len(GAP) for column in columns) - len(GAP)


def _turned(grid: Grid) -> Grid:
    return list(zip(*grid, strict=True))


def _prose(lines: Sequence[str]) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))


def _figure(row: Row, name: str, sign: str = "") -> str:
    mean, interval = row[name], row.get(f"{name}_interval")
    if mean is None:
        return ""
    return f"{mean:{sign}z.2f}" + (f" +/- {interval[1] - mean:.2f}" if interval else "")


def _share(row: Row, name: str) -> str:
    def percent(value: float) -> str:
        """One decimal, or as many as keep a single loss or win from being rounded away."""
        texts = (f"{100 * value:.{digits}f}" for digits in range(1, 20))
        return next(text for text in texts if value in (0, 1) or 0 < float(text) < 100)

    interval: Interval = row[f"{name}_interval"]
    if row[name] is None:
        return ""
    return percent(row[name]) + (
        f" [{percent(interval[0])}, {percent(interval[1])}]" if interval else ""
    )
