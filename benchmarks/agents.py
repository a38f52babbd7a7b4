"""The bots' results, speed and memory against their targets.

Run `python benchmarks/agents.py [PART...]` on a quiet machine. The parts are `first_run`,
`regions`, `squares`, `strangers` and `boards`; all by default. `seeds` shows how the solver's seed
matters. `python benchmarks/agents.py tune OPTION VALUE...` compares values of one of PragmaticBot's
parameters, on the boards, seeds and partners that they were chosen with.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from common import Targets, cardsbot
from scipy.ndimage import label
from strangers import HELD_OUT, Stranger, random_strangers

from cardsbot import make_agent, make_game, measure_maxims, play, simulate, summarise
from cardsbot.game import Episode, Game, parse_board

BOTS = ("listener", "dialog", "pragmatic")
SEED = 2013
FIRST_RELEASE = {"dialog,dialog": (101.55, 4), "pragmatic,pragmatic": (87.12, 6)}
"""Version 0.1's moves on the 2,000 deals of `SEED`, and the most messages that a game may take."""
targets = Targets()


def table(pairs: list[str], **setting: object) -> pd.DataFrame:
    return summarise(simulate(pairs, **setting))


def first_run() -> None:
    with tempfile.TemporaryDirectory() as empty:
        cold, warm = (cardsbot("simulate", CARDSBOT_CACHE=empty) for _ in range(2))
    targets.at_most("first run, s", cold.seconds, 60)
    targets.at_most("first run, MB", cold.megabytes, 1000)
    targets.at_most("later run, s", warm.seconds, 3)
    targets.at_most("--help, s", cardsbot("--help").seconds, 0.7)


def regions() -> None:
    limits = {
        "listener,listener": 20.7,
        "listener,dialog": 18.6,
        "dialog,listener": 18.6,
        "dialog,dialog": 16.5,
    }
    check_pairs(limits, games="all")
    game = make_game()
    deals = ((start, start, card) for start in range(16) for card in range(16))
    alone = np.mean([len(play(game, ("listener",) * 2, deal).actions) for deal in deals])
    targets.at_most("one listener alone, moves", alone, 16.25)
    maxims = measure_maxims(["dialog,listener", "dialog,dialog"], games="all")
    for pair, row in maxims.xs("seat_0", level=1).iterrows():
        for measure, least in {"told": 0.8, "true_first": 0.95, "true": 0.8}.items():
            targets.at_least(f"{pair}: {measure}", row[measure], least)
    print("With the nine meanings:")
    check_pairs(
        {"dialog,dialog": 16.3, "pragmatic,pragmatic": 13.9}, games="all", meanings="acl2013"
    )
    check_pragmatic(games="all", meanings="acl2013")


def squares() -> None:
    setting = {"task": "squares", "games": 2000, "seed": SEED}
    check_pairs({"listener,listener": 170}, **setting)
    for pair, row in table(list(FIRST_RELEASE), **setting).iterrows():
        moves, most_messages = FIRST_RELEASE[pair]
        targets.at_least(f"{pair}: won", row.success, 1)
        targets.at_most(f"{pair}: moves", row.moves_all, 1.04 * moves)
        targets.at_most(f"{pair}: messages", row.messages, most_messages)
    check_pragmatic(**setting)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    for name, least in {"dialog": 100, "pragmatic": 30}.items():
        began = perf_counter()
        simulate([(name, name)], **setting)
        targets.at_least(f"{name},{name}: games a second", 2000 / (perf_counter() - began), least)
    targets.at_most("slowest decision, ms", slowest_decision(make_game("squares"), BOTS), 50)
    os.sched_setaffinity(0, cores)


def beside(bot: str, partners: dict[str, Stranger], game: Game, games: int, seed: int) -> pd.Series:
    """A bot's mean moves beside each partner, over both seats. A lost game counts as the limit."""
    pairs = [pair for each in partners.values() for pair in ((bot, each), (each, bot))]
    moves = summarise(simulate(pairs, game, games, seed=seed)).moves_all.to_numpy()
    return pd.Series(moves.reshape(-1, 2).mean(axis=1), list(partners))


def strangers() -> None:
    game = make_game("squares")
    moves = pd.DataFrame({bot: beside(bot, HELD_OUT, game, 2000, SEED) for bot in BOTS})
    moves.loc["mean"] = mean = moves.mean()
    print(moves.round(1))
    targets.at_most("pragmatic over dialog", mean["pragmatic"] / mean["dialog"], 1)


def tune(option: str, values: list[str]) -> None:
    partners = random_strangers(16, np.random.default_rng(1))
    for size, seed in [(230, 5), (200, 9), (260, 3)]:
        game = make_game("squares", parse_board(maze(size, np.random.default_rng(seed))))
        usual = beside("dialog", partners, game, 400, 77).mean()
        for bot in (f"pragmatic@{option}={value}" for value in values):
            ratio = beside(bot, partners, game, 400, 77).mean() / usual
            [own] = summarise(simulate([(bot, bot)], game, 1000, seed=77)).itertuples()
            print(
                f"{size} squares, {bot}: {ratio:.3f} of dialog's moves beside strangers; "
                f"{own.moves:.1f} moves and {own.messages:.1f} messages beside itself"
            )


def boards() -> None:
    """Mazes that nothing was tuned on. Each is readied with only the compiled code cached."""
    simulate([(name, name) for name in BOTS], "squares", 1, board=parse_board("..."))
    rng, pairs = np.random.default_rng(SEED), [f"--pair={name},{name}" for name in BOTS]
    with tempfile.TemporaryDirectory() as folder:
        for size, seconds in [(150, 10), (231, 10), (400, 60), (2500, 60), (5000, 120)]:
            path = Path(folder, f"{size}.txt")
            path.write_text(maze(size, rng))
            print(f"A maze of {size} squares:")
            # An unused seed for the bots keeps an earlier run's tables out of it.
            fresh = [f"{name}@seed={np.random.default_rng().integers(10**9)}" for name in BOTS]
            options = ["simulate", "--task=squares", "--board", path, "--json", "--seed", SEED]
            ready = cardsbot(*options, "--games=1", *(f"--pair={n},{n}" for n in fresh), cores=1)
            targets.at_most("  all three bots ready, s", ready.seconds, seconds)
            targets.at_most("  memory, MB", ready.megabytes, 1000)
            targets.at_most(
                "  slowest decision, ms", slowest_decision(make_game("squares", path), fresh), 50
            )
            if size < 1000:
                check_ratios(cardsbot(*options, "--games=2000", *pairs).output)
    for board in ("2d", Path(__file__).parents[1] / "envs" / "two_rooms.txt"):
        print(f"Board {Path(board).name}:")
        options = ["simulate", "--task=squares", "--board", board, "--json", "--seed", SEED]
        check_ratios(cardsbot(*options, "--games=2000", *pairs).output)


def seeds() -> None:
    for seed in range(1, 9):
        listener, dialog = f"listener@seed={seed}", f"dialog@seed={seed}"
        pairs = [f"{listener},{listener}", f"{listener},{dialog}", f"{dialog},{dialog}"]
        results = table(pairs, games="all")
        print(seed, results.moves.round(2).tolist(), "won", results.success.min())


def check_pairs(limits: dict[str, float], **setting: object) -> None:
    for pair, row in table(list(limits), **setting).iterrows():
        targets.at_least(f"{pair}: won", row.success, 1)
        targets.at_most(f"{pair}: moves", row.moves_all, limits[pair])


def check_pragmatic(**setting: object) -> None:
    pairs = ["pragmatic,listener", "listener,pragmatic", "pragmatic,dialog", "dialog,pragmatic"]
    silent = table(["listener,listener"], **setting).moves.item()
    muted = table(pairs, mute=True, **setting).moves_all
    for pair, row in table(pairs, **setting).iterrows():
        targets.at_least(f"{pair}: won", row.success, 1)
        targets.at_most(
            f"{pair}: moves, against the silent pair's and 5%", row.moves_all, 1.05 * silent
        )
        targets.at_most(f"{pair}: moves, against muted", row.moves_all, muted[pair])
    fewer = {**setting, "games": 300} if setting["games"] != "all" else setting
    truth = measure_maxims(["pragmatic,pragmatic"], **fewer).xs("both", level=1)
    for kind, share in truth[["true_card", "true_self"]].iloc[0].dropna().items():
        targets.at_least(f"pragmatic: {kind}", share, 0.9)


def check_ratios(output: str) -> None:
    silent, *talking = rows = json.loads(output)
    targets.at_least("  won", min(row["success"] for row in rows), 1)
    for row, most in zip(talking, (0.72, 0.62), strict=True):
        targets.at_most(
            f"  {row['pair']} over the silent pair", row["moves"] / silent["moves"], most
        )


def slowest_decision(game: Game, names: list[str]) -> float:
    """In milliseconds, through `act`, with a partner that speaks often, or just once."""
    rng, slowest = np.random.default_rng(SEED), 0.0
    for name in names:
        bot = make_agent(name)
        for trial in range(6):
            episode = Episode(game, rng.integers(game.n_places, size=3))
            bot.reset(game, 0)
            while not episode.over and episode.moves < 200:
                began = perf_counter()
                action = bot.act(episode.observe(0))
                slowest = max(
                    slowest, perf_counter() - began if trial else 0
                )  # The first loads code.
                # Frequent news puts off the planning of a whole route, which takes longest.
                speaks = rng.random() < 0.1 if trial % 2 else episode.moves == 5
                episode.step(action, game.say_card(rng.integers(9)) if speaks else 0)
    return 1000 * slowest


def maze(size: int, rng: np.random.Generator) -> str:
    """Add short walls at random, keeping the rest connected, until so many squares are open."""
    height = round((size * 1.05) ** 0.5)
    is_open = np.ones((height, round(height * 1.35)), bool)
    while is_open.sum() > size:
        walled, length = is_open.copy(), min(rng.integers(1, 8), is_open.sum() - size)
        view = walled.T if rng.random() < 0.5 else walled
        row, col = rng.integers(view.shape)
        view[row, col : col + length] = False
        is_open = walled if label(walled)[1] == 1 else is_open
    return "\n".join("".join(row) for row in np.where(is_open, ".", "#"))


if __name__ == "__main__":
    if sys.argv[1:2] == ["tune"]:
        sys.exit(tune(sys.argv[2], sys.argv[3:]))
    parts = {
        part.__name__: part for part in (first_run, regions, squares, strangers, boards, seeds)
    }
    for part in sys.argv[1:] or list(parts)[:-1]:
        parts[part]()
    targets.finish()
