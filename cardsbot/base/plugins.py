"""Loading users' agents and tasks from their own files and modules, and pickling them."""

import ast
import functools
import importlib
import io
import marshal
import os
import pickle
import random
import sys
import sysconfig
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, suppress
from importlib.util import resolve_name
from operator import attrgetter
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from cardsbot.base import cache
from cardsbot.base.errors import InputError, users_error
from cardsbot.base.options import local_path

_PREFIX = "cardsbot_plugin_"
loaded: list[str] = []
"""The names of the users' code that this process has run."""


def load_object(name: str) -> Any:
    """Run a user's file or import their module, and return something that it defines.

    What a file defines is pickled by value by cloudpickle, so it reaches other processes.

    Args:
        name: "my_file.py:Name" or "my.module:Name".

    Raises:
        InputError: There is no such file, module or name, or the code raised as it was loaded.
    """
    loaded.append(name)
    source, _, attribute = (part.strip() for part in name.rpartition(":"))
    try:
        is_file = source.lower().endswith(".py")
        module = _run_file(local_path(source)) if is_file else _import(source)
    except InputError:
        raise
    except SystemExit as error:
        raise InputError(
            f"{source} called exit({error.code!r}) as it was loaded; put what it does as a script "
            'under `if __name__ == "__main__":`'
        ) from error
    except Exception as error:
        raise users_error(f"{source}, as it was loaded", error) from error
    if not hasattr(module, attribute):
        own = [
            key
            for key, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__ and not key.startswith("_")
        ]
        raise InputError(f"{source} has no {attribute!r}; it defines {', '.join(own) or 'nothing'}")
    return getattr(module, attribute)


def pack(value: object, imported: Container[str] | None = ()) -> bytes:
    """Pickle a value for a worker, which may have none of the user's files.

    Args:
        value: Anything that cloudpickle takes. The code and the globals that it uses from the
            user's modules go with it.
        imported: The modules that the worker is to run for itself instead, or None for all.
            A file that `load_object` ran is then sent as its source.
    """
    registered, files = cloudpickle.list_registry_pickle_by_value(), {}
    with ExitStack() as undo:
        for name, module in list(sys.modules.items()):
            by_value = imported is not None and name not in imported
            if name.startswith(_PREFIX):
                files[name] = module.__file__, module.__source__
                if not by_value:
                    cloudpickle.unregister_pickle_by_value(module)
                    undo.callback(cloudpickle.register_pickle_by_value, module)
            elif by_value and name not in registered and _is_users(name, module):
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(content := io.BytesIO()).dump(value)
    return pickle.dumps((files, content.getvalue()))


def unpack(payload: bytes) -> Any:
    """The value that `pack` was given. A payload passes from a run to its own workers only."""
    files, content = pickle.loads(payload)

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if module in files and module not in sys.modules:
                _run_source(module, *files[module])
            return super().find_class(module, name)

    return Unpickler(io.BytesIO(content)).load()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Path):  # A WindowsPath cannot be made on Linux, nor the reverse.
            return Path, (value.as_posix(),)
        if isinstance(value, CodeType):  # cloudpickle drops the file's name, which tracebacks need.
            return marshal.loads, (marshal.dumps(value),)
        # After `from random import choice`, a copy of the global generator would go unseeded.
        for module in (random, np.random):
            if value is getattr(module.random, "__self__", module):
                return attrgetter("random.__self__"), (module,)
        return super().reducer_override(value)


def _is_users(name: str, module: object) -> bool:
    held = vars(module) if type(module) is ModuleType else {}
    file = held.get("__file__") or ""
    ours = name.partition(".")[0] == "cardsbot"
    return not ours and held.get("__name__") == name and file.endswith(".py") and _is_own(file)


def _run_file(path: Path) -> ModuleType:
    """Run a file, once for each content that it has."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    name = _PREFIX + cache.digest(str(path.resolve()), source)
    if name not in sys.modules:
        if b"\0" in source:
            raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8")
        try:
            compile(source, path, "exec")
        except SyntaxError as error:
            raise InputError(f"{path}, line {error.lineno or 1}: {error.msg}") from None
        _check_neighbours(path, source)
        _search_last(path.parent)
        _run_source(name, str(path.resolve()), source)
    return sys.modules[name]


def _run_source(name: str, file: str, source: bytes) -> None:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(__file__=file, __source__=source)
    try:
        exec(compile(source, file, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    cloudpickle.register_pickle_by_value(module)


def _import(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise InputError(f"{name!r} is no module's name; write my.module:Name or my_file.py:Name")
    _search_last(os.curdir)
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise InputError(
            f"no module {name!r}; install it, or name its file, ending in .py"
        ) from None


def _search_last(folder: str | Path) -> None:
    """Let a user's code import what lies beside it, without hiding anything installed."""
    if (entry := str(Path(folder).resolve())) not in sys.path:
        sys.path.append(entry)


def _imports_of(source: bytes, package: str) -> Iterator[str]:
    """The names of all that a module of a package may import, wherever in its text."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _check_neighbours(path: Path, source: bytes) -> None:
    """Python has one module of each name, so a second file would get the first one's `utils`."""
    waiting, seen = list(_imports_of(source, "")), {""}
    while waiting:
        name = waiting.pop()
        if name in seen or not (own := _file_of(name, [path.parent])):
            continue
        seen.add(name)
        loaded = getattr(sys.modules.get(name), "__file__", None)
        used = Path(loaded) if loaded else _file_of(name, sys.path) or own
        if not _is_own(used):
            continue
        text = own.read_bytes()
        same = used.is_file() and (
            used.samefile(own) or (used.read_bytes() == text and b"__file__" not in text)
        )
        if not same:
            raise InputError(
                f"{path}: imports {name}, but would get {used} and not {own}; rename one of them, "
                "or import it as part of its folder, as in `from my_folder import my_module`"
            )
        parent = name.rpartition(".")[0]
        waiting += [parent, *_imports_of(text, name if own.stem == "__init__" else parent)]


def _file_of(name: str, folders: Iterable[str | Path]) -> Path | None:
    stems = (Path(folder, *name.split(".")) for folder in folders)
    files = (file for stem in stems for file in (stem / "__init__.py", Path(f"{stem}.py")))
    with suppress(OSError):
        return next(filter(Path.is_file, files), None)
    return None


@functools.cache
def _is_own(file: str | Path) -> bool:
    """Whether a file is neither Python's nor an installed package's."""
    if not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts):
        return False
    return not Path(file).resolve().is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
