"""`cardsbot serve`."""

import importlib.util
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cardsbot.base.errors import InputError, install_hint

app = typer.Typer()


def need_web_extra() -> None:
    """Refuse to go on without the packages of the web extra."""
    if not all(map(importlib.util.find_spec, ("starlette", "uvicorn", "websockets"))):
        raise InputError(f"to play in a browser, {install_hint('web')}")


@app.command()
def serve(
    study: Annotated[
        Path | None,
        Argument(metavar="[STUDY.toml]", help="A study. Without one, visitors choose their games."),
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port; 0 takes any that is free.")] = 8000,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The data's folder; usually played/STUDY, or played/web."),
    ] = None,
    url: Annotated[
        str | None,
        Option("--url", metavar="URL", help="Behind a proxy, the address that people open."),
    ] = None,
) -> None:
    """Play in a browser, or run a study with people."""
    need_web_extra()
    from cardsbot.study import config, server
    from cardsbot.viewer.autosave import PLAYED

    loaded = config.load_study(study) if study else None
    folder = out or Path(PLAYED, study.stem if study else "web")
    server.serve(loaded, folder, host=host, port=port, url=url)
