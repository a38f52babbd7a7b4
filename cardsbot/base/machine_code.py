"""Keeping kernels' machine code in the user's cache, through Numba's private interface.

Numba's own `cache=True` will not do: it misses edits to a callee in another file, raises where no
folder is writable, and unpickles whatever a damaged file holds.
"""

import io
import itertools
import secrets
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import compiler

from cardsbot.base import cache, second_core
from cardsbot.base.compiler import HelperLibrary, needs_symbols
from cardsbot.base.fingerprint import fingerprint

_RESULTS = {str(kind): kind for kind in (types.none, types.boolean, types.int64, types.float64)}
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "USING_SVML")
_in_use: dict[tuple[Any, ...], str] = {}
"""For each kernel with machine code, and its arguments' classes: their fingerprint at the time."""


def is_current() -> bool:
    """Return whether all machine code in this process still matches its Python code.

    Numba freezes globals and helpers when it compiles. After one of those has been rebound, as in
    a notebook, a fingerprint no longer says what runs, and nothing may be stored under it.
    """
    return all(fingerprint(*parts, compiled=True) == was for parts, was in list(_in_use.items()))


def _classes(kind: Any) -> Iterator[Any]:
    """Yield the classes and functions that a Numba type, or several, bring into a kernel."""
    inner: Any = kind if isinstance(kind, tuple | list | types.BaseTuple) else ()
    if isinstance(kind, dict):
        inner = kind.values()
    elif isinstance(kind, types.BaseNamedTuple):
        yield kind.instance_class
    elif isinstance(kind, types.Dispatcher):
        yield kind.dispatcher
    elif isinstance(kind, types.Type) and not type(kind).__module__.startswith("numba."):
        # An extension type brings its fields' types, and its module's code, which lowers it.
        module, inner = type(kind).__module__, vars(kind).values()
        members = filter(callable, vars(sys.modules[module]).values())
        yield from (each for each in members if getattr(each, "__module__", None) == module)
    for each in inner:
        yield from _classes(each)


class MachineCodeCache:
    """Keeps a kernel's machine code, or a helper's LLVM IR, under the fingerprint of its source.

    This takes the place of a dispatcher's own cache, and so relies on Numba's private interface.
    If that has changed, kernels are compiled in each process.
    """

    cache_path = None

    def __init__(self, compiled: Any) -> None:
        self._compiled = compiled
        self._module, self._name = compiled.__module__, compiled.__qualname__

    def load_overload(self, arguments: Any, context: Any) -> Any:
        with _or_compile():
            entry = self._entry(arguments, context.codegen())
            content = cache.load(entry) or second_core.await_entry(self._compiled, entry)
            if content is not None:
                return self._rebuild(content, arguments, context)
            # Numba tells symbols apart by a counter, which would repeat between processes.
            numba.core.bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))
        return None

    def save_overload(self, arguments: Any, result: Any) -> None:
        with _or_compile():
            returns = str(types.unliteral(result.signature.return_type))
            if result.library.has_dynamic_globals or needs_symbols(result.library._final_module):
                return
            if returns not in _RESULTS or not is_current():
                return
            if isinstance(result.library, HelperLibrary):
                code = result.library.serialize_using_bitcode()[2:]
            else:
                _, _, code = result.library.serialize_using_object_code()
            names = [result.fndesc.mangled_name, result.fndesc.env_name, returns]
            content = io.BytesIO()
            np.savez(content, names, *(np.frombuffer(part, np.uint8) for part in code))
            cache.store(self._entry(arguments, result.codegen), content.getvalue())

    def flush(self) -> None:
        """Do nothing: Numba calls this before it recompiles, but no entry is ever out of date."""

    def _entry(self, arguments: Any, target: Any) -> str:
        parts = (self._compiled, *dict.fromkeys(_classes(arguments)))
        code = fingerprint(*parts, compiled=True)
        _in_use.setdefault(parts, code)
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        build = numba.__version__, np.__version__, sys.version, target.magic_tuple(), settings
        return f"code/{self._compiled.__name__}-{cache.digest(code, str(arguments), build)}"

    def _rebuild(self, content: bytes, arguments: Any, context: Any) -> Any:
        from numba.core import environment, funcdesc

        names, *parts = np.load(io.BytesIO(content)).values()
        code = tuple(part.tobytes() for part in parts)
        if len(code) == 1:
            library = HelperLibrary.from_bitcode(context.codegen(), self._name, *code)
        else:
            library = context.codegen().unserialize_library((self._name, "object", code))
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
        env = environment.Environment.from_fndesc(described)
        return compiler.compile_result(
            typing_context=context.typing_context,
            target_context=context,
            entry_point=context.get_executable(library, described, env),
            library=library,
            fndesc=described,
            environment=env,
            signature=signature,
            objectmode=False,
            lifted=(),
            type_annotation="",
            reload_init=[],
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
