"""What keys and clicks do for a person, in each task. It goes by what their player knows."""

from typing import NamedTuple

import numpy as np

from cardsbot.game import Game
from cardsbot.game.board import DIRECTIONS
from cardsbot.render.paths import shortest_path
from cardsbot.render.scene import Square
from cardsbot.render.sprites import cells
from cardsbot.render.story import Standing
from cardsbot.tasks.six import SixGame
from cardsbot.tasks.six.cards import HAND

_ARROWS = dict(zip(DIRECTIONS, "↑↓←→", strict=True))


class Choice(NamedTuple):
    """An action that Tab can select. It is about a card or a square, if either is given."""

    action: int
    name: str
    card: str = ""
    square: Square | None = None


class Moves:
    """Steps on the squares task."""

    keys: tuple[tuple[str, str], ...] = (("← ↑ ↓ →", "move"), ("Click", "walk"), ("Space", "wait"))
    goal = "Find the ace, and get both players onto it."

    def __init__(self, game: Game) -> None:
        self.game = game

    def place(self, square: Square) -> int:
        return int(self.game.place_of_square[self.game.board.square_at[square]])

    def arrow(self, direction: str, you: Standing) -> int | None:
        """The action of an arrow key, or None if the way is known to be blocked."""
        (row, column), (down, across) = you.square, DIRECTIONS[direction]
        return (
            self.game.move(direction) if (row + down, column + across) in self._open(you) else None
        )

    def toward(self, goal: Square, you: Standing) -> int | None:
        """The next action on the way to a square, or None on arriving or if there is no way."""
        if not (path := shortest_path(self._open(you), you.square, goal)):
            return None
        step = path[0][0] - you.square[0], path[0][1] - you.square[1]
        return self.game.move(next(name for name, each in DIRECTIONS.items() if each == step))

    def is_here(self, square: Square, you: Standing) -> bool:
        return square in self._open(you) and self.place(square) == self.place(you.square)

    def choices(self, you: Standing) -> list[Choice]:
        """What Tab goes through. Enter takes the first, unless another has been selected."""
        return [Choice(self.game.stay(), self.game.action_name(self.game.stay()))]

    def signs(self, you: Standing) -> dict[Square, str]:
        """What to write on the board."""
        return {}

    def _open(self, you: Standing) -> frozenset[Square]:
        return cells(self.game.board, " ") - you.walls


class RegionMoves(Moves):
    """Each arrow key leads to the neighbour that suits it best. Tab reaches any others."""

    keys = (
        ("← ↑ ↓ →", "travel"),
        ("Click", "travel"),
        ("Tab Enter", "choose"),
        ("Space", "search"),
    )
    goal = "Search regions for the ace. Both players must find it, and be there together."

    def arrow(self, direction: str, you: Standing) -> int | None:
        region = self._by_arrow(you).get(direction)
        return None if region is None else self.game.move(region)

    def toward(self, goal: Square, you: Standing) -> int | None:
        if goal not in self._open(you):
            return None
        action = self.game.toward(self.place(you.square), self.place(goal))
        return None if action == self.game.search() else action

    def choices(self, you: Standing) -> list[Choice]:
        return super().choices(you) + [
            Choice(action, self.game.action_name(action), square=self._centre(region))
            for region in self._neighbours(you)
            for action in [self.game.move(region)]
        ]

    def signs(self, you: Standing) -> dict[Square, str]:
        arrows = {region: _ARROWS[name] for name, region in self._by_arrow(you).items()}
        return {self._centre(each): arrows.get(each, "Tab") for each in self._neighbours(you)}

    def _centre(self, region: int) -> Square:
        row, column = self.game.coordinates[region].tolist()
        return row, column

    def _neighbours(self, you: Standing) -> list[int]:
        return np.flatnonzero(self.game.adjacency[self.place(you.square)]).tolist()

    def _by_arrow(self, you: Standing) -> dict[str, int]:
        ways = []
        for region in self._neighbours(you):
            way = self.game.coordinates[region] - you.square
            ways += [(way @ step / np.hypot(*way), key, region) for key, step in DIRECTIONS.items()]
        given: dict[str, int] = {}
        for likeness, key, region in sorted(ways, reverse=True):
            if likeness > 0 and key not in given and region not in given.values():
                given[key] = region
        return given


class SixMoves(Moves):
    """Tab goes through the cards here, those in the hand, and declaring the game impossible."""

    keys = (
        *Moves.keys,
        ("Tab Enter", "pick up or drop"),
    )
    goal = "Hold six cards in a row of one suit, three each. Try “let's do hearts”."
    game: SixGame

    def choices(self, you: Standing) -> list[Choice]:
        game = self.game
        here = you.piles.get(you.square, ()) if len(you.hand) < HAND else ()
        cards = [
            *(
                (game.pick_up(card), card)
                for card in sorted(here, key=lambda c: c not in you.wanted)
            ),
            *((game.drop(card), card) for card in you.hand),
            (game.withdraw() if you.declared else game.declare(), ""),
        ]
        choices = [Choice(action, game.action_name(action), card) for action, card in cards]
        return choices if here else super().choices(you) + choices


def moves_for(game: Game) -> Moves:
    return {"regions": RegionMoves, "squares": Moves, "six": SixMoves}[game.task](game)
