"""What a policy earns, by simulation."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from cardsbot.base.errors import whole_number
from cardsbot.base.jit import as_int, kernel
from cardsbot.base.streams import stream_key
from cardsbot.solvers.layout import Arranged, Layout, expect, predict
from cardsbot.solvers.model import Model
from cardsbot.solvers.policy import Policy
from cardsbot.solvers.table import Scan, Table, best, make_scan, make_table
from cardsbot.solvers.trail import BLOCK, Trail, belief, extend, make_trail, pick, sample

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
    stream = np.array([stream_key(whole_number("the seed", seed, 0), "evaluate"), 0])
    arranged = Arranged(model)
    groups = (policy.restricted(arranged.states_of(x)) for x in range(len(arranged.sizes)))
    table = make_table((g.vectors, arranged.choice[x, g.actions]) for x, g in enumerate(groups))
    trail = make_trail(arranged, 2, 0)
    scan = make_scan(trail.widest)
    steps = math.ceil(math.log(_TAIL, model.discount)) if model.discount else 1
    returns = np.array(
        [_play(arranged.layout, table, trail, steps, stream, scan) for _ in range(episodes)]
    )
    mean = float(returns.mean()) * (-1 if model.costs else 1)
    tail = model.discount**steps * np.abs(model.rewards).max() / (1 - model.discount)
    spread = float(stdtrit(episodes - 1, 0.975) * returns.std(ddof=1) / episodes**0.5 + tail)
    return Estimate(mean, mean - spread, mean + spread)


@kernel
def _play(
    model: Layout, table: Table, trail: Trail, steps: int, stream: np.ndarray, scan: Scan
) -> float:
    at, p = belief(trail, 0)
    state, block = as_int(at[pick(p, stream)]), trail.marks[0, BLOCK]
    earned, weight = 0.0, 1.0
    for _ in range(steps):
        choice = table.labels[best(table, block, at, p, 0.0, scan)]
        earned += weight * expect(model, model.rewards, choice, at, p)
        outcome, state = sample(model, choice, state, stream)
        predict(model, choice, at, p, trail.ahead)
        if not extend(model, trail, 1, outcome):
            break
        (at, p), block, weight = belief(trail, 1), model.target[outcome], weight * model.discount
    return earned
