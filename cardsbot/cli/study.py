"""`cardsbot study`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cardsbot.base.errors import real_number, whole_number
from cardsbot.cli.serve import need_web_extra

app = typer.Typer()


@app.command()
def check(study: Annotated[Path, Argument(metavar="STUDY.toml")]) -> None:
    """Read a study's file, and list the rounds of each condition."""
    from cardsbot.agents.names import name_of
    from cardsbot.study import load_study

    loaded = load_study(study)
    print(f"{loaded.title}: {len(loaded.survey)} questions")
    for name, condition in loaded.conditions.items():
        for number, (game, partner, _, seconds, _) in enumerate(condition.rounds, 1):
            setting = f"{game.task}, {game.n_places} places, {game.talk} talk, {seconds:g} s"
            print(f"{name}, round {number}: {setting}, with {name_of(partner)}")


@app.command()
def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that `serve` wrote.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="A new folder for the files.")],
    task: Annotated[
        list[str] | None, Option(metavar="FILE.py:TASK", help="Any task of your own that it has.")
    ] = None,
) -> None:
    """Write a study's results, transcripts, survey and payment file."""
    from cardsbot.game.task import load_task
    from cardsbot.study.export import PRIVATE, export_study

    for each in task or ():
        load_task(each)
    counts = export_study(folder, out)
    for name, count in counts.items():
        print(f"{out / name}: {count:,} game{'' if count == 1 else 's'}")
    print(f"{out}: {'transcripts and tables' if counts else 'tables; no game has been played'}")
    print(f"{out / PRIVATE}: the platforms' ids, for payment. Do not share this folder.")


@app.command()
def pilot(
    url: Annotated[str, Argument(metavar="URL", help="The link of your running study.")],
    participants: Annotated[int, Option(metavar="N", help="How many to send at once.")] = 6,
    step_seconds: Annotated[float, Option(metavar="S", help="The time between actions.")] = 0.1,
) -> None:
    """Send scripted participants through a running study. The data call them scripted."""
    need_web_extra()
    from cardsbot.study import scripted

    count = whole_number("the number of participants", participants, 1, 1000)
    seconds = real_number("the time between actions", step_seconds, least=0.04, most=60)
    for ending, number in scripted.pilot(url, count, seconds).most_common():
        print(f"{ending}: {number}")
