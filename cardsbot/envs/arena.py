"""Many games at once, in compiled code. Each kernel works on the games that `at` numbers."""

from typing import Any

import numpy as np

from cardsbot.agents import Agent
from cardsbot.agents.compiled import Bot, decide, is_compiled, start
from cardsbot.agents.literal import Reader, make_reader, take_in
from cardsbot.agents.match import ask, begin, seat_agent
from cardsbot.base.errors import InputError
from cardsbot.base.jit import kernel
from cardsbot.envs.partners import Partners, Pool
from cardsbot.envs.resets import pin
from cardsbot.game import Game, deals, rules
from cardsbot.game.rules import KEY


class Arena:
    """So many slots, each with its own seed's games, and learners in one seat or in both.

    Attributes:
        keys, numbers: By slot, its seed's keys and the number of its next game.
        states, rows: By slot, its game's state and its row of a table of deals.
        drawn: By slot, the number of its partner in the pool.
    """

    def __init__(
        self, game: Game, slots: int, seats: tuple[int, ...], partner: Partners, belief: bool
    ) -> None:
        self.game, self.seats = game, seats
        self.keys, self.numbers = np.zeros((slots, 4), np.int64), np.zeros(slots, np.int64)
        self.states = np.zeros((slots, 3, game.state_width), np.int64)
        self.rows, self.drawn = deals.make_table(game, slots), np.zeros(slots, np.int64)
        self.actions = np.zeros((slots, 2), np.int64)
        self._reader = make_reader(game) if belief else None
        self._beliefs = np.zeros((len(seats), slots, game.n_places * belief))
        self.pool = Pool(game, partner) if len(seats) == 1 else None
        self._partners = _seated(game, 1 - seats[0], self.pool, slots) if self.pool else []

    def deal(self, at: np.ndarray, options: dict[str, Any] | None = None) -> None:
        """Begin the next game in some slots."""
        _draw_rows(self.game.rules, self.keys, self.numbers, self.rows, at)
        for slot in at.tolist() if options else ():
            pin(self.game, self.rows[slot], options or {})
        self.numbers[at] += 1
        _begin_games(self.game.rules, self.states, self.rows, at)
        if len(self._partners) > 1 and self.pool:
            self.drawn[at] = self.pool.draw(self.rows[at])
        for partner, slots in self._by_partner(at):
            partner.begin(self.rows, slots)
        self._follow(at)

    def step(self, at: np.ndarray) -> np.ndarray:
        """Play a turn in some slots, with the learners' `actions`. Return every slot's reward."""
        for partner, slots in self._by_partner(at):
            partner.act(self.states, self.actions, slots)
        rewards = np.zeros(len(self.states))
        _step_games(self.game.rules, self.states, self.actions, rewards, at)
        self._follow(at)
        return rewards

    def observe(self, learner: int, at: Any = slice(None)) -> dict[str, np.ndarray]:
        seen = self.game.layout.read_many(self.states[at, self.seats[learner]])
        if self._reader:
            seen["belief"] = self._beliefs[learner, at].astype(np.float32)
        return seen

    def masks(self, at: np.ndarray) -> np.ndarray:
        """`[slot, learner, action]`, and 0 in the other slots."""
        masks = np.zeros((len(self.states), len(self.seats), self.game.n_actions), np.int8)
        _allow_games(self.game.rules, self.states, self.seats[0], masks, at)
        return masks

    def _by_partner(self, at: np.ndarray) -> list[tuple[Any, np.ndarray]]:
        if len(self._partners) == 1:
            return [(self._partners[0], at)]
        return [(each, at[self.drawn[at] == k]) for k, each in enumerate(self._partners)]

    def _follow(self, at: np.ndarray) -> None:
        for seat, beliefs in zip(self.seats, self._beliefs, strict=True):
            if self._reader:
                _follow_games(self._reader, beliefs, self.states, seat, self.actions, at)


class _Bots:
    """A built-in bot in one seat of every slot."""

    def __init__(self, seat: int, brain: Any) -> None:
        self._seat, self._brain = seat, brain

    def begin(self, rows: np.ndarray, at: np.ndarray) -> None:
        _start_bots(self._brain, self._seat, rows, at)

    def act(self, states: np.ndarray, actions: np.ndarray, at: np.ndarray) -> None:
        _ask_bots(self._brain, self._seat, states, actions, at)


class _Agents:
    """Any other agent, with an instance for each slot."""

    def __init__(self, game: Game, seat: int, agents: list[Agent]) -> None:
        if len(set(map(id, agents))) < len(agents):
            raise InputError("the partner's factory gave one agent twice; make a new one each time")
        self._game, self._seat, self._agents = game, seat, agents

    def begin(self, rows: np.ndarray, at: np.ndarray) -> None:
        for slot in at.tolist():
            begin(self._agents[slot], self._game, self._seat, rows.item(slot, KEY + self._seat))

    def act(self, states: np.ndarray, actions: np.ndarray, at: np.ndarray) -> None:
        game, seat, seen = self._game, self._seat, states[:, self._seat]
        actions[at, seat] = [
            ask(self._agents[i], game, seat, game.layout.read(seen[i])) for i in at.tolist()
        ]


def _seated(game: Game, seat: int, pool: Pool, slots: int) -> list[_Bots | _Agents]:
    return [
        _Bots(seat, agent.brain(game.public, slots))
        if isinstance(agent, Bot) and is_compiled(agent)
        else _Agents(game, seat, [seat_agent(game, source) for _ in range(slots)])
        for source, agent in zip(pool.sources, pool.agents, strict=True)
    ]


@kernel
def _draw_rows(
    game: Any, keys: np.ndarray, numbers: np.ndarray, rows: np.ndarray, at: np.ndarray
) -> None:
    for slot in at:
        deals.draw_row(game, keys[slot], numbers[slot], rows[slot])


@kernel
def _begin_games(game: Any, states: np.ndarray, rows: np.ndarray, at: np.ndarray) -> None:
    for slot in at:
        rules.begin(game, states[slot], rows[slot])


@kernel
def _step_games(
    game: Any, states: np.ndarray, actions: np.ndarray, rewards: np.ndarray, at: np.ndarray
) -> None:
    for slot in at:
        rewards[slot] = rules.step(game, states[slot], actions[slot, 0], actions[slot, 1])


@kernel
def _allow_games(
    game: Any, states: np.ndarray, first_seat: int, masks: np.ndarray, at: np.ndarray
) -> None:
    for slot in at:
        for learner in range(masks.shape[1]):
            rules.allow(game, states[slot, first_seat + learner], masks[slot, learner])


@kernel
def _follow_games(
    reader: Reader,
    beliefs: np.ndarray,
    states: np.ndarray,
    seat: int,
    actions: np.ndarray,
    at: np.ndarray,
) -> None:
    for slot in at:
        take_in(reader, beliefs[slot], states[slot, seat], actions[slot, seat])


@kernel
def _start_bots(brain: Any, seat: int, rows: np.ndarray, at: np.ndarray) -> None:
    for slot in at:
        start(brain, slot, seat, rows[slot, KEY + seat])


@kernel
def _ask_bots(
    brain: Any, seat: int, states: np.ndarray, actions: np.ndarray, at: np.ndarray
) -> None:
    for slot in at:
        actions[slot, seat] = decide(brain, slot, states[slot, seat])
