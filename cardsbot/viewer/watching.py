"""Watching games: playing, pausing, stepping and changing sides."""

import time

from cardsbot.render.painter import Targets
from cardsbot.render.pen import Point
from cardsbot.render.scene import Controls, Scene
from cardsbot.render.story import View
from cardsbot.viewer.screen import Screen, seconds
from cardsbot.viewer.session import Show, Shows
from cardsbot.viewer.worker import Worker

VIEWS: dict[View, str] = {None: "spectator", 0: "player 0's view", 1: "player 1's view"}
SLOWEST, FASTEST = 1 / 8, 64
_AHEAD = 2000
"""The game is played at most so many turns beyond the one that is shown."""
_KEYS = (
    ("Space", "pause"),
    ("← →", "step"),
    ("PgUp PgDn", "to a message"),
    ("Home End", "jump"),
    ("↑ ↓", "speed"),
    ("V", "view"),
    ("N", "next game"),
    ("P", "previous"),
    ("Esc", "quit"),
)


class Watching(Screen):
    """Shows some games, from game `number` on."""

    def __init__(
        self,
        worker: Worker,
        shows: Shows,
        number: int = 0,
        view: View = None,
        speed: float = 1,
    ) -> None:
        super().__init__(worker)
        self._shows, self.view, self.speed = shows, view, speed
        self.keys: tuple[tuple[str, str], ...] = _KEYS
        self.paused = False
        self._open(number)
        self._advanced = self.show

    def _open(self, number: int) -> None:
        if number >= 0 and (show := self._shows(number)):
            self.show, self.number, self._waited = show, number, 0.0
            self.turn, self._goal, self._elapsed = 0, 0, 0.0

    def go_to(self, turn: int) -> None:
        """Pause at a turn, as soon as it has been played."""
        self.paused, self._goal, self._elapsed = True, max(turn, 0), float("inf")
        self.turn = max(min(turn, self.show.story.turns), 0)

    def press(self, key: str, held: bool = False) -> None:
        story = self.show.story
        spoken = [line.turn for line in story.lines[self.view]]
        match key:
            case "space" if story.over and self.turn == story.turns:
                self.go_to(0)
                self.paused, self._elapsed = False, 0.0
            case "space":
                self.paused = not self.paused
            case "right" if self.turn < story.turns:
                self.go_to(self.turn + 1)
                self._elapsed = self._elapsed if held else 0.0
            case "right":
                self.go_to(self.turn + 1)
            case "left":
                self.go_to(self.turn - 1)
            case "home":
                self.go_to(0)
            case "end":
                self.go_to(story.turns + _AHEAD)
            case "page down":
                self.go_to(min((t for t in spoken if t > self.turn), default=story.turns))
            case "page up":
                self.go_to(max((t for t in spoken if t < self.turn), default=0))
            case "up" | "+" | "=" | "[+]":
                self.speed = min(self.speed * 2, FASTEST)
            case "down" | "-" | "[-]":
                self.speed = max(self.speed / 2, SLOWEST)
            case "v":
                self.view = {None: 0, 0: 1, 1: None}[self.view]
            case "n" | "p":
                self._open(self.number + (1 if key == "n" else -1))
            case "escape" | "q":
                self.closed = True

    def click(self, targets: Targets, point: Point, dragged: bool = False) -> None:
        bar = targets.timeline
        if bar.inflate(bar.height, bar.height).collidepoint(point):
            self.go_to(round(min((point[0] - bar.left) / bar.width, 1) * self.show.story.turns))

    def tick(self, passed: float) -> None:
        show, story = self.show, self.show.story
        if self._advanced is not show and not self.worker.busy:
            self._advanced, self.worker.error = show, None  # A failure ends only its own game.
        if (
            self.worker.ready
            and not story.over
            and story.turns < max(self.turn + _AHEAD, self._goal)
        ):
            self._advanced = show
            self.worker.begin(lambda: _advance(show))
        if not story.snapshots:
            self._waited += passed
            return
        if self.turn < self._goal:
            self.turn = min(self._goal, story.turns)
        if self.turn == self._goal or story.over:
            self._goal = 0
        length = sum(seconds(story, self.turn, self.view))
        self._elapsed = min(self._elapsed, length) + passed * self.speed
        while not self.paused and self._elapsed >= length and self.turn < story.turns:
            self.turn, self._elapsed = self.turn + 1, self._elapsed - length
            length = sum(seconds(story, self.turn, self.view))

    def frame(self) -> tuple[Scene, Controls]:
        story = self.show.story
        phase = min(self._elapsed / seconds(story, self.turn, self.view)[0], 1)
        state = f"{VIEWS[self.view]} · speed {self.speed:g}\N{MULTIPLICATION SIGN}"
        return story.scene(self.turn, self.view, phase), Controls(
            self.keys,
            state="paused · " * self.paused + state,
            banner=self.notice(story, self.turn),
            turns=max(story.turns, 0),
            spoken=tuple(story.lines[self.view]),
        )


def _advance(show: Show) -> None:
    """Play for a short while, after which the window may want another game."""
    until = time.monotonic() + 0.02
    while not show.story.over and time.monotonic() < until:
        show.advance()
