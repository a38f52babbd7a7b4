"""Making agents from their names."""

import ast
import copy
import dataclasses
import importlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from cardsbot.agents.bots import BabyBot, DialogBot, ListenerBot, PragmaticBot, RandomBot
from cardsbot.agents.protocol import Agent
from cardsbot.agents.recipes import DialogRecipe, ListenerRecipe, PragmaticRecipe
from cardsbot.base import cache
from cardsbot.base.errors import InputError, one_of

AgentLike = str | Agent | Callable[[], Agent]

_BUILT_IN: dict[str, tuple[Callable[..., Agent], type]] = {
    "listener": (ListenerBot, ListenerRecipe),
    "dialog": (DialogBot, DialogRecipe),
    "pragmatic": (PragmaticBot, PragmaticRecipe),
    "baby": (BabyBot, DialogRecipe),
    "random": (RandomBot, RandomBot),
}


def make_agent(agent: AgentLike) -> Agent:
    """Return a new agent that shares no state with any other.

    Args:
        agent: A name such as "dialog", "my_file.py:MyAgent" or "my.module:MyAgent", with any
            options after it as in "dialog@noise=0.05@speech_cost=0.1"; or a class or function
            to call; or an agent to copy.
    """
    if isinstance(agent, str):
        made = _from_name(agent)
    elif isinstance(agent, Agent) and not isinstance(agent, type):
        made = copy.deepcopy(agent)
    else:
        made = _call(agent, {}, name_of(agent)) if callable(agent) else agent
    if not isinstance(made, Agent):
        raise InputError(
            f"{name_of(agent)} is not an agent; an agent has the methods "
            "reset(game, seat, rng) and act(observation)"
        )
    return made


def name_of(agent: AgentLike) -> str:
    """What to call an agent in results."""
    if isinstance(agent, str):
        name, at, options = (part.strip() for part in agent.partition("@"))
        return (name if ":" in name else name.lower()) + at + options
    return str(getattr(agent, "__name__", type(agent).__name__))


def _from_name(text: str) -> Any:
    name, *settings = name_of(text).split("@")
    options: dict[str, Any] = {}
    for setting in settings:
        option, equals, value = (part.strip() for part in setting.partition("="))
        if not (option and equals) or option in options:
            raise InputError(f"{text}: write each option once, as in {name}@option=value")
        options[option] = _literal(value)
    if ":" in name:
        return _call(_import(name), options, text)
    if name not in _BUILT_IN:
        raise InputError(
            f"unknown agent {name!r}; choose from {', '.join(_BUILT_IN)}, "
            "or name your own as in my_file.py:MyAgent"
        )
    kind, recipe = _BUILT_IN[name]
    known = [field.name for field in dataclasses.fields(recipe)]
    try:
        if options and not known:
            raise InputError(f"{name} has no options")
        return kind(**{one_of("option", option, known): value for option, value in options.items()})
    except InputError as error:
        raise InputError(f"{text}: {error}") from None


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _call(factory: Any, options: dict[str, Any], name: str) -> Any:
    signature = inspect.signature(factory)
    try:
        signature.bind(**options)
    except TypeError as error:
        raise InputError(f"{name}: {error}; its options are {signature}") from None
    return factory(**options)


def _import(name: str) -> Any:
    source, _, attribute = name.rpartition(":")
    module = _from_file(Path(source)) if source.lower().endswith(".py") else _from_module(source)
    if not callable(found := getattr(module, attribute, None)):
        agents = [key for key, value in vars(module).items() if isinstance(value, Agent)]
        raise InputError(
            f"{source} has no class or function {attribute!r}; "
            f"its agents are: {', '.join(agents) or 'none'}"
        )
    return found


def _from_module(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise InputError(f"{name!r} is no module's name; write my.module:MyAgent or my.py:MyAgent")
    _search_last(os.curdir)
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise InputError(
            f"no module {name!r}; install it, or name its file, ending in .py"
        ) from None


def _from_file(path: Path) -> ModuleType:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    name = f"cardsbot_agent_{cache.digest(str(path.resolve()), source)}"
    if name not in sys.modules:
        try:
            code = compile(source, path, "exec")
        except SyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path.resolve())
        _search_last(path.parent)
        try:
            exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _search_last(folder: str | Path) -> None:
    """Let a user's code import what lies beside it, without hiding anything installed."""
    if (entry := str(Path(folder).resolve())) not in sys.path:
        sys.path.append(entry)
