"""What the bots that search for the ace show of their minds. Asking changes no decision."""

import numpy as np

from cardsbot.agents import follower, router, speech
from cardsbot.agents.follower import Follower
from cardsbot.agents.router import Router
from cardsbot.agents.routes import Terrain
from cardsbot.game import Game, Insight
from cardsbot.game.rules import PLACE
from cardsbot.solvers.table import COUNT, ENTRY, SLOT
from cardsbot.tasks.ace.rules import CARD_HERE


def of_follower(game: Game, brain: Follower, seen: np.ndarray) -> Insight:
    """The belief's marginals, and the value of the best plan that begins with each action."""
    solved, places, place = brain.solved, game.n_places, seen[PLACE]
    joint = follower.current_belief(brain).reshape(solved.prior.shape)
    partner = None
    if joint.size > places:
        # A partner that has found the card believes in its place.
        partner = joint[:, :-1].reshape(-1, places).sum(axis=0) + joint[:, -1]
    plans = {follower.ALONE: joint[:, -1], follower.SEARCHING: joint.ravel()}
    values: dict[int, float] = {}
    for kind, belief in ({follower.WAITING: joint[place]} if seen[CARD_HERE] else plans).items():
        entry, slot, count = solved.shelves[kind * places + place, [ENTRY, SLOT, COUNT]]
        if count and belief.any():
            regrets = solved.regrets[entry : entry + count * len(belief)].reshape(-1, count)
            worth = belief.sum() * follower.WIN - belief @ regrets
            actions = solved.actions[slot : slot + count]
            for action in np.unique(actions).tolist():
                best = float(worth[actions == action].max())
                values[action] = max(best, values.get(action, best))
    return Insight(joint.sum(axis=1), partner, values, "discounted value; a win now is 1")


def of_router(game: Game, brain: Router, seen: np.ndarray, speaks: bool) -> Insight:
    """The belief, what its messages have told a literal listener, and its next step's worth."""
    known, place = brain.prepared, seen.item(PLACE)
    near = game.parts == game.parts[place]
    mind = router.current_mind(brain, place)
    before = mind.said if mind.done else mind.said[:-1]  # Its latest choice has yet to be heard.
    heard = np.log(known.likelihood[before]).sum(axis=0)
    told = np.exp(heard - heard[near].max(), where=near, out=np.zeros(game.n_places))
    partner = told / told.sum() if speaks else None
    terrain = Terrain(known.distances, known.near, known.next_place, known.pause[0])
    if seen[CARD_HERE]:
        belief = 1.0 * (np.arange(game.n_places) == place)
        if not speaks:
            return Insight(belief, note="waiting at the card")
        saved = speech.savings(game, terrain, known.likelihood, place, before)
        values = {0: 0.0} | dict(enumerate(saved.tolist(), 1 + game.n_moves))
        return Insight(belief, partner, values, "turns saved for a literal listener")
    values = {}
    if len(route := mind.route):
        legs = known.distances[route[:-1], route[1:]] + terrain.pause
        onward = np.average(np.append(0, legs.cumsum()), weights=mind.weights[route])
        for action, there in enumerate(known.next_place[place].tolist()):
            if action == 0 or there != place:
                searched = action == 0 and there == route[0]
                turns = 1 + known.distances[there, route[0]] + terrain.pause * (not searched)
                values[action] = -float(turns + onward)
    return Insight(mind.belief, partner, values, "expected turns to the card, negated")
