"""Building a model from named variables and Python functions, in the manner of QuickPOMDPs.jl."""

import enum
import inspect
import itertools
import math
from collections import namedtuple
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from cardsbot.base.errors import InputError, whole_number
from cardsbot.solvers.model import (
    MAX_ENTRIES,
    MAX_STATES,
    ROUNDING,
    Model,
    check_size,
    joint_names,
    revealing,
)

Variables = Mapping[str, Iterable[Hashable]] | Iterable[Hashable]


def build_model(
    *,
    states: Variables,
    actions: Variables,
    observations: Variables | None = None,
    transition: Callable[[Any, Any], Any],
    observation: Callable[[Any, Any], Any] | None = None,
    reward: Callable[..., float],
    discount: float,
    start: Any = None,
    observed: Sequence[str] = (),
    terminal: Callable[[Any], bool] | None = None,
    available: Callable[[Any, Any], bool] | None = None,
    costs: bool = False,
) -> Model:
    """Build a POMDP by calling functions on every state and action.

    States, actions and observations are each a list of values, or a dict from variables' names to
    their values. With a dict, functions get named tuples (`s.row`, `s._replace(row=0)`), and may
    return those or plain tuples. A *distribution* is a dict from values to probabilities, or one
    value that is certain.

    Args:
        states, actions: Their values or variables.
        observations: Likewise. Leave it out if only the `observed` variables are seen.
        transition: `transition(s, a)` is the distribution of the next state.
        observation: `observation(a, next_state)` is the distribution of the observation.
        reward: `reward(s, a)`, `reward(s, a, next_state)` or `reward(s, a, next_state, o)`.
        discount: From 0 to 1.
        start: The distribution of the first state; by default uniform over those not terminal.
        observed: The state variables that the agent sees, at the start and after every step.
        terminal: `terminal(s)` is whether the episode has ended. Nothing more is earned, and
            `transition` and `reward` are not asked about s.
        available: `available(s, a)` is whether a may be taken in s. The agent must be able to
            tell, as it can if this depends only on observed variables.
        costs: Whether `reward` gives costs, to be minimised.

    Returns:
        The model. A name joins the variables' values with commas, observed variables first. An
        observation's name begins with the values of the observed variables.

    Raises:
        InputError: Naming the call, if a function returns what it should not; or if the model is
            past a limit of size.
    """
    if (observations is None) != (observation is None):
        raise InputError("give both the observations and the observation function, or neither")
    state_space = _Space("state", states, [observed] if isinstance(observed, str) else observed)
    action_space = _Space("action", actions)
    signals = _Space("observation", ["none"] if observations is None else observations)
    n_states, n_actions, n_observed = len(state_space), len(action_space), state_space.n_observed
    check_size(n_states, n_actions, n_observed * len(signals))
    ended = np.array([terminal is not None and bool(terminal(s)) for s in state_space.values])
    arguments = _reward_arguments(reward)

    allowed, rewards = np.ones((n_actions, n_states), bool), np.zeros((n_actions, n_states))
    transitions, emissions, entries = [], [], 0
    for a, action in enumerate(action_space.values):
        moves: list[dict[int, float]] = []
        emitted: dict[int, dict[int, float]] = {}
        for s, state in enumerate(state_space.values):
            allowed[a, s] = ended[s] or available is None or available(state, action)
            if ended[s] or not allowed[a, s]:
                moves.append({s: 1.0})
                continue
            moves.append(state_space.call("transition", transition, state, action))
            for after in moves[s].keys() - emitted.keys():
                emitted[after] = {0: 1.0}
                if observation is not None:
                    next_state = state_space.values[after]
                    emitted[after] = signals.call("observation", observation, action, next_state)
                entries += len(emitted[after])
            entries += len(moves[s])
            whole_number("the number of nonzero probabilities", entries, 0, MAX_ENTRIES)
            cases: Any = [((state, action), 1.0)]
            if arguments == 3:
                cases = [((state, action, state_space.values[t]), p) for t, p in moves[s].items()]
            elif arguments == 4:
                cases = [
                    ((state, action, state_space.values[t], signals.values[o]), p * q)
                    for t, p in moves[s].items()
                    for o, q in emitted[t].items()
                ]
            rewards[a, s] = _expected_reward(reward, cases)
        transitions.append(_matrix(moves, n_states))
        rows = [emitted.get(s, {0: 1.0}) for s in range(n_states)]
        emissions.append(revealing(_matrix(rows, len(signals)), n_observed))

    if start is None:
        belief = ~ended / max((~ended).sum(), 1)
    else:
        belief = _matrix([state_space.distribution(start, lambda: "start")], n_states).toarray()[0]
    seen = state_space.labels[: state_space.n_observed_variables]
    return Model(
        transitions,
        emissions,
        rewards,
        discount,
        belief,
        state_names=joint_names(state_space.labels),
        action_names=joint_names(action_space.labels),
        observation_names=joint_names(seen if seen and not observation else seen + signals.labels),
        costs=costs,
        n_observed=n_observed,
        available=None if allowed.all() else allowed,
    )


class _Space:
    """The values of states, actions or observations, numbered with the observed variables first."""

    def __init__(self, kind: str, given: Variables, observed: Sequence[str] = ()) -> None:
        self._kind, observed = kind, list(dict.fromkeys(observed))
        named = given if isinstance(given, Mapping) else {"": given}
        if unknown := [name for name in observed if name not in named]:
            raise InputError(f"the observed variable {unknown[0]!r} is not one of the states' keys")
        domains = {}
        for name in [*observed, *(name for name in named if name not in observed)]:
            if isinstance(named[name], str) or not isinstance(named[name], Iterable):
                raise InputError(f"{kind}s need a list of values, not {named[name]!r}")
            domains[name] = list(itertools.islice(named[name], MAX_STATES + 1))
        size = math.prod(map(len, domains.values()))
        whole_number(f"the number of {kind}s", size, 1, MAX_STATES)
        self.labels = [[_label(value) for value in domain] for domain in domains.values()]
        self.n_observed_variables = len(observed)
        self.n_observed = math.prod(len(domains[name]) for name in observed)
        self.values: list[Any]
        try:
            if isinstance(given, Mapping):
                record: Any = namedtuple(kind.title(), list(given))  # type: ignore[misc]
                products = itertools.product(*domains.values())
                self.values = [record(**dict(zip(domains, row, strict=True))) for row in products]
            else:
                self.values = domains[""]
            self._numbers = {value: number for number, value in enumerate(self.values)}
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{kind}s need Python names for variables, and hashable values: {error}"
            ) from None
        if len(self._numbers) < size:
            raise InputError(f"the {kind}s list a value twice")

    def __len__(self) -> int:
        return len(self.values)

    def call(self, name: str, function: Callable[..., Any], *arguments: Any) -> dict[int, float]:
        """Call a user's function that returns a distribution over this space."""
        return self.distribution(function(*arguments), lambda: f"{name}{arguments}")

    def distribution(self, given: Any, origin: Callable[[], str]) -> dict[int, float]:
        """Return a distribution's nonzero probabilities by number. `origin` words an error."""
        numbered = {}
        for value, probability in given.items() if isinstance(given, Mapping) else [(given, 1.0)]:
            if not isinstance(probability, Real) or not float(probability) >= 0:
                raise InputError(f"{origin()} gives {value!r} the probability {probability!r}")
            if probability:
                try:
                    numbered[self._numbers[value]] = float(probability)
                except (KeyError, TypeError):
                    raise InputError(
                        f"{origin()} gives {value!r}, which is not one of the {self._kind}s"
                    ) from None
        if abs((total := sum(numbered.values())) - 1) > ROUNDING:
            raise InputError(
                f"the probabilities of {origin()} sum to {total:.6g}; they must sum to 1 "
                "(a dict keeps only the last of two equal keys)"
            )
        return {number: probability / total for number, probability in numbered.items()}


def _label(value: Hashable) -> str:
    return value.name if isinstance(value, enum.Enum) else str(value)


def _reward_arguments(reward: Callable[..., float]) -> int:
    """Return how many arguments the reward function needs."""
    for count in (2, 3, 4):
        with suppress(TypeError):
            inspect.signature(reward).bind(*range(count))
            return count
    raise InputError("reward must take (s, a), (s, a, next_state) or (s, a, next_state, o)")


def _expected_reward(reward: Callable[..., float], cases: list[tuple[tuple, float]]) -> float:
    expected = 0.0
    for arguments, probability in cases:
        value = reward(*arguments)
        if not isinstance(value, Real | np.bool_):
            raise InputError(f"reward{arguments} is {value!r}; it must be a number")
        expected += probability * float(value)
    return expected


def _matrix(rows: list[dict[int, float]], width: int) -> sparse.csr_array:
    columns = [column for row in rows for column in row]
    weights = [weight for row in rows for weight in row.values()]
    return sparse.csr_array((weights, columns, np.cumsum([0, *map(len, rows)])), (len(rows), width))
