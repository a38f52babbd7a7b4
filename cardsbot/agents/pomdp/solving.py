"""Solving a bot's POMDP with the point-based solver, and keeping what it needs to play.

DialogBot's is solved in two stages. The states in which the partner is at the card lead only to
each other, and a message heard puts nearly all the belief there. On their own they are a lone
searcher's problem, which is hundreds of times smaller, so that is solved first. Its policy is kept,
and also guides the exploration of the whole model.

The solver stops after a fixed amount of work, so a seed gives the same policy on any machine.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from cardsbot.agents.params import DialogParams, ListenerParams, Params
from cardsbot.agents.pomdp.models import (
    PartnerModel,
    Problem,
    listening_partner,
    no_partner,
    with_objective,
)
from cardsbot.agents.pomdp.policy import Objective
from cardsbot.agents.pomdp.solved import Solved, lumped_gaps, undominated, unprompted_search
from cardsbot.base.progress import progress_bar
from cardsbot.game import Game
from cardsbot.game.regions import USUAL_REGIONS
from cardsbot.solvers import Guide, Model, Policy, solve
from cardsbot.solvers.alpha_vectors import make_table


def pose_listener(game: Game, params: ListenerParams) -> tuple[Problem, Model]:
    """Return ListenerBot's problem, and the POMDP for it."""
    problem = Problem(game, no_partner(game, params.message_rate), params.noise)
    return problem, problem.model(params.discount, turn_cost=params.turn_cost)


def pose_dialog(
    game: Game, params: DialogParams, prices: np.ndarray, partner: PartnerModel | None
) -> tuple[Problem, Model]:
    """Return DialogBot's problem, and the POMDP for it.

    Args:
        game: A game of regions.
        params: The bot's parameters.
        prices: `[m]` is the price of saying "the card is at m", in moves.
        partner: The imagined partner, or None for the usual one.
    """
    partner = partner or listening_partner(game, params, game.likelihood(params.noise))
    problem = Problem(game, partner, params.noise)
    # Dividing undoes the default price's product exactly.
    return problem, problem.model(params.discount, 0.0, prices / (1 / (1 - params.discount)))


def solve_listener(game: Game, params: ListenerParams, objective: Objective | None) -> Solved:
    """Solve ListenerBot's POMDP, with its own rewards and discount or those of `objective`."""
    with progress_bar("Solving ListenerBot (first use only)") as show:
        problem, model = pose_listener(game, params)
        model = with_objective(model, *objective) if objective else model
        policy = _solve(model, params, _size(game) ** 2, show, evidence=problem.evidence())
    unused = [(np.zeros((0, 0)), np.zeros(0))] * game.n_places
    sets = _alpha_sets(policy, problem.searching), unused, _alpha_sets(policy, problem.waiting)
    # The floor counts only where the partner may not be at the card, and this partner always is.
    return _pack(problem, itertools.chain(*sets), _ceiling(policy), floor=0.0)


def solve_dialog(
    game: Game,
    params: DialogParams,
    prices: np.ndarray,
    partner: PartnerModel | None,
    objective: Objective | None,
) -> Solved:
    """Solve the POMDP of `pose_dialog`, with its own rewards and discount or another objective."""
    with progress_bar("Solving DialogBot (first use only)") as show:
        problem, model = pose_dialog(game, params, prices, partner)
        model = with_objective(model, *objective) if objective else model

        alone = Problem(game, no_partner(game, params.message_rate), params.noise)
        lone_model = _restricted(model, problem, alone)
        scale = _size(game) ** 2 * max(1, params.least_search_effort / params.effort)
        search = _solve(
            lone_model, params, scale, lambda x: show(0.4 * x), evidence=alone.evidence()
        )
        policy = _solve(
            model,
            params,
            (1 + len(game.messages) / 10) * _size(game) ** 3,
            lambda x: show(0.4 + 0.6 * x),
            guide=Guide(search, problem.seen_as(alone)),
            evidence=problem.evidence(),
        )
    sets = itertools.chain(
        _alpha_sets(search, alone.searching),
        itertools.starmap(undominated, _alpha_sets(policy, problem.searching)),
        itertools.starmap(undominated, _alpha_sets(policy, problem.waiting)),
    )
    floor = min(0.0, model.rewards[: 1 + game.n_moves].min()) / (1 - model.discount)
    return _pack(problem, sets, max(_ceiling(search), _ceiling(policy)), floor)


def _restricted(model: Model, problem: Problem, alone: Problem) -> Model:
    """The lone searcher's POMDP, with the rewards of the states where the partner is there."""
    lone_model, places = alone.model(model.discount), problem.game.n_places
    whole = problem.searching.reshape(places, places, -1)[:, :, -1]
    rewards, exists = lone_model.rewards.copy(), alone.searching >= 0
    rewards[:, alone.searching[exists]] = model.rewards[: len(rewards), whole[exists]]
    return with_objective(lone_model, rewards, model.discount)


def _size(game: Game) -> float:
    """The regions, as a multiple of 16. A larger model gets a power of this times the effort."""
    return game.n_places / USUAL_REGIONS


def _solve(
    model: Model, params: Params, scale: float, show: Callable[[float], None], **options: Any
) -> Policy:
    effort = params.effort * scale
    solution = solve(
        model,
        "trials",
        time=None,
        precision=0,
        effort=effort,
        seed=params.seed,
        progress=lambda now: show(now.effort / effort),
        **options,
    )
    if solution.stopped == "interrupt":
        raise KeyboardInterrupt
    return solution.policy


def _ceiling(policy: Policy) -> float:
    """A value that no entry of an alpha vector exceeds: that of the win, unless one does."""
    highest = max(group.vectors.max() for group in policy.groups)
    return 1.0 if highest < 1 + 1e-9 else float(highest)


def _alpha_sets(policy: Policy, states: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each row of states, the alpha vectors over it and their actions."""
    for own in states:
        group = policy.restricted(own[own >= 0])
        vectors = np.zeros((len(group.actions), len(own)))
        vectors[:, own >= 0] = group.vectors
        yield vectors, group.actions


def _pack(problem: Problem, sets: Iterator[Any], ceiling: float, floor: float) -> Solved:
    turns = sparse.vstack(problem.partner.transitions, format="csr")
    table = make_table(sets, ceiling)
    searcher, finds = unprompted_search(problem.partner)
    return Solved(
        *table,
        value_range=np.array([floor, ceiling]),
        prior=problem.partner.start,
        indptr=turns.indptr.astype(np.uint32),
        indices=turns.indices.astype(np.uint32),
        probabilities=turns.data,
        likelihood=problem.likelihood,
        parts=problem.game.parts.copy(),
        searcher=searcher,
        finds=finds,
        lumped_gaps=lumped_gaps(table, searcher),
    )
