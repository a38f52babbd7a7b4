"""`cardsbot solve`."""

import json
import math
import signal
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from cardsbot.base.errors import InputError, note
from cardsbot.base.files import check_new, writing
from cardsbot.base.progress import progress_bar
from cardsbot.cli.options import (
    AsJson,
    Force,
    Seed,
    option,
    out_option,
)

if TYPE_CHECKING:
    from cardsbot.solvers import Model, Policy, Solution

_ENDINGS = {
    "precision": "the bounds are within the precision",
    "time": "the time ran out",
    "effort": "the effort was spent",
    "interrupt": "interrupted",
    "memory": "the policy reached its limit of size",
    "settled": "this method has nothing more to add",
}
_USUAL_SECONDS = 60
_GRAPH_FORMATS = (".dot", ".svg", ".png", ".pdf")
_SIGNALS = ("INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "ALRM", "XCPU", "BREAK")
"""The signals by which people, terminals and cluster schedulers end a job."""


def solve(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A .pomdp or .pomdpx file; it may be gzipped.")
    ],
    horizon: Annotated[
        int | None, option("N", "Plan for N decisions; the discount may then be 1.")
    ] = None,
    terminal_values: Annotated[
        Path | None,
        option(
            "FILE", "What each state is worth after the horizon: a number a state.", default="0"
        ),
    ] = None,
    time: Annotated[
        float | None,
        option(
            "SECONDS",
            "Stop after this long, not counting reading and compiling.",
            default="60, without --effort",
        ),
    ] = None,
    precision: Annotated[
        float | None,
        option(
            "E",
            "Stop when the bounds are this close.",
            default="0.001, scaled to the rewards",
        ),
    ] = None,
    effort: Annotated[
        float | None,
        option(
            "UNITS",
            "Stop after this much work, so that a seed gives one result on any machine. A unit "
            "takes 1 to 3 s.",
        ),
    ] = None,
    method: Annotated[str, option("tandem|trials|perseus|qmdp", "The algorithm.")] = "tandem",
    discount: Annotated[
        float | None, option("D", "The discount of each step.", default="the file's")
    ] = None,
    seed: Seed = 0,
    threads: Annotated[
        int, option("1|2", "The threads to use. They do not change the result.")
    ] = 2,
    out: Annotated[
        Path | None,
        out_option(
            "FILE",
            "Write the policy: .npz, SARSOP's .policy, or pomdp-solve's .alpha or .pg.",
        ),
    ] = None,
    graph: Annotated[
        Path | None, option("FILE", "Draw the policy graph: .dot, .svg, .png or .pdf.")
    ] = None,
    compact: Annotated[
        bool, option(None, "Compress the policy, and keep memory bounded while solving.")
    ] = True,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Solve a POMDP, with true bounds on its value.

    Ctrl-C, or any other signal that can be caught, stops early and keeps the best policy so far.
    """
    from cardsbot import solvers
    from cardsbot.solvers.policy_file import check_format, files_of
    from cardsbot.solvers.source import read_values

    inputs = model, terminal_values
    if out:
        check_format(out, horizon is not None, method.strip().lower() != "qmdp")
        for path in files_of(out):
            check_new(path, force, *inputs)
    if graph:
        if graph.suffix.lower() not in _GRAPH_FORMATS:
            raise InputError(f"{graph}: end the name in one of {', '.join(_GRAPH_FORMATS)}")
        if out and graph.resolve() == out.resolve():
            raise InputError(f"{graph}: --out and --graph need a file each")
        check_new(graph, force, *inputs)
    problem = solvers.read_pomdp(model, discount)
    final_values = read_values(terminal_values, problem.n_states) if terminal_values else None
    seconds = _USUAL_SECONDS if time is None and effort is None else time
    solution = None
    with _catching_signals() as signals:
        try:
            with progress_bar("Solving", announce=False) as show:

                def report(now: solvers.Progress) -> None:
                    signals.deferred = True
                    if signals.received:
                        raise KeyboardInterrupt
                    done = now.seconds / (seconds or math.inf), now.effort / (effort or math.inf)
                    show(max(done), f"{now.lower:.6g} to {now.upper:.6g}, {now.vectors:,} vectors")

                solution = solvers.solve(
                    problem,
                    method,
                    horizon=horizon,
                    terminal_values=final_values,
                    compact=compact,
                    time=seconds,
                    precision=precision,
                    effort=effort,
                    seed=seed,
                    threads=threads,
                    progress=report,
                )
                signals.deferred = True
            _print(problem, solution, as_json)
        finally:  # After a hang-up, the terminal takes no more output.
            if solution and out:
                _save(solution.policy, out, force)
    if graph:
        _draw(problem, solution.policy, graph)


def _draw(model: "Model", policy: "Policy", path: Path) -> None:
    from cardsbot.solvers import policy_graph

    graph = policy_graph(model, policy)
    with writing(path) as file:
        if path.suffix.lower() == ".dot":
            file.write(graph.to_dot().encode())
        else:
            from cardsbot.plots.policies import policy_graph as draw

            draw(graph).savefig(file, format=path.suffix.lower()[1:])


@dataclass
class _Signals:
    """Whether a signal has come. Until `deferred` is set, one also raises KeyboardInterrupt."""

    received: bool = False
    deferred: bool = False


@contextmanager
def _catching_signals() -> Iterator[_Signals]:
    signals = _Signals()

    def handle(*_: object) -> None:
        first, signals.received = not signals.received, True
        if first and not signals.deferred:
            raise KeyboardInterrupt

    numbers = [getattr(signal, f"SIG{name}") for name in _SIGNALS if hasattr(signal, f"SIG{name}")]
    heeded = [n for n in numbers if signal.getsignal(n) not in (signal.SIG_IGN, None)]  # nohup
    usual = {number: signal.signal(number, handle) for number in heeded}
    try:
        yield signals
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _print(model: "Model", solution: "Solution", as_json: bool) -> None:
    values = "cost" if model.costs else "reward"
    if as_json:
        fields = ("lower", "upper", "seconds", "vectors", "converged", "stopped", "effort")
        result = {field: getattr(solution, field) for field in fields}
        print(json.dumps({**result, "values": values}, indent=2), flush=True)
        return
    gap = solution.upper - solution.lower
    print(f"model    {repr(model).strip('<>').removeprefix('Model: ')}")
    print(f"{values:8} {solution.lower:.8g} to {solution.upper:.8g} (gap {gap:.3g})")
    print(f"vectors  {solution.vectors:,}")
    ending = _ENDINGS[solution.stopped]
    if solution.stopped == "time" and solution.effort == 0:
        ending += " while setting up, before any search; give more --time"
    print(f"stopped  after {solution.seconds:.2f} s: {ending}", flush=True)


def _save(policy: "Policy", out: Path, force: bool) -> None:
    """Write the policy, which may have taken hours: if not to `out`, then wherever it can go."""
    from cardsbot.solvers.policy_file import files_of, fits, save_policy

    beside = out.with_name(f"{out.name}.npz")
    too_large = not fits(policy, out)
    target = beside if too_large else out
    try:
        for path in files_of(target):
            check_new(path, force)
        save_policy(policy, target)
    except InputError as error:
        spare = Path(tempfile.gettempdir(), f"cardsbot-policy-{uuid.uuid4().hex[:8]}.npz")
        for path in (beside, spare):
            try:
                check_new(path, force=False)
                save_policy(policy, path)
            except InputError:
                continue
            raise InputError(f"{error}; the policy is kept as {path}") from None
        raise
    if too_large:
        note(f"the policy is too large for text, so it is in {target}")
