"""A yardstick: two players with one mind, who see all that either sees but still have to search."""

import numpy as np

from cardsbot.agents.compiled import start
from cardsbot.agents.six import legs, senses
from cardsbot.agents.six.ground import make_player
from cardsbot.agents.six.mind import ME, PARTNER, WHERE, Head, has
from cardsbot.agents.six.player import Player, memory
from cardsbot.agents.six.prospects import plan
from cardsbot.agents.six.settings import ONE_MIND
from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.game import rules
from cardsbot.game.rules import DEALER, OUTCOME_SIZE, PLACE, PLAYING, STATUS, TURN
from cardsbot.tasks.six.cards import N_CARDS
from cardsbot.tasks.six.game import SixGame
from cardsbot.tasks.six.messages import DECLARE, DROP, STAY
from cardsbot.tasks.six.rules import HELD, HERE, MOVES_LEFT, SixRules


def play_with_one_mind(game: SixGame, table: np.ndarray, **settings: float) -> np.ndarray:
    """Play a table of deals, and return a table of outcomes."""
    brain = make_player(game.public, 1, **ONE_MIND | settings)
    state = np.empty((3, game.state_width), np.int64)
    out = np.empty((len(table), OUTCOME_SIZE), np.int64)
    _play(game.rules, brain, table, state, out)
    return out


@helper
def _take_in(brain: Player, head: Head, seen: np.ndarray) -> None:
    me = head.me
    me.turn, me.place, me.partner_place = seen[0, TURN], seen[0, PLACE], seen[1, PLACE]
    me.hand, me.moves_left = senses.cards_in(seen[0], as_int(HELD)), seen[0, MOVES_LEFT]
    for seat in range(2):
        senses.look(head, brain.ground, seen[seat])
    for card in range(N_CARDS):
        me.held[card] = seen[1, HELD + card]
    for place in range(len(head.belief)):
        head.maps[WHERE, place] = place == me.partner_place
    senses.take_stock(head)


@helper
def _decide(brain: Player, head: Head, seen: np.ndarray) -> tuple[int, int]:
    """Standing still is free, so only the player with the better way ahead takes a step."""
    me, best, most = head.me, (as_int(DECLARE), as_int(DECLARE)), -1.0
    for seat in range(2):
        hand = senses.cards_in(seen[seat], as_int(HELD))
        action = legs.handle(me, seat, hand, senses.cards_in(seen[seat], as_int(HERE)))
        for card in range(N_CARDS):
            if me.settled and has(hand, card) and me.worth[1 - seat, card] > 0:
                action = DROP + card
        promise = np.inf
        if action == STAY and seen[seat, MOVES_LEFT]:
            action = legs.walk(head, brain.ground, seat, seen[seat, PLACE], hand)
            promise = me.promise
        if action != STAY and promise > most:
            best, most = (action * (seat == ME), action * (seat == PARTNER)), promise
    return best


@kernel
def _play(
    game: SixRules, brain: Player, table: np.ndarray, state: np.ndarray, out: np.ndarray
) -> None:
    zero = as_int(0)
    for row, deal in enumerate(table):
        rules.begin(game, state, deal)
        start(brain, zero, zero, zero)
        head, seen = Head(brain.minds[0], *memory(brain, zero)), state[:2]
        while state[DEALER, STATUS] == PLAYING:
            _take_in(brain, head, seen)
            plan(head, brain.ground)
            actions, places = _decide(brain, head, seen), (seen[0, PLACE], seen[1, PLACE])
            rules.step(game, state, *actions)
            for seat, action in enumerate(actions):
                if STAY < action < game.next_place.shape[1] and seen[seat, PLACE] == places[seat]:
                    wall = game.next_place[places[seat], action]
                    senses.block(head, wall, brain.ground.sheet.spare)
        for column in range(OUTCOME_SIZE):
            out[row, column] = state[DEALER, column]
