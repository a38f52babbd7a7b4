"""Fitting models to people's responses.

A model is any function from named parameters to a labelled table of predictions. The responses say
how a prediction becomes a choice, a rating or a slider's position.
"""

from typing import TYPE_CHECKING

from cardsbot.base.lazy import lazy_names

if TYPE_CHECKING:
    from cardsbot.rsa.fitting.bayes import Posterior as Posterior
    from cardsbot.rsa.fitting.bayes import posterior as posterior
    from cardsbot.rsa.fitting.checks import Check as Check
    from cardsbot.rsa.fitting.comparison import compare as compare
    from cardsbot.rsa.fitting.maximum import Fit as Fit
    from cardsbot.rsa.fitting.maximum import maximum_likelihood as maximum_likelihood
    from cardsbot.rsa.fitting.parameters import ByParticipant as ByParticipant
    from cardsbot.rsa.fitting.parameters import Mixture as Mixture
    from cardsbot.rsa.fitting.parameters import OneOf as OneOf
    from cardsbot.rsa.fitting.responses import Choices as Choices
    from cardsbot.rsa.fitting.responses import Ratings as Ratings
    from cardsbot.rsa.fitting.responses import Sliders as Sliders

_MODULES = {
    "Choices": "responses",
    "Ratings": "responses",
    "Sliders": "responses",
    "OneOf": "parameters",
    "Mixture": "parameters",
    "ByParticipant": "parameters",
    "maximum_likelihood": "maximum",
    "Fit": "maximum",
    "posterior": "bayes",
    "Posterior": "bayes",
    "Check": "checks",
    "compare": "comparison",
}
__all__ = list(_MODULES)
__getattr__ = lazy_names(__name__, _MODULES)
