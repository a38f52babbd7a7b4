"""Tasks: the record that holds one together, the registry, and making a game of one."""

import pkgutil
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.options import split_options
from cardsbot.base.plugins import load_object
from cardsbot.game.config import GAME_OPTIONS, GameConfig
from cardsbot.game.game import Channel, Game
from cardsbot.game.messages import MessageKind


@dataclass(frozen=True, eq=False)
class Task:
    """All that the rest of cardsbot needs to know of a task. Only `game` must be given.

    `game`, `metrics`, `maxims`, `baselines`, `english`, `narrator` and `controls` may each be an
    import string, "module:name", which is imported on first use. To vary a task, copy it with
    `dataclasses.replace`.

    The default `narrator` and `controls` draw the players and the game's `cards`, and put its own
    `moves` on the Tab key. To draw more or to change what keys do, subclass
    `cardsbot.render.narrator.Narrator` and `cardsbot.viewer.controls.GridControls`, whose `rules`,
    `advice` and `idle` also shape the web page. The defaults of `options` must be JSON values. The
    default `partner` is "random", the one built-in agent that plays any task.

    Attributes:
        game: The `Game` subclass that holds the rules; in plain Python, a `PlainGame`.
        meanings: The meanings that it has unless others are given.
        options: Its own options and their defaults. A game has their values in `game.options`.
        messages: Kinds of message to add to those of `game`.
        metrics: The `Metric`s to add to its results.
        maxims: What `--maxims` measures, if anything.
        baselines: What `--yardsticks` plays, if anything.
        bots: For each built-in bot that can play it, the bot's implementation.
        partner: The agent that plays when none is named.
        english: The class that turns its messages into sentences, and texts into messages.
        narrator: The class that tells the viewer what to draw.
        controls: The class that turns a person's keys and clicks into actions.
    """

    game: Any
    meanings: Any = "acl2013"
    options: Mapping[str, Any] = field(default_factory=dict)
    messages: Sequence[MessageKind] = ()
    metrics: Any = ()
    maxims: Any = None
    baselines: Any = None
    bots: Mapping[str, Any] = field(default_factory=dict)
    partner: Any = "random"
    english: Any = "cardsbot.tasks.english:English"
    narrator: Any = "cardsbot.render.narrator:Narrator"
    controls: Any = "cardsbot.viewer.controls:GridControls"

    def load(self, part: str) -> Any:
        """Return the attribute named `part`, importing it if it is an import string."""
        value = getattr(self, part)
        return pkgutil.resolve_name(value) if isinstance(value, str) else value


_BUILT_IN = {
    "regions": "cardsbot.tasks.ace:REGIONS",
    "squares": "cardsbot.tasks.ace:SQUARES",
    "six": "cardsbot.tasks.six:SIX",
}
_registered: dict[str, Task] = {}


def register_task(name: str, task: Task) -> None:
    """Make a task known by a name, in this process. A later call for that name replaces it.

    Args:
        name: Letters, digits, `_` and `-`, in any letter case. Results store it.
        task: The task.

    Raises:
        InputError: If the name is malformed or a built-in task's, or `task` is not a `Task`.
    """
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f"a task's name is letters, digits, _ and -, not {name!r}")
    if name.lower() in _BUILT_IN:
        raise InputError(f"{name!r} is the name of a built-in task; choose another")
    if not isinstance(task, Task):
        raise InputError(f"{name} is not a task; make one with cardsbot.Task(game=MyGame)")
    rules = task.load("game")
    if not (isinstance(rules, type) and issubclass(rules, Game)):
        raise InputError(f"{name}: game must be a subclass of PlainGame or Game, not {rules!r}")
    if missing := sorted(rules.__abstractmethods__):
        raise InputError(f"{name}: {rules.__name__} must define {', '.join(missing)}")
    if taken := (set(task.options) & set(GAME_OPTIONS)) - {"regions", "sight"}:
        raise InputError(f"{name}: every game has the option {min(taken)}; rename the task's own")
    _registered[name.lower()] = task


def get_task(name: str) -> Task:
    """Return a built-in or registered task. No file is run.

    Raises:
        InputError: If no task has that name.
    """
    key = str(name).strip().lower()
    if key in _BUILT_IN:
        return pkgutil.resolve_name(_BUILT_IN[key])
    if key not in _registered:
        raise InputError(
            f"unknown task {name!r}; choose from {', '.join([*_BUILT_IN, *_registered])}, "
            "or name your own as in my_file.py:MyTask"
        )
    return _registered[key]


def load_task(text: str) -> tuple[str, dict[str, Any]]:
    """Read a task as a user names it. "my_file.py:MyTask" is run, and registered as "mytask".

    Returns:
        The task's name for `get_task`, and the options that follow it in `text`.
    """
    if not isinstance(text, str):
        raise InputError(f"give a task by name, not {text!r}; register_task gives it one")
    name, options = split_options(text)
    if ":" in name:
        source, name = name, name.rpartition(":")[2].strip()
        try:
            task = load_object(source)
        except InputError as error:
            module = source.partition(":")[0].strip()
            if module.lower() not in _BUILT_IN or error.__cause__:
                raise
            cause = error if find_spec(module) else f"{module} is a task, and not a module"
            advice = f"options follow an @, as in {module}@option=value"
            raise InputError(f"{cause}; {advice}") from None
        register_task(name, task)
    return name.strip().lower(), options


def make_game(task: str | Game = "regions", *arguments: Any, **options: Any) -> Game:
    """Set up a task on a board.

    >>> make_game("squares", board="2b", talk="open")
    <Game: 224 squares, 9 meanings, open talk, 672 moves>

    Args:
        task: A task, as `GameConfig` describes it. A `Game` is returned as it is.
        arguments: `board`, `meanings`, `max_moves` and `regions`, if given by position.
        options: Any field of `GameConfig`, and the task's own options.

    Raises:
        InputError: If an option is out of range, or the task has no use for it.
    """
    if isinstance(task, Game):
        if arguments or options:
            raise InputError("a Game has its options already; give a task's name to change them")
        return task
    name, named = load_task(task)
    if twice := named.keys() & options.keys():
        raise InputError(f"{task}: the option {min(twice)} is given twice")
    definition, options = get_task(name), named | options
    common = {key: options.pop(key) for key in GAME_OPTIONS if key in options}
    config = GameConfig(name, *arguments, **common)
    own = {**config.task_options, **options}
    for option in own.keys() - definition.options.keys():
        usable = [each for each in GAME_OPTIONS[1:] if each not in ("regions", "sight")]
        raise InputError(
            f"the {name} task has no option {option}; "
            f"it takes {', '.join([*usable, *definition.options])}"
        )
    for option, value in own.items():
        _check_kind(name, option, value, definition.options[option])
    game = definition.load("game").build(
        config,
        definition.meanings if config.meanings is None else config.meanings,
        {**definition.options, **own},
        task=name,
        definition=definition,
        talk=config.talk,
        channel=Channel(config.mute, config.noise, config.message_cost),
    )
    game.check()
    return game


def _check_kind(task: str, option: str, value: object, default: object) -> None:
    """Refuse a switch, a number or a text where the option's default is another of the three."""
    kinds = {"true or false": bool | np.bool_, "a number": Real, "text": str}
    wanted, given = (
        next((words for words, kind in kinds.items() if isinstance(each, kind)), None)
        for each in (default, value)
    )
    if wanted and value is not None and given != wanted:
        raise InputError(f"the {task} task's option {option} must be {wanted}, not {value!r}")


def game_from_json(stored: Mapping[str, Any]) -> Game:
    """Rebuild a game from `Game.to_json`. A task of one's own must have been registered or loaded.

    Raises:
        InputError: If the task is unknown, or the fields do not make a game.
    """
    name = stored.get("task")
    if isinstance(name, str) and name not in _BUILT_IN and name not in _registered:
        raise InputError(
            f"these games are of the task {name!r}, whose code is not stored with them; "
            "name it, as in --task my_file.py:MyTask, or call cardsbot.register_task first"
        )
    definition = get_task(str(name))
    return definition.load("game").from_json(stored, definition)
