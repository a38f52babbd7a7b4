"""`cardsbot evaluate`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from cardsbot.cli.options import (
    Agent,
    AsJson,
    Concurrency,
    Force,
    Jobs,
    MaxCalls,
    given,
    number_or_word,
    option,
    out_option,
)


def evaluate(
    agent: Agent,
    games: Annotated[
        int, option("N", "Deals for each partner and board, played from both seats.")
    ] = 20,
    compare: Annotated[bool, option(None, "Let the built-in bots play the same games.")] = True,
    jobs: Jobs = None,
    concurrency: Concurrency = None,
    max_calls: MaxCalls = None,
    out: Annotated[
        Path | None, out_option("DIR", "Write scorecard.json, .txt, .png and .pdf here.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Score an agent beside partners that it has never met.

    It plays squares in open talk, on several boards, beside scripted partners and the built-in
    bots. The deals are the same for every agent, so there is no seed.
    """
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
            calls_file=out / "calls.jsonl" if out else None,
            **given(jobs=number_or_word(jobs), concurrency=concurrency, max_calls=max_calls),
        )
    texts = {"json": json.dumps(scores, indent=2), "txt": scorecard.format_scorecard(scores)}
    try:
        print(texts["json" if as_json else "txt"])
    finally:  # A closed pipe must not cost the scores.
        if out:
            from cardsbot.plots.saving import save
            from cardsbot.plots.scorecard import plot_scorecard

            for kind, text in texts.items():
                with writing(paths[kind]) as file:
                    file.write(f"{text}\n".encode())
            figure = plot_scorecard(scores)
            save(figure, paths["png"])
            save(figure, paths["pdf"])
