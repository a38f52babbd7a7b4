"""Options as users type them: `name@option=value`, for agents, tasks and sweeps alike."""

import ast
import functools
import inspect
import math
import os
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from cardsbot.base.errors import InputError

_T = TypeVar("_T")

_CONSTANTS = {"true": True, "false": False, "none": None, "null": None, "inf": math.inf}
_YES_OR_NO = {"yes", "no", "y", "n", "on", "off", "t", "f", "true", "false"}
_NAME = re.compile(r"[\w.]+\s*(:\s*\w+\s*)?(?=@\s*\w+\s*=)|.*?\.py\s*:\s*\w+\s*(?=@|$)|[^@]*", re.I)
"""What comes before the options. A file's path may have an @ in it, and so may a value."""
_OPTION = re.compile(r"@(?=\s*(?:\w*\s*=|\w*$))")


class _Constants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        word = node.id.lower()
        return ast.Constant(_CONSTANTS[word]) if word in _CONSTANTS else node


def read_value(text: str) -> Any:
    """Read an option's value.

    Args:
        text: A Python literal, in which true, false, none (or null) and inf may be in any case.

    Returns:
        The literal's value. Anything else is returned as text, without the spaces around it.
    """
    text = text.strip()
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of text such as "1or".
            return ast.literal_eval(_Constants().visit(ast.parse(text, mode="eval")))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return text


def write_value(value: object) -> str:
    """Write a value so that `read_value` gives it back. A plain word needs no quotes."""
    if isinstance(value, str) and value.isidentifier() and read_value(value) == value:
        return value
    return repr(value)


def split_name(text: str) -> tuple[str, list[str]]:
    """Return a name, and each `option=value` that follows it, as typed.

    A name with no colon in it is a registered one, and is put in lower case.
    """
    text = text.strip()
    name = next(_NAME.finditer(text)).group()
    settings = _OPTION.split(text[len(name) + 1 :]) if name != text else []
    return (name if ":" in name else name.lower()).strip(), [each.strip() for each in settings]


def split_options(text: str) -> tuple[str, dict[str, Any]]:
    """Read a name with options.

    Args:
        text: As in "name@a=1@b=false" or "my_file.py:Mine@size=(2,3)".

    Returns:
        The name, and the value of each option.

    Raises:
        InputError: An option has no value, or comes twice.
    """
    name, settings = split_name(text)
    options: dict[str, Any] = {}
    for setting in settings:
        option, equals, value = (part.strip() for part in setting.partition("="))
        if not (option and equals) or option in options:
            raise InputError(f"{text}: write each option once, as in {name}@option=value")
        options[option] = read_value(value)
    return name, options


def bind_options(
    factory: Callable[..., _T], options: Mapping[str, Any], name: str
) -> Callable[[], _T]:
    """Check options against a class or function, without calling it.

    Args:
        factory: What the options are the keyword arguments of.
        options: Their values.
        name: What to call the factory in an error.

    Returns:
        A function of no arguments that calls the factory with the options.

    Raises:
        InputError: An option is unknown or missing, or a switch is given a word such as "no",
            which Python would take as true, or a number is mistyped.
    """
    signature = inspect.signature(factory)
    try:
        signature.bind(**options)
    except TypeError as error:
        raise InputError(f"{name}: {error}; its options are {signature}") from None
    for option, value in options.items():
        if (parameter := signature.parameters.get(option)) and isinstance(value, str):
            switch = isinstance(parameter.default, bool) or parameter.annotation in (bool, "bool")
            numeric = re.match(r"[-+.]?\d|nan$", value, re.I)
            if switch and (numeric or value.lower() in {*_YES_OR_NO, ""}):
                raise InputError(f"{name}: {option} must be true or false, not the text {value!r}")
            if numeric and isinstance(parameter.default, int | float):
                raise InputError(f"{name}: {option} must be a number, not the text {value!r}")
    return functools.partial(factory, **options)


def portable(text: str) -> str:
    """An argument as UTF-8 would have read it. An ASCII locale leaves accents as surrogates."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def local_path(text: str) -> Path:
    """The path that a text names, even if the locale cannot encode its letters."""
    try:
        os.fsencode(text)
    except UnicodeEncodeError:
        return Path(os.fsdecode(text.encode("utf-8", "surrogateescape")))
    return Path(text)
