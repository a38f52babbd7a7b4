"""A live game with its people and its agent: checking actions, storing them, telling the pages."""

import asyncio
import functools
import logging
import time
import unicodedata
from collections.abc import Callable
from typing import Any

from cardsbot import corpus
from cardsbot.agents.names import AgentLike
from cardsbot.base.errors import InputError, whole_number
from cardsbot.game import Action, Game, Observation
from cardsbot.game.board import DIRECTIONS
from cardsbot.game.rules import KEY
from cardsbot.study.config import PRACTICE, Round, Timing
from cardsbot.study.live_game import LiveGame
from cardsbot.study.partners import History, Partner
from cardsbot.study.roster import GameEntry
from cardsbot.study.store import Store
from cardsbot.study.views import Json, PlayerFeed

MAX_CHAT, MAX_UNSENT = 500, 200
"""The most characters of a message, and the most texts of a game that fixed talk cannot send."""
_log = logging.getLogger("cardsbot.study")


def checked_text(what: str, text: Any, most: int) -> str:
    """Return a text from a page, or raise an `InputError` if it is too long or is not text."""
    if not isinstance(text, str) or any(
        unicodedata.category(each) in ("Cc", "Cs") and each not in "\t\n" for each in text[:most]
    ):
        raise InputError(f"{what} may hold only ordinary text.")
    if len(text) > most:
        raise InputError(f"{what} may have up to {most:,} characters.")
    return text


class Room:
    """A game that is being played, or whose result is still on its players' screens.

    Args:
        entry: Who is playing what.
        game: The game that is recorded.
        settings: The round that it is.
        timing: The condition's.
        store: Where its events go.
        send: Sends a message to a participant's page, given their number.
        on_end: Called when the game has ended.

    Attributes:
        live: The game.
        active: When each seat's person last did anything, by `time.monotonic`.
        ended: When it ended, or was restored if that was later.
    """

    def __init__(
        self,
        entry: GameEntry,
        game: Game,
        settings: Round,
        timing: Timing,
        store: Store,
        send: Callable[[int, Json], None],
        on_end: Callable[["Room"], None],
    ) -> None:
        self.entry, self.settings, self.timing = entry, settings, timing
        self._store, self._send, self._on_end = store, send, on_end
        self.live = LiveGame(game, entry.row)
        self._origin = self.ended = time.monotonic()
        self.active = [self._origin, self._origin]
        self.people = {seat: number for seat, number in enumerate(entry.players) if number}
        self._feeds = {seat: PlayerFeed(self.live, seat) for seat in self.people}
        self._warned: set[int] = set()
        self._history: list[tuple[Observation, Action]] = []
        self._partner: Partner | None = None
        self._task: asyncio.Task[None] | None = None

    @property
    def seconds(self) -> float:
        """How long it has been played for. The time for which the server was down is left out."""
        return self.live.time / 1000 if self.live.ending else time.monotonic() - self._origin

    def restore(self) -> None:
        """Play the stored events again."""
        seen: Observation = {}
        for _, event in self._store.read("play", self.entry.number):
            seen = self.live.apply(event) or seen
            if event["type"] in ("act", "wait") and event["seat"] not in self.people:
                self._history.append((seen, event.get("action", self.live.game.stay())))
        self._origin = time.monotonic() - self.live.time / 1000
        if not self.live.ending:
            self._record(type="restart")

    def seat_agent(self, agent: AgentLike, gate: asyncio.Semaphore) -> None:
        """Set an agent playing in the seat that has no person. `gate` is as for `Partner`."""
        seat = self.entry.players.index(0)
        typing = functools.partial(self._show_typing, seat)
        self._partner = Partner(self.live, seat, self.timing, self._agent_event, typing, gate)
        history, self._history = self._history, []
        self._task = asyncio.create_task(self._run(self._partner, seat, agent, history))

    async def _run(self, partner: Partner, seat: int, agent: AgentLike, history: History) -> None:
        try:
            await partner.play(self.settings.game, agent, self.entry.row[KEY + seat], history)
        except Exception as error:  # Whatever it was, it ends this game and no other.
            _log.error("game %d: %s\n%s", self.entry.number, error, getattr(error, "trace", ""))
            self.end("agent_failed", seat=seat)

    def _agent_event(self, **event: Any) -> Observation | None:
        seen = self._record(**event)
        if event["type"] == "act":
            self._publish()
        return seen

    def close(self) -> None:
        """Stop the agent."""
        if self._task:
            self._task.cancel()

    # What a person does

    def whole_view(self, seat: int) -> Json:
        """Return all that a seat knows, for a page that has just been opened."""
        self._feeds[seat] = PlayerFeed(self.live, seat)
        return self._feeds[seat].changes()

    def touch(self, seat: int) -> None:
        """Note that a person is still there."""
        self.active[seat] = time.monotonic()
        self._warned.discard(seat)

    def handle(self, seat: int, message: Json) -> Json | None:
        """Carry out a person's message, and return the answer, if it needs one.

        Raises:
            InputError: If it is refused, with words for that person.
        """
        live, kind = self.live, message["type"]
        self.touch(seat)
        if kind == "here":
            return None
        if kind == "typing":
            if not live.ending:
                self._show_typing(seat)
            return None
        reply: Json = {}
        if live.ending:
            raise InputError("This round is over.")
        if kind == "say":
            self._say(seat, checked_text("A message", message.get("text"), MAX_CHAT))
        elif (action := self._action(seat, message)) is not None:
            self._record(type="act", seat=seat, action=action)
            if kind == "toward" and not live.story.interrupts_walk(seat):
                reply["walking"] = not live.controls.is_here(
                    tuple(message["square"]), live.view(seat)
                )
        reply |= self._feeds[seat].changes()
        self._publish()
        return reply

    def _action(self, seat: int, message: Json) -> int | None:
        controls, you = self.live.controls, self.live.view(seat)
        match message:
            case {"type": "arrow", "direction": str(direction)} if direction in DIRECTIONS:
                return controls.arrow(direction, you)
            case {"type": "toward", "square": [int(row), int(column)]}:
                action = controls.toward((row, column), you)
                if action is None and not controls.is_here((row, column), you):
                    raise InputError("You cannot go there.")
                return action
            case {"type": "choose", "action": action}:
                action = whole_number("An action", action, 0)
                if action in (each.action for each in controls.choices(you)):
                    return action
        raise InputError("You cannot do that now.")

    def _say(self, seat: int, text: str) -> None:
        live = self.live
        if not text.strip():
            raise InputError("Type a message first.")
        if live.game.talk == "open":
            self._record(type="act", seat=seat, action=text)
            return
        seen, answering = live.episode.observe(seat), live.answering[seat]
        actions, hint = live.controls.read_fixed(text, corpus.parse, seen, answering)
        if not actions:
            if sum(not said.sent for said in live.chat) < MAX_UNSENT:
                self._record(type="unsent", seat=seat, text=text)
            raise InputError(f"Not sent. {hint}")
        for at, action in enumerate(actions):
            if not live.ending:
                self._record(type="act", seat=seat, action=int(action), text="" if at else text)

    def _show_typing(self, seat: int) -> None:
        if self.live.game.channel.mute:
            return
        if listener := self.people.get(1 - seat):
            self._send(listener, {"type": "typing"})
        elif self._partner:
            self._partner.hear_typing()

    # Time, and the end

    def tick(self, now: float) -> None:
        """End the game if its time is up or a player is idle, and warn one who soon will be."""
        if self.seconds >= self.settings.seconds:
            self.end("out_of_time")
        if self.live.ending or self.entry.round == PRACTICE:
            return
        seat = min(self.people, key=self.active.__getitem__)
        if now - self.active[seat] >= self.timing.idle_seconds:
            self.end("timed_out", seat=seat)
            return
        for seat, number in self.people.items():
            left = self.active[seat] + self.timing.idle_seconds - now
            if left < self.timing.idle_seconds / 3 and seat not in self._warned:
                self._warned.add(seat)
                self._send(number, {"type": "idle", "seconds": left})

    def end(self, ending: str, **cause: int) -> None:
        """Stop the game, unless it is over. `cause` may name the `seat` that stopped it."""
        if not self.live.ending:
            self._record(type="end", ending=ending, **cause)
            self._publish()

    def _record(self, **event: Any) -> Observation | None:
        # No two events share a time, so that a transcript sorted by time keeps their order.
        event["time"] = max(round(1000 * self.seconds), self.live.time + 1)
        seen = self.live.apply(event)
        self._store.add("play", self.entry.number, event)
        return seen

    def _publish(self) -> None:
        for seat, feed in self._feeds.items():
            if changes := feed.changes():
                self._send(self.people[seat], {"type": "view", **changes})
        if self.live.ending:
            self.ended = time.monotonic()
            self.close()
            self._on_end(self)
