"""`cardsbot solve`."""

import json
import math
import signal
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cardsbot.base.errors import InputError
from cardsbot.base.files import check_new
from cardsbot.base.progress import progress_bar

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
_SIGNALS = ("INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "ALRM", "XCPU", "BREAK")
"""The signals by which people, terminals and cluster schedulers end a job."""


def solve(
    model: Annotated[Path, Argument(metavar="MODEL.pomdp", help="The model; it may be gzipped.")],
    time: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Stop after this long; 60 unless --effort is given."),
    ] = None,
    precision: Annotated[
        float | None,
        Option(
            metavar="E",
            help="Stop when the bounds are this close; by default 0.001, scaled to the rewards.",
        ),
    ] = None,
    effort: Annotated[
        float | None,
        Option(
            metavar="UNITS", help="Stop after this much work, repeatably. A unit takes 1 to 3 s."
        ),
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="tandem, trials, perseus or qmdp.")
    ] = "tandem",
    discount: Annotated[
        float | None, Option(metavar="D", help="Overrides the file's discount.")
    ] = None,
    seed: Annotated[int, Option(metavar="S", help="Seeds the solver's random numbers.")] = 0,
    threads: Annotated[int, Option(metavar="1|2", help="The result is the same on either.")] = 2,
    out: Annotated[
        Path | None,
        Option(
            metavar="POLICY.alpha",
            help="Write the policy here; compactly if the name ends in .npz.",
        ),
    ] = None,
    force: Annotated[bool, Option("--force", help="Let --out replace a file.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Solve a POMDP, with true bounds on its value.

    Ctrl-C, or any other signal that can be caught, stops early and keeps the best policy so far.
    """
    from cardsbot import solvers

    if out:
        _check_out(out, force, model)
    problem = solvers.read_pomdp(model, discount)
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
    print(f"stopped  after {solution.seconds:.2f} s: {_ENDINGS[solution.stopped]}", flush=True)


def _save(policy: "Policy", out: Path, force: bool) -> None:
    """Write the policy, which may have taken hours: if not to `out`, then wherever it can go."""
    from cardsbot.solvers.policy_file import fits_as_text, save_policy

    beside = out.with_name(f"{out.name}.npz")
    too_large = out.suffix.lower() != ".npz" and not fits_as_text(policy)
    target = beside if too_large else out
    try:
        _check_out(target, force)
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
        print(f"The policy is too large for text, so it is in {target}", file=sys.stderr)


def _check_out(out: Path, force: bool, model: Path | None = None) -> None:
    from cardsbot.solvers.policy_file import check_name

    check_name(out)
    check_new(out, force, model)
