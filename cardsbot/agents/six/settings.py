"""The constants of the players' model of the game. They were tuned on generated mazes."""

import math
from typing import NamedTuple

from cardsbot.tasks.six.cards import N_CARDS
from cardsbot.tasks.six.game import SixGame

USUAL: dict[str, float] = {
    "speech_cost": 0.3,  # What a message must save, in moves.
    "speaks": 1,
    "telepathic": 0,  # Whether it sees all that its partner does.
    "convention": 0,  # The set of runs that needs no agreeing on.
    # In moves:
    "delay": 24,  # How late the pair acts on news that was kept back.
    "discord": 4,  # How late it begins on a run that has not been agreed on.
    "handover": 7,  # Finding a card from a vague description.
    "unfound": 18,  # Going back for a card that is yet to be found.
    "slack": 18,  # How much the imagined futures flatter searching on.
    "inertia": 1,  # Changing its own plan.
    "softness": 10,  # A run this near to the best shares its chance.
    "horizon": 12,  # How far ahead a route's promise is judged.
    # Of cards:
    "spare": 0.5,  # The worth of holding a card that is likely to be the partner's to take.
    "overlap": 0.7,  # The cards that only the partner finds, for each that it finds itself.
    "proposed": 0.6,  # How likely the partner is to have found a card of a run that it proposes.
    "apt": 3,  # The power of a description's likelihood, since a speaker picks an apt one.
    # Of places:
    "unseen": 1.15,  # The worth of an unseen square for each card on it, since it shows others too.
    "tilt": 0.98,  # How far each player leans to its own half of the board.
    "unclaimed": 0.04,  # Each player's claim to a place that neither has spoken of.
    "first_come": 0.3,  # How far a claim to a place weakens a later one.
    "shy": 0.02,  # What is left of the worth of a place that is the partner's to search.
    "overlap_saved": 0.25,  # The share of such places that the partner would otherwise search.
    # Of its own pace:
    "lazy": 4,  # It takes a step in (usual promise / promise) ** lazy turns.
    "par": 1.15,  # The usual promise, as a share of that of finding a card every `pace` moves.
    "most_rest": 5,  # The most turns that it takes over a step.
    "tries": 12,  # The exchanges that it tries each turn, for each place on its route.
}
ONE_MIND: dict[str, float] = {"speaks": 0, "telepathic": 1, "lazy": 0, "horizon": 8}
FIXED_RUN: dict[str, float] = {"speaks": 0, "convention": 1, "tilt": 0.9, "lazy": 0}


class Scale(NamedTuple):
    """The constants that depend on the game."""

    density: float
    """The share of places that have cards."""
    pace: float
    """The moves that it takes to turn up a new card."""
    patience: float
    """The turns that a player waits before it has doubts."""
    leisure: float
    """After this turn it leaves no more of the walking to its partner."""


def scale_of(game: SixGame) -> Scale:
    places = game.n_places
    density, pace = -math.expm1(-N_CARDS / places), 0.85 * places / N_CARDS
    return Scale(density, pace, 20 + 4 * math.sqrt(places), game.max_turns / 3)
