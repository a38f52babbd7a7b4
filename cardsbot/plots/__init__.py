"""Figures of results, boards, beliefs and policies. Each function returns a matplotlib figure.

They all take `title`. Most take `width` in inches and, where there is one panel, an `ax`.
"""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.plots.comparisons import pairings, table
    from cardsbot.plots.curves import growth, sweep, wins
    from cardsbot.plots.maps import belief, board, heat_maps, regions
    from cardsbot.plots.policies import policy_graph, value_function
    from cardsbot.plots.saving import save

__all__ = [
    "belief",
    "board",
    "growth",
    "heat_maps",
    "pairings",
    "policy_graph",
    "regions",
    "save",
    "sweep",
    "table",
    "value_function",
    "wins",
]
__getattr__ = lazy_names(
    __name__,
    {
        **dict.fromkeys(["pairings", "table"], "comparisons"),
        **dict.fromkeys(["growth", "sweep", "wins"], "curves"),
        **dict.fromkeys(["belief", "board", "heat_maps", "regions"], "maps"),
        **dict.fromkeys(["policy_graph", "value_function"], "policies"),
        "save": "saving",
    },
)
