"""What a caller may tell the solver about where to look. It never changes what a plan is worth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cardsbot.base.errors import InputError
from cardsbot.base.jit import helper
from cardsbot.base.streams import uniform
from cardsbot.solvers.layout import NEGLIGIBLE, Arranged, normalise
from cardsbot.solvers.policy import Policy
from cardsbot.solvers.table import COUNT, Scan, Table, best, make_table


class Guide(NamedTuple):
    """A policy for a simpler model with the same numbers for its actions, for trials to follow.

    `states[s]` is the simpler model's state for state s, or -1 where it has no advice.
    """

    policy: Policy
    states: ArrayLike


class Advice(NamedTuple):
    evidence: np.ndarray
    """`[k, s]` is the chance of getting outside evidence of kind k in state s."""
    guide: Table
    """The guide's vectors for each block, labelled by choice."""
    position: np.ndarray
    """By state: its place in those vectors."""
    every: np.ndarray
    weights: np.ndarray
    """Working space: a belief over those places."""


def make_advice(arranged: Arranged, evidence: ArrayLike | None, guide: Guide | None) -> Advice:
    states = len(arranged.order)
    chances = np.zeros((0, states)) if evidence is None else np.asarray(evidence, float)
    if chances.shape[1:] != (states,) or not (chances >= 0).all() or (chances.sum(0) > 1.001).any():
        raise InputError(
            f"evidence needs a row for each kind and {states} columns, each of probabilities "
            "that sum to 1 or less"
        )
    position = np.zeros(states, np.int64)
    table = Table(np.zeros((len(arranged.sizes), 4), np.int64), np.zeros(0, np.float32), position)
    if guide is not None:
        table = _shelve_guide(arranged, guide, position)
    widest = position.max() + 1
    chances = np.ascontiguousarray(chances[:, arranged.order])
    return Advice(chances, table, position, np.arange(widest, dtype=np.uint32), np.zeros(widest))


def _shelve_guide(arranged: Arranged, guide: Guide, position: np.ndarray) -> Table:
    simpler, policy = np.asarray(guide.states), guide.policy
    if (
        simpler.shape != position.shape
        or simpler.dtype.kind not in "iu"
        or simpler.max() >= policy.n_states
        or max(group.actions.max() for group in policy.groups) >= arranged.choice.shape[1]
    ):
        raise InputError(
            f"a guide needs {len(position)} whole numbers, each -1 or one of its policy's states, "
            "and a policy whose actions this model has"
        )
    blocks = []
    for block, first in enumerate(arranged.layout.first_state[:-1]):
        own, places = np.unique(simpler[arranged.states_of(block)], return_inverse=True)
        if own[0] < 0:
            blocks.append((np.zeros((0, 0)), np.zeros(0)))
        else:
            position[first : first + len(places)] = places
            group = policy.restricted(own)
            blocks.append((group.vectors, arranged.choice[block, group.actions]))
    return make_table(blocks)


@helper
def advised(
    advice: Advice, block: int, first: int, at: np.ndarray, p: np.ndarray, scan: Scan
) -> int:
    """The guide's choice at a belief in the block that begins at state `first`, or -1."""
    if not advice.guide.shelves[block, COUNT]:
        return -1
    used = 0
    for k in range(len(advice.weights)):
        advice.weights[k] = 0.0
    for i in range(len(at)):
        place = advice.position[first + at[i]]
        advice.weights[place] += p[i]
        used = max(used, place + 1)
    slot = best(advice.guide, block, advice.every[:used], advice.weights[:used], 0.0, scan)
    return advice.guide.labels[slot]


@helper
def overhear(
    advice: Advice, first: int, state: int, at: np.ndarray, p: np.ndarray, stream: np.ndarray
) -> None:
    """Draw a piece of outside evidence, or none, and weigh a belief by it."""
    left = uniform(stream)
    for kind in range(len(advice.evidence)):
        chances = advice.evidence[kind, first:]
        left -= chances[state]
        if left < 0:
            for i in range(len(at)):
                p[i] = max(p[i] * chances[at[i]], NEGLIGIBLE)
            normalise(p)
            return
