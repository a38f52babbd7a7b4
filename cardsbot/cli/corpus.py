"""`cardsbot corpus`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from cardsbot.base.errors import InputError, note
from cardsbot.base.files import check_new
from cardsbot.base.progress import progress_bar
from cardsbot.cli.options import (
    AsJson,
    Force,
    OwnTasks,
    Parser,
    Results,
    Seed,
    load_tasks,
    number_or_word,
    option,
    out_option,
)

if TYPE_CHECKING:
    from cardsbot.corpus.transcript_file import Row
    from cardsbot.sims import StoredGame


Source = Annotated[Path, Argument(metavar="SOURCE", help="A folder, a zip file or a CSV file.")]
Columns = Annotated[
    list[str] | None,
    option(
        "ROLE=HEADING",
        "Your heading for annotated phrases' text, semantics, domain, x, y, map or count. "
        "Repeat it for more.",
    ),
]
Tags = Annotated[
    list[str] | None,
    option("NAME", "A tag that is meant as written, though it looks like a slip."),
]


def fetch(
    out: Annotated[Path, out_option("DIR", "Where to put them.")] = Path("cards-corpus"),
    site: Annotated[
        str | None,
        option("URL", "A mirror of http://cardscorpus.christopherpotts.net."),
    ] = None,
) -> None:
    """Download the Cards corpus and Potts's annotated phrases."""
    from cardsbot.corpus import fetching

    for path in fetching.fetch(out, fetching.SITE if site is None else site):
        print(str(path))


def stats(
    source: Source,
    out: Annotated[
        Path | None,
        out_option("DIR", "Write games.csv, events.csv, utterances.csv and the boards."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Count the games, moves and words of transcripts.

    A damaged transcript is named, with its line and the cause, and left out.
    """
    from cardsbot.corpus import read_corpus, reports

    with progress_bar("Reading transcripts", announce=False) as progress:
        corpus = read_corpus(source, progress)
    for fault in corpus.damaged:
        note(f"left out {fault}")
    if out:
        reports.write_tables(corpus, out, force)
    totals = corpus.statistics()
    print(json.dumps(totals, indent=2) if as_json else reports.statistics_report(totals))


def fit(
    source: Source,
    out: Annotated[
        Path | None, out_option("FILE", "Write the meanings, for --meanings FILE.")
    ] = None,
    formula: Annotated[
        list[str] | None,
        option(
            "TAGS",
            "Such as 'top right', C_room or 'middle(top & right)'; or acl2013, "
            "naacl2013 or all. Repeat it for more.",
            default="acl2013",
        ),
    ] = None,
    exact: Annotated[
        bool, option(None, "Count phrases with just these tags, not all that have them.", "--exact")
    ] = False,
    rounds: Annotated[
        str, option("N|auto", "Rounds of smoothing; auto goes by held-out tokens.")
    ] = "10",
    min_tokens: Annotated[int, option("N", "Leave out a formula with fewer tokens.")] = 10,
    board: Annotated[
        str | None,
        option("NAME|FILE", "The board whose phrases count.", default="the one with the most"),
    ] = None,
    about: Annotated[str, option("any|self|card", "Which of transcripts' phrases count.")] = "any",
    row: Annotated[
        str | None, option("x|y", "Which column of annotated phrases is the row.")
    ] = None,
    origin: Annotated[
        int | None, option("0|1", "Where annotated phrases' X and Y count from.")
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
            rounds=number_or_word(rounds),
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


def train(
    source: Source,
    out: Annotated[
        Path | None, out_option("FILE", "Write the classifier, for --parser FILE.")
    ] = None,
    folds: Annotated[int, option("K", "The folds of cross-validation.")] = 10,
    penalty: Annotated[float, option("L2", "The penalty on squared weights.")] = 0.1,
    column: Columns = None,
    tag: Tags = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Train a classifier of places on annotated phrases.

    It is the semantics classifier of NAACL 2013. The scores printed are cross-validated.
    """
    from cardsbot.corpus import classifier, reports
    from cardsbot.corpus.phrases import read_unplaced

    if out:
        check_new(out, force, source)
    phrases, remark = read_unplaced(source, _headings(column), tag or ())
    with progress_bar("Cross-validating", announce=False) as progress:
        scores = classifier.cross_validate(phrases, folds, penalty, seed, progress)
    if out:
        classifier.train_classifier(phrases, penalty).save(out)
    result = {"phrases": len(phrases), "folds": folds, **scores._asdict()}
    result |= {"paper": classifier.PAPER, "notes": [remark]}
    print(json.dumps(result, indent=2) if as_json else reports.scores_report(result))


def export(
    results: Results,
    out: Annotated[Path, out_option("DIR", "Write DIR/transcripts/NN/*.csv.")],
    pair: Annotated[str | None, option("A,B", "Take only this pair's games.")] = None,
    typed: Annotated[
        bool,
        option(
            None,
            "In fixed talk, write a person's own words, not the messages read in them.",
            "--typed",
        ),
    ] = False,
    task: OwnTasks = None,
) -> None:
    """Write stored games as transcripts in the corpus's format.

    They must have been stored with their turns. Transcripts that exist are never replaced.
    """
    from cardsbot.corpus.export import export_games, transcript_rows
    from cardsbot.sims import load_records

    load_tasks(task)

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
