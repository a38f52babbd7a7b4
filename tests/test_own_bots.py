"""Compiled bots and DialogBots of a user's own, and options that would have no effect."""

import dataclasses
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cardsbot import InputError, make_agent, make_game, play, simulate
from cardsbot.agents import DialogBot, ListenerBot, PragmaticBot, RandomBot
from cardsbot.agents.compiled import is_compiled
from cardsbot.agents.pomdp.models import PartnerModel, with_objective
from cardsbot.game import get_task, parse_board, register_task

ENVS = Path(__file__).parents[1] / "envs"
TerseBot, CarefulBot = map(
    runpy.run_path(str(ENVS / "terse_bot.py")).get, ["TerseBot", "CarefulBot"]
)
ROOM = parse_board("\n".join(["........"] * 6))
SMALL = {"regions": 6, "games": "all"}
OUTCOME = ["won", "moves", "messages"]


def outcomes(bot, **setting):
    return simulate([(bot, "listener")], **(setting or SMALL))[OUTCOME]


def words(bot, game):
    """What a bot says from each place of the card, to a partner that is still far away."""
    said = []
    for card in range(game.n_places):
        bot.reset(game)
        seen = {"place": card, "card_here": 1, "heard": 0}
        messages = (game.said(bot.act({**seen, "turn": turn})) for turn in range(6))
        said += [game.messages[message.meaning] for message in messages if message]
    return said


@pytest.mark.parametrize("task", ["regions", "squares"])
def test_the_compiled_example_plays_as_the_python_one(task):
    compiled, plain = (
        outcomes(
            f"{ENVS / name}",
            task=task,
            board=ROOM,
            games=40,
            regions=6 if task == "regions" else None,
        )
        for name in ("compiled_sweeper.py:CompiledSweeper", "sweeper.py:Sweeper")
    )
    pd.testing.assert_frame_equal(compiled, plain)
    assert compiled.won.all()


def test_a_bot_that_pays_by_the_word_says_shorter_things():
    game = make_game("squares", ROOM)
    shortest = TerseBot().speech_price(game, game.say_card("top"))
    assert TerseBot().speech_price(game, game.say_card("top left")) == shortest + 2
    flat, terse = words(DialogBot(speech_cost=shortest / 100), game), words(TerseBot(), game)
    assert 0 < len(terse) <= len(flat)
    assert np.mean([" " in each for each in terse]) < np.mean([" " in each for each in flat])
    assert words(TerseBot(moves_per_word=100), game) == []


def test_a_model_of_the_partner_changes_what_is_said():
    game = make_game("squares", ROOM)
    sideways = {"left", "right"}
    usual, careful = (
        sum(w in sideways for w in words(bot, game)) for bot in (DialogBot(), CarefulBot())
    )
    assert careful < usual


def test_own_bots_play_the_same_in_workers():
    pairs = [(f"{ENVS}/terse_bot.py:TerseBot", f"{ENVS}/compiled_sweeper.py:CompiledSweeper")]
    here, there = (simulate(pairs, "squares", 60, board=ROOM, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(here, there)
    usual = simulate([("dialog", pairs[0][1])], "squares", 60, board=ROOM)
    assert here.moves.tolist() != usual.moves.tolist()


def test_the_price_of_speech_is_used_on_regions_and_keys_the_cache():
    assert outcomes(TerseBot(moves_per_word=0.02)).messages.mean() > 0.3
    assert outcomes(TerseBot(moves_per_word=100)).messages.sum() == 0


class Rewarded(DialogBot):
    """Earns `bonus` for each message, and has every reward multiplied by `scale`."""

    def __init__(self, bonus=0.0, scale=1.0):
        super().__init__()
        self.bonus, self.scale = bonus, scale

    def model(self, game):
        model = super().model(game)
        rewards = model.rewards.copy()
        rewards[1 + game.n_moves :, 2:] += self.bonus
        return with_objective(model, self.scale * rewards, model.discount)


def test_an_overridden_model_is_solved():
    usual = outcomes("dialog")
    assert outcomes(Rewarded()).equals(usual)
    assert outcomes(Rewarded(bonus=-1)).messages.sum() == 0
    scaled = outcomes(Rewarded(scale=64))
    assert scaled.won.all()
    assert scaled.moves.mean() == pytest.approx(usual.moves.mean(), rel=0.02)


def test_a_listener_solves_its_overridden_model():
    class Idler(ListenerBot):
        def model(self, game):
            model = super().model(game)
            rewards = np.zeros_like(model.rewards)
            rewards[0] = 1
            return with_objective(model, rewards, model.discount)

    actions = play(make_game(regions=6), (Idler, "listener"), (0, 1, 5)).actions
    assert {own for own, _ in actions} == {0}


def test_a_model_with_other_dynamics_is_refused():
    class Other(DialogBot):
        def model(self, game):
            return DialogBot(drift=1).model(game)

    with pytest.raises(InputError, match="at most its rewards and discount changed"):
        outcomes(Other)


def test_a_partner_model_with_states_of_its_own_is_used():
    class Resigned(DialogBot):
        """Its partner dawdles, then searches, and then is at the card, whatever is said."""

        steps = ((0.5, 0.5, 0), (0, 0.5, 0.5), (0, 0, 1))

        def partner_model(self, game):
            turn = sparse.kron(sparse.identity(game.n_places), np.array(self.steps))
            start = np.tile([1.0, 0, 0], (game.n_places, 1))
            return PartnerModel(start, [turn] * (1 + len(game.messages)), [0.01, 0.01, 1])

    games = outcomes(Resigned)
    assert games.won.all()
    assert games.messages.sum() == 0
    Resigned.steps = np.full((3, 3), 1 / 3)
    with pytest.raises(InputError, match="keep a partner that is at the card there"):
        outcomes(Resigned)


@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("squares", "dialog@drift=0"),
        ("squares", "dialog@drift=0.2"),
        ("squares", "listener@discount=0.9"),
        ("squares", "listener@turn_cost=0"),
        ("regions", "dialog@trust=0"),
        ("regions", "listener@replan_tries=5"),
        ("six", "dialog@discount=0.9"),
    ],
)
def test_an_option_with_no_effect_is_refused(task, name):
    option = name.split("@")[1].split("=")[0]
    with pytest.raises(InputError, match=f"has no use for {option}"):
        simulate([(name, "random")], task, 1)
    with pytest.raises(InputError, match=f"has no use for {option}"):
        make_agent(name).reset(make_game(task))


@pytest.mark.parametrize(
    ("base", "method", "setting"),
    [
        (DialogBot, "model", {"task": "squares"}),
        (DialogBot, "partner_model", {"task": "squares"}),
        (DialogBot, "model", {"task": "six"}),
        (ListenerBot, "speech_price", {"task": "regions"}),
        (PragmaticBot, "partner_likelihood", {"task": "regions"}),
        (PragmaticBot, "brain", {"task": "squares", "talk": "open"}),
    ],
)
def test_an_override_with_no_effect_is_refused(base, method, setting):
    patched = base()
    setattr(patched, method, print)
    for bot in (type("Mine", (base,), {method: print})(), patched):
        with pytest.raises(InputError, match=f"overrides {method}, which"):
            bot.reset(make_game(**setting))


def test_an_option_set_as_an_attribute_is_refused():
    class Mine(DialogBot):
        speech_cost = 0.5

    with pytest.raises(InputError, match=r"Mine\.speech_cost has no effect"):
        outcomes(Mine)


@pytest.mark.parametrize(
    ("method", "value"),
    [("speech_price", -1), ("speech_price", None), ("partner_likelihood", np.ones(3))],
)
def test_a_bad_value_from_an_override_is_refused(method, value):
    bot = type("Mine", (DialogBot,), {method: lambda *_: value})()
    with pytest.raises(InputError, match=f"Mine.{method} must"):
        bot.reset(make_game("squares", ROOM))


def test_an_overridden_begin_is_called():
    class Counting(RandomBot):
        games = 0

        def begin(self, game, seat, key):
            Counting.games += 1
            super().begin(game, seat, key)

    game = make_game(regions=6)
    play(game, (Counting, "random"), (0, 1, 2))
    assert Counting.games == 1
    assert is_compiled(RandomBot(), game)
    assert not is_compiled(Counting(), game)


def test_a_task_that_lists_no_implementation_is_refused():
    register_task("unlisted", dataclasses.replace(get_task("squares"), bots={}))
    with pytest.raises(InputError, match="DialogBot cannot play the unlisted task; choose random"):
        play(make_game("unlisted"), ("dialog", "random"), (0, 1, 2))
