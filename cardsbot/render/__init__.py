"""Drawing a frame, off screen. `scene`, `story` and `narrator` need no pygame."""

import os
from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.render.renderer import Renderer

# Read when pygame is first imported. Its greeting would spoil a program's standard output.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

__all__ = ["Renderer"]
__getattr__ = lazy_names(__name__, {"Renderer": "renderer"})
