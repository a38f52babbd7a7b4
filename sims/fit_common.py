"""What the scripts that reproduce published fits share: their command line, and reading data."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from cardsbot.base.errors import InputError
from cardsbot.base.files import read_text
from cardsbot.base.tables import number, records


def read(folder: Path, name: str, labels: list[str], numbers: list[str]) -> pd.DataFrame:
    """Some columns of text, and some of numbers, from one of the folder's tables."""
    path, split, table = folder / name, len(labels), []
    for line, cells in records(path, read_text(path, 10**8), [*labels, *numbers]):
        named = zip(numbers, cells[split:], strict=True)
        table.append(cells[:split] + [number(f"{path}, line {line}", *each) for each in named])
    return pd.DataFrame(table, columns=[*labels, *numbers])


def run(results: Callable[[Path], dict[str, pd.DataFrame]], about: str, usual: str) -> None:
    """Print the tables for the folder on the command line, or for its subfolder `usual`."""
    parser = argparse.ArgumentParser(description=about.partition("\n")[0])
    parser.add_argument(
        "folder", type=Path, help="the data; this script's docstring lists the files"
    )
    folder = parser.parse_args().folder
    try:
        tables = results(folder / usual if (folder / usual).is_dir() else folder)
    except InputError as error:
        sys.exit(f"{parser.prog}: {error}")
    for title, table in tables.items():
        print(f"{title}\n{table.round(4).to_string(na_rep='')}\n")
