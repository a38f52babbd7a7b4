"""What messages mean: for each, a distribution over the squares of a board."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath
from cardsbot.game.board import DATA, Board, built_in, load_board, read_only
from cardsbot.game.meanings_file import MAX_MEANINGS, plain_name, read_meanings

_SIDES = ("top", "bottom", "left", "right", "middle")
VOCABULARIES = {
    "naacl2013": _SIDES,
    "acl2013": (*_SIDES, "top left", "top right", "bottom left", "bottom right"),
}


@dataclass(frozen=True, eq=False)
class Meanings:
    """`probabilities[m, n]` is Pr(square n | the message `names[m]`)."""

    names: tuple[str, ...]
    probabilities: np.ndarray


MeaningsLike = FilePath | Mapping[str, ArrayLike]


def load_meanings(
    meanings: MeaningsLike, board: Board, columns: Mapping[str, str] | None = None
) -> Meanings:
    """Return meanings for a board.

    "naacl2013" has top, bottom, left, right and middle, and "acl2013" adds the four corners. On
    another board than the standard one, each square takes the values of the standard square that is
    nearest its relative position. `cardsbot.game.meanings_file` gives the format of a file.

    Args:
        meanings: One of `VOCABULARIES`, the path of a meanings file, or a mapping from each
            message to its weights. Those are one for each open square in reading order, or a grid
            of the board's shape with 0 on the walls, and need not sum to 1.
        board: The board. Built-in meanings carry over to it by relative position.
        columns: A file's own headings, as in `{"probability": "weight"}`.

    Raises:
        InputError: Unless there are 2 to 100 messages, each with weights that fit the board.
    """
    if isinstance(meanings, Mapping):
        return _checked(meanings, board, "meanings")
    name = built_in("meanings", meanings, VOCABULARIES)
    if name is None:
        return _checked(read_meanings(meanings, board, columns), board, str(meanings))
    standard, estimates = _estimates()
    names = VOCABULARIES[name]
    carried = _carry_over(np.array([estimates[each] for each in names]), standard, board)
    return _checked(dict(zip(names, carried, strict=True)), board, name)


@functools.cache
def _estimates() -> tuple[Board, Mapping[str, ArrayLike]]:
    """The standard board, and the built-in meanings on it."""
    standard = load_board("standard")
    return standard, read_meanings(DATA / "meanings.csv", standard)


def _carry_over(weights: np.ndarray, source: Board, target: Board) -> np.ndarray:
    """Give each square the weights of the squares of `source` nearest its relative position."""

    def relative(board: Board) -> np.ndarray:
        offsets = board.squares - board.squares.min(axis=0)
        return (offsets + 0.5) / (offsets.max(axis=0) + 1)

    distances = ((relative(target)[:, None] - relative(source)) ** 2).sum(axis=2)
    nearest = distances <= distances.min(axis=1, keepdims=True) + 1e-12
    return np.column_stack([weights[:, squares].mean(axis=1) for squares in nearest])


def _checked(weights: Mapping[str, ArrayLike], board: Board, source: str) -> Meanings:
    names = tuple(map(plain_name, weights))
    if not 2 <= len(names) <= MAX_MEANINGS:
        raise InputError(
            f"{source}: a vocabulary needs from 2 to {MAX_MEANINGS} meanings, not {len(names)}"
        )
    if "" in names or len(set(names)) < len(names):
        raise InputError(f"{source}: each meaning needs a name of its own, whatever the case")
    rows = [_distribution(row, board, f"{source}: {name!r}") for name, row in weights.items()]
    return Meanings(names, read_only(np.array(rows)))


def _distribution(weights: ArrayLike, board: Board, source: str) -> np.ndarray:
    try:
        row = np.array(weights, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{source} must be an array of numbers") from None
    if (bad := row[~np.isfinite(row) | (row < 0)]).size:
        raise InputError(f"{source} includes {bad[0]:g}; weights must be finite, and 0 or more")
    if row.shape == board.shape and not row[board.square_at < 0].any():
        row = row[board.square_at >= 0]
    if row.shape != (board.n_squares,):
        raise InputError(
            f"{source} does not fit the board; give {board.n_squares} weights, one for each open "
            f"square, or a grid of shape {board.shape} with 0 on the walls"
        )
    if not row.any():
        raise InputError(f"{source} is 0 everywhere; give it some weight on at least one square")
    row /= row.max()
    return row / row.sum()
