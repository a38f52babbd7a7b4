"""ListenerBot and DialogBot in open talk about one card."""

import copy

import numpy as np
import pytest

from cardsbot import make_agent, make_game, play
from cardsbot.game import Episode, parse_board

ROOM = parse_board("\n".join([".........."] * 8))
GAMES = {
    "squares": make_game("squares", ROOM, talk="open"),
    "regions": make_game("regions", regions=6, talk="open"),
}


def replies(game, name, deal, texts):
    """Say each text to a bot from seat 1, and return the bot and its action after each."""
    bot, episode, actions = make_agent(name), Episode(game, deal), []
    bot.reset(game, 0)
    for text in [*texts, ""]:
        actions.append(bot.act(episode.observe(0)))
        episode.step(actions[-1], text)
    return bot, actions[1:]


@pytest.mark.parametrize("name", ["listener", "dialog"])
@pytest.mark.parametrize(
    ("text", "place", "least", "most"),
    [
        ("nothing on the left", "left", 0, 0.02),
        ("it's in the top right corner", "top right corner", 0.4, 1),
        ("it's at row 6, column 7", "row 6, column 7", 0.95, 1),
    ],
)
def test_finer_descriptions_and_denials_are_understood(name, text, place, least, most):
    game = GAMES["squares"]
    bot, _ = replies(game, name, (45, 0, 79), [text])
    assert least <= bot.insight().belief @ game.description_truths[game.places.find(place)] <= most


def test_dialog_takes_a_finder_to_be_at_the_card():
    game = GAMES["squares"]
    bot, _ = replies(game, "dialog", (45, 0, 9), ["found it! I'm in the top right corner"])
    assert bot.insight().belief @ game.description_truths[game.places.find("top right")] > 0.8


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_dialog_answers_truly(game):
    last = game.n_places - 1
    _, [where] = replies(game, "dialog", (0, 1, last), ["where is it?"])
    assert game.said(where).act == "dont_know"
    questions = ["where is it?", "where are you?", "is it on the left?", "is it on the right?"]
    _, answers = replies(game, "dialog", (last, 0, last), ["", *questions])
    card, own, left, right = map(game.said, answers[1:])
    assert (card.act, own.act) == ("card_at", "self_at")
    assert game.description_truths[[card.meaning, own.meaning], last].all()
    for answer, side in ((left, "left"), (right, "right")):
        true = game.description_truths[game.places.find(side), last]
        assert answer.act == ("yes" if true else "no")


def test_dialog_declines_a_plan():
    _, [answer] = replies(GAMES["squares"], "dialog", (0, 1, 79), ["can you check the bottom?"])
    assert GAMES["squares"].said(answer).act == "no"


def test_two_questions_get_two_answers():
    game = GAMES["squares"]
    _, [text] = replies(game, "dialog", (0, 1, 79), ["where are you? where is it?"])
    assert [message.act for message in game.parse(text)] == ["self_at", "dont_know"]


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_endless_questions_do_not_stop_the_search(game):
    bot, episode, answered = make_agent("dialog"), Episode(game, (0, 1, game.n_places - 1)), []
    bot.reset(game, 0)
    while not (seen := episode.observe(0))["card_here"] and not episode.over:
        action = copy.deepcopy(bot).act(seen)
        assert bot.act(seen) == action
        answered.append(action > game.n_moves)
        episode.step(action, "where are you?")
    assert answered[1::2] == [True] * len(answered[1::2])
    assert len(set(answered[::2])) == 1
    assert seen["card_here"] or game.has_regions


def test_on_regions_the_games_are_those_of_fixed_talk():
    games = make_game("regions", regions=6), GAMES["regions"]
    for deal in np.random.default_rng(0).integers(6, size=(20, 3)):
        fixed, free = (play(game, ("dialog", "listener"), deal).actions for game in games)
        assert fixed == free


def test_on_squares_dialog_uses_finer_descriptions_truly():
    game, said = GAMES["squares"], []
    for deal in np.random.default_rng(0).integers(game.n_places, size=(30, 3)):
        record = play(game, ("dialog", "listener"), deal)
        meanings = [m.meaning for own, _ in record.actions if (m := game.said(own))]
        assert game.description_truths[meanings, deal[2]].all()
        assert len(set(meanings)) == len(meanings) <= 4
        said += meanings
    assert len(game.messages) <= max(said) < game.places.n_worded
