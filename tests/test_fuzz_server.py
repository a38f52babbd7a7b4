"""The study server, sent seeded mutations of a page's messages, logs no error and still exports."""

import asyncio
import json
import random
from contextlib import closing

import pytest
from test_fuzz import RUNS, mutated

from cardsbot.study import export_study, load_study, server
from cardsbot.study.config import free_play
from cardsbot.study.host import Host
from cardsbot.study.store import Store

STUDY = """
practice = {{partner = "random"}}
timing = {{pause_seconds = 0, agent_wait_seconds = 0, wait_seconds = 0.001}}
rounds = [{{{game}}}]
conditions = [{{name = "people", partner = "human", fallback = "random"}}]
survey = [{{name = "fun", text = "Fun?", choices = ["Yes", "No"]}}, {{name = "why", text = "Why?"}}]
"""
PLAYING = [
    {"type": "arrow", "direction": "left"},
    {"type": "toward", "square": [1, 2]},
    {"type": "choose", "action": 0},
    {"type": "say", "text": "the 4H is at row 1, column 2"},
    {"type": "typing"},
]
OTHERS = [
    {"type": "answers", "answers": {"fun": "Yes", "why": "=1+1"}},
    {"type": "play", "task": "squares", "partner": "friend", "invite": ""},
    {"type": "watch", "task": "none"},
    *({"type": kind} for kind in ("start", "ready", "leave", "again", "here", "next")),
]
VALUES = [
    *(None, True, -1, 10**30, 1.5, float("nan"), "", "\0", "\ud800", "a" * 2000, [], {}),
    *([10**30, -(10**30)], [True, False], [-1, -1], [[]], {"fun": []}, {"why": "\ud800"}),
]


def visit(rng):
    """The texts of one connection: an ordinary opening, then messages that may be damaged."""
    secret = rng.randbytes(16).hex()
    query = f"?PROLIFIC_PID={secret[:8]}&STUDY_ID=s%20&turkSubmitTo=x"
    hello = {"type": "hello", "key": secret, "tab": secret, "query": query}
    practice = {"type": "play", "partner": "practice"}
    opening = [hello, {"type": "agree"}, practice, {"type": "start"}, {"type": "ready"}]
    for at, message in enumerate([*opening, *rng.choices(3 * PLAYING + OTHERS, k=25)]):
        message, chance = {**message, "n": at}, rng.random() * (4 if at < len(opening) else 1)
        if chance < 0.3:
            key = rng.choice([key for key in message if key not in ("type", "n")] or ["more"])
            value = message.get(key)
            garbled = mutated(str(value).encode(), rng).decode("utf-8", "surrogateescape")
            message[key] = garbled if rng.random() < 0.4 else rng.choice(VALUES)
        text = json.dumps(message)
        yield (
            mutated(text.encode(), rng).decode("utf-8", "replace") if 0.3 <= chance < 0.32 else text
        )


async def connect(app, host, texts):
    """Be a page, by ASGI. Return the messages that it was sent."""
    events = [
        {"type": "websocket.connect"},
        *({"type": "websocket.receive", "text": t} for t in texts),
    ]
    sent = []

    async def receive():
        host.tick()
        await host.store.synced()
        return events.pop(0) if events else {"type": "websocket.disconnect", "code": 1000}

    async def send(event):
        sent.extend([json.loads(event["text"])] if "text" in event else [])

    headers = [(b"host", b"localhost"), (b"origin", b"http://localhost")]
    await app({"type": "websocket", "path": "/socket", "headers": headers}, receive, send)
    return sent


@pytest.mark.parametrize(
    "game", ["max_moves = 6", "task = 'six', talk = 'fixed', max_moves = 4", None]
)
def test_damaged_messages_are_refused_and_the_data_stay_whole(write, tmp_path, caplog, game):
    study = load_study(write("s.toml", STUDY.format(game=game))) if game else free_play()
    rng, stages = random.Random(game or ""), set()

    async def run(store):
        host = Host(study, store)
        app, writer = server.App(host), asyncio.create_task(store.keep_writing())
        for _ in range(RUNS // 20):
            pages = [connect(app, host, list(visit(rng))) for _ in range(2)]
            stages.update(m.get("stage") for sent in await asyncio.gather(*pages) for m in sent)
        host.close()
        await store.synced()
        writer.cancel()
        await asyncio.wait([writer])

    with closing(Store(tmp_path, writable=True)) as store:
        asyncio.run(run(store))
    assert ("playing" if game else "practice") in stages
    assert not caplog.text
    assert sum(export_study(tmp_path, tmp_path / "out").values()) or not game
