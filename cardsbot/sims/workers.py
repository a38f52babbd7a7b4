"""Where games are played: in this process, on local cores, or on a Dask cluster.

All three call a function on a pairing and each of some chunks of games, and give back the results
in order. A worker is sent the pairing once, and makes its own agents. A chunk whose worker dies is
played again.
"""

import logging
import multiprocessing
import os
import random
import signal
import sys
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from cardsbot.agents.names import REGISTERED
from cardsbot.base import jit, plugins
from cardsbot.base.errors import InputError, install_hint, users_error, whole_number
from cardsbot.base.version import VERSION
from cardsbot.sims.pairing import Numbers, Pairing, inside

MAX_JOBS = 1024

Job = Callable[[Pairing, Any], Any]
"""A function of a pairing and the numbers of some games. It must not return None."""

_TRIES = 3
_SECONDS_TO_CONNECT = 10
_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
_BUILD = f"cardsbot {VERSION} on Python {sys.version_info.major}.{sys.version_info.minor}"


class Workers:
    """This process alone, in which a pairing's own agents play the chunks in order.

    Attributes:
        split: Whether chunks are played by several instances of each agent.
        remote: Whether they may be on machines with other packages.
    """

    split = remote = False

    def width(self) -> int:
        """How many chunks may be under way at once."""
        return 1

    def map(self, pairing: Pairing, job: Job, chunks: Iterator[Numbers]) -> Iterator[Any]:
        """Yield `job(pairing, chunk)` for each chunk, in order."""
        return (job(pairing, chunk) for chunk in chunks)

    def close(self) -> None:
        """End any processes or connections."""


def check_jobs(jobs: object) -> int:
    """Return a number of processes. "all" is one for each core."""
    if isinstance(jobs, str) and jobs.lower() == "all":
        import joblib

        return int(joblib.cpu_count())
    return whole_number("jobs, if not all,", jobs, 1, MAX_JOBS)


@contextmanager
def start_workers(jobs: int | str = 1, scheduler: str | None = None) -> Iterator[Workers]:
    """Yield the workers that `simulate`'s options of these names ask for."""
    count = check_jobs(jobs)
    if scheduler is not None and count > 1:
        raise InputError("give jobs or a scheduler, not both; a cluster has its own workers")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(
            f"a scheduler is an address such as tcp://127.0.0.1:8786, not {scheduler!r}"
        )
    if count > 1 and multiprocessing.current_process().daemon:
        print("A daemon process cannot start workers, so it plays by itself", file=sys.stderr)
        count = 1
    workers = _Cluster(scheduler) if scheduler else _Local(count) if count > 1 else Workers()
    try:
        yield workers
    finally:
        workers.close()


class _Processes(Workers):
    split = True
    _pairing: Pairing | None = None

    def map(self, pairing: Pairing, job: Job, chunks: Iterator[Numbers]) -> Iterator[Any]:
        if pairing is not self._pairing:
            self._pairing, self._key = pairing, uuid.uuid4().hex
            self._send(_payload(pairing))
        self._waiting: deque[tuple[Numbers, Any]] = deque()
        while True:
            for _, chunk in zip(range(self.width() - len(self._waiting)), chunks, strict=False):
                self._waiting.append((chunk, self._submit(job, chunk)))
            if not self._waiting:
                return
            result = self._first_result(job)
            if isinstance(result, InputError):
                raise result
            self._waiting.popleft()
            yield result

    def _send(self, payload: object) -> None:
        raise NotImplementedError

    def _submit(self, job: Job, chunk: Numbers) -> Any:
        raise NotImplementedError

    def _first_result(self, job: Job) -> Any:
        raise NotImplementedError

    def _died(self) -> InputError:
        first, last = self._waiting[0][0][0], self._waiting[-1][0][-1]
        return InputError(
            f"{getattr(self._pairing, 'name', '')}: workers keep dying in games {first} to {last}; "
            "an agent may be crashing its process, or there may be too little memory"
        )


class _Local(_Processes):
    """New processes that, unlike those of `multiprocessing`, never run the user's script."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._pool: Any = None

    def width(self) -> int:
        return 2 * self._jobs

    def close(self) -> None:
        if self._pool:
            # The pool's thread fails if it is stopped with chunks that it has not yet taken up.
            until = time.monotonic() + 2
            for _, future in self._waiting:
                while not (future.running() or future.done()) and time.monotonic() < until:
                    time.sleep(0.001)
            self._pool.shutdown(kill_workers=True)
        self._pool = None

    def _send(self, payload: object) -> None:
        self._payload, self._to_send = payload, self._jobs

    def _submit(self, job: Job, chunk: Numbers) -> Any:
        from joblib.externals import loky

        if self._pool is None:
            threads = str(max(loky.cpu_count() // self._jobs, 1))
            names = [*(f"{pool}_NUM_THREADS" for pool in _THREAD_POOLS), "VECLIB_MAXIMUM_THREADS"]
            self._pool = loky.ProcessPoolExecutor(
                self._jobs,
                initializer=_follow,
                initargs=(os.getpid(),),
                env={name: os.environ.get(name, threads) for name in names},
            )
            self._to_send = self._jobs
        # A payload may be large, so it goes with the first chunks, and then only when asked for.
        payload = self._payload if self._to_send else None
        self._to_send -= bool(payload)
        try:
            return self._pool.submit(_call, self._key, payload, job, chunk)
        except loky.BrokenProcessPool as error:
            failed = loky.Future()
            failed.set_exception(error)
            return failed

    def _first_result(self, job: Job) -> Any:
        from joblib.externals import loky

        deaths = 0
        while deaths < _TRIES:
            chunk, future = self._waiting[0]
            try:
                if (result := future.result()) is not None:
                    return result
                self._to_send += 1
                self._waiting[0] = chunk, self._submit(job, chunk)
            except loky.BrokenProcessPool:
                deaths += 1
                self.close()
                if deaths < _TRIES:
                    print("A worker died; its games are being played again", file=sys.stderr)
                    self._retry(job)
        return self._died()

    def _retry(self, job: Job) -> None:
        """The first chunk goes alone, so that a later one that kills workers cannot cost it."""
        chunks = [chunk for chunk, _ in self._waiting]
        first = self._submit(job, chunks[0])
        rest = [first if first.exception() else self._submit(job, chunk) for chunk in chunks[1:]]
        self._waiting = deque(zip(chunks, [first, *rest], strict=True))


class _Cluster(_Processes):
    remote = True

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(f"a scheduler needs Dask: {install_hint('dask')}") from None
        self._address, self._counted, self._width = address, -1e9, 2
        try:
            self._client = distributed.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address} ({error}); "
                "start one with `dask scheduler`, and give the address that it prints"
            ) from None
        if not self._client.nthreads():
            print(f"Waiting for a worker: start one with `dask worker {address}`", file=sys.stderr)

    def map(self, pairing: Pairing, job: Job, chunks: Iterator[Numbers]) -> Iterator[Any]:
        from concurrent.futures import CancelledError

        from distributed.client import ClosedClientError

        try:
            yield from super().map(pairing, job, chunks)
        except (CancelledError, ClosedClientError, ConnectionError, TimeoutError):
            raise InputError(f"the scheduler at {self._address} was lost") from None

    def width(self) -> int:
        if time.monotonic() > self._counted + 2:  # Workers come and go.
            self._counted, self._width = time.monotonic(), 2 * max(len(self._client.nthreads()), 1)
        return self._width

    def close(self) -> None:
        # A client that has lost its scheduler logs a traceback as it closes.
        log = logging.getLogger("distributed.client")
        was, log.disabled = log.disabled, True
        try:
            self._client.close()
        finally:
            log.disabled = was

    def _send(self, payload: object) -> None:
        # As a task, a payload outlives its worker. Scattered data would die with it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self._payload = self._client.submit(lambda: payload, key=f"agents-{self._key}")

    def _submit(self, job: Job, chunk: Numbers) -> Any:
        key = f"games-{uuid.uuid4().hex}"
        return self._client.submit(_call, self._key, self._payload, job, chunk, True, key=key)

    def _first_result(self, job: Job) -> Any:
        from distributed import KilledWorker

        try:
            return self._waiting[0][1].result()
        except KilledWorker:
            return self._died()
        except (ImportError, RuntimeError) as error:
            return InputError(
                f"the cluster cannot run this; install cardsbot on all of it: {error}"
            )


def _payload(pairing: Pairing) -> tuple[str, str, bytes]:
    """Pickle the user's code by value if that can be done, and else for the worker to import."""
    pairing.solve()
    home = pairing.home.as_posix() if pairing.home else "."
    # Compiled code registers itself with Numba as its module runs, which no pickle can repeat.
    compiled = {each.__module__ for versions in jit.VERSIONS.values() for each in versions.values()}
    for imported in (compiled, None):
        with suppress(Exception):
            return _BUILD, home, plugins.pack((pairing, REGISTERED), imported)
    try:
        return _BUILD, home, plugins.pack((pairing, {}), None)
    except Exception as error:
        raise InputError(
            f"{pairing.name}: the agents cannot be sent to workers ({error}); put the class in a "
            "file and name it as in my_file.py:MyAgent, or use one job"
        ) from None


# What runs in a worker

_received: dict[str, Pairing] = {}
_one_at_a_time = threading.Lock()
"""A Dask worker has threads, but agents share their process's policies and global generators."""


def _call(key: str, payload: Any, job: Job, chunk: Numbers, threaded: bool = False) -> Any:
    """Return the job's result, or an error, or None to ask for the payload."""
    with _one_at_a_time, redirect_stdout(sys.stderr):
        try:
            if key not in _received:
                if payload is None:
                    return None
                _received.clear()
                _received[key] = _unpacked(*payload)
            with _own_random() if threaded else nullcontext():
                return job(_received[key], chunk)
        except InputError as error:
            return error


def _unpacked(build: str, home: str, content: bytes) -> Pairing:
    if build != _BUILD:
        raise InputError(f"a worker has {_BUILD}, and this is {build}; install the same on all")
    try:
        with inside(Path(home)):
            pairing, registered = plugins.unpack(content)
    except Exception as error:
        raise users_error("in a worker, loading the agents", error) from None
    REGISTERED.update(registered)
    return pairing


@contextmanager
def _own_random() -> Iterator[None]:
    """Give other threads another `random`. Dask's own draw from it in the midst of a game."""
    playing, spare = threading.get_ident(), random.Random()

    def divided(ours: Any, theirs: Any) -> Any:
        return lambda *given, **named: (ours if threading.get_ident() == playing else theirs)(
            *given, **named
        )

    usual = {name: getattr(random, name) for name in random.__all__ if hasattr(spare, name)}
    vars(random).update({name: divided(usual[name], getattr(spare, name)) for name in usual})
    try:
        yield
    finally:
        vars(random).update(usual)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
