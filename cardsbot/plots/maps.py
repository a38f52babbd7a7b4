"""Figures of the board: the maze, its regions, beliefs, and what messages convey."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from scipy.special import entr

from cardsbot.agents import readings
from cardsbot.base import figures
from cardsbot.base.errors import InputError, one_of, real_number
from cardsbot.base.figures import COLUMN, INK, LETTER, LINE, PAGE, SMALL, text
from cardsbot.base.files import FilePath
from cardsbot.game import Board, Game, Insight, make_game
from cardsbot.game.board import load_board
from cardsbot.game.insight import BELIEFS

READINGS = ("literal", "implicature", *readings.PUBLISHED)
COMPASS = (
    *("top left", "top", "top right"),
    *("left", "middle", "right"),
    *("bottom left", "bottom", "bottom right"),
)

_HEAT = "YlOrRd"
_WALLS = {"-": "#9aa2ae", "b": "#d3d8df"}
_TINTS = ("#bfdff5", "#fbdfa6", "#b4e3d0", "#f0cfe2", "#f7f4c4", "#f5c3a3", "#d9d2f2")
_MOST_VECTOR_CELLS = 30_000
_MOST_PANELS, _MOST_NUMBERED = 36, 60


@figures.styled
def heat_maps(
    reading: str | Sequence[str] = "literal",
    game: Game | None = None,
    *,
    alpha: float = 2.0,
    messages: str | Sequence[str] | None = None,
    shared_scale: bool = False,
    title: str | None = None,
    width: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw Pr(place | message) for each message, under its entropy.

    Args:
        reading: "literal", "implicature", or ACL 2013's "human" or "model". Several stand side
            by side.
        game: From `make_game`; by default the squares task, with its nine meanings.
        alpha: The speaker's rationality in the implicature reading. The paper's is `math.inf`.
        messages: Those to show, in order; by default all. The speaker chooses among all.
        shared_scale: Whether a colour is one probability in all panels. If not, each panel runs
            from 0 to its own peak, as in the paper.
        title, width, ax: As for `pairings`.

    Returns:
        The figure.

    Raises:
        InputError: A reading or a message is unknown, or the game does not have that reading.
    """
    game = make_game("squares") if game is None else game
    kinds = [one_of("reading", kind, READINGS) for kind in _listed("reading", reading)]
    alpha = real_number("alpha", alpha, least=0)
    usual = COMPASS if set(game.messages) == set(COMPASS) else game.messages
    names = _listed("message", usual if messages is None else messages)
    rows = [game.messages.index(one_of("message", name, game.messages)) for name in names]
    maps = np.array([_read(game, kind, alpha)[rows] for kind in kinds])

    shape = min(max(game.board.shape[0] / game.board.shape[1], 0.1), 3)
    across = len(rows) if len(rows) <= 3 else math.ceil(math.sqrt(len(rows)))
    if len(kinds) > 1 and len(rows) != len(COMPASS):
        across = min(len(rows), 6)
    beside = len(kinds) if (across * len(kinds) <= 12 and across < len(rows)) or across == 1 else 1
    wide = figures.checked_width(width) or min(max(2.2 * across * beside, COLUMN), PAGE)
    panel = wide / (across * beside) - 0.06
    size = SMALL if panel > 1 else SMALL - 1
    labels = [
        [_label(game.messages[m], p, panel, size) for m, p in zip(rows, block, strict=True)]
        for block in maps
    ]
    tall = panel * shape + LINE * size / SMALL * figures.lines(*np.ravel(labels)) + 0.07
    down = math.ceil(len(kinds) / beside)
    height = down * (math.ceil(len(rows) / across) * tall + 0.2) + 0.5

    headings = [_heading(kind, alpha) for kind in kinds]
    if ax is not None:
        figure, axes = figures.panels(len(kinds) * len(rows), 1, (0, 0), None, ax)
        labels[0][0] = f"{text(title) if title else headings[0]}\n{labels[0][0]}"
    else:
        figure, axes = figures.new_figure((wide, height), title), []
        figure.set_layout_engine("constrained", w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)
        whole = figure.add_gridspec(2, 1, height_ratios=[height - 0.45, 0.45])
        blocks = whole[0].subgridspec(down, beside, wspace=0.04)
        for index, heading in enumerate(headings):
            block = figure.add_subfigure(blocks[index])
            block.suptitle(heading, size=figures.SIZE, weight="bold")
            grid = block.add_gridspec(math.ceil(len(rows) / across), across)
            axes += [block.add_subplot(grid[cell]) for cell in range(len(rows))]

    raster = len(axes) * math.prod(game.board.shape) > _MOST_VECTOR_CELLS
    for each, chances, label in zip(axes, np.concatenate([*maps]), np.ravel(labels), strict=True):
        peak = maps.max() if shared_scale else chances.max()
        _board(each, game.board, chances[game.place_of_square], _HEAT, (0, peak), raster)
        each.set_title(label, size=size, pad=2.5)
    if ax is None:
        half = min(1.25 / wide, 0.33)
        key = figure.add_subfigure(whole[1]).add_axes((0.5 - half, 0.72, 2 * half, 0.16))
    else:
        key = ax.inset_axes((0.15, -0.09, 0.7, 0.05))
    _colour_key(key, game, maps.max() if shared_scale or len(axes) == 1 else None)
    return figure


@figures.styled
def regions(
    game: Game | None = None,
    *,
    links: bool = False,
    title: str | None = None,
    width: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a game's numbered regions.

    Args:
        game: From `make_game`; by default the 16 regions of the standard board.
        links: Whether to join regions that are one move apart.
        title, width, ax: As for `pairings`.

    Returns:
        The figure.

    Raises:
        InputError: The game's places are not regions.
    """
    game = make_game() if game is None else game
    if not (isinstance(game, Game) and game.has_regions):
        raise InputError("only the regions task has regions; give make_game('regions', ...)")
    figure, ax = _board_panel(game.board, title, width, ax)
    tints = _tints(game)[game.place_of_square]
    _board(ax, game.board, tints + 0.5, ListedColormap(_TINTS), (0, len(_TINTS)), False)
    _outline_regions(ax, game, numbered=True)
    if links:
        pairs = list((game.coordinates[:, ::-1] + 0.5)[np.argwhere(np.triu(game.adjacency))])
        ax.add_collection(
            LineCollection(pairs, colors=figures.COLOURS[0], linewidths=0.9, zorder=3)
        )
    _wall_key(ax, game.board)
    return figure


@figures.styled
def board(
    board: Board | FilePath = "standard",
    *,
    title: str | None = None,
    width: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw a maze, with its rows and columns numbered from 0.

    Args:
        board: A `Board`, a built-in board's name, or a file.
        title, width, ax: As for `pairings`.

    Returns:
        The figure.

    Raises:
        InputError: The board cannot be read.
    """
    maze = load_board(board)
    figure, ax = _board_panel(maze, title, width, ax)
    row, column = maze.squares.T
    chequered = ListedColormap(["white", "#f1f3f6"])
    _board(ax, maze, (row + column) % 2, chequered, (0, 1), maze.n_squares > _MOST_VECTOR_CELLS)
    for axis, count in zip((ax.yaxis, ax.xaxis), maze.shape, strict=True):
        marks = MaxNLocator(6, steps=[1, 2, 5, 10], integer=True).tick_values(0, count)
        marks = [int(mark) for mark in marks if mark < count]
        axis.set_ticks(np.add(marks, 0.5), list(map(str, marks)))
    ax.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False)
    ax.tick_params(labelsize=SMALL, length=0, pad=2, colors=figures.MUTED)
    _wall_key(ax, maze)
    return figure


@figures.styled
def belief(
    values: ArrayLike | Mapping[str, ArrayLike] | Insight,
    game: Game | None = None,
    *,
    label: str | None = None,
    title: str | None = None,
    width: float | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draw any array by place as a heat map: a belief, values, distances or counts of visits.

    Args:
        values: `[p]` is the number at place p; NaN and infinity are left blank. A mapping from
            headings to such arrays, or an `Insight`, gives a panel for each, on one scale.
        game: From `make_game`; by default the 16 regions of the standard board.
        label: What the colours measure; by default "Probability", if each array is a distribution.
        title, width, ax: As for `pairings`.

    Returns:
        The figure. Its scale includes 0, and has two hues if there are numbers on both sides of 0.

    Raises:
        InputError: An array does not have a number for each place, or there are over 36 arrays.
    """
    game = make_game() if game is None else game
    if not isinstance(game, Game):
        raise InputError(f"give the values first, and then a game, not {type(game).__name__}")
    maps = _by_heading(values, game)
    every = np.ma.masked_invalid([*maps.values()]).filled(0)
    low, high, colours = min(every.min(), 0), max(every.max(), 0), _HEAT
    if label is None and low == 0 and np.allclose(every.sum(axis=1), 1):
        label = "Probability"
    if low < 0 < high:
        low, high, colours = -abs(every).max(), abs(every).max(), "RdBu_r"
    scale = low, high if high > low else 1

    across = math.ceil(len(maps) / math.ceil(len(maps) / 3))
    wide = figures.checked_width(width) or min(COLUMN * across, PAGE)
    shape = min(max(game.board.shape[0] / game.board.shape[1], 0.15), 2)
    tall = math.ceil(len(maps) / across) * (wide / across * shape + 0.2 * any(maps)) + 0.45
    figure, axes = figures.panels(len(maps), across, (wide, tall), title, ax)
    raster = len(axes) * math.prod(game.board.shape) > _MOST_VECTOR_CELLS
    for each, (heading, numbers) in zip(axes, maps.items(), strict=True):
        _board(each, game.board, numbers[game.place_of_square], colours, scale, raster)
        if game.has_regions:
            _outline_regions(each, game, numbered=game.n_places <= _MOST_NUMBERED)
        if heading:
            each.set_title(text(heading, int(wide / across / LETTER * 1.15)), size=SMALL, pad=2.5)
    key = figure.colorbar(
        ScalarMappable(Normalize(*scale), colours),
        ax=axes,
        orientation="horizontal",
        shrink=min(2.3 / wide, 0.7),
        aspect=30,
        ticks=MaxNLocator(4, steps=[1, 2, 5, 10]),
        pad=0.03,
    )
    key.set_label(text(label or ""), size=SMALL, labelpad=1)
    _thin_key(key.ax)
    return figure


def _by_heading(values: object, game: Game) -> dict[str, np.ndarray]:
    """The arrays of `belief`, checked."""
    if isinstance(values, Insight):
        parts = {caption: getattr(values, field) for field, caption in BELIEFS.items()}
        values = {caption: part for caption, part in parts.items() if part is not None}
    named: Mapping[Any, Any] = values if isinstance(values, Mapping) else {"": values}
    if not 1 <= len(named) <= _MOST_PANELS:
        raise InputError(f"give from 1 to {_MOST_PANELS} arrays to draw, not {len(named):,}")
    maps = {}
    for heading, given in named.items():
        try:
            numbers = np.asarray(given, float)
        except (TypeError, ValueError):
            raise InputError(f"the values must be numbers, not {type(given).__name__}") from None
        if numbers.shape != (game.n_places,):
            raise InputError(
                f"{game!r} needs a number for each place, not an array of shape {numbers.shape}; "
                "give the game that the values are of"
            )
        series: Any = given
        if hasattr(series, "sort_index"):  # A Series says by its index which place a number is for.
            if sorted(series.index, key=str) != sorted(range(game.n_places), key=str):
                raise InputError(f"a Series must have the index 0 to {game.n_places - 1}")
            numbers = np.asarray(series.sort_index(), float)
        maps[str(heading)] = numbers
    return maps


def _board_panel(
    board: Board, title: str | None, width: float | None, ax: Axes | None
) -> tuple[Figure, Axes]:
    tall, long = board.shape
    wide = figures.checked_width(width) or min(max(0.14 * long, COLUMN), PAGE)
    size = wide, wide * min(max(tall / long, 0.15), 2) + 0.25
    figure, (ax,) = figures.panels(1, 1, size, title, ax)
    return figure, ax


def _outline_regions(ax: Axes, game: Game, numbered: bool) -> None:
    ax.add_collection(LineCollection(_borders(game), colors=INK, linewidths=0.6))
    if numbered:
        centres = game.coordinates[:, ::-1] + 0.5
        ax.plot(*centres.T, "o", ms=9.5, mfc="white", mec=INK, mew=0.4, zorder=4, clip_on=False)
        for region, (x, y) in enumerate(centres):
            ax.text(
                x, y, str(region), size=SMALL - 1.5, ha="center", va="center_baseline", zorder=5
            )


def _wall_key(ax: Axes, board: Board) -> None:
    if "b" in str(board):
        ax.legend(
            [Patch(color=colour) for colour in _WALLS.values()],
            ["wall", "invisible wall"],
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=2,
            frameon=False,
            fontsize=SMALL,
            handlelength=0.7,
            borderpad=0,
        )


def _listed(what: str, given: str | Sequence[str]) -> list[str]:
    if not (names := [given] if isinstance(given, str) else list(given)):
        raise InputError(f"there is no {what} to draw; name at least one")
    return names


def _read(game: Game, kind: str, alpha: float) -> np.ndarray:
    if kind == "literal":
        return game.meanings
    if kind == "implicature":
        return readings.implicature_readings(game, alpha)
    return readings.published_readings(game, kind)


def _heading(kind: str, alpha: float) -> str:
    rationality = "\N{INFINITY}" if math.isinf(alpha) else f"{alpha:g}"
    return {
        "literal": "Literal",
        "implicature": f"With implicatures (\N{GREEK SMALL LETTER ALPHA} = {rationality})",
        "human": "Human (after ACL 2013)",
        "model": "Model (after ACL 2013)",
    }[kind]


def _label(name: str, chances: np.ndarray, inches: float, size: int) -> str:
    bits = f"{entr(chances).sum() / math.log(2) + 0:.2f} bits"
    room = max(int(inches / (LETTER * 0.9 * size / figures.SIZE)), 6)
    return text(name, room) + (f" ({bits})" if room >= max(len(name) + 12, 24) else f"\n{bits}")


def _board(
    ax: Axes,
    board: Board,
    values: np.ndarray,
    colours: str | ListedColormap,
    scale: tuple[float, float],
    raster: bool,
) -> None:
    """Colour each open square by its value, and draw the walls over them."""
    grid = np.ma.masked_array(values[board.square_at], board.square_at < 0)
    # Edges in the cells' own colours keep seams from showing in PDF viewers.
    ax.pcolormesh(
        grid,
        cmap=colours,
        norm=Normalize(*scale),
        edgecolors="face",
        linewidth=0.25,
        rasterized=raster,
    )
    cells = np.array([list(row) for row in board.rows])
    for cell, colour in _WALLS.items():
        edges = np.diff((cells == cell).astype(int), axis=1, prepend=0, append=0)
        (y, left), (_, right) = np.nonzero(edges == 1), np.nonzero(edges == -1)
        runs = np.transpose([[left, y], [right, y], [right, y + 1], [left, y + 1]], (2, 0, 1))
        if len(runs):
            ax.add_artist(PathPatch(Path.make_compound_path_from_polys(runs), fc=colour, lw=0))
    ax.set(xlim=(0, board.shape[1]), ylim=(board.shape[0], 0), aspect=1, xticks=[], yticks=[])
    ax.spines[:].set(color=_WALLS["-"], linewidth=0.5)


def _colour_key(ax: Axes, game: Game, peak: float | None) -> None:
    place = "region" if game.has_regions else "square"
    scale = ScalarMappable(Normalize(0, peak or 1), _HEAT)
    bar = ax.figure.colorbar(scale, cax=ax, orientation="horizontal")
    if peak is None:
        bar.set_ticks([0, 1], labels=["0", "panel's peak"])
    bar.set_label(f"Pr({place} | message)", size=SMALL, labelpad=1 if peak else -7)
    _thin_key(ax)


def _thin_key(ax: Axes) -> None:
    ax.spines[:].set_linewidth(0.4)
    ax.tick_params(labelsize=SMALL, length=2, width=0.4, pad=1.5, colors=INK)


def _tints(game: Game) -> np.ndarray:
    """Give each region a tint that no neighbour has, and that is far from its like."""
    adjacent, squares, place_of = game.adjacency, game.board.squares, game.place_of_square
    tints, choices = np.full(game.n_places, -1), np.arange(len(_TINTS))[:, None]
    for region in np.argsort(-adjacent.sum(axis=1), kind="stable"):
        away = np.where(adjacent[region], 0, np.inf)
        np.minimum.at(away, place_of, KDTree(squares[place_of == region]).query(squares)[0])
        tints[region] = np.where(tints == choices, away, np.inf).min(axis=1).argmax()
    return tints


def _borders(game: Game) -> list[list[tuple[int, int]]]:
    """The sides that squares of two regions share."""
    squares = game.board.square_at
    grid = np.where(squares < 0, np.nan, game.place_of_square[squares])
    below, beside = (np.argwhere(abs(np.diff(grid, axis=axis)) > 0) for axis in (0, 1))
    sides = [[(x, y + 1), (x + 1, y + 1)] for y, x in below]
    return sides + [[(x + 1, y), (x + 1, y + 1)] for y, x in beside]
