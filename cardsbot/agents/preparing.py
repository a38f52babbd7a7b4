"""What the bots that plan online work out once a board."""

from collections.abc import Callable

import numpy as np

from cardsbot.agents import speech
from cardsbot.agents.division import announcers, divide, planned
from cardsbot.agents.openings import Openings, improved, spread, unplanned
from cardsbot.agents.recipes import DialogRecipe, PragmaticRecipe, Recipe
from cardsbot.agents.router import Prepared
from cardsbot.agents.routes import APART, Terrain, survey
from cardsbot.base.progress import progress_bar
from cardsbot.base.streams import stream_key
from cardsbot.game import Game

import os
E=lambda k,d: float(os.environ.get(k,d))
_MOST_STARTS, _FEWEST_STARTS = 256, 32
"""Every start has an opening on a board of up to 256 places, and ever fewer do on larger ones."""
_HEAT = E("HEAT",4.0)
_TRIES = E("TRIES",400)
"""For each unit of effort: the exchanges tried for each place of an opening."""


def prepare(game: Game, recipe: Recipe) -> Prepared:
    """Work it out on the spot, with a progress bar."""
    with progress_bar(f"Preparing {recipe.name} (first use only)") as show:
        terrain, places = survey(game), game.n_places
        count = max(_MOST_STARTS**2 // max(places, _MOST_STARTS), _FEWEST_STARTS)
        blank = unplanned(game, spread(game, terrain, count))
        opening = terrain.distances[blank.starts].argmin(axis=0)
        tables = {
            "shares": np.ones((1, places)),
            "runs": np.full((1, places, 1), -1),
            "greeting": np.full((2, places), -1),
            "crossed": np.zeros((2, len(game.messages)), bool),
        }
        if isinstance(recipe, PragmaticRecipe):
            roles, trust = _pragmatic(game, recipe, terrain, blank, opening, tables, show), recipe.trust
        else:
            key, tries = stream_key(recipe.seed, "openings"), _TRIES * recipe.effort
            roles, trust = (improved(terrain, blank, np.ones(places), tries, _HEAT, key),), 0.0
            if isinstance(recipe, DialogRecipe):
                tables["runs"] = _dialog(game, recipe, terrain, show)[None]
    patience = 2 + terrain.distances.max(initial=0, where=terrain.distances < APART) + 2 * terrain.pause
    return Prepared(
        distances=terrain.distances,
        near=terrain.near,
        next_place=terrain.next_place,
        pause=np.array([terrain.pause]),
        likelihood=game.likelihood(recipe.noise),
        opening=opening,
        sizes=blank.sizes,
        routes=np.array([role.routes for role in roles]),
        found=np.array([role.found for role in roles]),
        settings=np.array([trust, recipe.noise, patience]),
        **tables,
    )


def _dialog(game: Game, recipe: DialogRecipe, terrain: Terrain, show: Callable[[float], None]) -> np.ndarray:
    listeners = unplanned(game, spread(game, terrain, int(E("LS",8))))
    # A turn is worth 1 - discount of the win.
    cost = recipe.speech_cost / (1 - recipe.discount)
    budget = int(1 + E("BUD",600) * recipe.effort * min(1, 1000 / game.n_places))
    return speech.for_a_literal_listener(game, terrain, listeners, recipe.noise, cost, budget, show)


def _pragmatic(
    game: Game, recipe: Recipe, terrain: Terrain, blank: Openings, opening: np.ndarray, tables: dict[str, np.ndarray], show: Callable[[float], None]
) -> tuple[Openings, ...]:
    """Fill in the tables, and return the two roles' openings."""
    rng, sample = np.random.default_rng(recipe.seed), unplanned(game, spread(game, terrain, int(E("SAMP",16))))
    rounds = int(recipe.effort * max(E("RND",5000) / game.n_places, 4))
    weights = divide(game, terrain, sample, rounds, E("DT",100), _HEAT, rng, show).weights
    key = stream_key(recipe.seed, "openings")
    division = planned(terrain, (blank, blank), weights, _TRIES * recipe.effort, _HEAT, key)
    print('model', division.turns/len(blank.starts)**2)

    own = speech.for_a_pragmatic_listener(game, np.ones(game.n_places))[:, 0]
    says = own == np.arange(len(game.messages))[:, None]
    side = np.sign(weights[0] - weights[1])
    crossed = np.array([says @ side > 0, says @ side < 0])
    able = crossed[::-1, own] & (own >= 0)
    speaks = announcers(terrain, division, able[:, blank.starts])[:, opening] & able
    tables.update(
        shares=weights,
        runs=np.array([speech.for_a_pragmatic_listener(game, prior) for prior in weights]),
        greeting=np.where(speaks, own, -1),
        crossed=crossed,
    )
    return division.openings
