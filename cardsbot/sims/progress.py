"""A batch's progress, in games and in calls to a language model."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cardsbot.agents.llm.calls import current_scope
from cardsbot.base.progress import Meter


class Progress:
    """Counts games towards a total, some of which an earlier run may have played.

    Args:
        total: The games in all.
        done: Those that are finished already.
    """

    def __init__(self, total: int, done: int = 0) -> None:
        self._total, self._done, self._meter = total, done, Meter()

    @contextmanager
    def showing(self, title: str) -> Iterator[Callable[[int], None]]:
        """Yield a function that takes a number of games just finished. Calls are shown too."""
        log, lock = current_scope().log, threading.Lock()

        def advance(games: int = 0) -> None:
            with lock:
                self._done += games
                calls = f", {log}" if log is not None and log.made else ""
                show(self._done / self._total, f"{self._done:,} of {self._total:,} games{calls}")

        with self._meter.showing(title) as show:
            if log is not None:
                log.on_call = advance
            try:
                yield advance
            finally:
                if log is not None:
                    log.on_call = None
