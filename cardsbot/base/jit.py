"""Compiling with Numba: kernels, their helpers, and helpers chosen by the type of an argument.

Machine code goes to the user's cache, under a fingerprint of the code that it was built from.
`NUMBA_DISABLE_JIT=1` runs everything as plain Python, for debugging.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types

from cardsbot.base.compiler import Compiler
from cardsbot.base.fingerprint import VERSIONS
from cardsbot.base.machine_code import MachineCodeCache
from cardsbot.base.machine_code import is_current as is_current

Function = TypeVar("Function", bound=Callable[..., Any])

as_int = cast(Callable[[Any], int], np.int64)
"""Makes a kernel's unsigned, narrow or constant number a plain integer, which sums as one should
and does not have a helper compiled anew."""

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "forceinline": False,  # A helper would otherwise inherit this from its first caller.
    "no_cfunc_wrapper": True,
    "pipeline_class": Compiler,
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use. It releases the interpreter's lock.

    A kernel returns one bool, int or float at most, and cannot allocate: it fills its caller's
    arrays. That spares it reference counts, and much of the time to compile and load. Arithmetic
    is never reordered, so results do not depend on the width of the processor's vectors.
    """
    function = getattr(function, "py_func", function)
    return cached(cast(Function, numba.njit(function, nogil=True, **_OPTIONS)))


def helper(function: Function) -> Function:
    """Compile a function that only kernels may call, as part of them. `kernel` takes one too."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


def cached(compiled: Function) -> Function:
    """Keep a large helper in the cache by itself, for other kernels and for `second_core`."""
    if not numba.config.DISABLE_JIT:
        cast(Any, compiled)._cache = MachineCodeCache(compiled)
    return compiled


def by_type(function: Function) -> Function:
    """Declare a helper that each kind of named tuple, as first argument, has its own code for.

    The choice is made when compiling, so a kernel holds only the code for the kinds it is given.
    """
    versions: dict[type, Any] = {}

    @functools.wraps(function)
    def choose(first: Any, *_: Any) -> Any:
        return versions[first.instance_class]

    @functools.wraps(function)
    def interpret(first: Any, *others: Any) -> Any:
        return versions[type(first)](first, *others)

    declared = interpret if numba.config.DISABLE_JIT else function
    VERSIONS[declared] = versions
    # A bot's turn can be shorter than passing it its state would be.
    options = _OPTIONS | {"forceinline": True}
    numba.extending.overload(declared, jit_options=options, strict=False)(choose)
    return cast(Function, declared)


def implements(declared: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """Give a `by_type` helper its code for one kind of named tuple.

    Args:
        declared: The helper.
        kind: The class of its first argument.

    Returns:
        A decorator for a plain function with the helper's arguments.
    """

    def register(function: Function) -> Function:
        VERSIONS[declared][kind] = function
        return function

    return register


class Bound(functools.partial):
    """A kernel with its first arguments fixed, which then takes a count of plain integers.

    Numba otherwise works out the types of all the arguments on each call, which for a bot takes
    several times as long as a turn. It cannot be copied, as a copy would use the same arrays.

    Args:
        compiled: The kernel.
        fixed: Its first arguments.
        numbers: How many integers follow them on each call.
    """

    def __new__(cls, compiled: Any, *fixed: Any, numbers: int = 0) -> "Bound":
        if not numba.config.DISABLE_JIT:
            compiled = compiled.compile((*map(numba.typeof, fixed), *[types.int64] * numbers))
        return super().__new__(cls, compiled, *fixed)

    def __reduce__(self) -> Any:
        raise TypeError("a bound kernel cannot be copied; bind it again")
