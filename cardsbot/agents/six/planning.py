"""Planning: which run to gather, which cards to hold, and where to walk.

**Evaluation.** In sampled future s, run r takes T(r, s) + C(r) moves. T is the moves until its last
unknown card is found, where each unknown card is found at a uniform time unless the partner has
found it already. C is the length of the two shortest walks that put three cards in each hand, plus
penalties for a run that may be infeasible or is outside the partner's plan. With V(s) the least
of these sums, the probability that r is the run gathered is

    Pr(r) = mean over s of g(r, s) / sum over r' of g(r', s)
    g(r, s) = max(0, V(s) + softness - T(r, s) - C(r))

The search is *settled*, and Pr(r) = 1, once a run whose cards are all known costs no more than
searching on is expected to. This is hindsight optimisation (Yoon, Fern, Givan and Kambhampati
2008): each sample is solved as if its future were known, which `slack_moves` corrects for.

**Navigation.** A card's value is the sum of Pr(r) over the runs in which the player wants it. The
weight of place p is the sum over cards of value(c) b(p, c), discounted where the partner is likely
to search. The player follows the route that minimises the weighted sum of arrival times.
"""

from itertools import permutations
from typing import Any

import numpy as np

from cardsbot.agents.search.routes import UNREACHABLE, anneal, start_greedily, step_toward
from cardsbot.agents.six.state import (
    CLAIM,
    EMPTY,
    ME,
    NONE,
    PARTNER,
    PARTNER_AT,
    RUN_BITS,
    SAMPLES,
    SOUGHT,
    STATUS,
    UNSEEN,
    VISITED,
    WEIGHT,
    PlayerState,
    SixTables,
    cards_of,
    count,
    has,
    sample_mean,
)
from cardsbot.base.jit import as_int, cached, helper
from cardsbot.tasks.six.cards import HAND, LENGTH, N_CARDS, N_RUNS
from cardsbot.tasks.six.messages import DROP, PICK_UP, STAY
from cardsbot.tasks.six.rules import RUN_CARDS

ENDLESS = 1e6
"""More moves than any plan takes."""
RULED_OUT = 1e-3
"""The `p_feasible` below which a run has been given up."""
_ORDERS = np.array(list(permutations(range(LENGTH), HAND)))
_SUBSETS = (1 << _ORDERS).sum(axis=1)


@helper
def _cost_cards(state: PlayerState) -> None:
    """Set where each player would have to go for each card, and what else that would take."""
    me, partner_at, distances = state.me, state.maps[PARTNER_AT], state.paths.distances
    params = me.params
    handover = params.handover_moves if me.params.speaks else params.silent_handover_moves
    take_over = params.take_over_moves + 2 * handover
    if params.centralised:
        handover = take_over = 0.0
    me.partner_place = 0
    for place in range(len(partner_at)):
        if partner_at[place] > partner_at[me.partner_place]:
            me.partner_place = place
    for card in range(N_CARDS):
        stop, mine, theirs = me.mode[card], me.search_moves[card], handover
        if has(me.hand, card):
            stop, mine = me.place, 0.0
        elif me.p_held[card] > 0.5:
            stop, mine, theirs = me.partner_place, take_over, 0.0
        elif not has(me.known, card):
            stop, mine, theirs = NONE, params.unfound_moves, params.unfound_moves
        elif has(me.heard, card) or not has(me.found, card):
            theirs = 0.0
            if not has(me.located, card):
                mine += min(handover, params.handover_moves)
        me.stop[ME, card] = NONE if has(me.hand, card) else stop
        me.stop[PARTNER, card] = NONE if me.p_held[card] > 0.5 else stop
        me.extra_moves[ME, card], me.extra_moves[PARTNER, card], distance = mine, theirs, 0.0
        if stop != NONE:
            for place in range(len(partner_at)):
                steps = min(distances[stop, place], params.unreachable_moves)
                distance += partner_at[place] * steps
        me.partner_distance[card] = distance


@helper
def _divide_run(me: Any, distances: np.ndarray, run: int) -> float:
    """Divide a run's cards between the players in the best way, and return the moves it takes."""
    lowest_card = RUN_CARDS[run, 0]
    for player in range(2):
        tours = me.tours[player]
        for subset in range(len(tours)):
            tours[subset] = ENDLESS
        with_walk = 0
        for offset in range(LENGTH):
            with_walk |= (me.stop[player, lowest_card + offset] != NONE) << offset
        for order in range(len(_ORDERS)):
            subset, walk, extra, at, first = _SUBSETS[order], 0.0, 0.0, me.place, NONE
            stops = subset & with_walk
            if stops & (stops - 1) == 0 and tours[subset] < ENDLESS:
                continue  # With one stop at most, every order is the same.
            for position in range(HAND):
                card = lowest_card + _ORDERS[order, position]
                stop, extra = me.stop[player, card], extra + me.extra_moves[player, card]
                if stop != NONE:
                    if player == PARTNER and first == NONE:
                        walk += me.partner_distance[card]
                    else:
                        walk += min(distances[at, stop], me.params.unreachable_moves)
                    at, first = stop, card if first == NONE else first
            if player == ME and walk > me.moves_left:
                extra += me.params.exhausted_moves
            if walk + extra < tours[subset]:
                tours[subset], me.tour_starts[player, subset] = walk + extra, first
    best, everything = ENDLESS, 2**LENGTH - 1
    for subset in range(everything):
        moves = me.tours[ME, subset] + me.tours[PARTNER, everything - subset]
        if moves < best:
            best, me.share[run] = moves, subset << lowest_card
            me.first_card[ME, run] = me.tour_starts[ME, subset]
            me.first_card[PARTNER, run] = me.tour_starts[PARTNER, everything - subset]
    return best


@helper
def _p_together(state: PlayerState) -> float:
    """The probability that the partner is in the same part of the board."""
    me, near = state.me, 0.0
    params = me.params
    if me.reachable == 1 or params.centralised:
        return 1.0
    for place in range(len(state.belief)):
        if state.paths.distances[me.place, place] < UNREACHABLE:
            near += state.maps[PARTNER_AT, place]
    odds = me.odds_together * (near + params.part_smoothing) / (1 + params.part_smoothing - near)
    for card in range(N_CARDS):
        if has(me.heard & me.found, card):
            odds *= params.shared_card_odds
        elif has(me.heard, card):
            apart, smoothing = me.p_unreachable[card], params.heard_card_smoothing
            odds *= (1 + smoothing - apart) / (smoothing + apart + me.p_held[card])
    return odds / (1 + odds)


@helper
def _p_feasible(me: Any, run: int, p_together: float) -> float:
    """The probability that all six cards are in one part with both, or three in each's part."""
    # none to three: the probability that so many of the cards so far are mine, and the rest theirs.
    all_here, none, one, two, three = 1.0, 1.0, 0.0, 0.0, 0.0
    for card in range(RUN_CARDS[run, 0], RUN_CARDS[run, 0] + LENGTH):
        mine = max(1 - me.p_unreachable[card] - me.p_held[card], 0.0)
        theirs = me.p_unreachable[card] * me.params.p_with_partner + me.p_held[card]
        if has(me.found, card):
            mine, theirs = 1.0, 0.0
        elif has(me.heard, card):
            mine, theirs = 0.0, 1.0
        else:
            all_here *= 1 - me.p_unreachable[card]
        three, two = three * theirs + two * mine, two * theirs + one * mine
        one, none = one * theirs + none * mine, none * theirs
    feasible = (p_together * all_here + (1 - p_together) * three) * me.credence[run]
    # Of a run whose cards are all accounted for, no more news is to be expected.
    least = me.params.p_hopeless if RUN_BITS[run] & ~me.known else me.params.p_hopeless_if_known
    return feasible if feasible > least or me.reachable == 1 else feasible * RULED_OUT


@helper
def _sample_futures(me: Any, quantiles: np.ndarray) -> None:
    """Set T(r, s): when each run's last card is found."""
    params, unknown = me.params, max(N_CARDS - count(me.known), 1)
    unsaid = params.partner_finds * count(me.found) - count(me.heard & ~me.found)
    usual = 0.0 if params.centralised else min(max(unsaid / unknown, 0.0), params.p_found_at_most)
    span = me.pace * unknown * (1 - usual)
    for card in range(N_CARDS):
        p_found = usual
        if has(me.asked, card):
            if me.turn - me.asked_at[card] > params.reply_turns:
                p_found *= 1 - params.p_tells_if_asked * me.p_answers
        elif has(me.partner_asked, card) and count(me.partner_plan) == 1:
            p_found = max(p_found, params.p_found_if_proposed)
        me.p_partner_found[card] = p_found
    for run in range(N_RUNS):
        ready = me.ready[run]
        for sample in range(SAMPLES):
            ready[sample] = 0
        for card in range(RUN_CARDS[run, 0], RUN_CARDS[run, 0] + LENGTH):
            if not has(me.known, card):
                found = np.float32(me.p_partner_found[card])
                scale = np.float32(span / (1 - found))
                for sample in range(SAMPLES):
                    ready[sample] = max(ready[sample], (quantiles[card, sample] - found) * scale)


@helper
def _choose_run(me: Any) -> None:
    """Set Pr(r), the likeliest run, and whether the search is settled."""
    params, known, known_moves, search_moves = me.params, NONE, ENDLESS, 0.0
    for sample in range(SAMPLES):
        me.best[sample], me.leads[sample] = ENDLESS, 0
    for run in range(N_RUNS):
        if RUN_BITS[run] & ~me.known:
            cost = np.float32(me.run_cost[run])
            for sample in range(SAMPLES):
                me.best[sample] = min(me.best[sample], me.ready[run, sample] + cost)
        elif me.run_cost[run] < known_moves:
            known, known_moves = run, me.run_cost[run]
    for sample in range(SAMPLES):
        search_moves += me.best[sample] / SAMPLES
        me.best[sample] = min(me.best[sample], known_moves) + params.softness_moves
    limit = search_moves + params.slack_moves + params.hysteresis_moves * me.settled
    me.settled = known != NONE and known_moves <= limit
    for run in range(N_RUNS):
        cost = np.float32(me.run_cost[run])
        for sample in range(SAMPLES):
            me.leads[sample] += max(me.best[sample] - me.ready[run, sample] - cost, np.float32(0))
    me.target = 0
    for run in range(N_RUNS):
        cost = np.float32(me.run_cost[run])
        for sample in range(SAMPLES):
            lead = max(me.best[sample] - me.ready[run, sample] - cost, np.float32(0))
            me.shares[sample] = lead / me.leads[sample]
        me.p_run[run] = run == known if me.settled else sample_mean(me.shares)
        if me.p_run[run] > me.p_run[me.target]:
            me.target = run


@helper
def _value_cards(me: Any) -> None:
    """Set how much each player wants to hold each card, and to reach it."""
    params = me.params
    for player in range(2):
        for card in range(N_CARDS):
            me.hold_value[player, card] = me.reach_value[player, card] = 0
        for run in range(N_RUNS):
            share = me.share[run] if player == ME else RUN_BITS[run] & ~me.share[run]
            # One who cannot report cards stops searching once it knows where its own three are.
            searches = params.speaks != 0 or params.centralised != 0 or share & ~me.known != 0
            in_order = me.settled != 0 and (params.centralised != 0 or share & ~me.located == 0)
            for card in range(RUN_CARDS[run, 0], RUN_CARDS[run, 0] + LENGTH):
                wanted = searches
                if has(me.known, card):
                    is_next = card == me.first_card[player, run] if in_order else has(share, card)
                    fetches = me.settled != 0 or not searches
                    wanted = is_next and fetches and me.stop[player, card] != NONE
                if wanted:
                    me.reach_value[player, card] += me.p_run[run]
                if has(share, card):
                    me.hold_value[player, card] += me.p_run[run]
                elif not me.settled:
                    me.hold_value[player, card] += me.p_run[run] * params.spare_value


@cached
@helper
def evaluate_runs(state: PlayerState, quantiles: np.ndarray) -> None:
    """Compute each run's cost and probability, and each card's value, from the belief.

    Args:
        state: The player's state.
        quantiles: [52, SAMPLES], as in `SixTables`.
    """
    me, p_together = state.me, _p_together(state)
    params = me.params
    _cost_cards(state)
    kept = me.partner_claimed & cards_of(me.partner_plan)
    for run in range(N_RUNS):
        me.p_feasible[run] = _p_feasible(me, run, p_together)
        cost = _divide_run(me, state.paths.distances, run)
        cost -= params.infeasible_moves * np.log(me.p_feasible[run] + 1e-12)
        if me.partner_plan and not has(me.partner_plan, run):
            overrule = params.overrule_moves * (1 - me.p_follows)
            cost += overrule if params.speaks else params.silent_overrule_moves
        cost += params.discard_moves * (1 - me.p_follows) * count(kept & ~RUN_BITS[run])
        if me.agreed_suit and not has(me.agreed_suit, run):
            cost += params.breach_moves
        if me.plan and not has(me.plan, run):
            cost += params.inertia_moves
        me.run_cost[run] = cost
    _sample_futures(me, quantiles)
    _choose_run(me)
    _value_cards(me)
    me.has_news, me.planned_at = 0, me.turn


@helper
def card_action(me: Any, player: int, hand: int, here: int) -> int:
    """Choose the pick-up or drop that leads to a hand of more value.

    Args:
        me: The planner's variables.
        player: ME or PARTNER.
        hand: The set of cards that the player holds.
        here: The set of cards on its square.

    Returns:
        The action, or STAY if there is none.
    """
    value, best, worst = me.hold_value[player], NONE, NONE
    for card in range(N_CARDS):
        if has(here, card) and (best == NONE or value[card] > value[best]):
            best = card
        if has(hand, card) and (worst == NONE or value[card] < value[worst]):
            worst = card
    if best == NONE or value[best] <= 0:
        return STAY
    if count(hand) < HAND:
        return PICK_UP + best
    return DROP + worst if value[best] > value[worst] + me.params.swap_margin else STAY


@helper
def own_half(me: Any, start_axis: float) -> int:
    """The sign of `axis` in a player's half of the board. This is a convention, and not planned.

    Args:
        me: The player's variables.
        start_axis: `axis` where it first said that it was. The half is the one that it was nearer
            to than its partner said it was, or else its seat's.
    """
    lead = start_axis - me.partner_start_axis
    return 1 if lead > 0 else -1 if lead < 0 else 1 - 2 * me.seat


@helper
def p_mine(me: Any, claim: float, partner_claim: float, axis: float) -> float:
    """The probability that a place is left to this player to search.

    Args:
        me: The player's variables.
        claim: Its claim to the place, from 0 to 1.
        partner_claim: Its partner's.
        axis: From 1 for a place in its own half to -1 for one in its partner's.
    """
    preference, base = axis * me.half_preference, me.params.base_claim
    mine, theirs = (claim + base) * (1 + preference), (partner_claim + base) * (1 - preference)
    return mine / (mine + theirs)


@helper
def _weigh_places(
    state: PlayerState, axis: np.ndarray, player: int, start: int, hand: int
) -> float:
    """Set the map WEIGHT, and return its greatest value."""
    me, maps, most = state.me, state.maps, 0.0
    params = me.params
    for place in range(len(axis)):
        maps[WEIGHT, place] = maps[SOUGHT, place] = 0
    for card in range(N_CARDS):
        value, row = me.reach_value[player, card], WEIGHT if has(me.known, card) else SOUGHT
        # It is no use going back for a card that would then be left lying.
        useful = row == SOUGHT or card_action(me, player, hand, 1 << card) != STAY
        if value > 0 and useful and not has(hand, card):
            for place in range(len(axis)):
                maps[row, place] += value * state.belief[place, card]
    half = own_half(me, me.start_axis)
    for place in range(len(axis)):
        fetching, seeking, status = maps[WEIGHT, place], maps[SOUGHT, place], maps[STATUS, place]
        if place == start or state.paths.distances[start, place] == UNREACHABLE:
            fetching = seeking = 0.0
        if status in (EMPTY, VISITED):
            seeking *= params.residual_weight
        elif seeking and not params.centralised:
            claim, partner_claim = maps[CLAIM + ME, place], maps[CLAIM + PARTNER, place]
            mine = p_mine(me, claim, partner_claim, axis[place] * half)
            mine = mine * mine / (mine * mine + (1 - mine) * (1 - mine))
            # What a partner finds is of little use to the pair if it never says so.
            seeking *= params.residual_weight + max(mine, params.speaks * (0.5 - me.p_answers))
        if status == UNSEEN:
            seeking *= params.unseen_bonus
        maps[WEIGHT, place] = fetching + seeking
        most = max(most, maps[WEIGHT, place])
    return most


@cached
@helper
def route_step(state: PlayerState, tables: SixTables, player: int, start: int, hand: int) -> int:
    """Improve the route that is kept from turn to turn, and set `route_value`.

    Args:
        state: The planner's state.
        tables: The board's tables.
        player: ME, or PARTNER if the planner is centralised.
        start: That player's place.
        hand: The set of cards that it holds.

    Returns:
        The route's first step, or STAY if no place is worth going to.
    """
    me, weights, listed = state.me, state.maps[WEIGHT], tables.workspace.left
    params, route, stops = me.params, state.routes[player], 1
    least = max(_weigh_places(state, tables.axis, player, start, hand) / params.weight_range, 1e-9)
    for place in range(len(weights)):
        listed[place] = 0
    for position in range(1, len(route)):
        place = as_int(route[position])
        if place == NONE:
            break
        if weights[place] > least:
            route[stops], listed[place], stops = place, 1, stops + 1
    for place in range(len(weights)):
        if weights[place] > least and not listed[place]:
            route[stops], stops = place, stops + 1
    route[0], route[stops] = start, NONE
    if stops == 1:
        return STAY
    due = stops < params.short_route or me.turn % as_int(params.reroute_turns) == 0
    if due or me.known_at_routing != me.known:
        start_greedily(state.paths, route[:stops], weights, tables.workspace)
    if player == PARTNER or not params.centralised:
        me.known_at_routing = me.known
    tries = as_int(params.route_tries)
    anneal(state.paths, route[:stops], weights, tries, 0.0, me.turn, tables.workspace)
    me.route_value, moves = 0.0, 0
    for position in range(1, stops):
        moves += state.paths.distances[route[position - 1], route[position]]
        if moves > params.horizons * params.horizon_moves:
            break
        me.route_value += weights[route[position]] * np.exp(-moves / params.horizon_moves)
    return step_toward(state.paths, start, as_int(route[1]), weights)


@helper
def avoid_dithering(state: PlayerState, action: int) -> int:
    """Commit to the place of most weight, if the player has long seen nothing new.

    Routes of about the same value could otherwise keep it going to and fro.

    Args:
        state: The player's state.
        action: The step that its route begins with.

    Returns:
        The step to take.
    """
    me, weights, paths = state.me, state.maps[WEIGHT], state.paths
    if me.goal != NONE:
        distance = paths.distances[me.place, me.goal]
        if distance == 0 or distance == UNREACHABLE or action == STAY:
            me.goal, me.stale_steps = NONE, 0
    elif action != STAY and me.stale_steps > me.patience * me.params.stale_share:
        me.goal = 0
        for place in range(len(weights)):
            if weights[place] > weights[me.goal]:
                me.goal = place
    if me.goal != NONE:
        action = step_toward(paths, me.place, me.goal, weights)
    if action != STAY:
        turns_back = paths.next_place[me.place, action] == me.came_from
        me.stale_steps += 1 + as_int(me.params.turn_back_steps) * turns_back
        me.came_from = me.place
    return action
