"""Playing a table of deals: in compiled code for two built-in bots, and else in a `Match`."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from cardsbot.agents.compiled import decide, is_compiled, start
from cardsbot.agents.match import Match, illegal_action
from cardsbot.base.errors import AgentError
from cardsbot.base.jit import as_int, kernel
from cardsbot.game import Game, rules
from cardsbot.game.rules import DEALER, KEY, OPEN, OUTCOME_SIZE, PLAYING, STATUS, Unheard

LOG_PLACE, LOG_CARD_HERE, LOG_HEARD, LOG_ACTION = rules.PLACE, 1, rules.HEARD, 3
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
TypedText = tuple[int, int, int, str]
"""A game's row in a table of deals, the turn, the seat, and what it typed."""


class BatchPlayer(Protocol):
    def __call__(
        self,
        table: np.ndarray,
        out: np.ndarray,
        unheard: Unheard = ...,
        log: np.ndarray = ...,
        texts: list[TypedText] | None = ...,
    ) -> None:
        """Play a table of deals. Fill a table of outcomes, and as much of a log as there is.

        What agents type is added to `texts`, if that is given.

        Raises:
            AgentError: The games before its `row` are then complete.
        """


def batch_player(game: Game, agents: Sequence[Any]) -> BatchPlayer:
    """Return the fastest loop that two agents can play in."""
    if game.compiled and all(is_compiled(agent, game.public) for agent in agents):
        return _CompiledPlayer(game, agents)
    return _PlainPlayer(game, agents)


class _CompiledPlayer:
    def __init__(self, game: Game, agents: Sequence[Any]) -> None:
        self._game, self._agents = game, agents
        self._agent_states = [agent.brain(game.public, 1) for agent in agents]
        self._state = np.empty((3, game.state_width), np.int64)

    def __call__(
        self,
        table: np.ndarray,
        out: np.ndarray,
        unheard: Unheard = OPEN,
        log: np.ndarray = NO_LOG,
        texts: list[TypedText] | None = None,
    ) -> None:
        game, (first, second), fault = self._game, self._agent_states, np.zeros(2, np.int64)
        row = _play_compiled(
            game.rules, first, second, table, self._state, out, unheard, log, fault
        )
        if row < len(table):
            (seat, action), turn = fault.tolist(), self._state.item(DEALER, rules.TURNS)
            error = illegal_action(self._agents[seat], game, seat, turn, action)
            error.row = row
            raise error


class _PlainPlayer:
    def __init__(self, game: Game, agents: Sequence[Any]) -> None:
        for agent in agents:
            if is_compiled(agent, game.public):  # It is solved now, and not in the first game.
                agent.begin(game.public, 0, 0)
        self._match = Match(game, agents)

    def __call__(
        self,
        table: np.ndarray,
        out: np.ndarray,
        unheard: Unheard = OPEN,
        log: np.ndarray = NO_LOG,
        texts: list[TypedText] | None = None,
    ) -> None:
        match, episode, logged = self._match, self._match.episode, 0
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
            if texts is not None:
                texts += [(row, *when, text) for when, text in episode.texts.items()]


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
    fault: np.ndarray,
) -> int:
    """Return the games finished. After an illegal action, `fault` has its seat and its number."""
    # As plain integers, the two seats share one compiled `start` and `decide`.
    logged, zero, one = 0, as_int(0), as_int(1)
    for row, deal in enumerate(table):
        rules.begin(game, state, deal)
        start(first, zero, zero, deal[KEY])
        start(second, zero, one, deal[KEY + 1])
        while state[DEALER, STATUS] == PLAYING:
            actions = as_int(decide(first, zero, state[0])), as_int(decide(second, zero, state[1]))
            for seat, action in enumerate(actions):
                if not 0 <= action <= game.terms.last_move + game.terms.n_messages:
                    fault[0], fault[1] = seat, action
                    return row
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
    return len(table)
