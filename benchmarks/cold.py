"""First runs, with an empty cache: `python benchmarks/cold.py RELEASE [WORD...] [--repeats N]`.

RELEASE is a checkout of version 0.1.0. Each command is a whole process, run by turns with this
version and with that one, and the median ratio is reported. WORDs choose the rows.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from common import Run, Targets, note, python

HERE = Path(__file__).resolve().parents[1]
TIGER = """
discount: 0.95
values: reward
states: left right
actions: listen open-left open-right
observations: left right
T: * uniform
T: listen identity
O: * uniform
O: listen 0.85 0.15 0.15 0.85
R: listen : * : * : * -1
R: open-left : left : * : * -100
R: open-left : right : * : * 10
R: open-right : left : * : * 10
R: open-right : right : * : * -100
"""
ROWS = {
    "tiger": ("solve {tiger}", 1 / 3),
    "regions": ("simulate", 1 / 2),
    "squares": ("simulate --task squares --games 10", 1 / 2),
    "six": ("simulate --task six --games 1", 1 / 2),
}
"""Each command, and the most that it may take as a share of the time of version 0.1.0."""


def first_run(checkout: Path, command: str) -> Run:
    with tempfile.TemporaryDirectory() as empty:
        tiger = Path(empty, "tiger.pomdp")
        tiger.write_text(TIGER)
        arguments = [word.format(tiger=tiger) for word in command.split()]
        settings = {"CARDSBOT_CACHE": empty, "PYTHONPATH": str(checkout)}
        return python("-Pm", "cardsbot", *arguments, **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--repeats", type=int, default=3)
    options, targets = parser.parse_args(), Targets()
    if not (options.release / "cardsbot").is_dir() or set(options.words) - set(ROWS):
        parser.error(f"name a checkout, and any of {', '.join(ROWS)}")
    for name in options.words or ROWS:
        command, share = ROWS[name]
        pairs = [
            (first_run(HERE, command), first_run(options.release.resolve(), command))
            for _ in range(options.repeats)
        ]
        for version, runs in zip(("now", "0.1.0"), zip(*pairs, strict=True), strict=True):
            note(f"{name}, {version}, s", statistics.median(run.seconds for run in runs))
            note(f"{name}, {version}, MB", max(run.megabytes for run in runs))
        ratio = statistics.median(ours.seconds / theirs.seconds for ours, theirs in pairs)
        targets.at_most(f"{name}: share of the time", ratio, share)
        if name == "regions":
            targets.at_most("regions: MB", max(ours.megabytes for ours, _ in pairs), 500)
    targets.finish()


if __name__ == "__main__":
    main()
