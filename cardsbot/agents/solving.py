"""Solving a bot's POMDP, and keeping what it needs to play."""

import functools
from typing import Any

import numpy as np
from scipy import sparse

from cardsbot.agents.follower import Solved
from cardsbot.agents.pomdps import Problem, listening_partner, no_partner
from cardsbot.agents.recipes import DialogRecipe, ListenerRecipe
from cardsbot.base.progress import progress_bar
from cardsbot.game import Game
from cardsbot.game.regions import USUAL_REGIONS
from cardsbot.solvers import Guide, Model, Policy, solve
from cardsbot.solvers.table import make_table

_LISTENER_TURN_COST = 0.01


def pose(game: Game, recipe: ListenerRecipe) -> tuple[Problem, Model]:
    """Return a bot's problem, and the POMDP for it."""
    if isinstance(recipe, DialogRecipe):
        problem = Problem(game, listening_partner(game, recipe.noise, recipe.drift), recipe.noise)
        return problem, problem.model(recipe.discount, 0.0, recipe.speech_cost)
    problem = Problem(game, no_partner(game), recipe.noise)
    return problem, problem.model(recipe.discount, _LISTENER_TURN_COST, 0.0)


def solve_bot(game: Game, recipe: ListenerRecipe) -> Solved:
    problem, policy = (_solve if isinstance(recipe, DialogRecipe) else _solve_listener)(game, recipe)
    groups = (policy.restricted(states[states >= 0]) for states in problem.states)
    turns = sparse.vstack(problem.partner.turns, format="csr")
    return Solved(
        *make_table((group.vectors, group.actions) for group in groups),
        problem.partner.start,
        turns.indptr.astype(np.uint32),
        turns.indices.astype(np.uint32),
        turns.data,
        problem.hearing,
        game.parts.copy(),
    )


def _solve(game: Game, recipe: ListenerRecipe) -> tuple[Problem, Policy]:
    talks = isinstance(recipe, DialogRecipe)
    if talks:
        alone, search = _solve_listener(game, ListenerRecipe(noise=recipe.noise, seed=recipe.seed))
    effort = recipe.effort * (game.n_places / USUAL_REGIONS) ** (3 if talks else 2)
    with progress_bar(f"Solving {recipe.name} (first use only)") as show:
        problem, model = pose(game, recipe)
        solution = solve(
            model,
            "trials",
            time=None,
            precision=0,
            effort=effort,
            seed=recipe.seed,
            evidence=problem.evidence(),
            # Until the card is found, a lone searcher's routes are the ones worth trying first.
            guide=Guide(search, problem.seen_as(alone)) if talks else None,
            progress=lambda now: show(now.effort / effort),
        )
    if solution.stopped == "interrupt":
        raise KeyboardInterrupt
    return problem, solution.policy


_solve_listener: Any = functools.lru_cache(maxsize=1)(_solve)
