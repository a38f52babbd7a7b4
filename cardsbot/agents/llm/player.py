"""One seat played through text: when to ask, what to ask, and carrying out the answer.

`TextAgent` and `CardsTextEnv` are two drivers of this one class. The walking in "go to" and
"search" is scripted, and is no part of a model's skill. "Go to" takes a shortest path. "Search"
heads for the nearest place not yet searched; of equally near ones it takes that with the fewest
unsearched neighbours (Warnsdorff's rule), which leaves few behind.
"""

from collections import deque
from collections.abc import Collection
from typing import NamedTuple

from cardsbot.agents.llm.prompts import Prompts
from cardsbot.agents.llm.reader import WAIT_TURNS, Command, Unreadable, read_reply
from cardsbot.agents.llm.view import CHANGED, FOUND, TextView, quoted
from cardsbot.game import Action, Game, Observation

Messages = list[dict[str, str]]
"""A prompt in the chat format: each message has a `role` and its `content`."""

CUT_OFF, REFUSED = "length", "refusal"
_NOTE_BYTES, _ECHO_BYTES = 160, 200


class Reply(NamedTuple):
    """A model's answer. A `reply` function may return one in place of a string.

    Attributes:
        text: What it wrote.
        prompt_tokens: The size of the prompt, if known.
        reply_tokens: The size of the answer, with any hidden reasoning, if known.
        finish: "length" if it was cut off, "refusal" if the model declined, and else "stop".
    """

    text: str
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    finish: str = "stop"


class TextPlayer:
    """A seat in one game. On each turn call `observe`, then `answer` until `action` gives one.

    Args:
        game: The public game.
        seat: 0 or 1.
        prompts: The templates.
        single_steps: Whether a reply may hold only one action.

    Attributes:
        view: What the seat knows.
        attempt: 0, or 1 while the first reply of this turn could not be read.
        plan: The latest commands, in words.
    """

    def __init__(self, game: Game, seat: int, prompts: Prompts, single_steps: bool) -> None:
        self.view, self.attempt, self.plan = TextView(game), 0, ""
        self._prompts, self._single_steps = prompts, single_steps
        self._values = {**self.view.atlas.wording, "seat": seat, "wait": WAIT_TURNS}
        menu = "single_steps" if single_steps else "commands"
        self._values["commands"] = prompts.fill(menu, self._values)
        self._system = prompts.fill("system", self._values)
        self._commands: deque[Command] = deque()
        self._path: list[int] = []
        self._last: Action | None = None
        self._has_answer, self._outcome, self._note = False, "", ""
        self._retry: Messages = []

    def observe(self, observation: Observation) -> None:
        """Take in this turn's observation. News ends the commands that are under way."""
        news = self.view.update(observation, self._last)
        self.attempt, self._has_answer, self._retry = 0, False, []
        if news and self.plan and not (self._commands and self._is_own_doing(news)):
            self._outcome = f"{'Stopped, as' if self._commands else 'Then'} {' and '.join(news)}."
            self._commands.clear()

    def _is_own_doing(self, news: list[str]) -> bool:
        """Whether news is only what the player did, as when it drops a card to pick another up."""
        game, last = self.view.game, self._last
        is_deed = isinstance(last, int) and game.next_place.shape[1] <= last <= game.n_moves
        return is_deed and (
            news == [CHANGED] or (news == [FOUND] and self._commands[0].verb == "act")
        )

    def action(self) -> Action | None:
        """Return this turn's action, or None if the model must be asked."""
        action = None
        while self._commands and (action := self._carry_out(self._commands[0])) is None:
            self._commands.popleft()
            self._path = []
        if action is None and self._has_answer:
            action = self.view.game.stay()
            if self.plan:
                self._outcome = "There was nothing left of that to do, so you stayed for a turn."
        if action is not None:
            self._last = action
        return action

    def messages(self) -> Messages:
        """Return the prompt: the rules, the view, and after an unreadable reply the reason."""
        status = [f"Your last commands: {self.plan}."] if self.plan else []
        status += [self._outcome] if self._outcome else []
        status += [f"Your note: {self._note}"] if self._note else []
        values = self._values | self.view.wording() | {"status": " ".join(status) or "You begin."}
        system = [{"role": "system", "content": self._system}] if self._system else []
        turn = {"role": "user", "content": self._prompts.fill("turn", values)}
        return [*system, turn, *map(dict, self._retry)]

    def answer(self, reply: Reply) -> str | None:
        """Take in a reply. Return why it could not be read, or None if it could.

        The second unreadable reply of a turn loses that turn: the player stays where it is.
        """
        try:
            if reply.finish in (CUT_OFF, REFUSED):
                raise Unreadable(
                    "it was too long, and was cut off" if reply.finish == CUT_OFF else "it declined"
                )
            commands = read_reply(reply.text, self.view.game, self.view.place, self._single_steps)
        except Unreadable as reason:
            self._has_answer, self.attempt = self.attempt > 0, 1
            self.plan, self._outcome = (
                ("", "Your last replies could not be read, so you lost a turn.")
                if self._has_answer
                else (self.plan, self._outcome)
            )
            complaint = self._prompts.fill("retry", self._values | {"reason": reason})
            self._retry = [
                {"role": "assistant", "content": _echo(reply.text)},
                {"role": "user", "content": complaint},
            ]
            return str(reason)
        for command in commands:
            if command.verb == "note":
                self._note = quoted(str(command.action), _NOTE_BYTES)
        self._commands = deque(command for command in commands if command.verb != "note")
        self.plan = "; ".join(command.words[:60] for command in self._commands)
        self._has_answer, self._outcome, self._path = True, "Done.", []
        return None

    def _carry_out(self, command: Command) -> Action | None:
        """The command's next action, or None if it is done."""
        view = self.view
        if command.verb == "act":
            self._commands.popleft()
            if command.turns > 1:
                self._commands.appendleft(command._replace(turns=command.turns - 1))
            return command.action
        searching = command.verb == "search"
        done = view.searched if searching else set()
        if view.place in command.places and view.place not in done:
            # Where a place must be searched to be seen, that is tried once.
            return view.game.search() if searching and not self._has_just_searched() else None
        path = self._path
        on_course = path and path[-1] in view.atlas.exits[view.place]
        if not on_course or path[0] in done:
            goals = command.places - done
            path = self._route(goals, view.blocked) or self._route(goals - view.blocked, ())
            self._path = path
        return view.atlas.exits[view.place][path.pop()] if path else None

    def _has_just_searched(self) -> bool:
        return self._last == self.view.game.search() and not self._has_answer

    def _route(self, goals: frozenset[int], avoided: Collection[int]) -> list[int]:
        """A shortest path to the nearest goal, from its end back; empty if there is none."""
        exits, start = self.view.atlas.exits, self.view.place
        came_from, frontier = {start: start}, [start]
        while frontier and not (reached := [place for place in frontier if place in goals]):
            steps = {
                there: place
                for place in frontier
                for there in exits[place]
                if there not in came_from and there not in avoided
            }
            came_from |= steps
            frontier = list(steps)
        if not frontier:
            return []
        path = [min(reached, key=lambda place: len(goals.intersection(exits[place])))]
        while came_from[path[-1]] != start:
            path.append(came_from[path[-1]])
        return path


def _echo(text: str) -> str:
    """The end of a reply, to show it back. Some servers refuse a message that is empty."""
    end = text.strip().encode(errors="replace")[-_ECHO_BYTES:].decode(errors="ignore")
    return end or "(nothing)"
