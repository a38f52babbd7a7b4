"""Agents that play through text: any function of a prompt, and a model on a server."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Self

import numpy as np

from cardsbot.agents.llm.calls import MAX_CALLS, CallError, CallLog, consult, current_scope
from cardsbot.agents.llm.client import ChatModel
from cardsbot.agents.llm.player import Messages, Reply, TextPlayer
from cardsbot.agents.llm.prompts import Prompts
from cardsbot.base import cache
from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.base.files import FilePath
from cardsbot.game import Action, Game, Insight, Observation


class TextAgent:
    """Plays any task by showing a function the text view, and reading its reply.

    >>> agent = TextAgent(lambda messages: "search everywhere")

    Copies share the function, so a model behind it is loaded once. With a `concurrency` above 1,
    several threads call it at once.

    Args:
        reply: Takes a prompt in the chat format, a list of `{"role": ..., "content": ...}`.
            Returns a string, or a `Reply` with counts of tokens. If it raises, the run stops.
        prompts: A folder of templates to use in place of the built-in ones.
        single_steps: Whether to allow one action a call, and no "go to" or "search".

    Attributes:
        reply: The function.
        prompts: The templates, whose `hash` is stored with results.

    Raises:
        InputError: `reply` cannot be called, or a template is malformed.
    """

    remembers = False

    def __init__(
        self,
        reply: Callable[[Messages], str | Reply],
        *,
        prompts: FilePath | None = None,
        single_steps: bool = False,
    ) -> None:
        if not callable(reply):
            raise InputError(f"reply must be a function from messages to text, not {reply!r}")
        if single_steps not in (True, False):
            raise InputError(f"single_steps must be true or false, not {single_steps!r}")
        self.reply, self.prompts, self.single_steps = reply, Prompts(prompts), bool(single_steps)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)
        memo.update({id(shared): shared for shared in (self.reply, self.prompts)})
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def reset(self, game: Game, seat: int, rng: np.random.Generator) -> None:
        """Get ready for a new game. `rng` only tells this game's calls from those of others."""
        self._player = TextPlayer(game, seat, self.prompts, self.single_steps)
        self._seat, self._stream = seat, int(rng.integers(2**63))

    def act(self, observation: Observation) -> Action:
        """Return this turn's action. The function is called if no command is under way.

        Raises:
            CallError: The service failed, or the limit on calls was reached.
        """
        player = self._player
        player.observe(observation)
        while (action := player.action()) is None:
            where = {"seat": self._seat, "turn": observation["turn"], "attempt": player.attempt}
            where["prompts"] = self.prompts.hash
            identity = self._stream, self._model()
            consult(self._call, player.messages(), player.answer, self._log(), where, identity)
        return action

    def insight(self) -> Insight:
        """Return the commands that are being carried out, for the viewer."""
        return Insight(note=self._player.plan)

    def settings(self) -> dict[str, Any]:
        """Return what results record of this agent: the hashes of its prompts and its function."""
        function: Any = getattr(self.reply, "func", self.reply)
        function = function if inspect.isroutine(function) else type(function)
        source = getattr(function, "__qualname__", "")
        with suppress(OSError, TypeError):  # As for code that was typed at a prompt.
            source = inspect.getsource(function)
        return self._common_settings() | {"function": cache.digest(source)[:16]}

    def calls_a_game(self, game: Game) -> int:
        """Return a rough guess at the calls that it makes in a game, if it plays well."""
        if self.single_steps:
            return max(game.max_turns // 4, 1)
        return min(6 + game.max_turns // 60 + 2 * len(game.deck), game.max_turns)

    def _common_settings(self) -> dict[str, Any]:
        return {"prompts": self.prompts.hash, "single_steps": self.single_steps}

    def _model(self) -> object:
        return None

    def _log(self) -> CallLog | None:
        return current_scope().log

    def _call(self, messages: Messages) -> Reply:
        reply = self.reply(messages)
        if not isinstance(reply if not isinstance(reply, Reply) else reply.text, str):
            raise TypeError(f"reply must return a string, not {type(reply).__name__}")
        return reply if isinstance(reply, Reply) else Reply(reply)


class LanguageModel(TextAgent):
    """A model on an OpenAI-compatible server: the agent `llm@model=NAME`.

    A `base_url` becomes part of the agent's name, so use the variable if the address may change
    before a run is resumed. A key in the name is refused, and the key is in no file or error.

    A failed connection, a timeout and the statuses 408, 409, 429 and 5xx are retried, with backoff
    and Retry-After. A server may charge for a request that timed out. Any other failure, such as a
    wrong key or model or a context that is too long, stops the run with a `CallError`. A reply that
    is empty, cut off or a refusal is the model's own, and counts as unreadable.

    Without a folder of results, an unfinished run keeps its replies in the cache, under `calls/`.
    `--maxims` plays each game again for each message, reusing the calls up to that message, so the
    moves saved include the model's chance unless `temperature` is 0. `cardsbot check` makes at most
    80 calls, and fails if half of the replies cannot be read. `cardsbot evaluate` has one limit on
    calls for all its games, and plays at most `--games` of them at once. With a concurrency above
    1, a partner of your own must draw from `rng` and not from global generators, which is checked.

    Args:
        model: The model's name on the server.
        base_url: The server. By default `OPENAI_BASE_URL`, or else the library's own default.
        key_variable: The environment variable that holds the key.
        temperature: By default the server's own.
        max_tokens: The longest reply, in tokens. By default the server's own limit.
        extra: Further fields of each request, as in `{"reasoning_effort": "low"}`.
        timeout: The seconds to wait for one answer.
        retries: How often a failed request is tried again.
        prompts: A folder of templates to use in place of the built-in ones.
        single_steps: Whether to allow one action a call, and no "go to" or "search".
        max_calls: Its limit on calls where no run sets one, as in `watch` and `play`.

    Raises:
        InputError: `openai` is not installed, a setting is malformed, or a key is needed.
    """

    reply: ChatModel

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        *,
        key_variable: str = "OPENAI_API_KEY",
        temperature: float | None = None,
        max_tokens: int | None = None,
        extra: Mapping[str, Any] | None = None,
        timeout: float = 600,
        retries: int = 6,
        prompts: FilePath | None = None,
        single_steps: bool = False,
        max_calls: int | None = None,
    ) -> None:
        if not isinstance(extra, Mapping | None):
            raise InputError(f"extra must be like {{'top_p': 0.9}}, not {extra!r}")
        parameters = dict(extra or {})
        if temperature is not None:
            parameters["temperature"] = real_number("temperature", temperature, least=0)
        if max_tokens is not None:
            parameters["max_tokens"] = whole_number("max_tokens", max_tokens, 1)
        reply = ChatModel(model, base_url, key_variable, timeout, retries, parameters)
        super().__init__(reply, prompts=prompts, single_steps=single_steps)
        self.max_calls = None if max_calls is None else whole_number("max_calls", max_calls, 0)
        self._own_log: CallLog | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_own_log": None}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        memo[id(self._own_log)] = self._own_log
        return super().__deepcopy__(memo)

    def settings(self) -> dict[str, Any]:
        """Return what results record of this agent: the model, the request and the prompts."""
        model = {"model": self.reply.model, "parameters": self.reply.parameters}
        return model | self._common_settings()

    def _model(self) -> object:
        return self.reply.model, self.reply.parameters

    def _log(self) -> CallLog:
        if (log := current_scope().log) is not None:
            if self.max_calls is not None:
                raise CallError("in a run, set the limit with --max-calls, and not @max_calls")
            return log
        if self._own_log is None:
            limit = MAX_CALLS if self.max_calls is None else self.max_calls
            self._own_log = CallLog(max_calls=limit, option="@max_calls")
        return self._own_log
