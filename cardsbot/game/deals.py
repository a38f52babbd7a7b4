"""Tables of deals: where the players and the cards start, and the random streams of each game.

A row has the game's `deal_columns`, and then three keys, from `KEY` on.
"""

from typing import Any

import numpy as np

from cardsbot.base.errors import whole_number
from cardsbot.base.jit import helper, kernel
from cardsbot.base.rng import draw, stream_key
from cardsbot.game.game import Game
from cardsbot.game.rules import KEY, deal

CARD = 2
"""The column of the card, in a task that has one."""


def seed_keys(seed: int) -> tuple[int, ...]:
    """The keys of a seed's four streams: the deals, each seat's choices, and the noise."""
    seed = whole_number("the seed", seed, 0)
    return tuple(stream_key(seed, purpose) for purpose in ("deal", "seat 0", "seat 1", "noise"))


@helper
def draw_row(rules: Any, keys: Any, number: int, row: np.ndarray) -> None:
    """Fill in the row of one game of a seed."""
    deal(rules, draw(keys[0], number), row)
    for stream in range(3):
        row[KEY + stream] = draw(keys[1 + stream], number)


@kernel
def _draw_deals(rules: Any, keys: tuple[int, ...], first: int, table: np.ndarray) -> None:
    for row in range(len(table)):
        draw_row(rules, keys, first + row, table[row])


def make_table(game: Game, count: int) -> np.ndarray:
    """Room for a number of deals."""
    return np.zeros((count, len(game.deal_columns) - KEY), np.int64)


def random_deals(game: Game, keys: tuple[int, ...], count: int, first: int = 0) -> np.ndarray:
    """Return a table of deals. Game i of a seed is the same however many are drawn.

    Args:
        game: What is played.
        keys: From `seed_keys`.
        count: How many games.
        first: The number of the first.
    """
    table = make_table(game, count)
    _draw_deals(game.rules, keys, first, table)
    game.finish_deals(table)
    return table


def all_deals(game: Game, keys: tuple[int, ...]) -> np.ndarray:
    """Return a table with every deal once."""
    every = game.every_deal()
    table = random_deals(game, keys, len(every))
    table[:, :KEY] = every
    return table


def deal_chances(game: Game, cards: np.ndarray) -> np.ndarray:
    """The probability of each deal, from its card. Deals in a small part are the more likely."""
    return 1 / (game.n_places * np.bincount(game.parts)[game.parts[cards]] ** 2)
