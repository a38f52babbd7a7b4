"""`cardsbot plot`."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from cardsbot.base.errors import InputError
from cardsbot.cli.game_options import Board, Meanings, Regions, given

if TYPE_CHECKING:
    from cardsbot.game import Game

app = Typer()

_MEASURES = "moves_all, moves (of won games), success, difference, messages, or another column"
_RULES = ("task", "board", "meanings", "regions")

Folder = Annotated[Path, Argument(metavar="DIR", help="A folder that `simulate --out` wrote.")]
Measure = Annotated[str | None, Option(metavar="NAME", help=f"{_MEASURES}.")]
Pair = Annotated[
    list[str] | None, Option(metavar="A,B", help="Show only this pair. Repeat it, in any order.")
]
Label = Annotated[
    list[str] | None, Option(metavar="OLD=NEW", help="Rename a pair or an agent. Repeat it.")
]
Maxims = Annotated[
    Path | None,
    Option(metavar="FILE.json", help="What `simulate --maxims --json` printed for these games."),
]
Out = Annotated[
    list[Path] | None,
    Option(
        "--out",
        "-o",
        metavar="FILE",
        help="A .png, .svg or .pdf; by default the command's name and .png. Repeat it for several.",
    ),
]
Title = Annotated[str | None, Option(metavar="TEXT", help="A heading; usually there is none.")]
Width = Annotated[float | None, Option(metavar="INCHES", help="3.3 fits one column of two.")]
Dpi = Annotated[int, Option(metavar="N", help="A PNG's pixels an inch.")]
Font = Annotated[str | None, Option(metavar="NAME", help="An installed typeface, or serif.")]
Force = Annotated[bool, Option("--force", help="Replace a file that this command did not draw.")]


@app.command()
def pairings(
    results: Folder,
    measure: Measure = None,
    pair: Pair = None,
    label: Label = None,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """Each pairing's mean moves, with its 95% interval."""
    _draw("pairings", **locals())


@app.command()
def wins(
    results: Folder,
    by: Annotated[str, Option(metavar="turns|moves", help="These differ only in six.")] = "turns",
    pair: Pair = None,
    label: Label = None,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """The share of games won by each turn."""
    _draw("wins", **locals())


@app.command()
def table(
    results: Folder,
    measure: Measure = None,
    pair: Pair = None,
    label: Label = None,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """Every agent in seat 0 against every agent in seat 1."""
    _draw("table", **locals())


@app.command()
def sweep(
    results: Folder,
    over: Annotated[
        str | None, Option(metavar="KEY", help="As in noise or dialog@effort, if several vary.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help=f"{_MEASURES}; with --maxims also true, bits and so on. Repeat it for panels.",
        ),
    ] = None,
    maxims: Maxims = None,
    pair: Pair = None,
    label: Label = None,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """Results against a swept setting or an agent's option."""
    _draw("sweep", **locals())


@app.command()
def growth(
    results: Folder,
    maxims: Maxims = None,
    pair: Pair = None,
    label: Label = None,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """From baby to grown-up: speech and play against effort."""
    _draw("growth", **locals())


@app.command()
def heat_maps(
    reading: Annotated[
        list[str] | None,
        Argument(
            metavar="[READING]...",
            help="literal (the default), implicature, or ACL 2013's human or model.",
        ),
    ] = None,
    alpha: Annotated[
        float, Option(metavar="A", help="The speaker's rationality; the paper's is inf.")
    ] = 2.0,
    message: Annotated[
        list[str] | None, Option(metavar="NAME", help="Show only this message. Repeat it.")
    ] = None,
    shared_scale: Annotated[
        bool, Option("--shared-scale", help="Use one colour scale for all panels.")
    ] = False,
    task: Annotated[
        str | None, Option(metavar="squares|regions", help="The places; usually squares.")
    ] = None,
    board: Board = None,
    meanings: Meanings = None,
    regions: Regions = None,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """Literal, implicature-rich and human readings."""
    task = task or ("squares" if regions is None else "regions")
    reading = reading or ["literal"]
    _draw("heat_maps", **locals())


@app.command()
def regions(
    board: Board = None,
    meanings: Meanings = None,
    regions: Regions = None,
    links: Annotated[bool, Option("--links", help="Join regions one move apart.")] = False,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """A board's numbered regions."""
    _draw("regions", task="regions", **locals())


def _draw(
    name: str, out: list[Path] | None, dpi: int, font: str | None, force: bool, **options: Any
) -> None:
    import matplotlib

    from cardsbot import plots
    from cardsbot.plots import saving

    paths = out or [Path(f"{name.replace('_', '-')}.png")]
    for path in paths:
        saving.check_target(path, force)
    if "board" in options:
        options["game"] = _game(options)
    if "pair" in options:
        options["pairs"] = options.pop("pair") or None
        options["labels"] = options.pop("label")
    if "message" in options:
        options["messages"] = options.pop("message") or None
    with warnings.catch_warnings(record=True) as caught, matplotlib.rc_context(_typeface(font)):
        warnings.simplefilter("always", UserWarning)
        figure = getattr(plots, name)(**options)
        for path in paths:
            saving.save(figure, path, dpi)
            print(f"Wrote {path}")
    lacking = "the typeface lacks some of these letters; name another with --font"
    notes = (str(each.message) for each in caught)
    for note in dict.fromkeys(lacking if "Glyph" in note else note for note in notes):
        print("cardsbot: warning:", note, file=sys.stderr)


def _game(options: dict[str, Any]) -> "Game":
    from cardsbot.game import make_game

    return make_game(**given(**{key: options.pop(key) for key in _RULES}))


def _typeface(font: str | None) -> dict[Any, Any]:
    from matplotlib.font_manager import FontProperties, findfont

    if font is None:
        return {}
    try:
        findfont(FontProperties(family=[font]), fallback_to_default=False)
    except ValueError:
        raise InputError(f"no typeface {font!r} is installed; try serif or sans-serif") from None
    return {"font.family": [font, "DejaVu Sans"]}
