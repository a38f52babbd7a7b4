"""The game as Gymnasium, PettingZoo and vector environments."""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.envs.parallel import env as env
    from cardsbot.envs.parallel import parallel_env as parallel_env
    from cardsbot.envs.single import CardsEnv as CardsEnv
    from cardsbot.envs.text import CardsTextEnv as CardsTextEnv
    from cardsbot.envs.vector import CardsVectorEnv as CardsVectorEnv
    from cardsbot.envs.vector import parallel_vector_env as parallel_vector_env

_MODULES = {
    "CardsEnv": "single",
    "CardsTextEnv": "text",
    "CardsVectorEnv": "vector",
    "env": "parallel",
    "parallel_env": "parallel",
    "parallel_vector_env": "vector",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
