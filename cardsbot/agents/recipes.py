"""Moved to `params`."""

from cardsbot.agents.params import DialogParams as DialogRecipe
from cardsbot.agents.params import ListenerParams as ListenerRecipe
from cardsbot.agents.params import Params as Recipe
from cardsbot.agents.params import PragmaticParams as PragmaticRecipe

__all__ = ["DialogRecipe", "ListenerRecipe", "PragmaticRecipe", "Recipe"]
