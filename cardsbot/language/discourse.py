"""What a whole text says: its clauses, each settled by its neighbours.

A place alone narrows, corrects or answers what came before it. A clause that is asked, retracted or
within reach of an unknown "if" is no claim. Fragments count only in a text that is wholly known,
since the unknown part may say anything of them: "the left? a desert".
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile

from cardsbot.language.cards import find_cards
from cardsbot.language.grammar import cut
from cardsbot.language.mentions import Mention, find_places
from cardsbot.language.words import MAX_CHARACTERS, encode, pattern, words_of

_CLAIMS = ("card_at", "found_at", "self_at", "place", "come", "guess", "thing")
_PLANS = ("i_search", "searching", "you_search", "advice", "plan")
_DENIALS = ("card_not_at", "not_place", "searched")
_LOOKED_AT = (*_DENIALS, "place", "guess", "card_at", "past", "searching")
_LEADS_TO_IT = ("searched", "past", "advice", "plan")
_CONTRASTED = (
    "",
    "card_at",
    "found_at",
    "place",
    "card_not_at",
    "not_place",
    "no",
    "yes",
    "dont_know",
)
_FRAGMENTS = ("place", "guess", "cards", "not_place", "not_cards", "declare")
_ALONE = {"maybe": "dont_know", "good": "yes"}
"""Asides that answer, if nothing else is said."""
_JOINS = (",", "and", "but", "or")
_ASIDES = (*_JOINS, "chat", "good", "sorry", "maybe", "correction")
_WHEN_ASKED = {
    **dict.fromkeys(("card_at", "place", "found_at"), "guess"),
    **dict.fromkeys(("card_not_at", "not_place"), "ask_if"),
    **dict.fromkeys(("found", "got_it", "have", "lack", "empty"), "ask_card"),
    **dict.fromkeys(("yes", "no", "good"), "tag"),
    **dict.fromkeys(("searched", "declare", "withdraw", "have_nothing", "dont_know"), "question"),
    "and_you": "ask_partner",
}
"""What a clause is if a question mark ends it."""

_NEGATIONS = {"not", "no", "nothing", "dont", "didnt", "cannot", "doubt", "empty", "hardly"}
_DENYING = {"lie", "lying", "lied", "joke", "joking", "false", "untrue", "opposite", "retraction"}
_SUPPOSING = {
    *("if", "unless", "think", "imagine", "pretend", "assume", "assuming", "said", "says", "when"),
    *("once", "until", "last", "previous", "yesterday", "used", "except", "apart", "besides"),
    *("supposedly", "according", "claims", "hypothetically", "otherwise", "usually", "dream"),
    *_DENYING,
}
"""An unknown clause with one of these words may take back the rest of its sentence."""
_POINTING = pattern("object | circle | (?<! is) shade | (?<= .) (?<! ;|chat) man | man at")
"""Words that point out an object in place of the card, as in "a small grey dot on the left"."""
_NOT_OF_A_THING = {
    *("am", "will", "go", "search", "searched", "searching", "skip", "wasted", "where"),
    *("done", "from", "away", "#", "%", "was"),
    *(_NEGATIONS - {"no"}),
    *(_SUPPOSING - {"last"}),
}


@dataclass
class Clause:
    """A clause, or one item of a clause that lists places.

    Attributes:
        kind: A dialogue act, or another kind of `cardsbot.language.grammar`, or "several" for
            different places that are offered as one, or "question" for one that no act asks.
        place: The place that it names.
        cards: The cards that it names, in rising order.
        words: Its words.
        sentence: The number of its sentence.
        marks: Which of "maybe", "now", "earlier" and "too" its sentence has.
        retracted: Whether the speaker took it back.
    """

    kind: str
    place: Mention | None = None
    cards: tuple[int, ...] = ()
    words: Sequence[str] = ()
    sentence: int = 0
    marks: frozenset[str] = frozenset()
    retracted: bool = False


def read(
    text: str, own: frozenset[str] = frozenset(), names: Sequence[str] = (), asked: str = ""
) -> list[Clause]:
    """Return the clauses of a text that say something, in order.

    Args:
        text: What was typed. More than `MAX_CHARACTERS` say nothing.
        own: The words of a user's names for places.
        names: Names of places that may be given in quotation marks.
        asked: The act of the message that the text replies to.
    """
    if len(text) > MAX_CHARACTERS:
        return []
    clauses = [*_clauses(_words(text, own, names))]
    said: list[Clause] = []
    between: set[str] = set()  # The kinds of the asides since the last clause that was settled.
    alone = sum(clause.kind not in _JOINS for clause in clauses) == 1
    for clause in clauses:
        if clause.kind in _ASIDES:
            between.add(clause.kind)
        else:
            clause.kind = _fill_in(clause, said[-1] if said else Clause(""), between, asked, alone)
            _settle(clause, said, between, asked)
            between = set()
    if not said:
        return [Clause(act) for kind, act in _ALONE.items() if kind in between][:1]
    return _trusted(said)


def _words(text: str, own: frozenset[str], names: Sequence[str]) -> list[str]:
    """A text's words, where a name in quotation marks is one word."""
    if not names or '"' not in text:
        return words_of(text, own)
    quoted = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pieces = re.split(f'"({quoted})"', text)
    return [
        word
        for at, piece in enumerate(pieces)
        for word in ([f'&"{piece}'] if at % 2 else words_of(piece, own))
    ]


def _clauses(words: list[str]) -> Iterator[Clause]:
    """Yield the clauses of each sentence, as the grammar alone reads them."""
    runs = [[*run] for _, run in groupby([*words, "."], lambda word: word in (".", "?"))]
    pointing = bool(_POINTING.search(encode(words)))
    runs = runs[1:] if runs[0][0] in (".", "?") else runs
    for number, (sentence, end) in enumerate(zip(runs[::2], runs[1::2], strict=True)):
        sentence, cards = find_cards(sentence)
        sentence, places = find_places(sentence)
        marks = frozenset({"maybe", "now", "earlier", "too"} & {*sentence})
        sentence = [word for word in sentence if word not in marks]
        clauses = [Clause("maybe")] if "maybe" in marks else []
        for kind, start, stop in cut(encode(sentence)):
            said = sentence[start:stop]
            named = [cards.pop(0) for word in said if word in ("#", "%")]
            named = named[-1:] if "switch" in said else named
            clause = Clause(kind, None, tuple(sorted({*sum(named, ())})), said, number, marks)
            clauses += _placed(clause, [places.pop(0) for word in said if word == "@"], pointing)
        last = next(
            (each for each in reversed(clauses) if each.kind not in (*_JOINS, "chat")), None
        )
        if "?" in end and last:
            for each in clauses:
                if each.words is last.words:
                    each.kind = _asked(each, "or" in sentence)
        for clause in clauses:  # A question about an object describes it all the same.
            if pointing and clause.kind in ("place", "guess", "ask_if"):
                clause.kind = "thing"
        yield from clauses


def _asked(clause: Clause, either: bool) -> str:
    if clause.kind == "cards" and len(clause.cards) < 6:
        return "ask_card"
    if clause.kind == "you_search" and clause.words == ["you", "@"]:
        return "ask_partner" if clause.place and clause.place.text[:2] == "at" else clause.kind
    if clause.place and clause.place.text == "right" and clause.kind == "place":
        return "several" if either else "tag"
    return _WHEN_ASKED.get(clause.kind, clause.kind)


def _placed(clause: Clause, places: list[Mention], pointing: bool) -> list[Clause]:
    """Give a clause its place. A list of places is a clause for each, unless it is one claim."""
    if clause.kind == "unknown" and pointing:
        main = [*clause.words]
        if "@" in main:  # What follows "that" or "from" is of something else.
            rest = main.index("@")
            main[rest:] = takewhile(lambda word: word not in ("that", "from"), main[rest:])
        if not (_NOT_OF_A_THING & {*main} or ("@", "of") in pairwise(main)):
            clause.kind = "thing"
            places = [place for place in places[: main.count("@")] if place.locative]
    if clause.kind == "unknown" or not places:
        return [clause]
    if clause.kind in _CLAIMS:
        place: Mention | None = places[0]
        for other in places[1:]:
            place = place and place.narrowed(other)
        if place is None or place.formula.is_contrary:
            return [replace(clause, kind="several")]
        # "I found the exit" does not say that the card is there.
        is_object = clause.words[-2:] == ["found", "@"] and place.text.startswith("the ")
        known = place.locative and not is_object
        return [replace(clause, kind=clause.kind if known else "unknown", place=place)]
    if clause.kind == "ask_if" and len(places) > 1:
        return [replace(clause, kind="ask_card")]
    if clause.kind in _PLANS and "or" in clause.words:
        return [replace(clause, kind="several")]
    return [replace(clause, place=place) for place in places]


def _fill_in(clause: Clause, last: Clause, between: set[str], asked: str, alone: bool) -> str:
    """Return the kind of a clause that leaves its subject or verb to the one before."""
    kind, same_sentence = clause.kind, last.sentence == clause.sentence
    if kind == "place" and clause.place and clause.place.text == "right":
        answers = alone and asked in ("", "ask_card", "ask_partner")
        found = last.kind == "found" or (last.kind, asked) == ("got_it", "ask_card")
        if not (answers or (found and same_sentence) or last.place or _corrects(last, between)):
            return "yes" if alone else "chat"
    if kind == "place" and "now" in clause.marks and last.kind in ("", "past", "dont_know"):
        return "self_at"  # "Currently top left."
    if kind == "place" and "too" in clause.marks and not (same_sentence and last.kind in _CLAIMS):
        return last.kind if last.kind in (*_DENIALS, *_PLANS) else "unknown"  # "The top too."
    if kind == "you_search" and clause.words == ["you", "@"]:
        return kind if last.kind in _PLANS else "unknown"  # "Me top, you left", but "you left".
    imperative = kind in ("you_search", "advice") and "you" not in clause.words
    if imperative and same_sentence and "and" in between:
        if last.words[:2] in (["i", "will"], ["let", "me"]):
            return "i_search"  # "I'll go down and check the bottom."
        return "unknown" if last.kind in ("unknown", "past", "unsearched", "plan") else kind
    if kind in ("not_place", "not_cards") and last.kind not in _CONTRASTED:
        return "chat"  # "I searched the left, but not the top" does not rule out the top.
    if kind == "except":  # "Anywhere but the top", and not "I searched the left except the top".
        return "card_not_at" if last.kind in ("", "yes", "no", "dont_know") else "unknown"
    if kind == "declare" and (last.cards or (len(clause.words) == 1 and not alone)):
        return "unknown"  # "Hearts? That's impossible."
    if kind == "rather" and not last.place:
        return "unknown"
    return kind


def _corrects(last: Clause, between: set[str]) -> bool:
    return bool({"correction", "sorry"} & between) or last.kind in ("retraction", "no")


def _settle(clause: Clause, said: list[Clause], between: set[str], asked: str) -> None:
    """Add a clause to those before it, or let it change the last of them."""
    last = said[-1] if said else Clause("")
    kind, same_sentence = clause.kind, last.sentence == clause.sentence
    if kind == "rather":  # "Top... no bottom."
        last.place = clause.place
    elif kind in ("place", "guess") and clause.words == ["@"]:
        if not _continue(clause, said, between):
            said.append(clause)
    elif kind == "tag":
        last.kind = _WHEN_ASKED.get(last.kind, last.kind) if same_sentence else last.kind
    elif kind == "empty" and last.place and (last.kind in _LOOKED_AT or "there" in clause.words):
        last.kind = "card_not_at"
    elif kind in ("found", "there") and last.kind in _LEADS_TO_IT and not clause.cards:
        if "said" not in last.words and (same_sentence or kind == "there"):
            last.kind = "found_at"  # "I checked the top and found it."
        else:
            said[-1] = clause
    elif kind == "mine" and last.place:
        last.kind = "i_search"  # "Skip the left, I'll take it."
    elif kind == "no" and last.kind == "guess":
        last.kind = "card_not_at"  # "The left? No."
    elif kind == "retraction" or (kind == "no" and (same_sentence or not asked)):
        last.retracted = _states(last) and not last.kind.startswith("ask")
        said.append(clause)
    elif "or" in between and (last.place or last.cards) and kind != "unknown":
        last.kind = "several"
    elif _corrects(last, between) and kind == last.kind and (last.place or kind == "propose"):
        said[-1] = clause
    elif kind != "chat":
        said.append(clause)


def _continue(clause: Clause, said: list[Clause], between: set[str]) -> bool:
    """Let a place alone correct or narrow the place before it. Return whether it is used up."""
    corrects = bool(said) and _corrects(said[-1], between)
    while len(said) > 1 and said[-1].kind in ("retraction", "no"):
        said.pop()
    last = said[-1] if said else Clause("")
    if last.place is None or clause.place is None:
        return last.kind in ("ask_partner", "several") and clause.kind == "guess"
    both = last.place.narrowed(clause.place)
    same_sentence = last.sentence == clause.sentence
    led = clause.place.text.startswith(("at ", "near ", "to ")) and "but" not in between
    if corrects:
        if last.kind == "past" or (last.kind in _DENIALS and "correction" not in between):
            return False
        last.place, last.retracted = clause.place, False
    elif last.kind in _CLAIMS:
        if both is None or "or" in between:
            last.kind = "several"
        elif clause.kind == "place":
            last.place = both
        elif same_sentence:
            last.kind, last.place = _WHEN_ASKED.get(last.kind, last.kind), both
    elif last.kind in _DENIALS and "maybe" in between:
        return False
    elif both and led and same_sentence:
        last.place = both
    elif last.kind == "self_not_at":
        clause.kind = "self_at"
        return False
    elif last.kind in _DENIALS:
        return "not" not in last.words  # "Not the left, the top" offers the top instead.
    return True


def _states(clause: Clause) -> bool:
    return bool(clause.place or clause.cards or clause.kind in ("found", "declare"))


def _doubts(unknown: Clause, distance: int, clause: Clause) -> bool:
    """Whether an unknown clause, so many clauses after another, may deny it or suppose it."""
    words, same_sentence = {*unknown.words}, unknown.sentence == clause.sentence
    if (distance > 0 and words & _DENYING) or (same_sentence and words & _SUPPOSING):
        return True
    if distance == 1 and words & _NEGATIONS:
        return clause.kind not in _DENIALS if "there" in words else len(words) <= 3
    # "I searched the left and ..." may go on to say that the card was there.
    return distance == 1 and same_sentence and clause.kind == "searched" and "will" not in words


def _trusted(said: list[Clause]) -> list[Clause]:
    """Leave out what was retracted, and mark what is in doubt or is contradicted."""
    unknown = [(at, each) for at, each in enumerate(said) if each.kind in ("unknown", "and_you")]
    for at, clause in enumerate(said):
        introduced = at > 0 and said[at - 1].kind in ("found", "got_it", "dropped")
        loose = unknown and clause.kind in _FRAGMENTS and not introduced
        doubted = any(_doubts(other, there - at, clause) for there, other in unknown)
        if _states(clause) and (loose or doubted):
            clause.kind = "unknown"
    kept = [clause for clause in said if not clause.retracted and clause.kind != "retraction"]
    for first, second in pairwise(each for each in kept if each.kind in ("card_at", "self_at")):
        rivals = (first.kind, first.cards) == (second.kind, second.cards)
        if rivals and first.place and second.place and not first.place.narrowed(second.place):
            first.kind = second.kind = "several"
    return kept
