"""The games of a vector environment: in compiled code where that can be, and else in Python.

Each *slot* plays its own seed's episodes. An argument `at` lists the slots to work on.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cardsbot.agents import Agent
from cardsbot.agents.beliefs import filter_tables, update_filter
from cardsbot.agents.compiled import Bot, decide, is_compiled, start
from cardsbot.agents.match import ask, begin, illegal_action, seat_agent
from cardsbot.base.errors import InputError
from cardsbot.base.jit import kernel
from cardsbot.envs.partners import Partners, Pool
from cardsbot.envs.runner import EpisodeRunner, keys_of, pin
from cardsbot.envs.spaces import ObservationFormat
from cardsbot.game import Episode, Game, deals, rules
from cardsbot.game.rules import KEY, TURN

Seeds = Sequence[int | None]


def make_batch(
    game: Game,
    slots: int,
    seats: tuple[int, ...],
    partner: Partners | None,
    form: ObservationFormat,
    shown: int,
) -> "CompiledBatch | PythonBatch":
    """Return the fastest batch that can play a game. Compiled code carries no text.

    Args:
        game: What is played.
        slots: How many games at once.
        seats: The learners' seats.
        partner: Who has the other seat, if there is one.
        form: What the learners' observations hold.
        shown: How many of the first slots are to be drawn.
    """
    pool = Pool(game, partner) if len(seats) == 1 else None
    reads = pool and not all(is_compiled(agent, game.public) for agent in pool.agents)
    if game.compiled and not (game.talk == "open" and (form.text or reads)):
        return CompiledBatch(game, slots, seats, pool, form.belief, shown)
    return PythonBatch([EpisodeRunner(game, seats, partner, form) for _ in range(slots)], shown)


class PythonBatch:
    """An `EpisodeRunner` for each slot. Its methods are those of `CompiledBatch`."""

    takes_text = True

    def __init__(self, runners: list[EpisodeRunner], shown: int) -> None:
        self.game, self._seats, self._runners = runners[0].game, runners[0].seats, runners
        self.shown = [each.episode for each in runners[:shown]]

    @property
    def states(self) -> np.ndarray:
        return np.array([each.episode.state for each in self._runners])

    @property
    def partners(self) -> list[str]:
        return [each.partner for each in self._runners] if len(self._seats) == 1 else []

    def deal(self, at: np.ndarray, seeds: Seeds = (), options: Any = None) -> None:
        for slot in at.tolist():
            self._runners[slot].reset(seeds[slot] if len(seeds) else None, options)

    def step(self, actions: np.ndarray, at: np.ndarray) -> np.ndarray:
        rewards = np.zeros(len(self._runners))
        for slot in at.tolist():
            rewards[slot] = self._runners[slot].step(actions[slot, 0], actions[slot, -1])
        return rewards

    def observe(self, seat: int) -> dict[str, Any]:
        seen = [each.observe(seat) for each in self._runners]
        columns = {name: [each[name] for each in seen] for name in seen[0]}
        return {k: tuple(each) if k == "text" else np.array(each) for k, each in columns.items()}

    def masks(self) -> np.ndarray:
        return np.array([[s.episode.action_mask(k) for k in self._seats] for s in self._runners])


class CompiledBatch:
    """Games held in arrays, and stepped by kernels.

    Attributes:
        states: `[slot]` is its game's state.
        shown: The episodes of the slots that are drawn. Drawing needs a game's history, so these
            are followed in Python too.
    """

    takes_text = False

    def __init__(
        self,
        game: Game,
        slots: int,
        seats: tuple[int, ...],
        pool: Pool | None,
        belief: bool,
        shown: int,
    ) -> None:
        self.game, self._seats, self._pool = game, seats, pool
        self.states = np.zeros((slots, 3, game.state_width), np.int64)
        self.shown = [Episode(game) for _ in range(shown)]
        # By slot: its seed's keys, whether it has any yet, and the number of its next game.
        self._keys, self._seeded = np.zeros((slots, 4), np.int64), np.zeros(slots, bool)
        self._numbers = np.zeros(slots, np.int64)
        self._rows, self._drawn = deals.make_table(game, slots), np.zeros(slots, np.int64)
        self._actions = np.zeros((slots, 2), np.int64)
        self._filter = filter_tables(game) if belief else None
        self._beliefs = {seat: np.zeros((slots, game.n_places)) for seat in seats if belief}
        self._partners = _seated(game, 1 - seats[0], pool, slots) if pool else []

    def __getstate__(self) -> dict[str, Any]:
        """A copy draws fresh seeds after the games in progress, as an `EpisodeRunner` does."""
        return {**vars(self), "_seeded": np.zeros_like(self._seeded)}

    @property
    def partners(self) -> list[str]:
        """The name of each slot's partner."""
        return [self._pool.names[k] for k in self._drawn] if self._pool else []

    def deal(self, at: np.ndarray, seeds: Seeds = (), options: Any = None) -> None:
        """Begin the next game in some slots, or the first of the seed that a slot is given."""
        for slot in (at if len(seeds) else at[~self._seeded[at]]).tolist():
            seed = seeds[slot] if len(seeds) else None
            if seed is not None or not self._seeded[slot]:
                self._keys[slot], self._numbers[slot], self._seeded[slot] = keys_of(seed), 0, True
        _draw_rows(self.game.rules, self._keys, self._numbers, self._rows, at)
        for slot in at.tolist() if options else ():
            pin(self.game, self._rows[slot], options)
        self._numbers[at] += 1
        _begin_games(self.game.rules, self.states, self._rows, at)
        if len(self._partners) > 1 and self._pool:
            self._drawn[at] = self._pool.draw(self._rows[at])
        for partner, slots in self._by_partner(at):
            partner.begin(self._rows, slots)
        self._follow(at)
        for slot in at[at < len(self.shown)] if self.shown else ():
            self.shown[slot].begin(self._rows[slot])

    def step(self, actions: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Play a turn in some slots, given `[slot, learner]` actions. Return all the rewards."""
        self._actions[:, self._seats[0] : self._seats[-1] + 1] = actions
        for partner, slots in self._by_partner(at):
            partner.act(self.states, self._actions, slots)
        rewards = np.zeros(len(self.states))
        _step_games(self.game.rules, self.states, self._actions, rewards, at)
        self._follow(at)
        for slot in at[at < len(self.shown)] if self.shown else ():
            self.shown[slot].play(*self._actions[slot].tolist())
        return rewards

    def observe(self, seat: int) -> dict[str, Any]:
        """Return each field of a seat's observations, by slot."""
        seen = self.game.layout.read_many(self.states[:, seat])
        if self._beliefs:
            seen["belief"] = self._beliefs[seat].astype(np.float32)
        return seen

    def masks(self) -> np.ndarray:
        """`[slot, learner, action]` is whether the action has an effect."""
        masks = np.empty((len(self.states), len(self._seats), self.game.n_actions), np.int8)
        _allow_games(self.game.rules, self.states, self._seats[0], masks)
        return masks

    def _by_partner(self, at: np.ndarray) -> list[tuple[Any, np.ndarray]]:
        if len(self._partners) == 1:
            return [(self._partners[0], at)]
        return [(each, at[self._drawn[at] == k]) for k, each in enumerate(self._partners)]

    def _follow(self, at: np.ndarray) -> None:
        for seat, beliefs in self._beliefs.items():
            _follow_games(self._filter, beliefs, self.states, seat, self._actions, at)


class _Bots:
    """A compiled bot in one seat of every slot."""

    def __init__(self, game: Game, seat: int, bot: Bot, slots: int) -> None:
        self._game, self._seat, self._bot = game, seat, bot
        self._state = bot.brain(game.public, slots)

    def begin(self, rows: np.ndarray, at: np.ndarray) -> None:
        _start_bots(self._state, self._seat, rows, at)

    def act(self, states: np.ndarray, actions: np.ndarray, at: np.ndarray) -> None:
        game, seat = self._game, self._seat
        if (slot := _ask_bots(self._state, seat, states, actions, at, game.n_actions)) >= 0:
            turn, action = states[slot, seat, TURN], actions[slot, seat]
            raise illegal_action(self._bot, game, seat, turn, action)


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
        _Bots(game, seat, agent, slots)
        if isinstance(agent, Bot) and is_compiled(agent, game.public)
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
def _allow_games(game: Any, states: np.ndarray, first_seat: int, masks: np.ndarray) -> None:
    for slot in range(len(states)):
        for learner in range(masks.shape[1]):
            rules.allow(game, states[slot, first_seat + learner], masks[slot, learner])


@kernel
def _follow_games(
    tables: Any,
    beliefs: np.ndarray,
    states: np.ndarray,
    seat: int,
    actions: np.ndarray,
    at: np.ndarray,
) -> None:
    for slot in at:
        update_filter(tables, beliefs[slot], states[slot, seat], actions[slot, seat])


@kernel
def _start_bots(bot: Any, seat: int, rows: np.ndarray, at: np.ndarray) -> None:
    for slot in at:
        start(bot, slot, seat, rows[slot, KEY + seat])


@kernel
def _ask_bots(
    bot: Any, seat: int, states: np.ndarray, actions: np.ndarray, at: np.ndarray, n_actions: int
) -> int:
    """Return the first slot with an illegal action, or -1."""
    for slot in at:
        actions[slot, seat] = decide(bot, slot, states[slot, seat])
        if not 0 <= actions[slot, seat] < n_actions:
            return slot
    return -1
