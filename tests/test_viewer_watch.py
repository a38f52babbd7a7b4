"""`cardsbot watch`, apart from the window."""

import sys
from pathlib import Path

import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence
from viewer_driver import run_until, targets

import cardsbot
from cardsbot import viewer
from cardsbot.agents import make_agent
from cardsbot.game import Insight, Record
from cardsbot.render.painter import paint
from cardsbot.render.pen import Pen
from cardsbot.render.renderer import pixels
from cardsbot.render.scene import Controls
from cardsbot.sims import load_records, save_records
from cardsbot.viewer.session import Replay
from cardsbot.viewer.watching import Watching
from cardsbot.viewer.worker import Worker

SQUARES = cardsbot.make_game("squares", max_moves=30)
SMALL = ("--size", "640x360", "--pair", "random,random", "--max-moves", 6)


class Still:
    def reset(self, game, seat, rng):
        self.game, self.belief = game, np.ones(game.n_places)

    def act(self, observation):
        return 0


class Talker(Still):
    def act(self, observation):
        return self.game.say_card("left") * (observation["turn"] in (4, 9))


class Hearer(Still):
    def act(self, observation):
        if message := self.game.read(observation["heard"]):
            self.belief *= self.game.likelihood()[message.meaning]
        return 0

    def insight(self):
        return Insight(self.belief, values={0: -9, 1: 3, 2: 1, 3: 2, 4: float("nan")})


def told(show):
    while not show.story.over:
        show.advance()
    return show.story


def watching(*pair):
    screen = Watching(Worker(), viewer.pairing(SQUARES, pair))
    run_until(screen, lambda: screen.show.story.over)
    return screen


def drawn(scene, size=(1280, 720)):
    paint(surface := pygame.Surface(size), scene)
    return pixels(surface).astype(int)


def test_keys_pause_step_jump_and_change_speed_and_view():
    screen = watching(Talker, Still)

    def after(*keys, seconds=0.0):
        for key in keys:
            screen.press(key)
        screen.tick(seconds)
        return screen.frame()[0].turn

    assert after(seconds=0.26) == 2
    assert after("space", seconds=5) == 2
    assert after("right", "right", "left", seconds=5) == 3
    assert [after("page down"), after("page down"), after("page up")] == [5, 10, 5]
    assert [after("end"), after("right"), after("home"), after("left")] == [30, 30, 0, 0]
    assert after("end", "space", "up", seconds=0.26) == 4
    assert [after("v") and screen.view for _ in range(3)] == [0, 1, None]
    drawn = targets(screen)
    screen.click(drawn, drawn.timeline.center)
    assert after(seconds=5) == 15


def test_the_next_game_is_the_one_that_simulate_plays():
    screen = watching("random", "random")
    games = cardsbot.simulate([("random", "random")], task="squares", games=3, max_moves=30)
    for key, number in [("p", 0), ("n", 1), ("n", 2), ("p", 1)]:
        screen.press(key)
        run_until(screen, lambda: screen.show.story.over)
        row, record = games.iloc[number], screen.show.record()
        assert record.deal == (row.start_0, row.start_1, row.card)
        assert len(screen.show.story.lines[None]) == row.messages


@pytest.mark.parametrize("seat", [0, 1])
def test_a_message_reshapes_the_listeners_map_on_the_turn_that_it_is_shown(seat):
    shows = viewer.pairing(SQUARES, [Talker, Hearer][:: 1 if seat else -1])
    for story in (told(shows(0)), told(shows(1))):
        before, after = (story.scene(turn) for turn in (4, 5))
        assert (before.lines, after.lines[0].text) == ([], "it's on the left")
        left = SQUARES.coordinates[:, 1] < 8
        shares = [each.players[seat].mind.maps[0].chances[left].sum() for each in (before, after)]
        assert shares[0] == pytest.approx(left.mean()) and shares[1] > 0.7
        assert after.players[1 - seat].mind.maps == ()
    faded = drawn(after._replace(phase=0))
    assert (np.abs(drawn(after) - faded).max(axis=2) > 20).sum() > 10_000


def test_the_best_actions_are_listed_and_the_chosen_one_always():
    mind = told(viewer.pairing(SQUARES, [Hearer, Still])(0)).scene(0).players[0].mind
    assert mind.options == (("up", 3, False), ("left", 2, False), ("stay", -9, True))


@pytest.mark.parametrize(
    ("insight", "complaint"),
    [
        (lambda self: Insight(np.ones(3)), "belief must be 231 finite numbers"),
        (lambda self: Insight(partner=-self.belief), "partner must be 231 finite numbers"),
        (lambda self: Insight(values={999: 1}), "values must map actions to numbers"),
        (lambda self: self.belief, "return a cardsbot.game.Insight or None, not ndarray"),
        (lambda self: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_insight_is_named(insight, complaint):
    show = viewer.pairing(SQUARES, [Still, type("Mine", (Still,), {"insight": insight})])(0)
    with pytest.raises(cardsbot.InputError, match=f"Mine in seat 1, turn 0, insight.*{complaint}"):
        show.advance()


def test_the_turns_before_an_agent_fails_can_still_be_studied():
    class Failing(Still):
        def act(self, observation):
            return 1 // (7 - observation["turn"])

    screen = watching(Failing, Still)
    assert screen.frame()[1].banner == ""
    screen.tick(10)
    scene, controls = screen.frame()
    assert scene.turn == 7 and "turn 7: ZeroDivisionError" in controls.banner
    first = screen.worker.error
    screen.press("n")
    screen.tick(0)
    run_until(screen, lambda: False)
    assert (screen.number, screen.show.story.turns, screen.worker.first_error) == (1, 7, first)


@pytest.mark.parametrize("start", [0, 115, 230])
def test_a_notice_hides_no_player(start):
    scene = viewer.pairing(SQUARES, [Still, Still], deal=(start, 110, 7))(0)
    scene.advance()
    canvas = pygame.Surface((640, 360))
    grid = paint(canvas, scene.story.scene(0)).grid
    heads = [grid.outline(player.square) for player in scene.story.snapshots[0].players]
    bare = [pygame.image.tobytes(canvas.subsurface(head), "RGB") for head in heads]
    paint(canvas, scene.story.scene(0), Controls(banner="The game cannot go on. " * 5))
    assert bare == [pygame.image.tobytes(canvas.subsurface(head), "RGB") for head in heads]


def test_a_map_is_marked_heard_only_if_the_message_arrived(monkeypatch):
    marks, pill = [], Pen.pill
    monkeypatch.setattr(
        Pen, "pill", lambda pen, text, *a, **k: marks.append(text) or pill(pen, text, *a, **k)
    )
    for mute in (False, True):
        game = cardsbot.make_game("squares", max_moves=6, mute=mute)
        drawn(told(viewer.pairing(game, [Talker, Hearer])(0)).scene(5))
        assert marks == ["heard"]  # From the first game alone.


def test_a_png_is_the_frame_and_a_gif_is_the_game(tmp_path):
    shows, size = viewer.pairing(SQUARES, [Talker, Hearer]), (640, 360)
    story = told(shows(0))
    viewer.watch(shows, record=tmp_path / "a.png", turn=5, size=size)
    viewer.watch(shows, record=tmp_path / "a.gif", speed=2, size=size)
    with Image.open(tmp_path / "a.png") as picture:
        assert (np.asarray(picture) == drawn(story.scene(5), size)).all()
    with Image.open(tmp_path / "a.gif") as film:
        frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(film)]
    assert len(frames) == 31
    for turn in (0, 5, 30):
        errors = np.abs(frames[turn] - drawn(story.scene(turn), size))
        assert errors.mean() < 1.5 and errors.max() < 60


@pytest.mark.parametrize("name", ["a.gif", "a.PNG"])
def test_a_recording_replaces_only_a_recording(cli, name):
    for _ in range(2):
        assert cli("watch", *SMALL, "--record", name) == (0, "", "")
    Image.new("RGB", (4, 4)).save(name)
    photo = Path(name).read_bytes()
    status, _, error = cli("watch", *SMALL, "--record", name)
    assert (status, "--force" in error, Path(name).read_bytes()) == (2, True, photo)
    assert cli("watch", *SMALL, "--record", name, "--force")[0] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
@pytest.mark.parametrize(
    ("command", "driver"), [("watch", {}), ("play", {"SDL_VIDEODRIVER": "dummy"})]
)
def test_with_no_display_the_way_out_is_named(command, driver, spawn, monkeypatch, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    process = spawn("-m", "cardsbot", command, **driver)
    output, error = process.communicate()
    assert (process.returncode, output, list(tmp_path.iterdir())) == (2, "", [])
    assert error.count("\n") == 1 and "no display" in error and "--record" in error


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("watch --record a.mp4", "must end in .gif or .png"),
        ("watch --record nowhere/a.gif", "cannot be written"),
        ("watch --pair dialog", "two agents"),
        ("watch --pair dialog,nobody", "unknown agent 'nobody'"),
        ("watch --deal 1,2", "a deal is three places"),
        ("watch --deal 1,2,231", "from 0 to 230"),
        ("watch --deal a,b,c", "--deal takes the numbers of places"),
        ("watch --size big", "as in 1280x720"),
        ("watch --size 10x10", "the width must be"),
        ("watch --speed 0", "the speed must be"),
        ("watch --view 2", "unknown view"),
        ("watch --game -1", "the game's number must be"),
        ("watch --seed -1", "the seed must be"),
        ("watch --pair random,random --max-moves 3 --turn 9 --record a.png", "ends at turn 3"),
        ("watch --replay . --board 2b", "leave --board out"),
        ("watch --replay .", "has no run.json"),
        ("watch --transcript nothing.csv", "nothing.csv"),
        ("play --seat 2", "the seat must be"),
        ("play --partner nobody", "unknown agent"),
    ],
)
def test_bad_options_get_one_line(cli, tmp_path, arguments, complaint):
    status, output, error = cli(*arguments.split())
    assert (status, output, error.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert complaint in error


def test_a_stored_game_replays_as_it_was_played(cli):
    settings = ("--task", "squares", "--max-moves", 30, "--seed", 5, "--pair", "random,random")
    assert cli("simulate", *settings, "--games", 3, "--turns", "--out", "run")[0] == 0
    shows = viewer.replays("run")
    live = told(viewer.pairing(SQUARES, ["random"] * 2, seed=5)(2))
    assert told(replay := shows(2)).snapshots == live.snapshots
    assert replay.record() == next(load_records("run", games=2)).record
    assert shows(3) is None
    assert cli("watch", "--replay", "run", "--game", 2, "--record", "a.png")[0] == 0
    assert "from 0 to 2" in cli("watch", "--replay", "run", "--game", 3, "--record", "a.png")[2]


def test_a_replay_runs_no_code_that_a_folder_names(tmp_path, write):
    agent = write("mine.py", "raise SystemExit('it ran')")
    save_records(tmp_path / "run", f"{agent}:Mine,human", [Record(SQUARES, (0, 1, 9), [(2, 0)])])
    story = told(viewer.replays(tmp_path / "run")(0))
    assert (story.turns, story.snapshots[-1].outcome) == (1, "Unfinished")


def test_a_replay_shows_a_mind_only_while_it_agrees_with_the_record():
    record = Record(SQUARES, (0, 1, 9), [(0, 0), (0, 0), (2, 0), (0, 0)])
    story = told(Replay(record, [make_agent(Hearer), None], ("a", "b"), ""))
    shown = [bool(story.scene(turn).players[0].mind.options) for turn in range(5)]
    assert shown == [True, True, False, False, False]
    assert story.scene(4).players[0].trail == [(1, 1), (2, 1)]


TRANSCRIPT = """\
Server,0,CREATE_ENVIRONMENT,"-------;-   b -;-     -;-------;NEW_SECTION1,2:4H;1,2:KS;2,5:10C;"
Server,0,P1_MAX_LINEOFSIGHT,1
Player 1,10,PLAYER_INITIAL_LOCATION,"1,1"
Player 2,10,PLAYER_INITIAL_LOCATION,"2,4"
Player 1,20,PLAYER_MOVE,"1,2"
Player 1,30,PLAYER_PICKUP_CARD,"1,2:4H"
Player 2,40,CHAT_MESSAGE_PREFIX,"=so, what now?"
Player 1,50,PLAYER_MOVE,"1,3"
Player 1,60,PLAYER_DROP_CARD,"1,3:4H"
"""


def test_a_transcript_replays_with_its_cards_hands_and_free_text(cli, write):
    story = told(viewer.transcripts(write("game.csv", TRANSCRIPT))(0))
    assert story.scene(0, 0).piles == {(1, 2): ("",)}
    assert story.scene(2).players[0].hand == ("4H",)
    assert story.scene(3, 0).lines == [(1, 3, "=so, what now?", "", True)]
    end = story.scene(5)
    assert end.piles == {(1, 2): ("KS",), (1, 3): ("4H",), (2, 5): ("10C",)}
    assert (end.outcome, end.walls) == ("Ended after 2 moves", {(1, 4)})
    assert cli("watch", "--transcript", "game.csv", "--record", "a.gif", *SMALL[:2])[0] == 0


def test_a_turn_after_an_early_win_records_the_last(cli, tmp_path):
    watch = ("watch", "--task=regions", "--pair=listener,listener", "--deal=3,3,3")
    status, _, error = cli(*watch, "--turn=49", "--record=late.png")
    assert status == 0 and "which is shown instead" in error
    assert cli(*watch, "--record=last.png")[0] == 0
    assert (tmp_path / "late.png").read_bytes() == (tmp_path / "last.png").read_bytes()
