"""What a whole text says: its clauses, each settled by its neighbours.

A place alone narrows, corrects or answers what came before it. A clause that is asked, retracted or
within reach of an unknown "if" is no claim. Fragments count only in a text that is wholly known,
since the unknown part may say anything of them: "the left? barren".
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
_JOINS = (",", "and", "but", "or")
_ASIDES = (*_JOINS, "chat", "good", "sorry", "maybe")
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
    """

    kind: str
    place: Mention | None = None
    cards: tuple[int, ...] = ()
    words: Sequence[str] = ()
    sentence: int = 0
    marks: frozenset[str] = frozenset()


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
    between: list[Clause] = []
    alone = sum(clause.kind not in _JOINS for clause in clauses) == 1
    for clause in clauses:
        if clause.kind in _ASIDES or clause.kind == "correction":
            between.append(clause)
        else:
            _settle(clause, said, {each.kind for each in between}, asked, alone)
            between = []
    if not said:
        kinds = {each.kind for each in between}
        return [Clause(act) for kind, act in _ALONE.items() if kind in kinds][:1]
    return _trusted(said)


_ALONE = {"maybe": "dont_know", "good": "yes"}
"""Asides that answer, if nothing else is said."""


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
        last = next((each for each in reversed(clauses) if each.kind not in _ASIDES[:5]), None)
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


def _settle(clause: Clause, said: list[Clause], between: set[str], asked: str, alone: bool) -> None:
    """Add a clause to those before it, or let it change the last of them."""
    last = said[-1] if said else Clause("")
    kind, same_sentence = clause.kind, last.sentence == clause.sentence
    corrects = bool({"correction", "sorry"} & between) or last.kind in ("retraction", "no")
    if kind == "place" and clause.place and clause.place.text == "right":
        answers = alone and asked in ("", "ask_card", "ask_partner")
        if not (answers or corrects or last.place):
            kind = clause.kind = "yes" if alone else "chat"
    if kind == "place" and "now" in clause.marks and last.kind in ("", "past", "dont_know"):
        kind = clause.kind = "self_at"
    if kind == "place" and "too" in clause.marks and not (same_sentence and last.kind in _CLAIMS):
        # "The top too" and "the top next" leave out their verb.
        kind = clause.kind = last.kind if last.kind in (*_DENIALS, *_PLANS) else "unknown"
    if kind == "you_search" and clause.words == ["you", "@"] and last.kind not in _PLANS:
        kind = clause.kind = "unknown"
    if kind == "rather":
        kind, corrects = ("place", True) if last.place else ("unknown", False)
        clause.kind = kind

    if kind in ("place", "guess") and clause.words == ["@"]:
        if not _continue(clause, said, between, corrects):
            said.append(clause)
    elif kind == "several" and "or" in between and said:
        last.kind = kind
    elif kind == "chat":
        pass
    elif kind == "tag":
        last.kind = _WHEN_ASKED.get(last.kind, last.kind) if same_sentence else last.kind
    elif kind == "empty" and last.place and (last.kind in _LOOKED_AT or "there" in clause.words):
        last.kind = "card_not_at"
    elif (
        kind in ("found", "there")
        and last.kind in ("searched", "past", "advice")
        and not clause.cards
    ):
        if last.words[:2] != ["i", "said"] and (same_sentence or kind == "there"):
            last.kind = "found_at"
        else:
            said[-1] = clause
    elif kind == "mine" and last.place:
        last.kind = "i_search"
    elif kind == "no" and last.kind in ("guess", "place") and last.place:
        last.kind = "card_not_at" if last.kind == "guess" else "retracted"
        said += [clause] if last.kind == "retracted" else []
    elif kind == "retraction" or (kind == "no" and (same_sentence or not asked)):
        if (last.place or last.cards or last.kind == "found") and last.kind[:3] != "ask":
            said[-1] = replace(last, kind="retracted", words=[last.kind])
        said.append(clause)
    elif kind in ("not_place", "not_cards") and last.kind and last.kind not in _CONTRASTED:
        pass  # "I searched the left, but not the top" does not rule out the top.
    elif "or" in between and (last.place or last.cards) and kind != "unknown":
        last.kind = "several"
    else:
        if corrects and kind == last.kind and (last.place or kind == "propose"):
            said.pop()
        said.append(clause)


_CONTRASTED = ("card_at", "found_at", "place", "card_not_at", "not_place", "no", "yes", "dont_know")


def _continue(clause: Clause, said: list[Clause], between: set[str], corrects: bool) -> bool:
    """Let a place alone correct or narrow the place before it. Return whether it did."""
    while corrects and len(said) > 1 and said[-1].kind in ("retraction", "no"):
        said.pop()
    last = said[-1] if said else None
    if last is None or last.place is None or clause.place is None:
        return bool(last and last.kind in ("ask_partner", "several") and clause.kind == "guess")
    both = last.place.narrowed(clause.place)
    led = clause.place.text.startswith(("at ", "near ", "to "))
    narrows = led and last.sentence == clause.sentence and "but" not in between
    if last.kind == "retracted" or (corrects and last.kind in (*_CLAIMS, *_PLANS, *_DENIALS)):
        kind = last.words[0] if last.kind == "retracted" else last.kind
        if last.kind in _DENIALS and "correction" not in between:
            return False
        said[-1] = replace(last, kind="place" if kind == "@" else kind, place=clause.place)
    elif last.kind == "past" and corrects:
        return False
    elif last.kind in _CLAIMS:
        if both is None or "or" in between:
            last.kind = "several"
        elif clause.kind == "guess" and last.sentence == clause.sentence:
            last.kind, last.place = _WHEN_ASKED.get(last.kind, last.kind), both
        elif clause.kind == "place":
            last.place = both
    elif last.kind in ("not_place", "card_not_at") and "maybe" in between:
        return False
    elif both and narrows:
        last.place = both
    elif last.kind == "self_not_at":
        clause.kind = "self_at"
        return False
    elif last.kind in ("not_place", "card_not_at"):
        return "not" not in last.words  # "Not the left, the top" offers the top instead.
    return True


def _trusted(said: list[Clause]) -> list[Clause]:
    """Mark as unknown each clause that an unknown one may deny, suppose or be the rest of."""
    unknown = [at for at, clause in enumerate(said) if clause.kind in ("unknown", "and_you")]
    for at, clause in enumerate(said):
        before = said[at - 1].kind if at else ""
        introduced = before in ("found", "got_it", "dropped")
        fragment = clause.kind in ("place", "guess", "cards", "not_place", "not_cards", "declare")
        for other in unknown:
            words, near = {*said[other].words}, said[other].sentence == clause.sentence
            curt = other == at + 1 and (len(words) <= 3 or bool({"there", "yes"} & words))
            denied = (other > at and words & _DENYING) or (curt and words & _NEGATIONS)
            unfinished = near and other == at + 1 and clause.kind == "searched"
            doubted = denied or unfinished or (near and words & _SUPPOSING)
            stated = clause.place or clause.cards or clause.kind in ("found", "declare")
            if stated and (doubted or (fragment and not introduced)):
                clause.kind = "unknown"
    claims = [each for each in said if each.kind in ("card_at", "self_at") and each.place]
    for first, second in pairwise(claims):
        rivals = (first.kind, first.cards) == (second.kind, second.cards)
        if rivals and first.place and second.place and not first.place.narrowed(second.place):
            first.kind = second.kind = "several"
    return [clause for clause in said if clause.kind not in ("retraction", "retracted")]
