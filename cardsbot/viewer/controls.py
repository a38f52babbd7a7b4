"""What a person's keys, clicks and texts do. It goes by what their player knows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cardsbot import corpus
from cardsbot.game import Game, Observation
from cardsbot.game.board import DIRECTIONS
from cardsbot.render.scene import Square, cells
from cardsbot.render.story import PlayerView, shortest_path

Parser = Callable[[str, Sequence[str]], corpus.Reading]
"""Reads a text as one of some meanings, as `cardsbot.corpus.parse` does."""


class Choice(NamedTuple):
    """An action that Tab can select. It is about a card or a square, if either is given."""

    action: int
    name: str
    card: str = ""
    square: Square | None = None


class GridControls:
    """Steps between squares. A task that needs more names a subclass in `Task.controls`."""

    keys: tuple[tuple[str, str], ...] = (("← ↑ ↓ →", "move"), ("Click", "walk"), ("Space", "wait"))
    rules: tuple[str, ...] = ()
    """What a newcomer to the web page must know besides `game.goal`, a sentence or two each."""

    def __init__(self, game: Game) -> None:
        self.game = game

    @property
    def goal(self) -> str:
        """What the empty chat box tells the person."""
        return self.game.goal

    def read_fixed(
        self, text: str, parser: Parser, seen: Observation | None, answering: int
    ) -> tuple[tuple[int, ...], str]:
        """Read a text in fixed talk.

        Args:
            text: What the person typed.
            parser: Reads where the card or the speaker is.
            seen: The person's observation.
            answering: The latest `heard` since the person last spoke.

        Returns:
            The actions that say it, one a turn; or none, and a hint.
        """
        game, own = self.game, {kind.about for kind in self.game.definition.messages}
        for message in game.parse(text):
            if message.about in own:
                return (game.say(message.act, message.meaning),), ""
        about, meaning, hint = parser(text, game.messages)
        if about is None or f"{about}_at" not in game.message_table.kinds:
            return (), hint or "This game has no such message."
        return (game.say(about, meaning),), ""

    def advice(self, you: PlayerView) -> str:
        """What the web page should urge a newcomer to do now, if anything."""
        return ""

    def idle(self, you: PlayerView) -> int:
        """The action of a player who does nothing, on a turn that its partner takes alone."""
        return self.game.stay()

    def place(self, square: Square) -> int:
        return int(self.game.place_of_square[self.game.board.square_at[square]])

    def arrow(self, direction: str, you: PlayerView) -> int | None:
        """The action of an arrow key, or None if the way is known to be blocked."""
        (row, column), (down, across) = you.square, DIRECTIONS[direction]
        return (
            self.game.move(direction) if (row + down, column + across) in self._open(you) else None
        )

    def toward(self, goal: Square, you: PlayerView) -> int | None:
        """The next action on the way to a square, or None on arriving or if there is no way."""
        if not (path := shortest_path(self._open(you), you.square, goal)):
            return None
        step = path[0][0] - you.square[0], path[0][1] - you.square[1]
        return self.game.move(next(name for name, each in DIRECTIONS.items() if each == step))

    def is_here(self, square: Square, you: PlayerView) -> bool:
        return square in self._open(you) and self.place(square) == self.place(you.square)

    def choices(self, you: PlayerView) -> list[Choice]:
        """What Tab goes through. Enter takes the first, unless another has been selected."""
        actions = [self.game.stay(), *range(1 + len(DIRECTIONS), 1 + self.game.n_moves)]
        return [Choice(action, self.game.action_name(action)) for action in actions]

    def signs(self, you: PlayerView) -> dict[Square, str]:
        """What to write on the board."""
        return {}

    def _open(self, you: PlayerView) -> frozenset[Square]:
        return cells(self.game.board, " ") - you.walls
