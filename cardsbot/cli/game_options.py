"""The options that set up a game, which several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from cardsbot.game.config import GameConfig

GameOptions = dict[str, Any]


def with_game_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `GameConfig`.

    They take the place of its parameter `game_options`, which receives those that were given.
    """
    added = []
    for field in dataclasses.fields(GameConfig):
        kind, metavar, summary = (field.metadata[key] for key in ("type", "metavar", "help"))
        option = Option(f"--{field.name.replace('_', '-')}", metavar=metavar or None, help=summary)
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        keyword = inspect.Parameter.KEYWORD_ONLY
        added.append(inspect.Parameter(field.name, keyword, default=None, annotation=annotation))

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = given(**{each.name: arguments.pop(each.name) for each in added})
        command(game_options=options, **arguments)

    parameters = []
    for own in inspect.signature(command).parameters.values():
        parameters += added if own.name == "game_options" else [own.replace(kind=own.KEYWORD_ONLY)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def given(**options: object) -> dict[str, Any]:
    """Return the options that the user gave: those that are not None."""
    return {name: value for name, value in options.items() if value is not None}


Task = Annotated[str | None, Option(metavar="regions|squares|six", help="What to play.")]
Board = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="standard (the default), 2b, 2c, 2d or a text file."),
]
Meanings = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="naacl2013 (on regions), acl2013 (elsewhere) or a CSV file."),
]
Regions = Annotated[int | None, Option(metavar="K", help="The number of regions; usually 16.")]
MaxMoves = Annotated[
    int | None, Option(metavar="N", help="The limit on moves; usually 50 on regions.")
]
Sight = Annotated[
    int | None, Option(metavar="N", help="In the task six, how far a player sees; usually 3.")
]
Mute = Annotated[bool | None, Option("--mute", help="Messages take the turn, but are never heard.")]
Noise = Annotated[
    float | None, Option(metavar="P", help="The chance that a message is heard as any at all.")
]
