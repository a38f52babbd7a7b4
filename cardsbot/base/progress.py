"""Progress on standard error: a bar on a terminal, and in a log a line now and then."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import timedelta
from time import monotonic

Show = Callable[..., None]
"""Takes the share done, from 0 to 1, and perhaps a note to show beside it."""

FIRST_LINE, LONGEST_GAP = 3.0, 60.0
"""In seconds. The gaps between a log's lines double, from the first up to the longest."""
_FEWEST_REPORTS, _MOST_REPORTS = 8, 2000
"""On which an estimate of the time left rests."""
_silent = False
relay: ContextVar[Callable[[str, float], None] | None] = ContextVar("relay", default=None)
"""If a thread sets this, its `progress_bar` shows nothing, and passes on the title and share."""


@contextmanager
def silenced(silent: bool = True) -> Iterator[None]:
    """Show no progress within the block, in any thread."""
    global _silent
    before, _silent = _silent, silent
    try:
        yield
    finally:
        _silent = before


class Meter:
    """Times a job, which may have several titled parts, and estimates the time left."""

    def __init__(self) -> None:
        self._seconds, self._line_at = 0.0, FIRST_LINE
        self._reports = deque[tuple[float, float]](maxlen=_MOST_REPORTS)

    def _time_left(self) -> str:
        """Go by the pace of the later half of the reports: the first ones wait for compiling."""
        if self._seconds < FIRST_LINE or len(self._reports) < _FEWEST_REPORTS:
            return ""
        (then, before), (now, share) = self._reports[len(self._reports) // 2], self._reports[-1]
        if share <= before:
            return ""
        left = max(1 - share, 0) * (now - then) / (share - before)
        return f", about {timedelta(seconds=round(min(left, 1e9)))} left"

    @contextmanager
    def showing(self, title: str, announce: bool = False) -> Iterator[Show]:
        """Yield a function that shows the share done of the whole job.

        Args:
            title: What is being done.
            announce: Whether a log gets the title at once, as a wait that nobody asked for should.
        """
        last: float | None = None

        def show(share: float, note: str = "") -> None:
            nonlocal last
            now = monotonic()
            self._seconds += 0 if last is None else now - last
            last = now
            self._reports.append((self._seconds, share))
            display(share, (note or f"{share:.0%}") + self._time_left())

        def log(share: float, note: str) -> None:
            if self._seconds >= self._line_at:
                self._line_at = self._seconds + min(self._seconds, LONGEST_GAP)
                print(f"{title}: {note}", file=sys.stderr, flush=True)

        if _silent:
            yield lambda share, note="": None
        elif sys.stderr.isatty():
            with _bar(title) as display:
                yield show
        else:
            if announce:
                print(f"{title} ...", file=sys.stderr)
            display = log
            yield show


def progress_bar(title: str, announce: bool = True) -> AbstractContextManager[Show]:
    """Show the progress of a job of one part. See `Meter.showing`."""
    if report := relay.get():
        report(title, 0.0)
        return nullcontext(lambda share, note="": report(title, share))
    return Meter().showing(title, announce)


@contextmanager
def _bar(title: str) -> Iterator[Show]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None, note="")
        yield lambda share, note: bar.update(task, total=1, completed=share, note=note)
