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

    A sweep's key is an option of the game, "seed", "task@OPTION" or "AGENT@OPTION". Each
    combination of the first three kinds is a *setup*, and tasks with different columns cannot share
    a sweep. The last kind varies that agent in both seats, and a pair without the agent is played
    once. In a tournament each such value enters as an agent of its own, and the command ranks
    agents by their mean reward over all partners, or by `moves_all` if the games have no reward.

    Workers do not run your script again, so it needs no `__main__` guard. They are sent your
    classes and functions by value, with the globals that those use. A module that cannot be
    pickled, or has compiled code, is run again instead. Each worker makes its own agents, and gets
    its share of the BLAS threads. If one dies its games are played again, and the run stops if the
    same games kill three. With Dask, the seated bots are solved and the files written in this
    process; workers may join or leave, and with none the run waits.

    A folder goes on only with the same settings, but `jobs`, `scheduler`, the maxims, the
    yardsticks and the title may differ. A board or meanings file is known by what it holds. An
    edited table, or other files and no run, stops it. `force` starts anew, unless this very run is
    unfinished and passes the replay check, and replaces only the files that a run writes. It never
    replaces a run that is being written, or games that people played.

    The limits are 100,000,000 games a pairing (here as many in all, since they are held in memory),
    10,000 pairings over all of a sweep, 1,024 jobs, a concurrency of 1,000, and 1,000,000 deals for
    "all".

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

    On regions and squares the measures are:

    - `true`: the share of claims that were true. `true_card` and `true_self` count those about the
      card and the speaker, and `true_first` a seat's first of each game. A wrong guess is false.
    - `told`: of the games in which the seat found the card first with a turn left, the share in
      which it spoke before its partner found it.
    - `messages`: the turns spent speaking in a game.
    - `repeated`: the share that said nothing new. An answer is no repeat, nor is "I am at" from a
      new place.
    - `bits`, `idle`: in fixed talk, how much a message raises log2 Pr(the true place), and the
      share under 0.01 bits, misleading ones included. The probabilities are those of a literal
      listener that sees all that the partner sees. It takes a repeat as new evidence, and forgets
      the speaker's place after any silent turn. A message has 0 bits if it is never heard, or is
      about a card that the partner has found.
    - `answered`: in open talk, the share of the partner's questions that got a fitting answer or "I
      don't know" within 2 turns. Those that were garbled, or cut off by the game's end, do not
      count.
    - `saved`, `saved_game`: the moves saved by one message, and by all of a seat's, with a loss as
      the limit. They do not add up, since a repeated message saves little on its own. They take
      four more playings of a game and one for each message, and are null for an agent that learns
      or cannot repeat a game.

    In the six-card task a card is `reported` when a player says that it has it, or where it is. It
    is `relevant` if it is in the suit or run last proposed, or before any proposal the first, and
    `gathered` if it is in the winning run. A task of your own gets `messages`, `repeated`,
    `answered` and the moves saved.

    The 95% intervals take games as the samples. They are Student's on the linearised variance of a
    ratio, or for a share Wilson's on the effective number of trials.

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

    The figures are:

    - `games`, `success`: the number of games, and the share won.
    - `moves`: the mean moves of the games won, or null if none was.
    - `moves_all`: the mean moves with a loss as the limit; in the six-card task, twice `max_moves`.
    - `difference`: `moves_all` minus the first pairing's, deal by deal; null for the first.
    - `messages`: the mean messages a game, from both seats, heard or not.
    - `turns`, `reward` and a task's own metrics: their means, if the games have them.
    - `success_interval` and so on: the 95% interval of each but `messages`, as `[low, high]` or
      null. A share has Wilson's, and a mean Student's. An exact figure has none.
    - `exact`: whether every deal was played, by deterministic compiled bots, without noise. A
      Python agent gets intervals even over every deal, which then err on the wide side.

    The JSON also has `maxims`, and `paper`, the `success` and `moves` of Table 2 of NAACL 2013, if
    this is its game and pairing. Yardsticks come last there, with `"yardstick": true`, and
    `"lower_bound": true` if `moves` is only a bound. A pair's name that comes twice gets " #2".

    A table read with `pandas.read_csv` does not know that it was exact, nor a task's own metrics,
    so use `load_results`.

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
