"""Iterating a Bellman operator, with true bounds on its fixed point at any time.

For an operator H with discount g and any x, let d = Hx - x. Then x + min(d) / (1 - g) lies below
the fixed point and x + max(d) / (1 - g) above it (MacQueen 1966). More than that: H raises the
first and lowers the second, which is what lets a policy earn its lower bound.
"""

from collections.abc import Callable

import numpy as np

_JUMP_EVERY = 12


class Iteration:
    """Approaches the fixed point of `apply(x, out)`, which returns the work that it did."""

    def __init__(
        self, apply: Callable[[np.ndarray, np.ndarray], int], start: np.ndarray, discount: float
    ) -> None:
        self._apply, self._horizon = apply, 1 / (1 - discount)
        self.work = self._sweeps = 0
        self._x, self._change = start, self._residual(start)

    def _residual(self, x: np.ndarray) -> np.ndarray:
        out = np.empty_like(x)
        self.work += self._apply(x, out) + 2 * len(x) + 20_000
        out -= x
        return out

    @property
    def error(self) -> float:
        """The distance between the two bounds."""
        return float(np.ptp(self._change)) * self._horizon

    def lower(self) -> np.ndarray:
        return self._x + self._change.min() * self._horizon

    def upper(self) -> np.ndarray:
        return self._x + self._change.max() * self._horizon

    def run(self, tolerance: float, work: int, stop: np.ndarray) -> bool:
        """Do about so much more work, unless stopped. Return whether the tolerance is met."""
        limit = self.work + work
        while (error := self.error) > tolerance:
            if self.work >= limit or stop[0]:
                return False
            self._sweeps += 1
            if self._sweeps % _JUMP_EVERY == 0:
                # Once the chain has mixed, each change is g times the last: add them all up.
                leap = self._x + self._change * self._horizon
                change = self._residual(leap)
                if np.ptp(change) * self._horizon < error:
                    self._x, self._change = leap, change
                    continue
            self._x = self._x + self._change
            self._change = self._residual(self._x)
        return True
