"""The methods. Each works in rounds, and has true bounds and a policy after every round.

Rounds are measured in work, which kernels count as they go, and never by the clock. So a seed
gives the same rounds on any machine, however busy, with one thread or two.
"""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from cardsbot.solvers.advice import Advice
from cardsbot.solvers.layout import Arranged
from cardsbot.solvers.lower import Lower
from cardsbot.solvers.perseus import Stages
from cardsbot.solvers.plans import Space, make_space
from cardsbot.solvers.policy import Group, Policy
from cardsbot.solvers.relaxations import informed, informed_work, qmdp
from cardsbot.solvers.trail import make_trail
from cardsbot.solvers.trials import run_trials
from cardsbot.solvers.upper import Upper

_LONGEST_SWEEP = 2e8
"""The informed bound is skipped if one sweep, which cannot be stopped, is more work than this."""
_MOST_NUMBERS = 100_000_000
"""Plans may hold this many numbers, beyond the blind ones. That is about 1.5 GB."""


class Setting(NamedTuple):
    arranged: Arranged
    advice: Advice
    seed: int
    most_work: float
    stop: np.ndarray
    second_thread: Executor | None


class Qmdp:
    """Acts as if the state will be known after one step. The other methods start from its bound.

    Its vectors are not what its policy earns, so its lower bound is only the floor.

    Attributes:
        work: The work done so far.
        ended: Why no more rounds should be run, if there is a reason.
    """

    def __init__(self, setting: Setting) -> None:
        self._arranged, self._stop = setting.arranged, setting.stop
        self._relaxed = qmdp(self._arranged)
        self.lower, self.upper = self._arranged.floor, np.inf
        self.work, self.ended = 0, ""
        self._hopes = np.full_like(self._arranged.layout.rewards, self._arranged.ceiling)
        self._relax(1e-9 * self._arranged.span, max(10**8, 60 * self._relaxed.work))

    @property
    def vectors(self) -> int:
        """How many vectors are in use."""
        return len(self._arranged.action)

    def round(self, work: int) -> None:
        self.work += work
        if self._relax(1e-9 * self._arranged.span, work):
            self.ended = "settled"

    def policy(self) -> Policy:
        arranged, model = self._arranged, self._arranged.layout
        vectors = np.split(self._hopes, model.first_row[model.first_choice[1:-1]])
        actions = np.split(arranged.action, model.first_choice[1:-1])
        groups = [
            Group(arranged.states_of(block), values.reshape(len(own), -1), own)
            for block, (values, own) in enumerate(zip(vectors, actions, strict=True))
        ]
        return Policy(groups, arranged.floor)

    def _relax(self, tolerance: float, work: int) -> bool:
        """Go on with the relaxed problem, and take the upper bound that it gives."""
        done = self._relaxed.run(tolerance, work, self._stop)
        self._hopes = np.minimum(self._hopes, self._relaxed.upper())
        model, block, (at, p) = (
            self._arranged.layout,
            self._arranged.root_block,
            self._arranged.root,
        )
        rows = model.first_row[model.first_choice[block] : model.first_choice[block + 1]]
        self.upper = min(self.upper, float((self._hopes[rows[:, None] + at] * p).sum(axis=1).max()))
        return done


class Trials(Qmdp):
    """Backs up along sampled trials. All its work goes to the policy; its upper bound is QMDP's."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._advice = setting.advice
        self._space = make_space(self._arranged, setting.seed, "lower", self._stop)
        budget = max(setting.most_work / 2, 2e7)
        self._plans = Lower(self._arranged, self._hopes, budget, self._space)
        self._trail = make_trail(self._arranged, 4096, 2**21)
        self._routes = np.zeros((0, 2), np.int64)
        self._most_numbers = self._plans.numbers + _MOST_NUMBERS
        self._range = max(float(np.ptp(self._hopes)), self.upper - self._plans.value, 1e-300)
        self._space.scan.work[0] = self._made = self._last_gain = 0
        self._tie_due = 200 * len(self._arranged.layout.moves.weight)
        self.lower, self._coarseness = self._plans.value, 0.003

    @property
    def vectors(self) -> int:
        return self._plans.n_shelved

    def round(self, work: int) -> None:
        self.work += work
        space = self._tuned(self._space)
        self._improve(space)
        self._tidy(space)
        if self._plans.made > self._made:
            self._made, self._last_gain = self._plans.made, int(space.scan.work[0])
        elif self.work > 2 * self._last_gain + 10**8:
            # The gap may be all in the upper bound, so try for smaller gains before giving up.
            self._coarseness, self._last_gain = self._coarseness / 100, self.work // 2
            self.ended = "settled" if self._coarseness < 1e-8 else self.ended

    def policy(self) -> Policy:
        return self._plans.policy(everywhere=len(self._advice.evidence) > 0)

    def _tuned(self, space: Space) -> Space:
        """Work coarsely while the bounds are far apart, and finely as they close."""
        gap = max(self.upper - self.lower, 0.0)
        return space._replace(
            blur=min(0.002, 0.03 * gap / self._range),
            margin=self._coarseness * gap * (1 - self._arranged.layout.discount),
            enough=0.02 * gap,
        )

    def _improve(self, space: Space) -> None:
        owed = self.work - int(space.scan.work[0])
        plans = self._plans
        run_trials(plans.model, plans.plans, self._trail, self._routes, self._advice, owed, space)

    def _tidy(self, space: Space) -> None:
        plans, done = self._plans, space.scan.work
        plans.measure(space)
        if self.work > self._tie_due:
            began, before = int(done[0]), plans.value
            plans.prune(space)
            plans.tie(self.work // 30, space)
            plans.prune(space)
            patience = 4 if plans.value > before else 16
            self._tie_due = int(1.1 * done[0] + patience * (done[0] - began))
        elif plans.overgrown:
            plans.prune(space)
        self._account()

    def _account(self) -> None:
        self.lower = self._plans.value
        if self._plans.numbers > self._most_numbers:
            self.ended = "memory"


class Perseus(Trials):
    """Randomised stages over a set of beliefs (Spaan and Vlassis 2005), which trials gather."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._stages = Stages(self._plans, self._advice, setting.seed)

    def _improve(self, space: Space) -> None:
        self._stages.advance(self.work, space)

    def _tidy(self, space: Space) -> None:
        self._plans.measure(space)
        self._account()


class Tandem(Trials):
    """Trials, and beside them a search that lowers the upper bound and passes on its routes.

    Within a round the search sees the plans as they were when it began, so the two can run at once.
    """

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._second_thread = setting.second_thread
        self._search_space = make_space(self._arranged, setting.seed, "upper", self._stop)
        self._graph: Upper | None = None
        if informed_work(self._arranged) < _LONGEST_SWEEP:
            self._relaxed = informed(self._arranged, self._hopes)
        else:
            self._graph = Upper(self._arranged, self._hopes)

    def round(self, work: int) -> None:
        self.work += work
        space, search_space = self._tuned(self._space), self._tuned(self._search_space)
        plans, gap = self._plans.plans, self.upper - self.lower
        snapshot = plans._replace(table=plans.table._replace(shelves=plans.table.shelves.copy()))

        def search() -> np.ndarray:
            owed = self.work - int(search_space.scan.work[0])
            if self._graph is None:
                if self._relax(1e-3 * gap, self.work - self._relaxed.work):
                    self._graph = Upper(self._arranged, self._hopes)
                search_space.scan.work[0] = self._relaxed.work
            elif owed > 0:
                routes = self._graph.search(snapshot, gap, owed, search_space)
                self.upper = min(self.upper, self._graph.value)
                return routes
            return self._routes[:0]

        if self._second_thread is None:
            routes = search()
            self._improve(space)
        else:
            searching = self._second_thread.submit(search)
            self._improve(space)
            routes = searching.result()
        self._routes = routes
        self._plans.plans = self._plans.plans._replace(hopes=self._hopes)
        self._tidy(space)


METHODS = {"tandem": Tandem, "trials": Trials, "perseus": Perseus, "qmdp": Qmdp}
