"""PragmaticBot in open talk against its targets.

    python benchmarks/conversation.py [PART ...] [--release FOLDER]

A PART is `self`, `strangers` or `speed`; by default all three. Run `speed` on a quiet machine.
With `--release`, a checkout of release 0.1.0, that release's bots play the same deals in a process
of their own. They hear a stranger's English through today's grammar, as the nearest of their nine
meanings. Without it, the moves are printed with no target.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np
from common import Targets, note

import cardsbot
from cardsbot.agents import make_agent
from cardsbot.agents.match import Match
from cardsbot.agents.scripted import HELD_OUT
from cardsbot.base.intervals import estimate
from cardsbot.game import Game, Observation

GAME = cardsbot.make_game("squares", talk="open")
SELF_DEALS, STRANGER_DEALS = 2000, 200

_SERVER = """
import json, sys, cardsbot, cardsbot.agents
game, agent = cardsbot.make_game("squares"), cardsbot.agents.make_agent(sys.argv[1])
for request in map(json.loads, sys.stdin):
    reply = agent.act(request) if isinstance(request, dict) else agent.reset(game, request)
    print(reply or 0, flush=True)
"""


class ReleaseBot:
    """A bot of the release, which knows only fixed talk."""

    def __init__(self, folder: str, name: str) -> None:
        self._process: Any = subprocess.Popen(
            [sys.executable, "-c", _SERVER, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder,
            env={**os.environ, "PYTHONPATH": "."},
            text=True,
        )

    def _call(self, request: object) -> int:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return int(self._process.stdout.readline())

    def reset(self, game: Game, seat: int, rng: np.random.Generator) -> None:
        self._call(seat)

    def act(self, observation: Observation) -> int:
        return self._call({**observation, "heard": int(GAME.fixed_heard[observation["heard"]])})


def play(agent: Any, partner: Any, deals: range) -> Iterator[tuple[int, bool]]:
    """The moves and the outcome of each deal of seed 0, with the agent in each seat by turns."""
    matches = Match(GAME, [agent, partner]), Match(GAME, [partner, agent])
    for number in deals:
        match = matches[number % 2]
        match.deal(0, number)
        match.finish()
        yield len(match.episode.actions), match.episode.won


def compare(targets: Targets, name: str, moves: np.ndarray, old: np.ndarray, most: float) -> None:
    note(f"{name}: the release's moves", old.mean())
    change, interval, _ = estimate((moves - old) / old.mean())
    targets.at_most(f"{name}: moves, as a share of the release's", 1 + change, most)
    note("  half the width of its 95% interval", interval[1] - change if interval else 0)


def beside_itself(targets: Targets, release: str | None) -> None:
    pair = [("pragmatic", "pragmatic")]
    games = cardsbot.simulate(pair, "squares", SELF_DEALS, talk="open")
    targets.at_least("beside itself: share won", games["won"].mean(), 1)
    note("beside itself: moves", games["moves"].mean())
    if release:
        old = play(*(ReleaseBot(release, "pragmatic") for _ in range(2)), range(SELF_DEALS))
        moves = np.array([each for each, _ in old])
        compare(targets, "beside itself", games["moves"].to_numpy(), moves, 1.04)
    targets.at_most("texts a game", games["messages"].mean(), 8)
    maxims = cardsbot.measure_maxims(pair, "squares", 200, talk="open").iloc[-1]
    targets.at_most("share of messages that are repeats", maxims["repeated"], 0.05)
    targets.at_least("share that are true by geometry", maxims["true"], 0.98)


def beside_strangers(targets: Targets, release: str | None) -> None:
    def games(agent: Any) -> np.ndarray:
        rows = []
        for k, name in enumerate(HELD_OUT):
            deals = range(k * STRANGER_DEALS, (k + 1) * STRANGER_DEALS)
            rows.append(list(play(agent, make_agent(name), deals)))
        return np.array(rows, float)

    new = games(make_agent("pragmatic"))
    targets.at_least("beside held-out strangers: share won", new[..., 1].mean(), 1)
    note("beside held-out strangers: moves", new[..., 0].mean())
    if release:
        bots = [games(ReleaseBot(release, name))[..., 0] for name in ("pragmatic", "dialog")]
        best = min(bots, key=np.mean)
        compare(targets, "beside held-out strangers", new[..., 0].ravel(), best.ravel(), 0.85)
        for name, own, old in zip(HELD_OUT, new[..., 0], best, strict=True):
            note(f"  beside {name}", own.mean() / old.mean())
    pairs = [("pragmatic", name) for name, persona in HELD_OUT.items() if persona.asks_every]
    maxims = cardsbot.measure_maxims(pairs, "squares", 100, talk="open").xs("seat_0", level=-1)
    targets.at_least("share of questions answered within 2 turns", maxims["answered"].min(), 0.95)


def slowest_decision(game: Game, partner: str, deals: int) -> float:
    match, slowest = Match(game, [make_agent("pragmatic"), make_agent(partner)]), 0.0
    for number in range(deals):
        match.deal(0, number)
        while not match.episode.over:
            began = perf_counter()
            action = match.ask(0)
            slowest = max(slowest, perf_counter() - began)
            match.episode.play(action, match.ask(1))
    return slowest


def speed(targets: Targets, release: str | None) -> None:
    partners = "pragmatic", "scripted-captain"
    for board in ("standard", "2d"):
        game = cardsbot.make_game("squares", board=board, talk="open")
        slowest = max(slowest_decision(game, partner, 50) for partner in partners)
        targets.at_most(f"slowest decision on the board {board}, ms", 1000 * slowest, 50)
    for partner in partners:
        began = perf_counter()
        cardsbot.simulate([("pragmatic", partner)], "squares", 500, talk="open")
        rate = 500 / (perf_counter() - began)
        targets.at_least(f"games a second on one core, beside {partner}", rate, 100)


PARTS = {"self": beside_itself, "strangers": beside_strangers, "speed": speed}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--release", metavar="FOLDER")
    arguments, results = parser.parse_args(), Targets()
    for part in arguments.parts or PARTS:
        PARTS[part](results, arguments.release)
    results.finish()
