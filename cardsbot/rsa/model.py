"""The Rational Speech Acts model, with labelled tables. For message m and state s:

    L0(s | m) ∝ lexicon[m, s] prior[s]
    Sn(m | s) ∝ exp(alpha (log L(n-1)(s | m) - costs[m]))
    Ln(s | m) ∝ Sn(m | s) prior[s]

Every variant adds variables to this, or replaces the utility; `recursion` has the equations. See
Frank and Goodman (2012), "Predicting Pragmatic Reasoning in Language Games".
"""

import contextlib
import copy
import html
import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cardsbot.base.errors import InputError, whole_number
from cardsbot.rsa import core, scaling
from cardsbot.rsa.parts import Parts, read_parts
from cardsbot.rsa.recursion import Recursion
from cardsbot.rsa.space import Names, as_names, condition, conditional, marginal
from cardsbot.rsa.tracing import is_tracing

Given = Mapping[str, Any] | None
_MOST_SHOWN = 10**6
"""Cells of a model whose tables a notebook computes unasked."""


class RSA:
    """Listeners and speakers to any depth.

    Each part may be a function whose parameters' names say what it depends on, as in
    `lambda message, state, threshold: ...`; a Series, DataFrame or mapping, which is matched by
    label; or a list or array, which has no labels and is in the model's order.

    A missing, extra or repeated label is an error. A table whose index and columns are named for
    variables or features depends on those. An xarray object is refused; convert it to pandas.
    Beside other latents or contexts, several lexicons need "lexicon" in one of the two, with
    weights or None. `on_arrays` has a function called once, on arrays, which suits a large model.

    S2 and later speakers address the listener below with its latents summed out, as in Bergen, Levy
    and Goodman (2016). They still heed a latent that the question, evidence, utility, costs,
    message prior, channel or alpha depends on. With a channel (Bergen and Goodman 2015), for h
    heard:

    - `L0(s | h) ∝ prior[s] Σ_m message_prior[m] lexicon[m, s] channel[m, h]`
    - `Sn(m | s) ∝ message_prior[m] exp(alpha (Σ_h channel[m, h] utility(h, s) - costs[m]))`
    - `Ln(s | h) ∝ prior[s] Σ_m Sn(m | s) channel[m, h]`

    A `utility` may name any of these parameters:

    - `informativity`: log L(n-1)(state | message), or that of the answer to the question. It is
      -inf for a false message.
    - `listener`: the same as a probability.
    - `expected`: `expected(payoff)` is the mean payoff when the listener draws a `guess` at the
      state. The payoff is a table by the state guessed, or a function of `guess` and any of
      `state`, the latents and the contexts.
    - `inferred`: `inferred("phi", ...)` is the log probability that L(n-1) gives to the speaker's
      own values of those variables.
    - `table`: `table(part)` makes an array of a table by message, or of a function of any
      variables.
    - `level`: the speaker's n.
    - A variable or feature: its values.

    No table holds a NaN. These are the edge cases:

    - If a message is true of no state that the prior allows, no speaker says it, and listeners have
      no row for it. If no message describes a state, or its prior is 0, listeners give it 0, and
      speakers have no row for it. This holds within each context and each latent value.
    - A message that a speaker never uses keeps its reading from the level below. One whose
      probability is too small for a float, as at an alpha of 10,000, still has its right reading.
    - At an alpha of 0 a speaker says each true message equally often. At `math.inf`, utilities
      within 1e-12 tie.
    - A utility of NaN, as 0 times -inf is, raises an error that names the cell.
    - Each level multiplies rounding errors by alpha. Where alpha to the power of the level is over
      a million, a table is refused if noise of 1e-14 moves any probability by 1e-5.

    A model has a cell for each combination of its variables, messages and states. It needs about 80
    bytes a cell, or 24 for a plain table without latents. A function may be called 50 million
    times. With the usual utility each level only rescales a power of the lexicon; with latents that
    holds only for L1. Other models are computed in logs, which takes some tens of times longer.
    From 500,000 cells Numba does the rescaling, and the first model waits for it to load.

    Args:
        lexicon: How well each message fits each state, from 0 up: messages x states, or a
            function. A list, mapping or 3-D array of lexicons adds the latent "lexicon".
        prior: A weight for each state; uniform by default. They need not sum to 1.
        costs: A cost for each message; 0 by default.
        alpha: The speakers' rationality, from 0 to `math.inf`. At infinity a speaker shares its
            choice among the best messages. As a function, it and the costs may take `level`.
        messages, states: The labels, which a function needs: a list, or a mapping from each
            feature to its values, for all their combinations.
        latents: Variables that the speaker knows and the listener infers. Each name maps to a
            list of values, or to a mapping from each value to its weight.
        contexts: Variables that both know. Each value is a game of its own, with its own rows.
        questions: Maps each question under discussion to a function of the state that answers
            it, or to features' names. It adds the latent "question".
        evidence: Pr(observation | state), for a speaker who knows the latent "observation" and not
            the state, and so chooses by expected utility. It is observations x states, or a
            function, which needs the values of "observation" in `latents`.
        utility: Replaces `lambda informativity: informativity`. It is called once, on arrays, and
            may also take `listener`, `expected`, `inferred`, `table`, `level` and any variable.
        literal_prior: The prior of L0, if it differs. "uniform" makes `prior` one of salience.
        prior_at: "last" gives `prior` only to the pragmatic listener that is asked for, and a
            uniform one to L0 and all those that it imagines, as in Frank et al. (2016).
        message_prior: A weight for each message, which alpha does not scale. 0 bars a message.
        latent_prior: A joint weight for the latents, for those that are not independent. It may
            depend on the contexts and the state.
        channel: Pr(heard | message), for messages that may be misheard: messages x messages,
            or a function of `message`, `heard`, latents and contexts. A listener's rows are then
            what is heard, and a speaker's columns what is said.
        first: "speaker" starts from a literal speaker: S0, L1, S1, L2 and so on, where
            S0 ∝ exp(alpha (log lexicon - costs)).

    Attributes:
        messages, states: The labels, which count up from 0 for an array.

    Raises:
        InputError: A part is invalid or does not match the labels, or the model would not fit in
            memory. The error names the message or the state.
    """

    def __init__(
        self,
        lexicon: Any,
        prior: Any = None,
        costs: Any = None,
        alpha: float | Callable[..., float] = 1.0,
        *,
        messages: Any = None,
        states: Any = None,
        latents: Mapping[str, Any] | Names | None = None,
        contexts: Mapping[str, Any] | Names | None = None,
        questions: Mapping[Any, Any] | None = None,
        evidence: Any = None,
        utility: Callable[..., Any] | None = None,
        literal_prior: Any = None,
        prior_at: str = "every",
        message_prior: Any = None,
        latent_prior: Any = None,
        channel: Any = None,
        first: str = "listener",
    ) -> None:
        self._parts = read_parts(
            *(lexicon, messages, states, latents, contexts, questions, alpha),
            prior=prior,
            costs=costs,
            evidence=evidence,
            utility=utility,
            literal_prior=literal_prior,
            prior_at=None if prior_at == "every" else prior_at,
            message_prior=message_prior,
            latent_prior=latent_prior,
            channel=channel,
            first=first,
        )
        self._space = self._parts.space
        self.messages, self.states = self._space.labels["message"], self._space.labels["state"]
        self._recursion = Recursion(self._parts)

    def __repr__(self) -> str:
        space, alpha = self._space, self._parts.alpha(1)
        facts = [f"{len(self.messages):,} messages", f"{len(self.states):,} states"]
        facts += [f"{len(space.labels[name]):,} values of {name}" for name in space.names[:-2]]
        facts += [f"alpha {alpha:g}"] if isinstance(alpha, float) else []
        return f"<RSA: {', '.join(facts)}>"

    def _repr_html_(self) -> str:
        """For a notebook: the first listeners and speakers, if the model is small."""
        blocks = [f"<p>{html.escape(repr(self))}</p>"]
        names = ("S0", "L1", "S1") if self._parts.speaker_first else ("L0", "S1", "L1")
        for name in names if math.prod(self._space.shape) <= _MOST_SHOWN else ():
            with contextlib.suppress(InputError):  # Asking for the table itself says why.
                table = (self.listener if name[0] == "L" else self.speaker)(int(name[1]))
                text = table.to_html(float_format="{:.3f}".format, max_rows=20, max_cols=12)
                blocks.append(f"<p><b>{name}</b></p>{text}")
        return "".join(blocks)

    @property
    def variables(self) -> dict[str, pd.Index]:
        """The values of each context and latent variable, and then the messages and states."""
        return dict(self._space.labels)

    def replace(self, **changes: Any) -> "RSA":
        """A model with some arguments changed. The rest are not read again, so this is quick.

        Args:
            changes: Arguments of `RSA`. The variables and their values stay as they are, so
                `latents` can only weight them anew.

        Raises:
            InputError: A part is invalid, or would change the variables.
        """
        return self._with(self._parts.changed(changes))

    def listener(
        self,
        n: int,
        *,
        over: Names = "state",
        by: Names = "message",
        given: Given = None,
        log: bool = False,
    ) -> pd.DataFrame:
        """Ln: `[m, s]` is Pr(state s | message m), or its natural log.

        The contexts are the first levels of the rows. L0 sums over the latents too, and weights
        each value by its prior and by the chance that the message is true under it. Name them in
        `by` or `given` to see the L0 that S1 addresses.

        A listener may hear only some features of a message, as when the speaker chooses a parse
        with the words: `by="words"`. The speakers below it still address one who hears it all.

        Args:
            n: The level, from 0; from 1 if the speaker goes first.
            over: The variables or features of the columns. All others are summed out.
            by: Those of the rows, which the listener knows. "message" is added, unless they name
                features of it: those are then all that the listener hears.
            given: Values that the listener knows, by name.
            log: Whether to give natural logs.

        Returns:
            A table whose rows sum to 1. A row that cannot happen is left out, as is that of a
            message which is true of no state.

        Raises:
            InputError: A name or value is unknown, or rounding errors would decide the table.
        """
        steps = whole_number("a listener's level", n, int(self._parts.speaker_first))
        rows, columns = self._rows(by, given), as_names(over)
        rows += ("message",) * all(self._space.axis(name) != self._space.message for name in rows)
        usual = not (given or log) and (*rows, *columns) == self._usual("message", "state")
        if usual and (table := scaling.listener(self._parts, steps)) is not None:
            return self._frame(table, rows, columns)
        ask = self._recursion.listener if "message" in rows else self._recursion.joint
        logs = condition(self._space, ask(steps), given or {})
        return self._possible(conditional(self._space, logs, rows, columns), rows, columns, log)

    def speaker(
        self,
        n: int,
        *,
        over: Names = "message",
        by: Names = "state",
        given: Given = None,
        log: bool = False,
    ) -> pd.DataFrame:
        """Sn: `[s, m]` is Pr(message m | state s), or its natural log.

        Args:
            n: The level, from 1; from 0 if the speaker goes first.
            over: The columns: the messages, or features of theirs.
            by: The variables or features of the rows. All others are averaged over, by the prior.
            given: Values to fix, by name.
            log: Whether to give natural logs.

        Returns:
            A table whose rows sum to 1. A row that cannot happen is left out, as is that of a
            state which no message describes or which the prior rules out.

        Raises:
            InputError: As for `listener`.
        """
        parts, space = self._parts, self._space
        step = whole_number("a speaker's level", n, 1 - parts.speaker_first) + parts.speaker_first
        rows, columns = self._rows(by, given), as_names(over)
        usual = not (given or log) and (*rows, *columns) == self._usual("state", "message")
        if usual and (table := scaling.speaker(parts, step)) is not None:
            return self._frame(table, rows, columns)
        logs = self._recursion.speaker(step)
        fixed = {space.axis(name) for name in (*rows, *(given or ())) if name in space.labels}
        for factor in parts.factors():
            if any(length > 1 and a not in fixed for a, length in enumerate(factor.shape)):
                logs = logs + factor
        table = conditional(space, condition(space, logs, given or {}), rows, columns)
        return self._possible(table, rows, columns, log)

    def belief(self, over: Names, *, given: Given = None) -> pd.Series:
        """The listener's distribution over some variables, before it hears the next message.

        Args:
            over: The variables or features.
            given: Values to condition on, by name.

        Raises:
            InputError: A name is unknown, or the prior rules out the given values.
        """
        rows, columns = self._rows((), given), as_names(over)
        logs = condition(self._space, self._recursion.prior, given or {})
        table = conditional(self._space, logs, rows, columns)
        if not is_tracing() and core.is_empty(table).all():
            raise InputError(f"the prior gives no weight to {given}")
        return pd.Series(np.exp(table).ravel(), self._space.index((*rows, *columns)).view())

    def after(
        self, message: Hashable, *, given: Given = None, about: Names | None = None, level: int = 1
    ) -> "RSA":
        """The model once its listener has heard a message, and learned about this speaker.

        For example, `model.after("tall", given={"height": 165}).belief("threshold")` is what the
        listener then believes of that speaker's threshold.

        Args:
            message: What was said.
            given: What else the listener saw, such as `{"state": ...}` or the turn's context.
            about: The latents that last from turn to turn; all but the question and the
                observation by default. The state and the rest are drawn anew each turn.
            level: That of the listener who learns. At 0 it learns only that the message was true.

        Raises:
            InputError: No latent lasts, or no speaker of the model would say the message.
        """
        parts, space = self._parts, self._space
        steps = whole_number("a listener's level", level, int(parts.speaker_first))
        hidden = [space.names[axis] for axis in space.latents]
        lasting = [name for name in hidden if name not in ("question", "observation")]
        lasting = lasting if about is None else list(as_names(about))
        if not lasting or not set(lasting) <= set(hidden):
            raise InputError(f"about must name latents to learn about, of the model's {hidden}")
        if missing := self._rows((), given):
            raise InputError(f"given must say which {missing[0]} the message was heard in")
        seen = {**(given or {}), "message": message}
        prior, joint = self._recursion.prior, self._recursion.joint(steps)
        keep = space.blocks(lasting)
        posterior = marginal(space, condition(space, joint, seen), keep)
        if not is_tracing() and posterior.max() == -np.inf:
            raise InputError(f"no speaker of this model would say {message!r}, given {given}")
        contexts = {name: seen[name] for name in space.names[: len(space.contexts)]}
        before = marginal(space, condition(space, prior, contexts), keep)
        parts = copy.copy(parts)
        learned = parts.learned + posterior - np.where(before == -np.inf, 0, before)
        parts.learned = learned - learned.max()
        return self._with(parts)

    def _with(self, parts: Parts) -> "RSA":
        model = copy.copy(self)
        model._parts, model._recursion = parts, Recursion(parts)
        return model

    def _usual(self, *sides: str) -> tuple[str, ...]:
        return (*self._space.names[: len(self._space.contexts)], *sides)

    def _rows(self, by: Names, given: Given) -> tuple[str, ...]:
        if given is not None and not isinstance(given, Mapping):
            raise InputError("given must map each variable's name to one of its values")
        names = as_names(by)
        return (*(n for n in self._usual() if n not in names and n not in (given or ())), *names)

    def _frame(
        self, table: np.ndarray, rows: tuple[str, ...], columns: tuple[str, ...]
    ) -> pd.DataFrame:
        down = self._space.index(rows).view() if rows else None
        across = self._space.index(columns).view()
        return pd.DataFrame(table.reshape(-1, len(across)), down, across, copy=False)

    def _possible(
        self, logs: np.ndarray, rows: tuple[str, ...], columns: tuple[str, ...], log: bool
    ) -> pd.DataFrame:
        frame = self._frame(logs if log else np.exp(logs), rows, columns)
        if is_tracing() or not (empty := core.is_empty(logs)).any():
            return frame
        if empty.all():
            raise InputError("no message is true of a state that the prior and given values allow")
        return frame[~empty]
