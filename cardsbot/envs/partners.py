"""The partners that an environment draws from, and pickling them."""

import copy
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import cloudpickle
import numpy as np

from cardsbot.agents.match import seat_agent
from cardsbot.agents.names import AgentLike, name_of
from cardsbot.base.errors import InputError, real_number
from cardsbot.game import Game
from cardsbot.game.rules import KEY

Partners = AgentLike | Sequence[AgentLike] | Mapping[AgentLike, float]


class Pool:
    """One agent, a list of equally likely ones, or a mapping from each to its weight.

    None stands for `dialog`, or for the task's own partner if DialogBot cannot play it.
    """

    def __init__(self, game: Game, partners: Partners | None) -> None:
        if partners is None:
            partners = game.definition.partner if "dialog" not in game.definition.bots else "dialog"
        many = isinstance(partners, list | tuple | Mapping)
        sources: list[AgentLike] = list(partners) if many else [partners]  # type: ignore
        given = partners.values() if isinstance(partners, Mapping) else [1] * len(sources)
        weights = np.array(
            [real_number("a partner's weight", w, least=0, most=sys.float_info.max) for w in given]
        )
        if not weights.any():
            raise InputError("the pool has no partner to draw; give one, with a weight above 0")
        weights /= weights.max()
        agents = [seat_agent(game, source) for source in sources]
        self.sources, self.agents = sources, agents
        self.names = [name_of(source) for source in sources]
        self._bounds = (weights.cumsum() / weights.sum())[: np.flatnonzero(weights)[-1]] * 2.0**63

    def draw(self, table: np.ndarray) -> np.ndarray:
        """The partner of each game in a table of deals, by the key that no agent is given."""
        return self._bounds.searchsorted(table[..., KEY + 2], "right")


class PicklesByValue:
    """Lets `pickle` carry the agents and tasks of users' files, which no import would find."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _restore, (type(self), cloudpickle.dumps(vars(self)))

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        twin = memo[id(self)] = object.__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


def _restore(kind: type, attributes: bytes) -> Any:
    restored: Any = object.__new__(kind)
    vars(restored).update(cloudpickle.loads(attributes))
    return restored
