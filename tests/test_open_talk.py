import copy
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import cardsbot
from cardsbot import InputError, make_game
from cardsbot.agents import Match
from cardsbot.corpus import transcript_rows
from cardsbot.envs import env as aec_env
from cardsbot.envs import parallel_env, parallel_vector_env
from cardsbot.game import Episode, Record, deals, game_from_json
from cardsbot.game.rules import ALWAYS, NEVER

TASKS = ["regions", "squares", "six"]
ODD = '=1+1 "so",\n\x00 ¿dónde? 🂡  '


def begun(task="squares", unheard=(NEVER, NEVER), **options):
    episode = Episode(make_game(task, talk="open", **options))
    episode.begin(deals.random_deals(episode.game, deals.seed_keys(0), 1)[0], unheard)
    return episode


def heard(episode, seat):
    seen = episode.observe(seat)
    message = episode.game.read(seen["heard"])
    place = message and message.meaning is not None and episode.game.descriptions[message.meaning]
    return seen["text"], message and (message.act, place or None)


@pytest.mark.parametrize("task", TASKS)
def test_a_text_arrives_as_typed_and_takes_one_turn(task):
    episode = begun(task)
    assert heard(episode, 0) == ("", None)
    episode.step("nothing on the left", ODD)
    assert heard(episode, 1) == ("nothing on the left", ("card_not_at", "left"))
    assert heard(episode, 0) == (ODD, None)
    episode.step(episode.game.say("ask_partner"), "")
    assert heard(episode, 1) == ("where are you?", ("ask_partner", None))
    assert heard(episode, 0) == ("", None)
    record = episode.record()
    assert record.texts == {(0, 0): "nothing on the left", (0, 1): ODD}
    assert [each["text"] for each in record.observations[1]] == [ODD, "nothing on the left"]
    assert record.outcome[2] == 3 == len(record.chat)


@pytest.mark.parametrize("task", TASKS)
def test_open_talk_keeps_the_numbers_of_fixed_talk(task):
    fixed, opened = make_game(task), make_game(task, talk="open")
    assert all(opened.said(a) == fixed.said(a) for a in range(fixed.n_actions))
    assert game_from_json(opened.to_json()).n_actions == opened.n_actions > fixed.n_actions
    assert opened.fixed_heard.max() == len(fixed.message_table)


@pytest.mark.parametrize("task", TASKS)
def test_each_message_is_read_back_from_its_sentence(task):
    game = make_game(task, talk="open")
    table = game.message_table
    numbers = np.random.default_rng(0).integers(1, 1 + len(table), 300).tolist()
    for number in [*numbers, *table.starts[:-1], *(start - 1 for start in table.starts[1:])]:
        message = game.read(number)
        assert game.say(message.act, message.meaning, message.cards) == game.n_moves + number
        assert game.parse(game.sentence(game.n_moves + number)) == (message,)


def test_an_agent_of_fixed_talk_hears_the_nearest_meaning():
    game = make_game("squares", talk="open")

    def nearest(act, place):
        return game.read(game.fixed_heard[game.say(act, place) - game.n_moves])

    assert nearest("card_at", "top right corner") == ("card", game.messages.index("top right"))
    assert nearest("self_at", "row 15, column 1") == ("self", game.messages.index("bottom left"))
    assert nearest("card_not_at", "left") is None


def test_heard_is_a_texts_main_message_and_a_bare_place_answers_its_question():
    episode = begun()
    episode.step("I'm on the left. It's in the top right. Where are you?", 0)
    assert heard(episode, 1)[1] == ("card_at", "top right")
    episode.step(0, 0)
    episode.step(0, "bottom")
    assert heard(episode, 0)[1] == ("self_at", "bottom")
    episode.step(0, "bottom")
    assert heard(episode, 0)[1] == ("card_at", "bottom")


@pytest.mark.parametrize("options", [{"mute": True}, {"unheard": (ALWAYS, NEVER)}])
def test_no_text_passes_a_closed_channel(options):
    episode = begun(**options)
    for text in ("it's on the left", ODD):
        episode.step(text, 0)
        assert heard(episode, 1) == ("", None)


def test_noise_replaces_the_text_too_and_replays():
    episode, arrived = begun(noise=0.5), []
    for _ in range(60):
        episode.step(ODD, 0)
        arrived.append(episode.observe(1))
    garbled = [each for each in arrived if each["text"] != ODD]
    assert 18 < len(garbled) < 42
    assert all(episode.game.parse(e["text"]) == (episode.game.read(e["heard"]),) for e in garbled)
    assert [episode.record().observe(turn + 1, 1) for turn in range(60)] == arrived


def test_texts_that_are_refused():
    with pytest.raises(InputError, match='talk="open"'):
        Episode(make_game(), (0, 1, 2)).step("hello", 0)
    episode = begun()
    with pytest.raises(InputError, match="10,000 characters"):
        episode.step("a" * 10_001, 0)
    with pytest.raises(InputError, match="an action must be"):
        episode.step(episode.game.n_actions, 0)
    with pytest.raises(InputError, match="an action must be"):
        Record(episode.game, (0, 1, 2), [(episode.game.n_actions, 0)])
    assert episode.actions == [] and episode.texts == {}


class Parrot:
    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return observation["text"].upper()


def test_a_copy_of_a_match_keeps_the_conversation():
    match = Match(make_game("squares", talk="open"), [None, Parrot()])
    match.deal()
    match.step("hello")
    for each in (copy.deepcopy(match), match):
        each.step(0)
        assert each.episode.observe(0)["text"] == "HELLO"


def test_every_environment_carries_text():
    options = {"talk": "open", "belief": True}
    single = gymnasium.make("cardsbot:CardsSquares-v0", partner=Parrot, **options)
    single.reset(seed=0), single.step(ODD)
    seen = single.step(0)[0]
    assert seen["text"] == ODD.upper() and seen in single.observation_space

    many = gymnasium.make_vec("cardsbot:CardsSquares-v0", 2, partner=Parrot, **options)
    many.reset(seed=0), many.step(["hi", 3])
    seen = many.step([0, 0])[0]
    assert seen["text"] == ("HI", "") and seen in many.observation_space

    both = parallel_env("six", talk="open")
    both.reset(seed=0)
    assert both.step({"player_0": "hi", "player_1": 0})[0]["player_1"]["text"] == "hi"

    turns = aec_env(**options)
    turns.reset(seed=0), turns.step("hi"), turns.step(0)
    assert turns.observe("player_1")["text"] == "hi"

    pairs = parallel_vector_env(2, **options)
    pairs.reset(seed=0)
    seen = pairs.step([["a", 0], [1, "b"]])[0]
    assert seen["text"] == (("", "a"), ("b", "")) and seen in pairs.observation_space


def test_a_learner_without_text_gets_the_same_episodes_in_compiled_code():
    options = {"talk": "open", "partner": "random", "noise": 0.1, "max_moves": 9}
    name = "cardsbot:CardsSquares-v0"
    quick, full = (gymnasium.make_vec(name, 3, text=text, **options) for text in (False, True))
    quick.reset(seed=1), full.reset(seed=1), quick.action_space.seed(0)
    for _ in range(25):
        actions = quick.action_space.sample()
        first, second = quick.step(actions)[0], full.step(actions)[0]
        assert first.keys() == second.keys() - {"text"}
        assert all((first[name] == second[name]).all() for name in first)
    with pytest.raises(InputError, match="text=True"):
        quick.step(["hi", 0, 0])


def test_an_exported_game_has_the_words_as_typed():
    episode = begun()
    episode.step("its top rihgt!!", episode.game.say("yes"))
    chat = [row[3] for row in transcript_rows(episode.record()) if row[2].startswith("CHAT")]
    assert chat == ["its top rihgt!!", "yes"]


def test_check_tries_texts_on_an_agent(cli, write):
    write(
        "brittle.py",
        "class A:\n"
        "    def reset(self, game, seat, rng): pass\n"
        "    def act(self, seen): return seen['text'].encode('ascii').decode() and 0 or 0\n",
    )
    status, output, _ = cli("check", "brittle.py:A", "--talk", "open", "--games", 5)
    assert status == 1 and "UnicodeEncodeError" in output


def test_the_design_observation_is_enough_for_our_bots():
    game = make_game("squares", talk="open")
    agent = cardsbot.make_agent("pragmatic")
    agent.reset(game, 0, np.random.default_rng(0))
    seen = {"place": 3, "card_here": 0, "heard": 0, "turn": 9, "text": "where are you?"}
    action = agent.act(seen)
    said = game.parse(action) if isinstance(action, str) else [game.said(action)]
    assert any(each.act == "self_at" and game.is_true(each.meaning, 3) for each in said)


def test_the_readme_quotes_a_game_as_it_is_played():
    names = ("pragmatic", "scripted-shy")
    match = Match(make_game("squares", talk="open"), [*map(cardsbot.make_agent, names)])
    match.deal(seed=0, number=0)
    match.finish()
    record = match.episode.record()
    log = "".join(f"turn {turn:<4}{names[seat]:15}{text}\n" for turn, seat, text in record.chat)
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    assert f"won after {len(record.actions)} turns.\n\n```text\n{log}```" in readme and record.won
