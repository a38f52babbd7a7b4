"""A game in real time, on the rules of simultaneous turns.

Each action is a turn of its own, on which the other seat does nothing (`GridControls.idle`). So
nobody waits, and the record replays as any other does. Each seat may take half of the turns.

An agent keeps its own time. It is shown one observation for each of its own actions, whose `heard`
and `text` are the oldest message that it has not acted on. To it the game is then as in a
simulation, with a partner who is sometimes fast and sometimes slow.
"""

import dataclasses
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cardsbot.game import Action, Episode, Game, Observation, Record
from cardsbot.game.record import Texts
from cardsbot.render.story import PlayerView, Story
from cardsbot.viewer.controls import GridControls
from cardsbot.viewer.session import note_text

Event = Mapping[str, Any]


def in_real_time(game: Game) -> Game:
    """Return the game to record. A limit that counts turns is doubled, to be each seat's own."""
    if game.max_turns != game.max_moves:
        return game
    return dataclasses.replace(game, max_moves=2 * game.max_moves)


class Said(NamedTuple):
    """A text as it was typed, or an agent's message, at so many milliseconds."""

    time: int
    seat: int
    text: str
    sent: bool


class LiveGame:
    """One game, which its events alone determine.

    Args:
        game: From `in_real_time`.
        row: Its row of a table of deals.

    Attributes:
        story: What each seat knows. Only the latest two turns are kept.
        time: The milliseconds of play up to the latest event.
        times: The same for each turn that a seat took.
        actions: How many turns each seat has taken.
        chat: All that was typed or said.
        answering: For each seat, the latest `heard` since it last spoke.
        restarts: How often the server was restarted during the game.
        ending: "" while it goes on; then "won", "lost", "out_of_turns", "out_of_time",
            "timed_out" (a player was idle), "left" or "agent_failed".
        quitter: The seat that was idle, left or failed, or None.
    """

    def __init__(self, game: Game, row: Sequence[int]) -> None:
        self.game, self.episode = game, Episode(game)
        self.episode.begin(np.array(row, np.int64))
        self.controls: GridControls = game.definition.load("controls")(game)
        self._narrator = game.definition.load("narrator")(game)
        self._narrator.tell(self.episode.state)
        self.story: Story = self._narrator.story
        self.time, self.restarts, self.ending = 0, 0, ""
        self.quitter: int | None = None
        self.times: list[int] = []
        self.actions, self.answering = [0, 0], [0, 0]
        self.chat: list[Said] = []
        self._typed: Texts = {}
        self._unread: list[deque[tuple[int, str]]] = [deque(), deque()]
        self._shown_unread = [False, False]

    def view(self, seat: int) -> PlayerView:
        """Return what a player knows now."""
        return self.story.snapshots[-1].players[seat]

    def turns_left(self, seat: int) -> int:
        """Return how many more actions a seat may take."""
        return max(self.game.max_turns // 2, 1) - self.actions[seat]

    def has_unread(self, seat: int) -> bool:
        """Return whether a message awaits the agent in a seat."""
        return bool(self._unread[seat])

    def apply(self, event: Event) -> Observation | None:
        """Carry out an event that has been checked. Each has its `time`, and a `type`:

        - "act": a `seat` takes an `action`. In fixed talk a person's `text` comes with it.
        - "unsent": a `seat` typed a `text` that fixed talk has no message for.
        - "look": the agent in a `seat` is shown its observation, which is returned.
        - "wait": the agent in a `seat` stays where it has just stayed. That takes no turn.
        - "restart": the server was restarted.
        - "end": the game is stopped with an `ending`, and perhaps because of a `seat`.
        """
        self.time, seat = event["time"], event.get("seat", 0)
        match event["type"]:
            case "act":
                self._mark_read(seat)
                self._act(seat, event["action"], event.get("text"))
            case "wait":
                self._mark_read(seat)
            case "unsent":
                self._note(seat, event["text"], sent=False)
            case "look":
                return self._look(seat)
            case "restart":
                self.restarts += 1
            case "end":
                self.quitter = event.get("seat")
                self._end(event["ending"])
        return None

    def record(self) -> Record:
        """Return the game so far, with all that was typed."""
        record = self.episode.record()
        record.texts |= self._typed
        return record

    def _act(self, seat: int, action: Action, typed: str | None) -> None:
        game, episode, other = self.game, self.episode, 1 - seat
        speaks = isinstance(action, str) or action > game.n_moves
        if typed:
            self._note(seat, typed, sent=True)
        elif speaks and typed is None:  # "" marks the further messages of one text.
            words = action if isinstance(action, str) else game.sentence(action)
            self.chat.append(Said(self.time, seat, words, True))
        idle = self.controls.idle(self.view(other))
        episode.play(*((idle, action) if seat else (action, idle)))
        text = action if isinstance(action, str) else typed or None
        self._narrator.tell(episode.state, episode.actions[-1], (text, text))
        self.story.forget_past()
        self.times.append(self.time)
        self.actions[seat] += 1
        if speaks:
            seen, self.answering[seat] = episode.observe(other), 0
            if seen["heard"] or seen.get("text"):
                self._unread[other].append((seen["heard"], seen.get("text", "")))
                self.answering[other] = seen["heard"] or self.answering[other]
        if episode.endings()[0]:
            self._end("won" if episode.won else "lost")
        elif episode.over or not self.turns_left(seat):
            self._end("out_of_turns")

    def _note(self, seat: int, text: str, sent: bool) -> None:
        self.chat.append(Said(self.time, seat, text, sent))
        note_text(self._typed, len(self.times), seat, text)

    def _look(self, seat: int) -> Observation:
        self._shown_unread[seat] = self.has_unread(seat)
        heard, text = self._unread[seat][0] if self._unread[seat] else (0, "")
        seen = self.episode.observe(seat) | {"heard": heard}
        return seen | {"text": text} if "text" in seen else seen

    def _mark_read(self, seat: int) -> None:
        """A message stays unread until the agent has acted on it, in case the server stops."""
        if self._shown_unread[seat]:
            self._unread[seat].popleft()
            self._shown_unread[seat] = False

    def _end(self, ending: str) -> None:
        """A game that ran out is idled to its limit, so that results count it as lost."""
        if ending in ("out_of_turns", "out_of_time"):
            idle = [self.controls.idle(self.view(seat)) for seat in range(2)]
            while not self.episode.over:
                self.episode.play(*idle)
        self.ending = "won" if self.episode.won else ending
