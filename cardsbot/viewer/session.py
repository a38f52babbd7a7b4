"""One game, played a turn at a time and told as a story."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from cardsbot.agents import Agent, Match, RandomBot
from cardsbot.agents.match import insight_of
from cardsbot.game import Action, Game, Insight, Record
from cardsbot.game.record import Texts
from cardsbot.render.scene import OPTIONS, Heat, Mind, Option
from cardsbot.render.story import Story, printable


class Show(Protocol):
    """A story that can be carried on until it is over."""

    story: Story

    def advance(self) -> None:
        """Add at least one snapshot. This may take long."""


Shows = Callable[[int], Show | None]
"""Gives a game by its number, or None if there is no such game."""


def _has_insight(agent: object) -> bool:
    return hasattr(agent, "insight") and type(agent) is not RandomBot


def note_text(texts: Texts, turn: int, seat: int, text: str) -> None:
    """Add what a person entered to a record's texts, a line for each text of a turn."""
    lines = texts[turn, seat].split("\n") if (turn, seat) in texts else []
    if lines[-1:] != [text]:
        texts[turn, seat] = "\n".join([*lines, text])


class Session:
    """Game `number` of a seed, as `simulate` plays it. A seat without an agent is a person's.

    The agents decide as soon as a turn begins, so that a snapshot shows what they make of it.
    """

    match: Match

    def __init__(
        self,
        game: Game,
        agents: Sequence[Agent | None],
        names: tuple[str, str],
        seed: int = 0,
        number: int = 0,
        deal: Sequence[int] | None = None,
    ) -> None:
        self.game, self.number, self._seed, self._deal = game, number, seed, deal
        self._agents = agents
        setting = f"game {number} of seed {seed}" if deal is None else "a chosen deal"
        self.narrator = game.definition.load("narrator")(game, f"{game.task} · {setting}", names)
        self.story: Story = self.narrator.story
        self.story.thinking = any(map(_has_insight, agents))
        self.typed: Texts = {}
        """What the person has entered that did not reach the partner as typed."""
        self._decided: dict[int, Action] = {}

    def note(self, seat: int, text: str) -> None:
        """Keep what a person entered on this turn."""
        note_text(self.typed, max(self.story.turns, 0), seat, text)

    def advance(self, action: Action = 0, typed: str | None = None) -> None:
        """Deal, or play a turn. A person gives an action, and in fixed talk their words for it."""
        if self.story.snapshots:
            turn, actions = self.story.turns, self._actions(action)
            episode = self.match.episode
            if typed:
                self.note(self.match.agents.index(None), typed)
            episode.play(*actions)
            words = [self._words(turn, seat, typed) for seat in range(2)]
            self.narrator.tell(episode.state, episode.actions[-1], words)
        else:
            self.match = Match(self.game, self._agents)
            self._begin()
            self.narrator.tell(self.match.episode.state)
        for seat, agent in enumerate(self.match.agents):
            if agent is not None and not self.story.over:
                self._think(seat, agent)

    def record(self) -> Record:
        """The game so far, with all that was typed."""
        record = self.match.episode.record()
        record.texts |= self.typed
        return record

    def _begin(self) -> None:
        self.match.deal(self._seed, self.number, self._deal)

    def _actions(self, given: Action) -> Sequence[Action]:
        return [self._decided.get(seat, given) for seat in range(2)]

    def _words(self, turn: int, seat: int, typed: str | None) -> str | None:
        own = (typed or None) if self._agents[seat] is None else None
        return self.match.episode.texts.get((turn, seat), own)

    def _think(self, seat: int, agent: Any) -> None:
        turn = self.story.turns
        action = self._decided[seat] = self.match.ask(seat)
        if _has_insight(agent):
            insight = insight_of(agent, self.game, seat, turn)
            self.story.minds[turn, seat] = _mind(insight, self.game, seat, action)


class Replay(Session):
    """A stored game. An agent given for a seat follows it, and shows its beliefs for as long as it
    would have acted as the record says."""

    def __init__(
        self, record: Record, agents: Sequence[Agent | None], names: tuple[str, str], subtitle: str
    ) -> None:
        super().__init__(record.game, agents, names)
        self._record, self.story.subtitle = record, subtitle

    def advance(self, action: Action = 0, typed: str | None = None) -> None:
        super().advance()
        if self.story.turns == len(self._record.actions):
            self.story.end("Unfinished")

    def _begin(self) -> None:
        self.match.begin(self._record.row)

    def _actions(self, given: Action) -> Sequence[Action]:
        turn, record = self.story.turns, self._record
        texts = record.texts if self.game.talk == "open" else {}
        return [texts.get((turn, seat), action) for seat, action in enumerate(record.actions[turn])]

    def _words(self, turn: int, seat: int, typed: str | None) -> str | None:
        return self._record.texts.get((turn, seat))

    def _think(self, seat: int, agent: Any) -> None:
        turn = self.story.turns
        if turn < len(self._record.actions):
            super()._think(seat, agent)
            if self._decided[seat] != self._actions(0)[seat]:
                self.match.agents[seat] = None
                self.story.minds.pop((turn, seat), None)


def _mind(insight: Insight, game: Game, seat: int, chosen: Action) -> Mind:
    """What is to be drawn of an insight that has been checked."""
    own = "believes the card is" if len(game.deck) == 1 else "expects the cards it needs"
    beliefs = (
        (f"Where it {own}", insight.belief, seat),
        ("What it thinks its partner believes", insight.partner, 1 - seat),
        ("Where it thinks its partner is", insight.partner_place, 1 - seat),
    )
    maps = tuple(
        Heat(caption, chances.astype(np.float32), whose)
        for caption, chances, whose in beliefs
        if chances is not None
    )
    options = tuple(
        Option(_name(game, action), value, action == chosen)
        for action, value in _best(insight.values or {}, chosen)
    )
    return Mind(maps, options, insight.unit, insight.note)


def _name(game: Game, action: Action) -> str:
    if isinstance(action, str):
        return f"say “{printable(action)}”"
    return f"say “{game.sentence(action)}”" if action > game.n_moves else game.action_name(action)


def _best(values: Mapping[Action, float], chosen: Action) -> list[tuple[Action, float]]:
    """The best few actions. The chosen one is among them, and first among its equals."""
    ranked = sorted(
        (pair for pair in values.items() if math.isfinite(pair[1])),
        key=lambda pair: (-pair[1], pair[0] != chosen),
    )
    lower = [pair for pair in ranked[OPTIONS:] if pair[0] == chosen]
    return ranked[: OPTIONS - len(lower)] + lower
