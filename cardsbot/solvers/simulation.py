"""Simulating a policy: its mean return, and single episodes step by step."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.intervals import t_margin
from cardsbot.base.jit import as_int, kernel
from cardsbot.solvers.alpha_vectors import AlphaTable, best_slot, make_table
from cardsbot.solvers.model import Model, update_belief
from cardsbot.solvers.momdp import (
    Momdp,
    Workspace,
    dot,
    draw_index,
    draw_step,
    make_workspace,
    predict,
)
from cardsbot.solvers.policy import Policy
from cardsbot.solvers.reduction import Reduction
from cardsbot.solvers.trials import Trajectory, append, belief_at, make_trajectory

if TYPE_CHECKING:
    import pandas as pd

_TAIL = 1e-6
"""With no horizon, `evaluate` ends an episode when the discount has fallen to this."""
_USUAL_STEPS, _MOST_ROWS = 100, 10**7


class Estimate(NamedTuple):
    """A mean discounted return (a cost, for a model of costs) and its 95% interval."""

    mean: float
    low: float
    high: float


def evaluate(model: Model, policy: Policy, episodes: int = 1000, seed: int = 0) -> Estimate:
    """Estimate what a policy earns from the start belief, over its horizon if it has one.

    Each step scores the reward expected under the belief, which has the same mean as the true
    state's reward and less variance.

    Args:
        model: The POMDP.
        policy: Its policy, from any solver.
        episodes: How many to play; two or more.
        seed: Fixes the episodes.

    Returns:
        The mean return and its interval, which allows for the steps that were cut off.

    Raises:
        InputError: If the policy does not fit the model, or a number is out of range.
    """
    policy.check_fits(model)
    episodes = whole_number("the number of episodes", episodes, 2, 10**8)
    reduction = Reduction(model, policy.horizon, policy.terminal_values)
    compiled, m = reduction.compiled, reduction.compiled.momdp
    ws = make_workspace(compiled, whole_number("the seed", seed, 0), "evaluate", np.zeros(1, bool))

    def vectors_in(x: int) -> tuple[np.ndarray, np.ndarray]:
        if x >= reduction.n_own:
            return np.zeros((1, 1)), m.first_action[x : x + 1]
        _, vectors, actions = policy.restricted(compiled.states_of(x))
        if not (usable := compiled.available[x, actions]).any():
            state = model.state_names[compiled.states_of(x)[0] % model.n_states]
            raise InputError(f"none of the policy's actions is available in state {state}")
        return vectors[usable], compiled.action_in[x, actions[usable]]

    table = make_table(map(vectors_in, range(len(compiled.sizes))))
    path = make_trajectory(compiled, 2, 0)
    steps = policy.horizon or (math.ceil(math.log(_TAIL, model.discount)) if model.discount else 1)
    returns = np.array([_play(m, table, path, steps + 1, ws) for _ in range(episodes)])
    returns *= -reduction.scale if model.costs else reduction.scale
    mean, spread = float(returns.mean()), t_margin(returns.std(ddof=1) / episodes**0.5, episodes)
    if policy.horizon is None:
        spread += model.discount**steps * float(abs(model.rewards).max()) / (1 - model.discount)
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


def trajectories(
    model: Model,
    policy: Policy,
    episodes: int = 1,
    steps: int | None = None,
    seed: int = 0,
    beliefs: bool = False,
) -> "pd.DataFrame":
    """Play episodes, and return them step by step.

    Args:
        model: The POMDP.
        policy: Its policy.
        episodes: How many to play.
        steps: The most steps in each: by default the policy's horizon, or 100. An episode also
            ends in a terminal state.
        seed: Fixes the episodes.
        beliefs: Whether to add a column `P(name)` for each state, with the belief before the step.

    Returns:
        A row a step, with the columns episode, step, state, action, observation, next_state,
        reward and value. The reward (`cost`, for a model of costs) is that expected of the state
        and action, without any terminal value. The value is the policy's, at the belief.

    Raises:
        InputError: If the policy does not fit the model, or a number is out of range.
    """
    import pandas as pd

    policy.check_fits(model)
    steps = (policy.horizon or _USUAL_STEPS) if steps is None else steps
    steps = whole_number("the number of steps", steps, 1, policy.horizon or _MOST_ROWS)
    episodes = whole_number("the number of episodes", episodes, 1, _MOST_ROWS // steps)
    rng, rows = np.random.default_rng(whole_number("the seed", seed, 0)), []

    def draw(matrix: Any, row: int) -> int:
        own = slice(matrix.indptr[row], matrix.indptr[row + 1])
        return int(rng.choice(matrix.indices[own], p=matrix.data[own]))

    names, sign = model.state_names, -1 if model.costs else 1
    x_of = np.arange(model.n_states) // (model.n_states // model.n_observed)
    for episode in range(episodes):
        state = int(rng.choice(model.n_states, p=model.start))
        belief = model.start * (x_of == x_of[state])
        belief /= belief.sum()
        for step in range(steps):
            action = policy.action(belief, step)
            after = draw(model.transitions[action], state)
            observation = draw(model.observations[action], after)
            labels = model.action_names[action], model.observation_names[observation], names[after]
            figures = sign * model.rewards[action, state], sign * policy.value(belief, step)
            rows.append(
                (episode, step, names[state], *labels, *figures, *(belief if beliefs else ()))
            )
            if model.terminal[after]:
                break
            state, belief = after, update_belief(model, belief, action, observation)
    columns = ["episode", "step", "state", "action", "observation", "next_state"]
    columns += ["cost" if model.costs else "reward", "value"]
    return pd.DataFrame(rows, columns=columns + [f"P({name})" for name in names if beliefs])
