"""The stages of Perseus: back up beliefs in random order, skipping those already improved."""

import numpy as np

from cardsbot.base.jit import as_int, kernel
from cardsbot.solvers.advice import Advice
from cardsbot.solvers.layout import Layout
from cardsbot.solvers.lower import Lower
from cardsbot.solvers.plans import FULL, USED, Plans, Space, back_up, best_plan, worth
from cardsbot.solvers.trail import BLOCK, Trail, belief, make_trail
from cardsbot.solvers.trials import walk

_FIRST_BELIEFS, _MOST_BELIEFS = 500, 32_000
_MOST_ENTRIES = 2**23


class Stages:
    """When a stage improves no belief, a new set twice as large is gathered."""

    def __init__(self, lower: Lower, advice: Advice, seed: int) -> None:
        self._lower, self._advice, self._rng = lower, advice, np.random.default_rng(seed)
        self._wanted, self._made = _FIRST_BELIEFS, lower.made
        self._left = np.zeros(0, np.int64)

    def advance(self, until: int, space: Space) -> None:
        """Go on until the work done reaches `until`."""
        lower = self._lower
        while space.scan.work[0] < until and not space.stop[0]:
            if not len(self._left) or lower.plans.tally[FULL]:
                self._begin_stage(space)
            done = _improve(
                lower.model, lower.plans, self._trail, self._left, self._old, until, space
            )
            self._left = self._left[done:]

    def _begin_stage(self, space: Space) -> None:
        lower = self._lower
        if lower.made == self._made:
            self._trail = make_trail(lower.arranged, self._wanted, _MOST_ENTRIES)
            count = _gather(lower.model, lower.plans, self._trail, self._advice, space)
            self._old, self._wanted = np.empty(count), min(2 * self._wanted, _MOST_BELIEFS)
        lower.measure(space)
        _note_values(lower.plans, self._trail, self._old, space)
        if not space.stop[0]:
            lower.keep_used()
        space.scan.work[0] += 200_000 + 2 * lower.numbers
        self._left, self._made = self._rng.permutation(len(self._old)), lower.made


@kernel
def _gather(model: Layout, plans: Plans, trail: Trail, advice: Advice, space: Space) -> int:
    count = as_int(1)
    for _ in range(len(trail.marks)):
        count = walk(model, plans, trail, as_int(0), count, advice, space)
        if count + 1 >= len(trail.marks):
            break
    return count


@kernel
def _note_values(plans: Plans, trail: Trail, values: np.ndarray, space: Space) -> None:
    for n in range(len(values)):
        if space.stop[0]:
            return
        at, p = belief(trail, n)
        plan = best_plan(plans, trail.marks[n, BLOCK], at, p, space)
        values[n], plans.entries[plan, USED] = worth(plans, plan, at, p), 1


@kernel
def _improve(
    model: Layout,
    plans: Plans,
    trail: Trail,
    left: np.ndarray,
    old: np.ndarray,
    until: int,
    space: Space,
) -> int:
    """Work through the beliefs left in a stage, and return how many were dealt with."""
    for done, n in enumerate(left):
        if space.scan.work[0] >= until or space.stop[0] or plans.tally[FULL]:
            return done
        block, (at, p) = trail.marks[n, BLOCK], belief(trail, n)
        if worth(plans, best_plan(plans, block, at, p, space), at, p) <= old[n] + space.margin:
            back_up(model, plans, block, at, p, space)
    return len(left)
