"""The `cardsbot` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

import cardsbot
from cardsbot.base.errors import AgentError, InputError, note
from cardsbot.cli import corpus, learned, llm, plot, rsa, study, window
from cardsbot.cli.check import check
from cardsbot.cli.evaluate import evaluate
from cardsbot.cli.fit import fit
from cardsbot.cli.options import Command, Function, with_quiet
from cardsbot.cli.parse import parse
from cardsbot.cli.simulate import simulate
from cardsbot.cli.solve import solve

_ABOUT = """Agents that act and talk in order to cooperate.

Results go to standard output. Progress goes to standard error: a bar on a terminal, a line now and
then in a log, and nothing with --quiet.

No file is replaced without --force, except a figure or recording that the same command drew.

Bad input ends a command with one line and status 2, Ctrl-C with status 130, and a closed pipe with
status 1. Ctrl-C is the normal way to end solve, serve, watch and play, which keep their work.
"""


def _show_help(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


def _group(about: str, *commands: Function, **groups: typer.Typer) -> typer.Typer:
    group = typer.Typer(
        help=about,
        callback=_show_help,
        invoke_without_command=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for command in commands:
        group.command(cls=Command)(with_quiet(command))
    for name, below in groups.items():
        group.add_typer(below, name=name)
    return group


app = _group(
    _ABOUT,
    *(simulate, window.watch, window.play, check, evaluate),
    *(llm.prompts, llm.dialogues, study.serve, solve),
    plot=_group(
        "Draw figures of results, meanings and boards.",
        *(plot.pairings, plot.wins, plot.table, plot.sweep, plot.growth),
        *(plot.heat_maps, plot.regions),
    ),
    corpus=_group(
        "Read transcripts and English, and fit meanings.",
        *(parse, corpus.fetch, corpus.stats, corpus.fit, corpus.train, corpus.export),
    ),
    study=_group(
        "Check, pilot and export a study with people.", study.check, study.pilot, study.export
    ),
    rsa=_group(
        "Run and fit Rational Speech Acts models.",
        *(rsa.table, rsa.example, fit, learned.tuna),
        colors=_group(
            "Train and use neural RSA on Colors in Context.",
            *(learned.train, learned.evaluate, learned.describe, learned.guess),
        ),
    ),
)


@app.callback()
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        print(f"cardsbot {cardsbot.__version__}")
        raise typer.Exit
    _show_help(context)


def _skip_last_collection() -> None:
    """Save the fifth of a second that Python takes to free objects on exit.

    A user's code may count on that to flush its files, so this is only for runs without any.
    """
    plugins = sys.modules.get("cardsbot.base.plugins")
    if not (plugins and plugins.loaded):
        gc.freeze()


def main() -> None:
    """Run the command. Bad input or a failed write ends it with one line and status 2."""
    atexit.register(_skip_last_collection)
    # A name that the terminal cannot show must not cost the figures.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = app(prog_name="cardsbot", standalone_mode=False)
        print(end="", flush=True)
        sys.exit(status)
    except InputError as error:
        message = str(error)
        if isinstance(error, AgentError):
            print(error.trace, end="", file=sys.stderr)
    except typer.TyperException as error:
        message = f"{error.format_message().rstrip('.')}; see --help"
    except MemoryError:
        message = "out of memory; try a smaller job"
    except OSError as error:
        message = f"{error.filename or 'input or output failed'}: {error.strerror or error}"
    try:
        print(end="", flush=True)
    except OSError as error:  # Python would try again on exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # As in `cardsbot ... | head`.
            sys.exit(1)
    note(message)
    sys.exit(2)
