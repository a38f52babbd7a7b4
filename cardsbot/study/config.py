"""What a study is, and reading one from its TOML file."""

import dataclasses
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cardsbot.agents.match import seat_agent
from cardsbot.agents.names import AgentLike
from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.base.files import FilePath, read_toml
from cardsbot.base.options import local_path, split_name
from cardsbot.game import Board, Game, make_game
from cardsbot.game.board import BOARDS, built_in
from cardsbot.game.config import GAME_OPTIONS, GameConfig
from cardsbot.game.meanings import VOCABULARIES
from cardsbot.game.task import load_task
from cardsbot.viewer.autosave import PERSON

MAX_ROUNDS, MAX_CONDITIONS, MAX_QUESTIONS, MAX_ANSWER = 100, 50, 50, 1000
PRACTICE = -1
"""The number of the practice round."""
_MAX_CHARACTERS, _DAY = 200_000, 86_400
_BUILT_IN: Mapping[str, Collection[str]] = {"board": BOARDS, "meanings": VOCABULARIES}
_PRACTICE_BOARD = Board(
    (
        "-----------",
        "-         -",
        "- --- --- -",
        "-   -     -",
        "- - - --- -",
        "-         -",
        "-----------",
    )
)


@dataclass(frozen=True)
class Timing:
    """How fast an agent acts, and how long the server waits. All but one are in seconds.

    After `wait_seconds` comes the fallback, or the code `never_matched`. An agent's partner waits a
    random time up to `agent_wait_seconds`, so that a quick start does not give the condition away.
    An idle player is warned and then timed out, and their partner gets `partner_left`, as does the
    partner of an agent that is too slow or raises an error.

    An agent's steps vary by up to 40%, and it types for at most 20 s. It stands still while its
    partner types, for up to 20 s at a time, so that a reply comes within the few turns that it
    expects. It gets one observation for each of its own actions, `turn` counts those, and its
    partner's messages arrive one a turn, in order. Staying where it has just stayed takes no turn
    of the game. A new agent is made for each game, so a language model's `max_calls` is a limit for
    one game.

    Attributes:
        step_seconds: The mean time between an agent's actions.
        characters_per_second: How fast an agent types.
        reply_seconds: How long an agent stands still after speaking, unless it is answered.
        agent_seconds: The longest that an agent may take over one action.
        wait_seconds: The longest stay in the waiting room.
        agent_wait_seconds: The longest that a participant is kept there before meeting an agent.
        idle_seconds: The longest that a player may do nothing, connected or not.
        pause_seconds: How long a round's result is shown.
    """

    step_seconds: float = 0.4
    characters_per_second: float = 8
    reply_seconds: float = 3
    agent_seconds: float = 60
    wait_seconds: float = 300
    agent_wait_seconds: float = 8
    idle_seconds: float = 120
    pause_seconds: float = 6


class Round(NamedTuple):
    """One game of a condition.

    Attributes:
        game: The game as `make_game` gives it, and as an agent is told of it.
        partner: An agent, or `PERSON`.
        fallback: The agent for a participant who finds no person in time, or None.
        seconds: The time limit.
        deal: A chosen deal, or None for a random one.
    """

    game: Game
    partner: AgentLike
    fallback: AgentLike | None = None
    seconds: float = 600
    deal: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Condition:
    """One arm of a study.

    Attributes:
        name: What the data call it.
        rounds: Its games, in order.
        timing: The study's, with any changes of its own.
        weight: Its share of the participants, relative to the others'.
        seat: The participant's seat beside an agent.
    """

    name: str
    rounds: tuple[Round, ...]
    timing: Timing = Timing()
    weight: float = 1
    seat: int = 0

    @property
    def pairs_people(self) -> bool:
        """Whether the partner is another participant."""
        return self.rounds[0].partner == PERSON


class Question(NamedTuple):
    """A question of the survey. Without `choices` its answer is a text."""

    name: str
    text: str
    choices: tuple[str, ...] = ()
    required: bool = True


@dataclass(frozen=True)
class Study:
    """All that a study's file says; `load_study` describes each key.

    Attributes:
        free_play: Whether visitors choose their own games, and may play any number.
        tasks: The tasks of one's own that it names, as "file.py:Task".
    """

    title: str
    conditions: Mapping[str, Condition]
    practice: Round | None = None
    consent: str = ""
    instructions: str = ""
    debrief: str = ""
    survey: tuple[Question, ...] = ()
    codes: Mapping[str, str] = field(default_factory=dict)
    timing: Timing = Timing()
    participants: int | None = None
    require_id: bool = False
    seed: int | None = None
    free_play: bool = False
    tasks: tuple[str, ...] = ()

    def round(self, condition: str, number: int) -> Round:
        """Return a round of a condition, or the practice round."""
        if number == PRACTICE and self.practice:
            return self.practice
        return self.conditions[condition].rounds[number]

    def rounds(self) -> list[Round]:
        """Return the practice round, if there is one, and the rounds of every condition."""
        played = [each for condition in self.conditions.values() for each in condition.rounds]
        return [self.practice, *played] if self.practice else played


def free_play() -> Study:
    """Return what `cardsbot serve` offers without a file: two tasks, with a bot or a friend."""
    timing = Timing(agent_wait_seconds=0, wait_seconds=3600, idle_seconds=900)
    conditions = {}
    for task in ("squares", "six"):
        game = make_game(task, talk="open")
        for kind, partner in (("bot", game.definition.partner), ("friend", PERSON)):
            name = f"{task} {kind}"
            conditions[name] = Condition(name, (Round(game, partner, seconds=3600),), timing)
    first = conditions["squares bot"].rounds[0].game
    small = make_game(first.task, board=_PRACTICE_BOARD, talk="open", max_moves=first.max_moves)
    practice = Round(small, small.definition.partner, seconds=300)
    return Study("Cards", conditions, practice, timing=timing, free_play=True)


def load_study(path: FilePath) -> Study:
    """Read a study's file, and check that each of its agents can play each of its games.

    Only one `[[conditions]]` table is required. The keys are:

    - `title`: the heading of the consent page; "Cards" by default.
    - `consent`, `instructions`, `debrief`: Markdown. The task's rules and the keys follow the
      instructions, and the debrief follows the code.
    - `participants`: intake closes while so many have finished or are under way. A last pair may
      add one. By default there is no limit.
    - `require_id`: whether to refuse a link that has no participant's id; false by default.
    - `seed`: fixes the deals. By default it is a secret one.
    - `[[rounds]]`: any option of `GameConfig`; `repeat`; `seconds`, the time limit; and `deal`, a
      list of places. By default there is one round of squares in open talk, for 600 s.
    - `[[conditions]]`: `name`; `partner`, which is "human", "bot" (the task's best, and the
      default) or any agent; `fallback`, the agent for one who finds no person; `weight`, 1 by
      default; `seat`, the participant's beside an agent, 0 by default; any option of a game that
      the rounds do not set; and any key of `[timing]`.
    - `[practice]`: the keys of a round but `repeat`, and `partner`. It is the same in every
      condition, and can be skipped. By default it is the first round's task on a small board, with
      its bot, for 180 s. `practice = false` leaves it out.
    - `[[survey]]`: `name`, `text`, `choices` (without which the answer is a text) and `required`.
      By default choices are required, and texts are not.
    - `[codes]`: `finished`, `never_matched`, `partner_left` and `timed_out`. By default the first
      three are random, and are shown on the admin page.
    - `[timing]`: the fields of `Timing`.

    A file may have 100 rounds, 50 conditions and 50 questions. Texts, codes and timing may be
    changed between runs. Once somebody has joined, conditions, rounds and questions may not.

    Args:
        path: A TOML file. The paths in it are taken from its folder.

    Raises:
        InputError: Naming the file, the line and the cause.
    """
    values, lines = read_toml(path, _MAX_CHARACTERS)
    return _Reader(_Table(Path(path), lines, values)).study()


class _Table:
    """A table of the file. It can tell which line a key is on."""

    def __init__(
        self, path: Path, lines: list[str], values: Mapping[str, Any], start: int = 0
    ) -> None:
        self.path, self._lines, self._start = path, lines, start
        self.values = {key.lower().replace("-", "_"): value for key, value in values.items()}
        if len(self.values) < len(values):
            with self.blame():
                raise InputError("a key of this table is set twice, in two spellings")

    def _find(self, pattern: str) -> list[int]:
        below = enumerate(self._lines[self._start :], self._start)
        return [at for at, line in below if re.match(pattern, line.replace("-", "_"), re.I)]

    @contextmanager
    def blame(self, key: str = "") -> Iterator[None]:
        """Put the file, and the line of a key or of this table, before any error."""
        try:
            yield
        except InputError as error:
            found = self._find(rf"\s*\[*\s*{re.escape(key)}\s*[=\].]") if key else []
            error.args = (f"{self.path}, line {[*found, self._start][0] + 1}: {error}",)
            raise

    def allow(self, *keys: str) -> None:
        """Refuse any other key."""
        for key in self.values:
            if key not in keys:
                with self.blame(key):
                    raise InputError(f"unknown key {key!r} here; choose from {', '.join(keys)}")

    def get(self, key: str, check: Callable[[str, Any], Any], default: Any = None) -> Any:
        """Return a key's checked value."""
        with self.blame(key):
            return check(key, self.values[key]) if key in self.values else default

    def need(self, key: str) -> str:
        """Return a text that must be there."""
        if not (text := self.get(key, _text, "").strip()):
            with self.blame():
                raise InputError(f'this table needs a line {key} = "..."')
        return text

    def table(self, key: str) -> "_Table":
        """Return the table `[key]`, which is empty if it is not there."""
        if not isinstance(values := self.values.get(key, {}), dict):
            with self.blame(key):
                raise InputError(f"{key} must be a table, under a line [{key}]")
        return _Table(self.path, self._lines, values, [*self._starts(key), 0][0])

    def tables(self, key: str, most: int) -> list["_Table"]:
        """Return the tables `[[key]]`."""
        every, starts = self.values.get(key, []), self._starts(key) or [0]
        with self.blame(key):
            if not isinstance(every, list) or not all(isinstance(each, dict) for each in every):
                raise InputError(f"{key} must be tables, each under a line [[{key}]]")
            if len(every) > most:
                raise InputError(f"{key} has {len(every)} tables; the limit is {most}")
        return [
            _Table(self.path, self._lines, values, starts[min(at, len(starts) - 1)])
            for at, values in enumerate(every)
        ]

    def _starts(self, key: str) -> list[int]:
        return self._find(rf"\s*(\[+\s*{key}\s*\]|{key}\s*=)")


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise InputError(f"{key} must be some text in quotes, not {value!r}")
    return value


def _flag(key: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, without quotes, not {value!r}")
    return value


def _whole(least: int, most: int | None = None) -> Callable[[str, Any], int]:
    return lambda key, value: whole_number(key, value, least, most)


def _positive(key: str, value: Any) -> float:
    return real_number(key, value, above=0, most=_DAY)


def _duration(key: str, value: Any) -> float:
    if key in ("reply_seconds", "agent_wait_seconds", "pause_seconds"):
        return real_number(key, value, least=0, most=_DAY)
    return _positive(key, value)


def _list(key: str, value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{key} must be a list in square brackets, not {value!r}")
    return value


def _choices(key: str, value: Any) -> tuple[str, ...]:
    choices = tuple(
        str(each) if type(each) is int else _text(key, each) for each in _list(key, value)
    )
    if len(set(choices)) < max(len(choices), 2) or not all(choices):
        raise InputError(f"{key} must be two or more different answers")
    return choices


_TIMING = tuple(each.name for each in dataclasses.fields(Timing))
_GAME = (*GAME_OPTIONS, "seconds", "deal")
CODES = ("finished", "never_matched", "partner_left", "timed_out")
"""How a participant's visit can end."""


class _Reader:
    """Reads the tables of a study. Rounds with the same options share one `Game`."""

    def __init__(self, top: _Table) -> None:
        self._top, self._folder = top, top.path.parent
        self._games: dict[str, Game] = {}
        self._tasks: dict[str, None] = {}

    def study(self) -> Study:
        top = self._top
        top.allow(
            *("title", "consent", "instructions", "debrief", "participants", "require_id", "seed"),
            *("rounds", "conditions", "practice", "timing", "survey", "codes"),
        )
        top.table("timing").allow(*_TIMING)
        timing = _timing(top.table("timing"), Timing())
        rounds = top.tables("rounds", MAX_ROUNDS) or [top.table("rounds")]
        for table in rounds:
            table.allow(*_GAME, "repeat")
        rounds = [each for each in rounds for _ in range(each.get("repeat", _whole(1, 100), 1))]
        if len(rounds) > MAX_ROUNDS:
            with top.blame("rounds"):
                raise InputError(f"there are {len(rounds)} rounds; the limit is {MAX_ROUNDS}")
        conditions: dict[str, Condition] = {}
        for table in top.tables("conditions", MAX_CONDITIONS):
            name = _new_name(table, conditions)
            conditions[name] = self._condition(name, table, rounds, timing)
        if not conditions:
            raise InputError(
                f'{top.path}: has no [[conditions]]; add one, with name = "..." and a partner'
            )
        return Study(
            title=top.get("title", _text, "Cards"),
            conditions=conditions,
            practice=self._practice(rounds[0], next(iter(conditions.values())).rounds[0].game),
            survey=_survey(top),
            codes=_codes(top.table("codes")),
            timing=timing,
            participants=top.get("participants", _whole(1)),
            require_id=top.get("require_id", _flag, False),
            seed=top.get("seed", _whole(0)),
            tasks=tuple(self._tasks),
            **{key: top.get(key, _text, "") for key in ("consent", "instructions", "debrief")},
        )

    def _condition(
        self, name: str, table: _Table, rounds: list[_Table], timing: Timing
    ) -> Condition:
        table.allow("name", "partner", "fallback", "weight", "seat", *GAME_OPTIONS, *_TIMING)
        played = []
        for each in rounds:
            own = self._options(table)
            if both := own.keys() & each.values.keys():
                with table.blame(min(both)):
                    raise InputError(f"{min(both)} is set both here and in a round; leave one out")
            played.append(self._round(each, own | self._options(each), table))
        if played[0].fallback is not None and played[0].partner != PERSON:
            with table.blame("fallback"):
                raise InputError(f'only a condition with partner = "{PERSON}" has a fallback')
        weight, seat = table.get("weight", _positive, 1), table.get("seat", _whole(0, 1), 0)
        return Condition(name, tuple(played), _timing(table, timing), weight, seat)

    def _practice(self, first: _Table, game: Game) -> Round | None:
        """By default it is the first round's task on a small board, the same for everybody."""
        if (given := self._top.values.get("practice")) is False:
            return None
        table = self._top.table("" if given is True else "practice")
        table.allow(*_GAME, "partner")
        options = {"board": _PRACTICE_BOARD, "talk": game.talk, "max_moves": game.max_moves}
        if "task" not in table.values:
            options["task"] = self._options(first).get("task", game.task)
        practice = self._round(table, options | self._options(table), table, seconds=180)
        if practice.partner == PERSON:
            with table.blame("partner"):
                raise InputError("the partner of the practice round must be an agent")
        return practice

    def _round(
        self, table: _Table, options: dict[str, Any], partners: _Table, seconds: float = 600
    ) -> Round:
        options = {"task": "squares", "talk": "open", **options}
        if (key := json.dumps(options, sort_keys=True, default=repr)) not in self._games:
            with table.blame():
                self._games[key] = make_game(**options)
        game = self._games[key]

        def agent(key: str, value: Any) -> AgentLike:
            name = _text(key, value).strip()
            if key == "partner" and name.lower() in (PERSON, "person"):
                return PERSON
            chosen = game.definition.partner if name.lower() == "bot" else self._located(name)
            seat_agent(game, chosen)
            return chosen

        return Round(
            game,
            partners.get("partner", agent, game.definition.partner),
            partners.get("fallback", agent),
            table.get("seconds", _positive, seconds),
            table.get("deal", lambda key, value: game.check_deal(_list(key, value))),
        )

    def _options(self, table: _Table) -> dict[str, Any]:
        return {key: table.get(key, self._option) for key in GAME_OPTIONS if key in table.values}

    def _option(self, key: str, value: Any) -> Any:
        if key == "task":
            load_task(task := self._located(_text(key, value)))
            if ":" in (source := split_name(task)[0]):
                self._tasks[source] = None
            return task
        if key in _BUILT_IN:
            if _text(key, value).lower() in _BUILT_IN[key]:
                return value
            built_in(key, path := (self._folder / local_path(value)).absolute(), _BUILT_IN[key])
            return str(path)
        GameConfig(**{key: value})
        return value

    def _located(self, text: str) -> str:
        """Take the file in "my_file.py:Name@option=value" from the study's folder."""
        name, options = split_name(text)
        return "@".join([str(self._folder / name) if ".py:" in name.lower() else name, *options])


def _timing(table: _Table, base: Timing) -> Timing:
    return Timing(**{key: table.get(key, _duration, getattr(base, key)) for key in _TIMING})


def _new_name(table: _Table, taken: Collection[str]) -> str:
    name = table.need("name")
    with table.blame("name"):
        if not re.fullmatch(r"\w[\w -]{0,59}", name):
            raise InputError(f"a name is up to 60 letters, digits, spaces, _ and -, not {name!r}")
        if name.lower() in map(str.lower, taken):
            raise InputError(f"the name {name!r} is taken; choose another")
    return name


def _survey(top: _Table) -> tuple[Question, ...]:
    questions: dict[str, Question] = {}
    for table in top.tables("survey", MAX_QUESTIONS):
        table.allow("name", "text", "choices", "required")
        name = _new_name(table, [*questions, "participant", "condition"])
        choices = table.get("choices", _choices, ())
        required = table.get("required", _flag, bool(choices))
        questions[name] = Question(name, table.need("text"), choices, required)
    return tuple(questions.values())


def _codes(table: _Table) -> dict[str, str]:
    table.allow(*CODES)
    codes: dict[str, str] = {}
    for ending in table.values:
        code = table.need(ending)
        if code in codes.values():
            with table.blame(ending):
                raise InputError(f"the code {code!r} is used twice; give each ending its own")
        codes[ending] = code
    return codes
