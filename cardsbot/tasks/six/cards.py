"""The deck. Card `13 * suit + rank` has the ace at rank 0; run `8 * suit + rank` begins there.

Compiled code keeps a set of cards, or of runs, as the bits of one integer.
"""

from collections.abc import Iterable

from cardsbot.base.errors import InputError, whole_number
from cardsbot.language.cards import CARDS as CARDS
from cardsbot.language.cards import RANKS as RANKS
from cardsbot.language.cards import SUITS as SUITS

HAND, LENGTH = 3, 6
RUNS = tuple(
    tuple(range(first, first + LENGTH)) for first in range(len(CARDS)) if first % 13 + LENGTH <= 13
)
N_CARDS, N_RUNS = len(CARDS), len(RUNS)
_NAMED_RUNS = {frozenset(CARDS[card] for card in run) for run in RUNS}

CardLike = str | int


def card_number(card: CardLike) -> int:
    """Return the number of a card that is given by its number, or by a name such as "10H"."""
    if not isinstance(card, str):
        return whole_number("a card's number", card, 0, N_CARDS - 1)
    if (name := card.strip().upper()) not in CARDS:
        raise InputError(f"unknown card {card!r}; write a rank and a suit, as in AS, 7H or 10C")
    return CARDS.index(name)


def run_from(lowest: CardLike) -> int:
    """Return the number of the run that begins with a card."""
    suit, rank = divmod(card_number(lowest), 13)
    if rank + LENGTH > 13:
        raise InputError(f"no run begins with {CARDS[13 * suit + rank]}; the highest is 8 to king")
    return 8 * suit + rank


def as_bits(cards: Iterable[int]) -> int:
    return sum(1 << card for card in set(cards))


def run_in(held: Iterable[str]) -> frozenset[str]:
    """The names of some cards if they are a run, and otherwise none."""
    cards = frozenset(held)
    return cards if cards in _NAMED_RUNS else frozenset()
