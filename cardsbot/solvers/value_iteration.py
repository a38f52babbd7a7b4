"""Value iteration with true bounds at any time, and the two classical upper bounds on Q*.

For a Bellman operator H with discount g and any v, let d = Hv - v. The fixed point of H lies
between v + min(d) / (1 - g) and v + max(d) / (1 - g) (MacQueen 1966). Moreover H raises the first
of these and lowers the second, which is what lets a policy earn its lower bound.

Both upper bounds relax the problem by revealing the state. QMDP (Littman, Cassandra and Kaelbling
1995) reveals it from the next step on:

    Q(s, a) = R(s, a) + g sum_s' T(s' | s, a) max_a' Q(s', a').

The fast informed bound (Hauskrecht 2000) reveals it one step late:

    Q(s, a) = R(s, a) + g sum_o max_a' sum_s' T(s' | s, a) O(o | a, s') Q(s', a').

With either, Q*(b, a) <= sum_s b(s) Q(s, a). Q is an array by row; see `momdp`. With a horizon,
iteration starts from the result of one pass from the last step back, which leaves nothing to do.
"""

import mmap
from collections.abc import Callable, Iterator

import numpy as np

from cardsbot.base.jit import kernel
from cardsbot.solvers.momdp import CompiledModel, Momdp, SparseRows, bellman_rows, n_hidden
from cardsbot.solvers.struct import Struct

_EXTRAPOLATE_EVERY, _HALVE_EVERY = 12, 5


class ValueIteration:
    """Approaches the fixed point of a Bellman operator.

    Args:
        operator: Given v and an array like it, writes Hv there and returns the work done.
        start: The first v.
        discount: The operator's discount, below 1.
        damped: Whether to take a half step now and then. Without that, the bounds on a periodic
            chain close only at the rate of the discount.

    Attributes:
        work: The work done so far.
    """

    def __init__(
        self,
        operator: Callable[[np.ndarray, np.ndarray], int],
        start: np.ndarray,
        discount: float,
        damped: bool = False,
    ) -> None:
        self._operator, self._horizon = operator, 1 / (1 - discount)
        self.work = self._sweeps = 0
        self._damped = damped
        self._values, self._residual = _mapped_like(start), self._residual_of(start)
        self._values[:] = start

    def _residual_of(self, values: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        out = _mapped_like(values) if out is None else out
        self.work += self._operator(values, out) + 2 * len(values) + 20_000
        out -= values
        return out

    def lower(self) -> np.ndarray:
        """Return MacQueen's lower bound on the fixed point."""
        return self._values + self._residual.min() * self._horizon

    def upper(self) -> np.ndarray:
        """Return MacQueen's upper bound on the fixed point."""
        return self._values + self._residual.max() * self._horizon

    def run(self, tolerance: float, work: int, stop: np.ndarray) -> bool:
        """Iterate, and return whether the bounds came within the tolerance of each other.

        Args:
            tolerance: The distance between the bounds that is enough.
            work: About how much more work to do at most.
            stop: Iteration ends when `stop[0]` is raised.
        """
        limit = self.work + work
        while (error := float(np.ptp(self._residual)) * self._horizon) > tolerance:
            if self.work >= limit or stop[0]:
                return False
            self._sweeps += 1
            if self._sweeps % _EXTRAPOLATE_EVERY == 0:
                # Once the chain has mixed, each residual is g times the last: sum the series.
                guess = np.multiply(self._residual, self._horizon, out=_mapped_like(self._values))
                guess += self._values
                residual = self._residual_of(guess)
                if np.ptp(residual) * self._horizon < error:
                    self._values, self._residual = guess, residual
                    continue
                del guess, residual
            if self._damped and self._sweeps % _HALVE_EVERY == 0:
                self._residual /= 2
            self._values += self._residual
            self._residual_of(self._values, out=self._residual)
        return True


def _mapped_like(array: np.ndarray) -> np.ndarray:
    """Return a new array whose memory, once freed, returns to the system and not to the heap."""
    pages = mmap.mmap(-1, array.nbytes, access=mmap.ACCESS_COPY)
    return np.frombuffer(pages).reshape(array.shape)


def solve_linear(
    sweep: Callable[[np.ndarray], None], values: np.ndarray, tolerance: float, most_sweeps: int
) -> None:
    """Approach the fixed point of an affine map by BiCGSTAB (van der Vorst 1992), without bounds.

    SciPy's version sums with BLAS, whose rounding differs between machines.

    Args:
        sweep: Applies the map to an array, in place.
        values: The first guess. It is overwritten with the guess that a sweep moves least.
        tolerance: It is enough that a sweep would move no entry by more than this.
        most_sweeps: How many sweeps may be made.
    """

    def minus_linear_part(vector: np.ndarray) -> np.ndarray:
        sweep(result := vector.copy())
        result -= constant
        return np.subtract(vector, result, out=result)

    sweep(constant := np.zeros_like(values))
    residual = constant - minus_linear_part(values)
    shadow, direction, guess = residual.copy(), residual.copy(), values.copy()
    least, rho = abs(residual).max(), _dot(residual, residual)
    with np.errstate(all="ignore"):
        for _ in range(most_sweeps // 2):
            if least <= tolerance or not np.isfinite(rho):
                break
            along = minus_linear_part(direction)
            alpha = rho / _dot(shadow, along)
            _add(residual, -alpha, along)
            across = minus_linear_part(residual)
            omega = _dot(across, residual) / (_dot(across, across) or 1)
            _add(guess, alpha, direction)
            _add(guess, omega, residual)
            _add(residual, -omega, across)
            if (size := max(residual.max(), -residual.min())) < least:
                values[:], least = guess, size
            rho, last_rho = _dot(shadow, residual), rho
            _add(direction, -omega, along)
            direction *= rho / last_rho * alpha / omega
            direction += residual
            del along, across


def _blocks(array: np.ndarray) -> Iterator[slice]:
    """Yield slices that fit in the processor's cache, so that no temporary is large."""
    return (slice(first, first + 2**15) for first in range(0, len(array), 2**15))


def _dot(one: np.ndarray, other: np.ndarray) -> np.float64:
    return np.sum([(one[block] * other[block]).sum() for block in _blocks(one)])


def _add(total: np.ndarray, factor: float, term: np.ndarray) -> None:
    for block in _blocks(total):
        total[block] += factor * term[block]


def state_values(m: Momdp, q: np.ndarray) -> np.ndarray:
    """Return `[state]`, the maximum over actions of Q-values by row."""
    values = np.empty(m.first_state[-1])
    _maximise(m, q, values, 0, len(m.source))
    return values


def qmdp(compiled: CompiledModel) -> ValueIteration:
    """Return value iteration towards the QMDP bound."""
    m = compiled.momdp
    start, values = np.zeros_like(m.rewards), np.zeros(m.first_state[-1])
    for step in reversed(range(m.horizon)):
        first, end = m.first_action[[step * compiled.per_step, (step + 1) * compiled.per_step]]
        _qmdp_sweep(m, values, start, first, end)
        _maximise(m, start, values, first, end)

    def operator(q: np.ndarray, out: np.ndarray) -> int:
        return _qmdp_sweep(m, state_values(m, q), out, 0, len(m.source))

    return ValueIteration(operator, start, m.discount)


def fast_informed_work(compiled: CompiledModel) -> float:
    """Return about how much work one sweep of the fast informed bound is."""
    m, emissions = compiled.momdp, compiled.emissions
    per_state = len(emissions.column) / len(emissions.begin)
    return float(compiled.n_transitions.sum() * per_state * np.diff(m.first_action).max())


def fast_informed(compiled: CompiledModel, start: np.ndarray) -> ValueIteration:
    """Return value iteration towards the fast informed bound, from Q-values `start`."""
    m = compiled.momdp
    most_obs, most_actions = np.diff(m.first_obs).max(), np.diff(m.first_action).max()
    arrays = _Informed(
        emissions=compiled.emissions,
        model_action=compiled.model_action,
        x_of=np.repeat(np.arange(len(compiled.sizes)), compiled.sizes),
        slot=np.full(int(compiled.emissions.column.max()) + 1, -1),
        observation=np.empty(most_obs, np.int64),
        n_actions=np.empty(most_obs, np.int64),
        sums=np.empty((most_obs, most_actions)),
    )
    if m.horizon:
        _informed_sweep(m, arrays, start := start.copy(), start)
    return ValueIteration(
        lambda q, out: _informed_sweep(m, arrays, q, out), start, m.discount, damped=True
    )


@kernel
def _maximise(m: Momdp, q: np.ndarray, values: np.ndarray, first: int, end: int) -> None:
    for action in range(first, end):
        x = m.source[action]
        own, rows = values[m.first_state[x] :], q[m.first_row[action] :]
        is_first = action == m.first_action[x]
        for y in range(n_hidden(m, x)):
            own[y] = rows[y] if is_first else max(own[y], rows[y])


@kernel
def _qmdp_sweep(m: Momdp, values: np.ndarray, out: np.ndarray, first: int, end: int) -> int:
    work = 0
    for action in range(first, end):
        work += bellman_rows(m, action, values, out[m.first_row[action] : m.first_row[action + 1]])
    return work


class _Informed(Struct):
    """What a sweep of the fast informed bound needs. Each observation met in a row gets a slot.

    Attributes:
        emissions, model_action: As in `CompiledModel`.
        x_of: `[state]` is its observed state.
        slot: `[observation]` is its slot, or -1.
        observation, n_actions: `[slot]` is its observation, and how many actions can follow that.
        sums: `[slot, a']` is the inner sum of the bound's equation.
    """

    emissions: SparseRows
    model_action: np.ndarray
    x_of: np.ndarray
    slot: np.ndarray
    observation: np.ndarray
    n_actions: np.ndarray
    sums: np.ndarray


@kernel
def _informed_sweep(m: Momdp, arrays: _Informed, q: np.ndarray, out: np.ndarray) -> int:
    work, emissions, sums = 0, arrays.emissions, arrays.sums
    for action in range(len(m.source) - 1, -1, -1):
        base = arrays.model_action[action] * len(arrays.x_of)
        for row in range(m.first_row[action], m.first_row[action + 1]):
            used, own = 0, m.first_transition[action] + row - m.first_row[action]
            for i in range(m.transitions.begin[own], m.transitions.begin[own + 1]):
                state = m.transitions.column[i]
                x = arrays.x_of[state]
                n_actions, size = m.first_action[x + 1] - m.first_action[x], n_hidden(m, x)
                first = m.first_row[m.first_action[x]] + state - m.first_state[x]
                for j in range(emissions.begin[base + state], emissions.begin[base + state + 1]):
                    observation = emissions.column[j]
                    if arrays.slot[observation] < 0:
                        arrays.slot[observation], arrays.observation[used] = used, observation
                        arrays.n_actions[used] = n_actions
                        for a in range(n_actions):
                            sums[used, a] = 0.0
                        used += 1
                    slot = np.uint64(arrays.slot[observation])
                    prob = m.transitions.weight[i] * emissions.weight[j]
                    for a in range(n_actions):
                        sums[slot, a] += prob * q[np.uint64(first + a * size)]
                    work += 3 + n_actions
            future = 0.0
            for k in range(used):
                arrays.slot[arrays.observation[k]], most = -1, -np.inf
                for a in range(arrays.n_actions[k]):
                    most = max(most, sums[k, a])
                future += most
            out[row] = m.rewards[row] + m.discount * future
    return work
