import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cardsbot import InputError, make_game, play, simulate, summarise
from cardsbot.agents import Match, make_agent
from cardsbot.game import Record, load_board, parse_board
from cardsbot.sims import load_game, load_records, load_results, save_records
from cardsbot.sims.tables import csv_rows

ROOT = Path(__file__).parents[1]
OLD = ROOT / "tests" / "data" / "results_2"
SWEEPER = f"{ROOT / 'envs' / 'sweeper.py'}:Sweeper"
PAIRS = [("random", "random"), (SWEEPER, SWEEPER)]


@given(st.lists(st.tuples(st.integers(1 - 2**63, 2**63 - 1), st.booleans(), st.floats(1e-30, 9))))
def test_rows_are_what_the_csv_module_writes(rows):
    expected = io.StringIO()
    csv.writer(expected, lineterminator="\n").writerows(("é,b", *row) for row in rows)
    kinds = enumerate([np.int64, bool, float])
    columns = {index: np.array([row[index] for row in rows], kind) for index, kind in kinds}
    assert csv_rows('"é,b"'.encode(), columns).decode() == expected.getvalue()


class Walker:
    def reset(self, game, seat, rng):
        self.rng, self.n = rng, game.n_actions

    def act(self, observation):
        return int(self.rng.integers(self.n))


def test_a_run_of_format_2_opens_replays_and_resumes(tmp_path):
    old = Path(shutil.copytree(OLD, tmp_path / "old"))
    options = {"task": "squares", "board": old / "hall.txt", "games": 6, "max_moves": 6}
    options |= {"message_cost": 0.5, "sweep": {"noise": [0, 0.5]}, "turns": True}
    games = load_results(old / "finished")
    pd.testing.assert_frame_equal(games, pd.read_csv(old / "finished" / "games.csv"))
    assert load_results(old / "finished", "texts").empty
    for name in ("finished", "unfinished", "unfinished"):
        again = simulate([PAIRS[0], (Walker, "random")], out=old / name, **options)
        pd.testing.assert_frame_equal(again, games)
        assert list(load_records(old / name)) == list(load_records(OLD / "finished"))
        assert (old / name / "turns.csv").read_bytes() == (OLD / "finished/turns.csv").read_bytes()
    assert json.loads((old / "finished" / "run.json").read_text())["format"] == 2
    still = type("Walker", (Walker,), {"act": lambda *_: 0})
    with pytest.raises(InputError, match="went differently"):
        simulate([PAIRS[0], (still, "random")], out=old / "finished", **options)


def test_played_games_of_format_2_keep_their_words_and_take_more(tmp_path):
    folder = shutil.copytree(OLD / "played", tmp_path / "played")
    [old] = load_records(folder)
    assert old.record.texts == {(1, 0): "=it's up top, I think"}
    new = Record(old.record.game, (0, 1, 2), [], texts={(0, 0): "hello?"})
    assert save_records(folder, old.pair, [new]) == range(1, 2)
    assert [each.record for each in load_records(folder)] == [old.record, new]
    assert load_results(folder, "texts").text.tolist() == ["=it's up top, I think", "hello?"]


@pytest.mark.parametrize("lost", [(), ("run.json",), ("run.json", "typed.csv"), ("games.csv",)])
def test_peoples_games_are_never_replaced(cli, tmp_path, lost):
    folder = Path(shutil.copytree(OLD / "played", tmp_path / "played"))
    for name in lost:
        (folder / name).unlink()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for more in ([], ["--force"]):
        status, _, error = cli("simulate", "--pair=random,random", "--out=played", *more)
        assert (status, "never replaced" in error, "--force" in error) == (2, True, False)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_what_is_loaded_is_what_was_played(tmp_path):
    options = {"task": "squares", "board": parse_board(".#.."), "message_cost": 0.1}
    games = simulate(PAIRS, games="all", sweep={"mute": [True, False]}, out=tmp_path, **options)
    assert list(games)[:3] + list(games)[-2:] == ["pair", "mute", "game", "reward", "weight"]
    pd.testing.assert_frame_equal(load_results(tmp_path), games)


def test_a_loaded_table_knows_that_it_is_exact(tmp_path):
    games = simulate(["listener,listener", "listener,random"], games="all", regions=6, out=tmp_path)
    pd.testing.assert_frame_equal(summarise(load_results(tmp_path)), summarise(games))
    assert summarise(games).exact.tolist() == [True, False]


def test_games_replay_exactly_after_their_files_are_gone(tmp_path, write):
    board = write("board.txt", (ROOT / "envs" / "two_rooms.txt").read_text())
    options = {"board": board, "regions": 5, "message_cost": 0.5}
    simulate(PAIRS, games=30, sweep={"noise": [0, 0.5]}, out=tmp_path / "a", turns=True, **options)
    noisy = make_game(noise=0.5, **options)
    board.unlink()
    folder = (tmp_path / "a").rename(tmp_path / "b")
    everything, turns = list(load_records(folder)), load_results(folder, "turns")
    assert len(everything) == 120
    seen = [each for game in everything for each in game.record.observations]
    assert turns.heard_1.tolist() == [second["heard"] for _, second in seen]
    assert turns.card_here_0.tolist() == [first["card_here"] for first, _ in seen]
    for pair, stored in zip(PAIRS, (everything[60:90], everything[90:]), strict=True):
        match = Match(noisy, [make_agent(agent) for agent in pair])
        for name, number, record, swept in stored:
            match.deal(0, number)
            match.finish()
            assert (name, record, swept) == (",".join(pair), match.episode.record(), {"noise": 0.5})
    picked = load_records(folder, games=range(29, -1, -1))
    assert list(picked) == [game for at in range(0, 120, 30) for game in everything[at:][29::-1]]
    assert list(load_records(folder, "random,random", 7, noise=0.5)) == [everything[67]]
    assert load_game(folder, noise=0).fingerprint == noisy.fingerprint


def test_the_six_card_task_is_stored_and_replayed(tmp_path):
    games = simulate(["random,random"], "six", 3, max_moves=9, sight=1, out=tmp_path, turns=True)
    assert (games.shape, load_game(tmp_path).sight) == ((3, 2 + 54 + 5), 1)
    match = Match(make_game("six", max_moves=9, sight=1), [make_agent("random") for _ in "ab"])
    match.deal(0, 2)
    match.finish()
    stored, played = next(load_records(tmp_path, games=2)).record, match.episode.record()
    assert (stored.deal, stored.actions) == (played.deal, played.actions)
    assert summarise(load_results(tmp_path)).turns.item() == games.turns.mean()
    with pytest.raises(InputError, match="too many deals"):
        simulate(["random,random"], "six", "all")


@pytest.fixture
def folder(tmp_path):
    simulate(["random,random"], games=5, out=tmp_path / "run", turns=True)
    return tmp_path / "run"


def test_line_ends_changed_on_the_way_do_not_matter(folder):
    before = list(load_records(folder))
    for path in folder.glob("*.*[nv]"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert list(load_records(folder, games=[4, 0])) == before[::-4]
    assert len(load_results(folder)) == 5


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("turns.csv", '",2,7,', '",3,7,', "game 2 of random,random does not replay"),
        ("games.csv", "False,50", "True,50", "game 0 of random,random does not replay"),
        ("games.csv", ",", ";", "has been changed"),
        ("setups.json", '"next_place": [[0', '"next_place": [[99', "is damaged"),
        ("run.json", '"format": 3', '"format": 4', "needs a newer cardsbot"),
        ("run.json", "{", "", "not valid JSON"),
    ],
)
def test_a_changed_folder_is_not_replayed_wrongly(folder, name, old, new, cause):
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        list(load_records(folder))


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"pair": "dialog"}, "choose from random,random"),
        ({"games": 5}, "from 0 to 4, not 5"),
        ({"noise": 0.5}, "no games with noise=0.5"),
    ],
)
def test_games_that_are_not_there_are_refused_at_once(folder, asked, cause):
    with pytest.raises(InputError, match=cause):
        load_records(folder, **asked)


def test_saved_games_are_added_and_come_back(tmp_path, folder):
    game, place = make_game(noise=0.5), tmp_path / "played"
    first, second, third = (play(game, PAIRS[n % 2], (n, 5, 9), seed=n) for n in range(3))
    left = Record(game, (1, 2, 3), [])
    assert save_records(place, "=me,dialog", [first]) == range(1)
    assert save_records(place, "you", iter([second])) == range(1)
    assert save_records(place, "=me,dialog", [left, third]) == range(1, 3)
    assert [each[:3] for each in load_records(place)] == [
        *(("=me,dialog", number, record) for number, record in enumerate([first, left, third])),
        ("you", 0, second),
    ]
    assert (place / "games.csv").read_text().splitlines()[1].startswith("\"'=me")
    assert summarise(load_results(place)).games.to_dict() == {"=me,dialog": 2, "you": 1}
    other = play(make_game(), PAIRS[0], (0, 0, 0))
    with pytest.raises(InputError, match=r"noise: 0\.5 there, 0\.0 here"):
        save_records(place, "you", [other])
    with pytest.raises(InputError, match="already has a batch's results"):
        save_records(folder, "you", [other])
    with pytest.raises(InputError, match="already has games that were saved"):
        simulate(PAIRS, out=place)
    assert len(load_results(place)) == 4


@pytest.mark.parametrize("task", ["squares", "six"])
def test_a_run_records_the_board_with_its_invisible_walls(tmp_path, task):
    simulate(["random,random"], task, 1, max_moves=2, out=tmp_path / "a")
    rows = load_results(tmp_path / "a").attrs["run"]["board_rows"]
    assert tuple(rows) == load_board().rows
    assert "b" in "".join(rows)
