"""`cardsbot simulate`."""

import csv
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from cardsbot.base.errors import InputError
from cardsbot.base.options import read_value
from cardsbot.cli.options import (
    AGENT_HELP,
    FORCE_HELP,
    JSON_HELP,
    Concurrency,
    GameOptions,
    Jobs,
    MaxCalls,
    number_or_word,
    option,
    out_option,
    seed_option,
    with_game_options,
)

if TYPE_CHECKING:
    from cardsbot.sims.experiment import Experiment


@with_game_options(talk="fixed; open with a language model")
def simulate(
    file: Annotated[
        Path | None,
        Argument(metavar="EXPERIMENT.toml", help="A file of these options. Those given here win."),
    ] = None,
    *,
    game_options: GameOptions,
    pair: Annotated[
        list[str] | None,
        option(
            "A,B",
            f"The agents in seats 0 and 1: {AGENT_HELP} Repeat it to compare pairs.",
            default="the three of NAACL 2013, or your own task's partner twice",
        ),
    ] = None,
    tournament: Annotated[
        list[str] | None,
        option("A,B,C", "In place of pairs: each of these agents with each."),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        option(
            "KEY=V,V",
            "Try each value of a setting or of an agent's option, as in noise=0,0.1 or "
            "dialog@speech_cost=0.01,0.1. Repeat it to try every combination.",
        ),
    ] = None,
    games: Annotated[
        str | None, option("N|all", "The games of each pair, or every deal once.", default="500")
    ] = None,
    seed: Annotated[int | None, seed_option("0")] = None,
    maxims: Annotated[
        bool | None, option(None, "Measure how true, informative and relevant messages are.")
    ] = None,
    yardsticks: Annotated[
        bool | None, option(None, "Add two players with one mind, and other baselines.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, option("ADDRESS", "Play on the Dask cluster of this scheduler.")
    ] = None,
    concurrency: Concurrency = None,
    max_calls: MaxCalls = None,
    out: Annotated[
        Path | None,
        out_option("DIR", "Write games.csv and run.json here, or finish the run here."),
    ] = None,
    turns: Annotated[
        bool | None,
        option(
            None, "Write every turn too, so that games can be replayed.", default="in open talk"
        ),
    ] = None,
    force: Annotated[bool | None, option(None, FORCE_HELP)] = None,
    accept_changes: Annotated[
        bool,
        option(None, "Finish a run although an agent now plays differently.", "--accept-changes"),
    ] = False,
    as_json: Annotated[bool | None, option(None, JSON_HELP, "--json/--no-json")] = None,
) -> None:
    """Play pairs of agents on the same deals, and compare them."""
    options = dict(locals())
    from cardsbot.sims.experiment import load_experiment

    options.update(options.pop("game_options"))
    options |= {
        "pair": pair or None,
        "tournament": tournament or None,
        "sweep": _sweep(sweep or []),
    }
    options |= {
        "games": number_or_word(games),
        "jobs": number_or_word(jobs),
        "json": options.pop("as_json"),
    }
    _run(load_experiment(options.pop("file"), **options))


def _sweep(given: list[str]) -> dict[str, list[Any]]:
    from cardsbot.sims.setups import sweep_key

    sweep = {}
    for text in given:
        written, equals, values = text.partition("=")
        if not equals:
            raise InputError(f"write a sweep as in --sweep noise=0,0.1, not {text!r}")
        if (key := sweep_key(written)) in sweep:
            raise InputError(f"{key} is swept twice")
        cells = [cell.strip() for cell in next(csv.reader([values], skipinitialspace=True), [])]
        sweep[key] = cells if key in ("board", "meanings", "task") else _values(cells)
    return sweep


def _values(cells: list[str]) -> list[object]:
    """Read each value. One in brackets may have commas in it."""
    values, text = [], ""
    for cell in cells:
        text = f"{text},{cell}" if text else cell
        if not (text.startswith(tuple("([{'")) and read_value(text) == text):
            values.append(read_value(text))
            text = ""
    if text:
        raise InputError(f"cannot read the swept value {text}; close its bracket or quote")
    return values


def _run(experiment: "Experiment") -> None:
    from cardsbot.sims.baselines import baselines_of
    from cardsbot.sims.batch import play_baseline

    with redirect_stdout(sys.stderr):  # What users' agents print must not spoil the results.
        batch = experiment.make_batch()
        setups = batch.setups if experiment.yardsticks else ()
        baselines = [(each, setup) for setup in setups for each in baselines_of(setup.game)]
        experiment.run(batch)
        yardsticks = [play_baseline(each, setup, batch.games) for each, setup in baselines]
    if experiment.json:
        print(json.dumps(batch.summaries() + yardsticks, indent=2))
        return
    from cardsbot.cli.table import results_table

    print(results_table(experiment, batch, yardsticks))
