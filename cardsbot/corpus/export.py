"""Our own games as transcripts in the corpus's format."""

import functools
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text
from cardsbot.base.tables import from_cell, number, records
from cardsbot.corpus.messages import sentence
from cardsbot.corpus.six_english import six_sentence
from cardsbot.corpus.sources import MAX_FILE_BYTES, MAX_FILES
from cardsbot.corpus.transcript import (
    AGENTS,
    CHAT,
    CLOSE,
    COMPLETE,
    DROP,
    ENVIRONMENT,
    MOVE,
    PICKUP,
    SERVER,
    START,
)
from cardsbot.corpus.transcript_file import Row, environment, write_transcript
from cardsbot.game import Game, Record
from cardsbot.game.rules import PLACE
from cardsbot.tasks.ace.game import AceGame
from cardsbot.tasks.six import cards as deck
from cardsbot.tasks.six.game import SixGame
from cardsbot.tasks.six.rules import DECLARED, HELD

FORMAT = 1
TURN = 1_000
"""The milliseconds that a turn is written as."""
PERSON, TYPED = "human", "typed.csv"
"""As `cardsbot play` names a person's seat, and the file of their words."""
_PER_FOLDER = 100


def transcript_rows(
    record: Record,
    players: Sequence[str] = (),
    label: str = "",
    typed: Mapping[int, str] | None = None,
) -> list[Row]:
    """Return a game as a transcript's rows. `players` names the seats, and `label` the game.

    A region stands at its central square, and a move between regions is a walk between those.
    Chat is what was said, whatever a noisy channel made of it. `typed` gives, by turn, the own
    words of the player named "human", which are then all of its chat.
    """
    game, server = record.game, AGENTS[SERVER]
    squares = game.coordinates.tolist()
    if isinstance(game, SixGame):
        board, names = game.dealers_board(), deck.CARDS
        goal = "Gather six consecutive cards of one suit, or agree that it is impossible."
        limits = {"LINEOFSIGHT": game.sight, "TURNS": game.max_moves, "CARDS": deck.HAND}
    else:
        board, names = game.board, ("AS",)
        goal = "Find the ace of spades, and both stand on it."
        limits = {"LINEOFSIGHT": 0, "TURNS": game.max_moves, "CARDS": 0}
    dealt = [(name, squares[place]) for name, place in zip(names, record.deal[2:], strict=True)]
    about = {
        "COLLECTION_SITE": f"cardsbot export format {FORMAT}, task {game.task}",
        **{f"PLAYER_{n}": name for n, name in enumerate(players, 1)},
        **{f"PLAYER_{n}_TASK_ID": label for n in (1, 2) if label},
        **{f"P{n}_MAX_{what}": str(limit) for what, limit in limits.items() for n in (1, 2)},
        "GOAL_DESCRIPTION": goal,
        ENVIRONMENT: environment(board, dealt),
    }
    rows = [(server, 0, action, contents) for action, contents in about.items()]
    rows += [(AGENTS[seat], 0, START, _at(game, record.deal[seat])) for seat in (0, 1)]
    words = {seat: typed for seat, name in enumerate(players) if name == PERSON and typed}
    play = (row for seat in (0, 1) for row in _play(record, seat, words.get(seat, {})))
    rows += sorted(play, key=lambda row: row[1])
    end = TURN * len(record.actions)
    rows += [(AGENTS[seat], end, COMPLETE, "") for seat in (0, 1) if record.won]
    return [*rows, (server, end, CLOSE, "")]


def _at(game: Game, place: int) -> str:
    return "{},{}".format(*game.coordinates[place])


def _play(record: Record, seat: int, typed: Mapping[int, str]) -> Iterator[Row]:
    """Yield what one seat did that had an effect."""
    game, agent, seen = record.game, AGENTS[seat], record.states[:, seat]
    places = seen[:, PLACE].tolist()
    for turn, both in enumerate(record.actions):
        action, here, there, end = both[seat], places[turn], places[turn + 1], TURN * (turn + 1)
        if here != there:
            walk = _walk(game, here, there)
            for step, square in enumerate(walk, 1):
                yield agent, TURN * turn + TURN * step // len(walk), MOVE, square
        elif words := typed.get(turn) if typed else _chat(game, action):
            yield agent, end, CHAT, words
        if isinstance(game, SixGame):
            change = seen[turn + 1] - seen[turn]
            if change[DECLARED]:
                word = "DECLARE" if change[DECLARED] > 0 else "WITHDRAW"
                yield agent, end, f"PLAYER_{word}_IMPOSSIBLE", ""
            for card in np.flatnonzero(change[HELD : HELD + deck.N_CARDS]):
                moved = PICKUP if change[HELD + card] > 0 else DROP
                yield agent, end, moved, f"{_at(game, here)}:{deck.CARDS[card]}"


def _chat(game: Game, action: int) -> str:
    """The English of the message that an action sends, if any."""
    if isinstance(game, AceGame) and (said := game.said(action)):
        return sentence(said.about, game.messages[said.meaning])
    return six_sentence(game, action) if isinstance(game, SixGame) and game.said(action) else ""


@functools.lru_cache(maxsize=2**12)
def _walk(game: Game, here: int, there: int) -> list[str]:
    """The squares of a shortest walk from one place to the next, without the first."""
    if game.task != "regions":
        return [_at(game, there)]
    board = game.board
    start, goal = (int(board.square_at[tuple(game.coordinates[place])]) for place in (here, there))
    walks, frontier = {start: list[str]()}, [start]
    for square in frontier:
        for beside in board.steps[square].tolist():
            if beside not in walks and game.place_of_square[beside] in (here, there):
                walks[beside] = [*walks[square], "{},{}".format(*board.squares[beside])]
                frontier.append(beside)
    return walks[goal]


def read_typed(folder: FilePath) -> dict[tuple[str, int], dict[int, str]]:
    """Return the words that were typed in a folder of played games, by pairing, game and turn."""
    path, words = Path(folder, TYPED), dict[tuple[str, int], dict[int, str]]()
    table = records(path, read_text(path, MAX_FILE_BYTES), ("pair", "game", "turn", "text"))
    for line, (pair, game, turn, text) in table:
        where = f"{path}, line {line}"
        turns = words.setdefault((from_cell(pair), int(number(where, "game", game, 0))), {})
        turns[int(number(where, "turn", turn, 0))] = from_cell(text)
    return words


def export_games(games: Iterable[Sequence[Row]], folder: FilePath) -> int:
    """Write games, each a list of rows, as `transcripts/NN/cards_NNNNNNN.csv`. Return how many.

    The folder `transcripts` must not exist yet, and appears only once it is whole.
    """
    target = Path(folder, "transcripts")
    if os.path.lexists(target):
        raise InputError(f"{target}: already exists; name a new folder")
    draft, count = target.with_name(f".{uuid.uuid4().hex}.tmp"), 0
    try:
        for count, rows in enumerate(games, 1):
            if count > MAX_FILES:
                raise InputError(f"too many games to export; the limit is {MAX_FILES:,}")
            part = draft / f"{(count - 1) // _PER_FOLDER + 1:02}"
            part.mkdir(parents=True, exist_ok=True)
            name = f"cards_{count:07}.csv"
            write_transcript(part / name, [(AGENTS[SERVER], 0, "ORIGINAL_FILENAME", name), *rows])
        if not count:
            raise InputError("there are no games to export")
        draft.rename(target)
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return count
