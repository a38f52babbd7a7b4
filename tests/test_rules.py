import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from cardsbot import InputError, make_game
from cardsbot.game import Episode, deals, parse_board

NOOK = parse_board("..\n.#")
SMALL = {task: make_game(task, NOOK, max_moves=12) for task in ("regions", "squares")}


def by_the_book(game, deal, turns):
    """The rules again, from the squares' coordinates. Yields both observations and the reward."""
    cells = [tuple(cell) for cell in game.coordinates.tolist()]
    *places, card = deal
    found = [game.task == "squares" and place == card for place in places]
    k = 4 if game.task == "squares" else len(cells)
    for turn, actions in enumerate(turns, 1):
        for seat, action in enumerate(actions):
            row, col = cells[places[seat]]
            around = [(row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)]
            if 1 <= action <= k:
                goal = around[action - 1] if game.task == "squares" else cells[action - 1]
                if goal in around and goal in cells:
                    places[seat] = cells.index(goal)
            found[seat] |= places[seat] == card and (action == 0 or game.task == "squares")
        here = [int(found[seat] and places[seat] == card) for seat in (0, 1)]
        seen = [
            {
                "place": places[s],
                "card_here": here[s],
                "heard": max(actions[1 - s] - k, 0),
                "turn": turn,
            }
            for s in (0, 1)
        ]
        yield seen, 100 if all(here) else -1
        if all(here):
            return


@given(st.sampled_from(list(SMALL)), st.tuples(*[st.integers(0, 2)] * 3), st.data())
def test_episodes_follow_the_rules(task, deal, data):
    game = SMALL[task]
    action = st.integers(0, game.n_moves) | st.integers(0, game.n_actions - 1)
    turns = data.draw(st.lists(st.tuples(action, action), min_size=12, max_size=12))
    episode = Episode(game, deal)
    for actions, (seen, reward) in zip(turns, by_the_book(game, deal, turns), strict=False):
        assert not episode.over
        assert episode.step(*actions) == reward
        assert [episode.observe(0), episode.observe(1)] == seen
    assert episode.over
    assert episode.won == (reward == 100)


def test_starting_on_the_card():
    squares, regions = (Episode(SMALL[task], (1, 1, 1)) for task in ("squares", "regions"))
    assert (squares.observe(0)["card_here"], regions.observe(0)["card_here"]) == (1, 0)
    assert not squares.over
    assert (squares.step(0, 0), squares.moves) == (100, 1)


def test_a_win_on_the_last_turn_is_a_win():
    episode = Episode(make_game(max_moves=2), (0, 1, 1))
    episode.step(2, 0)
    episode.step(0, 0)
    assert episode.won
    with pytest.raises(RuntimeError, match="over"):
        episode.step(0, 0)


def test_defaults_and_action_helpers():
    regions, squares = make_game("regions"), make_game("squares")
    assert (regions.max_moves, regions.n_actions) == (50, 27)
    assert (squares.max_moves, squares.n_actions) == (693, 23)
    assert [regions.move(15), regions.say_card("top"), regions.say_self("middle")] == [16, 17, 26]
    assert [squares.move("up"), squares.move("right"), squares.say_card("top left")] == [1, 4, 10]
    assert (regions.read(0), regions.read(5), regions.read(6)) == (None, ("card", 4), ("self", 0))
    names = [regions.action_name(action) for action in (0, 3, 18, 22)]
    assert names == ["search", "travel to 2", "the card is at bottom", "I am at top"]
    assert [regions.toward(3, 0), regions.toward(3, 3)] == [regions.move(5), regions.search()]
    assert np.flatnonzero(regions.action_mask(3)).tolist() == [0, 6, *range(17, 27)]


@pytest.mark.parametrize("action", [-1, 27, 1.0, "search", None, True, np.array([1])])
def test_an_illegal_action_changes_nothing(action):
    episode = Episode(make_game(), (0, 0, 3))
    with pytest.raises(InputError, match="an action must be a whole number from 0 to 26"):
        episode.step(2, action)
    assert episode.observe(0) == {"place": 0, "card_here": 0, "heard": 0, "turn": 0}


def test_a_game_is_read_only_even_after_pickling():
    for game in (make_game(), pickle.loads(pickle.dumps(make_game()))):
        arrays = [game.meanings, game.next_place, game.distances, game.adjacency, game.coordinates]
        for array in [*arrays, game.rules.by_part, game.rules.part_span]:
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0
        with pytest.raises(AttributeError):
            game.max_moves = 3


def test_deals_are_uniform_within_the_cards_part():
    game, keys = make_game("squares", parse_board(".#..#...")), deals.seed_keys(5)
    every = deals.all_deals(game, keys)[:, :3]
    drawn, counts = np.unique(
        deals.random_deals(game, keys, 50_000)[:, :3], axis=0, return_counts=True
    )
    assert len(every) == 1 + 8 + 27
    assert drawn.tolist() == every.tolist()
    chances = deals.deal_chances(game, every[:, 2])
    assert chances[[0, 1, -1]] == pytest.approx([1 / 6, 1 / 24, 1 / 54])
    assert chisquare(counts, chances * 50_000).pvalue > 0.001
    with pytest.raises(InputError, match="no path joins"):
        Episode(game, (0, 1, 1))
