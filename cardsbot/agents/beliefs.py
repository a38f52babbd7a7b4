"""What all the bots' beliefs about the card have in common."""

import numpy as np

from cardsbot.base.jit import helper

FLOOR = 1e-12
"""No run of messages takes a place that has not been searched below this."""


@helper
def keep_floor(belief: np.ndarray, per_place: int) -> None:
    """Normalise a belief with so many entries for each place, and raise places to the floor."""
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
