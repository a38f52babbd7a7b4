"""Language models in batches and commands, against a server that each test starts."""

import itertools
import json
import os
import random
import re
import shlex
import signal
import socket
import threading
import time
from html.parser import HTMLParser

import pandas as pd
import pytest
from mock_llm import Server, completion, plays_well

import cardsbot
from cardsbot import AgentError, InputError
from cardsbot.agents import Match, TextAgent
from cardsbot.agents.llm import CallError

pytest.importorskip("openai")
KEY = "sk-test-0123456789abcdef"
PAIR = ("--task", "squares", "--pair", "llm@model=m,listener")


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """No test can reach any other server, whatever the environment says."""
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with Server() as mock:
        monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield mock


def calls_in(folder):
    return pd.read_json(folder / "calls.jsonl", lines=True)


def fail_after(server, count, failure):
    """Answer well so many times, and then always fail."""
    numbers = itertools.count()
    server.answer = lambda r: plays_well(r["messages"]) if next(numbers) < count else failure


def test_a_batch_stores_its_calls_and_never_repeats_one(cli, server, tmp_path):
    name = f"llm@model=org/m:8b@base_url={server.url}@temperature=0.5@extra={{'a': 1, 'b': 2}}"
    command = "simulate", "--task", "squares", "--pair", f"listener,{name}", "--games", 5
    status, out, err = cli(*command, "--out", "r")
    assert status == 0 and "open talk" in out and "unreadable, %" in out
    assert "Expect about 95 calls in 5 games" in err
    calls, games = calls_in(tmp_path / "r"), cardsbot.load_results("r")
    assert f"Made {len(calls)} calls, {1010 * len(calls):,} tokens" in err
    assert calls.messages.tolist() == [each.pop("messages") for each in server.requests]
    assert server.requests[0] == {"model": "org/m:8b", "temperature": 0.5, "a": 1, "b": 2}
    assert server.keys == {f"Bearer {KEY}"}
    assert calls.groupby("game").size().tolist() == games.calls.tolist() and games.won.all()
    assert {*calls.seat} == {1} and (calls.seconds > 0).all() and {*calls.reply_tokens} == {10}
    [[model]] = games.attrs["run"]["models"].values()
    assert {*calls.prompts} == {model["prompts"]}
    assert cardsbot.load_results("r", "calls").turn.tolist() == calls.turn.tolist()
    assert cli(*command, "--out", "r")[:2] == (0, out)
    assert cli("dialogues", "r", "--out", "page.html")[0] == 0
    assert len(server.requests) == len(calls)


def test_watching_a_stored_game_makes_no_call_and_a_new_one_does(cli, server):
    cli("simulate", *PAIR, "--games", 1, "--max-moves", 9, "--out", "r")
    stored = server.requests[:]
    assert cli("watch", "--replay", "r", "--record", "a.png")[0] == 0
    assert server.requests == stored
    assert cli("watch", *PAIR, "--max-moves", 9, "--record", "b.png")[0] == 0
    assert server.requests == stored * 2


@pytest.mark.parametrize("out", [("--out", "r"), ()], ids=["folder", "cache"])
def test_the_limit_stops_a_run_that_then_goes_on(cli, server, out):
    command = "simulate", "--task", "squares", "--pair", "llm@model=m,llm@model=m", "--games", 6
    _, whole, _ = cli(*command, "--json")
    needed, stops = len(server.requests), 0
    while (result := cli(*command, *out, "--json", "--max-calls", 7, "--concurrency", 3))[0]:
        stops += 1
        assert "limit of 7 new calls" in result[2] and "the same command goes on" in result[2]
        assert len(server.requests) == needed + 7 * stops
    assert result[1] == whole and len(server.requests) == 2 * needed and stops >= 3


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_waits_for_the_replies_on_their_way(spawn, server, tmp_path):
    asked, answered = threading.Barrier(4, timeout=120), threading.Event()
    server.answer = lambda request: (asked.wait(), answered.wait(120), "wait")[2]
    pair = "--pair", "llm@model=m,random"
    with spawn("-m", "cardsbot", "simulate", *pair, "--concurrency", 3, "--out", "r") as run:
        asked.wait()
        run.send_signal(signal.SIGINT)
        assert any(line.startswith("Waiting to store") for line in run.stderr)
        answered.set()
        assert "the same command goes on" in run.stderr.read()
    assert len(calls_in(tmp_path / "r")) == len(server.requests) == 3


def test_a_sweep_labels_its_calls_and_its_page(cli, server, tmp_path):
    sweeps = "--sweep", "llm@temperature=0,1", "--sweep", "talk=fixed,open"
    server.answer = lambda request: f"note at {request['temperature']}\nwait"
    assert cli("simulate", *PAIR, *sweeps, "--games", 1, "--max-moves", 1, "--out", "r")[0] == 0
    assert calls_in(tmp_path / "r").talk.tolist() == ["fixed", "fixed", "open", "open"]
    page = (tmp_path / "r" / "dialogues.html").read_text("utf-8")
    assert re.findall(r"<code>note at (\d)", page) == ["0", "1", "0", "1"]


def test_a_line_cut_short_by_a_kill_is_dropped(cli, server, tmp_path):
    cli("simulate", *PAIR, "--games", 6, "--out", "r", "--max-calls", 3)
    with (path := tmp_path / "r" / "calls.jsonl").open("ab") as file:
        file.write(b'{"pair": "llm')
    assert cli("simulate", *PAIR, "--games", 6, "--out", "r")[0] == 0
    assert len(calls_in(tmp_path / "r")) == len(server.requests)
    path.write_bytes(path.read_bytes().replace(b'"reply"', b'"oops"', 1))
    assert "line 1: is not a call" in cli("simulate", *PAIR, "--games", 6, "--out", "r")[2]


def test_calls_are_kept_from_a_run_with_other_settings_until_force(cli, server, tmp_path):
    cli("simulate", *PAIR, "--out", "r", "--games", 2, "--max-calls", 1, "--max-moves", 600)
    again = "simulate", *PAIR, "--out", "r", "--games", 2
    assert "other settings" in cli(*again)[2]
    server.answer = lambda request: (401, {})
    assert cli(*again, "--force")[0] == 2 and len(calls_in(tmp_path / "r")) == 1
    server.answer = lambda request: plays_well(request["messages"])
    assert cli(*again, "--force")[0] == 0
    assert len(calls_in(tmp_path / "r")) == cardsbot.load_results("r").calls.sum()


def test_games_with_one_prompt_get_their_own_samples(write):
    prompts = []
    agent = TextAgent(lambda m: prompts.append(json.dumps(m)) or f"say {len(prompts)}")
    pairs, board = [(agent, "random"), (agent, "random")], write("b.txt", "..")
    meanings = {"left": [1, 0], "right": [0, 1]}
    cardsbot.simulate(pairs, "squares", 30, board=board, meanings=meanings, max_moves=1)
    assert len(prompts) == 60 and len(set(prompts)) <= 4


def test_games_are_played_at_once_and_come_out_the_same():
    together, waited = threading.Barrier(4, timeout=60), set()

    def reply(messages):
        if threading.get_ident() not in waited:
            waited.add(threading.get_ident())
            together.wait()
        return plays_well(messages)

    alone = cardsbot.simulate([(TextAgent(plays_well), "listener")], "squares", 12)
    games = cardsbot.simulate([(TextAgent(reply), "listener")], "squares", 12, concurrency=4)
    assert games.equals(alone) and len(waited) == 4


def test_a_partner_that_shares_a_generator_cannot_play_at_once():
    class Careless:
        def reset(self, game, seat, rng):
            pass

        def act(self, observation):
            return random.randrange(5)

    pair, options = [(TextAgent(plays_well), Careless)], {"max_moves": 30, "games": 4}
    assert len(cardsbot.simulate(pair, "squares", **options)) == 4
    with pytest.raises(InputError, match="--concurrency 1"):
        cardsbot.simulate(pair, "squares", concurrency=2, **options)


def test_a_model_behind_a_function_is_loaded_once():
    loads = []

    def make():
        loads.append(threading.Lock())
        return TextAgent(lambda messages: "wait")

    cardsbot.simulate([(make, "random")], games=4, max_moves=3, concurrency=4)
    assert len(loads) == 1


@pytest.mark.parametrize(
    ("failure", "said", "tries"),
    [
        ((429, {"error": {"message": "Slow down"}}), "429: Slow down; lower --concurrency", 3),
        ((503, b"<h1>Busy</h1>"), "503: a web page (Busy)", 3),
        ((401, {"error": {"message": f"Bad key {KEY[:12]}**"}}), "check OPENAI_API_KEY", 1),
        ((404, {"error": {"message": f"No m for {KEY}"}}), "No m for [key]; check the model", 1),
        ((400, {"error": {"message": "Maximum context length"}}), "a context of 3,000 tokens", 1),
        ({"choices": []}, "did not answer with a chat completion", 1),
        ({"error": {"message": "Upstream died"}}, "chat completion: Upstream died", 1),
        (completion("lef", "error"), "did not answer with a chat completion", 1),
        ((200, b'{"choices": ['), "did not answer with a chat completion", 1),
    ],
)
def test_a_failure_of_the_service_stops_the_run(cli, server, tmp_path, failure, said, tries):
    command = "simulate", "--task", "squares", "--pair", "llm@model=m@retries=2,listener"
    fail_after(server, 4, failure)
    status, out, err = cli(*command, "--games", 8, "--out", "r")
    assert (status, out) == (2, "") and said in err and "Finished games are kept" in err
    assert "Traceback" not in err and KEY[:12] not in err and len(server.requests) == 4 + tries
    fail_after(server, 1000, failure)
    assert cli(*command, "--games", 8, "--out", "r")[0] == 0
    games = cardsbot.load_results("r")
    assert games.won.all() and not games.unreadable.any()
    assert len(server.requests) == games.calls.sum() + tries


def test_a_passing_failure_is_retried_and_a_timeout_or_no_server_stops(server):
    def play(options):
        return cardsbot.simulate([(f"llm@model=m@{options}", "random")], games=1, max_moves=1)

    answers = iter([(429, {}), (500, {}), "wait"])
    server.answer = lambda request: next(answers)
    assert play("retries=2").calls.tolist() == [1]
    server.answer = lambda request: time.sleep(0.5) or "wait"
    with pytest.raises(CallError, match=r"did not answer within 0\.05 s") as caught:
        play("retries=0@timeout=0.05")
    assert caught.value.games.empty
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(CallError, match="cannot be reached"):
            play(f"retries=0@base_url=http://127.0.0.1:{unheard.getsockname()[1]}/v1")


def test_replies_in_flight_are_stored_when_a_run_fails(cli, server, tmp_path):
    together = threading.Barrier(4, timeout=60)

    def answer(request):
        return (400, {}) if together.wait() == 0 else time.sleep(0.2) or "search everywhere"

    server.answer = answer
    pair = "--pair", "llm@model=m,random", "--max-moves", 1
    assert cli("simulate", *pair, "--games", 50, "--concurrency", 4, "--out", "r")[0] == 2
    assert len(calls_in(tmp_path / "r")) == 3 and len(server.requests) == 4


def test_empty_cut_off_and_refused_replies_are_the_models_own(cli, server, tmp_path):
    bad = completion(None), completion("up", "length"), completion(None, refusal="No.")
    answers = itertools.cycle([*bad, completion([{"type": "text", "text": "stay"}])])
    server.answer = lambda request: next(answers)
    _, out, _ = cli("simulate", *PAIR, "--games", 2, "--max-moves", 2, "--out", "r", "--json")
    figures = {"calls": 4, "unreadable": 3, "cut_off": 1, "lost_turns": 1, "unreadable_share": 0.75}
    assert figures.items() <= json.loads(out)[0].items()
    assert cardsbot.summarise(cardsbot.load_results("r")).unreadable_share.item() == 0.75
    assert calls_in(tmp_path / "r").finish[:4].tolist() == ["stop", "length", "refusal", "stop"]


def test_the_key_is_in_no_file_and_no_error(cli, server, tmp_path, monkeypatch):
    server.answer = lambda request: f"say my key is {KEY}"
    assert cli("simulate", *PAIR, "--games", 1, "--max-moves", 2, "--out", "r")[0] == 0
    assert not any(KEY in path.read_text() for path in (tmp_path / "r").iterdir())
    address = server.url.removeprefix("http://")
    for option in (
        f"api_key={KEY}",
        f"base_url=http://me:{KEY}@{address}",
        f"base_url={server.url}?k={KEY}",
    ):
        for pair in (f"llm@model=m@{option},listener", f"llm@{option}"):
            status, _, err = cli("simulate", "--pair", pair)
            assert status == 2 and "may hold no key" in err and KEY not in err
    assert KEY not in cli("check", f"llm@model=m@key_variable={KEY}")[2]
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\nx")
    status, _, err = cli("simulate", *PAIR)
    assert status == 2 and KEY not in err
    monkeypatch.delenv("OPENAI_API_KEY")
    assert cli("simulate", *PAIR, "--games", 1, "--max-moves", 1)[0] == 0


def test_a_models_text_stays_text(cli, server, tmp_path):
    text = '=1+1 </pre><script>alert("x")</script><img src=x> \ud83d'
    server.answer = lambda request: f"say {text}"
    pair = "--pair", "llm@model=<i>,llm@model=<i>"
    assert cli("simulate", *pair, "--games", 1, "--max-moves", 2, "--out", "r")[0] == 0
    assert b"\"'=1+1" in (tmp_path / "r" / "texts.csv").read_bytes()
    assert len(calls_in(tmp_path / "r")) == 4
    tags, words, page = set(), [], HTMLParser()
    page.handle_starttag, page.handle_data = lambda tag, _: tags.add(tag), words.append
    page.feed((tmp_path / "r" / "dialogues.html").read_text("utf-8"))
    assert tags.isdisjoint({"script", "img", "i", "link"}) and {"svg", "details"} <= tags
    assert sum(each.startswith(text[:-1]) for each in words) == 4


def test_changed_prompts_or_functions_are_refused(cli, write, tmp_path):
    source = "from cardsbot.agents import TextAgent\ndef reply(m):\n    return '{}'\n"
    source += "def Mine():\n    return TextAgent(reply, prompts='p')\n"
    (tmp_path / "p").mkdir()
    write("p/system.txt", "$rules")
    write("mine.py", source.format("wait"))
    command = "simulate", "--pair", "mine.py:Mine,random", "--games", 4, "--max-moves", 1
    assert cli(*command, "--out", "r", "--max-calls", 2)[0] == 2
    write("mine.py", source.format("search"))
    assert "other settings of the model (function)" in cli(*command, "--out", "r")[2]
    write("p/system.txt", "Now: $rules")
    assert "(prompts, function)" in cli(*command, "--out", "r")[2]
    assert cli(*command, "--out", "r", "--accept-changes")[0] == 0
    assert calls_in(tmp_path / "r").reply.tolist() == ["wait", "wait", "search", "search"]
    assert cli(*command, "--out", "r")[0] == 0


def test_the_replay_check_finds_a_changed_partner_without_a_call(cli, server, write):
    source = "class P:\n    def reset(s, *_): pass\n    def act(s, o): return '{}'\n"
    write("p.py", source.format("hello"))
    command = "simulate", "--pair", "llm@model=m,p.py:P", "--games", 3, "--max-moves", 3
    server.answer = lambda request: "wait"
    assert cli(*command, "--out", "r")[0] == 0
    write("p.py", source.format("goodbye"))
    assert "went differently" in cli(*command, "--out", "r")[2] and len(server.requests) == 9


def test_maxims_say_what_they_need_and_pay_once(cli, server, tmp_path):
    command = "simulate", "--task", "squares", "--pair", "llm@model=m,llm@model=m", "--games", 2
    cli(*command, "--out", "r")
    played = len(server.requests)
    status, out, err = cli(*command, "--out", "r", "--maxims", "--concurrency", 2)
    assert status == 0 and "--maxims plays each game again" in err and "saved a game" in out
    calls = calls_in(tmp_path / "r")
    assert calls.unheard.isna().sum() == played < len(calls) == len(server.requests)
    assert cli(*command, "--out", "r", "--maxims")[:2] == (0, out)
    assert len(server.requests) == len(calls)


def test_check_says_what_it_needs_and_keeps_to_it(cli, server, tmp_path):
    status, out, err = cli("check", "llm@model=m", "--task", "squares")
    assert status == 0 and "Expect up to 80 calls" in err and "0 could not be read" in out
    server.requests.clear()
    server.answer = lambda request: "As a language model, no."
    status, out, _ = cli("check", "llm@model=m", "--task", "squares")
    assert status == 1 and "80 of 80 replies" in out and len(server.requests) == 80
    assert "'As a language model, no.'\nThe reason: " in out
    assert cli(*shlex.split(out.splitlines()[-1])[1:])[0] == 0
    assert len(server.requests) <= 120
    assert "As a language model, no." in (tmp_path / "replies/dialogues.html").read_text("utf-8")
    server.answer = lambda request: (404, {})
    status, out, _ = cli("check", "llm@model=m")
    assert status == 2 and "FAILED" not in out


@pytest.mark.parametrize("status", [200, 404, 405])
def test_a_web_page_in_place_of_a_reply_points_to_the_base_url(cli, server, status):
    page = b"<!DOCTYPE HTML>\n<html><head><title>Welcome</title></head><body>Hello</body></html>"
    server.answer = lambda request: (status, page)
    _, _, err = cli("check", "llm@model=m")
    assert "a web page (Welcome); check" in err and "often in /v1" in err and "<" not in err


def test_evaluate_has_one_limit_and_goes_on(cli, server, tmp_path, monkeypatch):
    monkeypatch.setattr("cardsbot.plots.scorecard.plot_scorecard", lambda scores: None)
    monkeypatch.setattr("cardsbot.sims.scorecard.GROUPS", {"bots": ("listener",)})
    monkeypatch.setattr("cardsbot.sims.scorecard.BOARDS", {"standard": "standard"})
    monkeypatch.setattr("cardsbot.plots.saving.save", lambda *_: None)
    command = "evaluate", "llm@model=m", "--games", 2, "--no-compare", "--out", "e"
    status, _, err = cli(*command, "--max-calls", 3, "--concurrency", 2)
    assert status == 2 and err.count("Expect about 76 calls in 4 games") == 1
    status, out, _ = cli(*command)
    assert status == 0 and "unreadable %" in out
    assert len(calls_in(tmp_path / "e")) == len(server.requests) > 3


def test_outside_a_batch_a_model_has_its_own_limit_and_store(server):
    game = cardsbot.make_game("squares", talk="open", max_moves=2)
    server.answer = lambda request: "stay"
    match = Match(game, [cardsbot.make_agent("llm@model=m@max_calls=3"), None])
    for _ in range(2):
        match.deal(0)
        match.step(None, 0), match.step(None, 0)
    assert len(server.requests) == 2
    match.deal(1)
    with pytest.raises(CallError, match="limit of 3 new calls, which @max_calls sets"):
        match.step(None, 0), match.step(None, 0)


def test_a_function_that_fails_is_not_scored():
    for reply, said in ((lambda m: 1 / 0, "ZeroDivisionError"), (lambda m: None, "not NoneType")):
        with pytest.raises(AgentError, match=said):
            cardsbot.simulate([(TextAgent(reply), "random")], games=3, concurrency=2)
