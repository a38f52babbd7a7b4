"""What the partner knows from what the bot has told it.

The partner is one of three listeners. A *plain* one searches where the plain words of the latest
description point. A *fluent* one is the literal listener L0: it multiplies the meanings of all the
descriptions. *Kin* is the pragmatic listener L1, which knows the bot's RSA speaker. A stranger may
also have overlooked everything so far. None of them learns anything from hearing a thing twice.
"""

import numpy as np

from cardsbot.agents.conversation.descriptions import search_turns
from cardsbot.agents.conversation.tables import Tables


class ListenerModel:
    """The bot's model of its partner as a listener.

    Args:
        tables: The game's tables.
        place: Where the bot starts.

    Attributes:
        said: The descriptions of the card that the partner is taken to have, in order.
        reported: `[p]` is whether the bot has said that the card is not at p.
        fluent: The probability that a stranger understands more than plain words.
        missed: The probability that a stranger has none of the descriptions.
        reads_squares: Whether the partner has named a square by its row and column.
    """

    def __init__(self, tables: Tables, place: int) -> None:
        game = tables.game
        self._tables, self._reachable = tables, game.parts == game.parts[place]
        self.reported = np.zeros(game.n_places, bool)
        self.fluent, self.reads_squares = tables.params.fluent, False
        self.forget()

    def forget(self) -> None:
        """Take it that the partner has lost whatever it was told of the card's place."""
        self.said: list[int] = []
        self.missed, self._latest = 1.0, -1
        self._literal = 1.0 * self._reachable
        self._consistent = self._kin_places = self._reachable

    def hear_description(self, description: int) -> None:
        """Note which words the partner itself uses."""
        places, params = self._tables.game.places, self._tables.params
        if description >= places.n_worded:
            self.reads_squares = True
        elif self._tables.descriptions.composed[description]:
            self.fluent = max(self.fluent, params.fluent_if_shown)

    def hear_question(self) -> None:
        """The partner asks where the card is, so it may have overlooked the answer."""
        self.missed = max(self.missed, self._tables.params.missed_if_asked)

    def tell(self, description: int) -> None:
        """The bot says where the card is."""
        tables = self._tables
        self.missed *= tables.misses
        if description >= tables.game.places.n_worded or tables.descriptions.has_sides[description]:
            self._latest = description
        if description not in self.said:
            self._kin_places = self._kin_places & (self._next_in_series() == description)
            self._literal = self._literal * (tables.meaning(description) + np.finfo(float).eps)
            self._consistent = self._consistent & tables.truth(description)
            self.said.append(description)

    def report(self, description: int) -> None:
        """The bot says that an area is empty."""
        self.reported |= self._tables.truth(description)

    def belief(self) -> np.ndarray:
        """`[p]` is a fluent partner's probability that the card is at p, from the bot's words."""
        belief = self._literal * ~self.reported
        return belief / (belief.sum() or 1)

    def news(self, card: int, least: float = 0.0) -> np.ndarray:
        """The true refinements of the first description that rule out over a share of the rest."""
        known = self._tables.descriptions
        if self.said[0] >= len(known.truths):
            return np.empty(0, int)
        true = np.flatnonzero(known.truths[:, card] & known.follows[self.said[0]])
        return true[(~known.truths[true][:, self._consistent]).mean(axis=1) > least]

    def is_confused(self, card: int) -> bool:
        """Whether a reader of plain words was better off with the first description."""
        first, latest = self._tables.descriptions.plain_turns[[self.said[0], self._latest], card]
        return bool(latest > first + self._tables.params.plain_slack)

    def turns(self, card: int, kin: float) -> float:
        """The turns that the partner should lose in its search for the card, as things stand."""
        kin_turns, fluent, plain, _ = self._turns_now(card)
        return kin * kin_turns + (1 - kin) * max(fluent, plain)

    def savings(self, descriptions: np.ndarray, card: int, kin: float) -> np.ndarray:
        """`[n]` is the turns that each description of the card would save the partner.

        Args:
            descriptions: Worded descriptions, or one square.
            card: The card's place.
            kin: The probability that the partner is another PragmaticBot.
        """
        tables, known = self._tables, self._tables.descriptions
        kin_now, fluent_now, plain_now, untold = self._turns_now(card)
        now = self.fluent * fluent_now + (1 - self.fluent) * plain_now
        if descriptions[0] >= len(known.truths):
            return np.array([self.missed * untold + (1 - self.missed) * now])

        meanings, series = known.literal[descriptions], self._next_in_series()
        rows = [*(self._literal * meanings), self._kin_places & (series == series[card])]
        after = search_turns(np.array(rows), card, tables.game, tables.params)
        fresh = np.isin(descriptions, self.said, invert=True)
        fluent = np.where(fresh, after[:-1], fluent_now)
        sided, plain = known.has_sides[descriptions], known.plain_turns[descriptions, card]
        heard = self.fluent * fluent + (1 - self.fluent) * np.where(sided, plain, plain_now)
        afresh = np.where(sided, np.minimum(plain, untold), untold)
        stranger = self.missed * (untold - afresh) + (1 - self.missed) * (now - heard)
        to_kin = (descriptions == series[card]) * self._kin_places[card] * (kin_now - after[-1])
        return kin * to_kin + (1 - kin) * stranger

    def _next_in_series(self) -> np.ndarray:
        series = self._tables.descriptions.series
        return series[:, min(len(self.said), series.shape[1] - 1)]

    def _turns_now(self, card: int) -> tuple[float, float, float, float]:
        """The search of kin, of a fluent listener, of a plain one, and of one told nothing."""
        tables = self._tables
        beliefs = np.array([self._kin_places, self._literal, self._reachable])
        kin, fluent, untold = search_turns(beliefs, card, tables.game, tables.params).tolist()
        kin = kin if self._kin_places[card] else fluent
        if self._latest < 0:
            return kin, fluent, untold, untold
        if self._latest >= len(tables.descriptions.truths):
            return 0.0, 0.0, 0.0, untold
        return kin, fluent, tables.descriptions.plain_turns[self._latest, card], untold
