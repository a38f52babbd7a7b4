"""Every constant that shapes the play of the six-card bots.

They are the parameters of a heuristic model of the game and of the partner, and not the values of
a solved Dec-POMDP. `sims/tune_six.py` tunes them on generated mazes.
"""

import dataclasses

import numpy as np

from cardsbot.game.game import NOISE


@dataclasses.dataclass(frozen=True)
class SixParams:
    """The parameters of a six-card bot. The defaults are those of `dialog`.

    A name that begins with `p_` is a probability, and one that ends in `_moves` or `_turns` has
    that unit. Each field's comment in the source says what it is.

    `python sims/tune_six.py NAME...` tunes them in self-play on generated mazes. Those for quiet
    and erring partners were only tried beside scripted partners.
    """

    # What kind of player it is.
    speaks: bool = True
    centralised: bool = False  # It sees all that its partner does, and moves both players.
    convention: int = 0  # The set of runs that is agreed before the deal, as bits.
    speech_cost_moves: float = 0.3  # What a message must save to be worth saying.
    open_talk: bool = False  # It reads and says texts, with every description of the board.
    text_messages: float = 3  # The most messages in a text, unless they are answers.
    noise: float = NOISE  # The share of a description's likelihood that is the same everywhere.

    # Its model of the game, for a board of P places.
    moves_per_place: float = 0.85  # Finding all 52 cards takes this times P moves.
    patience_turns: float = 20  # It doubts the plan after standing idle for so long,
    patience_per_width: float = 4  # and for this many more turns times sqrt(P).
    areas_across: float = 4  # A player searches within about sqrt(P) / this of where it is.
    border_moves: float = 4  # The width of the border between the two halves of the board.
    wall_tries: float = 5  # It believes in an invisible wall after so many failed steps running.
    searched_moves: float = 8  # It counts a place as its own within this distance of its path.

    # Its model of how the partner moves itself and the cards, each turn.
    p_partner_jumps: float = 0.02  # The rate at which the belief about its place flattens.
    p_pick_up: float = 0.0007  # It picks up a given card,
    planned_pick_up_ratio: float = 3  # or this many times as often if the card is in a plan.
    p_drop: float = 0.02  # It drops a card that it holds,
    claimed_keep_ratio: float = 5  # or this many times less often if it said that it has it,
    planned_keep_ratio: float = 10  # and again if the card is in a plan.
    drop_on_empty: float = 0.3  # Relative to an unseen place, it drops cards on an empty one,
    drop_on_pile: float = 5  # and on a pile.
    new_pile_odds: float = 50  # The likelihood ratio of a pile on a place that was empty.
    moved_pile_odds: float = 1000  # The odds that it is in this part, once a pile has gone.
    p_with_partner: float = 0.8  # A card outside this part is in the part where it is shut.
    part_smoothing: float = 0.02  # Added to each side of the odds that it is in this part.
    shared_card_odds: float = 20  # The same odds' factor for a card that both have found.
    heard_card_smoothing: float = 0.1  # Added to each side of their factor for any other.

    # Its model of the partner's speech.
    rationality: float = 3  # The power of a description's likelihood: speakers pick apt ones.
    p_misnamed: float = 0.02  # A description is drawn at random.
    p_moved: float = 0.1  # A card that is described has moved from where it was thought to be.
    p_wrong_denial: float = 0.1  # "It is not at" is false.
    p_kept_if_found: float = 0.6  # It picks up a card that it says it has found.
    places_per_word: float = 1  # In open talk, a word more is worth it if it rules out so many.
    p_forgets: float = 0.1  # It takes a description alone, without the earlier ones.
    p_forgets_if_asks: float = 0.5  # The same in open talk, if it has asked for one.
    p_wrong_hand: float = 0.02  # "I have" is false.
    p_dropped_if_asked: float = 0.9  # It no longer holds a card that it asks about,
    p_dropped_if_full: float = 0.3  # or one that it claimed before three others,
    p_dropped_if_late: float = 0.3  # or one of a run that should have been gathered by now.
    p_near_card: float = 0.3  # It is still where it says that a card is.
    p_answers: float = 0.9  # At first: it answers questions.
    answers_gain: float = 0.5  # Each message takes that probability this far toward 1.
    quiet_turns: float = 30  # After so long a silence, or
    greeting_turns: float = 5  # so long into a game without a word,
    quiet_decay: float = 0.997  # it is multiplied by this each turn,
    mute_decay: float = 0.97  # or by this.
    answer_turns: float = 20  # For so long after a question, silence is evidence,
    p_answer_now: float = 0.12  # since each turn a holder of the card would answer so often.
    reply_turns: float = 3  # A reply is overdue after this.
    p_tells_if_asked: float = 0.85  # A partner that answers has by then told of a card it found.
    p_found_if_proposed: float = 0.6  # It has found a card of a run that it proposes.
    partner_finds: float = 0.7  # The cards that only it finds, for each that this player does.
    p_found_at_most: float = 0.8  # The most that it is thought to have found, unsaid.

    # Its model of how readily the partner follows a change of plan.
    p_follows: float = 0.95  # At first.
    p_follows_after_yes: float = 0.9  # At least this, once it has accepted a proposal.
    p_follows_if_led: float = 0.4  # But at most this, if it volunteers nothing.
    p_follows_after_suit: float = 0.3  # At most this, once it has proposed a whole suit,
    p_follows_after_odd: float = 0.5  # or a run that is less likely than
    p_odd_run: float = 0.2  # this.
    late_follow_decay: float = 0.5  # The factor when a run should have been gathered by now,
    counter_decay: float = 0.9  # for a counter-proposal,
    insist_decay: float = 0.6  # for the same one again,
    ignore_decay: float = 0.25  # and for a proposal that has had no reply in
    proposal_turns: float = 8  # this long.

    # The cost of a run.
    handover_moves: float = 7  # Finding a card from a description.
    silent_handover_moves: float = 100  # The partner's finding a card that it is not told of.
    take_over_moves: float = 25  # Getting a card out of the partner's hand, less two handovers.
    unfound_moves: float = 18  # Going back for a card that is yet to be found.
    unreachable_moves: float = 60  # The distance to a place in another part.
    exhausted_moves: float = 200  # A walk longer than the moves that are left.
    infeasible_moves: float = 40  # Each unit of -log Pr(the run can be gathered).
    overrule_moves: float = 100  # A run outside the plan of a partner that will not follow,
    silent_overrule_moves: float = 400  # or that cannot be told.
    breach_moves: float = 400  # A run outside the suit that it has agreed to keep to.
    discard_moves: float = 30  # Each card that such a partner would have to put down.
    inertia_moves: float = 1  # A run outside its own plan.
    softness_moves: float = 10  # A run this near to the best shares its probability.
    slack_moves: float = 18  # How much the samples flatter searching on,
    hysteresis_moves: float = 5  # and how much more it takes to resume a search that was over.

    # Giving a run up, and the game.
    refusal_decay: float = 0.01  # The factor on a run's feasibility when either says no to it,
    late_decay: float = 0.7  # when it should have been gathered by now,
    late_apart_decay: float = 0.4  # and the same on a board in several parts.
    p_certain: float = 0.9  # Nothing that the partner omits casts doubt on a run this feasible.
    p_hopeless: float = 0.002  # A run with unknown cards is ruled out below this feasibility,
    p_hopeless_if_known: float = 0.1  # and one with none below this.
    declare_below: float = 0.02  # It declares when it expects fewer feasible runs than this.
    declared_decay: float = 0.6  # The factor on that number once the partner has declared,
    silent_declared_decay: float = 0.3  # and the same if it cannot talk the matter over.

    # Which cards to hold, and where to walk.
    spare_value: float = 0.5  # The value of holding a card of the partner's share, out of 1.
    swap_margin: float = 0.02  # The gain in that value for which it exchanges a card.
    unseen_bonus: float = 1.15  # The factor on an unseen place, which shows its neighbours too.
    half_preference: float = 0.98  # How strongly each player prefers its own half of the board.
    base_claim: float = 0.04  # Each player's claim to a place that neither has spoken of.
    self_claim: float = 0.9  # The claim that "I am at" makes to the places around,
    card_claim: float = 0.5  # and that a card's place makes.
    first_come: float = 0.3  # How far a claim to a place weakens a later one.
    residual_weight: float = 0.02  # The factor on a place that is searched, or is the partner's.
    weight_range: float = 100  # A route leaves out places this many times poorer than the best.
    short_route: float = 60  # A route with fewer stops is laid out afresh each turn,
    reroute_turns: float = 5  # and a longer one this often.
    route_tries: float = 12  # The exchanges tried each turn, for each stop of the route.
    horizon_moves: float = 12  # The discount horizon of a route's value,
    horizons: float = 4  # which is summed over this many horizons.
    replan_turns: float = 4  # The most turns between plans, when there is no news.
    stale_share: float = 0.5  # After this share of its patience with nothing new, it commits.
    turn_back_steps: float = 8  # What turning back adds to the count of such steps.

    # Waiting, which costs no moves.
    wait_exponent: float = 4  # It takes (usual route value / route value) ** this turns a step,
    usual_value: float = 1.15  # where the usual value is this times that of a uniform search,
    most_wait_turns: float = 5  # but no more turns than this,
    wait_share: float = 1 / 3  # in this first share of the turns, if the partner volunteers news.
    listen_turns: float = 4  # It stands still for so many messages running.
    share_wait: float = 0.5  # The share of its patience for which it waits to hear its share.
    babble_messages: float = 60  # A partner with so many more messages than silences babbles,
    babble_turns: float = 8  # and is answered on one turn in this many.

    # The value of a message.
    late_news_moves: float = 24  # How late the pair acts on news that was kept back.
    late_agreement_moves: float = 4  # How late it begins on a run that has not been agreed on.
    answer_moves: float = 6  # What an answer saves: nobody asks for what would save little.
    lead_moves: float = 6  # What it saves to give a plan to a partner that volunteers nothing,
    p_lead: float = 0.3  # once a run is this likely.
    full_hand_moves: float = 3.5  # What it saves to say that its share is complete.
    ask_again_moves: float = 21  # It asks where a card is if finding it would take longer.
    counter_ratio: float = 2  # It answers a plan with a run that is so many times as likely,
    counter_margin: float = 0.2  # and by this much more.
    p_live: float = 0.004  # It says nothing for the sake of a run that is less likely.
    overlap_share: float = 0.25  # The share of its places that the partner would search again.
    claim_threshold: float = 0.1  # It claims no place that is less its own than this.

    def replace(self, **changes: float) -> "SixParams":
        """Return a copy with some fields changed.

        Raises:
            TypeError: A name is not that of a field.
        """
        return dataclasses.replace(self, **changes)  # type: ignore[arg-type]


PARAMS = np.dtype([(field.name, np.float64) for field in dataclasses.fields(SixParams)])
"""`SixParams` as the record that compiled code reads."""
