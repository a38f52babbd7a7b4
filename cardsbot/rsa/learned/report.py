"""The results of both systems as plain text."""

from collections.abc import Mapping, Sequence
from typing import Any

from cardsbot.base.report import aligned, plus_minus, prose

Row = Mapping[str, Any]
_MARKS = {
    "knows_condition": "* knows the instruction (+LOC or -LOC), unlike the paper's.",
    "knows_speaker": "** knows that, and who is speaking too.",
}


def _figure(row: Row, name: str, scale: int, form: str) -> str:
    return plus_minus(row[name], row[f"{name}_interval"], form, scale)


def _p(value: float | None) -> str:
    return "" if value is None else f"{value:.2g}"


def tuna_report(rows: Sequence[Row], explain: str) -> str:
    """Each domain's scores, and one model's errors and weights."""
    blocks = []
    for domain in dict.fromkeys(row["domain"] for row in rows):
        here = {row["model"]: row for row in rows if row["domain"] == domain}
        scores = [
            [
                f"{name} {'*' * (row['knows_condition'] + row['knows_speaker'])}",
                _figure(row, "accuracy", 100, ".1f"),
                _figure(row, "dice", 1, ".3f"),
            ]
            for name, row in here.items()
        ]
        shown = here[explain]
        errors = [[name, *map(str, each.values())] for name, each in shown["errors"].items()]
        weights = [[label, f"{weight:+.2f}"] for label, weight in shown["weights"].items()]
        blocks.append(
            aligned([[f"{domain}, {shown['trials']:,} trials", "exact, %", "Dice"], *scores])
        )
        blocks.append(aligned([[f"Errors of {explain}", "said", "missed", "added"], *errors]))
        if weights:
            blocks.append(aligned([[f"Largest weights of {explain}", ""], *weights]))
    key = [
        "+/- gives 95% intervals, with each speaker's trials as one group.",
        "said: trials in which the person named the attribute. missed: those in which the model "
        "did not. added: trials in which only the model did. Weights are means over the folds.",
    ]
    marks = [mark for field, mark in _MARKS.items() if any(row[field] for row in rows)]
    return "\n\n".join([*blocks, prose(marks + key)])


def colors_report(rows: Sequence[Row]) -> str:
    """The listeners' scores in each condition, beside the people's."""
    lines = [["", "", "accuracy, %", "perplexity", "gain on L0", "p", "p, perplexity"]]
    for condition in dict.fromkeys(row["condition"] for row in rows):
        here = [row for row in rows if row["condition"] == condition]
        for row in here:
            tests = [_figure(row, "gain", 100, "+.2f"), _p(row["p"]), _p(row["perplexity_p"])]
            lines.append(
                [
                    f"{condition}, {row['rounds']:,} rounds" if row is here[0] else "",
                    row["model"],
                    _figure(row, "accuracy", 100, ".2f"),
                    f"{row['perplexity']:.3f}",
                    *(tests if row["model"] != "L0" else [""] * 3),
                ]
            )
        lines.append(["", "people", f"{100 * here[0]['people']:.2f}", *[""] * 4])
    key = "+/- gives 95% intervals, and p a paired test against L0, with each game as one group."
    return f"{aligned(lines, 2)}\n\n{key}"
