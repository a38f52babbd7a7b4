"""`cardsbot prompts` and `cardsbot dialogues`."""

from pathlib import Path
from typing import Annotated

from cardsbot.cli.options import (
    Force,
    GameOptions,
    OwnTasks,
    Results,
    load_tasks,
    option,
    out_option,
    with_game_options,
)


@with_game_options(task="squares", talk="open")
def prompts(
    game_options: GameOptions,
    folder: Annotated[
        Path | None, option("DIR", "Use the templates in this folder.", "--prompts")
    ] = None,
    single_steps: Annotated[bool, option(None, "Allow one action a reply.")] = False,
    out: Annotated[
        Path | None, out_option("DIR", "Copy the built-in templates here, to be edited.")
    ] = None,
    force: Force = False,
) -> None:
    """Print the first prompt that a language model is given."""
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


def dialogues(
    folder: Results,
    games: Annotated[int, option("N", "The games to show of each pairing.")] = 50,
    task: OwnTasks = None,
    out: Annotated[
        Path | None, out_option("FILE", "Write the page here.", "DIR/dialogues.html")
    ] = None,
    force: Force = False,
) -> None:
    """Write a web page of games, each dialogue beside its maze."""
    from cardsbot.base.files import check_new
    from cardsbot.sims.dialogues import write_dialogues
    from cardsbot.sims.folder import DIALOGUES, read_run

    read_run(folder)
    check_new(out := out or folder / DIALOGUES, force)
    load_tasks(task)
    print(f"Wrote {write_dialogues(folder, out, games)}")
