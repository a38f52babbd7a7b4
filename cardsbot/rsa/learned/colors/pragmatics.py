"""The listeners, from the literal networks' scores. For utterance u and colour c:

L0(c | u) ∝ exp(sharpness * score(u, c))
L1(c | u) ∝ S0(u | c)
S1(u | c) ∝ L0(c | u) ** alpha, among u and alternatives that S0 draws for all three colours
L2(c | u) ∝ S1(u | c)
blend     ∝ L0 ** w0 * L1 ** w1 * L2 ** w2
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from cardsbot.rsa import core

LISTENERS = ("L0", "L1", "L2", "blend")


class Evidence(NamedTuple):
    """What the networks say of some rounds."""

    listener: np.ndarray  # [n, u, 3]: L0's scores. Utterance 0 was heard, and the rest are drawn.
    speaker: np.ndarray  # [n, 3]: log S0 of the utterance that was heard.


class Settings(NamedTuple):
    """The numbers that held-out games choose."""

    sharpness: float = 1.0
    alpha: float = 1.0
    w0: float = 0.5
    w1: float = 0.5
    w2: float = 0.0


def listeners(evidence: Evidence, settings: Settings) -> dict[str, np.ndarray]:
    """Each listener's `[n, 3]` log probabilities."""
    l0 = core.choose(evidence.listener, settings.sharpness)
    l1 = core.listen(evidence.speaker[..., None])[:, 0]
    l2 = core.listen(core.speak(l0, alpha=settings.alpha)[..., :1])[:, 0]
    blend = core.normalise(settings.w0 * l0[:, 0] + settings.w1 * l1 + settings.w2 * l2)
    return dict(zip(LISTENERS, (l0[:, 0], l1, l2, blend), strict=True))


def choose_settings(evidence: Evidence, targets: np.ndarray) -> Settings:
    """Fit L0's sharpness, then L2's alpha, then the blend, each by the likelihood of the targets.

    A unit Gaussian prior about the defaults keeps them sane when the rounds are few.
    """

    def fit(settings: Settings, listener: str, names: Sequence[str], least: float) -> Settings:
        start = np.array([getattr(settings, name) for name in names])

        def changed(values: np.ndarray) -> Settings:
            return settings._replace(**dict(zip(names, values.tolist(), strict=True)))

        def loss(values: np.ndarray) -> float:
            logs = listeners(evidence, changed(values))[listener]
            return ((values - start) ** 2).sum() / 2 - logs[np.arange(len(logs)), targets].sum()

        return changed(minimize(loss, start, bounds=[(least, 20)] * len(names), tol=1e-6).x)

    settings = fit(fit(Settings(), "L0", ["sharpness"], 0.01), "L2", ["alpha"], 0.01)
    return fit(settings, "blend", ["w0", "w1", "w2"], 0)
