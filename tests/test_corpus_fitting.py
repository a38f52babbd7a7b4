import csv
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import cardsbot
from cardsbot.agents.match import play
from cardsbot.base.errors import InputError
from cardsbot.corpus import export_games, fit_meanings, parse, sentence, smooth
from cardsbot.corpus.fitting import held_out
from cardsbot.corpus.phrases import folds_of
from cardsbot.corpus.transcript_file import environment
from cardsbot.game import load_board, load_meanings, parse_board

STANDARD = load_board()
SMALL = parse_board("------\n-    -\n- -- -\n------")
PHRASES = [
    ("BOARD", "top;left", 1, 1),
    ("board", "Top.", 1, 2),
    ("BOARD", "right;top;corner", 1, 4),
    ("BOARD", "left", 2, 1),
    ("BOARD", "hall", 1, 3),
    ("middle", "top;right", 1, 3),
]


def table(phrases=PHRASES, board=SMALL, place=lambda row, col: (row, col)):
    text = io.StringIO()
    rows = [
        ("a, b", d, tags, *place(r, c), ";".join(board.rows) + ";") for d, tags, r, c in phrases
    ]
    csv.writer(text).writerows([("Text", "Domain", "Semantics", "X", "Y", "Map"), *rows])
    return text.getvalue()


def game_rows(board, said, cards=()):
    rows = [("Server", 0, "CREATE_ENVIRONMENT", environment(board, cards))]
    for time, (text, (row, col)) in enumerate(said):
        rows += [(f"Player {1 + time % 2}", time, "PLAYER_MOVE", f"{row},{col}")]
        rows += [(f"Player {1 + time % 2}", time, "CHAT_MESSAGE_PREFIX", text)]
    return rows


def raw(source, *formulas, **options):
    """Each formula's counts by square."""
    fit = fit_meanings(source, formulas, rounds=0, min_tokens=1, **options)
    return {
        e.formula: (fit.meanings[e.formula] * e.tokens).round(9).tolist() for e in fit.estimates
    }


def test_a_round_of_smoothing_by_hand_leaves_out_walls_of_both_kinds():
    assert smooth(np.array([6, 0, 0, 5]), parse_board("...b."), 1).tolist() == [4, 1.5, 0, 5]


def test_table_5_of_potts_2012(shared, write):
    printed = pd.read_csv(shared / "cards" / "potts2012_top_right_counts.csv")
    squares = STANDARD.square_at[printed.row, printed.col]
    counts = np.bincount(squares, printed["count"], STANDARD.n_squares)

    def matches():
        return (abs(smooth(counts, STANDARD)[squares] - printed.smoothed) <= 0.005 + 1e-9).sum()

    assert matches() == 65
    for unprinted in [(1, 14), (2, 13), (3, 13), (3, 14), (3, 14), (3, 15)]:
        counts[STANDARD.square_at[unprinted]] += 1
    assert matches() == 75
    tokens = [("BOARD", "top;right", *s) for s in STANDARD.squares.repeat(counts.astype(int), 0)]
    fit = fit_meanings(write("phrases.csv", table(tokens, STANDARD)))
    assert fit.estimates[-1][:3] == ("top right", 68, pytest.approx(5.60, abs=0.005))
    assert fit.meanings["top right"][squares] == pytest.approx(printed.probability, abs=0.0015)


def test_a_formula_counts_the_phrases_that_contain_it_or_match_it(write):
    source, asked = write("a.csv", table()), ("top", "Right & Top", "middle(top)", "HALL")
    assert raw(source, *asked) == {
        "top": [1, 1, 0, 1, 0, 0],
        "top right": [0, 0, 0, 1, 0, 0],
        "middle(top)": [0, 0, 1, 0, 0, 0],
        "hall": [0, 0, 1, 0, 0, 0],
    }
    assert raw(source, *asked, exact=True) == {
        "top": [0, 1, 0, 0, 0, 0],
        "hall": [0, 0, 1, 0, 0, 0],
    }


def test_rare_formulas_are_left_out_by_name_and_common_ones_offered(write):
    source = write("a.csv", table(PHRASES * 5))
    fit = fit_meanings(source, ["top", "left", "hall"])
    assert ([*fit.meanings], fit.left_out) == (["top", "left"], {"hall": 5})
    assert fit_meanings(source, min_tokens=5).others["middle(top right)"] == 5
    assert [*fit_meanings(source, ["all"]).meanings] == ["top", "left"]
    with pytest.raises(InputError, match=r"too few for hall \(5\); enough for left \(10\)"):
        fit_meanings(source, ["top", "hall"])


@pytest.mark.parametrize("row", "xy")
@pytest.mark.parametrize("origin", [0, 1])
def test_the_one_reading_of_x_and_y_that_fits_is_taken(write, row, origin):
    moved = table(place=lambda r, c: (r + origin, c + origin)[:: 1 if row == "x" else -1])
    assert raw(write("a.csv", moved), "top", "left") == raw(write("b.csv", table()), "top", "left")


def test_x_is_the_row_from_0_unless_another_reading_fits_better(write):
    several = write("a.csv", table([("", "top", 1, 1), ("", "left", 2, 1)]))
    assert raw(several, "top", "left")["left"] == [0, 0, 0, 0, 1, 0]
    assert raw(several, "top", "left", row="Y")["left"] == [0, 1, 0, 0, 0, 0]
    strays = [*PHRASES, ("", "top", 2, 2), ("", "top", -2, 1)]
    fit = fit_meanings(write("b.csv", table(strays)), min_tokens=1)
    assert (fit.phrases, fit.notes[0].endswith("X is the row, counting from 0")) == (6, True)
    assert "left out 2 said on no open square" in fit.notes[1]
    swapped = write("c.csv", table(strays, place=lambda row, col: (col, row)))
    with pytest.raises(InputError, match="readings: --row y --origin 0 misplaces 2, "):
        raw(swapped, "top", "left")
    assert fit_meanings(swapped, min_tokens=1, row="y").phrases == 6


def test_a_column_that_may_be_a_count_is_asked_about_and_the_columns_used_are_named(write):
    path = write("a.csv", "Said,Semantics,X,Y,Freq,Id\na,top,1,1,3,7\nb,left,2,1,2,8\n")
    with pytest.raises(InputError, match=r"line 1 lacks text\); name a column"):
        fit_meanings(path, min_tokens=1)
    with pytest.raises(InputError, match="line 1: is the column 'Freq' the count"):
        fit_meanings(path, min_tokens=1, columns={"text": "said"})
    counted, plain = (
        fit_meanings(path, min_tokens=1, columns={"text": "said", "count": count})
        for count in ("freq", "")
    )
    assert ([each.tokens for each in counted.estimates], plain.phrases) == ([3, 2], 2)
    assert "Said as text, Semantics, X, Y, Freq as count, and not Id;" in counted.notes[0]


def test_a_mistyped_tag_is_refused_unless_it_is_named(write):
    path = write("a.csv", table([*PHRASES, ("", "top;lfet", 1, 1)]))
    with pytest.raises(InputError, match="line 8: the tag 'lfet' looks like a slip for 'left'"):
        raw(path, "top", "left")
    assert sum(raw(path, "top", "left", tags=["Lfet"])["left"]) == 2
    assert sum(raw(path, "top", "lfet")["lfet"]) == 1


def test_transcripts_and_phrases_may_share_a_folder(write, tmp_path):
    export_games([game_rows(SMALL, [("i'm in the top left", (1, 1))])], tmp_path)
    write("wccfl30-location-phrases.csv", table())
    spoken = fit_meanings(tmp_path, min_tokens=1)
    assert (spoken.phrases, spoken.notes[0].startswith("used the transcripts")) == (1, True)
    assert fit_meanings(tmp_path, min_tokens=1, row="x").phrases == 6


def test_held_out_tokens_are_scored_by_the_other_folds_alone():
    counts = np.array([[[1, 0]], [[1, 0]], [[0, 1]]])
    expected = (2 * np.log2(0.5) + np.log2(0.005)) / 3
    assert held_out(counts, parse_board(".."), 0)[0, 0] == pytest.approx(expected)
    assert len(set(folds_of(list("abcde" * 3), 5, 0)[::5])) == 1
    assert sorted(folds_of(["a"] * 5, 5, 0)) == [0, 1, 2, 3, 4]


def test_transcripts_count_assertions_where_the_speaker_or_the_named_card_is(tmp_path):
    said = [
        ("i'm in the top left corner", (1, 1)),
        ("left", (2, 1)),
        ("the 4h is on the left", (1, 4)),
        ("not on the left", (1, 4)),
        ("try the left", (1, 4)),
        ("I am in the pantry", (2, 4)),
    ]
    games = [game_rows(SMALL, said, [("4H", (1, 2))]), game_rows(STANDARD, said[:1])]
    export_games(games, tmp_path)
    assert raw(tmp_path, "left", "top left", "pantry", exact=True) == {
        "left": [0, 1, 0, 0, 1, 0],
        "top left": [1, 0, 0, 0, 0, 0],
        "pantry": [0, 0, 0, 0, 0, 1],
    }
    assert raw(tmp_path, "left", "top", about="self")["left"] == [1, 0, 0, 0, 0, 0]
    fit = fit_meanings(tmp_path, min_tokens=1, board="standard")
    assert (fit.phrases, fit.notes) == (1, ["left out the phrases on other boards: other_1 (3)"])


def test_the_command_writes_meanings_that_games_and_the_parser_use(cli, write, tmp_path):
    with zipfile.ZipFile(tmp_path / "supp.zip", "w") as archive:
        archive.writestr("potts-wccfl30-supp/other.csv", "a,b")
        archive.writestr("potts-wccfl30-supp/wccfl30-location-phrases.csv", table(PHRASES * 10))
    command = ("corpus", "fit", "supp.zip", "--formula=acl2013", "--formula=hall", "--out=m.csv")
    status, output, _ = cli(*command)
    assert status == 0
    assert "too few tokens: bottom (0), middle (0)" in output
    game = cardsbot.make_game("squares", SMALL, tmp_path / "m.csv")
    assert parse("it's in the corridor", game.messages).meaning == "hall"
    assert game.is_true("hall", 2)
    assert cli("corpus", "parse", "hallway", "--meanings", "m.csv")[1] == "card: hall\n"
    assert "--force" in cli(*command)[2]
    assert json.loads(cli(*command, "--force", "--json")[1])["formulas"][0]["tokens"] == 30


def test_bots_speak_of_a_fitted_hallway_when_the_card_is_there(write):
    hall = [("BOARD", "hall", 15, col) for col in range(1, 22)]
    top = [("BOARD", "top", 1, col) for col in range(1, 22)]
    room = [("BOARD", "C_room", row, col) for row in (5, 6, 7) for col in range(11, 15)]
    fit = fit_meanings(write("a.csv", table(hall + top + room, STANDARD)), ["all"])
    game = cardsbot.make_game("squares", meanings=fit.meanings)
    card = int(STANDARD.square_at[15, 12])
    record = play(game, ("dialog", "dialog"), (card, 0, card))
    said = {game.messages[m.meaning] for first, _ in record.actions if (m := game.said(first))}
    assert (record.won, said) == (True, {"hall"})


@pytest.mark.parametrize(
    ("options", "text", "fault"),
    [
        ("--rounds many", table(), "number of rounds"),
        ("--formula top(", table(), "is no formula"),
        ("--board 2b", table(), "no phrase is on that board"),
        ("--about self", table(), "are for transcripts"),
        ("--out a.csv --force", table(), "is one of the inputs"),
        ("", table().replace(",1,2,", ",1,2.5,"), "a.csv, line 3: Y is '2.5'"),
        ("", table().replace("- -- -", "- -x -"), "a.csv, line 2: the board, line 3: stray 'x'"),
        ("", table().replace("X", "Z"), "no header"),
        ("", "words,tags", "a line must name, once each, text, semantics, x, y"),
        ("", table([]), "no phrases"),
        ("", table().replace("Domain", "Domian"), "is the column 'Domian' the domain?"),
        ("", table().replace("Map", "Board"), "is the column 'Board' the map?"),
        ("", table().replace("BOARD", "BORAD", 1), "line 2: the tag 'borad'"),
        ("--column x", table(), "needs a role and a heading"),
        ("--column x=y", table(), "cannot have two roles"),
        ("--column count=n", table(), "line 1 lacks n"),
    ],
)
def test_bad_input_gets_one_line(cli, write, options, text, fault):
    write("a.csv", text)
    status, output, error = cli("corpus", "fit", "a.csv", *options.split())
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert fault in error


def test_known_meanings_come_back_from_transcripts_and_play_as_well(tmp_path):
    known, rng = load_meanings("acl2013", STANDARD), np.random.default_rng(0)
    said = [
        (sentence("self", known.names[m]), rng.choice(STANDARD.squares, p=known.probabilities[m]))
        for m in rng.integers(9, size=5_000)
    ]
    export_games((game_rows(STANDARD, said[first::100]) for first in range(100)), tmp_path)
    fit = fit_meanings(tmp_path, exact=True, rounds="auto")
    fitted = np.array([fit.meanings[name] for name in known.names])
    assert fit.phrases == 5_000
    assert abs(fitted - known.probabilities).sum(axis=1).mean() / 2 <= 0.2
    fit.save(tmp_path / "fitted.csv")
    before, after = (
        cardsbot.simulate([("dialog", "dialog")], task="squares", meanings=meanings, games=200)
        for meanings in ("acl2013", tmp_path / "fitted.csv")
    )
    assert after.won.all()
    assert after.moves.mean() == pytest.approx(before.moves.mean(), rel=0.03)
