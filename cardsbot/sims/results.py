"""A folder of results: `games.csv` and `run.json`."""

import csv
import io
import json
import os
from collections.abc import Mapping
from pathlib import Path

from cardsbot.agents.compiled import Bot
from cardsbot.base.errors import InputError
from cardsbot.base.files import check_writable, writing
from cardsbot.base.version import VERSION
from cardsbot.sims.batch import Batch

FORMAT = 1
_ROWS_AT_ONCE = 2**16


def check_folder(folder: Path, force: bool) -> None:
    """Refuse a folder that cannot take results, or in which they might replace something."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder}: is not a folder; name a new folder for the results")
    check_writable(
        next(path for path in (folder, *folder.parents) if os.path.lexists(path)), folder
    )
    if not force and folder.is_dir() and any(folder.iterdir()):
        raise InputError(
            f"{folder}: already exists and is not empty; name a new folder, "
            "or add --force to replace its games.csv and run.json"
        )


def write_results(folder: Path, batch: Batch, settings: Mapping[str, object], force: bool) -> None:
    """Write a batch, with the settings as the user gave them."""
    check_folder(folder, force)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}") from None
    game = batch.game
    run = {
        "format": FORMAT,
        "version": VERSION,
        **settings,
        "task": game.task,
        "max_moves": game.max_moves,
        "pairs": [pairing.name for pairing in batch.pairings],
        "agents": [[_describe(agent) for agent in each.agents] for each in batch.pairings],
        "places": game.n_places,
        "messages": game.messages,
        "board_rows": game.board.rows,
        "fingerprint": game.fingerprint,
    }
    with (
        writing(folder / "run.json") as record,
        writing(folder / "games.csv") as file,
        io.TextIOWrapper(file, "utf-8", newline="") as text,
    ):
        record.write(f"{json.dumps(run, indent=2)}\n".encode())
        _write_games(batch, text)


def _describe(agent: object) -> str:
    return repr(agent) if isinstance(agent, Bot) else type(agent).__qualname__


def _write_games(batch: Batch, text: io.TextIOWrapper) -> None:
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["pair", *batch.columns(batch.pairings[0])])
    for pairing in batch.pairings:
        # A spreadsheet would run a name that begins like a formula.
        name = "'" * pairing.name.startswith(tuple("=+-@\t\r")) + pairing.name
        columns = batch.columns(pairing).values()
        for first in range(0, len(batch.deals), _ROWS_AT_ONCE):
            cells = [column[first : first + _ROWS_AT_ONCE].tolist() for column in columns]
            table.writerows(zip([name] * len(cells[0]), *cells, strict=True))
