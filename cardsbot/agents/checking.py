"""Trying out a user's agent, and naming what is wrong with it."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from time import perf_counter
from typing import NamedTuple

import cloudpickle
import numpy as np

from cardsbot.agents.llm import CallError, TextAgent
from cardsbot.agents.llm.calls import scope
from cardsbot.agents.match import Match, insight_of, seat_agent, seat_pair
from cardsbot.agents.names import AgentLike, Factory
from cardsbot.agents.protocol import Agent, remembers
from cardsbot.base.errors import AgentError, whole_number
from cardsbot.game import Action, Game, Observation

Actions = list[tuple[Action, Action]]
MODEL_TURNS = 20
"""A language model plays only so many turns in each seat, since each may cost two calls."""


class Finding(NamedTuple):
    """What one check found. `problem` is empty if it passed, and `trace` is the agent's own."""

    check: str
    problem: str = ""
    trace: str = ""


class Report(NamedTuple):
    """What `check_agent` found.

    Attributes:
        findings: One for each check, up to the first that failed.
        games: How many games each check played.
        won: How many it won beside a copy of itself.
        seconds_a_turn: Its mean time in those games.
        usage: Of a language model, which plays none of those, the counts of its calls.
    """

    findings: list[Finding]
    games: int
    won: int
    seconds_a_turn: float
    usage: Counter[str]

    @property
    def passed(self) -> bool:
        """Whether no check found a problem."""
        return not any(finding.problem for finding in self.findings)


class _Fault(Exception):
    """A check's verdict."""


def check_agent(agent: AgentLike, game: Game, games: int = 10, seed: int = 0) -> Report:
    """Play an agent in both seats. The checks stop at the first that fails.

    A `TextAgent` plays only `MODEL_TURNS` turns in each seat, to see that its replies can be read.

    Args:
        agent: As `make_agent` takes it.
        game: What to play.
        games: How many games each check plays.
        seed: The random seed of the deals.

    Raises:
        InputError: The agent cannot be made, or a language model's server failed.
    """
    trial = _Trial(agent, game, whole_number("the number of games", games, 2, 100_000), seed)
    findings = []
    for name, check in trial.checks():
        try:
            check()
        except CallError:
            raise
        except (AgentError, _Fault) as error:
            findings.append(Finding(name, str(error), getattr(error, "trace", "")))
            break
        findings.append(Finding(name))
    return Report(findings, games, trial.won, trial.pace, trial.usage)


def _actions(match: Match) -> Actions:
    """Both seats' actions so far, with any texts as typed."""
    texts = match.episode.texts
    return [
        (texts.get((turn, 0), first), texts.get((turn, 1), second))
        for turn, (first, second) in enumerate(match.episode.actions)
    ]


class _Babbler:
    """A partner for open talk that sends any message by number, or a text that may mean nothing."""

    TEXTS = ("hi!", "where are you? nothing on the left", "ok", "¿dónde?\n🂡", '=1+1 {0} %s "')

    def reset(self, game: Game, seat: int, rng: np.random.Generator) -> None:
        self._game, self._rng = game, rng

    def act(self, observation: Observation) -> Action:
        game, draw = self._game, self._rng.random()
        if draw < 0.1:
            return self.TEXTS[self._rng.integers(len(self.TEXTS))]
        return int(self._rng.integers(game.n_actions if draw < 0.3 else 1 + game.n_moves))


class _Trial:
    def __init__(self, agent: AgentLike, game: Game, games: int, seed: int) -> None:
        self._source = agent if isinstance(agent, Factory) else Factory(agent)
        self._game, self._numbers, self._seed = game, range(games), seed
        self.won, self.pace, self.usage = 0, float("nan"), Counter[str]()
        self._unread: list[tuple[str, str]] = []
        self._is_model = isinstance(seat_pair(game, [self._source] * 2)[0], TextAgent)

    def checks(self) -> Iterator[tuple[str, Callable[[], None]]]:
        if self._is_model:
            yield "answers in seat 0 beside a partner that says anything", lambda: self._answers(0)
            yield "answers in seat 1 beside a partner that says anything", lambda: self._answers(1)
            yield "gives replies of which most can be read", self._is_readable
            return
        yield "plays in seat 0 beside a partner that says anything", lambda: self._plays(0)
        yield "plays in seat 1 beside a partner that says anything", lambda: self._plays(1)
        yield "repeats a game from its seed", self._repeats
        if not remembers(self._new()):
            yield "forgets earlier games, and its seat, at reset", self._forgets
        yield "plays beside itself, and shares no state with it", self._keeps_apart
        yield "can be copied and pickled in the middle of a game", self._copies
        if hasattr(self._new(), "insight"):
            yield "offers an insight that the viewer can show", self._shows

    def _new(self) -> Agent:
        return seat_agent(self._game, self._source)

    def _match(self, number: int, seat: int = 0, agent: Agent | None = None) -> Match:
        partner = seat_agent(self._game, _Babbler if self._game.talk == "open" else "random")
        pair = [self._new() if agent is None else agent, partner]
        match = Match(self._game, pair[::-1] if seat else pair)
        match.deal(self._seed, number)
        return match

    def _finish(self, match: Match) -> Actions:
        match.finish()
        return _actions(match)

    def _compare(self, first: Actions, second: Actions, number: int, cause: str) -> None:
        for turn, (one, other) in enumerate(zip_longest(first, second)):
            if one != other:
                raise _Fault(f"in game {number} it acted differently on turn {turn}: {cause}")

    def _plays(self, seat: int) -> None:
        for number in self._numbers:
            try:
                self._finish(self._match(number, seat))
            except AgentError as error:
                raise type(error)(f"game {number}: {error}", error.trace) from None

    def _answers(self, seat: int) -> None:
        match = self._match(0, seat)
        with scope(usage=self.usage, unread=self._unread):
            while not match.episode.over and len(match.episode.actions) < MODEL_TURNS:
                match.step()

    def _is_readable(self) -> None:
        calls, unreadable, cut_off = (self.usage[n] for n in ("calls", "unreadable", "cut_off"))
        if 2 * unreadable >= calls:
            reply, reason = self._unread[0]
            raise _Fault(
                f"{unreadable} of {calls} replies could not be read, of which {cut_off} were cut "
                f"off. The first was:\n  {reply[:300]!r}{'...' * (len(reply) > 300)}\n"
                f"The reason: {reason}"
            )

    def _repeats(self) -> None:
        for number in self._numbers:
            first, second = (self._finish(self._match(number)) for _ in range(2))
            cause = (
                "draw random numbers only from the rng that reset is given, and keep no memory "
                "in the class or the module"
            )
            self._compare(first, second, number, cause)

    def _forgets(self) -> None:
        veteran = self._new()
        for number in self._numbers:
            first, second = (
                self._finish(self._match(number, number % 2, agent)) for agent in (None, veteran)
            )
            cause = "clear its memory in reset, or, if it learns, give it remembers = True"
            self._compare(first, second, number, cause)

    def _keeps_apart(self) -> None:
        turns, spent = 0, 0.0
        for number in self._numbers:
            match = Match(self._game, seat_pair(self._game, (self._source, self._source)))
            match.deal(self._seed, number)
            began = perf_counter()
            together = self._finish(match)
            turns, spent = turns + len(together), spent + perf_counter() - began
            self.won += match.episode.won
            for seat in range(2):  # Alone, beside a replay of the other seat.
                alone = Match(self._game, [None, self._new()] if seat else [self._new(), None])
                alone.deal(self._seed, number)
                for actions in together:
                    if not alone.episode.over:
                        alone.step(*actions)
                cause = "two instances share something, such as a list defined in the class"
                self._compare(together, _actions(alone), number, cause)
        self.pace = spent / turns / 2

    def _copies(self) -> None:
        for duplicate in (copy.deepcopy, lambda each: cloudpickle.loads(cloudpickle.dumps(each))):
            match = self._match(0)
            match.step()
            try:
                twin = duplicate(match)
            except Exception as error:
                raise _Fault(f"{error}; tree search and checkpoints need that") from None
            cause = "a copy shares something with the original, or has lost something"
            self._compare(self._finish(match), self._finish(twin), 0, cause)

    def _shows(self) -> None:
        agent = self._new()
        match = self._match(0, agent=agent)
        while not match.episode.over:
            match.step()
            insight_of(agent, self._game, 0, len(match.episode.actions) - 1)
        unwatched = self._finish(self._match(0))
        self._compare(_actions(match), unwatched, 0, "insight() must change nothing")
