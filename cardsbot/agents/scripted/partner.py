"""The scripted partner: a searcher that talks by the rules of its persona."""

import dataclasses
import functools
from typing import Any

import numpy as np

from cardsbot.agents.conversation.texts import check_game, read
from cardsbot.agents.scripted.compass import AXES, CORNERS, OPPOSITE, compass_of, side_words
from cardsbot.agents.scripted.personas import POPULATION, Persona
from cardsbot.agents.scripted.phrases import PHRASES
from cardsbot.base.errors import one_of
from cardsbot.game import Game, Observation
from cardsbot.language import Utterance

_CLAIM, _RULED_OUT, _SHARE = 1e4, 3e3, 1e3
"""What puts off the search of a place, in steps: lying a square outside where the card is said to
be, having been reported empty, and being in the other player's share."""
_ROAMING_TURNS = 40
_SWEEP = 1.5
"""The steps that a searcher by rows or columns will walk to finish the earlier one."""


class ScriptedPartner:
    """A partner for the one-card game in open talk, whose every habit is a rule.

    It goes to the unsearched place that costs it least: the distance, plus penalties for what it
    has been told and for its style of search. It finds the dialogue acts of a text with
    `cardsbot.language`, but takes a place by its plain words, through a `Compass` of its own.

    Args:
        persona: Its habits.
    """

    def __init__(self, persona: Persona = Persona()) -> None:  # noqa: B008 (it is frozen)
        self.persona = persona

    def __repr__(self) -> str:
        return f"ScriptedPartner({self.persona})"

    def reset(self, game: Game, seat: int, rng: np.random.Generator) -> None:
        """Get ready for a new game.

        Raises:
            InputError: If the game is not the one-card game in open talk.
        """
        check_game(game, "a scripted partner")
        self._game, self._rng = game, rng
        self._compass = compass_of(game, self.persona.side_width)
        self._searched = np.zeros(game.n_places)
        self._claim, self._ruled_out, self._share, self._style = np.zeros((4, game.n_places))
        if self.persona.search in ("rows", "columns"):
            lines = game.coordinates[:, int(self.persona.search == "columns")]
            self._style = _SWEEP * rng.choice([-1, 1]) * lines
        self._goal = self._place = self._action = -1
        self._found = self._told = self._knows_found = self._has_plan = False
        self._asked: Utterance | None = None
        self._outbox: list[str] = []
        self._type_at = self._asked_at = self._turn = 0
        self._unreported = list(CORNERS) if self.persona.reports else []

    def act(self, observation: Observation) -> int | str:
        """Return a move, or a text."""
        self._place, self._turn = observation["place"], observation["turn"]
        if not self._game.has_regions or self._action == 0:
            self._searched[self._place] = np.inf
        if observation["card_here"] and not self._found:
            self._announce()
        if observation["text"] and self._rng.random() >= self.persona.miss_rate:
            self._read(observation["text"])
        if not self._found:
            self._volunteer()
        if self._outbox and self._turn >= self._type_at:
            *first, last = self._outbox
            self._outbox, self._action = [], -1
            return " ".join([*(text + "." * text[-1].isalnum() for text in first), last])
        self._action = 0 if self._found else self._move()
        return self._action

    # Searching

    def _move(self) -> int:
        game, persona = self._game, self.persona
        if persona.wander_rate and self._rng.random() < persona.wander_rate:
            return int(self._rng.integers(1, game.n_moves + 1))
        if persona.search == "roaming" and self._turn % _ROAMING_TURNS == 0:
            spot = self._rng.choice(np.flatnonzero(game.parts == game.parts[self._place]))
            self._style = game.distances[spot] / 2
        if self._goal < 0 or self._searched[self._goal]:
            costs = game.distances[self._place] + self._searched + self._style + self._claim
            if not self._claim.any():
                costs += self._ruled_out + self._share
            best = np.flatnonzero(costs == costs.min())
            self._goal = int(best[self._rng.integers(len(best))])
        return game.toward(self._place, self._goal)

    def _take(self, sides: tuple[str, ...], own: bool) -> None:
        """Search an area first, or last if it is not its own."""
        self._share = _SHARE * ((self._compass.outside(sides, 0.5) > 0) == own)
        self._has_plan, self._goal = True, -1

    # Listening

    def _read(self, text: str) -> None:
        utterances = read(text, self._game, self._asked)
        self._asked = None
        plans = [each for each in utterances if each.act in ("i_search", "you_search")]
        if plans and not self._found:
            agrees = utterances[0].act == "yes"
            self._hear_plan(max(plans, key=lambda plan: plan.act == "you_search"), agrees)
        for act, place, _ in utterances:
            if act in ("found", "card_at"):
                self._knows_found = True
            if act == "card_at" and place is not None:
                self._hear_claim(place)
            elif act == "card_not_at" and place is not None and self.persona.reports:
                if sides := self._sides(place):
                    self._ruled_out[self._compass.outside(sides) == 0], self._goal = _RULED_OUT, -1
            elif act.startswith("ask_") and self._rng.random() < self.persona.answer_rate:
                self._answer(act, place)

    def _sides(self, description: int) -> tuple[str, ...]:
        return side_words(self._game.places.phrase(description))

    def _outside(self, description: int) -> np.ndarray | None:
        """`[p]` is how far place p lies outside a description, or None if it means nothing."""
        game, places = self._game, self._game.places
        if description >= places.n_worded:
            return game.distances[game.place_of_square[description - places.n_worded]]
        if self.persona.reads == "landmarks" and game.description_truths[description].any():
            nearest = game.distances[game.description_truths[description]].min(axis=0)
            return np.minimum(nearest, game.n_places)
        sides = self._sides(description)
        return self._compass.outside(sides) if sides else None

    def _hear_claim(self, description: int) -> None:
        if (outside := self._outside(description)) is not None:
            earlier = 0 if self.persona.reads == "latest" else self._claim
            self._claim, self._goal = earlier + _CLAIM * np.ceil(outside / 2), -1

    def _hear_plan(self, plan: Utterance, agrees: bool) -> None:
        """Respond to a proposal. One that comes with a "yes" is an acceptance: no reply."""
        sides, habit = self._sides(plan.place or 0), self.persona.plans
        if habit == "refuses":
            self._say("refuse")
        elif habit != "ignores" and sides:
            own = plan.act == "you_search"
            self._take(sides, own)
            if habit == "accepts" and not agrees:
                area = sides if own else [OPPOSITE.get(side, side) for side in sides]
                self._say("accept", area=" ".join(area))

    def _answer(self, act: str, description: int | None) -> None:
        if act == "ask_partner":
            self._say_at("self_at", self._compass.name(self._place, self.persona.detail))
        elif not self._found:
            self._say("dont_know")
        elif act == "ask_if" and description is not None:
            if (outside := self._outside(description)) is not None:
                self._say("no" if outside[self._place] else "yes")
        else:
            self._describe()

    # Speaking

    def _announce(self) -> None:
        self._found, self._outbox = True, []
        if self.persona.tells == "place":
            self._describe()
        elif self.persona.tells == "found":
            self._say("found")

    def _describe(self) -> None:
        detail = self.persona.finest if self._told else self.persona.detail
        self._told = True
        if detail == "square":
            row, column = self._game.coordinates[self._place].tolist()
            self._say("square", row=row, column=column)
            return
        sides = self._compass.name(self._place, detail)
        if self._rng.random() < self.persona.error_rate:
            sides = (*sides[:-1], OPPOSITE.get(sides[-1], "top"))
        self._say_at("card_at", sides)

    def _volunteer(self) -> None:
        """Propose a division, ask a question or report a corner, if it is time to."""
        persona = self.persona
        if self._turn == persona.delay and persona.leads != "never" and not self._has_plan:
            axis = AXES[persona.leads == "left-right"]
            side = min(axis, key=lambda side: self._compass.outside([side], 0.5)[self._place])
            self._take((side,), own=True)
            self._say("divide", area=side, other=OPPOSITE[side])
            self._type_at = self._turn
        if persona.asks_every and self._turn - self._asked_at >= persona.asks_every:
            act = "ask_card" if self._knows_found or self._rng.random() < 0.7 else "ask_partner"
            self._say("ask_more" if self._knows_found else act)
            self._asked, self._asked_at = Utterance(act), self._turn
        if self._unreported and self._turn % 5 == 0 and not self._knows_found:
            for corner in self._unreported:
                if self._searched[self._compass.outside(corner) == 0].all():
                    self._unreported.remove(corner)
                    self._say_at("card_not_at", corner)
                    break

    def _say_at(self, kind: str, sides: tuple[str, ...]) -> None:
        area = " ".join(sides)
        preposition = "on" if area in AXES[1] else "at" if area in AXES[0] else "in"
        self._say(kind, area=area, at=f"{preposition} the {area}")

    def _say(self, kind: str, **words: object) -> None:
        choices = PHRASES[self.persona.wording][kind]
        if not self._outbox:
            self._type_at = self._turn + int(self._rng.integers(self.persona.delay + 1))
        self._outbox.append(choices[self._rng.integers(len(choices))].format_map(words))


def _seat(persona: Persona, **options: Any) -> ScriptedPartner:
    habits = [field.name for field in dataclasses.fields(persona)]
    changes = {one_of("option", name, habits): value for name, value in options.items()}
    return ScriptedPartner(dataclasses.replace(persona, **changes))


AGENTS = {name: functools.partial(_seat, persona) for name, persona in POPULATION.items()}
"""A factory for each name of `POPULATION`. Its options are the fields of `Persona`."""
