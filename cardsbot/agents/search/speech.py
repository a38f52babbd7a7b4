"""What to say on finding the card, for a partner who is still searching.

A speaker imagines a listener, whose belief after the messages U is b(U). The listener follows the
best route for that belief, so T(U, c), the moves that it takes to reach the card at c, comes from
the route planner, averaged over where the listener may be. The value of one more message u is

    message_value(u) = T(U, c) - T(U + u, c) - price(u),

in moves. The speaker sends the best message while that is above 0, and then falls silent. A
listener learns nothing from a repeat, so a repeat is never worth its price. Three rules
limit the choice. A message must be true of c (`make_vocabulary`). Only the four that raise the
belief in c most are valued. And T with no message is never below its mean over the places, since
the listener has missed the card so far.

DialogBot imagines a literal listener, for whom b(U) is proportional to the product of the
likelihoods L[u] over the distinct u in U.

PragmaticBot imagines a stranger, who may be that literal listener, or may go by the plain sense of
only the first message or only the latest. Order then matters, so it takes the sequence with the
greatest total value. If its partner may be its *kin*, another PragmaticBot, it goes on with "I am
at m", which a stranger ignores. Kin knows the speaker, so its belief is uniform over the places
where the speaker would have said just the same. Those places are the context in which a speaker of
the Rational Speech Acts model (Frank and Goodman 2012) chooses the next m.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.beliefs import FLOOR, posterior
from cardsbot.agents.params import Params, PragmaticParams
from cardsbot.agents.search import openings
from cardsbot.agents.search.routes import DistanceTables
from cardsbot.game import Game
from cardsbot.rsa import core as rsa

_CANDIDATES = 4
"""Of a larger vocabulary, only the descriptions that raise the belief in c most are priced."""


class Vocabulary(NamedTuple):
    """The D descriptions with which a bot can say where the card is.

    Attributes:
        truths: `[d, p]` is whether the plain words of d are true of place p.
        likelihood: `[d, p]` is a literal listener's Pr("the card is at d" | the card is at p).
        numbers: `[d]` is that message's number, as in `heard`.
        prices: `[d]` is its price, in moves.
    """

    truths: np.ndarray
    likelihood: np.ndarray
    numbers: np.ndarray
    prices: np.ndarray


def make_vocabulary(
    game: Game, likelihood: np.ndarray, prices: Callable[[list[int]], np.ndarray]
) -> Vocabulary:
    """Return the descriptions that a bot may use, which must be true by geometry.

    Args:
        game: The game.
        likelihood: As from `literal_likelihood`, for the first D descriptions.
        prices: Returns the prices of some actions, in moves.
    """
    actions = [game.say("card_at", each) for each in range(len(likelihood))]
    truths = game.description_truths[: len(actions)].copy()
    # A half adds only the centre line to its side, and opposite halves sound contradictory.
    for each in range(len(game.messages), len(actions)):
        truths[each] &= "half" not in game.places.formulas[each].tags
    if game.has_regions:  # Geometry is coarse there, so people's meanings must agree, if any does.
        agreed = truths & game.truths
        truths = np.where(agreed.any(axis=0), agreed, truths)
    return Vocabulary(truths, likelihood, np.subtract(actions, game.n_moves), prices(actions))


def literal_likelihood(game: Game, noise: float) -> np.ndarray:
    """Return `[d, p]`, the likelihood of "the card is at d" for each description in words.

    The game's own meanings come first, as in `Game.likelihood`. Open talk adds those of geometry.
    """
    given = game.likelihood(noise)
    if game.talk != "open":
        return given
    finer = game.description_meanings[len(given) : game.places.n_worded]
    fit = finer / finer.max(axis=1, keepdims=True)
    return np.vstack([given, (1 - noise) * fit + noise / len(given)])


def stranger_likelihood(game: Game, params: PragmaticParams) -> np.ndarray:
    """Return `[m, p]`, PragmaticBot's Pr(a stranger says m | the card is at p).

    The stranger is an RSA speaker, whose words have either their plain sense or people's meanings.
    """
    truths, count = game.description_truths[: len(game.messages)], len(game.messages)
    plain, people = (
        np.exp(rsa.speak(rsa.listen(rsa.log(lexicon.T)), alpha=alpha)).T
        for lexicon, alpha in (
            (1.0 * truths, params.plain_rationality),
            (game.meanings, params.rationality),
        )
    )
    mixed = params.plain_speech * plain + (1 - params.plain_speech) * people
    return (1 - params.noise) * mixed + params.noise / count


class Listener:
    """An imagined listener, which plans its route as the bots do, from a sample of the places.

    Args:
        game: The game.
        tables: Its distance tables.
        params: The speaker's parameters, for the route planner.
        vocabulary: The descriptions, and how the listener reads them.
        forgetful: The probability that it goes by the plain sense of the latest message alone.
        hasty: If it does not, the probability that it goes by that of the first alone.
    """

    def __init__(
        self,
        game: Game,
        tables: DistanceTables,
        params: Params,
        vocabulary: Vocabulary,
        forgetful: float = 0.0,
        hasty: float = 0.0,
    ) -> None:
        self.vocabulary, self._tables = vocabulary, tables
        self._forgetful, self._hasty = forgetful, hasty
        self._starts = openings.sample(game, tables, min(max(4000 // game.n_places, 4), 16))
        self._schedule = openings.Annealing(
            min(params.replan_tries, 12_000 / game.n_places), 0.0, 0
        )
        self._parts = game.parts
        self._moves: dict[bytes, np.ndarray] = {}
        self._moves_after: dict[tuple[int, ...], np.ndarray] = {}

    def belief(self, said: Sequence[int]) -> np.ndarray:
        """Return `[p]`, the literal belief after some descriptions. Repeats count once."""
        belief = np.ones(len(self._tables.near))
        for description in sorted(set(said)):
            belief = posterior(belief, self.vocabulary.likelihood[description])
        return belief / belief.sum()

    def moves_for(self, belief: np.ndarray) -> np.ndarray:
        """Return `[c]`, the mean moves to the card at c on the best routes for a belief."""
        weights = np.maximum(belief / belief.sum(), FLOOR)
        key = weights.astype(np.float32).tobytes()
        if key not in self._moves:
            found = openings.improved(self._tables, self._starts, weights, self._schedule).found
            moves = found.mean(axis=0, where=found >= 0)
            if np.allclose(weights, weights[0], atol=0):
                # An uninformed partner may be on any route, and has missed the card so far, so no
                # place is taken to come sooner than the average.
                average = np.bincount(self._parts, moves) / np.bincount(self._parts)
                moves = np.maximum(moves, average[self._parts])
            self._moves[key] = moves
        return self._moves[key]

    def moves(self, said: Sequence[int]) -> np.ndarray:
        """Return `[c]`, which is T(said, c)."""
        if tuple(said) not in self._moves_after:
            moves = self.moves_for(self.belief(said))
            for share, position in ((self._hasty, 0), (self._forgetful, -1)):
                if share and said:
                    plain = self.moves_for(self.vocabulary.truths[said[position]])
                    moves = (1 - share) * moves + share * plain
            self._moves_after[tuple(said)] = moves
        return self._moves_after[tuple(said)]

    def message_value(self, said: Sequence[int], description: int, card: int) -> float:
        """Return the moves saved, less the price, by saying that the card is at a description.

        Args:
            said: The descriptions given so far.
            description: The next.
            card: The card's place.
        """
        saved = self.moves(said)[card] - self.moves([*said, description])[card]
        return float(saved - self.vocabulary.prices[description])

    def options(self, said: Sequence[int], card: int) -> dict[int, float]:
        """Return the `message_value` of each true description that the speaker considers next."""
        truths, likelihood, _, prices = self.vocabulary
        true = np.setdiff1d(np.flatnonzero(truths[:, card]), said)
        true = true[prices[true] < self.moves(said)[card]]
        gain = likelihood[true, card] / (likelihood[true] @ self.belief(said))
        best = true[(-gain).argsort(kind="stable")[:_CANDIDATES]].tolist()
        return {each: self.message_value(said, each, card) for each in best}


def one_at_a_time(listener: Listener) -> list[list[int]]:
    """Return, for each place of the card, the numbers of DialogBot's messages.

    Each is the one of the greatest value after those before it.
    """
    sequences = []
    for card in range(listener.vocabulary.truths.shape[1]):
        said: list[int] = []
        while max((values := listener.options(said, card)).values(), default=0) > 0:
            said.append(max(values, key=values.__getitem__))
        sequences.append(listener.vocabulary.numbers[said].tolist())
    return sequences


def best_sequences(listener: Listener) -> list[list[int]]:
    """Return, for each place of the card, the numbers of the messages of greatest total value."""

    def total(said: tuple[int, ...], card: int) -> float:
        return sum(listener.message_value(said[:k], each, card) for k, each in enumerate(said))

    sequences = []
    for card in range(listener.vocabulary.truths.shape[1]):
        true = list(listener.options((), card))
        orders = (each for n in range(len(true) + 1) for each in itertools.permutations(true, n))
        best = max(orders, key=functools.partial(total, card=card))
        sequences.append(listener.vocabulary.numbers[list(best)].tolist())
    return sequences


def refined_for_kin(
    game: Game, listener: Listener, begun: list[list[int]], kin: float, prices: np.ndarray
) -> list[list[int]]:
    """Return sequences of messages continued with each "I am at m" that is worth its price.

    Args:
        game: A game in fixed talk.
        listener: For the vocabulary, and the moves that a belief leads to.
        begun: The numbers of the messages for a stranger, by the card's place.
        kin: The probability that the partner is kin.
        prices: `[m]` is the price of "I am at m", in moves.
    """
    sequences, everywhere = [list(each) for each in begun], np.arange(game.n_places)
    numbers = np.array([game.say_self(each) - game.n_moves for each in game.messages])
    contexts = _groups(everywhere, zip(map(tuple, begun), game.parts, strict=True))
    pending = [context for (sent, _), context in contexts.items() if sent]
    while pending:
        context = pending.pop()
        unsaid = ~np.isin(numbers, sequences[context[0]])
        true = listener.vocabulary.truths[:, context] & unsaid[:, None]
        lexicon = np.maximum(game.meanings[:, context], FLOOR) * true
        speaker = rsa.speak(rsa.listen(rsa.log(lexicon.T)), alpha=math.inf)
        chosen = np.where(true.any(axis=0), speaker.argmax(axis=1), -1)
        if (
            chosen.min() == chosen.max() >= 0
        ):  # One word for all: it is kept for where it fits best.
            fit = lexicon[chosen[0]]
            chosen[fit <= np.median(fit)] = -1
        for meaning, places in _groups(context, chosen.tolist()).items():
            if meaning < 0:
                continue
            before, after = (
                listener.moves_for(np.isin(everywhere, at)) for at in (context, places)
            )
            if kin * (before - after)[places].mean() > prices[meaning]:
                pending.append(places)
                for place in places:
                    sequences[place].append(int(numbers[meaning]))
    return sequences


def _groups(places: Iterable[int], labels: Iterable[Hashable]) -> dict[Any, np.ndarray]:
    """The places that have each label."""
    groups = defaultdict(list)
    for place, label in zip(places, labels, strict=True):
        groups[label].append(place)
    return {label: np.array(group) for label, group in groups.items()}
