"""The rounds of Colors in Context, from the layout of the official `filteredCorpus.csv`."""

import gzip
import math
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cardsbot.base.errors import InputError, one_of
from cardsbot.base.files import FilePath, read_text
from cardsbot.base.tables import number, records, refuse_slips

CONDITIONS = ("close", "split", "far")
MOST_CHARACTERS = 200_000_000
PAPER = "paper"
"""In the place of a file of splits, this gives the paper's."""
_PAPER_STARTS = {"1124-1": "train", "2641-2": "dev", "5913-4": "test"}
_PAPER_SIZES = {"train": 316, "dev": 317, "test": 315}
_FIELDS = {"ColH": 360, "ColS": 100, "ColL": 100}
_SHOWN = [place + field for place in ("click", "alt1", "alt2") for field in ("Status", *_FIELDS)]

Color = tuple[float, float, float]
"""Hue from 0 to 360, and saturation and lightness from 0 to 100."""


class Round(NamedTuple):
    """One round. Models see `words` and `colors` alone; the rest is for scoring.

    The file lists the clicked colour first, so `colors` is sorted by value instead. `target` and
    `clicked` are positions in it. `words` joins the speaker's messages with " ~ ".
    """

    game: str
    words: str
    colors: tuple[Color, ...]
    target: int
    clicked: int
    condition: str


def read_rounds(
    corpus: FilePath, splits: FilePath | None = None, split: str | None = None
) -> list[Round]:
    """Read every round of a corpus, which may be gzipped, or those of one split.

    As in the paper, a round in which only the listener wrote does not count.

    Rows and columns may be in any order. A round's messages are joined in the order of `msgTime`,
    or else of the file. A gzipped file's name must end in `.gz`, and a corpus may have 200 million
    characters. The paper's splits need one or more whole splits, in the official order.

    Args:
        corpus: A table in the layout of `filteredCorpus.csv`.
        splits: A table of gameid and split, or "paper" for the paper's splits.
        split: The name of the split to read.

    Raises:
        InputError: A row is malformed, a game has no split, or a split's name looks like a slip.
    """
    if (splits is None) != (split is None):
        raise InputError(
            "--splits (a table, or 'paper') and --split (a name in it) go together; "
            "give both, or neither for every round"
        )
    shown: dict[tuple[str, float], tuple[int, Round, list[tuple[float, str]]]] = {}
    columns = ["gameid", "roundNum", "role", "contents", *_SHOWN]
    table = records(corpus, _text(corpus), columns, ["condition", "msgTime"], comments=False)
    for line, (game, count, role, words, *cells, condition, time) in table:
        where = f"{corpus}, line {line}"
        here = _round(where, game, condition, cells)
        key = game, number(where, "roundNum", count)
        first, above, messages = shown.setdefault(key, (line, here, []))
        if here._replace(clicked=above.clicked) != above:
            raise InputError(
                f"{where}: round {count} of game {game} has other colours, or another condition, "
                f"on line {first}; give each game an id of its own"
            )
        if _choice(where, "role", role, ("speaker", "listener")) == "speaker":
            sent = math.inf if time in ("", "NA") else number(where, "msgTime", time)
            messages.append((sent, words))
    rounds = [each._replace(words=_joined(said)) for _, each, said in shown.values() if said]
    if not rounds:
        raise InputError(f"{corpus}: no round has a speaker's message")
    if splits is None or split is None:
        return rounds
    games = _paper_splits(corpus, rounds) if splits == PAPER else _read_splits(splits, rounds)
    if (split := split.strip().lower()) not in (found := {games[each.game] for each in rounds}):
        raise InputError(
            f"{corpus}: no game is in split {split!r}, only in {', '.join(sorted(found))}"
        )
    return [each for each in rounds if games[each.game] == split]


def _joined(messages: Sequence[tuple[float, str]]) -> str:
    """In the order of their times or, if any has none, of the file."""
    if all(sent < math.inf for sent, _ in messages):
        messages = sorted(messages, key=lambda message: message[0])
    return " ~ ".join(words for _, words in messages)


def _text(path: FilePath) -> str:
    if Path(path).suffix.lower() != ".gz":
        return read_text(path, MOST_CHARACTERS)
    try:
        with gzip.open(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeDecodeError):
        raise InputError(
            f"{path}: not a whole gzip file of UTF-8 text; fetch it again or, if it is already "
            "unpacked, take .gz off its name"
        ) from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{path}: too large; the limit is {MOST_CHARACTERS:,} characters")
    return text


def _choice(where: str, what: str, cell: str, choices: Sequence[str]) -> str:
    try:
        return one_of(what, cell, choices)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _round(where: str, game: str, condition: str, cells: Sequence[str]) -> Round:
    if not game:
        raise InputError(f"{where}: gameid is empty")
    values = []
    for column, cell in zip(_SHOWN, cells, strict=True):
        if most := _FIELDS.get(column[-4:]):
            values.append(number(where, column, cell.removesuffix("%"), least=0))
            if values[-1] > most:
                raise InputError(f"{where}: {column} is {cell}; it must be {most} at most")
    colors = list(zip(values[::3], values[1::3], values[2::3], strict=True))
    targets = [
        c for c, status in zip(colors, cells[::4], strict=True) if status.lower() == "target"
    ]
    if len(targets) != 1:
        raise InputError(f"{where}: {len(targets)} colours have the status target; one must")
    order = tuple(sorted(colors))
    condition = condition and _choice(where, "condition", condition, CONDITIONS)
    return Round(game, "", order, order.index(targets[0]), order.index(colors[0]), condition)


def _read_splits(path: FilePath, rounds: Sequence[Round]) -> dict[str, str]:
    games: dict[str, str] = {}
    table = list(records(path, read_text(path, 10_000_000), ("gameid", "split")))
    uses = ((line, split.lower()) for line, (_, split) in table)
    refuse_slips(path, "split", uses, known=_PAPER_SIZES, remedy="or give it a name less alike")
    for line, (game, split) in table:
        if not split or games.setdefault(game, split.lower()) != split.lower():
            raise InputError(f"{path}, line {line}: game {game} needs one split, and only one")
    if missing := [each.game for each in rounds if each.game not in games]:
        raise InputError(
            f"{path}: no split for game {missing[0]}; give every game one, such as 'unused'"
        )
    return games


def _paper_splits(corpus: FilePath, rounds: Sequence[Round]) -> dict[str, str]:
    """The file may hold any of the three splits, but each one whole."""
    games, split = {}, ""
    for game in dict.fromkeys(each.game for each in rounds):
        games[game] = split = _PAPER_STARTS.get(game, split)
    if not Counter(games.values()).items() <= _PAPER_SIZES.items():
        raise InputError(
            f"{corpus}: the paper's splits need the official games in the official order; "
            "give a table of gameid and split, or no splits for every round"
        )
    return games
