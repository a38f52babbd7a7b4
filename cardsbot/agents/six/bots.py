"""`listener` and `dialog` on the six-card task: their options."""

import numpy as np

from cardsbot.agents.recipes import DialogRecipe, ListenerRecipe, Recipe
from cardsbot.agents.six.agent import WIN_IN_MOVES, SixAgentState, SixBot, check_size
from cardsbot.agents.six.params import SixParams
from cardsbot.base.errors import InputError
from cardsbot.game import Insight
from cardsbot.tasks.six.game import SixGame


def check(game: SixGame, recipe: Recipe) -> None:
    """Refuse a bot or an option that means nothing here, and a board that is too large."""
    if not isinstance(recipe, ListenerRecipe):
        raise InputError(f"{recipe.name} cannot play the six-card task; choose listener or dialog")
    for option, usual in vars(type(recipe)()).items():
        if option not in ("noise", "speech_cost") and getattr(recipe, option) != usual:
            raise InputError(
                f"the six-card task has no use for {option}; play listener or dialog without it"
            )
    check_size(game)


def brain(game: SixGame, recipe: Recipe, slots: int) -> SixAgentState:
    params = SixParams(noise=recipe.noise, speaks=False)
    if isinstance(recipe, DialogRecipe):
        params = SixParams(noise=recipe.noise, speech_cost_moves=WIN_IN_MOVES * recipe.speech_cost)
    return SixBot(params).brain(game, slots)


def explain(player: SixAgentState, seen: np.ndarray) -> Insight:
    return SixBot().explain(None, player, seen)  # type: ignore[arg-type]
