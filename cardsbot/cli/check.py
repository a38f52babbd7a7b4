"""`cardsbot check`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer
from typer import Argument, Option

from cardsbot.cli.game_options import GameOptions, with_game_options

app = typer.Typer()


@app.command()
@with_game_options
def check(
    agent: Annotated[str, Argument(metavar="FILE.py:AGENT", help="Named as for simulate.")],
    game_options: GameOptions,
    seed: Annotated[int, Option(metavar="S", help="Fixes the deals.")] = 0,
    games: Annotated[int, Option(metavar="N", help="Games for each check.")] = 20,
) -> None:
    """Try your agent in both seats, and name what is wrong with it."""
    from cardsbot.agents.checking import check_agent
    from cardsbot.game import make_game

    game = make_game(**game_options)
    with redirect_stdout(sys.stderr):
        report = check_agent(agent, game, games, seed)
    for finding in report.findings:
        print(f"{'FAILED' if finding.problem else 'ok':7}{finding.check}")
        if finding.problem:
            print(f"\n{finding.trace}{finding.problem}")
            raise typer.Exit(1)
    print(
        f"\nBeside itself on {game.task} it won {report.won} of {report.games} games, "
        f"at {report.seconds_a_turn * 1000:.2g} ms a turn."
    )
