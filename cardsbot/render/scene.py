"""What one frame shows, as plain data. The drawing knows no task, and no rules."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from cardsbot.game import Board

Square = tuple[int, int]
"""A row and a column."""
Piles = Mapping[Square, tuple[str, ...]]
"""The cards on each square that has any, by names such as "10H". A card face down is ""."""
NO_PILES: Piles = MappingProxyType({})
OPTIONS = 3
"""How many of an agent's best actions are shown."""


class Maze(NamedTuple):
    """The part of the picture that stays the same all game. It is hashable.

    Attributes:
        board: The maze.
        regions: The region of each open square, if the places are regions.
        hand_size: How many cards a player can hold.
    """

    board: Board
    regions: tuple[int, ...] | None = None
    hand_size: int = 0


class Line(NamedTuple):
    """Something said. `gloss` is a remark below it, such as how typed text was read."""

    seat: int
    turn: int
    text: str
    gloss: str = ""
    heard: bool = True


@dataclass(frozen=True, eq=False)
class Heat:
    """A belief: a probability for each place. `seat` is whose it is, or is thought to be."""

    caption: str
    chances: np.ndarray
    seat: int


class Option(NamedTuple):
    """An action that an agent weighed."""

    name: str
    value: float
    chosen: bool


class Mind(NamedTuple):
    """What an agent shows of its thinking. `unit` is what the options' values measure."""

    maps: tuple[Heat, ...] = ()
    options: tuple[Option, ...] = ()
    unit: str = ""
    note: str = ""


class Player(NamedTuple):
    """One seat.

    Attributes:
        name: What to call its agent.
        trail: The squares that it has walked, up to where it stands. Empty if it is hidden.
        stride: How many of those steps it took on the latest turn.
        note: A few words on how it is doing.
        hand: The cards that it holds.
        piles: The cards on the board, as far as it knows.
        sight: The squares that it can see from here.
        searching: Whether it has just searched its region.
        searched: The centres of the regions that it has searched in vain.
        mind: Its thinking on this turn.
        earlier: Its thinking on the turn before, which the picture fades from.
    """

    name: str
    trail: Sequence[Square] = ()
    stride: int = 0
    note: str = ""
    hand: tuple[str, ...] = ()
    piles: Piles = NO_PILES
    sight: frozenset[Square] = frozenset()
    searching: bool = False
    searched: frozenset[Square] = frozenset()
    mind: Mind = Mind()
    earlier: Mind = Mind()


class Scene(NamedTuple):
    """A game after some turns, as a spectator or one player sees it.

    Attributes:
        walls: The invisible walls to draw.
        wanted: The cards to pick out from the rest.
        lines: The latest things said.
        thinking: Whether to make room for the players' minds.
        phase: How far the latest turn's movement has got, from 0 to 1.
    """

    maze: Maze
    title: str
    subtitle: str
    players: Sequence[Player]
    thinking: bool = False
    phase: float = 1.0
    turn: int = 0
    outcome: str = ""
    piles: Piles = NO_PILES
    walls: frozenset[Square] = frozenset()
    wanted: frozenset[str] = frozenset()
    lines: Sequence[Line] = ()


class ChatBox(NamedTuple):
    """What a person is typing, and below it how that reads, or a hint."""

    text: str
    reply: str
    understood: bool


class Controls(NamedTuple):
    """What a window adds to a scene.

    Attributes:
        keys: Each key, and what it does.
        state: A few words for the top right corner, such as the speed.
        banner: A notice across the maze.
        turns: The length of the timeline; 0 for none.
        spoken: The lines to mark on the timeline.
        box: The chat box, if a person is playing.
        signs: A sign to put on each of some squares, and whether it is selected.
        within_reach: The cards that the person could pick up.
        selected: The card that is selected, among those or in their hand.
    """

    keys: tuple[tuple[str, str], ...] = ()
    state: str = ""
    banner: str = ""
    turns: int = 0
    spoken: tuple[Line, ...] = ()
    box: ChatBox | None = None
    signs: Sequence[tuple[Square, str, bool]] = ()
    within_reach: tuple[str, ...] = ()
    selected: str = ""


@functools.lru_cache(16)
def cells(board: Board, kinds: str) -> frozenset[Square]:
    """The squares that a board marks with any of some characters."""
    return frozenset(
        (row, column)
        for row, text in enumerate(board.rows)
        for column, mark in enumerate(text)
        if mark in kinds
    )


def piles_of(cards: Iterable[tuple[str, Square]]) -> Piles:
    """Gather cards by the square that they lie on."""
    piles: dict[Square, tuple[str, ...]] = {}
    for name, square in cards:
        piles[square] = (*piles.get(square, ()), name)
    return piles


def remembered(
    known: Piles,
    sight: Iterable[Square],
    lying: Iterable[Square],
    square: Square,
    here: Iterable[str],
) -> Piles:
    """What a player knows of the cards, once it sees where some are lying, and which are here."""
    in_sight, names = set(sight), tuple(here)
    piles = {where: pile for where, pile in known.items() if where not in in_sight}
    piles |= {where: known.get(where, ("",)) for where in lying}
    for where, pile in piles.items():  # A card that is here is no longer where it was last seen.
        piles[where] = tuple(name for name in pile if name not in names) or ("",)
    piles |= {square: names} if names else {}
    return known if piles == known else piles
