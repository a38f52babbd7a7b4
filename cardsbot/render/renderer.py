"""What the environments draw with."""

import sys
from typing import Any

import numpy as np
import pygame

from cardsbot.base.errors import one_of
from cardsbot.game import Record
from cardsbot.render.display import has_display, open_window
from cardsbot.render.narrator import Narrator
from cardsbot.render.painter import paint

MODES = ("human", "rgb_array")
FPS = 8


class Renderer:
    """Draws the latest turn of a game, as a spectator sees it. A copy opens its own window.

    Args:
        mode: "rgb_array" returns pixels, and needs no display. "human" shows them in a window.
        size: The width and the height.
        fps: The most frames a second that a window shows.
    """

    def __init__(
        self, mode: str = "rgb_array", size: tuple[int, int] = (960, 544), fps: float = FPS
    ) -> None:
        self.mode, self.size, self.fps = one_of("render mode", mode, MODES), size, fps
        self._told: tuple[Record, Narrator] | None = None
        self._canvas: pygame.Surface | None = None
        self._window: pygame.Window | None = None
        self._clock, self._unseen = pygame.Clock(), False

    def __reduce__(self) -> tuple[Any, ...]:
        return Renderer, (self.mode, self.size, self.fps)

    def render(self, record: Record) -> np.ndarray | None:
        """Return a new array of rows, columns and RGB; or show the frame, and return None."""
        story = self._narrator(record).follow(record)
        scene = story.scene(story.turns)
        if self.mode == "rgb_array":
            self._canvas = self._canvas or pygame.Surface(self.size)
            paint(self._canvas, scene)
            return pixels(self._canvas)
        if window := self._open():
            paint(window.get_surface(), scene)
            window.flip()
            self._clock.tick(self.fps)
        return None

    def close(self) -> None:
        """Close the window, if there is one. pygame itself is left running."""
        if self._window and pygame.display.get_init():
            self._window.destroy()
        self._window = None

    def _narrator(self, record: Record) -> Narrator:
        """The last frame's narrator, if this is the same game further on."""
        last, narrator = self._told or (record, None)
        turns = len(last.actions)
        if not (
            narrator
            and (last.game, last.deal, last.noise_key)
            == (record.game, record.deal, record.noise_key)
            and last.actions == record.actions[:turns]
            and last.texts.items() <= record.texts.items()
        ):
            narrator = record.game.definition.load("narrator")(record.game, record.game.task)
        self._told = record, narrator
        return narrator

    def _open(self) -> pygame.Window | None:
        """The window, unless there is no display or the user has closed it."""
        if not (self._unseen or (self._window and pygame.display.get_init())):
            if has_display():
                self._window = open_window(self.size)
            else:  # Not an error, since Gymnasium's checker tries this mode on servers too.
                print("cardsbot: there is no display; use rgb_array to get frames", file=sys.stderr)
                self._unseen = True
        for event in pygame.event.get(pygame.WINDOWCLOSE) if self._window else ():
            if event.window is self._window:
                self._unseen = True
                self.close()
            else:
                pygame.event.post(event)
        return self._window


def pixels(surface: pygame.Surface) -> np.ndarray:
    """A copy of a surface, as rows, columns and RGB."""
    array = np.empty((surface.height, surface.width, 3), np.uint8)
    pygame.image.frombuffer(array.data, surface.size, "RGB").blit(surface)
    return array
