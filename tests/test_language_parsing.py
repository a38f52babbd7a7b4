"""Reading open talk. The lines in data/chat_lines.csv are model-written and model-labelled."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cardsbot
from cardsbot.corpus import export_games, fit_meanings, transcript_rows
from cardsbot.game import Episode, load_board, load_meanings, parse_board
from cardsbot.language import Places, parse, speak
from cardsbot.language.lexicon import PHRASES, WORDS

BOARD = load_board()
PLACES = Places(BOARD, load_meanings("acl2013", BOARD))


def read(text, asked="", cards=False):
    question = parse(asked, PLACES, cards=cards)[0] if asked else None
    said = parse(text, PLACES, asked=question, cards=cards)
    return " | ".join(speak(each, PLACES) for each in said)


def is_at(description, place):
    row, column = PLACES.centre(description)
    sides = {"top": row < 8, "bottom": row > 8, "left": column < 11, "right": column > 11}
    sides |= {"middle": abs(row - 8) < 3 and abs(column - 11) < 4, f"{row:g},{column:g}": True}
    return all(sides.get(word) for word in place.split())


def check_lines(path):
    with path.open(encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    right, misread = 0, []
    for line in lines:
        said = parse(line["text"], PLACES)
        if any(u.act == line["act"] and is_at(u.place or 0, line["place"]) for u in said):
            right += 1
        elif any(each.place is not None for each in said):
            misread.append(line["text"])
    assert not misread
    assert right >= 0.97 * sum(bool(line["act"]) for line in lines)


def test_lines_of_chat_are_read_and_none_is_misread():
    check_lines(Path(__file__).parent / "data" / "chat_lines.csv")


def test_the_shared_lines_are_read_and_none_is_misread(shared):
    check_lines(shared / "chat" / "lines.csv")


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        (
            "OK. I'll take the left. You take the right.",
            "yes | I'll take the left | can you take the right?",
        ),
        ("Not yet. Nothing on the left.", "I don't know | nothing on the left"),
        (
            "Found it! I'm top left",
            "found it! | I'm in the top left | it's in the top left",
        ),
        (
            "I checked the top and the left but not the bottom",
            "nothing at the top | nothing on the left",
        ),
        ("You take the right. I found nothing", "can you take the right? | I don't know"),
        ("I'm top left. I mean bottom left", "I'm in the bottom left"),
        ("nothing on the left, I mean the right", "nothing on the right"),
        ("left is empty. top too", "nothing on the left | nothing at the top"),
        ("it's on the left, my cat is on the keyboard", "it's on the left"),
        ("in the corridor on the far left, halfway down", "it's in a hallway in the middle left"),
        ("bottom right (row 12, col 18)", "it's at row 12, column 18"),
        # A claim takes the smallest description that covers it, and a denial the largest within.
        ("it's in row 3", "it's at the very top"),
        ("it's around row 3, column 5", "it's in the top left"),
        ("I've searched rows 1 to 5", "nothing at the very top"),
        ("nothing in row 3", ""),
        ("nothing in the small room on the left", ""),
        ("nothing in the corner", ""),
        ("it's at row 0, column 0", ""),
        ("left or right?", ""),
        ("I found the exit", ""),
        ("i just left", ""),
        ("left " * 300, ""),
    ],
)
def test_whole_texts_are_read(text, meant):
    assert read(text) == meant


@pytest.mark.parametrize(
    ("asked", "text", "meant"),
    [
        ("where are you?", "top left, you?", "I'm in the top left | where are you?"),
        ("where is it?", "right", "it's on the right"),
        ("", "here it is - right", "found it! | it's on the right"),
        ("where is it?", "got it, right", "found it! | it's on the right"),
        ("it's at the top", "got it, right", "yes"),
        ("I'll take the left", "right", "yes"),
        ("", "right", ""),
        ("where are you?", "not on the left", ""),
        ("you take the left", "not the left", "no"),
        ("it's at the top", "got it", "yes"),
        ("where is it?", "got it", "found it!"),
        ("is it at the top?", "no, the bottom", "no | it's at the bottom"),
        ("is it at the top?", "not there", "no"),
        ("I'm on the left", "where exactly?", "where are you?"),
        ("it's on the left", "where exactly?", "where is it?"),
    ],
)
def test_a_reply_is_read_by_what_it_answers(asked, text, meant):
    assert read(text, asked) == meant


@pytest.mark.parametrize(
    ("asked", "text", "meant"),
    [
        ("", "I have the 4H, 5H and KS", "I have 4H and 5H | I have KS"),
        ("", "I found 7H. It's top left", "found 7H! | 7H is in the top left"),
        ("", "need the 6 of hearts, what you got?", "I need 6H | what do you have?"),
        ("", "saw the A of clubs in the top left", "found AC! | AC is in the top left"),
        ("", "I no longer have 4H", "I don't have 4H"),
        ("", "I have no hearts", "I don't have any hearts"),
        ("", "forget hearts, let's do spades", "let's do spades"),
        ("", "I have 4h, no wait, 5h", "I have 5H"),
        ("where is 7H?", "top left", "7H is in the top left"),
        ("where is 7H?", "I have it", "I have 7H"),
        ("what do you have?", "nothing", "I have nothing"),
        *(
            ("", text, "")
            for text in (
                *("hearts are impossible", "anything but hearts", "give up on hearts", "I had 4H"),
                *("I got rid of 4H", "I used to have 4H", "I have everything but 4H"),
                *(
                    "hearts? that is impossible",
                    "no worries",
                    "this maze is impossible lol",
                    "I wish I had 4h",
                ),
            )
        ),
    ],
)
def test_talk_of_cards_is_read(asked, text, meant):
    assert read(text, asked, cards=True) == meant


def test_the_one_card_game_reads_no_other_card():
    assert read("the ace of spades is top left") == "it's in the top left"
    assert read("7H is top left") == ""


def test_every_phrase_of_the_lexicon_is_in_words_of_the_grammar():
    assert {word for meant in PHRASES.values() for word in meant} <= WORDS


TOKENS = st.sampled_from([*sorted(WORDS), *",.?*", "4H", "9", "0", "top", "left", "hearts"])


@given(st.text() | st.lists(TOKENS, max_size=12).map(" ".join), st.booleans())
def test_whatever_is_read_can_be_said_and_read_back(text, cards):
    for utterance in parse(text, PLACES, cards=cards):
        assert parse(speak(utterance, PLACES), PLACES, cards=cards) == (utterance,)


def test_the_command_prints_each_message_with_its_centre(cli, monkeypatch):
    typed = io.BytesIO(b"found it at row 1, column 4\nhmm\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(typed))
    output = cli("corpus", "parse", "--talk", "open", "-", "--json")[1]
    assert [json.loads(line)["messages"] for line in output.splitlines()] == [
        [
            {"act": "found", "place": None, "centre": None},
            {"act": "card_at", "place": "row 1, column 4", "centre": [1, 4]},
        ],
        [],
    ]
    output = cli("corpus", "parse", "--talk", "open", "--task", "six", "need 7h", "--json")[1]
    assert json.loads(output)["messages"] == [
        {"act": "need", "place": None, "centre": None, "cards": ["7H"]}
    ]
    assert cli("corpus", "parse", "--talk", "loud", "hi")[0] == 2


def test_a_fit_counts_open_talk_at_the_speakers_square_or_the_cards(tmp_path):
    game = cardsbot.make_game("squares", parse_board("....."), talk="open")
    episode = Episode(game, (0, 1, 4))
    episode.step("I'm on the left. It's on the right. Nothing in the middle.", 0)
    episode.step("where is it?", 0)
    episode.step(0, "far right")
    episode.step("where are you? I'll take the right", 0)
    episode.step(0, "left")
    export_games([transcript_rows(episode.record())], tmp_path)
    fit = fit_meanings(tmp_path, ["left", "right", "middle"], rounds=0, min_tokens=1)
    assert fit.phrases == 4
    assert np.allclose([*fit.meanings.values()], [[0.5, 0.5, 0, 0, 0], [0, 0, 0, 0, 1]])
