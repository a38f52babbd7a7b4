"""Plans, and the backup that makes them. Every method's lower bound comes from here.

A plan is a choice, and for each of its outcomes a link to the plan to follow next. Its vector is
what it earns from each state of its block. The plans that were lately of use are shelved in a
table. The rest stay for as long as a plan links to them: a set of vectors that is closed under
links has a greedy policy that earns at least what the vectors claim, and a pruned set need not.
"""

from typing import NamedTuple

import numpy as np

from cardsbot.base.jit import as_int, helper
from cardsbot.base.streams import stream_key
from cardsbot.solvers.layout import (
    Arranged,
    Layout,
    clear,
    dot,
    expect,
    look_back,
    observe,
    predict,
)
from cardsbot.solvers.table import COUNT, ENTRY, SLOT, WIDTH, Scan, Table, best, make_scan

CHOICE, VALUES, LINKS, USED = range(4)
"""The columns of `Plans.entries`. The row after the last plan's says where the next one goes."""
N_PLANS, N_ENTRIES, N_SLOTS, N_MADE, FULL = range(5)


class Plans(NamedTuple):
    entries: np.ndarray
    vectors: np.ndarray
    witnesses: np.ndarray
    """Beside each vector, the belief that it was made for."""
    links: np.ndarray
    table: Table
    tally: np.ndarray
    ceiling: np.ndarray
    """By state: a value that no plan exceeds."""
    hopes: np.ndarray
    """By row: a value that no plan with that choice exceeds."""


class Space(NamedTuple):
    """One thread's working space and settings."""

    scan: Scan
    ahead: np.ndarray
    at: np.ndarray
    p: np.ndarray
    picks: np.ndarray
    stream: np.ndarray
    stop: np.ndarray
    """One flag, which another thread may raise at any time."""
    blur: float
    """See `table.best`."""
    margin: float
    """A new plan must beat the old one by this much."""
    enough: float
    """A trial ends where the plans' discounted shortfall from the upper bound is this small."""


@helper
def size_of(model: Layout, block: int) -> int:
    return model.first_state[block + 1] - model.first_state[block]


@helper
def worth(plans: Plans, plan: int, at: np.ndarray, p: np.ndarray) -> float:
    """A plan's exact value at a belief."""
    return dot(plans.vectors[plans.entries[plan, VALUES] :], at, p)


@helper
def best_plan(plans: Plans, block: int, at: np.ndarray, p: np.ndarray, space: Space) -> int:
    return plans.table.labels[best(plans.table, block, at, p, space.blur, space.scan)]


@helper
def compose(
    model: Layout,
    plans: Plans,
    plan: int,
    source: np.ndarray,
    shift: int,
    out: np.ndarray,
    space: Space,
) -> None:
    """Work out a plan's vector from those that it links to, which lie `shift` early in `source`."""
    choice, later = plans.entries[plan, CHOICE], space.ahead
    work = 2 * clear(model, choice, later)
    links = plans.links[plans.entries[plan, LINKS] :]
    for k, outcome in enumerate(
        range(model.first_outcome[choice], model.first_outcome[choice + 1])
    ):
        vector = source[plans.entries[links[k], VALUES] - shift :]
        first = np.uint32(model.first_state[model.target[outcome]])
        for i in range(model.signs.begin[outcome], model.signs.begin[outcome + 1]):
            state = model.signs.column[i]
            later[state] += model.signs.weight[i] * vector[state - first]
    size = size_of(model, model.block[choice])
    space.scan.work[0] += work + look_back(model, model.first_row[choice], later, out[:size])


@helper
def open_plan(model: Layout, plans: Plans, choice: int) -> int:
    """Make room for a plan. Return its number, or -1 if memory is full."""
    plan = plans.tally[N_PLANS]
    values = plans.entries[plan, VALUES] + size_of(model, model.block[choice])
    links = (
        plans.entries[plan, LINKS] + model.first_outcome[choice + 1] - model.first_outcome[choice]
    )
    if plan + 2 > len(plans.entries) or values > len(plans.vectors) or links > len(plans.links):
        plans.tally[FULL] = 1
        return -1
    plans.entries[plan, CHOICE], plans.entries[plan, USED] = choice, 0
    plans.entries[plan + 1, VALUES], plans.entries[plan + 1, LINKS] = values, links
    plans.tally[N_PLANS] += 1
    return plan


@helper
def shelve(model: Layout, plans: Plans, plan: int) -> None:
    """Add a plan to the table. Nothing is overwritten, so another thread may be reading it."""
    block = model.block[plans.entries[plan, CHOICE]]
    shelf, size = plans.table.shelves[block], size_of(model, block)
    regrets, labels = plans.table.regrets, plans.table.labels
    if shelf[COUNT] == shelf[WIDTH]:
        width, entry, slot = 2 * shelf[WIDTH] + 16, plans.tally[N_ENTRIES], plans.tally[N_SLOTS]
        if entry + width * size > len(regrets) or slot + width > len(labels):
            plans.tally[FULL] = 1
            return
        for state in range(size):
            old, new = (
                regrets[shelf[ENTRY] + state * shelf[WIDTH] :],
                regrets[entry + state * width :],
            )
            for k in range(shelf[COUNT]):
                new[k] = old[k]
        for k in range(shelf[COUNT]):
            labels[slot + k] = labels[shelf[SLOT] + k]
        shelf[ENTRY], shelf[SLOT], shelf[WIDTH] = entry, slot, width
        plans.tally[N_ENTRIES], plans.tally[N_SLOTS] = entry + width * size, slot + width
    vector, ceiling = (
        plans.vectors[plans.entries[plan, VALUES] :],
        plans.ceiling[model.first_state[block] :],
    )
    for state in range(size):
        regret = ceiling[state] - vector[state]
        regrets[shelf[ENTRY] + state * shelf[WIDTH] + shelf[COUNT]] = regret if regret > 0 else 0.0
    labels[shelf[SLOT] + shelf[COUNT]] = plan
    shelf[COUNT] += 1


@helper
def look_ahead(
    model: Layout,
    plans: Plans,
    choice: int,
    at: np.ndarray,
    p: np.ndarray,
    rival: int,
    space: Space,
) -> float:
    """Put the best plan for each outcome of a choice in `picks`, and return the choice's value.

    If the plan `rival` makes the same choice, its links compete with the shelved plans.
    """
    space.scan.work[0] += predict(model, choice, at, p, space.ahead)
    future, first = 0.0, model.first_outcome[choice]
    for outcome in range(first, model.first_outcome[choice + 1]):
        block = model.target[outcome]
        count = observe(model, outcome, space.ahead, space.at, space.p)
        pick = plans.table.labels[plans.table.shelves[block, SLOT]]
        if count:
            after, weights = space.at[:count], space.p[:count]
            pick = best_plan(plans, block, after, weights, space)
            value = worth(plans, pick, after, weights)
            if rival >= 0 and plans.entries[rival, CHOICE] == choice:
                linked = plans.links[plans.entries[rival, LINKS] + outcome - first]
                linked = as_int(linked)
                kept = value if linked == pick else worth(plans, linked, after, weights)
                if kept > value:
                    pick, value = linked, kept
            future += value
        space.picks[outcome] = pick
    return expect(model, model.rewards, choice, at, p) + model.discount * future


@helper
def back_up(
    model: Layout, plans: Plans, block: int, at: np.ndarray, p: np.ndarray, space: Space
) -> None:
    """Add the best plan at a belief that one more step of lookahead gives, if it is better."""
    rival = best_plan(plans, block, at, p, space)
    record, winner = worth(plans, rival, at, p) + space.margin, -1
    for choice in range(model.first_choice[block], model.first_choice[block + 1]):
        space.scan.work[0] += 50 + len(at)
        if expect(model, plans.hopes, choice, at, p) > record:
            value = look_ahead(model, plans, choice, at, p, rival, space)
            if value > record:
                record, winner = value, choice
    if winner < 0:
        plans.entries[rival, USED] = 1
        return
    plan = open_plan(model, plans, winner)
    if plan < 0:
        return
    links = plans.links[plans.entries[plan, LINKS] :]
    for k, pick in enumerate(
        space.picks[model.first_outcome[winner] : model.first_outcome[winner + 1]]
    ):
        links[k] = pick
    begin, end = plans.entries[plan, VALUES], plans.entries[plan + 1, VALUES]
    compose(model, plans, plan, plans.vectors, as_int(0), plans.vectors[begin:end], space)
    witness = plans.witnesses[begin:end]
    for state in range(len(witness)):
        witness[state] = 0.0
    for i in range(len(at)):
        witness[at[i]] = p[i]
    shelve(model, plans, plan)
    plans.tally[N_MADE] += 1
    space.scan.work[0] += 5 * len(witness)


def make_space(arranged: Arranged, seed: int, purpose: str, stop: np.ndarray) -> Space:
    widest = int(arranged.sizes.max())
    return Space(
        make_scan(widest),
        np.zeros(len(arranged.order)),
        np.zeros(2 * widest, np.uint32),
        np.zeros(2 * widest),
        np.zeros(len(arranged.layout.target), np.int64),
        np.array([stream_key(seed, purpose), 0]),
        stop,
        0.0,
        0.0,
        0.0,
    )
