"""The registry of agents, and making agents from names such as "dialog@speech_cost=0.1"."""

import copy
import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cardsbot.agents.bots import BabyBot, DialogBot, ListenerBot, PragmaticBot, RandomBot
from cardsbot.agents.llm import LanguageModel, TextAgent
from cardsbot.agents.protocol import Agent
from cardsbot.base.errors import InputError, one_of, users_error
from cardsbot.base.options import (
    bind_options,
    local_path,
    portable,
    read_value,
    split_name,
    split_options,
)
from cardsbot.base.plugins import load_object

AgentLike = str | Agent | Callable[[], Agent]
"""A name with any options, an agent to copy, or a class or function that makes one."""

_BUILT_IN: dict[str, Callable[..., Agent]] = {
    "listener": ListenerBot,
    "dialog": DialogBot,
    "pragmatic": PragmaticBot,
    "baby": BabyBot,
    "random": RandomBot,
    "llm": LanguageModel,
}
_SECRET = re.compile(
    r"\s*llm\s*[@:](?:.*@)?\s*(?:(?:\w*api_?key|key|token)\s*=|key_variable\s*=[^@]*-"
    r"|base_url\s*=(?:[^@]*\?|[^@/]*//[^@/]*@(?!\s*\w+\s*=)))",
    re.I,
)
"""A key, or a URL with a password or a query, in a model's name."""
REGISTERED: dict[str, Callable[..., Agent]] = {}
"""The agents that `register_agent` has added."""


def register_agent(name: str, factory: Callable[..., Agent]) -> None:
    """Give an agent a name that works wherever a built-in name does, in workers too.

    Registering a name again replaces it, as when a notebook's cell is run again.

    Args:
        name: Letters, digits, hyphens and underscores. Its letter case does not count.
        factory: A class, or a function that returns a new agent. Its keyword arguments are the
            agent's options, as in "name@option=value".

    Raises:
        InputError: The name is malformed or a built-in one, or the factory cannot be called.
    """
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f"an agent's name has letters, digits, - and _ only, not {name!r}")
    if name.lower() in _BUILT_IN | _scripted():
        raise InputError(f"{name} is a built-in agent; register yours under another name")
    if not callable(factory) or _is_instance(factory):
        raise InputError(f"register {name} with a class, or a function that makes a new agent")
    REGISTERED[name.lower()] = factory


def make_agent(agent: AgentLike) -> Agent:
    """Return a new agent that shares no state with any other.

    An option's value is a Python literal, with `true`, `false`, `none` and `inf` in any letter
    case; anything else is text. One with a comma needs brackets or quotes, as in
    "my.py:Mine@size=(2,3)". Two agents' files cannot import different modules of one name, such as
    each folder's own `utils.py`.

    Args:
        agent: A name such as "dialog", "my_file.py:MyAgent" or "my.module:MyAgent", with any
            options after it as in "dialog@noise=0.05@speech_cost=0.1"; or a class or function
            to call; or an agent to copy.

    Raises:
        InputError: The name or an option is unknown, or what was made is not an agent.
        AgentError: The agent's own code raised.
    """
    return (agent if isinstance(agent, Factory) else Factory(agent))()


class Factory:
    """An agent that has been looked up. Each call makes a new one.

    It holds the class itself, so it also works in a process that does not know the name. A
    `TextAgent` is made once and then copied, so that all its copies share one model.

    Args:
        agent: As for `make_agent`.
    """

    def __init__(self, agent: AgentLike) -> None:
        self.__name__ = name = name_of(agent)
        self._model: TextAgent | None = None
        if isinstance(agent, str):
            source, options = split_options(agent)
            self._make: Callable[[], Any] = bind_options(_look_up(source), options, name)
        elif callable(agent) and not _is_instance(agent):
            self._make = bind_options(agent, {}, name)
        else:
            self._make = functools.partial(_copy, agent)

    def __call__(self) -> Agent:
        try:
            made: Any = _copy(self._model) if self._model else self._make()
        except InputError as error:
            error.args = (f"{self.__name__}: {error}",)
            raise
        except (Exception, SystemExit) as error:
            raise users_error(f"{self.__name__}, as it was made", error) from error
        if not _is_instance(made):
            raise InputError(
                f"{self.__name__} is not an agent; an agent has the methods "
                "reset(game, seat, rng) and act(observation)"
            )
        if isinstance(made, TextAgent) and not self._model:
            self._model = made
            return self()
        return made


def with_usual_talk(
    agents: Sequence[AgentLike], options: Mapping[str, Any]
) -> tuple[list[Factory], dict[str, Any]]:
    """Look agents up, and return them with a game's options: open talk if one is a language model.

    Args:
        agents: As for `make_agent`.
        options: The arguments of `make_game`. A `talk` among them is kept.
    """
    factories = [Factory(agent) for agent in agents]
    talks = "talk" not in options and any(isinstance(make(), TextAgent) for make in factories)
    return factories, {"talk": "open", **options} if talks else dict(options)


def _refuse_secrets(text: str) -> None:
    """Results and errors repeat an agent's name, so this comes before any of them."""
    if _SECRET.match(text):
        raise InputError(
            "llm: a name is stored with the results, so it may hold no key, and its base_url no "
            "password or query; set OPENAI_API_KEY, or name another variable with @key_variable="
        )


def name_of(agent: AgentLike) -> str:
    """What results call an agent."""
    if isinstance(agent, str):
        _refuse_secrets(agent)
        name, settings = split_name(portable(agent))
        return "@".join([name, *settings])
    if isinstance(agent, functools.partial):
        return name_of(agent.func)
    return str(getattr(agent, "__name__", type(agent).__name__))


def split_agents(text: str, folder: Path = Path()) -> list[str]:
    """Split names at commas, but not at one in an option's value or in the path of a file.

    Args:
        text: As in "dialog,my_file.py:Mine@size=(2,3)".
        folder: Where a relative path begins.
    """
    pieces, names = text.split(","), []
    while pieces:
        joined = [",".join(pieces[:count]) for count in range(1, min(len(pieces), 64) + 1)]
        names.append(next((each for each in joined if _is_whole(each, folder)), joined[0]))
        _refuse_secrets(names[-1])
        del pieces[: joined.index(names[-1]) + 1]
    return names


def _is_whole(text: str, folder: Path) -> bool:
    name, settings = split_name(text)
    source = name.rpartition(":")[0]
    if source.lower().endswith(".py"):
        known = os.path.isfile(folder / local_path(source))  # noqa: PTH113 (it never raises)
    else:
        known = bool(re.fullmatch(r"[\w.]+:\w+", name)) or name in _registry(name)
    values = [setting.partition("=")[2].strip() for setting in settings]
    return known and not any(
        each.startswith(tuple("([{'\"")) and read_value(each) == each for each in values
    )


def _look_up(name: str) -> Callable[..., Agent]:
    if ":" in name:
        try:
            found = load_object(name)
        except InputError as error:
            agent, _, rest = (part.strip() for part in name.partition(":"))
            if (known_as := agent.lower()) not in _registry(known_as) or error.__cause__:
                raise
            usual = f"model={rest or 'NAME'}" if known_as == "llm" else "option=value"
            advice = f"options follow an @, as in {known_as}@{rest if '=' in rest else usual}"
            cause = error if find_spec(agent) else f"{known_as} is an agent, and not a module"
            raise InputError(f"{cause}; {advice}") from None
        if not callable(found):
            raise InputError(f"{name} is not a class or a function; name one that makes an agent")
        return found
    known = _registry(name)
    try:
        return known[one_of("agent", name, known)]
    except InputError as error:
        raise InputError(f"{error}, or name your own as in my_file.py:MyAgent") from None


def _registry(name: str) -> dict[str, Callable[..., Agent]]:
    """The agents by name: at least those needed to look one name up."""
    known = _BUILT_IN | REGISTERED
    return known if name in known else known | _scripted()


def _scripted() -> dict[str, Callable[..., Agent]]:
    """The scripted partners. They speak English, whose grammar is slow to import."""
    from cardsbot.agents.scripted import AGENTS

    return dict(AGENTS)


def _is_instance(agent: object) -> bool:
    return isinstance(agent, Agent) and not isinstance(agent, type)


def _copy(agent: object) -> object:
    try:
        return copy.deepcopy(agent)
    except (TypeError, RuntimeError, copy.Error) as error:
        raise InputError(
            f"cannot be copied for each seat ({error}); "
            "give its class, or a function that makes a new one"
        ) from None
