"""The window and its input: watching games, playing them, and recording them."""

from typing import TYPE_CHECKING

import cardsbot.render  # noqa: F401  (It keeps pygame quiet, so it has to come first.)
from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.viewer.commands import pairing, play, watch
    from cardsbot.viewer.stored import replays, transcripts

__all__ = ["pairing", "play", "replays", "transcripts", "watch"]
__getattr__ = lazy_names(
    __name__,
    dict.fromkeys(("pairing", "play", "watch"), "commands")
    | dict.fromkeys(("replays", "transcripts"), "stored"),
)
