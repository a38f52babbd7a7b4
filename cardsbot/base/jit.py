"""Compiling with Numba, into the user's cache.

`cache=True` will not do: it misses edits to a callee in another file, raises where no folder is
writable, and unpickles whatever a damaged file holds.
"""

import functools
import io
import itertools
import secrets
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types

from cardsbot.base import cache
from cardsbot.base.fingerprint import VERSIONS, fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

as_int = cast(Callable[[Any], int], np.int64)
"""Makes a kernel's unsigned, narrow or constant number a plain integer, which sums as one should
and does not have a helper compiled anew."""

_RESULTS = {str(kind): kind for kind in (types.none, types.boolean, types.int64, types.float64)}
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "USING_SVML")
_in_use: dict[tuple[Any, ...], str] = {}
"""For each kernel with machine code, and its arguments' classes: their fingerprint at the time."""


def is_current() -> bool:
    """Return whether all machine code in this process still matches its Python code.

    Numba freezes globals and helpers when it compiles. After one of those has been rebound, as in
    a notebook, a fingerprint no longer says what runs, and nothing may be stored under it.
    """
    return all(fingerprint(*parts, compiled=True) == was for parts, was in list(_in_use.items()))


def _classes(kinds: Any) -> Iterator[Any]:
    """Yield the named tuple classes and compiled functions within some Numba types."""
    for kind in kinds:
        if isinstance(kind, types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, types.Dispatcher):
            yield kind.dispatcher
        if isinstance(kind, types.BaseTuple):
            yield from _classes(kind)


class _MachineCodeCache:
    """Keeps a kernel's machine code in our cache, under the fingerprint of what it is built from.

    This takes the place of a dispatcher's own cache, and so relies on Numba's private interface.
    If that has changed, kernels are compiled in each process.
    """

    cache_path = None

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        self._module, self._name = compiled.__module__, compiled.__qualname__

    def load_overload(self, arguments: Any, context: Any) -> Any:
        with _or_compile():
            content = cache.load(self._entry(arguments, context.codegen()))
            if content is not None:
                return self._rebuild(content, arguments, context)
            # Numba tells symbols apart by a counter, which would repeat between processes.
            numba.core.bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))
        return None

    def save_overload(self, arguments: Any, result: Any) -> None:
        with _or_compile():
            returns = str(types.unliteral(result.signature.return_type))
            if returns not in _RESULTS or result.library.has_dynamic_globals or not is_current():
                return
            _, _, code = result.library.serialize_using_object_code()
            names = [result.fndesc.mangled_name, result.fndesc.env_name, returns]
            content = io.BytesIO()
            np.savez(content, names, *(np.frombuffer(part, np.uint8) for part in code))
            cache.store(self._entry(arguments, result.codegen), content.getvalue())

    def flush(self) -> None:
        """Do nothing: Numba calls this before it recompiles, but no entry is ever out of date."""

    def _entry(self, arguments: Any, target: Any) -> str:
        parts = (self._compiled, *_classes(arguments))
        code = fingerprint(*parts, compiled=True)
        _in_use.setdefault(parts, code)
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        build = numba.__version__, np.__version__, sys.version, target.magic_tuple(), settings
        return f"code/{self._compiled.__name__}-{cache.digest(code, str(arguments), build)}"

    def _rebuild(self, content: bytes, arguments: Any, context: Any) -> Any:
        from numba.core import compiler, environment, funcdesc

        names, *code = np.load(io.BytesIO(content)).values()
        symbol, env_name, returns = names.tolist()
        signature = _RESULTS[returns](*arguments)
        described = funcdesc.FunctionDescriptor(
            native=True,
            modname=self._module,
            qualname=self._name,
            unique_name=self._name,
            doc="",
            typemap=None,
            restype=signature.return_type,
            calltypes=None,
            args=(),
            kws=(),
            mangler=lambda *_, **__: symbol,
            argtypes=signature.args,
            env_name=env_name,
        )
        return compiler.CompileResult._rebuild(
            context,
            libdata=(self._name, "object", tuple(part.tobytes() for part in code)),
            fndesc=described,
            env=environment.Environment.from_fndesc(described),
            signature=signature,
            objectmode=False,
            lifted=(),
            typeann="",
            reload_init=[],
            referenced_envs=(),
        )


@contextmanager
def _or_compile() -> Iterator[None]:
    """Turn a failure of the machine code cache into a warning."""
    try:
        yield
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        message = f"compiled code cannot be cached with Numba {numba.__version__} ({problem})"
        warnings.warn(message, RuntimeWarning, stacklevel=1)


_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use. It releases the interpreter's lock.

    A kernel returns one bool, int or float at most, and cannot allocate: it fills its caller's
    arrays. That spares it reference counts, and much of the time to compile and load. Arithmetic
    is never reordered, so results do not depend on the width of the processor's vectors.
    """
    function = getattr(function, "py_func", function)
    compiled = numba.njit(function, nogil=True, **_OPTIONS)
    if not numba.config.DISABLE_JIT:
        compiled._cache = _MachineCodeCache(compiled)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels may call, as part of them. `kernel` takes one too."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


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
    numba.extending.overload(declared, jit_options=_OPTIONS, strict=False)(choose)
    return cast(Function, declared)


def implements(declared: Callable[..., Any], kind: type) -> Callable[[Function], Function]:
    """Give a `by_type` helper its code for one kind of named tuple."""

    def register(function: Function) -> Function:
        VERSIONS[declared][kind] = function
        return function

    return register


class Bound(functools.partial):
    """A kernel with its first arguments fixed, which then takes a count of plain integers.

    Numba otherwise works out the types of all the arguments on each call, which for a brain takes
    several times as long as a turn. It cannot be copied, as a copy would use the same arrays.
    """

    def __new__(cls, compiled: Any, *fixed: Any, numbers: int = 0) -> "Bound":
        if not numba.config.DISABLE_JIT:
            compiled = compiled.compile((*map(numba.typeof, fixed), *[types.int64] * numbers))
        return super().__new__(cls, compiled, *fixed)

    def __reduce__(self) -> Any:
        raise TypeError("a bound kernel cannot be copied; bind it again")
