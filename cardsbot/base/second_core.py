"""Compiling some functions in a second process, while this one compiles the others.

Numba compiles one function at a time, and learns a function's types only when it is called. So the
second process calls its share on a toy problem, which leaves their code in the cache. If it fails,
they are compiled here as usual.
"""

import atexit
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from types import ModuleType

import numba

from cardsbot.base import cache


@dataclass
class _Share:
    modules: tuple[str, ...]
    process: "subprocess.Popen[bytes] | None" = None


_shares: dict[Callable[[], object], _Share] = {}


def share(toy_problem: Callable[[], object], *modules: ModuleType) -> None:
    """Leave the cached functions of some modules to a second process.

    It starts only if some other kernel turns out not to be in the cache, and at most once.

    Args:
        toy_problem: A module's function, which has them compiled.
        modules: The modules; by default that of `toy_problem`.
    """
    names = tuple(module.__name__ for module in modules)
    _shares.setdefault(toy_problem, _Share(names or (toy_problem.__module__,)))


def await_entry(module: str, entry: str) -> bytes | None:
    """Return a missing cache entry once a second process has made it, or None if none will.

    This starts the processes for other modules than the entry's.
    """
    for toy_problem, own in list(_shares.items()):
        if module not in own.modules:
            own.process = own.process or _start(toy_problem)
        while module in own.modules and own.process and own.process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                own.process.wait(0.02)
            if content := cache.load(entry):
                return content
    return cache.load(entry)


def _start(function: Callable[[], object]) -> "subprocess.Popen[bytes] | None":
    if not cache.folder() or numba.config.NUMBA_NUM_THREADS < 2:
        return None
    script = f"import {function.__module__} as module; module.{function.__name__}()"
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-Pc", script],
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
            | {"NUMBA_NUM_THREADS": "1"},  # So it starts no third.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        atexit.register(process.wait)
        atexit.register(process.kill)
        return process
    return None
