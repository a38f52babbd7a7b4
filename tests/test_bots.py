import copy
import functools

import numpy as np
import pytest

from cardsbot import InputError, make_agent, make_game, play, simulate, summarise
from cardsbot.agents import DialogBot, ListenerBot
from cardsbot.agents.pomdp.solved import undominated
from cardsbot.game import Episode, parse_board
from cardsbot.solvers import solve, update_belief

SMALL_BOARDS = [".", "....", "...\n.#.\n...", "#.#\n...\n#.#\n#.#", "...\n...", "..#.\n.##."]


def least_search_time(game, start, discount=1.0):
    """The exact expected (discounted) turns to find the card alone, over sets of places left."""
    part = frozenset(np.flatnonzero(game.parts == game.parts[start]).tolist())

    @functools.cache
    def cost(place, left):
        options = []
        for goal in left:
            turns = int(game.distances[place, goal]) + 1
            spent = len(left) * sum(discount**turn for turn in range(turns))
            options.append(spent + discount**turns * cost(goal, left - {goal}))
        return min(options, default=0)

    return cost(start, part) / len(part)


def search_time(game, name, start):
    """Two of a kind that start together act as one does alone."""
    cards = np.flatnonzero(game.parts == game.parts[start])
    return np.mean([len(play(game, (name, name), (start, start, card)).actions) for card in cards])


@pytest.mark.parametrize("text", SMALL_BOARDS)
def test_the_listener_searches_small_boards_optimally(text):
    game = make_game("regions", parse_board(text))
    for start in range(game.n_places):
        assert search_time(game, "listener", start) == pytest.approx(least_search_time(game, start))


@pytest.mark.parametrize("text", SMALL_BOARDS)
def test_the_solver_finds_the_exact_value_of_the_search(text):
    game, discount = make_game("regions", parse_board(text)), 0.9
    turns = np.mean([least_search_time(game, start, discount) for start in range(game.n_places)])
    win = (1 - (1 - discount) * turns) / discount
    solution = solve(ListenerBot(discount=discount).model(game), precision=1e-7)
    assert (solution.lower, solution.upper) == pytest.approx(
        [discount * (win - 0.01 * turns)] * 2, abs=2e-7
    )


def test_the_published_table_is_matched_and_no_game_is_lost():
    pairs = ["listener,listener", "listener,dialog", "dialog,listener", "dialog,dialog"]
    table = summarise(simulate(pairs, games="all"))
    assert table.success.tolist() == [1, 1, 1, 1]
    assert (table.moves <= [20.7, 18.6, 18.6, 16.5]).all()
    assert table.messages["listener,listener"] == 0


def test_one_listener_is_close_to_the_optimum():
    game = make_game()
    assert 16.15 < np.mean([search_time(game, "listener", start) for start in range(16)]) <= 16.25


@pytest.mark.parametrize("partner", ["listener", "dialog"])
def test_dialog_speaks_and_speaks_truly(partner):
    game, spoke, first, every = make_game(), [], [], []
    for deal in np.random.default_rng(0).integers(16, size=(600, 3)):
        record = play(game, ("dialog", partner), deal)
        messages = filter(None, (game.said(own) for own, _ in record.actions))
        truths = [game.is_true(message.meaning, record.deal.card) for message in messages]
        if any(own["card_here"] for own, _ in record.observations):
            spoke.append(bool(truths))
        first += truths[:1]
        every += truths
    assert np.mean(spoke) >= 0.8
    assert np.mean(first) >= 0.95
    assert np.mean(every) >= 0.8


def test_speech_comes_from_planning_so_it_stops_when_it_does_not_pay():
    def messages(name, **options):
        games = simulate([(name, "listener")], games="all", regions=6, **options)
        assert games.won.all()
        return games.messages.mean()

    assert messages("dialog") > 0.3
    assert messages("dialog@speech_cost=1") == 0
    assert messages("dialog", meanings={"a": np.ones(231), "b": np.ones(231)}) == 0


@pytest.mark.parametrize("name", ["listener", "dialog"])
@pytest.mark.parametrize("lie", ["same", "changing", "once"])
def test_a_misled_bot_still_finds_the_card_and_stays(name, lie):
    game, rng = make_game(max_moves=400), np.random.default_rng(1)
    bot = make_agent(name)
    for start, card in rng.integers(16, size=(40, 2)):
        episode, here = Episode(game, (start, (card + 1) % 16, card)), []
        false = [m for m in range(5) if not game.is_true(m, card)]
        bot.reset(game, 0, rng)
        while not episode.over:
            said = game.say_card(false[0] if lie == "same" else rng.choice(false))
            episode.step(
                bot.act(episode.observe(0)), 0 if lie == "once" and episode.moves else said
            )
            here.append(episode.observe(0)["card_here"])
        assert all(here[150:])


def test_the_compiled_belief_is_bayes_rule_on_the_model():
    game, bot = make_game(regions=5), DialogBot(seed=123, effort=0.5)
    model, episode = bot.model(game), Episode(game, (0, 4, 2))
    belief, action = model.start, 0
    bot.reset(game)
    for _ in range(10):
        seen = episode.observe(0)
        shown = f"{'card at' if seen['card_here'] else 'at'} {seen['place']}"
        belief = update_belief(model, belief, action, shown)
        action = bot.act(seen)
        bot.insight()  # Brings the belief up to date.
        ours = bot._brain.filter.beliefs[0]
        np.testing.assert_allclose(ours[ours > 0], belief[belief > 0], rtol=1e-9)
        episode.step(action, 0)
    assert seen["card_here"]


def test_the_listener_ignores_where_its_partner_says_it_is():
    game = make_game()

    def route(heard):
        bot, episode = make_agent("listener"), Episode(game, (6, 0, 3))
        bot.reset(game)
        for _ in range(8):
            episode.step(bot.act(episode.observe(0)), heard)
            yield episode.observe(0)["place"]

    assert (
        list(route(game.say_self("left"))) == list(route(0)) != list(route(game.say_card("left")))
    )


@pytest.mark.parametrize("name", ["listener", "dialog"])
def test_impossible_observations_still_give_legal_actions(name):
    game, bot, rng = make_game(), make_agent(name), np.random.default_rng(0)
    bot.reset(game)
    for turn in range(300):
        seen = {"place": rng.integers(16), "card_here": rng.integers(2), "heard": rng.integers(11)}
        assert 0 <= bot.act({**seen, "turn": turn}) < game.n_actions
    assert bot.insight().belief.sum() == pytest.approx(1)
    with pytest.raises(InputError, match="place must be a whole number from 0 to 15, not 16"):
        bot.act({"place": 16, "card_here": 0, "heard": 0, "turn": 0})


def test_remembered_decisions_are_those_made_afresh():
    game, bot = make_game(), make_agent("dialog")
    for deal in np.random.default_rng(2).integers(16, size=(20, 3)):
        record = play(game, ("dialog", "random"), deal)
        bot.reset(game)
        fresh = copy.deepcopy(bot)
        for (seen, _), (action, _) in zip(record.observations, record.actions, strict=True):
            fresh._brain = fresh._brain._replace(decisions=np.zeros_like(bot._brain.decisions))
            assert bot.act(seen) == fresh.act(seen) == action


@pytest.mark.parametrize("name", ["dialog", "baby"])
@pytest.mark.parametrize("talk", [0.05, 0.3, 1.0])
def test_lumping_changes_neither_beliefs_nor_decisions(name, talk):
    game, rng = make_game(max_moves=70), np.random.default_rng(3)
    bot, whole = make_agent(name), make_agent(name)
    whole.reset(game)
    state = whole._brain
    solved = state.solved._replace(searcher=state.solved.searcher[:0])
    whole._brain = state._replace(solved=solved, decisions=np.zeros_like(state.decisions))
    whole._calls = None
    for start, card in rng.integers(16, size=(25, 2)):
        episode = Episode(game, (start, (card + 1) % 16, card))
        bot.reset(game)
        whole.reset(game)
        while not episode.over:
            action = bot.act(episode.observe(0))
            assert action == whole.act(episode.observe(0))
            if episode.observe(0)["card_here"] and rng.random() < 0.1:
                bot.insight(), whole.insight()
                beliefs = (each._brain.filter.beliefs for each in (bot, whole))
                np.testing.assert_allclose(*beliefs, rtol=1e-9)
            episode.step(action, game.say_card(rng.integers(5)) if rng.random() < talk else 0)
    assert not whole._brain.filter.progress["silent_turns"].any()


@pytest.mark.parametrize("meaning", range(5))
def test_a_lumped_belief_is_the_sum_of_the_whole_one(meaning):
    game, bot = make_game(), make_agent("dialog")
    episode = Episode(game, (0, 4, 15))
    bot.reset(game)
    bot._brain, bot._calls = bot._brain._replace(decisions=bot._brain.decisions * 0), None
    for turn in range(6):
        episode.step(bot.act(episode.observe(0)), game.say_card(meaning) if turn == 2 else 0)
    state = bot._brain.filter
    assert state.progress["is_lumped"].all()
    bot.insight()  # Takes the game in again, without lumping.
    whole = state.beliefs.reshape(16, -1)
    sums = np.c_[whole[:, :-1].sum(axis=1), whole[:, -1]]
    np.testing.assert_allclose(state.lumped.reshape(16, 2), sums, rtol=1e-9)


def test_only_a_later_vector_of_the_same_action_displaces_one():
    vectors = np.array([[0, 0], [1, 0], [0, 3], [0, 0], [2, 2], [1, 1]])
    kept, actions = undominated(vectors, np.array([7, 7, 7, 8, 7, 7]))
    assert kept.tolist() == vectors[2:].tolist()
    assert actions.tolist() == [7, 8, 7, 7]


def test_every_game_is_won_on_a_board_in_parts():
    assert simulate(games="all", board="2b", regions=8).won.all()
    game = make_game(board="2b", regions=8)
    states = sum(n * (n + 1) * (n * n + 1) - n for n in np.bincount(game.parts))
    assert DialogBot().model(game).n_states == 2 + states


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("dialogue", "unknown agent 'dialogue'; choose from listener, dialog"),
        ("dialog@cost=1", "unknown option 'cost'; choose from noise"),
        ("dialog@noise=2", "noise must be a number of 1e-09 or more and at most 1, not 2"),
        ("dialog@noise=low", "not 'low'"),
        ("dialog@noise", "as in dialog@option=value"),
        ("random@noise=1", "random has no options"),
        ("nowhere.py:Agent", "nowhere.py: cannot be read"),
        ("no.such:Agent", "no module 'no.such'"),
        ("llm:m", "not a module; options follow an @, as in llm@model=m$"),
        ("LLM:llama3:8b", "as in llm@model=llama3:8b$"),
        ("llm:api_key=secret", "may hold no key"),
        ("dialog:noise=0.1", "not a module; options follow an @, as in dialog@noise=0.1$"),
        ("random:Agent", "random has no 'Agent'.*as in random@option=value$"),
        ("json:Agent", "json has no 'Agent'"),
        ("json:JSONDecoder", "is not an agent"),
    ],
)
def test_a_bad_agent_name(name, cause):
    with pytest.raises(InputError, match=cause):
        make_agent(name)
