"""What a policy earns, by simulation."""

import math
from typing import NamedTuple

import numpy as np

from cardsbot.base.errors import whole_number
from cardsbot.base.intervals import t_margin
from cardsbot.base.jit import as_int, kernel
from cardsbot.solvers.alpha_vectors import AlphaTable, best_slot, make_table
from cardsbot.solvers.model import Model
from cardsbot.solvers.momdp import (
    CompiledModel,
    Momdp,
    Workspace,
    dot,
    draw_index,
    draw_step,
    make_workspace,
    predict,
)
from cardsbot.solvers.policy import Policy
from cardsbot.solvers.trials import Trajectory, append, belief_at, make_trajectory

_TAIL = 1e-6
"""An episode ends when the discount has fallen to this."""


class Estimate(NamedTuple):
    """A mean discounted return (a cost, for a model of costs) and its 95% interval."""

    mean: float
    low: float
    high: float


def evaluate(model: Model, policy: Policy, episodes: int = 1000, seed: int = 0) -> Estimate:
    """Play a policy from the start belief.

    Each step scores the reward expected under the belief, which has the same mean as the true
    state's reward and less variance. The interval allows for the steps that were cut off.
    """
    policy.check_fits(model)
    episodes = whole_number("the number of episodes", episodes, 2, 10**8)
    compiled = CompiledModel(model)
    ws = make_workspace(compiled, whole_number("the seed", seed, 0), "evaluate", np.zeros(1, bool))
    groups = (policy.restricted(compiled.states_of(x)) for x in range(len(compiled.sizes)))
    table = make_table((g.vectors, compiled.action_in[x, g.actions]) for x, g in enumerate(groups))
    path = make_trajectory(compiled, 2, 0)
    steps = math.ceil(math.log(_TAIL, model.discount)) if model.discount else 1
    returns = np.array([_play(compiled.momdp, table, path, steps, ws) for _ in range(episodes)])
    mean = float(returns.mean()) * (-1 if model.costs else 1)
    tail = model.discount**steps * np.abs(model.rewards).max() / (1 - model.discount)
    spread = t_margin(returns.std(ddof=1) / episodes**0.5, episodes) + float(tail)
    return Estimate(mean, mean - spread, mean + spread)


@kernel
def _play(m: Momdp, table: AlphaTable, path: Trajectory, steps: int, ws: Workspace) -> float:
    """Return one episode's discounted sum of the rewards expected under its beliefs."""
    states, probs = belief_at(path, as_int(0))
    y, x = as_int(states[draw_index(probs, ws.stream)]), path.x[0]
    earned, weight = 0.0, 1.0
    for _ in range(steps):
        action = table.labels[best_slot(table, x, states, probs, 0.0, ws.scratch)]
        earned += weight * dot(m.rewards, m.first_row[action], states, probs)
        obs, y = draw_step(m, action, y, ws.stream)
        predict(m, action, states, probs, path.predicted)
        if not append(m, path, as_int(1), obs):
            break
        states, probs = belief_at(path, as_int(1))
        x, weight = m.target[obs], weight * m.discount
    return earned
