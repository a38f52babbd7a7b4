"""The scorecard: how well an agent plays beside partners that it has not met.

An agent plays squares in open talk beside each scripted partner and each built-in bot, in both
seats, on fixed deals of three boards. The built-in bots play the same games for comparison.
Whatever would change a score for the same agent (the partners, the boards, the deals) changes
`VERSION`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from cardsbot.agents.llm import TextAgent
from cardsbot.agents.llm.calls import MAX_CALLS, CallLog, scope
from cardsbot.agents.names import AgentLike, Factory, name_of
from cardsbot.agents.scripted import HELD_OUT, TUNING
from cardsbot.base import report
from cardsbot.base.errors import whole_number
from cardsbot.base.files import FilePath
from cardsbot.base.intervals import Estimate, estimate, wilson
from cardsbot.base.progress import progress_bar
from cardsbot.base.version import VERSION as CARDSBOT_VERSION
from cardsbot.game import Board, make_game
from cardsbot.game.board import parse_board
from cardsbot.sims import calls
from cardsbot.sims.frames import simulate

if TYPE_CHECKING:
    import pandas as pd

VERSION = 1
BOTS = ("pragmatic", "dialog", "listener")
"""The built-in bots that are partners, and rows for comparison."""
GROUPS = {"held-out": tuple(HELD_OUT), "tuning": tuple(TUNING), "bots": BOTS}
"""The partners. PragmaticBot's parameters were set beside those of "tuning"."""

_COURTYARD = """
-------------------
-     -     -     -
-     -           -
--- ---     ---- --
-     --- ---     -
- --           -- -
- -   --- ---   - -
-     -     -     -
- -   -     -   - -
- --  -------  -- -
-                 -
---- ---- ---- ----
-     -     -     -
-     -     -     -
-------------------
"""
BOARDS: dict[str, str | Board] = {
    "standard": "standard",
    "2d": "2d",
    "courtyard": parse_board(_COURTYARD),
}
"""No parameter of PragmaticBot's conversation was tuned on these."""
_FIRST_SEED = 1000 * VERSION
_MOST_GAMES = 100_000

Scorecard = dict[str, Any]


def evaluate(
    agent: AgentLike,
    games: int = 20,
    *,
    compare: Sequence[str] = BOTS,
    jobs: int | str = 1,
    concurrency: int = 1,
    max_calls: int = MAX_CALLS,
    calls_file: FilePath | None = None,
) -> Scorecard:
    """Play an agent, and some bots for comparison, beside every partner.

    Args:
        agent: Anything that `make_agent` takes.
        games: The deals for each partner and board. Each is played from both seats.
        compare: The names of the agents that play the same games.
        jobs: How many processes play, or "all".
        concurrency: How many games of a language model to play at once.
        max_calls: The most new calls to make to it.
        calls_file: Where to keep its calls, and from which to go on with an earlier evaluation.

    Returns:
        What `cardsbot evaluate --json` prints. `rows` has a record for each agent and each slice of
        the games: `by` is "all", "group", "partner", "board" or "seat", and `slice` names which.
        A record has `games`, `won`, `moves` (a lost game counts as the limit), `messages` (both
        players' texts in a game), and `difference` (its moves less the first agent's on the same
        games). Each figure has its 95% `_interval`, with a deal's two games taken as one sample.
        That of a language model has `unreadable_share`, of its replies.

    Raises:
        InputError: If an agent cannot be made, fails, or `games` is out of range.
    """
    import pandas as pd

    games = whole_number("the number of games", games, 2, _MOST_GAMES)
    factory = Factory(agent)
    agents: dict[str, AgentLike] = {name_of(agent): factory}
    agents |= {name_of(each): each for each in compare if name_of(each) not in agents}
    partners = [(group, partner) for group, names in GROUPS.items() for partner in names]
    cells = [(board, *partner) for board in BOARDS for partner in partners]
    played = {name: make_game("squares", board, talk="open") for name, board in BOARDS.items()}
    tables = []
    with (
        _calling(factory, 2 * games * len(partners), max_calls, calls_file),
        progress_bar(f"Playing {2 * games * len(cells) * len(agents):,} games") as show,
    ):
        for number, (board, group, partner) in enumerate(cells):
            for seat in range(2):
                pairs = [(partner, each) if seat else (each, partner) for each in agents.values()]
                seed = _FIRST_SEED + number
                options: dict[str, Any] = {"jobs": jobs, "concurrency": concurrency}
                with scope({"board": board}):
                    table = simulate(pairs, played[board], games, seed, **options)
                table["agent"] = [name for name in agents for _ in range(games)]
                table["deal"] = table["game"] + games * number
                labels = {"board": board, "group": group, "partner": partner, "seat": str(seat)}
                tables.append(table.assign(all="all", **labels))
            show((number + 1) / len(cells), f"{board}, {partner}")
    return {
        "scorecard": VERSION,
        "cardsbot": CARDSBOT_VERSION,
        "agents": list(agents),
        "deals": games,
        "rows": _summarise(pd.concat(tables, ignore_index=True)),
    }


@contextmanager
def _calling(factory: Factory, games: int, max_calls: int, file: FilePath | None) -> Iterator[None]:
    """One log and one limit for all the calls of a language model, given its games a board."""
    if not isinstance(model := factory(), TextAgent):
        yield
        return
    played = (make_game("squares", board=board) for board in BOARDS.values())
    guess, most = zip(*(calls.expected_calls([model], game, games) for game in played), strict=True)
    expected = calls.estimate(sum(guess), sum(most), games * len(BOARDS))
    path = Path(file) if file else calls.spare_file([model], VERSION, model.settings(), games)
    log = CallLog(path, max_calls)
    with calls.calling(log, expected, spare=not file), scope({"settings": model.settings()}):
        yield


def _summarise(games: "pd.DataFrame") -> list[dict[str, Any]]:
    rows = []
    for by in ("all", "group", "partner", "board", "seat"):
        for name, part in games.groupby(by, sort=False):
            first = None
            for agent, own in part.groupby("agent", sort=False):
                won, moves = float(own["won"].mean()), own["moves"].to_numpy(float)
                first = moves if first is None else first
                row = {"agent": agent, "by": by, "slice": name, "games": len(own), "won": won}
                row["won_interval"] = wilson(won, own["deal"].nunique())
                figures = {"moves": moves, "messages": own["messages"], "difference": moves - first}
                for figure, values in figures.items():
                    row[figure], row[f"{figure}_interval"], _ = _stratified(values, own)
                if "calls" in own and own["calls"].any():
                    row["unreadable_share"] = float(own["unreadable"].sum() / own["calls"].sum())
                rows.append(row)
    return rows


def _stratified(values: ArrayLike, games: "pd.DataFrame") -> Estimate:
    """The mean's interval over deals. The spread among boards and partners is not chance."""
    values, deals = np.asarray(values, float), games["deal"].to_numpy()
    cells = games.groupby(["board", "partner"]).ngroup().to_numpy()
    residuals = values - (np.bincount(cells, values) / np.bincount(cells))[cells]
    count = len(np.unique(deals))
    freedom = count - cells.max() - 1
    return estimate(values.mean() + residuals * np.sqrt((count - 1) / freedom), deals)


def rows_by(scorecard: Scorecard, by: str) -> dict[str, dict[str, dict[str, Any]]]:
    """Return a scorecard's records of one kind of slice, by the slice's name and then by agent."""
    slices: dict[str, dict[str, dict[str, Any]]] = {}
    for row in scorecard["rows"]:
        if row["by"] == by:
            slices.setdefault(row["slice"], {})[row["agent"]] = row
    return slices


def format_scorecard(scorecard: Scorecard) -> str:
    """Return a scorecard as the text that `cardsbot evaluate` prints."""

    def cell(row: dict[str, Any], figure: str, form: str = ".1f") -> str:
        return report.plus_minus(row[figure], row[f"{figure}_interval"], form)

    agents, overall = scorecard["agents"], list(rows_by(scorecard, "all")["all"].values())
    summary = [
        ["agent", *agents],
        ["won %", *(report.percentage(row["won"], row["won_interval"]) for row in overall)],
        ["moves", *(cell(row, "moves") for row in overall)],
        ["difference", "", *(cell(row, "difference", "+.1f") for row in overall[1:])],
        ["messages", *(cell(row, "messages") for row in overall)],
    ]
    if "unreadable_share" in overall[0]:
        shares = (report.percentage(row.get("unreadable_share")) for row in overall)
        summary.append(["unreadable %", *shares])
    labels = {"group": "{} partners", "board": "board {}", "seat": "seat {}", "partner": "{}"}
    slices = {
        label.format(name).replace("bots partners", "built-in partners"): rows
        for by, label in labels.items()
        for name, rows in rows_by(scorecard, by).items()
    }
    detail = [["moves", *slices]]
    detail += [
        [agent, *(cell(rows[agent], "moves") for rows in slices.values())] for agent in agents
    ]
    heading = (
        f"Scorecard {scorecard['scorecard']} (cardsbot {scorecard['cardsbot']}): squares in open "
        f"talk, {overall[0]['games']:,} games an agent."
    )
    key = [
        f"Each partner and board has {scorecard['deals']} deals, played from both seats. "
        "Intervals are 95%. A lost game counts as the limit on moves. The difference is from the "
        "first row, on the same games. Messages are both players' texts in a game.",
        "PragmaticBot's parameters were set beside the tuning partners, on other boards.",
    ]
    parts = report.prose([heading]), report.wrapped(summary), report.wrapped(detail)
    return "\n\n".join([*parts, report.prose(key)])
