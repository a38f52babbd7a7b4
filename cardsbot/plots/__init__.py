"""Figures of results, boards, beliefs and policies. Each function returns a matplotlib figure.

They all take `title`. Most take `width` in inches and, where there is one panel, an `ax`.

At a figure's own size its text is 6 to 8 points, and stays text in PDF and SVG. The same results
give the same file. Lines have Okabe and Ito's colours, and differ in their dashes too. A figure
says how any losses count, and how many unfinished games it leaves out.

`pairings` draws up to 200 pairings, `table` 900 cells in 24 panels, `wins` 64 pairings (28 on one
`ax`), and `sweep` 28 lines. A PNG may have 100,000,000 pixels.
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
