"""Agents that act and talk in order to cooperate."""

__version__ = "0.1.0"
