"""`cardsbot serve` as a process: over its sockets, and in Chromium."""

import asyncio
import http.client
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import cardsbot
from cardsbot.sims import load_records
from cardsbot.study import load_study, server
from cardsbot.study.host import Host
from cardsbot.study.scripted import Client
from cardsbot.study.store import Store

HALL = "-------\n-     -\n-     -\n-------\n"
STUDY = """
title = "Hall"
consent = "May we?"
practice = {practice}
codes = {{finished = "DONE"}}
timing = {{pause_seconds = {pause}}}
rounds = [{{board = "hall.txt", deal = [0, 4, 2]}}]
conditions = [{{name = "people", partner = "human"}}]
survey = [{{name = "fun", text = "Fun?", choices = ["Yes", "No"]}}]
"""
PUBLIC = "https://lab.example/cards/"


class Server:
    """A server on a free port of this machine."""

    def __init__(self, folder, *arguments):
        command = [sys.executable, "-m", "cardsbot", "serve", "--out=data", *arguments]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
        printed = "".join(self.process.stdout.readline() for _ in range(5))
        self.token = re.search(r"token=(\S+)", printed)[1]
        self.url = re.search(r"http://127\.0\.0\.1:\d+/", printed)[0]
        self.port = urlsplit(self.url).port

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def request(self, path, method="GET", admin=False, **headers):
        headers |= {"Authorization": f"Bearer {self.token}"} if admin else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def socket(self, origin=None, path="socket"):
        address = f"ws://127.0.0.1:{self.port}/{path}"
        return connect(address, origin=origin or self.url[:-1], proxy=None)


def hall_study(folder, *arguments, practice="false", pause=0):
    (folder / "hall.txt").write_text(HALL)
    (folder / "study.toml").write_text(STUDY.format(practice=practice, pause=pause))
    return closing(Server(folder, "study.toml", "--port=0", *arguments))


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    with hall_study(tmp_path_factory.mktemp("hall"), f"--url={PUBLIC}") as running:
        yield running


async def pair_up(url, *ids):
    """Start a game between two clients, and return them by seat."""
    clients = [await Client(url, f"id={each}").open() for each in ids]
    for client in clients:
        await client.send("agree")
        await client.send("start")
    for client in clients:
        await client.reach("playing")
    return sorted(clients, key=lambda client: client.view["square"])


def test_admin_pages_need_the_token(hall):
    for path in ("", "/state", "/games/1", "/data.zip", "/payment.csv", "?token=wr%C3%B6ng"):
        assert hall.request(f"/admin{path}")[0] == 401
    assert hall.request("/admin/intake/stop", "POST")[0] == 401
    status, _, headers = hall.request(f"/admin?token={hall.token}")
    cookie = headers["set-cookie"].partition(";")[0]
    assert (status, hall.request("/admin/state", Cookie=cookie)[0]) == (200, 200)
    forged = hall.request(
        "/admin/intake/stop", "POST", Cookie=cookie, Origin="https://else.example"
    )
    assert forged[0] == 401


def test_only_its_own_pages_may_connect_under_any_prefix(hall):
    with pytest.raises(InvalidStatus, match="403"), hall.socket("https://else.example"):
        pass
    assert hall.request("/", Host="else.example")[0] == 400
    for prefix in ("", "cards/"):
        assert hall.request(f"/{prefix}static/main.js", Host="lab.example")[0] == 200
        with hall.socket("https://lab.example", f"{prefix}socket") as socket:
            socket.send(json.dumps({"type": "hello", "key": "a" * 32, "query": ""}))
            assert json.loads(socket.recv())["stage"] == "consent"
    assert hall.request("/cards?id=7")[2]["location"] == "/cards/?id=7"


@pytest.mark.parametrize("message", ["[", "[]", '{"type": 1}', b"\0", "x" * 300_000], ids=range(5))
def test_a_malformed_message_closes_its_socket(hall, message):
    with hall.socket() as socket, pytest.raises(ConnectionClosed):
        socket.send(message)
        socket.recv()


def test_a_flood_is_refused_while_another_game_goes_on_and_is_downloaded(hall):
    async def run():
        left, right = await pair_up(hall.url, "calm-1", "calm-2")
        flooder, other = await pair_up(hall.url, "loud-1", "loud-2")
        replies = [await flooder.send("say", text="spam") for _ in range(30)]
        assert "slow down" in replies[-1].get("refused", "") + replies[-2].get("refused", "")
        with pytest.raises(ConnectionClosed):
            for _ in range(10_000):
                await flooder.send("here")
        assert (await left.send("arrow", direction="right"))["square"] == [1, 2]

        state = json.loads(hall.request("/admin/intake/stop", "POST", admin=True)[1])
        assert state["conditions"] == [["people", 0, 4, 0, 0, 0, 0, 0]]
        late = await Client(hall.url, "id=late").open()
        hall.request("/admin/intake/start", "POST", admin=True)
        assert late.page["reason"] == "closed"
        game = json.loads(hall.request("/admin/games/1", admin=True)[1])
        assert game["view"]["piles"] == [[[1, 3], ["AS"]]]
        for client in (left, right, other, late):
            await client.socket.close()

    asyncio.run(run())
    archive = zipfile.ZipFile(io.BytesIO(hall.request("/admin/data.zip", admin=True)[1]))
    assert "results/squares_open/games.csv" in archive.namelist()
    assert not any(b"calm-1" in archive.read(name) for name in archive.namelist())
    assert b"calm-1" in hall.request("/admin/payment.csv", admin=True)[1]


def test_connections_past_the_limit_are_turned_away(tmp_path, monkeypatch):
    (tmp_path / "hall.txt").write_text(HALL)
    (tmp_path / "study.toml").write_text(STUDY.format(practice="false", pause=0))
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 1)

    async def run(host, listener):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        serving = asyncio.create_task(server._run(server.App(host), host, listener))
        first, second = await Client(url).open(), await Client(url).open()
        await first.send("agree")
        assert (first.page["stage"], second.page["reason"]) == ("instructions", "busy")
        for client in (first, second):
            await client.socket.close()
        # A store that takes no more, as on a full disk, stops the server.
        host.store._db.execute("PRAGMA query_only = ON")
        host.roster.set(intake=False)
        with pytest.raises(ValueError, match="cannot be used"):
            await serving

    with closing(Store(tmp_path, writable=True)) as store, server._listen("127.0.0.1", 0) as port:
        asyncio.run(run(Host(load_study(tmp_path / "study.toml"), store), port))


def test_a_game_goes_on_after_a_kill(tmp_path, cli):
    async def before(running):
        left, right = await pair_up(running.url, "a", "b")
        await left.send("toward", square=[1, 3])
        await left.send("toward", square=[1, 3])
        await left.send("say", text="it's at the top")
        running.close()
        return [(client._query, client.key) for client in (left, right)]

    async def after(running, links):
        left, right = [await Client(running.url, *link).open() for link in links]
        async with left.socket, right.socket:
            assert (left.view["square"], right.view["lines"][0][1]) == ([1, 3], "it's at the top")
            for _ in range(2):
                await right.send("arrow", direction="left")
            await left.reach("survey")

    with hall_study(tmp_path) as running:
        status, _, error = cli("serve", "study.toml", "--out=data", "--port=0")
        assert status == 2 and "another run" in error
        assert "cannot listen" in cli("serve", "study.toml", f"--port={running.port}")[2]
        links, token = asyncio.run(before(running)), running.token
    with hall_study(tmp_path) as running:
        assert running.token == token
        asyncio.run(after(running, links))
    assert cli("study", "export", "data", "--out", "out")[0] == 0
    [stored] = load_records(tmp_path / "out" / "results" / "squares_open")
    assert stored.record.won and len(stored.record.actions) == 5


def test_scripted_games_give_meanings_that_bots_use(tmp_path, cli):
    (tmp_path / "room.txt").write_text("\n".join(["-" * 9, *["-       -"] * 4, "-" * 9]))
    (tmp_path / "study.toml").write_text(
        "practice = false\nseed = 1\ntiming = {pause_seconds = 0}\n"
        'rounds = [{board = "room.txt", repeat = 2}]\n'
        'conditions = [{name = "pairs", partner = "human"}]'
    )
    with closing(Server(tmp_path, "study.toml", "--port=0")) as running:
        pilot = cli("study", "pilot", running.url, "--participants=30", "--step-seconds=0.04")
    assert pilot[:2] == (0, "finished: 30\n")
    assert cli("study", "export", "data", "--out", "out")[0] == 0
    games = list(load_records(tmp_path / "out" / "results" / "squares_open"))
    assert {each.pair for each in games} == {"scripted,scripted"}
    assert [each.record.won for each in games] == [True] * 30
    formulas = [f"--formula={side}" for side in ("left", "right", "top", "bottom")]
    status, _, error = cli("corpus", "fit", "out", *formulas, "--rounds=1", "--out=fitted.csv")
    assert status == 0, error
    game = cardsbot.make_game("squares", board="room.txt", meanings="fitted.csv")
    left, right = (
        game.meanings[game.messages.index(m)] @ game.coordinates[:, 1] for m in ("left", "right")
    )
    assert left < 3 and right > 5
    setting = ("--task=squares", "--board=room.txt", "--meanings=fitted.csv", "--games=5")
    assert cli("simulate", *setting, "--pair=dialog,dialog")[0] == 0


# In a browser


@contextmanager
def browsers():
    """Yield a laptop's page and a phone's, and fail on any error in their scripts."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser, errors = (
            playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]),
            [],
        )
        pages = [
            browser.new_page(viewport={"width": 1280, "height": 720}),
            browser.new_page(
                viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True
            ),
        ]
        expect.set_options(timeout=30_000)
        for page in pages:
            page.emulate_media(reduced_motion="reduce")
            page.on("pageerror", errors.append)
        yield pages
        browser.close()
    assert not errors


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def press_by_keys(page, name):
    page.get_by_role("button", name=name).wait_for()
    while name not in page.evaluate("document.activeElement.closest('button')?.textContent ?? ''"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def column_of(page):
    return int(re.search(r"column (\d)", page.locator(".maze").get_attribute("aria-label"))[1])


def test_two_browsers_finish_a_study_together_and_the_export_replays(tmp_path, cli):
    practice, text = '{board = "hall.txt", partner = "random"}', "<img src=x onerror=alert(1)> top"
    study = hall_study(tmp_path, f"--url={PUBLIC}", practice=practice, pause=1)
    with study as running, browsers() as (laptop, phone):
        loaded = []
        laptop.on("response", loaded.append)
        for page, name, push in ((laptop, "lap", press_by_keys), (phone, "pho", press)):
            page.goto(f"{running.url}cards/?PROLIFIC_PID={name}-123456")
            push(page, "I agree to")
            push(page, "Try a practice round")
            page.locator(".coach button, .ending button").click()
        assert sum(len(response.body()) for response in loaded) < 200_000
        assert all(response.url.startswith(f"{running.url}cards/") for response in loaded)
        for page in (laptop, phone):
            page.locator(".game:not(.practice)").wait_for()
        assert phone.evaluate("document.documentElement.scrollWidth") <= 375

        arrow = "ArrowRight" if column_of(laptop) == 1 else "ArrowLeft"
        for _ in range(2):
            laptop.keyboard.press(arrow)
        expect(laptop.get_by_text("You found the ace!")).to_be_visible()
        laptop.keyboard.type(text)
        expect(phone.get_by_text("Your partner is typing")).to_be_visible()
        laptop.keyboard.press("Enter")
        expect(phone.locator(".line")).to_have_text(f"Partner: {text}")

        phone.get_by_label("Move down").tap()
        expect(phone.locator(".maze")).to_have_attribute("aria-label", re.compile("row 2"))
        phone.reload()
        expect(phone.locator(".line")).to_have_text(f"Partner: {text}")
        expect(phone.locator(".maze")).to_have_attribute("aria-label", re.compile("row 2"))
        box = phone.locator(".maze").bounding_box()
        phone.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] * 0.4)

        for page in (laptop, phone):
            page.get_by_label("Yes").check()
            press(page, "Finish")
            expect(page.get_by_label("Your completion code")).to_have_value("DONE")
        laptop.goto(f"{running.url}cards/admin?token={running.token}")
        expect(laptop.get_by_role("row", name="people 0 0 2")).to_be_visible()
        assert laptop.url == f"{running.url}cards/admin"
    assert cli("study", "export", "data", "--out", "out")[0] == 0
    [stored] = load_records(tmp_path / "out" / "results" / "squares_open")
    assert stored.record.won and list(stored.record.texts.values()) == [text]
    assert cli("watch", "--replay", "out/results/squares_open", "--record", "game.png")[0] == 0


def test_without_a_file_one_plays_with_a_friend_or_a_bot_or_watches(tmp_path):
    with closing(Server(tmp_path, "--port=0")) as running, browsers() as (laptop, phone):
        laptop.goto(running.url)
        laptop.get_by_role("button", name="Play with a friend").nth(1).click()
        phone.goto(laptop.get_by_label("The invitation").input_value())
        press(phone, "Join the game")
        press(phone, "Declare it impossible")
        expect(laptop.get_by_text("says it is impossible")).to_be_visible()
        press(phone, "Leave")
        expect(laptop.get_by_text("Your partner has left")).to_be_visible()

        press(laptop, "Choose a game")
        press(laptop, "Play with a bot")
        laptop.get_by_label("Message your partner").fill("where are you?")
        press(laptop, "Send")
        press(phone, "Watch two bots")
        expect(phone.get_by_role("img", name="Where it believes the card is")).to_have_count(2)
        expect(laptop.locator(".line.seat1").first).to_be_visible()
