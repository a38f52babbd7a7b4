"""The Rational Speech Acts model, with labelled tables. For message m and state s:

    L0(s | m) ∝ lexicon[m, s] prior[s]
    Sn(m | s) ∝ exp(alpha (log L(n-1)(s | m) - costs[m]))
    Ln(s | m) ∝ Sn(m | s) prior[s]

See Frank and Goodman (2012), "Predicting Pragmatic Reasoning in Language Games".
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.rsa import core
from cardsbot.rsa.labels import match, name, read_lexicon


class RSA:
    """Listeners and speakers to any depth.

    A prior or costs given as a Series or a mapping are matched to the lexicon by label. A list or
    an array has no labels, and is in the lexicon's order.

    Args:
        lexicon: Messages x states, a DataFrame or an array: how well each message fits each
            state, from 0 up. A message must be true of some state that the prior allows.
        prior: A weight for each state; uniform by default. They need not sum to 1.
        costs: A cost for each message; 0 by default.
        alpha: The speakers' rationality, from 0 to `math.inf`. At infinity a speaker shares its
            choice among the best messages, and one that it never uses keeps its reading from the
            level below.

    Attributes:
        messages, states: The lexicon's labels, which count up from 0 for an array.
    """

    def __init__(
        self,
        lexicon: ArrayLike,
        prior: ArrayLike | Mapping[Any, float] | None = None,
        costs: ArrayLike | Mapping[Any, float] | None = None,
        alpha: float = 1.0,
    ) -> None:
        weights, self.messages, self.states = read_lexicon(lexicon)
        self._alpha = real_number("alpha", alpha, least=0)
        self._prior, self._costs = np.zeros(len(self.states)), np.zeros(len(self.messages))
        if prior is not None:
            self._prior = core.log(match("the prior", prior, "state", self.states, least=0))
            if core.is_empty(self._prior):
                raise InputError("the prior is 0 everywhere; give some state a weight above 0")
        if costs is not None:
            self._costs = match("the costs", costs, "message", self.messages)
        self._literal = core.listen(core.log(weights).T, self._prior)
        if (empty := np.flatnonzero(core.is_empty(self._literal))).size:
            allowed = " that the prior allows" if weights[empty[0]].any() else ""
            raise InputError(
                f"message {name(self.messages, empty[0])} is true of no state{allowed}; "
                "leave it out, or give it a state"
            )

    def __repr__(self) -> str:
        return (
            f"<RSA: {len(self.messages):,} messages, {len(self.states):,} states, "
            f"alpha {self._alpha:g}>"
        )

    def listener(self, n: int, *, log: bool = False) -> pd.DataFrame:
        """Ln, for n from 0: `[m, s]` is Pr(state s | message m), or its natural log."""
        table = self._listener(whole_number("a listener's level", n, 0))
        return _labelled(table, self.messages, self.states, log)

    def speaker(self, n: int, *, log: bool = False) -> pd.DataFrame:
        """Sn, for n from 1: `[s, m]` is Pr(message m | state s), or its natural log.

        A state that no message describes, or that the prior rules out, has 0 in every listener.
        A speaker has no way to convey it, so this raises an `InputError` that names it.
        """
        below = self._listener(whole_number("a speaker's level", n, 1) - 1)
        table = core.speak(below, self._costs, self._alpha)
        if (empty := np.flatnonzero(core.is_empty(table))).size:
            state = name(self.states, empty[0])
            if self._prior[empty[0]] == -np.inf:
                raise InputError(
                    f"state {state} has a prior of 0, so no speaker can convey it; "
                    "leave it out, or give it some weight"
                )
            raise InputError(
                f"no message describes state {state}, so no speaker can convey it; "
                "leave it out, or add a message that is true of every state"
            )
        return _labelled(table, self.states, self.messages, log)

    def _listener(self, level: int) -> np.ndarray:
        table = self._literal
        for _ in range(level):
            table = core.deepen(table, self._prior, self._costs, self._alpha)
        return table


def _labelled(table: np.ndarray, rows: pd.Index, columns: pd.Index, log: bool) -> pd.DataFrame:
    return pd.DataFrame(table.copy() if log else np.exp(table), rows, columns, copy=False)
