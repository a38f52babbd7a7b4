"""The one-card bots still play the games that are recorded in `data/bot_games.json`.

After a change that is meant to alter a bot's play, record them again by running this file.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from cardsbot import make_game, play

FILE = Path(__file__).parent / "data" / "bot_games.json"
GAMES = 24
PAIRS = [
    "listener,listener",
    "listener,dialog",
    "dialog,dialog",
    "pragmatic,pragmatic",
    "dialog,pragmatic",
    "listener,random",
    "dialog,random",
    "random,pragmatic",
]
CASES = [f"{task} {pair}" for task in ("regions", "squares") for pair in PAIRS]
CASES.append("regions baby,listener")


def played(case):
    """Each game's number of turns and a checksum of its actions."""
    task, pair = case.split()
    game = make_game(task)
    deals = np.random.default_rng(357).integers(game.n_places, size=(GAMES, 3))
    records = (play(game, pair.split(","), deal, seed) for seed, deal in enumerate(deals))
    actions = (np.array(record.actions, "<i8") for record in records)
    return " ".join(f"{len(each)}:{zlib.crc32(each.tobytes()):08x}" for each in actions)


@pytest.mark.parametrize("case", CASES)
def test_the_recorded_games_are_played_again(case):
    assert played(case).split() == json.loads(FILE.read_text())[case].split()


if __name__ == "__main__":
    FILE.write_text(json.dumps({case: played(case) for case in CASES}, indent=1) + "\n")
