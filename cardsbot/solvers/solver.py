"""The anytime solver: its methods, and the loop that runs one until it is time to stop.

A method works in rounds. After each it has true bounds on V*(b0), the optimal value of the start
belief, and a policy that earns the lower one.

    method    lower bound (`lower_bound`, `trials`)         upper bound
    tandem    trials, and replays of the upper bound's      `upper_bound`, on a second thread
    trials    trials                                        QMDP (`value_iteration`)
    perseus   Perseus                                       QMDP
    qmdp      the least possible value                      QMDP

"tandem" improves both bounds at once, as HSVI and SARSOP do. The others seldom close their bounds.

A round is a fixed amount of counted work, not of time, so a seed gives the same rounds on any
machine, with one thread or two. The count begins after QMDP and the first alpha vectors, and leaves
out the final compression. The bounds are true whichever of these ends the loop:

    precision   upper - lower is at most the precision, so the policy is that near to optimal
    effort      the counted work has reached the effort
    time        the clock has run out, less a reserve for compression
    interrupt   KeyboardInterrupt was raised in the calling thread
    settled     QMDP has converged, or backups have long stopped gaining
    memory      an uncompressed policy has reached its limit of size; or the bounds had met, but
                vectors had been forgotten, and the compressed policy falls short of them
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numba.core import event
from numpy.typing import ArrayLike

from cardsbot.base import second_core
from cardsbot.base.errors import InputError, one_of, real_number, whole_number
from cardsbot.solvers.backup import AlphaSet
from cardsbot.solvers.compression import compress, forget, work_to_compress
from cardsbot.solvers.lower_bound import PRUNING_KERNELS, LowerBound, prune_toy_model
from cardsbot.solvers.model import Model
from cardsbot.solvers.momdp import CompiledModel, Workspace, make_workspace
from cardsbot.solvers.policy import Group, Policy
from cardsbot.solvers.reduction import Reduction, check_horizon
from cardsbot.solvers.trials import (
    Exploration,
    Guide,
    PerseusStages,
    back_up_each,
    make_exploration,
    make_trajectory,
    run_trials,
)
from cardsbot.solvers.upper_bound import UpperBound, bound_toy_model
from cardsbot.solvers.value_iteration import fast_informed, fast_informed_work, qmdp

_WORK_PER_EFFORT = 10**9
_REPORT_EVERY = 0.1
_LONGEST_SWEEP = 2e8
"""The fast informed bound is skipped if one sweep, which cannot be stopped, is more work."""
_MOST_NUMBERS, _MOST_NUMBERS_UNCOMPRESSED = 8_000_000, 100_000_000
"""How many numbers the alpha vectors may hold beyond the first ones, at about 15 bytes each. Past
the first limit some are forgotten. Without compression none can be, and the second ends solving."""
_NUMBERS_PER_ROW = 30
"""What the model itself takes counts against the first limit, up to half of it."""
_SHORTEST_ROUND, _LONGEST_ROUND, _ROUND_DIVISOR = 100_000, 30_000_000, 30
"""A round is the shortest plus a thirtieth of the work so far, up to the longest."""
_GAIN_SHARE, _LEAST_GAIN_SHARE = 0.003, 1e-8
"""A backup must gain this share of the gap, times 1 - discount. It falls when none does."""
_LEAST_IDLE_BACKUPS = 100_000
"""Trials have settled only once the work of so many backups has gained nothing."""
_TRIAL_GAP_SHARE = 0.02
"""A trial ends where the discounted gap is this share of the gap at the start."""
_MOST_CUTOFF, _CUTOFF_PER_GAP = 0.002, 0.03
"""The `cutoff` of `best_slot`: at most the first, and else in proportion to the relative gap."""
_PATIENCE_IF_GAINED, _PATIENCE = 4, 16
"""The work on backups for each unit on policy-graph evaluation, if that last gained, and if not."""
_FAR_FASTER, _SLOW_SHARE = 10, 0.25
"""While the lower bound gains so many times faster, the upper gets only this share of work."""
_COMPRESSION_WORK, _COMPRESSION_TIME = 0.4, 0.4
"""Compression may take this share of the work done before it, and of the time allowed."""
_SECONDS_AFTER_INTERRUPT = 2.0


@dataclass(frozen=True)
class Progress:
    """The state of a solve.

    Attributes:
        lower, upper: Bounds on the optimal value of the start belief; for a model of costs, on
            its optimal cost.
        seconds: The time taken, without compiling.
        effort: The work done, in units of about a second.
        vectors: The number of alpha vectors in use.
    """

    lower: float
    upper: float
    seconds: float
    effort: float
    vectors: int


@dataclass(frozen=True)
class Solution(Progress):
    """The result of a solve, with the fields of `Progress`.

    Attributes:
        policy: It earns at least `lower`; for a model of costs, it costs at most `upper`.
        converged: Whether the bounds are within the precision.
        stopped: Why solving ended: "precision", "time", "effort", "interrupt", "memory", or
            "settled" when a method that does not close its bounds has nothing more to add.
    """

    policy: Policy
    converged: bool
    stopped: str


def solve(
    model: Model,
    method: str = "tandem",
    *,
    horizon: int | None = None,
    terminal_values: ArrayLike | None = None,
    time: float | None = 60,
    precision: float | None = None,
    effort: float | None = None,
    seed: int = 0,
    threads: int = 2,
    compact: bool = True,
    evidence: ArrayLike | None = None,
    guide: Guide | None = None,
    progress: Callable[[Progress], object] | None = None,
) -> Solution:
    """Solve a POMDP. Ctrl-C stops it early, with its best policy so far.

    Args:
        model: The POMDP.
        method: "tandem" improves both bounds. "trials" and "perseus" improve only the lower, and
            keep QMDP's upper bound. "qmdp" gives QMDP's policy, and the worst value as its lower.
        horizon: The number of decisions, from 1 to 10,000, or None for no end. With a horizon the
            discount may be 1, and the policy's methods take the step.
        terminal_values: `[s]` is the reward (or cost) of being in s after the last decision, which
            is discounted like a reward at that step. By default it is 0.
        time: Stop after this many seconds, not counting compiling.
        precision: Stop when the bounds are this close. By default that is 0.001, times the size
            of the rewards or of the value if either is below 1.
        effort: Stop after this much counted work, besides setting up and compressing. One unit
            takes about a second.
        seed: With the model and the method it fixes the result, unless the clock cuts it short.
        threads: 1 or 2. The result is the same.
        compact: Whether to compress the policy at the end, and to forget vectors so as to bound
            the memory. The lower bound is then the compressed policy's own value.
        evidence: `[k, s]` is the chance, on a step, of evidence of kind k that is not in the
            model. The policy then also covers the beliefs that such evidence leads to, and is not
            compressed.
        guide: A policy for a simpler model, which most trials follow.
        progress: Called about ten times a second.

    Returns:
        The bounds, and a policy that earns the lower one.

    Raises:
        InputError: If an argument is out of range, or the model is past a limit of size.
        KeyboardInterrupt: On Ctrl-C while the solver is still compiling, before any search.
    """
    method = one_of("method", method, METHODS)
    limit = math.inf if time is None else real_number("the time", time, above=0)
    most_effort = math.inf if effort is None else real_number("the effort", effort, above=0)
    if precision is not None:
        precision = real_number("the precision", precision, least=0)
    seed, threads = whole_number("the seed", seed, 0), whole_number("threads", threads, 1, 2)
    horizon, final_rewards = check_horizon(model, horizon, terminal_values)
    if horizon is not None and (guide is not None or evidence is not None):
        raise InputError("a guide and evidence cannot be used with a horizon")

    clock, stop, interrupted = _Clock(), np.zeros(1, bool), False
    latest: Progress | None = None
    search_until = limit

    def state_of(solver: _Method, scale: float) -> Progress:
        low, high = solver.lower, max(solver.lower, solver.upper)  # They may cross by rounding.
        if model.costs:
            low, high = 0.0 - high, 0.0 - low  # Plain negation would give -0.0.
        spent = solver.work / _WORK_PER_EFFORT
        return Progress(low * scale, high * scale, clock.seconds(), spent, solver.vectors)

    def run() -> Solution:
        nonlocal latest, search_until
        unit, reduction = _reward_unit(model), Reduction(model, horizon, final_rewards)
        compiled, scale = reduction.compiled, reduction.scale

        def wanted_gap(lower: float, upper: float) -> float:
            """Return the precision, as a gap between the reduced model's bounds."""
            if precision is not None:
                return precision / scale
            return _default_precision(unit, max(abs(lower), abs(upper)) * scale) / scale

        settings = _Settings(
            compiled,
            make_exploration(compiled, evidence, guide),
            seed,
            most_effort * _WORK_PER_EFFORT,
            wanted_gap,
            compact and evidence is None,
            stop,
            pool if threads > 1 else None,
        )
        solver = METHODS[method](settings)
        began, pace = clock.seconds(), 1e-9  # The pace is in seconds for a unit of work.
        while True:
            latest = state_of(solver, scale)
            if solver.converged or solver.ended or stop[0] or latest.effort >= most_effort:
                break
            solver.round(min(_SHORTEST_ROUND + solver.work // _ROUND_DIVISOR, _LONGEST_ROUND))
            pace = (clock.seconds() - began) / solver.work
            reserve = pace * solver.work_to_finish
            search_until = max(limit - reserve, limit * (1 - _COMPRESSION_TIME))
        stopped = solver.ended or ("time" if stop[0] else "effort")
        if solver.converged and not solver.is_closed:
            stopped = "memory"
        policy = reduction.restore(solver.finish(lambda: (limit - clock.seconds()) / pace))
        end = vars(state_of(solver, scale)) | {"vectors": policy.n_vectors}
        stopped = "precision" if solver.converged else stopped
        return Solution(**end, policy=policy, converged=solver.converged, stopped=stopped)

    if method == "tandem" and threads > 1:
        second_core.share(bound_toy_model)
    elif method == "trials" and threads > 1:
        second_core.share(prune_toy_model, *PRUNING_KERNELS)
    abandon = _Abandon(lambda: interrupted and not (latest and latest.effort))
    # Solving has a thread of its own, so that Ctrl-C never lands in the middle of a change.
    with (
        event.install_listener("numba:compiler_lock", clock),
        event.install_listener("numba:compile", abandon),
        ThreadPoolExecutor(2, initializer=abandon.watch_this_thread) as pool,
    ):
        try:
            running = pool.submit(run)
            while not running.done():
                try:
                    stop[0] |= (left := search_until - clock.seconds()) <= 0
                    pause = _REPORT_EVERY if stop[0] else min(left, _REPORT_EVERY)
                    if not wait([running], pause).done and progress and latest:
                        progress(latest)
                except KeyboardInterrupt:
                    interrupted = stop[0] = True
                    limit = min(limit, clock.seconds() + _SECONDS_AFTER_INTERRUPT)
        finally:
            stop[0], limit = True, 0
    solution = running.result()
    return replace(solution, stopped="interrupt") if interrupted else solution


def _reward_unit(model: Model) -> float:
    """Return 1 for rewards of ordinary size, and otherwise a number in proportion to them.

    Their size is the median absolute deviation of the distinct rewards, which neither a constant
    added to all nor a few huge penalties change.
    """
    distinct = np.unique(model.rewards)
    size = float(np.median(abs(distinct - np.median(distinct)))) or 1.0
    return min(size, max(1.0, size / 1e4))


def _default_precision(unit: float, value: float) -> float:
    """Return 0.001 reward units, or less where the value itself is less than one unit."""
    return 1e-3 * min(unit, max(value, 1e-6 * min(unit, 1.0)))


class _Clock(event.Listener):
    """A stopwatch that stands still while Numba compiles or loads a kernel."""

    def __init__(self) -> None:
        self._began, self._paused_at = perf_counter(), 0.0
        self._compiling: list[Any] = []

    def on_start(self, started: Any) -> None:
        if not self._compiling:
            self._paused_at = perf_counter()
        self._compiling.append(started)

    def on_end(self, ended: Any) -> None:
        if len(self._compiling) == 1:
            self._began += perf_counter() - self._paused_at
        del self._compiling[-1:]

    def seconds(self) -> float:
        return (self._paused_at if self._compiling else perf_counter()) - self._began


class _Abandon(event.Listener):
    """Raises KeyboardInterrupt in a watched thread that would compile while a condition holds."""

    def __init__(self, condition: Callable[[], bool]) -> None:
        self._condition, self._threads = condition, set[int]()

    def watch_this_thread(self) -> None:
        self._threads.add(threading.get_ident())

    def on_start(self, started: Any) -> None:
        if threading.get_ident() in self._threads and self._condition():
            raise KeyboardInterrupt

    def on_end(self, ended: Any) -> None:
        pass


class _Settings(NamedTuple):
    compiled: CompiledModel
    explore: Exploration
    seed: int
    most_work: float
    wanted_gap: Callable[[float, float], float]
    compact: bool
    stop: np.ndarray
    second_thread: Executor | None


class _Method(ABC):
    """What the methods share. Each starts from the least possible value and QMDP's bound.

    Attributes:
        lower, upper: The bounds at the start belief.
        work: The work done so far.
        ended: Why no more rounds should be run, or "".
        work_to_finish: About how much work `finish` would now take.
        is_closed: Whether `finish` can keep the lower bound as it is.
    """

    work_to_finish, is_closed = 0.0, True

    def __init__(self, settings: _Settings) -> None:
        compiled = self._compiled = settings.compiled
        self._stop, self._wanted_gap = settings.stop, settings.wanted_gap
        self._relaxation = qmdp(compiled)
        self.lower, self.upper = compiled.floor, np.inf
        self.work, self.ended = 0, ""
        self._upper_q = np.full_like(compiled.momdp.rewards, compiled.ceiling)
        self._iterate_relaxation(1e-9 * compiled.span, max(10**8, 60 * self._relaxation.work))

    @property
    def vectors(self) -> int:
        """How many alpha vectors are in use."""
        return len(self._compiled.model_action)

    @property
    def converged(self) -> bool:
        """Whether the bounds are within the precision."""
        return self.upper - self.lower <= self._wanted_gap(self.lower, self.upper)

    @abstractmethod
    def round(self, work: int) -> None:
        """Do about so much more work, and bring the bounds up to date."""

    @abstractmethod
    def finish(self, work_in_time: Callable[[], float]) -> Policy:
        """Return the policy, and make `lower` its value. The argument is that of `compress`."""

    def _iterate_relaxation(self, tolerance: float, work: int) -> bool:
        """Go on with QMDP or the fast informed bound, and return whether it has converged."""
        done = self._relaxation.run(tolerance, work, self._stop)
        upper_q = self._relaxation.upper()
        self._upper_q = np.minimum(self._upper_q, upper_q, out=upper_q)
        m, x, (states, probs) = self._compiled.momdp, self._compiled.start_x, self._compiled.start
        rows = m.first_row[m.first_action[x] : m.first_action[x + 1]]
        q_values = (self._upper_q[rows[:, None] + states] * probs).sum(axis=1)
        self.upper = min(self.upper, float(q_values.max()))
        return done


class Qmdp(_Method):
    """Acts as if the state will be known after one step. Its vectors are not what that earns."""

    def round(self, work: int) -> None:
        self.work += work
        if self._iterate_relaxation(1e-9 * self._compiled.span, work):
            self.ended = "settled"

    def finish(self, work_in_time: Callable[[], float]) -> Policy:
        compiled, m = self._compiled, self._compiled.momdp
        vectors = np.split(self._upper_q, m.first_row[m.first_action[1:-1]])
        actions = np.split(compiled.model_action, m.first_action[1:-1])
        groups = [
            Group(compiled.states_of(x), values.reshape(len(own), -1), own)
            for x, (values, own) in enumerate(zip(vectors, actions, strict=True))
        ]
        return Policy(groups, compiled.floor)


class Trials(_Method):
    """Backs up along sampled trials. All its work goes to the policy; its upper bound is QMDP's."""

    def __init__(self, settings: _Settings) -> None:
        super().__init__(settings)
        del self._relaxation  # It is twice the size of the Q-values.
        compiled, self._explore = settings.compiled, settings.explore
        self._ws = make_workspace(compiled, settings.seed, "lower", self._stop)
        budget = max(settings.most_work / 2, 2e7)
        self._compact = settings.compact
        # Where the observed state all but decides the action, QMDP's actions may be enough.
        if self._compact and len(compiled.model_state) < 8 * len(compiled.sizes):
            self._bound = LowerBound(compiled, self._upper_q, budget, self._ws, blind=False)
            self.lower = self._bound.value
        if not self.converged or self.lower == compiled.floor:
            self._bound = LowerBound(compiled, self._upper_q, budget, self._ws)
            self.lower = self._bound.value
        self._path = make_trajectory(compiled, 4096 + compiled.momdp.horizon, 2**21)
        self._replays = np.zeros((0, 2), np.int64)
        self._first_numbers = self._bound.n_numbers
        taken = min(_NUMBERS_PER_ROW * len(self._upper_q), _MOST_NUMBERS // 2)
        self._room = max(_MOST_NUMBERS - taken, 2 * self._first_numbers)
        if not self._compact:
            self._room = _MOST_NUMBERS_UNCOMPRESSED
        self._value_range = max(float(np.ptp(self._upper_q)), self.upper - self.lower, 1e-300)
        self._ws.work[0] = self._backups = self._work_at_last_gain = self._counted_at = 0
        self._evaluation_due = 200 * int(compiled.n_transitions.sum())
        self._gain_share = _GAIN_SHARE

    @property
    def vectors(self) -> int:
        return self._bound.n_active

    def round(self, work: int) -> None:
        self.work += work
        self._set_tolerances(self._ws)
        self._back_up()
        self._maintain()
        if (backups := self._bound.alphas.backups) > self._backups:
            self._backups, self._work_at_last_gain = backups, int(self._ws.work[0])
        elif self.work > 2 * self._work_at_last_gain + 10**8:
            # The gap may be all in the upper bound, so try for smaller gains before giving up.
            self._work_at_last_gain = self.work // 2
            if self._gain_share >= _LEAST_GAIN_SHARE:
                self._gain_share /= 100
            is_long = self.work / 2 > _LEAST_IDLE_BACKUPS * self._bound.work_per_vector
            if self._gain_share < _LEAST_GAIN_SHARE and is_long:
                self.ended = "settled"

    def finish(self, work_in_time: Callable[[], float]) -> Policy:
        if self._compact:
            gap, wanted = max(self.upper - self.lower, 0), self._wanted_gap(self.lower, self.upper)
            small, large = 0.1 * wanted, min(0.01 * abs(self.lower), gap)
            if self.converged:
                small, large = min(small, wanted - gap), wanted - gap
            self._bound = compress(
                self._bound, small, max(small, large), self._spare_work, work_in_time
            )
            self.lower = self._bound.value
        return self._bound.policy(everywhere=len(self._explore.evidence) > 0)

    def _set_tolerances(self, ws: Workspace) -> None:
        """Work coarsely while the bounds are far apart, and finely as they close."""
        gap = max(self.upper - self.lower, 0.0)
        ws.cutoff = min(_MOST_CUTOFF, _CUTOFF_PER_GAP * gap / self._value_range)
        ws.min_gain = self._gain_share * gap * (1 - self._compiled.momdp.discount)
        ws.trial_gap = _TRIAL_GAP_SHARE * gap

    def _back_up(self) -> None:
        m, alphas, ws = self._compiled.momdp, self._bound.alphas, self._ws
        owed = self.work - int(ws.work[0])
        run_trials(m, alphas, self._path, self._replays, self._explore, owed, ws)

    def _maintain(self) -> None:
        """Prune when the set has grown. Evaluate the policy graph, more often while that helps."""
        bound, done = self._bound, self._ws.work
        bound.update_value()
        if self.work > self._evaluation_due:
            began, before = int(done[0]), bound.value
            bound.prune()
            bound.evaluate_policy_graph(self.work // 30)
            bound.prune()
            patience = _PATIENCE_IF_GAINED if bound.value > before else _PATIENCE
            self._evaluation_due = int(1.1 * done[0] + patience * (done[0] - began))
        elif bound.needs_pruning:
            bound.prune()
        self._take_lower_bound()

    def _take_lower_bound(self) -> None:
        self.lower = self._bound.value
        if self._bound.n_numbers > self._first_numbers + self._room:
            if self._compact:
                forget(self._bound, int(0.7 * self._room))
            else:
                self.ended = "memory"
        self.is_closed = self._bound.closed
        if self._compact and self.work > 1.1 * self._counted_at:  # Counting walks the whole graph.
            count, self._counted_at = len(self._bound.needed()), self.work
            self.work_to_finish = work_to_compress(self._bound, count, self._spare_work)

    @property
    def _spare_work(self) -> float:
        return 3e7 + _COMPRESSION_WORK * self.work


class Perseus(Trials):
    """Backs up a fixed set of beliefs in randomised stages, which prune as they go."""

    def __init__(self, settings: _Settings) -> None:
        super().__init__(settings)
        self._stages = PerseusStages(self._bound, self._explore, settings.seed, self._ws)

    def _back_up(self) -> None:
        self._stages.run(self.work)

    def _maintain(self) -> None:
        self._bound.update_value()
        self._take_lower_bound()


class Tandem(Trials):
    """Runs trials for the lower bound, and beside them improves the upper bound.

    Within a round the upper bound sees the alpha vectors as they were when the round began, so the
    two can run at once.
    """

    def __init__(self, settings: _Settings) -> None:
        super().__init__(settings)
        self._second_thread = settings.second_thread
        self._upper_ws = make_workspace(self._compiled, settings.seed, "upper", self._stop)
        self._graph: UpperBound | None = None
        self._upper_work, self._upper_share = 0, 1.0
        self._to_sweep = np.zeros(0, np.int64)
        self._last_review = 3 * 10**8, self.lower, self.upper
        if self.converged:
            return
        if fast_informed_work(self._compiled) < _LONGEST_SWEEP:
            self._relaxation = fast_informed(self._compiled, self._upper_q)
        else:
            self._graph = UpperBound(self._compiled, self._upper_q, self._upper_ws)

    def round(self, work: int) -> None:
        self.work += work
        self._set_tolerances(self._ws)
        self._set_tolerances(self._upper_ws)
        self._share_work(work)
        alphas = self._bound.alphas
        snapshot = alphas.replace(active=alphas.active._replace(sets=alphas.active.sets.copy()))
        if self._second_thread is None:
            replays = self._improve_upper_bound(snapshot)
            self._back_up()
        else:
            improving = self._second_thread.submit(self._improve_upper_bound, snapshot)
            self._back_up()
            replays = improving.result()
        self._replays, alphas.upper_q = replays, self._upper_q
        if self._graph is not None and not len(self._to_sweep):
            self._to_sweep, self._graph.swept = self._graph.swept, self._to_sweep
        del snapshot  # Pruning makes a new active set, and can then free the old one first.
        self._maintain()

    def finish(self, work_in_time: Callable[[], float]) -> Policy:
        if self._graph is not None:  # Compression needs its memory.
            self._graph.close()
            self._graph = None
        return super().finish(work_in_time)

    def _back_up(self) -> None:
        """Follow any backward sweep of the upper bound's, and then run trials."""
        if len(self._to_sweep) and self._graph is not None:
            m, alphas, beliefs = self._compiled.momdp, self._bound.alphas, self._graph.beliefs()
            self._to_sweep = back_up_each(m, alphas, beliefs, self._to_sweep, self.work, self._ws)
        super()._back_up()

    def _share_work(self, work: int) -> None:
        """Give the upper bound as much work as the lower, or less while it gains far less."""
        # With a horizon the lower bound follows the upper bound's sweeps, so those never slow.
        if self.work > 1.5 * self._last_review[0] and not self._compiled.momdp.horizon:
            _, lower, upper = self._last_review
            is_slow = self.lower - lower > _FAR_FASTER * (upper - self.upper)
            self._upper_share = _SLOW_SHARE if is_slow else 1.0
            self._last_review = self.work, self.lower, self.upper
        self._upper_work += int(self._upper_share * work)

    def _improve_upper_bound(self, alphas: AlphaSet) -> np.ndarray:
        """Finish the fast informed bound, and then grow the belief graph. Return its trials."""
        ws, gap = self._upper_ws, self.upper - self.lower
        if self._graph is None:
            done = self._iterate_relaxation(1e-3 * gap, self._upper_work - self._relaxation.work)
            ws.work[0] = self._relaxation.work
            if done:
                del self._relaxation
                self._graph = UpperBound(self._compiled, self._upper_q, ws)
        elif (owed := self._upper_work - int(ws.work[0])) > 0:
            replays = self._graph.improve(alphas, gap, owed)
            self.upper = min(self.upper, self._graph.value)
            return replays
        return self._replays[:0]


METHODS: dict[str, Callable[[_Settings], _Method]] = {
    "tandem": Tandem,
    "trials": Trials,
    "perseus": Perseus,
    "qmdp": Qmdp,
}
