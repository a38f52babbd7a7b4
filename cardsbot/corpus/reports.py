"""What the `corpus` commands print, and the tables that they write for spreadsheets."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cardsbot.base.files import check_new, make_folder, writing
from cardsbot.base.report import aligned
from cardsbot.base.tables import as_cell
from cardsbot.corpus.reader import Corpus

TABLES = ("games", "events", "utterances")


def listed(counts: Mapping[str, int], most: int | None = None) -> str:
    """Return up to `most` names with their counts, on one line."""
    shown = [f"{name} ({count:,})" for name, count in counts.items()][:most]
    rest = len(counts) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


def statistics_report(totals: Mapping[str, Any]) -> str:
    """`Corpus.statistics` as text."""
    games, counts = totals["games"], ("events", "moves", "pickups", "drops", "utterances", "words")
    rows = [(name, f"{totals[name]:,}", f"{totals[name] / games:,.1f}") for name in counts]
    return "\n".join(
        [
            f"Games: {games:,}, and {len(totals['damaged']):,} damaged",
            f"Stopped early or cut short: {totals['not_closed']:,}",
            f"Boards: {listed(totals['boards'])}",
            f"Players: {totals['players']:,}",
            f"Distinct words: {totals['distinct_words']:,}",
            f"Median length: {totals['median_seconds']:,.0f} s\n",
            aligned([("", "in all", "a game"), *rows]),
        ]
    )


def fit_report(fit: Mapping[str, Any]) -> str:
    """`Fit.summary` as text."""
    rows = [
        (row["formula"], f"{row['tokens']:,}", f"{row['entropy']:.2f}", f"{row['held_out']:.2f}")
        for row in fit["formulas"]
    ]
    lines = [
        f"{fit['phrases']:,} phrases on the board {fit['board']}, "
        f"with {fit['rounds']} rounds of smoothing\n",
        aligned([("formula", "tokens", "entropy", "held out"), *rows]),
        f"\nHeld out: the mean log2 probability of unseen tokens. It is {fit['held_out']:.2f} over "
        f"all, and {fit['uniform']:.2f} for a blind guess.",
    ]
    if fit["best_rounds"] != fit["rounds"]:
        lines += [f"It is highest with --rounds {fit['best_rounds']}."]
    if fit["left_out"]:
        lines += [f"Left out, with too few tokens: {listed(fit['left_out'])}."]
    if fit["others"]:
        lines += [f"Common enough to add with --formula: {listed(fit['others'], 12)}."]
    return "\n".join([*lines, *(f"Note: {note}." for note in fit["notes"])])


def scores_report(result: Mapping[str, Any]) -> str:
    """A cross-validation as text."""
    names = {"exact": "exact", "domain": "domain", "f1": "F1 of tags", "macro_f1": "macro F1"}
    paper = {name: f"{figure:.3f}" for name, figure in result["paper"].items()}
    rows = [(shown, f"{result[name]:.3f}", paper.get(name, "-")) for name, shown in names.items()]
    title = f"{result['phrases']:,} phrases, cross-validated in {result['folds']} folds\n"
    table = aligned([("", "yours", "NAACL 2013, on its own phrases"), *rows])
    return "\n".join([title, table, *(f"\nNote: {note}." for note in result["notes"])])


def write_tables(corpus: Corpus, folder: Path, force: bool = False) -> None:
    """Write the three tables as CSV, with all text guarded from spreadsheets, and each board.

    Raises:
        InputError: If a file cannot be written, or is there already and `force` is false.
    """
    tables = {folder / f"{name}.csv": name for name in TABLES}
    boards = {folder / f"board_{name}.txt": board for board, name in corpus.boards.items()}
    make_folder(folder)
    for path in (*tables, *boards):
        check_new(path, force)
    for path, name in tables.items():
        table = getattr(corpus, name)
        texts = table.select_dtypes(exclude=["number", "bool"])
        guarded = {column: texts[column].map(as_cell, na_action="ignore") for column in texts}
        with writing(path) as file:
            table.assign(**guarded).to_csv(file, index=False, lineterminator="\n")
    for path, board in boards.items():
        with writing(path) as file:
            file.write(f"{board}\n".encode())
