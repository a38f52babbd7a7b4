"""What the bots that plan online work out once a board."""

import math
from collections.abc import Callable

import numpy as np

from cardsbot.agents import speech
from cardsbot.agents.division import Division, announcers, divide, planned, spread_out
from cardsbot.agents.openings import Openings, improved, spread, unplanned
from cardsbot.agents.recipes import DialogRecipe, PragmaticRecipe, Recipe
from cardsbot.agents.router import Prepared
from cardsbot.agents.routes import APART, Terrain, survey
from cardsbot.base.progress import progress_bar
from cardsbot.base.streams import stream_key
from cardsbot.game import Game

_MOST_STARTS, _FEWEST_STARTS = 256, 16
"""Every start has an opening on a board of up to 256 places, and ever fewer do on larger ones."""
_SAMPLE = 16
"""Divisions of the search are judged from this many starts."""
_TRIES = 300
"""For each unit of effort: the exchanges tried for each place of an opening."""
_HEAT = 2.0
_WORTH_SAYING = 0.03
"""PragmaticBot stops when a message would save a literal listener less than this many turns."""


def prepare(game: Game, recipe: Recipe) -> Prepared:
    """Work it out on the spot, with a progress bar."""
    with progress_bar(f"Preparing {recipe.name} (first use only)") as show:
        terrain, places = survey(game), game.n_places
        count = max(_MOST_STARTS**2 // max(places, _MOST_STARTS), _FEWEST_STARTS)
        blank = unplanned(game, spread(game, terrain, count))
        diameter = terrain.distances.max(initial=0, where=terrain.distances < APART)
        silent = Prepared(
            distances=terrain.distances,
            near=terrain.near,
            next_place=terrain.next_place,
            pause=np.array([terrain.pause]),
            likelihood=game.likelihood(recipe.noise),
            shares=np.ones((1, places)),
            opening=terrain.distances[blank.starts].argmin(axis=0),
            sizes=blank.sizes,
            routes=blank.routes[None],
            found=blank.found[None],
            runs=np.full((1, places, 1), -1),
            greeting=np.full((2, places), -1),
            crossed=np.zeros((2, len(game.messages)), bool),
            settings=np.array([getattr(recipe, "trust", 0.0), recipe.noise, diameter + 4]),
        )
        tries, key = _tries(game) * recipe.effort, stream_key(recipe.seed, "openings")
        if isinstance(recipe, PragmaticRecipe):
            shares = _shares(game, recipe, terrain, show)
            division = planned(terrain, (blank, blank), shares, tries, _HEAT, key)
            return _with(_talking(game, recipe, terrain, division, silent), *division.openings)
        alone = improved(terrain, blank, np.ones(places), tries, _HEAT, key)
        if not isinstance(recipe, DialogRecipe):
            return _with(silent, alone)
        show(0.5)
        cost = recipe.speech_cost / (1 - recipe.discount)  # A turn costs 1 - discount wins.
        anything = np.ones_like(game.truths)
        runs = speech.for_a_literal_listener(
            game, terrain, recipe.noise, cost, speech.no_runs(game), anything
        )[None]
        return _with(silent._replace(runs=runs), spread_out(terrain, alone, tries, _HEAT, key))


def _tries(game: Game) -> float:
    """Fewer on a large board, where each exchange that is made takes longer."""
    return _TRIES * min(1, math.sqrt(128 / game.n_places))


def _with(prepared: Prepared, *roles: Openings) -> Prepared:
    routes, found = [role.routes for role in roles], [role.found for role in roles]
    return prepared._replace(routes=np.array(routes), found=np.array(found))


def _shares(
    game: Game, recipe: Recipe, terrain: Terrain, show: Callable[[float], None]
) -> np.ndarray:
    sample = unplanned(game, spread(game, terrain, _SAMPLE))
    rounds = int(recipe.effort * max(5000 / max(game.n_places, _SAMPLE), 4))
    rng = np.random.default_rng(recipe.seed)
    return divide(
        game, terrain, sample, rounds, _tries(game) / 3, _HEAT, rng, lambda x: show(x / 2)
    ).weights


def _talking(
    game: Game, recipe: Recipe, terrain: Terrain, division: Division, silent: Prepared
) -> Prepared:
    """Add what PragmaticBot says of the card and of itself, and how it reads the second."""
    own = speech.for_a_pragmatic_listener(game, np.ones(game.n_places))[:, 0]
    side = (own == np.arange(len(game.messages))[:, None]) @ np.sign(np.subtract(*division.weights))
    crossed = np.array([side > 0, side < 0])
    able = crossed[::-1, own] & game.truths[own, np.arange(game.n_places)]
    speaks = announcers(terrain, division, able[:, division.openings[0].starts])
    # A run first names the place for a pragmatic partner, and then brings a literal one to it.
    begun = (speech.for_a_pragmatic_listener(game, prior) for prior in division.weights)
    runs = [
        speech.for_a_literal_listener(game, terrain, recipe.noise, _WORTH_SAYING, each, game.truths)
        for each in begun
    ]
    return silent._replace(
        shares=division.weights,
        runs=np.array(runs),
        greeting=np.where(speaks[:, silent.opening] & able, own, -1),
        crossed=crossed,
    )
