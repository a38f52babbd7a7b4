"""Public names whose modules load on first use, which keeps start-up quick."""

import importlib
import sys
from collections.abc import Callable, Mapping
from typing import Any


def lazy_names(package: str, modules: Mapping[str, str]) -> Callable[[str], Any]:
    """Make a package import some of its names on first use, and list them in `dir` and `help`.

    Args:
        package: The package's `__name__`.
        modules: For each name, the submodule that holds it, or that it is.

    Returns:
        The function to assign to the package's `__getattr__`.
    """
    scope = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = importlib.import_module(f"{package}.{modules[name]}")
        return module if modules[name] == name else getattr(module, name)

    def public_names() -> list[str]:
        special = (name for name in scope if name.startswith("__"))
        return sorted({*modules, *scope.get("__all__", ()), *special})

    scope["__dir__"] = public_names
    return find
