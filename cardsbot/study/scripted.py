"""Scripted clients, which pilot a study through its socket as a browser would.

They follow a script that suits the search for the ace: walk to the nearest square not yet visited,
now and then say where they are, and on finding the card say where it is. In any other task they
only wander and talk. The data call them "scripted", and never "human".
"""

import asyncio
import json
import random
import secrets
from collections import Counter
from typing import Any
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException
from websockets.typing import Origin

from cardsbot.base.errors import InputError

Json = dict[str, Any]
_STEPS_BETWEEN_REPORTS = 12
_ROWS, _COLUMNS = ("top", "", "bottom"), ("left", "", "right")


class Client:
    """One page's end of the socket.

    Args:
        url: The participants' link, without a query.
        query: The link's query, as in "PROLIFIC_PID=...".
        key: The browser's secret; by default a new one.

    Attributes:
        page: The latest whole page.
        view: In a game, the player's view, with all its `steps` and `lines` so far.
    """

    socket: ClientConnection

    def __init__(self, url: str, query: str = "", key: str | None = None) -> None:
        self._url, self._query, self.key = urlsplit(url), query, key or secrets.token_hex(16)
        self.page: Json = {}
        self.view: Json = {}
        self._count = 0

    async def open(self) -> "Client":
        """Connect, and wait for the first page."""
        scheme, site, path = self._url[:3]
        address = f"{scheme.replace('http', 'ws')}://{site}{path.rstrip('/')}/socket"
        origin = Origin(f"{scheme}://{site}")
        self.socket = await connect(address, origin=origin, proxy=None, open_timeout=60)
        hello = {"type": "hello", "key": self.key, "tab": self.key, "query": self._query}
        await self.socket.send(json.dumps(hello))
        await self.receive()
        return self

    async def receive(self) -> Json:
        """Wait for a message, take it in, and return it."""
        message = json.loads(await self.socket.recv())
        if message["type"] == "page":
            self.page, self.view = message, {"lines": [], **message.get("view", {})}
        elif message["type"] == "view":
            for name, value in message.items():
                if name in ("steps", "lines"):
                    self.view[name] += value
                else:
                    self.view[name] = value
        return message

    async def send(self, type: str, **fields: Any) -> Json:
        """Send a message, and return its acknowledgement."""
        self._count += 1
        await self.socket.send(json.dumps({"type": type, "n": self._count, **fields}))
        while (message := await self.receive()).get("ack") != self._count:
            pass
        return message

    async def reach(self, *stages: str) -> Json:
        """Wait until the page is at one of some stages, and return it."""
        while self.page["stage"] not in stages:
            await self.receive()
        return self.page


async def take_part(client: Client, step_seconds: float) -> str:
    """Go through a study by the script, and return how the visit ended."""
    await client.open()
    async with client.socket:
        while (stage := client.page["stage"]) not in ("done", "refused", "menu"):
            if stage in ("consent", "instructions", "practice"):
                await client.send({"consent": "agree", "instructions": "start"}.get(stage, "ready"))
            elif stage == "survey":
                questions = client.page["questions"]
                answers = {
                    q["name"]: random.choice(q["choices"] or ["scripted"]) for q in questions
                }
                await client.send("answers", answers=answers)
            elif stage == "playing" and not client.page["ending"]:
                await _play(client, step_seconds)
            else:
                await client.receive()
    return client.page.get("ending") or client.page.get("reason", "not a study")


async def _play(client: Client, step_seconds: float) -> None:
    page, board = client.page, client.page["board"]
    unvisited, told, goal = {tuple(each) for each in board["squares"]}, False, None
    for step in range(1, 10**9):
        view = client.view
        here = tuple(view["square"])
        unvisited -= {tuple(each) for each in (*view["steps"][-30:], *view["walls"])}
        heard = [text for partner, text, _ in view["lines"] if partner and "it's" in text.lower()]
        if not board["hand_size"] and any(tuple(square) == here for square, _ in view["piles"]):
            reply = await (
                client.send("here")
                if told
                else client.send("say", text=f"it's {_words(board, here)}")
            )
            told = "refused" not in reply
        elif step % _STEPS_BETWEEN_REPORTS == 0:
            await client.send("say", text=f"I'm {_words(board, here)}")
        elif unvisited:
            if goal not in unvisited:
                named = [s for s in unvisited if heard and _words(board, s)[7:] in heard[-1]]
                goal = min(
                    named or unvisited, key=lambda s: abs(s[0] - here[0]) + abs(s[1] - here[1])
                )
            reply = await client.send("toward", square=goal)
            if reply.get("refused", "").startswith("You cannot") or reply.keys() == {"type", "ack"}:
                unvisited.discard(goal)
        else:
            await client.send("here")
        if client.page is not page:
            return
        await asyncio.sleep(step_seconds)


def _words(board: Json, square: tuple[int, ...]) -> str:
    """Name the ninth of the board that a square is in."""
    row = _ROWS[3 * square[0] // len(board["rows"])]
    column = _COLUMNS[3 * square[1] // len(board["rows"][0])]
    return f"in the {f'{row} {column}'.strip() or 'middle'}"


def pilot(url: str, participants: int, step_seconds: float) -> Counter[str]:
    """Send scripted participants through a running study, all at once.

    Args:
        url: The participants' link.
        participants: How many.
        step_seconds: The time between each one's actions.

    Returns:
        How many visits had each ending.

    Raises:
        InputError: If the study cannot be reached.
    """

    async def run() -> list[str]:
        clients = [Client(url, f"scripted={secrets.token_hex(8)}") for _ in range(participants)]
        return await asyncio.gather(*(take_part(client, step_seconds) for client in clients))

    try:
        return Counter(asyncio.run(run()))
    except (OSError, ValueError, WebSocketException) as error:
        raise InputError(f"{url}: no study answers there: {error}") from None
