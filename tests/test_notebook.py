"""What a notebook shows, and `plots.belief`."""

import base64
import gzip
import html
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import QuadMesh
from playwright.sync_api import expect, sync_playwright

from cardsbot import InputError, make_agent, make_game, notebook, play, plots, simulate
from cardsbot.agents import LiteralFilter, Match
from cardsbot.game import Insight, Record
from cardsbot.solvers import Policy
from cardsbot.solvers.policy import Group
from cardsbot.study.views import rules_of

MARKUP = '</script><img src=x onerror="document.title=1"> & $x$'


def frames_of(shown):
    (packed,) = re.findall(r'data-game="(.*?)"', html.unescape(shown._repr_html_()))
    return json.loads(gzip.decompress(base64.b64decode(packed)))[1]


def drawn(figure, panel=0):
    return figure.axes[panel].findobj(QuadMesh)[0]


@pytest.mark.parametrize("task", ["regions", "squares"])
def test_each_square_is_drawn_with_the_number_of_its_place(task):
    game = make_game(task)
    values = np.arange(game.n_places) - 3.0
    for given in (values, pd.Series(values)[::-1]):
        mesh = drawn(plots.belief(given, game))
        grid = mesh.get_array().reshape(game.board.shape)
        assert (grid[tuple(game.coordinates.T)] == values).all()
        assert grid.count() == game.board.n_squares and mesh.get_clim() == (-values[-1], values[-1])


def test_panels_share_a_scale_and_leave_out_what_is_not_finite():
    figure = plots.belief({"near": [np.inf, np.nan, *[1] * 14], "far": [4] * 16})
    assert drawn(figure, 0).get_clim() == drawn(figure, 1).get_clim() == (0, 4)
    assert drawn(figure, 0).get_array().count() < drawn(figure, 1).get_array().count()
    even = np.full(16, 1 / 16)
    *panels, key = plots.belief(Insight(even, partner_place=even)).axes
    assert len(panels) == 2 and key.get_xlabel() == "Probability"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.ones(231), r"shape \(231,\)"),
        ("top", "must be numbers"),
        (Insight(), "from 1 to 36"),
        (pd.Series(1, range(1, 17)), "index 0 to 15"),
    ],
)
def test_values_that_are_not_by_place_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        plots.belief(values)


def test_boards_games_and_filters_are_pictures():
    game = make_game("regions", noise=0.25)
    for shown in (game.board, make_game("six"), LiteralFilter(game), game):
        page = shown._repr_html_()
        assert base64.b64decode(re.search(r'base64,(.*?)"', page)[1]).startswith(b"\x89PNG")
    assert "16 regions" in page and "noise = 0.25" in page


def test_an_insight_is_a_short_table_of_text():
    belief = np.ones(231)
    belief[7] = 230
    page = Insight(belief, values={2: 1.0, MARKUP: 5.0}, note=MARKUP)._repr_html_()
    assert "7 (50.0%), 0 (0.2%)" in page and "and 225 more" in page and len(page) < 1500
    assert f"{html.escape(MARKUP)} (5), 2 (1)" in page and "<img" not in page
    assert "1 (3), 0 (2)" in Insight(values=np.array([2, 3]))._repr_html_()


def test_a_policy_shows_its_first_vectors():
    vectors = np.arange(3000.0).reshape(30, 100)
    page = Policy([Group(np.arange(100), vectors, np.arange(30))], 0)._repr_html_()
    assert "0: 100, 1: 101" in page and "and 94 more" in page and "0: 1200" not in page


@pytest.mark.parametrize("task", ["regions", "squares", "six"])
def test_a_record_has_a_frame_for_each_turn(task):
    game = make_game(task, max_moves=12)
    record = notebook.watch(game, ("random", "random"), seed=3).record
    frames = frames_of(record)
    assert len(frames) == len(record.actions) + 1 and frames[-1]["outcome"]
    for turn, frame in enumerate(frames):
        squares = [game.coordinates[record.observe(turn, seat)["place"]] for seat in range(2)]
        assert np.array_equal([player["steps"][-1] for player in frame["players"]], squares)


def test_watch_plays_the_game_of_simulate_and_shows_beliefs():
    pair = ("listener", "dialog")
    shown, row = (
        notebook.watch("regions", pair, seed=2, number=3),
        simulate([pair], games=4, seed=2),
    )
    assert len(shown.record.actions) == row.moves[3]
    assert shown.record.deal == tuple(row.loc[3, ["start_0", "start_1", "card"]])
    assert [len(player["mind"]["maps"]) > 0 for player in frames_of(shown)[1]["players"]] == [1, 1]


def test_showing_a_match_leaves_it_as_it_was():
    game = make_game()
    match = Match(game, [make_agent("random"), make_agent("random")])
    assert "before the deal" in match._repr_html_()
    match.deal(0, deal=(2, 8, 10))
    assert len(frames_of(match)) == 1
    match.step()
    assert len(frames_of(match)) == 2
    match.finish()
    assert match.episode.record() == play(game, ("random", "random"), (2, 8, 10))


def test_a_long_game_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(notebook.playback, "MAX_TURNS", 3)
    frames = frames_of(Record(make_game(), (2, 8, 10), [(0, 0)] * 9))
    assert len(frames) == 4 and "first 3 turns" in frames[-1]["outcome"]


def test_a_browser_steps_through_a_record_and_keeps_text_as_text():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    game = make_game("squares", talk="open")
    record = Record(game, (2, 8, 10), [(0, 0), (game.n_actions, 0), (0, 0)], 0, {(1, 0): MARKUP})
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page, errors = browser.new_page(), []
        page.on("pageerror", errors.append)
        page.on("request", errors.append)
        page.set_content(record._repr_html_())
        frame = page.frame_locator("iframe")
        for button, state in (("Back", "Turn 0"), ("Next", "Turn 1"), ("Play", "Unfinished")):
            frame.get_by_role("button", name=button).click()
            expect(frame.get_by_role("status")).to_have_text(state, timeout=30_000)
        expect(frame.get_by_role("log")).to_contain_text(MARKUP)
        assert not errors and frame.locator("img").count() == 0
        page.set_content(notebook.watch("regions", ("listener@effort=0.1", "random")).html)
        expect(page.locator(".region")).to_have_count(16, timeout=30_000)
        expect(page.locator(".columns")).to_contain_text("Its best actions")


@pytest.mark.parametrize("task", ["regions", "squares", "six"])
def test_the_browsers_help_explains_hatched_squares_once(task):
    assert sum("hatched" in rule for rule in rules_of(make_game(task))["rules"]) == 1
