"""A game's turns, kept so that any of them can be shown from any side."""

import bisect
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from cardsbot.game.board import DIRECTIONS
from cardsbot.render.scene import NO_PILES, Line, Maze, Mind, Piles, Player, Scene, Square, cells

View = int | None
"""A seat, or None for a spectator."""
NOWHERE = (-1, -1)
"""The square of a player who is not on the board."""
_TRAIL, _LINES = 700, 40
"""A scene has at most so many of the latest steps, and lines."""
_LONGEST_LINE = 500
_JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"
"""Emoji and several scripts need these, though they print nothing."""


class PlayerView(NamedTuple):
    """One player between two turns. `piles`, `walls` and `wanted` are as far as it knows."""

    square: Square
    note: str = ""
    piles: Piles = NO_PILES
    walls: frozenset[Square] = frozenset()
    hand: tuple[str, ...] = ()
    sight: frozenset[Square] = frozenset()
    searching: bool = False
    searched: frozenset[Square] = frozenset()
    wanted: frozenset[str] = frozenset()
    declared: bool = False
    partner_note: str = ""


class Snapshot(NamedTuple):
    """A game between two turns. `outcome` is empty until the end."""

    players: tuple[PlayerView, PlayerView]
    piles: Piles
    wanted: frozenset[str] = frozenset()
    outcome: str = ""


class Speech(NamedTuple):
    """A message in words: as it was meant, as it was heard (if at all), and as it was typed."""

    seat: int
    meant: str
    heard: str
    typed: str | None = None


class Story:
    """One thread may add turns while another shows them.

    Attributes:
        snapshots: `[t]` is the game after t turns.
        lines: All that was said, as far as each view knows.
        minds: What each seat was thinking at a snapshot, where that is known.
        thinking: Whether there are, or will be, minds to show.
        invisible: The invisible walls, which a spectator sees.
    """

    def __init__(self, maze: Maze, title: str, subtitle: str, names: tuple[str, str]) -> None:
        self.maze, self.title, self.subtitle, self.names = maze, title, subtitle, names
        self.snapshots: list[Snapshot] = []
        self.lines: dict[View, list[Line]] = {None: [], 0: [], 1: []}
        self.minds: dict[tuple[int, int], Mind] = {}
        self.thinking, self.invisible = False, cells(maze.board, "b")
        self._trails: tuple[list[Square], list[Square]] = [], []
        self._walked: list[list[int]] = []

    @property
    def turns(self) -> int:
        """The latest turn that can be shown; -1 before the deal."""
        return len(self.snapshots) - 1

    @property
    def over(self) -> bool:
        return bool(self.snapshots and self.snapshots[-1].outcome)

    def add(self, snapshot: Snapshot, speeches: Iterable[Speech] = ()) -> None:
        """Add the deal, or the next turn with what was said on it."""
        for trail, player in zip(self._trails, snapshot.players, strict=True):
            if trail and self.maze.regions is not None:
                trail += shortest_path(cells(self.maze.board, " "), trail[-1], player.square)
            elif player.square not in (NOWHERE, *trail[-1:]):
                trail.append(player.square)
        self._walked.append([len(trail) for trail in self._trails])
        for speech in speeches:
            seat = speech.seat
            meant, heard, typed = (printable(text or "") for text in speech[1:])
            reading = "" if typed in ("", meant) else f"read as: {meant}"
            own = Line(seat, len(self.snapshots), typed or meant, reading)
            mishap = f"heard as: {heard}" if heard else "not heard"
            self.lines[seat].append(own)
            self.lines[None].append(
                own if heard == meant else own._replace(gloss=mishap, heard=bool(heard))
            )
            self.lines[1 - seat] += [Line(seat, own.turn, heard)] * bool(heard)
        self.snapshots.append(snapshot)

    def end(self, outcome: str) -> None:
        """Make the latest snapshot the last, if it is not."""
        if not self.over:
            self.snapshots[-1] = self.snapshots[-1]._replace(outcome=outcome)

    def forget_past(self) -> None:
        """Free the turn before the last two, in a story of which only the present is shown."""
        if len(self.snapshots) > 2:
            self.snapshots[-3], self._walked[-3] = self.snapshots[0], self._walked[0]

    def trail(self, seat: int) -> Sequence[Square]:
        """All the squares that a player has walked, in order."""
        return self._trails[seat]

    def interrupts_walk(self, seat: int) -> bool:
        """Whether the latest turn brought something that a walking player would stop for."""
        before, you = (snapshot.players[seat] for snapshot in self.snapshots[-2:])
        return (
            any(line.turn == self.turns for line in self.lines[seat][-1:])
            or before.square == you.square
            or bool(you.wanted.intersection(you.piles.get(you.square, ())))
        )

    def said(self, turn: int, view: View) -> list[Line]:
        """The latest lines up to a turn."""
        count = bisect.bisect(self.lines[view], turn, key=lambda line: line.turn)
        return self.lines[view][max(count - _LINES, 0) : count]

    def scene(self, turn: int, view: View = None, phase: float = 1.0) -> Scene:
        """The game after a turn. A seat's view holds nothing that it could not know."""
        players = [Player(name) for name in self.names]
        scene = Scene(self.maze, self.title, self.subtitle, players, self.thinking, phase)
        if not self.snapshots:
            return scene
        snapshot = self.snapshots[turn]
        scene = scene._replace(turn=turn, outcome=snapshot.outcome, lines=self.said(turn, view))
        if view is None:
            return scene._replace(
                players=[self._player(turn, seat) for seat in range(2)],
                piles=snapshot.piles,
                walls=self.invisible,
                wanted=snapshot.wanted,
            )
        own = snapshot.players[view]
        players[view] = self._player(turn, view)
        players[1 - view] = Player(self.names[1 - view], note=own.partner_note or "not in view")
        return scene._replace(piles=own.piles, walls=own.walls, wanted=own.wanted)

    def _player(self, turn: int, seat: int) -> Player:
        player, before = self.snapshots[turn].players[seat], max(turn - 1, 0)
        walked, earlier = self._walked[turn][seat], self.minds.get((before, seat), Mind())
        return Player(
            self.names[seat],
            trail=self._trails[seat][max(walked - _TRAIL, 0) : walked],
            stride=walked - self._walked[before][seat],
            note=player.note,
            hand=player.hand,
            piles=player.piles,
            sight=player.sight,
            searching=player.searching,
            searched=player.searched,
            # Nobody decides anything at the end, so the last beliefs stay.
            mind=self.minds.get((turn, seat), Mind(earlier.maps)),
            earlier=earlier,
        )


def shortest_path(open_squares: Collection[Square], start: Square, goal: Square) -> list[Square]:
    """The squares after `start`, up to the goal. There are none if no path leads there."""
    onward, frontier = {goal: goal}, deque([goal] if goal in open_squares else [])
    while frontier and start not in onward:
        row, column = square = frontier.popleft()
        for down, across in DIRECTIONS.values():
            if (beside := (row + down, column + across)) in open_squares and beside not in onward:
                onward[beside] = square
                frontier.append(beside)
    path = []
    while start != goal and start in onward:
        path.append(start := onward[start])
    return path


def printable(text: str) -> str:
    """One line of a text, without the characters that a font cannot set."""
    line = " ".join(text[:_LONGEST_LINE].split())
    return "".join(
        each if each.isprintable() or each in _JOINERS else "\N{REPLACEMENT CHARACTER}"
        for each in line
    )
