"""Moved to `beliefs`."""

from cardsbot.agents.beliefs import FilterTables as Reader
from cardsbot.agents.beliefs import LiteralFilter, PolicyAgent
from cardsbot.agents.beliefs import filter_tables as make_reader
from cardsbot.agents.beliefs import update_filter as take_in

__all__ = ["LiteralFilter", "PolicyAgent", "Reader", "make_reader", "take_in"]
