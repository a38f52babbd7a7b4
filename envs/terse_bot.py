"""DialogBots with their own price of speech, and their own model of the partner.

Try `cardsbot simulate --task squares --pair envs/terse_bot.py:TerseBot,listener`.
"""

from cardsbot.agents import DialogBot


class TerseBot(DialogBot):
    """Pays for each word of a message, so that "top left" costs more than "top"."""

    def __init__(self, moves_per_word=2.0, **options):
        super().__init__(**options)
        self.moves_per_word = moves_per_word

    def speech_price(self, game, action):
        return self.moves_per_word * len(game.sentence(action).split())


class CarefulBot(DialogBot):
    """Plans for a partner who cannot tell left from right."""

    def partner_likelihood(self, game):
        likelihood = super().partner_likelihood(game)
        swap = {"left": "right", "right": "left"}
        mirrored = [" ".join(swap.get(w, w) for w in name.split()) for name in game.messages]
        return (likelihood + likelihood[[game.messages.index(name) for name in mirrored]]) / 2
