import itertools
import json
from functools import cache

import numpy as np
import pytest

from cardsbot import make_game, one_mind_moves
from cardsbot.game import parse_board


def oracle(game):
    """Try every joint action, for each set of places that the card may still be in."""
    on_foot = game.task == "squares"

    def split(cards, places, looks, found):
        """Sort the cards by what the two would see."""
        groups = {}
        for card in cards:
            each = zip(places, looks, found, strict=True)
            seen = tuple(had or (look and place == card) for place, look, had in each)
            won = all(seen) and set(places) == {card}
            groups.setdefault((won, seen, card if any(seen) else None), []).append(card)
        return [(won, tuple(group), seen) for (won, seen, _), group in groups.items()]

    @cache
    def total(cards, places, found, turns):
        if not turns:
            return np.inf
        best = np.inf
        for actions in itertools.product(range(game.n_moves + 1), repeat=2):
            after = tuple(game.next_place[places, actions].tolist())
            groups = split(cards, after, [on_foot or not action for action in actions], found)
            rest = sum(total(g, after, seen, turns - 1) for won, g, seen in groups if not won)
            best = min(best, len(cards) + rest)
        return best

    mean = 0
    for part in set(game.parts):
        inside = np.flatnonzero(game.parts == part).tolist()
        for starts in itertools.product(inside, repeat=2):
            for _, cards, seen in split(inside, starts, [on_foot] * 2, (False, False)):
                mean += total(cards, starts, seen, 14) / len(inside) ** 2 / game.n_places
    return mean


@pytest.mark.parametrize("text", [".", ".....", "..\n..", "...\n#.#", ".#...", "..#.#.."])
def test_one_mind_is_exact_on_regions_and_a_lower_bound_on_squares(text):
    board = parse_board(text)
    regions = make_game("regions", board, regions=board.n_squares)
    squares = make_game("squares", board)
    assert one_mind_moves(regions) == pytest.approx(oracle(regions))
    assert 1 <= one_mind_moves(squares) <= oracle(squares) + 1e-9


def test_one_mind_on_the_standard_board():
    assert one_mind_moves(make_game()) == pytest.approx(11.33, abs=0.005)
    assert one_mind_moves(make_game("squares")) == pytest.approx((115 * 116 + 1) / 231)


def test_yardsticks_are_marked_and_kept_apart(cli, tmp_path):
    arguments = ["simulate", "--regions=6", "--pair=listener,listener", "--yardsticks"]
    pairing, one_mind, by_lot = json.loads(cli(*arguments, "--json", "--out=a")[1])
    assert "yardstick" not in pairing
    assert one_mind["yardstick"] is by_lot["yardstick"] is True
    assert one_mind["moves"] == one_mind_moves(make_game(regions=6)) < pairing["moves"]
    [alone] = json.loads(cli("simulate", "--regions=6", "--pair=random,random", "--json")[1])
    assert alone.items() <= by_lot.items()
    assert "random" not in (tmp_path / "a" / "games.csv").read_text()
    results, yardsticks = cli(*arguments)[1].split("Yardsticks, not results")
    assert "one mind" not in results
    assert f"{one_mind['moves']:.2f}" in yardsticks


def test_a_bound_is_called_a_bound(cli):
    table = cli("simulate", "--task=squares", "--pair=random,random", "--games=3", "--yardsticks")
    assert "at least 57.75" in table[1]


def test_too_many_regions_are_refused_before_any_game(cli):
    status, output, error = cli("simulate", "--regions=19", "--yardsticks")
    assert (status, output) == (2, "")
    assert "at most 18 connected regions, not 19" in error
