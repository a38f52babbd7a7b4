"""Tune constants of the six-card bot in self-play, on generated mazes.

    python sims/tune_six.py slack_moves late_news_moves --games 200

This is a coordinate search. Each named field of `SixParams` is scaled up and down in turn, all
trials play the same deals, and a change is kept if it lowers the cost by more than two standard
errors of the paired difference. The cost of a game is its moves (the limit, if it is lost) plus
the price of its messages. No built-in board is used, and no seed below 1000.
"""

import argparse
import dataclasses

import numpy as np
from scipy.ndimage import label

from cardsbot import make_game
from cardsbot.agents.loop import batch_player, make_outcomes
from cardsbot.agents.six.agent import SixBot
from cardsbot.agents.six.bots import OpenTalkBot
from cardsbot.agents.six.params import SixParams
from cardsbot.game import Board, Game, deals, parse_board
from cardsbot.game.rules import MESSAGES, MOVES, WON

SHAPES = ((13, 18), (15, 21), (17, 17), (14, 26))
FACTORS = (0.7, 1.4)
SEED = 1000


def maze(shape: tuple[int, int], rng: np.random.Generator) -> Board:
    """Wall off a quarter of a grid with short straight walls, keeping the rest connected."""
    floor = np.ones(shape, bool)
    while floor.mean() > 0.75:
        walled = floor.copy()
        view = walled.T if rng.random() < 0.5 else walled
        row, column = rng.integers(view.shape)
        view[row, column : column + rng.integers(2, 9)] = False
        if label(walled)[1] == 1:
            floor = walled
    return parse_board("\n".join(map("".join, np.where(floor, ".", "#"))))


def costs(games: list[Game], params: SixParams, count: int) -> np.ndarray:
    """Return the cost of each of `count` deals of each game, for two bots with some parameters."""
    results = []
    for number, game in enumerate(games):
        bot = OpenTalkBot if game.talk == "open" else SixBot
        table = deals.random_deals(game, deals.seed_keys(SEED + number), count)
        out = make_outcomes(count)
        batch_player(game, [bot(params), bot(params)])(table, out)
        moves = np.where(out[:, WON], out[:, MOVES], game.moves_if_lost)
        results.append(moves + SixParams().speech_cost_moves * out[:, MESSAGES])
    return np.concatenate(results)


def tune(games: list[Game], names: list[str], count: int, rounds: int) -> SixParams:
    """Return the best parameters found, and print each trial."""
    best = SixParams()
    least = costs(games, best, count)
    print(f"defaults: {least.mean():.1f}")
    for name in names * rounds:
        for value in (getattr(best, name) * factor for factor in FACTORS):
            is_share = name.startswith("p_") or name.endswith(("_decay", "_claim", "_preference"))
            trial = best.replace(**{name: min(value, 0.999) if is_share else value})
            cost = costs(games, trial, count)
            change, error = (cost - least).mean(), (cost - least).std(ddof=1) / len(cost) ** 0.5
            print(f"{name}={getattr(trial, name):.4g}: {change:+.1f} +/- {error:.1f}", flush=True)
            if change < -2 * error:
                best, least = trial, cost
                break
    return best


def main() -> None:
    tunable = [field.name for field in dataclasses.fields(SixParams) if field.type is float]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="+", choices=tunable, metavar="NAME", help="fields to tune")
    parser.add_argument("--games", type=int, default=500, help="deals on each of the four mazes")
    parser.add_argument("--rounds", type=int, default=1, help="passes over the fields")
    parser.add_argument("--talk", choices=("fixed", "open"), default="fixed")
    options = parser.parse_args()
    rng = np.random.default_rng(SEED)
    games = [make_game("six", maze(shape, rng), talk=options.talk) for shape in SHAPES]
    best = tune(games, options.names, options.games, options.rounds)
    print("best:", ", ".join(f"{name}={getattr(best, name):.4g}" for name in options.names))


if __name__ == "__main__":
    main()
