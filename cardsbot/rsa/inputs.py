"""Turning what a user gives for one part of a model into an array, matched by name and label."""

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cardsbot.base.errors import InputError
from cardsbot.rsa.limits import MOST_CALLS
from cardsbot.rsa.space import Space, as_labels
from cardsbot.rsa.tracing import Traced, is_tracing, lift


class on_arrays:
    """Mark a function to be called once, on arrays that broadcast, and not once for each cell.

    on_arrays(lambda message, state, threshold: (message == "silence") | (state > threshold))
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._function(*arguments, **named)


def tabulate(
    what: str, given: Any, space: Space, main: Sequence[str], **constants: Any
) -> np.ndarray:
    """Return an array of numbers, on the model's axes.

    A function says what it depends on by its parameters' names, and a pandas table by the names of
    its index and columns. Without names, a table is over the `main` variables.
    """
    if callable(given):
        names = parameters(what, given, [*space.axes, *constants])
        fixed = {name: constants[name] for name in names if name in constants}
        return _from_function(what, given, space, [n for n in names if n not in fixed], fixed)
    if isinstance(given, Mapping):
        values = numbers(what, list(given.values()))
        if values.ndim != 1:
            raise InputError(f"{what} must map each label to one number")
        values = values[order(what, " and ".join(main), list(given), space.index(tuple(main)))]
        axes = [space.axis(name) for name in main]
        return space.lay(values.reshape([space.shape[axis] for axis in axes]), axes)
    values = numbers(what, given)
    if isinstance(given, pd.Series | pd.DataFrame):
        return _from_table(what, values, given.axes, space, main)
    axes = [space.axis(name) for name in main]
    if values.shape != (shape := tuple(space.shape[axis] for axis in axes)):
        raise InputError(
            f"{what} must have one number a {' and '.join(main)}, "
            f"{' x '.join(map(str, shape))}, not the shape {values.shape}"
        )
    return space.lay(values, axes)


def parameters(what: str, function: Callable[..., Any], known: Collection[str]) -> list[str]:
    """The names that a function asks for. One with a default may have any name."""
    try:
        asked = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise InputError(f"{what} must be a function with named parameters") from None
    for one in asked:
        by_name = one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
        if not by_name or (one.name not in known and one.default is one.empty):
            raise InputError(
                f"{what} has the parameter {str(one)!r}; name each parameter for what it "
                f"takes, from {', '.join(known)}"
            )
    return [one.name for one in asked if one.name in known]


def each_cell(
    what: str, function: Callable[..., Any], space: Space, names: Sequence[str]
) -> tuple[list[Any], list[int]]:
    """Call a function on every combination of some variables. Return the results, and the axes."""
    axes = sorted({space.axis(name) for name in names})
    if (calls := math.prod(space.shape[axis] for axis in axes)) > MOST_CALLS:
        raise InputError(
            f"{what} would be called {calls:,} times, and the limit is {MOST_CALLS:,}; "
            "write it for arrays, and wrap it in on_arrays"
        )
    ordered = sorted(names, key=space.axis)
    along = [
        zip(*(space.values(n).tolist() for n in ordered if space.axis(n) == axis), strict=True)
        for axis in axes
    ]
    cells = itertools.product(*along)
    return [function(**dict(zip(ordered, sum(cell, ()), strict=True))) for cell in cells], axes


def numbers(what: str, given: Any) -> np.ndarray:
    """Floats, which may be the caller's own: copy them before keeping them."""
    if isinstance(given, Traced):
        return lift(given)
    rows = given[:1] if isinstance(given, list | tuple) else ()
    if hasattr(given, "coords") or any(isinstance(row, pd.Series) for row in rows):
        raise InputError(f"the labels of {what} would be lost; make it one Series or DataFrame")
    try:
        array = given.to_numpy() if isinstance(given, pd.DataFrame) else np.asarray(given)
        if array.dtype.kind in "biufO":
            return lift(array)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be an array of real numbers, with any labels in a pandas index")


def checked(what: str, values: np.ndarray, space: Space, least: float = -math.inf) -> np.ndarray:
    """Return the values, if they are finite and not too small."""
    if not is_tracing() and (bad := ~np.isfinite(values) | (values < least)).any():
        limit = f", and {least:g} or more" if least > -math.inf else ""
        raise InputError(
            f"{space.cell(bad) or 'every cell'} has {values[bad][0]:g} in {what}; "
            f"it must be finite{limit}"
        )
    return values


def order(what: str, kind: str, given: pd.Index | list[Any], wanted: pd.Index) -> Any:
    """The position among the given labels of each wanted one. They must be the same labels."""
    if isinstance(given, pd.MultiIndex) and set(given.names) == set(wanted.names) - {None}:
        given = given.reorder_levels(wanted.names)
    if not isinstance(given, list):
        if given.is_(wanted) or (len(given) > 100 and given.equals(wanted)):
            return slice(None)
        given = given.tolist()
    places = {label: place for place, label in enumerate(given)}
    if len(places) < len(given):
        as_labels(what, kind, given)
    try:
        found = np.array([places.pop(label) for label in wanted.tolist()])
    except KeyError as missing:
        raise InputError(
            f"{kind} {missing} is missing from {what}; give a number for each {kind} of the "
            "model, under the same label"
        ) from None
    if places:
        home = (
            "the lexicon" if kind in ("message", "state") and "lexicon" not in what else "the model"
        )
        raise InputError(
            f"{kind} {next(iter(places))!r} is in {what} but not in {home}; "
            "use the same labels in both"
        )
    return found


def _from_function(
    what: str, function: Callable[..., Any], space: Space, names: list[str], fixed: dict[str, Any]
) -> np.ndarray:
    if isinstance(function, on_arrays):
        return on_axes(what, function(**{n: space.array(n) for n in names}, **fixed), space)
    bound = functools.partial(function, **fixed) if fixed else function
    results, axes = each_cell(what, bound, space, names)
    shape = [space.shape[axis] for axis in axes]
    try:
        values = numbers(what, results).reshape(shape)
    except ValueError:
        raise InputError(f"{what} must return one number, or True or False") from None
    return space.lay(values, axes)


def on_axes(what: str, result: Any, space: Space) -> np.ndarray:
    """Check what a function of arrays returned."""
    values = numbers(what, result)
    if values.ndim == 0:
        return space.lay(values, [])
    if values.ndim != space.ndim or any(
        length not in (1, full) for length, full in zip(values.shape, space.shape, strict=True)
    ):
        raise InputError(
            f"{what} returned the shape {values.shape}; it needs an axis for each of "
            f"{', '.join(space.names)}, as arithmetic on its parameters gives"
        )
    return values


def _from_table(
    what: str, values: np.ndarray, indexes: Sequence[pd.Index], space: Space, main: Sequence[str]
) -> np.ndarray:
    unnamed = [not all(name in space.axes for name in index.names) for index in indexes]
    taken = {
        space.axis(name)
        for index, bare in zip(indexes, unnamed, strict=True)
        for name in (() if bare else index.names)
    }
    spare = tuple(name for name in main if space.axis(name) not in taken)
    if any(unnamed) and not (sum(unnamed) == len(spare) or (len(indexes) == 1 and spare)):
        raise InputError(
            f"{what} does not say what its labels are; name its index and columns, "
            f"from {', '.join(space.axes)}"
        )
    blocks: list[tuple[int, tuple[str, ...]]] = []
    for side, index in enumerate(indexes):
        if not unnamed[side]:
            names = tuple(index.names)
        else:
            names = spare if len(indexes) == 1 else (spare[sum(unnamed[:side])],)
        places = order(what, " and ".join(names), index, space.index(names))
        values = values[:, places] if side else values[places]
        blocks += space.blocks(names).items()
    axes = [axis for axis, _ in blocks]
    if len(set(axes)) < len(axes):
        raise InputError(f"{what} must have all of a state's or message's features on one side")
    values = values.reshape([len(space.index(block)) for _, block in blocks])
    for side, (_, block) in enumerate(blocks):
        if block[0] not in space.labels:
            values = values.take(space.groups(block)[0], side)
    return space.lay(values, axes)
