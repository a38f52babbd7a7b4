"""Batches of games, and their results."""

from cardsbot.sims.batch import Batch, run_batch
from cardsbot.sims.frames import measure_maxims, simulate, summarise
from cardsbot.sims.one_mind import one_mind_moves

__all__ = ["Batch", "measure_maxims", "one_mind_moves", "run_batch", "simulate", "summarise"]
