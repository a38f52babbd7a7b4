"""Hashes of code as it is loaded in memory, for use as cache keys.

A function is hashed by its bytecode, constants and defaults, and by every global, closure variable
and import that it names, transitively. A class is hashed by its bases and members. Docstrings,
comments, annotations, line numbers and file names do not count. The standard library and installed
packages count by name only, so a key should also hold the versions of those that matter.
A global list or dict counts by its content; a `functools.cache` does not.
"""

import decimal
import dis
import functools
import hashlib
import importlib.util
import inspect
import logging
import sys
import threading
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

VERSIONS: dict[Any, dict[type, Any]] = {}
"""For each function declared with `jit.by_type`, its code for each class of named tuple."""

_PLAIN = {type(None), type(...), bool, int, float, complex, str, bytes}
_INERT = {"cardsbot.base.progress", "cardsbot.base.second_core"}
"""Modules whose state changes, but never a result. They count by name only."""
_CONSTANT_OPCODES = frozenset(dis.hasconst)
_walking = threading.RLock()


def fingerprint(*values: object, compiled: bool = False) -> str:
    """Hash some values, and all the code and data that they refer to.

    Modules that the code imports when it runs are imported now, unless they are libraries.

    Args:
        values: Functions, compiled functions, classes, arrays, or any objects that hold them.
        compiled: Whether the code is for Numba, which sees no methods of named tuples.

    Returns:
        32 hexadecimal digits, the same in every process that has loaded the same code.
    """
    with _walking:
        return _Walk(values, compiled).digest()


class _Walk:
    """A breadth-first walk over the objects that some values refer to."""

    def __init__(self, values: tuple[object, ...], compiled: bool) -> None:
        self._compiled = compiled
        self._found: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._followed = {_package(__name__)}
        self._roots = self._refer(values)

    def digest(self) -> str:
        hashed, done = hashlib.sha256(repr(self._roots).encode()), 0
        while done < len(self._found):
            while done < len(self._found):
                hashed.update(repr(self._refer(self._parts(self._found[done]))).encode())
                done += 1
            # Only the versions for classes that were reached count, whichever others are loaded.
            kinds = [each for each in self._found if isinstance(each, type)]
            declared = [f for f in self._found if type(f) is FunctionType and f in VERSIONS]
            chosen = [(f, k, VERSIONS[f][k]) for f in declared for k in kinds if k in VERSIONS[f]]
            self._followed.update(_package(version.__module__) for _, _, version in chosen)
            hashed.update(repr(self._refer(tuple(chosen))).encode())
        return hashed.hexdigest()[:32]

    def _refer(self, value: Any) -> Any:
        """Return a plain value itself, and for any other its number in the walk."""
        if type(value) in _PLAIN:
            return value
        if type(value) is tuple:
            return tuple(map(self._refer, value))
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self._found)
            self._found.append(value)
        return [self._numbers[id(value)]]

    def _is_library(self, module: str | None) -> bool:
        if module in _INERT:
            return True
        return _package(module) not in self._followed and _is_installed(_package(module))

    def _parts(self, value: Any) -> tuple[Any, ...]:
        """Return what an object consists of."""
        if isinstance(value, FunctionType):
            if self._is_library(value.__globals__.get("__name__")):
                return value.__module__, value.__qualname__, getattr(value, "__wrapped__", None)
            return tuple(self._function(value))
        if isinstance(value, type):
            return tuple(self._class(value))
        if isinstance(value, CodeType):
            return _instructions(value)
        if isinstance(value, ModuleType):
            return ("module", value.__name__ if self._is_library(value.__name__) else None)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            content = hashlib.sha256(value.tobytes()).digest()
            return str(value.dtype), value.shape, value.strides, content
        if isinstance(value, dict | MappingProxyType):
            return type(value), *value.items()
        if isinstance(value, set | frozenset):
            return type(value), *sorted(value, key=repr)
        if isinstance(value, list | tuple):
            return type(value), *value
        if isinstance(value, property):
            return property, value.fget, value.fset
        if isinstance(value, functools.cached_property):
            return property, value.func
        if hasattr(value, "__wrapped__"):  # As in compiled functions, and static and class methods.
            if _package(type(value).__module__) == "numba":
                self._followed.add(_package(value.__wrapped__.__module__))
            options = (getattr(value, name, None) for name in ("targetoptions", "locals"))
            return type(value), value.__wrapped__, *(repr(each) for each in options)
        if inspect.isdatadescriptor(value) and self._is_library(type(value).__module__):
            return (type(value),)  # A slot, or a named tuple's field.
        if type(value).__module__.startswith(("numba.core.types", "llvmlite.ir")):
            return type(value), str(value)  # These cache things in themselves as they are used.
        if isinstance(value, decimal.Context | logging.Logger):
            return type(value), getattr(value, "prec", None)  # The rest changes with use.
        try:
            state = value.__reduce_ex__(4)
        except (TypeError, ValueError):  # A lock, an open file or the like.
            return type(value), getattr(value, "__name__", None)
        return type(value), state

    def _function(self, function: FunctionType) -> Iterator[Any]:
        code, scope = function.__code__, function.__globals__
        yield code, function.__defaults__, function.__kwdefaults__
        names, imports = _names(code)
        used = [(name, scope[name]) for name in names if name in scope]
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            used.append((name, cell.cell_contents))
        package = scope.get("__package__")
        for name, members in imports:
            used += self._imported(importlib.util.resolve_name(name, package), members)
        modules = set()
        for name, value in used:  # The list grows by the attributes of the modules in it.
            yield name, value
            if isinstance(value, ModuleType) and value not in modules:
                modules.add(value)
                if not self._is_library(value.__name__):
                    used += [(each, getattr(value, each)) for each in names if hasattr(value, each)]
        yield _overloads().get(function, ()) if function not in VERSIONS else ()

    def _imported(self, name: str, members: tuple[str, ...]) -> list[tuple[str, Any]]:
        if self._is_library(name):
            return []
        try:
            module = __import__(name, fromlist=members)
        except ImportError:
            return []
        return [("import", module)]

    def _class(self, kind: type) -> Iterator[Any]:
        yield kind.__qualname__, getattr(kind, "_fields", None)
        if self._is_library(kind.__module__) or issubclass(kind, BaseException):
            yield kind.__module__  # Machine code raises an exception by its full name.
        if self._compiled and issubclass(kind, tuple):
            yield getattr(kind, "_field_defaults", None)
        elif not self._is_library(kind.__module__):
            yield kind.__bases__
            for name, member in vars(kind).items():
                is_method = isinstance(member, FunctionType | staticmethod | classmethod)
                if not name.startswith("__annotate" if is_method else "__"):
                    yield name, member


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


@functools.cache
def _is_installed(package: str) -> bool:
    """Whether a package is part of Python, or was installed by pip or the like."""
    if package in sys.stdlib_module_names:
        return True
    if package in sys.modules:
        file = getattr(sys.modules[package], "__file__", None)
    else:
        file = getattr(importlib.util.find_spec(package), "origin", None) if package else None
    return "site-packages" in str(file) or "dist-packages" in str(file)


def _overloads() -> Mapping[Any, tuple[Any, ...]]:
    """Map functions to the code that `numba.extending.overload` has given them."""
    templates = sys.modules.get("numba.core.typing.templates")
    registered = getattr(getattr(templates, "builtin_registry", None), "functions", [])
    for template in registered[len(_SEEN_TEMPLATES) :]:
        _SEEN_TEMPLATES.append(template)
        if hasattr(template, "_overload_func"):
            _OVERLOADS[template.key] = (*_OVERLOADS.get(template.key, ()), template._overload_func)
    return _OVERLOADS


_SEEN_TEMPLATES: list[Any] = []
_OVERLOADS: dict[Any, tuple[Any, ...]] = {}


@functools.lru_cache(4096)
def _instructions(code: CodeType) -> tuple[Any, ...]:
    """Return a code object's content, with constants by value, since a docstring renumbers them."""
    bytecode, constants = bytearray(code.co_code), list(code.co_consts)
    if len(constants) <= 256:
        places = [2 * n + 1 for n, op in enumerate(bytecode[::2]) if op in _CONSTANT_OPCODES]
        constants = [code.co_consts[bytecode[place]] for place in places]
        for place in places:
            bytecode[place] = 0
    flags = code.co_flags & 0xFF & ~inspect.CO_OPTIMIZED  # Numba clears that one under a profiler.
    arguments = code.co_argcount, code.co_kwonlyargcount, flags, code.co_varnames
    return bytes(bytecode), code.co_exceptiontable, code.co_names, arguments, *constants


@functools.lru_cache(4096)
def _names(code: CodeType) -> tuple[tuple[str, ...], tuple[tuple[str, tuple[str, ...]], ...]]:
    """Return the globals and attributes that code names, and its imports with their members."""
    names = [name for name in code.co_names if not name.endswith("__")]
    imports = []
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                imports.append(("." * level.argval + step.argval, members.argval or ()))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            names += _names(inner)[0]
            imports += _names(inner)[1]
    return tuple(dict.fromkeys(names)), tuple(imports)
