"""What a game's messages convey, taken literally or with their implicatures (ACL 2013)."""

import numpy as np

from cardsbot import rsa
from cardsbot.game import Game


def literal_readings(game: Game) -> np.ndarray:
    """`[m, p]` is Pr(place p | message m) for RSA's L0, which is the meaning itself."""
    return rsa.RSA(game.meanings).listener(0).to_numpy(copy=True)


def implicature_readings(game: Game, alpha: float) -> np.ndarray:
    """`[m, p]` is Pr(place p | message m) for the paper's L(S), which is RSA's L1.

    This listener asks where the card would have to be for a speaker of rationality `alpha` to
    prefer m to the other messages. `math.inf` is the paper's speaker, who always says a best one;
    a message that is best nowhere then keeps its literal reading. Places may get exactly 0, so
    add a floor before updating a belief with these.
    """
    return rsa.RSA(game.meanings, alpha=alpha).listener(1).to_numpy(copy=True)
