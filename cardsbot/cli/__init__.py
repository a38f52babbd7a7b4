"""The `cardsbot` command. Each subcommand imports what it needs only when it runs."""

import io
import os
import sys
from typing import Annotated

import typer

import cardsbot
from cardsbot.base.errors import AgentError, InputError
from cardsbot.cli import (
    check,
    corpus,
    evaluate,
    fit,
    learned,
    llm,
    play,
    plot,
    rsa,
    serve,
    study,
    watch,
)
from cardsbot.cli.simulate import simulate
from cardsbot.cli.solve import solve

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(simulate)
app.command()(solve)
for module in (watch, play, check, evaluate, serve, llm):
    app.add_typer(module.app)
app.add_typer(plot.app, name="plot", help="Draw figures of results, meanings and boards.")
app.add_typer(corpus.app, name="corpus", help="Read transcripts and English, and fit meanings.")
app.add_typer(study.app, name="study", help="Check, pilot and export a study with people.")
app.add_typer(rsa.app, name="rsa", help="Rational Speech Acts models.")
rsa.app.add_typer(fit.app)
rsa.app.add_typer(learned.app)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Agents that act and talk in order to cooperate."""
    if version or context.invoked_subcommand is None:
        print(f"cardsbot {cardsbot.__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    """Run the command. Bad input or a failed write ends it with one line and status 2."""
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
    except OSError as error:
        message = f"{error.filename or 'input or output failed'}: {error.strerror or error}"
    try:
        print(end="", flush=True)
    except OSError as error:  # Python would try again on exit, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # As in `cardsbot ... | head`.
            sys.exit(1)
    print("cardsbot:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
