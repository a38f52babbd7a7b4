"""Scripted partners for the six-card task, who differ as people do. Nothing here is planned.

In open talk they type English and read it with the game's grammar. In fixed talk they send the
nearest message that the game has. `audit` counts how a player talked with one of them.
"""

from collections import Counter, deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardsbot import make_agent
from cardsbot.game import Record
from cardsbot.game.rules import DEALER
from cardsbot.tasks.six.cards import CARDS, HAND, RUNS, SUITS

STEPS = (1, 2, 3, 4)
_OF_A_CARD = ("card_at", "have", "no", "dont_know")
ANSWERS = {
    "ask_partner": ("self_at",),
    "ask_hand": ("have",),
    "ask_card": _OF_A_CARD,
    "ask_if": (*_OF_A_CARD, "yes", "card_not_at"),
}


@dataclass
class ScriptedPlayer:
    """Walks to the nearest pile that it has not read, and gathers the cards of one plan.

    Attributes:
        opens: What it proposes at the start: "run", "suit" or nothing.
        follows: Whether it takes up a proposal that differs from its own plan.
        heeds: Whether it goes where its partner says that a card is.
        drops: Whether it puts down a card that is no longer in its plan.
        reports: Whether it tells of the plan's cards unasked.
        asks: The probability, each turn, that it asks a question.
        wanders: The share of its steps that it takes at random.
        misnames: The share of the places that it names at random.
        coordinates: Whether, in open talk, it names squares by row and column.
    """

    opens: str = ""
    follows: bool = True
    heeds: bool = True
    drops: bool = True
    reports: bool = True
    asks: float = 0.0
    wanders: float = 0.0
    misnames: float = 0.0
    coordinates: bool = False

    def reset(self, game: Any, seat: int, rng: np.random.Generator) -> None:
        self.game, self.rng, self.open = game, rng, game.talk == "open"
        self.neighbours = game.next_place.tolist()
        self.unseen, self.piles = set(range(game.n_places)), set()
        self.read: set[int] = set()
        self.walls: set[int] = set()
        self.lies: dict[int, int] = {}
        self.hints: dict[int, np.ndarray] = {}
        self.partner_has: set[int] = set()
        self.told: set[tuple[int, int]] = set()
        self.lines: list[tuple[str, int | None]] = []
        self.plan: tuple[int, ...] = ()
        self.aim: int | None = None
        self.idle = 0
        if self.opens == "run":
            self._propose(RUNS[rng.integers(len(RUNS))])
        elif self.opens == "suit":
            suit = int(rng.integers(4))
            self.plan = tuple(range(13 * suit, 13 * suit + 13))
            self.lines.append((f"let's go for {SUITS[suit]}", game.propose_suit(SUITS[suit])))

    def act(self, seen: dict[str, Any]) -> int | str:
        self._look(seen)
        heard = self.game.parse(seen["text"]) if self.open else [self.game.read(seen["heard"])]
        for message in filter(None, heard):
            self._hear(message.act, message.meaning, message.cards)
        if self.rng.random() < self.asks:
            self._ask()
        action = self._handle_cards()
        if action is None and self.reports:
            for card in set(self.plan) & self.lies.keys():
                self._tell(card)
        if action is None and self.lines:
            return self._speak()
        return self._step(seen) if action is None else action

    def _look(self, seen: dict[str, Any]) -> None:
        self.place = place = seen["place"]
        self.walls |= {self.aim} - {place, None}  # type: ignore[arg-type]
        self.hand, self.here = ({*np.flatnonzero(seen[key]).tolist()} for key in ("hand", "here"))
        in_sight, piles = set(self.game.in_sight[place].tolist()), set(self.game.piles(seen))
        self.aim = None
        self.read = self.read - (in_sight - piles) | {place}
        self.unseen -= in_sight
        self.piles = (self.piles - in_sight | piles) - self.read
        empty = in_sight - piles | {place}
        self.lies = {card: at for card, at in self.lies.items() if at >= 0 and at not in empty}
        self.lies |= dict.fromkeys(self.here, place) | dict.fromkeys(self.hand, -1)
        self.partner_has -= self.hand | self.here

    def _hear(self, act: str, description: int | None, cards: tuple[int, ...]) -> None:
        game = self.game
        if act in ("run", "suit"):
            if self.follows or (set(cards) <= set(self.plan) and len(self.plan) > len(cards)):
                self.plan = cards
            self.lines.append(
                ("ok", game.accept()) if self.plan == cards else ("no", game.reject())
            )
        elif act == "ask_partner":
            words, meaning = self._name(self.place)
            self.lines.append((f"i'm {words}", game.say_self(meaning)))
        elif act in ("ask_card", "need") and cards:
            self.told -= {(cards[0], self.lies.get(cards[0]))}
            if cards[0] in self.lies:
                self._tell(cards[0])
            elif act == "ask_card":
                self.lines.append(("no idea", None))
        elif act == "have":
            self.partner_has = set(cards) | (self.partner_has if 0 < len(cards) < HAND else set())
        elif act == "card_at" and cards and self.heeds:
            self.partner_has -= set(cards)
            meaning = game.description_meanings[description]
            self.hints[cards[0]] = meaning > 0.2 * meaning.max()

    def _propose(self, run: tuple[int, ...]) -> None:
        self.plan = run
        words = f"let's do {CARDS[run[0]]} to {CARDS[run[-1]]}"
        self.lines.append((words, self.game.propose_run(run[0])))

    def _ask(self) -> None:
        card = int(self.rng.choice(self.plan or len(CARDS)))
        name, side = CARDS[card], self.rng.choice(["on the left", "at the top", "on the right"])
        questions = [
            (f"where is {name}?", self.game.ask_card(card)),
            ("where are you?", self.game.ask_partner()),
            ("what do you have?", None),
            (f"is {name} {side}?", None),
        ]
        self.lines.append(questions[self.rng.integers(len(questions))])

    def _name(self, place: int) -> tuple[str, int]:
        game = self.game
        if self.rng.random() < self.misnames:
            place = int(self.rng.integers(game.n_places))
            meaning = int(self.rng.integers(len(game.messages)))
        else:
            meaning = int(game.meanings[:, place].argmax())
        if self.coordinates:
            return "at row {}, column {}".format(*game.coordinates[place]), meaning
        return f"in the {game.messages[meaning]}", meaning

    def _tell(self, card: int) -> None:
        if (card, self.lies[card]) in self.told:
            return
        self.told.add((card, self.lies[card]))
        if card in self.hand:
            self.lines.append((f"got {CARDS[card].lower()}", self.game.say_have(card)))
        else:
            words, meaning = self._name(self.lies[card])
            self.lines.append((f"{CARDS[card]} is {words}", self.game.say_card(card, meaning)))

    def _speak(self) -> int | str:
        if self.open:
            text, self.lines = ". ".join(words for words, _ in self.lines[:3]), self.lines[3:]
            return text.replace("?.", "?")
        return self.lines.pop(0)[1] or self.game.stay()

    def _handle_cards(self) -> int | None:
        if self.drops and self.hand - set(self.plan):
            return self.game.drop(min(self.hand - set(self.plan)))
        if len(self.hand) < HAND and self.here & set(self.plan):
            return self.game.pick_up(min(self.here & set(self.plan)))
        return None

    def _goals(self) -> set[int]:
        wanted = set(self.plan) - self.hand - self.partner_has
        unread = (self.piles | self.unseen) - self.walls
        if len(self.hand) < HAND:
            if known := {self.lies[card] for card in wanted & self.lies.keys()}:
                return known
            hints = [self.hints[card] for card in wanted & self.hints.keys()]
            if hinted := {place for place in unread if any(hint[place] for hint in hints)}:
                return hinted & self.piles or hinted
        elif wanted <= self.lies.keys() | self.hints.keys():
            return set()
        if not unread and len(self.hand) < HAND:
            self.unseen, self.read = set(range(self.game.n_places)), set()
        return self.piles - self.walls or unread

    def _step(self, seen: dict[str, Any]) -> int:
        goals, first_step = self._goals() - {self.place}, {self.place: 0}
        queue = deque([self.place] if goals and seen["moves_left"] else [])
        while queue:
            at = queue.popleft()
            if at in goals:
                step = first_step[at]
                if self.rng.random() < self.wanders:
                    step = int(self.rng.choice(STEPS))
                self.aim = self.neighbours[self.place][step]
                return step
            for step, there in enumerate(self.neighbours[at]):
                if there not in first_step and there not in self.walls:
                    first_step[there] = first_step[at] or step
                    queue.append(there)
        self.unseen -= goals  # They are out of reach.
        self.piles -= goals
        return 0


@dataclass
class ScriptedErrors:
    """`dialog`, with some steps and some of the places that it names replaced at random.

    Attributes:
        wanders: The share of its steps that are replaced.
        misnames: The share of its places that are.
        bumps: Whether a random step may be into a wall.
    """

    wanders: float = 0.25
    misnames: float = 0.15
    bumps: bool = True

    def __post_init__(self) -> None:
        self.bot = make_agent("dialog")

    def reset(self, game: Any, seat: int, rng: np.random.Generator) -> None:
        self.game, self.rng = game, rng
        self.bot.reset(game, seat, rng)

    def act(self, seen: dict[str, Any]) -> int | str:
        game, action = self.game, self.bot.act(seen)
        if action in STEPS and self.rng.random() < self.wanders:
            leads = game.next_place[seen["place"]]
            return int(self.rng.choice([s for s in STEPS if self.bumps or leads[s] != leads[0]]))
        if isinstance(action, str):
            for message in game.parse(action):
                if wrong := self._misname(message):
                    action = action.replace(game.english.sentence(message), game.sentence(wrong))
            return action
        return (action > game.n_moves and self._misname(game.read(action - game.n_moves))) or action

    def _misname(self, message: Any) -> int | None:
        if message.act not in ("card_at", "self_at") or self.rng.random() >= self.misnames:
            return None
        meaning = int(self.rng.integers(len(self.game.messages)))
        if message.cards:
            return self.game.say_card(message.cards[0], meaning)
        return self.game.say_self(meaning)


ERRS = {"wanders": 0.25, "misnames": 0.15}
TUNING = {
    "erring bot": ScriptedErrors,
    "erring follower": lambda: ScriptedPlayer(**ERRS),
    "erring leader": lambda: ScriptedPlayer("run", follows=False, **ERRS),
    "suit leader": lambda: ScriptedPlayer("suit", follows=False),
    "deaf leader": lambda: ScriptedPlayer("run", follows=False, heeds=False, **ERRS),
    "deaf follower": lambda: ScriptedPlayer(heeds=False, reports=False, **ERRS),
    "hoarder": lambda: ScriptedPlayer(drops=False, **ERRS),
}
"""The partners that the bot was developed beside."""
REPORTED = {
    "erring bot, no bumps": lambda: ScriptedErrors(bumps=False),
    "erring suit leader": lambda: ScriptedPlayer("suit", **ERRS),
    "erring, silent until asked": lambda: ScriptedPlayer(reports=False, **ERRS),
    "erring, curious": lambda: ScriptedPlayer("run", asks=0.05, **ERRS),
    "erring, exact": lambda: ScriptedPlayer(asks=0.02, coordinates=True, **ERRS),
}
"""The partners that it is reported beside. All but the first were held out."""


def audit(record: Record, seat: int) -> Counter[str]:
    """Count a seat's questions and answers, its true statements and its repeats, in one game.

    A question is answered if the seat says something of a fitting kind within two turns. A repeat
    is a message that it has said before, other than a bare reply or an answer.
    """
    game, counts, said = record.game, Counter[str](), set()

    def messages(turn: int, speaker: int) -> list[Any]:
        if turn >= len(record.actions):
            return []
        if (turn, speaker) in record.texts:
            return list(game.parse(record.texts[turn, speaker]))
        return list(filter(None, [game.said(record.actions[turn][speaker])]))

    answers: set[tuple[int, Any]] = set()
    for turn in range(len(record.actions)):
        for question in messages(turn, 1 - seat):
            if question.act in ANSWERS and turn + 2 < len(record.actions):
                fitting = {
                    (later, reply)
                    for later in (turn + 1, turn + 2)
                    for reply in messages(later, seat)
                    if reply.act in ANSWERS[question.act]
                    and (not reply.cards or {*question.cards} <= {*reply.cards})
                }
                counts.update(asked=1, answered=bool(fitting))
                answers |= fitting
        seen = record.observe(turn, seat)
        lies = game.card_places(record.states[turn, DEALER])
        for message in messages(turn, seat):
            is_reply = message.act in ("yes", "no", "dont_know") or (turn, message) in answers
            counts.update(messages=1, repeats=message in said and not is_reply)
            said.add(message)
            if message.act == "have":
                counts.update(stated=1, true=bool(seen["hand"][list(message.cards)].all()))
            elif message.act in ("card_at", "self_at"):
                place = lies[message.cards[0]] if message.cards else seen["place"]
                true = place >= 0 and game.description_truths[message.meaning, place]
                counts.update(stated=1, true=bool(true))
    return counts
