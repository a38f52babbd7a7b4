"""Moved."""

from cardsbot.agents.six.yardsticks import FixedRun, Porter

__all__ = ["FixedRun", "Porter"]
