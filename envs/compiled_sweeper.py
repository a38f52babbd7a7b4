"""The scripted agent of `sweeper.py` as a compiled bot, for regions and squares.

Try it with `cardsbot simulate --pair envs/compiled_sweeper.py:CompiledSweeper,dialog`.
"""

from typing import NamedTuple

import numpy as np

from cardsbot.agents.compiled import Bot, decide, start
from cardsbot.base.jit import implements
from cardsbot.game.rules import PLACE
from cardsbot.tasks.ace.rules import CARD_HERE


class SweeperState(NamedTuple):
    distances: np.ndarray
    next_place: np.ndarray
    announcement: np.ndarray  # By place: the action that says that the card is there.
    must_search: bool
    searched: np.ndarray  # By slot and place.


class CompiledSweeper(Bot):
    stochastic = False

    def brain(self, game, slots):
        says = np.array([game.say_card(meaning) for meaning in game.meanings.argmax(axis=0)])
        searched = np.zeros((slots, game.n_places), bool)
        return SweeperState(game.distances, game.next_place, says, game.has_regions, searched)


@implements(start, SweeperState)
def _start(state, slot, seat, key):
    for place in range(len(state.distances)):
        state.searched[slot, place] = False


@implements(decide, SweeperState)
def _decide(state, slot, seen):
    place, searched = seen[PLACE], state.searched[slot]
    if seen[CARD_HERE]:
        return state.announcement[place]
    if not searched[place]:
        searched[place] = True
        if state.must_search:
            return 0
    goal, nearest = place, np.inf
    for other, distance in enumerate(state.distances[place]):
        if not searched[other] and distance < nearest:
            goal, nearest = other, distance
    for action, there in enumerate(state.next_place[place]):
        if state.distances[there, goal] < nearest:
            return action
    return 0
