"""Checking a model's inputs, and matching them to the lexicon by label."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cardsbot.base.errors import InputError


def read_lexicon(lexicon: Any) -> tuple[np.ndarray, pd.Index, pd.Index]:
    """Return a lexicon's weights, messages and states. An array's labels count up from 0."""
    weights = _numbers("the lexicon", lexicon)
    if weights.ndim != 2 or not weights.size:
        raise InputError(
            f"the lexicon has shape {weights.shape}; it needs a row for each message and a column "
            "for each state, and at least one of each"
        )
    if isinstance(lexicon, pd.DataFrame):
        messages, states = lexicon.index, lexicon.columns
    else:
        messages, states = map(pd.RangeIndex, weights.shape)
    _check_unique("the lexicon", "message", messages)
    _check_unique("the lexicon", "state", states)
    if not (good := np.isfinite(weights) & (weights >= 0)).all():
        row, column = np.argwhere(~good)[0]
        raise InputError(
            f"the lexicon has {weights[row, column]:g} for message {name(messages, row)}, state "
            f"{name(states, column)}; weights must be finite, and 0 or more"
        )
    return weights, messages, states


def match(
    what: str, given: Any, kind: str, labels: pd.Index, least: float = -math.inf
) -> np.ndarray:
    """Return one finite number a label: by label from a Series or mapping, else in order."""
    if isinstance(given, Mapping):
        given = pd.Series(dict(given))
    values = _numbers(what, given)
    if isinstance(given, pd.Series):
        _check_unique(what, kind, given.index)
        by_label = dict(zip(given.index, values, strict=True))
        try:
            values = np.array([by_label.pop(label) for label in labels])
        except KeyError as missing:
            raise InputError(
                f"{kind} {missing} is missing from {what}; give a number for each of the "
                f"lexicon's {kind}s, under the same label"
            ) from None
        if by_label:
            raise InputError(
                f"{kind} {next(iter(by_label))!r} is in {what} but not in the lexicon; "
                "use the same labels in both"
            )
    if values.shape != (len(labels),):
        raise InputError(
            f"{what} must have one number a {kind}, {len(labels)}, not the shape {values.shape}"
        )
    if (bad := np.flatnonzero(~np.isfinite(values) | (values < least))).size:
        limit = f", and {least:g} or more" * (least > -math.inf)
        raise InputError(
            f"{kind} {name(labels, bad[0])} has {values[bad[0]]:g} in {what}; "
            f"it must be finite{limit}"
        )
    return values


def name(labels: pd.Index, position: int) -> str:
    """A label as an error shows it."""
    return repr(labels.tolist()[position])


def _numbers(what: str, given: Any) -> np.ndarray:
    try:
        if not np.iscomplexobj(array := np.asarray(given)):
            return array.astype(float)
    except (TypeError, ValueError):
        pass
    raise InputError(f"{what} must be an array of real numbers, with any labels in a pandas index")


def _check_unique(what: str, kind: str, labels: pd.Index) -> None:
    if not labels.is_unique:
        twice = name(labels, labels.duplicated().argmax())
        raise InputError(f"{kind} {twice} is in {what} twice; each needs a label of its own")
