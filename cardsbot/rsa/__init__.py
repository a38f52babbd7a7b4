"""Rational Speech Acts models: `RSA` gives labelled tables, and `core` the steps on bare arrays."""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.rsa import core as core
    from cardsbot.rsa.model import RSA as RSA

_MODULES = {"RSA": "model", "core": "core"}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
