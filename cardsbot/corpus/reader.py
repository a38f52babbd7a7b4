"""A corpus of transcripts, and its tables."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath
from cardsbot.corpus.sources import Entry, entries, named_as_transcripts
from cardsbot.corpus.transcript import (
    AGENTS,
    CHAT,
    CLOSE,
    COMPLETE,
    DROP,
    METADATA,
    MOVE,
    PICKUP,
    SERVER,
    Transcript,
)
from cardsbot.corpus.transcript_file import parse_transcript
from cardsbot.game.board import BOARDS, Board, load_board

if TYPE_CHECKING:
    import pandas as pd

_COUNTED = {"moves": MOVE, "utterances": CHAT, "pickups": PICKUP, "drops": DROP}
_NO_PLAYER = ("UNKNOWN", "NA", "N/A", "NONE", "NULL")


def name_boards(boards: Counter[Board]) -> dict[Board, str]:
    """Name boards, the commonest first: a built-in one by its name, the others `other_1` on."""
    known = {load_board(name): name for name in BOARDS}
    ranked = [board for board, _ in boards.most_common()]
    others = (board for board in ranked if board not in known)
    known |= {board: f"other_{number}" for number, board in enumerate(list(others), 1)}
    return {board: known[board] for board in ranked}


@dataclass(frozen=True, repr=False)
class Corpus:
    """Some transcripts, with pandas tables of their games, events and utterances.

    The tables have these columns:

    - `games`: `game`, `file`, `board`, the numbers of `cards`, `events`, `moves`, `utterances`,
      `pickups` and `drops`, `seconds`, `clicked_complete`, `closed`, and the metadata in lower
      case.
    - `events`: `game`, `line`, `agent`, `time`, `action`, `contents`, and the agent's `row` and
      `col` after it.
    - `utterances`: `game`, `line`, `agent`, `time`, `text`, the speaker's `row` and `col`, and
      `board`.

    In the files of `cardsbot corpus stats --out`, text that begins with `=`, `+`, `-` or `@` gets
    an apostrophe, so that a spreadsheet does not run it.

    Attributes:
        transcripts: Those that could be read.
        damaged: For each of the others, its file, line and fault.
    """

    transcripts: list[Transcript]
    damaged: list[str]

    def __repr__(self) -> str:
        return f"<Corpus: {len(self.transcripts):,} games, {len(self.damaged):,} damaged>"

    @cached_property
    def boards(self) -> dict[Board, str]:
        """Each board's name in the tables."""
        return name_boards(Counter(each.maze for each in self.transcripts if each.maze))

    @cached_property
    def names(self) -> list[str]:
        """Each game's name in the tables: its file's, or its whole path if others share that."""
        uses = Counter(each.name for each in self.transcripts)
        paths = Counter(each.source for each in self.transcripts)
        return [
            each.name
            if uses[each.name] == 1
            else (each.source if paths[each.source] == 1 else f"{each.source} ({n})")
            for n, each in enumerate(self.transcripts)
        ]

    def _game(self, transcript: Transcript) -> dict[str, Any]:
        actions = transcript.columns.actions
        return {
            "board": self.boards[transcript.maze] if transcript.maze else None,
            "cards": len(transcript.cards),
            "events": len(actions),
            **{name: actions.count(action) for name, action in _COUNTED.items()},
            "seconds": max(transcript.columns.times) / 1000,
            "clicked_complete": COMPLETE in actions,
            "closed": CLOSE in actions,
        }

    @cached_property
    def games(self) -> "pd.DataFrame":
        """A row for each game: its board, counts, length and metadata."""
        import pandas as pd

        games = pd.DataFrame(
            {"game": name, "file": each.source, **self._game(each)}
            | {action.lower(): each.metadata.get(action) for action in METADATA}
            for name, each in zip(self.names, self.transcripts, strict=True)
        )
        for column in games.filter(like="_max_"):
            games[column] = pd.to_numeric(games[column], errors="coerce").convert_dtypes()
        return games

    @cached_property
    def events(self) -> "pd.DataFrame":
        """A row for each row of each game, with the `row` and `col` of its agent just after."""
        import pandas as pd

        tables = [each.columns for each in self.transcripts]
        lines, agents, times, actions, contents, squares = map(
            chain.from_iterable, zip(*tables, strict=True)
        )
        games = np.repeat(np.arange(len(tables)), [len(table.lines) for table in tables])
        codes, distinct = pd.factorize(np.fromiter(squares, object, len(games)))
        rows, cols = (pd.array([s[axis] for s in distinct], "Int64") for axis in (0, 1))
        return pd.DataFrame(
            {
                "game": pd.Categorical.from_codes(games, self.names),
                "line": np.fromiter(lines, np.int64),
                "agent": pd.Categorical.from_codes(np.fromiter(agents, np.int8), AGENTS),
                "time": np.fromiter(times, np.int64),
                "action": pd.Categorical(np.fromiter(actions, object, len(games))),
                "contents": np.fromiter(contents, object, len(games)),
                "row": rows.take(codes, allow_fill=True),
                "col": cols.take(codes, allow_fill=True),
            }
        )

    @cached_property
    def utterances(self) -> "pd.DataFrame":
        """A row for each chat message, with the board and the speaker's `row` and `col`."""
        said = self.events[self.events.action == CHAT].drop(columns="action")
        said = said.rename(columns={"contents": "text"}).reset_index(drop=True)
        return said.assign(board=self.games.board.to_numpy()[said.game.cat.codes])

    def statistics(self) -> dict[str, Any]:
        """Return the totals that `cardsbot corpus stats` prints.

        `players` counts distinct ids, leaving out those that only say that the id is unknown.
        """
        games = [self._game(each) for each in self.transcripts]
        words = Counter(
            word
            for each in self.transcripts
            for action, text in zip(each.columns.actions, each.columns.contents, strict=True)
            if action == CHAT
            for word in text.lower().split()
        )
        players = {each.metadata.get(f"PLAYER_{n}") for each in self.transcripts for n in (1, 2)}
        actions = Counter(chain.from_iterable(each.columns.actions for each in self.transcripts))
        return {
            "games": len(games),
            "not_closed": sum(not game["closed"] for game in games),
            "players": sum(1 for name in players if name and name.upper() not in _NO_PLAYER),
            **{name: sum(game[name] for game in games) for name in ("events", *_COUNTED)},
            "words": words.total(),
            "distinct_words": len(words),
            "median_seconds": float(np.median([game["seconds"] for game in games])),
            "boards": dict(Counter(game["board"] or "none" for game in games).most_common()),
            "actions": dict(actions.most_common()),
            "damaged": self.damaged,
        }


def read_corpus(source: FilePath, progress: Callable[[float], None] | None = None) -> Corpus:
    """Read the transcripts in a folder, a zip file or one file.

    Where some files are named `cards_*.csv`, only those are read. A game that is in several
    releases of the Cards corpus is read once.

    A transcript with an unreadable row or a square off the grid is left out. The limits are 200,000
    files, 100 MB a file, 1 GB in all and 260 different cards a game.

    Args:
        source: Its path.
        progress: Called with the share of the files that have been read.

    Returns:
        The corpus, with any damaged transcripts listed in `damaged`.

    Raises:
        InputError: If no transcript can be read, or the source is over the limits of size.
    """
    with entries(source) as found:
        return corpus_of(found, progress)


def corpus_of(found: list[Entry], progress: Callable[[float], None] | None = None) -> Corpus:
    """As `read_corpus`, for files that have been listed."""
    transcripts, damaged = [], []
    chosen = named_as_transcripts(found) or found
    for done, entry in enumerate(chosen, 1):
        try:
            transcripts.append(parse_transcript(entry))
        except InputError as error:
            damaged.append(str(error))
        if progress:
            progress(done / len(chosen))
    if not transcripts:
        others = f"; nor could the other {len(damaged) - 1:,} be read" if damaged[1:] else ""
        raise InputError(damaged[0] + others)
    return Corpus(_once_each(transcripts), damaged)


def _once_each(transcripts: list[Transcript]) -> list[Transcript]:
    """Drop each game that a later release of the corpus, unzipped beside its own, also has."""
    releases = [re.findall(r"CardsCorpus-v(\d+)", each.source)[-1:] for each in transcripts]
    if all(release == releases[0] for release in releases):
        return transcripts
    plays = [
        tuple(row for row in zip(*each.columns[1:5], strict=True) if row[0] != SERVER)
        for each in transcripts
    ]
    latest = dict(sorted(zip(plays, releases, strict=True), key=lambda pair: pair[1]))
    games = zip(transcripts, plays, releases, strict=True)
    return [each for each, play, release in games if release in ([], latest[play])]
