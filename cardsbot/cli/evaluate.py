"""`cardsbot evaluate`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cardsbot.cli.game_options import given
from cardsbot.cli.llm import Concurrency, MaxCalls

app = typer.Typer()


@app.command()
def evaluate(
    agent: Annotated[str, Argument(metavar="AGENT", help="Named as for simulate.")],
    games: Annotated[
        int, Option(metavar="N", help="Deals for each partner and board, played from both seats.")
    ] = 20,
    compare: Annotated[bool, Option(help="Let the built-in bots play the same games.")] = True,
    jobs: Annotated[
        str, Option(metavar="N|all", help="Play in this many processes, or on all cores.")
    ] = "1",
    concurrency: Concurrency = None,
    max_calls: MaxCalls = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write scorecard.json, .txt, .png and .pdf here.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Let --out replace a scorecard.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the tables.")] = False,
) -> None:
    """Score an agent in open talk, beside scripted partners and the built-in bots."""
    from cardsbot.base.files import check_new, make_folder, writing
    from cardsbot.sims import scorecard

    paths = {kind: out / f"scorecard.{kind}" for kind in ("json", "txt", "png", "pdf") if out}
    for path in paths.values():
        make_folder(path.parent)
        check_new(path, force)
    with redirect_stdout(sys.stderr):
        scores = scorecard.evaluate(
            agent,
            games,
            compare=scorecard.BOTS if compare else (),
            jobs=int(jobs) if jobs.isdecimal() else jobs,
            calls_file=out / "calls.jsonl" if out else None,
            **given(concurrency=concurrency, max_calls=max_calls),
        )
    texts = {"json": json.dumps(scores, indent=1), "txt": scorecard.format_scorecard(scores)}
    print(texts["json" if as_json else "txt"])
    if out:
        from cardsbot.plots.saving import save
        from cardsbot.plots.scorecard import plot_scorecard

        for kind, text in texts.items():
            with writing(paths[kind]) as file:
                file.write(f"{text}\n".encode())
        figure = plot_scorecard(scores)
        save(figure, paths["png"])
        save(figure, paths["pdf"])
