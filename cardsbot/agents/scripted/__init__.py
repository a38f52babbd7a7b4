"""Scripted partners that speak English, as stand-ins for people in the one-card game.

Nothing here plans: every habit is a rule. `POPULATION` has the named personas, and
`ScriptedPartner` plays one.
"""

from cardsbot.agents.scripted.partner import AGENTS, ScriptedPartner
from cardsbot.agents.scripted.personas import HELD_OUT, POPULATION, TUNING, Persona

__all__ = ["AGENTS", "HELD_OUT", "POPULATION", "TUNING", "Persona", "ScriptedPartner"]
