"""The built-in agents, and their options."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cardsbot.agents.compiled import Bot
from cardsbot.agents.follower import make_follower
from cardsbot.agents.lottery import Lottery
from cardsbot.agents.recipes import DialogRecipe, ListenerRecipe
from cardsbot.agents.store import solved
from cardsbot.game import Game

if TYPE_CHECKING:
    from cardsbot.solvers import Model


@dataclass
class RandomBot(Bot):
    """A baseline that plans nothing: each turn it draws one of all the actions, speech included."""

    draws_lots = True

    def brain(self, game: Game, slots: int) -> Lottery:
        return Lottery(game.n_actions, np.zeros(slots, np.int64))


class _Planner(Bot):
    recipe: ListenerRecipe

    def check(self, game: Game) -> None:
        self.recipe.check(game)

    def brain(self, game: Game, slots: int) -> Any:
        self.check(game)
        return make_follower(*solved(game, self.recipe), slots)

    def model(self, game: Game) -> "Model":
        """The POMDP that this bot solves, for study or for another solver."""
        from cardsbot.agents.solving import pose

        self.check(game)
        return pose(game, self.recipe)[1]

    def __repr__(self) -> str:
        return repr(self.recipe).replace("Recipe", "Bot")


class ListenerBot(_Planner):
    """Searches for the card, reads messages about it literally, and never speaks.

    Its options are those of `ListenerRecipe`.
    """

    def __init__(self, **options: Any) -> None:
        self.recipe = ListenerRecipe(**options)


class DialogBot(_Planner):
    """Plans its moves and its speech together, for a partner that it takes to be a ListenerBot.

    Its options are those of `DialogRecipe`.
    """

    def __init__(self, **options: Any) -> None:
        self.recipe = DialogRecipe(**options)
