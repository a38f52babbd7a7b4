"""Mistakes that would otherwise give a wrong figure, or lose games, without a word."""

import pytest

import cardsbot
from cardsbot import InputError
from cardsbot.base.options import bind_options, split_options
from cardsbot.corpus import read_phrases
from cardsbot.sims import load_records, save_records


@pytest.mark.parametrize(
    "command",
    [
        ("corpus", "stats", "exported", "--out", "played"),
        ("solve", "m.pomdp", "--out", "played/games.csv"),
    ],
)
def test_no_command_replaces_stored_games(command, cli, write, tmp_path):
    write(
        "m.pomdp",
        "discount: 0.5\nstates: 1\nactions: 1\nobservations: 1\nT: 0 identity\nO: 0 uniform",
    )
    record = cardsbot.play(cardsbot.make_game(), ("random", "random"), (0, 1, 2))
    save_records(tmp_path / "played", "human,random", [record])
    assert cli("corpus", "export", "played", "--out", "exported")[0] == 0
    status, _, error = cli(*command, "--force")
    assert status == 2 and "holds games" in error
    assert [each.record for each in load_records(tmp_path / "played")] == [record]


def test_a_column_that_may_be_counts_is_asked_about(write):
    path = write("p.csv", "Text,Semantics,id,tally\ntop,top,1,7\nleft,left,2,7\n")
    with pytest.raises(InputError, match="is the column 'tally' the count"):
        read_phrases(path)
    assert [len(read_phrases(path, {"count": name})) for name in ("tally", "")] == [14, 2]


@pytest.mark.parametrize("name", ["west", "wset wnig"])
def test_a_message_that_is_cut_short_or_jumbled_on_one_line(name, write):
    lines = [f"{name},0,0,1", *(f"west wing,0,{n},1" for n in range(1, 5)), "east wing,0,5,1"]
    board, path = (
        write("hall.txt", "......"),
        write("m.csv", "\n".join(["message,row,col,probability", *lines])),
    )
    with pytest.raises(InputError, match=f"line 2: the message '{name}' .* for 'west wing'"):
        cardsbot.make_game("squares", board, path)
    path.write_text(path.read_text().replace(f"{name},0,0", "west wing,0,0"))
    assert cardsbot.make_game("squares", board, path).messages == ("west wing", "east wing")


@pytest.mark.parametrize("setting", ["lazy=0.5x", "talk=nan", "talk=010"])
def test_a_mistyped_number_is_not_passed_on_as_text(setting):
    with pytest.raises(InputError, match="not the text"):
        bind_options(lambda lazy=0.0, talk=True: None, split_options(f"a@{setting}")[1], "a")


@pytest.mark.parametrize(
    ("text", "act"), [("are you coming?", "ask_partner"), ("what should I do?", "ask_card")]
)
def test_questions_of_a_waiting_player(text, act):
    assert [each.act for each in cardsbot.make_game("squares", talk="open").parse(text)] == [act]


@pytest.mark.parametrize("task", ["regions", "squares", "six"])
def test_a_move_given_by_name_is_told_its_number(task):
    game = cardsbot.make_game(task)
    with pytest.raises(InputError, match=f"is action {game.n_moves}$"):
        game.check_action(game.action_name(game.n_moves).upper())
    with pytest.raises(InputError, match='talk="open"'):
        game.check_action("hello")


def test_a_colon_after_a_tasks_name_is_not_taken_for_a_missing_package():
    with pytest.raises(InputError, match="not a module; options follow an @"):
        cardsbot.make_game("regions:regions=4")
