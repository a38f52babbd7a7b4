"""Batches of games, and their results."""

from cardsbot.sims.batch import Batch, run_batch
from cardsbot.sims.frames import simulate, summarise

__all__ = ["Batch", "run_batch", "simulate", "summarise"]
