"""The whole Cards game: two players gather six consecutive cards of one suit."""

from cardsbot.game.task import Task
from cardsbot.tasks.six.cards import CARDS, RUNS, SUITS
from cardsbot.tasks.six.game import DEFAULT_SIGHT, SixGame

__all__ = ["CARDS", "RUNS", "SIX", "SUITS", "SixGame"]

SIX = Task(
    game=SixGame,
    options={"sight": DEFAULT_SIGHT},
    maxims="cardsbot.tasks.six.metrics:MAXIMS",
    baselines="cardsbot.tasks.six.baselines:baselines",
    bots={
        "listener": "cardsbot.agents.six.bots:listener",
        "dialog": "cardsbot.agents.six.bots:dialog",
    },
    partner="dialog",
    narrator="cardsbot.tasks.six.view:SixNarrator",
    controls="cardsbot.tasks.six.view:SixControls",
)
