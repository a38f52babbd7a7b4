"""`cardsbot rsa fit`."""

import json
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from cardsbot.base.errors import InputError, note, one_of, whole_number
from cardsbot.base.progress import progress_bar
from cardsbot.cli.options import (
    AsJson,
    Force,
    Seed,
    option,
    plot_option,
)
from cardsbot.cli.rsa import CostColumn, PriorRow, States, check_plot, listed, save_plot

_MOST_DEPTH = 20


def _column(about: str, metavar: str = "COLUMN") -> Any:
    return option(metavar, about, under="The columns of the responses")


def fit(
    files: Annotated[
        list[Path],
        Argument(
            metavar="[LEXICON.csv] RESPONSES.csv",
            help="A lexicon as for `rsa table`, and a row for each response or count, or a grid of "
            "counts. With --truth or --objects, one file holds the whole experiment.",
        ),
    ],
    depth: Annotated[
        list[int] | None,
        option(
            "N", "The level of reasoning; 0 is literal. Repeat it to compare depths.", default="1"
        ),
    ] = None,
    mixture: Annotated[
        bool, option(None, "Also fit the share of participants at each --depth.", "--mixture")
    ] = False,
    alpha_by: Annotated[
        str | None, option("participant|condition", "Let alpha differ among these.")
    ] = None,
    prior_at: Annotated[
        str | None,
        option(
            "every|pragmatic|last",
            "Which listeners have the prior: all, all but L0, or only the last.",
            default="every; pragmatic for a prior from choices of salience",
        ),
    ] = None,
    alpha: Annotated[
        str, option("A|LOW:HIGH", "The rationality, or the range to fit it in.")
    ] = "0:20",
    lapse: Annotated[
        str | None,
        option(
            "P|LOW:HIGH",
            "The share of choices made at random, or the range to fit it in.",
            default="0:1",
        ),
    ] = None,
    cost: Annotated[
        list[str] | None, option("MESSAGE", "Fit this message's cost. Repeat it for more.")
    ] = None,
    ratings: Annotated[
        str | None,
        option("SCALE", "The responses are ratings, as on 1:7 or no,maybe,yes."),
    ] = None,
    sliders: Annotated[
        str | None, option("LOW:HIGH", "The responses are sliders with these ends.")
    ] = None,
    message: Annotated[str | None, _column("The message heard or rated.")] = None,
    state: Annotated[str | None, _column("The state described or rated.")] = None,
    response: Annotated[str | None, _column("What people chose, or their rating.")] = None,
    count: Annotated[str | None, _column("How many gave the response.", "COLUMN|none")] = None,
    participant: Annotated[str | None, _column("Who responded.", "COLUMN|none")] = None,
    role: Annotated[str | None, _column("Their role.", "listener|speaker|COLUMN")] = None,
    display: Annotated[str | None, _column("Which lexicon the row has.", "COLUMNS")] = None,
    condition: Annotated[str | None, _column("What to give results by.", "COLUMNS")] = None,
    prior: Annotated[
        str | None, _column("The prior of the row's state, or a column for each state.", "COLUMNS")
    ] = None,
    truth: Annotated[str | None, _column("How well the row's message fits its state.")] = None,
    objects: Annotated[
        str | None, _column("A column for each object, with the words true of it.", "COLUMNS")
    ] = None,
    ignore: Annotated[str | None, _column("Columns to leave out.", "COLUMNS|rest")] = None,
    states: States = None,
    cost_column: CostColumn = None,
    prior_row: PriorRow = None,
    bayes: Annotated[
        bool, option(None, "Give posteriors, with uniform priors over the ranges.", "--bayes")
    ] = False,
    seed: Seed = 0,
    plot: Annotated[
        Path | None, plot_option("the model against people, and any posteriors")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Fit an RSA model to a spreadsheet of people's responses.

    Columns with the usual names are found by themselves, and the report says which were used.
    COLUMNS is one heading, or several between commas.
    """
    from cardsbot.rsa import fitting
    from cardsbot.rsa.fitting import checks, criteria, experiment, report
    from cardsbot.rsa.fitting.experiment_file import read_experiment
    from cardsbot.rsa.fitting.likelihood import Likelihood
    from cardsbot.rsa.fitting.parameters import check_within
    from cardsbot.rsa.lexicon_file import read_displays

    depths = sorted({whole_number("--depth", each, 0, _MOST_DEPTH) for each in depth or [1]})
    whole_number("--seed", seed, 0)
    if len(files) > 2:
        raise InputError("give a lexicon and the responses, or one file of the whole experiment")
    if mixture and len(depths) < 2:
        raise InputError("--mixture needs two or more depths, as in --depth 0 --depth 1")
    value, make = experiment.response_kind(lapse, ratings, sliders)
    rationality = check_within("--alpha", experiment.setting("--alpha", alpha), 0, 1e6)
    alpha_by = alpha_by and one_of("--alpha-by", alpha_by, ("participant", "condition"))
    prior_at = prior_at and one_of("--prior-at", prior_at, experiment.PRIOR_AT)
    if plot:
        check_plot(plot, force, *files)

    single = {"message": message, "state": state, "response": response, "count": count}
    single |= {"participant": participant, "role": role, "truth": truth}
    several = {"display": display, "condition": condition, "prior": prior, "objects": objects}
    named = {option: [name] for option, name in single.items() if name}
    named |= {o: listed(names) for o, names in (several | {"ignore": ignore}).items() if names}
    displays = None
    if len(files) == 2:
        try:
            displays = read_displays(files[0], listed(states), cost_column, prior_row, display)
        except InputError as error:
            with suppress(InputError):
                read_displays(files[1], listed(states), cost_column, prior_row, display)
                error.args = (f"{error}. The lexicon comes first, and {files[1]} looks like one",)
            raise
    elif states or prior_row:
        raise InputError("--states and --prior-row are for a lexicon file, and there is none")
    elif cost_column:
        named["cost"] = [cost_column]
    read = read_experiment(files[-1], displays, named, value)
    if read.strangers and not states:
        raise InputError(
            f"{files[0]}: is {read.strangers[0]!r} a state? No row of {files[1]} names it; "
            "list the states with --states, or delete the column"
        )
    games = experiment.Games(read, make, prior_at, cost or [])

    models: dict[Any, list[int]] = {each: [each] for each in depths}
    if mixture:
        models["+".join(map(str, depths))] = depths
    results, tested = dict[Any, Any](), {}
    with progress_bar("Fitting", announce=False) as show, warnings.catch_warnings(record=True) as w:
        warnings.simplefilter("always", UserWarning)
        for name, own in models.items():
            show(len(results) / len(models), f"depth {name}")
            problem = games.problem(own, rationality, alpha_by)
            checks.count_cells(Likelihood(*problem))
            result: Any = (
                fitting.posterior(*problem, seed=seed)
                if bayes
                else fitting.maximum_likelihood(*problem)
            )
            results[name], tested[name] = result, result.check(seed=seed)
            estimates = result.table["median" if bayes else "estimate"].to_dict()
            games.check_rounding(max(own), result.likelihood.parameters.fixed | estimates)
        notes, without_loo = [str(warning.message) for warning in w], ""
        if bayes:
            try:
                criteria.arviz()
            except InputError as error:
                without_loo = str(error)
        comparison = fitting.compare(results, loo=not without_loo)
    for each in notes:
        note(each)
    best, check = results[comparison.index[0]], tested[comparison.index[0]]
    found = report.summary(read, games, results, comparison, tested)
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        print(report.as_text(found, best, check, without_loo))
    if plot:
        from cardsbot.rsa.fitting.figures import check_figure

        draws = (best.draws, best.table, best.likelihood.parameters) if bayes else None
        figure = check_figure(check.table, check.outside.index, check.measures, check.level, draws)
        save_plot(figure, plot, force)
