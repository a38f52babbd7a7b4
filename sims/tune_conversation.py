"""Tune PragmaticBot's parameters for open talk, by trying each a step up and down.

    python sims/tune_conversation.py DEALS [PARTNER | NAME | NAME=VALUE ...]

A NAME is a field of `ConversationParams`, which is tried at two thirds and three halves of its
value; by default every field that is a float. It prints the change in mean moves on the same
deals, with its 95% interval. The games are beside the `TUNING` partners, or those of them named, on
boards and a seed that the scorecard does not use.
"""

import ast
import dataclasses
import sys

import numpy as np

import cardsbot
from cardsbot.agents.conversation import ConversationAgent, ConversationParams
from cardsbot.agents.match import Match
from cardsbot.agents.scripted import AGENTS, TUNING
from cardsbot.base.intervals import estimate
from cardsbot.base.report import plus_minus
from cardsbot.game.board import parse_board

SEED = 77
BOARDS = (
    """
---------------------
-    -      -       -
-    -      -  ---  -
-           -  -    -
- ------ ----  - ----
-    -         -    -
-    -  ----        -
--- --  -  - ----- --
-       -  -     -  -
-  ---     -     -  -
-  - -  ----  -     -
-    -        -  -  -
---------------------
""",
    """
----------------
-              -
- ----- ------ -
- -     -    - -
- - --- -    - -
-   - - -- --- -
- - -          -
- - ------ --- -
- -      - -   -
- ---- - - - ---
-      -   -   -
--- -------- - -
-     -      - -
-     -  --  - -
-        --    -
- ------     - -
-      -     - -
-      -       -
----------------
""",
)
GAMES = [cardsbot.make_game("squares", board=parse_board(each), talk="open") for each in BOARDS]


def play(params: ConversationParams, deals: int, partners: list[str]) -> np.ndarray:
    """Return the moves and both players' texts of each game, as `[game, 2]`."""
    outcomes = []
    for game in GAMES:
        bot = ConversationAgent(params)
        for k, name in enumerate(partners):
            pair = [bot, AGENTS[name]()]
            matches = Match(game, pair), Match(game, pair[::-1])
            for number in range(k * deals, (k + 1) * deals):
                match = matches[number % 2]
                match.deal(SEED, number)
                match.finish()
                record = match.episode.record()
                outcomes.append((len(record.actions), len(record.texts)))
    return np.array(outcomes)


def main(deals: int, trials: list[str]) -> None:
    """Print the effect of each trial."""
    params = ConversationParams()
    floats = [name for name, value in vars(params).items() if isinstance(value, float)]
    partners = [each for each in trials if each in TUNING]
    trials, partners = [each for each in trials if each not in TUNING], partners or list(TUNING)
    base = play(params, deals, partners)
    print(f"{len(base)} games: {base[:, 0].mean():.2f} moves, {base[:, 1].mean():.2f} texts")
    for trial in trials or floats:
        name, _, given = trial.partition("=")
        now = getattr(params, name)
        for value in [ast.literal_eval(given)] if given else [now * 2 / 3, now * 3 / 2]:
            if isinstance(value, float) and now < 1 <= value and not given:
                value = (1 + now) / 2  # It may be a probability.
            change = play(dataclasses.replace(params, **{name: value}), deals, partners) - base
            moves = plus_minus(*estimate(change[:, 0])[:2], "+.2f")
            print(f"{name}={value}: {moves} moves, {change[:, 1].mean():+.2f} texts", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
