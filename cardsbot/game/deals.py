"""Where the players and the card start, and the random streams of each game."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.jit import kernel
from cardsbot.base.streams import draw, stream_key
from cardsbot.game.game import Game
from cardsbot.game.rules import Rules, deal

MAX_DEALS = 1_000_000
START_0, START_1, CARD, KEY = 0, 1, 2, 3
"""The columns of a table of deals. The key of a seat's random stream is at `KEY + seat`."""


class Deal(NamedTuple):
    """The places where a game begins."""

    start_0: int
    start_1: int
    card: int


def check_deal(game: Game, places: Sequence[int]) -> Deal:
    """Return the two starts and the card as a deal, if the rules could have dealt them."""
    names = ("the first start", "the second start", "the card's place")
    checked = [
        whole_number(name, place, 0, game.n_places - 1)
        for name, place in zip(names, places, strict=True)
    ]
    if len(set(game.parts[checked].tolist())) > 1:
        raise InputError(
            f"no path joins the places {checked}; both players must start in the card's part"
        )
    return Deal(*checked)


def seed_keys(seed: int) -> tuple[int, ...]:
    """The keys of a seed's three streams: the deals, and each seat's lots."""
    seed = whole_number("the seed", seed, 0)
    return tuple(stream_key(seed, purpose) for purpose in ("deal", "seat 0", "seat 1"))


@kernel
def _draw_deals(rules: Rules, keys: tuple[int, ...], first: int, table: np.ndarray) -> None:
    for row in range(len(table)):
        deal(rules, draw(keys[0], first + row), table[row])
        for seat in range(2):
            table[row, KEY + seat] = draw(keys[1 + seat], first + row)


def random_deals(game: Game, keys: tuple[int, ...], count: int, first: int = 0) -> np.ndarray:
    """Return a table of deals. Game i of a seed is the same however many are drawn."""
    table = np.empty((count, KEY + 2), np.int64)
    _draw_deals(game.rules, keys, first, table)
    return table


def all_deals(game: Game, keys: tuple[int, ...]) -> np.ndarray:
    """Return a table with every deal once."""
    parts = [np.flatnonzero(game.parts == part) for part in range(game.parts.max() + 1)]
    count = sum(len(places) ** 3 for places in parts)
    if count > MAX_DEALS:
        raise InputError(
            f"this game has {count:,} deals, too many to play them all (the limit is "
            f"{MAX_DEALS:,}); give a number of games"
        )
    table = random_deals(game, keys, count)
    grids = [np.meshgrid(places, places, places, indexing="ij") for places in parts]
    table[:, :KEY] = np.hstack([np.reshape(grid, (3, -1)) for grid in grids]).T
    return table


def deal_chances(game: Game, cards: np.ndarray) -> np.ndarray:
    """The probability of each deal, from its card. Deals in a small part are the more likely."""
    return 1 / (game.n_places * game.rules.part_span[cards, 1] ** 2)
