"""Batches on each kind of task: a user's own, the six-card task, and open talk."""

import csv
import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cardsbot
from cardsbot import AgentError, InputError, make_game, measure_maxims, plots, simulate, summarise
from cardsbot.game import Record, parse_board, task
from cardsbot.game.metrics import Metric
from cardsbot.sims import load_game, load_records, load_results, run_batch, save_records
from cardsbot.tasks.six import metrics as six

TASK = """
from cardsbot.game import PlainGame, Task
from cardsbot.game.metrics import Baseline, Metric

open("loaded", "a").close()

class Meeting(PlainGame):
    deal_columns = ("start_0", "start_1")
    def start(self, deal):
        return list(deal)
    def step(self, world, actions):
        world[:] = map(self.walk, world, actions)
    def observe(self, world, seat):
        return {"place": world[seat]}
    def is_won(self, world):
        return abs(world[0] - world[1]) <= self.options["radius"]

def stays(record):
    return sum(both[0] == 0 for both in record.actions) if record.won else None

Meet = Task(
    game=Meeting,
    options={"radius": 0},
    metrics=[Metric("stays", stays, note="in wins."), Metric("quick", lambda r: r.won, share=True)],
    baselines=[Baseline("by chance", ("random", "random"))],
)
"""
MEET = ["simulate", "--task=meet.py:Meet", "--board=hall.txt", "--pair=random,random", "--games=20"]
HALL = {"task": "squares", "board": parse_board("......"), "talk": "open", "max_moves": 6}
ODD_TEXTS = [
    "=1+1",
    "'=x",
    "'",
    ' a,"b" ',
    "one\r\ntwo\rthree\n",
    "NA",
    "007",
    "\0",
    "é\ud800😀",
    " ",
]


class Script:
    """Plays a list of actions, and then stays."""

    def __init__(self, *actions):
        self.actions = actions

    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return (*self.actions[observation["turn"] :], 0)[0]


@pytest.fixture
def meet(write, monkeypatch):
    monkeypatch.setattr(task, "_registered", {})
    write("meet.py", TASK)
    write("hall.txt", "......")


def test_a_users_task_and_metrics_work_in_workers_results_and_plots(cli, meet):
    command = [*MEET, "--sweep=task@radius=0,2", "--turns", "--maxims", "--yardsticks"]
    status, table, error = cli(*command, "--out=one")
    assert status == 0, error
    assert all(words in table for words in ("radius 2", "quick, %", "stays: in wins.", "by chance"))
    assert cli(*command, "--out=two", "--jobs=2")[1] == cli(*command, "--out=one")[1] == table
    assert Path("one/games.csv").read_bytes() == Path("two/games.csv").read_bytes()

    games, stored = load_results("one"), list(load_records("one", task="meet.py:Meet@radius=2"))
    stays = [sum(a == 0 for a, _ in r.actions) if r.won else np.nan for _, _, r, _ in stored]
    np.testing.assert_array_equal(games.stays[20:], stays)
    assert games.stays.isna().any()
    summary = summarise(games)
    assert summary.stays.iloc[1] == pytest.approx(np.nanmean(stays))
    assert summary.quick_interval.tolist() == summary.success_interval.tolist()
    [line] = plots.sweep("one", "stays").axes[0].lines
    assert (list(line.get_xdata()), list(line.get_ydata())) == ([0, 2], summary.stays.tolist())


def test_a_stored_name_runs_no_code(cli, meet, monkeypatch):
    cli(*MEET, "--turns", "--out=run")
    Path("loaded").unlink()
    Path("meet.py").write_text(TASK + "# Edited, so that it would be run again")
    monkeypatch.setattr(task, "_registered", {})
    assert "stays" in summarise(load_results("run"))
    with pytest.raises(InputError, match="whose code is not stored with them"):
        load_game("run")
    assert not Path("loaded").exists()
    assert load_game("run", task="meet.py:Meet").options == {"radius": 0}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("both[0] == 0", "both[0] > 0", "had stays"), ('"quick"', '"fast"', "other metrics")],
)
def test_an_edited_metric_does_not_get_the_old_results(cli, meet, write, old, new, cause):
    cli(*MEET, "--out=run")
    write("meet.py", TASK.replace(old, new))
    assert cause in cli(*MEET, "--out=run")[2]


def test_an_experiments_task_is_beside_its_file(cli, meet, write):
    Path("lab").mkdir()
    Path("meet.py").rename("lab/meet.py")
    write("lab/e.toml", 'task = "meet.py:Meet@radius=9"\nboard = "../hall.txt"\njson = true')
    [row] = json.loads(cli("simulate", "lab/e.toml", *MEET[3:])[1])
    assert (row["success"], row["moves"]) == (1, 1)


@pytest.mark.parametrize(
    ("metric", "error", "cause"),
    [
        (Metric("moves", len), InputError, "results have a moves already"),
        (Metric("a b", len), InputError, "name the metric"),
        (Metric("x", lambda record: 1 / 0), AgentError, "x, in game 0: ZeroDivision"),
        (Metric("x", lambda record: 2, share=True), InputError, "at most 1, not 2"),
    ],
)
def test_a_bad_metric_is_named(meet, metric, error, cause):
    squares = cardsbot.get_task("squares")
    cardsbot.register_task("mine", dataclasses.replace(squares, metrics=[metric]))
    with pytest.raises(error, match=cause):
        simulate(["random,random"], "mine", 1, max_moves=1)


def test_a_faulty_metric_does_not_cost_a_saved_game(meet, tmp_path):
    faulty = [Metric("x", lambda record: 1 / 0)]
    cardsbot.register_task(
        "mine", dataclasses.replace(cardsbot.get_task("squares"), metrics=faulty)
    )
    record = cardsbot.play(make_game("mine", max_moves=1), ("random", "random"), (0, 0, 0))
    save_records(tmp_path / "a", "human,random", [record])
    assert next(load_records(tmp_path / "a")).record == record
    assert load_results(tmp_path / "a").x.isna().all()


def test_simulate_takes_a_game():
    expected = simulate(["random,random"], games=3, **HALL)
    pd.testing.assert_frame_equal(simulate(["random,random"], make_game(**HALL), 3), expected)
    with pytest.raises(InputError, match="has its options already"):
        simulate(["random,random"], make_game(**HALL), noise=0.1)


def test_every_text_comes_back_as_it_was_typed(tmp_path):
    options = {**HALL, "max_moves": len(ODD_TEXTS), "games": 3, "sweep": {"mute": [False, True]}}
    pair = (Script(*ODD_TEXTS), Script("nothing on the left"))
    games = simulate([pair], out=tmp_path / "a", **options)
    pd.testing.assert_frame_equal(simulate([pair], out=tmp_path / "a", **options), games)
    stored = list(load_records(tmp_path / "a", mute=False))
    records = [each.record for each in stored]
    assert records == [cardsbot.play(each.game, pair, each.deal) for each in records]
    longest = max(records, key=lambda record: len(record.actions))
    assert [seen["text"] for _, seen in longest.observations[1:]] == ODD_TEXTS[:-1]
    texts = load_results(tmp_path / "a", "texts")
    assert list(texts) == ["pair", "mute", "game", "turn", "seat", "text"]
    assert len(texts[~texts.mute]) == sum(len(record.texts) for record in records)
    assert set(texts.text) == {*ODD_TEXTS, "nothing on the left"}
    with (tmp_path / "a/texts.csv").open(newline="", encoding="utf-8", errors="replace") as file:
        assert not any(row["text"].startswith("=") for row in csv.DictReader(file))
    save_records(tmp_path / "b", "human,me", records)
    assert [each.record for each in load_records(tmp_path / "b")] == records
    path = tmp_path / "b/texts.csv"
    path.write_bytes(path.read_bytes().replace(b"game,turn", b"turn,game"))
    with pytest.raises(InputError, match=r"texts\.csv, line 1"):
        load_results(tmp_path / "b", "texts")


def test_texts_are_kept_without_turns_and_through_a_crash(tmp_path):
    class Failing(Script):
        remembers, left = False, 3

        def reset(self, game, seat, rng):
            Failing.left -= 1
            self.actions = (f"{rng.integers(99)}\n{1 // bool(Failing.left)}",)

    options = {**HALL, "pairs": [(Failing, "random")], "games": 5, "turns": False}
    with pytest.raises(AgentError):
        simulate(out=tmp_path / "a", **options)
    with (tmp_path / "a/texts.csv").open("ab") as file:
        file.write(b'"Failing,random",2,0,0,"half a')
    with pytest.warns(UserWarning, match="not finished"):
        assert load_results(tmp_path / "a", "texts").game.tolist() == [0, 1]
    Failing.left = -1
    for name in "ab":
        simulate(out=tmp_path / name, **options)
    assert (tmp_path / "a/texts.csv").read_bytes() == (tmp_path / "b/texts.csv").read_bytes()


def test_the_maxims_of_open_talk():
    asking = Script("where are you?", "where is it?", "is it on the left?", 0, 0, 0)
    replying = Script("nothing on the left", "I'm on the left", "hmm", "hmm", 0, "no")
    options = {**HALL, "games": "all", "max_moves": 7}
    _, second, _ = measure_maxims([(asking, replying)], **options).itertuples()
    game = make_game(**HALL)
    left = game.description_truths[game.descriptions.index("left")]
    deals = simulate([(asking, replying)], **options)
    long = deals[~deals.won]
    assert (deals.moves[deals.won] == 1).all()
    assert second.true_card == pytest.approx(1 - left[deals.card].mean())
    assert second.true_self == pytest.approx(left[long.start_1].mean())
    assert second.answered == pytest.approx(1 / 3)  # The "no" comes a turn too late.
    assert second.repeated == pytest.approx(len(long) / (5 * len(long) + deals.won.sum()))
    assert np.isnan(second.bits)


def test_a_quick_loss_counts_as_the_limit():
    game = make_game("six", parse_board(".."))
    quitter = Script(game.declare())
    pairs = [(quitter, quitter), (Script(4, 3, game.declare()), quitter)]
    games = simulate(pairs, game, 2)
    assert (games.moves[:2].tolist(), games.won.any()) == ([0, 0], False)
    assert [row["moves_all"] for row in run_batch(game, pairs, 2, 0).summaries()] == [1200, 1200]
    assert summarise(games)["difference"].iloc[1] == 0


def test_relevance_counts_the_cards_of_the_run_last_proposed():
    game, run = make_game("six", parse_board("...")), ["4H", "5H", "6H", "7H", "8H", "9H"]
    spoken = [
        (game.say_card("KS", "right"), game.say_card("4H", "right")),
        (game.propose_suit("spades"), game.say_self("left")),
        (game.say_card("2S", "left"), game.propose_run("4H")),
        *zip(map(game.pick_up, run[:2]), map(game.pick_up, run[3:5]), strict=True),
        (game.say_have("4H", "5H"), game.say_have("9H", "10H")),
        (game.pick_up("6H"), game.pick_up("9H")),
    ]
    # Claims, true, reported, pursued, reported in a game won, and gathered.
    counts = six.tally(Record(game, [0] * 54, spoken))
    assert counts.tolist() == [[3, 2, 4, 4, 4, 2], [3, 1, 3, 1, 3, 2]]


def test_the_six_card_task_has_yardsticks_and_relevance(cli):
    command = [
        "simulate",
        "--task=six",
        "--pair=dialog,dialog",
        "--games=2",
        "--yardsticks",
        "--maxims",
    ]
    status, output, _ = cli(*command, "--json")
    pair, *yardsticks = json.loads(output)
    assert (status, pair["maxims"]["both"]["messages"]) == (0, pair["messages"])
    assert pair["maxims"]["both"]["gathered"] > 6 / 52
    assert [row["success"] for row in yardsticks] == [1, 1, 1]
    assert "scripted: porter" in cli(*command)[1]


def test_a_task_that_our_bots_cannot_play_has_its_own_partner_as_the_usual_pair():
    guide = f"{Path(__file__).parents[1]}/envs/guide.py:Guide"
    assert simulate(task=guide, games=2).pair.tolist() == ["Player,Player"] * 2
