"""One pair of agents in one setup, which plays any of its games by number, in any process.

One instance in each seat plays the games in the order asked, and keeps whatever it keeps. For each
game the global generators of `random`, NumPy and PyTorch are seeded from the batch's seed.
"""

import copy
import itertools
import random
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, chdir, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cardsbot.agents import store
from cardsbot.agents.compiled import Bot, is_compiled
from cardsbot.agents.llm import TextAgent
from cardsbot.agents.llm.calls import scope
from cardsbot.agents.loop import LOG_ACTION, BatchPlayer, batch_player, make_log, make_outcomes
from cardsbot.agents.match import seat_pair
from cardsbot.agents.names import AgentLike, Factory, split_agents
from cardsbot.agents.protocol import Agent
from cardsbot.base.errors import AgentError, InputError
from cardsbot.base.rng import stream_key
from cardsbot.game import deals
from cardsbot.game.rules import ALWAYS, KEY, NEVER, OPEN, TURNS, Unheard
from cardsbot.sims.setups import Pair, Setup, label_of
from cardsbot.sims.tables import Played

PUBLISHED_PAIRS = (("listener", "listener"), ("listener", "dialog"), ("dialog", "dialog"))

Pairs = Iterable[Sequence[AgentLike] | str]
Trace = list[list[int | str]]
"""The two actions of each turn of a game, with a text in the place of its number."""
Numbers = range | np.ndarray
"""The numbers of some games."""

_TRACED_TURNS = 5000


def check_pairs(pairs: Pairs | None, folder: Path = Path()) -> list[Pair]:
    """Return each pair as two agents; by default, the paper's three pairs.

    Args:
        pairs: Each is two agents, or a text such as "listener,dialog".
        folder: Where a relative path in a name begins.
    """
    checked = []
    for given in [pairs] if isinstance(pairs, str) else PUBLISHED_PAIRS if pairs is None else pairs:
        pair = split_agents(given, folder) if isinstance(given, str) else given
        if not isinstance(pair, Sequence) or len(pair) != 2:
            form = "listener,dialog" if isinstance(given, str) else "('listener', 'dialog')"
            raise InputError(f"a pair is two agents, as in {form}, not {given!r}")
        checked.append((pair[0], pair[1]))
    if not checked:
        raise InputError("there are no pairs to play; give one, as in [('listener', 'dialog')]")
    return checked


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats of a name. Two instances of one class must stay apart in results."""
    taken: dict[str, None] = {}
    for stem in names:
        name, repeat = stem, 1
        if "\n" in stem or "\r" in stem:
            raise InputError(f"a name must be one line, not {stem!r}")
        while name in taken:
            repeat += 1
            name = f"{stem} #{repeat}"
        taken[name] = None
    return list(taken)


def is_built_in(agent: object) -> bool:
    """Whether an agent is one of our bots as we wrote it, and so known to forget each game."""
    ours = isinstance(agent, Bot) and type(agent).__module__.startswith("cardsbot.")
    return ours and {"reset", "act"}.isdisjoint(vars(agent))


def is_forgetful(agent: object) -> bool:
    """Whether an agent is known to carry nothing from one game to the next."""
    if isinstance(agent, TextAgent):
        return not agent.remembers
    scripted = type(agent).__module__.startswith("cardsbot.agents.scripted.")
    return scripted or is_built_in(agent)


def inside(folder: Path | None) -> AbstractContextManager[object]:
    """Work in a folder, if one is given and this machine has it."""
    return chdir(folder) if folder and folder.is_dir() else nullcontext()


class Deals:
    """The deals of a setup.

    Args:
        setup: The game and the seed.
        games: A number of deals, or "all".

    Attributes:
        count: How many there are.
        uneven: Whether they are all the deals, and some are likelier than others.
    """

    def __init__(self, setup: Setup, games: int | str) -> None:
        self._game, self._keys = setup.game, deals.seed_keys(setup.settings["seed"])
        self._every = games == "all"
        self.count = len(setup.game.every_deal()) if self._every else int(games)
        self.uneven = self._every and bool(np.ptp(np.bincount(setup.game.parts)))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_all"}

    @cached_property
    def _all(self) -> np.ndarray:
        return deals.all_deals(self._game, self._keys)

    def table(self, numbers: Numbers) -> np.ndarray:
        """The table of deals of some games."""
        if self._every:
            return self._all[numbers]
        if isinstance(numbers, range):
            return deals.random_deals(self._game, self._keys, len(numbers), numbers.start)
        return np.vstack([self.table(range(each, each + 1)) for each in numbers.tolist()])


class Pairing:
    """Two agents in a setup. A pickle or a `fresh` copy makes new agents from the same factories.

    Args:
        pair: The name of the pair.
        factories: What makes each seat's agent.
        setup: The game and the seed.
        dealt: Its deals.
        home: The folder in which to make the agents, if not the present one.

    Attributes:
        name: The pair's name, with any swept settings.
        compiled: Whether no agent's Python code runs in a game.
        replaying: Whether a language model may give only the replies that are stored.
    """

    replaying = False
    _seeds_globals = True

    def __init__(
        self, pair: str, factories: Sequence[Factory], setup: Setup, dealt: Deals, home: Path | None
    ) -> None:
        self.pair, self.setup, self.game, self.deals = pair, setup, setup.game, dealt
        self.name, self._factories, self.home = label_of(pair, setup.swept), factories, home
        self._policies: dict[str, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {key: each for key, each in vars(self).items() if key not in ("agents", "_player")}

    def fresh(self) -> "Pairing":
        """The same pairing, with agents that have played no game."""
        return copy.copy(self)

    def for_thread(self) -> "Pairing":
        """A fresh pairing with its agents made, which leaves the shared global generators alone."""
        own = self.fresh()
        own._seeds_globals = False
        own._player  # noqa: B018
        return own

    @cached_property
    def agents(self) -> tuple[Agent, Agent]:
        """The instance in each seat."""
        with inside(self.home), _keeping_generators():
            _seed_globals(stream_key(self.setup.settings["seed"], "making"))
            return seat_pair(self.game, self._factories)

    @property
    def models(self) -> list[TextAgent]:
        """The agents that play through text."""
        return [agent for agent in self.agents if isinstance(agent, TextAgent)]

    @cached_property
    def compiled(self) -> bool:
        return all(is_compiled(agent, self.game) for agent in self.agents)

    def solve(self) -> None:
        """Make the bots' policies now, so that they travel to workers with this pairing."""
        with store.lending(self._policies) as policies:
            for agent in self.agents:
                if isinstance(agent, Bot) and agent.compiles(self.game):
                    agent.brain(self.game.public, 1)
                elif is_built_in(agent):
                    agent.reset(self.game.public, 0, np.random.default_rng(0))
        self._policies = policies

    @cached_property
    def _player(self) -> BatchPlayer:
        return batch_player(self.game, self.agents)

    def play(
        self,
        numbers: Numbers,
        logged: bool = False,
        traced: Collection[int] = (),
        unheard: Unheard = OPEN,
        table: np.ndarray | None = None,
    ) -> tuple[Played, dict[int, Trace], AgentError | None]:
        """Play some games in order, up to any in which an agent fails.

        Args:
            numbers: The games.
            logged: Whether to keep the log of every turn.
            traced: The positions in `numbers` of the games whose traces are wanted.
            unheard: For each seat, a turn on which what it says is withheld.
            table: Their deals, if the caller has drawn them already.

        Returns:
            The finished games, the traces by game number, and the error if there was one.
        """
        table = self.deals.table(numbers) if table is None else table
        outcomes, count = make_outcomes(len(numbers)), len(numbers)
        log, logged_turns = make_log(count * self.game.max_turns if logged else 0), 0
        texts: list[tuple[int, int, int, str]] = []
        traces, failure, compiled = {}, None, self.compiled
        cuts = sorted({0, count, *traced, *(row + 1 for row in traced)}) if compiled else None
        seeded, has_models = self._seeds_globals and not compiled, bool(self.models)
        usage: list[Counter[str]] = []
        with store.lending(self._policies), _keeping_generators() if seeded else nullcontext():
            for first, end in itertools.pairwise(cuts or range(count + 1)):
                room = (
                    log[logged_turns:] if logged or first not in traced else make_log(_TRACED_TURNS)
                )
                said: list[tuple[int, int, int, str]] = []
                if seeded:
                    _seed_globals(table.item(first, KEY) ^ table.item(first, KEY + 1))
                try:
                    number = int(numbers[first])
                    with self._calling(number, unheard, usage) if has_models else nullcontext():
                        self._player(table[first:end], outcomes[first:end], unheard, room, said)
                except AgentError as error:
                    count, failure = first + error.row, error
                    error.row = int(numbers[count])
                    error.args = (f"{self.name}, game {error.row}: {error}",)
                    break
                texts += [(first + row, turn, seat, text) for row, turn, seat, text in said]
                if first in traced:
                    traces[int(numbers[first])] = _trace(room[: outcomes[first, TURNS]], said)
                if logged:
                    logged_turns += outcomes[first:end, TURNS].sum()
        if isinstance(numbers, range):
            numbers = np.arange(numbers.start, numbers.stop)
        log = log[: outcomes[:count, TURNS].sum()]
        played = Played(self.game, numbers[:count], table[:count], outcomes[:count], log, texts)
        played.usage = usage[:count]
        return played, traces, failure

    def _calling(
        self, number: int, unheard: Unheard, usage: list[Counter[str]]
    ) -> AbstractContextManager[None]:
        """Label a game's calls to language models, and add their counts to `usage`."""
        usage.append(Counter())
        withheld = [
            f"seat {seat}" if turn == ALWAYS else f"seat {seat}, turn {turn}"
            for seat, turn in enumerate(unheard)
            if turn != NEVER
        ]
        return scope(
            {"pair": self.pair, **self.setup.swept, "game": number},
            unheard="; ".join(withheld) or None,
            usage=usage[-1],
            replay=self.replaying,
        )


def _trace(log: np.ndarray, said: Iterable[tuple[int, int, int, str]]) -> Trace:
    trace = log[:_TRACED_TURNS, :, LOG_ACTION].tolist()
    for _, turn, seat, text in said:
        if turn < len(trace):
            trace[turn][seat] = text
    return trace


def _seed_globals(key: int) -> None:
    random.seed(key)
    np.random.seed(key % 2**32)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(key)  # On every device.


@contextmanager
def _keeping_generators() -> Iterator[None]:
    """Leave the global generators as the caller's script had them."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state(legacy=False))  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_rng_state, torch.get_rng_state())
            if torch.cuda.is_initialized():
                stack.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        yield
