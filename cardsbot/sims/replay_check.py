"""The replay check, which keeps a batch's games the same however they are split or resumed.

The right games are those that one instance a seat plays in order. Wherever they are played in
another way, or were played by an earlier run, a fresh agent plays a sample of them again, and any
difference in the actions stops the run. Of `SAMPLE` games, one or more is altered with probability
1 - 0.9^64 = 0.999 if a change alters one game in ten.

No sample can show a learner whose play changes only after more games than a worker sees. So a
fresh agent also plays `SAMPLE` games twice, a few at a time. If it holds anything other after the
second time than after the first, or anything that cannot be compared, it may be counting its
experience, and its games are played in order. A cache is the same after both times.
"""

import hashlib
import os
import threading
from collections.abc import Iterator, Mapping
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.names import name_of
from cardsbot.agents.protocol import remembers
from cardsbot.base.errors import InputError
from cardsbot.base.plugins import pack
from cardsbot.sims.pairing import Numbers, Pairing, Trace, is_forgetful
from cardsbot.sims.workers import Workers

SAMPLE = 64
REMEDIES = (
    "An agent that learns across games needs remembers = True, and one that makes random choices "
    "must draw them from the rng that reset is given"
)

_GOLDEN = (5**0.5 - 1) / 2
_PROBED = 16
_LOCKS = type(threading.Lock()), type(threading.RLock())
_SECONDS_HERE = 2.0


class ReplayError(InputError):
    """A game went differently when it was played again."""


def priority(numbers: Any) -> Any:
    """A number from 0 to 1 for each game. The lowest are spread evenly over any run of games."""
    return numbers * _GOLDEN % 1


def is_stored(numbers: np.ndarray) -> np.ndarray:
    """Whether a folder keeps each game's actions. However early a run stops, it has a sample."""
    return priority(numbers) * (numbers + 1) < SAMPLE + 2


def sample_of(games: range) -> list[int]:
    """`SAMPLE` games, spread evenly, or all if there are no more."""
    if len(games) <= SAMPLE:
        return list(games)
    bounds = np.arange(SAMPLE + 1) * len(games) // SAMPLE
    return [games[int(at)] for at in bounds[:-1] + priority(np.arange(SAMPLE)) * np.diff(bounds)]


def difference(number: int, before: Trace, now: Trace) -> str | None:
    """Say where two playings of a game first differ, if they do."""
    for turn, both in enumerate(zip(before, now, strict=False)):
        for seat, (old, new) in enumerate(zip(*both, strict=True)):
            if old != new:
                return f"in game {number}, turn {turn}, seat {seat} played {old!r} and then {new!r}"
    if len(before) != len(now):
        return f"game {number} took {len(before)} turns and then {len(now)}"
    return None


def traces_of(pairing: Pairing, numbers: Numbers) -> dict[int, Trace]:
    """Play some games, and return their actions."""
    _, traces, error = pairing.play(numbers, traced=range(len(numbers)))
    if error:
        raise error
    return traces


class Memory(NamedTuple):
    """What agents carry from game to game.

    Attributes:
        declared: Whether one of them has `remembers = True`.
        differs: Where a game went differently the second time, if one did.
        grows: The attributes that were not the same after the second time.
    """

    declared: bool = False
    differs: str | None = None
    grows: str = ""

    @property
    def needs_order(self) -> bool:
        """Whether the games may depend on those before them."""
        return bool(self.declared or self.differs or self.grows)


def memory_of(pairing: Pairing, workers: Workers) -> Memory:
    """Find out whether a pairing's agents carry anything from game to game."""
    if any(map(remembers, pairing.agents)):
        return Memory(declared=True)
    if all(map(is_forgetful, pairing.agents)):
        return Memory()
    # Two games will do if no agent's state is compared, or if the games are paid for.
    few = pairing.models or all(map(_is_vouched_for, pairing.agents))
    games = range(min(2 if few else SAMPLE, pairing.deals.count))
    chunks = (games[first : first + _PROBED] for first in games[::_PROBED])
    found = list(workers.map(pairing, _play_twice, chunks))
    differs = next(filter(None, (memory.differs for memory in found)), None)
    return Memory(False, differs, next(filter(None, (memory.grows for memory in found)), ""))


def _is_vouched_for(agent: object) -> bool:
    return is_forgetful(agent) or getattr(agent, "remembers", None) is False


def _play_twice(pairing: Pairing, numbers: range) -> Memory:
    pairing = pairing.fresh()
    _, first, error = pairing.play(numbers, traced=range(len(numbers)))
    if error:  # The batch itself will meet it, and report it.
        return _play_twice(pairing, numbers[: len(first)]) if first else Memory()
    dict(_state_digests(pairing))  # An object's first pickling leaves a note in its class.
    held = dict(_state_digests(pairing))
    _, second, _ = pairing.play(numbers, traced=range(len(numbers)))
    differs = next(filter(None, (difference(n, first[n], second[n]) for n in second)), None)
    grows = [key for key, digest in _state_digests(pairing) if held.get(key) != digest]
    return Memory(False, differs, " and ".join(dict.fromkeys(name for _, name in grows)))


def _state_digests(pairing: Pairing) -> Iterator[tuple[tuple[int, str], bytes]]:
    for seat, agent in enumerate(pairing.agents):
        if _is_vouched_for(agent):
            continue
        state: Any = object.__getstate__(agent)
        attributes, slots = state if isinstance(state, tuple) else (state, None)
        name = name_of(agent)
        held = {
            f"{name}.{key}": each for key, each in {**(attributes or {}), **(slots or {})}.items()
        }
        for key, value in {**held, f"the class or module of {name}": type(agent)}.items():
            try:
                yield (seat, key), hashlib.sha256(pack(value)).digest()
            except Exception:
                # A generator or a connection may hold anything, so it never counts as the same.
                if key in held and not isinstance(value, _LOCKS):
                    yield (seat, key), os.urandom(32)


class SplitCheck:
    """Checks the games that workers play against fresh agents.

    The sample is played here, which also shows any difference between this process and the
    workers. What would hold a run of slow games up is left to the workers, at the end.

    Args:
        pairing: Who plays.
        games: The games that are split.
        workers: Those who play them.

    Attributes:
        sample: The games whose traces `add` must be given.
    """

    def __init__(self, pairing: Pairing, games: range, workers: Workers) -> None:
        self.sample = frozenset(sample_of(games))
        self._pairing, self._here, self._workers = pairing, pairing.fresh(), workers
        self._later: dict[int, Trace] = {}
        self._began, self._spent = perf_counter(), 0.0

    def add(self, traces: Mapping[int, Trace]) -> None:
        """Check a chunk's games, or put them off.

        Raises:
            InputError: One went differently.
        """
        for number in sorted(self.sample & traces.keys()):
            began = perf_counter()
            if self._spent > _SECONDS_HERE + (began - self._began) / 10:
                self._later[number] = traces[number]
                continue
            self._compare(traces, traces_of(self._here, range(number, number + 1)))
            self._spent += perf_counter() - began

    def finish(self) -> None:
        """Check the games that were put off."""
        shares = np.array_split(np.array(list(self._later)[::-1]), self._workers.width())
        for again in self._workers.map(self._pairing, _fresh_traces, filter(len, shares)):
            self._compare(self._later, again)

    def _compare(self, before: Mapping[int, Trace], again: Mapping[int, Trace]) -> None:
        for number, trace in again.items():
            if where := difference(number, before[number], trace):
                raise cannot_split(self._pairing, where)


def _fresh_traces(pairing: Pairing, numbers: np.ndarray) -> dict[int, Trace]:
    return traces_of(pairing.fresh(), numbers)


def cannot_split(pairing: Pairing, where: str) -> InputError:
    """The error for agents whose games would depend on the workers."""
    alone = (
        "one at a time, with --concurrency 1" if pairing.models else "in one process, with --jobs 1"
    )
    return InputError(
        f"{pairing.name}: its games cannot be split among workers, since one went differently when "
        f"played again: {where}. {REMEDIES}. Otherwise play {alone}"
    )
