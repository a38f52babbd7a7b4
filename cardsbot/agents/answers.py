"""DialogBot in open talk, on regions and squares: it reads whole texts, and answers questions.

Neither of DialogBot's models has questions in it, so answering is a scripted rule and not a result
of planning. The bot plans as ever. When it is asked something, it puts its next action off for a
turn and says what it knows. It takes no part in plans to divide the search, so it declines a
share and ignores an offer. The planner is not told of the answers, so its imagined partner lags by
a turn for each, and it may say again what an answer has said.
"""

from collections import deque
from typing import Any

import numpy as np

from cardsbot.agents.bots import Implementation
from cardsbot.agents.compiled import Bot
from cardsbot.game import Game, Insight, Observation

_QUESTIONS = ("ask_card", "ask_partner", "ask_if", "you_search")
_BACKLOG = 16
"""The most messages about the card that may wait to be passed on, at one a turn."""


class AnswersQuestions(Implementation):
    """A compiled implementation that plays open talk inside an `Answerer`."""

    def __init__(self, bot: Any, game: Game) -> None:
        super().__init__(bot, game)
        self.compiled = game.talk != "open"

    def agent(self) -> "Answerer":
        return Answerer(self)

    def card_belief(self, state: Any, seen: np.ndarray) -> np.ndarray:
        """Return `[p]`, the `belief` of `explain`, without the time that the rest of it takes."""
        raise NotImplementedError


class _CompiledPart(Bot):
    """Plays by the agent state of an implementation's bot, which reads one message a turn."""

    stochastic = False

    def __init__(self, implementation: AnswersQuestions) -> None:
        self._implementation = implementation

    def brain(self, game: Game, slots: int) -> Any:
        return self._implementation.bot.brain(game, slots)

    def explain(self, game: Game, state: Any, seen: np.ndarray) -> Insight:
        insight: Insight = self._implementation.bot.explain(game, state, seen)
        return insight

    def card_belief(self) -> np.ndarray:
        return self._implementation.card_belief(self._brain, self._seen)


class Answerer:
    """An agent for open talk about one card.

    Args:
        implementation: It chooses the moves and the unprompted messages.
    """

    def __init__(self, implementation: AnswersQuestions) -> None:
        self._bot = _CompiledPart(implementation)

    def reset(self, game: Game, seat: int, rng: np.random.Generator) -> None:
        """Get ready for a new game."""
        self._bot.reset(game, seat, rng)
        self._game, self._partner_found, self._just_answered = game, False, False
        self._news: deque[int] = deque(maxlen=_BACKLOG)
        self._questions: dict[Any, None] = {}
        self._given: set[tuple[int, int]] = set()
        self._postponed: int | None = None

    def act(self, observation: Observation) -> int | str:
        """Return the bot's action, or the answers to what it has been asked."""
        game = self._game
        self._read(observation)
        if self._postponed is None:
            heard = self._news.popleft() if self._news else 0
            self._postponed = self._bot.act({**observation, "heard": heard})
        # A partner that asks on every turn must not keep it from searching.
        waits = self._just_answered and not observation["card_here"]
        self._just_answered = bool(self._questions) and not waits
        if not self._just_answered:
            action, self._postponed = self._postponed, None
            return action
        answers = [*dict.fromkeys(self._answer(each, observation) for each in self._questions)]
        self._questions = {}
        if self._postponed in answers:
            self._postponed = None
        return answers[0] if len(answers) == 1 else ". ".join(map(game.sentence, answers[:8]))

    def insight(self) -> Insight:
        """Return the bot's insight."""
        return self._bot.insight()

    def _read(self, observation: Observation) -> None:
        game, text, heard = self._game, observation.get("text", ""), observation["heard"]
        messages = game.parse(text) or ([game.read(heard)] if heard else [])
        self._partner_found |= any(message.act == "found" for message in messages)
        for message in messages:
            act = "card_at" if message.act == "self_at" and self._partner_found else message.act
            if act in ("card_at", "card_not_at"):
                self._news.append(game.message_table.number(act, message.meaning))
            elif act in _QUESTIONS:
                self._questions[message] = None

    def _answer(self, question: Any, observation: Observation) -> int:
        game, place = self._game, observation["place"]
        if question.act == "you_search":
            return game.say("no")
        if question.act == "ask_partner":
            return self._describe("self_at", place)
        if question.act == "ask_card":
            found = observation["card_here"]
            return self._describe("card_at", place) if found else game.say("dont_know")
        possible = self._bot.card_belief() > 0
        true = game.description_truths[question.meaning, possible]
        return game.say("yes" if true.all() else "dont_know" if true.any() else "no")

    def _describe(self, act: str, place: int) -> int:
        """Give the most informative true description of a place, and a new one if asked again."""
        worded = self._game.places.n_worded
        true = np.flatnonzero(self._game.description_truths[:worded, place])
        if not len(true):
            return self._game.say("found" if act == "card_at" else "dont_know")
        ranked = true[(-self._game.description_meanings[true, place]).argsort(kind="stable")]
        best = next((each for each in ranked if (place, each) not in self._given), ranked[0])
        self._given.add((place, best))
        return self._game.say(act, int(best))
