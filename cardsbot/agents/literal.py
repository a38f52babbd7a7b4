"""The literal listener's belief about the card, for any agent to use."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.beliefs import keep_floor
from cardsbot.base.errors import InputError, real_number
from cardsbot.base.jit import Bound, helper, kernel
from cardsbot.game import Game, Insight, Observation
from cardsbot.game.game import NOISE
from cardsbot.game.rules import HEARD, PLACE, TURN
from cardsbot.tasks.ace.game import AceGame
from cardsbot.tasks.ace.rules import CARD_HERE


class Reader(NamedTuple):
    """What compiled code needs to follow a belief."""

    likelihood: np.ndarray
    parts: np.ndarray
    must_search: bool


def make_reader(game: Game, noise: float = NOISE) -> Reader:
    if not isinstance(game, AceGame):
        raise InputError(f"the literal belief is about one card, and the {game.task} task has many")
    likelihood = game.likelihood(real_number("noise", noise, least=1e-9, most=1))
    return Reader(likelihood, game.parts, game.rules.must_search)


@helper
def take_in(reader: Reader, belief: np.ndarray, seen: np.ndarray, action: int) -> None:
    """Bayes' rule for an action and the observation that follows it. Turn 0 starts afresh."""
    place, meaning = seen[PLACE], seen[HEARD] - 1
    if seen[CARD_HERE]:
        for each in range(len(belief)):
            belief[each] = each == place
        return
    searched = not reader.must_search or (action == 0 and seen[TURN] > 0)
    told = 0 <= meaning < len(reader.likelihood)
    if seen[TURN] and not told and not (searched and belief[place]):
        return
    if searched:
        belief[place] = 0.0
    if not (seen[TURN] and belief.sum()):  # Observations of a real game never rule out everything.
        for each in range(len(belief)):
            belief[each] = reader.parts[each] == reader.parts[place]
        belief[place] = not searched
    if told:
        for each in range(len(belief)):
            belief[each] *= reader.likelihood[meaning, each]
    keep_floor(belief, 1)


_take_in = kernel(take_in)


class LiteralFilter:
    """One player's belief about the card's place, which reads messages about the card literally.

    It starts even over the player's part of the board, and rules out each place searched. No run
    of wrong messages makes any other place impossible.

    Args:
        noise: The share of a message's likelihood that is the same in every place.
    """

    def __init__(self, game: Game, noise: float = NOISE) -> None:
        self.game, self._reader = game, make_reader(game, noise)
        self._belief = np.full(game.n_places, 1 / game.n_places)
        self._seen = np.zeros(game.layout.width, np.int64)
        self._take_in: Bound | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_take_in": None}

    @property
    def belief(self) -> np.ndarray:
        """`[p]` is the probability that the card is at place p."""
        return self._belief.copy()

    def reset(self, observation: Observation) -> np.ndarray:
        """Begin a game from its first observation, and return the belief."""
        return self.update(0, {**observation, "turn": 0})

    def update(self, action: int, observation: Observation) -> np.ndarray:
        """Take in one's own action and the observation after it, and return the belief."""
        self.game.layout.write(observation, self._seen)
        if self._take_in is None:
            self._take_in = Bound(_take_in, self._reader, self._belief, self._seen, numbers=1)
        self._take_in(self.game.check_action(action))
        return self.belief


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
        if self._wants_belief and (self._filter is None or self._filter.game is not game):
            self._filter = LiteralFilter(game)
        self._action = 0

    def act(self, observation: Observation) -> int:
        if self._filter:
            belief = self._filter.update(self._action, observation)
            observation = {**observation, "belief": belief.astype(np.float32)}
        action = self.policy(observation)
        self._action = action.item() if getattr(action, "ndim", None) == 0 else action
        return self._action

    def insight(self) -> Insight:
        return Insight(self._filter.belief if self._filter else None)
