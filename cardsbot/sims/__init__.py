"""Batches of games, and their results."""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.sims.baselines import one_mind_moves
    from cardsbot.sims.batch import Batch, run_batch
    from cardsbot.sims.frames import measure_maxims, simulate, summarise
    from cardsbot.sims.records import StoredGame, load_records, save_records
    from cardsbot.sims.results import load_game, load_results

__all__ = [
    "Batch",
    "StoredGame",
    "load_game",
    "load_records",
    "load_results",
    "measure_maxims",
    "one_mind_moves",
    "run_batch",
    "save_records",
    "simulate",
    "summarise",
]
__getattr__ = lazy_names(
    __name__,
    {
        **dict.fromkeys(["Batch", "run_batch"], "batch"),
        **dict.fromkeys(["measure_maxims", "simulate", "summarise"], "frames"),
        **dict.fromkeys(["StoredGame", "load_records", "save_records"], "records"),
        **dict.fromkeys(["load_game", "load_results"], "results"),
        "one_mind_moves": "baselines",
    },
)
