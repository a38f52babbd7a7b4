"""The text view: a game as one seat knows it, in words.

It is made from the public game and that seat's own observations, and from nothing else. A task
words its rules and its observations through `Game.instructions` and `Game.describe`. Only the
latest of the chat is shown, so a prompt does not grow with the game.
"""

import functools
import json
from collections import deque

import numpy as np

from cardsbot.game import Action, Game, Observation, Percept
from cardsbot.game.board import DIRECTIONS

CHAT_LINES, CHAT_BYTES, TEXT_BYTES = 16, 900, 400
"""The most messages that are shown, their size together, and the size of one, in UTF-8."""
FOUND, CHANGED = "you found something", "your situation changed"
_FINDINGS_IN_FULL = 12


def quoted(text: str, size: int = TEXT_BYTES) -> str:
    """Return a text as a JSON string on one line, cut to about `size` bytes."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * size]).split())
    body = json.dumps(plain, ensure_ascii=False)[1:-1].encode()
    if len(body) <= size and len(text) <= 4 * size:
        return f'"{body.decode()}"'
    return '"{}..."'.format(body[:size].decode(errors="ignore").rstrip("\\"))


class Atlas:
    """What is the same in every text view of a game. Get one from `atlas_of`.

    Attributes:
        exits: `[p]` maps each place next to p to the action that leads there.
        names: `[p]` is place p in words, as "row 3, column 10" or "region 4".
        wording: The values of the placeholders that depend on the game alone.
    """

    def __init__(self, game: Game) -> None:
        self._regions, board = game.has_regions, game.board
        self.exits = [
            {there: action for action, there in enumerate(row) if there != place}
            for place, row in enumerate(game.next_place.tolist())
        ]
        self._coordinates = game.coordinates.tolist()
        self.names = [
            f"region {place}" if self._regions else f"row {row}, column {column}"
            for place, (row, column) in enumerate(self._coordinates)
        ]
        width = 1 + len(str(game.n_places - 1)) if self._regions else 2
        cells = np.full(board.shape, "#".rjust(width), object)
        cells[tuple(board.squares.T)] = [
            str(place if self._regions else ".").rjust(width) for place in game.place_of_square
        ]
        self._cells, margin = cells.tolist(), len(str(board.shape[0] - 1))
        self._labels = [str(row).rjust(margin) for row in range(board.shape[0])]
        digits = len(str(board.shape[1] - 1))
        numbers = [str(column).rjust(digits) for column in range(board.shape[1])]
        self._header = [
            " " * margin + "".join(number[digit].rjust(width) for number in numbers)
            for digit in range(digits)
        ]
        middle, area = self.names[game.n_places // 2], game.messages[0]
        self.wording = {
            "rules": game.instructions(),
            "limit": game.max_turns,
            "talk": _talk(game),
            "actions": _actions(game),
            "places": f'"{middle}", "the {area}"',
        }

    def draw(self, marks: dict[int, str]) -> str:
        """Return the map with its key. On squares, `marks` has a character for some places."""
        cells, key = self._cells, "A number is the region that a square is in."
        if not self._regions:
            cells, key = [[*row] for row in cells], "@ you, . not searched, o searched"
            for place, mark in marks.items():
                row, column = self._coordinates[place]
                cells[row][column] = f" {mark}"
            shown = set(marks.values())
            key += "".join(f", {m} {sense}" for m, sense in _RARE_MARKS.items() if m in shown) + "."
        heading = (
            "Map. Rows and columns count from 0 at the top left; read each column's number "
            f"downwards. # is a wall. {key}"
        )
        rows = (label + "".join(row) for label, row in zip(self._labels, cells, strict=True))
        return "\n".join([heading, *self._header, *rows])


_RARE_MARKS = {"*": "something found", "?": "something not yet visited", "x": "blocked"}
atlas_of = functools.lru_cache(8)(Atlas)
"""Return a game's `Atlas`, which its players share."""


def _actions(game: Game) -> str:
    """The actions that are not messages. Those that differ only in their last word are grouped."""
    groups: dict[str, list[str]] = {}
    for name in map(game.move_name, range(game.n_moves + 1)):
        groups.setdefault(name.rpartition(" ")[0] or name, []).append(name)
    listed = [
        ", ".join(names if len(names) < 4 else [f"{names[0]} (and so on, up to {names[-1]})"])
        for names in groups.values()
    ]
    return f"{', '.join(listed)}: each takes one turn"


def _talk(game: Game) -> str:
    """What talk costs, and a sentence for each kind of message."""
    table, examples = game.message_table, dict[str, str]()
    for start, (kind, meanings) in zip(table.starts, table.blocks, strict=False):
        number = start + len(kind.cards) // 2 * len(meanings)
        examples.setdefault(kind.about, quoted(game.sentence(game.n_moves + number)))
    lines = ["A message takes your turn, and reaches your partner on the next."]
    if game.channel.message_cost:
        lines.append(f"Each also costs {game.channel.message_cost:g} points.")
    if game.channel.noise:
        lines.append("Some messages arrive as other messages.")
    listed = ", ".join(examples.values())
    if game.talk == "open":
        lines.append(f"You may say anything. Short, plain sentences are understood best: {listed}.")
    else:
        lines.append(f"Only these kinds of message can be sent: {listed}.")
        lines.append(f"They can name these places: {', '.join(game.messages)}.")
    return " ".join(lines)


class TextView:
    """One seat's memory of a game, and its wording.

    Args:
        game: The public game.

    Attributes:
        place: Where the player is.
        turn: The number of this turn.
        contents: What was last seen at each place, as in `Percept`.
        searched: The places whose contents are known.
        blocked: The places that a step has failed to enter.
    """

    def __init__(self, game: Game) -> None:
        self.game, self.place, self.turn = game, 0, 0
        self.contents: dict[int, str | None] = {}
        self.searched: set[int] = set()
        self.blocked: set[int] = set()
        self._percept = Percept((), {})
        self._chat: deque[str] = deque(maxlen=CHAT_LINES)
        self._messages = 0

    @property
    def atlas(self) -> Atlas:
        """The game's map and names."""
        return atlas_of(self.game)

    def update(self, observation: Observation, action: Action | None) -> list[str]:
        """Take in a turn's observation.

        Args:
            observation: What the seat sees.
            action: What it did on the turn before, or None at the start.

        Returns:
            The news, each in a few words, for which a model is to be asked again.
        """
        game, before, news = self.game, self.place, []
        self.place, self.turn = observation["place"], observation["turn"]
        number = None if isinstance(action, str) else action
        percept = game.describe(observation, number)
        if isinstance(action, str) or (number or 0) > game.n_moves:
            self._add("you", action if isinstance(action, str) else game.sentence(number or 0))
        elif number is not None and 0 < number < game.next_place.shape[1] and self.place == before:
            news.append("your way was blocked")
            self.blocked.add(game.next_place.item(before, number))
        self.blocked.discard(self.place)
        here, known = (
            (each.get(self.place) or "").split() for each in (percept.contents, self.contents)
        )
        if {*here} - {*known}:
            news.append(FOUND)
        elif list(percept.facts) != list(self._percept.facts):
            news.append(CHANGED)
        for place, content in percept.contents.items():
            if content is not None or not self.contents.get(place):
                self.contents[place] = content
                (self.searched.discard if content is None else self.searched.add)(place)
        self._percept, heard = percept, observation["heard"]
        if text := observation.get("text") or (heard and game.sentence(game.n_moves + heard)):
            self._add("partner", text)
            news.append("your partner spoke")
        return news

    def _add(self, speaker: str, text: str) -> None:
        self._chat.append(f"turn {self.turn - 1}, {speaker}: {quoted(text)}")
        self._messages += 1

    def wording(self) -> dict[str, str]:
        """Return the values of `$turn`, `$map`, `$searched`, `$chat` and `$position`."""
        marks = {
            place: "?" if content is None else "*" if content else "o"
            for place, content in self.contents.items()
        }
        marks |= dict.fromkeys(self.blocked, "x") | {self.place: "@"}
        return {
            "turn": str(self.turn),
            "map": self.atlas.draw(marks),
            "searched": self._searched(),
            "chat": self._latest_chat(),
            "position": self._position(),
        }

    def _searched(self) -> str:
        game, names = self.game, self.atlas.names
        done = sorted(self.searched)
        if game.has_regions:
            lines = [f"Regions that you have searched: {', '.join(map(str, done)) or 'none'}."]
        else:
            lines = [f"You have searched {len(done)} of the {game.n_places} squares."]
        found = [place for place in done if self.contents[place]]
        if len(found) > _FINDINGS_IN_FULL and not game.has_regions:
            spots = ("{} ({},{})".format(self.contents[p], *game.coordinates[p]) for p in found)
            lines.append(f"Found, with (row,column): {' '.join(spots)}")
        else:
            lines += [f"Found at {names[place]}: {self.contents[place]}." for place in found]
        return "\n".join(lines)

    def _latest_chat(self) -> str:
        lines, room = list[str](), CHAT_BYTES
        for line in reversed(self._chat):
            if (room := room - len(line.encode())) < 0:
                break
            lines.append(line)
        if earlier := self._messages - len(lines):
            lines.append(f"({earlier} earlier messages are not shown)")
        return "\n".join(reversed(lines)) or "(nothing yet)"

    def _position(self) -> str:
        game, atlas, exits = self.game, self.atlas, self.atlas.exits[self.place]
        if game.has_regions:
            around = "around row {}, column {}".format(*game.coordinates[self.place])
            ways = ", ".join(map(str, sorted(exits))) or "none"
            lines = [f"You are in {atlas.names[self.place]}, {around}. Regions next to it: {ways}."]
        else:
            steps = [action for there, action in exits.items() if there not in self.blocked]
            ways = ", ".join([*DIRECTIONS][action - 1] for action in steps) or "none"
            lines = [f"You are at {atlas.names[self.place]}. Open directions: {ways}."]
        if here := self.contents.get(self.place):
            lines.append(f"Here: {here}.")
        return "\n".join(filter(None, [*lines, *self._percept.facts, self._percept.clock]))
