"""The actions of the six-card task, in the order of their numbers."""

from itertools import combinations

from cardsbot.game.messages import AnyMessage, MessageKind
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


_EACH_CARD = tuple((card,) for card in range(N_CARDS))
_EACH_SUIT = tuple(tuple(range(first, first + 13)) for first in range(0, N_CARDS, 13))

FIXED_KINDS = (
    *map(MessageKind, ("accept", "reject", "where partner")),
    MessageKind("suit", cards=_EACH_SUIT),
    MessageKind("run", cards=RUNS),
    MessageKind("where card", cards=_EACH_CARD),
    MessageKind("have", cards=HOLDINGS),
    MessageKind("self", place=True),
    MessageKind("card", place=True, cards=_EACH_CARD),
)
"""The messages of fixed talk, from ACCEPT on. A proposal names all of its suit or run."""
OPEN_KINDS = (
    *map(MessageKind, ("dont_know", "ask_hand", "where card")),
    *(MessageKind(act, place=True) for act in ("card", "i_search", "you_search")),
    *(MessageKind(act, place=True, cards=((), *_EACH_CARD)) for act in ("card_not_at", "ask_if")),
    MessageKind("found", cards=((), *_EACH_CARD)),
    MessageKind("need", cards=HOLDINGS[1:]),
    MessageKind("lack", cards=(*HOLDINGS[1:], *_EACH_SUIT)),
)
"""What open talk adds. A message with no card is about whichever card is under discussion."""


def wording(message: AnyMessage, descriptions: tuple[str, ...]) -> str | None:
    """A message of fixed talk in a few words, or None for any other."""
    names = [CARDS[card] for card in message.cards] or [
        "nothing" if message.act == "have" else "it"
    ]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    where = "" if message.meaning is None else descriptions[message.meaning]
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
    }.get(message.about)
