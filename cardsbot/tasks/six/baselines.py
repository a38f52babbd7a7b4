"""The yardsticks of the six-card task: two players with one mind, and two silent scripted pairs."""

import numpy as np

from cardsbot.agents.six.agent import check_size
from cardsbot.agents.six.yardsticks import FixedRun, Porter, play_with_one_mind
from cardsbot.game import deals
from cardsbot.game.metrics import Baseline
from cardsbot.sims.baselines import ONE_MIND
from cardsbot.sims.progress import Progress
from cardsbot.sims.statistics import Summary, Totals
from cardsbot.sims.tables import Played, Schema
from cardsbot.tasks.six.game import SixGame

_GAMES_AT_ONCE = 20


def baselines(game: SixGame) -> list[Baseline]:
    """The yardsticks of a game.

    Raises:
        InputError: Its board is too large for them.
    """
    check_size(game)
    sharing = "one mind: two players who share all that they see, but still have to search."
    scripted = "scripted: pairs that never speak, and keep to a fixed convention."
    return [
        Baseline(ONE_MIND, note=sharing, summary=_one_mind),
        Baseline("scripted: porter", (Porter, Porter), scripted),
        Baseline("scripted: fixed run", (FixedRun, FixedRun), scripted),
    ]


def _one_mind(game: SixGame, games: int, seed: int) -> Summary:
    totals, keys, schema = Totals(), deals.seed_keys(seed), Schema.of([game])._replace(metrics=())
    with Progress(games).showing("Playing with one mind") as advance:
        for first in range(0, games, _GAMES_AT_ONCE):
            numbers = np.arange(first, min(first + _GAMES_AT_ONCE, games))
            table = deals.random_deals(game, keys, len(numbers), first)
            totals.add(schema.games(Played(game, numbers, table, play_with_one_mind(game, table))))
            advance(len(table))
    return totals.summary(ONE_MIND, exact=False)
