"""The actions of the six-card task, in the order of their numbers."""

from itertools import combinations
from typing import NamedTuple

from cardsbot.tasks.six.cards import CARDS, HAND, N_CARDS, N_RUNS, RUNS, SUITS

HOLDINGS = tuple(
    sorted(
        {held for run in RUNS for size in range(HAND + 1) for held in combinations(run, size)},
        key=lambda held: (len(held), held),
    )
)
"""What one "I have" can name: nothing, or up to three cards that fit in one run."""

STAY, PICK_UP = 0, 5
DROP = PICK_UP + N_CARDS
DECLARE = DROP + N_CARDS
WITHDRAW = DECLARE + 1
"""The last action that is no message. A message is heard as its action less this."""
ACCEPT, REJECT, ASK_PARTNER, PROPOSE_SUIT = range(WITHDRAW + 1, WITHDRAW + 5)
PROPOSE_RUN = PROPOSE_SUIT + len(SUITS)
ASK_CARD = PROPOSE_RUN + N_RUNS
HAVE = ASK_CARD + N_CARDS
SAY_PLACE = HAVE + len(HOLDINGS)
"""With M meanings, `SAY_PLACE + m` is "I am at m", and `SAY_PLACE + M * (1 + c) + m` places c."""


class SixMessage(NamedTuple):
    """What a player said.

    Attributes:
        about: "accept", "reject", "where partner", "suit", "run", "where card", "have", "self"
            or "card".
        meaning: For "self" and "card", an index of `Game.messages`.
        cards: The cards that it names, which for a proposal are all of the suit or run.
    """

    about: str
    meaning: int | None = None
    cards: tuple[int, ...] = ()


def all_messages(meanings: int) -> tuple[SixMessage, ...]:
    """Every message, from ACCEPT on."""
    deck, places = range(N_CARDS), range(meanings)
    return (
        *map(SixMessage, ("accept", "reject", "where partner")),
        *(SixMessage("suit", None, tuple(deck[first : first + 13])) for first in deck[::13]),
        *(SixMessage("run", None, run) for run in RUNS),
        *(SixMessage("where card", None, (card,)) for card in deck),
        *(SixMessage("have", None, held) for held in HOLDINGS),
        *(SixMessage("self", meaning) for meaning in places),
        *(SixMessage("card", meaning, (card,)) for card in deck for meaning in places),
    )


def wording(message: SixMessage, meanings: tuple[str, ...]) -> str:
    """A message in words."""
    names = [CARDS[card] for card in message.cards] or ["nothing"]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    where = "" if message.meaning is None else meanings[message.meaning]
    return {
        "accept": "ok",
        "reject": "no",
        "where partner": "where are you?",
        "suit": f"let's do {SUITS[min(message.cards, default=0) // 13]}",
        "run": f"let's do {names[0]} to {names[-1]}",
        "where card": f"where is {listed}?",
        "have": f"I have {listed}",
        "self": f"I am at {where}",
        "card": f"{listed} is at {where}",
    }[message.about]
