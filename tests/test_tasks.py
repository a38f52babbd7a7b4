"""Adding a task, a kind of message or a metric from outside the package."""

import copy
import dataclasses
import pickle
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import cardsbot
from cardsbot import AgentError, InputError, Task, get_task, make_game, register_task
from cardsbot.corpus import transcript_rows
from cardsbot.envs import parallel_env
from cardsbot.game import Episode, Field, MessageKind, PlainGame, game_from_json
from cardsbot.sims import load_records

ROOT = Path(__file__).parents[1]
GUIDE, PLAYER = (f"{ROOT / 'envs' / 'guide.py'}:{name}" for name in ("Guide", "Player"))


@pytest.mark.parametrize("talk", ["fixed", "open"])
def test_the_example_plays_alike_with_workers_and_replays(talk, tmp_path):
    options = {"task": GUIDE, "talk": talk, "games": 30}
    alone = cardsbot.simulate([(PLAYER, PLAYER)], jobs=1, **options)
    split = cardsbot.simulate(
        [(PLAYER, PLAYER)], jobs=2, out=tmp_path / "run", turns=True, **options
    )
    assert alone.equals(split) and alone.won.all()
    for row, stored in zip(alone.itertuples(), load_records(tmp_path / "run"), strict=True):
        shortest = stored.record.game.distances[row.start_1, row.card]
        assert (len(stored.record.actions), row.detour) == (row.moves, row.moves - shortest)
    muted = cardsbot.simulate([(PLAYER, PLAYER)], jobs=1, mute=True, **options)
    assert alone.moves.mean() < muted.moves_all.mean() / 2


def test_the_example_in_check_watch_and_export(cli, spawn, tmp_path):
    pair = f"{PLAYER},{PLAYER}"
    assert cli("check", PLAYER, "--task", GUIDE, "--games", 2)[0] == 0
    assert cli("watch", "--task", f"{GUIDE}@reach=1", "--record", "bare.png")[0] == 0
    assert (
        cli("simulate", "--task", GUIDE, "--pair", pair, "--games", 2, "--turns", "--out", "r")[0]
        == 0
    )
    assert cli("corpus", "export", "r", "--task", GUIDE, "--out", "corpus")[0] == 0
    replay = ("-m", "cardsbot", "watch", "--replay", "r", "--record", "again.png")
    assert "--task my_file.py:MyTask" in spawn(*replay).communicate()[1]
    assert spawn(*replay, "--task", GUIDE).communicate()[1] == ""
    assert (tmp_path / "again.png").exists()


def test_the_example_in_the_environments():
    name = "cardsbot:CardsSquares-v0"
    env = gymnasium.make(name, task=GUIDE, seat=1, reach=0)
    check_env(env.unwrapped)
    native = gymnasium.make_vec(name, 3, task=GUIDE, seat=1, max_moves=5)
    plain = gymnasium.make_vec(name, 3, "sync", task=GUIDE, seat=1, max_moves=5)
    assert repr(native.reset(seed=2)[0]["place"]) == repr(plain.reset(seed=2)[0]["place"])
    for turn in range(12):
        ours, theirs = native.step([turn % 5] * 3)[0], plain.step([turn % 5] * 3)[0]
        assert all((ours[field] == theirs[field]).all() for field in theirs)
    both = parallel_env(make_game(GUIDE))
    seen, _ = both.reset(options={"starts": (0, 1), "card": 2})
    assert (seen["player_0"]["card"], seen["player_1"]["card"]) == (3, 0)
    for each in (copy.deepcopy(both), pickle.loads(pickle.dumps(both)), both):
        assert each.step({"player_0": 0, "player_1": each.game.move("right")})[1]["player_0"] == 100


def test_a_kind_of_message_added_to_a_built_in_task():
    meet = MessageKind("meet", "meet me {place}", place=True)
    register_task("Meeting", dataclasses.replace(get_task("squares"), messages=[meet]))
    fixed, opened = make_game("meeting"), make_game("meeting", talk="open")
    action = fixed.say("meet", "top left")
    assert fixed.sentence(action) == "meet me in the top left" and fixed.n_actions == 23 + 9
    episode = Episode(opened, (0, 1, 9))
    episode.step("Meet me in the upper left!", 0)
    both = opened.parse("Meet me at the top. where are you?")
    assert [each.act for each in both] == ["meet", "ask_partner"]
    assert opened.read(episode.observe(1)["heard"]) == fixed.said(action)

    class Caller:
        def reset(self, game, seat, rng):
            pass

        def act(self, observation):
            return action

    class Silent(Caller):
        def act(self, observation):
            return 0

    called, left = (cardsbot.play(fixed, (a, "listener"), (9, 1, 9)) for a in (Caller, Silent))
    assert called.won and [a[1] for a in called.actions] == [a[1] for a in left.actions]


class Dig(PlainGame):
    """Digging on the card wins, and digging anywhere else loses."""

    moves = (*PlainGame.moves, "dig")

    def own_fields(self):
        return {"near": Field(2, bits=True)}

    def start(self, deal):
        return {"at": list(deal[:2]), "card": deal[2], "dug": None}

    def step(self, world, actions):
        world["at"] = list(map(self.walk, world["at"], actions))
        world["dug"] = world["at"][0] if actions[0] == 5 else None

    def observe(self, world, seat):
        return {"place": float(world["at"][seat]), "near": np.array(world["at"]) == world["card"]}

    def is_won(self, world):
        return world["dug"] == world["card"]

    def is_lost(self, world):
        return world["dug"] is not None

    def reward(self, world, actions):
        return 10 if self.is_won(world) else -0.25


class Digger:
    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return 5 if observation["turn"] else 6


def test_own_actions_rewards_and_losses():
    register_task("dig", Task(game=Dig))
    game = make_game("dig", message_cost=0.5, max_moves=40)
    assert game.action_names[5:7] == ("dig", "the card is at top")
    won, lost = (cardsbot.play(game, (Digger, Digger), (0, 1, card)) for card in (0, 7))
    assert (won.won, lost.won, lost.over) == (True, False, True)
    assert game.total_rewards(np.array([won.outcome, lost.outcome])).tolist() == [8.75, -1.5]
    assert [row[2] for row in transcript_rows(won)].count("PLAYER_DIG") == 2
    games = cardsbot.simulate([(Digger, Digger)], task=game, games=20)
    assert set(games.moves_all[~games.won]) == {40}
    assert game_from_json(game.to_json()).action_names == game.action_names


@pytest.mark.parametrize(
    ("method", "code", "cause"),
    [
        ("observe", lambda *_: {"place": 0}, "has no field 'near'"),
        ("observe", lambda *_: {"place": 0, "far": 1}, "'far', which own_fields does not declare"),
        ("observe", lambda *_: {"place": 999, "near": [0, 0]}, "place must be a whole number"),
        ("step", lambda *_: 1 / 0, "ZeroDivisionError"),
        ("reward", lambda *_: None, "a reward must be a number"),
        ("deal", lambda *_: (0, 1), "a deal is start_0, start_1, card, not 2 numbers"),
    ],
)
def test_a_fault_in_a_tasks_code_is_named(method, code, cause):
    register_task("broken", Task(game=type("Broken", (Dig,), {method: code})))
    with pytest.raises(AgentError, match=f"the task broken: .*{re.escape(cause)}"):
        cardsbot.simulate([(Digger, Digger)], task="broken", games=1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: register_task("six", Task(game=Dig)), "built-in"),
        (lambda: register_task("a b", Task(game=Dig)), "letters, digits"),
        (lambda: register_task("a", Dig), "is not a task"),
        (lambda: register_task("a", Task(game=dict)), "subclass of PlainGame"),
        (lambda: register_task("a", Task(game=Dig, options={"noise": 0})), "rename"),
        (lambda: register_task("a", Task(game=PlainGame)), "must define is_won, observe, start"),
        (lambda: make_game(f"{GUIDE}@raech=1"), "no option raech; it takes .*, reach"),
        (lambda: make_game(f"{GUIDE}@reach=1", reach=2), "given twice"),
        (lambda: make_game(f"{GUIDE}@reach=far"), "reach must be a number, not 'far'"),
        (lambda: make_game(make_game(), noise=0.5), "has its options already"),
        (lambda: cardsbot.play(make_game(GUIDE), ("dialog", "random"), (0, 1, 2)), "cannot play"),
    ],
)
def test_mistakes_are_refused(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_nothing_outside_the_tasks_asks_which_task_it_is():
    asking = re.compile(r"\.task (==|!=|in|not in) |isinstance\([\w.]+, (Ace|Six|Regions)Game")
    files = [each for each in (ROOT / "cardsbot").rglob("*.py") if "tasks" not in each.parts]
    assert len(files) > 50
    assert [each.name for each in files if asking.search(each.read_text(encoding="utf-8"))] == []
