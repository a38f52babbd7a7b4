"""Ways to make the lexicons that a listener is uncertain among."""

import itertools
import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cardsbot.base.errors import InputError
from cardsbot.rsa.limits import check_size
from cardsbot.rsa.parts import read_parts
from cardsbot.rsa.space import as_labels

MOST_LEXICONS = 200_000


def subsets(things: Iterable[Any]) -> list[frozenset[Any]]:
    """Every subset but the empty one, from the whole down: all the ways to narrow a meaning."""
    pool = list(things)
    check_size({"subset": 2 ** len(pool) - 1, "member": len(pool)}, "the list of subsets")
    sizes = range(len(pool), 0, -1)
    return [frozenset(some) for size in sizes for some in itertools.combinations(pool, size)]


def refinements(
    lexicon: pd.DataFrame, messages: Iterable[Hashable] | None = None
) -> dict[str, pd.DataFrame]:
    """Every lexicon that narrows some messages, all by default, each to at least one of its states.

    Args:
        lexicon: Messages x states.
        messages: Those that may be narrowed.

    Returns:
        The lexicons, each named for what those messages mean in it, as in "some: 1, 2; all: 3".

    Raises:
        InputError: One of the messages is true of nothing, or there would be over 200,000 lexicons.
    """
    parts = read_parts(lexicon := pd.DataFrame(lexicon))
    chosen = lexicon.index if messages is None else as_labels("messages", "message", messages)
    rows = [parts.space.position("message", message)[0] for message in chosen.tolist()]
    weights, states = lexicon.to_numpy(float), list(map(str, lexicon.columns))
    true = [np.flatnonzero(weights[row]).tolist() for row in rows]
    if not all(true):
        raise InputError(f"message {chosen[true.index([])]!r} is true of no state; leave it out")
    count = math.prod(2 ** len(columns) - 1 for columns in true)
    _check_count(count, *lexicon.shape)
    found = {}
    for narrowed in itertools.product(*map(subsets, true)):
        table = weights.copy()
        for row, columns, kept in zip(rows, true, narrowed, strict=True):
            table[row, list(set(columns) - kept)] = 0
        name = "; ".join(
            f"{message}: {', '.join(states[column] for column in sorted(kept))}"
            for message, kept in zip(chosen, narrowed, strict=True)
        )
        found[name] = pd.DataFrame(table, lexicon.index, lexicon.columns, copy=False)
    return found


def compose(
    sentences: Mapping[Hashable, Callable[[Mapping[str, Any], Any], float]],
    words: Mapping[str, Collection[Any]],
    states: Any,
) -> tuple[list[pd.DataFrame], dict[int, int]]:
    """The lexicons of a compositional fragment: one for each way to choose every word's meaning.

    Args:
        sentences: Each message's truth, as a function of the words' meanings and the state.
        words: The meanings that each word may have. They can be any objects, such as functions.
        states: The states' labels.

    Returns:
        The distinct lexicons, and how many choices give each, which serves as their prior. As in
        Potts et al. (2016), a choice that leaves some sentence true of nothing is dropped.

    Raises:
        InputError: Every choice is dropped, or there are over 200,000 choices.
    """
    columns = as_labels("the states", "state", states)
    rows = as_labels("the sentences", "message", list(sentences))
    _check_count(math.prod(map(len, words.values())), len(rows), len(columns))
    counts: dict[tuple[tuple[float, ...], ...], int] = {}
    worlds = columns.tolist()
    for chosen in itertools.product(*words.values()):
        meanings = dict(zip(words, chosen, strict=True))
        table = tuple(tuple(truth(meanings, w) for w in worlds) for truth in sentences.values())
        if all(map(any, table)):
            counts[table] = counts.get(table, 0) + 1
    if not counts:
        raise InputError("every choice of meanings leaves some sentence true of no state")
    lexicons = [pd.DataFrame(np.array(table, float), rows, columns) for table in counts]
    return lexicons, dict(enumerate(counts.values()))


def _check_count(count: int, messages: int, states: int) -> None:
    check_size({"lexicon": count, "message": messages, "state": states})
    if count > MOST_LEXICONS:
        raise InputError(
            f"there would be {count:,} lexicons, and the limit is {MOST_LEXICONS:,}; let fewer "
            "words vary, or give each word's meaning a latent variable of its own"
        )
