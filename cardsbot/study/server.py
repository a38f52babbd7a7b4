"""The web server: the pages, their sockets, and the limits on both."""

import asyncio
import gc
import ipaddress
import json
import logging
import socket
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route, Router, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import Message, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.files import FilePath, locked, make_folder
from cardsbot.study.admin import STATIC, Admin
from cardsbot.study.config import Study, free_play
from cardsbot.study.exhibition import Exhibition
from cardsbot.study.host import Host, Page
from cardsbot.study.partners import warm_up
from cardsbot.study.store import Store
from cardsbot.study.views import Json
from cardsbot.viewer.autosave import PERSON

MAX_CONNECTIONS, MAX_PER_ADDRESS = 4000, 400
MAX_MESSAGE_BYTES = 2**18
MESSAGES_PER_SECOND, TEXTS_PER_SECOND = 25, 2
"""A page may send so many, and four seconds' worth at once. Each kilobyte counts as one more."""
_MAX_REFUSALS, _MAX_BACKLOG = 200, 1000
"""A page is closed after so many messages over the limit, or if it leaves so many unread."""
_HELLO_SECONDS, _TICK_SECONDS = 10, 0.1
_LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'self' https://*.mturk.com; frame-ancestors https://*.mturk.com"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "private, no-cache",
}
_log = logging.getLogger("cardsbot.study")


class _Allowance:
    """A token bucket."""

    def __init__(self, per_second: float) -> None:
        self._rate, self._left, self._time = per_second, 4 * per_second, time.monotonic()

    def take(self, count: float = 1) -> bool:
        now = time.monotonic()
        self._left = min(self._left + (now - self._time) * self._rate, 4 * self._rate)
        self._time, allowed = now, self._left >= 1
        if allowed:
            self._left -= count
        return allowed


class App:
    """The ASGI application of a running study.

    Args:
        host: The study.
        url: The address at which a proxy offers it, if one does.
        local: Whether it listens on this machine only. It then answers only to this machine's
            names and to that of `url`, so that no other site can pass itself off as it.
    """

    def __init__(self, host: Host, url: str | None = None, local: bool = True) -> None:
        self._host, self._local, self._public = host, local, urlsplit(url or "")
        self._connections = Counter[str]()
        self._open = 0
        routes: list[BaseRoute] = [
            Route("/", self._index),
            WebSocketRoute("/socket", self._socket),
            Mount("/static", StaticFiles(directory=STATIC)),
            *Admin(host, self._is_own_origin).routes(),
            Route("/admin/", RedirectResponse("../admin")),
        ]
        if prefix := self._public.path.rstrip("/"):  # A proxy may pass the prefix on, or strip it.
            inner = Router(routes, redirect_slashes=False)
            routes = [Route(prefix, self._add_slash), Mount(prefix, inner), *routes]
        self._router = Router(routes, redirect_slashes=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] != "http":
            await self._router(scope, receive, send)
        elif self._is_own_name(HTTPConnection(scope)):
            await self._router(scope, receive, send_with_headers)
        else:
            hint = "This server does not know that address. Give it to cardsbot serve with --url."
            await PlainTextResponse(hint, 400)(scope, receive, send)

    def _is_own_name(self, connection: HTTPConnection) -> bool:
        name = connection.headers.get("host", "").lower()
        name = name[1:].partition("]")[0] if name.startswith("[") else name.partition(":")[0]
        return not self._local or name in (*_LOCAL_NAMES, self._public.hostname)

    def _is_own_origin(self, connection: HTTPConnection) -> bool:
        origin, name = (connection.headers.get(key, "").lower() for key in ("origin", "host"))
        public = self._public
        if public.netloc and origin == f"{public.scheme}://{public.netloc}".lower():
            return True
        return self._is_own_name(connection) and origin in (f"http://{name}", f"https://{name}")

    async def _index(self, request: Request) -> Response:
        return FileResponse(STATIC / "index.html")

    async def _add_slash(self, request: Request) -> Response:
        return RedirectResponse(f"{request.url.path}/?{request.url.query}".removesuffix("?"))

    async def _socket(self, websocket: WebSocket) -> None:
        if not self._is_own_origin(websocket):
            await websocket.close(1008)
            return
        await websocket.accept()
        address = websocket.client.host if websocket.client else ""
        outbox: asyncio.Queue[Json | None] = asyncio.Queue()

        def deliver(message: Json | None) -> None:
            if outbox.qsize() < _MAX_BACKLOG:
                outbox.put_nowait(message)
            else:
                writer.cancel()

        page = Page(deliver)
        crowded = address not in _LOCAL_NAMES and self._connections[address] >= MAX_PER_ADDRESS
        busy = crowded or self._open >= MAX_CONNECTIONS
        self._open += 1
        self._connections[address] += 1
        writer = asyncio.create_task(_write(websocket, outbox))
        reader = asyncio.create_task(self._read(websocket, page, busy))
        try:
            await asyncio.wait([reader, writer], return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._host.disconnect(page)
            self._open -= 1
            self._connections[address] -= 1
            if not self._connections[address]:
                del self._connections[address]
            reader.cancel()
            writer.cancel()

    async def _read(self, websocket: WebSocket, page: Page, busy: bool) -> None:
        """Pass a page's messages to the host, until it leaves or breaks the protocol."""
        host, refusals, exhibition = self._host, 0, Exhibition(self._host.study)
        messages, texts = _Allowance(MESSAGES_PER_SECOND), _Allowance(TEXTS_PER_SECOND)
        try:
            async with asyncio.timeout(_HELLO_SECONDS):
                hello, _ = await _receive(websocket)
            if busy:
                host.turn_away(page, "busy")
            else:
                host.greet(page, hello)
            while refusals < _MAX_REFUSALS:
                message, size = await _receive(websocket)
                kind = message["type"]
                if not messages.take(1 + size // 1000) or (kind == "say" and not texts.take()):
                    refusals += 1
                    slower = {"ack": message.get("n"), "refused": "Please slow down a little."}
                    host.post(page, {"type": "view", **slower})
                elif kind in ("watch", "next") and host.study.free_play:
                    host.post(page, await exhibition.handle(message))
                else:
                    host.handle(page, message)
        except (WebSocketDisconnect, TimeoutError):
            pass
        except Exception:  # As from the rules of a user's own task. Other pages carry on.
            _log.exception("a page's message could not be handled")
        finally:
            exhibition.close()


async def _receive(websocket: WebSocket) -> tuple[Json, int]:
    """Return the next message and its length. Anything malformed ends the connection."""
    text = (await websocket.receive()).get("text") or ""
    with suppress(ValueError, RecursionError):
        match message := json.loads(text):
            case {"type": str()} if type(message.get("n", 0)) is int:
                return message, len(text)
    raise WebSocketDisconnect


async def _write(websocket: WebSocket, outbox: asyncio.Queue[Json | None]) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):
        while message := await outbox.get():
            await websocket.send_text(json.dumps(message, separators=(",", ":")))
        await websocket.close()


def serve(
    study: Study | None = None,
    out: FilePath = "played/web",
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    url: str | None = None,
) -> None:
    """Run a study until the process is interrupted, and print its addresses.

    Ids come from the link: Prolific's `PROLIFIC_PID`, `STUDY_ID` and `SESSION_ID`, Mechanical
    Turk's `workerId`, `assignmentId` and `hitId`, or `id`. An id is not enough to enter a game,
    which takes a secret that the participant's browser made. A reload, a dropped connection or a
    second tab returns to the same game, and the older tab is closed. The server checks every
    action, and sends a page only what its player may know. Agents run in its threads, so they must
    be code that you trust.

    All data, with the ids and the token, are a log of events in `study.sqlite` (format 1), which
    should be on a local disk. An event is synced to the disk before any page is told of it. After a
    crash every game carries on, and the time for which the server was down is not counted. An agent
    is shown its game again. If it then acts otherwise, as a language model may, it starts afresh
    from where it stands, and is given its partner's messages again. To move the data, stop the
    server and copy the whole folder.

    Stopping the intake lets those who have consented finish. Scripts can send `Authorization:
    Bearer TOKEN` to `admin/state`, `admin/data.zip` and `admin/payment.csv`. Behind a proxy,
    sockets from any origin but that of `url` are refused, and the proxy may strip its path or pass
    it on.

    The limits are:

    - 4,000 connections or games at once, 400 connections from one address, and 200,000
      participants. Newcomers are then turned away.
    - 25 messages a second from a page, of which 2 may be texts, or four seconds' worth at once.
      After 200 refusals the socket is closed.
    - 500 characters in a text, 1,000 in an answer and 200 in an id.
    - 256 KB in a message, and 1,000 messages left unread. The socket is then closed.

    Args:
        study: From `load_study`. Without one, visitors choose their own games.
        out: The folder of its data. A study that was run there before carries on.
        host: The address to listen on.
        port: The port, or 0 for any that is free.
        url: The address at which a proxy offers it, such as "https://example.org/cards/".

    Raises:
        InputError: If the port or the folder is in use, or the data cannot be written.
    """
    if url is not None:
        url = _checked_url(url)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, whole_number("the port", port, 0, 65535)))
        make_folder(out)
        stack.enter_context(locked(Path(out)))
        store = stack.enter_context(closing(Store(Path(out), writable=True)))
        running = Host(study := study or free_play(), store)
        partners = {(r.game, each) for r in study.rounds() for each in (r.partner, r.fallback)}
        for game, partner in partners:
            if partner not in (None, PERSON):
                warm_up(game, partner)
        running.warm_up()
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        shown = "localhost" if bound.is_unspecified else f"[{host}]" if ":" in host else host
        own = f"http://{shown}:{port}/"
        app = App(running, url, bound.is_loopback)
        _tune_process()
        print(
            f"Listening on  {own}",
            f"Open          {url or own}",
            f"Admin         {url or own}admin?token={running.roster.settings['token']}",
            f"Data          {out}",
            "Ctrl-C stops the server. The same command carries on where it stopped.",
            sep="\n",
            flush=True,
        )
        with suppress(KeyboardInterrupt):
            asyncio.run(_run(app, running, listener))


def _checked_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and not parts.query:
            usual = {"http": ":80", "https": ":443"}[parts.scheme]
            return f"{parts.scheme}://{parts.netloc.removesuffix(usual)}{parts.path.rstrip('/')}/"
    raise InputError(f"the URL must be like https://example.org/cards/, not {url!r}")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {str(error.strerror).partition(' (')[0]}; "
            "give another --port or --host"
        ) from None
    # Connections inherit this. Without it a small message can be held back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _tune_process() -> None:
    sys.setswitchinterval(0.001)  # An agent's thread then holds up the event loop for less.
    gc.collect()
    gc.freeze()  # Or each full collection would go through all of Numba's objects.
    gc.set_threshold(20_000)
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            wanted = max(soft, 2 * MAX_CONNECTIONS)
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(wanted, hard) if hard > 0 else wanted, hard)
            )


async def _run(app: App, host: Host, listener: socket.socket) -> None:
    """Serve until interrupted, or until the store or the clock fails."""

    async def keep_time() -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            host.tick()

    config = uvicorn.Config(
        app,
        lifespan="off",
        log_level="warning",
        access_log=False,  # Links hold participants' ids, and the token.
        server_header=False,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        limit_concurrency=MAX_CONNECTIONS + 1000,
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    host.resume()
    chores = [asyncio.create_task(each) for each in (host.store.keep_writing(), keep_time())]
    for chore in chores:
        chore.add_done_callback(lambda _: setattr(server, "should_exit", True))
    try:
        await server.serve([listener])
    finally:
        host.close()
    for chore in chores:
        if chore.done():
            chore.result()
