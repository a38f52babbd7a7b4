"""A player's panel: who it is, its hand, its beliefs and the values of its actions."""

import functools
from collections.abc import Sequence

import numpy as np
from pygame import Rect, Surface

from cardsbot.render import palette, sprites
from cardsbot.render.maze import Grid, walked
from cardsbot.render.palette import INK, MUTED, PAPER, RULE, SEATS, mix
from cardsbot.render.pen import Pen, wrapped
from cardsbot.render.scene import OPTIONS, Heat, Mind, Player, Scene

HEAD = 58
"""The height of a panel that shows no mind."""


def draw_seat(pen: Pen, panel: Rect, scene: Scene, seat: int, selected: str) -> dict[str, Rect]:
    """Draw a panel, and return where the cards of the hand lie."""
    player, px = scene.players[seat], pen.px
    inner, middle = panel.inflate(-px(24), 0), panel.top + px(HEAD / 2)
    left = pen.put(sprites.token(seat, px(34)), midleft=(inner.left, middle)).right + px(8)
    slots, step = scene.maze.hand_size if player.trail else 0, px(36)
    step = min(step, inner.width // (2 * slots or 1))
    first = inner.right - slots * step + px(4)
    crowded = scene.thinking and len(player.mind.maps) > 1
    note = player.mind.note if crowded and player.mind.note else player.note
    top_row, *rest = wrapped(note, px(12), first - left) or [""]
    base = middle - px(7) if rest else middle
    pen.text(player.name, 16, INK, True, first - left, bottomleft=(left, base + px(1)))
    for index, row in enumerate(filter(None, (top_row, " ".join(rest)))):
        pen.text(row, 12, MUTED, False, first - left, topleft=(left, base + px(3 + 14 * index)))
    hand = draw_cards(pen, (first, middle), step, player.hand, slots, scene, selected)
    if scene.thinking:
        top = panel.top + px(HEAD)
        _mind(pen, Rect(inner.left, top, inner.width, panel.bottom - top - px(8)), scene, seat)
    return hand


def draw_cards(
    pen: Pen,
    midleft: tuple[int, int],
    step: int,
    names: Sequence[str],
    slots: int,
    scene: Scene,
    selected: str,
) -> dict[str, Rect]:
    """Draw a row of cards, and then empty slots. Return where each card lies."""
    height, areas = pen.px(41), {}
    for index in range(slots):
        area = sprites.card("", height).get_rect(midleft=(midleft[0] + index * step, midleft[1]))
        if index >= len(names):
            pen.box(area, palette.PAGE, RULE, 5)
            continue
        if (name := names[index]) == selected:
            pen.box(area.inflate(pen.px(3) * 2, pen.px(3) * 2), INK, radius=7)
        areas[name] = pen.put(sprites.card(name, height, name in scene.wanted), center=area.center)
    return areas


def _mind(pen: Pen, room: Rect, scene: Scene, seat: int) -> None:
    player, px = scene.players[seat], pen.px
    mind = player.mind
    if not (mind.maps or mind.options or mind.note):
        why = "No beliefs to show" if player.trail else "Hidden in this view"
        pen.text(why, 13, MUTED, center=room.center)
        return
    rows, columns = scene.maze.board.shape
    caption, listing, legend = px(20), px(40 + 21 * OPTIONS), px(24)
    tallest = (room.height - listing - legend) // max(len(mind.maps), 2) - caption
    height = max(min(room.width // columns, tallest // rows), 1) * rows
    heard = any(
        line.heard and line.turn == scene.turn and line.seat != seat for line in scene.lines[-2:]
    )
    top = room.top
    for index, heat in enumerate(mind.maps):
        grid = Grid.within(Rect(room.left, top + caption, room.width, height), scene.maze)
        right = room.right
        if heard and heat.seat == seat and not scene.outcome:
            where = (right, top + px(8))
            right = pen.pill("heard", 10, PAPER, SEATS[1 - seat], midright=where).left
        pen.text(heat.caption, 12, INK, False, right - room.left, topleft=(room.left, top + px(1)))
        earlier = player.earlier.maps[index : index + 1]
        _heat_map(pen, grid, scene, heat, earlier[0] if earlier else heat)
        if heat.seat == seat:
            here = grid.centre(walked(player, scene.phase)[-1])
            pen.put(sprites.ring(px(19)), center=here)
        top = grid.area.bottom + px(4)
    if mind.maps:
        _legend(pen, Rect(room.left, top, room.width, legend), seat, len(mind.maps[0].chances))
    if len(mind.maps) < 2:
        top = room.top + caption + height + legend + px(12)
        _spare(pen, Rect(room.left, top, room.width, room.bottom - listing - top), scene, player)
    if mind.options:
        _options(pen, Rect(room.left, room.bottom - listing, room.width, listing), mind, seat)


def _spare(pen: Pen, room: Rect, scene: Scene, player: Player) -> None:
    """Where a second map would be: the cards that a player has found, and its note."""
    px, top = pen.px, room.top
    if scene.maze.hand_size:
        top = pen.text("The cards it has found", 12, INK, topleft=room.topleft).bottom + px(5)
        found = frozenset(player.hand).union(*player.piles.values())
        deck = sprites.deck(max(min(room.width // 13, px(24)), 6), found, scene.wanted)
        top = pen.put(deck, midtop=(room.centerx, top)).bottom + px(12)
    rows = wrapped(player.mind.note, px(14), room.width)[: max((room.bottom - top) // px(20), 1)]
    for index, row in enumerate(rows):
        pen.text(row, 14, INK, topleft=(room.left, top + px(20 * index)))


def _heat_map(pen: Pen, grid: Grid, scene: Scene, heat: Heat, earlier: Heat) -> None:
    now, before = (palette.levels(each.chances, len(each.chances)) for each in (heat, earlier))
    level = (before + (now - before) * scene.phase).round().astype(int)
    colours = np.vstack([palette.RAMPS[heat.seat, level], np.array([PAPER], np.uint8)])
    pen.surface.blit(
        sprites.tiled(colours[sprites.quarters(scene.maze)], grid.area.size), grid.area
    )
    pen.surface.blit(sprites.walls(scene.maze, "-b", grid.cell, MUTED, 0.3), grid.area)


@functools.lru_cache(8)
def _ramp(seat: int, size: tuple[int, int]) -> Surface:
    return sprites.tiled(palette.RAMPS[seat][None], size)


def _legend(pen: Pen, room: Rect, seat: int, places: int) -> None:
    bar = Rect(room.left + pen.px(6), room.top, room.width - pen.px(22), pen.px(5))
    pen.surface.blit(_ramp(seat, bar.size), bar)
    marks = {0: "0", 1 / places: "even", **({0.1: "10%"} if places > 30 else {}), 1: "100%"}
    for level, label in zip(
        palette.levels(np.array([*marks]), places), marks.values(), strict=True
    ):
        pen.text(label, 10, MUTED, midtop=(bar.left + bar.width * level / 255, bar.bottom + 1))


def _options(pen: Pen, room: Rect, mind: Mind, seat: int) -> None:
    px = pen.px
    pen.surface.fill(RULE, (*room.topleft, room.width, 1))
    title = pen.text("Its best actions", 12, INK, topleft=(room.left, room.top + px(7)))
    pen.text(mind.unit, 11, MUTED, False, room.width, topleft=title.bottomleft)
    for index, (name, value, chosen) in enumerate(mind.options):
        row = Rect(room.left, room.top + px(40 + 21 * index), room.width, px(20))
        if chosen:
            pen.box(row, mix(SEATS[seat], PAPER, 0.86), radius=5)
        figure = f"{value:#.4g}".rstrip(".").replace("-", "\N{MINUS SIGN}")
        right = pen.text(figure, 12, INK, chosen, midright=(row.right - px(6), row.centery)).left
        left = row.left + px(6)
        pen.text(name, 12, INK, chosen, (right - left) // 8 * 8, midleft=(left, row.centery))
