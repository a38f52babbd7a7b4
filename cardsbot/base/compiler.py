"""Numba's compiler, made about twice as quick for our kernels, through its private interface.

Left to itself, Numba optimises every helper and emits machine code for it, and then does both
again in each caller. It also works out the type of `a + b` anew at each use, and emits some forty
instructions for `a[i]`. Here each of those is done once, or briefly. What a kernel computes is the
same, and other Numba code in the process is compiled as usual.
"""

import copy
import functools
import gc
import inspect
import operator
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.core import codegen, compiler, cpu, typed_passes, typing, untyped_passes
from numba.np import arrayobj

_LONGEST_INLINED = 300
"""A function of more lines of LLVM IR is called, as inlining it would only optimise it again."""
_GC_THRESHOLDS = 30_000, 1000, 1000
"""Compiling makes millions of objects, which the usual thresholds would have visited many times."""
_sizes: dict[str, int] = {}


class Compiler(compiler.Compiler):
    """Numba's compiler, with the parts below, fewer passes and less garbage collection."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        state = self.state
        state.typingctx = state.targetctx.typing_context = _Typing.like(state.typingctx)
        state.targetctx.__class__ = _Target  # Numba has just made this copy for us.

    def compile_extra(self, function: Any) -> Any:
        kind = HelperLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        thresholds = gc.get_threshold()
        gc.set_threshold(*_GC_THRESHOLDS)
        try:
            return super().compile_extra(function)
        finally:
            gc.set_threshold(*thresholds)

    def define_pipelines(self) -> list[Any]:
        [pipeline] = super().define_pipelines()
        idle = {typed_passes.NopythonRewrites}  # It fuses array expressions, which allocate.
        if not any(map(inspect.iscode, self.state.func_id.code.co_consts)):
            idle.add(untyped_passes.InlineClosureLikes)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in idle]
        pipeline.finalize()
        return [pipeline]


class _Operator(types.Function):
    """An operator that remembers its signature for each tuple of argument types."""

    @functools.cached_property
    def _signatures(self) -> dict[tuple[Any, ...], Any]:
        return {}

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        key = tuple(arguments)
        if key not in self._signatures:
            self._signatures[key] = super().get_call_type(context, arguments, keywords)
        return self._signatures[key]


_operator_with = functools.cache(_Operator)


class _Typing(typing.Context):
    """Type inference in which operators are `_Operator`s."""

    @staticmethod
    @functools.cache  # Numba compiles the likes of `max` again for each context.
    def like(context: Any) -> "_Typing":
        """Return a context that shares all the declarations of Numba's own."""
        twin = copy.copy(context)
        twin.__class__ = _Typing
        return twin

    def resolve_value_type(self, value: Any) -> Any:
        kind = super().resolve_value_type(value)
        if type(kind) is types.Function and getattr(value, "__module__", None) == "_operator":
            return _operator_with(kind.templates)
        return kind


class _Target(cpu.CPUContext):
    """Code generation that reads and writes an array's element directly."""

    def get_abi_sizeof(self, kind: Any) -> int:
        if str(kind) not in _sizes:
            _sizes[str(kind)] = super().get_abi_sizeof(kind)
        return _sizes[str(kind)]

    def get_function(self, function: Any, signature: Any, _firstcall: bool = True) -> Any:
        key = getattr(function, "typing_key", function)
        indexing = key in (operator.getitem, operator.setitem) and not self.enable_boundscheck
        if indexing and _is_element(*signature.args[:2]):
            return functools.partial(self._access, signature.args)
        return super().get_function(function, signature, _firstcall)

    def _access(self, kinds: Any, builder: Any, values: Any, loc: Any = None) -> Any:
        """Emit `array[index]`, or `array[index] = item` if there is a third value."""
        array, index, *item = values
        field, offset = self.data_model_manager[kinds[0]].get_field_position, None
        for axis, kind in enumerate(_parts(kinds[1])):
            at = index if kind is kinds[1] else builder.extract_value(index, axis)
            at = self.cast(builder, at, kind, types.intp if kind.signed else types.uintp)
            length = builder.extract_value(array, [field("shape"), axis])
            if kind.signed:
                is_negative = builder.icmp_signed("<", at, at.type(0))
                at = builder.select(is_negative, builder.add(at, length), at)
            offset = at if offset is None else builder.add(builder.mul(offset, length), at)
        element = builder.gep(builder.extract_value(array, field("data")), [offset])
        if not item:
            return arrayobj.load_item(self, builder, kinds[0], element)
        stored = self.cast(builder, item[0], kinds[2], kinds[0].dtype)
        arrayobj.store_item(self, builder, kinds[0], stored, element)
        return self.get_dummy_value()


def _parts(index: Any) -> tuple[Any, ...]:
    return tuple(index) if isinstance(index, types.BaseTuple) else (index,)


def _is_element(array: Any, index: Any) -> bool:
    """Return whether these types are a C-contiguous array of numbers, and an integer an axis."""
    return (
        isinstance(array, types.Array)
        and array.layout == "C"
        and isinstance(array.dtype, types.Number | types.Boolean)
        and 0 < array.ndim == len(_parts(index))
        and all(isinstance(each, types.Integer) for each in _parts(index))
    )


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
            is_long = str(function).count("\n") > _LONGEST_INLINED
            if is_long and b"alwaysinline" not in b"".join(function.attributes):
                function.add_function_attribute("noinline")
                if function.name.startswith("_ZN7cpython"):  # It only unpacks Python's arguments.
                    function.add_function_attribute("optnone")

    def _pass_builder(self) -> Any:
        """Return LLVM's -O2, with loops vectorised and not unrolled.

        That takes about half the time of Numba's -O3, and the code is at most a tenth slower.
        """
        tuning = llvm.create_pipeline_tuning_options(speed_level=min(int(numba.config.OPT), 2))
        tuning.loop_vectorization = bool(numba.config.LOOP_VECTORIZE)
        tuning.slp_vectorization = tuning.loop_unrolling = False
        return llvm.create_pass_builder(self._codegen._tm, tuning)


class _KernelLibrary(_Library):
    """A kernel with its helpers, which are private to it and are optimised together."""

    def _optimize_final_module(self) -> None:
        if needs_symbols(self._final_module):
            return super()._optimize_final_module()
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        builder = self._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class HelperLibrary(_Library):
    """A helper, which stays as LLVM IR until a kernel links it in."""

    _emitted = False

    @classmethod
    def from_bitcode(cls, target: Any, name: str, bitcode: bytes) -> "HelperLibrary":
        """Return the library whose `serialize_using_bitcode` gave this."""
        library = cls(target, name)
        library._final_module, library._finalized = llvm.parse_bitcode(bitcode), True
        return library

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._emitted = needs_symbols(self._final_module)
        if self._emitted:
            super()._finalize_final_module()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Numba ends by storing a pointer in the machine code, of which there is none.
        if self._finalized and not self._emitted:
            return SimpleNamespace(set_env=lambda name, environment: None)
        return self._codegen


def needs_symbols(module: Any) -> bool:
    """Return whether code relies on addresses that Numba fills in after it is emitted.

    Mutual recursion does, and so do calls into Python such as `print`. Such code is compiled in
    Numba's own way, and is not cached.
    """
    names = (each.name for each in (*module.global_variables, *module.functions))
    return any(name.startswith((".numba.unresolved", "numba_gil_ensure")) for name in names)
