"""The reader of replies: from what a model wrote to commands.

It forgives letter case, Markdown, numbering, labels such as "Action:", JSON, and reasoning before
or after the commands. It takes the last run of lines that are commands. If there is none, it takes
a last sentence such as "so I will go left". It never picks a word out of the middle of a sentence.
"""

import functools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.llm.view import quoted
from cardsbot.game import Action, Game
from cardsbot.game.board import DIRECTIONS
from cardsbot.game.game import MAX_TEXT

MAX_COMMANDS, WAIT_TURNS = 4, 30
_LAST_CHARACTERS, _LAST_LINES, _LONGEST_COMMAND = 2 * MAX_TEXT, 40, 200
"""How much of a reply's end is read, and the longest command that has no text of its own."""

_TAGS = re.compile(r"</?(?:action|answer|commands?)>", re.I)
_BULLET = re.compile(r"(?:[\s>#*_`•-]|\d{1,2}[.)]\s)+")
_LABEL = re.compile(
    r"(?:(?:my|final|next) )?(?:action|answer|command|move|reply)s?(?: \d)?[*_]*:[\s*_`]*", re.I
)
_WRAPPED = re.compile(r"""\[(.*)\]|"(.*)"|'(.*)'|\$*\\boxed\{(?:\\text\{)?([^}]*)\}+\$*""")
_SPEECH = re.compile(
    r"(say|tell (?:my |your |the )?partner|message(?=[*_]*:)|note(?: to self)?)"
    r"(?:[*_`]*[:,][*_`]*\s*|[*_`]*\s+|(?=[(\"“]))(.+)",
    re.I,
)
_QUOTATION = re.compile(r"""\(?(?:"(.*)"|“(.*)”|'(.*)')\)?(?:[.,;]?|[.,;]? (?:and|then) (.+))""")
_THEN = re.compile(r"\s*;\s*|,? (?:and )?then |,? and (?=say|wait|search|pick|drop)", re.I)
_REMARK = re.compile(r" (?:\([^(]*\)\.?$|# |// )")
_INTENT = re.compile(
    r"(?:(?:so|ok|okay|now|then|therefore),? )*(?:i(?: will|'ll|’ll| should| choose to)?|let's) "  # noqa: RUF001
    r"(?:now )?(.+?)(?:,? (?:because|since|in order|to (?:find|look|see|explore|check)) .*)?",
    re.I,
)
_NUMBER = r"(\d{1,6})"
_TIMES = rf"(?:(?:for |x ?)?{_NUMBER}(?: (?:steps?|squares?|times?|turns?))?|one (?:step|square))"
_COMPASS = {"north": "up", "south": "down", "west": "left", "east": "right"}
_STEP = re.compile(
    rf"(?:(?:go|move|step|walk|head) )?(?:{_TIMES} )?({'|'.join([*DIRECTIONS, *_COMPASS])})"
    rf"(?: {_TIMES})?"
)
_WAIT = re.compile(rf"(stay|wait|pass|do nothing)(?: here| put)?(?: for \D+)?(?: {_TIMES})?")
_GO = re.compile(
    r"(?:(?:go|move|walk|head|travel|return)(?: back)? (?:to|towards?)|goto|go):? (.+)"
)
_REST = r"(?:the )?(?:rest|(?:remaining|unsearched|unexplored) (?:squares|regions|areas?))"
_SEARCH = re.compile(rf"(?:search|explore)(?::? (?:(?:{_REST} )?(?:in|at|on|of) )?(.+))?")
_EVERYWHERE = re.compile(
    rf"everywhere|everything|all|{_REST}|(?:the )?(?:whole |entire )?(?:board|maze|map)"
)
_REGION = re.compile(rf"(?:region )?{_NUMBER}")
_SPAN = rf"{_NUMBER}(?: ?(?:-|to|through) ?{_NUMBER})?"
_ROWS, _COLUMNS = rf"(?:rows?|r)[ =]?{_SPAN}", rf"(?:columns?|cols?|c)[ =]?{_SPAN}"
_PAIR = re.compile(rf"(?:square )?{_NUMBER} ?[, ] ?{_NUMBER}")


class Unreadable(Exception):
    """A reply cannot be carried out. The message tells the model why."""


class _NoCommand(Unreadable):
    """A line is no command, and so may be prose."""


class Command(NamedTuple):
    """One thing that a model asked for.

    Attributes:
        verb: "act" for an action or a message, or "go", "search" or "note".
        words: The command as it was understood, to show to the model.
        action: What "act" plays, or the text of a note.
        turns: How many times it plays it.
        places: The places to search, or those of which "go" is to reach the nearest.
    """

    verb: str
    words: str
    action: Action = 0
    turns: int = 1
    places: frozenset[int] = frozenset()


def read_reply(text: str, game: Game, place: int, single_steps: bool = False) -> list[Command]:
    """Return the commands in a reply, in order.

    Args:
        text: What the model wrote.
        game: The public game.
        place: Where the player is.
        single_steps: Whether only one action, of one turn, is allowed.

    Raises:
        Unreadable: It has no command, too many, or one that cannot be carried out.
    """
    lines = [*_lines(text)][-_LAST_LINES:]
    if not lines:
        raise Unreadable("it was empty")
    reader = _LineReader(game, place, single_steps)
    commands: list[Command] = []
    reason = None
    for labelled, line in reversed(lines):
        try:
            commands[:0] = reader.read(line)
        except _NoCommand as error:
            if labelled or (error.args and not commands and line is lines[-1][1]):
                reason = Unreadable(str(error) or f"{quoted(line, 80)} is not a command")
            if commands or reason:
                break
        if all(command.verb == "note" for command in commands) and line[:5].lower() == "note:":
            commands = []  # A closing remark.
    if not commands and (intent := _INTENT.fullmatch(_last_sentence(lines[-1][1]))):
        with suppress(_NoCommand):
            commands, reason = reader.read(intent[1]), None
    if reason:
        raise reason
    if all(command.verb == "note" for command in commands):
        raise Unreadable("no line of it is a command that takes a turn")
    if single_steps and (len(commands) > 1 or commands[0].verb != "act" or commands[0].turns > 1):
        raise Unreadable("only one action, which takes one turn, is allowed")
    if len(commands) > MAX_COMMANDS:
        raise Unreadable(f"it has {len(commands)} commands, and the limit is {MAX_COMMANDS}")
    return commands


def _last_sentence(line: str) -> str:
    return re.split(r"[.!?] ", line[-_LONGEST_COMMAND:])[-1].rstrip(".! ")


def _lines(text: str) -> Iterator[tuple[bool, str]]:
    """Yield each line without its markup, and whether it was labelled as an action."""
    text = text.rpartition("</think>")[2].partition("<think>")[0][-_LAST_CHARACTERS:]
    for line in _from_json(text) or _TAGS.sub("\n", text).splitlines():
        if re.fullmatch(r"```\w*", line.strip()):
            continue
        bullet = _BULLET.match(line)
        label = _LABEL.match(line, bullet.end() if bullet else 0)
        start = markup.end() if (markup := label or bullet) else 0
        line = line[start:].rstrip(" \t" + "".join({*line[:start]} & {*"*_`"}))
        if wrapped := _WRAPPED.fullmatch(line.rstrip(".")):
            line = wrapped[wrapped.lastindex or 0].strip()
        if line:
            yield bool(label), line


def _from_json(text: str) -> list[str]:
    """The lines that an object such as {"say": "hi", "action": "up"} stands for."""
    try:
        given = json.loads(text[text.index("{") : text.rindex("}") + 1])
    except (ValueError, RecursionError):
        return []
    fields = {key.lower(): value for key, value in given.items()}
    said = next(filter(None, map(fields.get, ("say", "message", "text"))), None)
    done: Any = next(
        filter(None, map(fields.get, ("action", "actions", "command", "commands"))), []
    )
    target = next(filter(None, map(fields.get, ("place", "target", "direction", "card"))), "")
    lines = [f"say {' '.join(str(said).split())}"] if said else []
    for each in done if isinstance(done, list) else str(done).splitlines():
        if str(each).lower() != "say":
            lines.append(f"action: {each} {target}")
    return lines


def _plain(words: str) -> str:
    return " ".join(re.sub(r"""[*_`"'()\[\]<>]""", " ", words.lower()).split()).rstrip(".!, ")


@functools.lru_cache(8)
def _moves_by_name(game: Game) -> dict[str, int]:
    return {_plain(game.move_name(action)): action for action in range(game.n_moves + 1)}


class _LineReader:
    def __init__(self, game: Game, place: int, single_steps: bool) -> None:
        self._game, self._place, self._single_steps = game, place, single_steps

    def read(self, line: str) -> list[Command]:
        commands: list[Command] = []
        while line and len(commands) <= MAX_COMMANDS:
            if speech := _SPEECH.fullmatch(line):
                text, line = speech[2], ""
                if quotation := _QUOTATION.fullmatch(text):
                    text = quotation[1] or quotation[2] or quotation[3] or ""
                    line = (quotation[4] or "").removeprefix("then ")
                commands.append(self._speech(speech[1].lower(), text.strip()))
            else:
                then = _THEN.search(line, 0, _LONGEST_COMMAND)
                first, line = (line[: then.start()], line[then.end() :]) if then else (line, "")
                if len(first) > _LONGEST_COMMAND:
                    raise _NoCommand
                try:
                    commands.append(self._command(_plain(first)))
                except _NoCommand:
                    if not (remark := _REMARK.search(first)):
                        raise
                    commands.append(self._command(_plain(first[: remark.start()])))
        return commands

    def _speech(self, verb: str, text: str) -> Command:
        game = self._game
        if verb.startswith("note"):
            return Command("note", "note", text)
        if not 0 < len(text) <= MAX_TEXT:
            raise Unreadable(f"a message has from 1 to {MAX_TEXT:,} characters")
        if game.talk == "open":
            return Command("act", "say", text)
        if not (number := game.english.main_message(game.parse(text))):
            raise Unreadable(f"{quoted(text, 80)} is none of the messages that can be sent")
        return Command("act", "say", game.n_moves + number)

    def _command(self, words: str) -> Command:
        game = self._game
        if (action := self._move(words)) is not None:
            return Command("act", game.move_name(action), action)
        if step := _STEP.fullmatch(words):
            way = _COMPASS.get(step[2], step[2])
            if way not in _moves_by_name(game):
                raise Unreadable(f"there are no steps {way} in this game")
            return _repeated(way, _moves_by_name(game)[way], int(step[1] or step[3] or 1))
        if wait := _WAIT.fullmatch(words):
            usual = WAIT_TURNS if wait[1] == "wait" and not self._single_steps else 1
            return _repeated("wait", game.stay(), int(wait[2] or usual))
        if go := _GO.fullmatch(words):
            return Command("go", words, places=self._reachable(go[1], centre=True))
        if search := _SEARCH.fullmatch(words):
            return Command("search", words, places=self._reachable(search[1] or "everywhere"))
        raise _NoCommand

    def _move(self, words: str) -> int | None:
        """One of the task's own actions. A card may be spelled out, as in "the 7 of hearts"."""
        moves, action = _moves_by_name(self._game), None
        if words in moves:
            action = moves[words]
        elif len(self._game.deck) > 1:
            from cardsbot.language.cards import CARDS, find_cards  # The grammar is slow to import.
            from cardsbot.language.words import words_of

            verb = re.match(r"[a-z]+(?: up)?", words := re.sub("^(take|pickup)", "pick up", words))
            if verb and len(cards := find_cards(words_of(words[verb.end() :]))[1]) == 1:
                names = " ".join(CARDS[card] for card in cards[0])
                action = moves.get(f"{verb[0]} {names.lower()}")
        if self._game.has_regions and action and not self._single_steps:
            return None  # Travel to a region that is not next to this one is a journey.
        return action

    def _reachable(self, phrase: str, centre: bool = False) -> frozenset[int]:
        """The places that a phrase covers and a path leads to; with `centre`, the middle one."""
        game = self._game
        places = self._places(phrase)
        places = places[game.parts[places] == game.parts[self._place]]
        if not len(places):
            raise Unreadable(f"{quoted(phrase, 80)} is a wall, off the map, or cannot be reached")
        if centre:
            spots = game.coordinates[places]
            places = places[[((spots - spots.mean(axis=0)) ** 2).sum(axis=1).argmin()]]
        return frozenset(places.tolist())

    def _places(self, phrase: str) -> np.ndarray:
        game, every = self._game, np.arange(self._game.n_places)
        if _EVERYWHERE.fullmatch(phrase):
            return every
        if phrase in ("here", "this square", "this region"):
            return every[[self._place]]
        if game.has_regions and (region := _REGION.fullmatch(phrase)):
            return every[every == int(region[1])]
        if pair := _PAIR.fullmatch(phrase):
            phrase = f"row {pair[1]}, column {pair[2]}"
        if not re.sub(rf"{_ROWS}|{_COLUMNS}|\b(?:and|at|the|square)\b|[ ,]", "", phrase):
            spans = [re.search(rf"(?<![a-z]){each}", phrase) for each in (_ROWS, _COLUMNS)]
            inside = np.ones(game.board.n_squares, bool)
            for lines, span in zip(game.board.squares.T, spans, strict=True):
                if span:
                    inside &= (int(span[1]) <= lines) & (lines <= int(span[2] or span[1]))
            if any(spans):
                return np.unique(game.place_of_square[inside])
        return self._described(phrase)

    def _described(self, phrase: str) -> np.ndarray:
        """The places of one phrase of the grammar, or of several joined by "and"."""
        from cardsbot.language.mentions import find_places
        from cardsbot.language.words import words_of

        game, places = self._game, self._game.places
        name = phrase.removeprefix("the ")
        found: list[Any] = [
            number for number, each in enumerate(game.messages) if _plain(each) == name
        ]
        if not found:
            words, mentions = find_places(words_of(f"the {name}", places.own_words))
            if set(words) <= {"@", "and", "the", "area", "part", "quadrant", "of", "board"}:
                found = [places.locate(mention) for mention in mentions]
        if not found or None in found:
            raise _NoCommand(f"{quoted(phrase, 80)} is not a place that is known")
        truths = game.description_truths[found].any(axis=0)
        if not truths.any():  # It is less than half of any region.
            truths = game.description_meanings[found].any(axis=0)
        return np.flatnonzero(truths)


def _repeated(name: str, action: int, turns: int) -> Command:
    if not turns:
        raise Unreadable("a command must take one turn or more")
    return Command("act", name if turns == 1 else f"{name} {turns}", action, turns)
