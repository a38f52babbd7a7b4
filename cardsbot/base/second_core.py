"""Compiling some kernels in a second process, while this one compiles the others.

Numba compiles one function at a time, and learns a kernel's types only when it is called. So the
second process calls the kernels on a toy problem, which leaves their machine code in the cache. If
it fails, they are compiled here as usual.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numba

from cardsbot.base import cache

_shares: dict[Callable[[], object], "subprocess.Popen[bytes] | None"] = {}
"""For each open `share`, its process once that has started."""


@contextmanager
def share(toy_problem: Callable[[], object]) -> Iterator[None]:
    """Within the block, leave the kernels of one module to a second process.

    It starts only when some other kernel turns out not to be in the cache.

    Args:
        toy_problem: A function of that module, which calls its kernels.
    """
    if toy_problem in _shares:  # Another thread is in such a block.
        yield
        return
    _shares[toy_problem] = None
    try:
        yield
    finally:
        if process := _shares.pop(toy_problem):
            process.kill()
            process.wait()


def wait_or_start(module: str) -> None:
    """Before a kernel of a module is compiled, wait for its process, or start the others'."""
    for toy_problem, process in list(_shares.items()):
        if toy_problem.__module__ != module:
            _shares[toy_problem] = process or _start(toy_problem)
        elif process:
            process.wait()


def _start(function: Callable[[], object]) -> "subprocess.Popen[bytes] | None":
    script = f"import {function.__module__} as module; module.{function.__name__}()"
    if cache.folder() and numba.config.NUMBA_DEFAULT_NUM_THREADS > 1:
        with suppress(OSError):
            return subprocess.Popen(
                [sys.executable, "-Pc", script],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
    return None
