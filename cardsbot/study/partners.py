"""An agent in a live game: it thinks in a thread of its own, and acts at a person's pace."""

import asyncio
import ctypes
import itertools
import queue
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from cardsbot.agents import Agent, Match
from cardsbot.agents.compiled import Bot
from cardsbot.agents.match import ask, begin, seat_agent
from cardsbot.agents.names import AgentLike
from cardsbot.base.errors import AgentError
from cardsbot.game import Action, Game, Observation
from cardsbot.study.config import Timing
from cardsbot.study.live_game import LiveGame

_T = TypeVar("_T")
History = Sequence[tuple[Observation, Action]]
"""What an agent has been shown, and what it then did."""
TYPING_SECONDS = 1.5
"""How often a player who is typing says so."""
_LONGEST_TYPING = 20
"""The most seconds that an agent types one message for, or stands still while its partner types."""
_WAITING_STEPS = 2.5
"""An agent that is standing still is asked once in so many steps, or when it is spoken to."""
_WARM_UP_TURNS = 200
_GATE_SECONDS = 0.2
"""A call that takes longer lets the next one through the gate, so a stalled bot stops no other."""


class AgentThread:
    """Runs blocking calls, one at a time, without holding up the server or its exit.

    Args:
        seconds: The longest that a call may take.

    Attributes:
        gate: For calls that compute, and do not wait: a semaphore that they share. Python runs one
            thread at a time, so many that were busy at once would starve the event loop.
    """

    def __init__(self, seconds: float) -> None:
        self.gate: asyncio.Semaphore | None = None
        self._seconds = seconds
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._busy = False

    def _work(self) -> None:
        with suppress(SystemExit):
            while job := self._jobs.get():
                job()

    async def call(self, function: Callable[..., _T], *arguments: Any) -> _T:
        """Return what a function returns, or raise what it raises.

        Raises:
            AgentError: If it takes too long.
        """
        loop = asyncio.get_running_loop()
        future: asyncio.Future[_T] = loop.create_future()

        def settle(setter: Callable[[Any], None], value: Any) -> None:
            if not future.done():
                setter(value)

        def job() -> None:
            try:
                outcome: tuple[Any, Any] = future.set_result, function(*arguments)
            except Exception as error:
                outcome = future.set_exception, error
            self._busy = False
            with suppress(RuntimeError):  # The server has stopped.
                loop.call_soon_threadsafe(settle, *outcome)

        if self._thread.ident is None:
            self._thread.start()
        try:
            async with self.gate or nullcontext():
                self._busy = True
                self._jobs.put(job)
                if self.gate:
                    await asyncio.wait([future], timeout=_GATE_SECONDS)
            async with asyncio.timeout(self._seconds):
                return await future
        except TimeoutError:
            raise AgentError(f"the agent took over {self._seconds:g} seconds") from None
        finally:
            future.cancel()

    def close(self, interrupt: bool = False) -> None:
        """Let the thread end. With `interrupt`, break into any Python loop that it is stuck in."""
        self._jobs.put(None)
        if interrupt and self._busy:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(SystemExit)
            )


def warm_up(game: Game, partner: AgentLike) -> None:
    """Have an agent plan and compile now, and not while a participant waits.

    Only a `Bot` is made to play, since another agent's actions may cost money.
    """
    match = Match(game, [seat_agent(game, partner) for _ in range(2)])
    match.deal()
    if isinstance(match.agents[0], Bot):
        while not match.episode.over and len(match.episode.actions) < _WARM_UP_TURNS:
            match.step()


def _message(seen: Observation) -> Observation:
    """The fields of an observation that hold the partner's message, if it has one."""
    return {name: seen[name] for name in ("heard", "text") if seen.get(name)}


class Partner:
    """Plays one seat of a live game. The `turn` that the agent is shown counts its own actions.

    Args:
        live: The game in progress.
        seat: The agent's seat.
        timing: Its pace.
        record: Stores and applies an event, given its fields; see `LiveGame.apply`.
        show_typing: Tells the person that their partner is typing.
        gate: What the server's bots share; see `AgentThread`.
    """

    def __init__(
        self,
        live: LiveGame,
        seat: int,
        timing: Timing,
        record: Callable[..., Any],
        show_typing: Callable[[], None],
        gate: asyncio.Semaphore,
    ) -> None:
        self._live, self._seat, self._timing = live, seat, timing
        self._record, self._show_typing, self._gate = record, show_typing, gate
        self._typing_until = 0.0

    def hear_typing(self) -> None:
        """Note that the person is typing."""
        self._typing_until = time.monotonic() + 2 * TYPING_SECONDS

    async def play(self, game: Game, partner: AgentLike, key: int, history: History) -> None:
        """Play until the game ends.

        Args:
            game: The game that the agent is told of.
            partner: The agent to make.
            key: The key of its random stream.
            history: Its part in the game before the server was restarted.

        Raises:
            InputError: If the agent fails, stalls or acts illegally.
        """
        thread = AgentThread(self._timing.agent_seconds)
        try:
            await self._play(thread, game, partner, key, history)
        except AgentError:
            thread.close(interrupt=True)
            raise
        finally:
            thread.close()

    async def _play(
        self, thread: AgentThread, game: Game, partner: AgentLike, key: int, history: History
    ) -> None:
        live, seat, timing = self._live, self._seat, self._timing
        agent: Agent = await thread.call(seat_agent, game, partner)
        thread.gate = self._gate if isinstance(agent, Bot) else None
        await thread.call(begin, agent, game, seat, key)
        turns = itertools.count()

        async def decide(seen: Observation) -> Action:
            return await thread.call(ask, agent, game, seat, seen | {"turn": next(turns)})

        # Its memory is rebuilt by showing it the game again. If it then acts otherwise, as a
        # language model may, it starts afresh from here, and is shown the partner's messages again.
        backlog: deque[Observation] = deque()
        last: Action | None = None
        for seen, last in history:
            if await decide(seen) != last:
                await thread.call(begin, agent, game, seat, key)
                turns = itertools.count()
                backlog.extend(filter(None, (_message(each) for each, _ in history)))
                break
        pause, stay = 2 * timing.step_seconds, game.stay()
        while not live.ending:
            await self._pause(pause)
            began, seen = time.monotonic(), self._record(type="look", seat=seat)
            if backlog:
                backlog.extend(filter(None, [_message(seen)]))
                seen |= backlog.popleft()
            action = await decide(seen)
            thought, pause = time.monotonic() - began, timing.step_seconds
            if isinstance(action, str) or action > game.n_moves:
                words = action if isinstance(action, str) else game.sentence(action)
                await self._type(len(words) / timing.characters_per_second - thought)
                pause, thought = max(pause, timing.reply_seconds), 0
            if action == last == stay:
                self._record(type="wait", seat=seat)
                pause *= _WAITING_STEPS
            else:
                self._record(type="act", seat=seat, action=action)
            last, pause = action, pause * random.uniform(0.6, 1.4) - thought

    async def _pause(self, seconds: float) -> None:
        """Stand still for a time, and while the person types. A message cuts that short."""
        now, step = time.monotonic(), self._timing.step_seconds
        until, latest = now + seconds, now + seconds + _LONGEST_TYPING
        while (left := min(max(until, self._typing_until), latest) - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 1.4 * step))
            if self._live.has_unread(self._seat):
                self._typing_until = 0
                return

    async def _type(self, seconds: float) -> None:
        until = time.monotonic() + min(seconds, _LONGEST_TYPING)
        while (left := until - time.monotonic()) > 0:
            self._show_typing()
            await asyncio.sleep(min(left, TYPING_SECONDS))
