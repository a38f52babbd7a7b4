"""Running a method until it is time to stop."""

import functools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from time import perf_counter

import numpy as np
from numpy.typing import ArrayLike

from cardsbot.base.errors import one_of, real_number, whole_number
from cardsbot.solvers.advice import Guide, make_advice
from cardsbot.solvers.layout import Arranged
from cardsbot.solvers.methods import METHODS, Qmdp, Setting
from cardsbot.solvers.model import Model
from cardsbot.solvers.policy import Policy

_WORK_PER_EFFORT = 10**9
_REPORT_EVERY = 0.1


@dataclass(frozen=True)
class Progress:
    """Bounds on the best value of the start belief (its cost, for a model of costs) so far."""

    lower: float
    upper: float
    seconds: float
    effort: float
    vectors: int


@dataclass(frozen=True)
class Solution(Progress):
    """A policy that earns at least `lower` (for a model of costs, costs at most `upper`).

    `stopped` is "precision", "time", "effort", "interrupt", "memory", or "settled" when a method
    that does not close its bounds has nothing more to add.
    """

    policy: Policy
    converged: bool
    stopped: str


def solve(
    model: Model,
    method: str = "tandem",
    *,
    time: float | None = 60,
    precision: float = 1e-3,
    effort: float | None = None,
    seed: int = 0,
    threads: int = 2,
    evidence: ArrayLike | None = None,
    guide: Guide | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Solution:
    """Solve a POMDP. Ctrl-C stops it early, with its best policy so far.

    Args:
        method: "tandem", "trials", "perseus" or "qmdp".
        time: Stop after this many seconds, not counting compiling.
        precision: Stop when the bounds are this close.
        effort: Stop after this much work, counted and not timed. One unit takes a second or so.
        seed: With the model and the method, it fixes the result, unless the clock cuts it short.
        threads: 1 or 2. The result is the same.
        evidence: `[k, s]` is the chance, on a step, of evidence of kind k that is not in the
            model. The policy is then made for the beliefs that such evidence leads to as well.
        guide: A policy for a simpler model, which most trials follow.
        progress: Called about ten times a second.
    """
    method = one_of("method", method, METHODS)
    limit = math.inf if time is None else real_number("the time", time, above=0)
    most_work = math.inf if effort is None else real_number("the effort", effort, above=0)
    precision = real_number("the precision", precision, least=0)
    seed, threads = whole_number("the seed", seed, 0), whole_number("threads", threads, 1, 2)
    _compile(method)

    began, stop = perf_counter(), np.zeros(1, bool)
    latest: Progress | None = None

    def state_of(solver: Qmdp) -> Progress:
        low, high = solver.lower, max(solver.lower, solver.upper)  # They may cross by rounding.
        low, high = (0.0 - high, 0.0 - low) if model.costs else (low, high)
        spent = solver.work / _WORK_PER_EFFORT
        return Progress(low, high, perf_counter() - began, spent, solver.vectors)

    def run() -> tuple[Qmdp, str]:
        nonlocal latest
        arranged = Arranged(model)
        advice = make_advice(arranged, evidence, guide)
        solver = METHODS[method](
            Setting(
                arranged,
                advice,
                seed,
                most_work * _WORK_PER_EFFORT,
                stop,
                pool if threads > 1 else None,
            )
        )
        while True:
            latest = state_of(solver)
            if latest.upper - latest.lower <= precision:
                return solver, "precision"
            if solver.ended or stop[0] or latest.effort >= most_work:
                return solver, solver.ended or (reason if stop[0] else "effort")
            solver.round(min(100_000 + solver.work // 30, 30_000_000))

    # Solving has a thread of its own, so that Ctrl-C never lands in the middle of a change.
    reason = "time"
    with ThreadPoolExecutor(2) as pool:
        try:
            running = pool.submit(run)
            while (left := began + limit - perf_counter()) > 0:
                if wait([running], min(left, _REPORT_EVERY)).done:
                    break
                if progress and latest:
                    progress(latest)
        except KeyboardInterrupt:
            reason = "interrupt"
        finally:
            stop[0] = True
        solver, stopped = running.result()
    policy, end = solver.policy(), state_of(solver)
    converged = stopped == "precision"
    stopped = reason if reason == "interrupt" else stopped
    return Solution(
        end.lower, end.upper, end.seconds, end.effort, policy.n_vectors, policy, converged, stopped
    )


@functools.cache
def _compile(method: str) -> None:
    """Compile or load a method's kernels, by giving it a tiny model."""
    sensing = [[[0.8, 0.2], [0.2, 0.8]]] * 2
    arranged = Arranged(Model([[[0.9, 0.1], [0.1, 0.9]]] * 2, sensing, np.eye(2), 0.5))
    advice = make_advice(arranged, None, None)
    solver = METHODS[method](Setting(arranged, advice, 0, math.inf, np.zeros(1, bool), None))
    for _ in range(3):
        solver.round(400_000)
    solver.policy()
