"""The literal listener's belief about the card, for any agent to use.

With b the belief over places p, and L[m, p] = Pr(message m | the card is at p) from
`Game.likelihood`, hearing "the card is at m" gives

    b'(p) = L[m, p] b(p) / sum_q L[m, q] b(q)

and a search that finds nothing sets b(p) to 0 (Vogel, Bodoia, Potts and Jurafsky, NAACL 2013).
Unlike the paper, we then raise each place that is still possible to `FLOOR`, so that no sequence
of false messages rules out the truth. `bayes_update` is that rule, and every bot uses it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.display import to_html
from cardsbot.base.errors import InputError, real_number
from cardsbot.base.jit import Bound, as_int, helper, kernel
from cardsbot.game import Game, Insight, Observation
from cardsbot.game.game import NOISE
from cardsbot.game.rules import HEARD, PLACE, TURN
from cardsbot.tasks.ace.rules import CARD_HERE

FLOOR = 1e-12
"""No sequence of messages takes a place that has not been searched below this probability."""


@helper
def normalise(belief: np.ndarray, per_place: int) -> float:
    """Scale a belief to sum to 1, and raise each place that has any weight to `FLOOR`.

    Args:
        belief: Weights, changed in place. Place p has the entries from `p * per_place` on.
        per_place: How many entries each place has: 1, or more in a joint belief.

    Returns:
        The sum of the weights as they were.
    """
    total = 0.0
    for weight in belief:
        total += weight
    for first in range(0, len(belief), per_place):
        row, share = belief[first : first + per_place], 0.0
        for weight in row:
            share += weight
        if share > 0:
            scale = max(1 / total, FLOOR / share)
            for k in range(per_place):
                row[k] *= scale
    return total


@helper
def bayes_update(belief: np.ndarray, likelihood: np.ndarray, per_place: int) -> float:
    """Condition a belief on a message, in place. From Python, use `posterior`.

    Args:
        belief: As for `normalise`.
        likelihood: The probability of the message given each entry of the belief.
        per_place: As for `normalise`.

    Returns:
        The sum of belief times likelihood: the message's probability, if the belief summed to 1.
    """
    for entry in range(len(belief)):
        belief[entry] *= likelihood[entry]
    return normalise(belief, per_place)


_bayes_update = kernel(bayes_update)


def posterior(belief: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """Return a belief after a message.

    Args:
        belief: `[p]` is the weight of place p. It is left unchanged.
        likelihood: `[p]` is the probability of the message, were the card at p.

    Raises:
        InputError: If the two are not vectors of one length.
    """
    after, likelihood = np.array(belief, float), np.array(likelihood, float)
    if after.ndim != 1 or after.shape != likelihood.shape:
        raise InputError(
            f"a belief and a likelihood need one number a place each, not the shapes "
            f"{after.shape} and {likelihood.shape}"
        )
    _bayes_update(after, likelihood, 1)
    return after


class FilterTables(NamedTuple):
    """What compiled code needs of a game to follow a belief.

    Attributes:
        likelihood: `[m, p]` is Pr(message m | the card is at p).
        parts: `[p]` numbers the connected part of the board that p is in.
        must_search: Whether a place is ruled out by action 0, or by standing on it.
        fixed_heard: The game's map from any `heard` to one of fixed talk.
    """

    likelihood: np.ndarray
    parts: np.ndarray
    must_search: bool
    fixed_heard: np.ndarray


def filter_tables(game: Game, noise: float = NOISE) -> FilterTables:
    """Return the tables for `update_filter`. The arguments and errors are `LiteralFilter`'s."""
    if not hasattr(getattr(game, "rules", None), "must_search"):
        raise InputError(
            f"the literal belief is about one card, and the {game.task} task has many, or other "
            "rules of search; use it on regions or squares"
        )
    likelihood = game.likelihood(real_number("noise", noise, least=1e-9, most=1))
    return FilterTables(likelihood, game.parts, game.rules.must_search, game.fixed_heard)


@helper
def update_filter(tables: FilterTables, belief: np.ndarray, seen: np.ndarray, action: int) -> None:
    """Update a belief, in place, for an action and the observation after it.

    Args:
        tables: From `filter_tables`.
        belief: `[p]` is the probability that the card is at p. Turn 0 resets it to the prior.
        seen: The observation, as a row.
        action: The action before it.
    """
    place, meaning = seen[PLACE], tables.fixed_heard[seen[HEARD]] - 1
    if seen[CARD_HERE]:
        for each in range(len(belief)):
            belief[each] = each == place
        return
    searched = not tables.must_search or (action == 0 and seen[TURN] > 0)
    told = 0 <= meaning < len(tables.likelihood)
    if seen[TURN] and not told and not (searched and belief[place]):
        return
    if searched:
        belief[place] = 0.0
    if not (seen[TURN] and belief.sum()):  # Observations of a real game never rule out everything.
        for each in range(len(belief)):
            belief[each] = tables.parts[each] == tables.parts[place]
        belief[place] = not searched
    if told:
        bayes_update(belief, tables.likelihood[meaning], as_int(1))
    else:
        normalise(belief, as_int(1))


_update_filter = kernel(update_filter)


class LiteralFilter:
    """One player's belief about the card's place, which reads messages about the card literally.

    It starts uniform over the player's part of the board, and rules out each place searched. No
    sequence of wrong messages makes any other place impossible.

    Args:
        game: A game of regions or squares.
        noise: The share of a message's likelihood that is the same in every place.

    Raises:
        InputError: If the game is not a search for one card, or the noise is out of range.
    """

    def __init__(self, game: Game, noise: float = NOISE) -> None:
        self.game, self._tables = game, filter_tables(game, noise)
        self._belief = np.full(game.n_places, 1 / game.n_places)
        self._seen = np.zeros(game.layout.width, np.int64)
        self._update: Bound | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_update": None}

    def _repr_html_(self) -> str:
        return to_html("filter", self)

    @property
    def belief(self) -> np.ndarray:
        """`[p]` is the probability that the card is at place p."""
        return self._belief.copy()

    def reset(self, observation: Observation) -> np.ndarray:
        """Begin a game from its first observation, and return the belief."""
        return self.update(0, {**observation, "turn": 0})

    def update(self, action: int | str, observation: Observation) -> np.ndarray:
        """Take in one turn.

        Args:
            action: The player's own action; a text counts as a message.
            observation: The observation after it.

        Returns:
            A copy of the new `belief`.

        Raises:
            InputError: If the game has no such action or observation.
        """
        self.game.layout.write(observation, self._seen)
        spoke = isinstance(action, str)
        self.follow(1 + self.game.n_moves if spoke else self.game.check_action(action), self._seen)
        return self.belief

    def follow(self, action: int, seen: np.ndarray) -> None:
        """As `update`, unchecked, for an action's number and a seat's row of a game's state."""
        if self._update is None:
            self._update = Bound(_update_filter, self._tables, self._belief, self._seen, numbers=1)
        self._seen[:] = seen[: len(self._seen)]
        self._update(action)


class PolicyAgent:
    """An agent made of a function from an environment's observation to an action.

    Args:
        policy: The function.
        belief: Whether to add `belief` to each observation, as the environments' option does.
    """

    def __init__(self, policy: Callable[[Observation], Any], belief: bool = True) -> None:
        self.policy, self._wants_belief = policy, belief
        self._filter: LiteralFilter | None = None

    def reset(self, game: Game, seat: int, rng: np.random.Generator) -> None:
        """Get ready for a new game."""
        if self._wants_belief and (self._filter is None or self._filter.game is not game):
            self._filter = LiteralFilter(game)
        self._action: Any = 0

    def act(self, observation: Observation) -> Any:
        """Return the policy's action."""
        if self._filter:
            belief = self._filter.update(self._action, observation)
            observation = {**observation, "belief": belief.astype(np.float32)}
        action = self.policy(observation)
        self._action = action.item() if getattr(action, "ndim", None) == 0 else action
        return self._action

    def insight(self) -> Insight:
        """Return the belief that the policy was last given."""
        return Insight(self._filter.belief if self._filter else None)
