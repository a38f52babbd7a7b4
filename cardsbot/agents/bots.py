"""The built-in agents, and their options."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cardsbot.agents import insights
from cardsbot.agents.compiled import Bot
from cardsbot.agents.follower import Follower, Solved, make_follower
from cardsbot.agents.lottery import Lottery
from cardsbot.agents.recipes import DialogRecipe, ListenerRecipe, PragmaticRecipe, Recipe
from cardsbot.agents.router import Prepared, make_router
from cardsbot.agents.six import bots as six
from cardsbot.agents.store import tables
from cardsbot.base.errors import InputError
from cardsbot.game import Game, Insight
from cardsbot.tasks.six.game import SixGame

if TYPE_CHECKING:
    from cardsbot.solvers import Model


@dataclass
class RandomBot(Bot):
    """A baseline that plans nothing: each turn it draws one of all the actions, speech included."""

    draws_lots = True

    def brain(self, game: Game, slots: int) -> Lottery:
        return Lottery(game.n_actions, np.zeros(slots, np.int64))


class _Planner(Bot):
    """A bot that plans its route online."""

    recipe: Recipe

    def check(self, game: Game) -> None:
        if isinstance(game, SixGame):
            six.check(game, self.recipe)
        self.recipe.check(game)

    def brain(self, game: Game, slots: int) -> Any:
        from cardsbot.agents.preparing import prepare

        if isinstance(game, SixGame):
            self.check(game)
            return six.brain(game, self.recipe, slots)
        return make_router(tables(game, self.recipe, Prepared, prepare), slots)

    def explain(self, game: Game, brain: Any, seen: np.ndarray) -> Insight:
        if isinstance(game, SixGame):
            return six.explain(brain, seen)
        if isinstance(brain, Follower):
            return insights.of_follower(game, brain, seen)
        return insights.of_router(game, brain, seen, type(self.recipe) is not ListenerRecipe)

    def __repr__(self) -> str:
        return repr(self.recipe).replace("Recipe", "Bot")


class _PaperBot(_Planner):
    """A bot of NAACL 2013, which on regions solves its POMDP in full."""

    recipe: ListenerRecipe

    def brain(self, game: Game, slots: int) -> Any:
        from cardsbot.agents.solving import solve_bot

        if game.task != "regions":
            return super().brain(game, slots)
        self.check(game)
        return make_follower(tables(game, self.recipe, Solved, solve_bot), slots)

    def model(self, game: Game) -> "Model":
        """The POMDP that this bot solves on regions, for study or for another solver."""
        from cardsbot.agents.solving import pose

        if game.task != "regions":
            raise InputError("on squares the bots plan online; ask for the model of a regions game")
        self.check(game)
        return pose(game, self.recipe)[1]


class ListenerBot(_PaperBot):
    """Searches for the card, reads messages about it literally, and never speaks.

    Its options are those of `ListenerRecipe`.
    """

    def __init__(self, **options: Any) -> None:
        self.recipe = ListenerRecipe(**options)


class DialogBot(_PaperBot):
    """Plans its moves and its speech together, for a partner that it takes to be a ListenerBot.

    Its options are those of `DialogRecipe`.
    """

    def __init__(self, **options: Any) -> None:
        self.recipe = DialogRecipe(**options)


class BabyBot(DialogBot):
    """A DialogBot whose solving was stopped early."""

    def __init__(self, effort: float = 0.1, **options: Any) -> None:
        super().__init__(effort=effort, **options)


class PragmaticBot(_Planner):
    """Divides the search with its partner, and reads a message by why it was chosen.

    Its options are those of `PragmaticRecipe`.
    """

    def __init__(self, **options: Any) -> None:
        self.recipe = PragmaticRecipe(**options)
