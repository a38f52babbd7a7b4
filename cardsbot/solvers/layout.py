"""A former name of `alpha_vectors`, until `agents` uses the new one."""

from cardsbot.solvers.alpha_vectors import NEGLIGIBLE as NEGLIGIBLE
