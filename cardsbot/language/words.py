"""From typed text to the grammar's words, and patterns over those words.

A pattern is a regular expression whose letters are words: `(i am)? at the?` matches "at" and "i am
at the". Each word is encoded as one character, so a match's positions count words. `@` is a place,
`#` some cards, `%` a suit, `=` a number, `&` a word of the user's own vocabulary, `;` a comma, and
`~` an unknown word. A name in capitals stands for another pattern.
"""

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping

from cardsbot.language.lexicon import NOT_SLIPS, NUMBERS, PHRASES, PLACE_WORDS, SPELLINGS, WORDS

MAX_CHARACTERS = 1_000
"""A longer text is not read."""

_SYMBOLS = {word: chr(0x100 + number) for number, word in enumerate(sorted(WORDS))}
_SYMBOLS |= {",": ";", "@": "@", "#": "#", "%": "%"}
_LONGEST = {phrase[0]: len(phrase) for phrase in sorted(PHRASES, key=len)}
_TYPED = frozenset({*WORDS, *SPELLINGS, *NUMBERS, *(word for each in PHRASES for word in each)})
_OFTEN_MISTYPED = (
    *("bottom", "left", "right", "middle", "center", "centre", "upper", "lower", "corner"),
    *("north", "south", "east", "west", "northeast", "northwest", "southeast", "southwest"),
    *("hallway", "corridor", "entrance", "column", "nothing", "empty", "found", "card", "where"),
    *("search", "searched", "searching", "check", "checked", "checking", "already", "take"),
    *("hearts", "spades", "diamonds", "clubs", "have", "impossible", "exactly", "going", "there"),
)
_COMPOUND = re.compile(
    r"(top|bottom|upper|lower|north|south|middle|mid|center|centre|far|left|right)"
    r"(left|right|east|west|top|bottom|middle|center|centre|side|corner)(?:ern)?"
)
_OPENED = {"s": "is", "m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_SUITS = dict(zip("cdhs♣♦♥♠♧♢♡♤", ("clubs", "diamonds", "hearts", "spades") * 3, strict=True))
_ACE = re.compile(  # In small letters, "as", "ah" and "ad" are cards only where a card is expected.
    r"\bA[SHD]\b(?! WELL| SOON| FAR)|(?i:\ba[shd](?= is\b| to |-)|"
    r"(?:(?<=\bthe )|(?<=have )|(?<=got )|(?<=found )|(?<=need )|(?<=\bis )|(?<=\band )|"
    r"(?<=\d[cdhs] )|(?<=\d[cdhs], ))a[shd]\b(?! well| soon| far| you| i\b| for))"
)
_REWRITINGS = tuple(
    (re.compile(pattern), plainer)
    for pattern, plainer in (
        (r"[\u2018\u2019`\u00b4]|(?<=\bi);(?=m\b)", "'"),
        (r"(?<!\w)[:;=]-?[()dp](?!\w)|[\U0001f600-\U0001f60e\U0001f642\U0001f389\ufe0f]", " "),
        (r"\*+([^*]+)\*+", r"\1"),
        (r"\*(?=\w)|^(?=[\w ]+\*$)", " , correction "),
        (r"\b([ns])\.([ew])\b\.?", r"\1\2"),
        (r"\b(?:can|won|ain)'t\b", lambda found: found[0].replace("'", "")),
        (r" ?n't\b", " not"),
        (r"\blet ?'s\b", "let us"),
        (r"(?<=\w) ?'(s|m|re|ve|ll|d)\b", lambda found: f" {_OPENED[found[1]]}"),
        (r"([a-z])\1\1+", r"\1\1"),
        (r"\br(?:ow)? ?(\d+)[ ,]*c(?:ol)? ?(\d+)\b", r"row \1 column \2"),
        (r"(?<!the )\b(?:[23]|two|three) (?=(?:club|diamond|heart|spade)s\b)", "several "),
        (r"\b((?:\d+|[ajqk])[cdhs]?) ?[-\u2013] ?(?=(?:\d+|[ajqk])[cdhs]?\b)", r"\1 through "),
        (r"\b(10|[2-9jqk]|a(?=c))([cdhs])\b", lambda found: f"{found[1]} {_SUITS[found[2]]}"),
        (r"[♣♦♥♠♧♢♡♤]", lambda found: f" {_SUITS[found[0]]} "),
        (r"!=|≠", " is not "),
        (r"=", " is "),
        (r"[&+]", " and "),
        (r"@", " at "),
        (r"/", " slash "),
        (r"\U0001f44d", " ok "),
        (r"\.\.+|[:()\u2013\u2014]|\s-+\s|--+", ","),
        (r"[?!.]*\?[?!.]*", "?"),
        (r"[!;\n]", "."),
        (r"[~\u2190-\u2bff\U0001f000-\U0001faff]+", " , symbol , "),
    )
)


def words_of(text: str, own: frozenset[str] = frozenset()) -> list[str]:
    """Return a text as the grammar's words, numbers, unknown words and the marks `,`, `.` and `?`.

    Args:
        text: What was typed.
        own: The words of a user's names for places. Each is returned with `&` before it.
    """
    typed, words, at = typed_words(text, own), list[str](), 0
    while at < len(typed):
        word, size = typed[at], 1
        if word in own and _is_own(word, words[-1] if words else ""):
            words.append(f"&{word}")
        elif word not in _LONGEST:
            words.append(NUMBERS.get(word, word))
        else:
            sizes = range(min(_LONGEST[word], len(typed) - at), 0, -1)
            size = next((n for n in sizes if tuple(typed[at : at + n]) in PHRASES), 1)
            words += PHRASES.get(tuple(typed[at : at + size]), [NUMBERS.get(word, word)])
        at += size
    return words


def typed_words(text: str, own: frozenset[str] = frozenset()) -> list[str]:
    """Return a text's words in lower case, with contractions opened and slips mended."""
    text = unicodedata.normalize("NFKC", text)
    text = _ACE.sub(lambda ace: f"ace {_SUITS[ace[0][1].lower()]}", text).lower()
    for pattern, plainer in _REWRITINGS:
        if pattern.search(text):  # Most find nothing, and searching is quicker than replacing.
            text = pattern.sub(plainer, text)
    return [word for typed in re.findall(r"[^\W_]+|[,.?]", text) for word in _spelled(typed, own)]


def own_words(names: Iterable[str]) -> frozenset[str]:
    """Return the words of some names that say nothing of a place in plain English: "kitchen"."""
    plain = {*PLACE_WORDS, "a", "of", "to", "and", "or", "not", "it", "is", "i", "am"}
    typed = {
        word
        for name in names
        if not {*words_of(name)} <= plain
        for word in re.findall(r"[^\W_]+", name.lower())
    }
    return frozenset(word for word in typed if not {*(words_of(word) or "~")} <= plain)


def _is_own(word: str, before: str) -> bool:
    """A word that has another sense, such as "red" or "2", is a name only within a place."""
    if word not in _TYPED and not word.isdecimal():
        return True
    return before[:1] == "&" or (before in PLACE_WORDS and before not in ("row", "column"))


@functools.lru_cache(maxsize=50_000)
def _spelled(word: str, own: frozenset[str]) -> tuple[str, ...]:
    if word in own:
        return (word,)
    if word in _TYPED or word in NOT_SLIPS or len(word) < 3 or not word.isalpha():
        return SPELLINGS.get(word, (word,))
    if parts := _COMPOUND.fullmatch(word):
        return (*_spelled(parts[1], own), *_spelled(parts[2], own))
    if word.endswith("ish") and (stem := _spelled(word[:-3], own))[0] in ("top", *_OFTEN_MISTYPED):
        return ("near", *stem, "side")
    meant = {_spelled(known, own) for known in _one_slip_from(word, own)}
    return meant.pop() if len(meant) == 1 else (word,)


def _one_slip_from(word: str, own: frozenset[str]) -> set[str]:
    """Any known word with two letters swapped or one doubled; a common one with any one slip."""
    from rapidfuzz.distance import OSA

    swaps = {word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1)}
    singles = {word[:n] + word[n + 1 :] for n in range(1, len(word)) if word[n] == word[n - 1]}
    return (swaps | singles) & (_TYPED | own) or {
        known
        for known in _OFTEN_MISTYPED
        if known[0] == word[0] and OSA.distance(word, known, score_cutoff=1) == 1
    }


def encode(words: Iterable[str]) -> str:
    """Return one character for each word, for a pattern to match."""
    return "".join(
        _SYMBOLS.get(word) or ("=" if word.isdecimal() else "&" if word[0] == "&" else "~")
        for word in words
    )


def pattern(rule: str, names: Mapping[str, str] | None = None) -> re.Pattern[str]:
    """Compile a pattern over words, in which each of `names` stands for its own pattern."""

    def expand(rule: str) -> str:
        return re.sub(r"\?P<\w+>|[a-z][a-z_]*|[A-Z][A-Z_]+|\s+", piece, rule)

    def piece(found: re.Match[str]) -> str:
        word = found[0].strip()
        if word[:1] in ("", "?"):
            return word
        return f"(?:{expand((names or {})[word])})" if word.isupper() else _SYMBOLS[word]

    return re.compile(re.sub(r"\((?!\?)", "(?:", expand(rule)))
