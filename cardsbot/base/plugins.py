"""Loading users' agents and tasks from their own files and modules, and pickling them."""

import ast
import importlib
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from cardsbot.base import cache
from cardsbot.base.errors import AgentError, InputError

_PREFIX = "cardsbot_plugin_"


def load_object(name: str) -> Any:
    """Run a user's file or import their module, and return something that it defines.

    What a file defines is pickled by value by cloudpickle, so it reaches other processes.

    Args:
        name: "my_file.py:Name" or "my.module:Name".

    Raises:
        InputError: There is no such file, module or name, or the code raised as it was loaded.
    """
    source, _, attribute = (part.strip() for part in name.rpartition(":"))
    try:
        module = _run_file(Path(source)) if source.lower().endswith(".py") else _import(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise users_error(f"{source}: loading it", error) from error
    if not hasattr(module, attribute):
        own = [
            key
            for key, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__ and not key.startswith("_")
        ]
        raise InputError(f"{source} has no {attribute!r}; it defines {', '.join(own) or 'nothing'}")
    return getattr(module, attribute)


def users_error(doing: str, error: BaseException) -> AgentError:
    """One line for an exception in a user's code, with the traceback of their own frames."""
    package = str(Path(__file__).parents[1]) + os.sep
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(package)]
    cause = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())
    return AgentError(f"{doing} raised {cause}", "".join(report.format()))


def dumps_by_value(value: object) -> bytes:
    """Pickle with the code and globals of the user's modules, which a reader may be without."""
    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in already and name.partition(".")[0] != "cardsbot" and _is_users(name, module)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_users(name: str, module: object) -> bool:
    held = vars(module) if type(module) is ModuleType else {}
    file = held.get("__file__") or ""
    return held.get("__name__") == name and file.endswith(".py") and not is_installed(Path(file))


def _run_file(path: Path) -> ModuleType:
    """Run a file, once for each content that it has."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    name = _PREFIX + cache.digest(str(path.resolve()), source)
    if name not in sys.modules:
        try:
            code = compile(source, path, "exec")
        except SyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
        _check_neighbours(path, source)
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(__file__=str(path.resolve()), __source__=source)
        _search_last(path.parent)
        try:
            exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        cloudpickle.register_pickle_by_value(module)
    return sys.modules[name]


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
        if is_installed(used):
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


def is_installed(file: Path) -> bool:
    """Whether a file is Python's or a package's, in this environment or in one that it sees."""
    in_python = file.resolve().is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return in_python or not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
