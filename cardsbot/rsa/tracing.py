"""Compiling a model that is written in NumPy, pandas and `RSA`, so that a fit need not rerun it.

JAX compiles a function by calling it once on placeholders, which record the operations done on
them. `Traced` wraps such a placeholder and takes part in NumPy's dispatch protocols (NEP 13 and
NEP 18), so `np.exp(x)` records `jax.numpy.exp`. Where NumPy or pandas needs a real array, as in
`pd.DataFrame(x)`, it gets an object array of references to the cells, which `lift` joins again.

A placeholder has no value. A function that branches on one, or passes it to `math`, raises
`TypeError`; `fitting.likelihood` then calls that function as plain Python.
"""

import contextvars
import functools
import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

MOST_OPERATIONS, MOST_CELLS = 5000, 10**6
"""Beyond these, compiling a model would take longer than calling it."""
_operations: contextvars.ContextVar[list[int]] = contextvars.ContextVar("operations")


def is_tracing() -> bool:
    """Whether a model is being compiled, so that checks of its numbers must be skipped."""
    return _operations.get(None) is not None


def jax_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a function of NumPy arrays into one that JAX can compile, map and differentiate."""

    def traced(*arrays: Any) -> Any:
        token = _operations.set(_operations.get([0]))
        try:
            return _unwrap(function(*map(Traced, arrays)))
        finally:
            _operations.reset(token)

    return traced


def map_rows(function: Callable[[Any], tuple[Any, ...]], rows: Any) -> tuple[Any, ...]:
    """Apply a function to each row and stack each of its results. A trace records it only once."""
    if isinstance(rows, Traced):
        import jax

        return tuple(map(Traced, jax.vmap(jax_function(function))(rows.value)))
    return tuple(map(np.stack, zip(*map(function, rows), strict=True)))


def take(table: np.ndarray, places: Any) -> Any:
    """`table[places]`, which NumPy does not dispatch when only the places are traced."""
    return _record(_jax("take"), table, places) if isinstance(places, Traced) else table[places]


def sum_by(groups: np.ndarray, values: Any, count: int) -> Any:
    """The sum of the values in each of `count` groups, which are numbered from 0."""
    if isinstance(values, Traced):
        return _record(_jax("bincount"), groups, values, length=count)
    return np.bincount(groups, values, count)


def lift(array: Any) -> Any:
    """An array or list of numbers as floats: a `Traced` if any cell is one, or else NumPy's."""
    if isinstance(array, Traced):
        return array.astype(float)
    cells = np.asarray(array)
    if cells.dtype != object or not any(isinstance(cell, Traced) for cell in cells.flat):
        return cells.astype(float, copy=False)
    constants = np.array([0 if isinstance(cell, Traced) else cell for cell in cells.flat], float)
    pieces, starts, places = [constants], {}, np.arange(cells.size)
    for place, cell in enumerate(cells.flat):
        if isinstance(cell, Traced):
            if id(cell.source) not in starts:
                starts[id(cell.source)] = sum(piece.size for piece in pieces)
                pieces.append(cell.source.ravel())
            places[place] = starts[id(cell.source)] + (cell.place or 0)
    return Traced(_jax("concatenate")(pieces)[places.reshape(cells.shape)])


class Traced(NDArrayOperatorsMixin):
    """A JAX placeholder that NumPy's functions accept; with `place`, one cell of it."""

    def __init__(self, source: Any, place: int | None = None) -> None:
        self.source, self.place = source, place

    @property
    def value(self) -> Any:
        """The JAX array."""
        return self.source if self.place is None else self.source.ravel()[self.place]

    @property
    def ndim(self) -> int:
        """The number of axes. pandas asks this of each cell, so it records nothing."""
        return self.source.ndim if self.place is None else 0

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self.value, name, None)
        if found is None:  # NumPy applies `exp` to an object array by calling each cell's `exp`.
            return functools.partial(getattr(np, name), self)
        return functools.partial(_record, found) if callable(found) else _wrap(found)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (out,) = options.pop("out", (None,))
        if method != "__call__" or isinstance(out, np.ndarray):
            return NotImplemented
        return _record(_jax(ufunc.__name__), *inputs, **options)

    def __array_function__(self, function: Any, _: Any, inputs: Any, options: Any) -> Any:
        return _record(_jax(function.__name__), *inputs, **options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        value = self.value
        if value.size > MOST_CELLS or dtype not in (None, object):
            raise TypeError("a traced array has no numbers to convert")
        cells = (Traced(value, place) for place in range(value.size))
        return np.fromiter(cells, object, value.size).reshape(value.shape)

    def __getitem__(self, index: Any) -> Any:
        return _record(lambda value, at: value[at], self, index)

    def __iter__(self) -> Iterator[Any]:
        return (self[row] for row in range(len(self)))

    def __len__(self) -> int:
        return len(self.value)

    def __bool__(self) -> bool:
        raise TypeError("a traced number has no value to branch on")


def _record(function: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
    count = _operations.get()
    count[0] += 1
    if count[0] > MOST_OPERATIONS:
        raise TypeError("the model has too many operations to compile")
    return _wrap(function(*_unwrap(inputs), **{k: _unwrap(v) for k, v in options.items()}))


def _jax(name: str) -> Callable[..., Any]:
    """JAX's version of a function of NumPy's, or of `scipy.special`'s."""
    module, name = {"log_expit": ("jax.nn", "log_sigmoid")}.get(name, ("jax.numpy", name))
    found = getattr(importlib.import_module(module), name, None)
    return found or getattr(importlib.import_module("jax.scipy.special"), name)


def _wrap(result: Any) -> Any:
    return Traced(result) if hasattr(result, "aval") else result


def _unwrap(given: Any) -> Any:
    if isinstance(given, list | tuple):
        return type(given)(map(_unwrap, given))
    if isinstance(given, np.ndarray) and given.dtype == object:
        given = lift(given)
    return given.value if isinstance(given, Traced) else given
