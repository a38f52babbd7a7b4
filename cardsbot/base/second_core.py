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

import numba

from cardsbot.base import cache


@dataclass
class _Share:
    functions: tuple[object, ...]
    process: "subprocess.Popen[bytes] | None" = None


_shares: dict[Callable[[], object], _Share] = {}


def share(toy_problem: Callable[[], object], *functions: object) -> None:
    """Leave some kernels or cached helpers to a second process.

    It starts only if some other kernel turns out not to be in the cache, and at most once.

    Args:
        toy_problem: A module's function, which has them compiled.
        functions: The kernels and helpers; by default all those of that module.
    """
    _shares.setdefault(toy_problem, _Share(functions))


def await_entry(function: Callable[..., object], entry: str) -> bytes | None:
    """Return a function's missing cache entry once a second process has made it, or else None.

    This starts the processes whose share the function is not.
    """
    for toy_problem, own in list(_shares.items()):
        whole_module = not own.functions and function.__module__ == toy_problem.__module__
        is_shared = whole_module or function in own.functions
        if not is_shared:
            own.process = own.process or _start(toy_problem)
        while is_shared and own.process and own.process.poll() is None:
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
