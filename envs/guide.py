"""A task of your own, in plain Python: one player sees the card, and only the other can walk.

cardsbot simulate --task envs/guide.py:Guide --pair envs/guide.py:Player,envs/guide.py:Player
cardsbot watch --task envs/guide.py:Guide@reach=1
"""

from dataclasses import dataclass

import numpy as np

from cardsbot.game import Field, Insight, MessageKind, Metric, Percept, PlainGame, Task

GUIDE, WALKER = 0, 1


@dataclass
class World:
    places: list[int]
    card: int


class GuideGame(PlainGame):
    """The guide sees the card and the walker. They win when the walker is within reach of it."""

    title = "Guide the walker"
    goal = "Player 0 sees the ace of spades but cannot move. Talk player 1 to it."

    def own_fields(self):
        # Each is a place plus 1. The walker, who sees neither, gets 0.
        return {"card": Field(1 + self.n_places), "walker": Field(1 + self.n_places)}

    def start(self, deal):
        return World(places=list(deal[:2]), card=deal[2])

    def step(self, world, actions):
        world.places[WALKER] = self.walk(world.places[WALKER], actions[WALKER])

    def observe(self, world, seat):
        place = world.places[seat]
        if seat == GUIDE:
            return {"place": place, "card": 1 + world.card, "walker": 1 + world.places[WALKER]}
        return {"place": place, "card": 0, "walker": 0, "card_here": place == world.card}

    def is_won(self, world):
        return self.distances[world.places[WALKER], world.card] <= self.options["reach"]

    def cards(self, world):
        return [world.card]

    def describe(self, observation, action):
        # For a language model, which could make nothing of a place's number.
        facts = [
            "The {} is at row {}, column {}.".format(name, *self.coordinates[observation[name] - 1])
            for name in ("card", "walker")
            if observation[name]
        ]
        return Percept(facts, super().describe(observation, action).contents)


class Player:
    """A scripted player for either seat.

    The guide names the card's place once, and then says "colder" after each step away from it.
    The walker applies Bayes' rule, and heads for the likeliest place.
    """

    DOUBT = 0.02  # The walker's chance that "colder", or silence, is wrong.

    def reset(self, game, seat, rng):
        self.game, self.seat, self.trail = game, seat, []
        self.belief = np.full(game.n_places, 1 / game.n_places)

    def act(self, observation):
        return self.guide(observation) if self.seat == GUIDE else self.walk(observation)

    def guide(self, observation):
        game, card = self.game, observation["card"] - 1
        self.belief = np.arange(game.n_places) == card
        self.trail.append(observation["walker"] - 1)
        if observation["turn"] == 0:
            return game.say_card(game.meanings[:, card].argmax())
        before, now = game.distances[self.trail[-2:], card]
        return game.say("colder") if now > before else game.stay()

    def walk(self, observation):
        game, place, message = self.game, observation["place"], self.game.read(observation["heard"])
        if message and message.about == "card":
            self.belief *= game.likelihood()[game.english.nearest_meaning[message.meaning]]
        elif len(self.trail) >= 2:  # A message takes a turn, so it is about the step before last.
            before, after = game.distances[self.trail[-2:]]
            agrees = (after > before) == bool(message and message.about == "colder")
            self.belief *= np.where(agrees, 1 - self.DOUBT, self.DOUBT)
        self.trail.append(place)
        self.belief[game.parts != game.parts[place]] = 0
        self.belief[place] = 0
        self.belief /= self.belief.sum() or 1
        return game.toward(place, (self.belief / (1 + game.distances[place])).argmax())

    def insight(self):
        return Insight(belief=self.belief)


def detour(record):
    """The turns that a game took beyond the walker's shortest path."""
    _, start, card = record.deal
    return len(record.actions) - record.game.distances[start, card]


Guide = Task(
    game=GuideGame,
    options={"reach": 0},
    messages=[MessageKind("colder", "you're getting colder")],
    metrics=[Metric("detour", detour)],
    partner=Player,
)
