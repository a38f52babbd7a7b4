"""The log of calls to language models, which sees that none is paid for twice.

A call is known by its game, seat and turn and by its prompt. Its reply is stored as it arrives, and
whenever that game reaches that prompt again the stored reply is used. So resuming and the replay
check cost nothing, while two games with the same prompt get their own samples.

A `TextAgent` finds its log and its game's labels in the `Scope` that the caller has entered.
"""

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from cardsbot.agents.llm.player import CUT_OFF, Messages, Reply
from cardsbot.base.errors import AgentError, InputError, whole_number

MAX_CALLS = 5000
"""The most new calls that a run makes, unless it is given another limit."""
USAGE = ("calls", "unreadable", "cut_off", "lost_turns")
"""What is counted in each game."""


class CallError(AgentError):
    """A call was not answered, through no fault of the model's. The game is not scored."""


class NotStored(CallError):
    """A game that was only to be replayed has come to a prompt that it did not have before."""


def read_calls(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the calls in a log's file, without a last line that was cut short by a kill.

    Raises:
        InputError: The file cannot be read, or a line is not a call.
    """
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    call = json.loads(line)
                    if isinstance(call["id"], str) and isinstance(call["reply"], str):
                        yield call
                        continue
                except (KeyError, TypeError, ValueError):
                    if not line.strip() or (line[-1:] != b"\n" and line[:1] == b"{"):
                        continue
                raise InputError(f"{path}, line {number}: is not a call as cardsbot writes it")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


class CallLog:
    """The replies that have been paid for, and the limit on new ones. Threads may share it.

    Args:
        path: The file of JSON lines that new calls are added to, if any.
        max_calls: The most new calls to make.
        resume: Whether to use the replies that the file has already.
        prepare: Called once, before the first new call is written.
        option: What the user sets the limit with, for the error.

    Attributes:
        made: The new calls that have been answered.
        tokens: Their `prompt_tokens` and `reply_tokens`, as far as they were reported.
        on_call: Called after each of them, as to show progress.
    """

    def __init__(
        self,
        path: Path | None = None,
        max_calls: int = MAX_CALLS,
        resume: bool = True,
        prepare: Callable[[], None] | None = None,
        option: str = "--max-calls",
    ) -> None:
        self._option = option
        self.path, self.max_calls = path, whole_number("the limit on calls", max_calls, 0)
        self.made, self.tokens = 0, Counter[str]()
        self.on_call: Callable[[], None] | None = None
        self._replies: dict[str, Reply] = {}
        self._begun, self._lock, self._prepare, self._is_open = 0, threading.Lock(), prepare, False
        for call in read_calls(path) if resume and path and path.exists() else ():
            reply = Reply(call["reply"], finish=call.get("finish", "stop"))
            self._replies.setdefault(call["id"], reply)

    def __len__(self) -> int:
        return len(self._replies)

    def __str__(self) -> str:
        tokens = f", {self.tokens.total():,} tokens" if self.tokens.total() else ""
        return f"{self.made:,} calls{tokens}"

    def get(self, key: str) -> Reply | None:
        """Return a stored reply, if there is one."""
        return self._replies.get(key)

    def reserve(self) -> None:
        """Count a call that is about to be made.

        Raises:
            CallError: The limit has been reached.
        """
        with self._lock:
            if self._begun >= self.max_calls:
                limit = f"{self.max_calls:,} new calls"
                raise CallError(f"stopped at the limit of {limit}, which {self._option} sets")
            self._begun += 1

    def add(self, key: str, reply: Reply, row: Mapping[str, object]) -> None:
        """Store a reply, with its line of the file.

        Raises:
            CallError: The file cannot be written.
        """
        line = json.dumps({**row, "id": key}).encode() + b"\n"
        with self._lock:
            self._replies[key] = reply
            self.made += 1
            self.tokens.update(
                prompt_tokens=reply.prompt_tokens or 0, reply_tokens=reply.reply_tokens or 0
            )
            try:
                self._write(line)
            except OSError as error:
                raise CallError(f"{self.path}: cannot be written: {error.strerror}") from None

    def _write(self, line: bytes) -> None:
        if self.path is None:
            return
        if not self._is_open:
            if self._prepare:
                self._prepare()
            _end_last_line(self.path)
        self._is_open = False  # If this write fails, it may leave a part of a line.
        with self.path.open("ab") as file:
            file.write(line)
        self._is_open, self._prepare = True, None


def _end_last_line(path: Path) -> None:
    """Remove a last line that was cut short, or end one that is whole."""
    with path.open("a+b") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        if file.read(1) in (b"", b"\n"):
            return
        file.seek(0)
        last = b""
        for last in file:  # noqa: B007
            pass
        try:
            json.loads(last)
            file.write(b"\n")
        except ValueError:
            file.truncate(file.tell() - len(last))


class Scope(NamedTuple):
    """Where the calls of the games that are being played belong.

    Attributes:
        log: Their log.
        labels: What tells this game from others, such as `pair` and `game`.
        unheard: For a game that is played again with messages withheld, which ones.
        usage: Counts of `USAGE` to add to.
        unread: A list to add each unreadable reply to, with the reason.
        replay: Whether only stored replies may be used.
        waiting: Makes a call, and lets other games go on meanwhile.
    """

    log: CallLog | None = None
    labels: Mapping[str, object] = {}
    unheard: str | None = None
    usage: Counter[str] | None = None
    unread: list[tuple[str, str]] | None = None
    replay: bool = False
    waiting: Callable[[Callable[[], Any]], Any] = lambda call: call()


_scope = ContextVar("scope", default=Scope())  # noqa: B039
current_scope = _scope.get
"""Return the `Scope` of this thread."""


@contextmanager
def scope(labels: Mapping[str, object] | None = None, **fields: Any) -> Iterator[None]:
    """Enter the present `Scope` with more labels, and with other fields replaced."""
    outer = _scope.get()
    token = _scope.set(outer._replace(labels={**outer.labels, **(labels or {})}, **fields))
    try:
        yield
    finally:
        _scope.reset(token)


def consult(
    model: Callable[[Messages], Reply],
    messages: Messages,
    read: Callable[[Reply], str | None],
    log: CallLog | None,
    where: Mapping[str, Any],
    identity: object,
) -> None:
    """Get the reply to a prompt, from the log if it is there, and have it read.

    Args:
        model: Makes a new call.
        messages: The prompt.
        read: Takes the reply, and returns why it could not be read, or None.
        log: The log, or None to store nothing.
        where: The call's `seat`, `turn` and `attempt`, and the hash of its `prompts`.
        identity: What else tells the call from others: the model, and the seat's random stream.

    Raises:
        CallError: The service failed, the limit was reached, or a replay has left its record.
    """
    here = _scope.get()
    row = {**here.labels, **where}
    known_by = [here.labels, where["seat"], where["turn"], identity, messages]
    key = hashlib.sha256(json.dumps(known_by).encode()).hexdigest()[:32]
    if log is None:
        problem = read(reply := here.waiting(lambda: model(messages)))
    elif stored := log.get(key):
        problem = read(reply := stored)
    elif here.replay:
        raise NotStored("its prompt is not one that was stored")
    else:
        log.reserve()
        row |= {"unheard": here.unheard, "messages": [*map(dict, messages)]}

        def call() -> tuple[Reply, str | None]:
            began = perf_counter()
            reply = model(messages)
            seconds = round(perf_counter() - began, 4)
            problem: str | None = "it has not been read"
            try:
                problem = read(reply)
            finally:  # Whatever happens, it has been paid for.
                counts = {name: getattr(reply, name) for name in Reply._fields[1:]}
                more = {"reply": reply.text, "problem": problem, **counts, "seconds": seconds}
                log.add(key, reply, row | more)
            return reply, problem

        reply, problem = here.waiting(call)
        if log.on_call:
            log.on_call()
    if here.unread is not None and problem is not None:
        here.unread.append((reply.text, problem))
    if here.usage is not None:
        here.usage.update(
            calls=1,
            unreadable=int(problem is not None),
            cut_off=int(reply.finish == CUT_OFF),
            lost_turns=int(problem is not None and where["attempt"] > 0),
        )
