"""Solving a bot's POMDP, and keeping what it needs to play."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from cardsbot.agents.follower import WIN, Solved
from cardsbot.agents.pomdps import Problem, listening_partner, no_partner
from cardsbot.agents.recipes import DialogRecipe, ListenerRecipe
from cardsbot.base.progress import progress_bar
from cardsbot.game import Game
from cardsbot.game.regions import USUAL_REGIONS
from cardsbot.solvers import Guide, Model, Policy, solve
from cardsbot.solvers.table import make_table

_LISTENER_TURN_COST = 0.01
_LEAST_SEARCH_EFFORT = 0.1
"""However early a DialogBot is stopped, it has learnt to search alone, and so is never stuck."""

Blocks = Iterator[tuple[np.ndarray, np.ndarray]]


def pose(game: Game, recipe: ListenerRecipe) -> tuple[Problem, Model]:
    """Return a bot's problem, and the POMDP for it."""
    if isinstance(recipe, DialogRecipe):
        problem = Problem(game, listening_partner(game, recipe.noise, recipe.drift), recipe.noise)
        return problem, problem.model(recipe.discount, 0.0, recipe.speech_cost)
    problem = Problem(game, no_partner(game), recipe.noise)
    return problem, problem.model(recipe.discount, _LISTENER_TURN_COST, 0.0)


def solve_bot(game: Game, recipe: ListenerRecipe) -> Solved:
    """Solve on the spot, with a progress bar."""
    with progress_bar(f"Solving {recipe.name} (first use only)") as show:
        method = _solve_dialog if isinstance(recipe, DialogRecipe) else _solve_listener
        problem, blocks = method(game, recipe, show)
    turns = sparse.vstack(problem.partner.turns, format="csr")
    return Solved(
        *make_table(blocks, WIN),
        problem.partner.start,
        turns.indptr.astype(np.uint32),
        turns.indices.astype(np.uint32),
        turns.data,
        problem.hearing,
        game.parts.copy(),
    )


def _solve_listener(
    game: Game, recipe: ListenerRecipe, show: Callable[[float], None]
) -> tuple[Problem, Blocks]:
    problem, model = pose(game, recipe)
    policy = _run(model, recipe, _scale(game) ** 2, show, evidence=problem.evidence())
    searching, waiting = problem.searching, problem.waiting
    unused = [(np.zeros((0, 0)), np.zeros(0))] * game.n_places
    return problem, itertools.chain(_blocks(policy, searching), unused, _blocks(policy, waiting))


def _solve_dialog(
    game: Game, recipe: ListenerRecipe, show: Callable[[float], None]
) -> tuple[Problem, Blocks]:
    """Solve the states with the partner at the card first, and then the whole model.

    Those states lead only to each other, and are where a message heard puts nearly all the belief.
    On their own they are a lone searcher's problem, which is hundreds of times smaller.
    """
    alone = Problem(game, no_partner(game), recipe.noise)
    model, evidence = alone.model(recipe.discount, 0.0, 0.0), alone.evidence()
    scale = _scale(game) ** 2 * max(1, _LEAST_SEARCH_EFFORT / recipe.effort)
    search = _run(model, recipe, scale, lambda x: show(0.4 * x), evidence=evidence)
    problem, model = pose(game, recipe)
    guide = Guide(search, problem.seen_as(alone))
    policy = _run(
        model,
        recipe,
        (1 + len(game.messages) / 10) * _scale(game) ** 3,
        lambda x: show(0.4 + 0.6 * x),
        guide=guide,
        evidence=problem.evidence(),
    )
    lone = _blocks(search, alone.searching)
    return problem, itertools.chain(
        lone, _blocks(policy, problem.searching), _blocks(policy, problem.waiting)
    )


def _scale(game: Game) -> float:
    return game.n_places / USUAL_REGIONS


def _run(
    model: Model, recipe: ListenerRecipe, scale: float, show: Callable[[float], None], **advice: Any
) -> Policy:
    effort = recipe.effort * scale
    solution = solve(
        model,
        "trials",
        time=None,
        precision=0,
        effort=effort,
        seed=recipe.seed,
        progress=lambda now: show(now.effort / effort),
        **advice,
    )
    if solution.stopped == "interrupt":
        raise KeyboardInterrupt
    return solution.policy


def _blocks(policy: Policy, states: np.ndarray) -> Blocks:
    for own in states:
        group = policy.restricted(own[own >= 0])
        vectors = np.zeros((len(group.actions), len(own)))
        vectors[:, own >= 0] = group.vectors
        yield vectors, group.actions
