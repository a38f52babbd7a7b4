"""A person's game: it waits for them, and shows only what their player may know."""

import functools
import threading
from collections import deque
from collections.abc import Callable

from cardsbot.game import Action, Observation
from cardsbot.game.board import DIRECTIONS
from cardsbot.render.painter import Targets
from cardsbot.render.pen import Point
from cardsbot.render.scene import ChatBox, Controls, Scene, Square
from cardsbot.render.story import PlayerView
from cardsbot.viewer.controls import Choice, GridControls, Parser
from cardsbot.viewer.screen import Screen, seconds
from cardsbot.viewer.session import Session
from cardsbot.viewer.watching import Watching
from cardsbot.viewer.worker import Worker

MAX_TYPED = 1000
_SPEED, _PAUSE = 1.5, 0.25
_KEYS = (("Type", "talk"), ("Enter", "send"), ("PgUp", "earlier chat"), ("Esc", "clear, or quit"))


class Playing(Screen):
    """Plays the games that `sessions` gives, and hands each to `keep`, which says where it has
    put it. `spare` is given the game so far whenever the person pauses.

    What the person does waits in a queue while the partner thinks, so that no key is lost.
    """

    def __init__(
        self,
        worker: Worker,
        sessions: Callable[[int], Session],
        seat: int,
        parser: Parser,
        keep: Callable[[Session], str],
        spare: Callable[[Session], None] | None = None,
    ) -> None:
        super().__init__(worker)
        self._sessions, self.seat, self._keep, self._parser = sessions, seat, keep, parser
        self._spare, self._keeping = spare, threading.Lock()
        self._open(0)
        game = self.session.game
        self.controls: GridControls = game.definition.load("controls")(game)

    def _open(self, number: int) -> None:
        self.session = self._sessions(number)
        # The seed would give the deal away.
        self._setting, self.session.story.subtitle = (
            self.session.story.subtitle,
            self.session.game.task,
        )
        self._spared = (0, 0)
        self.review: Watching | None = None
        self.text, self._remark, self._kept, self._fresh = "", "", False, False
        self._waiting: deque[Callable[[], None]] = deque()
        self._unsaid: deque[str] = deque()
        self._goal: Square | None = None
        self._seen: Observation | None = None
        self._answering, self._understand = 0, functools.lru_cache(8)(self._read)
        self._turn, self._tabs, self._scroll, self._elapsed, self._waited = 0, 0, 0, 0.0, 0.0

    @property
    def you(self) -> PlayerView:
        return self.session.story.snapshots[-1].players[self.seat]

    @property
    def idle(self) -> bool:
        """Whether the game is waiting for the person."""
        pending = self.worker.busy or (not self.review and (self._waiting or self._goal))
        return bool(self.session.story.snapshots) and not pending

    def keep(self) -> None:
        """Hand the game over, once, if any of it has been played."""
        with self._keeping:
            while self._unsaid:  # The game ended before their turn came.
                self.session.note(self.seat, self._unsaid.popleft())
            if not self._kept and self._has_work():
                where, self._kept = self._keep(self.session), True
                self.session.story.subtitle = f"{self._setting} · {where}"

    def _has_work(self) -> bool:
        """Whether the person has done anything that would be lost."""
        story = self.session.story
        return story.turns > 0 or bool(story.snapshots and self.session.typed)

    def _keep_spare(self) -> None:
        with self._keeping:
            if self._spare and not self._kept:
                self._spare(self.session)

    # Input

    def press(self, key: str, held: bool = False) -> None:
        if self.review:
            self._fresh |= not held  # A key still held from the game must not wind it back.
            if self._fresh:
                self.review.press(key, held)
            self.closed = self.review.closed
        elif key in DIRECTIONS:
            if self.idle or not held:
                self._queue(lambda: self._arrow(key))
        elif key in ("return", "enter"):
            self._enter()
        elif key in ("page up", "page down"):
            lines = self.session.story.said(self._turn, self.seat)
            self._scroll = max(
                min(self._scroll + (3 if key == "page up" else -3), len(lines) - 1), 0
            )
        elif key == "tab":
            self._queue(self._tab)
        elif key == "backspace":
            self.text = self.text[:-1]
        elif key == "escape":
            self.closed, self.text = not self.text, ""

    def write(self, text: str) -> None:
        if self.review:
            if text.lower() == "n":  # Taken as text, or the new game's box would begin with it.
                self._open(self.session.number + 1)
        elif self.text or text != " ":
            self.text, self._remark = (self.text + text)[:MAX_TYPED], ""
        elif len(self._waiting) < 8:  # The space bar repeats for as long as it is held.
            self._queue(lambda: self._act(self.session.game.stay()))

    def click(self, targets: Targets, point: Point, dragged: bool = False) -> None:
        if self.review:
            self.review.click(targets, point, dragged)
        elif not dragged:
            cards = [name for name, area in targets.cards.items() if area.collidepoint(point)]
            if cards:
                self._queue(lambda: self._handle(cards[-1]))
            elif square := targets.grid.square(point):
                self._queue(lambda: self._set_out(square))

    def _queue(self, task: Callable[[], None]) -> None:
        self._goal, self._remark = None, ""
        self._waiting.append(task)

    def _enter(self) -> None:
        if not (text := self.text.strip()):
            self._queue(lambda: self._act(self._selected().action))
        elif self.session.game.talk == "open":
            self.text = ""
            self._unsaid.append(text)
            self._queue(lambda: self._act(self._unsaid.popleft()))
        elif actions := self._understand(text)[0]:
            self.text = ""
            self._unsaid.append(text)
            self._queue(lambda: self._act(actions[0], self._unsaid.popleft()))
            for action in actions[1:]:
                self._queue(functools.partial(self._act, action))
        else:
            self._remark = "Not sent. "
            self.session.note(self.seat, text)

    # What the person does, each when its turn comes

    def _act(self, action: Action, typed: str = "") -> None:
        self._tabs = self._scroll = 0
        self.worker.begin(functools.partial(self._advance, action, typed))

    def _advance(self, action: Action = 0, typed: str = "") -> None:
        self.session.advance(action, typed)
        self._seen = seen = self.session.match.episode.observe(self.seat)
        self._answering = seen["heard"] or (0 if typed else self._answering)
        self._understand = functools.lru_cache(8)(self._read)

    def _read(self, text: str) -> tuple[tuple[int, ...], str]:
        return self.controls.read_fixed(text, self._parser, self._seen, self._answering)

    def _arrow(self, direction: str) -> None:
        if (action := self.controls.arrow(direction, self.you)) is None:
            self._remark = "You cannot go that way."
        else:
            self._act(action)

    def _tab(self) -> None:
        self._tabs += 1

    def _selected(self) -> Choice:
        choices = self.controls.choices(self.you)
        return choices[self._tabs % len(choices)]

    def _handle(self, card: str) -> None:
        if actions := [
            each.action for each in self.controls.choices(self.you) if each.card == card
        ]:
            self._act(actions[0])
        else:
            self._remark = "Your hand is full; drop a card first."

    def _set_out(self, square: Square) -> None:
        if self.controls.is_here(square, self.you):
            self._act(self.session.game.stay())
        elif self.controls.toward(square, self.you) is None:
            self._remark = "You cannot go there."
        else:
            self._walk(square)

    def _walk(self, goal: Square) -> None:
        action = self.controls.toward(goal, self.you)
        self._goal = None if action is None or self._waiting else goal
        if action is not None:
            self._act(action)

    # Time

    def tick(self, passed: float) -> None:
        if self.review:
            self.review.tick(passed)
            return
        ready, story = self.worker.ready, self.session.story
        self._waited, self._elapsed = self._waited + passed, self._elapsed + passed * _SPEED
        if self._turn < story.turns:
            self._turn, self._elapsed = story.turns, passed * _SPEED
        if not ready:
            return
        progress = story.turns, sum(map(len, self.session.typed.values()))
        if not story.snapshots:
            self.worker.begin(self._advance)
        elif story.over and not self._kept:
            self.worker.begin(self.keep)
        elif story.over:
            if self._phase() == 1:
                self._look_back()
        elif self._waiting:
            self._waiting.popleft()()
        elif self._goal and story.interrupts_walk(self.seat):
            self._goal = None
        elif self._goal and self._phase() == 1:
            self._walk(self._goal)
        elif self._spare and self._spared != progress and self._elapsed > _PAUSE * _SPEED:
            self._spared = progress
            self.worker.begin(self._keep_spare)

    def _look_back(self) -> None:
        """Now that it is over, the person may see all of the game, and the partner's mind."""
        session = self.session
        self.review = Watching(self.worker, lambda number: None if number else session)
        self.review.keys = tuple(each for each in self.review.keys if each[0] != "P")
        self.review.go_to(session.story.turns)

    def _phase(self) -> float:
        return min(self._elapsed / seconds(self.session.story, self._turn, self.seat)[0], 1)

    def frame(self) -> tuple[Scene, Controls]:
        if self.review:
            return self.review.frame()
        story, game = self.session.story, self.session.game
        scene = story.scene(self._turn, self.seat, self._phase())
        scene = scene._replace(thinking=False, lines=scene.lines[: len(scene.lines) - self._scroll])
        controls = Controls(
            self.controls.keys + _KEYS,
            banner=self.notice(story, self._turn),
            box=self._box(),
        )
        if not story.snapshots:
            return scene, controls
        you, selected = self.you, self._selected()
        signs = self.controls.signs(you) if scene.phase == 1 else {}
        return scene, controls._replace(
            state=f"{game.max_turns - self._turn:,} turns left",
            signs=[(square, sign, square == selected.square) for square, sign in signs.items()],
            within_reach=you.piles.get(you.square, ()),
            selected=selected.card,
        )

    def _box(self) -> ChatBox:
        game, text = self.session.game, self.text.strip()
        if text and game.talk == "open":
            begun = self.session.story.snapshots
            said = self.session.match.episode.understand(self.seat, text) if begun else ()
            read = " and ".join(f"“{game.english.sentence(each)}”" for each in said)
            reading = f"Bots read this as {read}." if said else "Bots will not understand this."
            return ChatBox(self.text, f"{reading} Enter sends it as typed.", bool(said))
        if text:
            actions, hint = self._understand(text)
            read = ", then ".join(f"“{game.sentence(action)}”" for action in actions)
            reply = f"Read as {read}. Enter sends it." if actions else self._remark + hint
            return ChatBox(self.text, reply, bool(actions))
        if self.session.story.snapshots and (chosen := self._selected()).action:
            return ChatBox("", self._remark or f"Enter: {chosen.name}. Tab: something else.", False)
        return ChatBox("", self._remark or self.controls.goal, False)
