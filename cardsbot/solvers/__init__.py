"""Solvers for any discrete POMDP. Model, solver, policy and belief updater are separate things."""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.solvers.builder import build_model as build_model
    from cardsbot.solvers.controller import PolicyGraph as PolicyGraph
    from cardsbot.solvers.controller import policy_graph as policy_graph
    from cardsbot.solvers.model import Model as Model
    from cardsbot.solvers.model import update_belief as update_belief
    from cardsbot.solvers.policy import Policy as Policy
    from cardsbot.solvers.policy_file import load_policy as load_policy
    from cardsbot.solvers.policy_file import save_policy as save_policy
    from cardsbot.solvers.pomdp_file import read_pomdp as read_pomdp
    from cardsbot.solvers.pomdp_file import write_pomdp as write_pomdp
    from cardsbot.solvers.simulation import Estimate as Estimate
    from cardsbot.solvers.simulation import evaluate as evaluate
    from cardsbot.solvers.simulation import trajectories as trajectories
    from cardsbot.solvers.solver import Progress as Progress
    from cardsbot.solvers.solver import Solution as Solution
    from cardsbot.solvers.solver import solve as solve
    from cardsbot.solvers.trials import Guide as Guide

_MODULES = {
    "Estimate": "simulation",
    "Guide": "trials",
    "Model": "model",
    "Policy": "policy",
    "PolicyGraph": "controller",
    "Progress": "solver",
    "Solution": "solver",
    "build_model": "builder",
    "evaluate": "simulation",
    "load_policy": "policy_file",
    "policy_graph": "controller",
    "read_pomdp": "pomdp_file",
    "save_policy": "policy_file",
    "solve": "solver",
    "trajectories": "simulation",
    "update_belief": "model",
    "write_pomdp": "pomdp_file",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
