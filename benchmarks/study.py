"""How fast `cardsbot serve` answers a crowd, in how much memory, and the weight of its page.

    python benchmarks/study.py [--task six] [--seconds 30] [PLAYERS ...]

The server has one core and the scripted players the other; this needs Linux. Half of the players
are paired with each other and half with the task's bot. Each acts five times a second, on a
fixed schedule, and one action in 25 is a text. As on the page, a player with two actions unanswered
skips the next. An action's time runs from when it was due until its answer arrives, by when it has
been synced to the disk. Timing begins two seconds after the last game has started.
"""

import argparse
import asyncio
import gc
import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from common import Targets, note
from websockets.exceptions import ConnectionClosed

from cardsbot.game.board import DIRECTIONS
from cardsbot.study.admin import STATIC
from cardsbot.study.scripted import Client

RATE, TEXT_EVERY, MOST_UNANSWERED, PATIENCE = 5, 25, 2, 10
TEXTS = ("I'm in the {}", "nothing in the {} so far", "can you take the {}?", "is it in the {}?")
PLACES = ("top left", "top right", "middle", "bottom left", "bottom right", "left hallway")
STUDY = """
practice = false
timing = {{agent_wait_seconds = 0, pause_seconds = 0, idle_seconds = 600}}
rounds = [{{task = "{task}", repeat = 20}}]
conditions = [{{name = "person", partner = "human"}}, {{name = "bot", partner = "bot"}}]
"""


class Player:
    """Walks at random, and notes how long each action takes to be answered."""

    def __init__(self, client: Client) -> None:
        self.client, self.count = client, random.randrange(100, 100 + TEXT_EVERY)
        self.due: dict[int, float] = {}
        self.answers: list[tuple[float, float]] = []
        self.refused = self.skipped = 0

    async def start(self) -> None:
        await self.client.send("start")
        await self.client.reach("playing")

    async def listen(self) -> None:
        with suppress(ConnectionClosed):
            while True:
                message = await self.client.receive()
                if due := self.due.pop(message.get("ack", 0), 0):
                    self.answers.append((due, time.monotonic() - due))
                    self.refused += "refused" in message

    async def act(self, due: float) -> None:
        if len(self.due) >= MOST_UNANSWERED:
            self.skipped += 1
            return
        self.count += 1
        self.due[self.count] = due
        if self.count % TEXT_EVERY:
            rows, (row, column) = self.client.page["board"]["rows"], self.client.view["square"]
            ways = [
                name
                for name, (down, across) in DIRECTIONS.items()
                if row + down < len(rows) and rows[row + down][column + across] == " "
            ]
            action = {"type": "arrow", "direction": random.choice(ways)}
        else:
            action = {"type": "say", "text": random.choice(TEXTS).format(random.choice(PLACES))}
        with suppress(ConnectionClosed):
            await self.client.socket.send(json.dumps({"n": self.count, **action}))


async def crowd(url: str, count: int, seconds: float, server: int) -> dict[str, float]:
    players = [Player(await Client(url, f"scripted={n}").open()) for n in range(count)]
    began = time.monotonic()
    await asyncio.gather(*(player.start() for player in players))
    starting = time.monotonic() - began
    listeners = [asyncio.create_task(player.listen()) for player in players]
    await asyncio.sleep(2)
    gc.disable()  # The clients' own pauses are not the server's.
    began, busy = time.monotonic(), cpu_seconds(server)
    for tick in range(int(seconds * RATE * count)):
        due = began + tick / (RATE * count)
        if (early := due - time.monotonic()) > 0 or tick % 50 == 0:
            await asyncio.sleep(max(early, 0))
        await players[tick % count].act(due)
    load = (cpu_seconds(server) - busy) / (time.monotonic() - began)
    deadline = time.monotonic() + PATIENCE
    while any(player.due for player in players) and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    answers = np.array([each for player in players for each in player.answers])
    times = [*answers[:, 1], *(np.inf for player in players for _ in player.due)]
    for listener, player in zip(listeners, players, strict=True):
        listener.cancel()
        player.client.socket.transport.abort()
    median, slow = 1000 * np.quantile(times, [0.5, 0.99], method="higher")
    return {
        "seconds to start them all at once": starting,
        "median ms": median,
        "99th percentile ms": slow,
        "answers a second": len(answers) / (answers.sum(axis=1).max() - began),
        "% skipped": 100 * sum(player.skipped for player in players) / (seconds * RATE * count),
        "% refused": 100 * sum(player.refused for player in players) / len(answers),
        "% of the server's core": 100 * load,
    }


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def measure(task: str, count: int, seconds: float, cores: list[int]) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=".") as folder:  # /tmp may be in memory.
        study = Path(folder, "study.toml")
        study.write_text(STUDY.format(task=task))
        command = [sys.executable, "-m", "cardsbot", "serve", study, "--port=0", "--out", folder]
        os.sched_setaffinity(0, cores[:1])
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                os.sched_setaffinity(0, cores[-1:])
                url = server.stdout.readline().split()[-1]
                figures = asyncio.run(crowd(url, count, seconds, server.pid))
                status = Path(f"/proc/{server.pid}/status").read_text()
            finally:
                server.kill()
    return figures | {"MB": int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("players", nargs="*", type=int, default=[300, 3000])
    parser.add_argument("--task", default="squares")
    parser.add_argument("--seconds", type=float, default=30)
    options, targets, cores = parser.parse_args(), Targets(), sorted(os.sched_getaffinity(0))
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    weight = sum(file.stat().st_size for file in STATIC.iterdir())
    targets.at_most("every file of the pages, uncompressed, KB", weight / 1000, 200)
    limits = {"99th percentile ms": 50, "% skipped": 0, "MB": 600}
    for count in options.players:
        for name, figure in measure(options.task, count, options.seconds, cores).items():
            label = f"{count:,} players of {options.task}: {name}"
            if count <= 300 and name in limits:
                targets.at_most(label, figure, limits[name])
            else:
                note(label, figure)
    targets.finish()


if __name__ == "__main__":
    main()
