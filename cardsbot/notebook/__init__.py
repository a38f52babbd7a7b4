"""What a notebook shows: pictures and tables of objects, and games that one can step through.

Boards, games, records, matches, beliefs and policies display by themselves, through the `_html`
functions here. Call `watch` to see what agents believe as they play, or `Playback.save` for a page.
"""

from cardsbot.notebook.playback import Playback, match_html, record_html, replay, watch
from cardsbot.notebook.summaries import (
    board_html,
    filter_html,
    game_html,
    insight_html,
    policy_html,
)

__all__ = [
    "Playback",
    "board_html",
    "filter_html",
    "game_html",
    "insight_html",
    "match_html",
    "policy_html",
    "record_html",
    "replay",
    "watch",
]
