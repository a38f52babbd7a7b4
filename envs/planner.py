"""An agent that poses its own POMDP, for the regions task, and has cardsbot's solver solve it.

It searches for the card at the least expected cost, and then waits there. What it hears enters
through the literal filter. Try `cardsbot simulate --pair envs/planner.py:Planner,dialog`.
"""

from functools import cache

import numpy as np

from cardsbot.agents import LiteralFilter
from cardsbot.game import Insight
from cardsbot.solvers import Model, solve


@cache
def plan(game, effort):
    """State `place * P + card` is before the find, and the last state after it."""
    places, actions = game.n_places, 1 + game.n_moves
    found = places * places
    place, card = np.divmod(np.arange(found), places)
    after = np.full((actions, found + 1), found)
    after[:, :found] = game.next_place[place].T * places + card
    after[0, :found][place == card] = found
    model = Model(
        transitions=np.eye(found + 1)[after],
        observations=[np.eye(places + 1)[np.append(place, places)]] * actions,
        rewards=np.tile(np.append(np.full(found, -1.0), 0.0), (actions, 1)),
        discount=0.995,
        start=np.append(np.full(found, 1 / found), 0.0),
    )
    heard = np.pad(0.3 * game.likelihood()[:, card], ((0, 0), (0, 1)))
    # Counting effort, and not time, gives every process the same policy.
    return solve(model, "trials", time=None, effort=effort, evidence=heard).policy


class Planner:
    def __init__(self, effort=1.0):
        self.effort = effort

    def reset(self, game, seat, rng):
        if not game.has_regions:
            raise ValueError("Planner plays the regions task")
        self.policy, self.filter, self.action = plan(game, self.effort), LiteralFilter(game), 0

    def act(self, observation):
        cards = self.filter.update(self.action, observation)
        belief = np.zeros(self.policy.n_states)
        belief[observation["place"] * len(cards) :][: len(cards)] = cards
        self.action = 0 if observation["card_here"] else self.policy.action(belief)
        return self.action

    def insight(self):
        return Insight(belief=self.filter.belief)
