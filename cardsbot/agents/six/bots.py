"""`listener` and `dialog` on the six-card task: their options, and their insight."""

from typing import Any

import numpy as np

from cardsbot.agents.recipes import DialogRecipe, ListenerRecipe, Recipe
from cardsbot.agents.six.ground import make_player
from cardsbot.agents.six.mind import ME, NOWHERE
from cardsbot.agents.six.player import Player
from cardsbot.base.errors import InputError
from cardsbot.game import Insight
from cardsbot.game.rules import TURN
from cardsbot.tasks.six import CARDS, RUNS
from cardsbot.tasks.six.game import SixGame

MAX_PLACES = 2_000
WIN_IN_MOVES = 300
"""`speech_cost` is a share of the win, which here counts as this many moves."""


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


def check_size(game: SixGame) -> None:
    if game.n_places > MAX_PLACES:
        raise InputError(
            f"the bots play the six-card task on up to {MAX_PLACES:,} squares, "
            f"not {game.n_places:,}"
        )


def brain(game: SixGame, recipe: Recipe, slots: int) -> Player:
    if not isinstance(recipe, DialogRecipe) or game.channel.mute:
        return make_player(game, slots, recipe.noise, speaks=0)
    cost = WIN_IN_MOVES * recipe.speech_cost + game.channel.message_cost
    return make_player(game, slots, recipe.noise, speech_cost=cost)


def explain(player: Player, seen: np.ndarray) -> Insight:
    """Where it expects the cards that it wants, what it might say, and the run that it is after."""
    me: Any = player.minds[0]
    wanted = player.beliefs[0] @ me["need"][ME]
    if not wanted.any():  # It has its share, and the rest are for its partner to fetch.
        wanted = player.beliefs[0][:, RUNS[me["pursued"]]].sum(axis=1)
    offers = zip(me["offers"].tolist(), me["prices"].tolist(), strict=True)
    priced = me["speaks"] and me["priced_at"] == seen[TURN]
    values = {action: price for action, price in offers if action != NOWHERE} if priced else None
    first, *_, last = (CARDS[card] for card in RUNS[me["pursued"]])
    chance = me["chance"][me["pursued"]]
    note = f"gathering {first} to {last}"
    return Insight(
        belief=wanted / wanted.sum() if wanted.any() else None,
        values=values,
        unit="moves saved, less the cost of saying it",
        note=note if me["settled"] else f"searching; {first} to {last} is {chance:.0%} likely",
    )
