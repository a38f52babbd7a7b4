"""The maze, with the cards, the players, their trails and their speech."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame
from pygame import Rect

from cardsbot.render import palette, sprites
from cardsbot.render.palette import INK, PAPER, SEATS, mix
from cardsbot.render.pen import Pen, Point, lettering
from cardsbot.render.scene import Controls, Maze, Player, Scene, Square

_FADES = ((0.72, None), (0.58, 36), (0.44, 24), (0.28, 14), (0.1, 6))
"""How pale a trail is, from so many steps back."""


class Grid(NamedTuple):
    """Where a board lies in the picture."""

    area: Rect
    cell: int

    @classmethod
    def within(cls, room: Rect, maze: Maze) -> "Grid":
        rows, columns = maze.board.shape
        cell = max(min(room.width // columns, room.height // rows), 1)
        return cls(Rect(0, 0, columns * cell, rows * cell).move_to(center=room.center), cell)

    def centre(self, square: Point) -> Point:
        row, column = square
        return self.area.x + (column + 0.5) * self.cell, self.area.y + (row + 0.5) * self.cell

    def square(self, point: Point) -> Square | None:
        """The square under a point of the picture."""
        if not self.area.collidepoint(point):
            return None
        return int(point[1] - self.area.y) // self.cell, int(point[0] - self.area.x) // self.cell

    def outline(self, square: Square) -> Rect:
        row, column = square
        return Rect(
            self.area.x + column * self.cell, self.area.y + row * self.cell, *[self.cell] * 2
        )


def walked(player: Player, phase: float) -> list[Point]:
    """A player's trail, as far as it has got through its latest turn."""
    behind = (1 - phase) * player.stride
    whole, share = divmod(max(len(player.trail) - 1 - behind, 0), 1)
    trail: list[Point] = list(player.trail[: int(whole) + 1])
    if share:
        (row, column), (to_row, to_column) = player.trail[int(whole) : int(whole) + 2]
        trail.append((row + (to_row - row) * share, column + (to_column - column) * share))
    return trail


def draw_maze(pen: Pen, grid: Grid, scene: Scene, controls: Controls) -> None:
    cell = grid.cell
    pen.surface.blit(sprites.floor(scene.maze, cell), grid.area)
    trails = {
        seat: walked(each, scene.phase) for seat, each in enumerate(scene.players) if each.trail
    }
    for seat in trails:
        _light(pen, grid, scene, seat)
    for square in scene.walls:
        pen.put(sprites.invisible_wall(cell), center=grid.centre(square))
    for seat, trail in trails.items():
        _trail(pen, grid, trail, seat)
        cross = lettering("✕", round(cell * 0.6), SEATS[seat], True)
        for row, column in scene.players[seat].searched:
            pen.put(cross, center=grid.centre((row + 0.42, column + seat * 0.9 - 0.45)))
    for square, pile in scene.piles.items():
        x, y = grid.centre(square)
        shown = sorted(pile, key=scene.wanted.__contains__)[-3:]
        for index, name in enumerate(shown):
            shift = (index - (len(shown) - 1) / 2) * cell * 0.14
            height = round(cell * (1.2 if name in scene.wanted else 1 if name else 0.7))
            picture = sprites.card(name, max(height, 4), name in scene.wanted)
            pen.put(picture, center=(x + shift, y + shift))
    for square, sign, selected in controls.signs:
        colours = (INK, palette.GOLD) if selected else (PAPER, palette.MUTED)
        pen.pill(sign, 13, *colours, center=grid.centre(square))
    heads = {seat: trail[-1] for seat, trail in trails.items()}
    spots = {seat: _token(pen, grid, scene, heads, seat) for seat in heads}
    taken = list(spots.values())
    for line in scene.lines[-2:]:
        if line.turn == scene.turn and line.seat in spots:
            taken.append(_bubble(pen, grid, line.text, line.seat, spots[line.seat], taken))


def _light(pen: Pen, grid: Grid, scene: Scene, seat: int) -> None:
    """Tint what a player sees, or the region that it searches."""
    player, at = scene.players[seat], sprites.places(scene.maze)
    lit = np.argwhere(at == at[player.trail[-1]]).tolist() if player.searching else player.sight
    tint = sprites.tint(seat, grid.cell, 64 if player.searching else 30)
    pen.surface.fblits([(tint, grid.outline((row, column))) for row, column in lit])


def _trail(pen: Pen, grid: Grid, trail: Sequence[Point], seat: int) -> None:
    """The two trails run side by side, so that neither hides the other."""
    width, aside = max(round(grid.cell / 8), 1), (seat - 0.5) * 0.2
    points = (np.array(trail) + 0.5 + aside)[:, ::-1] * grid.cell + grid.area.topleft
    corners = points.astype(int).tolist()
    for paleness, steps in _FADES:
        if len(part := corners[-steps:] if steps else corners) > 1:
            pygame.draw.lines(pen.surface, mix(SEATS[seat], PAPER, paleness), False, part, width)


def _token(pen: Pen, grid: Grid, scene: Scene, heads: dict[int, Point], seat: int) -> Rect:
    """Draw a player, who steps aside for its partner or a card. Return the room that they take."""
    row, column = heads[seat]
    others = [head for other, head in heads.items() if other != seat]
    others += {(round(row), round(column))} & scene.piles.keys()
    apart = min((abs(row - r) + abs(column - c) for r, c in others), default=1)
    close = max(1 - 2 * apart, 0)
    picture = sprites.token(seat, max(round(grid.cell * (1.04 - 0.2 * close)), 8))
    spot = row + 0.25 * close, column + (seat - 0.5) * 1.3 * close
    area = pen.put(picture, center=grid.centre(spot))
    rise = round(grid.cell * 0.45 * close)
    return Rect(area.left, area.top - rise, area.width, area.height + rise)


def _bubble(pen: Pen, grid: Grid, text: str, seat: int, speaker: Rect, taken: list[Rect]) -> Rect:
    words = lettering(text, pen.px(14), PAPER, True, grid.area.width * 3 // 4)
    size, gap = words.get_rect().inflate(pen.px(18), pen.px(12)), pen.px(7)
    above = size.move_to(midbottom=(speaker.centerx, speaker.top - gap))
    below = size.move_to(midtop=(speaker.centerx, speaker.bottom + gap))
    area = min(
        (each.clamp(grid.area) for each in (above, below)),
        key=lambda each: (each.colliderect(speaker), len(each.collidelistall(taken))),
    )
    edge, tip = (
        (area.bottom - 2, speaker.top) if area.y < speaker.y else (area.y + 1, speaker.bottom)
    )
    x = min(max(speaker.centerx, area.left + 2 * gap), area.right - 2 * gap)
    pygame.draw.polygon(pen.surface, SEATS[seat], [(x - gap, edge), (x + gap, edge), (x, tip)])
    pen.box(area, SEATS[seat])
    pen.put(words, center=area.center)
    return area
