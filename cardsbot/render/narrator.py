"""Turning the states of a game into a story that can be drawn."""

from collections.abc import Sequence

import numpy as np

from cardsbot.game import Game, Observation, Record, rules
from cardsbot.game.record import text_heard
from cardsbot.game.rules import DEALER
from cardsbot.render.scene import Maze, Square, cells, piles_of
from cardsbot.render.story import NOWHERE, PlayerView, Snapshot, Speech, Story, printable

NAMES = ("Player 0", "Player 1")
_LOOKING = "looking"


class Narrator:
    """Follows one game. What a player knows comes from its observations alone.

    As it stands it suits any task with places, cards and `card_here`, and notes a task's own fields
    as `Game.describe` words them. A task that shows more overrides `player_view` or `snapshot`, and
    names its subclass in `Task.narrator`.

    Args:
        game: What is played.
        subtitle: A few words to go beside the task's title.
        names: What to call the two players.
    """

    def __init__(self, game: Game, subtitle: str = "", names: tuple[str, str] = NAMES) -> None:
        self.game = game
        self.squares: list[Square] = [(row, column) for row, column in game.coordinates.tolist()]
        regions = tuple(game.place_of_square.tolist()) if game.has_regions else None
        self.story = Story(Maze(game.board, regions, game.hand_size), game.title, subtitle, names)
        self.story.invisible = cells(game.dealers_board(), "b")
        self._has_own_fields = bool(game.fields.keys() - {"place", "card_here", "heard", "turn"})

    def tell(
        self,
        state: np.ndarray,
        actions: Sequence[int] = (),
        typed: Sequence[str | None] = (None, None),
    ) -> None:
        """Add the state after the deal, or after two more actions and any texts typed for them."""
        seen = [self.game.layout.read(row) for row in state[:2]]
        speeches = [
            self._speech(seat, action, seen[1 - seat]["heard"], typed[seat])
            for seat, action in enumerate(actions)
            if action > self.game.n_moves
        ]
        snapshot = self.snapshot(state, seen, actions or (-1, -1))
        if outcome := _outcome(state[DEALER]):
            first, second = (
                each._replace(note="") if each.note == _LOOKING else each
                for each in snapshot.players
            )
            snapshot = snapshot._replace(players=(first, second), outcome=outcome)
        self.story.add(snapshot, speeches)

    def follow(self, record: Record) -> Story:
        """Add those turns of a record that have not been told."""
        for turn in range(self.story.turns + 1, len(record.states)):
            typed = [record.texts.get((turn - 1, seat)) for seat in range(2)]
            self.tell(record.states[turn], record.actions[turn - 1] if turn else (), typed)
        return self.story

    def before(self, seat: int) -> PlayerView:
        """A player as it was a turn ago."""
        snapshots = self.story.snapshots
        return snapshots[-1].players[seat] if snapshots else PlayerView(NOWHERE)

    def snapshot(
        self, state: np.ndarray, seen: Sequence[Observation], actions: Sequence[int]
    ) -> Snapshot:
        """Return what is where, given both observations. After the deal both actions are -1."""
        first, second = (self.player_view(seat, seen[seat], actions[seat]) for seat in range(2))
        lying = zip(self.game.deck, self.game.card_places(state[DEALER]).tolist(), strict=True)
        piles = piles_of((name, self.squares[place]) for name, place in lying if place >= 0)
        if self.story.snapshots and self.story.snapshots[-1].piles == piles:
            piles = self.story.snapshots[-1].piles  # A long game keeps one copy.
        return Snapshot((first, second), piles, first.wanted)

    def player_view(self, seat: int, seen: Observation, action: int) -> PlayerView:
        """Return what a player knows, from its latest observation and the action before that."""
        before, square, card = self.before(seat), self.squares[seen["place"]], self.game.deck[:1]
        here = seen.get("card_here")
        piles = {square: card} if here else before.piles
        searching = self.game.has_regions and action == self.game.search()
        notes = ["at the card"] if here else ["has found the card"] if piles else []
        if self._has_own_fields:
            notes += self.game.describe(seen, None).facts
        if self.game.next_place.shape[1] <= action <= self.game.n_moves:
            notes.append(f"chose {self.game.move_name(action)}")
        return PlayerView(
            square,
            note=printable("; ".join(note.rstrip(".") for note in notes)) or _LOOKING,
            piles=piles,
            walls=cells(self.game.board, "b"),
            wanted=frozenset(card),
            searching=searching,
            searched=before.searched | ({square} if searching and not here else set()),
        )

    def _speech(self, seat: int, action: int, heard: int, typed: str | None) -> Speech:
        game = self.game
        if typed is None or game.talk != "open":
            return Speech(seat, game.sentence(action), text_heard(game, action, heard, None), typed)
        return Speech(seat, typed, text_heard(game, action, heard, typed))


def _outcome(dealer: np.ndarray) -> str:
    moves = f"{dealer[rules.MOVES]:,} move{'s' * int(dealer[rules.MOVES] != 1)}"
    endings = {
        rules.WINNING: f"Won in {moves}",
        rules.LOSING: f"Lost after {moves}",
        rules.OUT_OF_TIME: "Out of time",
    }
    return endings.get(dealer.item(rules.STATUS), "")
