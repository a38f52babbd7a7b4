"""Playing several pairings on the same deals, a chunk of games at a time."""

import itertools
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from functools import partial
from numbers import Integral
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

from cardsbot.agents import store
from cardsbot.agents.compiled import Bot, is_compiled
from cardsbot.agents.llm import TextAgent
from cardsbot.agents.llm.calls import NotStored
from cardsbot.agents.names import Factory, name_of
from cardsbot.base.errors import AgentError, InputError
from cardsbot.base.files import SAMPLE
from cardsbot.game import Game
from cardsbot.game.metrics import STANDARD_METRICS, Baseline, own_metrics
from cardsbot.sims import maxims, replay_check
from cardsbot.sims.baselines import published
from cardsbot.sims.calls import Threads, expected_calls
from cardsbot.sims.folder import Folder
from cardsbot.sims.pairing import (
    Deals,
    Pairing,
    Pairs,
    Trace,
    check_pairs,
    distinct,
    inside,
    is_built_in,
    is_forgetful,
)
from cardsbot.sims.progress import Progress
from cardsbot.sims.resuming import Earlier, sample_rows
from cardsbot.sims.setups import Pair, Setup, check_size, label_of, setup_of
from cardsbot.sims.statistics import Summary, Totals, moves_all
from cardsbot.sims.tables import Columns, Schema
from cardsbot.sims.workers import Workers

MAX_GAMES = 100_000_000
_GAMES_AT_ONCE, _TURNS_AT_ONCE = 2**14, 2**18
_QUICK, _SLOW = 0.1, 0.4
"""The seconds that a chunk should take: Ctrl-C and the bar wait for it, and a kill loses it."""
_SECONDS_TO_CHECK = 0.25
"""For this long a folder's check goes on past its least sample, to catch rarer changes."""


def check_games(games: object) -> int | str:
    """Return a number of games, or "all"."""
    if isinstance(games, str) and games.lower() == "all":
        return "all"
    if isinstance(games, Integral) and not isinstance(games, bool) and 0 < int(games) <= MAX_GAMES:
        return int(games)
    raise InputError(f"games must be all, or a whole number from 1 to {MAX_GAMES:,}, not {games}")


class Batch:
    """Each pair in each setup. Making one checks everything, and plays nothing.

    Args:
        setups: The games and their seeds.
        pairs: The agents.
        games: How many each pair plays in each setup, or "all".
        turns: Whether a folder is to hold every turn.
        home: Where paths in agents' names begin, if not in the present folder.

    Attributes:
        counts: The games of a pairing, in each setup.
        total: The games in all.
        agents: A description of each pair's agents.
        models: For each pair that has any, its agents that play through text.
        tables: After `play` with `keep`: each pairing's labels, and its games' columns by chunk.

    Raises:
        InputError: An agent cannot be made, or cannot play one of the games.
    """

    def __init__(
        self,
        setups: Sequence[Setup],
        pairs: Sequence[Pair],
        games: int | str,
        turns: bool = False,
        home: Path | None = None,
    ) -> None:
        check_size(len(setups) * len(pairs))
        self.setups, self.games, self._home = setups, check_games(games), home
        dealt = [Deals(setup, self.games) for setup in setups]
        self.counts = [each.count for each in dealt]
        self.total = sum(self.counts) * len(pairs)
        weighted = any(each.uneven for each in dealt)
        self.schema = Schema.of([setup.game for setup in setups], turns, weighted)
        names = distinct(",".join(map(name_of, pair)) for pair in pairs)
        with inside(home):
            self.pairs = {n: [*map(Factory, pair)] for n, pair in zip(names, pairs, strict=True)}
        self.agents: list[list[str]] = []
        self.models: dict[str, list[TextAgent]] = {}
        self._ready: dict[str, Pairing] = {}
        self._deterministic: set[str] = set()
        for name, factories in self.pairs.items():
            pairing = Pairing(name, factories, setups[0], dealt[0], home)
            bots = [agent for agent in pairing.agents if isinstance(agent, Bot)]
            for bot, setup in itertools.product(bots, setups[1:]):
                bot.check(setup.game.public)
            self.agents.append(
                [repr(a) if is_built_in(a) else type(a).__qualname__ for a in pairing.agents]
            )
            if pairing.models:
                self.models[name], self.schema = pairing.models, self.schema._replace(usage=True)
            for setup in setups if len(bots) == 2 else ():
                if all(is_compiled(bot, setup.game) and not bot.stochastic for bot in bots):
                    self._deterministic.add(label_of(name, setup.swept))
            if len(self._ready) < 4:  # Agents may be slow to make, but large too.
                self._ready[name] = pairing
        self.tables: list[tuple[dict[str, object], list[Columns]]] = []
        self._summaries: list[Summary] = []

    def is_exact(self, pair: str, setup: Setup) -> bool:
        """Whether every deal is played, and nothing is left to chance."""
        channel = setup.game.channel
        certain = channel.mute or not channel.noise
        return (
            self.games == "all" and certain and label_of(pair, setup.swept) in self._deterministic
        )

    def exact_counts(self) -> dict[str, int]:
        """The number of games of each exact pairing, by its label."""
        return {
            label_of(pair, setup.swept): count
            for setup, count in zip(self.setups, self.counts, strict=True)
            for pair in self.pairs
            if self.is_exact(pair, setup)
        }

    def expected_calls(self) -> tuple[int, int]:
        """A guess at the calls to language models that the games need, and the most possible."""
        figures = [
            expected_calls(models, setup.game, count)
            for setup, count in zip(self.setups, self.counts, strict=True)
            for models in self.models.values()
        ]
        return sum(guess for guess, _ in figures), sum(most for _, most in figures)

    def summaries(self) -> list[Summary]:
        """The figures of the pairings that have been played."""
        return self._summaries

    def pairings(self) -> Iterator[Pairing]:
        """The pairings in the order of the results, each with agents that have played no game."""
        for setup in self.setups:
            dealt = Deals(setup, self.games)
            for name, factories in self.pairs.items():
                ready = self._ready.pop(name, None)
                yield ready or Pairing(name, factories, setup, dealt, self._home)

    def _solve_last_bot(self) -> None:
        """Ask for the tables of the built-in bot that the first setting needs last."""
        game = self.setups[0].game
        agents = [agent for pairing in self._ready.values() for agent in pairing.agents]
        for bot in reversed(agents):
            if isinstance(bot, Bot) and is_built_in(bot) and is_compiled(bot, game):
                bot.brain(game.public, 1)
                return

    def play(
        self,
        workers: Workers,
        folder: Folder | None = None,
        *,
        keep: bool = False,
        with_maxims: bool = False,
        accept_changes: bool = False,
        concurrency: int = 1,
    ) -> None:
        """Play the games that the folder does not have yet, and summarise them all.

        Args:
            workers: Where to play.
            folder: Where to write the games, begun or resumed.
            keep: Whether to hold the games' columns in `tables`.
            with_maxims: Whether to measure Grice's maxims too.
            accept_changes: Whether to go on although the folder's games now go differently.
            concurrency: How many games of a language model to play at once, in this process.

        Raises:
            AgentError: An agent failed. The games before that one are kept.
            InputError: The replay check failed.
        """
        stored = folder.run["played"] if folder else 0
        self.tables, self._summaries = [], []
        first_pair, before, progress = next(iter(self.pairs)), 0, Progress(self.total, stored)
        threads = Threads(concurrency)

        def workers_of(pairing: Pairing) -> Workers:
            return workers if not pairing.models else threads if concurrency > 1 else Workers()

        resumed = Earlier(folder, accept_changes) if folder and stored else nullcontext()
        with resumed as earlier, closing(threads), store.preparing(self._solve_last_bot):
            for index, pairing in enumerate(self.pairings()):
                count, leads = pairing.deals.count, pairing.pair == first_pair
                if earlier:
                    earlier.start(index, pairing.pair, pairing.name, before)
                if leads:
                    kind = np.min_scalar_type(
                        max(pairing.game.max_turns, pairing.game.moves_if_lost)
                    )
                    baseline = np.empty(count if len(self.pairs) > 1 else 0, kind)
                labels = {"pair": pairing.pair, **pairing.setup.swept}
                totals, talk = Totals(self.schema.metrics), maxims.Talk(pairing.game)
                self.tables.append((labels, []))
                where = workers_of(pairing)
                source = _Games(pairing, index, self.schema, where, folder, with_maxims)
                had, before = min(max(stored - before, 0), count), before + count
                for columns, counts in source.all(had, earlier, progress):
                    rows = slice(columns["game"][0], columns["game"][-1] + 1)
                    if leads and len(baseline):
                        baseline[rows] = moves_all(columns)
                    totals.add(columns, None if leads else baseline[rows])
                    if with_maxims:
                        talk.add(counts, columns.get("weight"))
                    if keep:
                        self.tables[-1][1].append({n: each.copy() for n, each in columns.items()})
                exact = [self.is_exact(name, pairing.setup) for name in (pairing.pair, first_pair)]
                row = labels | totals.summary(pairing.pair, *exact)
                row["paper"] = published(pairing.game, pairing.agents)
                if with_maxims:
                    row["maxims"] = talk.estimates(exact[0])
                self._summaries.append(row)
            if earlier:
                print(
                    f"{earlier.matched:,} of the {stored:,} stored games were played again, and "
                    "matched; --force on a finished run plays all anew",
                    file=sys.stderr,
                )
        # Last, so that the games played to measure relevance cannot teach an agent anything.
        with closing(threads):
            for pairing, row in zip(self.pairings() if with_maxims else (), self._summaries):  # noqa: B905
                maxims.add_moves_saved(row["maxims"], pairing, row["exact"], workers_of(pairing))


def run_batch(game: Game, pairs: Pairs | None, games: int | str, seed: int) -> Batch:
    """Check everything, then play each pairing in this process.

    Args:
        game: What is played.
        pairs, games, seed: As for `simulate`.

    Returns:
        The batch, whose `summaries` has the figures.

    Raises:
        InputError: As `simulate` does.
    """
    batch = Batch([setup_of(game, seed)], check_pairs(pairs), games)
    batch.play(Workers())
    return batch


def play_baseline(baseline: Baseline, setup: Setup, games: int | str) -> Summary:
    """A yardstick's figures on a batch's deals, with the keys of a pairing's summary."""
    game, seed = setup.game, setup.settings["seed"]
    row: Summary = {"pair": None, **setup.swept, "games": None, "exact": False}
    for metric in STANDARD_METRICS:
        if metric.column_in({*game.outcome_columns, *Schema.of([game]).derived}):
            row |= dict.fromkeys([metric.name, f"{metric.name}_interval"][: 1 + metric.interval])
    if baseline.summary:
        row |= baseline.summary(game, games, seed)
    else:
        row |= run_batch(game, [baseline.pair or ()], games, seed).summaries()[0]
    row.setdefault("lower_bound", False)
    return row | {"pair": baseline.name, "paper": None, "yardstick": True}


class _Chunk(NamedTuple):
    """What comes of playing some games, up to any in which an agent failed."""

    columns: Columns
    counts: maxims.Counts
    traces: dict[int, Trace]
    rows: dict[str, bytes]
    seconds: float
    error: AgentError | None


def _play_chunk(
    pairing: Pairing,
    numbers: range,
    *,
    schema: Schema,
    index: int | None,
    with_maxims: bool,
    sample: Collection[int],
) -> _Chunk:
    """`index` is the pairing's place in a folder, if there is one; `sample` are traced too."""
    began, every = perf_counter(), np.arange(numbers.start, numbers.stop)
    kept = set() if index is None else set(every[replay_check.is_stored(every)].tolist())
    traced = {number - numbers.start for number in {*kept, *sample} if number in numbers}
    schema = schema._replace(metrics=own_metrics(pairing.game))
    logged = schema.turns or bool(schema.metrics) or with_maxims
    played, traces, error = pairing.play(numbers, logged, traced)
    columns, rows = schema.games(played), {}
    if index is not None:
        rows = schema.rows([pairing.pair, *pairing.setup.swept.values()], played, columns)
        rows[SAMPLE] = sample_rows(index, {n: each for n, each in traces.items() if n in kept})
    counts = maxims.count(played) if with_maxims and len(played.table) else {}
    return _Chunk(columns, counts, traces, rows, perf_counter() - began, error)


class _ThreadCheck(replay_check.SplitCheck):
    """Plays each sampled game again at once, alone and with its stored replies."""

    def __init__(self, pairing: Pairing, games: range, workers: Threads) -> None:
        super().__init__(pairing, games, workers)
        self._turn, self._here = workers.turn, pairing.for_thread()
        self._here.replaying = True

    def add(self, traces: Mapping[int, Trace]) -> None:
        for number in sorted(self.sample & traces.keys()):
            try:
                with self._turn:
                    again = replay_check.traces_of(self._here, range(number, number + 1))
            except NotStored as error:
                raise replay_check.cannot_split(self._pairing, str(error)) from None
            self._compare(traces, again)

    def finish(self) -> None:
        """Nothing is put off."""


class _Games:
    """One pairing's games in order: those that a folder has, checked, and then new ones."""

    def __init__(
        self,
        pairing: Pairing,
        index: int,
        schema: Schema,
        workers: Workers,
        folder: Folder | None,
        with_maxims: bool,
    ) -> None:
        self._pairing, self._workers, self._folder = pairing, workers, folder
        self._schema, self._with_maxims = schema, with_maxims
        self._job = partial(
            _play_chunk,
            schema=schema._replace(metrics=()),  # The user's code travels with the pairing.
            index=index if folder else None,
            with_maxims=with_maxims,
        )

    def all(
        self, had: int, earlier: Earlier | None, progress: Progress
    ) -> Iterator[tuple[Columns, maxims.Counts]]:
        """Yield the columns of each chunk, and what the maxims count in it."""
        pairing, memory = self._pairing, replay_check.Memory()
        split = self._workers.split or isinstance(self._workers, Threads)
        if had or split:
            pairing.replaying = had > 0
            memory = replay_check.memory_of(pairing, Workers() if pairing.models else self._workers)
            pairing.replaying = False
        if split and memory.needs_order:
            self._keep_here(memory)
        if earlier and had:
            whole = memory.needs_order or self._with_maxims
            yield from (self._replay_all if whole else self._replay_sample)(had, earlier)
        if had == pairing.deals.count:
            return
        pairing.solve()
        with progress.showing(f"Playing {pairing.name}") as advance:
            for chunk in self._chunks(range(had, pairing.deals.count)):
                if count := len(chunk.columns["game"]):
                    if self._folder:
                        self._folder.add(count, chunk.rows)
                    yield chunk.columns, chunk.counts
                    advance(count)
                if chunk.error:
                    raise chunk.error

    def _keep_here(self, memory: replay_check.Memory) -> None:
        if memory.differs:
            raise replay_check.cannot_split(self._pairing, memory.differs)
        if memory.grows:
            how = "one game at a time" if self._pairing.models else "in one process"
            print(
                f"{self._pairing.name} plays {how}, as games may change {memory.grows}. "
                "If that cannot affect its play, give the agent remembers = False",
                file=sys.stderr,
            )
        self._workers = Workers()

    def _replay_sample(self, had: int, earlier: Earlier) -> Iterator[tuple[Columns, maxims.Counts]]:
        sample = []
        for first in range(0, had, 4 * _GAMES_AT_ONCE):
            columns = earlier.read(min(4 * _GAMES_AT_ONCE, had - first))
            since = columns["game"] - max(earlier.accepted, 0)
            for row in np.flatnonzero(replay_check.is_stored(columns["game"]) & (since >= 0)):
                sample.append({name: column[[row]] for name, column in columns.items()})
            yield columns, {}
        sample.sort(key=lambda old: replay_check.priority(old["game"].item()))
        fresh, began = self._pairing.fresh(), perf_counter()
        fresh.replaying = True
        with Progress(len(sample)).showing(f"Checking {fresh.name}") as advance:
            for done, old in enumerate(sample):
                if done >= replay_check.SAMPLE and perf_counter() > began + _SECONDS_TO_CHECK:
                    return
                number = old["game"].item()
                played, traces, error = fresh.play(range(number, number + 1), True, [0])
                if error and not isinstance(error, NotStored):
                    raise error
                new = self._schema.games(played)
                if where := str(error) if error else earlier.difference(old, new, traces):
                    earlier.changed(where, replay_check.REMEDIES)
                    return
                advance(1)

    def _replay_all(self, had: int, earlier: Earlier) -> Iterator[tuple[Columns, maxims.Counts]]:
        """A learner must play every game again to learn the same, and the maxims need them all."""
        self._pairing.replaying = True
        with Progress(had).showing(f"Replaying {self._pairing.name}") as advance:
            for chunk in self._chunks(range(had), cut=earlier.accepted):
                if isinstance(chunk.error, NotStored):
                    earlier.changed(str(chunk.error), replay_check.REMEDIES)
                if chunk.error:
                    raise chunk.error
                old = earlier.read(len(chunk.columns["game"]))
                if where := earlier.difference(old, chunk.columns, chunk.traces):
                    if old["game"][0] >= earlier.accepted:
                        earlier.changed(where, replay_check.REMEDIES)
                    if self._with_maxims:
                        raise InputError(
                            f"{self._pairing.name}: the maxims of games played before a change "
                            "cannot be measured; leave out --maxims, or name a new folder"
                        )
                yield old, chunk.counts
                advance(len(old["game"]))
        self._pairing.replaying = False

    def _chunks(self, games: range, cut: int = 0) -> Iterator[_Chunk]:
        """Play games in chunks of a fraction of a second, of which one begins at game `cut`."""
        pairing, workers = self._pairing, self._workers
        check: replay_check.SplitCheck | None = None
        if workers.remote or (workers.split and not all(map(is_built_in, pairing.agents))):
            check = replay_check.SplitCheck(pairing, games, workers)
        elif isinstance(workers, Threads) and not all(map(is_forgetful, pairing.agents)):
            check = _ThreadCheck(pairing, games, workers)
        logged = self._schema.turns or self._schema.metrics or self._with_maxims
        most = _TURNS_AT_ONCE // pairing.game.max_turns if logged else _GAMES_AT_ONCE
        most, size = 1 if pairing.models else min(max(most, 1), _GAMES_AT_ONCE), 1

        def ranges() -> Iterator[range]:
            left = games
            while left:
                count = min(size, cut - left.start) if cut > left.start else size
                yield left[:count]
                left = left[count:]

        job, done = partial(self._job, sample=check.sample if check else ()), 0
        for chunk in workers.map(pairing, job, ranges()):
            count = len(chunk.columns["game"])
            done += count
            if check:
                check.add(chunk.traces)
                if done == len(games):
                    check.finish()
            yield chunk
            if chunk.seconds < _QUICK:
                size = min(max(size, 2 * count), most)
            elif chunk.seconds > _SLOW:
                size = max(int(count * _SLOW / 2 / chunk.seconds), 1)
