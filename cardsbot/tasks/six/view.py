"""What the viewer draws of the six-card task, and how a person plays it."""

from collections.abc import Sequence

import numpy as np

from cardsbot.corpus.six_english import parse_six
from cardsbot.game import Observation
from cardsbot.render.narrator import Narrator
from cardsbot.render.scene import remembered
from cardsbot.render.story import PlayerView, Snapshot
from cardsbot.tasks.six.cards import CARDS, HAND, run_in
from cardsbot.tasks.six.game import SixGame
from cardsbot.viewer.controls import Choice, GridControls, Parser


class SixNarrator(Narrator):
    """Picks out the cards of the run that was last proposed, as far as each view has heard."""

    game: SixGame

    def snapshot(
        self, state: np.ndarray, seen: Sequence[Observation], actions: Sequence[int]
    ) -> Snapshot:
        snapshot, earlier = super().snapshot(state, seen, actions), self.story.snapshots
        wanted = earlier[-1].wanted if earlier else frozenset()
        for action in actions:
            wanted = self._proposed(action) or wanted
        first, second = snapshot.players
        return snapshot._replace(wanted=run_in(first.hand + second.hand) or wanted)

    def _proposed(self, action: int) -> frozenset[str]:
        message = self.game.said(max(action, 0))
        cards = message.cards if message and message.about == "run" else ()
        return frozenset(CARDS[card] for card in cards)

    def player_view(self, seat: int, seen: Observation, action: int) -> PlayerView:
        game, before, square = self.game, self.before(seat), self.squares[seen["place"]]
        walls = before.walls
        if square == before.square and seen["moves_left"] and 0 < action < game.next_place.shape[1]:
            walls |= {self.squares[game.next_place[seen["place"], action]]} - {square}
        sight = before.sight
        if square != before.square:
            near = game.in_sight[seen["place"]].tolist()
            sight = frozenset(self.squares[place] for place in near if place >= 0)
        lying = [self.squares[place] for place in game.piles(seen)]
        heard = self._proposed(game.n_moves + seen["heard"])
        return PlayerView(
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


class SixControls(GridControls):
    """Tab goes through the cards here, those in the hand, and declaring the game impossible."""

    keys = (
        *GridControls.keys,
        ("Tab Enter", "pick up or drop"),
    )
    rules = (
        "You can each hold three cards. You win when your two hands make a run of one suit, "
        "such as 4, 5, 6, 7, 8 and 9 of hearts.",
        "You see the backs of the cards near you. Step on a card to see it and to pick it up.",
        "Some walls are invisible until you walk into them, and are then drawn as hatched squares. "
        "If they put every run out of reach, you win by both declaring it impossible.",
    )
    game: SixGame

    def choices(self, you: PlayerView) -> list[Choice]:
        game = self.game
        here = you.piles.get(you.square, ()) if len(you.hand) < HAND else ()
        cards = [
            *(
                (game.pick_up(card), card)
                for card in sorted(here, key=lambda c: c not in you.wanted)
            ),
            *((game.drop(card), card) for card in you.hand),
            (game.withdraw() if you.declared else game.declare(), ""),
        ]
        choices = [Choice(action, game.action_name(action), card) for action, card in cards]
        return choices if here else [Choice(game.stay(), "stay"), *choices]

    @property
    def goal(self) -> str:
        return "Hold six cards in a row of one suit, three each. Try “let's do hearts”."

    def read_fixed(
        self, text: str, parser: Parser, seen: Observation | None, answering: int
    ) -> tuple[tuple[int, ...], str]:
        return parse_six(text, self.game, seen, answering, parser)
