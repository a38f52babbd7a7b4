"""Messages, and the table that gives each one a number.

A kind of message stands for every combination of the cards and the description that it can name.
Numbers start at 1, since 0 is silence. Message n is sent by the action `n_moves + n`, and arrives
as `heard = n`.
"""

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Cards = tuple[int, ...]

ACTS = {
    "card": "card_at",
    "self": "self_at",
    "accept": "yes",
    "reject": "no",
    "where partner": "ask_partner",
    "where card": "ask_card",
}
"""The dialogue act of each `about` that is not itself the act's name."""


class Message(NamedTuple):
    """What a player said.

    Attributes:
        about: "card" for where the card is, "self" for where the speaker is, or another kind.
        meaning: The place that it names, as an index of `Game.descriptions`, which begin with
            `Game.messages`. None if it names no place.
    """

    about: str
    meaning: int | None = None

    @property
    def act(self) -> str:
        """The dialogue act, such as "card_at" or "ask_partner"."""
        return ACTS.get(self.about, self.about)

    @property
    def cards(self) -> Cards:
        """The cards that it names: none, in a task that has only one."""
        return ()


class CardsMessage(NamedTuple):
    """A `Message` in a task with many cards. `cards` are the numbers of those that it names."""

    about: str
    meaning: int | None = None
    cards: Cards = ()

    @property
    def act(self) -> str:
        """The dialogue act, such as "card_at" or "have"."""
        return ACTS.get(self.about, self.about)


AnyMessage = Message | CardsMessage


class MessageKind(NamedTuple):
    """A kind of message.

    With `place`, it stands for a message for each place that can be named. `game.say(about, place)`
    is its action, and `game.read(heard)` gives its `about` and `meaning`. In open talk it arrives
    as its English, and a sentence that has just those words is read as it. The built-in bots pass
    over kinds that they do not know.

    Attributes:
        about: Its name.
        english: Its sentence, if the grammar does not know it. In a kind that names a place,
            "{place}" stands for a phrase such as "in the top left".
        place: Whether it names a place.
        cards: Each set of cards that it can name.
    """

    about: str
    english: str = ""
    place: bool = False
    cards: tuple[Cards, ...] = ((),)

    @property
    def act(self) -> str:
        """The dialogue act of its messages."""
        return ACTS.get(self.about, self.about)


PLACE_KINDS = (MessageKind("card", place=True), MessageKind("self", place=True))
"""The messages of the papers: "the card is at m" and "I am at m"."""
DIALOGUE_KINDS = (
    *(MessageKind(act, place=True) for act in ("card_not_at", "i_search", "you_search", "ask_if")),
    *map(MessageKind, ("found", "ask_card", "ask_partner", "yes", "no", "dont_know")),
)
"""What open talk adds to them."""


class Block(NamedTuple):
    """Consecutive numbers: each of a kind's sets of cards in turn, with each of some meanings."""

    kind: MessageKind
    meanings: Sequence[int | None]

    @property
    def size(self) -> int:
        return len(self.kind.cards) * len(self.meanings)


def blocks_of(kinds: Sequence[MessageKind], meanings: range) -> list[Block]:
    """Return a block for each kind, in which those that name a place take these meanings."""
    return [Block(kind, meanings if kind.place else (None,)) for kind in kinds]


class MessageTable:
    """The numbering of a game's messages. It computes them, since there may be very many.

    Args:
        blocks: In the order of their numbers.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = tuple(blocks)
        self.starts = list(itertools.accumulate((block.size for block in blocks), initial=1))
        self.names_cards = any(block.kind.cards != ((),) for block in blocks)
        self.kinds = {kind.act: kind for kind, _ in reversed(blocks)}
        self._rows: dict[tuple[str, Cards], list[tuple[int, Sequence[int | None]]]] = {}
        for start, (kind, meanings) in zip(self.starts, blocks, strict=False):
            for index, cards in enumerate(kind.cards):
                rows = self._rows.setdefault((kind.act, cards), [])
                rows.append((start + index * len(meanings), meanings))

    def __len__(self) -> int:
        return self.starts[-1] - 1

    def __iter__(self) -> Iterator[AnyMessage]:
        return map(self.message, range(1, len(self) + 1))

    def message(self, number: int) -> AnyMessage:
        """Return the message with a number from 1 to `len(self)`."""
        index = bisect.bisect(self.starts, number) - 1
        kind, meanings = self.blocks[index]
        row, column = divmod(number - self.starts[index], len(meanings))
        return self.make(kind.about, meanings[column], kind.cards[row])

    def make(self, about: str, meaning: int | None, cards: Cards) -> AnyMessage:
        """Return a message of the type that this table holds."""
        return CardsMessage(about, meaning, cards) if self.names_cards else Message(about, meaning)

    def number(self, act: str, meaning: int | None = None, cards: Cards = ()) -> int:
        """Return the number of a message, or 0 if the table does not have it."""
        for first, meanings in self._rows.get((act, cards), ()):
            if (meaning is None) == (meanings[0] is None) and meaning in meanings:
                return first + meanings.index(meaning)
        return 0
