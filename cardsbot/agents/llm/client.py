"""Calling a model on any server that has OpenAI's chat completions, through the `openai` library.

The library retries failed connections, timeouts and the statuses 408, 409, 429 and 5xx, with
exponential backoff, and heeds Retry-After. Whatever is left is a `CallError`, which stops a run.
"""

import importlib.util
import json
import os
import re
import weakref
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from cardsbot.agents.llm.calls import CallError
from cardsbot.agents.llm.player import CUT_OFF, REFUSED, Messages, Reply
from cardsbot.base.errors import InputError, install_hint, real_number, whole_number

_KEY, _URL = "OPENAI_API_KEY", "OPENAI_BASE_URL"
_SHORTEST_SECRET = 8
"""A shorter key is a placeholder for a local server, such as "x", and is not masked in texts."""
_FINISHES = {"length": CUT_OFF, "content_filter": REFUSED}
_PAGE = "a web page"
_CHECK_URL = "that the base URL ends as the server wants, often in /v1"
_ADVICE = {
    404: f"check the model's name, and {_CHECK_URL}",
    405: f"check {_CHECK_URL}",
    501: f"check {_CHECK_URL}",
    429: "lower --concurrency, or check the account's quota",
}


class ChatModel:
    """A function from a prompt to a `Reply`, which any number of threads may call at once.

    It never holds the key, but reads it from the environment for each connection.

    Args:
        model: The model's name on the server.
        base_url: The server. By default `OPENAI_BASE_URL`, or else the library's own default.
        key_variable: The environment variable with the key. A local server may need none.
        timeout: The seconds to wait for one answer.
        retries: How often the library is to try a failed request again.
        parameters: Further fields of each request, such as `temperature`.

    Raises:
        InputError: `openai` is not installed, a setting is malformed, or a key is needed.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        key_variable: str = _KEY,
        timeout: float = 600,
        retries: int = 6,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        if importlib.util.find_spec("openai") is None:
            raise InputError(f"a language model needs the openai library: {install_hint('llm')}")
        if not isinstance(model, str) or not model.strip():
            raise InputError(f"model must be a name, in quotes if it is a number, not {model!r}")
        self.model, self.parameters, self._variable = model, dict(parameters or {}), key_variable
        self.base_url = _checked_url(base_url or os.environ.get(_URL) or None)
        self._timeout = real_number("timeout", timeout, above=0, most=86_400)
        self._retries = whole_number("retries", retries, 0, 100)
        if reserved := self.parameters.keys() & {"model", "messages", "stream", "n"}:
            raise InputError(f"the request's field {min(reserved)} cannot be set")
        try:
            json.dumps(self.parameters, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"the request's fields must be JSON: {error}") from None
        if not self._key() and (self.base_url is None or key_variable != _KEY):
            raise InputError(
                f"set {key_variable}, or give the base_url of a server that needs none"
            )
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_idle"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._idle: list[Any] = []
        weakref.finalize(self, _close, self._idle)

    def __call__(self, messages: Messages) -> Reply:
        """Return the model's reply.

        Raises:
            CallError: The service failed, or did not answer with a chat completion.
        """
        import openai

        # A client for each call in flight: one shared pool takes time quadratic in its size.
        try:
            client = self._idle.pop()
        except IndexError:
            client = openai.OpenAI(
                api_key=self._key() or "none",
                base_url=self.base_url,
                timeout=openai.Timeout(self._timeout, connect=min(self._timeout, 10)),
                max_retries=self._retries,
            )
        body = {"model": self.model, "messages": messages, **self.parameters}
        try:
            # Unlike `chat.completions.create`, this spends no time on converting types.
            return self._reply(client.post("/chat/completions", body=body, cast_to=object))
        except openai.APIStatusError as error:
            cause = self._refusal(error.status_code, error.body)
        except openai.APITimeoutError:
            cause = f"did not answer within {self._timeout:g} s; raise it with @timeout=SECONDS"
        except openai.APIConnectionError as error:
            cause = f"cannot be reached ({self._said(error.__cause__ or error)})"
        except (openai.OpenAIError, ValueError) as error:
            cause = f"did not answer with a chat completion: {self._said(error)}"
            cause += f"; check {_CHECK_URL}" if str(error).startswith(_PAGE) else ""
        finally:
            self._idle.append(client)
        # Raised out here, so that it does not carry the request and its key.
        raise CallError(f"the server at {client.base_url} {cause}")

    def _key(self) -> str:
        key = os.environ.get(str(self._variable), "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self._variable} has a character that no key has; set it again")
        return key

    def _masked(self, text: str) -> str:
        key = self._key()
        return text.replace(key, "[key]") if len(key) >= _SHORTEST_SECRET else text

    def _said(self, what: object) -> str:
        """A server's or the library's own words, on one short line. Of HTML, only the title."""
        for field in ("error", "detail", "message"):
            what = what.get(field) or what if isinstance(what, dict) else what
        words = self._masked(str(what))
        if re.match(r"\s*<(!doctype|\?xml|!--|html|head|body|h1)", words, re.I):
            title = re.search(r"<(?:title|h1)>([^<]+)", words, re.I)
            words = f"{_PAGE} ({title[1].strip()[:80]})" if title else _PAGE
        words = "".join(c if c.isprintable() else " " for c in words[:300])
        return " ".join(words.split()).rstrip(".")

    def _refusal(self, status: int, body: object) -> str:
        if status in (401, 403):  # The server's words may quote a part of the key.
            return f"refused the key, or its use of {self.model} ({status}); check {self._variable}"
        said, advice = self._said(body), _ADVICE.get(status)
        if status == 413 or (status < 429 and "context" in said.lower()):
            advice = "the model needs a context of 3,000 tokens and its reply, or shorter prompts"
        return f"answered {status}: {said}" + (f"; {advice}" if advice else "")

    def _reply(self, answer: Any) -> Reply:
        try:
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            message, finish = choice["message"], choice.get("finish_reason")
            text, refusal = message.get("content") or "", message.get("refusal")
            if isinstance(text, list):
                text = "".join(part.get("text", "") for part in text)
            counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")]
            prompt, reply = (count if type(count) is int else None for count in counts)
            if finish not in ("error", "abort") and isinstance(text := refusal or text, str):
                finish = REFUSED if refusal else _FINISHES.get(finish, "stop")
                return Reply(self._masked(text), prompt, reply, finish)
        except (AttributeError, LookupError, TypeError):
            pass
        raise ValueError(self._said(answer))


def _close(clients: list[Any]) -> None:
    for client in clients:
        client.close()


def _checked_url(url: object) -> str | None:
    """No error repeats the URL, which may hold a secret."""
    if url is None:
        return None
    try:
        parts = urlsplit(str(url))
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            if "@" in parts.netloc or parts.query:
                raise InputError(f"the base URL may hold no password or query; set {_KEY}")
            return str(url)
    except InputError:
        raise
    except ValueError:
        pass
    raise InputError("the base URL must be like http://127.0.0.1:8000/v1")
