"""What an agent may show of its beliefs and values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.display import to_html
from cardsbot.base.errors import InputError
from cardsbot.game.game import Game

BELIEFS = {
    "belief": "Where it believes the card is",
    "partner": "What it thinks its partner believes",
    "partner_place": "Where it thinks its partner is",
}
"""The fields of an `Insight` that hold a probability for each place, and their captions."""


class Insight(NamedTuple):
    """What an agent's optional `insight()` returns, as of its latest `act`. Any part may be None.

    The arrays need not sum to 1. A built-in bot's `values` are those of its alpha vectors on
    regions, and otherwise moves; the six-card bots value only messages.

    Attributes:
        belief: `[p]` is how likely it takes the card to be at place p.
        partner: `[p]` is what it thinks that its partner believes of the same.
        values: Some of the actions that it could have taken, and their values; higher is better.
        unit: What the values measure, in a few words.
        note: What it is about, in a few words.
        partner_place: `[p]` is how likely it takes its partner to be at place p.
    """

    belief: np.ndarray | None = None
    partner: np.ndarray | None = None
    values: Mapping[Any, float] | None = None
    unit: str = "value"
    note: str = ""
    partner_place: np.ndarray | None = None

    def _repr_html_(self) -> str:
        return to_html("insight", self)


def check_insight(insight: Any, game: Game) -> Insight:
    """Return a copy, with beliefs that sum to 1. Values may also come as one for each action."""
    if insight is None:
        return Insight()
    if not isinstance(insight, Insight):
        raise InputError(f"return a cardsbot.game.Insight or None, not {type(insight).__name__}")
    given: Any = {} if insight.values is None else insight.values
    try:
        pairs = given.items() if isinstance(given, Mapping) else enumerate(given)
        values = {game.check_action_or_text(action): float(value) for action, value in pairs}
    except (TypeError, ValueError) as error:
        raise InputError(f"values must map actions to numbers: {error}") from None
    maps = {name: _chances(name, insight, game.n_places) for name in BELIEFS}
    return Insight(values=values, unit=str(insight.unit), note=str(insight.note), **maps)


def _chances(field: str, insight: Insight, places: int) -> np.ndarray | None:
    if (given := getattr(insight, field)) is None:
        return None
    try:
        chances = np.array(given, np.float64)
    except (TypeError, ValueError):
        chances = np.empty(0)
    if chances.shape != (places,) or not (np.isfinite(chances) & (chances >= 0)).all():
        raise InputError(
            f"{field} must be {places} finite numbers of 0 or more, one for each place"
        )
    return chances / (chances.sum() or 1)
