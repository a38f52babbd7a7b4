"""What every task is made of: boards, meanings, messages, the turn and records."""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.game.board import Board as Board
    from cardsbot.game.board import load_board as load_board
    from cardsbot.game.board import parse_board as parse_board
    from cardsbot.game.config import GameConfig as GameConfig
    from cardsbot.game.episode import Episode as Episode
    from cardsbot.game.game import Action as Action
    from cardsbot.game.game import Game as Game
    from cardsbot.game.insight import Insight as Insight
    from cardsbot.game.meanings import Meanings as Meanings
    from cardsbot.game.meanings import load_meanings as load_meanings
    from cardsbot.game.messages import Message as Message
    from cardsbot.game.messages import MessageKind as MessageKind
    from cardsbot.game.metrics import Baseline as Baseline
    from cardsbot.game.metrics import Metric as Metric
    from cardsbot.game.observations import Field as Field
    from cardsbot.game.observations import Observation as Observation
    from cardsbot.game.observations import Percept as Percept
    from cardsbot.game.plain import PlainGame as PlainGame
    from cardsbot.game.record import Record as Record
    from cardsbot.game.task import Task as Task
    from cardsbot.game.task import game_from_json as game_from_json
    from cardsbot.game.task import get_task as get_task
    from cardsbot.game.task import make_game as make_game
    from cardsbot.game.task import register_task as register_task

_MODULES = {
    "Action": "game",
    "Baseline": "metrics",
    "Board": "board",
    "Episode": "episode",
    "Field": "observations",
    "Game": "game",
    "GameConfig": "config",
    "Insight": "insight",
    "Meanings": "meanings",
    "Message": "messages",
    "MessageKind": "messages",
    "Metric": "metrics",
    "Observation": "observations",
    "Percept": "observations",
    "PlainGame": "plain",
    "Record": "record",
    "Task": "task",
    "game_from_json": "task",
    "get_task": "task",
    "load_board": "board",
    "load_meanings": "meanings",
    "make_game": "task",
    "parse_board": "board",
    "register_task": "task",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
