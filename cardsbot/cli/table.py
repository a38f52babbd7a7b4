"""The table that `cardsbot simulate` prints. It is plain text, and no figure is ever cut short."""

from collections.abc import Mapping, Sequence

from cardsbot.game import Game
from cardsbot.sims.statistics import Interval, Summary


def results_table(
    game: Game,
    settings: Mapping[str, object],
    summaries: Sequence[Summary],
    papers: Sequence[Mapping[str, float] | None],
) -> str:
    """The pairings side by side, under a title and above a key."""
    rows = {
        "": [s["pair"] for s in summaries],
        "won, %": [_share(s["success"], s["success_interval"]) for s in summaries],
        "  paper": [f"{100 * paper['success']:.1f}" if paper else "" for paper in papers],
        "moves": [_figure(s["moves"], s["moves_interval"]) for s in summaries],
        "  paper ": [f"{paper['moves']:.1f}" if paper else "" for paper in papers],
        "moves, all": [_figure(s["moves_all"], s["moves_all_interval"]) for s in summaries],
        "difference": [_figure(s["difference"], s["difference_interval"], "+") for s in summaries],
        "messages": [_figure(s["messages"], None) for s in summaries],
    }
    key = ["moves: the mean over games won."]
    if all(s["success"] == 1 for s in summaries):
        del rows["moves, all"]
    else:
        key.append(f"moves, all: the mean with a loss counted as {game.max_moves}.")
    if len(summaries) > 1:
        key.append("difference: in moves from the first pair, deal by deal, over all games.")
    if any(papers):
        key.append("paper: Vogel, Bodoia, Potts and Jurafsky (NAACL 2013), Table 2.")
    exact = all(s["exact"] for s in summaries)
    key.append("The figures are exact." if exact else "Brackets and +/- give 95% intervals.")

    lines = [[label, *cells] for label, cells in rows.items() if any(cells)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    body = ["   ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
    count = summaries[0]["games"]
    played = f"all {count:,} deals" if isinstance(settings["games"], str) else f"{count:,} deals"
    title = (
        f"{game.n_places} {game.task}, board {settings['board']}, meanings {settings['meanings']}, "
        f"{played}, seed {settings['seed']}"
    )
    return "\n".join([title, "", *body, "", *key])


def _figure(mean: float | None, interval: Interval, sign: str = "") -> str:
    if mean is None:
        return ""
    return f"{mean:{sign}.2f}" + (f" +/- {interval[1] - mean:.2f}" if interval else "")


def _share(share: float, interval: Interval) -> str:
    def percent(value: float) -> str:
        """One decimal, or as many as keep a single loss or win from being rounded away."""
        texts = (f"{100 * value:.{digits}f}" for digits in range(1, 20))
        return next(text for text in texts if value in (0, 1) or 0 < float(text) < 100)

    return percent(share) + (
        f" [{percent(interval[0])}, {percent(interval[1])}]" if interval else ""
    )
