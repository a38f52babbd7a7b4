"""The game as a Gymnasium environment."""

from cardsbot.envs.single import CardsEnv

__all__ = ["CardsEnv"]
