"""Language models as players: the text view, the reader of replies, and the calls."""

from cardsbot.agents.llm.agent import LanguageModel, TextAgent
from cardsbot.agents.llm.calls import CallError
from cardsbot.agents.llm.player import Reply

__all__ = ["CallError", "LanguageModel", "Reply", "TextAgent"]
