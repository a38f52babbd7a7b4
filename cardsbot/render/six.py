"""Following a game of the six-card task."""

from collections.abc import Iterable, Sequence

import numpy as np

from cardsbot.game import Observation
from cardsbot.game.rules import DEALER
from cardsbot.render.narrator import Narrator
from cardsbot.render.scene import Piles, Square
from cardsbot.render.story import Moment, Standing
from cardsbot.tasks.six import CARDS, RUNS, SixGame
from cardsbot.tasks.six.cards import HAND
from cardsbot.tasks.six.rules import IN_HAND

TITLE = "Six cards in a row"
_RUNS = {frozenset(CARDS[card] for card in run) for run in RUNS}


def piles_of(cards: Iterable[tuple[str, Square]]) -> Piles:
    """Gather cards by the square that they lie on."""
    piles: dict[Square, tuple[str, ...]] = {}
    for name, square in cards:
        piles[square] = (*piles.get(square, ()), name)
    return piles


def run_in(held: Iterable[str]) -> frozenset[str]:
    """Some cards, if they are a run; or else none."""
    cards = frozenset(held)
    return cards if cards in _RUNS else frozenset()


def remembered(
    known: Piles,
    sight: Iterable[Square],
    lying: Iterable[Square],
    square: Square,
    here: Iterable[str],
) -> Piles:
    """What a player knows of the cards, once it sees where some are lying, and which are here."""
    in_sight, names = set(sight), tuple(here)
    piles = {where: pile for where, pile in known.items() if where not in in_sight}
    piles |= {where: known.get(where, ("",)) for where in lying}
    for where, pile in piles.items():  # A card that is here is no longer where it was last seen.
        piles[where] = tuple(name for name in pile if name not in names) or ("",)
    piles |= {square: names} if names else {}
    return known if piles == known else piles


class SixNarrator(Narrator):
    """Picks out the cards of the run that was last proposed, as far as each view has heard."""

    title, hand_size = TITLE, HAND
    game: SixGame

    def moment(
        self, state: np.ndarray, seen: Sequence[Observation], actions: Sequence[int]
    ) -> Moment:
        first, second = (self._standing(seat, seen[seat], actions[seat]) for seat in range(2))
        lying = zip(CARDS, self.game.card_places(state[DEALER]).tolist(), strict=True)
        piles = piles_of((name, self.squares[place]) for name, place in lying if place != IN_HAND)
        wanted: frozenset[str] = frozenset()
        if self.story.moments:
            last = self.story.moments[-1]
            piles, wanted = last.piles if last.piles == piles else piles, last.wanted
        for action in actions:
            wanted = self._proposed(action) or wanted
        return Moment((first, second), piles, run_in(first.hand + second.hand) or wanted)

    def _proposed(self, action: int) -> frozenset[str]:
        message = self.game.said(max(action, 0))
        cards = message.cards if message and message.about == "run" else ()
        return frozenset(CARDS[card] for card in cards)

    def _standing(self, seat: int, seen: Observation, action: int) -> Standing:
        game, before, square = self.game, self.before(seat), self.squares[seen["place"]]
        walls = before.walls
        if square == before.square and seen["moves_left"] and 0 < action < game.next_place.shape[1]:
            walls |= {self.squares[game.next_place[seen["place"], action]]} - {square}
        sight = frozenset(self.squares[p] for p in game.in_sight[seen["place"]].tolist() if p >= 0)
        lying = [self.squares[place] for place in game.piles(seen)]
        heard = self._proposed(game.n_moves + seen["heard"])
        return Standing(
            square,
            note="says it is impossible"
            if seen["declared"]
            else f"{seen['moves_left']} moves left",
            piles=remembered(before.piles, sight, lying, square, game.card_names(seen["here"])),
            walls=walls,
            hand=tuple(game.card_names(seen["hand"])),
            sight=sight,
            wanted=heard or self._proposed(action) or before.wanted,
            declared=bool(seen["declared"]),
            partner_note="says it is impossible" * seen["partner_declared"],
        )
