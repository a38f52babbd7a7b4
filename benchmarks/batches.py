"""Batches against their targets: `python benchmarks/batches.py [SHARE]`, on an idle machine.

Each figure is of a whole process on one core, with a warm cache. SHARE shrinks the runs, to try
the script; the targets then mean nothing.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from common import Targets, cardsbot, note

from cardsbot.sims import load_records

TRIVIAL = """
class Trivial:
    def reset(self, game, seat, rng):
        self.game, self.rng = game, rng

    def act(self, observation):
        return 0
"""
DIALOG = ["simulate", "--pair=dialog,dialog", "--json"]


def millions(targets: Targets, folder: Path, share: float) -> None:
    cardsbot(*DIALOG, "--turns", "--out", folder / "warm")
    seconds = []
    for games in (int(share * 10**6), int(share * 10**7)):
        command = [*DIALOG, "--games", games, "--out", folder / str(games)]
        run = cardsbot(*command, cores=1)
        with (folder / str(games) / "games.csv").open("rb") as file:
            assert sum(1 for _ in file) - 1 == json.loads(run.output)[0]["games"] == games
        limit = 10 * seconds[0] if seconds else 20
        seconds.append(run.seconds)
        targets.at_most(f"{games:,} games written to disk, s", run.seconds, limit)
        targets.at_most("  peak memory, MB", run.megabytes, 500)
        note("  the same command again, s", cardsbot(*command, cores=1).seconds)
    games = int(share * 10**6)
    run = cardsbot(*DIALOG, "--games", games, "--turns", "--out", folder / "turns", cores=1)
    note(f"{games:,} games with --turns, s", run.seconds)
    note("  peak memory, MB", run.megabytes)
    note("  turns.csv, MB", (folder / "turns" / "turns.csv").stat().st_size / 1e6)
    next(load_records(folder / "turns"))
    began = perf_counter()
    next(load_records(folder / "turns", games=games - 1))
    note("  replaying its last game, s", perf_counter() - began)


def python_agents(targets: Targets, folder: Path, share: float) -> None:
    (folder / "trivial.py").write_text(TRIVIAL)
    agent, games = f"{folder / 'trivial.py'}:Trivial", int(share * 100_000)
    for partner, name in ((agent, "itself"), ("dialog", "dialog")):
        command = ["simulate", "--pair", f"{agent},{partner}", "--json", "--games"]
        cardsbot(*command, 1)
        run = cardsbot(*command, games, cores=1)
        turns = games * json.loads(run.output)[0]["moves_all"]
        targets.at_least(f"A trivial agent with {name}, turns a second", turns / run.seconds, 2e5)
    if len(os.sched_getaffinity(0)) > 1:
        both = cardsbot(*command, games, "--jobs=2", cores=2)
        assert both.output == run.output
        note("  speed-up with --jobs 2", run.seconds / both.seconds)


def main() -> None:
    targets, share = Targets(), float(sys.argv[1]) if sys.argv[1:] else 1.0
    with TemporaryDirectory() as folder:
        millions(targets, Path(folder), share)
        python_agents(targets, Path(folder), share)
    targets.finish()


if __name__ == "__main__":
    main()
