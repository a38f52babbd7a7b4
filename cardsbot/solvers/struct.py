"""Records that kernels receive as one pointer.

Numba passes a named tuple by value, at seven machine words an array. The solver's records hold
dozens of arrays, and handing them from helper to helper that way doubles the time to compile.
A `Struct` keeps its fields in one buffer of 64-bit words, which Python and kernels both read.
"""

import functools
from collections.abc import Iterator
from typing import Any, Self, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core.typing.templates import AttributeTemplate

from cardsbot.base.cache import digest

_WORD = ir.IntType(64)


@dataclass_transform(kw_only_default=True)
class Struct:
    """A mutable record. A subclass annotates its fields, and is built with one keyword each.

    A field holds an int, a float, a C-contiguous array, a named tuple of arrays or another
    `Struct`, and keeps the type of its first value. Python may assign any field, except while a
    kernel is using the record. A kernel may assign only the numbers.
    """

    def __init__(self, **fields: Any) -> None:
        kinds = tuple((name, _type_of(fields[name])) for name in type(self).__annotations__)
        kind = _struct_type(type(self).__name__, kinds)
        words = np.zeros(kind.size, np.int64)
        vars(self).update(_numba_type_=kind, _words=words, _address=words.ctypes.data)
        for name, value in fields.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        offset, kind = self._numba_type_.fields[name]
        if isinstance(kind, types.Number):
            self._words.view(kind.name)[offset] = value
        elif _type_of(value) == kind:
            self._words[offset : offset + _size(kind)] = list(_encode(value))
            vars(self)[name] = value  # This keeps alive the memory that the words point to.
        else:
            raise TypeError(f"{name} must be {kind}, not {_type_of(value)}")

    def __getattr__(self, name: str) -> Any:
        """Read a number from the buffer, where a kernel may have changed it."""
        if name not in type(self).__annotations__:
            raise AttributeError(name)
        offset, kind = self._numba_type_.fields[name]
        return self._words.view(kind.name)[offset].item()

    def replace(self, **changes: Any) -> Self:
        """Return a shallow copy in which some fields have other values."""
        fields = {name: getattr(self, name) for name in type(self).__annotations__}
        return type(self)(**fields | changes)


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("an array in a Struct must be C-contiguous")
        return _array_type(value.dtype, value.ndim)
    if isinstance(value, tuple):
        return types.BaseTuple.from_types([_type_of(part) for part in value], type(value))
    if isinstance(value, Struct):
        return value._numba_type_
    return types.float64 if isinstance(value, float) else types.int64


@functools.cache
def _array_type(dtype: np.dtype, dimensions: int) -> Any:
    return types.Array(numba.from_dtype(dtype), dimensions, "C")


def _size(kind: Any) -> int:
    """Return how many words a field takes."""
    if isinstance(kind, types.BaseTuple):
        return sum(map(_size, kind))
    return 1 + kind.ndim if isinstance(kind, types.Array) else 1


def _encode(value: Any) -> Iterator[int]:
    """Yield a field's words: for an array, its address and then its shape."""
    if isinstance(value, np.ndarray):
        yield from (value.ctypes.data, *value.shape)
    elif isinstance(value, Struct):
        yield value._address
    else:
        for part in value:
            yield from _encode(part)


class _StructType(types.Type):
    """Numba's type for a `Struct`. Its name, and so a kernel's cache key, covers the layout."""

    def __init__(self, name: str, kinds: tuple[tuple[str, Any], ...]) -> None:
        self.fields: dict[str, tuple[int, Any]] = {}
        self.size = 0
        for field, kind in kinds:
            self.fields[field] = (self.size, kind)
            self.size += _size(kind)
        super().__init__(f"{name}_{digest(str(kinds))[:12]}")


_struct_type = functools.cache(_StructType)


@extending.register_model(_StructType)
class _StructModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _StructType) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@extending.unbox(_StructType)
def _unbox(kind: _StructType, struct: Any, call: Any) -> Any:
    address = call.pyapi.object_getattr_string(struct, "_address")
    pointer = call.builder.bitcast(call.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    call.pyapi.decref(address)
    return extending.NativeValue(pointer)


@extending.infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, kind: _StructType, name: str) -> Any:
        return kind.fields[name][1] if name in kind.fields else None


def _field_pointer(builder: Any, words: Any, offset: int, llvm_type: Any) -> Any:
    return builder.bitcast(builder.gep(words, [_WORD(offset)]), llvm_type.as_pointer())


def _load(context: Any, builder: Any, words: Any, offset: int, kind: Any) -> Any:
    """Emit the code that reads a field."""

    def constant(at: int, llvm_type: Any) -> Any:
        # Promising that the word never changes lets LLVM move the load out of loops.
        word = builder.load(_field_pointer(builder, words, at, llvm_type))
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word

    llvm_type = context.get_value_type(kind)
    if isinstance(kind, types.Number):
        return builder.load(_field_pointer(builder, words, offset, llvm_type))
    if isinstance(kind, _StructType):
        return constant(offset, llvm_type)
    value = llvm_type(None)
    if isinstance(kind, types.BaseTuple):
        for i, part in enumerate(kind):
            value = builder.insert_value(value, _load(context, builder, words, offset, part), i)
            offset += _size(part)
        return value
    place = context.data_model_manager[kind].get_field_position
    data = constant(offset, llvm_type.elements[place("data")])
    itemsize = _WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    value = builder.insert_value(value, data, place("data"))
    value = builder.insert_value(value, itemsize, place("itemsize"))
    items = _WORD(1)
    for axis in reversed(range(kind.ndim)):
        length = constant(offset + 1 + axis, _WORD)
        value = builder.insert_value(value, length, [place("shape"), axis])
        value = builder.insert_value(value, builder.mul(items, itemsize), [place("strides"), axis])
        items = builder.mul(items, length)
    return builder.insert_value(value, items, place("nitems"))


@extending.lower_getattr_generic(_StructType)
def _get_field(context: Any, builder: Any, kind: _StructType, words: Any, name: str) -> Any:
    return _load(context, builder, words, *kind.fields[name])


@extending.lower_setattr_generic(_StructType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (words, value), (offset, kind) = arguments, signature.args[0].fields[name]
    if not isinstance(kind, types.Number):
        raise TypeError(f"a kernel cannot assign {name}, which is not a number")
    value = context.cast(builder, value, signature.args[1], kind)
    builder.store(value, _field_pointer(builder, words, offset, value.type))
