"""Grice's maxims in the six-card task: how true reports are, and how relevant to the run sought."""

import numpy as np

from cardsbot.game import Record
from cardsbot.game.metrics import Maxim, Maxims
from cardsbot.game.rules import DEALER, PLACE
from cardsbot.sims import maxims
from cardsbot.sims.tables import Played
from cardsbot.tasks.six.cards import N_CARDS, RUNS
from cardsbot.tasks.six.rules import HELD, IN_HAND

_COUNTS = ("claims", "true", "reported", "pursued", "reported_in_wins", "gathered")


def count(played: Played) -> dict[str, np.ndarray]:
    """Return each count that the measures need, as `[game, seat]`."""
    tallies = np.array([tally(record) for record in played.records])
    return dict(zip(_COUNTS, np.moveaxis(tallies, 2, 0), strict=True))


def tally(record: Record) -> np.ndarray:
    """Return `[seat, count]` for one game.

    A card is reported when a player says that it has the card, or where it is. The run being
    pursued is the last suit or run proposed by either; before the first proposal it is that one,
    and if there never is one, the run that was gathered.
    """
    game, counts = record.game, np.zeros((2, len(_COUNTS)))
    truths = game.description_truths if game.talk == "open" else game.truths
    said = [(each.turn, each.seat, m) for each in maxims.speeches(record) for m in each.messages]
    places = game.card_places(record.states[:, DEALER])
    held = tuple(np.flatnonzero(places[-1] == IN_HAND).tolist())
    gathered = set(held if held in RUNS else ())
    pursued = next((set(each.cards) for *_, each in said if each.act in ("suit", "run")), gathered)
    for turn, seat, message in said:
        act, cards, seen = message.act, list(message.cards), record.states[turn, seat]
        hand = seen[HELD : HELD + N_CARDS]
        if act in ("suit", "run"):
            pursued = set(cards)
            continue
        if act == "have":
            true = hand[cards].all() if cards else not hand.any()
        elif act == "lack" and cards:
            true = not hand[cards].any()
        elif act == "self_at":
            true = truths[message.meaning, seen[PLACE]]
        elif act in ("card_at", "card_not_at") and cards:
            place = places[turn, cards[0]]
            true = (place != IN_HAND and truths[message.meaning, place]) == (act == "card_at")
        else:
            continue
        reported = set(cards if act in ("have", "card_at") else ())
        in_wins = len(reported) if gathered else 0
        overlaps = len(reported & pursued), in_wins, len(reported & gathered)
        counts[seat] += 1, true, len(reported), *overlaps
    return counts


MAXIMS = Maxims(
    (
        maxims.MESSAGES._replace(group="Reports"),
        Maxim(
            "true",
            "true",
            "claims",
            "Reports",
            note="of the messages about a hand or a place, those that were true.",
            share=True,
        ),
        Maxim(
            "reported", "reported", "games", "Reports", "cards", "those that a game's reports name."
        ),
        Maxim(
            "relevant",
            "pursued",
            "reported",
            "Reports",
            note="of those cards, the ones in the suit or run last proposed.",
            share=True,
        ),
        Maxim(
            "gathered",
            "gathered",
            "reported_in_wins",
            "Reports",
            note="the same, in the run that won. By chance it is 11.5.",
            share=True,
        ),
        maxims.REPEATED._replace(group="Conversation"),
        maxims.ANSWERED._replace(group="Conversation"),
    ),
    count,
)
