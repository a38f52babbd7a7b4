"""How a person plays on squares, and on regions."""

import numpy as np

from cardsbot.game.board import DIRECTIONS
from cardsbot.render.scene import Square
from cardsbot.render.story import PlayerView
from cardsbot.viewer.controls import Choice, GridControls

_ARROWS = dict(zip(DIRECTIONS, "↑↓←→", strict=True))


class SquareControls(GridControls):
    """The usual keys, and the rules for a newcomer."""

    rules = (
        "The ace is hidden on one square. You see it only when you step on it.",
        "When you find it, stay there and tell your partner where it is.",
    )

    def advice(self, you: PlayerView) -> str:
        if you.square in you.piles:
            return "You found the ace! Stay here, and tell your partner where it is."
        return "Go back to the ace, and wait there for your partner." if you.piles else ""


class RegionControls(SquareControls):
    """Each arrow key leads to the neighbour that suits it best. Tab reaches any others."""

    keys = (
        ("← ↑ ↓ →", "travel"),
        ("Click", "travel"),
        ("Tab Enter", "choose"),
        ("Space", "search"),
    )
    rules = (
        "The maze is divided into coloured regions, and the ace is hidden in one of them.",
        "Passing through is not enough: choose “search” to look in the region that you are in. "
        "A cross marks each region that you have searched.",
    )

    def idle(self, you: PlayerView) -> int:
        """Travel to where it already is, which unlike action 0 does not search."""
        return self.game.move(self.place(you.square))

    def arrow(self, direction: str, you: PlayerView) -> int | None:
        region = self._by_arrow(you).get(direction)
        return None if region is None else self.game.move(region)

    def toward(self, goal: Square, you: PlayerView) -> int | None:
        if goal not in self._open(you):
            return None
        action = self.game.toward(self.place(you.square), self.place(goal))
        return None if action == self.game.search() else action

    def choices(self, you: PlayerView) -> list[Choice]:
        return [Choice(self.game.search(), "search")] + [
            Choice(action, self.game.action_name(action), square=self._centre(region))
            for region in self._neighbours(you)
            for action in [self.game.move(region)]
        ]

    def signs(self, you: PlayerView) -> dict[Square, str]:
        arrows = {region: _ARROWS[name] for name, region in self._by_arrow(you).items()}
        return {self._centre(each): arrows.get(each, "Tab") for each in self._neighbours(you)}

    def _centre(self, region: int) -> Square:
        row, column = self.game.coordinates[region].tolist()
        return row, column

    def _neighbours(self, you: PlayerView) -> list[int]:
        return np.flatnonzero(self.game.adjacency[self.place(you.square)]).tolist()

    def _by_arrow(self, you: PlayerView) -> dict[str, int]:
        ways = []
        for region in self._neighbours(you):
            way = self.game.coordinates[region] - you.square
            ways += [(way @ step / np.hypot(*way), key, region) for key, step in DIRECTIONS.items()]
        given: dict[str, int] = {}
        for likeness, key, region in sorted(ways, reverse=True):
            if likeness > 0 and key not in given and region not in given.values():
                given[key] = region
        return given
