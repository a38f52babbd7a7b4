"""The six-card bots against their targets.

Run `python benchmarks/six.py [GAMES]` on a quiet machine; 500 games by default, and a fifth as
many beside each scripted partner.
"""

import json
import sys
from collections import Counter
from time import perf_counter

from common import Targets, cardsbot, note
from six_partners import REPORTED, audit

from cardsbot import make_game, simulate
from cardsbot.agents.match import Match, seat_pair
from cardsbot.game.rules import DEALER, MOVES

PAIR = ("dialog", "dialog")


def slowest_decision(board: str, talk: str, games: int) -> float:
    game, slowest = make_game("six", board, talk=talk), 0.0
    match = Match(game, seat_pair(game, PAIR))
    for number in range(games):
        match.deal(0, number)
        while not match.episode.over:
            began = perf_counter()
            first = match.ask(0)
            between = perf_counter()
            second = match.ask(1)
            if number:  # The first game loads the compiled code.
                slowest = max(slowest, between - began, perf_counter() - between)
            match.episode.play(first, second)
    return slowest


def beside_partners(targets: Targets, talk: str, games: int) -> None:
    game, counts = make_game("six", talk=talk), Counter[str]()
    for name, partner in REPORTED.items():
        pairs = ((partner(), "dialog"), ("dialog", partner()))
        matches, moves = [Match(game, seat_pair(game, pair)) for pair in pairs], []
        for number in range(games):
            match = matches[number % 2]
            match.deal(0, number)
            match.finish()
            counts += audit(match.episode.record(), 1 - number % 2)
            if match.episode.won:
                moves.append(match.episode.state[DEALER, MOVES])
        targets.at_least(f"{talk} talk, {name}: share won", len(moves) / games, 0.98)
        note("    moves, games won", sum(moves) / len(moves))
    targets.at_least(f"{talk} talk: answered", counts["answered"] / counts["asked"], 0.95)
    note(f"{talk} talk: true by geometry", counts["true"] / counts["stated"])
    targets.at_most(f"{talk} talk: repeats", counts["repeats"] / counts["messages"], 0.05)


def main(games: int) -> None:
    targets = Targets()
    command = "simulate --task six --pair dialog,dialog --yardsticks --maxims --json --games"
    pair, one_mind, *silent = json.loads(cardsbot(*command.split(), games).output)
    moves, fewest = pair["moves_all"], min(row["moves_all_interval"][0] for row in silent)
    targets.at_least("dialog,dialog: share won", pair["success"], 0.98)
    targets.at_most("moves, as a multiple of one mind's", moves / one_mind["moves_all"], 1.25)
    targets.at_most(
        "moves at most (95%), against a silent pair's at least",
        pair["moves_all_interval"][1],
        fewest,
    )
    targets.at_most("messages a game", pair["messages"], 25)
    print(f"relevant reports: {pair['maxims']['both']['relevant']:.1%}")

    simulate([PAIR], task="six", games=1, jobs=1)
    began = perf_counter()
    simulate([PAIR], task="six", games=games, jobs=1)
    targets.at_least("games a second on one core", games / (perf_counter() - began), 5)
    for talk in ("fixed", "open"):
        for board in ("standard", "2d"):
            slowest = slowest_decision(board, talk, max(games // 25, 2))
            targets.at_most(f"{talk} talk: slowest decision on {board}, ms", 1000 * slowest, 50)
        beside_partners(targets, talk, max(games // 5, 2))
    targets.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
