"""Compiled passes over a large lexicon, each of which NumPy would make in several.

Importing Numba takes longer than any small model, so `arrays` imports this only for large ones.
Tables are `[game, row, column]` and C-contiguous.
"""

import numpy as np

from cardsbot.base.jit import as_int, helper, kernel


@helper
def _dot(row: np.ndarray, weights: np.ndarray) -> float:
    """Four running sums, since each addition would otherwise wait for the last."""
    a = b = c = d = 0.0
    for four in range(len(weights) // 4):
        a += row[4 * four] * weights[4 * four]
        b += row[4 * four + 1] * weights[4 * four + 1]
        c += row[4 * four + 2] * weights[4 * four + 2]
        d += row[4 * four + 3] * weights[4 * four + 3]
    for place in range(len(weights) - len(weights) % 4, len(weights)):
        a += row[place] * weights[place]
    return (a + b) + (c + d)


@kernel
def copy_rows(source: np.ndarray, ones: np.ndarray, copy: np.ndarray, sums: np.ndarray) -> bool:
    """Copy a matrix to floats or booleans, and sum its rows. Return whether the copy is exact
    and nowhere below 0."""
    faults = 0
    for row in range(source.shape[0]):
        weights, copies = source[row], copy[row]
        for column in range(len(weights)):
            copies[column] = weight = weights[column]
            faults += (copies[column] != weight) | (weight < 0)
        sums[row] = _dot(weights, ones)
    return faults == 0


@kernel
def gather(cells: np.ndarray, packed: np.ndarray) -> int:
    """Pack the cells that are not 0, without a branch, and return how many there are."""
    count = np.uint64(0)
    for cell in cells:
        packed[count] = cell
        count += np.uint64(cell != 0)
    return as_int(count)


@kernel
def scatter(cells: np.ndarray, packed: np.ndarray, out: np.ndarray) -> None:
    """Undo `gather`, into `out`. `packed` must be finite, and one longer than was filled."""
    count = np.uint64(0)
    for place in range(len(cells)):
        true = cells[place] != 0
        out[place] = packed[count] * true
        count += np.uint64(true)


@kernel
def row_sums(table: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """`sums[g, r]` becomes Σ_c table[g, r, c] weights[g, c]."""
    for game in range(table.shape[0]):
        for row in range(table.shape[1]):
            sums[game, row] = _dot(table[game, row], weights[game])


@kernel
def column_sums(table: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    """`sums[g, c]` becomes Σ_r table[g, r, c] weights[g, r]."""
    for game in range(table.shape[0]):
        sums[game] = 0
        for row in range(table.shape[1]):
            weight = weights[game, row]
            for column in range(table.shape[2]):
                sums[game, column] += table[game, row, column] * weight


@kernel
def rescale(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """`out[g, r, c]` becomes table[g, r, c] columns[g, c] rows[g, r]."""
    for game in range(table.shape[0]):
        for row in range(table.shape[1]):
            factor = rows[game, row]
            for column in range(table.shape[2]):
                out[game, row, column] = table[game, row, column] * columns[game, column] * factor


@kernel
def normalise(table: np.ndarray, columns: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """`row_sums`, and `rescale` by their reciprocals while each row is still in the cache."""
    for game in range(table.shape[0]):
        for row in range(table.shape[1]):
            sums[game, row] = _dot(table[game, row], columns[game])
            factor = 1 / sums[game, row]
            for column in range(table.shape[2]):
                out[game, row, column] = table[game, row, column] * columns[game, column] * factor
