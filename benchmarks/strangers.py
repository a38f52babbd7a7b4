"""Scripted partners for fixed talk on squares, which share no code or conventions with our bots.

The bots' parameters were chosen beside `random_strangers`, and results are reported for `HELD_OUT`.
They take words in their plain geometric sense unless their settings say otherwise.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cardsbot.agents.compiled import Bot, decide, start
from cardsbot.base.jit import helper, implements
from cardsbot.base.rng import draw
from cardsbot.game import Game
from cardsbot.game.rules import HEARD, PLACE, TURN
from cardsbot.tasks.ace.rules import CARD_HERE

NEAREST, BY_ROWS, OUTSIDE_IN, BY_COLUMNS = range(4)
DEAF, FIRST, LATEST, EVERY, BAYES = range(5)
SILENT, NARROWEST, ANY_TRUE, BROADEST, LIKELIEST = range(5)


@dataclass
class Stranger(Bot):
    """Walks to the best unsearched square for its distance, and on finding the card stays.

    Attributes:
        route: What it prefers among squares that are about equally near.
        heeds: Which messages about the card it goes by. BAYES multiplies people's meanings.
        says: Which word it picks. LIKELIEST goes by people's meanings, and may be false.
        messages: How many messages it sends from the card.
        gap: The turns from finding the card to its first message, and between messages.
        wander: The chance that a step is random.
        errs: The chance that a word is random.
        greets: Whether it begins by saying where it is.
    """

    route: int = NEAREST
    heeds: int = LATEST
    says: int = NARROWEST
    messages: int = 1
    gap: int = 0
    wander: float = 0.0
    errs: float = 0.0
    greets: bool = False

    def brain(self, game: Game, slots: int) -> "StrangerState":
        truths = game.description_truths[: len(game.messages)] * 1.0
        size = truths.sum(axis=1, keepdims=True)
        words = {
            NARROWEST: truths / size,
            BROADEST: truths * size,
            LIKELIEST: game.meanings,
        }.get(self.says, truths)
        rows, columns = game.coordinates.T
        from_centre = np.abs(game.coordinates - game.coordinates.mean(axis=0)).sum(axis=1)
        reluctance = [0 * rows, rows, -from_centre, columns][self.route] * 0.7
        return StrangerState(
            game.distances + (reluctance - reluctance.min()),
            game.distances,
            game.next_place,
            game.likelihood() if self.heeds == BAYES else np.maximum(truths, 0.001),
            words / words.max(),
            np.array([self.heeds, self.says, self.messages, self.gap, self.greets]),
            np.array([self.wander, self.errs]),
            np.zeros((slots, 4), np.int64),
            np.zeros((slots, game.n_places)),
        )


def random_strangers(count: int, rng: np.random.Generator) -> dict[str, Stranger]:
    """Return partners with habits drawn at random, a third of whom greet."""
    heeds = [LATEST, EVERY, BAYES, FIRST, EVERY, BAYES, LATEST, DEAF]
    says = [SILENT, *[NARROWEST] * 3, *[ANY_TRUE] * 2, BROADEST, *[LIKELIEST] * 2]
    return {
        f"stranger {number}": Stranger(
            route=int(rng.choice([NEAREST, NEAREST, BY_ROWS, OUTSIDE_IN, BY_COLUMNS])),
            heeds=heeds[number % len(heeds)],
            says=int(rng.choice(says)),
            messages=int(rng.choice([1, 1, 2, 4])),
            gap=int(rng.choice([0, 0, 2])),
            wander=float(rng.choice([0, 0, 0.1, 0.2])),
            errs=float(rng.choice([0, 0, 0.1])),
            greets=number % 3 == 0,
        )
        for number in range(count)
    }


HELD_OUT = {
    "nagging": Stranger(route=OUTSIDE_IN, heeds=LATEST, messages=50, gap=5),
    "sloppy": Stranger(heeds=BAYES, says=ANY_TRUE, messages=2, wander=0.2, errs=0.15),
    "deaf": Stranger(heeds=DEAF, says=LIKELIEST),
    "slow": Stranger(route=BY_COLUMNS, heeds=FIRST, gap=3, greets=True),
    "careful": Stranger(heeds=EVERY, says=ANY_TRUE, messages=4, greets=True),
}


class StrangerState(NamedTuple):
    effort: np.ndarray
    distances: np.ndarray
    next_place: np.ndarray
    readings: np.ndarray
    words: np.ndarray
    habits: np.ndarray
    chances: np.ndarray
    memory: np.ndarray
    weights: np.ndarray


_KEY, _GOAL, _TOLD, _WAITED = range(4)


@implements(start, StrangerState)
def _start(state: StrangerState, slot: int, seat: int, key: int) -> None:
    memory = state.memory[slot]
    memory[_KEY], memory[_GOAL], memory[_TOLD], memory[_WAITED] = key, -1, 0, 0
    for place in range(state.weights.shape[1]):
        state.weights[slot, place] = 1.0


@helper
def _uniform(key: int, index: int) -> float:
    return (draw(key, index) >> 10) * 2.0**-53


@helper
def _word(state: StrangerState, place: int, key: int) -> int:
    meanings = len(state.words)
    if _uniform(key, meanings) < state.chances[1]:
        return draw(key, meanings + 1) % meanings
    word, best = 0, -1.0
    for meaning in range(meanings):
        score = state.words[meaning, place] * (1 + 1e-6 * _uniform(key, meaning))
        if score > best:
            word, best = meaning, score
    return word


@implements(decide, StrangerState)
def _decide(state: StrangerState, slot: int, seen: np.ndarray) -> int:
    heeds, says, messages, gap, greets = state.habits
    memory, weights, place = state.memory[slot], state.weights[slot], seen[PLACE]
    key, first_message = draw(memory[_KEY], seen[TURN]), state.next_place.shape[1]
    if seen[CARD_HERE]:
        sent, phase = divmod(memory[_WAITED], gap + 1)
        memory[_WAITED] += 1
        speaks = says != SILENT and sent < messages and phase == gap
        return first_message + _word(state, place, key) if speaks else 0
    if greets and seen[TURN] == 0:
        return first_message + len(state.words) + _word(state, place, key)

    weights[place], meaning = 0.0, seen[HEARD] - 1
    attends = heeds != DEAF and not (heeds == FIRST and memory[_TOLD])
    if attends and 0 <= meaning < len(state.words):
        memory[_TOLD], memory[_GOAL] = 1, -1
        for each in range(len(weights)):
            if weights[each]:
                before = 1.0 if heeds == LATEST else weights[each]
                weights[each] = max(before * state.readings[meaning, each], 1e-100)
    if _uniform(key, 0) < state.chances[0]:
        return 1 + draw(key, 1) % (first_message - 1)
    if memory[_GOAL] < 0 or not weights[memory[_GOAL]]:
        best = 0.0
        for each in range(len(weights)):
            score = weights[each] / (state.effort[place, each] + 0.1 * _uniform(key, 2 + each))
            if score > best:
                memory[_GOAL], best = each, score
    away = state.distances[memory[_GOAL]]
    for action in range(1, first_message):
        if away[state.next_place[place, action]] < away[place]:
            return action
    return 0
