"""The lower bound: a growing set of plans, and its upkeep."""

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.solvers.iteration import Iteration
from cardsbot.solvers.layout import Arranged, Layout, grown, offsets, spans
from cardsbot.solvers.plans import (
    CHOICE,
    FULL,
    LINKS,
    N_ENTRIES,
    N_MADE,
    N_PLANS,
    N_SLOTS,
    USED,
    VALUES,
    Plans,
    Space,
    best_plan,
    compose,
    look_ahead,
    open_plan,
    shelve,
    worth,
)
from cardsbot.solvers.policy import Group, Policy
from cardsbot.solvers.relaxations import state_values
from cardsbot.solvers.table import COUNT, SLOT, Table

_SWEEPS = 60
"""Evaluating a graph of plans may take this many sweeps, however large the model."""
_MOST_TIED = 2**21
"""Plans with more values than this in all are not tied, which would take five copies of them."""


class Lower:
    """Plans for a model, starting from ones that heed nothing but the block.

    Args:
        hopes: An upper bound on action values, by row.
        budget: The most work to spend on evaluating the first plans.
    """

    def __init__(self, arranged: Arranged, hopes: np.ndarray, budget: float, space: Space) -> None:
        self.arranged, self.model = arranged, arranged.layout
        self.plans = Plans(
            np.zeros((1, 4), np.int64),
            np.empty(0),
            np.empty(0, np.float32),
            np.empty(0, np.int32),
            Table(np.zeros((len(arranged.sizes), 4), np.int64), np.empty(0), np.empty(0)),
            np.zeros(5, np.int64),
            state_values(arranged, hopes),
            hopes,
        )
        self._begin_simply(hopes, budget, space)
        self._root_plan = int(self._defaults[arranged.root_block])
        self.value = -np.inf
        self.measure(space)

    def _begin_simply(self, hopes: np.ndarray, budget: float, space: Space) -> None:
        """Start with a plan for each choice that repeats its action for ever, and a plan for each
        block that takes QMDP's action for the block in every block. The second kind is optimal
        where the state is observed."""
        model, arranged, blind = self.model, self.arranged, len(self.model.block)
        choices = np.concatenate(
            [np.arange(blind), self._best(hopes, model.first_row, model.block)]
        )
        sizes, outcomes = np.diff(model.first_row)[choices], np.diff(model.first_outcome)[choices]
        rows, count = int(sizes.sum()), len(choices)
        # Ample room from the start spares a large model the peak of memory that moving makes.
        self._make_room(count, rows + min(32 * rows, 2**25), int(outcomes.sum()))
        plans, begins = self.plans, offsets(sizes)
        self._simple = plans.tally[N_PLANS] = count
        plans.entries[: count + 1] = np.column_stack(
            [np.append(choices, 0), begins, offsets(outcomes), np.zeros(count + 1, int)]
        )
        repeats = arranged.choice[model.target, np.repeat(arranged.action, outcomes[:blind])]
        follows = (
            blind + model.target[spans(model.first_outcome[choices[blind:]], outcomes[blind:])]
        )
        plans.links[: outcomes.sum()] = np.concatenate([repeats, follows])
        plans.vectors[:rows], plans.witnesses[:rows] = 0, 1
        self._evaluate(0, 1e-9 * arranged.span, 10**8, budget, space)
        self._defaults = self._best(plans.vectors[:rows], begins, model.block[choices])
        self._reshelve(np.arange(count))

    @staticmethod
    def _best(values: np.ndarray, begins: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """For each block, which of its vectors has the greatest sum."""
        ranked = np.lexsort((-np.add.reduceat(values, begins[:-1]), blocks))
        return ranked[offsets(np.bincount(blocks))[:-1]]

    @property
    def made(self) -> int:
        """How many plans backups have made."""
        return int(self.plans.tally[N_MADE])

    @property
    def numbers(self) -> int:
        """How many values and links the plans hold."""
        return int(self.plans.entries[self.plans.tally[N_PLANS], [VALUES, LINKS]].sum())

    @property
    def n_shelved(self) -> int:
        return int(self.plans.table.shelves[:, COUNT].sum())

    @property
    def overgrown(self) -> bool:
        return bool(self.plans.tally[FULL]) or self.n_shelved > 1.4 * self._pruned_to + 16

    def shelved(self) -> np.ndarray:
        table = self.plans.table
        return table.labels[spans(table.shelves[:, SLOT], table.shelves[:, COUNT])]

    def measure(self, space: Space) -> None:
        """Bring `value`, the bound at the start, up to date."""
        block, (at, p) = self.arranged.root_block, self.arranged.root
        exact = space._replace(blur=0.0)
        self._root_plan = _best_at_start(self.plans, block, at, p, self._root_plan, exact)
        self.value = float((self._vector(self._root_plan)[at] * p).sum())

    def prune(self, space: Space) -> None:
        """Shelve only the plans that are best at some plan's witness, or were lately of use."""
        _mark_best(self.model, self.plans, self.shelved(), space)
        if not space.stop[0]:
            self.keep_used()

    def keep_used(self) -> None:
        """Shelve only the plans marked as used, and free all that they do not lead to."""
        shelved = self.shelved()
        used = shelved[self.plans.entries[shelved, USED] > 0]
        chosen = np.unique(np.concatenate([np.arange(self._simple), used, [self._root_plan]]))
        alive = self._closure(chosen)
        renumbered = alive.cumsum() - 1
        _compact(self.plans, alive, renumbered)
        self._root_plan = int(renumbered[self._root_plan])
        self._reshelve(renumbered[chosen])
        count = int(self.plans.tally[N_PLANS])
        self._make_room(count // 2, *self.plans.entries[count, [VALUES, LINKS]] // 2)

    def tie(self, work: int, space: Space) -> None:
        """Link the shelved plans to each other, and shelve those that this improves.

        Backups only ever put one step in front of an older plan. Closing the plans into loops
        and evaluating the graph does the work of many sweeps when the discount is high.
        """
        shelved = self.shelved()
        sizes = (self.plans.entries[shelved + 1] - self.plans.entries[shelved]).sum(axis=0)
        if sizes[VALUES] > _MOST_TIED:
            return
        self._make_room(len(shelved), *sizes[[VALUES, LINKS]])
        plans, first = self.plans, int(self.plans.tally[N_PLANS])
        twins = np.empty(first, np.int64)
        twins[shelved] = first + np.arange(len(shelved))
        if _copy_and_link(self.model, plans, shelved, twins, space):
            self._evaluate(first, space.margin, work, np.inf, space)
            _shelve_improved(self.model, plans, shelved, twins, space)
            self.measure(space)
        else:
            plans.tally[N_PLANS] = first

    def policy(self, everywhere: bool) -> Policy:
        """The plans that the start leads to, or with `everywhere` all the shelved ones too."""
        model, arranged = self.model, self.arranged
        wanted = self.shelved() if everywhere else self._defaults
        kept = np.flatnonzero(self._closure(np.append(wanted, self._root_plan)))
        kept = kept[model.block[self.plans.entries[kept, CHOICE]].argsort(kind="stable")]
        choices = self.plans.entries[kept, CHOICE]
        counts, actions = np.bincount(model.block[choices]), arranged.action[choices]
        values = np.empty(counts @ arranged.sizes)
        _copy_out(self.plans, kept, values)
        plan, value = offsets(counts).tolist(), offsets(counts * arranged.sizes).tolist()
        groups = [
            Group(
                arranged.states_of(x),
                values[value[x] : value[x + 1]].reshape(count, -1),
                actions[plan[x] : plan[x + 1]],
            )
            for x, count in enumerate(counts.tolist())
        ]
        return Policy(groups, arranged.floor)

    def _vector(self, plan: int) -> np.ndarray:
        begin, end = self.plans.entries[plan : plan + 2, VALUES]
        return self.plans.vectors[begin:end]

    def _evaluate(self, first: int, tolerance: float, work: int, most: float, space: Space) -> None:
        """Give the plans from `first` on, which link only to each other, what they truly earn."""
        plans = self.plans
        begin, end = plans.entries[[first, plans.tally[N_PLANS]], VALUES]

        def apply(vectors: np.ndarray, out: np.ndarray) -> int:
            return _compose_all(self.model, plans, first, vectors, out, space)

        iteration = Iteration(apply, plans.vectors[begin:end], self.model.discount)
        iteration.run(tolerance, int(min(max(work, _SWEEPS * iteration.work), most)), space.stop)
        plans.vectors[begin:end] = np.maximum(iteration.lower(), self.arranged.floor)

    def _closure(self, roots: np.ndarray) -> np.ndarray:
        count = self.plans.tally[N_PLANS]
        reached = np.zeros(count, bool)
        _follow_links(self.plans, roots, reached, np.empty(count, np.int64))
        return reached

    def _reshelve(self, chosen: np.ndarray) -> None:
        """Lay the table out anew. A shelf's first plan follows outcomes that a belief rules out."""
        plans = self.plans
        chosen = np.concatenate([self._defaults, np.setdiff1d(chosen, self._defaults)])
        counts = np.bincount(self.model.block[plans.entries[chosen, CHOICE]])
        # Odd multiples of a cache line keep a shelf's rows out of each other's way in the cache.
        widths = (counts * 3 // 32 + 1 | 1) * 16
        entries = widths * self.arranged.sizes
        plans.table.shelves[:] = np.column_stack(
            [entries.cumsum() - entries, widths.cumsum() - widths, 0 * widths, widths]
        )
        plans.tally[[N_ENTRIES, N_SLOTS]] = entries.sum(), widths.sum()
        regrets = np.empty(4 * entries.sum() + 2**18, np.float32)
        labels = np.empty(4 * widths.sum() + 2**14, np.int64)
        plans = self.plans = plans._replace(table=Table(plans.table.shelves, regrets, labels))
        plans.entries[chosen, USED] = 0
        _shelve_all(self.model, plans, chosen)
        self._pruned_to = len(chosen)

    def _make_room(self, plans: int, values: int, links: int) -> None:
        """See that so many more plans, values and links fit, with some to spare."""
        old, count = self.plans, int(self.plans.tally[N_PLANS])
        _, used_values, used_links, _ = old.entries[count]
        values += 2**18 + 32 * int(self.arranged.sizes.max())
        self.plans = old._replace(
            entries=grown(old.entries, count + 1, plans + 2**12),
            vectors=grown(old.vectors, used_values, values),
            witnesses=grown(old.witnesses, used_values, values),
            links=grown(old.links, used_links, links + 2**16 + len(self.model.target)),
        )
        old.tally[FULL] = 0


@kernel
def _best_at_start(
    plans: Plans, block: int, at: np.ndarray, p: np.ndarray, holder: int, space: Space
) -> int:
    plan = best_plan(plans, block, at, p, space)
    return plan if worth(plans, plan, at, p) > worth(plans, holder, at, p) else holder


@helper
def _witness(plans: Plans, plan: int, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """A plan's witness, in the half of the working space that `look_ahead` leaves alone."""
    at, p, count = space.at[len(space.at) // 2 :], space.p[len(space.p) // 2 :], 0
    for state, weight in enumerate(
        plans.witnesses[plans.entries[plan, VALUES] : plans.entries[plan + 1, VALUES]]
    ):
        at[count], p[count] = state, weight
        count += weight > 0
    return at[:count], p[:count]


@kernel
def _mark_best(model: Layout, plans: Plans, shelved: np.ndarray, space: Space) -> None:
    for plan in shelved:
        if space.stop[0]:
            return
        at, p = _witness(plans, plan, space)
        winner = best_plan(plans, model.block[plans.entries[plan, CHOICE]], at, p, space)
        if worth(plans, winner, at, p) < worth(plans, plan, at, p):
            winner = plan
        plans.entries[winner, USED] = 1


@kernel
def _copy_and_link(
    model: Layout, plans: Plans, shelved: np.ndarray, twins: np.ndarray, space: Space
) -> bool:
    """Copy each plan, linking it to the copies that are best after its witness."""
    for plan in shelved:
        choice = plans.entries[plan, CHOICE]
        twin = open_plan(model, plans, choice)
        if twin < 0 or space.stop[0]:
            return False
        _move(
            plans,
            plans.entries[plan, VALUES],
            plans.entries[plan + 1, VALUES],
            plans.entries[twin, VALUES],
        )
        at, p = _witness(plans, plan, space)
        look_ahead(model, plans, choice, at, p, as_int(-1), space)
        links = plans.links[plans.entries[twin, LINKS] : plans.entries[twin + 1, LINKS]]
        for k in range(len(links)):
            links[k] = twins[space.picks[model.first_outcome[choice] + k]]
    return True


@kernel
def _compose_all(
    model: Layout, plans: Plans, first: int, vectors: np.ndarray, out: np.ndarray, space: Space
) -> int:
    shift, before = plans.entries[first, VALUES], space.scan.work[0]
    for plan in range(first, plans.tally[N_PLANS]):
        compose(
            model, plans, plan, vectors, shift, out[plans.entries[plan, VALUES] - shift :], space
        )
    return space.scan.work[0] - before


@kernel
def _shelve_improved(
    model: Layout, plans: Plans, shelved: np.ndarray, twins: np.ndarray, space: Space
) -> None:
    for plan in shelved:
        at, p = _witness(plans, plan, space)
        if worth(plans, twins[plan], at, p) > worth(plans, plan, at, p):
            shelve(model, plans, twins[plan])


@kernel
def _copy_out(plans: Plans, chosen: np.ndarray, out: np.ndarray) -> None:
    count = 0
    for plan in chosen:
        for value in plans.vectors[plans.entries[plan, VALUES] : plans.entries[plan + 1, VALUES]]:
            out[count], count = value, count + 1


@kernel
def _shelve_all(model: Layout, plans: Plans, chosen: np.ndarray) -> None:
    for plan in chosen:
        shelve(model, plans, plan)


@kernel
def _follow_links(plans: Plans, roots: np.ndarray, reached: np.ndarray, stack: np.ndarray) -> None:
    for root in roots:
        depth = 0 if reached[root] else 1
        stack[0], reached[root] = root, True
        while depth:
            depth -= 1
            plan = stack[depth]
            for linked in plans.links[plans.entries[plan, LINKS] : plans.entries[plan + 1, LINKS]]:
                if not reached[linked]:
                    stack[depth], reached[linked] = linked, True
                    depth += 1


@helper
def _move(plans: Plans, begin: int, end: int, to: int) -> None:
    """Copy a vector and its witness, to an earlier place or one that does not overlap."""
    if to != begin:
        vectors, witnesses = plans.vectors[to:], plans.witnesses[to:]
        for i, value in enumerate(plans.vectors[begin:end]):
            vectors[i] = value
        for i, weight in enumerate(plans.witnesses[begin:end]):
            witnesses[i] = weight


@kernel
def _compact(plans: Plans, alive: np.ndarray, renumbered: np.ndarray) -> None:
    index, count, values, links = plans.entries, 0, 0, 0
    for plan in range(len(alive)):
        if alive[plan]:
            begin, end = index[plan, VALUES], index[plan + 1, VALUES]
            old = plans.links[index[plan, LINKS] : index[plan + 1, LINKS]]
            _move(plans, begin, end, values)
            for k, linked in enumerate(old):
                plans.links[links + k] = renumbered[linked]
            index[count, CHOICE], index[count, VALUES], index[count, LINKS] = (
                index[plan, CHOICE],
                values,
                links,
            )
            count, values, links = count + 1, values + end - begin, links + len(old)
    index[count, VALUES], index[count, LINKS], plans.tally[N_PLANS] = values, links, count
