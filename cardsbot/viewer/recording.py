"""Pictures and animations of a game, which need no display."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pygame
from PIL import GifImagePlugin, Image, PngImagePlugin

from cardsbot.base.errors import InputError
from cardsbot.base.files import check_is_file, check_writable, writing
from cardsbot.base.progress import progress_bar
from cardsbot.render import palette
from cardsbot.render.painter import SIZE, paint
from cardsbot.render.renderer import pixels
from cardsbot.render.scene import Scene
from cardsbot.render.story import Story, View
from cardsbot.viewer.screen import seconds
from cardsbot.viewer.session import Session, Show

MAX_TURNS = 10_000
_MARK = "cardsbot watch"
"""A picture with this comment can be made again, and so may be replaced."""
_CLEAR = 255
_FRAME, _SHORTEST, _ENDING = 0.08, 0.04, 3.0


def check_target(path: Path, force: bool) -> None:
    """Refuse a file now that could not, or should not, be written later."""
    if path.suffix.lower() not in (".gif", ".png"):
        raise InputError(f"{path}: a recording's name must end in .gif or .png")
    check_is_file(path)
    check_writable(path.parent, path)
    if os.path.exists(path) and path.stat().st_size and not force:  # noqa: PTH110
        with suppress(OSError, Image.DecompressionBombError), Image.open(path) as picture:
            if picture.info.get("comment") in (_MARK, _MARK.encode()):
                return
        raise InputError(f"{path}: exists, and is no recording; name another file, or add --force")


def record(
    show: Show,
    path: Path,
    size: tuple[int, int] | None = None,
    view: View = None,
    speed: float = 1,
    turn: int | None = None,
) -> None:
    """Write a PNG of a turn, by default the last; or a GIF from a turn, by default the first."""
    story, still = show.story, path.suffix.lower() == ".png"
    while not story.over and not (still and turn is not None and story.turns >= turn):
        if story.turns >= MAX_TURNS:
            raise InputError(f"a recording holds up to {MAX_TURNS:,} turns; give --max-moves")
        show.advance()
    if turn is not None and turn > story.turns:
        missing = f"there is no turn {turn}; this game ends at turn {story.turns}"
        if not isinstance(show, Session) or turn > show.game.max_turns:
            raise InputError(missing)
        print(f"cardsbot: {missing}, which is shown instead", file=sys.stderr)
        turn = story.turns
    canvas = pygame.Surface(size or SIZE)
    with writing(path) as file:
        if still:
            note = PngImagePlugin.PngInfo()
            note.add_text("comment", _MARK)
            _picture(canvas, story.scene(story.turns, view)).save(file, "PNG", pnginfo=note)
        else:
            _write_gif(file, canvas, story, view, list(_frames(story, turn or 0, view, speed)))


def _picture(canvas: pygame.Surface, scene: Scene) -> Image.Image:
    paint(canvas, scene)
    return Image.fromarray(pixels(canvas))


def _frames(
    story: Story, first: int, view: View, speed: float
) -> Iterator[tuple[int, float, float]]:
    """The turn, the phase and the seconds of each frame. Those too short to play are left out."""
    owed = 0.0
    for turn in range(first, story.turns + 1):
        moving, staying = (part / speed for part in seconds(story, turn, view))
        count = max(int(moving / _FRAME), 1) if turn > first else 1
        for step in range(1, count + 1):
            owed += moving / count
            if step == count:
                owed += _ENDING if turn == story.turns else staying
            if owed >= _SHORTEST:
                yield turn, step / count, owed
                owed = 0.0


def _colours(canvas: pygame.Surface, scenes: list[Scene]) -> Image.Image:
    """One palette for all the frames: the heat maps' ramps, and what some frames use most."""
    samples = np.vstack([np.asarray(_picture(canvas, scene))[::2, ::2] for scene in scenes])
    common = Image.fromarray(samples).quantize(160, Image.Quantize.MAXCOVERAGE).getpalette() or []
    exact = np.array(
        [palette.PAGE, palette.PAPER, palette.INK, palette.WALL, palette.GOLD, *palette.SEATS]
    )
    others = np.vstack(
        [
            *palette.RAMPS[:, (np.linspace(0.2, 1, 44) ** 2.2 * 255).astype(int)],
            np.reshape(common, (-1, 3)),
        ]
    )
    # Pillow matches colours roughly, and would take one that is nearly white for white.
    others = others[np.abs(others[:, None] - exact).max(axis=2).min(axis=1) > 6]
    table = Image.new("P", (1, 1))
    table.putpalette(np.resize(np.vstack([exact, others]), (_CLEAR, 3)).ravel().tolist())
    return table


def _write_gif(
    file: BinaryIO,
    canvas: pygame.Surface,
    story: Story,
    view: View,
    frames: list[tuple[int, float, float]],
) -> None:
    """Write each frame as it is drawn, and only where it differs from the last."""
    some = np.unique(np.linspace(0, story.turns, 8, dtype=int)).tolist()
    table, last = _colours(canvas, [story.scene(turn, view) for turn in some]), None
    with progress_bar("Recording", announce=False) as show:
        for index, (turn, phase, length) in enumerate(frames):
            picture = _picture(canvas, story.scene(turn, view, phase))
            picture = picture.quantize(palette=table, dither=Image.Dither.NONE)
            now = np.asarray(picture)
            if last is None:
                header, _ = GifImagePlugin.getheader(picture, info={"loop": 0, "comment": _MARK})
                file.writelines(header)
            else:
                picture = Image.fromarray(np.where(now == last, np.uint8(_CLEAR), now))
            options = {"duration": round(length * 100) * 10, "transparency": _CLEAR, "disposal": 1}
            file.writelines(GifImagePlugin.getdata(picture, (0, 0), **options))
            last = now
            show(index / len(frames))
    file.write(b";")
