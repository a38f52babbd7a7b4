import copy
import pickle

import numpy as np
import pytest

from cardsbot import InputError, make_game
from cardsbot.agents.match import Match, seat_pair
from cardsbot.game import Episode, deals, load_board, load_meanings, parse_board
from cardsbot.tasks.six import CARDS, RUNS

LOW, HIGH = ["4H", "5H", "6H"], ["7H", "8H", "9H"]


def six(text, **options):
    return make_game("six", parse_board(text), **options)


def lay(game, starts, rest, **places):
    """A game with the named cards, such as `c4H`, in their places and all the rest in one."""
    return Episode(game, [*starts, *(places.get(f"c{card}", rest) for card in CARDS)])


def at(place, cards):
    return {f"c{card}": place for card in cards}


def gather(episode, first, second):
    game = episode.game
    return [episode.step(*map(game.pick_up, pair)) for pair in zip(first, second, strict=True)]


def test_two_hands_that_make_a_run_win_and_only_steps_count():
    game = six("....")
    episode = lay(game, (0, 2), 3, **at(1, LOW), **at(2, HIGH))
    assert episode.step(game.move("right"), game.propose_suit("hearts")) == -1
    assert game.read(episode.observe(0)["heard"]).cards == tuple(range(26, 39))
    assert episode.step(game.move("up"), game.stay()) == 0
    assert gather(episode, LOW, HIGH) == [0, 0, 100]
    assert episode.won
    assert episode.record().outcome.tolist() == [1, 1, 1, 5, 99]


@pytest.mark.parametrize(
    ("cards", "wins"),
    [
        ("AS 3S 5S 2S 4S 6S", True),
        ("8C 9C 10C JC QC KC", True),
        ("9S 10S JS QS KS AS", False),
        ("JC QC KC AD 2D 3D", False),
        ("2H 3H 4H 5H 6H 8H", False),
    ],
)
def test_the_ace_is_low_and_a_run_keeps_to_one_suit(cards, wins):
    episode = lay(six(".."), (0, 0), 0)
    gather(episode, cards.split()[:3], cards.split()[3:])
    assert episode.won == wins


def test_a_hand_holds_three_and_seat_0_gets_a_card_that_both_reach_for():
    game = six("..")
    episode = lay(game, (0, 0), 0)
    gather(episode, [*LOW, "KS"], [*LOW, "KS"])
    assert [game.card_names(episode.observe(seat)["hand"]) for seat in (0, 1)] == [LOW, ["KS"]]
    episode.step(game.drop("4H"), game.pick_up("4H"))  # It was not yet on the floor.
    episode.step(game.move("right"), game.drop("5H"))
    episode.step(game.drop("5H"), game.stay())
    assert game.card_names(episode.observe(0)["here"]) == ["5H"]
    assert "4H" in game.card_names(episode.observe(1)["here"])


def test_a_player_sees_that_cards_lie_in_sight_but_not_which():
    game = six(".......\n.#.....")
    episode = lay(game, (0, 6), 4, c2C=3, c3C=8, c4C=9)
    assert game.piles(episode.observe(0)) == [3, 8]
    assert not episode.observe(0)["here"].any()
    assert game.offsets[np.flatnonzero(episode.observe(0)["in_sight"])].tolist() == [[0, 3], [1, 2]]
    near = six(".......", sight=1)
    assert near.piles(lay(near, (2, 6), 4, c2C=1).observe(0)) == [1]


def test_each_has_its_own_moves_and_the_turns_are_three_times_as_many():
    game = six("....", max_moves=2)
    episode = lay(game, (0, 3), 0)
    rewards = [episode.step(game.move("right"), game.stay()) for _ in range(3)]
    assert (episode.observe(0)["place"], episode.observe(1)["moves_left"]) == (2, 2)
    assert not episode.action_mask(0)[game.move("left")]
    rewards += [episode.step(0, 0) for _ in range(3)]
    assert episode.endings() == (False, True)
    assert sum(rewards) == -4


def test_nothing_that_an_agent_is_given_shows_an_invisible_wall():
    walled = make_game("six")
    plain = make_game("six", parse_board(str(load_board()).replace("b", " ")))
    assert pickle.dumps(walled.public) == pickle.dumps(plain)
    assert (walled.board, walled.n_places) == (plain.board, 234)
    assert walled.fingerprint == plain.fingerprint
    assert walled.dealers_board() == load_board()
    game = six(".b.")
    episode = lay(game, (0, 2), 0)
    assert episode.action_mask(0)[game.move("right")]
    assert episode.step(game.move("right"), 0) == 0
    assert episode.observe(0)["place"] == 0


def test_meanings_fitted_to_the_true_board_leave_no_hole_at_its_walls():
    fitted = load_meanings("acl2013", load_board())
    game = make_game("six", meanings=dict(zip(fitted.names, fitted.probabilities, strict=True)))
    assert game.meanings.any(axis=0).all()
    assert game.meanings == pytest.approx(make_game("six").meanings, abs=0.01)


@pytest.mark.parametrize(
    ("starts", "left", "possible"),
    [
        ((0, 0), LOW + HIGH, True),
        ((0, 0), LOW, False),
        ((0, 2), LOW, True),
        ((0, 2), [*LOW, "7H"], False),
    ],
)
def test_declaring_wins_just_when_no_run_can_be_gathered(starts, left, possible):
    game = six(".b.b.")
    episode = lay(game, starts, 4, **at(2, HIGH) | at(0, left))
    episode.step(game.declare(), game.stay())
    assert episode.observe(1)["partner_declared"]
    episode.step(game.withdraw(), game.declare())
    assert not episode.over
    episode.step(game.declare(), game.stay())
    assert (*episode.endings(), episode.won) == (True, False, not possible)


def test_deals_use_every_open_square_and_no_wall():
    game = make_game("six", "2b")
    table = deals.random_deals(game, deals.seed_keys(1), 3000)[:, :54]
    open_places = game.board.square_at[tuple(load_board("2b").squares.T)]
    assert np.unique(table[:, :2]).tolist() == np.unique(table).tolist() == open_places.tolist()


def test_a_mask_marks_just_the_actions_that_change_something():
    game = six("..\n.#", max_moves=12)
    match = Match(game, [None, None])
    match.deal(1)
    rng, episode = np.random.default_rng(1), match.episode
    while not episode.over:
        mask = game.action_mask(episode.observe(0))
        assert (mask == episode.action_mask(0)).all()
        for action in rng.choice(np.arange(1, game.withdraw() + 1), 20):
            trial = copy.deepcopy(episode)
            trial.step(action, 0)
            changed = np.flatnonzero(trial.state[0] != episode.state[0]).tolist() != [3]
            assert changed == mask[action]
        episode.step(rng.choice(np.flatnonzero(mask[: game.withdraw() + 1])), 0)


def test_every_action_has_a_helper_and_a_name_of_its_own():
    game = make_game("six")
    assert len({game.action_name(action) for action in range(game.n_actions)}) == game.n_actions
    assert {
        game.action_name(action)
        for action in (
            game.say_have("5h", "4H"),
            game.say_have(),
            game.say_card("7H", "top left"),
            game.say_self("middle"),
            game.propose_run("8S"),
            game.propose_suit("Hearts"),
            game.ask_card("10C"),
            game.drop(RUNS[0][0]),
        )
    } == {
        *("I have 4H and 5H", "I have nothing", "7H is at top left", "I am at middle"),
        *("let's do 8S to KS", "let's do hearts", "where is 10C?", "drop AC"),
    }


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda game: game.pick_up("1H"), "unknown card '1H'"),
        (lambda game: game.propose_run("9H"), "no run begins with 9H"),
        (lambda game: game.say_have("4H", "5S"), "three cards of one run"),
        (lambda game: game.check_deal([0, 0, 0]), "a deal is 54 places"),
        (lambda game: game.check_deal([0] * 53 + [1]), "KS, 1, is an invisible wall"),
        (lambda game: make_game("six", sight=-1), "the sight must be"),
        (lambda game: make_game("squares", sight=2), "no option sight"),
    ],
)
def test_bad_input_is_named(call, error):
    with pytest.raises(InputError, match=error):
        call(six(".b."))


def test_a_game_between_random_players_can_be_replayed():
    game = make_game("six", max_moves=50)
    match = Match(game, seat_pair(game, ("random", "random")))
    match.deal(3)
    match.finish()
    assert (match.episode.record().states[-1, :2] == match.episode.state[:2]).all()
    assert len(match.episode.actions) == 150
