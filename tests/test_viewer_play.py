"""`cardsbot play`, apart from the window."""

import threading

import numpy as np
import pytest
from viewer_driver import Person, run_until

import cardsbot
from cardsbot import InputError
from cardsbot.game import Insight
from cardsbot.sims import load_records
from cardsbot.viewer.autosave import Autosave
from cardsbot.viewer.session import Session

SQUARES, REGIONS = cardsbot.make_game("squares"), cardsbot.make_game("regions")
RIGHT, DOWN = SQUARES.move("right"), SQUARES.move("down")


class Still:
    def reset(self, game, seat, rng):
        self.game = game

    def act(self, observation):
        return 0

    def insight(self):
        return Insight(np.ones(self.game.n_places))


@pytest.mark.parametrize("seat", [0, 1])
def test_no_key_no_step_and_one_press_one_step(seat):
    person = Person(SQUARES, Still, seat, deal=(0, 0, 100))
    person.press("f5", "home", "up", "left", "backspace")  # Walls are above and to the left.
    assert person.actions == []
    assert person.controls.box.reply == "You cannot go that way."
    person.press("right", "down", "space", "return")
    assert person.actions == [RIGHT, DOWN, 0, 0]
    assert person.scene.players[seat].trail == [(1, 1), (1, 2), (2, 2)]


def test_keys_pressed_while_the_partner_thinks_are_kept_but_a_held_key_does_not_pile_up():
    thinking = threading.Event()

    class Slow(Still):
        def act(self, observation):
            assert observation["turn"] == 0 or thinking.wait(60)
            return 0

    person = Person(SQUARES, Slow, deal=(0, 0, 100))
    person.screen.press("right")
    run_until(person.screen, lambda: person.scene.turn == 1)
    for _ in range(5):
        person.screen.press("right", held=True)
    person.screen.press("down")
    thinking.set()
    person.settle()
    assert person.actions == [RIGHT, DOWN]


@pytest.mark.parametrize(
    ("text", "action", "read"),
    [
        ("its in the upper-left corner", SQUARES.say_card("top left"), "it's in the top left"),
        ("I'm at the bottom", SQUARES.say_self("bottom"), "I'm at the bottom"),
        ("try the far right", SQUARES.say_card("right"), "it's on the right"),
        ("not on the left, it's top rihgt", SQUARES.say_card("top right"), "it's in the top right"),
    ],
)
def test_typed_english_becomes_a_message_and_shows_how_it_was_read(text, action, read):
    person = Person(SQUARES, Still, deal=(0, 0, 100))
    person.type(text)
    assert read in person.controls.box.reply
    person.press("return")
    assert person.actions == [action]
    gloss = "" if read == text else f"read as: {read}"
    assert [(line.text, line.gloss) for line in person.scene.lines] == [(text, gloss)]
    assert person.controls.box.text == ""


@pytest.mark.parametrize("text", ["hello", "it's not on the left"])
def test_text_that_names_no_place_gets_a_hint_and_costs_no_turn(text):
    person = Person(SQUARES, Still)
    person.say(text)
    box = person.controls.box
    assert (person.actions, box.text, box.understood) == ([], text, False)
    assert box.reply.startswith("Not sent.") and "Try" in box.reply
    person.press("escape")
    assert (person.controls.box.text, person.screen.closed) == ("", False)


def test_a_text_that_cannot_be_sent_is_saved_all_the_same(tmp_path):
    person = Person(SQUARES, Still)
    for text in ("nothing on the left", "hello?"):
        person.say(text)
        person.press("return", "escape")
    Autosave(SQUARES, tmp_path / "out")(person.screen.session)
    [stored] = load_records(tmp_path / "out")
    assert stored.record.texts == {(0, 0): "nothing on the left\nhello?"}


def test_in_open_talk_any_text_is_sent_as_typed_and_one_that_comes_too_late_is_kept():
    game = cardsbot.make_game("squares", talk="open")
    person = Person(game, Still, deal=(0, 1, 1))
    person.type("nothing on the left")
    assert "“nothing on the left”" in person.controls.box.reply
    person.press("return")
    person.say("zzz \x00")
    assert [line.text for line in person.scene.lines] == ["nothing on the left", "zzz \ufffd"]
    person.screen.press("right")
    person.say("too late")
    [record] = person.kept
    assert record.won and record.observe(2, 1)["text"] == "zzz \x00"
    assert list(record.texts.values()) == ["nothing on the left", "zzz \x00", "too late"]


def test_the_partner_and_the_card_are_hidden_until_the_game_is_over():
    person = Person(SQUARES, Still, deal=(0, 2, 2))
    person.press("right")
    scene = person.scene
    assert not (scene.piles or scene.players[1].trail or scene.players[1].mind.maps)
    person.press("right", "right")
    assert [record.won for record in person.kept] == [True]
    person.press("home")
    assert person.scene.turn == 0 and person.scene.piles and person.scene.players[1].mind.maps
    person.type("n")
    person.settle()
    assert (person.scene.turn, person.controls.box.text, len(person.kept)) == (0, "", 1)


def test_a_click_walks_the_shortest_way_and_stops_for_the_card_or_a_message():
    person = Person(SQUARES, Still, deal=(0, 50, 5))
    person.click((0, 0))
    assert person.actions == []
    person.click((1, 10))
    assert person.actions == [RIGHT] * 5
    person.click((8, 4))
    assert len(person.actions) == 5 + SQUARES.distances[5, SQUARES.board.square_at[8, 4]]

    class Talker(Still):
        def act(self, observation):
            return self.game.say_self("top") * (observation["turn"] == 2)

    person = Person(SQUARES, Talker, deal=(0, 50, 100))
    person.click((1, 10))
    assert [(line.turn, line.text) for line in person.scene.lines] == [(3, "I'm at the top")]
    assert person.actions == [RIGHT] * 3


def test_on_regions_keys_reach_every_neighbour_and_a_click_travels():
    for region in range(REGIONS.n_places):
        screen = Person(REGIONS, Still, deal=(region, 0, 1)).screen
        beside = {REGIONS.move(each) for each in np.flatnonzero(REGIONS.adjacency[region])}
        assert {choice.action for choice in screen.controls.choices(screen.you)} == {0, *beside}
        screen.worker.stop()
    person = Person(REGIONS, Still, deal=(0, 2, 2))
    person.press("down", "up", "tab", "return")
    assert person.actions == [REGIONS.move(each) for each in (5, 0, 1)]
    person.click((1, 20))
    assert not person.over
    person.click((2, 21))
    assert person.actions[3:] == [REGIONS.move(2), REGIONS.search()]
    assert person.kept[0].won


def played(game, turns):
    session = Session(game, [None, Still()], ("You", "still"), deal=(0, 1, 5))
    for _ in range(turns):
        session.advance()
    session.advance(game.say_card("top"), "=top, I think")
    return session


def test_games_are_added_to_a_folder_and_never_replace_others(tmp_path):
    for turns in (2, 3):
        Autosave(SQUARES, tmp_path / "out")(played(SQUARES, turns))
    saved = [(each.pair, len(each.record.actions)) for each in load_records(tmp_path / "out")]
    assert saved == [("human,still", 2), ("human,still", 3)]
    texts = [each.record.texts for each in load_records(tmp_path / "out")]
    assert texts == [{(turn, 0): "=top, I think"} for turn in (1, 2)]
    with pytest.raises(InputError, match="holds games with other settings; give --out a new"):
        Autosave(REGIONS, tmp_path / "out")
    with pytest.raises(InputError, match="something other than played games"):
        Autosave(SQUARES, tmp_path)


def test_a_game_that_its_folder_will_not_take_is_saved_elsewhere(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    keep = Autosave(SQUARES, tmp_path / "out")
    (tmp_path / "out").write_text("in the way")
    keep(played(SQUARES, 2))
    assert [len(each.record.actions) for each in load_records(keep.folder)] == [2]
    assert str(keep.folder) in capsys.readouterr().out
    assert (tmp_path / "out").read_text() == "in the way"


def test_the_seed_is_hidden_until_the_game_is_over():
    game = cardsbot.make_game("squares", max_moves=1)
    person = Person(game, Still, seed=4321)
    assert person.scene.subtitle == "squares"
    person.press("space")
    assert person.scene.subtitle == "squares · game 0 of seed 4321 · kept"


def test_a_spare_copy_is_on_disk_from_each_pause_until_the_game_is_saved(tmp_path):
    keep = Autosave(SQUARES, tmp_path / "out")
    person = Person(SQUARES, Still, deal=(0, 50, 100), spare=keep.spare)
    for turns in (1, 2):
        person.say("top")
        person.settle()
        [copy] = tmp_path.iterdir()
        assert copy.name.startswith("out_unfinished_")
        assert [len(each.record.actions) for each in load_records(copy)] == [turns]
        assert [len(each.record.texts) for each in load_records(copy)] == [turns]
    keep(person.screen.session)
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
