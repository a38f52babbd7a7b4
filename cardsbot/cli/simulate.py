"""`cardsbot simulate`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from cardsbot.sims.experiment import Experiment


def simulate(
    file: Annotated[
        Path | None,
        Argument(metavar="EXPERIMENT.toml", help="A file of these options. Those given here win."),
    ] = None,
    task: Annotated[
        str | None,
        Option(metavar="regions|squares", help="The places to play on; usually regions."),
    ] = None,
    board: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="standard (the default), 2b, 2c, 2d or a text file."),
    ] = None,
    meanings: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE", help="naacl2013 (on regions), acl2013 (on squares) or a CSV file."
        ),
    ] = None,
    regions: Annotated[
        int | None, Option(metavar="K", help="The number of regions; usually 16.")
    ] = None,
    max_moves: Annotated[
        int | None, Option(metavar="N", help="The limit on turns; usually 50 on regions.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="Fixes the deals and the agents' lots; usually 0.")
    ] = None,
    pair: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="Two agents: listener, dialog, pragmatic, baby, random or "
            "my_file.py:MyAgent, with any options as "
            "in dialog@speech_cost=0.1. Repeat it to compare pairs. By default the paper's three.",
        ),
    ] = None,
    games: Annotated[
        str | None, Option(metavar="N|all", help="Games a pair, usually 500, or every deal once.")
    ] = None,
    mute: Annotated[
        bool | None, Option(help="Messages take the turn, but are never heard.")
    ] = None,
    maxims: Annotated[
        bool | None, Option(help="Measure how true, informative and relevant messages are.")
    ] = None,
    yardsticks: Annotated[
        bool | None, Option(help="Add two players with one mind, and two who act by lot.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write games.csv and run.json here.")
    ] = None,
    force: Annotated[bool | None, Option(help="Let --out replace earlier results.")] = None,
    as_json: Annotated[
        bool | None, Option("--json/--no-json", help="Print JSON in place of the table.")
    ] = None,
) -> None:
    """Play pairs of agents on the same deals, and compare them."""
    from cardsbot.sims.experiment import load_experiment

    experiment = load_experiment(
        file,
        task=task,
        board=board,
        meanings=meanings,
        regions=regions,
        max_moves=max_moves,
        seed=seed,
        pair=pair or None,
        games=int(games) if games and games.isdecimal() and len(games) < 20 else games,
        mute=mute,
        maxims=maxims,
        yardsticks=yardsticks,
        out=out,
        force=force,
        json=as_json,
    )
    _run(experiment)


def _run(experiment: "Experiment") -> None:
    from cardsbot.sims.batch import play_batch
    from cardsbot.sims.maxims import maxims_of
    from cardsbot.sims.one_mind import check_one_mind
    from cardsbot.sims.published import published
    from cardsbot.sims.results import check_folder, write_results
    from cardsbot.sims.yardsticks import yardsticks_of

    game, games, seed = experiment.make_game(), experiment.games, experiment.seed
    if experiment.out:
        check_folder(experiment.out, experiment.force)
    if experiment.yardsticks:
        check_one_mind(game)
    rows: list[dict[str, Any]] = []
    with redirect_stdout(sys.stderr):  # What users' agents print must not spoil the results.
        batch = play_batch(game, experiment.seat(game), games, seed, experiment.mute)
        for pairing, summary in zip(batch.pairings, batch.summaries(), strict=True):
            paper = None if batch.mute else published(game, pairing.agents)
            rows.append({**summary, "paper": paper})
            if experiment.maxims:
                rows[-1]["maxims"] = maxims_of(batch, pairing)
    yardsticks = yardsticks_of(game, games, seed) if experiment.yardsticks else []
    settings = experiment.settings(game)
    try:
        if experiment.out:
            write_results(experiment.out, batch, settings, experiment.force)
    finally:
        if experiment.json:
            print(json.dumps(rows + yardsticks, indent=2))
        else:
            from cardsbot.cli.table import results_table

            # A title that the terminal cannot show must not cost the figures.
            table = results_table(game, settings, rows, yardsticks)
            encoding = sys.stdout.encoding or "utf-8"
            print(table.encode(encoding, "replace").decode(encoding))
