import csv
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from cardsbot.base.errors import InputError
from cardsbot.corpus import read_corpus, read_transcript, sources, write_transcript
from cardsbot.corpus.transcript_file import environment
from cardsbot.game import parse_board

GAME = """\
Server,0,PLAYER_1,A00048
Server,2,P1_MAX_CARDS,3
Server,2,CREATE_ENVIRONMENT,"-----;-   -;- b -;-----;NEW_SECTION1,2:4H;2,3:10C;"
Player 2,5,CHAT_MESSAGE_PREFIX,hi
Player 1,10,PLAYER_INITIAL_LOCATION,"1,1"
Player 2,20,PLAYER_INITIAL_LOCATION,"2,3"
Player 1,30,PLAYER_MOVE,"1,2"
Player 2,35,CHAT_MESSAGE_PREFIX,"ok, I'm on the right"
Player 1,40,PLAYER_PICKUP_CARD,"1,2:4H"
Player 1,50,PLAYER_MOVE,"1,3"
Player 1,55,CHAT_MESSAGE_PREFIX,=1+1
Player 1,60,PLAYER_DROP_CARD,"1,3:4H"
Player 2,65,WAVE,hand
Player 2,70,TASK_COMPLETE_CLICKED,
Server,80,CLOSE_SOCKETS
"""


def test_events_hold_the_positions_hands_and_cards_after_each_row(write):
    game = read_transcript(write("cards_0000001.csv", GAME))
    assert game.board.rows == ("-----", "-   -", "- b -", "-----")
    assert game.cards == {"4H": (1, 2), "10C": (2, 3)}
    assert game.metadata == {"PLAYER_1": "A00048", "P1_MAX_CARDS": "3"}
    at = {event.time: event for event in game.events}
    assert (at[10].positions, at[30].positions) == (((1, 1), None), ((1, 2), (2, 3)))
    assert (at[50].hands, at[50].cards) == ((("4H",), ()), {"10C": (2, 3)})
    assert (at[60].hands, at[60].cards["4H"], at[30].cards["4H"]) == (((), ()), (1, 3), (1, 2))
    assert (at[65][1:4], at[80].seat) == ((1, "WAVE", "hand"), None)


def test_tables_give_each_speakers_own_position(write):
    corpus = read_corpus(write("cards_0000001.csv", GAME))
    said = corpus.utterances
    assert said.text.tolist() == ["hi", "ok, I'm on the right", "=1+1"]
    assert said[["row", "col"]].to_numpy(int, na_value=-1).tolist() == [[-1, -1], [2, 3], [1, 3]]
    assert corpus.events.line.tolist() == list(range(1, 16))
    game = corpus.games.iloc[0]
    assert (game.moves, game.utterances, game.pickups, game.p1_max_cards) == (2, 3, 1, 3)
    assert pd.isna(game.player_2)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + GAME.replace("\n", "\r\n\r\n"),
        GAME.replace("\n", "\r"),
        "Agent,Time,Action type,Contents\n" + GAME.rstrip(),
        "# Saved from R\n" + GAME.replace(",10,", ",1e+01,").replace('"-----;', '" -----;'),
        "My game\nAgent,Time,Action,Contents\n" + GAME + ",,,\n",
        GAME.replace('"', "").replace("Player ", "player").replace("PLAYER_MOVE", "player_move"),
        "".join("\t".join(row) + "\n" for row in csv.reader(GAME.splitlines())),
    ],
)
def test_files_as_people_save_them_read_the_same(write, saved):
    found, clean = (read_transcript(write("a.csv", text)).events for text in (saved, GAME))
    assert [e._replace(contents="") for e in found] == [e._replace(contents="") for e in clean]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"1,2"', '"1;2"', "line 7: '1;2' is no square"),
        ('"1,2"', '"9,2"', "line 7: 9,2 is outside the board"),
        ('"1,2"', '"-1,2"', "line 7: -1,2 is outside the board"),
        ("Player 1,30", "Player 3,30", "line 7: the agent is 'Player 3'"),
        ("Player 1,30", "Server,30", "line 7: PLAYER_MOVE needs Player 1"),
        (",30,", ",soon,", "line 7: the time is 'soon'"),
        (",hi", ',"hi', "line 4: a quotation mark"),
        (",hi", ",h\udce9", "line 4: not UTF-8"),
        ('"1,2:4H"', '"1,2"', "line 9: '1,2' is no card's place"),
        ("- b -", "- b", "line 3: the board, line 3: row 2 has 3 characters"),
        ("2,3:10C", "2,3:4H", "line 3: the card 4H is dealt twice"),
        ("2,3:10C", "2,30:10C", "line 3: 2,30 is outside"),
        ("NEW_SECTION", "", "line 3: CREATE_ENVIRONMENT needs"),
        ("CREATE_ENV", "X", "line 15: the file ends with no CREATE_ENVIRONMENT"),
        (",CLOSE_SOCKETS", "", "line 15: a row needs"),
        ("CLOSE_SOCKETS\n", "PLAYER_MO", "line 15: the file is cut short"),
        ("CLOSE_SOCKETS\n", "CHAT_MESSAGE_PREFIX", "line 15: the file is cut short"),
        ("CLOSE_SOCKETS\n", "CLOSE_SOCKETS\n" + GAME, "line 18: a second CREATE_ENVIRONMENT"),
    ],
)
def test_a_damaged_transcript_is_named_and_the_rest_load(write, tmp_path, old, new, fault):
    write("cards_1.csv", GAME.replace(old, new).encode(errors="surrogateescape"))
    write("cards_2.csv", GAME)
    corpus = read_corpus(tmp_path)
    assert corpus.games.game.tolist() == ["cards_2"]
    assert len(corpus.damaged) == 1
    assert f"cards_1.csv, {fault}" in corpus.damaged[0]


def zipped(path, members, packing=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", packing) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def test_a_zip_file_is_read_in_place_without_its_other_files(tmp_path):
    members = {
        "v2/transcripts/02/cards_0000002.csv": GAME,
        "v2/transcripts/01/cards_0000001.csv": GAME,
        "__MACOSX/v2/transcripts/01/._cards_0000001.csv": "\0",
        "v2/notes.csv": "a,b",
    }
    corpus = read_corpus(zipped(tmp_path / "corpus.zip", members))
    assert (corpus.names, corpus.damaged) == (["cards_0000001", "cards_0000002"], [])
    assert [path.name for path in tmp_path.iterdir()] == ["corpus.zip"]


@pytest.mark.parametrize("packing", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_member_of_a_zip_file_is_named(write, tmp_path, packing):
    members = {"cards_1.csv": GAME, "cards_2.csv": GAME}
    whole = zipped(tmp_path / "whole.zip", members, packing).read_bytes()
    corpus = read_corpus(write("corpus.zip", whole[:60] + b"\xff" * 20 + whole[80:]))
    assert corpus.names == ["cards_2"]
    assert "cards_1.csv: cannot be read" in corpus.damaged[0]


def test_a_game_that_stops_between_rows_is_not_closed(write, tmp_path):
    write("cards_1.csv", GAME)
    write("cards_2.csv", GAME.partition("Player 1,50")[0])
    assert read_corpus(tmp_path).games.closed.tolist() == [True, False]
    assert read_corpus(tmp_path).statistics()["not_closed"] == 1


def test_a_game_of_ever_more_cards_is_refused(write):
    drops = "".join(f'Player 1,90,PLAYER_DROP_CARD,"1,1:{n}"\n' for n in range(259))
    with pytest.raises(InputError, match="261 different cards; the limit is 260"):
        read_transcript(write("a.csv", GAME + drops))


def test_games_of_one_name_stay_apart(tmp_path):
    path = zipped(tmp_path / "corpus.zip", {"a/cards_1.csv": GAME, "b/cards_1.csv": GAME})
    assert read_corpus(path).utterances.game.nunique() == 2


def test_sources_that_are_no_corpus_are_refused(write, tmp_path, monkeypatch):
    whole = zipped(tmp_path / "corpus.zip", {"cards_1.csv": GAME, "cards_2.csv": GAME + "\n" * 99})
    for source, fault in [
        (tmp_path / "missing", "No such file"),
        (tmp_path / ("long" * 99), "cannot be read"),
        (tmp_path, "name one of its zip files: corpus.zip"),
        (write("half.zip", whole.read_bytes()[:200]), "not a whole zip file"),
        (write("empty.txt", ""), "line 1: the file ends"),
    ]:
        with pytest.raises(InputError, match=fault):
            read_corpus(source)
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", len(GAME))
    assert "cards_2.csv: too large" in read_corpus(whole).damaged[0]
    monkeypatch.setattr(sources, "MAX_TOTAL_BYTES", len(GAME))
    with pytest.raises(InputError, match="too large"):
        read_corpus(whole)


def test_written_chat_stays_text_and_reads_back_with_an_unwalled_board(tmp_path):
    board, typed = parse_board("..-\n-.."), ["=1+1", "+1", "-left", "@you", 'a "b",\nc']
    rows = [("Server", 0, "CREATE_ENVIRONMENT", environment(board, [("AS", (0, 1))]))]
    rows += [("Player 1", 1, "CHAT_MESSAGE_PREFIX", text) for text in typed]
    write_transcript(tmp_path / "a.csv", rows)
    assert (tmp_path / "a.csv").read_text().count(",'") == 4
    game = read_transcript(tmp_path / "a.csv")
    assert (game.board, [event.contents for event in game.events[1:]]) == (board, typed)


def test_the_excerpt_in_potts_2012_loads_without_a_board(shared):
    corpus = read_corpus(shared / "cards" / "transcript_excerpt.csv")
    assert (len(corpus.events), corpus.games.player_2[0]) == (24, "A00069")
    assert corpus.utterances.iloc[2][["text", "row", "col"]].tolist() == [
        "i got 2c so i drop the 10c?",
        5,
        12,
    ]
    assert corpus.transcripts[0].events[-1].hands == (("2C",), ())
    with pytest.raises(InputError, match="no board"):
        _ = corpus.transcripts[0].board


def test_an_unknown_player_is_not_counted(write):
    corpus = read_corpus(write("a.csv", "Server,0,PLAYER_2,UNKNOWN\n" + GAME))
    assert corpus.statistics()["players"] == 1


def test_a_game_in_two_releases_is_read_once(tmp_path):
    members = {
        "CardsCorpus-v01/cards_1.csv": GAME,
        "CardsCorpus-v01/cards_2.csv": GAME.replace(",hi", ",hello"),
        "CardsCorpus-v02/cards_7.csv": "Server,0,COLLECTION_SITE,MTURK\n" + GAME,
    }
    assert read_corpus(zipped(tmp_path / "both.zip", members)).names == ["cards_2", "cards_7"]


def test_a_transcript_that_the_first_release_wrote_opens_whole():
    game = read_transcript(Path(__file__).parent / "data" / "corpus_1" / "cards_0000001.csv")
    assert (game.board.n_squares, game.cards, len(game.events)) == (3, {"AS": (1, 3)}, 9)
    assert game.events[6].contents == "=) it's on the right"
    assert game.events[-1][4:6] == (((1, 3), (1, 1)), (("AS",), ()))
