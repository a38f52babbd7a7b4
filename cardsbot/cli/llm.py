"""`cardsbot prompts` and `cardsbot dialogues`, and the options that limit calls to a model."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cardsbot.cli.game_options import GameOptions, given, with_game_options

app = typer.Typer()

Concurrency = Annotated[
    int | None, Option(metavar="N", help="Play this many of a language model's games at once.")
]
MaxCalls = Annotated[
    int | None,
    Option(metavar="N", help="Stop after this many new calls to a language model; usually 5,000."),
]


@app.command()
@with_game_options
def prompts(
    game_options: GameOptions,
    folder: Annotated[
        Path | None, Option("--prompts", metavar="DIR", help="Use the templates in this folder.")
    ] = None,
    single_steps: Annotated[bool, Option(help="Allow one action a reply.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Copy the built-in templates here, to be edited.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Let --out replace templates.")] = False,
) -> None:
    """Print the first prompt that a language model is given. The usual task is squares."""
    from cardsbot.agents.llm.prompts import FIELDS, FOLDER
    from cardsbot.base.files import check_new, make_folder, writing
    from cardsbot.envs import CardsTextEnv

    env = CardsTextEnv(partner="random", prompts=folder, single_steps=single_steps, **game_options)
    if out is None:
        messages = env.reset(seed=0)[1]["messages"]
        print("\n\n".join(f"[{each['role']}]\n{each['content']}" for each in messages))
        return
    make_folder(out)
    names = [f"{name}.txt" for name in FIELDS]
    for name in names:
        check_new(out / name, force)
    for name in names:
        with writing(out / name) as file:
            file.write((FOLDER / name).read_bytes())
    print(f"Wrote {', '.join(names)} in {out}")


@app.command()
def dialogues(
    folder: Annotated[Path, Argument(metavar="DIR", help="What simulate or play stored.")],
    games: Annotated[int, Option(metavar="N", help="Games to show of each pairing.")] = 50,
    task: Annotated[
        str | None, Option(metavar="FILE.py:TASK", help="The task, if it is your own.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.html", help="By default DIR/dialogues.html.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Let --out replace a file.")] = False,
) -> None:
    """Write a web page of a folder's games, each dialogue beside its maze."""
    from cardsbot.base.files import check_new
    from cardsbot.sims.dialogues import write_dialogues

    if out:
        check_new(out, force)
    print(f"Wrote {write_dialogues(folder, out, games, **given(task=task))}")
