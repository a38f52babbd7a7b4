"""`cardsbot rsa table` and `cardsbot rsa example`."""

import itertools
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from cardsbot.base.errors import InputError, one_of, real_number, whole_number
from cardsbot.base.files import check_new
from cardsbot.cli.options import (
    AsJson,
    Force,
    option,
    plot_option,
)

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


_MOST_DEPTH = 1000
_MOST_CELLS = 50_000_000
_LEXICON = "The lexicon's rows and columns"
States = Annotated[
    str | None,
    option("A,B,...", "The columns that are states.", under=_LEXICON),
]
CostColumn = Annotated[str | None, option("COLUMN", "The messages' costs.", under=_LEXICON)]
PriorRow = Annotated[str | None, option("ROW|none", "The states' prior.", under=_LEXICON)]


def table(
    lexicon: Annotated[
        Path,
        Argument(
            metavar="LEXICON.csv",
            help="States across the top and messages down the side; "
            "perhaps a row named prior and a column named cost.",
        ),
    ],
    alpha: Annotated[float, option("A", "The speaker's rationality, from 0 to inf.")] = 1.0,
    depth: Annotated[int, option("N", "The last listener's level.")] = 1,
    first: Annotated[str, option("listener|speaker", "Who is literal.")] = "listener",
    prior_at: Annotated[
        str, option("every|last", "Which listeners have the prior: all, or only the last.")
    ] = "every",
    states: States = None,
    cost_column: CostColumn = None,
    prior_row: PriorRow = None,
    plot: Annotated[Path | None, plot_option("the tables")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Print the tables of a lexicon typed in a spreadsheet.

    The JSON is {table: {row: {column: number}}}.
    """
    import numpy as np

    from cardsbot.rsa import RSA, read_lexicon

    real_number("--alpha", alpha, least=0)
    lower = int(one_of("--first", first, ("listener", "speaker")) == "speaker")
    whole_number("--depth", depth, lower, _MOST_DEPTH)
    if plot:
        check_plot(plot, force, lexicon)
    parts = read_lexicon(lexicon, states=listed(states), cost=cost_column, prior=prior_row)
    if (cells := parts["lexicon"].size * (2 * depth + 1)) > _MOST_CELLS:
        raise InputError(f"that is {cells:,} numbers to print; the limit is {_MOST_CELLS:,}")
    try:
        model = RSA(**parts, alpha=alpha, first=first, prior_at=prior_at)
        tables = {} if lower else {"L0": model.listener(0)}
        for level in range(1, depth + 1):
            deep = level > 10  # In logs, each level goes on from the last.
            for title, ask, n in (
                ("S", model.speaker, level - lower),
                ("L", model.listener, level),
            ):
                tables[f"{title}{n}"] = np.exp(ask(n, log=True)) if deep else ask(n)
    except InputError as error:
        raise InputError(f"{lexicon}: {error}") from None
    if plot:
        _draw(tables, lexicon.name, plot, force)
    _show(tables, as_json)


def example(
    name: Annotated[
        str | None,
        Argument(metavar="NAME", help="An example, or your copy of one as FILE.py."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        option("NAME=VALUE", "Set a parameter of the model. Repeat it for more.", "--set"),
    ] = None,
    source: Annotated[
        bool, option(None, "Print its code, to copy and change.", "--source")
    ] = False,
    plot: Annotated[
        Path | None,
        plot_option("the tables", "a new NAME.png"),
    ] = None,
    no_plot: Annotated[bool, option(None, "Only print the tables.", "--no-plot")] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Run and plot a model from the literature.

    Without a name, list the models.
    """
    from cardsbot.rsa import examples

    if name is None:
        about = examples.summaries()
        lines = (f"{known:20}{summary}" for known, summary in about.items())
        print(json.dumps(about, indent=2) if as_json else "\n".join(lines))
        return
    if source:
        print(examples.source(name), end="")
        return
    if plot:
        check_plot(plot, force)
    text, tables = examples.run(name, dict(map(_setting, settings or [])))
    if not no_plot:
        _draw(tables, text.partition("\n")[0], plot or _unused(Path(name).stem), force)
    if text and not as_json:
        print(text, end="\n\n")
    _show(tables, as_json)


def listed(text: str | None) -> list[str]:
    """The names in an option, between commas."""
    return [name.strip() for name in text.split(",")] if text else []


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, as in alpha=2, not {text!r}")
    return name.replace("-", "_"), value


def _unused(stem: str) -> Path:
    paths = (Path(f"{stem}{f'-{n}' if n > 1 else ''}.png") for n in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def check_plot(path: Path, force: bool, *inputs: Path) -> None:
    """Refuse a picture's name before the work that it is to show."""
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{path}: a plot's name must end in .png, .pdf or .svg")
    check_new(path, force, *inputs)


def save_plot(figure: "Figure", path: Path, force: bool) -> None:
    """Write a picture, whole or not at all."""
    from cardsbot.plots.saving import save

    check_plot(path, force)
    save(figure, path, dpi=150)


def _draw(tables: dict[str, "pd.DataFrame"], title: str, path: Path, force: bool) -> None:
    from cardsbot.rsa import plot

    save_plot(plot(tables, title), path, force)
    print(f"Drew {path}", file=sys.stderr)


def _show(tables: dict[str, "pd.DataFrame"], as_json: bool) -> None:
    if as_json:
        print(json.dumps({name: _nested(table) for name, table in tables.items()}))
        return
    # A long scale reads better down the page.
    tall = {n: t.T if t.shape[1] > max(12, len(t)) else t for n, t in tables.items()}
    texts = (
        f"{name}{'' if table is tables[name] else ' (transposed)'}\n"
        + table.to_string(float_format="{:.3f}".format)
        for name, table in tall.items()
    )
    print("\n\n".join(texts))


def _nested(table: "pd.DataFrame") -> dict[str, dict[str, float]]:
    rows, columns = (
        [", ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in side]
        for side in table.axes
    )
    values = (dict(zip(columns, row, strict=True)) for row in table.to_numpy().tolist())
    return dict(zip(rows, values, strict=True))
