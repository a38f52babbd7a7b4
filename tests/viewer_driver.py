"""Driving the viewer's screens as the window does, with time that passes at once."""

import time

import pygame

from cardsbot import corpus
from cardsbot.agents import make_agent
from cardsbot.render.painter import SIZE, paint
from cardsbot.viewer.playing import Playing
from cardsbot.viewer.session import Session
from cardsbot.viewer.worker import Worker


def until(condition, between=lambda: time.sleep(0.02), patience=120):
    """Wait for something, which may need compiling on a busy machine."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        between()
    return result


def run_until(screen, condition, passed=0.0):
    def tick():
        screen.tick(passed)
        if screen.worker.busy:
            time.sleep(0.0002)

    return until(lambda: condition() or (screen.worker.error and not screen.worker.busy), tick)


def targets(screen):
    return paint(pygame.Surface(SIZE), *screen.frame())


class Person:
    """Sits at `cardsbot play`. Each method returns once the game is waiting for the next."""

    def __init__(self, game, partner, seat=0, seed=0, deal=None, spare=None):
        agents = [make_agent(partner)] * 2
        agents[seat], self.kept = None, []
        self.screen = Playing(
            Worker(),
            lambda number: Session(game, agents, ("a", "b"), seed, number, deal),
            seat,
            corpus.parse,
            lambda session: self.kept.append(session.record()) or "kept",
            spare,
        )
        self.settle()

    def settle(self):
        screen = self.screen
        run_until(screen, lambda: screen.idle and (screen.review or not self.over), 10)
        screen.tick(10)
        if screen.worker.error:
            raise screen.worker.error

    @property
    def over(self):
        return self.screen.session.story.over

    @property
    def scene(self):
        return self.screen.frame()[0]

    @property
    def controls(self):
        return self.screen.frame()[1]

    @property
    def actions(self):
        return [turn[self.screen.seat] for turn in self.screen.session.record().actions]

    def press(self, *keys):
        for key in keys:
            self.screen.press(key)
            if key == "space":
                self.screen.write(" ")
        self.settle()

    def type(self, text):
        for letter in text:
            self.screen.press("space" if letter == " " else letter.lower())
            self.screen.write(letter)

    def say(self, text):
        self.type(text)
        self.press("return")

    def click(self, what):
        """Click a square, or a card by its name."""
        drawn = targets(self.screen)
        point = drawn.cards[what].center if isinstance(what, str) else drawn.grid.centre(what)
        self.screen.click(drawn, point)
        self.settle()
