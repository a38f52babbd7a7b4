"""Finding the names of cards in typed text: "4H", "the 7 of hearts", "4 and 5 of clubs", "4-9♥"."""

import re
import unicodedata
from typing import NamedTuple

from cardsbot.tasks.six.cards import RANKS, SUITS

MARK = "qq"
"""Stands in a text for the cards that were named there, with their number after it."""

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
_RANKS = {
    name.lower(): rank for names in (RANKS, _RANK_WORDS.split()) for rank, name in enumerate(names)
} | {"1": 0, "deuce": 1}
_SIGNS = dict(zip("♣♦♥♠♧♢♡♤", SUITS * 2, strict=True))
_RANK = rf"(?:{'|'.join(sorted(_RANKS, key=len, reverse=True))})"
_SUIT = r"(?:clubs?|diamonds?|hearts?|spades?)"
_SPAN = r"(?:-|to|through|thru)"
_LINK = r"(?:[ ,&+/-]|\b(?:and|or|to|through|thru|the)\b)++"
_RANKED = rf"{_RANK}(?:{_LINK}{_RANK}\b)*"
_ONE_SUIT = rf"{_RANK}(?:\b{_LINK}{_RANK})*(?:\s*(?:of |in )?{_SUIT}| ?[cdhs])\b"
_GROUP = re.compile(
    rf"(?<![\w'])(?:{_ONE_SUIT}(?:{_LINK}{_ONE_SUIT})*|{_SUIT}(?:[\s:,]+(?:from )?{_RANKED}\b)?)"
    r"(?![\w'])"
)
_COUNT = re.compile(rf"(?:2|3|two|three) {_SUIT}(?<=s)")
_NEW_SUBJECT = re.compile(
    rf"(\b(?:have|got|holding|need) [^.]{{1,60}}?)(?:,| and) "
    rf"(?=(?:the )?{_RANK}(?: of {_SUIT}| ?[cdhs]) is\b)"
)
_PIECE = re.compile(rf"{_SUIT}|{_SPAN}\b|-|{_RANK}(?=[cdhs]?\b|{_SUIT})|[cdhs]\b|[a-z]+")
_ALSO_WORDS = re.compile(r"\b(?:as|ah|ad|(?:[a-z]{3,5}s))\b", re.IGNORECASE)
_BEFORE_A_CARD = re.compile(r"(?:\b(?:the|have|got|found|need|is|do|dropped|and)|\d[cdhs],?) $")


class Named(NamedTuple):
    """Cards that were named together. A suit that was named alone is all its 13."""

    cards: tuple[int, ...]
    whole_suit: bool = False


def mark_cards(text: str) -> tuple[str, list[Named]]:
    """Return a text in lower case with a mark for each list of cards in it, and those lists."""
    text = unicodedata.normalize("NFKC", text).replace("\ufe0f", "").replace("_", " ")
    text = re.sub("[\u2013\u2014]", "-", " ".join(text.replace("\n", " . ").split()))
    text = re.sub("|".join(_SIGNS), lambda sign: f" {_SIGNS[sign[0]]} ", text)
    text = " ".join(_ALSO_WORDS.sub(_unless_a_card, text).lower().split())
    text = re.sub(rf"\ban? (?={_RANK}(?:\b|[cdhs]\b)|{_SUIT})", "", text.replace(MARK, ""))
    text = _NEW_SUBJECT.sub(r"\1 . ", text)  # "I have 4H, 5H is top left" is no list.
    groups: list[Named] = []

    def mark(found: re.Match[str]) -> str:
        counts = _COUNT.fullmatch(found[0]) and not found.string.endswith("the ", 0, found.start())
        groups.append(_named(found[0].split()[-1] if counts else found[0]))  # "I have two hearts"
        return f"{MARK}{len(groups) - 1}"

    return _GROUP.sub(mark, text).replace("_", ""), groups


def _unless_a_card(word: re.Match[str]) -> str:
    """Keep "as" and "twos" from being read as cards, where they are not meant as such."""
    before, after = word.string[: word.start()].lower(), word.string[word.end() :].lower()
    if len(word[0]) > 2:
        return f"_{word[0]}" if word[0][:-1].lower() in _RANKS else word[0]
    meant = word[0].isupper() or _BEFORE_A_CARD.search(before) or re.match(r" (is|to) |-", after)
    return word[0] if meant and not re.match(" (well|soon|far)", after) else f"_{word[0]}"


def _named(text: str) -> Named:
    """Each rank is of the next suit named, or else of the last."""
    pieces = _PIECE.findall(text)
    initials = [suit[0] for suit in SUITS]
    suits = [
        initials.index(piece[0]) if re.fullmatch(rf"{_SUIT}|[cdhs]", piece) else None
        for piece in pieces
    ]
    cards: list[int] = []
    for at, piece in enumerate(pieces):
        if piece in _RANKS:
            suit = next(suit for suit in suits[at:] + suits[::-1] if suit is not None)
            card = 13 * suit + _RANKS[piece]
            spans = any(re.fullmatch(_SPAN, each) for each in pieces[max(at - 1, 0) : at])
            if spans and cards and cards[-1] // 13 == suit:
                ace_high = not _RANKS[piece] and cards[-1] % 13 > 5  # No run has that.
                cards += range(*sorted((cards[-1], card + 13 * ace_high)))
            cards.append(card)
    if cards:
        return Named(tuple(sorted(set(cards))))
    return Named(tuple(range(13 * (suits[0] or 0), 13 * (suits[0] or 0) + 13)), True)
