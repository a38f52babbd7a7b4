"""`cardsbot plot`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from cardsbot.base.errors import InputError, note
from cardsbot.cli.options import Force, GameOptions, Results, option, out_option, with_game_options

_MEASURES = "moves_all, moves (of won games), success, difference, messages, or another column"

Measure = Annotated[str | None, option("NAME", f"{_MEASURES}.", default="moves_all")]
Pair = Annotated[
    list[str] | None,
    option("A,B", "Show only this pair. Repeat it for more, in the order to draw them."),
]
Label = Annotated[
    list[str] | None, option("OLD=NEW", "Rename a pair or an agent. Repeat it for more.")
]
Maxims = Annotated[
    Path | None,
    option("FILE.json", "What `simulate --maxims --json` printed for these games."),
]
Out = Annotated[
    list[Path] | None,
    out_option("FILE", "A .png, .svg or .pdf. Repeat it for more.", "the command's name and .png"),
]
Title = Annotated[str | None, option("TEXT", "A heading above the figure.")]
Width = Annotated[
    float | None,
    option("INCHES", "The width: 3.3 fits one column of two, and 6.8 both.", default="to suit"),
]
Dpi = Annotated[int, option("N", "A PNG's pixels an inch.")]
Font = Annotated[str | None, option("NAME", "An installed typeface, or serif.")]


def pairings(
    results: Results,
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


def wins(
    results: Results,
    by: Annotated[
        str, option("turns|moves", "What to count. These differ only in the task six.")
    ] = "turns",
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


def table(
    results: Results,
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


def sweep(
    results: Results,
    over: Annotated[
        str | None,
        option(
            "KEY",
            "What goes along the x-axis if several things vary, as in noise or dialog@effort.",
        ),
    ] = None,
    measure: Annotated[
        list[str] | None,
        option(
            "NAME",
            f"{_MEASURES}; with --maxims also true, bits and so on. Repeat it for panels.",
            default="moves_all, and success if any game was lost",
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


def growth(
    results: Results,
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


@with_game_options("task", "board", "meanings", "regions", task="squares")
def heat_maps(
    game_options: GameOptions,
    reading: Annotated[
        list[str] | None,
        Argument(
            metavar="READING",
            help="literal, implicature, or ACL 2013's human or model.  [default: literal]",
        ),
    ] = None,
    alpha: Annotated[float, option("A", "The speaker's rationality; the paper's is inf.")] = 2.0,
    message: Annotated[
        list[str] | None, option("NAME", "Show only this message. Repeat it for more.")
    ] = None,
    shared_scale: Annotated[
        bool, option(None, "Use one colour scale for all panels.", "--shared-scale")
    ] = False,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """Literal, implicature-rich and human readings."""
    game_options.setdefault("task", "regions" if "regions" in game_options else "squares")
    reading = reading or ["literal"]
    _draw("heat_maps", **locals())


@with_game_options("board", "meanings", "regions")
def regions(
    game_options: GameOptions,
    links: Annotated[bool, option(None, "Join regions one move apart.", "--links")] = False,
    out: Out = None,
    title: Title = None,
    width: Width = None,
    dpi: Dpi = 300,
    font: Font = None,
    force: Force = False,
) -> None:
    """A board's numbered regions."""
    _draw("regions", **locals())


def _draw(
    name: str, out: list[Path] | None, dpi: int, font: str | None, force: bool, **options: Any
) -> None:
    import matplotlib

    from cardsbot import make_game, plots
    from cardsbot.plots import saving

    paths = out or [Path(f"{name.replace('_', '-')}.png")]
    for path in paths:
        saving.check_target(path, force)
    if "game_options" in options:
        options["game"] = make_game(**options.pop("game_options"))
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
    for text in dict.fromkeys(lacking if "Glyph" in text else text for text in notes):
        note(f"warning: {text}")


def _typeface(font: str | None) -> dict[Any, Any]:
    from matplotlib.font_manager import FontProperties, findfont

    if font is None:
        return {}
    try:
        findfont(FontProperties(family=[font]), fallback_to_default=False)
    except ValueError:
        raise InputError(f"no typeface {font!r} is installed; try serif or sans-serif") from None
    return {"font.family": [font, "DejaVu Sans"]}
