"""Studies, through the host and the store, with no sockets."""

import asyncio
import csv
import random
import secrets
import shutil
import sqlite3
import threading
from collections import Counter
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest

import cardsbot
from cardsbot import corpus
from cardsbot.agents.match import begin, seat_pair
from cardsbot.base.errors import InputError
from cardsbot.game.deals import random_deals, seed_keys
from cardsbot.game.rules import DEALER
from cardsbot.sims import load_records, load_results
from cardsbot.study import export_study, load_study, views
from cardsbot.study.host import Host, Page
from cardsbot.study.live_game import LiveGame, in_real_time
from cardsbot.study.platforms import identify, way_back
from cardsbot.study.store import Store

ROOT = Path(__file__).parents[1]
HALL = "-------\n-     -\n-     -\n-------\n"
"""Places 0 to 4 are the upper row. Below, seat 0 starts at 0, seat 1 at 4, and the card is at 2."""
ROUND = '[[rounds]]\nboard = "hall.txt"\ndeal = [0, 4, 2]\n'
QUICK = """practice = false
codes = {finished = "DONE", never_matched = "ALONE", partner_left = "LEFT"}
[timing]
step_seconds = 0.002
characters_per_second = 10000
reply_seconds = 0
agent_wait_seconds = 0
pause_seconds = 0
"""
PEOPLE = '[[conditions]]\nname = "people"\npartner = "human"\n'
SURVEY = '[[survey]]\nname = "fun"\ntext = "Fun?"\nchoices = ["yes", "no"]\n'
COMMENT = '[[survey]]\nname = "comment"\ntext = "Anything else?"\n'


class Echo:
    """Stands still, and answers each text with all the texts that it remembers."""

    def reset(self, game, seat, rng):
        self.texts, self.turn = [], 0

    def act(self, observation):
        assert observation["turn"] == self.turn
        self.turn += 1
        if observation["text"] == "crash":
            raise ValueError("as asked")
        while observation["text"] == "spin":
            pass
        if not observation["text"]:
            return 0
        self.texts.append(observation["text"])
        return "+".join(self.texts)


class Fickle(Echo):
    """Opens with new words every time, as a language model may."""

    def act(self, observation):
        action = super().act(observation)
        return action or (secrets.token_hex(8) if observation["turn"] == 0 else 0)


cardsbot.register_agent("test-echo", Echo)
cardsbot.register_agent("test-fickle", Fickle)
ECHO = '[[conditions]]\nname = "echo"\npartner = "test-echo"\n'


class Visitor:
    """A page, without its socket."""

    def __init__(self, host, query="", key=None):
        self.host, self.key, self.messages = host, key or secrets.token_hex(16), []
        self.page = Page(self.messages.append)
        host.greet(self.page, {"type": "hello", "key": self.key, "query": query})

    @property
    def shown(self):
        return next(m for m in reversed(self.messages) if m and m["type"] == "page")

    @property
    def chat(self):
        since = self.messages[self.messages.index(self.shown) :]
        return [line[:2] for m in since for line in m.get("view", m).get("lines", [])]

    async def send(self, type, **fields):
        self.host.handle(self.page, {"type": type, "n": 1, **fields})
        await self.host.store.synced()
        return next(m for m in reversed(self.messages) if m and "ack" in m)

    async def walk(self, *directions):
        for direction in directions:
            await self.send("arrow", direction=direction)

    async def until(self, check):
        async with asyncio.timeout(60):
            while True:
                self.host.tick()
                await self.host.store.synced()
                if check():
                    return
                await asyncio.sleep(0.003)

    async def reach(self, stage):
        await self.until(lambda: self.shown["stage"] == stage)
        return self.shown


async def join(host, *queries):
    """Start some visitors' games, and return them by seat."""
    visitors = [Visitor(host, query) for query in queries]
    for visitor in visitors:
        await visitor.send("start")
    for visitor in visitors:
        await visitor.reach("playing")
    return sorted(visitors, key=seat_of)


def seat_of(visitor):
    participant = visitor.page.participant
    return visitor.host.roster.games[participant.game].players.index(participant.number)


@pytest.fixture
def running(write, tmp_path):
    """Run a study's text. Leaving the block is a crash: nothing more is written."""
    write("hall.txt", HALL)

    @asynccontextmanager
    async def run(text):
        with closing(Store(tmp_path, writable=True)) as store:
            host = Host(load_study(write("study.toml", text)), store)
            host.resume()
            writer = asyncio.create_task(store.keep_writing())
            try:
                yield host
            finally:
                host.close()
                writer.cancel()
                await asyncio.wait([writer])

    return run


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def in_loop(test):
    """Make a coroutine a test."""

    def run(running, tmp_path):
        asyncio.run(test(running, tmp_path))

    return run


# The file


def test_the_example_is_a_study(cli):
    status, output, _ = cli("study", "check", ROOT / "sims" / "study.toml")
    assert status == 0
    assert "bot-fixed, round 3: squares, 231 places, fixed talk, 300 s, with pragmatic" in output


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("titel = 'x'\n" + PEOPLE, "line 1: unknown key 'titel'"),
        (PEOPLE + PEOPLE, "line 5: the name 'people' is taken"),
        (PEOPLE + "talk = 'loud'", "line 4: unknown kind of talk"),
        (PEOPLE + "[[conditions]]\nname = 'b'\npartner = 'nobody'", "line 6: unknown agent"),
        (ECHO + "fallback = 'dialog'", "line 4: only a condition with"),
        ("[[rounds]]\n[[rounds]]\nboard = 'gone.txt'\n" + PEOPLE, "line 3: unknown board"),
        ("[[rounds]]\ndeal = [1, 2]\n" + PEOPLE, "line 2: a deal is three places"),
        ("[[rounds]]\ntalk = 'open'\n" + PEOPLE + "talk = 'fixed'", "line 6: talk is set both"),
        ("[rounds]\n" + PEOPLE, r"line 1: rounds must be tables, each under a line \[\[rounds"),
        (PEOPLE + "[timing]\nidle_seconds = '5'", "line 5: idle_seconds must be a number"),
        (PEOPLE + "[codes]\nfinished = 'A'\npartner_left = 'A'", "line 6: the code 'A' is used"),
        (PEOPLE + "[[survey]]\nname = 'q'", "line 4: this table needs a line text"),
        (PEOPLE + "[practice]\npartner = 'human'", "line 5: the partner of the practice"),
        ("title = 'x'", r"has no \[\[conditions\]\]"),
        ("title = ", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(write, text, error):
    with pytest.raises(InputError, match=f"study.toml.*{error}"):
        load_study(write("study.toml", text))


def test_a_file_from_windows_in_other_letter_case_reads_the_same(write):
    text = (
        '\ufeffTitle = "T"\r\n[[Conditions]]\r\nName = "a"\r\nPartner = "Human"\r\nStep-Seconds = 2'
    )
    study = load_study(write("study.toml", text))
    condition = study.conditions["a"]
    assert (study.title, condition.pairs_people, condition.timing.step_seconds) == ("T", True, 2)


def test_links_give_ids_and_the_way_back():
    prolific = identify("?PROLIFIC_PID=p1&STUDY_ID=s&SESSION_ID=x&other=1")
    assert prolific == ("prolific", "p1", {"STUDY_ID": "s", "SESSION_ID": "x"}, False)
    assert way_back("prolific", prolific.link, "A&B")["url"].endswith("complete?cc=A%26B")
    turk = identify("workerid=w1&assignmentId=a&turkSubmitTo=https%3A%2F%2Fwww.mturk.com")
    assert turk[:2] == ("mturk", "w1")
    assert way_back("mturk", turk.link, "C")["form"] == {"assignmentId": "a", "code": "C"}
    assert way_back("mturk", {**turk.link, "turkSubmitTo": "https://example.org"}, "C") is None
    assert identify("assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE").preview
    with pytest.raises(InputError):
        identify("PROLIFIC_PID={{%PROLIFIC_PID%}}")


# Time


def live_game(task, deal, **options):
    return LiveGame(
        in_real_time(cardsbot.make_game(task, talk="open", **options)), [*deal, 0, 0, 0]
    )


def act(live, seat, *actions):
    for action in actions:
        live.apply({"type": "act", "time": live.time + 1, "seat": seat, "action": action})


def test_an_idle_player_does_not_search_its_region():
    live = live_game("regions", [3, 3, 3])
    act(live, 0, live.game.search(), "found it")
    assert (bool(live.view(0).piles), bool(live.view(1).piles), live.ending) == (True, False, "")
    act(live, 1, live.game.search())
    assert live.ending == "won" and live.record().won


def test_each_player_has_the_whole_limit_and_running_out_is_a_loss():
    live = live_game("squares", [0, 1, 200], max_moves=5)
    act(live, 0, 0, 0, 0, 0)
    act(live, 1, 0, 0, 0)
    assert (live.turns_left(0), live.turns_left(1), live.ending) == (1, 2, "")
    act(live, 0, 0)
    record = live.record()
    assert (live.ending, record.over, record.won) == ("out_of_turns", True, False)


def test_an_agent_is_shown_each_message_once_however_many_turns_pass():
    live, texts = live_game("squares", [0, 1, 200]), []
    act(live, 0, "it's in the top left", 4, "zzz", 3)
    for _ in range(3):
        seen = live.apply({"type": "look", "time": 9, "seat": 1})
        texts.append((seen["text"], bool(seen["heard"])))
        live.apply({"type": "wait", "time": 9, "seat": 1})
    assert texts == [("it's in the top left", True), ("zzz", False), ("", False)]


def test_bots_that_act_in_any_order_still_win():
    game, order = cardsbot.make_game("squares", talk="open"), random.Random(0)
    agents = seat_pair(game, ["pragmatic"] * 2)
    for row in random_deals(game, seed_keys(0), 5).tolist():
        live, turns = LiveGame(in_real_time(game), row), [0, 0]
        for seat, agent in enumerate(agents):
            begin(agent, game, seat, 0)
        while not live.ending:
            seen = live.apply({"type": "look", "time": 0, "seat": (seat := order.randrange(2))})
            act(live, seat, agents[seat].act(seen | {"turn": turns[seat]}))
            turns[seat] += 1
        assert live.record().won and max(live.actions) < game.n_places


def test_a_player_is_told_the_fields_of_a_task_of_ones_own():
    live = live_game(f"{ROOT / 'envs' / 'guide.py'}:Guide", [0, 1, 2])
    assert live.view(0).note.startswith("The card is at row 1, column 3; The walker")
    assert live.view(1).note == "looking"


@pytest.mark.parametrize("task", ["squares", "six"])
def test_a_page_is_told_the_same_wherever_the_partner_and_unseen_cards_are(task):
    cards = len(cardsbot.make_game(task).deck)
    told = []
    for partner, lying in ((100, 180), (150, 220)):
        live = live_game(task, [0, partner, *[lying] * cards])
        feed = views.PlayerFeed(live, 0)
        told.append([feed.changes()])
        act(live, 1, *[4, 3] * (partner // 50))
        assert feed.changes() == {}
        act(live, 0, 4)
        told[-1].append(feed.changes())
        assert live.game.card_places(live.episode.state[DEALER])[0] == lying
    assert told[0] == told[1] and told[0][1]["square"] == (1, 2)


def test_invisible_walls_are_not_sent():
    game = cardsbot.make_game("six")
    assert "b" in "".join(game.dealers_board().rows)
    assert "b" not in "".join(views.board_of(game)["rows"])


# Participants


@in_loop
async def test_two_people_finish_and_the_export_has_it_all(running, tmp_path):
    async with running(
        'consent = "<b>Hi</b> *there*"\n' + QUICK + ROUND + PEOPLE + SURVEY + COMMENT
    ) as host:
        visitors = [Visitor(host, f"PROLIFIC_PID=secret-{n}&SESSION_ID=session-{n}") for n in "ab"]
        await host.store.synced()
        assert visitors[0].shown["html"] == "<p>&lt;b&gt;Hi&lt;/b&gt; <em>there</em></p>\n"
        assert not host.roster.participants
        for visitor in visitors:
            await visitor.send("agree")
            await visitor.send("start")
        await visitors[0].reach("playing")
        left, right = sorted(visitors, key=seat_of)
        await left.walk("up", "right", "right")  # The first is into a wall, and costs nothing.
        await left.send("say", text="=1+1, it's in the middle ")
        await right.send("say", text="my id is SECRET-A")
        assert right.chat == [(1, "=1+1, it's in the middle"), (0, "my id is SECRET-A")]
        await asyncio.sleep(0.05)
        await right.walk("down", "left", "up", "left")
        assert left.shown["ending"] == "won"
        await left.reach("survey")
        assert "Fun?" in (await left.send("answers", answers={"fun": "maybe"}))["refused"]
        for visitor in visitors:
            await visitor.send("answers", answers={"fun": "yes", "comment": "@secret-b\nok"})
            assert (visitor.shown["ending"], visitor.shown["code"]) == ("finished", "DONE")
            assert "people" not in str(visitor.messages)
        out = tmp_path / "out"
        assert export_study(tmp_path, out) == {"results/squares_open": 1}

    [(pair, _, record, _)] = load_records(out / "results" / "squares_open")
    assert (pair, record.won, len(record.actions)) == ("human,human", True, 8)
    assert [text for *_, text in record.chat] == ["=1+1, it's in the middle ", "my id is P0001"]
    assert load_results(out / "results" / "squares_open").moves.tolist() == [8]
    players = table(out / "players.csv")
    figures = [(p["steps"], p["actions"], p["messages"], p["parallel_turns"]) for p in players]
    assert figures == [("2", "3", "1", "5"), ("4", "5", "1", "5")]
    [transcript] = corpus.read_corpus(out).transcripts
    said, _ = chat = [each for each in transcript.events if each.action == "CHAT_MESSAGE_PREFIX"]
    assert (said.contents, said.positions) == ("=1+1, it's in the middle", ((1, 3), (1, 5)))
    end = transcript.events[-1].time
    assert end == round(1000 * float(players[0]["seconds"])) and end >= chat[1].time + 50
    assert table(out / "chat.csv")[0]["text"].startswith("'=1+1")
    assert table(out / "survey.csv")[0]["comment"] == "'@P0002\nok"
    files = [each for each in out.rglob("*") if each.is_file()]
    private = [
        f for f in files if any(s in f.read_bytes().lower() for s in (b"secret-", b"session-"))
    ]
    assert private == [out / "private" / "payment.csv"]
    assert [(p["participant"], p["id"], p["code"]) for p in table(private[0])] == [
        ("P0001", "secret-a", "DONE"),
        ("P0002", "secret-b", "DONE"),
    ]
    with pytest.raises(InputError, match="already exists"):
        export_study(tmp_path, out)


@in_loop
async def test_bad_actions_change_nothing(running, tmp_path):
    async with running(QUICK + ROUND + PEOPLE) as host:
        left, _ = await join(host, "", "")
        for kind, fields in [
            ("choose", {"action": 4}),
            ("choose", {"action": False}),
            ("choose", {"action": "0"}),
            ("arrow", {"direction": ["up"]}),
            ("toward", {"square": [-1, 10**30]}),
            ("toward", {"square": [1.0, 2]}),
            ("say", {"text": "x" * 501}),
            ("say", {"text": "\ud800"}),
            ("say", {"text": " "}),
            ("say", {"text": 7}),
        ]:
            assert "refused" in await left.send(kind, **fields), fields
        for kind in ("answers", "ready", "start", "again", "play", "unheard of"):
            await left.send(kind)
        assert (left.shown["stage"], host.store.read("play")) == ("playing", [])


@in_loop
async def test_fixed_talk_sends_the_reading_and_keeps_every_text(running, tmp_path):
    async with running(QUICK + ROUND + PEOPLE + 'talk = "fixed"') as host:
        left, right = await join(host, "", "")
        assert "Not sent" in (await left.send("say", text="hello there"))["refused"]
        await left.send("say", text="its in the upper-left corner")
        assert right.chat == [(1, "it's in the top left")]
        export_study(tmp_path, out := tmp_path / "out")
    rows = [(each["sent"], each["text"]) for each in table(out / "chat.csv")]
    assert rows == [("False", "hello there"), ("True", "its in the upper-left corner")]
    [stored] = load_records(out / "results" / "squares_fixed")
    assert stored.record.texts == {(0, 0): "hello there\nits in the upper-left corner"}
    assert table(out / "players.csv")[0]["ending"] == "unfinished"


@in_loop
async def test_an_id_has_one_browser_one_tab_and_one_go(running, tmp_path):
    async with running("require_id = true\n" + QUICK + ROUND + ECHO) as host:
        [first] = await join(host, "workerId=W1")
        await first.walk("right")
        thief, nameless = Visitor(host, "workerId=w1"), Visitor(host)
        await thief.send("start")
        await thief.walk("right")
        assert (thief.shown["reason"], nameless.shown["reason"]) == ("taken", "bad_link")
        second = Visitor(host, "workerId=W1", first.key)
        await first.walk("right")
        assert first.shown["reason"] == "other_tab"
        assert second.shown["view"]["steps"] == [(1, 1), (1, 2)]
        assert host.rooms[1].live.actions[0] == 1 and len(host.roster.participants) == 1


@in_loop
async def test_assignment_is_balanced_and_intake_ends(running, tmp_path):
    double = '[[conditions]]\nname = "double"\npartner = "test-echo"\nweight = 2\n'
    async with running("participants = 16\n" + QUICK + ROUND + PEOPLE + ECHO + double) as host:
        visitors = [Visitor(host) for _ in range(17)]
        for visitor in visitors:
            await visitor.send("start")
        counts = Counter(each.condition for each in host.roster.participants.values())
        assert counts == {"people": 4, "echo": 4, "double": 8}
        assert visitors[-1].shown["reason"] == "closed"


@in_loop
async def test_the_nth_group_of_each_condition_has_the_same_deals(running, tmp_path):
    async with running(QUICK + ECHO + ECHO.replace('"echo"', '"other"')) as host:
        await join(host, *[""] * 4)
        rows = {(each.condition, each.group): each.row for each in host.roster.games.values()}
        assert rows["echo", 0] == rows["other", 0] != rows["echo", 1] == rows["other", 1]
        export_study(tmp_path, tmp_path / "out")
    pairs = {each.pair for each in load_records(tmp_path / "out" / "results" / "squares_open")}
    assert pairs == {"human,test-echo (echo)", "human,test-echo (other)"}


@in_loop
async def test_a_long_wait_ends_with_its_code_and_starves_no_condition(running, tmp_path):
    async with running(QUICK + "wait_seconds = 0.01\n" + ROUND + PEOPLE + ECHO) as host:
        visitors = []
        for _ in range(4):
            visitors.append(visitor := Visitor(host))
            await visitor.send("start")
            await visitor.until(lambda: visitors[-1].shown["stage"] != "waiting")
        assert Counter(each.shown.get("code") for each in visitors) == {"ALONE": 2, None: 2}


@in_loop
async def test_a_bot_stands_in_and_the_data_say_so(running, tmp_path):
    text = QUICK + "wait_seconds = 0.01\n" + ROUND + PEOPLE + 'fallback = "test-echo"'
    async with running(text) as host:
        [visitor] = await join(host, "")
        await visitor.send("say", text="hi")
        await visitor.until(lambda: (1, "hi") in visitor.chat)
        assert "echo" not in str(visitor.messages)
        export_study(tmp_path, out := tmp_path / "out")
    assert table(out / "participants.csv")[0]["fallback"] == "True"
    assert table(out / "players.csv")[0]["pair"] == "human,test-echo (people fallback)"


@in_loop
async def test_an_idle_player_is_warned_and_timed_out(running, tmp_path):
    async with running(QUICK + ROUND + PEOPLE + SURVEY) as host:
        idle, busy = await join(host, "", "")
        host.rooms[1].active[0] -= 100
        await idle.until(lambda: idle.messages[-1]["type"] == "idle")
        host.rooms[1].active[0] -= 20
        assert ((await idle.reach("done"))["ending"], idle.shown["code"]) == ("timed_out", "")
        await busy.reach("survey")
        await busy.send("answers", answers={"fun": "no"})
        assert busy.shown["code"] == "LEFT"


@in_loop
async def test_rounds_that_run_out_of_time_are_losses(running, tmp_path):
    async with running(QUICK + ROUND + "seconds = 0.02\nrepeat = 2\n" + ECHO) as host:
        await (visitor := Visitor(host)).send("start")
        assert (await visitor.reach("done"))["code"] == "DONE"
        export_study(tmp_path, tmp_path / "out")
    games = load_results(tmp_path / "out" / "results" / "squares_open")
    assert (games.won.tolist(), games.finished.tolist()) == ([False] * 2, [True] * 2)


@in_loop
async def test_an_agent_that_fails_or_spins_ends_only_its_own_game(running, tmp_path):
    async with running(
        QUICK + ROUND + ECHO + ECHO.replace('"echo"', '"b"') + "agent_seconds = 0.5"
    ) as host:
        visitors = await join(host, *[""] * 4)
        crashed, spared, spun, _ = sorted(
            visitors, key=lambda v: v.page.participant.condition == "b"
        )
        await spared.until(lambda: all(room.live.actions[1] for room in host.rooms.values()))
        threads = set(threading.enumerate())
        await crashed.send("say", text="crash")
        await spun.send("say", text="spin")
        for visitor in (crashed, spun):
            assert (await visitor.reach("done"))["code"] == "LEFT"
        await spared.send("say", text="hi")
        await spared.until(lambda: (1, "hi") in spared.chat)
        await spared.until(lambda: sum(not each.is_alive() for each in threads) >= 2)


@in_loop
async def test_an_agent_waits_while_its_partner_types_and_standing_costs_no_turns(
    running, tmp_path
):
    async with running(QUICK + ROUND + ECHO) as host:
        [visitor] = await join(host, "")
        await visitor.until(lambda: len(host.store.read("play")) > 10)
        assert host.rooms[1].live.actions == [0, 1]
        await visitor.send("typing")
        await asyncio.sleep(0.1)
        before = len(host.store.read("play"))
        await asyncio.sleep(0.1)
        assert len(host.store.read("play")) == before
        await visitor.send("say", text="go")
        await visitor.until(lambda: (1, "go") in visitor.chat)


# The store


@pytest.mark.parametrize("agent", ["test-echo", "test-fickle"])
def test_an_agent_remembers_the_chat_after_a_restart(running, agent):
    text = QUICK + ROUND + ECHO.replace("test-echo", agent)

    async def run():
        async with running(text) as host:
            [before] = await join(host, "")
            await before.until(lambda: host.rooms[1].live.actions[1])
            await before.send("say", text="one")
            await before.until(lambda: (1, "one") in before.chat)
        async with running(text) as host:
            after = Visitor(host, key=before.key)
            await after.send("say", text="two")
            await after.until(lambda: (1, "one+two") in after.chat)
            assert after.chat[: len(before.chat)] == before.chat

    asyncio.run(run())


@in_loop
async def test_nothing_is_acknowledged_before_it_is_stored(running, tmp_path):
    async with running(QUICK + ROUND + PEOPLE) as host:
        left, right = await join(host, "", "")
        stored = []

        def look(message):
            with closing(Store(tmp_path)) as other:
                stored.append([event["action"] for _, event in other.read("play")])

        left.page.deliver = right.page.deliver = look
        host.handle(left.page, {"type": "say", "text": "kept", "n": 1})
        await host.store.synced()
        assert stored == [["kept"], ["kept"]]


@in_loop
async def test_a_folder_keeps_to_one_design(running, tmp_path):
    async with running(QUICK + PEOPLE):
        pass
    async with running(QUICK + ROUND + PEOPLE) as host:  # Nobody has joined, so it may change.
        await Visitor(host).send("start")
    async with running("title = 'New words'\n" + QUICK + ROUND + PEOPLE) as host:
        assert host.roster.participants[1].stage == "waiting"
    with pytest.raises(InputError, match="other conditions or rounds"):
        async with running(QUICK + ROUND + ECHO):
            pass


def test_a_store_of_format_1_exports(cli, tmp_path):
    shutil.copytree(ROOT / "tests" / "data" / "study_format_1", tmp_path / "data")
    assert cli("study", "export", "data", "--out", "out")[0] == 0
    records = [each.record for each in load_records(tmp_path / "out" / "results" / "squares_open")]
    assert [(each.won, each.texts) for each in records] == [(True, {(2, 0): "it's at the top"})]
    assert cli("watch", "--replay", "out/results/squares_open", "--record", "game.png")[0] == 0


def test_other_stores_are_refused(cli, tmp_path):
    assert "has no study.sqlite" in cli("study", "export", ".", "--out", "out")[2]
    Store(tmp_path, writable=True).close()
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as db:
        db.execute("PRAGMA user_version = 2")
    assert "has format 2" in cli("study", "export", ".", "--out", "out")[2]
    (tmp_path / "study.sqlite").write_text("not a database, though long enough to be read")
    assert "cannot be used" in cli("study", "export", ".", "--out", "out")[2]
    assert not (tmp_path / "out").exists()
