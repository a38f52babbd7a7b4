"""What users build their agents with, and `cardsbot check`."""

import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardsbot import InputError, make_agent, make_game, simulate
from cardsbot.agents import LiteralFilter, PolicyAgent
from cardsbot.game import Episode, parse_board

EXAMPLES = Path(__file__).parents[1] / "envs"
GAMES = [make_game(), make_game("squares", parse_board("...#..\n.#.#.."))]


@settings(max_examples=40)
@given(st.sampled_from(GAMES), st.data())
def test_the_filter_is_bayes_rule(game, data):
    card = data.draw(st.integers(0, game.n_places - 1))
    near = game.parts == game.parts[card]
    episode = Episode(game, (data.draw(st.sampled_from(near.nonzero()[0].tolist())), card, card))
    tracker, weights, action = LiteralFilter(game), 1.0 * near, None
    for _ in range(5):
        seen = episode.observe(0)
        belief = tracker.reset(seen) if action is None else tracker.update(action, seen)
        if seen["card_here"]:
            weights = 1.0 * (np.arange(game.n_places) == seen["place"])
        elif game.task == "squares" or action == 0:
            weights[seen["place"]] = 0
        if (message := game.read(seen["heard"])) and message.about == "card":
            weights *= game.likelihood()[message.meaning]
        assert belief == pytest.approx(weights / weights.sum(), abs=1e-10)
        if not episode.over:
            action, other = (data.draw(st.integers(0, game.n_actions - 1)) for _ in range(2))
            episode.step(action, other)


def test_no_run_of_lies_rules_a_place_out():
    tracker = LiteralFilter(GAMES[0])
    for turn in range(2000):
        belief = tracker.update(1, {"place": 0, "card_here": 0, "heard": 1, "turn": turn})
    assert belief.min() > 1e-13 and belief.sum() == pytest.approx(1)


def test_the_filter_refuses_a_task_with_many_cards():
    with pytest.raises(InputError, match="about one card"):
        gymnasium.make("CardsSix-v0", partner="random", belief=True)


def test_a_policy_without_memory_plays_alike_in_the_environment_and_in_simulate():
    game = GAMES[0]

    def greedy(seen):
        assert seen["belief"].dtype == np.float32
        worth = seen["belief"] / (1 + game.distances[seen["place"]])
        return game.toward(seen["place"], worth.argmax())

    games = simulate([(PolicyAgent(greedy), "dialog")], games=20, seed=5)
    env = gymnasium.make("CardsRegions-v0", belief=True)
    assert games.won.all()
    for row in games.itertuples():
        seen, _ = env.reset(seed=None if row.game else 5)
        for _ in range(row.moves):
            seen, _, won, *_ = env.step(greedy(seen))
        assert won


def test_the_examples_pass_the_check_and_win(cli, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "envs")
    for agent in ("envs/sweeper.py:Sweeper", "envs/planner.py:Planner@effort=0.2"):
        status, output, _ = cli("check", agent, "--games", 4)
        assert (status, "won 4 of 4" in output) == (0, True), output


AGENT = """
import random, threading
from cardsbot.game import Insight
class Mine:
    log, total = [], 0
    def reset(self, game, seat, rng):
        self.game, self.seat = game, seat
        {reset}
    def act(self, seen):
        {act}
    {more}
"""


@pytest.mark.parametrize(
    ("parts", "check", "cause"),
    [
        ({"act": "return 1 // (1 - self.seat)"}, "plays in seat 1", "line 10, in act"),
        ({"act": "pass"}, "plays in seat 0", "seat 0, turn 0: an action must be a whole number"),
        ({"reset": "game.meanings[0] = 0"}, "plays in seat 0", "read-only"),
        ({"act": "return random.randrange(9)"}, "repeats a game", "only from the rng"),
        ({"act": "self.total += 1; return self.total % 7"}, "forgets", "clear its memory"),
        (
            {"act": "self.total += 1; return self.total % 7", "more": "remembers = 1"},
            "forgets",
            "remembers = True",
        ),
        (
            {"reset": "self.log.clear()", "act": "self.log.append(0); return len(self.log) % 7"},
            "plays beside itself",
            "two instances share something",
        ),
        ({"reset": "self.lock = threading.Lock()"}, "can be copied", "cannot pickle"),
        ({"more": "def insight(self): return Insight([1])"}, "offers", "must be 16 finite numbers"),
    ],
)
def test_check_names_what_is_wrong(cli, write, parts, check, cause):
    write("mine.py", AGENT.format(**{"reset": "", "act": "return 0", "more": "", **parts}))
    status, output, _ = cli("check", "mine.py:Mine", "--games", 3)
    assert status == 1 and f"FAILED {check}" in output and cause in output, output


def test_a_bot_whose_act_was_patched_plays_the_patch():
    bot = make_agent("random")
    bot.act = lambda seen: 0
    assert simulate([(bot, bot)], games=5).messages.sum() == 0


def test_an_action_may_be_an_array_with_no_axes():
    jnp = pytest.importorskip("jax.numpy")
    assert GAMES[0].check_action(jnp.asarray(3)) == GAMES[0].check_action(np.asarray(3)) == 3
