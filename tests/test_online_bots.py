"""The bots that plan online: all three on squares, and PragmaticBot on regions."""

import copy
import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest

from cardsbot import InputError, make_agent, make_game, measure_maxims, play, simulate, summarise
from cardsbot.agents.search.openings import Annealing, improved, unplanned
from cardsbot.agents.search.routes import RoutePlanner, distance_tables
from cardsbot.game import Episode, parse_board

BOTS = ["listener", "dialog", "pragmatic"]
REGIONS = {"task": "regions", "meanings": "acl2013", "games": "all"}
SQUARES = {"task": "squares", "games": 600, "seed": 11}


@pytest.mark.parametrize("task", ["squares", "regions"])
@pytest.mark.parametrize("seed", range(4))
def test_routes_are_the_best_of_all_orders_on_a_small_board(task, seed):
    game = make_game(task, parse_board("...\n.#.\n..#"))
    weights, pause = np.random.default_rng(seed).random(7) ** 3 + 0.01, task == "regions"
    blank = unplanned(game, np.arange(7))
    found = improved(distance_tables(game), blank, weights, Annealing(2000, 4.0, seed)).found
    orders = np.array(list(itertools.permutations(range(7))))
    for start in range(7):
        before = np.column_stack([np.full(len(orders), start), orders[:, :-1]])
        turns = (game.distances[before, orders] + pause).cumsum(axis=1)
        assert found[start] @ weights == pytest.approx((turns * weights[orders]).sum(axis=1).min())


def test_talk_pays_on_squares():
    table = summarise(simulate([(name, name) for name in BOTS], **SQUARES))
    silent, literal, pragmatic = table.moves
    assert table.success.tolist() == [1, 1, 1]
    assert silent < 170
    assert literal < 0.72 * silent
    assert pragmatic < 0.62 * silent


def test_two_pragmatic_bots_on_regions():
    [row] = summarise(simulate(["pragmatic,pragmatic"], **REGIONS)).itertuples()
    assert row.success == 1
    assert 11.33 < row.moves <= 13.9
    maxims = measure_maxims(["pragmatic,pragmatic"], **REGIONS | {"games": 200})
    assert maxims.true.min() == 1


@pytest.mark.parametrize("setting", [REGIONS, SQUARES], ids=["regions", "squares"])
def test_pragmatic_bot_is_a_good_partner_to_the_others(setting):
    pairs = ["listener,pragmatic", "pragmatic,listener", "dialog,pragmatic", "pragmatic,dialog"]
    silent = simulate(["listener,listener"], **setting).moves.mean()
    heard, muted = (summarise(simulate(pairs, mute=mute, **setting)) for mute in (False, True))
    assert (heard.success == 1).all()
    assert (heard.moves <= 1.05 * silent).all()
    assert (heard.moves < muted.moves_all).all()


@pytest.mark.parametrize(("name", "most"), [("dialog", 4), ("pragmatic", 6)])
def test_speech_is_brief_true_and_never_repeated(name, most):
    game, counts = make_game("squares"), []
    for deal in np.random.default_rng(3).integers(game.n_places, size=(60, 3)):
        record = play(game, (name, name), deal)
        said = [
            (seat, message, seen[seat]["place"])
            for seen, actions in zip(record.observations, record.actions, strict=True)
            for seat in range(2)
            if (message := game.said(actions[seat]))
        ]
        assert all(game.description_truths[message.meaning, place] for _, message, place in said)
        assert len(set(said)) == len(said)
        counts.append(len(said))
    assert 1 < np.mean(counts) <= most


@pytest.mark.parametrize("name", ["dialog", "pragmatic"])
def test_brevity_comes_from_the_value_of_a_message(name):
    def messages(option):
        pair = [f"{name}@{option}"] * 2
        return simulate([pair], "squares", 100, board=parse_board("......\n" * 5)).messages.mean()

    cheap, dear = (
        ("speech_cost=0", "speech_cost=1") if name == "dialog" else ("price=0", "price=99")
    )
    assert 6 > messages(cheap) > 1
    assert messages(dear) == 0


@pytest.mark.parametrize("name", BOTS)
def test_a_repeat_teaches_nothing(name):
    game, beliefs = make_game("squares"), []
    for later in (0, game.say_card("top")):
        bot, episode = make_agent(name), Episode(game, (200, 0, 10))
        bot.reset(game, 0)
        for said in (0, 0, game.say_card("top"), 0, later, later, 0):
            episode.step(bot.act(episode.observe(0)), said)
        beliefs.append(bot.insight().belief)
    np.testing.assert_array_equal(*beliefs)


def test_pragmatic_bot_is_no_worse_than_dialog_beside_strangers():
    strangers = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "strangers.py"))
    dialog, pragmatic = (
        simulate([(name, each) for each in strangers["HELD_OUT"].values()], **SQUARES).moves.mean()
        for name in ("dialog", "pragmatic")
    )
    assert pragmatic < 1.01 * dialog


def beside_a_talker(bot, said, turns):
    """Return the bot's actions and whether it had a whole route, when told `said[turn]`."""
    game, steps = make_game("squares"), []
    episode = Episode(game, (120, 0, 230))
    bot.reset(game, 0)
    for turn in range(turns):
        action = bot.act(episode.observe(0))
        steps.append((action, bool(bot._brain.memory[0]["is_planned"])))
        episode.step(action, game.say_card(said[turn]) if turn in said else 0)
    return steps


def test_early_news_is_followed_at_once_and_planned_for_later():
    steps = beside_a_talker(make_agent("listener"), {0: "top", 2: "left"}, 20)
    assert [planned for _, planned in steps] == [True] + [False] * 15 + [True] * 4
    game, place = make_game("squares"), 120
    for action, _ in steps[:16]:
        place = game.next_place[place, action]
    top_left = game.meanings[game.messages.index("top left")].argmax()
    assert game.distances[place, top_left] < game.distances[120, top_left] - 5


def test_later_news_is_planned_for_at_once():
    steps = beside_a_talker(make_agent("listener"), {20: "top", 21: "left"}, 30)
    assert all(planned for _, planned in steps)


def test_the_route_planner_from_python():
    game = make_game("squares", parse_board("....#."))
    planner, weights = RoutePlanner(game), np.array([1, 0, 0, 9, 5.0])
    route = planner.plan(1, weights)
    assert route.tolist() == [3, 0]
    assert planner.search_times(1, route, weights)[[0, 3, 4]].tolist() == [5, 2, -1]
    assert planner.step(1, 3, weights) == game.move("right")
    assert planner.plan(1, np.zeros(5)).tolist() == []
    with pytest.raises(InputError, match="weights must be 5 finite numbers"):
        planner.plan(1, np.full(5, np.nan))


def test_pragmatic_bots_search_different_places_first():
    game = make_game("squares")
    record = play(game, ("pragmatic", "pragmatic"), (115, 115, 0))
    first, second = ({seen[seat]["place"] for seen in record.observations[:60]} for seat in (0, 1))
    assert len(first & second) < 0.25 * len(first | second)


@pytest.mark.parametrize(("name", "narrower"), [("listener", False), ("pragmatic", True)])
def test_top_is_read_literally_or_as_not_a_corner(name, narrower):
    game, bot = make_game("squares"), make_agent(name)
    episode, visited = Episode(game, (120, 0, 230)), [120]
    bot.reset(game, 0)
    for turn in range(40):
        episode.step(bot.act(episode.observe(0)), game.say_card("top") if turn == 39 else 0)
        visited.append(episode.observe(0)["place"])
    bot.act(episode.observe(0))
    belief, literal = bot._brain.beliefs[0].reshape(-1, 2).sum(axis=1), game.likelihood()[0]
    literal[visited] = 0
    literal /= literal.sum()
    corners = game.meanings.argmax(axis=0) >= 5
    if narrower:
        assert belief[corners].sum() < 0.7 * literal[corners].sum()
    else:
        np.testing.assert_allclose(belief, literal)


@pytest.mark.parametrize("task", ["squares", "regions"])
@pytest.mark.parametrize("name", [*BOTS, "baby"])
@pytest.mark.parametrize("spell", [1, 3, 5, 8, 10**6])
def test_a_bot_that_is_lied_to_on_every_turn_is_never_stuck(task, name, spell):
    """The liar changes its story every `spell` turns, to keep the bot walking to and fro."""
    game, bot = make_game(task, max_moves=20_000), make_agent(name)
    for start, card in np.random.default_rng(spell).integers(game.n_places, size=(4, 2)):
        episode = Episode(game, (start, (card + 1) % game.n_places, card))
        lies = np.flatnonzero(~game.truths[:, card])
        bot.reset(game, 0)
        while not episode.observe(0)["card_here"]:
            lie = lies[episode.moves // spell % len(lies)]
            episode.step(bot.act(episode.observe(0)), game.say_card(lie))
        assert not episode.over


@pytest.mark.parametrize("text", [".", "..", ".#.", ".....", ".#..\n##..\n..#."])
@pytest.mark.parametrize("task", ["squares", "regions"])
def test_every_deal_is_won_on_tiny_boards(text, task):
    pairs = [(name, "pragmatic@effort=0.1") for name in BOTS]
    assert simulate(pairs, task, "all", board=parse_board(text)).won.all()


def test_every_game_is_won_on_a_board_in_parts():
    pairs = [(f"{name}@effort=0.3",) * 2 for name in BOTS]
    assert simulate(pairs, "squares", 200, board="2b").won.all()


def test_impossible_observations_still_give_legal_actions():
    game, rng = make_game("squares", "2b"), np.random.default_rng(0)
    bot = make_agent("pragmatic@effort=0.3")
    bot.reset(game, 1)
    for _ in range(3000):
        place, heard, turn = rng.integers([game.n_places, 19, 5])
        seen = {"place": place, "card_here": int(rng.random() < 0.1), "heard": heard, "turn": turn}
        assert 0 <= bot.act(seen) < game.n_actions
    assert np.isfinite(bot._brain.beliefs).all()


def test_a_bot_plays_the_same_after_other_games_and_as_a_copy():
    game, bot = make_game("squares"), make_agent("pragmatic")
    for deal in [(3, 200, 90), (150, 10, 229), (3, 200, 90)]:
        record = play(game, ("pragmatic", "dialog"), deal)
        bot.reset(game, 0)
        for (seen, _), (action, _) in zip(record.observations, record.actions, strict=True):
            assert copy.deepcopy(bot).act(seen) == bot.act(seen) == action


def test_babies_are_slower_and_less_truthful():
    pairs = ["baby,listener", "dialog,listener"]
    baby, grown = measure_maxims(pairs, games=500).xs("both", level=1).true_first
    slow, quick = summarise(simulate(pairs)).moves_all
    assert baby < grown
    assert slow > quick
    assert simulate(["baby,listener", "baby,baby"], max_moves=2000).won.all()
