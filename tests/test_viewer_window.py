"""The real window, on a display of its own, with real key presses."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab
from viewer_driver import until

import cardsbot
from cardsbot.render import palette
from cardsbot.sims import load_records

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
AGENTS = """
class Still:
    def reset(self, game, seat, rng): pass
    def act(self, observation): return 0

class Endless(Still):
    def reset(self, game, seat, rng):
        while True: pass
"""


@pytest.fixture(scope="module")
def display():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1000x700x24", "-nolisten", "tcp"]
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "-noreset"], **quiet) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


class Window:
    def __init__(self, display, process):
        self.display, self.process = display, process
        self.id = self.until(self.find)
        self.do("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)

    def find(self):
        """The window, once it has been drawn. In some locales xdotool cannot search by title."""
        found = self.do("search", "--class", ".").split()
        return next((each for each in found if "turn" in self.do("getwindowname", each)), None)

    def until(self, condition):
        def wait():
            assert self.process.poll() is None, self.process.communicate()
            time.sleep(0.1)

        return until(condition, wait)

    def do(self, *arguments):
        command, environment = ["xdotool", *map(str, arguments)], {"DISPLAY": self.display}
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        return done.stdout.strip()

    def shows(self, title):
        self.until(lambda: self.do("getwindowname", self.id) == f"cardsbot: {title}")

    def where(self, colour):
        """The rows and columns of the screen that have a colour."""
        picture = np.asarray(ImageGrab.grab(xdisplay=self.display))
        return np.argwhere((picture == colour).all(axis=2))

    def ends(self):
        output, errors = self.process.communicate(timeout=300)
        assert self.process.returncode == 0, errors
        return output


@pytest.fixture
def window(display, spawn, write):
    write("agents.py", AGENTS)
    processes = []

    def start(command, *options):
        arguments = ("-m", "cardsbot", command, "--size", "640x360", *options)
        processes.append(spawn(*arguments, DISPLAY=display, SDL_VIDEODRIVER="x11"))
        return Window(display, processes[-1])

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_watching_by_keys_and_resizing(window):
    pair = "agents.py:Still,agents.py:Still"
    shown = window("watch", "--pair", pair, "--max-moves", 40, "--turn", 10, "--deal", "0,50,100")
    shown.shows("turn 10")
    shown.do("key", "Right", "Right", "Right", "Left", "x")
    shown.shows("turn 12")
    assert len(shown.where(palette.GOLD))
    shown.do("key", "v")
    shown.until(lambda: not len(shown.where(palette.GOLD)))
    shown.do("windowsize", shown.id, 900, 600)
    shown.until(lambda: shown.where(palette.PAGE).max(axis=0).tolist() == [599, 899])
    shown.do("key", "Up", "Up", "Up", "space")
    shown.shows("turn 40, Out of time")
    shown.do("key", "Home")
    shown.shows("turn 0")
    shown.process.terminate()  # SDL makes of this the same event as of a click on the close button.
    assert shown.ends() == ""


def test_the_window_answers_and_closes_while_an_agent_is_getting_ready(window):
    shown = window("watch", "--pair", "agents.py:Endless,random")
    shown.do("windowsize", shown.id, 800, 500)
    shown.until(lambda: shown.where(palette.PAGE).max(axis=0).tolist() == [499, 799])
    shown.do("key", "q")
    assert shown.ends() == ""


def test_playing_by_keys_and_typing_and_a_closed_terminal_saves_both_games(window, tmp_path):
    shown = window("play", "--partner", "agents.py:Still", "--deal", "0,2,2")
    shown.do("key", "Right")
    shown.shows("turn 1")
    shown.do("type", "hello")
    shown.do("key", "Return", "F5")
    shown.do("type", "its in the Upper-left corner")
    shown.do("key", "Return", "space", "Right")
    shown.shows("turn 5, Won in 5 moves")
    shown.until(
        lambda: shown.do("key", "Left") or "turn 5" not in shown.do("getwindowname", shown.id)
    )
    shown.do("key", "n")
    shown.shows("turn 0")
    shown.do("key", "Down")
    shown.shows("turn 1")
    shown.process.send_signal(signal.SIGHUP)
    assert shown.ends().count("Saved as game") == 2
    [folder] = (tmp_path / "played").iterdir()
    won, left = (each.record for each in load_records(folder, "human,agents.py:Still"))
    game = cardsbot.make_game("squares", talk="open")
    right = game.move("right")
    said = [game.n_actions, game.say_card("top left corner")]
    assert [turn[0] for turn in won.actions] == [right, *said, 0, right]
    assert list(won.texts.values()) == ["hello", "its in the Upper-left corner"]
    assert (won.won, left.over, left.actions) == (True, False, [(game.move("down"), 0)])


HUMAN = """
import pygame, cardsbot, numpy as np
from cardsbot.game import Record
from cardsbot.render import Renderer
from PIL import ImageGrab

record, shown = Record(cardsbot.make_game(), (0, 1, 2), []), Renderer("human", (1000, 700), 100)
frame = Renderer("rgb_array", (1000, 700)).render(record)
assert any(
    shown.render(record) is None and (np.asarray(ImageGrab.grab()) == frame).mean() > 0.999
    for _ in range(100)
)
shown.close()
assert pygame.display.get_init()
"""


def test_the_human_mode_shows_what_the_array_mode_returns(display, spawn):
    process = spawn("-c", HUMAN, DISPLAY=display, SDL_VIDEODRIVER="x11")
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
