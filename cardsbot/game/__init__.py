"""The Cards game: boards, places, meanings and rules."""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.game.board import Board as Board
    from cardsbot.game.board import load_board as load_board
    from cardsbot.game.board import parse_board as parse_board
    from cardsbot.game.episode import Episode as Episode
    from cardsbot.game.game import Game as Game
    from cardsbot.game.insight import Insight as Insight
    from cardsbot.game.meanings import Meanings as Meanings
    from cardsbot.game.meanings import load_meanings as load_meanings
    from cardsbot.game.observations import Observation as Observation
    from cardsbot.game.record import Record as Record
    from cardsbot.game.tasks import make_game as make_game

_MODULES = {
    "Board": "board",
    "Episode": "episode",
    "Game": "game",
    "Insight": "insight",
    "Meanings": "meanings",
    "Observation": "observations",
    "Record": "record",
    "load_board": "board",
    "load_meanings": "meanings",
    "make_game": "tasks",
    "parse_board": "board",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
