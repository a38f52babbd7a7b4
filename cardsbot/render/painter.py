"""A whole frame: where its parts go, and the strips above and below them."""

import functools
from typing import NamedTuple

import pygame
from pygame import Rect, Surface

from cardsbot.render import palette
from cardsbot.render.chat import draw_chat
from cardsbot.render.maze import Grid, draw_maze
from cardsbot.render.palette import INK, MUTED, PAPER, RULE, SEATS
from cardsbot.render.pen import Pen, lettering, wrapped
from cardsbot.render.scene import Controls, Line, Maze, Scene
from cardsbot.render.seats import HEAD, draw_cards, draw_seat

SIZE = (1280, 720)
"""The size that the layout is designed at. Any other works."""


class Layout(NamedTuple):
    scale: float
    header: Rect
    maze: Rect
    seats: tuple[Rect, Rect]
    reach: Rect
    chat: Rect
    timeline: Rect
    keys: Rect


class Targets(NamedTuple):
    """Where the things that can be clicked were drawn."""

    grid: Grid
    timeline: Rect
    cards: dict[str, Rect]


def paint(surface: Surface, scene: Scene, controls: Controls | None = None) -> Targets:
    """Draw a scene over the whole of a surface."""
    controls = controls or Controls()
    reach = bool(controls.box and scene.maze.hand_size)
    shape = (surface.size, scene.maze, scene.thinking, bool(controls.keys), reach)
    layout, backdrop = _backdrop(*shape)
    surface.blit(backdrop)
    pen = Pen(surface, layout.scale)
    _header(pen, layout.header, scene, controls)
    grid = Grid.within(layout.maze.inflate(-pen.px(12), -pen.px(12)), scene.maze)
    surface.set_clip(layout.maze)
    draw_maze(pen, grid, scene, controls)
    cards: dict[str, Rect] = {}
    for seat, panel in enumerate(layout.seats):
        surface.set_clip(panel)
        cards |= draw_seat(pen, panel, scene, seat, controls.selected)
    surface.set_clip(None)
    if reach:
        cards |= _within_reach(pen, layout.reach, scene, controls)
    draw_chat(pen, layout.chat, scene, controls.box)
    if controls.turns:
        _timeline(pen, layout.timeline, scene, controls)
    _keys(pen, layout.keys, controls)
    if controls.banner:
        players = [grid.outline(each.trail[-1]) for each in scene.players if each.trail]
        _banner(pen, layout.maze, controls.banner, players)
    return Targets(grid, layout.timeline, cards)


@functools.lru_cache(3)
def _backdrop(
    size: tuple[int, int], maze: Maze, thinking: bool, keys: bool, reach: bool
) -> tuple[Layout, Surface]:
    """The page with its empty panels."""
    surface, scale = Surface(size), min(size[0] / SIZE[0], size[1] / SIZE[1])
    surface.fill(palette.PAGE)
    pen = Pen(surface, scale)
    px, gap = pen.px, pen.px(10)
    page = surface.get_rect().inflate(-px(28), 0)
    header = Rect(page.left, 0, page.width, px(52))
    footer = Rect(page.left, page.bottom - px(34), page.width, px(30))
    timeline = Rect(page.left + px(6), footer.top - px(16), page.width - px(12), px(16))
    bottom = timeline.top - px(4) if keys else page.bottom - px(14)
    body = Rect(page.left, header.bottom, page.width, bottom - header.bottom)
    within_reach = Rect(0, 0, 0, 0)
    if thinking:
        column = max(px(302), round(body.width * 0.23))
        second = Rect(body.right - column, body.top, column, body.height)
        first = second.move(-column - gap, 0)
        width, (rows, columns) = first.left - gap - body.left, maze.board.shape
        height = min(body.height - px(118), width * rows // columns + px(12))
        maze_area = Rect(*body.topleft, width, max(height, body.height // 2))
        chat = Rect(body.left, maze_area.bottom + gap, width, body.bottom - maze_area.bottom - gap)
    else:
        first = Rect(body.right - px(400), body.top, px(400), px(HEAD))
        second = last = first.move(0, first.height + gap)
        if reach:
            within_reach = last = second.move(0, first.height + gap)
        maze_area = Rect(*body.topleft, first.left - gap - body.left, body.height)
        chat = Rect(first.left, last.bottom + gap, first.width, body.bottom - last.bottom - gap)
    for panel in filter(None, (maze_area, first, second, within_reach, chat)):
        pygame.draw.rect(surface, PAPER, panel, border_radius=px(8))
        pygame.draw.rect(surface, RULE, panel, 1, border_radius=px(8))
    return Layout(
        scale, header, maze_area, (first, second), within_reach, chat, timeline, footer
    ), surface


def _header(pen: Pen, room: Rect, scene: Scene, controls: Controls) -> None:
    px, middle = pen.px, room.centery + pen.px(1)
    right = pen.text(f"Turn {scene.turn}", 18, INK, True, midright=(room.right, middle)).left
    right = min(right, room.right - px(96)) - px(12)
    if scene.outcome and scene.phase == 1:
        fill = palette.GREEN if scene.outcome.startswith("Won") else palette.WALL
        right = pen.pill(scene.outcome, 14, PAPER, fill, midright=(right, middle)).left - px(12)
    right = pen.text(controls.state, 13, MUTED, midright=(right, middle)).left - px(12)
    left = pen.text(scene.title, 21, INK, True, midleft=(room.left + px(2), middle)).right + px(14)
    pen.text(scene.subtitle, 13, MUTED, False, right - left, midleft=(left, middle + px(3)))


def _within_reach(pen: Pen, panel: Rect, scene: Scene, controls: Controls) -> dict[str, Rect]:
    names, inner = controls.within_reach, panel.inflate(-pen.px(24), 0)
    label = "On this square" if names else "No cards on this square"
    free = inner.right - pen.text(label, 13, MUTED, midleft=inner.midleft).right - pen.px(12)
    step = min(pen.px(36), free // max(len(names), 1))
    start = (inner.right - len(names) * step + pen.px(4), inner.centery)
    return draw_cards(pen, start, step, names, len(names), scene, controls.selected)


def _timeline(pen: Pen, room: Rect, scene: Scene, controls: Controls) -> None:
    """A bar for the whole game, with a tick for each message: seat 0's above, seat 1's below."""
    px, step = pen.px, room.width / controls.turns
    bar = Rect(room.left, room.centery - px(2), room.width, px(4))
    done = round(max(scene.turn - 1 + scene.phase, 0) * step)
    pen.surface.fill(RULE, bar)
    pen.surface.fill(MUTED, (*bar.topleft, done, bar.height))
    pen.put(_ticks((bar.width, px(14)), controls.turns, controls.spoken), center=bar.center)
    pen.box(
        Rect(0, 0, px(12), px(12)).move_to(center=(bar.left + done, bar.centery)), INK, radius=6
    )


@functools.lru_cache(2)
def _ticks(size: tuple[int, int], turns: int, spoken: tuple[Line, ...]) -> Surface:
    picture, (width, height) = Surface(size, pygame.SRCALPHA), size
    tick = Rect(0, 0, max(height // 5, 1), height * 5 // 14)
    for seat, turn, *_ in spoken:
        left, top = (width - tick.width) * turn // turns, seat * (height - tick.height)
        picture.fill(SEATS[seat], tick.move(left, top))
    return picture


def _keys(pen: Pen, room: Rect, controls: Controls) -> None:
    left = room.left
    for key, effect in controls.keys:
        name = lettering(key, pen.px(11), INK, True)
        cap = Rect(left, 0, name.width + pen.px(12), pen.px(20)).move_to(centery=room.centery)
        pen.box(cap, PAPER, palette.FAINT_WALL, 4)
        pen.put(name, center=cap.center)
        after = (cap.right + pen.px(6), room.centery)
        left = pen.text(effect, 12, MUTED, midleft=after).right + pen.px(16)


def _banner(pen: Pen, maze: Rect, text: str, players: list[Rect]) -> None:
    """Write a notice across the maze, where it hides the fewest players."""
    px = pen.px
    rows = [lettering(row, px(15), PAPER) for row in wrapped(text, px(15), maze.width - px(100))]
    area = Rect(0, 0, max(row.width for row in rows) + px(40), len(rows) * px(21) + px(24))
    spots = (area.move_to(**{at: getattr(maze, at)}) for at in ("center", "midbottom", "midtop"))
    area = min(spots, key=lambda spot: len(spot.collidelistall(players)))
    pen.box(area, INK)
    for index, row in enumerate(rows):
        pen.put(row, midtop=(area.centerx, area.top + px(13) + index * px(21)))
