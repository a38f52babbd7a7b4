"""Compiling with Numba, into the user's cache.

`cache=True` will not do: it misses edits to a callee in another file, raises where no folder is
writable, and runs whatever a damaged file holds.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize

from cardsbot.base import cache

Function = TypeVar("Function", bound=Callable[..., Any])


class _CheckedCache(caching.NullCache):
    """Keeps what Numba would cache, in Numba's own form, as entries of our checked cache."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = f"{function.__module__}.{function.__qualname__}"

    def _entry(self, signature: Any, codegen: Any) -> str:
        build = cache.digest(cache.source_digest(), numba.__version__, sys.version)
        variant = cache.digest(str(signature), codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        return f"code/{build}/{self._function}-{variant[:16]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        content = cache.load(self._entry(signature, context.codegen()))
        if content is None:
            return None
        return compiler.CompileResult._rebuild(context, *serialize.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        cache.store(self._entry(signature, result.codegen), serialize.dumps(result._reduce()))


_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use. It releases the interpreter's lock.

    Kernels cannot allocate: they fill their caller's arrays. That spares them reference counts,
    and much of the time to compile and load. Arithmetic is never reordered, so that results do
    not depend on the processor.
    """
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    compiled._cache = _CheckedCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, as part of them."""
    return cast(Function, numba.extending.register_jitable(**_OPTIONS)(function))
