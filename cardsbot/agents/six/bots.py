"""ListenerBot and DialogBot on the six-card task, and the English that they use in open talk."""

from typing import Any

import numpy as np

from cardsbot.agents.bots import Implementation
from cardsbot.agents.compiled import is_overridden
from cardsbot.agents.six.agent import SixAgentState, SixBot, check_size
from cardsbot.agents.six.params import SixParams
from cardsbot.agents.six.state import (
    ACKNOWLEDGE,
    ACTS,
    AFFIRM,
    ASK_OTHER,
    CARD_AT,
    CARD_NOT_AT,
    DENY,
    HAVE,
    MAILBOX,
    NONE,
    Message,
    encode,
)
from cardsbot.game import Game, Insight, Observation
from cardsbot.game.messages import CardsMessage
from cardsbot.tasks.english import QUESTIONS
from cardsbot.tasks.six.cards import N_CARDS

_WORDS = {ACTS.index("yes"): "ok", ACKNOWLEDGE: "ok", AFFIRM: "yes", DENY: "no"}
_IN_FULL = {AFFIRM: CARD_AT, DENY: CARD_NOT_AT}


class OpenTalkBot(SixBot):
    """A `SixBot` that reads every message of a text, and says its own messages as one text.

    It says up to three messages in a turn, or more if they are answers.

    Args:
        params: Its parameters; by default those of `dialog`.
    """

    def __init__(self, params: SixParams | None = None) -> None:
        super().__init__((params or SixParams()).replace(open_talk=True))

    def compiles(self, game: Game) -> bool:
        """False: texts pass through Python."""
        return False

    def begin(self, game: Game, seat: int, key: int) -> None:
        """Get ready for a new game."""
        super().begin(game, seat, key)
        self._asked = 0
        game.parse("where are you?")  # The grammar is built now, and not within a turn.

    def act(self, observation: Observation) -> int | str:
        """Return this turn's action, or the text that it says."""
        game = self._game
        if game is None:
            return super().act(observation)
        me: Any = self._brain.variables[0]
        text: Any = observation.get("text", "")
        heard = self._read(game, text)[:MAILBOX] if text else []
        me["n_heard"] = len(heard)
        if heard:
            me["inbox"][: len(heard)] = heard
        action: int = super().act(observation)
        if not me["n_said"]:
            return action
        opening, *others = me["outbox"][: me["n_said"]].tolist()
        # After the first sentence, a bare "yes" or "no" would not show what it answers.
        spelled_out = [(_IN_FULL.get(act, act), where, cards) for act, where, cards in others]
        sentences = (self.action_for(game, each) for each in (opening, *spelled_out))
        *first, last = dict.fromkeys(sentences)
        said = " ".join([*(each if each.endswith("?") else f"{each}." for each in first), last])
        self._asked = game.english.replied_to(said)
        return said

    def action_for(self, game: Game, message: Message) -> str:
        """Return the English for a message, which is given as three integers."""
        act, description, bits = message
        if act in _WORDS:
            return _WORDS[act]
        cards = tuple(card for card in range(N_CARDS) if bits >> card & 1)
        meaning = None if description == NONE else description
        return str(game.english.sentence(CardsMessage(ACTS[act], meaning, cards)))

    def _read(self, game: Game, text: str) -> list[Message]:
        """The messages of a text. A question that was not understood still gets an answer."""
        understood = [each for each in game.parse(text, self._asked) if each.act in ACTS]
        heard: list[Message] = []
        for act, description, cards in map(encode, understood):
            if act == HAVE and heard and heard[-1][0] == HAVE:  # One hand, in several messages.
                cards |= heard.pop()[2]
            heard.append((act, description, cards))
        calls_for_reply = (*QUESTIONS, "suit", "run", "i_search", "you_search")
        if "?" in text and not any(each.act in calls_for_reply for each in understood):
            heard.append((ASK_OTHER, NONE, 0))
        return heard


class SixListener(Implementation):
    """ListenerBot in fixed talk: a `SixBot` that never speaks."""

    uses = frozenset({"noise"})

    def params(self) -> SixParams:
        """Return the parameters that the bot's options stand for."""
        return SixParams(speaks=False, noise=self.bot.params.noise)

    def check(self) -> None:
        """Raise `InputError` for a board that is too large."""
        check_size(self.game)

    def state(self, slots: int) -> SixAgentState:
        """Return a new agent state for `slots` games at once."""
        prices = None
        if is_overridden(self.bot, "speech_price"):
            prices = self.speech_prices(range(self.game.n_moves + 1, self.game.n_actions))
        return SixBot(self.params(), prices).brain(self.game, slots)

    def explain(self, state: SixAgentState, seen: np.ndarray) -> Insight:
        """Return the insight of an agent state with one slot."""
        return SixBot().explain(self.game, state, seen)

    def agent(self) -> OpenTalkBot:
        """Return the agent that plays in open talk."""
        return OpenTalkBot(self.params())


class SixDialog(SixListener):
    """DialogBot in fixed talk. Its `speech_cost` is a share of the win, which is 300 moves here.

    The game's `message_cost` is added to that. A subclass of `DialogBot` may override
    `speech_price`.
    """

    uses = frozenset({"noise", "speech_cost", "speech_price"})
    win_in_moves = 300

    def params(self) -> SixParams:
        """Return the parameters that the bot's options stand for."""
        options = self.bot.params
        return SixParams(
            noise=options.noise, speech_cost_moves=options.speech_cost * self.win_in_moves
        )


class OpenSixListener(SixListener):
    """ListenerBot in open talk."""

    compiled = False


class OpenSixDialog(SixDialog):
    """DialogBot in open talk, where a text has no one action for `speech_price` to price."""

    uses = SixDialog.uses - {"speech_price"}
    compiled = False


def listener(bot: Any, game: Game) -> Implementation:
    """Return ListenerBot's implementation for a six-card game."""
    return (OpenSixListener if game.talk == "open" else SixListener)(bot, game)


def dialog(bot: Any, game: Game) -> Implementation:
    """Return DialogBot's implementation for a six-card game."""
    return (OpenSixDialog if game.talk == "open" else SixDialog)(bot, game)
