"""Solved policies: from memory, else from the user's cache, else solved now."""

import io

import numpy as np

from cardsbot.agents.follower import Solved, no_decisions
from cardsbot.agents.recipes import ListenerRecipe
from cardsbot.base import cache
from cardsbot.game import Game

_KEPT = 8
_in_memory: dict[str, tuple[Solved, np.ndarray]] = {}


def solved(game: Game, recipe: ListenerRecipe) -> tuple[Solved, np.ndarray]:
    """Return a bot's tables, and the decisions that all its copies have made so far."""
    key = cache.digest(cache.source_digest(), game.fingerprint, recipe)
    name = f"policies/{recipe.name}-{key}"
    found = _in_memory.pop(name, None) or (
        _load(name) or _solve(name, game, recipe),
        no_decisions(),
    )
    _in_memory[name] = found
    if len(_in_memory) > _KEPT:
        del _in_memory[next(iter(_in_memory))]
    return found


def _load(name: str) -> Solved | None:
    content = cache.load(name)
    return None if content is None else Solved(**np.load(io.BytesIO(content)))


def _solve(name: str, game: Game, recipe: ListenerRecipe) -> Solved:
    from cardsbot.agents.solving import solve_bot

    tables, content = solve_bot(game, recipe), io.BytesIO()
    np.savez(content, **tables._asdict())
    cache.store(name, content.getvalue())
    return tables
