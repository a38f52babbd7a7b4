"""The Cards game: boards, places, meanings and rules."""

from cardsbot.game.board import Board, load_board, parse_board
from cardsbot.game.deals import Deal
from cardsbot.game.episode import Episode, Observation
from cardsbot.game.game import Game, Message, make_game
from cardsbot.game.meanings import Meanings, load_meanings

__all__ = [
    "Board",
    "Deal",
    "Episode",
    "Game",
    "Meanings",
    "Message",
    "Observation",
    "load_board",
    "load_meanings",
    "make_game",
    "parse_board",
]
