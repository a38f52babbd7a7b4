"""Playing a table of deals: in compiled code for two built-in bots, and else in a `Match`."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from cardsbot.agents.compiled import decide, is_compiled, start
from cardsbot.agents.match import Match
from cardsbot.base.errors import AgentError
from cardsbot.base.jit import as_int, kernel
from cardsbot.game import Game, rules
from cardsbot.game.rules import DEALER, KEY, OPEN, OUTCOME_SIZE, PLAYING, STATUS, Unheard
from cardsbot.tasks.ace import rules as ace_rules

LOG_PLACE, LOG_CARD_HERE, LOG_HEARD, LOG_ACTION = rules.PLACE, ace_rules.CARD_HERE, rules.HEARD, 3
"""`log[turn, seat]` is how a player's observation began, and then what it did. Each game's turns
follow the last's."""


def make_log(turns: int) -> np.ndarray:
    return np.empty((turns, 2, LOG_ACTION + 1), np.int64)


def log_lines(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The game and the turn of each line of a log, given the turns that each game took."""
    games = np.repeat(np.arange(len(lengths)), lengths)
    return games, np.arange(len(games)) - (lengths.cumsum() - lengths)[games]


def make_outcomes(games: int) -> np.ndarray:
    """Room for a table of outcomes, whose columns are in `cardsbot.game.rules`."""
    return np.empty((games, OUTCOME_SIZE), np.int64)


NO_LOG = make_log(0)


class BatchPlayer(Protocol):
    def __call__(
        self, table: np.ndarray, out: np.ndarray, unheard: Unheard = ..., log: np.ndarray = ...
    ) -> None:
        """Play a table of deals. Fill a table of outcomes, and as much of a log as there is.

        After an `AgentError`, the games before its `row` are complete.
        """


def batch_player(game: Game, agents: Sequence[Any]) -> BatchPlayer:
    """Return the fastest loop that two agents can play in."""
    if all(map(is_compiled, agents)):
        first, second = (agent.brain(game.public, 1) for agent in agents)
        state = np.empty((3, game.state_width), np.int64)
        return lambda table, out, unheard=OPEN, log=NO_LOG: _play_compiled(
            game.rules, first, second, table, state, out, unheard, log
        )
    for agent in filter(is_compiled, agents):
        agent.begin(game.public, 0, 0)  # Any solving happens now, and not in the first game.
    match = Match(game, agents)

    def play_plain(
        table: np.ndarray, out: np.ndarray, unheard: Unheard = OPEN, log: np.ndarray = NO_LOG
    ) -> None:
        episode, logged = match.episode, 0
        for row, deal in enumerate(table):
            try:
                match.begin(deal, unheard)
                while not episode.over and logged < len(log):
                    log[logged, :, :LOG_ACTION] = episode.state[:2, :LOG_ACTION]
                    match.step()
                    log[logged, :, LOG_ACTION], logged = episode.actions[-1], logged + 1
                match.finish()
            except AgentError as error:
                error.row = row
                raise
            out[row] = episode.state[DEALER, :OUTCOME_SIZE]

    return play_plain


@kernel
def _play_compiled(
    game: Any,
    first: Any,
    second: Any,
    table: np.ndarray,
    state: np.ndarray,
    out: np.ndarray,
    unheard: Unheard,
    log: np.ndarray,
) -> None:
    # As plain integers, the two seats share one compiled `start` and `decide`.
    logged, zero, one = 0, as_int(0), as_int(1)
    for row, deal in enumerate(table):
        rules.begin(game, state, deal)
        start(first, zero, zero, deal[KEY])
        start(second, zero, one, deal[KEY + 1])
        while state[DEALER, STATUS] == PLAYING:
            actions = decide(first, zero, state[0]), decide(second, zero, state[1])
            if logged < len(log):
                for seat, action in enumerate(actions):
                    for field in range(LOG_ACTION):
                        log[logged, seat, field] = state[seat, field]
                    log[logged, seat, LOG_ACTION] = action
                logged += 1
            rules.step(game, state, *actions)
            if unheard != OPEN:
                rules.muffle(state, unheard)
        for column in range(OUTCOME_SIZE):
            out[row, column] = state[DEALER, column]
