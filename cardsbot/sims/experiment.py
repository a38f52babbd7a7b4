"""An experiment: the settings of `cardsbot simulate`, their TOML files, and running one."""

import itertools
import json
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from cardsbot.agents.llm.calls import MAX_CALLS, CallError, CallLog, current_scope
from cardsbot.agents.names import AgentLike, name_of, split_agents
from cardsbot.base.errors import InputError, one_of, real_number, whole_number
from cardsbot.base.files import CALLS, GAMES, SAMPLE, TURNS, FilePath, read_toml
from cardsbot.base.options import local_path, read_value, split_name
from cardsbot.game import Game
from cardsbot.game.board import BOARDS, built_in
from cardsbot.game.config import GAME_OPTIONS, GameConfig
from cardsbot.game.meanings import VOCABULARIES
from cardsbot.game.task import get_task
from cardsbot.sims import calls, setups
from cardsbot.sims.batch import Batch, check_games
from cardsbot.sims.folder import ANEW, Folder, claim, has_saved_games
from cardsbot.sims.pairing import Pairs, check_pairs
from cardsbot.sims.replay_check import ReplayError
from cardsbot.sims.resuming import check_same, describe
from cardsbot.sims.setups import SETTINGS, Pair, Sweep
from cardsbot.sims.workers import check_jobs, start_workers

_MAX_CHARACTERS = 100_000
_KINDS = {each.name: each.metadata["type"] for each in fields(GameConfig)} | {"seed": int}
_KINDS |= dict.fromkeys(("concurrency", "max_calls"), int)
_KINDS |= dict.fromkeys(("maxims", "yardsticks", "turns", "force", "json"), bool)
_NAMED: dict[str, Collection[str]] = {"board": BOARDS, "meanings": VOCABULARIES}
_RIVALS = ({"pair", "tournament"}, {"jobs", "scheduler"})
"""Giving one of these on the command line sets aside both in a file."""


@dataclass(frozen=True)
class Experiment:
    """The command's options, with their defaults. `simulate` says what each one does.

    Attributes:
        game_options: The arguments of `make_game` that were given.
        accept_changes: No file may set this, since each change is to be accepted by itself.
        pairs_file: The file that named the agents, if one did.
    """

    title: str | None = None
    seed: int = 0
    pair: Pairs | None = None
    tournament: Sequence[AgentLike] | None = None
    sweep: Sweep | None = None
    games: int | str = 500
    maxims: bool = False
    yardsticks: bool = False
    jobs: int | str = 1
    scheduler: str | None = None
    concurrency: int = 1
    max_calls: int = MAX_CALLS
    out: FilePath | None = None
    turns: bool | None = None
    force: bool = False
    json: bool = False
    accept_changes: bool = False
    game_options: Mapping[str, Any] = field(default_factory=dict)
    pairs_file: Path | None = None

    def make_batch(self) -> Batch:
        """Check all the settings, and make the games and the agents.

        A batch that seats a language model is in open talk, unless it is told otherwise.
        """
        calls.check_concurrency(self.concurrency)
        whole_number("the limit on calls", self.max_calls, 0)
        batch, options = self._batch(), self.game_options
        chosen = options.get("talk") or "talk" in batch.setups[0].swept
        if batch.models and not chosen and not isinstance(options.get("task"), Game):
            return replace(self, game_options={**options, "talk": "open"})._batch(batch)
        if self.concurrency > 1 and not batch.models:
            raise InputError("concurrency is for language models; for other agents use --jobs")
        return batch

    def _batch(self, like: Batch | None = None) -> Batch:
        """`like` is a batch whose agents are to be used again, since a model is slow to load."""
        if self.turns and self.out is None:
            raise InputError("turns are written to a folder; name one with --out")
        sweep, games = setups.check_sweep(self.sweep), check_games(self.games)
        every = setups.setups_of({**self.game_options, "seed": self.seed}, sweep)
        # A conversation is there to be read, and only turns let it be replayed.
        talks = self.out is not None and any(setup.game.talk == "open" for setup in every)
        pairs: Sequence[Any]
        with _naming(self.pairs_file):
            home = self.pairs_file.parent.absolute() if self.pairs_file else None
            if like:
                pairs = list(like.pairs.values())
            elif self.tournament is not None:
                agents = self.entrants()
                pairs = list(itertools.product(agents, agents))
            else:
                given, task = self.pair, every[0].game.definition
                if given is None and not {"listener", "dialog"} <= task.bots.keys():
                    given = [(task.partner, task.partner)]
                pairs = setups.vary_agents(check_pairs(given, home or Path()), sweep)
            return Batch(every, pairs, games, talks if self.turns is None else self.turns, home)

    def entrants(self) -> list[AgentLike]:
        """A tournament's agents. Each value of a swept option makes another."""
        if self.pair is not None:
            raise InputError("give pairs or a tournament, not both")
        home = self.pairs_file.parent if self.pairs_file else Path()
        given = [self.tournament] if isinstance(self.tournament, str) else self.tournament or ()
        alone: list[Pair] = [
            (agent, agent)
            for each in given
            for agent in (split_agents(each, home) if isinstance(each, str) else [each])
        ]
        agents = [agent for agent, _ in setups.vary_agents(alone, setups.check_sweep(self.sweep))]
        names = [name_of(agent) for agent in agents if isinstance(agent, str)]
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"{twice[0]} is in the tournament twice")
        if len(agents) < 2:
            raise InputError("a tournament needs two agents or more, as in listener,dialog")
        setups.check_size(len(agents) ** 2)
        return agents

    def run(self, batch: Batch, keep: bool = False) -> None:
        """Play the batch. If it stops early, say what its folder has kept.

        Args:
            batch: From `make_batch`.
            keep: Whether the batch is to hold its games in memory.
        """
        with ExitStack() as stack:
            workers = stack.enter_context(start_workers(self.jobs, self.scheduler))
            if batch.models and workers.split:
                note = "A language model plays in this process; --concurrency plays games at once"
                print(note, file=sys.stderr)
            play = partial(
                batch.play,
                workers,
                keep=keep,
                with_maxims=self.maxims,
                concurrency=self.concurrency,
            )
            if self.out is None:
                with self._calling(batch, None):
                    play()
                return
            if has_saved_games(path := Path(self.out)):
                raise InputError(
                    f"{path}: already has games that were saved, which may be people's and are "
                    "never replaced; name a new folder"
                )
            folder = stack.enter_context(claim(path, self.force))
            run, headers = self._describe(batch)
            if self._resume(folder, batch, run, headers):
                with (
                    suppress(*[ReplayError] if self.force else []),
                    _saying_what_is_kept(folder),
                    self._calling(batch, folder, resumed=True),
                ):
                    play(folder, accept_changes=self.accept_changes)
                    return
            folder.begin(run, headers, [setups.stored(setup) for setup in batch.setups])
            with _saying_what_is_kept(folder), self._calling(batch, folder):
                play(folder)

    def _calling(
        self, batch: Batch, folder: Folder | None, resumed: bool = False
    ) -> AbstractContextManager[None]:
        """Give the batch's language models a log of calls, unless a larger run has given one."""
        if not batch.models or (folder is None and current_scope().log is not None):
            return nullcontext()
        guess, most = batch.expected_calls()
        expected = calls.estimate(guess, most, sum(batch.counts) * len(batch.models))
        if self.maxims:
            expected += (
                " --maxims plays each game again for each message, which may take "
                f"{calls.MAXIMS_FACTOR * guess:,} more."
            )
        if folder is None:
            models = [model for each in batch.models.values() for model in each]
            run = [setups.stored(setup) for setup in batch.setups], self._describe(batch)[0]
            log = CallLog(calls.spare_file(models, run), self.max_calls)
            return calls.calling(log, expected, spare=True)
        log = CallLog(
            folder.path / CALLS, self.max_calls, resumed, None if resumed else folder.open
        )
        return _with_page(folder, calls.calling(log, expected))

    def _describe(self, batch: Batch) -> tuple[dict[str, Any], dict[str, bytes]]:
        """What `run.json` says of the batch, and the first line of each table."""
        run = {
            **describe(batch.setups, batch.schema),
            "title": self.title,
            "maxims": self.maxims,
            "yardsticks": self.yardsticks,
            "games": batch.games,
            "pairs": list(batch.pairs),
            "agents": batch.agents,
            "changes": [],
            "exact": batch.exact_counts(),
            "counts": batch.counts,
            "total": batch.total,
        }
        if batch.models:
            models = {pair: [m.settings() for m in each] for pair, each in batch.models.items()}
            run["models"] = json.loads(json.dumps(models))
        first = batch.setups[0]
        return run, batch.schema.headers(first.game, list(first.swept)) | {SAMPLE: b""}

    def _resume(
        self, folder: Folder, batch: Batch, run: dict[str, Any], headers: Mapping[str, bytes]
    ) -> bool:
        """Take up the run in a folder, and return True, unless it is to be begun anew."""
        with suppress(*[InputError] if self.force else []):
            earlier = folder.earlier()
            if earlier and not (self.force and earlier["complete"]):
                check_same(folder, earlier, run, batch.setups, headers[GAMES])
                self._check_models(folder, earlier, run)
                state = ("played", "complete", "files", "changes")
                folder.resume(run | {key: earlier[key] for key in state if key in earlier}, headers)
                done = f"{earlier['played']:,} of {batch.total:,} games"
                print(f"{folder.path} already has {done}", file=sys.stderr)
                return True
        return False

    def _check_models(self, folder: Folder, earlier: dict[str, Any], run: dict[str, Any]) -> None:
        """Stored replies pass the replay check whoever gave them, so compare the models too."""
        for pair, models in run.get("models", {}).items():
            for old, new in zip(earlier.get("models", {}).get(pair, ()), models, strict=False):
                if not (changed := [key for key in new if old.get(key) != new[key]]):
                    continue
                if earlier["complete"] or not self.accept_changes:
                    accept = "" if earlier["complete"] else "add --accept-changes to go on, or "
                    raise InputError(
                        f"{folder.path}: its games of {pair} were played with other settings of "
                        f"the model ({', '.join(changed)}); {accept}{ANEW}"
                    )
                change = {"pair": pair, "after_games": earlier["played"], "before": old}
                earlier["changes"] = [*earlier["changes"], change]


@contextmanager
def _with_page(folder: Folder, calling: AbstractContextManager[None]) -> Iterator[None]:
    """Write the page of dialogues when a run ends, or stops with some games finished."""
    from cardsbot.sims.dialogues import write_dialogues

    def write() -> None:
        if folder.run["played"] and TURNS in folder.run["files"]:
            folder.save()
            print(f"The dialogues are in {write_dialogues(folder.path)}", file=sys.stderr)

    try:
        with calling:
            yield
    except CallError:
        with suppress(InputError):
            write()
        raise
    write()


@contextmanager
def _saying_what_is_kept(folder: Folder) -> Iterator[None]:
    def kept() -> str:
        played, total = folder.run["played"], folder.run["total"]
        return f"Finished games are kept in {folder.path}: {played:,} of {total:,}"

    try:
        yield
    except InputError as error:
        if folder.run["played"] and not isinstance(error, ReplayError):
            error.args = (f"{error}. {kept()}",)
        raise
    except KeyboardInterrupt:
        if folder.run["played"]:
            print(f"Stopped. {kept()}; the same command plays the rest", file=sys.stderr)
        raise


# Experiment files

_KEYS = ["title", *GAME_OPTIONS, *(each.name for each in fields(Experiment)[1:-3])]


def load_experiment(path: Path | None, **given: Any) -> Experiment:
    """Return a file's settings, if there is a file, under any that are given and not None.

    Raises:
        InputError: The file is not TOML, or has a key or a value that is not an option's.
    """
    options = {name: value for name, value in given.items() if value is not None}
    sweep = setups.check_sweep(options.get("sweep"))
    _set_once(options, sweep)
    taken = set(options).union(*(keys for keys in _RIVALS if keys & set(options)))
    stated = _read(path) if path else {}
    kept = {key: values for key, values in stated.pop("sweep", {}).items() if key not in taken}
    stated = {key: value for key, value in stated.items() if key not in taken}
    if _RIVALS[0] & set(stated):
        stated["pairs_file"] = path
    merged = {**stated, **options, "sweep": kept | sweep}
    game_options = {key: merged.pop(key) for key in GAME_OPTIONS if key in merged}
    return Experiment(**merged, game_options=game_options)


def _read(path: Path) -> dict[str, Any]:
    (table, lines), stated = read_toml(path, _MAX_CHARACTERS), {}
    if not table:
        raise InputError(f'{path}: has no settings; write some, as in pair = ["listener,dialog"]')
    settings = list(table.items())
    if isinstance(swept := table.get("sweep"), dict):  # A list of pairs is a sweep already.
        settings += [(key, swept.pop(key)) for key in ("pair", "pairs") if key in swept]
    for written, value in settings:
        begins = re.compile(rf"""[\s\["']*{re.escape(written)}["']?\s*[=\].]""").match
        line = next((f", line {n}" for n, text in enumerate(lines, 1) if begins(text)), "")
        with _naming(f"{path}{line}"):
            key = one_of("key", re.sub("^pairs$", "pair", written).replace("-", "_"), _KEYS)
            if key in stated:
                raise InputError(f"{key} is set twice")
            if key in SETTINGS and isinstance(value, list):
                raise InputError(f"{key} has a list of values; put it under [sweep]")
            stated[key] = _setting(key, value, path.parent)
    with _naming(path):
        _set_once(stated, stated.get("sweep", {}))
    return stated


def _set_once(options: Mapping[str, Any], sweep: Mapping[str, Any]) -> None:
    if both := [key for key in sweep if key in options]:
        raise InputError(f"{both[0]} is both set and swept; leave one out")


@contextmanager
def _naming(path: FilePath | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if path is None:
            raise
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        if path is None:
            raise
        raise InputError(f"{path}: its keys or lists are nested too deeply") from None


def _setting(key: str, value: Any, folder: Path) -> Any:
    """Check one value, and take any path in it from a folder."""
    if key == "pair":
        return _pairs(value, folder)
    if key == "tournament":
        agents = value if isinstance(value, list) else [value]
        if not all(isinstance(agent, str) for agent in agents):
            raise InputError(
                f'tournament must be a list such as ["listener", "dialog"], not {value!r}'
            )
        return agents
    if key == "sweep":
        return _sweep(value, folder)
    if key == "jobs":
        return check_jobs(value)
    if key == "games":
        if isinstance(value, str) and value.isdecimal():
            raise InputError(f"games must be a number without quotes, not {value!r}")
        return check_games(value)
    kind = _KINDS.get(key, str)
    if kind in (int, float):
        value = whole_number(key, value, 0) if kind is int else real_number(key, value, least=0)
    elif kind is bool and not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, without quotes, not {value!r}")
    elif kind is str and (not isinstance(value, str) or "\0" in value):
        raise InputError(f"{key} must be some text in quotes, not {value!r}")
    if key in GAME_OPTIONS:
        GameConfig(**{key: value})
    if key == "task":
        name, options = split_name(value)
        if ":" not in name:
            get_task(name)
        return "@".join([str(folder / name) if ".py:" in name.lower() else name, *options])
    if key in _NAMED and value.lower() not in _NAMED[key]:
        path = folder / local_path(value)
        built_in(key, path, _NAMED[key])  # Refuses a file that is not there.
        return str(path.absolute() if str(path).lower() in _NAMED[key] else path)
    return folder / local_path(value) if key == "out" else value


def _sweep(table: object, folder: Path) -> dict[str, list[Any]]:
    if not isinstance(table, dict):
        raise InputError("sweep must be a table: [sweep], and under it lines such as seed = [1, 2]")
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if key in _KEYS and key not in SETTINGS:
            raise InputError(f"{key} cannot be swept; put it above the line [sweep]")
        if isinstance(value, dict):  # As in dialog.speech_cost = [...]
            flat |= {f"{key}@{option}": values for option, values in value.items()}
        else:
            flat[key] = value
    return {
        key: [_swept(key, each, folder) for each in values]
        for key, values in setups.check_sweep(flat).items()
    }


def _swept(key: str, value: object, folder: Path) -> Any:
    """An option's text is read as on the command line. TOML has no other way to say none."""
    if key in SETTINGS:
        return _setting(key, value, folder)
    return read_value(value) if isinstance(value, str) else value


def _pairs(value: object, folder: Path) -> list[Any]:
    pairs = value if isinstance(value, list) else [value]
    for pair in pairs or [pairs]:
        agents = split_agents(pair, folder) if isinstance(pair, str) else pair
        if not isinstance(agents, list) or [type(agent) for agent in agents] != [str, str]:
            raise InputError(
                'pair must be a list such as ["listener,dialog", "dialog,dialog"]; '
                f"{pair!r} is not two agents"
            )
    return pairs
