"""Passes over a lexicon, as `[..., message, state]`: by NumPy or, if it is large, by `kernels`."""

import numpy as np

_LARGE = 500_000
"""Cells from which the compiled kernels are used."""
_SLAB = 250_000
"""Cells that stay in the processor's cache from one pass to the next."""

# glibc gives freed memory back to the system once that is twice the largest block freed so far, up
# to 32 MB. A lexicon's copy and one table are just that, so each model of a series would fault in
# all its pages anew, which doubles its time. Freeing a large block, never touched, lifts the limit.
np.empty(31 * 2**20, np.uint8)


def slabs(table: np.ndarray) -> list[slice]:
    """Cut the first axis into pieces that fit in the cache."""
    if table.size <= _SLAB or len(table) == 1:
        return [slice(None)]
    step = max(1, _SLAB * len(table) // table.size)
    return [slice(start, start + step) for start in range(0, len(table), step)]


def take_in(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """A copy of a lexicon, as booleans if it is all 0 and 1; its rows' sums; and whether no weight
    is below 0."""
    ones = np.ones((1, weights.shape[-1]))
    if not _is_large(weights):
        crisp = ((weights == 0) | (weights == 1)).all()
        copy = weights.astype(bool if crisp else float)
        return copy, row_sums(weights, ones), bool(crisp or weights.min() >= 0)
    from cardsbot.rsa import kernels

    rows = _games(weights).reshape(-1, _games(weights).shape[-1])
    by_rows, sums = weights.flags.c_contiguous, np.empty(len(rows))
    for kind in (bool, float) if (rows[0] == (rows[0] != 0)).all() else (float,):
        copy = np.empty_like(weights, kind)
        into = _games(copy).reshape(rows.shape)
        if sound := kernels.copy_rows(rows, ones[0] if by_rows else np.ones(0), into, sums):
            break
    if by_rows:
        return copy, sums.reshape(*weights.shape[:-1], 1), sound
    return copy, row_sums(copy, ones), sound


def raised(table: np.ndarray, power: float) -> np.ndarray:
    """Weights to a power above 0. In a large table zeros are passed over: they are far slower."""
    if not _is_large(table):
        return table**power
    from cardsbot.rsa import kernels

    out, packed = np.empty_like(table), np.zeros(_SLAB + 1)
    cells, results = table.ravel("K"), out.ravel("K")
    for part in slabs(cells):
        filled = packed[: kernels.gather(cells[part], packed)]
        np.power(filled, power, out=filled)
        kernels.scatter(cells[part], packed, results[part])
    return out


def row_sums(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`table @ weights.mT`: each row's sum under `[..., 1, column]` weights, as a column."""
    if not _is_large(table) or (table.ndim == 2 and table.dtype == float):  # BLAS is quickest.
        return table @ weights.swapaxes(-1, -2)
    from cardsbot.rsa import kernels

    sums, weights = np.empty((*table.shape[:-1], 1)), _by_game(weights, table, -1)
    if table.flags.c_contiguous:
        kernels.row_sums(_games(table), weights, sums.reshape(len(weights), -1))
    else:
        kernels.column_sums(_games(table), weights, sums.reshape(len(weights), -1))
    return sums


def column_sums(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`weights.mT @ table`: each column's sum under `[..., row, 1]` weights, as a row."""
    return row_sums(table.swapaxes(-1, -2), weights.swapaxes(-1, -2)).swapaxes(-1, -2)


def rescale(table: np.ndarray, rows: np.ndarray, columns: np.ndarray, reuse: bool) -> np.ndarray:
    """`table * columns * rows`, which may take the table's own memory if `reuse`."""
    out = table if reuse else np.empty_like(table, float)
    if not _is_large(table):
        return np.multiply(np.multiply(table, columns, out=out), rows, out=out)
    from cardsbot.rsa import kernels

    down, across = _by_game(rows, table, -2), _by_game(columns, table, -1)
    if not table.flags.c_contiguous:
        down, across = across, down
    kernels.rescale(_games(table), down, across, _games(out))
    return out


def normalised(
    table: np.ndarray, columns: np.ndarray, reuse: bool
) -> tuple[np.ndarray, np.ndarray]:
    """`table * columns` with each row scaled to sum to 1, and the sums that it had."""
    if not (_is_large(table) and table.flags.c_contiguous):
        sums = row_sums(table, columns)
        return rescale(table, 1 / sums, columns, reuse), sums
    from cardsbot.rsa import kernels

    out, sums = table if reuse else np.empty(table.shape), np.empty(_games(table).shape[:2])
    kernels.normalise(_games(table), _by_game(columns, table, -1), sums, _games(out))
    return out, sums


def _is_large(table: np.ndarray) -> bool:
    return table.size >= _LARGE and (
        table.flags.c_contiguous or table.swapaxes(-1, -2).flags.c_contiguous
    )


def _games(table: np.ndarray) -> np.ndarray:
    """A view as C-contiguous `[game, row, column]`, transposed if the table lies by columns."""
    table = table if table.flags.c_contiguous else table.swapaxes(-1, -2)
    return table.reshape(-1, *table.shape[-2:])


def _by_game(weights: np.ndarray, table: np.ndarray, axis: int) -> np.ndarray:
    """Weights along one of a table's last two axes, as `[game, place]`."""
    shape = (*table.shape[:-2], 1, table.shape[axis])
    return np.broadcast_to(weights.swapaxes(axis, -1), shape).reshape(-1, shape[-1]).copy()
