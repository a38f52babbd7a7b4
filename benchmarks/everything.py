"""Every feature through every interface: `python benchmarks/everything.py [WORD...] [--cold N]`.

Each cell is a whole process on one core, start-up included, with its peak memory. Warm runs have
compiled code and policies cached. A cold run has an empty cache; there is one for the first N of
the three sizes (by default only the small one). Words choose the rows whose names have them.
Minigrid's rows need `minigrid`. The language model is a mock on 127.0.0.1 that answers at once. The
inputs are drawn at random, and nothing was tuned on them. `benchmarks/learned.py` times the learned
models, which need corpora.
"""

import argparse
import importlib.util
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jobs
import numpy as np
import pandas as pd
from agents import maze
from common import Run, python
from rsa_games import lexicon

from cardsbot import corpus, simulate
from cardsbot.solvers import Model, write_pomdp
from corpus import walker

HERE, SEED = Path(__file__).resolve().parent, 1117


class Row(NamedTuple):
    """`work` is a command, or a call of `jobs.py`. In it {n} is a size, and {file} its input."""

    name: str
    unit: str
    usual: int
    work: str
    make: Callable[[int], str] = str
    compiles: bool = True
    needs: str = "cardsbot"

    @property
    def sizes(self) -> tuple[int, ...]:
        return max(self.usual // 50, 2), self.usual, 10 * self.usual


@cache
def board(squares: int) -> str:
    Path(name := f"maze{squares}.txt").write_text(maze(squares, np.random.default_rng(SEED)))
    return name


@cache
def pomdp(states: int) -> str:
    """Each of 4 actions leads to one of 3 states, each with its own noisy one of 8 observations."""
    rng, moves = np.random.default_rng(SEED), np.zeros((4, states, states))
    for _ in range(3):
        moves[np.arange(4)[:, None], np.arange(states), rng.integers(states, size=(4, states))] += 1
    seen = rng.dirichlet(np.full(8, 0.3), (4, states))
    write_pomdp(
        Model(moves / 3, seen, rng.normal(size=(4, states)), 0.95), name := f"{states}.pomdp"
    )
    return name


@cache
def pomdpx(states: int) -> str:
    """A known place on a ring, and a hidden one of 4 prizes, which is sensed noisily."""
    places, rng = max(states // 4, 2), np.random.default_rng(SEED)

    def table(tag: str, variable: str, parents: str, *entries: tuple[str, object]) -> str:
        kind = "ValueTable" if tag == "Func" else "ProbTable"
        rows = (
            f"<Entry><Instance>{i}</Instance><{kind}>{v}</{kind}></Entry>\n" for i, v in entries
        )
        head = f"<{tag}><Var>{variable}</Var><Parent>{parents}</Parent><Parameter>"
        return f"{head}{''.join(rows)}</Parameter></{tag}>"

    steps = [(f"a{a} s{p} s{(p + a - 1) % places}", 1) for a in range(3) for p in range(places)]
    pays = [(f"a1 s{p} -", " ".join(map(str, rng.normal(size=4)))) for p in range(places)]
    senses = " ".join(map(str, (0.1 + 0.6 * np.eye(4)).round(1).ravel()))
    Path(name := f"{states}.pomdpx").write_text(f"""<pomdpx><Discount>0.95</Discount><Variable>
<StateVar vnamePrev="x0" vnameCurr="x1" fullyObs="true"><NumValues>{places}</NumValues></StateVar>
<StateVar vnamePrev="y0" vnameCurr="y1"><NumValues>4</NumValues></StateVar>
<ObsVar vname="o"><NumValues>4</NumValues></ObsVar>
<ActionVar vname="a"><NumValues>3</NumValues></ActionVar><RewardVar vname="r"/></Variable>
<InitialStateBelief>{table("CondProb", "x0", "null", ("s0", 1))}
{table("CondProb", "y0", "null", ("-", "uniform"))}</InitialStateBelief>
<StateTransitionFunction>{table("CondProb", "x1", "a x0", *steps)}
{table("CondProb", "y1", "y0", ("- -", "identity"))}</StateTransitionFunction>
<ObsFunction>{table("CondProb", "o", "y1", ("- -", senses))}</ObsFunction>
<RewardFunction>{table("Func", "r", "a x0 y0", *pays)}</RewardFunction></pomdpx>""")
    return name


@cache
def mock_model(_: int) -> str:
    sys.path.append(str(HERE.parent / "tests"))
    from mock_llm import Server

    os.environ["OPENAI_API_KEY"] = "none"
    return f"llm@model=mock@base_url={Server(keep=False).__enter__().url}"


@cache
def study_data(participants: int) -> str:
    jobs.study(participants, name := f"study{participants}")
    return name


@cache
def talk(games: int) -> str:
    simulate(["pragmatic,pragmatic"], "squares", games, SEED, talk="open", out=f"talk{games}")
    return f"talk{games}"


@cache
def transcripts(games: int) -> str:
    rng = np.random.default_rng(SEED)
    corpus.export_games((list(walker(rng)) for _ in range(games)), name := f"corpus{games}")
    return name


@cache
def phrases(lines: int) -> str:
    rng = np.random.default_rng(SEED)
    forms = ["it's at the {}", "not here, try the {} rihgt", "I'm near the {} of the maze, {n}"]
    sides = rng.choice(["top", "bottom", "left", "middle"], lines)
    texts = (forms[n % 3].format(side, n=n) for n, side in enumerate(sides))
    Path(name := f"phrases{lines}.txt").write_text("\n".join(texts))
    return name


@cache
def lexicon_file(cells: int) -> str:
    side = max(round(cells**0.5), 2)
    table = pd.DataFrame(lexicon((side, side), graded=True)).add_prefix("s").add_prefix("m", axis=0)
    table.to_csv(name := f"lexicon{cells}.csv")
    return name


@cache
def responses(trials: int) -> str:
    rng, table = np.random.default_rng(SEED), pd.read_csv(lexicon_file(100), index_col=0)
    said = rng.choice(table.index, trials)
    chosen = [rng.choice(table.columns[table.loc[message] > 0]) for message in said]
    pd.DataFrame({"message": said, "response": chosen}).to_csv(
        name := f"r{trials}.csv", index=False
    )
    return f"{lexicon_file(100)} {name}"


@cache
def results(games: int) -> str:
    pairs = ["listener,listener", "dialog,dialog"]
    simulate(pairs, games=games, seed=SEED, out=(name := f"results{games}"), turns=True)
    return name


PLAY = f"simulate --seed {SEED} --json"
SWEEPER = f"{HERE.parent / 'envs' / 'sweeper.py'}:Sweeper"
GUIDE = HERE.parent / "envs" / "guide.py"
ROWS = [
    Row("simulate, regions", "games", 50_000, PLAY + " --games {n} --out out"),
    Row(
        "simulate, squares", "games", 500, PLAY + " --task squares --pair dialog,dialog --games {n}"
    ),
    Row("simulate, six", "games", 20, PLAY + " --task six --pair dialog,dialog --games {n}"),
    Row(
        "simulate, own board",
        "squares",
        231,
        PLAY + " --task squares --pair pragmatic,pragmatic --games 50 --board {file}",
        board,
    ),
    Row("simulate, own agent", "games", 2_000, f"{PLAY} --pair {SWEEPER},dialog --games {{n}}"),
    Row("simulate --maxims", "games", 2_000, PLAY + " --pair dialog,dialog --maxims --games {n}"),
    Row(
        "simulate, open talk",
        "games",
        200,
        PLAY + " --task squares --talk open --pair pragmatic,pragmatic --games {n} --out out",
    ),
    Row(
        "simulate, own task",
        "games",
        200,
        f"{PLAY} --task {GUIDE}:Guide --pair {GUIDE}:Player,{GUIDE}:Player --games {{n}}",
    ),
    Row(
        "simulate, mock language model",
        "games",
        50,
        PLAY + " --task squares --pair {file},pragmatic --games {n} --concurrency 8 --out out"
        " --max-calls 100000",
        mock_model,
        needs="openai",
    ),
    Row("dialogues", "games", 50, "dialogues {file} --games {n} --out out.html", talk),
    Row("evaluate", "deals", 10, "evaluate pragmatic --no-compare --games {n} --json"),
    Row("check", "games", 20, f"check {SWEEPER} --games {{n}}"),
    Row("Python: simulate", "games", 50_000, "batch({n})"),
    Row("Python: load_results", "games", 10_000, "load('{file}')", results, False),
    Row("Gymnasium, regions", "steps", 20_000, "single('cardsbot:CardsRegions-v0', {n})"),
    Row("Gymnasium, squares", "steps", 20_000, "single('cardsbot:CardsSquares-v0', {n})"),
    Row("Gymnasium, six", "steps", 5_000, "single('cardsbot:CardsSix-v0', {n})"),
    Row(
        "peer: Minigrid",
        "steps",
        20_000,
        "single('minigrid:MiniGrid-Empty-8x8-v0', {n})",
        str,
        False,
        "minigrid",
    ),
    Row("make_vec, 500 steps", "envs", 1_024, "vector('cardsbot:CardsSquares-v0', {n})"),
    Row("PettingZoo", "steps", 20_000, "parallel({n})"),
    Row("text environment", "replies", 500, "text_env({n})"),
    Row("rgb_array", "frames", 200, "frames('cardsbot:CardsSquares-v0', {n})"),
    Row(
        "peer: Minigrid",
        "frames",
        200,
        "frames('minigrid:MiniGrid-Empty-8x8-v0', {n})",
        str,
        False,
        "minigrid",
    ),
    Row(
        "watch --record",
        "turns",
        60,
        "watch --pair random,random --max-moves {n} --size 640x360 --record out.gif",
    ),
    Row("notebook, a record", "turns", 100, "notebook({n})"),
    Row("study, server and pilot", "participants", 20, "study({n})", needs="uvicorn"),
    Row(
        "study export",
        "participants",
        20,
        "study export {file} --out out",
        study_data,
        needs="uvicorn",
    ),
    Row("plot pairings", "games", 10_000, "plot pairings {file} --out out.pdf", results, False),
    Row(
        "plot heat-maps",
        "squares",
        231,
        "plot heat-maps --board {file} --out out.png",
        board,
        False,
    ),
    Row("solve --effort 1", "states", 200, "solve {file} --effort 1 --json", pomdp),
    Row("solve .pomdpx", "states", 10_000, "solve {file} --effort 0.2 --json", pomdpx),
    Row(
        "solve --horizon",
        "steps",
        50,
        "solve {file} --horizon {n} --effort 0.2 --json",
        lambda _: pomdp(50),
    ),
    Row("solve --graph", "states", 200, "solve {file} --effort 0.2 --graph out.svg", pomdpx),
    Row("corpus stats", "games", 1_266, "corpus stats {file}", transcripts, False),
    Row("peer: pandas", "games", 1_266, "events('{file}')", transcripts, False),
    Row(
        "corpus fit",
        "games",
        1_266,
        "corpus fit {file} --formula naacl2013 --out out.csv",
        transcripts,
        False,
    ),
    Row("corpus export", "games", 200, "corpus export {file} --out out", results),
    Row("Python: parse", "texts", 5_000, "english('{file}')", phrases, False),
    Row("Python: parse open talk", "texts", 5_000, "chat('{file}')", phrases, False),
    Row("rsa table", "cells", 10_000, "rsa table {file} --json", lexicon_file, False),
    Row("Python: RSA, 20 times", "cells", 1_000_000, "rsa({n})", str, False),
    Row("peer: bare NumPy", "cells", 1_000_000, "rsa({n}, bare=True)", str, False),
    Row("rsa fit", "trials", 1_000, "rsa fit {file} --json", responses, False),
    Row("rsa fit --bayes", "trials", 1_000, "rsa fit {file} --bayes --json", responses),
]


def run(row: Row, size: int, **environment: str) -> Run:
    work = row.work.format(n=size, file=row.make(size))
    for path in Path().glob("out*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    if work.endswith(")"):
        path = os.pathsep.join([str(HERE), os.environ.get("PYTHONPATH", "")])
        return python("-c", f"import jobs; jobs.{work}", cores=1, PYTHONPATH=path, **environment)
    return python("-m", "cardsbot", *shlex.split(work), "--quiet", cores=1, **environment)


def measure(row: Row, colds: int) -> list[str]:
    def shown(each: Run) -> str:
        return f"{each.seconds:.1f} s, {each.megabytes:,.0f} MB"

    cold = []
    for size in row.sizes[: colds * row.compiles]:
        with tempfile.TemporaryDirectory() as empty:
            cold.append(shown(run(row, size, CARDSBOT_CACHE=empty)))
    # A new board is prepared once, and a larger job may need more kernels than the smallest.
    for size in row.sizes if row.make is board and row.compiles else row.sizes[:2]:
        run(row, size)
    warm = [shown(run(row, size)) for size in row.sizes]
    return [row.name, f"{row.usual:,} {row.unit}", "; ".join(cold), *warm]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--cold", type=int, default=1, choices=range(4))
    options = parser.parse_args()
    print("| Feature | Usual size | Cold | Warm, a 50th | Warm, usual | Warm, 10 times |")
    print("| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for row in ROWS:
            wanted = not options.words or any(word in row.name for word in options.words)
            if wanted and importlib.util.find_spec(row.needs):
                print("|", " | ".join(measure(row, options.cold)), "|", flush=True)


if __name__ == "__main__":
    main()
