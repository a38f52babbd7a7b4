"""Playing cards and their names: "4H", "the 7 of hearts", "4 and 5 of clubs", "4-9♥".

Card `13 * suit + rank` has the ace at rank 0.
"""

from cardsbot.language.words import encode, pattern

SUITS = ("clubs", "diamonds", "hearts", "spades")
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
CARDS = tuple(rank + suit[0].upper() for suit in SUITS for rank in RANKS)
ACE_OF_SPADES = CARDS.index("AS")

_FACES = {"j": "jack", "q": "queen", "k": "king"}
_RANKS = {str(rank + 1): rank for rank in range(10)}
_RANKS |= {"ace": 0, "a": 0, "jack": 10, "queen": 11, "king": 12}
_NAMES = {
    "RANK": "(the|a)? (=|ace|jack|queen|king) | the? a (?= of|through|SUIT)",
    "RANKS": "RANK ((;|and|or|to|through){0,2} RANK){0,12}",
    "SUIT": "|".join(SUITS),
}
_NAMED = pattern(
    """RANKS (of|at)? SUIT ((to|through) RANK of? SUIT)?
    | (the|up|down)? SUIT (;? from? RANKS (?! of|SUIT))?""",
    _NAMES,
)


def find_cards(words: list[str]) -> tuple[list[str], list[tuple[int, ...]]]:
    """Put `#` for each list of cards in some words, and `%` for each suit that is named alone.

    Returns:
        The words, and the cards of each mark in turn. A suit has all its 13.
    """
    if not any(suit in words for suit in SUITS):
        return [{"ace": "it", "k": "ok"}.get(word, word) for word in words], []
    words = [_FACES.get(word, word) for word in words]
    marked, named, at = [], [], 0
    for found in _NAMED.finditer(encode(words)):
        if cards := _cards(words[found.start() : found.end()]):
            marked += [*words[at : found.start()], "%" if len(cards) == 13 else "#"]
            named.append(cards)
            at = found.end()
    return ["it" if word == "ace" else word for word in marked + words[at:]], named


def _cards(words: list[str]) -> tuple[int, ...]:
    """The cards of one match, or none if it names a card or a span that does not exist."""
    suits = {13 * SUITS.index(word) for word in words if word in SUITS}
    first, ranks = min(suits), list[int]()
    for at, word in enumerate(words):
        article = word == "a" and words[at + 1] in _RANKS
        if word.isdecimal() and word not in _RANKS:
            return ()
        if word in _RANKS and not article:
            if ranks and {"to", "through"} & {*words[max(at - 2, 0) : at]}:
                if not _RANKS[word] and ranks[-1] > 5:  # The ace is low.
                    return ()
                ranks += range(*sorted((ranks[-1], _RANKS[word])))
            ranks.append(_RANKS[word])
    if len(suits) > 1:
        return ()
    return tuple(first + rank for rank in sorted({*ranks}) or range(13))
