"""What pairings are read against: a task's yardsticks, and the published figures."""

import functools
from collections.abc import Sequence

from cardsbot.agents import Agent, DialogBot, ListenerBot
from cardsbot.base.errors import InputError
from cardsbot.game import Game, make_game
from cardsbot.game.metrics import Baseline

ONE_MIND = "one mind"
RANDOM = Baseline("random,random", ("random", "random"), "random,random: two who act at random.")

_BY_DIALOG_BOTS = (
    {"success": 0.844, "moves": 19.8},
    {"success": 0.872, "moves": 17.5},
    {"success": 0.906, "moves": 16.6},
)
"""Table 2 of Vogel, Bodoia, Potts and Jurafsky (NAACL 2013), from 500 games a pairing."""
_papers_game = functools.cache(make_game)


def baselines_of(game: Game) -> Sequence[Baseline]:
    """A game's yardsticks: its task's list, or what its task's function returns for this game.

    Raises:
        InputError: They cannot be computed for this game.
    """
    listed = game.definition.load("baselines") or [RANDOM]
    listed = listed(game) if callable(listed) else listed
    if not all(isinstance(each, Baseline) and (each.pair or each.summary) for each in listed):
        raise InputError(f"{game.task}: baselines must be a list of Baseline(name, pair)")
    return listed


def one_mind_moves(game: Game) -> float:
    """The mean moves of two players with one mind, who share all that they see.

    On regions it is found by dynamic programming over the two places and the unsearched regions,
    for up to 18 regions in one connected part. On squares, two players have stood on at most 2t
    squares before turn t, and on that turn they can both reach only one more.

    Args:
        game: A game of a built-in task.

    Returns:
        On regions the exact mean over all deals, with no limit on turns, and on squares a lower
        bound on it. In the six-card task, the mean over the games won of 500 deals.

    Raises:
        InputError: The task has no such yardstick, or the game is too large for it.
    """
    for baseline in baselines_of(game):
        if baseline.name == ONE_MIND and baseline.summary:
            return float(baseline.summary(game, 500, 0)["moves"])
    raise InputError(f"the {game.task} task has no yardstick of two players with one mind")


def published(game: Game, agents: Sequence[Agent]) -> dict[str, float] | None:
    """The paper's share of games won and their mean moves, if it has this game and pairing."""
    usual: dict[type, object] = {ListenerBot: ListenerBot().params, DialogBot: DialogBot().params}
    if any(usual.get(type(agent), False) != getattr(agent, "params", None) for agent in agents):
        return None
    paper = _papers_game()
    decisive = ("channel", "talk", "max_moves", "fingerprint")
    if any(getattr(game, name) != getattr(paper, name) for name in decisive):
        return None
    return _BY_DIALOG_BOTS[sum(type(agent) is DialogBot for agent in agents)]
