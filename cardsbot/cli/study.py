"""`cardsbot serve` and `cardsbot study`."""

import importlib.util
from pathlib import Path
from typing import Annotated

from typer import Argument

from cardsbot.base.errors import InputError, install_hint, real_number, whole_number
from cardsbot.cli.options import (
    OwnTasks,
    load_tasks,
    option,
    out_option,
)


def _need_web_extra() -> None:
    """Refuse to go on without the packages of the web extra."""
    if not all(map(importlib.util.find_spec, ("starlette", "uvicorn", "websockets"))):
        raise InputError(f"to play in a browser, {install_hint('web')}")


def serve(
    study: Annotated[
        Path | None,
        Argument(metavar="STUDY.toml", help="A study. Without one, visitors choose their games."),
    ] = None,
    host: Annotated[
        str, option("ADDRESS", "Where to listen; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, option("N", "The port; 0 takes any that is free.")] = 8000,
    out: Annotated[
        Path | None,
        out_option(
            "DIR", "Add the games and answers to this folder.", "played/STUDY, or played/web"
        ),
    ] = None,
    url: Annotated[
        str | None,
        option("URL", "Behind a proxy, the address that people open.", "--url"),
    ] = None,
) -> None:
    """Play in a browser, or run a study with people."""
    _need_web_extra()
    from cardsbot.study import config, server
    from cardsbot.viewer.autosave import PLAYED

    loaded = config.load_study(study) if study else None
    folder = out or Path(PLAYED, study.stem if study else "web")
    server.serve(loaded, folder, host=host, port=port, url=url)


def check(study: Annotated[Path, Argument(metavar="STUDY.toml", help="A study's file.")]) -> None:
    """Read a study's file, and list the rounds of each condition."""
    from cardsbot.agents.names import name_of
    from cardsbot.study import load_study

    loaded = load_study(study)
    print(f"{loaded.title}: {len(loaded.survey)} questions")
    for name, condition in loaded.conditions.items():
        for number, (game, partner, _, seconds, _) in enumerate(condition.rounds, 1):
            setting = f"{game.task}, {game.n_places} places, {game.talk} talk, {seconds:g} s"
            print(f"{name}, round {number}: {setting}, with {name_of(partner)}")


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that `serve` wrote.")],
    out: Annotated[Path, out_option("DIR", "A new folder for the files.")],
    task: OwnTasks = None,
) -> None:
    """Write a study's results, transcripts, survey and payments."""
    from cardsbot.study.export import PRIVATE, export_study

    load_tasks(task)
    counts = export_study(folder, out)
    for name, count in counts.items():
        print(f"{out / name}: {count:,} game{'' if count == 1 else 's'}")
    print(f"{out}: {'transcripts and tables' if counts else 'tables; no game has been played'}")
    print(f"{out / PRIVATE}: the platforms' ids, for payment. Do not share this folder.")


def pilot(
    url: Annotated[str, Argument(metavar="URL", help="The link of your running study.")],
    participants: Annotated[int, option("N", "How many to send at once.")] = 6,
    step_seconds: Annotated[float, option("SECONDS", "The time between actions.")] = 0.1,
) -> None:
    """Send scripted participants through a running study.

    The data call them scripted.
    """
    _need_web_extra()
    from cardsbot.study import scripted

    count = whole_number("the number of participants", participants, 1, 1000)
    seconds = real_number("the time between actions", step_seconds, least=0.04, most=60)
    for ending, number in scripted.pilot(url, count, seconds).most_common():
        print(f"{ending}: {number}")
