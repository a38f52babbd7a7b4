"""Going soon: use `GameConfig` and `Task`."""

from cardsbot.game.config import MAX_MESSAGE_COST as MAX_MESSAGE_COST
from cardsbot.game.config import MAX_MOVES as MAX_MOVES

DEFAULT_MEANINGS = {"regions": "naacl2013", "squares": "acl2013", "six": "acl2013"}
