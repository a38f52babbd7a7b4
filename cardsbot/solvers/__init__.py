"""Solvers for any discrete POMDP. Model, solver, policy and belief updater are separate things."""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.solvers.advice import Guide as Guide
    from cardsbot.solvers.belief import update_belief as update_belief
    from cardsbot.solvers.model import Model as Model
    from cardsbot.solvers.policy import Policy as Policy
    from cardsbot.solvers.policy_file import load_policy as load_policy
    from cardsbot.solvers.policy_file import save_policy as save_policy
    from cardsbot.solvers.pomdp_file import read_pomdp as read_pomdp
    from cardsbot.solvers.pomdp_file import write_pomdp as write_pomdp
    from cardsbot.solvers.simulation import Estimate as Estimate
    from cardsbot.solvers.simulation import evaluate as evaluate
    from cardsbot.solvers.solving import Progress as Progress
    from cardsbot.solvers.solving import Solution as Solution
    from cardsbot.solvers.solving import solve as solve

_MODULES = {
    "Estimate": "simulation",
    "Guide": "advice",
    "Model": "model",
    "Policy": "policy",
    "Progress": "solving",
    "Solution": "solving",
    "evaluate": "simulation",
    "load_policy": "policy_file",
    "read_pomdp": "pomdp_file",
    "save_policy": "policy_file",
    "solve": "solving",
    "update_belief": "belief",
    "write_pomdp": "pomdp_file",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
