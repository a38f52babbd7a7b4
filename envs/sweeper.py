"""A scripted baseline: walk to the nearest place not yet searched, and say where the card is.

Try it with `cardsbot simulate --pair envs/sweeper.py:Sweeper,dialog`.
"""


class Sweeper:
    def reset(self, game, seat, rng):
        self.game = game
        self.unsearched = set(range(game.n_places))

    def act(self, observation):
        game, place = self.game, observation["place"]
        if observation["card_here"]:
            return game.say_card(game.meanings[:, place].argmax())
        if place in self.unsearched:
            self.unsearched.remove(place)
            if game.has_regions:
                return game.search()
        return game.toward(place, min(self.unsearched, key=game.distances[place].item))
