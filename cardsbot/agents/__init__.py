"""Agents: the protocol, the built-in bots and the turn loop."""

from cardsbot.agents.bots import BabyBot, DialogBot, ListenerBot, PragmaticBot, RandomBot
from cardsbot.agents.loop import Record, play
from cardsbot.agents.names import make_agent
from cardsbot.agents.protocol import Agent

__all__ = [
    "Agent",
    "BabyBot",
    "DialogBot",
    "ListenerBot",
    "PragmaticBot",
    "RandomBot",
    "Record",
    "make_agent",
    "play",
]
