"""The solver against its targets, and against SARSOP.

Run `python benchmarks/solver.py FOLDER [PART ...] [--sarsop POMDPSOL]` on a quiet machine. The
folder holds `pomdp/` and `pomdpx/`, each with public models and `sarsop_reference.csv`, SARSOP's
recorded bounds. Given SARSOP's binary, the part `sarsop` runs it side by side with our solver, and
`written` has it read our models and play our policies. Every part but `memory` uses one core.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

import pandas as pd
from common import Run, Targets, cardsbot, note

from cardsbot.solvers import Model, evaluate, read_pomdp, save_policy, solve, write_pomdp

SEEDS = (101, 102, 103)
ROCKS_7, ROCKS_11 = "pomdp/RockSample_7_8.pomdp.gz", "pomdpx/RockSample_11_11.pomdpx.gz"
SECONDS_TO_BOUND = {"refuel-20-95.pomdp.gz": 0.3, "auvnavigation2d.pomdp.gz": 15}
UPPER_BOUNDS = {"Hallway.pomdp": 1.10, "Hallway2.pomdp": 0.79}
UNCOMPRESSED = {"mit.pomdp.gz": 0.877, "pentagon.pomdp.gz": 0.819, "fourth.pomdp.gz": 0.595}
"""The lower bounds at 30 s of the first release, which did not compress its policies."""


def time_to_reach(model: Model, lower: float) -> float:
    """The first of a series of time limits at which each of the seeds has this lower bound."""
    limit = 0.02
    while limit < 30:
        runs = (solve(model, time=limit, seed=seed, threads=1) for seed in SEEDS)
        if all(run.lower >= lower for run in runs):
            return limit
        limit *= 1.5
    return float("inf")


class Benchmark:
    """Each public method is a part. `only` keeps to the models whose names match it."""

    def __init__(self, folder: Path, binary: Path, only: str) -> None:
        self.folder, self.binary, self.only, self.targets = folder, binary, only, Targets()

    def _command(self, name: object, *options: object, cores: int = 1) -> Run:
        settings = ["--json", "--threads", cores, "--seed", SEEDS[0], *options]
        return cardsbot("solve", self.folder / str(name), *settings, cores=cores)

    def _recorded(self, part: str) -> pd.DataFrame:
        table = pd.read_csv(self.folder / part / "sarsop_reference.csv").groupby("file").last()
        wanted = [
            (self.folder / part / n).exists() and re.search(self.only, n) for n in table.index
        ]
        return table[list(map(bool, wanted))]

    def start(self) -> None:
        self._command("pomdp/Tiger.pomdp")
        warm = self._command("pomdp/Tiger.pomdp")
        self.targets.at_most("Tiger, whole process, s", warm.seconds, 2)

    def large(self) -> None:
        read_pomdp(self.folder / "pomdp/4x3.95.pomdp")
        for name, seconds in ((ROCKS_7, 0.5), (ROCKS_11, 2)):
            began = perf_counter()
            read_pomdp(self.folder / name)
            self.targets.at_most(f"{name} loads, s", perf_counter() - began, seconds)
        run = self._command(ROCKS_11, "--effort", 1.2)
        ours = json.loads(run.output)
        self.targets.at_least("  with --effort 1.2: lower bound", ours["lower"], 21.38)
        self.targets.at_most("  solving, s", ours["seconds"], 10)
        self.targets.at_most("  peak memory, MB", run.megabytes, 1000)

    def lower(self) -> None:
        flat = []
        for part in ("pomdp", "pomdpx"):
            for name, theirs in self._recorded(part).query("15 <= seconds <= 30").iterrows():
                seconds = time_to_reach(read_pomdp(self.folder / part / name), theirs.lower)
                target = SECONDS_TO_BOUND.get(name, 15 if part == "pomdp" else 1)
                what = f"{name} reaches SARSOP's bound at {theirs.seconds:.0f} s, s"
                self.targets.at_most(what, seconds, target)
                flat += [seconds] if part == "pomdp" else []
        if not self.only:
            self.targets.at_most("geometric mean over pomdp/, s", geometric_mean(flat), 3)
            seconds = time_to_reach(read_pomdp(self.folder / ROCKS_7), 21.08)
            self.targets.at_most(f"{ROCKS_7} reaches 21.08, s", seconds, 15)

    def horizon(self) -> None:
        model = read_pomdp(self.folder / "pomdp/Tiger.pomdp", discount=1)
        for steps in (10, 100, 1000):
            ours = solve(model, horizon=steps, seed=SEEDS[0], threads=1)
            seconds = ours.seconds if ours.converged else float("inf")
            self.targets.at_most(f"Tiger converges over {steps} steps, undiscounted, s", seconds, 2)

    def converge(self) -> None:
        model = read_pomdp(self.folder / "pomdpx/drive_boston.pomdp.gz")
        runs = [solve(model, seed=seed, threads=1) for seed in SEEDS]
        seconds = sorted(run.seconds if run.converged else float("inf") for run in runs)[1]
        self.targets.at_most("drive_boston converges, s", seconds, 0.03)
        for name, theirs in self._recorded("pomdp").query("converged").iterrows():
            ours = solve(read_pomdp(self.folder / "pomdp" / name), seed=SEEDS[0], threads=1)
            overlaps = max(ours.lower, theirs.lower) <= min(ours.upper, theirs.upper) + 1e-4
            gap = ours.upper - ours.lower if overlaps else float("inf")
            self.targets.at_most(f"{name}: overlapping gap, in {ours.seconds:.2f} s", gap, 1e-3)

    def long(self) -> None:
        for name, theirs in self._recorded("pomdp").query("seconds == 30").iterrows():
            run = self._command(f"pomdp/{name}", "--time", 30)
            ours, at_most = json.loads(run.output), self.targets.at_most
            print(f"{name}: {ours['lower']:.6g} to {ours['upper']:.6g}, {ours['vectors']} vectors")
            at_most("  gap at 30 s", ours["upper"] - ours["lower"], theirs.upper - theirs.lower)
            at_most("  solving with --time 30, s", ours["seconds"], 33)
            at_most("  peak memory, MB", run.megabytes, 500)
            if name in UPPER_BOUNDS:
                at_most("  upper bound", ours["upper"], UPPER_BOUNDS[name])
            if name in UNCOMPRESSED:
                at_most("  vectors", ours["vectors"], 2000)
                self.targets.at_least("  lower bound", ours["lower"], 0.99 * UNCOMPRESSED[name])

    def earned(self) -> None:
        for name in self._recorded("pomdp").query("seconds == 30").index:
            model = read_pomdp(self.folder / "pomdp" / name)
            short = solve(model, time=1, seed=SEEDS[0], threads=1)
            high = evaluate(model, short.policy, 100 if model.discount > 0.99 else 500).high
            self.targets.at_least(f"{name}: top of the simulated interval", high, short.lower)

    def memory(self) -> None:
        for part in ("pomdp", "pomdpx"):
            for name in self._recorded(part).index:
                if ".pomdpx" not in name:
                    peak = self._command(f"{part}/{name}", cores=2).megabytes
                    self.targets.at_most(f"{name}: peak of a default solve, MB", peak, 500)

    def sarsop(self) -> None:
        for name in self._recorded("pomdpx").index.drop(Path(ROCKS_11).name, errors="ignore"):
            with tempfile.TemporaryDirectory() as scratch:
                path, policy = Path(scratch, name.removesuffix(".gz")), Path(scratch, "our.policy")
                path.write_bytes(gzip.decompress((self.folder / "pomdpx" / name).read_bytes()))
                seconds, lower = _solved_by(self.binary, path)
                model, lower = read_pomdp(path), lower - 1e-5 * abs(lower)
                note(f"{name}: SARSOP's lower bound at {seconds} s", lower)
                ratio = seconds / time_to_reach(model, lower)
                self.targets.at_least("  its time over ours to that bound", ratio, 2)
                if name.startswith("RockSample"):  # It takes minutes to play a flat model's policy.
                    ours = solve(model, effort=0.2, seed=SEEDS[0], threads=1)
                    save_policy(ours.policy, policy)
                    high = _played_by(self.binary, path, policy, 300)[1]
                    self.targets.at_least("  top of its interval for our policy", high, ours.lower)

    def written(self) -> None:
        """SARSOP solves models that we wrote, and plays the policies that we wrote for them."""
        for name in self._recorded("pomdp").query("converged and states < 20").index:
            with tempfile.TemporaryDirectory() as scratch:
                path, policy = Path(scratch, "our.pomdp"), Path(scratch, "our.policy")
                write_pomdp(model := read_pomdp(self.folder / "pomdp" / name), path)
                ours = solve(model, seed=SEEDS[0], threads=1)
                save_policy(ours.policy, policy)
                value = ours.policy.value(model.start)
                lower = _solved_by(self.binary, path)[1]
                self.targets.at_most(f"{name}: SARSOP's value less ours", abs(lower - value), 2e-3)
                low, high = _played_by(self.binary, path, policy, 100)
                error = abs((low + high) / 2 - value) / (high - low + 1e-2)
                self.targets.at_most("  error of its play, in widths of its interval", error, 1)


def _solved_by(pomdpsol: Path, model: Path) -> tuple[float, float]:
    """SARSOP's last time and lower bound, within about 5 s."""
    rows = _run(pomdpsol, model, "--timeout", 5)
    seconds, lower = re.findall(r"^ *([\d.]+) +\d+ +\d+ +(\S+)", rows, re.M)[-1]
    return float(seconds), float(lower)


def _played_by(pomdpsol: Path, model: Path, policy: Path, episodes: int) -> tuple[float, float]:
    """The 95% interval of a policy's return in SARSOP's simulator."""
    options = "--simLen", 150, "--simNum", episodes, "--srand", 1, "--policy-file", policy
    played = _run(pomdpsol.with_name("pomdpeval"), model, *options)
    low, high = re.findall(r"\((\S+), (\S+)\)", played)[-1]
    return float(low), float(high)


def _run(program: Path, model: Path, *options: object) -> str:
    command = list(map(str, (program, *options, model)))
    done = subprocess.run(command, cwd=model.parent, capture_output=True, check=True, timeout=60)
    return done.stdout.decode()


if __name__ == "__main__":
    parts = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(parts)}.")
    parser.add_argument("--sarsop", type=lambda path: Path(path).resolve(), metavar="POMDPSOL")
    parser.add_argument("--only", default="", metavar="REGEX", help="The models to run.")
    given = parser.parse_args()
    if set(given.parts) - set(parts) or (set(given.parts) & set(parts[-2:]) and not given.sarsop):
        parser.error(f"the parts are {', '.join(parts)}; the last two need --sarsop")
    benchmark, cores = Benchmark(given.folder, given.sarsop, given.only), os.sched_getaffinity(0)
    for part in given.parts or parts[: None if given.sarsop else -2]:
        os.sched_setaffinity(0, cores if part == "memory" else [min(cores)])
        getattr(benchmark, part)()
    benchmark.targets.finish()
