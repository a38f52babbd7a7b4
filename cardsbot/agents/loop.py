"""The turn loop: compiled for two built-in bots, and plain for any two agents."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from cardsbot.agents.compiled import Bot, decide, start
from cardsbot.agents.names import AgentLike, make_agent, name_of
from cardsbot.agents.protocol import Agent
from cardsbot.base.errors import InputError
from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.game import Deal, Episode, Game, Observation, deals, rules
from cardsbot.game.rules import (
    CARD_HERE,
    HEARD,
    OPEN,
    PLACE,
    PLAYING,
    STATE_SIZE,
    TURN,
    Rules,
    Unheard,
)

WON, MOVES, MESSAGES = range(3)
"""The columns of a table of outcomes."""
LOG_PLACE, LOG_CARD_HERE, LOG_HEARD, LOG_ACTION = range(4)
"""`log[turn, seat]` is what a player saw, and then did. Each game's turns follow the last's."""


def make_log(turns: int) -> np.ndarray:
    return np.empty((turns, 2, 4), np.int64)


_NO_LOG = make_log(0)


class BatchPlayer(Protocol):
    def __call__(
        self, table: np.ndarray, out: np.ndarray, unheard: Unheard = ..., log: np.ndarray = ...
    ) -> None:
        """Play a table of deals. Fill a table of outcomes, and as much of a log as there is."""


class Record(NamedTuple):
    """A whole game. On turn t, the player in a seat saw `observations[t][seat]` and then acted."""

    deal: Deal
    observations: list[tuple[Observation, Observation]]
    actions: list[tuple[int, int]]
    won: bool


def play(game: Game, pair: Sequence[AgentLike], deal: Sequence[int], seed: int = 0) -> Record:
    """Play one game from a deal (the two starts, then the card), and return all that happened."""
    keys = deals.random_deals(game, deals.seed_keys(seed), 1)[0, deals.KEY :].tolist()
    return _play_plain(game, seat_pair(game, pair), deal, keys)


def seat_pair(game: Game, pair: Sequence[AgentLike]) -> tuple[Agent, Agent]:
    """Make an agent for each seat, or refuse at once."""
    if isinstance(pair, str) or not isinstance(pair, Sequence) or len(pair) != 2:
        raise InputError(f"a pair is two agents, as in ('listener', 'dialog'), not {pair!r}")
    first, second = map(make_agent, pair)
    if first is second:
        raise InputError(f"{name_of(pair[0])} gave one agent for both seats; make a new one each")
    for agent in (first, second):
        check_can_play(agent, game)
    return first, second


def check_can_play(agent: Agent, game: Game) -> None:
    """Refuse a built-in bot that cannot play a game, before any time is spent."""
    if isinstance(agent, Bot):
        agent.check(game)


def is_compiled(agent: Agent) -> bool:
    """Whether an agent is a built-in bot whose ways no subclass has changed."""
    kind = type(agent)
    return issubclass(kind, Bot) and kind.act is Bot.act and kind.reset is Bot.reset


def begin(agent: Any, game: Game, seat: int, key: int) -> None:
    """Reset an agent, with the random stream that a key stands for."""
    if is_compiled(agent):
        agent.begin(game, seat, key)
    else:
        agent.reset(game, seat, np.random.default_rng(key))


def ask(agent: Agent, episode: Episode, seat: int) -> int:
    """Show an agent its observation, and return its action if that is legal."""
    action = agent.act(episode.observe(seat))
    try:
        return episode.game.check_action(action)
    except InputError as error:
        raise InputError(
            f"{name_of(agent)} in seat {seat}, turn {episode.moves}: {error}"
        ) from None


def batch_player(game: Game, agents: Sequence[Any]) -> BatchPlayer:
    """Return the fastest loop that two agents can play in."""
    if all(map(is_compiled, agents)):
        first, second = (agent.brain(game, 1) for agent in agents)
        state = np.empty(STATE_SIZE, np.int64)
        return lambda table, out, unheard=OPEN, log=_NO_LOG: _play_compiled(
            game.rules, first, second, table, state, out, unheard, log
        )
    for agent in filter(is_compiled, agents):
        agent.begin(game, 0, 0)  # Any solving happens now, and not in the first game.

    def play_plain(
        table: np.ndarray, out: np.ndarray, unheard: Unheard = OPEN, log: np.ndarray = _NO_LOG
    ) -> None:
        for row, deal in enumerate(table.tolist()):
            record = _play_plain(game, agents, deal[: deals.KEY], deal[deals.KEY :], unheard)
            messages = sum(action > game.n_moves for turn in record.actions for action in turn)
            out[row] = record.won, len(record.actions), messages
            for entry, seen, actions in zip(log, record.observations, record.actions, strict=False):
                entry[:, :LOG_ACTION] = [(s["place"], s["card_here"], s["heard"]) for s in seen]
                entry[:, LOG_ACTION] = actions
            log = log[len(record.actions) :]

    return play_plain


def _play_plain(
    game: Game,
    agents: Sequence[Agent],
    deal: Sequence[int],
    keys: Sequence[int],
    unheard: Unheard = OPEN,
) -> Record:
    episode, observations, actions = Episode(game, deal, unheard), [], []
    for seat, agent in enumerate(agents):
        begin(agent, game, seat, keys[seat])
    while not episode.over:
        observations.append((episode.observe(0), episode.observe(1)))
        actions.append((ask(agents[0], episode, 0), ask(agents[1], episode, 1)))
        episode.step(*actions[-1])
    return Record(episode.deal, observations, actions, episode.won)


@helper
def _act(brain: Any, state: np.ndarray, seat: int) -> int:
    place, card_here, heard = state[PLACE + seat], state[CARD_HERE + seat], state[HEARD + seat]
    return decide(brain, 0, place, card_here, heard, state[TURN])


@kernel
def _play_compiled(
    game: Rules,
    first: Any,
    second: Any,
    table: np.ndarray,
    state: np.ndarray,
    out: np.ndarray,
    unheard: Unheard,
    log: np.ndarray,
) -> None:
    logged = 0
    for row, deal in enumerate(table):
        rules.begin(game, state, deal[deals.START_0], deal[deals.START_1], deal[deals.CARD])
        start(first, 0, as_int(0), deal[deals.KEY])
        start(second, 0, as_int(1), deal[deals.KEY + 1])
        status, messages = PLAYING, 0
        while status == PLAYING:
            # As plain integers, the two seats share one compiled `_act`.
            actions = _act(first, state, as_int(0)), _act(second, state, as_int(1))
            if logged < len(log):
                for seat, action in enumerate(actions):
                    entry = log[logged, seat]
                    entry[LOG_PLACE], entry[LOG_HEARD] = state[PLACE + seat], state[HEARD + seat]
                    entry[LOG_CARD_HERE], entry[LOG_ACTION] = state[CARD_HERE + seat], action
                logged += 1
            status = rules.step(game, state, *actions)
            messages += (state[HEARD] > 0) + (state[HEARD + 1] > 0)
            if unheard != OPEN:
                rules.muffle(state, unheard)
        out[row, WON], out[row, MOVES] = status == rules.WON, state[TURN]
        out[row, MESSAGES] = messages
