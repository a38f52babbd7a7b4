"""A bot's tables: from memory, else from the user's cache, else worked out now."""

import functools
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, NoReturn

import numba
import numpy as np
import scipy

from cardsbot.agents.params import Params
from cardsbot.base import cache, jit, progress
from cardsbot.base.fingerprint import fingerprint
from cardsbot.game import Game

_KEPT = 8
_SWITCH_SECONDS = 1e-4
_LIBRARIES = np.__version__, scipy.__version__
_in_memory: dict[str, Any] = {}
_lent: list[dict[str, Any]] = []
_early: dict[str, "_Early"] = {}
_asking_early: ContextVar["_Early | None"] = ContextVar("asking_early", default=None)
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
        if early := _early.pop(entry, None):
            found = early.result()
        elif (found := _load(entry, kind)) is None:
            if (early := _asking_early.get()) is not None:
                early.start(entry, lambda: _keep(entry, make(game, params, *inputs)))
            found = _keep(entry, make(game, params, *inputs))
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


@contextmanager
def preparing(ask: Callable[[], object]) -> Iterator[None]:
    """Work out a bot's tables on a second thread, while the block goes on to need others first.

    With one core it does nothing, since that would only take more memory.

    Args:
        ask: A call that needs the tables. It is cut short at the first that are not in the cache.
    """
    early = _Early()
    try:
        if numba.config.NUMBA_NUM_THREADS > 1:
            asking = copy_context()
            asking.run(_asking_early.set, early)
            with suppress(_Started):
                asking.run(ask)
        yield
    finally:
        early.cancel()


class _Started(Exception):
    """Ends a call that was made only to learn which tables it needs."""


class _Early:
    """Tables that a second thread is working out. Its progress shows once they are waited for."""

    def __init__(self) -> None:
        self._thread, self._entry = ThreadPoolExecutor(1), ""
        self._usual_switch = sys.getswitchinterval()
        self._title, self._share, self._cancelled = "Preparing a bot (first use only)", 0.0, False

    def start(self, entry: str, make: Callable[[], Any]) -> NoReturn:
        # A solver retakes the interpreter's lock after each kernel, and must not wait long.
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._thread.submit(progress.relay.set, self._report)
        self._entry, self._made, _early[entry] = entry, self._thread.submit(make), self
        raise _Started

    def result(self) -> Any:
        with progress.progress_bar(self._title) as show:
            while not wait([self._made], 0.1).done:
                show(self._share)
        return self._made.result()

    def cancel(self) -> None:
        self._cancelled = True
        _early.pop(self._entry, None)
        self._thread.shutdown()
        if self._entry:
            sys.setswitchinterval(self._usual_switch)

    def _report(self, title: str, share: float) -> None:
        if self._cancelled:
            raise KeyboardInterrupt
        self._title, self._share = title, share


def _load(name: str, kind: type) -> Any:
    content = cache.load(name)
    return None if content is None else kind(**np.load(io.BytesIO(content)))


def _keep(name: str, made: Any) -> Any:
    if jit.is_current():
        content = io.BytesIO()
        np.savez(content, **made._asdict())
        cache.store(name, content.getvalue())
    return made
