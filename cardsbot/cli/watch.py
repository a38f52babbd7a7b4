"""`cardsbot watch`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from cardsbot.base.errors import InputError, one_of
from cardsbot.cli.game_options import GameOptions, given, with_game_options
from cardsbot.cli.window_options import Deal, Size, game_of, leave, places_in, size_in

app = typer.Typer()


@app.command()
@with_game_options
def watch(
    game_options: GameOptions,
    seed: Annotated[
        int | None, Option(metavar="S", help="Gives the games that simulate plays; usually 0.")
    ] = None,
    pair: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Two agents, as for simulate. With --replay, whose games.",
        ),
    ] = None,
    deal: Deal = None,
    replay: Annotated[
        Path | None, Option(metavar="DIR", help="Show the games that simulate or play stored here.")
    ] = None,
    transcript: Annotated[
        Path | None,
        Option(metavar="FILE", help="Show a corpus transcript, or a folder or zip file of them."),
    ] = None,
    game: Annotated[int, Option(metavar="N", help="The game to begin with, from 0.")] = 0,
    turn: Annotated[
        int | None, Option(metavar="T", help="The turn to begin at, or for a PNG, to show.")
    ] = None,
    view: Annotated[
        str, Option(metavar="spectator|0|1", help="Show all, or what one player knows.")
    ] = "spectator",
    speed: Annotated[float, Option(metavar="X", help="So many times the usual speed.")] = 1,
    size: Size = None,
    record: Annotated[
        Path | None,
        Option(metavar="FILE.gif|.png", help="Write the game to a file, and open no window."),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Let --record replace a file that is no recording.")
    ] = False,
) -> None:
    """Watch two agents play, and see what they believe.

    The usual task is squares. Without --pair, two of the task's best bots play in open talk.
    """
    from cardsbot import viewer
    from cardsbot.agents.names import split_agents, with_usual_talk
    from cardsbot.game.task import load_task

    seat = one_of("view", view, ("spectator", "0", "1"))
    if transcript:
        _refuse("transcript", game_options | given(seed=seed, deal=deal, pair=pair, replay=replay))
        shows = viewer.transcripts(transcript, game)
    elif replay:
        if task := game_options.pop("task", None):
            load_task(task)  # A folder names its task, but holds no code.
        _refuse("replay", game_options | given(seed=seed, deal=deal))
        shows = viewer.replays(replay, game, pair)
    elif pair is None:
        played = game_of({"talk": "open", **game_options})
        shows = viewer.pairing(played, [played.definition.partner] * 2, seed or 0, places_in(deal))
    else:
        agents = split_agents(pair)
        if len(agents) != 2:
            raise InputError(f"--pair takes two agents, as in listener,dialog, not {pair!r}")
        factories, options = with_usual_talk(agents, game_options)
        shows = viewer.pairing(game_of(options), factories, seed or 0, places_in(deal))
    viewer.watch(
        shows,
        game,
        view=None if seat == "spectator" else int(seat),
        speed=speed,
        turn=turn,
        size=size_in(size),
        record=record,
        force=force,
    )
    leave()


def _refuse(source: str, options: dict[str, Any]) -> None:
    for name in options:
        option = name.replace("_", "-")
        raise InputError(f"--{source} shows games as they were played; leave --{option} out")
