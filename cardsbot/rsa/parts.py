"""The parts of a model, each as a checked array on the model's axes."""

import copy
import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError, one_of, real_number
from cardsbot.rsa import core
from cardsbot.rsa.arrays import take_in
from cardsbot.rsa.inputs import checked, parameters, tabulate
from cardsbot.rsa.limits import check_size
from cardsbot.rsa.space import Space
from cardsbot.rsa.tracing import Traced, is_tracing
from cardsbot.rsa.variables import answers, declared, find_space, is_weighted, lexicon_weights

ByLevel = Callable[[int], Any]
"""A part that may differ between speakers. It takes the speaker's level."""


class Parts:
    """All but the lexicon, the costs and alpha are logs. No array is ever changed in place."""

    lexicon: np.ndarray
    """Booleans, if every weight is 0 or 1."""
    masses: np.ndarray
    """The sum of each row of the lexicon."""

    def __init__(self, space: Space, questions: Mapping[Any, Any] | None) -> None:
        self.space = space
        self.flat = flat = np.zeros((1,) * space.ndim)
        self.prior = self.message_prior = self.latent_prior = self.learned = flat
        self.weights: dict[str, np.ndarray] = {}
        self.own_literal_prior: np.ndarray | None = None
        self.evidence: np.ndarray | None = None
        self.channel: np.ndarray | None = None
        self.costs: ByLevel = functools.partial(_same, flat)
        self.alpha: ByLevel = functools.partial(_same, 1.0)
        self.utility: Callable[..., Any] | None = None
        self.speaker_first = self.alpha_varies = self.prior_last = False
        self.answers = None
        if questions is not None:
            names = space.labels["question"].tolist()
            self.answers = [answers(name, questions[name], space) for name in names]

    @property
    def literal_prior(self) -> np.ndarray:
        """The log prior of L0."""
        if self.own_literal_prior is not None:
            return self.own_literal_prior
        return self.flat if self.prior_last else self.prior

    @property
    def is_plain(self) -> bool:
        """Whether each speaker is a power of the listener below, with its messages reweighted."""
        return all(x is None for x in (self.utility, self.answers, self.evidence, self.channel))

    def factors(self, imagined: bool = False) -> list[np.ndarray]:
        """The terms of log Pr(latents, state): for the last listener, or one that is imagined."""
        hidden = sum(self.weights.values(), self.latent_prior)
        if hidden is not self.flat:
            hidden = core.normalise(hidden, self.space.latents)
        prior = None if imagined and self.prior_last else self.prior
        terms = (prior, hidden, self.evidence, self.learned)
        return [term for term in terms if term is not None and term is not self.flat]

    def changed(self, changes: Mapping[str, Any]) -> "Parts":
        """A copy with some parts read anew. None gives a part its default."""
        parts = copy.copy(self)
        for name, given in changes.items():
            parts._read(name, given)
        return parts

    def usable(self) -> core.Array:
        """Whether each message is true of some state that the prior allows, in each context."""
        masses: core.Array = self.masses
        if not (allowed := sum(self.factors(), self.literal_prior) > -np.inf).all():
            masses = (allowed & (self.lexicon > 0)).any(axis=-1, keepdims=True)
        if self.channel is not None:  # A fragment is of use if a true message may be heard as it.
            masses = (masses > 0) | (transmit(self.channel, core.log(masses > 0)) > -np.inf)
        return masses.any(axis=self.space.latents, keepdims=True)

    def _read(self, name: str, given: Any) -> None:
        space = self.space
        match name:
            case "lexicon":
                self._read_lexicon(given)
            case "prior":
                self.prior = self._state_prior("the prior", given)
            case "literal_prior":
                own = self._state_prior("the literal prior", given)
                self.own_literal_prior = None if given is None else own
            case "costs":
                self.costs = self._by_level("the costs", given, _costs)
            case "alpha":
                self.alpha = self._by_level("alpha", given, _alpha)
                self.alpha_varies = callable(given)
            case "message_prior":
                self.message_prior = self._logs("the message prior", given, "message")
                _not_by(space, "the message prior", self.message_prior, space.state)
            case "latents":
                self.weights = self.weights | {
                    variable: self._weights(variable, values)
                    for variable, values in declared("latents", given).items()
                }
            case "latent_prior":
                if given is not None and not space.latents:
                    raise InputError("there is a latent prior, but no latents; declare them")
                hidden = [space.names[axis] for axis in space.latents]
                self.latent_prior = self._logs("the latent prior", given, *hidden)
                _not_by(space, "the latent prior", self.latent_prior, space.message)
            case "evidence":
                self.evidence = None
                if given is not None:
                    logs = self._logs("the evidence", given, "observation", "state")
                    _not_by(space, "the evidence", logs, space.message)
                    unseen = logs.max(axis=space.latents, keepdims=True) == -np.inf
                    if not is_tracing() and unseen.any():
                        raise InputError(f"the evidence has no observation of {space.cell(unseen)}")
                    self.evidence = core.normalise(logs, space.axis("observation"))
            case "channel":
                self.channel = None if given is None else _read_channel(given, space)
            case "utility":
                if given is not None and not callable(given):
                    raise InputError("the utility must be a function")
                self.utility = given
            case "first":
                self.speaker_first = one_of("first", given, ("listener", "speaker")) == "speaker"
            case "prior_at":
                self.prior_last = one_of("prior_at", given, ("every", "last")) == "last"
            case _:
                raise InputError(f"{name} cannot be replaced; make a new RSA")

    def _read_lexicon(self, given: Any) -> None:
        weights = lexicon_weights(given, self.space)
        if isinstance(weights, Traced):
            self.lexicon = weights
            return
        with np.errstate(all="ignore"):
            self.lexicon, self.masses, sound = take_in(weights)
        if sound and self.masses.max() < np.inf:
            return
        if (bad := ~np.isfinite(weights) | (weights < 0)).any():
            raise InputError(
                f"the lexicon has {weights[bad][0]:g} for {self.space.cell(bad)}; "
                "weights must be finite, and 0 or more"
            )

    def _logs(self, what: str, given: Any, *main: str) -> np.ndarray:
        if given is None or (isinstance(given, str) and given == "uniform"):
            return self.flat
        weights = checked(what, tabulate(what, given, self.space, main), self.space, least=0)
        if not is_tracing() and not weights.any():
            raise InputError(f"{what} is 0 everywhere; give some {main[0]} a weight above 0")
        return core.log(weights)

    def _state_prior(self, what: str, given: Any) -> np.ndarray:
        logs = self._logs(what, given, "state")
        _not_by(self.space, what, logs, self.space.message)
        return logs if logs is self.flat else core.normalise(logs)

    def _weights(self, variable: str, values: Any) -> np.ndarray:
        space = self.space
        if space.axis(variable) not in space.latents:
            raise InputError(f"{variable!r} is not one of the model's latents")
        if is_weighted(values):
            return self._logs(f"the weights of {variable!r}", dict(values.items()), variable)
        if values is not None and set(values) != set(space.labels[variable]):
            raise InputError(f"the values of {variable!r} cannot be replaced; make a new RSA")
        return self.flat

    def _by_level(self, what: str, given: Any, read: Callable[..., Any]) -> ByLevel:
        if callable(given) and "level" in parameters(what, given, [*self.space.axes, "level"]):
            return functools.partial(read, given, self.space)
        return functools.partial(_same, read(given, self.space, 1))


def _same(value: Any, level: int) -> Any:
    return value


def _costs(given: Any, space: Space, level: int) -> np.ndarray:
    if given is None:
        return np.zeros((1,) * space.ndim)
    costs = tabulate("the costs", given, space, ["message"], level=level)
    return checked("the costs", costs, space).copy()


def _alpha(given: Any, space: Space, level: int) -> Any:
    if isinstance(given, Traced):
        return given
    if not callable(given):
        return real_number("alpha", given[()] if isinstance(given, np.ndarray) else given, least=0)
    values = checked("alpha", tabulate("alpha", given, space, [], level=level), space, least=0)
    for axis in (space.message, space.state):
        _not_by(space, "alpha", values, axis)
    return values.item() if values.size == 1 and not is_tracing() else values.copy()


def _not_by(space: Space, what: str, values: np.ndarray, axis: int) -> None:
    if values.shape[axis] > 1:
        raise InputError(f"{what} cannot depend on the {space.names[axis]}")


def read_parts(
    lexicon: Any,
    messages: Any = None,
    states: Any = None,
    latents: Any = None,
    contexts: Any = None,
    questions: Any = None,
    alpha: Any = 1.0,
    **others: Any,
) -> Parts:
    """Read the arguments of `RSA`."""
    known, hidden = declared("contexts", contexts), declared("latents", latents)
    space = find_space(lexicon, messages, states, known, hidden, questions, others.get("evidence"))
    given = {"lexicon": lexicon, "alpha": alpha}
    if weighted := {name: values for name, values in hidden.items() if is_weighted(values)}:
        given["latents"] = weighted
    given |= {name: part for name, part in others.items() if part is not None}
    return Parts(space, questions).changed(given)


def _read_channel(given: Any, space: Space) -> np.ndarray:
    """Log Pr(heard | message) as `[..., said, heard]`, after Bergen and Goodman (2015)."""
    labels = {name: space.labels[name] for name in space.names[:-1]}
    pairs = Space(labels | {"heard": space.unnamed("message")})
    check_size(dict(zip(pairs.names, pairs.shape, strict=True)), "the channel")
    weights = tabulate("the channel", given, pairs, ["message", "heard"])
    weights = np.broadcast_to(weights, weights.shape[:-2] + pairs.shape[-2:])
    lost = checked("the channel", weights, pairs, 0).max(-1, keepdims=True) == 0
    if not is_tracing() and lost.any():
        raise InputError(f"in the channel, {pairs.cell(lost)} is never heard as any message")
    return core.normalise(core.log(weights))


def transmit(channel: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """Turn log weights that are `[..., said, state]` into `[..., heard, state]`."""
    heard = np.array(-np.inf)
    for said in range(logs.shape[-2]):
        heard = np.logaddexp(heard, channel[..., said, :, None] + logs[..., said, None, :])
    return heard
