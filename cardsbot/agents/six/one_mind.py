"""Moved."""

from cardsbot.agents.six.yardsticks import play_with_one_mind

__all__ = ["play_with_one_mind"]
