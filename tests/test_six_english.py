import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cardsbot import make_game
from cardsbot.corpus.six_english import parse_six, six_sentence
from cardsbot.game import Episode, parse_board
from cardsbot.tasks.six import CARDS

GAME = make_game("six")


def read(text, *context):
    return " | ".join(map(GAME.action_name, parse_six(text, GAME, *context).actions))


READINGS = {
    "let's do hearts": (
        "let's do hearts",
        "Lets go for HEARTS!",
        "hearts?",
        "how about ♥",
        "ok let\u2019s do hearts",
        "no, hearts instead",
        "I'll start looking for high hearts",
        "let's switch from spades to hearts",
        "hearts instead of spades",
        "hearts not clubs",
        "why not hearts?",
    ),
    "let's do 4H to 9H": (
        "4-9 hearts",
        "let's do 4 through 9 of hearts",
        "hearts 4 to 9?",
        "we need 4h 5h 6h 7h 8h 9h",
        "let's start from the four of hearts",
        "9H-4H",
    ),
    "let's do AS to 6S": ("ace to six of spades", "a-6 spades", "let's do as to 6s"),
    "I have 4H and 5H": (
        "I have 4H and 5H",
        "i've got the 4 and 5 of hearts",
        "holding 5h, 4h",
        "I have a four of hearts and a five of hearts",
        "got 4♥ 5♥ as well",
        "have 4,5H",
        "my hand: 4h 5h",
        "right, I have 4h 5h",
        "i have 4h and 5h, you get the 6h",
        "i dropped 2c and picked up 4h and 5h",
    ),
    "I have 4H | I have KS": ("I have 4H and KS", "i got ks, 4h"),
    "I have 2H": ("I have the 2 hearts", "I have 2 of hearts"),
    "I have 4H | 5H is at top": (
        "I have 4H, 5H is at the top",
        "got 4h and the 5 of hearts is top",
    ),
    "I have 4H | where is 7H?": (
        "have 4h need 7h",
        "i have 4h and need 7h",
        "i have the 4h do you have the 7h",
    ),
    "where is 4H? | where is 7H? | where is 8H? | where is 9H?": ("we still need 4h 7h 8h 9h",),
    "I am at top left | I have 4H": ("im top left with 4h", "i'm at the top left and have 4h"),
    "I have QS and KS": ("Ks and Qs", "king of spades and queen of spades"),
    "I have 10C": ("picked up the ten of clubs", "I found 10c", "I have 10C but not the 2c"),
    "I have AD": ("ah, i have the ad", "I have A of diamonds"),
    "I have nothing": ("I have nothing", "I don't have any cards"),
    "7H is at top left": (
        "the 7 of hearts is top left",
        "7h top left corner",
        "I found the 7H. It's in the upper left",
        "found 7h, top left",
        "top left, 7h",
        "it is possible that 7h is top left",
        "I left 7H in the top left",
        "I dropped the seven of hearts in the northwest",
        "I have found 7H in the top left",
    ),
    "7H is at left | 8H is at left": ("7H and 8H are on the left side",),
    "7H is at top | 2S is at bottom right": (
        "7H is at the top and 2S is bottom right",
        "7h top, 2s bottom right",
    ),
    "I am at middle": ("I'm dead center", "middle", "im in the middle"),
    "I have 4H | I am at top left": ("I have 4H and I'm top left", "i have 4h im top left"),
    "where are you?": (
        "where are you?",
        "hello, where are you located?",
        "where r u",
        "are you at the top?",
    ),
    "I have 2C | where are you?": ("i found the 2c. where are you at",),
    "where is 7H?": (
        "where's the 7 of hearts",
        "do you have 7h?",
        "have you seen the 7H",
        "we need 7H",
        "7h?",
        "is the 7h at the top",
        "only 7h left",
        "I'm looking for 7h in the top left",
        "where did you see 7h",
    ),
    "ok": ("ok", "sounds good", "Yes!", "ok let's do that"),
    "ok | I have 4H": ("ok, I have 4H",),
    "no": ("no", "nope", "let's not do hearts", "not spades", "that won't work"),
    "declare it impossible": ("I think it's impossible", "it can't be done"),
    "withdraw the declaration": ("it's not impossible", "I think it is possible"),
    "": (
        "",
        "hi",
        "I don't have 4H",
        "7H is not top left",
        "it's top left",
        "I have some hearts",
        "hearts or spades",
        "let's do 4-8 hearts",
        "9 to ace of hearts",
        "start from 9H",
        "I have 2H 3H 4H 5H",
        "I dropped 7H",
        "as soon as I can",
        "no idea",
        *("hearts are impossible", "anything but hearts", "give up on hearts", "no worries"),
        *("I got rid of 4H", "I used to have 4H", "I have everything but 4H", "no worries at all"),
        *("nothing is impossible", "this maze is impossible lol", "maybe it's impossible"),
        "you take 7h 8h 9h",
        "I'll get the 7h",
        "swapped 4h for 5h",
        "I have two hearts",
        "any hearts?",
        "no hearts so far",
        "go to the top left",
        "good luck",
        "this might be impossible",
        "impossible to get to the top left",
        "q_q0 q_qq0",
        "is it impossible?",
        "x" * 2000,
    ),
}


@pytest.mark.parametrize("meant", READINGS)
def test_typed_english_is_read(meant):
    assert {text: read(text) for text in READINGS[meant]} == dict.fromkeys(READINGS[meant], meant)


def test_every_message_is_read_back_from_its_sentence():
    own = {"kitchen": [1, 0, 0], "ace of hearts, no?": [0, 1, 0], "top": [0, 0, 1]}
    for game in (GAME, make_game("six", parse_board("..."), own)):
        for action in range(game.withdraw() + 1, game.n_actions):
            assert parse_six(six_sentence(game, action), game) == ((action,), "")


def test_what_is_left_unsaid_comes_from_the_speakers_square_and_the_last_question():
    episode = Episode(GAME, [0, 0, *(0 if card in ("6S", "7S") else 5 for card in CARDS)])
    episode.step(GAME.pick_up("7S"), GAME.ask_card("2D"))
    seen = episode.observe(0)
    assert read("I found 6S and 7S", seen) == "I have 7S | 6S is at top left"
    assert read("bottom right", seen, seen["heard"]) == "2D is at bottom right"
    assert "where 2D is" in parse_six("I found 2D", GAME, seen).hint


WORDS = ["4H", "as", "10", "-", "of", "hearts", "to", "I have", "not", ",", "?", "top", '"', "qq9"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12), st.sampled_from(" ,"))
def test_any_text_gives_legal_actions_or_a_hint(words, gap):
    actions, hint = parse_six(gap.join(words), GAME)
    assert bool(actions) != bool(hint)
    assert np.isin(actions, range(GAME.declare(), GAME.n_actions)).all()


def test_a_long_list_that_names_no_card_is_given_up_on():
    assert not read("2 , " * 240) and not read("2" + " - ," * 240) and not read("2 " * 490 + "x")
