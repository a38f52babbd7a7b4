"""The places that a text asserts, as Potts's formulas, for fixed talk and for fitting."""

import functools
from typing import NamedTuple

from cardsbot.language import Utterance
from cardsbot.language.discourse import Clause, read
from cardsbot.language.formulas import Formula
from cardsbot.language.parsing import dialogue_acts
from cardsbot.language.words import MAX_CHARACTERS

_ROLES = {
    "card": ("card_at", "found_at", "thing"),
    "self": ("self_at", "searching"),
    "advice": ("advice", "come"),
    "bare": ("place", "guess"),
    "several": ("several",),
    "denial": ("card_not_at", "not_place", "self_not_at"),
    "searched": ("searched", "past"),
    "question": ("ask_if", "ask_card", "ask_partner", "question"),
    "plan": ("i_search", "plan", "unsearched"),
    "partner": ("you_search", "partner_at"),
}
"""The kinds of clause in each role. A text has the first role that one of its clauses has."""
_ASSERTING = ("card", "self", "advice", "bare")


class Description(NamedTuple):
    """What a text says of a place.

    Attributes:
        role: "self", "card", "advice" (as in "try the left") or "bare" (a place and no more) if
            there is a formula. Otherwise why there is none: "denial", "searched", "question",
            "plan", "partner", "several", "long" or "nothing".
        formula: The place.
        order: Its tags, in the order that they were typed.
        cards: The cards that it puts there, if it names any.
    """

    role: str
    formula: Formula | None = None
    order: tuple[str, ...] = ()
    cards: tuple[int, ...] = ()


def describe(text: str, own: frozenset[str] = frozenset()) -> Description:
    """Read a text as tags. The words in `own` are tags too: those of a user's vocabulary."""
    if len(text) > MAX_CHARACTERS:
        return Description("long")
    clauses = read(text, own)
    if any(each.kind == "found" for each in clauses):
        # The finder stands on the card, so "found it! I'm top left" places the card.
        deck = any(each.cards for each in clauses)
        clauses = [*dialogue_acts(clauses, Utterance(""), deck)]
    clauses = [each for each in clauses if each.place or each.kind == "several"]
    for role, kinds in _ROLES.items():
        if chosen := [clause for clause in clauses if clause.kind in kinds]:
            return _joined(role, chosen) if role in _ASSERTING else Description(role)
    return Description("nothing")


def _joined(role: str, clauses: list[Clause]) -> Description:
    """Make one formula of clauses in the same role, unless they name different places."""
    place = clauses[0].place
    for clause in clauses[1:]:
        place = place and clause.place and place.narrowed(clause.place)
    if place is None:
        return Description("several")
    if not place.order:
        return Description("nothing")
    return Description(role, place.formula, place.order, clauses[0].cards)


def assertions(text: str, before: str = "", own: frozenset[str] = frozenset()) -> list[Description]:
    """Return each place where a text says that the speaker or a card is.

    Args:
        text: What was typed.
        before: The partner's last text. A place alone is about what that asked; if it asked
            nothing, the place's role is "bare".
        own: As for `describe`.
    """
    questions = (c for c in _read(before, own, "") if c.kind in ("ask_card", "ask_partner"))
    asked = next((Utterance(each.kind, None, each.cards) for each in questions), Utterance(""))
    return _assertions(text, asked, own).copy()


@functools.lru_cache(maxsize=1024)
def _read(text: str, own: frozenset[str], asked: str) -> list[Clause]:
    """A text is needed twice: for what it says, and then for what it asks of the reply."""
    return read(text, own, asked=asked)


@functools.lru_cache(maxsize=4096)
def _assertions(text: str, asked: Utterance, own: frozenset[str]) -> list[Description]:
    clauses = _read(text, own, asked.act)
    deck = any(each.cards for each in clauses)
    found = any(each.kind == "found" for each in clauses)
    return [
        Description(
            _role(each, bool(asked.act or found)), each.place.formula, each.place.order, each.cards
        )
        for each in dialogue_acts(clauses, asked, deck or bool(asked.cards))
        if each.kind in ("card_at", "self_at") and each.place and each.place.order
    ]


def _role(clause: Clause, has_subject: bool) -> str:
    if clause.words == ["@"] and not has_subject:
        return "bare"
    return "self" if clause.kind == "self_at" else "card"
