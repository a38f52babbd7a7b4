"""Agents that act and talk in order to cooperate."""

from typing import TYPE_CHECKING

import gymnasium

from cardsbot.base.errors import AgentError, InputError
from cardsbot.base.lazy import lazy_names
from cardsbot.base.version import VERSION

if TYPE_CHECKING:
    from cardsbot import agents, corpus, envs, language, notebook, plots, rsa, solvers
    from cardsbot.agents import make_agent, play, register_agent
    from cardsbot.game import Task, get_task, make_game, register_task
    from cardsbot.sims import load_results, measure_maxims, one_mind_moves, simulate, summarise

__version__ = VERSION
__all__ = [
    "AgentError",
    "InputError",
    "Task",
    "agents",
    "corpus",
    "envs",
    "get_task",
    "language",
    "load_results",
    "make_agent",
    "make_game",
    "measure_maxims",
    "notebook",
    "one_mind_moves",
    "play",
    "plots",
    "register_agent",
    "register_task",
    "rsa",
    "simulate",
    "solvers",
    "summarise",
]
__getattr__ = lazy_names(
    __name__,
    {
        "Task": "game",
        "agents": "agents",
        "corpus": "corpus",
        "get_task": "game",
        "language": "language",
        "envs": "envs",
        "load_results": "sims",
        "make_agent": "agents",
        "make_game": "game",
        "measure_maxims": "sims",
        "notebook": "notebook",
        "one_mind_moves": "sims",
        "play": "agents",
        "plots": "plots",
        "register_agent": "agents",
        "register_task": "game",
        "rsa": "rsa",
        "simulate": "sims",
        "solvers": "solvers",
        "summarise": "sims",
    },
)

for _task in ("regions", "squares", "six"):
    gymnasium.register(
        f"Cards{_task.title()}-v0",
        "cardsbot.envs:CardsEnv",
        vector_entry_point="cardsbot.envs:CardsVectorEnv",
        kwargs={"task": _task},
    )
gymnasium.register("CardsText-v0", "cardsbot.envs:CardsTextEnv")
