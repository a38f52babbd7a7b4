import csv
import io
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cardsbot.base.errors import InputError
from cardsbot.corpus import parse, sentence
from cardsbot.corpus.english import describe
from cardsbot.game.meanings import VOCABULARIES
from cardsbot.language.formulas import TAGS, Formula

FIVE, NINE = VOCABULARIES["naacl2013"], VOCABULARIES["acl2013"]
ROOMS = (*NINE, "c_room", "hall", "precise top right", "middle(top right)", "bottom entrance")

CARD = {
    "top left": [
        "its in the upper-left corner",
        "TOP LEFT!!!",
        "topleft",
        "top left here",
        "north-west",
        "NW corner",
        "up and to the left",
        "top row, on the left",
        "I checked the top left and found it",
        "I'm on the card, top left",
        "I'm pretty sure it's top left",
        "maybe top left?",
        *("tpo lfet", "tp left", "top l", "TL corner", "N.W.", "left and up"),
        "up in the left corner",
        "I found it. I'm in the top left",
        "i'm in the top left and i found the card",
        "im betting on the top left",
        "it's going to be top left",
        "it\u2019s in the top left, right?",
    ],
    "top right": [
        "not on the left, it's top rihgt",
        "not on the left it's top right",
        "I left it in the top right",
        "I'm on the left and the card is top right",
        "top right in the corner",
        "on the right at the top",
        "northeast",
    ],
    "bottom left": [
        "top right, no wait, bottom left",
        "it's top right. sorry, I meant bottom left",
        "lower lefthand corner",
        "nothing at the top, try the botom left",
    ],
    "bottom right": [
        *("bottome right", "come to the south east", "no, it's bottom right", "bot right corner"),
        *("I'm top left, ace is bottom right", "right side, way down", "it's low on the right"),
        "im bottom right, it's here",
        "you need to go to the bottom right",
    ],
    "right": [
        "try the far right",
        "right",
        "not left, it's right",
        "right of center",
        "not the left but the right",
        "I thought it was left but it's on the right",
        "far right, 7 blocks up from the bottom",
    ],
    "left": [
        "all right, it's on the left",
        "right, it's on the left",
        "left not right",
        "it's on the left rather than the right",
        "middle left",
        "not sure but maybe the left",
        "I don't know, maybe left",
        "you're right it is on the left",
        *("go left", "i went left and found the card", "you might want to try the left"),
        *("half way down the left side", "it's three squares left from the middle"),
        "let's try the furthest left",
        "the one on the left that is not by a wall",
        "the left side of the board",
    ],
    "top": [
        "only the top is left",
        "all the way up",
        "it's at the top, isn't it?",
        "right at the top",
        "not far from the top",
        "up top",
        "the middle of the top row",
    ],
    "bottom": [
        "it isn't at the top, it's at the bottom",
        "only 3 moves left, try the bottom",
        "top... no bottom",
    ],
    "middle": [
        "right in the middle",
        "in the middleish",
        "dead centre",
        "it's right about the middle",
        "the lower right corner of the center of the board",
        "just to the left of the C room in the middle",
    ],
}
SELF = {
    "bottom": [
        "I'm at the bottom",
        "im at the bottom right now",
        "I was at the top, now I'm south",
    ],
    "right": ["I'm on the right now", "I am on the right, you take the left"],
    "left": ["I'm searching the left", "i'm on the left, it's not here", "I;m on the left side"],
    "top": [
        *("i spawned at the top", "just got to the top", "come to me, at the top"),
        *("I'm at the top and heading to the bottom", "got it, thanks. i'm at the top"),
        *("I found it earlier. I am at the top", "found it, but now I'm at the top"),
    ],
    "top right": ["Okay good I'm upper right", "i'm at the very very top right"],
    "bottom right": ["Im near bottom right corner now. You?"],
    "middle": [
        "I'm in the middle and there's nothing here",
        "i moved to the middle",
        "I'm dead center",
        "I'm not at the top, I'm in the middle",
        "I'm not top but middle",
    ],
}
UNREAD = {
    "names no place": [
        *("", "  ", "hello", "all right", "alright then", "right now", "I left it", "none left"),
        *("that's right", "you're right", "be right back", "it's right here", "what's left?"),
        *("only two moves left", "is that the right one?", "I might", "a light one", "stop"),
        *("lift it", "at least", "I went", "the power is slower", "pick it up", "I'm on top of it"),
        *("left of the blue chair", "in the middle of something", "right?", "I found it", "\0"),
        *("yes, right", "right, got it", "you may be right", "nobody left", "how many are left"),
        *("to your right", "right, where are you?", "it feels right", "that is not right"),
        *("no time left", "yeah right", "off the top of my head", "I'm right behind you"),
        *("one card left", "move 3 to the left", "one square to the right", "top job!"),
        *("there's a wall on the left", "the left is blocked", "lower the volume"),
    ],
    "where it is not": [
        *("not on the left", "it isn't at the top", "its not top left", "nothing on the left"),
        *("I don't think it's on the left", "neither top nor bottom", "the left is empty"),
        *("anywhere but the top", "no card at the bottom", "top left? no", "don't go left"),
        *("not top, left or right", "I'm not in the middle", "left side, nothing there"),
        *("nothing up the right wall, already tried there", "far from the top", "I left the top"),
        *("it can't be in the top left", "it's definitely not on the left", "never the top"),
        *("I do not see it on the left", "it's not in the top left corner", "no luck at the top"),
        *("top right?? no way", "it's top left. actually no", "top left, never mind"),
        *("stay out of the middle", "it's hardly on the left", "so much for the top"),
        "left - checked, right - not yet",
    ],
    "have been": [
        "I already checked the top",
        "searched the left, the right and the top",
        "left side done",
        "i did the top already",
        "i explored the whole bottom",
        "it was top left last game",
    ],
    "asks": [
        "anything on the left?",
        "is the card at the top",
        "is there a card on the left?",
        "is it on the left?",
        "are you at the top",
        "where in the middle exactly",
        *("what do you mean by top", "how do i get to the top", "where are you? top left?"),
        *("have you found it on the left?", "do you see it at the top", "you mean the top?"),
        *("let me know when you reach the bottom", "if the top is next, try the left"),
    ],
    "plan": [
        "I'll take the left",
        "I'm heading to the top",
        "let me try the left",
        *("ill take the top", "omw to the top", "will check the left", "im walking to the left"),
        *("we still need to check the bottom", "leave the top to me", "wait for me at the top"),
    ],
    "partner": [
        "you're on the left",
        "you take the top",
        "u at the top?",
        "my partner is at the top",
        "you go left",
        "you told me top left",
        "top left you say?",
        "i see you on the left",
    ],
    "more than one": [
        "top or bottom",
        "left and right",
        "either the top or the left",
        "between left and right",
    ],
    "characters long": ["left " * 300],
}


def cases(table):
    return [(text, key) for key, texts in table.items() for text in texts]


@pytest.mark.parametrize(("about", "table"), [("card", CARD), ("self", SELF)])
def test_phrases_are_read(about, table):
    found = {text: parse(text) for text, _ in cases(table)}
    assert found == {text: (about, meaning, "") for text, meaning in cases(table)}


def test_other_text_gets_a_hint_that_says_why():
    assert not {text: parse(text) for text, _ in cases(UNREAD) if parse(text).meaning}
    for reason, texts in UNREAD.items():
        assert reason in parse(texts[0]).hint


@pytest.mark.parametrize(
    ("text", "messages", "meaning"),
    [
        ("upper left corner", FIVE, "top"),
        ("left side, at the top", FIVE, "left"),
        ("top", ("top left", "top right"), None),
        ("top left", ("top left corner", "top"), "top left corner"),
        ("top left", ("top left corner", "top left"), "top left"),
        ("in the c-shaped room in the middle", ROOMS, "c_room"),
        ("top of the C room", ROOMS, "c_room"),
        ("the long corridor", ROOMS, "hall"),
        ("the long corridor", NINE, None),
        ("the very top right", ROOMS, "precise top right"),
        ("top right of the middle room", ROOMS, "middle(top right)"),
        ("the opening at the bottom", ROOMS, "bottom entrance"),
        ("up at the top", ("north", "south"), "north"),
        ("try the kicthen", ("Kitchen", "north wing"), "Kitchen"),
        ("not the kitchen, the northern wing", ("kitchen", "north wing"), "north wing"),
        ("not in the kitchen", ("kitchen", "garden"), None),
        ("the kitchen and the garden", ("kitchen", "garden"), None),
        ("it's in room 2", ("room 1", "room 2"), "room 2"),
    ],
)
def test_any_vocabulary_gives_its_most_exact_true_message(text, messages, meaning):
    assert parse(text, messages).meaning == meaning


def test_sentences_are_plain_english_and_mean_their_formula():
    assert sentence("card", "left") == "it's on the left side"
    assert sentence("self", "approx c_room") == "I'm near the C room"
    for name in ROOMS:
        for about in ("card", "self"):
            said = describe(sentence(about, name))
            assert (said.role, said.formula.name) == (about, name)


def test_sentences_of_all_pairs_of_tags_are_read_back():
    names = [Formula("board", frozenset(two)).name for two in itertools.combinations(TAGS, 2)]
    for name in names:
        assert parse(sentence("self", name), names)[:2] == ("self", name)


@settings(max_examples=25)
@given(
    st.lists(st.text("abnot =@(\u00e9", min_size=1).map(lambda x: " ".join(x.split())), min_size=1)
)
def test_sentences_of_any_names_are_read_back(names):
    names = [*filter(None, names), "not", "hallway", "hall"]
    for about, name in itertools.product(("card", "self"), names):
        assert parse(sentence(about, name), names)[:2] == (about, name)


WORDS = "top left right of the not , ? or i am it is c room middle corner very 3 from"


@given(st.text() | st.lists(st.sampled_from(WORDS.split())).map(" ".join))
def test_any_text_gives_a_message_or_a_hint(text):
    about, meaning, hint = parse(text, ROOMS)
    assert (about in ("card", "self") and meaning in ROOMS) != bool(hint)


@pytest.mark.parametrize(("text", "messages"), [(None, NINE), ("top", "acl2013"), ("top", [])])
def test_bad_arguments_are_refused(text, messages):
    with pytest.raises(InputError):
        parse(text, messages)


def test_the_command_prints_one_object_a_line(cli, monkeypatch):
    typed = io.BytesIO(b"\xef\xbb\xbftop left\r\n\n\xff\nI'm at the bottom")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(typed))
    status, output, _ = cli("corpus", "parse", "-", "--json", "--meanings", "naacl2013")
    assert status == 0
    assert [*map(json.loads, output.splitlines())] == [
        {"about": about, "meaning": meaning}
        for about, meaning in [("card", "top"), (None, None), (None, None), ("self", "bottom")]
    ]
    assert "where it is not" in cli("corpus", "parse", "not left")[1]


def test_real_peoples_phrases_are_read_and_agree_with_the_truth(shared):
    with (shared / "spatial_phrases" / "onecommon_phrases.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["relational_cue"] == "0"]
    rows, agreed = [row for row in rows if row["frame_cue"] == "1" or row["turn"] == "0"], []
    for row in rows:
        x, y = float(row["x"]), float(row["y"])
        true = {"top": y < 0, "bottom": y > 0, "left": x < 0, "right": x > 0}
        true["middle"] = x * x + y * y < 0.25
        if meaning := parse(row["text"]).meaning:
            agreed.append(all(true[word] for word in meaning.split()))
    assert len(agreed) >= 0.9 * len(rows) > 0
    assert sum(agreed) >= 0.95 * len(agreed)
