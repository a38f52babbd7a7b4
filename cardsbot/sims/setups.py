"""Setups, each a game and a seed: making them, sweeping over them, and their form on disk."""

import itertools
import json
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.names import AgentLike, name_of
from cardsbot.base import cache
from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.files import SETUPS
from cardsbot.base.options import portable, split_name, write_value
from cardsbot.game import Game, make_game
from cardsbot.game.config import GAME_OPTIONS, GameConfig
from cardsbot.game.task import game_from_json
from cardsbot.sims.folder import read_json

SETTINGS = (*GAME_OPTIONS, "seed")
"""What a setup is made from, and so what a sweep may vary."""
OF_TASK = "task@"
"""How the name of a task's own option begins, in a sweep and in results."""
MAX_PAIRINGS = 10_000

Pair = tuple[AgentLike, AgentLike]
Sweep = Mapping[str, Iterable[Any]]
"""The values to try for each setting, or for an option, as in "dialog@speech_cost"."""


class Setup(NamedTuple):
    """A game and a seed.

    Attributes:
        game: What is played.
        settings: Each of `SETTINGS`, and the task's own options, as results record them.
        swept: Those of the settings that differ from setup to setup.
    """

    game: Game
    settings: dict[str, Any]
    swept: dict[str, Any]


def is_setting(name: str) -> bool:
    """Whether a sweep's key, or a table's column, belongs to the setup and not to an agent."""
    return name in SETTINGS or str(name).startswith(OF_TASK)


def setup_of(game: Game, seed: int | None) -> Setup:
    """The setup of a game whose files, if it had any, are not known."""
    settings = {key: getattr(game, key, None) for key in GAME_OPTIONS} | game.channel._asdict()
    settings |= {"board": "custom", "meanings": "custom", "seed": seed}
    return Setup(game, settings | {OF_TASK + key: each for key, each in game.options.items()}, {})


def make_setup(options: Mapping[str, Any], swept: Mapping[str, str]) -> Setup:
    """Make a game.

    Args:
        options: The seed, and the arguments of `make_game`.
        swept: The options that a sweep varies, each with a label for a value that has no name.
    """
    given = {key.removeprefix(OF_TASK): each for key, each in options.items() if each is not None}
    seed = whole_number("the seed", given.pop("seed", None), 0)
    game = make_game(**given)
    settings = setup_of(game, seed).settings
    if not isinstance(given.get("task"), Game):
        usual = {"board": GameConfig.board, "meanings": game.definition.meanings}
        for key, value in usual.items():
            value = given.get(key, value)
            named = isinstance(value, str | os.PathLike)
            settings[key] = portable(os.fspath(value)) if named else swept.get(key, "custom")
        settings["regions"] = given.get("regions")
    if "task" in swept:  # Two of its values may differ in their options alone.
        typed = split_name(given["task"])[1] if isinstance(given["task"], str) else [swept["task"]]
        settings["task"] = "@".join([game.task, *typed])
    for key in swept:
        if not isinstance(settings.setdefault(key, options[key]), str | int | float):
            settings[key] = write_value(settings[key])
    return Setup(game, settings, {key: settings[key] for key in swept})


def label_of(pair: str, swept: Mapping[str, object]) -> str:
    """What to call a pairing in one setup."""
    return f"{pair} ({settings_text(swept)})" if swept else pair


def settings_text(swept: Mapping[str, object]) -> str:
    """Settings as in "noise=0.1, seed=2"."""
    return ", ".join(f"{key}={value}" for key, value in swept.items())


# Sweeps


def sweep_key(written: str) -> str:
    """Return a setting's name, or an agent's or the task's with an option."""
    agent, at, option = str(written).rpartition("@")
    key = option.strip().lower().replace("-", "_")
    if at and agent.strip() and option.strip().isidentifier():
        return f"{name_of(agent)}@{option.strip()}"
    if at or key not in SETTINGS:
        own = key if key.isidentifier() else "radius"
        raise InputError(
            f"cannot sweep {written!r}; choose from {', '.join(SETTINGS)}, "
            f"or an agent's option as in dialog@speech_cost, or the task's as in task@{own}"
        )
    return key


def check_sweep(sweep: Sweep | None) -> dict[str, list[Any]]:
    """Return a sweep with its keys in their usual form, and its values in lists."""
    if not isinstance(sweep, Mapping | None):
        raise InputError(f"a sweep is a mapping such as {{'noise': [0, 0.1]}}, not {sweep!r}")
    checked: dict[str, list[Any]] = {}
    for written, given in (sweep or {}).items():
        if (key := sweep_key(written)) in checked:
            raise InputError(f"{key} is swept twice")
        many = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        values = list(itertools.islice(given, MAX_PAIRINGS + 1)) if many else []
        if not values:
            raise InputError(f"the sweep of {key} needs a list of values, not {given!r}")
        checked[key] = [each.item() if isinstance(each, np.generic) else each for each in values]
    check_size(math.prod(map(len, checked.values())))
    return checked


def check_size(pairings: int) -> None:
    """Refuse an experiment with too many pairings, over all its setups."""
    if pairings > MAX_PAIRINGS:
        raise InputError(
            f"this makes {pairings:,} pairings or more, and the limit is {MAX_PAIRINGS:,}; "
            "split the experiment"
        )


def setups_of(options: Mapping[str, Any], sweep: Mapping[str, Sequence[Any]]) -> list[Setup]:
    """One setup for each combination of the swept settings. The last setting changes fastest."""
    varied = {key: list(enumerate(values, 1)) for key, values in sweep.items() if is_setting(key)}
    setups: dict[tuple[object, ...], Setup] = {}
    for choice in itertools.product(*varied.values()):
        chosen = dict(zip(varied, choice, strict=True))
        values = {key: value for key, (_, value) in chosen.items()}
        if nothing := [key for key, value in values.items() if value is None]:
            raise InputError(f"the sweep of {nothing[0]} has None in it; give the value itself")
        labels = {key: f"custom {number}" for key, (number, _) in chosen.items()}
        setup = make_setup({**options, **values}, labels)
        if (cells := tuple(setup.swept.values())) in setups:
            raise InputError(f"the sweep has a value twice, in {setup.swept}")
        setups[cells] = setup
    return list(setups.values())


def vary_agents(pairs: list[Pair], sweep: Mapping[str, Sequence[Any]]) -> list[Pair]:
    """Put each pair in once for each value of its agents' swept options, in both seats alike."""
    for key, values in sweep.items():
        if is_setting(key):
            continue
        agent, _, option = key.rpartition("@")
        if not any(_is_named(each, agent) for pair in pairs for each in pair):
            raise InputError(f"the sweep of {key} changes nothing: no pair names {agent}")
        varied: list[Pair] = []
        for pair in pairs:
            named = [_is_named(each, agent) for each in pair]
            for value in values if any(named) else [None]:
                first, second = (
                    f"{name_of(each)}@{option}={write_value(value)}" if is_swept else each
                    for each, is_swept in zip(pair, named, strict=True)
                )
                varied.append((first, second))
            check_size(len(varied))
        pairs = varied
    return pairs


def _is_named(agent: AgentLike, name: str) -> bool:
    return isinstance(agent, str) and split_name(name_of(agent))[0] == name


# On disk


def stored(setup: Setup) -> dict[str, Any]:
    """All of a setup but its task's code, as JSON. Another machine could draw other regions."""
    entry = {"settings": setup.settings, "swept": setup.swept, "game": setup.game.to_json()}
    try:
        entry = json.loads(json.dumps(entry))
    except TypeError as error:
        raise InputError(f"the options of {setup.game.task} cannot be stored: {error}") from None
    return entry | {"digest": cache.digest(entry["game"])}


def are_alike(games: Iterable[Game]) -> bool:
    """Whether some games are all the same, and so may be stored in one folder."""
    first, *others = (game.to_json() for game in games)
    return all(json.dumps(other) == json.dumps(first) for other in others)


def read_setups(folder: Path) -> list[Setup]:
    """A folder's setups. A user's task must have been registered or loaded: no name is run.

    Raises:
        InputError: The file is damaged, or its task is unknown.
    """
    path = folder / SETUPS
    entries, setups = read_json(path), []
    try:
        for entry in entries:
            if cache.digest(entry["game"]) != entry["digest"]:
                raise ValueError
            game = game_from_json(entry["game"])
            setups.append(Setup(game, {"talk": game.talk} | entry["settings"], entry["swept"]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        setups = []
    if not setups:
        raise InputError(f"{path}: has been changed, or is damaged")
    return setups
