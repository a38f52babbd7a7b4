"""Going on with a folder: whether its settings are this batch's, and reading its games back."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import GAMES, SAMPLE, SETUPS
from cardsbot.base.version import VERSION
from cardsbot.sims.folder import ANEW, FORMAT, Folder, read_json
from cardsbot.sims.pairing import Trace
from cardsbot.sims.replay_check import ReplayError, difference
from cardsbot.sims.setups import Setup, is_setting, stored
from cardsbot.sims.tables import Columns, Schema


def describe(setups: Sequence[Setup], schema: Schema) -> dict[str, Any]:
    """What `run.json` says of the game: the first, if a sweep has several."""
    game = setups[0].game
    swept = {
        key: list(dict.fromkeys(each.swept[key] for each in setups)) for key in setups[0].swept
    }
    return {
        "format": FORMAT,
        "version": VERSION,
        **stored(setups[0])["settings"],
        "sweep": swept,
        "places": game.n_places,
        "messages": list(game.messages),
        "board_rows": list(game.dealers_board().rows),
        "fingerprint": game.fingerprint,
        "turns": schema.turns,
        "metrics": [metric.to_json() for metric in schema.metrics],
    }


def check_same(
    folder: Folder,
    earlier: Mapping[str, Any],
    run: Mapping[str, Any],
    setups: Sequence[Setup],
    header: bytes,
    remedy: str = ANEW,
) -> None:
    """Refuse a folder whose games had other settings, naming the difference.

    Args:
        folder: Where the games are.
        earlier: Its `run.json`.
        run: What that would be for the games to come.
        setups: Their setups.
        header: The first line of their `games.csv`.
        remedy: What the error tells the user to do.
    """
    is_batch = earlier.get("seed") is not None
    if is_batch != (run["seed"] is not None):
        what = "a batch's results" if is_batch else "games that were saved"
        raise InputError(f"{folder.path}: already has {what}; {remedy}")
    differences = _differences(earlier, run, ("games", "pairs", "turns", "sweep") * is_batch)
    if not _differences(earlier, run, ["sweep"]):
        try:
            for old, setup in zip(read_json(folder.path / SETUPS), setups, strict=True):
                differences += _of_setups(old, stored(setup))
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{folder.path / SETUPS}: is missing or damaged; {remedy}") from None
    if not differences and (folder.path / GAMES).is_file():
        with (folder.path / GAMES).open("rb") as file:
            if file.readline(len(header)) != header:
                raise InputError(
                    f"{folder.path / GAMES}: has been changed, or has other metrics; {remedy}"
                )
    if differences:
        named = "; ".join(dict.fromkeys(differences))
        raise InputError(f"{folder.path}: has games with other settings ({named}); {remedy}")


def _differences(old: Mapping[str, Any], new: Mapping[str, Any], keys: Sequence[str]) -> list[str]:
    return [
        f"{key}: {old.get(key)} there, {new.get(key)} here"
        for key in keys
        if json.dumps(old.get(key)) != json.dumps(new.get(key))
    ]


def _of_setups(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """A file may have another name, if it holds the same."""
    before, now = {"talk": "fixed"} | old["settings"], new["settings"]
    if old["game"] == new["game"]:
        return _differences(before, now, ["seed"])
    key = "board" if old["game"]["board"] != new["game"]["board"] else "meanings"
    named = _differences(before, now, list(filter(is_setting, now)))
    return named or [f"{key}: the content of {now[key]} differs"]


def sample_rows(pairing: int, traces: Mapping[int, Trace]) -> bytes:
    """The lines of `sample.jsonl` for some games of the run's nth pairing."""
    lines = ({"pairing": pairing, "game": game, "actions": each} for game, each in traces.items())
    return "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode()


class Earlier(AbstractContextManager["Earlier"]):
    """The games that a folder has already, read in order, and compared with their replays.

    Args:
        folder: A folder that is being resumed.
        accept: Whether a pairing that now plays differently may go on, with a note in `run.json`.

    Attributes:
        matched: How many games have been played again, and went as they were stored.
    """

    matched = 0

    def __init__(self, folder: Folder, accept: bool) -> None:
        import pandas as pd

        self._folder, self._accept, self._stack = folder, accept, ExitStack()
        self._games = self._stack.enter_context(
            pd.read_csv(
                folder.path / GAMES,
                iterator=True,
                nrows=folder.run["played"],
                usecols=lambda name: name != "pair" and not is_setting(name),
                encoding_errors="replace",
            )
        )
        self._samples: defaultdict[int, list[bytes]] = defaultdict(list)
        if size := folder.run["files"][SAMPLE][0]:
            with (folder.path / SAMPLE).open("rb") as file:
                for line in file.read(size).splitlines():
                    self._samples[json.loads(line)["pairing"]].append(line)

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start(self, index: int, pair: str, name: str, before: int) -> None:
        """Turn to the run's nth pairing, given its names and the number of games before it."""
        self._pair, self._name, self._before = pair, name, before
        lines = map(json.loads, self._samples.pop(index, ()))
        self._traces = {line["game"]: line["actions"] for line in lines}

    @property
    def accepted(self) -> int:
        """How many of this pairing's games were played before a change that was accepted."""
        changes = self._folder.run["changes"]
        ends = [change["after_games"] for change in changes if change["pair"] == self._pair]
        return max(ends, default=0) - self._before

    def read(self, count: int) -> Columns:
        """The columns of the next games."""
        rows = self._games.get_chunk(count)
        return {name: rows[name].to_numpy() for name in rows}

    def difference(self, old: Columns, new: Columns, traces: Mapping[int, Trace]) -> str | None:
        """Say where some stored games first differ from their replays, if they do."""
        for number in sorted(traces.keys() & self._traces.keys()):
            if where := difference(number, self._traces[number], traces[number]):
                return where
        for name, column in new.items():
            for row in np.flatnonzero(~np.isclose(old[name], column, 1e-12, 0, equal_nan=True)):
                game = new["game"][row]
                return f"game {game} had {name} {old[name][row]} and then {column[row]}"
        self.matched += len(new["game"])
        return None

    def changed(self, where: str, remedies: str) -> None:
        """Note that this pairing now plays differently, if that is to be accepted.

        Raises:
            ReplayError: It is not.
        """
        run = self._folder.run
        if self._accept and not run["complete"]:
            run["changes"] = [*run["changes"], {"pair": self._pair, "after_games": run["played"]}]
            return
        accept = "" if run["complete"] else "add --accept-changes to keep its games and go on, or "
        raise ReplayError(
            f"{self._folder.path}: its games of {self._name} went differently when played again: "
            f"{where}. If an agent, its files or a package has changed, {accept}{ANEW}. {remedies}"
        )
