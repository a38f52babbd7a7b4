"""The options of a game, declared once for Python, the command line and experiment files."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from cardsbot.base.errors import InputError, one_of, real_number, whole_number

MAX_MOVES = 1_000_000
MAX_MESSAGE_COST = 1_000_000
TALKS = ("fixed", "open")


def _option(default: Any, kind: type, metavar: str, summary: str, usual: str = "") -> Any:
    """Declare an option, with its type, placeholder and help, and what a default of None means."""
    metadata = {"type": kind, "metavar": metavar, "help": summary, "default": usual}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class GameConfig:
    """What a game is made from. `make_game`, `simulate` and the environments take these keywords.

    Attributes:
        task: "regions", "squares", "six", a registered name, or "my_file.py:MyTask". The task's
            own options may follow, as in "my_file.py:MyTask@radius=2".
        board: A built-in board's name, a file, or a `Board`.
        meanings: "naacl2013", "acl2013", a file, or a mapping from names to weights by square.
            By default the first on regions and the second otherwise.
        max_moves: By default three times the places, plus 2 on regions. In the six-card task it
            is the steps of each player, 600 by default.
        regions: How many regions to divide the board into; 16 by default.
        sight: How far a player sees cards in the six-card task; 3 squares by default.
        talk: "fixed" for the task's own messages, or "open" for free text as well.
        mute: Whether messages take the turn, but are never heard.
        noise: The probability that a message is heard as one drawn evenly from all the messages.
        message_cost: What each message takes from the shared reward.

    Raises:
        InputError: If a value is out of range.
    """

    task: str = _option(
        "regions", str, "NAME|FILE.py:TASK", "regions, squares, six, or a task of your own."
    )
    board: Any = _option("standard", str, "NAME|FILE", "standard, 2b, 2c, 2d or a text file.")
    meanings: Any = _option(
        None,
        str,
        "NAME|FILE",
        "naacl2013, acl2013 or a CSV file.",
        "naacl2013 on regions, else acl2013",
    )
    max_moves: int | None = _option(
        None, int, "N", "The limit on moves.", "3 a place, plus 2 on regions; 600 steps each in six"
    )
    regions: int | None = _option(None, int, "K", "The number of regions.", "16")
    sight: int | None = _option(None, int, "N", "In the task six, how far one sees.", "3")
    talk: str = _option("fixed", str, "fixed|open", "The task's own messages, or free text.")
    mute: bool = _option(False, bool, "", "Messages take the turn, but are never heard.")
    noise: float = _option(0.0, float, "P", "The chance that a message is heard as any at all.")
    message_cost: float = _option(0.0, float, "C", "What each message takes from the reward.")

    def __post_init__(self) -> None:
        if self.mute not in (True, False):
            raise InputError(f"mute must be True or False, not {self.mute!r}")
        checked = {
            "talk": one_of("kind of talk", self.talk, TALKS),
            "mute": bool(self.mute),
            "noise": real_number("the channel's noise", self.noise, least=0, most=1),
            "message_cost": real_number(
                "a message's cost", self.message_cost, least=0, most=MAX_MESSAGE_COST
            ),
        }
        if self.max_moves is not None:
            checked["max_moves"] = whole_number("the limit on moves", self.max_moves, 1, MAX_MOVES)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def task_options(self) -> Mapping[str, Any]:
        """The options given that only some tasks have."""
        given = {"regions": self.regions, "sight": self.sight}
        return {name: value for name, value in given.items() if value is not None}


GAME_OPTIONS = tuple(each.name for each in fields(GameConfig))
"""The names of the options, in the order of `make_game`'s arguments."""
