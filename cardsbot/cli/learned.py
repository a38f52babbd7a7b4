"""`cardsbot rsa tuna` and `cardsbot rsa colors`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument

from cardsbot.base.errors import note, whole_number
from cardsbot.base.files import check_new
from cardsbot.base.progress import progress_bar
from cardsbot.base.report import aligned
from cardsbot.cli.options import (
    AsJson,
    Force,
    Seed,
    option,
    out_option,
)

Model = Annotated[Path, Argument(metavar="MODEL", help="A file that `colors train` wrote.")]
Corpus = Annotated[Path, Argument(metavar="CORPUS", help="filteredCorpus.csv; it may be gzipped.")]
Splits = Annotated[
    str | None,
    option("FILE|paper", "A table of gameid and split, or the paper's splits."),
]
Colors = Annotated[
    list[str],
    Argument(
        metavar="COLOR COLOR COLOR",
        help="Each is HUE,SATURATION[,LIGHTNESS], '#rrggbb' or a CSS name.",
    ),
]


def tuna(
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds TUNA's XML files.")],
    folds: Annotated[
        Path | None,
        option(
            "FILE", "A table of domain, trial_id and fold.", default="five folds, drawn by --seed"
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        option(
            "NAME",
            "A model to run, such as 'RSA s1' or 'S1 basic+gen'. Repeat it for more.",
            default="all",
        ),
    ] = None,
    weights: Annotated[int, option("N", "Show the N largest weights.")] = 12,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Cross-validate plain and learned speakers on TUNA.

    The errors and weights shown are those of the last --model, or of S1 context/both.
    """
    from cardsbot.rsa.learned.report import tuna_report
    from cardsbot.rsa.learned.tuna import cross_validate, read_folds, read_trials
    from cardsbot.rsa.learned.tuna.speakers import DEFAULT, MODELS, model_name

    whole_number("--weights", weights, 0)
    names = [model_name(name) for name in model or MODELS]
    trials = read_trials(folder)
    given = read_folds(folds, trials) if folds else None
    with progress_bar("Cross-validating", announce=False) as show:
        rows = cross_validate(trials, given, names, seed, show)
    for row in rows:
        row["weights"] = dict(list(row["weights"].items())[:weights])
        del row["predictions"]
    print(_json(rows) if as_json else tuna_report(rows, names[-1] if model else DEFAULT))


def train(
    corpus: Corpus,
    out: Annotated[Path, out_option("FILE", "Write the model here.")],
    splits: Splits = None,
    split: Annotated[
        str | None,
        option("NAME", "The split to train on.", default="train; all games without --splits"),
    ] = None,
    members: Annotated[int, option("N", "Listeners to average, and as many speakers.")] = 4,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Train the literal models, and tune the pragmatic ones."""
    from cardsbot.rsa.learned.colors import read_rounds, save
    from cardsbot.rsa.learned.colors import train as train_model

    check_new(out, force, corpus, splits)
    rounds = read_rounds(corpus, splits, split or ("train" if splits else None))
    with progress_bar(f"Training on {len(rounds):,} rounds") as show:
        model = train_model(rounds, members, seed, show)
    save(model, out)
    settings = ", ".join(f"{name} {value:.2f}" for name, value in model.settings._asdict().items())
    print(f"Wrote {out}: {len(model.games):,} games, {len(model.vocabulary.tokens):,} tokens")
    print(f"Held-out games chose {settings}")


def evaluate(
    model: Model,
    corpus: Corpus,
    splits: Splits = None,
    split: Annotated[str | None, option("NAME", "Score only this split.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score the listeners on a corpus, or on one split."""
    from cardsbot.rsa.learned import colors
    from cardsbot.rsa.learned.report import colors_report

    trained, rounds = colors.load(model), colors.read_rounds(corpus, splits, split)
    with progress_bar("Scoring", announce=False) as show:
        rows = colors.evaluate(trained, rounds, show)
    if seen := rows[0]["rounds_trained_on"]:
        note(f"{seen:,} of these rounds are from games that the model was trained on.")
    print(_json(rows) if as_json else colors_report(rows))


def describe(
    model: Model,
    colors: Colors,
    target: Annotated[int, option("1|2|3", "The colour to describe.")] = 1,
    count: Annotated[int, option("N", "Descriptions from each speaker.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Describe one of three colours, as each speaker would."""
    from cardsbot.rsa.learned.colors import load

    index, trained = whole_number("--target", target, 1, 3) - 1, load(model)
    said = [(s, d) for s in ("S0", "S1") for d in trained.describe(colors, index, s, count)]
    _note_lightness(colors)
    lines = [[s, d.words, f"{d.probability:.3f}", f"{d.understood:.3f}"] for s, d in said]
    header = ["speaker", "words", "probability", "understood"]
    rows = [{"model": speaker, **each._asdict()} for speaker, each in said]
    print(_json(rows) if as_json else aligned([header, *lines], 2))


def guess(
    model: Model,
    words: Annotated[str, Argument(metavar="WORDS", help="What the speaker says, in quotes.")],
    colors: Colors,
    as_json: AsJson = False,
) -> None:
    """Guess which of three colours some words mean."""
    from cardsbot.rsa.learned.colors import load

    found = load(model).guess(words, colors)
    _note_lightness(colors)
    rows = [{"model": name, "probabilities": each} for name, each in found.items()]
    lines = [[name, *(f"{chance:.3f}" for chance in each)] for name, each in found.items()]
    print(_json(rows) if as_json else aligned([["listener", *colors], *lines]))


def _note_lightness(colors: Sequence[str]) -> None:
    from cardsbot.rsa.learned.colors.space import read_color

    if far := [color for color in colors if abs(read_color(color)[2] - 50) > 10]:
        note(f"the corpus has only colours of lightness 50, unlike {' and '.join(far)}.")


def _json(rows: object) -> str:
    return json.dumps(rows, indent=2)
