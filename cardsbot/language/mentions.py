"""The grammar of places: finding the phrases that name one, and reading each as tags.

A phrase is a row and column, or a series of parts such as "in the corridor | on the far left" and
"the top | of the middle room". Each part gives tags (Potts 2012). A part after "of" may instead be
the domain that the others are read in.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cardsbot.language.formulas import BOARD, COLUMNS, MODIFIERS, ROOMS, ROWS, SIDES, Formula
from cardsbot.language.words import encode, pattern

_TAGS = (*SIDES, "middle", "corner", "wall", "hall", "room", "entrance", *ROOMS)
_UNIQUE = ("corner", "wall", "hall", "room", "entrance", "deadend")
"""With "the" and no more, each is one of many, and the phrase does not say which."""
_SHAPES = ("half", "edge")
"""Tags that geometry heeds, and that Potts's formulas do not have."""
_NAMES = {
    "TAG": "|".join((*_TAGS, "&")),
    "NOUN": "side | hand | half | edge | row | column | feature | square",
    "BEFORE": "the | a | at | to | near | precise | top | bottom | middle | over | up | down",
}
_OTHER_SENSES = tuple(
    (pattern(rule, _NAMES), word)
    for rule, word in (
        ("(?<= my|your) (left|right) (?! side|hand|TAG)", "relative"),
        ("(?<= nothing|anything|cards|square|=) left (?! TAG|NOUN|of|from)", "remains"),
        ("(?<= (TAG|side|half|#) is) left (?! TAG|NOUN|of)", "remains"),
        ("(?<= only #) left", "remains"),
        ("(?<= i am|you are|that is) right (?! TAG|NOUN|of|at|near|here|beside)", "yes"),
        ("(?<! BEFORE) right (?= at|near|beside|about|up|down|over)", "precise"),
        ("(?<! the|at|to|precise) right (?= now|here|there)", "now"),
        ("about (?= at|halfway|=) | (?<= precise) about", "near"),
        ("up (?= and? (to|at)? the? precise? (left|right|middle))", "top"),
        ("down (?= and? (to|at)? the? precise? (left|right|middle))", "bottom"),
        ("(?<= (left|right) and) up (?= ;|$)", "top"),
        ("(?<= (left|right) and) down (?= ;|$)", "bottom"),
    )
)
_PART = pattern(
    """(?P<of> of)?
    (?P<distance> near? = (square|row|column)? (?P<way> left|right|up|down|away|over)? from)?
    (?P<lead> ((?<= TAG) (here|there) (?= at))? (at|to|near|beside|over|up|down|precise)*)
    (all of?)? (?P<article> the|a|my|your|that)? (all|big|near|precise|= (?= feature))*
    (?P<head> (TAG|NOUN|halfway) (precise? TAG|NOUN)* (board|circle)? | board | circle
        | (?<= of) mine)""",
    _NAMES,
)
_SQUARE = pattern(
    """(?P<lead> (at|to|near)*) (the? (square|position) at?)?
    (row (?P<rows> SPAN) ((;|and)? at? column (?P<columns> SPAN))?
    | column (?P<columns_first> SPAN) ((;|and)? at? row (?P<rows_second> SPAN))?
    | ;? (?P<row> =) ; (?P<column> =) (?! ; =|square|~)
    | the (?P<nth_row> =) row (?! from) | the (?P<nth_column> =) column (?! from))
    (?! (to|through|or|;|and) =)""",
    {"SPAN": "= ((to|through) =)?"},
)
_FEW = 3
"""So many squares from a wall is still near it."""

Span = tuple[int, int]


class Mention(NamedTuple):
    """A phrase that names a place.

    Attributes:
        parts: The tags of each part, as typed.
        domain: The tags of the place that the parts are read in; none for the board.
        rows: The first and last row that it names, if any.
        columns: The first and last column that it names, if any.
        name: A meaning's name, if that was given in quotation marks.
        exact: Whether the tags say all that the phrase does. If not, it names a smaller place.
        locative: False of a phrase such as "a wall", which does not say where something is.
        text: Its words.
    """

    parts: tuple[tuple[str, ...], ...] = ()
    domain: tuple[str, ...] = ()
    rows: Span | None = None
    columns: Span | None = None
    name: str | None = None
    exact: bool = True
    locative: bool = True
    text: str = ""

    @property
    def tags(self) -> tuple[str, ...]:
        """The tags of all its parts, in order and once each."""
        said = dict.fromkeys(tag for part in self.parts for tag in part)
        if "halfway" in said and len(said.keys() & {*SIDES}) == 1:
            said["middle"] = None  # "On the left, halfway down."
        return tuple(tag for tag in said if tag != "halfway")

    @property
    def order(self) -> tuple[str, ...]:
        """The tags of its formula, as typed."""
        wall = self.domain if {"wall", "edge"} & {*self.domain} else ()
        return tuple(tag for tag in (*self.tags, *wall) if tag not in _SHAPES)

    @property
    def formula(self) -> Formula:
        """What it says, in Potts's terms."""
        domain = () if {"wall", "edge"} & {*self.domain} else self.domain
        return Formula("_".join(domain) or BOARD, frozenset(self.order))

    @property
    def square(self) -> tuple[int, int] | None:
        """The row and column, if it names just one square."""
        if self.rows and self.columns and len({*self.rows}) == len({*self.columns}) == 1:
            return self.rows[0], self.columns[0]
        return None

    def narrowed(self, other: "Mention") -> "Mention | None":
        """Return the place that both describe, or None if they are different places."""
        if self.name or other.name:
            return self if self == other else None
        if (self.rows and other.rows) or (self.columns and other.columns):
            return self if self[:4] == other[:4] else None
        if self.square or other.square:
            return self if self.square else other
        if self.domain:
            return None if Formula(BOARD, frozenset(self.domain + other.tags)).is_contrary else self
        both = self._replace(
            parts=self.parts + other.parts,
            rows=self.rows or other.rows,
            columns=self.columns or other.columns,
            exact=self.exact and other.exact,
            text=f"{self.text} , {other.text}",
        )
        return other if other.domain else None if both.formula.is_contrary else both


def find_places(words: list[str]) -> tuple[list[str], list[Mention]]:
    """Put `@` for each phrase that names a place in the words of one sentence.

    Returns:
        The words, and the place of each mark in turn.
    """
    code = encode(words)
    if "left" in words or "right" in words or "middle" in words or "about" in words:
        words = [*words]
        for rule, word in _OTHER_SENSES:
            for found in rule.finditer(code):
                words[found.start()] = word
                code = encode(words)
    marked, mentions, at = [], [], 0
    while at < len(words):
        mention, end = _square(words, code, at) or _phrase(words, code, at)
        if mention:
            mentions.append(mention._replace(text=" ".join(words[at:end]).replace("&", "")))
        marked.append("@" if mention else words[at])
        at = end if mention else at + 1
    return marked, mentions


def _square(words: list[str], code: str, start: int) -> tuple[Mention, int] | None:
    found = _SQUARE.match(code, start)
    if not found:
        return None
    spans: dict[str, Span] = {}
    for group in filter(found.group, found.re.groupindex):
        if numbers := [int(word) for word in words[slice(*found.span(group))] if word.isdecimal()]:
            spans["rows" if "row" in group else "columns"] = min(numbers), max(numbers)
    # People count "the third row" from different places.
    exact = not ("near" in words[start : found.end()] or found["nth_row"] or found["nth_column"])
    return Mention((), (), spans.get("rows"), spans.get("columns"), exact=exact), found.end()


def _parts(code: str, start: int) -> Iterator[re.Match[str]]:
    at = start
    while (part := _PART.match(code, at)) and not (part["of"] and at == start):
        if at > start and _SQUARE.match(code, at):
            return
        yield part
        at = part.end()


def _phrase(words: list[str], code: str, start: int) -> tuple[Mention | None, int]:
    if not _PART.match(code, start):
        return None, start
    parts: list[tuple[str, ...]] = []
    domain: tuple[str, ...] = ()
    exact, found = True, [*_parts(code, start)]
    for before, part in zip([None, *found], found, strict=False):
        said = words[slice(*part.span())]
        if quoted := [word[2:] for word in said if word.startswith('&"')]:
            return Mention(name=quoted[0]), part.end()
        tags = _tags(words, part)
        core = {*tags} - {*MODIFIERS, *_SHAPES}
        framing = words[part.end() - 1] in ("board", "circle", "mine")
        exact &= (bool(core) or framing) and not {"beside", "feature", "big", "from"} & {*said}
        exact &= not (core & {*_UNIQUE} and len(found) == len(core) == 1 and "the" in said)
        if not core or domain:
            exact &= not core
        elif not (before and part["of"] and parts):
            parts.append(tags)
        elif _is_direction(words, before) and not {"edge", "half"} & {*tags}:
            exact = False  # "To the left of the room" is near the room, and not in it.
            parts[-1] = parts[-1] if core == {"middle"} else ("approx", *tags)
        elif domain := _domain(tags, parts[-1]):
            continue
        else:
            parts.append(tags)
    named = any({*tags} - {*MODIFIERS, *_SHAPES, "halfway"} for tags in parts)
    if not named and not (
        found and (found[0]["distance"] or ("halfway",) in (p[-1:] for p in parts))
    ):
        return None, start
    noun = words[start] == "a" or words[found[0].start("head")] in ("wall", "deadend")
    locative = bool(found[0]["lead"]) or not noun
    return Mention(tuple(parts), domain, exact=exact, locative=locative), found[-1].end()


def _tags(words: list[str], part: re.Match[str]) -> tuple[str, ...]:
    renamed = {"near": "approx", "beside": "approx", "row": "edge", "column": "edge"}
    kept = {*_TAGS, *MODIFIERS, *_SHAPES, "halfway"} - {"square"}
    said = (renamed.get(word, word) for word in words[part.start("lead") : part.end()])
    tags = tuple(word.lstrip("&") for word in said if word in kept or word[0] == "&")
    if not part["distance"]:
        return tags
    if part["way"] and "middle" in tags:
        way = words[part.start("way")]
        return tuple(
            {"up": "top", "down": "bottom"}.get(way, way) for _ in {way} - {"away", "over"}
        )
    distance = next(word for word in words[part.start() :] if word.isdecimal())
    return ("square", *tags) if int(distance) <= _FEW else ()


def _is_direction(words: list[str], part: re.Match[str]) -> bool:
    """Whether a part is as in "to the left of" or "left of", and not as in "the left of"."""
    head = words[slice(*part.span("head"))]
    one_side = head[0] in SIDES and head[1:] in ([], ["side"] if not part["article"] else [])
    lead = words[slice(*part.span("lead"))]
    across = words[part.start("head")] in COLUMNS or not lead
    return one_side and ("to" in lead or (across and not part["article"] and "at" not in lead))


def _domain(tags: tuple[str, ...], inner: tuple[str, ...]) -> tuple[str, ...]:
    """The domain that the tags after "of" name, if the tags before it are read within them."""
    rows, columns = (tuple(tag for tag in tags if tag in axis) for axis in (ROWS, COLUMNS))
    if rows and columns:
        return rows + columns
    if rows or columns:
        along = {"wall", "edge"} & {*tags} and {*inner} & {*(COLUMNS if rows else ROWS)}
        return (*rows, *columns, "wall") if along else ()
    if "middle" in tags:
        return () if "edge" in tags or "middle" in inner else ("middle",)
    return tuple(tag for tag in tags if tag in (*ROOMS, "hall", "room"))[:1]
