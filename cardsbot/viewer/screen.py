"""What the window shows, apart from the window, so that it can be driven without one."""

from abc import ABC, abstractmethod

from cardsbot.render.painter import Targets
from cardsbot.render.pen import Point
from cardsbot.render.scene import Controls, Scene
from cardsbot.render.story import Story, View
from cardsbot.viewer.worker import Worker

_STEP, _TRAVEL, _READING = 0.125, 0.7, 1.0


class Screen(ABC):
    """Takes keys, text, clicks and the passing of time, and says what to draw.

    Attributes:
        closed: Whether the user has asked to leave.
    """

    def __init__(self, worker: Worker) -> None:
        self.worker, self.closed, self._waited = worker, False, 0.0

    @abstractmethod
    def press(self, key: str, held: bool = False) -> None:
        """Take a key by pygame's name for it. If `held`, it is being repeated."""

    def write(self, text: str) -> None:  # noqa: B027
        """Take typed text."""

    @abstractmethod
    def click(self, targets: Targets, point: Point, dragged: bool = False) -> None:
        """Take a press of the mouse's button, or a movement with it down."""

    @abstractmethod
    def tick(self, passed: float) -> None:
        """Let some seconds pass."""

    @abstractmethod
    def frame(self) -> tuple[Scene, Controls]:
        """What to draw now."""

    def notice(self, story: Story, turn: int) -> str:
        """Why the game goes no further, if it does not."""
        if self.worker.error and turn >= story.turns:
            return f"The game cannot go on. {self.worker.error}"
        if story.snapshots or self._waited < 0.3:
            return ""
        notice = f"Getting the agents ready … {self._waited:.0f} s."
        return notice + " The first use of a bot on a board is the slowest." * (self._waited > 2)


def seconds(story: Story, turn: int, view: View) -> tuple[float, float]:
    """At the usual speed: how long a turn's movement takes, and how long it then stays."""
    spoken = any(line.turn == turn for line in story.said(turn, view)[-1:])
    if story.maze.regions is not None:
        return _TRAVEL, _READING if spoken else _STEP
    if spoken:
        return 2 * _STEP, _READING
    # Where waiting is free, players may do much of it.
    if story.maze.hand_size and turn > 0:
        before, now = story.snapshots[turn - 1 : turn + 1]
        if before == now if view is None else before.players[view] == now.players[view]:
            return _STEP / 8, 0
    return _STEP, 0
