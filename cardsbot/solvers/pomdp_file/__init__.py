"""Cassandra's `.pomdp` format, as docs/pomdp-format.md describes it."""

from cardsbot.solvers.pomdp_file.reader import read_pomdp
from cardsbot.solvers.pomdp_file.writer import write_pomdp

__all__ = ["read_pomdp", "write_pomdp"]
