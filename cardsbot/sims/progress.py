"""A long run's progress: a bar on a terminal, and elsewhere a line now and then."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

from cardsbot.agents.llm.calls import current_scope
from cardsbot.base.progress import progress_bar

_FIRST_LINE, _LONGEST_GAP = 3.0, 60.0


class Progress:
    """Counts games towards a total, some of which an earlier run may have played.

    Args:
        total: The games in all.
        done: Those that are finished already.
    """

    def __init__(self, total: int, done: int = 0) -> None:
        self._total, self._done, self._played = total, done, 0
        self._seconds, self._line_at = 0.0, _FIRST_LINE

    @contextmanager
    def showing(self, title: str) -> Iterator[Callable[[int], None]]:
        """Yield a function that takes a number of games just finished. Calls are shown too."""
        began: float | None = None
        log, lock = current_scope().log, threading.Lock()

        def advance(games: int = 0) -> None:
            with lock:
                count(games)

        def count(games: int) -> None:
            nonlocal began
            self._done += games
            if began is None:  # The first games wait for compiling and for workers to start.
                began = monotonic() - self._seconds
            else:
                self._played, self._seconds = self._played + games, monotonic() - began
            note = f"{self._done:,} of {self._total:,} games"
            if log is not None and log.made:
                note += f", {log}"
            if self._seconds >= _FIRST_LINE and self._played:
                left = (self._total - self._done) * self._seconds / self._played
                note += f", about {timedelta(seconds=round(left))} left"
            show(self._done / self._total, note)
            if self._seconds >= self._line_at and not sys.stderr.isatty():
                self._line_at = self._seconds + min(self._seconds, _LONGEST_GAP)
                print(f"{title}: {note}", file=sys.stderr, flush=True)

        with progress_bar(title, announce=False) as show:
            if log is not None:
                log.on_call = advance
            try:
                yield advance
            finally:
                if log is not None:
                    log.on_call = None
