"""The pieces: players, cards, and the maze that they stand on."""

import functools
from collections.abc import Iterator

import numpy as np
import pygame
from pygame import Rect, Surface

from cardsbot.language.cards import CARDS
from cardsbot.render import palette
from cardsbot.render.palette import INK, PAPER, SEATS, Colour
from cardsbot.render.pen import lettering, plate, smooth
from cardsbot.render.scene import Maze, Square, cells

_SUITS = {"S": "♠", "H": "♥", "D": "♦", "C": "♣"}


@functools.lru_cache(64)
def token(seat: int, size: int) -> Surface:
    """A player: a disc for seat 0 and a square for seat 1, with its number if there is room."""
    radius = size // 2 if seat == 0 else size // 5
    picture = plate((size, size), radius, SEATS[seat], PAPER, max(size // 14, 1)).copy()
    if size >= 14:
        _centre(picture, lettering(str(seat), round(size * 0.56), PAPER, True), 0.5)
    return picture


@functools.lru_cache(512)
def card(name: str, height: int, wanted: bool = False) -> Surface:
    """A playing card, face down if it has no name."""
    size, radius = (round(height * 0.78), height), max(height // 8, 1)
    if not name:
        return plate(size, radius, (139, 150, 176), palette.WALL)
    fill, edge = (palette.GOLD, INK) if wanted else (PAPER, palette.FAINT_WALL)
    picture = plate(size, radius, fill, edge).copy()
    rank, suit = name[:-1], name[-1].upper()
    colour = palette.RED if suit in "HD" else INK
    _centre(picture, lettering(rank[:2], round(height * 0.42), colour, True), 0.29)
    _centre(picture, lettering(_SUITS.get(suit, suit), round(height * 0.52), colour), 0.71)
    return picture


def _centre(picture: Surface, sign: Surface, down: float) -> None:
    """Centre a sign's ink, and not its line of text."""
    ink = sign.get_bounding_rect()
    left, top = (picture.width - ink.width) / 2, picture.height * down - ink.height / 2
    picture.blit(sign, (round(left), round(top)), ink)


@functools.lru_cache(8)
def places(maze: Maze) -> np.ndarray:
    """`[row, column]` is the place there, or -1 for a wall."""
    at = maze.board.square_at
    return at if maze.regions is None else np.append(maze.regions, -1)[at]


@functools.lru_cache(8)
def quarters(maze: Maze) -> np.ndarray:
    """As `places`, by quarter squares. Walls are drawn thin, and places reach up to them."""
    at = places(maze).repeat(2, axis=0).repeat(2, axis=1)
    rows, columns = (np.arange(n) for n in at.shape)
    beside = [(each + each % 2 * 2 - 1).clip(0, each[-1]) for each in (rows, columns)]
    filled = at
    for near in ((beside[0], columns), (rows, beside[1]), beside):
        filled = np.where(filled < 0, at[np.ix_(*near)], filled)
    return filled


@functools.lru_cache(8)
def walls(maze: Maze, kinds: str, cell: int, colour: Colour, thickness: float) -> Surface:
    """Some kinds of wall as joined strokes, and the regions' borders, on a clear surface."""
    solid = cells(maze.board, kinds)

    def draw(large: Surface, fine: int) -> None:
        side, inset = cell * fine, int(cell * (1 - thickness) / 2 + 0.4) * fine
        for ends in _borders(maze):
            start, end = ((column * side, row * side) for row, column in ends)
            pygame.draw.line(large, palette.FAINT_WALL, start, end, fine)
        for row, column in solid:
            square = Rect(column * side, row * side, side, side).inflate(-2 * inset, -2 * inset)
            for down, across in ((0, 0), (0, 1), (1, 0), (1, 1)):
                if {(row + r, column + c) for r in (0, down) for c in (0, across)} <= solid:
                    stroke = square.union(square.move(across * side, down * side))
                    pygame.draw.rect(large, colour, stroke, border_radius=side // 6)

    rows, columns = maze.board.shape
    return smooth((columns * cell, rows * cell), colour, draw)


def _borders(maze: Maze) -> Iterator[tuple[Square, Square]]:
    """The sides that two regions share, each from corner to corner."""
    if maze.regions is not None:
        at = places(maze)
        for down, across in ((0, 1), (1, 0)):
            here, there = at[: len(at) - down, : at.shape[1] - across], at[down:, across:]
            for row, column in np.argwhere((here != there) & (here >= 0) & (there >= 0)).tolist():
                yield (row + down, column + across), (row + 1, column + 1)


@functools.lru_cache(4)
def floor(maze: Maze, cell: int) -> Surface:
    """The empty maze. An invisible wall looks like any open square."""
    rows, columns = maze.board.shape
    picture = Surface((columns * cell, rows * cell))
    picture.fill(PAPER)
    if maze.regions is not None:
        tints = np.array([*_tints(maze), PAPER], np.uint8)
        picture.blit(tiled(tints[quarters(maze)], picture.size))
    elif cell >= 8:
        dot = plate((max(cell // 9, 2),) * 2, cell, palette.RULE, palette.RULE)
        for row, column in cells(maze.board, " b"):
            picture.blit(dot, dot.get_rect(center=((column + 0.5) * cell, (row + 0.5) * cell)))
    picture.blit(walls(maze, "-", cell, palette.WALL, 0.56 if maze.regions is None else 0.8))
    if maze.regions is not None and cell >= 12:
        for region in range(max(maze.regions) + 1):
            row, column = np.argwhere(places(maze) == region)[0]
            number = lettering(str(region), round(cell * 0.42), palette.MUTED)
            picture.blit(number, ((column + 0.12) * cell, (row + 0.06) * cell))
    return picture


def _tints(maze: Maze) -> list[Colour]:
    """A tint for each region, unlike its neighbours' if one is left."""
    regions = np.array(maze.regions)
    chosen: list[Colour] = []
    for region in range(regions.max() + 1):
        beside = regions[maze.board.steps[regions == region]]
        taken = [chosen[other] for other in np.unique(beside) if other < region]
        chosen.append(min(palette.REGIONS, key=lambda c: (taken.count(c), chosen.count(c))))
    return chosen


def tiled(colours: np.ndarray, size: tuple[int, int]) -> Surface:
    """A grid of flat squares, from the colour of each row and column."""
    rows, columns, _ = colours.shape
    small = Surface((columns, rows))
    pygame.surfarray.blit_array(small, colours.swapaxes(0, 1))
    return pygame.transform.scale(small, size)


@functools.lru_cache(8)
def invisible_wall(cell: int) -> Surface:
    """A hatched block."""

    def draw(large: Surface, fine: int) -> None:
        side = large.width
        for start in range(-side, side, max(side // 3, 1)):
            pygame.draw.line(large, palette.WALL, (start, side), (start + side, 0), side // 9)
        pygame.draw.rect(large, palette.WALL, large.get_rect(), max(side // 14, 1))

    return smooth((max(round(cell * 0.62), 1),) * 2, palette.WALL, draw)


@functools.lru_cache(8)
def tint(seat: int, cell: int, strength: int) -> Surface:
    """A square of a player's colour, to see through."""
    picture = Surface((cell, cell), pygame.SRCALPHA)
    picture.fill((*SEATS[seat], strength))
    return picture


@functools.lru_cache(8)
def ring(size: int) -> Surface:
    """Marks a square of a heat map, and leaves its colour to be seen."""

    def draw(large: Surface, fine: int) -> None:
        centre, radius = large.get_rect().center, large.width / 2
        pygame.draw.circle(large, PAPER, centre, radius, round(radius * 0.5))
        pygame.draw.circle(large, INK, centre, radius * 0.87, round(radius * 0.24))

    return smooth((size, size), PAPER, draw)


@functools.lru_cache(8)
def deck(step: int, faces: frozenset[str], wanted: frozenset[str]) -> Surface:
    """The 52 cards, a suit to a row, with a blank for each whose face is not to be shown."""
    height = round((step - 2) / 0.78)
    picture = Surface((13 * step, 4 * (height + 2)))
    picture.fill(PAPER)
    for index, name in enumerate(CARDS):
        face = card(name, height, name in wanted)
        if name not in faces:
            edge, rim = (palette.GOLD, 2) if name in wanted else (palette.PAGE, 1)
            face = plate(face.size, max(height // 8, 1), palette.PAGE, edge, rim)
        picture.blit(face, (index % 13 * step, index // 13 * (height + 2)))
    return picture
