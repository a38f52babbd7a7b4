"""Former names of `alpha_vectors`, until `agents` uses the new ones."""

from cardsbot.solvers.alpha_vectors import COUNT, make_table
from cardsbot.solvers.alpha_vectors import FIRST_GAP as ENTRY
from cardsbot.solvers.alpha_vectors import FIRST_SLOT as SLOT
from cardsbot.solvers.alpha_vectors import AlphaTable as Table
from cardsbot.solvers.alpha_vectors import Scratch as Scan
from cardsbot.solvers.alpha_vectors import best_slot as best
from cardsbot.solvers.alpha_vectors import make_scratch as make_scan
from cardsbot.solvers.alpha_vectors import mean_gap as regret

__all__ = ["COUNT", "ENTRY", "SLOT", "Scan", "Table", "best", "make_scan", "make_table", "regret"]
