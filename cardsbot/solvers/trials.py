"""Choosing beliefs to back up: simulated trials from the start, backed up in reverse.

A trial follows a sampled true state. It mixes the plans' own actions, which refine the policy
where it goes, with those that would be best if the state were known (as in FSVI; Shani, Brafman
and Shimony 2007), which find distant rewards, and with a few drawn by lot.
"""

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.base.streams import uniform
from cardsbot.solvers.advice import Advice, advised, overhear
from cardsbot.solvers.layout import Layout, expect, predict
from cardsbot.solvers.plans import CHOICE, FULL, Plans, Space, back_up, best_plan, size_of, worth
from cardsbot.solvers.trail import BEGIN, BLOCK, Trail, belief, extend, pick, sample, some_depth

# The shares of trials that act on the true state always, act on it at times, use QMDP's action in
# its place, follow the guide if there is one, and get outside evidence if there is any.
_TOLD, _PARTLY_TOLD, _HOPEFUL, _GUIDED, _OVERHEARS = 0.15, 0.35, 0.3, 0.7, 0.75
_MOST_CURIOUS = 0.3
"""The highest chance that a trial has, on each step, of drawing its action by lot."""
_ENCORES = 6
"""A trial that ends in small blocks has that cheap part tried so many more times."""
_ROUTES = 0.4
"""The share of work that may go to routes."""
_THIN = 1e-4
"""A trial forgets states with this share of the heaviest one's weight, or less."""


@helper
def _thin(trail: Trail, n: int, state: int) -> None:
    """Drop all but the weighty states and the true one from the trail's last belief."""
    (at, p), least, count = belief(trail, n), 0.0, 0
    for weight in p:
        least = max(least, weight * _THIN)
    for i in range(len(at)):
        at[count], p[count] = at[i], p[i]
        count += p[i] >= least or at[i] == state
    trail.marks[n + 1, BEGIN] = trail.marks[n, BEGIN] + count


@helper
def walk(
    model: Layout, plans: Plans, trail: Trail, n: int, first: int, advice: Advice, space: Space
) -> int:
    """Add a trial from belief n to the trail, from place `first` on. Return the trail's length."""
    stream, following, enough = space.stream, first, space.enough
    at, p = belief(trail, n)
    state = as_int(at[pick(p, stream)])
    style = uniform(stream)
    told = 1.0 if style < _TOLD else (uniform(stream) if style < _TOLD + _PARTLY_TOLD else 0.0)
    curious, hopeful = _MOST_CURIOUS * uniform(stream) ** 2, uniform(stream) < _HOPEFUL
    guided, overhears = uniform(stream) < _GUIDED, uniform(stream) < _OVERHEARS
    last = first + some_depth(stream)
    while following < last and not space.stop[0]:
        block, (at, p) = trail.marks[n, BLOCK], belief(trail, n)
        plan = best_plan(plans, block, at, p, space)
        value = worth(plans, plan, at, p)
        lot = known = keen = plans.entries[plan, CHOICE]
        hope, most, open_choices = -np.inf, -np.inf, 0
        for choice in range(model.first_choice[block], model.first_choice[block + 1]):
            promise = expect(model, plans.hopes, choice, at, p)
            if promise > hope:
                hope, keen = promise, choice
            if promise > value:
                open_choices += 1
                if uniform(stream) * open_choices < 1:
                    lot = choice
            if plans.hopes[model.first_row[choice] + state] > most:
                known, most = choice, plans.hopes[model.first_row[choice] + state]
            space.scan.work[0] += 20 + len(at)
        if hope - value <= enough:
            break
        choice = (
            advised(advice, block, model.first_state[block], at, p, space.scan) if guided else -1
        )
        if choice < 0:
            choice = plans.entries[plan, CHOICE]
            if uniform(stream) < curious:
                choice = lot
            elif uniform(stream) < told:
                choice = keen if hopeful else known
        outcome, state = sample(model, choice, state, stream)
        space.scan.work[0] += predict(model, choice, at, p, trail.ahead)
        if not extend(model, trail, following, outcome):
            break
        n, following, enough = following, following + 1, enough / model.discount
        if overhears:
            at, p = belief(trail, n)
            overhear(advice, model.first_state[model.target[outcome]], state, at, p, stream)
        _thin(trail, n, state)
    return following


@helper
def _cheap_tail(model: Layout, trail: Trail, length: int) -> int:
    """Where the trail enters small blocks for good, or 0 if it has no such stretch to speak of."""
    tail = length
    while tail and 8 * size_of(model, trail.marks[tail - 1, BLOCK]) <= trail.widest:
        tail -= 1
    return tail if tail + 1 < length else 0


@kernel
def run_trials(
    model: Layout,
    plans: Plans,
    trail: Trail,
    routes: np.ndarray,
    advice: Advice,
    work: int,
    space: Space,
) -> None:
    """Back up along routes, then along trials of our own, for about so much work in all.

    A route is a run of (choice, outcome) rows from the start, ended by a row of -1.
    """
    began, row = space.scan.work[0], 0
    while space.scan.work[0] < began + work and not (space.stop[0] or plans.tally[FULL]):
        length = as_int(1)
        if row < len(routes) and space.scan.work[0] <= began + work * _ROUTES:
            going = True
            while routes[row, 0] >= 0:
                if going:
                    at, p = belief(trail, length - 1)
                    predict(model, routes[row, 0], at, p, trail.ahead)
                    going = extend(model, trail, length, routes[row, 1])
                    length += going
                row += 1
            row += 1
        for trial in range(_ENCORES + 1):
            if trial or length == 1:
                length = walk(model, plans, trail, length - 1, length, advice, space)
            tail = _cheap_tail(model, trail, length) if trial < _ENCORES else 0
            while length > tail and not (space.stop[0] or plans.tally[FULL]):
                length -= 1
                at, p = belief(trail, length)
                back_up(model, plans, trail.marks[length, BLOCK], at, p, space)
            if length != tail or not tail:
                break
            length += 1
