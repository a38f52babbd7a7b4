"""Descriptions of places, and speaking."""

import hashlib

import numpy as np
import pytest

from cardsbot import make_game
from cardsbot.base.errors import InputError
from cardsbot.game import load_board, load_meanings, parse_board
from cardsbot.language import Places, Utterance, parse, speak

PLACED = ("card_at", "self_at", "card_not_at", "i_search", "you_search", "ask_if")
BARE = ("found", "ask_card", "ask_partner", "yes", "no", "dont_know")


def places_of(board="standard", meanings="acl2013"):
    board = load_board(board)
    return Places(board, load_meanings(meanings, board))


@pytest.mark.parametrize("board", ["standard", "2d", parse_board("....."), parse_board(".")])
def test_every_description_is_true_somewhere_and_read_back(board):
    places = places_of(board)
    assert places.truths.any(axis=1).all()
    assert np.allclose(places.meanings.sum(axis=1), 1)
    assert len(set(places.names)) == len(places) == places.n_worded + places.board.n_squares
    said = [Utterance(act, d) for act in PLACED for d in range(places.n_worded + 1)]
    for utterance in (*said, *map(Utterance, BARE)):
        assert parse(speak(utterance, places), places) == (utterance,)


def test_what_is_said_of_cards_is_read_back():
    places = places_of()
    said = [
        *(Utterance(act, 3, (card,)) for act in PLACED[:3:2] for card in range(52)),
        *(Utterance("ask_if", 5, (card,)) for card in range(52)),
        *(
            Utterance(act, None, (card,))
            for act in ("found", "ask_card", "have", "need", "lack")
            for card in range(52)
        ),
        *(Utterance(act, None, (0, 2, 5)) for act in ("have", "need", "lack")),
        Utterance("suit", None, tuple(range(13, 26))),
        Utterance("run", None, tuple(range(13, 19))),
        Utterance("have"),
        Utterance("ask_hand"),
    ]
    for utterance in said:
        assert parse(speak(utterance, places), places, cards=True) == (utterance,)


@pytest.mark.parametrize(
    ("name", "rows", "columns"),
    [
        ("top right", (1, 7), (12, 21)),
        ("left half", (1, 16), (1, 11)),
        ("far left", (1, 15), (1, 4)),
        ("top right corner", (1, 4), (17, 21)),
        ("middle of the top wall", (1, 1), (7, 15)),
        ("left of the top right", (1, 7), (12, 16)),
    ],
)
def test_truth_is_geometry(name, rows, columns):
    places = places_of()
    squares = places.board.squares[places.truths[places.find(name)]]
    assert tuple(zip(squares.min(axis=0), squares.max(axis=0), strict=True)) == (rows, columns)


def test_the_halves_cover_the_board_and_the_sides_leave_out_the_centre_line():
    places = places_of()
    left, right, left_half, right_half = (
        places.truths[places.find(name)] for name in ("left", "right", "left half", "right half")
    )
    assert (left_half | right_half).all()
    assert {*places.board.squares[~(left | right), 1]} == {11}


def test_landmarks_are_found_on_any_board():
    places = places_of(parse_board("---------\n-...-----\n-.......-\n-...-----\n---------"))

    def squares(name):
        return places.board.squares[places.truths[places.find(name)]].tolist()

    assert squares("room") == [[row, column] for row in (1, 2, 3) for column in (1, 2, 3)]
    assert squares("hallway") == [[2, 4], [2, 5], [2, 6], [2, 7]]
    assert squares("entrance") == [[2, 4]]
    assert squares("dead end") == [[2, 6], [2, 7]]
    with pytest.raises(InputError, match="unknown place 'dead end on the left'"):
        places.find("dead end on the left")


NAMES = ("kitchen", "north wing", "red room", "blue room", "room 2", "west", "top", "far left")
ODD_NAMES = ("not", "4h", 'say "no"', "it's here, no?", "c_room", "middle(top right)", "take")


@pytest.mark.parametrize("names", [NAMES, ODD_NAMES])
def test_a_users_own_names_are_spoken_and_read_back(names):
    board = parse_board("." * len(names))
    places = places_of(board, dict(zip(names, np.eye(len(names)), strict=True)))
    assert places.names[: len(names)] == names
    for utterance in (Utterance(act, d) for act in PLACED for d in range(len(places))):
        assert parse(speak(utterance, places), places) == (utterance,)


def test_a_users_own_names_are_plain_words_where_they_can_be():
    places = places_of(parse_board("." * 8), dict(zip(NAMES, np.eye(8), strict=True)))
    said = parse("not the kicthen, try the blue room", places)
    assert [speak(each, places) for each in said] == [
        "nothing in the kitchen",
        "can you take the blue room?",
    ]
    assert places.truths[0].tolist() == [True] + [False] * 7


@pytest.mark.parametrize("wrong", [("card_at",), ("yes", 1), ("shout",), ("self_at", 1, (3,))])
def test_what_has_no_sentence_is_refused(wrong):
    with pytest.raises(InputError, match="cannot be said"):
        speak(Utterance(*wrong), places_of())


@pytest.mark.parametrize(
    ("task", "digest"),
    [("regions", "f2b0187ed3eea956"), ("squares", "85913d0da939985f"), ("six", "3d42b4d142a826a0")],
)
def test_the_messages_keep_their_numbers(task, digest):
    # Stored games hold these numbers, so a change here needs a new results format.
    names = "\n".join(make_game(task, talk="open").action_names)
    assert hashlib.sha256(names.encode()).hexdigest()[:16] == digest
