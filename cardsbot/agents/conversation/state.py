"""The dialogue state: all that the bot remembers in one game."""

import numpy as np

from cardsbot.agents.conversation.listener_model import ListenerModel
from cardsbot.agents.conversation.navigation import Navigator
from cardsbot.agents.conversation.partner_model import PartnerModel
from cardsbot.agents.conversation.tables import Tables
from cardsbot.agents.search.routes import RoutePlanner
from cardsbot.language import Utterance

PLANS = ("i_search", "you_search")


class DialogueState:
    """One seat's beliefs, search and record of the conversation.

    Args:
        tables: The game's tables.
        planner: The route planner.
        seat: The bot's seat.
        place: Where it starts.

    Attributes:
        partner: What it believes of the card and of its partner.
        listener: What its partner knows.
        navigator: Its own search.
        card: The card's place, or -1 until it has found it.
        shares: The places of its own share and of its partner's, once a division is proposed.
        own_share: The description of its own share, if it has one.
        asked: What the text that it is replying to wants, as `texts.compose` takes that.
        awaited: Its question or proposal that has had no reply yet.
        asked_if: The areas that it has asked about.
        asked_about: The partner's claims when it last asked "Where exactly?".
        values: The messages that it last weighed, and their values.
        announced: Whether it has said that it has found the card.
        was_asked: Whether it has been asked for the card's place after giving it.
        restated: How often it has given that place again to a partner that was overdue.
        alone: Whether it has given up talk, as time is short.
        spoke_at: The turn of its last text.
        awaited_at: The turn of its last question or proposal.
        yielded_at: The turn on which it withdrew its proposal for one that crossed with it.
        contact_at: The last turn on which it asked anything or understood anything.
        review_at: The turn on which it next thinks of speaking, unless something happens first.
    """

    def __init__(self, tables: Tables, planner: RoutePlanner, seat: int, place: int) -> None:
        self.tables, self.params = tables, tables.params
        self.seat, self.place, self.turn = seat, place, 0
        self.partner = PartnerModel(tables, place)
        self.listener = ListenerModel(tables, place)
        self.navigator = Navigator(tables, planner, place)
        self.card = -1
        self.shares: tuple[np.ndarray, np.ndarray] | None = None
        self.own_share: int | None = None
        self.asked = ""
        self.awaited: Utterance | None = None
        self.asked_if: set[int] = set()
        self.asked_about: set[int] | None = None
        self.values: dict[Utterance, float] = {}
        self.announced = self.was_asked = self.alone = False
        self.spoke_at = self.awaited_at = self.yielded_at = -self.params.reply_turns - 1
        self.contact_at = self.review_at = self.restated = 0

    def divide(self, mine: np.ndarray, theirs: np.ndarray, description: int | None) -> None:
        """Take up a division, given both shares' places and any description of the bot's own."""
        self.partner.divide(mine, theirs)
        self.shares, self.own_share = (mine, theirs), description
