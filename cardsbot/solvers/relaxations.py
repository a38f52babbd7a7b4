"""Upper bounds on action values, from problems in which the agent is told more.

QMDP (Littman, Cassandra and Kaelbling 1995) is told the state from the next step on. The fast
informed bound (Hauskrecht 2000) is told it one step late. Both are arrays by a layout's rows.
"""

import numpy as np

from cardsbot.base.jit import helper, kernel
from cardsbot.solvers.iteration import Iteration
from cardsbot.solvers.layout import Arranged, Layout, Sparse, look_back


def state_values(arranged: Arranged, q: np.ndarray) -> np.ndarray:
    """The best action's value in each state."""
    values = np.empty(len(arranged.order))
    _maximise(arranged.layout, q, values)
    return values


def qmdp(arranged: Arranged) -> Iteration:
    model = arranged.layout

    def apply(q: np.ndarray, out: np.ndarray) -> int:
        return _qmdp(model, state_values(arranged, q), out)

    return Iteration(apply, np.zeros_like(model.rewards), model.discount)


def informed_work(arranged: Arranged) -> float:
    """About how much work one sweep of the fast informed bound is."""
    model, sensing = arranged.layout, arranged.sensing
    signs = len(sensing.column) / len(sensing.begin)
    return float(len(model.moves.column) * signs * np.diff(model.first_choice).max())


def informed(arranged: Arranged, start: np.ndarray) -> Iteration:
    model = arranged.layout
    block_of = np.repeat(np.arange(len(arranged.sizes)), arranged.sizes)
    slots = np.full(int(arranged.sensing.column.max()) + 1, -1)
    sums = np.empty((np.diff(model.first_outcome).max(), np.diff(model.first_choice).max()))
    space = (slots, np.empty((len(sums), 2), np.int64), sums)

    def apply(q: np.ndarray, out: np.ndarray) -> int:
        return _informed(model, arranged.sensing, arranged.action, block_of, space, q, out)

    return Iteration(apply, start, model.discount)


@helper
def _size(model: Layout, choice: int) -> int:
    return model.first_row[choice + 1] - model.first_row[choice]


@kernel
def _maximise(model: Layout, q: np.ndarray, values: np.ndarray) -> None:
    for choice, block in enumerate(model.block):
        own, rows = values[model.first_state[block] :], q[model.first_row[choice] :]
        first = choice == model.first_choice[block]
        for i in range(_size(model, choice)):
            own[i] = rows[i] if first else max(own[i], rows[i])


@kernel
def _qmdp(model: Layout, values: np.ndarray, out: np.ndarray) -> int:
    return look_back(model, 0, values, out)


@kernel
def _informed(
    model: Layout,
    sensing: Sparse,
    action: np.ndarray,
    block_of: np.ndarray,
    space: tuple[np.ndarray, np.ndarray, np.ndarray],
    q: np.ndarray,
    out: np.ndarray,
) -> int:
    """For each row, sum the next choices' values by observation, and take the best of each."""
    slots, shown, sums = space
    work = 0
    for choice in range(len(action)):
        begin = sensing.begin[action[choice] * len(block_of) :]
        for row in range(model.first_row[choice], model.first_row[choice + 1]):
            count = 0
            for i in range(model.moves.begin[row], model.moves.begin[row + 1]):
                state = model.moves.column[i]
                block = block_of[state]
                first = model.first_choice[block]
                options, size = model.first_choice[block + 1] - first, _size(model, first)
                values = q[model.first_row[first] + state - model.first_state[block] :]
                for j in range(begin[state], begin[state + 1]):
                    sign, chance = sensing.column[j], model.moves.weight[i] * sensing.weight[j]
                    if slots[sign] < 0:
                        slots[sign], shown[count, 0], shown[count, 1] = count, sign, options
                        for option in range(options):
                            sums[count, option] = 0.0
                        count += 1
                    own = sums[slots[sign]]
                    for option in range(options):
                        own[option] += chance * values[np.uint64(option * size)]
                    work += 3 + options
            future = 0.0
            for slot in range(count):
                slots[shown[slot, 0]], most = -1, -np.inf
                for option in range(shown[slot, 1]):
                    most = max(most, sums[slot, option])
                future += most
            out[row] = model.rewards[row] + model.discount * future
    return work
