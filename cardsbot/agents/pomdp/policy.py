"""Playing by a solved POMDP: the alpha-vector policy.

The bot takes the action of the alpha vector with the largest product with its belief (`filtering`),
among those for its observed state. While it searches there are two sets of them: those of the whole
model, and those of the lone search (see `solving`), which have the least possible value wherever
the partner is not at the card. Vectors are stored as *gaps* below a ceiling, so the best has the
least mean gap.

A decision depends only on the seat's history, and few histories ever arise, so decisions are
memoised by a hash of it. A slot queues its observations, and updates its belief only when the hash
is new. A partner that talks makes most histories new. But a lumped belief forgets what was heard
when the card is found, so from then on the hash is only of where and when that was, and of the
bot's own actions since. None of this changes a decision.
"""

import copy
import weakref
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cardsbot.agents import store
from cardsbot.agents.answers import AnswersQuestions
from cardsbot.agents.bots import Implementation
from cardsbot.agents.compiled import decide, is_overridden, start
from cardsbot.agents.pomdp import filtering
from cardsbot.agents.pomdp.filtering import DOES_NOT_FIT, NO_ACTION, Filter
from cardsbot.agents.pomdp.solved import ALONE, LUMPED_TURNS, SEARCHING, WAITING, Solved
from cardsbot.base.errors import InputError
from cardsbot.base.jit import as_int, helper, implements, kernel
from cardsbot.base.rng import draw
from cardsbot.game import Insight
from cardsbot.game.rules import HEARD, PLACE
from cardsbot.solvers.alpha_vectors import (
    COUNT,
    FIRST_GAP,
    FIRST_SLOT,
    AlphaTable,
    Scratch,
    best_slot,
    make_scratch,
    mean_gap,
)
from cardsbot.tasks.ace.rules import CARD_HERE

if TYPE_CHECKING:
    from cardsbot.agents.pomdp.models import PartnerModel
    from cardsbot.solvers import Model

_MOST_ENTRIES = 20_000_000
"""The limit on the size of DialogBot's transition matrices."""
_CLEAR = 1.001
"""A mean gap so many times another is the greater, however the two were rounded."""
_NEAR_TIE = -1
_QUEUE = LUMPED_TURNS + 12
"""A slot keeps so many turns, which are all of its game for as long as its belief is lumped."""
_MEMO_SIZE, _MEMO_WAYS = 2**20, 8
_BITS = 10
"""A turn is packed into an integer with so many bits each for action, place, card_here, heard."""
_MASK = 2**_BITS - 1
_ENTRY_BITS = _BITS + LUMPED_TURNS.bit_length()
"""The low bits of an entry of the memo have the result of `filtering.update`, then the action."""

_MEMORY = np.dtype(
    [
        ("history", np.int64),  # The hash of all the slot's turns.
        ("waiting", np.int64),  # The shorter history's hash at the card, if there is one; else 0.
        ("last_action", np.int64),
        ("queued", np.int64),  # How many turns are in its queue.
        ("taken", np.int64),  # How many of those the belief has taken in.
    ]
)


class Objective(NamedTuple):
    """The rewards, `[action, state]`, and the discount of a user's own `model`."""

    rewards: np.ndarray
    discount: float


class _Workspace(NamedTuple):
    """Room for a sparse belief, and for `best_slot`."""

    support: np.ndarray
    weights: np.ndarray
    scratch: Scratch


class PolicyState(NamedTuple):
    """The agent state of a bot that follows a solved policy.

    Attributes:
        solved: The policy.
        decisions: The memo, a hash table that overwrites. An entry is a history's hash, with the
            action in its low bits. Every state of one policy shares it.
        meaning_heard: `[heard]` is 1 + m if that message says that the card is at m, and else 0.
        memory, queues, filter: By slot.
        work: Workspace.
    """

    solved: Solved
    decisions: np.ndarray
    meaning_heard: np.ndarray
    memory: np.ndarray
    queues: np.ndarray
    filter: Filter
    work: _Workspace

    def __deepcopy__(self, memo: dict[int, object]) -> "PolicyState":
        return PolicyState(self.solved, self.decisions, *copy.deepcopy(self[2:], memo))

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_memo, (self.solved, *self[2:])


_memos: dict[int, np.ndarray] = {}


def _with_memo(solved: Solved, *rest: Any) -> PolicyState:
    key = id(solved.gaps)
    if key not in _memos:
        _memos[key] = np.zeros(_MEMO_SIZE, np.int64)
        weakref.finalize(solved.gaps, _memos.pop, key)
    return PolicyState(solved, _memos[key], *rest)


class _SolvedPolicy(Implementation):
    """A bot that solves its POMDP before the first game."""

    def solved(self) -> Solved:
        raise NotImplementedError

    def state(self, slots: int) -> PolicyState:
        solved = self.solved()
        hidden, heard = solved.prior.size, self.game.fixed_heard
        return _with_memo(
            solved,
            np.where(heard <= len(solved.likelihood), heard, 0),
            np.zeros(slots, _MEMORY),
            np.zeros((slots, _QUEUE), np.int64),
            filtering.make_filter(solved, slots),
            _Workspace(np.zeros(hidden, np.uint32), np.zeros(hidden), make_scratch(hidden)),
        )

    def objective(self) -> Objective | None:
        """Return the rewards and the discount of the bot's `model`, if that is overridden."""
        if not is_overridden(self.bot, "model"):
            return None
        own, usual = self.bot.model(self.game), self.model()
        if not (isinstance(own, type(usual)) and _same_dynamics(own, usual)):
            raise InputError(
                f"{type(self.bot).__name__}.model must return the Model of super().model(game), "
                "with at most its rewards and discount changed; to change how the partner "
                "behaves, override partner_model in a DialogBot"
            )
        return Objective(own.rewards, own.discount)

    def explain(self, state: PolicyState, seen: np.ndarray) -> Insight:
        """The belief's marginals, and the value of the best alpha vector of each action."""
        solved, places, place = state.solved, self.game.n_places, seen[PLACE]
        _catch_up_first(state, True)
        joint, partner = state.filter.beliefs[0].reshape(solved.prior.shape), None
        if joint.shape[1] == places**2 + 1 and not is_overridden(self.bot, "partner_model"):
            # A partner that has found the card believes in its place.
            partner = joint[:, :-1].reshape(-1, places).sum(axis=0) + joint[:, -1]
        searching = {ALONE: joint[:, -1], SEARCHING: joint.ravel()}
        floor, ceiling = solved.value_range
        values: dict[int, float] = {}
        for kind, belief in ({WAITING: joint[place]} if seen[CARD_HERE] else searching).items():
            gap, slot, count = solved.sets[kind * places + place, [FIRST_GAP, FIRST_SLOT, COUNT]]
            if count and belief.any():
                gaps = solved.gaps[gap : gap + count * len(belief)].reshape(-1, count)
                worth = belief.sum() * ceiling + (1 - belief.sum()) * floor - belief @ gaps
                actions = solved.actions[slot : slot + count]
                for action in np.unique(actions).tolist():
                    best = float(worth[actions == action].max())
                    values[action] = max(best, values.get(action, best))
        return Insight(joint.sum(axis=1), partner, values, "discounted value; a win now is 1")


def _same_dynamics(one: "Model", other: "Model") -> bool:
    matrices = [(*model.transitions, *model.observations) for model in (one, other)]
    if [each.shape for each in matrices[0]] != [each.shape for each in matrices[1]]:
        return False
    same = all(abs(a - b).max() < 1e-9 for a, b in zip(*matrices, strict=True))
    return same and np.allclose(one.start, other.start)


class ListenerPolicy(_SolvedPolicy):
    """ListenerBot on regions."""

    uses = frozenset({"noise", "effort", "seed", "discount", "turn_cost", "message_rate", "model"})

    def model(self) -> "Model":
        from cardsbot.agents.pomdp.solving import pose_listener

        return pose_listener(self.game, self.bot.params)[1]

    def solved(self) -> Solved:
        from cardsbot.agents.pomdp.solving import solve_listener

        return store.tables(self.game, self.bot.params, Solved, solve_listener, self.objective())


class DialogPolicy(AnswersQuestions, _SolvedPolicy):
    """DialogBot on regions."""

    uses = frozenset(
        {"noise", "effort", "seed", "discount", "speech_cost", "drift", "found_odds"}
        | {"message_rate", "least_search_effort"}
        | {"model", "partner_model", "partner_likelihood", "speech_price"}
    )

    def check(self) -> None:
        meanings = len(self.game.messages)
        most = int((_MOST_ENTRIES / (meanings + 3)) ** 0.2)  # A matrix has about P^5 entries.
        if self.game.n_places > most:
            raise InputError(
                f"DialogBot has about P^4 states for P regions, and with {meanings} meanings it "
                f"can plan for at most {most} regions, not {self.game.n_places}"
            )

    def model(self) -> "Model":
        from cardsbot.agents.pomdp.solving import pose_dialog

        return pose_dialog(self.game, self.bot.params, self._prices(), self._partner())[1]

    def solved(self) -> Solved:
        from cardsbot.agents.pomdp.solving import solve_dialog

        inputs = self._prices(), self._partner(), self.objective()
        return store.tables(self.game, self.bot.params, Solved, solve_dialog, *inputs)

    def card_belief(self, state: PolicyState, seen: np.ndarray) -> np.ndarray:
        _catch_up_first(state, False)
        held = (
            state.filter.lumped if state.filter.progress[0]["is_lumped"] else state.filter.beliefs
        )
        return held[0].reshape(self.game.n_places, -1).sum(axis=1)

    def _prices(self) -> np.ndarray:
        first = 1 + self.game.n_moves
        return self.speech_prices(range(first, first + len(self.game.messages)))

    def _partner(self) -> "PartnerModel | None":
        """The bot's own model of its partner, or None for the usual one, which is slow to make."""
        from cardsbot.agents.pomdp.models import PartnerModel

        if not any(is_overridden(self.bot, m) for m in ("partner_model", "partner_likelihood")):
            return None
        partner = self.bot.partner_model(self.game)
        if not isinstance(partner, PartnerModel):
            raise InputError(f"{type(self.bot).__name__}.partner_model must return a PartnerModel")
        return partner.checked(self.game)


@implements(start, PolicyState)
def _start(state: PolicyState, slot: int, seat: int, key: int) -> None:
    me = state.memory[slot]
    me.history = me.waiting = me.queued = me.taken = 0
    me.last_action = NO_ACTION
    filtering.clear(state.filter, slot, as_int(len(state.solved.searcher) > 0))


@implements(decide, PolicyState)
def _decide(state: PolicyState, slot: int, seen: np.ndarray) -> int:
    place, card_here, heard = seen[PLACE], seen[CARD_HERE], state.meaning_heard[seen[HEARD]]
    if card_here and len(state.solved.searcher):
        heard = 0  # It is as likely in each state that is left.
    me = state.memory[slot]
    turn = ((me.last_action << _BITS | place) << _BITS | card_here) << _BITS | heard
    state.queues[slot, me.queued] = turn
    me.queued += 1
    me.history = draw(me.history, turn)
    me.waiting = draw(me.waiting, turn) if me.waiting and card_here else 0
    history = me.waiting if me.waiting else me.history

    at = _memo_position(state.decisions, history)
    entry = state.decisions[at]
    if entry >> _ENTRY_BITS != history >> _ENTRY_BITS or me.queued == _QUEUE:
        while True:
            arrival = _catch_up(state.solved, state.filter, slot, me, state.queues[slot])
            action = _best_action(state.solved, state.filter, slot, place, card_here, state.work)
            if action != _NEAR_TIE:
                break
            _unlump(state.filter, slot, me)
        entry = history >> _ENTRY_BITS << _ENTRY_BITS | arrival << _BITS | action
        state.decisions[at] = entry
        if me.queued == _QUEUE:
            me.queued = me.taken = 0
    arrival = (entry & (1 << _ENTRY_BITS) - 1) >> _BITS
    if arrival:
        me.waiting = draw(arrival, turn)
    me.last_action = entry & _MASK
    return entry & _MASK


@helper
def _memo_position(decisions: np.ndarray, history: int) -> int:
    """Where a history's entry is, or is to go. Two common ones must not keep ousting each other."""
    first = history % (_MEMO_SIZE - _MEMO_WAYS)
    for at in range(first, first + _MEMO_WAYS):
        if decisions[at] == 0 or decisions[at] >> _ENTRY_BITS == history >> _ENTRY_BITS:
            return at
    return first + ((history ^ decisions[first]) >> 40) % _MEMO_WAYS


@helper
def _best_action(
    solved: Solved, state: Filter, slot: int, place: int, card_here: int, work: _Workspace
) -> int:
    """The action of the alpha vector with the least mean gap, of all that apply.

    It is `_NEAR_TIE` if the belief is lumped, and its rounding might decide the matter.
    """
    me, belief = state.progress[slot], state.beliefs[slot]
    table = AlphaTable(solved.sets, solved.gaps, solved.actions)
    (places, h), one = solved.prior.shape, as_int(1)
    if card_here:
        waiting = belief[place * h : (place + 1) * h]
        return _best_of(table, work, WAITING * places + place, waiting, one, one)[0]
    held = state.lumped[slot] if me.is_lumped else belief
    per_card = len(held) // places
    action, gap, share = _best_of(table, work, ALONE * places + place, held, per_card, one)
    gap += (1 - share) * (solved.value_range[1] - solved.value_range[0])
    # Gaps are never negative, so a few states bound those of the SEARCHING vectors from below.
    # That often spares a scan of thousands of states.
    searching = SEARCHING * places + place
    if share and _best_of(table, work, searching, held, per_card, h)[1] > _CLEAR * gap:
        return action
    if me.is_lumped:
        return _clear_winner(solved, place, me.silent_turns, held, action, gap)
    rival, rival_gap, _ = _best_of(table, work, searching, belief, one, one)
    return rival if rival_gap < gap else action


@helper
def _clear_winner(
    solved: Solved, place: int, turns: int, lumped: np.ndarray, action: int, gap: float
) -> int:
    """The best action of one that is given and the SEARCHING vectors, or `_NEAR_TIE`."""
    places, runner_up = len(solved.parts), np.inf
    own, base = solved.sets[SEARCHING * places + place], solved.sets[SEARCHING * places, FIRST_SLOT]
    for slot in range(own[FIRST_SLOT], own[FIRST_SLOT] + own[COUNT]):
        gaps, mean = solved.lumped_gaps[turns, slot - base], 0.0
        for entry in range(len(lumped)):
            mean += lumped[entry] * gaps[entry]
        loser = gap if mean < gap else mean
        if solved.actions[slot] != action and loser < runner_up:
            runner_up = loser
        if mean < gap:
            action, gap = solved.actions[slot], mean
    return action if runner_up > _CLEAR * gap else _NEAR_TIE


@helper
def _best_of(
    table: AlphaTable,
    work: _Workspace,
    vectors: int,
    belief: np.ndarray,
    per_entry: int,
    per_state: int,
) -> tuple[int, float, float]:
    """Find the best of one set of vectors, at the last of every `per_entry` entries of a belief.

    Those stand for the last of every `per_state` states of the vectors. Return the best one's
    action and its mean gap, which is infinite if there is none, and the sum of the entries.
    """
    count, share = 0, 0.0
    for k in range(1, len(belief) // per_entry + 1):
        weight = belief[k * per_entry - 1]
        work.support[count], work.weights[count] = k * per_state - 1, weight
        count, share = count + (weight > 0), share + weight
    if not (count and table.sets[vectors, COUNT]):
        return 0, np.inf, share
    support, weights = work.support[:count], work.weights[:count]
    winner = best_slot(table, vectors, support, weights, 0.0, work.scratch)
    return table.labels[winner], mean_gap(table, vectors, winner, support, weights), share


@kernel
def _catch_up_first(state: PolicyState, whole: bool) -> None:
    """Bring slot 0's belief up to date, and if it is wanted `whole`, out of its lumped form."""
    slot, me = as_int(0), state.memory[0]
    if whole and state.filter.progress[slot].is_lumped:
        _unlump(state.filter, slot, me)
    _catch_up(state.solved, state.filter, slot, me, state.queues[slot])


@helper
def _catch_up(solved: Solved, state: Filter, slot: int, me: Any, queue: np.ndarray) -> int:
    """Update a slot's belief for the turns that it lacks, and return the last update's result."""
    result = 0
    while me.taken < me.queued:
        turn = queue[me.taken]
        action, place = turn >> 3 * _BITS, turn >> 2 * _BITS & _MASK
        card_here, heard = turn >> _BITS & _MASK, turn & _MASK
        result = filtering.update(solved, state, slot, action, place, card_here, heard)
        me.taken += 1
        if result == DOES_NOT_FIT:
            _unlump(state, slot, me)
    return result


@helper
def _unlump(state: Filter, slot: int, me: Any) -> None:
    """Have a slot's belief take in its game from the first turn again, without lumping."""
    filtering.clear(state, slot, as_int(0))
    me.taken = 0
