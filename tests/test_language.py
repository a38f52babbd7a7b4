"""Descriptions of places, and speaking."""

import numpy as np
import pytest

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
