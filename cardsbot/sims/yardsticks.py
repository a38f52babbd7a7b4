"""The two ends of the scale that pairings are read against. Neither is an agent's result."""

from typing import Any

from cardsbot.agents.six.bots import check_size
from cardsbot.game import Game
from cardsbot.sims import six
from cardsbot.sims.batch import run_batch
from cardsbot.sims.one_mind import check_one_mind, one_mind_moves
from cardsbot.tasks.six.game import SixGame


def check_yardsticks(game: Game) -> None:
    """Refuse, at once, a game that has none."""
    if isinstance(game, SixGame):
        check_size(game)
    else:
        check_one_mind(game)


def yardsticks_of(game: Game, games: int | str, seed: int) -> list[dict[str, Any]]:
    """Two players with one mind, and two who act by lot, with the keys of a pairing's summary."""
    if isinstance(game, SixGame):
        return six.yardsticks_of(game, int(games), seed)
    [by_lot] = run_batch(game, ["random,random"], games, seed).summaries()
    exact = game.task == "regions"
    one_mind = {"pair": "one mind", "moves": one_mind_moves(game), "exact": exact}
    marks = {"paper": None, "yardstick": True}
    return [
        {**dict.fromkeys(by_lot), **one_mind, **marks, "lower_bound": not exact},
        {**by_lot, **marks, "lower_bound": False},
    ]
