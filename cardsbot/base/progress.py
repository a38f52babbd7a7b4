"""Progress on standard error: a bar on a terminal, and at most one line elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(title: str, announce: bool = True) -> Iterator[Callable[..., None]]:
    """Yield a function that takes the share done, and a note to show beside it.

    Args:
        title: What is being done.
        announce: Whether to print the title when standard error is not a terminal.
    """
    if not sys.stderr.isatty():
        if announce:
            print(f"{title} ...", file=sys.stderr)
        yield lambda share, note="": None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None, note="")
        yield lambda share, note="": bar.update(task, total=1, completed=share, note=note)
