import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from cardsbot import InputError, make_game
from cardsbot.game import load_board, parse_board

ROOM = "-----\n-  b-\n-   -\n-- --\n"


@pytest.mark.parametrize(
    ("name", "parts"),
    [("standard", [231]), ("2b", [24, 58, 142]), ("2c", [101, 125]), ("2d", [517])],
)
def test_built_in_boards_have_the_published_parts(name, parts):
    assert sorted(np.bincount(load_board(name).parts)) == parts


@pytest.mark.parametrize(
    "text",
    [
        ROOM.replace("\n", "\r\n"),
        ROOM.replace("\n", "\r"),
        ROOM.replace("\n", "\n\n"),
        ROOM.replace("-", "#").replace(" ", "."),
        ROOM.upper(),
        ROOM.rstrip(),
        "\ufeff" + ROOM,
        " \n" + ROOM + "  \n",
        ROOM.replace("\n", "  \n"),
        ROOM.replace("\n", " \n", 3),
        ROOM.replace("\n", " \t \n", 1),
        ROOM.replace(" ", ".").replace("\n", " \r\n"),
    ],
)
def test_a_board_as_people_save_it(write, text):
    assert load_board(write("room.txt", text)).rows == ("-----", "-  b-", "-   -", "-- --")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("---\n\n-x-\n---", r"line 3: stray 'x' at character 2; use - or #"),
        ("---\n-\t-\n---", r"line 2: stray '\\t'"),
        ("--\n- -\n---", "line 1: row 0 has 2 characters where others have 3"),
        ("---\n  \n- -", "line 2: row 1 has 2 characters"),
        ("---\n-b-\n---", "no open square"),
        ("", "no open square"),
        ("- - \n- - \n- - ", "line 1: every row ends with spaces outside a wall"),
        ("  ---\n  - -\n  ---", "line 1: every row begins with spaces outside a wall"),
        (("." * 100 + "\n") * 51, "5,100 open squares; the limit is 5,000"),
        ("-" * 200_000, "too large"),
        (ROOM.encode("utf-16"), "not UTF-8"),
    ],
    ids=range(11),
)
def test_a_bad_board_is_named_with_its_cause(write, content, cause):
    with pytest.raises(InputError, match=f"bad.txt.*{cause}"):
        load_board(write("bad.txt", content))


def test_squares_are_numbered_in_reading_order_and_the_edge_is_a_wall():
    game = make_game("squares", parse_board(ROOM))
    assert game.coordinates.tolist() == [[1, 1], [1, 2], [2, 1], [2, 2], [2, 3], [3, 2]]
    assert game.next_place[1].tolist() == [1, 1, 3, 0, 1]
    assert game.next_place[5].tolist() == [5, 3, 5, 5, 5]
    assert game.distances[0].tolist() == [0, 1, 1, 2, 3, 3]


def test_the_standard_regions_are_the_papers():
    game = make_game()
    sizes = [10, 16, 16, 25, 12, 6, 14, 20, 14, 11, 10, 10, 14, 14, 25, 14]
    assert np.bincount(game.place_of_square).tolist() == sizes
    assert np.flatnonzero(game.adjacency[9]).tolist() == [4, 6, 11, 12]
    assert np.flatnonzero(game.adjacency[3]).tolist() == [5]


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 9), st.integers(1, 9), st.integers(0, 5))
def test_clustered_regions_are_connected(seed, height, width, spare):
    is_open = np.random.default_rng(seed).random((height, width)) < 0.7
    is_open[0, 0] = True
    board = parse_board("\n".join("".join(row) for row in np.where(is_open, ".", "#")))
    count = min(ndimage.label(is_open)[1] + spare, is_open.sum())
    game = make_game("regions", board, regions=count)
    grid = np.where(is_open, game.place_of_square[board.square_at], -1)
    assert [ndimage.label(grid == region)[1] for region in range(count)] == [1] * count
    assert game.n_places == count


def test_each_part_needs_a_region():
    with pytest.raises(InputError, match="from 3 to 64, not 2"):
        make_game("regions", "2b", regions=2)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("---  \n-  \n--- ", ("---", "-  ", "---")),
        ("..- \n... ", ("  -", "   ")),
        ("--- \n-   \n--- ", ("--- ", "-   ", "--- ")),
        ("--  \n    \n--  ", ("--  ", "    ", "--  ")),
    ],
)
def test_spaces_at_the_end_are_squares_only_where_they_are_part_of_the_drawing(text, rows):
    assert parse_board(text).rows == rows
