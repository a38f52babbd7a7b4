"""`cardsbot simulate`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Option


def simulate(
    task: Annotated[
        str, Option(metavar="regions|squares", help="The places to play on.")
    ] = "regions",
    board: Annotated[
        str, Option(metavar="NAME|FILE", help="standard, 2b, 2c, 2d or a text file.")
    ] = "standard",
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
    seed: Annotated[int, Option(metavar="S", help="Fixes the deals and the agents' lots.")] = 0,
    pair: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="Two agents: listener, dialog, random or my_file.py:MyAgent, with any options as "
            "in dialog@speech_cost=0.1. Repeat it to compare pairs. By default the paper's three.",
        ),
    ] = None,
    games: Annotated[
        str, Option(metavar="N|all", help="Games a pair, or every deal once.")
    ] = "500",
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write games.csv and run.json here.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Let --out replace earlier results.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Play pairs of agents on the same deals, and compare them."""
    from cardsbot.game import make_game
    from cardsbot.game.game import DEFAULT_MEANINGS
    from cardsbot.sims import run_batch
    from cardsbot.sims.published import published
    from cardsbot.sims.results import check_folder, write_results

    game = make_game(task, board, meanings, max_moves, regions)
    count = int(games) if games.isdecimal() and len(games) < 20 else games
    if out:
        check_folder(out, force)
    with redirect_stdout(sys.stderr):  # What users' agents print must not spoil the results.
        batch = run_batch(game, pair or None, count, seed)
    summaries = batch.summaries()
    papers = [published(game, pairing.agents) for pairing in batch.pairings]
    settings = {
        "board": board,
        "meanings": meanings or DEFAULT_MEANINGS[game.task],
        "regions": regions,
        "games": count,
        "seed": seed,
    }
    try:
        if out:
            write_results(out, batch, settings, force)
    finally:
        if as_json:
            rows = [{**row, "paper": paper} for row, paper in zip(summaries, papers, strict=True)]
            print(json.dumps(rows, indent=2))
        else:
            from cardsbot.cli.table import results_table

            print(results_table(game, settings, summaries, papers))
