"""A bot's tables: from memory, else from the user's cache, else worked out now."""

import functools
import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import scipy

from cardsbot.agents.params import Params
from cardsbot.base import cache, jit
from cardsbot.base.fingerprint import fingerprint
from cardsbot.game import Game

_KEPT = 8
_LIBRARIES = np.__version__, scipy.__version__
_in_memory: dict[str, Any] = {}
_lent: list[dict[str, Any]] = []
_first_fingerprint = functools.lru_cache(64)(fingerprint)


def tables(game: Game, params: Params, kind: type, make: Callable[..., Any], *inputs: Any) -> Any:
    """Return `make(game, params, *inputs)`, computing it only once.

    It is kept under the game's fingerprint, the parameters, the values of the inputs, and the
    loaded code of `make`, of the game and of all that they call.

    Args:
        game: The game.
        params: The bot's parameters.
        kind: The class of the result, a named tuple of arrays.
        make: The function that computes it.
        inputs: Whatever else it depends on, such as what a user's methods returned.
    """
    code: tuple[Any, ...] = make, kind, type(game), type(params)
    data = game.fingerprint, params, fingerprint(*inputs)
    name = cache.digest(_first_fingerprint(*code), *data)
    found = _in_memory.pop(name, None) or (_lent[-1].get(name) if _lent else None)
    if found is None:
        entry = f"policies/{params.name}-{cache.digest(fingerprint(*code), *data, _LIBRARIES)}"
        found = _load(entry, kind) or _keep(entry, make(game, params, *inputs))
    if _lent:
        _lent[-1][name] = found
    _in_memory[name] = found
    if len(_in_memory) > _KEPT:
        del _in_memory[next(iter(_in_memory))]
    return found


@contextmanager
def lending(given: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Let bots use tables from another process. Yield those, and all others that they ask for."""
    _lent.append(dict(given))
    try:
        yield _lent[-1]
    finally:
        _lent.pop()


def _load(name: str, kind: type) -> Any:
    content = cache.load(name)
    return None if content is None else kind(**np.load(io.BytesIO(content)))


def _keep(name: str, made: Any) -> Any:
    if jit.is_current():
        content = io.BytesIO()
        np.savez(content, **made._asdict())
        cache.store(name, content.getvalue())
    return made
