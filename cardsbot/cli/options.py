"""The options that commands share, each declared once, and how `--help` lays them out."""

import dataclasses
import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperArgument, TyperCommand

from cardsbot.base.progress import silenced
from cardsbot.game.config import GameConfig

Function = Callable[..., None]
GameOptions = dict[str, Any]


def option(metavar: str | None, about: str, *flags: str, default: str = "", under: str = "") -> Any:
    """Declare an option.

    Args:
        metavar: What stands for its value, or None for a switch.
        about: Its help, in sentences.
        flags: Its names, if not the parameter's.
        default: In words, what happens without it, where the parameter's default is None.
        under: A heading in `--help`, in place of "Options".
    """
    about += f"  [default: {default}]" if default else ""
    return Option(*flags, metavar=metavar, help=about, rich_help_panel=under or None)


def out_option(metavar: str, about: str, default: str = "") -> Any:
    """Declare `--out`, which names what a command writes."""
    return option(metavar, about, "--out", "-o", default=default)


def seed_option(default: str = "") -> Any:
    """Declare `--seed`, for a command that must know whether it was given."""
    return option("S", "Fixes every random choice, so that a run can be repeated.", default=default)


def plot_option(about: str, default: str = "") -> Any:
    """Declare `--plot`, for a command that prints its result and can also draw it."""
    return option("FILE", f"Draw {about}, as .png, .svg or .pdf.", default=default)


FORCE_HELP = "Replace output that exists. Inputs and people's games are never replaced."
JSON_HELP = "Print the result as JSON."
AGENT_HELP = (
    "listener, dialog, pragmatic, baby, random, llm@model=NAME or my_file.py:MyAgent, with any "
    "options as in dialog@speech_cost=0.1."
)

Seed = Annotated[int, seed_option()]
Force = Annotated[bool, option(None, FORCE_HELP, "--force")]
AsJson = Annotated[bool, option(None, JSON_HELP, "--json")]
Quiet = Annotated[bool, option(None, "Show no progress.", "--quiet", "-q")]
Agent = Annotated[str, Argument(metavar="AGENT", help=f"One of {AGENT_HELP}")]
Results = Annotated[
    Path, Argument(metavar="DIR", help="A folder of games, as `simulate --out` or `play` writes.")
]
Jobs = Annotated[
    str | None, option("N|all", "Play in this many processes, or on all cores.", default="1")
]
Concurrency = Annotated[
    int | None, option("N", "Play this many of a language model's games at once.", default="1")
]
MaxCalls = Annotated[
    int | None,
    option("N", "Stop after this many new calls to a language model.", default="5000"),
]
Parser = Annotated[
    Path | None,
    option("FILE", "Read places with a classifier from `corpus train`, in fixed talk."),
]
OwnTasks = Annotated[
    list[str] | None,
    option("FILE.py:TASK", "A task of your own that the games are of. Repeat it for more."),
]


def _game_option(field: dataclasses.Field[Any], default: str = "") -> Any:
    kind, metavar, about = (field.metadata[key] for key in ("type", "metavar", "help"))
    name = field.name.replace("_", "-")
    flag = f"--{name}/--no-{name}" if kind is bool else f"--{name}"
    if kind is not bool and field.default is not None:
        default = default or str(field.default)
    default = default or field.metadata.get("default", "")
    declared = option(metavar or None, about, flag, default=default, under="The game")
    return Annotated[kind | None, declared]


def _keyword(name: str, annotation: Any, default: object = None) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def _with_parameters(run: Function, parameters: list[inspect.Parameter]) -> Function:
    """Typer reads a command's options from its signature."""
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def with_game_options(*names: str, **defaults: str) -> Callable[[Function], Function]:
    """Give a command an option for each field of `GameConfig`.

    The command's parameter `game_options` receives those that the user gave.

    Args:
        names: The fields, if not all.
        defaults: For `--help`, the command's own default of a field, in words.
    """
    added = [
        _keyword(field.name, _game_option(field, defaults.get(field.name, "")))
        for field in dataclasses.fields(GameConfig)
        if not names or field.name in names
    ]

    def decorate(command: Function) -> Function:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            options = given(**{each.name: arguments.pop(each.name) for each in added})
            command(game_options=options, **arguments)

        own = inspect.signature(command).parameters.values()
        return _with_parameters(run, [*(p for p in own if p.name != "game_options"), *added])

    return decorate


def with_quiet(command: Function) -> Function:
    """Give a command the option `--quiet`."""

    @functools.wraps(command)
    def run(quiet: bool, **arguments: Any) -> None:
        with silenced(quiet):
            command(**arguments)

    own = inspect.signature(command).parameters.values()
    return _with_parameters(run, [*own, _keyword("quiet", Quiet, False)])


class Command(TyperCommand):
    """A command whose help has a section for each heading that its options name."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict[str, list[tuple[str, str]]](list, Arguments=[], Options=[])
        for each in self.get_params(ctx):
            name, about = each.get_help_record(ctx) or ("", "")
            if isinstance(each, TyperArgument):  # Typer would add its type in Python.
                sections["Arguments"].append((each.metavar or name, about))
            else:
                sections[getattr(each, "rich_help_panel", None) or "Options"].append((name, about))
        for heading, rows in sections.items():
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)


def given(**options: object) -> dict[str, Any]:
    """Return the options that the user gave: those that are not None."""
    return {name: value for name, value in options.items() if value is not None}


def number_or_word(text: str | None) -> Any:
    """Read the value of an option such as `--jobs N|all`. Whoever takes it checks it."""
    return int(text) if text and text.isdecimal() and len(text) < 20 else text and text.lower()


def load_tasks(tasks: list[str] | None) -> None:
    """Run the files of `OwnTasks`. Stored games name their task, but hold no code."""
    from cardsbot.game.task import load_task

    for task in tasks or ():
        load_task(task)
