"""Agents: the protocol, the built-in bots and the turn loop."""

from cardsbot.agents.beliefs import LiteralFilter, PolicyAgent
from cardsbot.agents.bots import BabyBot, DialogBot, ListenerBot, PragmaticBot, RandomBot
from cardsbot.agents.llm import TextAgent
from cardsbot.agents.match import Match, play
from cardsbot.agents.names import make_agent, register_agent
from cardsbot.agents.protocol import Agent
from cardsbot.game import Record

__all__ = [
    "Agent",
    "BabyBot",
    "DialogBot",
    "ListenerBot",
    "LiteralFilter",
    "Match",
    "PolicyAgent",
    "PragmaticBot",
    "RandomBot",
    "Record",
    "TextAgent",
    "make_agent",
    "play",
    "register_agent",
]
