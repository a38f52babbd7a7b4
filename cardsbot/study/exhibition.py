"""In free play, a game between two bots that one page steps through, as `cardsbot watch` does."""

import secrets
import weakref

from cardsbot.agents.match import seat_pair
from cardsbot.agents.names import name_of
from cardsbot.game import Game
from cardsbot.study import pages, views
from cardsbot.study.config import Study
from cardsbot.study.partners import AgentThread
from cardsbot.study.views import Json
from cardsbot.viewer.session import Session

MAX_EXHIBITIONS = 30
_running: "weakref.WeakSet[Exhibition]" = weakref.WeakSet()


class Exhibition:
    """One page's game between two of a task's default partners. Nothing of it is stored."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._session: Session | None = None
        self._thread: AgentThread | None = None

    async def handle(self, message: Json) -> Json:
        """Answer "watch", which deals a new game of a `task`, or "next", which plays a turn."""
        if message["type"] == "next":
            if not (self._thread and self._session):
                return {"type": "view"}
            return {"type": "frame", "view": await self._thread.call(self._advance, self._session)}
        condition = self._study.conditions.get(f"{message.get('task')} bot")
        if not condition or (self not in _running and len(_running) >= MAX_EXHIBITIONS):
            return {"type": "view", "refused": "Too many people are watching. Try again soon."}
        _running.add(self)
        self._thread = self._thread or AgentThread(condition.timing.agent_seconds)
        game = condition.rounds[0].game
        self._session = await self._thread.call(_deal, game)
        view = await self._thread.call(self._advance, self._session)
        board = views.board_of(game)
        return pages.page(self._study, "watching", task=game.task, board=board, view=view)

    def _advance(self, session: Session) -> Json:
        if not session.story.over:
            session.advance()
            session.story.minds.pop((session.story.turns - 2, 0), None)
            session.story.minds.pop((session.story.turns - 2, 1), None)
        return views.spectator_view(session.story)

    def close(self) -> None:
        """Free the game and its thread."""
        _running.discard(self)
        if self._thread:
            self._thread.close()


def _deal(game: Game) -> Session:
    bot = game.definition.partner
    names = name_of(bot), name_of(bot)
    return Session(game, seat_pair(game, (bot, bot)), names, secrets.randbelow(10**6))
