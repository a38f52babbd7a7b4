"""The recursion of any model, in logs. With z for all the latent variables together:

    L0(s | m, z) ∝ lexicon[z, m, s] literal_prior[z, s]
    Sn(m | s, z) ∝ message_prior[m] exp(alpha (utility - costs))
    Ln(s, z | m) ∝ Sn(m | s, z) Pr(s, z)

The first speaker addresses the literal listener who shares its z. Each later one addresses the
listener below, with z summed out. Speakers are counted here in steps from 1, whoever goes first.
Over a noisy channel, a listener's m is the message heard and a speaker's the one said.

Each speaker multiplies the logs below it by alpha, and their rounding errors too: at alpha 3, two
synonyms would drift into an implicature by L40. Where that is possible the levels are computed a
second time with perturbed utilities, and a table that the perturbation moves is refused.

Sources: Goodman and Frank (2016), "Pragmatic language interpretation as probabilistic inference";
Bergen, Levy and Goodman (2016), "Pragmatic reasoning through semantic inference".
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.rsa import core
from cardsbot.rsa.inputs import checked, on_axes, parameters, tabulate
from cardsbot.rsa.limits import check_size
from cardsbot.rsa.parts import Parts, transmit
from cardsbot.rsa.space import Space, marginal, total_by
from cardsbot.rsa.tracing import is_tracing

PERTURBATION = 1e-14
"""The relative noise added to utilities to test a table: well above the rounding of one level."""
MOST_DRIFT = 1e-5
"""The most that such noise may move a probability."""


def magnifies_rounding(parts: Parts, steps: int) -> bool:
    """Whether so many speakers multiply errors by over a million. Infinite alphas do not count."""
    distinct, times = (steps, 1) if parts.alpha_varies else (1, steps)
    alphas = (parts.alpha(step + 1 - parts.speaker_first) for step in range(distinct))
    greatest = (alpha if isinstance(alpha, float) else alpha.max() for alpha in alphas)
    return times * sum(math.log10(alpha) for alpha in greatest if 1 < alpha < math.inf) > 6


class Recursion:
    """Listeners and speakers as `[*contexts, *latents, message, state]`."""

    def __init__(self, parts: Parts, perturbed: bool = False) -> None:
        self._parts, self._space, self._perturbed = parts, parts.space, perturbed
        self._hidden = (*parts.space.latents, parts.space.state)
        self._sound = 0  # The listeners up to this step have passed the test of rounding.
        self._last: tuple[int, np.ndarray] | None = None

    def listener(self, steps: int) -> np.ndarray:
        """Pr(state, latents | message), above so many speakers."""
        self._check(steps)
        if steps == 0:
            return self._literal_listener()
        table = self._listener(steps)
        if self._parts.prior_last:
            return core.normalise(table + self._parts.prior, self._hidden)
        return table

    def speaker(self, step: int) -> np.ndarray:
        """Pr(message | state, latents)."""
        self._check(step - 1)
        table = self._speak(step, self._listener(step - 1) if step > 1 else None)
        self._check(step)
        return table

    def joint(self, steps: int) -> np.ndarray:
        """Pr(message heard, state, latents) as that listener has it, up to a constant."""
        self._check(0)
        if steps:
            return self._heard(self.speaker(steps)) + self.prior
        # The literal listener has the prior of the latents, whatever the state.
        return self._meanings() + (self._parts.literal_prior + core.total(self.prior, -1, True))

    @functools.cached_property
    def prior(self) -> np.ndarray:
        """Pr(state, latents), up to a constant."""
        return sum(self._parts.factors(), self._parts.flat)

    @functools.cached_property
    def _imagined_prior(self) -> np.ndarray:
        return sum(self._parts.factors(imagined=True), self._parts.flat)

    @functools.cached_property
    def _twin(self) -> "Recursion":
        return Recursion(self._parts, perturbed=True)

    def _check(self, steps: int) -> None:
        """Refuse a model that is too large, or a level that rounding errors would decide."""
        lengths = dict(zip(self._space.names, self._space.shape, strict=True))
        check_size(lengths, "the model, which must be worked in logs,")
        if is_tracing() or not magnifies_rounding(self._parts, steps):
            return
        for step in range(self._sound + 1, steps + 1):
            drift = np.exp(self._listener(step)) - np.exp(self._twin._listener(step))
            if abs(drift).max() > MOST_DRIFT:
                raise InputError(
                    f"rounding would decide this model's tables from L{step}, since each level "
                    "multiplies its errors by alpha; use a lower level or alpha, or math.inf"
                )
            self._sound = step

    def _heard(self, said: np.ndarray) -> np.ndarray:
        return said if self._parts.channel is None else transmit(self._parts.channel, said)

    def _meanings(self) -> np.ndarray:
        """How well each message that is heard fits each state."""
        parts, logs = self._parts, core.log(self._parts.lexicon)
        return logs if parts.channel is None else self._heard(logs + parts.message_prior)

    def _literal_listener(self) -> np.ndarray:
        return core.normalise(self.joint(0), self._hidden)

    def _listener(self, steps: int) -> np.ndarray:
        last = self._last
        done, table = last if last and last[0] <= steps else (1, None)
        if table is None:
            table = self._listen(self._speak(1, None), None)
        for step in range(done + 1, steps + 1):
            table = self._listen(self._speak(step, table), table)
        self._last = steps, table
        return table

    def _listen(self, speaker: np.ndarray, below: np.ndarray | None) -> np.ndarray:
        scores = self._heard(speaker) + self._imagined_prior
        scores = np.broadcast_to(scores, scores.shape[:-2] + self._space.shape[-2:])
        return self._filled(core.normalise(scores, self._hidden), below)

    def _filled(self, table: np.ndarray, below: np.ndarray | None) -> np.ndarray:
        """A message that no speaker uses keeps its reading from below, or its literal one."""
        unused = table.max(axis=self._hidden, keepdims=True) == -np.inf
        if is_tracing() or unused.any():
            table = np.where(unused, self._literal_listener() if below is None else below, table)
            return core.normalise(table, self._hidden)  # One side may have gained an axis.
        return table

    def _speak(self, step: int, below: np.ndarray | None) -> np.ndarray:
        parts, space = self._parts, self._space
        if below is not None:
            audience = core.total(below, space.latents, True) if space.latents else below
        elif parts.speaker_first:
            audience = core.log(parts.lexicon)
        else:
            audience = core.normalise(self._meanings() + parts.literal_prior)
        level = step - parts.speaker_first
        utility = audience if parts.answers is None else self._answering(audience, parts.answers)
        if parts.utility is not None:
            joint = self._literal_listener if below is None else lambda: below
            utility = _own_utility(space, parts.utility, level, utility, audience, joint)
        utility = np.broadcast_to(utility, utility.shape[:-2] + space.shape[-2:])
        if parts.channel is not None and level:
            utility = _expectation(utility, parts.channel)
        utility = utility.swapaxes(-1, -2)
        if (costs := parts.costs(level)).shape[-2] > 1:
            utility = core.less_costs(utility, costs.swapaxes(-1, -2))
        if parts.evidence is not None:
            belief = core.normalise(self._imagined_prior + np.zeros(space.shape[-1]))
            utility = _expectation(utility, belief)
        if self._perturbed:
            noise = np.random.default_rng(step).uniform(-PERTURBATION, PERTURBATION, utility.shape)
            utility = utility * (1 + noise) - noise
        prior = None if parts.message_prior is parts.flat else parts.message_prior.swapaxes(-1, -2)
        return core.choose(utility, parts.alpha(level), prior).swapaxes(-1, -2)

    def _answering(self, audience: np.ndarray, answers: list[np.ndarray]) -> np.ndarray:
        """The chance that the listener gets the right answer to each question."""
        axis = self._space.axis("question")
        tables = []
        for question, codes in enumerate(answers):
            own = (
                audience.take(np.array([question]), axis) if audience.shape[axis] > 1 else audience
            )
            tables.append(total_by(own, codes, -1)[..., codes])
        return np.concatenate(tables, axis)


def _expectation(utility: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """`chances @ utility`, by log chances. Any chance of -inf, however small, makes it -inf."""
    false = utility == -np.inf
    mean = np.exp(chances) @ np.where(false, 0, utility)
    return np.where((chances > -np.inf) @ false, -np.inf, mean)


def _own_utility(
    space: Space,
    function: Callable[..., Any],
    level: int,
    informativity: np.ndarray,
    audience: np.ndarray,
    below: Callable[[], np.ndarray],
) -> np.ndarray:
    """Call a user's utility with the arrays and functions that it names.

    `below` gives the listener, with its latents.
    """

    def inferred(*names: str) -> np.ndarray:
        blocks = space.blocks([*space.names[: len(space.contexts)], "message", *names])
        table = core.normalise(marginal(space, below(), blocks), (*space.latents, space.state))
        if (features := blocks.get(space.state, ("state",))) != ("state",):
            table = table[..., space.groups(features)[0]]
        return table

    def table(given: Any) -> np.ndarray:
        values = tabulate("a table in the utility", given, space, ["message"], level=level)
        return checked("a table in the utility", values, space)

    offered: dict[str, Callable[[], Any]] = {
        "informativity": informativity.copy,
        "listener": lambda: np.exp(informativity),
        "expected": lambda: functools.partial(_expected_payoff, space, audience),
        "inferred": lambda: inferred,
        "table": lambda: table,
        "level": lambda: level,
    }
    offered |= {n: functools.partial(space.array, n) for n in space.axes if n not in offered}
    asked = {name: offered[name]() for name in parameters("the utility", function, offered)}
    try:
        with np.errstate(invalid="ignore", divide="ignore"):
            result = function(**asked)
    except (TypeError, ValueError) as error:
        if not isinstance(error, InputError):
            error.add_note("A utility gets whole arrays: use np.where for if, np.exp for exp.")
        raise
    utility = on_axes("the utility", result, space)
    if not is_tracing() and (bad := ~(utility < np.inf)).any():
        raise InputError(
            f"the utility is {utility[bad][0]:g} for {space.cell(bad) or 'every cell'}; it "
            "must be a number or -inf. A false message has an informativity of -inf, and "
            "0 * -inf is nan: say with np.where what that should be"
        )
    return utility


def _expected_payoff(space: Space, audience: np.ndarray, payoff: Any) -> np.ndarray:
    """The mean payoff, when the listener draws a guess at the state from its beliefs."""
    labels = {name: space.labels[name] for name in space.names[:-2]}
    guesses = Space(labels | {"guess": space.unnamed("state"), "state": space.labels["state"]})
    if callable(payoff) and "guess" not in parameters("the payoff", payoff, guesses.axes):
        raise InputError(
            "the payoff must take `guess`, the state that the listener picks; without it, every "
            "message would pay the same"
        )
    if callable(payoff) or any("guess" in side.names for side in getattr(payoff, "axes", ())):
        values = tabulate("the payoff", payoff, guesses, ["guess"])
    else:  # A table by state says what it is worth to have that state guessed.
        values = tabulate("the payoff", payoff, space, ["state"])
        if values.shape[-2] > 1:
            raise InputError("the payoff cannot depend on the message; use table() or the costs")
        values = values.swapaxes(-1, -2)
    values = checked("the payoff", values, guesses)
    return np.exp(audience) @ np.broadcast_to(
        values, (*values.shape[:-2], space.shape[-1], values.shape[-1])
    )
