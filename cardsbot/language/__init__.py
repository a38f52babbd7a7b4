"""The English of every task: descriptions of places, and one grammar that reads and speaks.

Examples:
    >>> from cardsbot.game import load_board, load_meanings
    >>> board = load_board("standard")
    >>> places = Places(board, load_meanings("acl2013", board))
    >>> [speak(each, places) for each in parse("nothing on the left", places)]
    ['nothing on the left']
"""

from cardsbot.language.parsing import parse
from cardsbot.language.places import Places
from cardsbot.language.utterances import ACTS, CARD_ACTS, Utterance, speak

__all__ = ["ACTS", "CARD_ACTS", "Places", "Utterance", "parse", "speak"]
