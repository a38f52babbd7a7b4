"""What the bot works out about a game before it plays, and never changes."""

import dataclasses
from typing import NamedTuple

import numpy as np

from cardsbot.agents import store
from cardsbot.agents.conversation.descriptions import Descriptions, describe_board, turns_per_place
from cardsbot.agents.conversation.params import ConversationParams
from cardsbot.agents.params import PragmaticParams
from cardsbot.agents.search import openings
from cardsbot.agents.search.routes import distance_tables
from cardsbot.base.progress import progress_bar
from cardsbot.game import Game

_HALVES = ("left half", "right half", "top half", "bottom half")
"""Each is followed or preceded by its opposite."""


class Divisions(NamedTuple):
    """Opening routes for the four halves of the board, and last for the whole of it.

    Attributes:
        weights: `[h, p]` is the weight that share h gives place p.
        starts: The places that have openings.
        nearest: `[p]` is the number of the start nearest to p.
        sizes: `[j]` is the length of a route from start j.
        routes: `[h, j]` is the route for share h from start j.
        turns: `[h, j, k]` is the mean length of a game in which a player at start j takes share h,
            its partner at start k takes the opposite share, and the finder tells the other.
    """

    weights: np.ndarray
    starts: np.ndarray
    nearest: np.ndarray
    sizes: np.ndarray
    routes: np.ndarray
    turns: np.ndarray


def _plan_divisions(game: Game, options: PragmaticParams, weights: np.ndarray) -> Divisions:
    with progress_bar("Preparing PragmaticBot (first use only)") as show:
        distances, schedule = distance_tables(game), openings.annealing(game, options)
        blank, planned = openings.blank_openings(game, distances, options), []
        for share in weights:
            planned.append(openings.improved(distances, blank, share, schedule))
            show(len(planned) / len(weights))
        opposites = [planned[h ^ 1] for h in range(len(_HALVES))] + planned[-1:]
        pairs = zip(planned, opposites, strict=True)
        return Divisions(
            weights,
            blank.starts,
            distances.distances[blank.starts].argmin(axis=0),
            blank.sizes,
            np.array([each.routes for each in planned]),
            np.array([openings.meeting_turns(distances, *pair) for pair in pairs]),
        )


def _describe(game: Game, _: object, params: ConversationParams, names: object) -> Descriptions:
    return describe_board(game, params)


def share_weights(mine: np.ndarray, theirs: np.ndarray, params: ConversationParams) -> np.ndarray:
    """`[p]` is the worth of searching p oneself, given the places of the two players' shares."""
    return np.where(mine == theirs, params.overlap, np.where(mine, 1, params.stray))


class Tables:
    """A game, the bot's parameters, and all that follows from them alone. Copies share it.

    A description is a number in `game.places`: one of the worded ones, or a single square.

    Args:
        game: A game of squares or regions, in open talk.
        params: The parameters of the conversation.
        options: PragmaticBot's options.
        prices: `[m]` is the bot's `speech_price` of the game's mth message, or None for no price.

    Attributes:
        descriptions: What the worded descriptions mean, and which to say.
        divisions: The opening routes, and what each division saves.
        halves: The descriptions of the halves that leave each player something to search.
        namings: `[a, p]` is whether area a is the one that a stranger would name for p.
        error: The probability that a claim is wrong, noise included.
        misses: The probability that a stranger does not take in a text, noise included.
        garbled: The probability that another PragmaticBot's text is not the one expected.
    """

    def __init__(
        self,
        game: Game,
        params: ConversationParams,
        options: PragmaticParams,
        prices: np.ndarray | None = None,
    ) -> None:
        kin, forthcoming, reticent, silent = params.styles
        styles = kin * options.trust, forthcoming, reticent, silent
        self.game, self.options, self._prices = game, options, prices
        self.params = dataclasses.replace(params, styles=styles)
        names = game.places.names
        self.descriptions = store.tables(game, options, Descriptions, _describe, params, names)
        truths = self.descriptions.truths

        self._halves = [names.index(name) for name in _HALVES]
        sides = truths[self._halves]
        shares = [share_weights(side, sides[h ^ 1], params) for h, side in enumerate(sides)]
        weights = np.array([*shares, np.ones(game.n_places)])
        self.divisions = store.tables(game, options, Divisions, _plan_divisions, weights)
        divides = [(side & ~sides[h ^ 1]).any() and not side.all() for h, side in enumerate(sides)]
        self.halves = np.array(self._halves)[divides]

        areas = self.descriptions.areas
        named = self.descriptions.claims[areas].argmax(axis=0)
        self.namings = named == np.unique(named)[:, None]
        self._reportable = np.array([area for area in areas if truths[area].any()], int)
        self.neighbours: list[list[int]] = game.next_place.tolist()

        reachable = game.distances[np.isfinite(game.distances)]
        self.diameter, self.mean_distance = reachable.max(), max(reachable.mean(), 1.0)
        self.turns_per_place = turns_per_place(game, params)
        self.review_turns = 1 if game.has_regions else params.review_turns
        clear = 1 - game.channel.noise
        self.error = 1 - clear * (1 - params.error) * (1 - options.noise)
        self.misses = 1 - clear * (1 - params.misses)
        self.garbled = 1 - clear * (1 - params.kin_error)

    def __deepcopy__(self, memo: object) -> "Tables":
        return self

    def price(self, act: str, descriptions: np.ndarray) -> np.ndarray | float:
        """What each of some messages costs, in moves, apart from the turn that its text takes."""
        game, price = self.game, self.params.message_cost
        if self._prices is None:
            return price + game.channel.message_cost
        actions = [game.say(act, None if d < 0 else d) for d in descriptions.tolist()]
        own = self._prices[np.subtract(actions, 1 + game.n_moves)]
        return np.maximum(own, price) + game.channel.message_cost

    # Any description, worded or a square

    def truth(self, description: int) -> np.ndarray:
        """`[p]` is whether a description is true of p by geometry."""
        game = self.game
        if description < game.places.n_worded:
            return self.descriptions.truths[description]
        return np.arange(game.n_places) == game.place_of_square[description - game.places.n_worded]

    def meaning(self, description: int) -> np.ndarray:
        """`[p]` is Pr(p | description) for a fluent listener."""
        if description < self.game.places.n_worded:
            return self.descriptions.literal[description]
        return 1.0 * self.truth(description)

    def cover(self, description: int) -> np.ndarray:
        """`[p]` is the probability that a stranger takes a description to cover p."""
        if description < self.game.places.n_worded:
            return self.descriptions.covers[description]
        return self.meaning(description)

    def claim(self, description: int) -> np.ndarray:
        """`[p]` is the likelihood that a stranger says a description of p, with a mean of 1."""
        game = self.game
        if description < game.places.n_worded:
            return self.descriptions.claims[description]
        # People miscount rows and columns, or count them from 1.
        square = game.board.squares[description - game.places.n_worded]
        near = self.params.miscount ** abs(game.board.squares - square).max(axis=1)
        fit = np.bincount(game.place_of_square, near) + self.truth(description)
        return fit / fit.mean()

    def square(self, place: int) -> int:
        """The description of a place by its row and column."""
        game = self.game
        return game.places.n_worded + int(game.board.square_at[tuple(game.coordinates[place])])

    def name(self, place: int, *, plainly: bool = False) -> int:
        """The RSA speaker's first description of a place, or its smallest area; -1 if none."""
        known = self.descriptions
        true = known.areas[known.truths[known.areas, place]]
        if plainly and len(true):
            return int(true[known.truths[true].sum(axis=1).argmin()])
        return int(known.series[place, 0])

    # Shares of the search

    def share_number(self, half: int) -> int:
        """The row of `divisions` for the description of a half."""
        return self._halves.index(half)

    def other_half(self, half: int) -> int:
        """The description of the opposite half."""
        return self._halves[self.share_number(half) ^ 1]

    def shares(self, mine: int | None, theirs: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The places of both players' shares, where one that is not named is the rest."""
        own = ~self.truth(theirs or 0) if mine is None else self.truth(mine)
        return own, ~own if theirs is None else self.truth(theirs)

    def half_like(self, share: np.ndarray) -> int | None:
        """The description of the half that is much the same as a share, if any is."""
        alike = (self.descriptions.truths[self._halves] == share).mean(axis=1)
        return self._halves[alike.argmax()] if alike.max() > self.params.same_share else None

    def reportable(self, unsearched: np.ndarray, reported: np.ndarray) -> np.ndarray:
        """The areas that have been searched in full, and have places not yet reported."""
        truths = self.descriptions.truths[self._reportable]
        return self._reportable[~(truths @ unsearched) & (truths @ ~reported)]
