"""One game at a time between any two agents, or between one and the caller."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from cardsbot.agents.compiled import Bot, is_compiled
from cardsbot.agents.llm.calls import CallError
from cardsbot.agents.names import AgentLike, make_agent, name_of
from cardsbot.agents.protocol import Agent
from cardsbot.base.display import to_html
from cardsbot.base.errors import AgentError, InputError, users_error
from cardsbot.game import Action, Episode, Game, Insight, Observation, Record, deals
from cardsbot.game.insight import check_insight
from cardsbot.game.rules import KEY, OPEN, Unheard

_FAILURES = (Exception, SystemExit)
"""An agent that calls `sys.exit` must not end the run as if all were well."""


class Match:
    """Two seats at a game. The caller plays a seat whose agent is None.

    A match can be copied or pickled at any turn, with the agents' states.

    Args:
        game: What is played.
        agents: An agent, or None, for each seat.

    Attributes:
        episode: The game in progress.
    """

    def __init__(self, game: Game, agents: Sequence[Agent | None]) -> None:
        self.game, self.agents, self.episode = game, list(agents), Episode(game)
        self._askers: list[Callable[[], Action] | None] = [None, None]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_askers": [None, None]}

    def _repr_html_(self) -> str:
        return to_html("match", self)

    def seat(self, seat: int, agent: Agent) -> None:
        """Put another agent in a seat, for the next game."""
        if agent is not self.agents[seat]:
            self.agents[seat], self._askers[seat] = agent, None

    def deal(self, seed: int = 0, number: int = 0, deal: Sequence[int] | None = None) -> None:
        """Begin game `number` of a seed, as `simulate` plays it, or with another deal."""
        row = deals.random_deals(self.game, deals.seed_keys(seed), 1, number)[0]
        if deal is not None:
            row[:KEY] = self.game.check_deal(deal)
        self.begin(row)

    def begin(self, row: np.ndarray, unheard: Unheard = OPEN) -> None:
        """Begin the game of a row of a table of deals."""
        self.episode.begin(row, unheard)
        for seat, agent in enumerate(self.agents):
            if agent is not None:
                begin(agent, self.game, seat, row.item(KEY + seat))

    def ask(self, seat: int) -> Action:
        """Show the agent in a seat its observation, once a turn, and return its checked action."""
        asker = self._askers[seat]
        if asker is None:
            agent: Any = self.agents[seat]
            if is_compiled(agent, self.game.public):
                asker = partial(
                    _checked, agent, self.episode, seat, agent.asker(self.episode.state[seat])
                )
            else:
                asker = partial(_ask_in, agent, self.episode, seat)
            self._askers[seat] = asker
        return asker()

    def step(self, action_0: object = None, action_1: object = None) -> float:
        """Play a turn, given the caller's actions. Return the reward that the players share."""
        if self.episode.over:
            raise RuntimeError("the game is over; start another")
        # The caller's actions are checked first, so that a bad one changes nothing.
        first = self.game.check_action_or_text(action_0) if self.agents[0] is None else None
        second = self.game.check_action_or_text(action_1) if self.agents[1] is None else None
        return self.episode.play(
            self.ask(0) if first is None else first, self.ask(1) if second is None else second
        )

    def finish(self) -> None:
        """Let the two agents play to the end."""
        episode, ask = self.episode, self.ask
        while not episode.over:
            episode.play(ask(0), ask(1))


def begin(agent: Any, game: Game, seat: int, key: int) -> None:
    """Reset an agent, with the random stream that a key stands for."""
    if is_compiled(agent, game.public):
        agent.begin(game.public, seat, key)
        return
    try:
        agent.reset(game.public, seat, np.random.default_rng(key))
    except _FAILURES as error:
        raise users_error(f"{name_of(agent)} in seat {seat}, reset", error) from error


def ask(agent: Agent, game: Game, seat: int, observation: Observation) -> Action:
    """Show an agent an observation, and return its action.

    Raises:
        AgentError: If it raises, or its action is illegal.
    """
    turn = observation["turn"]
    try:
        action: Any = agent.act(observation)
    except CallError as error:  # It is not the agent's fault, and its traceback would say nothing.
        raise type(error)(f"seat {seat}, turn {turn}: {error}") from None
    except _FAILURES as error:
        raise users_error(f"{name_of(agent)} in seat {seat}, turn {turn}", error) from error
    try:
        return game.check_action_or_text(action)
    except InputError as error:
        raise AgentError(f"{name_of(agent)} in seat {seat}, turn {turn}: {error}") from None


def illegal_action(agent: Any, game: Game, seat: int, turn: int, action: int) -> AgentError:
    """The error for a compiled bot's action that is out of range."""
    return AgentError(
        f"{name_of(agent)} in seat {seat}, turn {turn}: "
        f"an action must be a whole number from 0 to {game.n_actions - 1:,}, not {action}"
    )


def _ask_in(agent: Agent, episode: Episode, seat: int) -> Action:
    return ask(agent, episode.game, seat, episode.observe(seat))


def _checked(agent: Agent, episode: Episode, seat: int, decide: Callable[[], int]) -> int:
    if 0 <= (action := decide()) < episode.game.n_actions:
        return action
    raise illegal_action(agent, episode.game, seat, len(episode.actions), action)


def insight_of(agent: Any, game: Game, seat: int, turn: int) -> Insight:
    """What an agent shows of its mind, if anything, checked and copied."""
    when = f"seat {seat}, turn {turn}, insight()"
    try:
        insight = agent.insight() if hasattr(agent, "insight") else None
    except _FAILURES as error:
        raise users_error(f"{name_of(agent)} in {when}", error) from error
    try:
        return check_insight(insight, game)
    except InputError as error:
        raise AgentError(f"{name_of(agent)} in {when}: {error}") from None


def seat_agent(game: Game, agent: AgentLike) -> Agent:
    """Make an agent. Refuse a built-in bot that cannot play the game, before any time is spent."""
    made = make_agent(agent)
    if isinstance(made, Bot):
        made.check(game.public)
    return made


def seat_pair(game: Game, pair: Sequence[AgentLike]) -> tuple[Agent, Agent]:
    """Make an agent for each seat, or refuse at once."""
    if isinstance(pair, str) or not isinstance(pair, Sequence) or len(pair) != 2:
        raise InputError(f"a pair is two agents, as in ('listener', 'dialog'), not {pair!r}")
    first, second = (seat_agent(game, agent) for agent in pair)
    if first is second:
        raise InputError(f"{name_of(pair[0])} gave one agent for both seats; make a new one each")
    return first, second


def play(game: Game, pair: Sequence[AgentLike], deal: Sequence[int], seed: int = 0) -> Record:
    """Play one game, and return all that happened.

    Args:
        game: From `make_game`.
        pair: An agent for each seat, as `make_agent` takes them.
        deal: The two starts, then the card's place.
        seed: The random seed of the agents and of the channel's noise.

    Raises:
        AgentError: If an agent raises, or its action is illegal.
    """
    match = Match(game, seat_pair(game, pair))
    match.deal(seed, deal=deal)
    match.finish()
    return match.episode.record()
