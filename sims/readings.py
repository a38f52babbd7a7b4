"""Compare our readings of the nine messages with ACL 2013's heat maps (its Figures 3 to 5).

Run `python sims/readings.py` in a checkout; the maps are in `corpus/figures/`.
"""

import math
from pathlib import Path

import pandas as pd
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from cardsbot import make_game
from cardsbot.agents.readings import implicature_readings, literal_readings
from cardsbot.game import Game

MAPS = Path(__file__).parents[1] / "corpus" / "figures" / "acl2013_meanings.csv"
SOFT = 2.0
"""The soft speaker's rationality. It was fixed beforehand, and is not fitted to the maps."""


def published(game: Game, figure: str) -> pd.DataFrame:
    """One of the paper's figures, as messages x squares in the game's order."""
    cells = pd.read_csv(MAPS).query("figure == @figure")
    maps = cells.pivot(index="message", columns=["row", "col"], values="probability")
    return maps.loc[list(game.messages), list(map(tuple, game.coordinates.tolist()))]


def compare() -> dict[str, pd.DataFrame]:
    """Tables of messages x readings, in bits, by title."""
    game = make_game("squares", "standard", "acl2013")
    paper = {figure: published(game, figure).to_numpy() for figure in ("model", "human")}
    readings = {
        "literal": literal_readings(game),
        "hard": implicature_readings(game, math.inf),
        "soft": implicature_readings(game, SOFT),
        **paper,
    }
    tables = {"Entropy": {name: entropy(maps, base=2, axis=1) for name, maps in readings.items()}}
    for figure, target in paper.items():
        tables[f"Jensen-Shannon divergence from the {figure} maps"] = {
            name: jensenshannon(maps, target, base=2, axis=1) ** 2  # SciPy gives its square root.
            for name, maps in readings.items()
            if name != figure
        }
    return {title: pd.DataFrame(columns, game.messages) for title, columns in tables.items()}


def main() -> None:
    for title, table in compare().items():
        table.loc["mean"] = table.mean()
        print(f"{title}, in bits\n{table.to_string(float_format='{:.3f}'.format)}\n")


if __name__ == "__main__":
    main()
