"""Batches that seat a language model: estimates, the log of calls, and many games at once.

Such a game mostly waits. Each of several threads therefore has its own agents and plays a game, but
only one thread runs at a time, and it gives way while its model answers. So a partner need not be
thread-safe, and the games are those that one thread would have played given the same replies.
"""

import contextvars
import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cardsbot.agents.llm import CallError, LanguageModel, TextAgent
from cardsbot.agents.llm.calls import CallLog, scope
from cardsbot.base import cache
from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.files import check_writable, make_folder
from cardsbot.game import Game
from cardsbot.sims.pairing import Numbers, Pairing
from cardsbot.sims.workers import Job, Workers

MAX_CONCURRENCY = 1000
MAXIMS_FACTOR = 8
"""About how many times the calls of a batch `--maxims` needs, with ten messages a game."""


def check_concurrency(games: object) -> int:
    """Return how many games are to be played at once."""
    return whole_number("the concurrency", games, 1, MAX_CONCURRENCY)


def expected_calls(agents: Iterable[object], game: Game, games: int) -> tuple[int, int]:
    """Return a guess at the calls that some agents make in so many games, and the most possible."""
    models = [agent for agent in agents if isinstance(agent, TextAgent)]
    guess = sum(model.calls_a_game(game) for model in models)
    return games * guess, games * len(models) * 2 * game.max_turns


def spare_file(models: Sequence[TextAgent], *run: object) -> Path | None:
    """Return a file in the cache for the calls of a run that has no folder, if there can be one.

    Only a server's replies are kept there: a function of the user's may have changed unseen.

    Args:
        models: The run's agents that play through text.
        run: What tells the run from others.
    """
    root = cache.folder()
    servers = [model.reply.base_url for model in models if isinstance(model, LanguageModel)]
    if root and len(servers) == len(models):
        with suppress(InputError):
            make_folder(root / "calls")
            check_writable(root / "calls", root)
            return root / "calls" / f"{cache.digest(servers, *run)}.jsonl"
    return None


@contextmanager
def calling(log: CallLog, expected: str, spare: bool = False) -> Iterator[None]:
    """Say what a run is to cost, give its agents a log, and in the end say what it did cost.

    Args:
        log: The log.
        expected: The estimate, as a sentence.
        spare: Whether the log's file is from `spare_file`, and is to go once the run is finished.
    """
    stored = f" {len(log):,} replies are stored, and will be used again." if len(log) else ""
    _say(f"{expected}{stored} The limit is {log.max_calls:,} new calls (--max-calls).")
    try:
        with scope(log=log):
            yield
    except (InputError, KeyboardInterrupt) as error:
        kept = (
            f"The {len(log):,} replies so far are kept in {log.path}, and the same command goes on"
            if log.path
            else "The replies so far are not kept, as there is no --out"
        )
        if len(log) and isinstance(error, CallError):
            error.args = (f"{error}. {kept}",)
        elif log.made:
            _say(f"{kept}.")
        raise
    else:
        if spare and log.path:
            log.path.unlink(missing_ok=True)
    finally:
        if log.made:
            _say(f"Made {log}.")


def estimate(guess: int, most: int, games: int) -> str:
    """Return the sentence that comes before any call is made."""
    return (
        f"Expect about {guess:,} calls in {games:,} {'game' if games == 1 else 'games'} from a "
        f"model that plays well, and up to {most:,} from one that does not."
    )


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Threads(Workers):
    """Plays some chunks at once in this process, and gives the results in order.

    After a chunk has failed, those before it are played out and those after it are given up.

    Args:
        count: How many.

    Attributes:
        turn: The lock that a thread must hold to run an agent.
    """

    def __init__(self, count: int) -> None:
        self._count, self.turn = count, threading.Lock()
        self._threads: list[threading.Thread] = []
        self._arrived = threading.Condition()
        self._last = 0
        """The index of the last chunk that is still wanted."""

    def width(self) -> int:
        return self._count

    def map(self, pairing: Pairing, job: Job, chunks: Iterator[Numbers]) -> Iterator[Any]:
        self.close()
        first = list(itertools.islice(chunks, self._count))
        self._queue = enumerate(itertools.chain(first, chunks))
        self._results: dict[int, Any] = {}
        self._last, self._running = sys.maxsize, len(first)
        for own in [pairing.for_thread() for _ in first]:
            run = contextvars.copy_context().run
            self._threads.append(threading.Thread(target=run, args=(self._work, own, job)))
            self._threads[-1].daemon = True
        for thread in self._threads:
            thread.start()
        for index in itertools.count():
            with self._arrived:
                while index not in self._results and self._running:
                    self._arrived.wait(0.5)  # On Windows, Ctrl-C cannot end an endless wait.
            if (result := self._results.pop(index, None)) is None:
                return
            if isinstance(result, BaseException):
                raise result
            yield result

    def close(self) -> None:
        """Begin no more calls, and wait for those in flight, since they are being paid for."""
        self._last, threads, self._threads = -1, self._threads, []
        if sys.exc_info()[0] is KeyboardInterrupt and any(each.is_alive() for each in threads):
            _say("Waiting to store the replies that are on their way; Ctrl-C again gives them up")
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()

    def _work(self, pairing: Pairing, job: Job) -> None:
        index = 0

        def waiting(call: Callable[[], Any]) -> Any:
            if index > self._last:
                raise CallError("the run has stopped")
            self.turn.release()
            try:
                return call()
            finally:
                self.turn.acquire()

        with self.turn, scope(waiting=waiting):
            for index, chunk in self._queue:
                if index > self._last:
                    break
                try:
                    result = job(pairing, chunk)
                except BaseException as error:
                    result = error
                if isinstance(result, BaseException) or getattr(result, "error", None):
                    self._last = min(self._last, index)
                with self._arrived:
                    self._results[index] = result
                    self._arrived.notify()
        with self._arrived:
            self._running -= 1
            self._arrived.notify()
