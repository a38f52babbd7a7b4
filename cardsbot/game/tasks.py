"""Setting a task up on a board."""

import numpy as np

from cardsbot.base.errors import InputError, one_of, real_number, whole_number
from cardsbot.base.files import FilePath
from cardsbot.game.board import Board, load_board
from cardsbot.game.game import Channel, Game
from cardsbot.game.meanings import Meanings, MeaningsLike, load_meanings
from cardsbot.game.regions import by_place, divide
from cardsbot.tasks.ace.game import AceGame
from cardsbot.tasks.six.game import six_game

DEFAULT_MEANINGS = {"regions": "naacl2013", "squares": "acl2013", "six": "acl2013"}
"""The tasks, and the meanings that each usually has."""
MAX_MOVES = 1_000_000
MAX_MESSAGE_COST = 1_000_000


def make_game(
    task: str = "regions",
    board: Board | FilePath = "standard",
    meanings: MeaningsLike | None = None,
    max_moves: int | None = None,
    regions: int | None = None,
    *,
    sight: int | None = None,
    mute: bool = False,
    noise: float = 0.0,
    message_cost: float = 0.0,
) -> Game:
    """Set up a task on a board.

    Args:
        task: "regions", "squares" or "six".
        board: A built-in board's name, a file, or a `Board`.
        meanings: "naacl2013", "acl2013", a file, or a mapping from names to weights by square.
            By default the first on regions and the second otherwise.
        max_moves: By default three times the places, plus 2 on regions. In the six-card task it
            is the steps of each player, 600 by default.
        regions: How many regions to divide the board into; 16 by default.
        sight: How far a player sees cards in the six-card task; 3 squares by default.
        mute: Whether messages take the turn, but are never heard.
        noise: The chance that a message is heard as one drawn evenly from all the messages.
        message_cost: What each message takes from the shared reward.
    """
    task = one_of("task", task, DEFAULT_MEANINGS)
    if task != "regions" and regions is not None:
        raise InputError(f"the {task} task has no regions; leave their number out")
    if task != "six" and sight is not None:
        raise InputError(f"the {task} task has no line of sight; leave it out")
    if max_moves is not None:
        max_moves = whole_number("the limit on moves", max_moves, 1, MAX_MOVES)
    if mute not in (True, False):
        raise InputError(f"mute must be True or False, not {mute!r}")
    channel = Channel(
        bool(mute),
        real_number("the channel's noise", noise, least=0, most=1),
        real_number("a message's cost", message_cost, least=0, most=MAX_MESSAGE_COST),
    )
    maze = load_board(board)
    meanings = DEFAULT_MEANINGS[task] if meanings is None else meanings
    if task == "six":
        return six_game(maze, meanings, max_moves, sight, channel)
    return _ace_game(task, maze, load_meanings(meanings, maze), max_moves, regions, channel)


def _ace_game(
    task: str,
    maze: Board,
    vocabulary: Meanings,
    max_moves: int | None,
    regions: int | None,
    channel: Channel,
) -> AceGame:
    if task == "regions":
        place_of = divide(maze, vocabulary, regions)
        here = np.arange(place_of.max() + 1)[:, None]
        moves = np.tile(here, len(here))
        moves[place_of[:, None], place_of[maze.steps]] = place_of[maze.steps]
        limit = 3 * len(here) + 2
    else:
        place_of = np.arange(maze.n_squares)
        here, moves, limit = place_of[:, None], maze.steps, 3 * maze.n_squares
    means = by_place(vocabulary.probabilities, place_of)
    next_place, names = np.hstack([here, moves]), vocabulary.names
    return AceGame(task, maze, place_of, next_place, names, means, max_moves or limit, channel)
