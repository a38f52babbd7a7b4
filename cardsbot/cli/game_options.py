"""The options that set up a game, which several commands share."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from cardsbot.game.config import GameConfig

GameOptions = dict[str, Any]


def _annotation(field: dataclasses.Field[Any]) -> Any:
    kind, metavar, summary = (field.metadata[key] for key in ("type", "metavar", "help"))
    name = field.name.replace("_", "-")
    flag = f"--{name}/--no-{name}" if kind is bool else f"--{name}"
    return Annotated[kind | None, Option(flag, metavar=metavar or None, help=summary)]


_OPTIONS = {field.name: _annotation(field) for field in dataclasses.fields(GameConfig)}
if TYPE_CHECKING:
    Board = str | None
    Meanings = str | None
    Regions = int | None
else:  # For a command that takes only these.
    Board, Meanings, Regions = (_OPTIONS[name] for name in ("board", "meanings", "regions"))


def with_game_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `GameConfig`.

    They take the place of its parameter `game_options`, which receives those that were given.
    """
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]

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
