"""The scripted partners, and `cardsbot evaluate`."""

import hashlib
import json

import numpy as np
import pytest

import cardsbot
from cardsbot.agents import make_agent
from cardsbot.agents.checking import check_agent
from cardsbot.agents.scripted import POPULATION
from cardsbot.agents.scripted.phrases import PHRASES
from cardsbot.base.errors import InputError
from cardsbot.game.board import parse_board
from cardsbot.sims import scorecard

GAME = cardsbot.make_game("squares", talk="open")
SMALL = parse_board("-------\n-     -\n- - - -\n-     -\n-------")
ACTS = {
    "divide": "you_search",
    "accept": "yes",
    "refuse": "no",
    "square": "card_at",
    "ask_more": "ask_card",
}


@pytest.mark.parametrize("wording", PHRASES)
def test_the_phrase_books_say_what_they_are_meant_to(wording):
    for kind, phrases in PHRASES[wording].items():
        for phrase in phrases:
            text = phrase.format(area="left", other="right", at="on the left", row=1, column=4)
            assert ACTS.get(kind, kind) in [each.act for each in GAME.parse(text)], text


def test_partners_differ_in_what_they_say_on_finding_the_card():
    seen = {"place": 0, "card_here": 1, "heard": 0, "turn": 0, "text": ""}
    said = {}
    for name in ("scripted-follower", "scripted-vague@delay=0", "scripted-quiet"):
        agent = make_agent(name)
        agent.reset(GAME, 0, np.random.default_rng(0))
        action = agent.act(seen)
        said[name] = GAME.parse(action)[-1].act if action else None
    assert list(said.values()) == ["card_at", "found", None]


def test_a_scripted_partner_passes_the_check():
    assert check_agent("scripted-sloppy", GAME, games=2).passed


@pytest.mark.parametrize("name", ["scripted-shy@error_rate=2", "scripted-shy@mood=1"])
def test_a_bad_option_is_refused(name):
    with pytest.raises(InputError, match=r"error_rate|mood"):
        make_agent(name)


@pytest.mark.parametrize("options", [{"task": "squares"}, {"task": "six", "talk": "open"}])
def test_a_scripted_partner_refuses_other_games(options):
    with pytest.raises(InputError, match="squares or regions, with --talk open"):
        make_agent("scripted-shy").reset(cardsbot.make_game(**options), 0, np.random.default_rng(0))


def test_the_version_changes_with_the_partners_and_boards():
    parts = repr((POPULATION, PHRASES, scorecard.GROUPS, scorecard.BOARDS))
    assert (scorecard.VERSION, hashlib.sha256(parts.encode()).hexdigest()[:8]) == (1, "ab15ddf3")


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(scorecard, "BOARDS", {"small": SMALL})
    for group, names in list(scorecard.GROUPS.items()):
        monkeypatch.setitem(scorecard.GROUPS, group, names[:1])


def test_the_scores_are_those_of_the_games(small):
    scores = scorecard.evaluate("scripted-leader", 4, compare=["listener"])
    rows = scorecard.rows_by(scores, "partner")["scripted-captain"]
    moves = {}
    for agent in scores["agents"]:
        pairs = [(agent, "scripted-captain"), ("scripted-captain", agent)]
        games = cardsbot.simulate(pairs, "squares", 4, 1000, board=SMALL, talk="open")
        moves[agent] = games["moves"].mean()
        assert (rows[agent]["games"], rows[agent]["moves"]) == (8, pytest.approx(moves[agent]))
    difference = moves["listener"] - moves["scripted-leader"]
    assert rows["listener"]["difference"] == pytest.approx(difference)


def test_an_interval_leaves_out_the_spread_among_boards(small, monkeypatch):
    one_square = parse_board("---\n- -\n---")
    widths = []
    for boards in ({"small": SMALL}, {"small": SMALL, "tiny": one_square}):
        monkeypatch.setattr(scorecard, "BOARDS", boards)
        monkeypatch.setattr(scorecard, "GROUPS", {"tuning": ("scripted-leader",)})
        row = scorecard.evaluate("scripted-shy", 40, compare=[])["rows"][0]
        widths.append(np.ptp(row["moves_interval"]))
    assert widths[1] == pytest.approx(widths[0] / 2, rel=0.05)


def test_the_command_prints_and_saves_the_scorecard(small, cli, tmp_path):
    command = "evaluate", "scripted-shy", "--games", 2, "--no-compare", "--out", "scores"
    status, output, _ = cli(*command, "--json")
    assert status == 0
    assert json.loads(output) == json.loads((tmp_path / "scores/scorecard.json").read_text())
    assert "Scorecard 1" in (tmp_path / "scores/scorecard.txt").read_text()
    assert (tmp_path / "scores/scorecard.png").read_bytes().startswith(b"\x89PNG")
    status, _, error = cli(*command)
    assert status == 2
    assert "--force" in error


def test_an_unknown_agent_is_refused(cli):
    status, _, error = cli("evaluate", "nobody")
    assert status == 2
    assert "unknown agent 'nobody'" in error
