"""The experimenter's pages, all of which need the token."""

import asyncio
import hashlib
import io
import secrets
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from cardsbot.study import views
from cardsbot.study.config import CODES
from cardsbot.study.export import PRIVATE, payment_rows, write_table
from cardsbot.study.host import Host

STATIC = Path(__file__).with_name("static")
Endpoint = Callable[[Request], Awaitable[Response]]
_MOST_LISTED = 500


class Admin:
    """Shows the state of a study, stops and starts its intake, and hands out its data.

    The token is taken from the header `Authorization: Bearer`, or from a cookie that opening
    `admin?token=...` sets.

    Args:
        host: The running study.
        is_own_origin: Whether a request comes from one of this server's pages.
    """

    def __init__(self, host: Host, is_own_origin: Callable[[Request], bool]) -> None:
        self._host, self._is_own_origin = host, is_own_origin
        self._token: str = host.roster.settings["token"]
        # Cookies are shared by all the ports of a machine, so each study needs its own name.
        self._cookie = f"cardsbot_{hashlib.sha256(self._token.encode()).hexdigest()[:8]}"
        self._exporting = asyncio.Lock()

    def routes(self) -> list[Route]:
        """Return the routes under /admin."""
        return [
            Route("/admin", self._page),
            Route("/admin/state", self._guarded(self._state)),
            Route("/admin/games/{number:int}", self._guarded(self._game)),
            Route("/admin/intake/{switch}", self._guarded(self._intake), methods=["POST"]),
            Route("/admin/data.zip", self._guarded(self._data)),
            Route("/admin/payment.csv", self._guarded(self._payment)),
        ]

    def _matches(self, given: str) -> bool:
        return secrets.compare_digest(given.strip().encode(), self._token.encode())

    def _is_allowed(self, request: Request) -> bool:
        if self._matches(request.headers.get("authorization", "").removeprefix("Bearer ")):
            return True
        trusted = request.method != "POST" or self._is_own_origin(request)
        return trusted and self._matches(request.cookies.get(self._cookie, ""))

    def _guarded(self, endpoint: Endpoint) -> Endpoint:
        async def guarded(request: Request) -> Response:
            if not self._is_allowed(request):
                return PlainTextResponse("This needs the token that cardsbot serve printed.", 401)
            return await endpoint(request)

        return guarded

    async def _page(self, request: Request) -> Response:
        if self._matches(request.query_params.get("token", "")):
            response = FileResponse(STATIC / "admin.html")
            # With no path, the browser keeps it to the prefix that the page was opened under.
            secure = request.url.scheme == "https"
            response.set_cookie(self._cookie, self._token, path=None, secure=secure, httponly=True)
            return response
        if self._is_allowed(request):
            return FileResponse(STATIC / "admin.html")
        return FileResponse(STATIC / "token.html", 401)

    async def _state(self, request: Request) -> Response:
        host, now = self._host, time.time()
        everybody = list(host.roster.participants.values())
        counts = Counter((each.condition, each.ending or each.stage) for each in everybody)
        counts.update((each.condition, "fallback") for each in everybody if each.fallback)
        columns = ("waiting", "playing", *CODES, "fallback")
        listed = sorted(everybody, key=lambda each: (each.stage == "done", -each.number))
        state = {
            "title": host.study.title,
            "intake": host.roster.settings["intake"],
            "open": host.is_open(),
            "codes": {} if host.study.free_play else host.codes,
            "total": len(everybody),
            "connected": len(host.pages),
            "preparing": counts["", "instructions"] + counts["", "practice"],
            "columns": columns,
            "conditions": [
                [name, *(counts[name, column] for column in columns)]
                for name in host.study.conditions
            ],
            "participants": [
                {
                    "name": each.name,
                    "id": each.platform_id,
                    "condition": each.condition,
                    "stage": each.ending if each.stage == "done" else each.stage,
                    "seconds": now - each.since,
                    "connected": each.number in host.pages,
                    "game": each.game if each.game in host.rooms else 0,
                }
                for each in listed[:_MOST_LISTED]
            ],
        }
        return JSONResponse(state)

    async def _game(self, request: Request) -> Response:
        if not (room := self._host.rooms.get(request.path_params["number"])):
            return PlainTextResponse("That game is over.", 404)
        view, people = views.spectator_view(room.live.story), self._host.roster.participants
        for player, number in zip(view["players"], room.entry.players, strict=True):
            player["name"] = people[number].name if number else room.entry.agent
        view["outcome"] = room.live.ending.replace("_", " ").capitalize()
        return JSONResponse({"board": views.board_of(room.live.game), "view": view})

    async def _intake(self, request: Request) -> Response:
        if (switch := request.path_params["switch"]) not in ("start", "stop"):
            return PlainTextResponse("Choose start or stop.", 404)
        self._host.roster.set(intake=switch == "start")
        await self._host.store.synced()
        return await self._state(request)

    async def _payment(self, request: Request) -> Response:
        write_table(text := io.StringIO(), payment_rows(self._host.roster))
        download = {"content-disposition": 'attachment; filename="payment.csv"'}
        return Response(text.getvalue().encode("utf-8-sig"), 200, download, "text/csv")

    async def _data(self, request: Request) -> Response:
        """Export in another process, so that the games go on undisturbed."""
        scratch, host = Path(tempfile.mkdtemp(prefix="cardsbot-")), self._host
        tidy = BackgroundTask(shutil.rmtree, scratch)
        tasks = [f"--task={task}" for task in host.study.tasks]
        folder = str(host.store.path.parent.absolute())
        command = ("-m", "cardsbot", "study", "export", folder, f"--out={scratch / 'data'}", *tasks)
        async with self._exporting:
            pipe = asyncio.subprocess.PIPE
            run = await asyncio.create_subprocess_exec(
                sys.executable, *command, stdout=pipe, stderr=pipe
            )
            _, errors = await run.communicate()
            if run.returncode:
                return PlainTextResponse(errors, 409, background=tidy)
            shutil.rmtree(scratch / "data" / PRIVATE)
            archive = await asyncio.to_thread(
                shutil.make_archive, str(scratch / "data"), "zip", scratch / "data"
            )
        return FileResponse(archive, filename="data.zip", background=tidy)
