"""How kernels are compiled and cached. All our use of Numba's private interface is here.

Numba's own `cache=True` will not do: it misses edits to a callee in another file, raises where no
folder is writable, and unpickles whatever a damaged file holds. Its own compiler optimises every
helper and emits machine code for it, and then does both again in each caller.
"""

import gc
import inspect
import io
import itertools
import secrets
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.core import codegen, compiler, typed_passes, untyped_passes

from cardsbot.base import cache
from cardsbot.base.fingerprint import fingerprint

_RESULTS = {str(kind): kind for kind in (types.none, types.boolean, types.int64, types.float64)}
_SETTINGS = ("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "USING_SVML")
_LONGEST_INLINED = 300
"""A function of more lines of LLVM IR is called, as inlining it would only optimise it again."""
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
            if result.library.has_dynamic_globals or _needs_symbols(result.library._final_module):
                return
            if returns not in _RESULTS or not is_current():
                return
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


class _Library(codegen.JITCodeLibrary):
    """Code that is only tidied as it is added, since it is optimised once, in its kernel."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, self._pass_builder())
        for function in module.functions:
            if str(function).count("\n") > _LONGEST_INLINED:
                function.add_function_attribute("noinline")

    def _pass_builder(self) -> Any:
        """Return LLVM's -O2, with loops vectorised and not unrolled.

        That takes half the time of Numba's -O3, and the code is within a twentieth as fast.
        """
        tuning = llvm.create_pipeline_tuning_options(speed_level=min(int(numba.config.OPT), 2))
        tuning.loop_vectorization = bool(numba.config.LOOP_VECTORIZE)
        tuning.slp_vectorization = tuning.loop_unrolling = False
        return llvm.create_pass_builder(self._codegen._tm, tuning)


class _KernelLibrary(_Library):
    """A kernel with its helpers, which are private to it and are optimised together."""

    def _optimize_final_module(self) -> None:
        if _needs_symbols(self._final_module):
            return super()._optimize_final_module()
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        builder = self._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperLibrary(_Library):
    """A helper, which stays as LLVM IR until a kernel links it in."""

    _emitted = False

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._emitted = _needs_symbols(self._final_module)
        if self._emitted:
            super()._finalize_final_module()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Numba ends by storing a pointer in the machine code, of which there is none.
        if self._finalized and not self._emitted:
            return SimpleNamespace(set_env=lambda name, environment: None)
        return self._codegen


def _needs_symbols(module: Any) -> bool:
    """Return whether code relies on addresses that Numba fills in after it is emitted.

    Mutual recursion does, and so do calls into Python such as `print`. Such code is compiled in
    Numba's own way, and is not cached.
    """
    names = (each.name for each in (*module.global_variables, *module.functions))
    return any(name.startswith((".numba.unresolved", "numba_gil_ensure")) for name in names)


class Compiler(compiler.Compiler):
    """Numba's compiler, with the libraries above, fewer passes and no garbage collection."""

    def compile_extra(self, function: Any) -> Any:
        kind = _HelperLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()

    def define_pipelines(self) -> list[Any]:
        [pipeline] = super().define_pipelines()
        idle = {typed_passes.NopythonRewrites}  # It fuses array expressions, which allocate.
        if not any(map(inspect.iscode, self.state.func_id.code.co_consts)):
            idle.add(untyped_passes.InlineClosureLikes)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in idle]
        pipeline.finalize()
        return [pipeline]
