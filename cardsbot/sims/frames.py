"""Batches from Python, as pandas tables."""

from typing import TYPE_CHECKING

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath
from cardsbot.game import Board, make_game
from cardsbot.game.meanings import MeaningsLike
from cardsbot.sims.batch import Pairs, run_batch
from cardsbot.sims.maxims import maxims_of
from cardsbot.sims.statistics import summary_of

if TYPE_CHECKING:
    import pandas as pd

_DEAL = ["game", "start_0", "start_1", "card"]


def simulate(
    pairs: Pairs | None = None,
    task: str = "regions",
    games: int | str = 500,
    seed: int = 0,
    *,
    board: Board | FilePath = "standard",
    meanings: MeaningsLike | None = None,
    max_moves: int | None = None,
    regions: int | None = None,
    mute: bool = False,
) -> "pd.DataFrame":
    """Play each pair of agents on the same deals, and return a row for each game.

    Args:
        pairs: Each is two things that `make_agent` takes. By default the paper's three.
        games: How many each pair plays, or "all" for every deal once.
        seed: Fixes the deals, and any lots that the agents draw.
        task, board, meanings, max_moves, regions: As for `make_game`.
        mute: Whether messages take the turn, but are never heard.

    Returns:
        The columns pair, game, start_0, start_1, card, won, moves and messages. If all deals were
        played and some are likelier than others, `weight` has their probabilities.
    """
    import pandas as pd

    game = make_game(task, board, meanings, max_moves, regions)
    batch = run_batch(game, pairs, games, seed, mute)
    parts = [pd.DataFrame({"pair": each.name, **batch.columns(each)}) for each in batch.pairings]
    table = pd.concat(parts, ignore_index=True)
    table.attrs["exact"] = {each.name: len(batch.deals) for each in batch.pairings if each.exact}
    return table


def measure_maxims(
    pairs: Pairs | None = None,
    task: str = "regions",
    games: int | str = 500,
    seed: int = 0,
    *,
    board: Board | FilePath = "standard",
    meanings: MeaningsLike | None = None,
    max_moves: int | None = None,
    regions: int | None = None,
    mute: bool = False,
) -> "pd.DataFrame":
    """Measure Grice's maxims in the games that `simulate` plays, given the same arguments.

    Returns:
        A row for each pair and speaker ("seat_0", "seat_1" and "both"), with the figures that
        `cardsbot simulate --maxims --json` prints. One that has nothing to count is NaN.
    """
    import pandas as pd

    game = make_game(task, board, meanings, max_moves, regions)
    batch = run_batch(game, pairs, games, seed, mute)
    rows = [
        {"pair": pairing.name, "speaker": speaker, **figures}
        for pairing in batch.pairings
        for speaker, figures in maxims_of(batch, pairing).items()
    ]
    table = pd.DataFrame(rows).set_index(["pair", "speaker"])
    return table.astype({name: float for name in table if not name.endswith("_interval")})


def summarise(games: "pd.DataFrame") -> "pd.DataFrame":
    """Return a row for each pairing, with the figures that `cardsbot simulate --json` prints.

    `games` is from `simulate`, or a `games.csv`. The difference from the first pairing is given
    only for pairings that played the same deals.
    """
    import pandas as pd

    needed = ["pair", *_DEAL, "won", "moves", "messages"]
    if games.empty or not set(needed) <= set(games.columns):
        raise InputError(f"a table of games needs rows, and the columns {', '.join(needed)}")
    whole = games.attrs.get("exact", {})
    groups = games.groupby("pair", sort=False, observed=True)
    played = [(name, rows.sort_values("game", kind="stable")) for name, rows in groups]
    (first_name, first), summaries = played[0], []
    for name, rows in played:
        paired = name != first_name and np.array_equal(rows[_DEAL], first[_DEAL])
        baseline = (first["moves"].to_numpy(), whole.get(first_name) == len(first))
        columns = {column: rows[column].to_numpy() for column in rows}
        exact = whole.get(name) == len(rows)
        summaries.append(summary_of(name, columns, exact, baseline if paired else None))
    return pd.DataFrame(summaries).set_index("pair")
