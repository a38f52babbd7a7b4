"""One game in the Cards corpus's format: rows of agent, time, action and contents."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cardsbot.base.errors import InputError
from cardsbot.game.board import Board

Square = tuple[int, int]

AGENTS = ("Player 1", "Player 2", "Server")
SERVER = 2
ENVIRONMENT, NEW_SECTION = "CREATE_ENVIRONMENT", "NEW_SECTION"
START, MOVE = "PLAYER_INITIAL_LOCATION", "PLAYER_MOVE"
PICKUP, DROP = "PLAYER_PICKUP_CARD", "PLAYER_DROP_CARD"
CHAT, COMPLETE, CLOSE = "CHAT_MESSAGE_PREFIX", "TASK_COMPLETE_CLICKED", "CLOSE_SOCKETS"
METADATA = (
    *("ORIGINAL_FILENAME", "COLLECTION_SITE", "TASK_COMPLETED", "PLAYER_1", "PLAYER_2"),
    *(f"P{n}_MAX_{limit}" for limit in ("LINEOFSIGHT", "TURNS", "CARDS") for n in (1, 2)),
    *("PLAYER_1_TASK_ID", "PLAYER_2_TASK_ID", "GOAL_DESCRIPTION"),
)


class Columns(NamedTuple):
    """A transcript's rows, by column. `agents` index `AGENTS`; `squares` are the agents' own."""

    lines: tuple[int, ...]
    agents: tuple[int, ...]
    times: tuple[int, ...]
    actions: tuple[str, ...]
    contents: tuple[str, ...]
    squares: tuple[Square | None, ...]


class Event(NamedTuple):
    """A row, and the game just after it.

    Attributes:
        time: Milliseconds from the start.
        seat: 0 for Player 1, 1 for Player 2, and None for the server.
        action: Such as "PLAYER_MOVE".
        contents: The row's last cell; for "CHAT_MESSAGE_PREFIX", what was typed.
        positions: Each seat's row and column, or None until it has been placed.
        hands: The cards that each seat holds, such as "10H".
        cards: The row and column of each card that lies on the board.
    """

    time: int
    seat: int | None
    action: str
    contents: str
    positions: tuple[Square | None, Square | None]
    hands: tuple[tuple[str, ...], tuple[str, ...]]
    cards: Mapping[str, Square]


@dataclass(frozen=True, repr=False)
class Transcript:
    """A game between two players.

    Attributes:
        name: Its file's name without `.csv`.
        source: Where it was read from.
        maze: The board, or None for an excerpt that omits it.
        cards: The row and column of each card as it was dealt.
        metadata: The contents of the rows named in `METADATA`, by action.
        columns: All its rows.
    """

    name: str
    source: str
    maze: Board | None
    cards: Mapping[str, Square]
    metadata: Mapping[str, str]
    columns: Columns

    def __repr__(self) -> str:
        return f"<Transcript {self.name}: {len(self.columns.lines)} rows, {len(self.cards)} cards>"

    @property
    def board(self) -> Board:
        """The board. For an excerpt that has none, this raises `InputError`."""
        if self.maze is None:
            raise InputError(f"{self.source}: this excerpt has no board in its {ENVIRONMENT} row")
        return self.maze

    @cached_property
    def events(self) -> list[Event]:
        """Every row in the file's order, with the positions, hands and cards that it leaves."""
        return list(self.replay())

    def replay(self) -> Iterator[Event]:
        """Yield the same as `events`, one at a time and without keeping them."""
        cards = self.cards
        positions: list[Square | None] = [None, None]
        hands: list[tuple[str, ...]] = [(), ()]
        for _, agent, time, action, contents, square in zip(*self.columns, strict=True):
            seat = None if agent == SERVER else agent
            if seat is not None:
                positions[seat] = square
            if action in (PICKUP, DROP) and square:
                moved = contents.partition(":")[2].strip().upper()
                cards = {card: place for card, place in cards.items() if card != moved}
                hands = [tuple(card for card in hand if card != moved) for hand in hands]
                if action == PICKUP:
                    hands[agent] += (moved,)
                else:
                    cards[moved] = square
            both = (positions[0], positions[1]), (hands[0], hands[1])
            yield Event(time, seat, action, contents, *both, cards)
