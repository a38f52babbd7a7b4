"""A transcript in the corpus's format, told as a story: a turn for each thing that a player did."""

from cardsbot.corpus.transcript import AGENTS, CHAT, DROP, MOVE, PICKUP, Event, Transcript
from cardsbot.render.scene import Maze, cells, piles_of, remembered
from cardsbot.render.story import NOWHERE, PlayerView, Snapshot, Speech, Story
from cardsbot.tasks.six.cards import HAND, run_in
from cardsbot.tasks.six.game import DEFAULT_SIGHT, SixGame


class Retelling:
    """A player's view goes by our own rule of sight, with the transcript's range."""

    def __init__(self, transcript: Transcript) -> None:
        board, events = transcript.board, transcript.events
        self._events = [
            event
            for event in events
            if event.seat is not None and event.action in (MOVE, PICKUP, DROP, CHAT)
        ]
        held = max((len(hand) for event in events for hand in event.hands), default=0)
        many = len(transcript.cards) > 1
        maze = Maze(board, hand_size=max(held, HAND * many))
        self.story = Story(
            maze, SixGame.title if many else "Transcript", transcript.name, AGENTS[:2]
        )
        self._visible = cells(board, " b")
        self._starts = [
            next(filter(None, (event.positions[seat] for event in events)), NOWHERE)
            for seat in range(2)
        ]
        ranges = (transcript.metadata.get(f"P{n}_MAX_LINEOFSIGHT", "").strip() for n in (1, 2))
        self._ranges = [int(each[:6]) if each.isdecimal() else DEFAULT_SIGHT for each in ranges]
        self._deal = Event(0, None, "", "", (None, None), ((), ()), transcript.cards)
        self._moves = [0, 0]

    def advance(self) -> None:
        story = self.story
        event = self._events[story.turns] if story.snapshots else self._deal
        piles = piles_of(event.cards.items())
        if story.snapshots and story.snapshots[-1].piles == piles:
            piles = story.snapshots[-1].piles
        players, speeches = [], []
        for seat in range(2):
            before = story.snapshots[-1].players[seat] if story.snapshots else PlayerView(NOWHERE)
            row, column = square = event.positions[seat] or self._starts[seat]
            self._moves[seat] += (event.seat, event.action) == (seat, MOVE)
            sight = before.sight
            if square != before.square:
                near = self._ranges[seat]
                sight = frozenset(
                    (r, c) for r, c in self._visible if abs(r - row) + abs(c - column) <= near
                )
            known = remembered(
                before.piles, sight, sight & piles.keys(), square, piles.get(square, ())
            )
            note = f"{self._moves[seat]} moves"
            players.append(PlayerView(square, note, known, hand=event.hands[seat], sight=sight))
            if (event.seat, event.action) == (seat, CHAT):
                speeches.append(Speech(seat, *[event.contents or " "] * 2))
        run = run_in(event.hands[0] + event.hands[1])
        outcome = f"{'Won in' if run else 'Ended after'} {sum(self._moves):,} moves"
        last = len(story.snapshots) == len(self._events)
        story.add(Snapshot((players[0], players[1]), piles, run, outcome * last), speeches)
