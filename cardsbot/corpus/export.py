"""Our own games as transcripts in the corpus's format."""

import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, writing_folder
from cardsbot.corpus.sources import MAX_FILES
from cardsbot.corpus.transcript import (
    AGENTS,
    CHAT,
    CLOSE,
    COMPLETE,
    ENVIRONMENT,
    MOVE,
    SERVER,
    START,
)
from cardsbot.corpus.transcript_file import Row, environment, write_transcript
from cardsbot.game import Game, Record
from cardsbot.game.rules import DEALER, PLACE

FORMAT = 1
TURN = 1_000
"""The milliseconds that a turn is written as."""
_PER_FOLDER = 100


def transcript_rows(
    record: Record, players: Sequence[str] = (), label: str = "", typed: bool = False
) -> list[Row]:
    """Return a game as a transcript's rows.

    A region stands at its central square, and a move between regions is a walk between those.
    Chat is what was said, whatever a noisy channel made of it. In open talk it is as typed.

    A turn is 1,000 ms, and one with no effect, such as a step into a wall, has no row. The one card
    of regions and squares is `AS`. Both players click "complete" when they win. The six-card task
    adds the actions `PLAYER_DECLARE_IMPOSSIBLE` and `PLAYER_WITHDRAW_IMPOSSIBLE`.

    Args:
        record: The game.
        players: The names of the two seats.
        label: A name for the game.
        typed: In fixed talk, whether a person's chat is all that they typed, and not the messages
            that it was read as.
    """
    game, server = record.game, AGENTS[SERVER]
    squares, cards = game.coordinates.tolist(), game.card_places(record.states[0, DEALER]).tolist()
    dealt = [(name, squares[at]) for name, at in zip(game.deck, cards, strict=True) if at >= 0]
    sight = getattr(game, "sight", 0)
    limits = {"LINEOFSIGHT": sight, "TURNS": game.max_moves, "CARDS": game.hand_size}
    about = {
        "COLLECTION_SITE": f"cardsbot export format {FORMAT}, task {game.task}",
        **{f"PLAYER_{n}": name for n, name in enumerate(players, 1)},
        **{f"PLAYER_{n}_TASK_ID": label for n in (1, 2) if label},
        **{f"P{n}_MAX_{what}": str(limit) for what, limit in limits.items() for n in (1, 2)},
        "GOAL_DESCRIPTION": game.goal,
        ENVIRONMENT: environment(game.dealers_board(), dealt),
    }
    rows = [(server, 0, action, contents) for action, contents in about.items()]
    rows += [(AGENTS[seat], 0, START, _at(game, record.deal[seat])) for seat in (0, 1)]
    play = (row for seat in (0, 1) for row in (*_moves(record, seat), *_chat(record, seat, typed)))
    rows += sorted(play, key=lambda row: row[1])
    end = max(TURN * len(record.actions), rows[-1][1])
    rows += [(AGENTS[seat], end, COMPLETE, "") for seat in (0, 1) if record.won]
    return [*rows, (server, end, CLOSE, "")]


def _at(game: Game, place: int) -> str:
    return "{},{}".format(*game.coordinates[place])


def _moves(record: Record, seat: int) -> Iterator[Row]:
    """Yield what one seat did that had an effect, but for talking."""
    game, agent, seen = record.game, AGENTS[seat], record.states[:, seat]
    for turn, (here, there) in enumerate(itertools.pairwise(seen[:, PLACE].tolist())):
        walk = _walk(game, here, there) if here != there else []
        for step, square in enumerate(walk, 1):
            yield agent, TURN * turn + TURN * step // len(walk), MOVE, square
        for action, card in game.events(seen[turn], seen[turn + 1], record.actions[turn][seat]):
            yield agent, TURN * (turn + 1), action, f"{_at(game, here)}:{card}" if card else ""


def _chat(record: Record, seat: int, typed: bool) -> Iterator[Row]:
    """Yield what one seat said."""
    game = record.game
    own = {turn: text for (turn, speaker), text in record.texts.items() if speaker == seat}
    actions = enumerate(both[seat] for both in record.actions)
    said = {turn: [game.sentence(action)] for turn, action in actions if action > game.n_moves}
    if game.talk == "open":
        said |= {turn: [text] for turn, text in own.items()}
    elif typed and own:
        said = {turn: text.split("\n") for turn, text in own.items()}
    for turn, texts in said.items():
        yield from ((AGENTS[seat], TURN * (turn + 1), CHAT, text) for text in texts)


@functools.lru_cache(maxsize=2**12)
def _walk(game: Game, here: int, there: int) -> list[str]:
    """The squares of a shortest walk from one place to the next, without the first."""
    if not game.has_regions:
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


def export_games(games: Iterable[Sequence[Row]], folder: FilePath) -> int:
    """Write games, each a list of rows, as `transcripts/NN/cards_NNNNNNN.csv`. Return how many.

    The folder `transcripts` must not exist yet, and appears only once it is whole.
    """
    target = Path(folder, "transcripts")
    if os.path.lexists(target):
        raise InputError(f"{target}: already exists; name a new folder")
    count = 0
    with writing_folder(target, target) as draft:
        for count, rows in enumerate(games, 1):
            if count > MAX_FILES:
                raise InputError(f"too many games to export; the limit is {MAX_FILES:,}")
            part = draft / f"{(count - 1) // _PER_FOLDER + 1:02}"
            part.mkdir(parents=True, exist_ok=True)
            name = f"cards_{count:07}.csv"
            write_transcript(part / name, [(AGENTS[SERVER], 0, "ORIGINAL_FILENAME", name), *rows])
        if not count:
            raise InputError("there are no games to export")
    return count
