"""`cardsbot play`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from cardsbot.cli.game_options import GameOptions, with_game_options
from cardsbot.cli.window_options import Deal, Size, game_of, leave, places_in, size_in

app = typer.Typer()


@app.command()
@with_game_options
def play(
    game_options: GameOptions,
    seed: Annotated[
        int | None, Option(metavar="S", help="Fixes the deals; usually a new one each time.")
    ] = None,
    partner: Annotated[
        str | None, Option(metavar="A", help="Any agent; usually pragmatic, or dialog in six.")
    ] = None,
    seat: Annotated[int, Option(metavar="0|1", help="Your own seat.")] = 0,
    deal: Deal = None,
    parser: Annotated[
        Path | None,
        Option(metavar="FILE", help="Play in fixed talk, read by a trained classifier."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Add the games to this folder; usually a new one in played/."),
    ] = None,
    size: Size = None,
) -> None:
    """Play with an agent: move with the arrow keys or the mouse, and type to talk.

    The usual task is squares, and the usual talk is open.
    """
    from cardsbot import corpus, viewer

    game = game_of({"talk": "fixed" if parser else "open", **game_options})
    viewer.play(
        game,
        partner,
        seat=seat,
        seed=secrets.randbelow(10**6) if seed is None else seed,
        deal=places_in(deal),
        parser=corpus.load_parser(parser) if parser else None,
        out=out,
        size=size_in(size),
    )
    leave()
