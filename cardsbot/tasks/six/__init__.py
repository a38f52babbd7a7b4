"""The six-card task: its deck, its actions and its rules."""

from cardsbot.tasks.six.cards import CARDS, RUNS, SUITS
from cardsbot.tasks.six.game import SixGame
from cardsbot.tasks.six.messages import SixMessage

__all__ = ["CARDS", "RUNS", "SUITS", "SixGame", "SixMessage"]
