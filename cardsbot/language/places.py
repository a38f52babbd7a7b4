"""The descriptions of a board's places: their words, their truth and their meanings."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.game.board import Board, read_only
from cardsbot.game.meanings import Meanings
from cardsbot.language.formulas import (
    BOARD,
    COLUMNS,
    MODIFIERS,
    ROOMS,
    ROWS,
    SIDES,
    TAGS,
    Formula,
    make_formula,
)
from cardsbot.language.geometry import LANDMARKS, Geometry
from cardsbot.language.mentions import Mention, find_places
from cardsbot.language.words import own_words, words_of

_QUARTERS = tuple(f"{row} {column}" for row in ROWS for column in COLUMNS)
_BANDS = ("top middle", "bottom middle", "middle left", "middle right")
_AREAS = (*SIDES, "middle", *_QUARTERS)
_GEOMETRIC = {*TAGS} - {*ROOMS} | {"deadend"}
_LANDMARK_WORDS = ("in a hallway", "in a room", "at an entrance", "in a dead end")


def _wordings() -> Iterator[tuple[str, str, str]]:
    """Yield the domain, the tags and the words of every description, the simplest first."""

    def at(area: str) -> str:
        return f"{'on' if area in COLUMNS else 'at' if area in ROWS else 'in'} the {area}"

    far = {side: f"{'far' if side in COLUMNS else 'very'} {side}" for side in SIDES}
    yield from ((BOARD, area, at(area)) for area in (*_AREAS, *_BANDS))
    yield from ((BOARD, f"{side} half", f"in the {side} half") for side in SIDES)
    yield from ((BOARD, f"{each} corner", f"in the {each} corner") for each in _QUARTERS)
    yield from ((BOARD, f"precise {side}", at(side).replace(side, far[side])) for side in SIDES)
    yield BOARD, "precise middle", "in the very middle"
    for side in SIDES:
        yield BOARD, f"precise {side} middle", f"in the middle of the {far[side]}"
        yield BOARD, f"{side} wall", f"along the {side} wall"
        yield BOARD, f"{side} middle wall", f"in the middle of the {side} wall"
        for end in COLUMNS if side in ROWS else ROWS:
            yield f"{side} wall", end, f"at the {end} end of the {side} wall"
    yield BOARD, "corner", "in a corner"
    yield BOARD, "wall", "along a wall"
    for landmark, words in zip(LANDMARKS, _LANDMARK_WORDS, strict=True):
        yield BOARD, landmark, words
        for area in (*_AREAS, *_BANDS):
            yield BOARD, f"{area} {landmark}", f"{words} {at(area)}"
    for domain in (*_QUARTERS, "middle"):
        for area in _AREAS:
            if not area == domain == "middle":
                yield domain, area, f"{at(area)} of the {domain}"


PHRASES = {make_formula(domain, tags.split()): words for domain, tags, words in _wordings()}
"""The words for each formula that geometry can place."""


def _name(phrase: str) -> str:
    """A phrase without its preposition and article."""
    return phrase.split(" ", 2)[2]


class Places:
    """The descriptions of one board, numbered in a fixed order.

    First come the game's own meanings, then the descriptions that geometry gives and that are true
    of some square of this board, and last one for each open square in reading order. Rows and
    columns count from 0 at the top left, walls included.

    These are the squares that the plain words are true of:

    - "left", "top right": that side of each centre line.
    - "left half": the same with the centre line, so that two halves cover the board.
    - "middle", "very middle": the central 42% of the height and width, and the central 20%.
    - "far left", "very top": the outer 20%. "Top right corner" is the outer 25% both ways.
    - "top middle": the outer 35%, and the central 42% across.
    - "top wall", "middle of the top wall": the outermost row, and its central 42%.
    - "left of the top right": the first, read within the second (Potts 2012).
    - "room": an open block of 3 by 3, or of 2 by 2 in a space at most 7 long.
    - "hallway": any other straight stretch of 4 squares or more.
    - "entrance", "dead end": a gap that opens on a wider space, and the last two squares of a blind
      alley.
    - "hallway on the left": a landmark within an area.

    A geometric meaning is even over its squares, and fades within two squares of them. If no
    description says just what was typed, a claim takes the smallest that covers it and a denial the
    largest within it, so that both stay true.

    Args:
        board: The board.
        meanings: The game's meanings. The built-in ones are estimated from people's phrases.

    Attributes:
        board: The board.
        names: The name of each description, such as "top right corner" or "row 3, column 5".
        n_given: How many descriptions are the game's own meanings. The rest come from geometry.
        n_worded: How many descriptions come before the squares.
        formulas: For each worded description its tags, or None for a name such as "kitchen".
        meanings: `[d, n]` is Pr(square n | worded description d), for a listener.
        truths: `[d, n]` is whether the plain words of d are true of square n. A name that geometry
            does not know is true where its meaning is at least as likely as chance.
    """

    def __init__(self, board: Board, meanings: Meanings) -> None:
        self._geometry = geometry = Geometry(board)
        covers = {formula: geometry.cover(formula) for formula in PHRASES}
        known = {formula: cover for formula, cover in covers.items() if cover[0].any()}
        by_name = {name: f for f in PHRASES for name in (f.name, _name(PHRASES[f]))}

        formulas: list[Formula | None] = []
        for name in meanings.names:
            formulas.append(None if by_name.get(name) in formulas else by_name.get(name))
        weights = list(meanings.probabilities)
        truths = [
            known[formula][0] if formula in known else weight >= (1 - 1e-9) / board.n_squares
            for formula, weight in zip(formulas, weights, strict=True)
        ]
        composed = [formula for formula in known if formula not in formulas]
        weights += [known[formula][1] / known[formula][1].sum() for formula in composed]
        truths += [known[formula][0] for formula in composed]

        self.board = board
        self.formulas = (*formulas, *composed)
        self.n_given, self.n_worded = len(formulas), len(self.formulas)
        self.meanings, self.truths = read_only(np.array(weights)), read_only(np.array(truths))
        self.names = (
            *meanings.names,
            *(_name(PHRASES[formula]) for formula in composed),
            *(f"row {row}, column {column}" for row, column in board.squares.tolist()),
        )

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in reversed(list(enumerate(self.names)))}

    def find(self, name: str) -> int:
        """Return the number of the description with a name.

        Raises:
            InputError: If this board has no such description.
        """
        if name not in self._numbers:
            raise InputError(
                f"unknown place {name!r}; give one of Places.names, such as {self.names[0]!r} or "
                f"{self.names[-1]!r}"
            )
        return self._numbers[name]

    def centre(self, description: int) -> tuple[float, float]:
        """Return the mean row and column of a description's meaning."""
        if description >= self.n_worded:
            row, column = self.board.squares[description - self.n_worded]
        else:
            row, column = self.meanings[description] @ self.board.squares
        return float(row), float(column)

    def phrase(self, description: int) -> str:
        """Return the words that put something at a description: "in the top right corner"."""
        if description >= self.n_worded:
            return f"at {self.names[description]}"
        if formula := self.formulas[description]:
            return PHRASES[formula]
        name = self.names[description]
        plain = name.replace(" ", "").isalnum() and self._own_tags.get(description)
        if plain and self.locate(Mention((tuple(plain),))) == description:
            return f"in the {name}"
        return f'at "{name}"'

    @cached_property
    def own_words(self) -> frozenset[str]:
        """The words of the game's meanings that plain English does not place, as "kitchen"."""
        named = zip(self.names, self.formulas, strict=False)
        return own_words(name for name, formula in named if formula is None)

    @cached_property
    def _own_tags(self) -> dict[int, frozenset[str]]:
        """The tags of each of the game's meanings that only its name tells from others."""
        tags = {}
        for number, formula in enumerate(self.formulas):
            if formula is None:
                words, found = find_places(words_of(f"the {self.names[number]}", self.own_words))
                if words == ["@"] and {*found[0].order} - _GEOMETRIC:
                    tags[number] = frozenset(found[0].order)
        return tags

    def locate(self, mention: Mention, within: bool = False) -> int | None:
        """Return the description for a phrase of the grammar, or None if there is none.

        Args:
            mention: The phrase.
            within: If no description says just what the phrase does, the smallest that covers it is
                taken, so that a claim stays true. With `within` it is the largest that lies within
                it, so that a denial stays true.
        """
        if mention.name is not None:
            return self.find(mention.name)
        vague = not (mention.order or mention.rows or mention.columns)
        if vague or (within and not mention.exact):
            return None
        if mention.square and mention.exact:
            return self._numbers.get("row {}, column {}".format(*mention.square))
        said = {*mention.order, *mention.domain} - {*MODIFIERS}
        if said - _GEOMETRIC:
            fits = {
                d: tags for d, tags in self._own_tags.items() if tags <= {*mention.order, *said}
            }
            if fits:
                best = max(fits, key=lambda d: len(fits[d]))
                whole = not any(tags - fits[best] for tags in fits.values())
                return best if whole and not (within and said - fits[best]) else None
            if within or not said - _GEOMETRIC <= {*ROOMS}:
                return None
        formula = _formula(mention)
        if within and "approx" in mention.tags and len(formula.tags) == 1:
            formula = formula._replace(tags=formula.tags | {"precise"})  # "Nothing near the top."
        if formula in self._by_formula and not (mention.rows or mention.columns):
            return self._by_formula[formula]
        return self._nearest(mention, formula, within)

    @cached_property
    def _by_formula(self) -> dict[Formula, int]:
        return {formula: number for number, formula in enumerate(self.formulas) if formula}

    def _nearest(self, mention: Mention, formula: Formula, within: bool) -> int | None:
        """The description that best covers a phrase's squares, or that best fills them."""
        if formula.is_contrary:
            return None
        landmarks = formula.tags & {*LANDMARKS}
        area = formula._replace(tags=formula.tags - landmarks - {"wall", "precise", "half"})
        squares = self._geometry.cover(area)[0]
        slack = 0 if mention.exact else 1
        for lines, span in zip(self.board.squares.T, (mention.rows, mention.columns), strict=True):
            if span:
                squares &= (span[0] - slack <= lines) & (lines <= span[1] + slack)
        for part in (*mention.parts, landmarks):
            narrower = _formula(mention._replace(parts=(tuple(part),)))
            if narrower.tags & {*SIDES, *landmarks}:
                inside = squares & self._geometry.cover(narrower)[0]
                squares = inside if within or inside.any() else squares
        shared, sizes = self.truths[:, squares].sum(axis=1), self._sizes
        fitting = np.flatnonzero((shared == sizes) if within else (shared == squares.sum()))

        def rank(description: int) -> tuple[bool, int]:
            words = {*self.names[description].split()}
            size = -sizes[description] if within else sizes[description]
            return not area.tags & {*SIDES} <= words, size

        plain = (d for d in fitting.tolist() if (f := self.formulas[d]) and _suits(f, formula))
        return min(plain, key=rank, default=None) if squares.any() else None

    @cached_property
    def _sizes(self) -> np.ndarray:
        return self.truths.sum(axis=1)


def _formula(mention: Mention) -> Formula:
    """A phrase in the tags that geometry knows."""
    renamed = {"edge": "wall"} | dict.fromkeys({*ROOMS} - {"deadend"}, "room")
    tags = {renamed.get(tag, tag) for tag in mention.tags} - {"approx", "square"}
    domain = [renamed.get(tag, tag) for tag in mention.domain]
    if {*domain} & {*LANDMARKS}:
        return Formula(BOARD, frozenset(domain))
    sides = len(tags & {*SIDES})
    if sides != 1:
        tags -= {"half", "wall"} if sides or "edge" in mention.tags else {"half"}
    if sides == 2 and "precise" in tags and len(mention.parts) == 1:
        tags = tags - {"precise"} | {"corner"}
    return Formula("_".join(domain) or BOARD, frozenset(tags))


def _suits(description: Formula, phrase: Formula) -> bool:
    """Whether a description brings in no landmark or domain that a phrase did not name."""
    domain = description.domain in (BOARD, phrase.domain) or description.domain.endswith("wall")
    sided = description.tags & {*SIDES, "middle"} or description.tags <= phrase.tags
    return bool(domain and sided and description.tags & {*LANDMARKS} <= phrase.tags)
