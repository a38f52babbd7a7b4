"""What both players know before the deal."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base import cache
from cardsbot.base.errors import InputError, one_of, whole_number
from cardsbot.base.files import FilePath
from cardsbot.game.board import DIRECTIONS, Board, load_board, read_only
from cardsbot.game.meanings import MeaningsLike, load_meanings
from cardsbot.game.regions import divide
from cardsbot.game.rules import Rules

DEFAULT_MEANINGS = {"regions": "naacl2013", "squares": "acl2013"}
MAX_MOVES = 1_000_000
NOISE = 0.01
"""The share of a literal listener's likelihood that is the same for every message."""


class Message(NamedTuple):
    """What a player said: `about` is "card" or "self", and `meaning` indexes `Game.messages`."""

    about: str
    meaning: int


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    """A task on a board, with P places and M meanings. It is read-only; see `make_game`.

    Attributes:
        task: "regions" or "squares".
        board: The maze.
        place_of_square: `[n]` is the place that the board's square n belongs to.
        next_place: `[p, a]` is where action a, from 0 to K, leads from p.
        messages: The names of the meanings.
        meanings: `[m, p]` is Pr(place p | message m).
        max_moves: The most turns that a game may last.
    """

    task: str
    board: Board
    place_of_square: np.ndarray
    next_place: np.ndarray
    messages: tuple[str, ...]
    meanings: np.ndarray
    max_moves: int

    def __post_init__(self) -> None:
        for name in ("place_of_square", "next_place", "meanings"):
            object.__setattr__(self, name, read_only(getattr(self, name)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, tuple(getattr(self, field.name) for field in fields(self))

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __repr__(self) -> str:
        return (
            f"<Game: {self.n_places} {self.task}, {len(self.messages)} meanings, "
            f"{self.max_moves} moves>"
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the task, the moves and the meanings: all that a policy can depend on."""
        return cache.digest(self.task, self.next_place.tolist(), self.meanings.tobytes())

    @cached_property
    def rules(self) -> Rules:
        """The game as compiled code takes it."""
        sizes = np.bincount(self.parts)
        spans = read_only(np.column_stack([sizes.cumsum() - sizes, sizes])[self.parts])
        by_part = read_only(self.parts.argsort(kind="stable"))
        return Rules(self.next_place, self.task == "regions", self.max_moves, by_part, spans)

    # Places

    @property
    def n_places(self) -> int:
        return len(self.next_place)

    @cached_property
    def coordinates(self) -> np.ndarray:
        """`[p]` is the row and column of p, or of the square nearest a region's centre."""
        if self.task == "squares":
            return self.board.squares
        regions = (self.board.squares[self.place_of_square == p] for p in range(self.n_places))
        return read_only(np.array([s[((s - s.mean(0)) ** 2).sum(1).argmin()] for s in regions]))

    @cached_property
    def parts(self) -> np.ndarray:
        """`[p]` numbers the connected part of the board that p is in."""
        _, a_square = np.unique(self.place_of_square, return_index=True)
        return read_only(self.board.parts[a_square])

    @cached_property
    def adjacency(self) -> np.ndarray:
        """`[p, q]` is whether one move leads from p to another place q."""
        adjacent = np.zeros((self.n_places, self.n_places), bool)
        np.put_along_axis(adjacent, self.next_place, True, axis=1)
        np.fill_diagonal(adjacent, False)
        return read_only(adjacent)

    @cached_property
    def distances(self) -> np.ndarray:
        """`[p, q]` is the fewest moves from p to q, or infinity between separate parts."""
        from scipy.sparse import csgraph, csr_array

        return read_only(csgraph.shortest_path(csr_array(self.adjacency), "D", unweighted=True))

    # Meanings

    def likelihood(self, noise: float = NOISE) -> np.ndarray:
        """`[m, p]` is a literal listener's Pr(message m | place p)."""
        total, even = self.meanings.sum(axis=0), 1 / len(self.messages)
        share = np.divide(
            self.meanings, total, out=np.full_like(self.meanings, even), where=total > 0
        )
        return (1 - noise) * share + noise * even

    @cached_property
    def truths(self) -> np.ndarray:
        """`[m, p]` is whether meaning m gives place p more than an even share."""
        return read_only(self.meanings * self.n_places > 1 + 1e-12)

    def is_true(self, meaning: str | int, place: int) -> bool:
        """Whether a meaning, by its name or number, is true of a place."""
        return bool(self.truths[self._meaning(meaning), self._place(place)])

    # Actions

    @property
    def n_moves(self) -> int:
        """K: the actions 1 to K are moves."""
        return int(self.next_place.shape[1]) - 1

    @cached_property
    def n_actions(self) -> int:
        return 1 + self.n_moves + 2 * len(self.messages)

    def search(self) -> int:
        """The action that searches this region. On squares it is the same as `stay`."""
        return 0

    stay = search

    def move(self, where: str | int) -> int:
        """The action that travels to a region, or on squares goes up, down, left or right."""
        if self.task == "regions":
            return 1 + self._place(where)
        return 1 + list(DIRECTIONS).index(one_of("direction", where, DIRECTIONS))

    def toward(self, place: int, goal: int) -> int:
        """The first action on a shortest path; `search` at the goal, or if there is no path."""
        onward = self.next_place[self._place(place)]
        return int(self.distances[onward, self._place(goal)].argmin())

    def say_card(self, meaning: str | int) -> int:
        """The action that says "the card is at" a meaning."""
        return 1 + self.n_moves + self._meaning(meaning)

    def say_self(self, meaning: str | int) -> int:
        """The action that says "I am at" a meaning."""
        return self.say_card(meaning) + len(self.messages)

    def read(self, heard: int) -> Message | None:
        """The message in an observation's `heard`, or None for silence."""
        if not whole_number("heard", heard, 0, 2 * len(self.messages)):
            return None
        about, meaning = divmod(int(heard) - 1, len(self.messages))
        return Message(("card", "self")[about], meaning)

    def said(self, action: int) -> Message | None:
        """The message that an action sends, if any."""
        return self.read(max(self.check_action(action) - self.n_moves, 0))

    def action_name(self, action: int) -> str:
        """An action in words."""
        if message := self.said(action):
            subject = "the card is at" if message.about == "card" else "I am at"
            return f"{subject} {self.messages[message.meaning]}"
        if self.task == "regions":
            return f"travel to {action - 1}" if action else "search"
        return ("stay", *DIRECTIONS)[action]

    def action_mask(self, place: int) -> np.ndarray:
        """`[a]` is 0 for a move that would have no effect from this place, else 1."""
        return self._masks[self._place(place)].copy()

    def check_action(self, action: object) -> int:
        """Return a legal action as an int."""
        if isinstance(action, np.ndarray) and action.ndim == 0:
            action = action.item()
        return whole_number("an action", action, 0, self.n_actions - 1)

    @cached_property
    def _masks(self) -> np.ndarray:
        masks = np.ones((self.n_places, self.n_actions), np.int8)
        masks[:, 1 : 1 + self.n_moves] = self.next_place[:, 1:] != self.next_place[:, :1]
        return masks

    def _place(self, place: object) -> int:
        return whole_number("a place", place, 0, self.n_places - 1)

    def _meaning(self, meaning: str | int) -> int:
        if isinstance(meaning, str):
            return self.messages.index(one_of("meaning", meaning, self.messages))
        return whole_number("a meaning's number", meaning, 0, len(self.messages) - 1)


def make_game(
    task: str = "regions",
    board: Board | FilePath = "standard",
    meanings: MeaningsLike | None = None,
    max_moves: int | None = None,
    regions: int | None = None,
) -> Game:
    """Set up a task on a board.

    Args:
        task: "regions" or "squares".
        board: A built-in board's name, a file, or a `Board`.
        meanings: "naacl2013", "acl2013", a file, or a mapping from names to weights by square.
            By default the first on regions and the second on squares.
        max_moves: By default three times the places, plus 2 on regions.
        regions: How many regions to divide the board into; 16 by default.
    """
    task = one_of("task", task, DEFAULT_MEANINGS)
    maze = load_board(board)
    vocabulary = load_meanings(DEFAULT_MEANINGS[task] if meanings is None else meanings, maze)
    if task == "regions":
        place_of = divide(maze, vocabulary, regions)
        here = np.arange(place_of.max() + 1)[:, None]
        moves = np.tile(here, len(here))
        moves[place_of[:, None], place_of[maze.steps]] = place_of[maze.steps]
        limit = 3 * len(here) + 2
    elif regions is None:
        place_of = np.arange(maze.n_squares)
        here, moves, limit = place_of[:, None], maze.steps, 3 * maze.n_squares
    else:
        raise InputError("the squares task has no regions; leave their number out")
    if max_moves is not None:
        limit = whole_number("the limit on moves", max_moves, 1, MAX_MOVES)
    sums = np.array([np.bincount(place_of, row) for row in vocabulary.probabilities])
    means = sums / np.bincount(place_of)
    means /= means.sum(axis=1, keepdims=True)
    return Game(task, maze, place_of, np.hstack([here, moves]), vocabulary.names, means, limit)
