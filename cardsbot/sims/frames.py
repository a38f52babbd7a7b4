"""Batches from Python, as pandas tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cardsbot.agents.llm.calls import MAX_CALLS
from cardsbot.agents.names import AgentLike
from cardsbot.base.errors import AgentError, InputError
from cardsbot.base.files import FilePath
from cardsbot.game import Game
from cardsbot.game.metrics import Metric
from cardsbot.sims.batch import Batch
from cardsbot.sims.experiment import Experiment
from cardsbot.sims.pairing import Pairs
from cardsbot.sims.setups import Sweep, is_setting, label_of
from cardsbot.sims.statistics import Totals, moves_all

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 100_000_000


def simulate(
    pairs: Pairs | None = None,
    task: str | Game = "regions",
    games: int | str = 500,
    seed: int = 0,
    *,
    tournament: Sequence[AgentLike] | None = None,
    sweep: Sweep | None = None,
    jobs: int | str = 1,
    scheduler: str | None = None,
    concurrency: int = 1,
    max_calls: int = MAX_CALLS,
    out: FilePath | None = None,
    turns: bool | None = None,
    force: bool = False,
    accept_changes: bool = False,
    **game_options: Any,
) -> "pd.DataFrame":
    """Play each pair of agents on the same deals, and return a row for each game.

    Args:
        pairs: Each is two things that `make_agent` takes. By default the paper's three.
        task: A task's name, as for `make_game`, or a `Game`, which may also be given as `game`.
        games: How many each pair plays, or "all" for every deal once.
        seed: Fixes the deals, and the agents' random numbers.
        tournament: In place of pairs, agents that each play with each.
        sweep: Values to try in turn, as in {"noise": [0, 0.1], "dialog@speech_cost": [0.01, 0.1]}.
        jobs: How many processes play, or "all" for one on each core.
        scheduler: The address of a Dask cluster to play on.
        concurrency: How many games of a language model to play at once.
        max_calls: The most new calls to make to language models. A `CallError` then stops the run.
        out: A folder to write the games to. An unfinished run in it goes on.
        turns: Whether to write each turn there too. By default only in open talk.
        force: Whether to replace the results that the folder has.
        accept_changes: Whether to go on with a run although an agent now plays differently.
        game_options: Any other arguments of `make_game`, such as `board`, `talk` and `noise`.

    Returns:
        The columns of `games.csv`: pair, any swept settings, game, the deal (start_0, start_1,
        card), won, moves, messages and the task's own metrics. If messages have a cost, there is
        `reward`. If all deals were played and some are likelier, `weight` has their probabilities.
        With a language model there are `calls`, `unreadable`, `cut_off` and `lost_turns`.

    Raises:
        AgentError: An agent failed. Its `games` has the rows of the games that were finished.
        InputError: A setting is wrong, or the games cannot be split or resumed as they are.
    """
    experiment = _experiment(**locals())
    batch = experiment.make_batch()
    if batch.total > MAX_ROWS:
        raise InputError(
            f"{batch.total:,} games are too many for a table in memory (the limit is "
            f"{MAX_ROWS:,}); use `cardsbot simulate --out`"
        )
    try:
        experiment.run(batch, keep=True)
    except AgentError as error:
        vars(error)["games"] = _table(batch)
        if error.trace and not error.__cause__:  # It happened in a worker.
            error.add_note(error.trace)
        raise
    return _table(batch)


def _experiment(
    pairs: Pairs | None, task: str | Game, game_options: dict[str, Any], **options: Any
) -> Experiment:
    if "game" in game_options:
        if task != "regions" or not isinstance(game_options["game"], Game):
            raise InputError("game takes a Game from make_game, in the place of a task")
        task = game_options.pop("game")
    return Experiment(pair=pairs, game_options={"task": task, **game_options}, **options)


def _table(batch: Batch) -> "pd.DataFrame":
    import pandas as pd

    parts = [
        pd.DataFrame(
            labels | {name: np.concatenate([c.pop(name) for c in chunks]) for name in [*chunks[0]]}
        )
        for labels, chunks in batch.tables
        if chunks
    ]
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    table.attrs["exact"] = batch.exact_counts()
    table.attrs["metrics"] = [metric.to_json() for metric in batch.schema.metrics]
    return table


def measure_maxims(
    pairs: Pairs | None = None,
    task: str | Game = "regions",
    games: int | str = 500,
    seed: int = 0,
    *,
    tournament: Sequence[AgentLike] | None = None,
    sweep: Sweep | None = None,
    jobs: int | str = 1,
    scheduler: str | None = None,
    concurrency: int = 1,
    max_calls: int = MAX_CALLS,
    **game_options: Any,
) -> "pd.DataFrame":
    """Measure Grice's maxims in the games that `simulate` plays, given the same arguments.

    Returns:
        A row for each pair, swept setting and speaker ("seat_0", "seat_1" and "both"), with the
        figures that `cardsbot simulate --maxims --json` prints. One with nothing to count is NaN.

    Raises:
        InputError: As `simulate` does.
    """
    experiment = _experiment(**locals(), maxims=True)
    import pandas as pd

    experiment.run(batch := experiment.make_batch())
    labels = ["pair", *batch.setups[0].swept]
    table = pd.DataFrame(
        {key: row[key] for key in labels} | {"speaker": speaker, **figures}
        for row in batch.summaries()
        for speaker, figures in row["maxims"].items()
    ).set_index([*labels, "speaker"])
    return table.astype({name: float for name in table if not name.endswith("_interval")})


def metrics_in(games: "pd.DataFrame") -> list[Metric]:
    """The task's own metrics, without their code, of a table from `simulate` or `load_results`."""
    try:
        return [Metric(**each) for each in games.attrs.get("metrics", ())]
    except TypeError:
        raise InputError("the results' list of metrics is damaged") from None


def summarise(games: "pd.DataFrame") -> "pd.DataFrame":
    """Return a row for each pairing, with the figures that `cardsbot simulate --json` prints.

    Args:
        games: A table from `simulate` or `load_results`, or some of its rows.

    Returns:
        A table indexed by `pair` and any swept settings. The difference from a setup's first
        pairing is given only for pairings that played the same deals.

    Raises:
        InputError: The table has no finished games, or lacks a column.
    """
    import pandas as pd

    needed = ["pair", "game", "start_0", "start_1", "won", "moves", "messages"]
    if "finished" in games:
        games = games[games["finished"]]
    if games.empty or not set(needed) <= set(games.columns):
        raise InputError(
            f"a table of games needs finished games, and the columns {', '.join(needed)}"
        )
    whole, names = games.attrs.get("exact", {}), list(games.columns)
    swept = [name for name in names if is_setting(name)]
    deal = [name for name in ("game", "start_0", "start_1", "card") if name in names]
    metrics = metrics_in(games)
    firsts: dict[tuple[object, ...], tuple[pd.DataFrame, bool]] = {}
    summaries = []
    for (pair, *values), rows in games.groupby(["pair", *swept], sort=False, observed=True):
        rows, labels = (
            rows.sort_values("game", kind="stable"),
            dict(zip(swept, values, strict=True)),
        )
        exact, totals = whole.get(label_of(pair, labels)) == len(rows), Totals(metrics)
        first, first_is_exact = firsts.setdefault(tuple(values), (rows, exact))
        paired = rows is not first and np.array_equal(rows[deal], first[deal])
        columns = {name: rows[name].to_numpy() for name in rows if name != "pair"}
        totals.add(columns, moves_all(first) if paired else None)
        summaries.append({**labels, **totals.summary(pair, exact, first_is_exact)})
    return pd.DataFrame(summaries).set_index(["pair", *swept])
