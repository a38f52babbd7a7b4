"""`cardsbot corpus`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from cardsbot.base.errors import InputError
from cardsbot.base.files import check_new
from cardsbot.base.progress import progress_bar
from cardsbot.cli.parse import parse

if TYPE_CHECKING:
    from cardsbot.corpus.transcript_file import Row
    from cardsbot.sims import StoredGame

app = typer.Typer()

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Force = Annotated[bool, Option("--force", help="Let --out replace what is there.")]
Seed = Annotated[int, Option(metavar="S", help="Fixes the folds.")]
Source = Annotated[Path, Argument(metavar="SOURCE", help="A folder, a zip file or a CSV file.")]
Columns = Annotated[
    list[str] | None,
    Option(
        metavar="ROLE=HEADING",
        help="Your heading for annotated phrases' text, semantics, domain, x, y, map or count. "
        "Repeat it for more.",
    ),
]
Tags = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="A tag that is meant as written, though it looks like a slip."),
]
Parser = Annotated[
    Path | None, Option(metavar="FILE", help="Read English with a classifier from `corpus train`.")
]


app.command()(parse)


@app.command()
def fetch(
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to put them.")] = Path(
        "cards-corpus"
    ),
    site: Annotated[
        str | None,
        Option(metavar="URL", help="A mirror of http://cardscorpus.christopherpotts.net."),
    ] = None,
) -> None:
    """Download the Cards corpus and Potts's annotated phrases."""
    from cardsbot.corpus import fetching

    for path in fetching.fetch(out, fetching.SITE if site is None else site):
        print(str(path))


@app.command()
def stats(
    source: Source,
    out: Annotated[
        Path | None,
        Option(
            metavar="FOLDER", help="Write games.csv, events.csv, utterances.csv and the boards."
        ),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Count the games, moves and words of transcripts, and name any that are damaged."""
    from cardsbot.corpus import read_corpus, reports

    with progress_bar("Reading transcripts", announce=False) as progress:
        corpus = read_corpus(source, progress)
    for fault in corpus.damaged:
        print("cardsbot: left out", fault, file=sys.stderr)
    if out:
        reports.write_tables(corpus, out, force)
    totals = corpus.statistics()
    print(json.dumps(totals, indent=2) if as_json else reports.statistics_report(totals))


@app.command()
def fit(
    source: Source,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the meanings, for --meanings FILE.")
    ] = None,
    formula: Annotated[
        list[str] | None,
        Option(
            metavar="TAGS",
            help="Such as 'top right', C_room or 'middle(top & right)'; or acl2013 (the default), "
            "naacl2013 or all. Repeat it for more.",
        ),
    ] = None,
    exact: Annotated[
        bool, Option("--exact", help="Count phrases with just these tags, not all that have them.")
    ] = False,
    rounds: Annotated[
        str, Option(metavar="N|auto", help="Rounds of smoothing; auto goes by held-out tokens.")
    ] = "10",
    min_tokens: Annotated[int, Option(metavar="N", help="Leave out a formula with fewer.")] = 10,
    board: Annotated[
        str | None, Option(metavar="NAME|FILE", help="By default the one with the most phrases.")
    ] = None,
    about: Annotated[
        str, Option(metavar="any|self|card", help="Which of transcripts' phrases count.")
    ] = "any",
    row: Annotated[
        str | None, Option(metavar="x|y", help="Which column of annotated phrases is the row.")
    ] = None,
    origin: Annotated[
        int | None, Option(metavar="0|1", help="Where annotated phrases' X and Y count from.")
    ] = None,
    column: Columns = None,
    tag: Tags = None,
    parser: Parser = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Estimate meanings from annotated phrases, or from transcripts."""
    from cardsbot.corpus import fit_meanings, load_parser, reports

    if out:
        check_new(out, force, source)
    with progress_bar("Fitting meanings", announce=False):
        fitted = fit_meanings(
            source,
            formula or ["acl2013"],
            exact=exact,
            rounds=int(rounds) if rounds.isdecimal() and len(rounds) < 20 else rounds.lower(),
            min_tokens=min_tokens,
            board=board,
            about=about,
            row=row,
            origin=origin,
            parser=load_parser(parser).describe if parser else None,
            seed=seed,
            columns=_headings(column),
            tags=tag or (),
        )
    if out:
        fitted.save(out)
    summary = fitted.summary()
    print(json.dumps(summary, indent=2) if as_json else reports.fit_report(summary))


@app.command()
def train(
    source: Source,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the classifier, for --parser FILE.")
    ] = None,
    folds: Annotated[int, Option(metavar="K", help="The folds of cross-validation.")] = 10,
    penalty: Annotated[float, Option(metavar="L2", help="The penalty on squared weights.")] = 0.1,
    column: Columns = None,
    tag: Tags = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Train and cross-validate NAACL 2013's semantics classifier on annotated phrases."""
    from cardsbot.corpus import classifier, reports
    from cardsbot.corpus.phrases import read_unplaced

    if out:
        check_new(out, force, source)
    phrases, note = read_unplaced(source, _headings(column), tag or ())
    with progress_bar("Cross-validating", announce=False) as progress:
        scores = classifier.cross_validate(phrases, folds, penalty, seed, progress)
    if out:
        classifier.train_classifier(phrases, penalty).save(out)
    result = {"phrases": len(phrases), "folds": folds, **scores._asdict()}
    result |= {"paper": classifier.PAPER, "notes": [note]}
    print(json.dumps(result, indent=2) if as_json else reports.scores_report(result))


@app.command()
def export(
    results: Annotated[
        Path, Argument(metavar="DIR", help="A folder from `simulate --turns` or `play`.")
    ],
    out: Annotated[Path, Option(metavar="FOLDER", help="Write FOLDER/transcripts/NN/*.csv.")],
    pair: Annotated[str | None, Option(metavar="A,B", help="Only this pairing's games.")] = None,
    typed: Annotated[
        bool,
        Option(
            "--typed",
            help="In fixed talk, write a person's own words, not the messages read in them.",
        ),
    ] = False,
    task: Annotated[
        str | None, Option(metavar="FILE.py:TASK", help="Your own task, if the games are of one.")
    ] = None,
) -> None:
    """Write stored games as transcripts in the corpus's format."""
    from cardsbot.corpus.export import export_games, transcript_rows
    from cardsbot.game.task import load_task
    from cardsbot.sims import load_records

    if task:
        load_task(task)

    def rows(game: "StoredGame") -> "list[Row]":
        first, _, second = game.pair.partition(",")
        swept = "".join(f", {name}={value}" for name, value in game.swept.items())
        return transcript_rows(game.record, (first, second), f"game {game.number}{swept}", typed)

    stored = load_records(results, pair)
    with progress_bar("Exporting games", announce=False):
        count = export_games(map(rows, stored), out)
    print(f"Games written to {out / 'transcripts'}: {count:,}")


def _headings(options: list[str] | None) -> dict[str, str]:
    pairs = [option.partition("=") for option in options or ()]
    for role, equals, _ in pairs:
        if not equals:
            raise InputError(f"--column {role} needs a role and a heading, as in text=Utterance")
    return {role: heading for role, _, heading in pairs}
