"""What batches measure: metrics of whole games, Grice's maxims, and baselines to compare with.

A task lists its own in its `Task` record. One list of metrics gives the columns of `games.csv`,
the keys of a summary, the rows of the printed table and the measures that can be plotted.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.game.game import Game
from cardsbot.game.record import Record
from cardsbot.game.rules import MOVES, WON


@dataclass(frozen=True)
class Metric:
    """A number for each game, which results give as a mean with its 95% interval.

    >>> metric = Metric("turns_with_talk", lambda record: len({turn for turn, *_ in record.chat}))

    Attributes:
        name: Its column in `games.csv` and its key in a summary; a Python identifier.
        measure: Takes a finished game's `Record`. Returns a number or a bool, or None to leave
            that game out of the mean.
        label: The title of an axis; by default the name.
        note: What the key below the printed table says of it.
        share: Whether it runs from 0 to 1. It is then shown in per cent, with Wilson's interval.
        won_only: Whether the mean is over the games that were won.
        lower_is_better: Which way a plotted table is shaded.
    """

    name: str
    measure: Callable[[Record], float | None] | None = None
    _: KW_ONLY
    label: str = ""
    note: str = ""
    share: bool = False
    won_only: bool = False
    lower_is_better: bool = False

    @property
    def heading(self) -> str:
        """What the printed table calls it."""
        return self.name.replace("_", " ") + (", %" if self.share else "")

    def column_in(self, columns: Any) -> str | None:
        """Which of a table's columns holds its values, if any does."""
        return self.name if self.name in columns else None

    def to_json(self) -> dict[str, Any]:
        """All but its code, which is enough to summarise and plot stored games."""
        return {key: value for key, value in vars(self).items() if key != "measure"}


@dataclass(frozen=True, kw_only=True)
class OutcomeMetric(Metric):
    """A metric of every task, taken from a whole table of outcomes without replaying a game.

    Attributes:
        columns: The columns that may hold it, of which the first that a table has is used.
        title: Its heading in the printed table, if not its name.
        compute: Makes its column from `[games, field]` outcomes, if the outcomes lack it.
        needed: Whether a game's results need that column.
        paired: Whether it is the difference, deal by deal, from a setup's first pairing.
        interval: Whether its mean is given an interval.
    """

    columns: tuple[str, ...] = ()
    title: str = ""
    compute: Callable[[Game, np.ndarray], np.ndarray] | None = None
    needed: Callable[[Game], bool] | None = None
    paired: bool = False
    interval: bool = True

    @property
    def heading(self) -> str:
        return self.title or self.name

    def column_in(self, columns: Any) -> str | None:
        return next((name for name in self.columns or [self.name] if name in columns), None)


MOVES_ALL = OutcomeMetric(
    "moves_all",
    label="Mean moves",
    title="moves, all",
    note="the mean with a loss counted as {loss}.",
    lower_is_better=True,
    columns=("moves_all", "moves"),
    # Where turns are counted apart from moves, a game can be lost in few moves, which is no merit.
    needed=lambda game: "turns" in game.outcome_columns,
    compute=lambda game, out: np.where(out[:, WON], out[:, MOVES], game.moves_if_lost),
)
STANDARD_METRICS = (
    OutcomeMetric("success", label="Games won", title="won, %", share=True, columns=("won",)),
    OutcomeMetric(
        "moves",
        label="Mean moves",
        note="the mean over games won.",
        won_only=True,
        lower_is_better=True,
    ),
    MOVES_ALL,
    OutcomeMetric(
        "difference",
        label="Moves above the baseline",
        note="in moves from the first pair, deal by deal, over all games.",
        lower_is_better=True,
        columns=MOVES_ALL.columns,
        paired=True,
    ),
    OutcomeMetric("turns", label="Mean turns", lower_is_better=True),
    OutcomeMetric("messages", label="Messages a game", interval=False),
    OutcomeMetric(
        "reward",
        label="Mean reward",
        note="the mean of a game's total, less the cost of its messages.",
        needed=lambda game: bool(game.channel.message_cost) or not game.compiled,
        # Rounding drops the likes of 0.30000000000000004.
        compute=lambda game, out: game.total_rewards(out).round(9) + 0.0,
    ),
)


def own_metrics(game: Game, reserved: Sequence[str] = ()) -> tuple[Metric, ...]:
    """The metrics that a game's task adds to the standard ones.

    Args:
        game: The game.
        reserved: Other names that results use.

    Raises:
        InputError: One is not a `Metric` with a measure and a name of its own.
    """
    metrics = game.definition.load("metrics")
    taken = {*reserved, *game.deal_columns, *game.outcome_columns}
    taken |= {metric.name for metric in STANDARD_METRICS}
    for metric in metrics if isinstance(metrics, Sequence) else [None]:
        if not (isinstance(metric, Metric) and callable(metric.measure)):
            raise InputError(f"{game.task}: metrics must be a list of Metric(name, function)")
        if not str(metric.name).isidentifier() or metric.name.endswith("_interval"):
            raise InputError(f"{game.task}: name the metric {metric.name!r} as in cards_seen")
        if metric.name in taken:
            raise InputError(f"{game.task}: results have a {metric.name} already; rename yours")
        taken.add(metric.name)
    return tuple(metrics)


class Maxim(NamedTuple):
    """A measure of one speaker's talk: one of its counts divided by another, over all games.

    Attributes:
        name: Its key in the results.
        total: The count above the line.
        per: The count below it. "games" and "said", the turns spent speaking, are always there.
        group: The title of the printed block that it is in.
        heading: The title of its column there.
        note: What the key says of it.
        share: Whether it runs from 0 to 1.
    """

    name: str
    total: str
    per: str
    group: str = "Talk"
    heading: str = ""
    note: str = ""
    share: bool = False


class Maxims(NamedTuple):
    """What `--maxims` measures on a task.

    Attributes:
        measures: In the order of the printed table.
        tally: Takes a `cardsbot.sims.tables.Played`, and returns each count as `[games, seat]`.
            A measure whose counts are left out is null.
    """

    measures: Sequence[Maxim]
    tally: Callable[[Any], Mapping[str, np.ndarray]]


class Baseline(NamedTuple):
    """A yardstick that `--yardsticks` prints below the results. Give `pair` or `summary`.

    Attributes:
        name: What the table calls it.
        pair: Two agents, as `make_agent` takes them, who play the batch's deals.
        note: A line for the table's key.
        summary: Takes the game, the number of games and the seed, and returns the keys of a
            pairing's summary that apply, with `lower_bound` if `moves` is only a bound.
    """

    name: str
    pair: Sequence[Any] | None = None
    note: str = ""
    summary: Callable[[Any, Any, int], Mapping[str, Any]] | None = None
