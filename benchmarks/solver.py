"""The solver against SARSOP's recorded bounds.

Run `python benchmarks/solver.py FOLDER [--cores 2]` on a quiet machine. The folder holds the
public models and `sarsop_reference.csv`, with the columns file, seconds, lower, upper, converged.
"""

import argparse
import json
import os
import statistics
import tempfile
from pathlib import Path
from time import perf_counter

import pandas as pd
from common import Run, Targets, cardsbot

from cardsbot.solvers import Model, evaluate, read_pomdp, solve

ROCKS = "RockSample_7_8.pomdp.gz"
SEEDS = (101, 102, 103)


def time_to_reach(model: Model, lower: float, threads: int) -> float:
    """The first of a series of time limits at which each of the seeds has this lower bound."""
    limit = 0.02
    while limit < 30:
        runs = [solve(model, time=limit, seed=seed, threads=threads) for seed in SEEDS]
        if all(run.lower >= lower for run in runs):
            return max(run.seconds for run in runs)
        limit *= 1.5
    return float("inf")


def main(folder: Path, cores: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    sarsop = pd.read_csv(folder / "sarsop_reference.csv").groupby("file", sort=False).last()
    sarsop = sarsop[[(folder / name).exists() for name in sarsop.index]]
    targets, times = Targets(), []

    def command(name: str, *options: object, **environment: str) -> Run:
        settings = ["--json", "--threads", cores, "--seed", SEEDS[0], *options]
        return cardsbot("solve", folder / name, *settings, cores=cores, **environment)

    with tempfile.TemporaryDirectory() as empty:
        cold = command("Tiger.pomdp", CARDSBOT_CACHE=empty)
    print(f"Tiger, whole process, compiling included: {cold.seconds:.1f} s")
    command("Tiger.pomdp")
    targets.at_most("Tiger, whole process, s", command("Tiger.pomdp").seconds, 2)
    read_pomdp(folder / "Tiger.pomdp")
    began = perf_counter()
    rocks = read_pomdp(folder / ROCKS)
    targets.at_most("RockSample 7x8 loads, s", perf_counter() - began, 0.5)
    targets.at_most("RockSample 7x8 reaches 21.08, s", time_to_reach(rocks, 21.08, cores), 15)

    for name, theirs in sarsop[sarsop.seconds == 30].iterrows():
        model, run = read_pomdp(folder / name), command(name, "--time", 30)
        ours = json.loads(run.output)
        print(f"{name}: {ours['lower']:.6g} to {ours['upper']:.6g}, {ours['vectors']} vectors")
        times.append(time_to_reach(model, theirs.lower, cores))
        targets.at_most("  reaches SARSOP's lower bound at 30 s, s", times[-1], 15)
        targets.at_most("  gap at 30 s", ours["upper"] - ours["lower"], theirs.upper - theirs.lower)
        targets.at_most("  solving with --time 30, s", ours["seconds"], 33)
        targets.at_most("  peak memory, MB", run.megabytes, 600 if name == ROCKS else 2500)
        short = solve(model, time=1, seed=SEEDS[0], threads=cores)
        earned = evaluate(model, short.policy, 100 if model.discount > 0.99 else 500)
        print(f"  the policy of 1 s earns {earned.mean:.5g} +/- {earned.high - earned.mean:.2g}")
        targets.at_least("  the top of that interval, against its bound", earned.high, short.lower)
    targets.at_most("geometric mean of those times, s", statistics.geometric_mean(times), 3)

    for name, theirs in sarsop[sarsop.converged].iterrows():
        ours = solve(read_pomdp(folder / name), seed=SEEDS[0], threads=cores)
        overlaps = max(ours.lower, theirs.lower) <= min(ours.upper, theirs.upper) + 1e-4
        gap = ours.upper - ours.lower if overlaps else float("inf")
        targets.at_most(f"{name}: overlapping gap, in {ours.seconds:.2f} s", gap, 1e-3)
    targets.finish()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cores", type=int, choices=(1, 2), default=1)
    main(**vars(parser.parse_args()))
