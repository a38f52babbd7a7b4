"""Making a brain for the six-card task, with all that is worked out once a board."""

import math

import numpy as np

from cardsbot.agents.routes import APART, Terrain, make_sheet, survey
from cardsbot.agents.six.mind import LAYERS, MIND, SAMPLES, Ground
from cardsbot.agents.six.player import Player
from cardsbot.agents.six.settings import USUAL, scale_of
from cardsbot.game.game import NOISE
from cardsbot.tasks.six import SixGame
from cardsbot.tasks.six.cards import N_CARDS, as_bits


def make_player(game: SixGame, slots: int, noise: float = NOISE, **settings: float) -> Player:
    """Return a brain. `settings` replace the usual ones."""
    places, ground = game.n_places, _survey(game, noise)
    blank = np.zeros(1, MIND)
    for name, value in (USUAL | scale_of(game)._asdict() | settings).items():
        blank[name] = value
    return Player(
        ground,
        blank,
        np.zeros(slots, MIND),
        np.zeros((slots, LAYERS, places)),
        np.zeros((slots, places, N_CARDS)),
        np.zeros((slots, N_CARDS, places)),
        np.zeros((slots, places, places), np.int16),
        np.zeros((slots, *game.next_place.shape), np.int64),
        np.zeros((slots, 2, places + 1), np.int16),
    )


def _survey(game: SixGame, noise: float) -> Ground:
    terrain, likelihood = survey(game), game.likelihood(noise)
    around = likelihood**2 @ np.exp(-terrain.distances / (math.sqrt(game.n_places) / 4))
    ranks = np.tile((np.arange(SAMPLES, dtype=np.float32) + 0.5) / SAMPLES, (N_CARDS, 1))
    silent, lean = [0] * (1 + game.n_moves), _lean(terrain)
    return Ground(
        terrain,
        game.in_sight.copy(),
        likelihood,
        game.truths | (likelihood == likelihood.max(axis=0)),
        around / around.max(axis=1, keepdims=True),
        lean,
        likelihood**2 @ lean / (likelihood**2).sum(axis=1),
        np.array(silent + [as_bits(message.cards) for message in game.utterances]),
        np.random.default_rng(0).permuted(ranks, axis=1),
        make_sheet(game.n_places),
    )


def _lean(terrain: Terrain) -> np.ndarray:
    """Which half of the board each place is in, along the way that the board is longest."""
    distances = np.where(terrain.distances < APART, terrain.distances, 0)
    one, other = np.unravel_index(distances.argmax(), distances.shape)
    along = distances[one] - distances[other]
    return np.tanh((along - np.median(along)) / 4)
