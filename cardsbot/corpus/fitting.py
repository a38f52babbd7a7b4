"""Estimating meanings, Pr(square | formula), as Potts (2012) does: count, smooth, normalise.

C(n) starts as the number of a formula's tokens at square n. A round of smoothing replaces it by

    (2 C(n) + the sum of C(m) over the open neighbours m of n) / (2 + the number of those).

The paper's Definition 4 prints another divisor, which diverges; this one gives its Table 5. A fit
is scored by the mean log2 probability of held-out tokens, in five-fold cross-validation.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.files import FilePath
from cardsbot.corpus import phrases as reading
from cardsbot.corpus.english import Description, assertions
from cardsbot.corpus.phrases import Phrase, folds_of, square_number
from cardsbot.corpus.reader import corpus_of, name_boards
from cardsbot.corpus.reports import listed
from cardsbot.corpus.sources import entries, named_as_transcripts
from cardsbot.game.board import Board, load_board
from cardsbot.game.meanings import VOCABULARIES
from cardsbot.game.meanings_file import MAX_MEANINGS, write_meanings
from cardsbot.language.formulas import MODIFIERS, TAGS, Formula, read_formula

MAX_ROUNDS = 1_000
FOLDS = 5
FLOOR = 0.01
"""The even share mixed in when scoring, since a square far from every token has probability 0."""
_ROUNDS_TRIED = 40


class Estimate(NamedTuple):
    """A formula's tokens, its meaning's entropy, and the mean log2 probability of held-out ones."""

    formula: str
    tokens: int
    entropy: float
    held_out: float


@dataclass(frozen=True)
class Fit:
    """Meanings fitted to a corpus.

    Attributes:
        board: The board that they are for.
        meanings: Pr(square | formula) by name, as `make_game(meanings=...)` takes it.
        estimates: The figures of each.
        left_out: The tokens of each formula that had too few.
        others: The tokens of formulas that were not asked for, but have enough.
        phrases: How many phrases were on open squares of the board.
        rounds: The rounds of smoothing.
        best_rounds: The rounds that predict held-out tokens best.
        notes: How the source was read, and what of it was not used.
    """

    board: Board
    meanings: dict[str, np.ndarray]
    estimates: list[Estimate]
    left_out: dict[str, int]
    others: dict[str, int]
    phrases: int
    rounds: int
    best_rounds: int
    notes: list[str]

    def save(self, path: FilePath) -> None:
        """Write the file that `--meanings FILE` takes, or raise `InputError`."""
        write_meanings(path, self.meanings, self.board)

    def summary(self) -> dict[str, Any]:
        """Return all but the meanings themselves, as JSON can hold it."""
        tokens = [each.tokens for each in self.estimates]
        return {
            "board": name_boards(Counter([self.board]))[self.board],
            "phrases": self.phrases,
            "rounds": self.rounds,
            "best_rounds": self.best_rounds,
            "held_out": float(np.average([e.held_out for e in self.estimates], weights=tokens)),
            "uniform": -math.log2(self.board.n_squares),
            "formulas": [each._asdict() for each in self.estimates],
            "left_out": self.left_out,
            "others": self.others,
            "notes": self.notes,
        }


def fit_meanings(
    source: FilePath,
    formulas: Sequence[str] = ("acl2013",),
    *,
    exact: bool = False,
    rounds: int | str = 10,
    min_tokens: int = 10,
    board: Board | FilePath | None = None,
    about: str = "any",
    row: str | None = None,
    origin: int | None = None,
    parser: Callable[[str], Description] | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    tags: Collection[str] = (),
) -> Fit:
    """Estimate meanings from annotated phrases, or from transcripts through the phrase parser.

    Each formula is scored by the mean log2 probability of held-out tokens. That uses five folds of
    whole games, and mixes in 1% of the uniform distribution. "auto" tries up to 40 rounds on the
    same folds, so its score is slightly optimistic. "all" stands for the commonest 100 formulas at
    most. Phrases on another board, or on no open square, are left out and counted.

    Without `row` and `origin`, X is the row and counting starts at 0. Another reading is taken only
    if it alone puts every speaker on an open square. If one merely fits better, the error asks.

    In transcripts, denials, questions, plans and advice do not count. A claim about a card counts
    at that card's square, if it names the card or the game has only one. A place alone is about
    what the partner just asked, or else the speaker. "The top left corner" is `top left`, unless
    one of `formulas` has the tag `corner`.

    Args:
        source: A CSV file, a folder or a zip file.
        formulas: Such as "top right", "C_room" or "middle(top & right)". "acl2013" and
            "naacl2013" stand for those vocabularies, and "all" for every formula in the source.
        exact: Count the phrases that have just a formula's tags, not all that contain them.
        rounds: Rounds of smoothing, or "auto" for those that predict held-out tokens best.
        min_tokens: A formula with fewer is left out.
        board: The board to fit; by default the one with the most phrases.
        about: Of transcripts' phrases, count "any", or only those about "self" or the "card".
        row: Which of annotated phrases' "x" and "y" is the row; usually "x".
        origin: Whether they count from 0 or 1; usually 0.
        parser: Reads transcripts' chat in place of the rules; see `Classifier.describe`.
        seed: Fixes the folds.
        columns: Annotated phrases' own headings; see `read_phrases`.
        tags: Tags of theirs that are meant as written, though they look like slips of others.

    Returns:
        The meanings, with their figures and notes on how the source was read.

    Raises:
        InputError: If the source cannot be read, an option does not apply to it, or fewer than two
            formulas have enough tokens.
    """
    if rounds != "auto":
        rounds = whole_number("the number of rounds, unless auto,", rounds, 0, MAX_ROUNDS)
    whole_number("the least number of tokens", min_tokens, 1)
    names = [formulas] if isinstance(formulas, str) else list(formulas)
    asked = [
        read_formula(each)
        for name in names
        if name.lower() != "all"
        for each in VOCABULARIES.get(name.lower(), [name])
    ]
    maze = None if board is None else load_board(board)
    with entries(source) as found:
        entry = reading.phrase_file(found)
        for_a_table = row is not None or origin is not None or bool(columns or tags)
        if entry and (for_a_table or len(found) == 1 or not named_as_transcripts(found)):
            if parser or about != "any":
                raise InputError(
                    f"{source}: is annotated; --parser and --about are for transcripts"
                )
            meant = [*tags, *(tag for each in asked for tag in (each.domain, *each.tags))]
            phrases, note = reading.placed_phrases(entry, maze, row, origin, columns or {}, meant)
            notes = [note]
        else:
            if for_a_table:
                raise InputError(
                    f"{source}: has no X and Y; leave out --row, --origin, --column and --tag"
                )
            own = frozenset(tag for each in asked for tag in each.tags) - {*TAGS}
            corpus = corpus_of(found)

            def read(text: str, before: str) -> list[Description]:
                return [parser(text)] if parser else assertions(text, before, own)

            phrases = reading.spoken_phrases(corpus, read, about)
            phrases = [p._replace(formula=_as_asked(p.formula, asked)) for p in phrases]
            notes = [f"left out {fault}" for fault in corpus.damaged]
            if entry:
                notes.append(f"used the transcripts; for the annotated phrases, give {entry.name}")
    maze, phrases = _on_one_board(str(source), phrases, maze, notes)
    attested = _attested(phrases, exact, min_tokens)
    if "all" in map(str.lower, names):
        asked += [*attested][: max(MAX_MEANINGS - len({*asked}), 0)]
    asked = [*dict.fromkeys(asked)]
    if len(asked) > MAX_MEANINGS:
        raise InputError(f"{len(asked):,} formulas are too many; the limit is {MAX_MEANINGS}")
    others = {each.name: tokens for each, tokens in attested.items() if each not in asked}

    counts = _count(phrases, asked, maze, exact, seed)
    tokens = counts.sum(axis=(0, 2)).astype(int).tolist()
    kept = [m for m, count in enumerate(tokens) if count >= min_tokens]
    left_out = {each.name: tokens[m] for m, each in enumerate(asked) if m not in kept}
    if len(kept) < 2:
        raise InputError(f"{source}: {_too_few(min_tokens, left_out, others)}")
    counts = counts[:, kept]
    scores = held_out(
        counts, maze, _ROUNDS_TRIED if rounds == "auto" else max(int(rounds), _ROUNDS_TRIED)
    )
    best = int((scores @ counts.sum(axis=(0, 2))).argmax())
    used = best if rounds == "auto" else int(rounds)
    fitted = smooth(counts.sum(axis=0), maze, used)
    fitted /= fitted.sum(axis=1, keepdims=True)
    meanings = {asked[m].name: meaning for m, meaning in zip(kept, fitted, strict=True)}
    estimates = [
        Estimate(asked[m].name, tokens[m], float(p[p > 0] @ np.log2(1 / p[p > 0])), float(score))
        for m, p, score in zip(kept, fitted, scores[used], strict=True)
    ]
    return Fit(maze, meanings, estimates, left_out, others, len(phrases), used, best, notes)


def _rounds(counts: np.ndarray, board: Board) -> Iterator[np.ndarray]:
    """Yield `counts[..., n]` after no rounds, one round, and so on."""
    beside = board.steps != np.arange(board.n_squares)[:, None]
    values = np.asarray(counts, float)
    while True:
        yield values
        values = (2 * values + (values[..., board.steps] * beside).sum(-1)) / (2 + beside.sum(-1))


def smooth(counts: np.ndarray, board: Board, rounds: int = 10) -> np.ndarray:
    """Smooth counts over a board.

    A round replaces each square's value C by (2 C + the sum over its open neighbours) / (2 + their
    number). The divisor that Potts (2012) prints diverges. This one gives 65 of the 75 values of
    his Table 5, and all 75 once six tokens, found by search, are added in the columns that it
    omits. His 10 rounds were for some 600 phrases.

    Args:
        counts: Of shape (..., squares).
        board: The board. Nothing passes through a wall, visible or not.
        rounds: The number of rounds, up to 1,000.

    Returns:
        An array of the same shape, not normalised.

    Raises:
        InputError: If `rounds` is out of range.
    """
    rounds = whole_number("the number of rounds", rounds, 0, MAX_ROUNDS)
    return next(islice(_rounds(counts, board), rounds, None))


def held_out(counts: np.ndarray, board: Board, rounds: int) -> np.ndarray:
    """Score each fold's tokens by a fit to the other folds.

    Args:
        counts: Of shape (folds, formulas, squares).
        board: The board.
        rounds: The most rounds of smoothing to try.

    Returns:
        The mean log2 probability of a token, of shape (rounds + 1, formulas).
    """
    scores, even = [], 1 / board.n_squares
    for values in islice(_rounds(counts.sum(axis=0) - counts, board), rounds + 1):
        totals = values.sum(axis=-1, keepdims=True)
        fitted = np.divide(values, totals, out=np.full_like(values, even), where=totals > 0)
        scores.append((counts * np.log2((1 - FLOOR) * fitted + FLOOR * even)).sum(axis=(0, 2)))
    return np.array(scores) / counts.sum(axis=(0, 2))


def _as_asked(said: Formula, asked: list[Formula]) -> Formula:
    """Take "the top left corner" as "top left", unless the vocabulary tells them apart."""
    if said.is_corner and not any("corner" in each.tags for each in asked):
        return said._replace(tags=said.tags - {"corner"})
    return said


def _on_one_board(
    source: str, phrases: list[Phrase], board: Board | None, notes: list[str]
) -> tuple[Board, list[Phrase]]:
    """Keep the phrases on the open squares of one board, and note those that were not."""
    boards = Counter(phrase.board for phrase in phrases if phrase.board)
    if not boards:
        raise InputError(f"{source}: no phrase in it names a place on a known board")
    names, board = name_boards(boards), board or boards.most_common(1)[0][0]
    elsewhere = {names[each]: count for each, count in boards.items() if each != board}
    if board not in boards:
        raise InputError(f"{source}: no phrase is on that board; they are on {listed(elsewhere)}")
    if elsewhere:
        notes.append(f"left out the phrases on other boards: {listed(elsewhere)}")
    here = [phrase for phrase in phrases if phrase.board == board]
    if stray := [phrase.where for phrase in here if square_number(phrase) < 0]:
        notes.append(f"left out {len(stray):,} said on no open square, the first at {stray[0]}")
        if len(stray) == len(here):
            raise InputError(f"{source}: no phrase was said on an open square")
    return board, [phrase for phrase in here if square_number(phrase) >= 0]


def _attested(phrases: list[Phrase], exact: bool, least: int) -> dict[Formula, int]:
    """The tokens of each formula, and of each single tag, that has enough; the commonest first."""
    uses = Counter(phrase.formula for phrase in phrases)
    users: dict[tuple[str, str], set[Formula]] = defaultdict(set)
    for said in uses:
        for tag in said.tags:
            users[said.domain, tag].add(said)
    tokens = Counter[Formula]()
    for each in [*uses, *(Formula(domain, frozenset({tag})) for domain, tag in sorted(users))]:
        if each.tags - {*MODIFIERS}:
            rarest_first = sorted((users[each.domain, tag] for tag in each.tags), key=len)
            within = {each} if exact else set.intersection(*rarest_first)
            tokens[each] = sum(uses[said] for said in within)
    return {each: count for each, count in tokens.most_common() if count >= least}


def _count(
    phrases: list[Phrase], asked: list[Formula], board: Board, exact: bool, seed: int
) -> np.ndarray:
    """`[f, m, n]` is how many of fold f's phrases count for formula m at square n."""
    counts = np.zeros((FOLDS, len(asked), board.n_squares))
    matches = {
        said: [
            m for m, each in enumerate(asked) if (said == each if exact else said.contains(each))
        ]
        for said in {phrase.formula for phrase in phrases}
    }
    folds = folds_of([phrase.group for phrase in phrases], FOLDS, seed)
    for fold, phrase in zip(folds, phrases, strict=True):
        counts[fold, matches[phrase.formula], square_number(phrase)] += 1
    return counts


def _too_few(least: int, left_out: dict[str, int], others: dict[str, int]) -> str:
    few = f"; too few for {listed(left_out)}" if left_out else ""
    more = f"; enough for {listed(others, 12)}" if others else ""
    return (
        f"a vocabulary needs two formulas with {least:,} tokens or more{few}{more}; "
        "change --formula or --min-tokens"
    )
