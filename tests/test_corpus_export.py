import csv
import json

import numpy as np
import pytest

import cardsbot
from cardsbot.base.errors import InputError
from cardsbot.corpus import export_games, parse, read_corpus, transcript_rows
from cardsbot.game import Record, parse_board
from cardsbot.sims import load_records, save_records
from cardsbot.tasks.six.cards import CARDS

BOARD = parse_board("------\n-  b -\n-    -\n------")


def exported(record, folder):
    export_games([transcript_rows(record, ("=a", "b"))], folder)
    return read_corpus(folder).transcripts[0]


def played(transcript):
    return [event[:4] for event in transcript.events if event.seat is not None][2:]


def test_a_game_on_squares_row_by_row(tmp_path):
    game = cardsbot.make_game("squares", BOARD)
    turns = [(game.move("up"), game.say_card("left")), (game.move("right"), game.say_self("top"))]
    found = exported(Record(game, (0, 1, 1), turns), tmp_path)
    assert (found.name, found.board, found.cards) == ("cards_0000001", BOARD, {"AS": (1, 2)})
    assert found.metadata["PLAYER_1"] == "=a"
    assert played(found) == [
        (1000, 1, "CHAT_MESSAGE_PREFIX", "it's on the left"),
        (2000, 0, "PLAYER_MOVE", "1,2"),
        (2000, 1, "CHAT_MESSAGE_PREFIX", "I'm at the top"),
        (2000, 0, "TASK_COMPLETE_CLICKED", ""),
        (2000, 1, "TASK_COMPLETE_CLICKED", ""),
    ]


def test_the_six_card_task_has_its_hidden_walls_and_only_the_acts_that_worked(tmp_path):
    game = cardsbot.make_game("six", BOARD)
    turns = [
        (game.pick_up("7H"), game.pick_up("7H")),
        (game.move("right"), game.move("down")),
        (game.drop("7H"), game.say_card("7H", "top")),
        (game.declare(), game.pick_up("2C")),
    ]
    found = exported(Record(game, [1] * 54, turns), tmp_path)
    assert (found.board, [*found.cards]) == (BOARD, [*CARDS])
    assert [event[1:] for event in played(found) if "CHAT" not in event[2]] == [
        (0, "PLAYER_PICKUP_CARD", "1,2:7H"),
        (1, "PLAYER_MOVE", "2,2"),
        (0, "PLAYER_DROP_CARD", "1,2:7H"),
        (0, "PLAYER_DECLARE_IMPOSSIBLE", ""),
    ]
    assert parse(played(found)[3][3])[:2] == ("card", "top")


def test_simulated_games_on_regions_become_walks_and_their_messages_read_back(cli, tmp_path):
    assert cli("simulate", "--pair", "random,random", "--games", 3, "--turns", "--out", "r")[0] == 0
    assert cli("corpus", "export", "r", "--out", "t")[0] == 0
    transcripts = read_corpus(tmp_path / "t").transcripts
    for stored, transcript in zip(load_records("r"), transcripts, strict=True):
        game, events = stored.record.game, transcript.events
        walks = np.array([event.positions for event in events if all(event.positions)])
        assert abs(np.diff(walks, axis=0)).sum(axis=(1, 2)).max() == 1
        assert (game.board.square_at[walks[..., 0], walks[..., 1]] >= 0).all()
        assert (walks[-1] == game.coordinates[stored.record.states[-1, :2, 0]]).all()
        said = filter(None, map(game.said, np.ravel(stored.record.actions)))
        assert [parse(e.contents, game.messages)[:2] for e in events if "CHAT" in e.action] == [
            (about, game.messages[meaning]) for about, meaning in said
        ]
    assert "already exists" in cli("corpus", "export", "r", "--out", "t")[2]


def test_a_persons_unfinished_game_is_exported(cli, tmp_path):
    game = cardsbot.make_game("squares", BOARD)
    save_records("mine", "human,dialog", [Record(game, (0, 1, 2), [(game.say_self("top"), 0)])])
    assert cli("corpus", "export", "mine", "--out", "t")[0] == 0
    found = read_corpus(tmp_path / "t").games.iloc[0]
    assert (found.player_1, found.utterances, found.clicked_complete) == ("human", 1, False)


def test_a_failed_export_leaves_nothing(tmp_path):
    def games():
        yield []
        raise InputError("damaged")

    with pytest.raises(InputError, match="damaged"):
        export_games(games(), tmp_path)
    assert not any(tmp_path.iterdir())


def test_stats_names_damaged_files_and_its_tables_hold_no_formula(cli, tmp_path):
    typed = ["=1+1", "+1", "-left", "@you", "ok"]
    rows = [("Server", 0, "CREATE_ENVIRONMENT", "- -;NEW_SECTION"), ("Server", 0, "PLAYER_1", "=x")]
    rows += [
        ("Player 1", 1, "=ODD", ""),
        *(("Player 1", 2, "CHAT_MESSAGE_PREFIX", t) for t in typed),
    ]
    export_games([rows, [("Nobody", 0, "WAVE", "")]], tmp_path)
    status, output, error = cli("corpus", "stats", "transcripts", "--out", "tables", "--json")
    assert (status, json.loads(output)["utterances"]) == (0, 5)
    assert "cards_0000002.csv, line 2: the agent is 'Nobody'" in error
    tables = [path.read_text().splitlines() for path in (tmp_path / "tables").glob("*.csv")]
    cells = {cell for table in tables for row in csv.reader(table) for cell in row}
    assert {"'=1+1", "'+1", "'-left", "'@you", "ok", "'=x", "'=ODD"} <= cells
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert "--force" in cli("corpus", "stats", "transcripts", "--out", "tables")[2]


def test_a_persons_own_words_are_exported_on_request(cli, tmp_path):
    game = cardsbot.make_game("squares", BOARD)
    turns = [(game.move("right"), game.move("right")), (game.say_card("top"),) * 2]
    save_records(tmp_path / "played", "dialog,human", [Record(game, (0, 0, 6), turns)] * 2)
    (tmp_path / "played" / "typed.csv").write_text(
        'pair,game,turn,text\n"dialog,human",1,1,"\'=top, I think"\n'
    )
    assert cli("corpus", "export", "played", "--out", "mine", "--typed")[0] == 0
    said = read_corpus(tmp_path / "mine").utterances.text.tolist()
    assert said == [*["it's at the top"] * 3, "=top, I think"]


@pytest.mark.parametrize("declares", [False, True])
def test_a_text_of_several_messages_is_exported_once(declares):
    game = cardsbot.make_game("six")
    first = game.declare() if declares else game.say_have("4H")
    turns = [(first, game.stay()), (game.ask_partner(), game.accept())]
    record = Record(game, (100,) * len(game.deal_columns), turns, 0, {(0, 0): "my own words"})
    rows = transcript_rows(record, ("human", "dialog"), typed=True)
    chat = [(agent, text) for agent, _, action, text in rows if action == "CHAT_MESSAGE_PREFIX"]
    assert chat == [("Player 1", "my own words"), ("Player 2", "ok")]
    assert any(row[2] == "PLAYER_DECLARE_IMPOSSIBLE" for row in rows) == declares
