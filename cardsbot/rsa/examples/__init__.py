"""Models from the literature, one a module, to run, read and copy.

Each has `model`, whose parameters all have defaults, and `tables`, which takes what `model` returns
and gives the tables that show the phenomenon, by title.
"""

import ast
import importlib
import inspect
import pkgutil
import runpy
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from cardsbot.base import plugins
from cardsbot.base.errors import InputError, one_of
from cardsbot.base.files import read_text

NAMES = [module.name for module in pkgutil.iter_modules(__path__)]
_LIMIT = 10_000_000


def __getattr__(name: str) -> ModuleType:
    if name not in NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module(f"{__name__}.{name}")


def __dir__() -> list[str]:
    return [*NAMES, "NAMES", "run", "source", "summaries"]


def summaries() -> dict[str, str]:
    """The first line of each example's description."""
    texts = {name: ast.get_docstring(ast.parse(source(name))) or "" for name in NAMES}
    return {name: text.partition("\n")[0] for name, text in texts.items()}


def source(name: str) -> str:
    """The code of an example, or of a .py file."""
    return read_text(_path(name), _LIMIT)


def run(name: str, settings: Mapping[str, str]) -> tuple[str, dict[str, Any]]:
    """Run an example or a .py file, with parameters as typed. Return its description and tables."""
    source(name)  # Names a file that cannot be read.
    plugins.loaded.append(name)
    found = runpy.run_path(str(_path(name)))
    if not (callable(found.get("model")) and callable(found.get("tables"))):
        raise InputError(f"{name}: an example must define model() and tables(model)")
    defaults = {
        parameter.name: parameter.default
        for parameter in inspect.signature(found["model"]).parameters.values()
        if isinstance(parameter.default, int | float | str)
    }
    values = {key: _typed(key, text, defaults) for key, text in settings.items()}
    return (found["__doc__"] or "").strip(), found["tables"](found["model"](**values))


def _path(name: str) -> Path:
    if name.endswith(".py"):
        return Path(name)
    return Path(__file__).with_name(one_of("example", name.replace("-", "_"), NAMES) + ".py")


def _typed(name: str, text: str, defaults: Mapping[str, Any]) -> Any:
    if name not in defaults:
        raise InputError(f"unknown parameter {name!r}; choose from {', '.join(defaults)}")
    kind = type(defaults[name])
    if kind is bool:
        return one_of(name, text, ("true", "false")) == "true"
    try:
        return kind(text)
    except ValueError:
        raise InputError(
            f"{name} must be a {'whole ' if kind is int else ''}number, not {text!r}"
        ) from None
