"""Playing by a solved POMDP: the belief update, and the alpha-vector policy.

In the notation of `models`, the belief b is over the hidden part s = (c, h) of the state. After
the bot's action a and its observation o, with T the partner's transitions,

    b'(s') is proportional to  Pr(o | s') sum_s b(s) T[a](s, s'),

where Pr(o | s') is 0 for a card that a search has ruled out, and has the factor
Pr(m | c) speech_rate(h) if the bot hears "the card is at m". Silence is no evidence. Two rules keep
a misled bot going: an impossible observation resets b to the prior, and after P turns without
searching a new place, messages are ignored until it has.

The bot takes the action of the alpha vector with the largest product with b', among those for its
observed state. While it searches there are two sets of them: those of the whole model, and those of
the lone search (see `solving`), which have the least possible value wherever the partner is not at
the card. Vectors are stored as *gaps* below a ceiling, so the best has the least mean gap.

A decision depends only on the seat's history, and few histories ever arise, so decisions are
memoised by a hash of it. A slot queues its observations, and updates its belief only when the hash
is new. This changes no decision.
"""

import copy
import weakref
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cardsbot.agents import store
from cardsbot.agents.answers import AnswersQuestions
from cardsbot.agents.beliefs import bayes_update, normalise
from cardsbot.agents.bots import Implementation
from cardsbot.agents.compiled import decide, is_overridden, start
from cardsbot.base.errors import InputError
from cardsbot.base.jit import as_int, helper, implements, kernel
from cardsbot.base.rng import draw
from cardsbot.game import Insight
from cardsbot.game.rules import HEARD, PLACE
from cardsbot.solvers.alpha_vectors import (
    COUNT,
    FIRST_GAP,
    FIRST_SLOT,
    NEGLIGIBLE,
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

ALONE, SEARCHING, WAITING = range(3)
"""Each place has a set of alpha vectors of each kind. SEARCHING vectors span all that is hidden,
and WAITING ones the partner's states once the bot is at the card. ALONE ones span the card's
places, with the partner at the card."""

_MOST_ENTRIES = 20_000_000
"""The limit on the size of DialogBot's transition matrices."""
_QUEUE = 60
_MEMO_SIZE, _MEMO_WAYS = 2**20, 8
_BITS = 10
"""A turn is packed into an integer with so many bits each for action, place, card_here, heard."""
_MASK = 2**_BITS - 1
_NO_ACTION = _MASK

_MEMORY = np.dtype(
    [
        ("history", np.int64),  # The hash of all the slot's turns.
        ("last_action", np.int64),
        ("queued", np.int64),  # How many turns the belief has yet to take in.
        ("searched", np.int64),  # A bit for each place.
        ("idle", np.int64),  # The turns since it last searched a new place.
    ]
)


class Objective(NamedTuple):
    """The rewards, `[action, state]`, and the discount of a user's own `model`."""

    rewards: np.ndarray
    discount: float


class Solved(NamedTuple):
    """All that a bot keeps from solving. It is the same in every game.

    Attributes:
        sets, gaps, actions: An `AlphaTable`, whose set `kind * P + place` is of that kind.
        value_range: The least value that a lone search can have, and the ceiling of the gaps.
        prior: `[card, h]` is the probability that the partner starts in h.
        indptr, indices, probabilities: The partner's transition matrices, stacked, in CSR form.
        likelihood: `[m, hidden]` is the likelihood of hearing "the card is at m".
        parts: `[p]` numbers the connected part of the board that p is in.
    """

    sets: np.ndarray
    gaps: np.ndarray
    actions: np.ndarray
    value_range: np.ndarray
    prior: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    probabilities: np.ndarray
    likelihood: np.ndarray
    parts: np.ndarray


class PolicyState(NamedTuple):
    """The agent state of a bot that follows a solved policy.

    Attributes:
        solved: The policy.
        decisions: The memo, a hash table that overwrites. An entry is a history's hash, with the
            action in its low bits. Every state of one policy shares it.
        fixed_heard: The game's map from any `heard` to one of fixed talk.
        memory, queues, beliefs: By slot.
        support, weights, scratch: Workspace.
    """

    solved: Solved
    decisions: np.ndarray
    fixed_heard: np.ndarray
    memory: np.ndarray
    queues: np.ndarray
    beliefs: np.ndarray
    support: np.ndarray
    weights: np.ndarray
    scratch: Scratch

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
        hidden = solved.prior.size
        return _with_memo(
            solved,
            self.game.fixed_heard,
            np.zeros(slots, _MEMORY),
            np.zeros((slots, _QUEUE), np.int64),
            np.zeros((slots, hidden)),
            np.zeros(hidden, np.uint32),
            np.zeros(hidden),
            make_scratch(hidden),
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
        _catch_up_first(state)
        joint, partner = state.beliefs[0].reshape(solved.prior.shape), None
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
    me.history, me.last_action, me.queued, me.searched, me.idle = 0, _NO_ACTION, 0, 0, 0


@implements(decide, PolicyState)
def _decide(state: PolicyState, slot: int, seen: np.ndarray) -> int:
    place, card_here, heard = seen[PLACE], seen[CARD_HERE], state.fixed_heard[seen[HEARD]]
    me = state.memory[slot]
    if me.queued == _QUEUE:
        _catch_up(state, slot)
    turn = ((me.last_action << _BITS | place) << _BITS | card_here) << _BITS | heard
    state.queues[slot, me.queued] = turn
    me.queued += 1
    history = me.history = draw(me.history, turn)
    at = _memo_position(state.decisions, history)
    entry = state.decisions[at]
    if entry >> _BITS != history >> _BITS:
        _catch_up(state, slot)
        entry = history >> _BITS << _BITS | _best_action(state, slot, place, card_here)
        state.decisions[at] = entry
    me.last_action = entry & _MASK
    return entry & _MASK


@helper
def _memo_position(decisions: np.ndarray, history: int) -> int:
    """Where a history's entry is, or is to go. Two common ones must not keep ousting each other."""
    first = history % (_MEMO_SIZE - _MEMO_WAYS)
    for at in range(first, first + _MEMO_WAYS):
        if decisions[at] == 0 or decisions[at] >> _BITS == history >> _BITS:
            return at
    return first + (history ^ decisions[first]) // 2**40 % _MEMO_WAYS


@helper
def _best_action(state: PolicyState, slot: int, place: int, card_here: int) -> int:
    """The action of the alpha vector with the least mean gap, of all that apply."""
    solved, belief = state.solved, state.beliefs[slot]
    (places, h), zero, one = solved.prior.shape, as_int(0), as_int(1)
    if card_here:
        waiting = belief[place * h : (place + 1) * h]
        return _best_of(state, WAITING * places + place, waiting, zero, one, zero)[0]
    action, gap, share = _best_of(state, ALONE * places + place, belief, h - 1, h, zero)
    gap += (1 - share) * (solved.value_range[1] - solved.value_range[0])
    # Gaps are never negative, so a few states bound those of the SEARCHING vectors from below.
    # That often spares a scan of thousands of states.
    searching = SEARCHING * places + place
    if share and _best_of(state, searching, belief, h - 1, h, one)[1] > 1.001 * gap:
        return action
    rival, rival_gap, _ = _best_of(state, searching, belief, zero, one, zero)
    return rival if rival_gap < gap else action


@helper
def _best_of(
    state: PolicyState, vectors: int, belief: np.ndarray, first: int, stride: int, whole: int
) -> tuple[int, float, float]:
    """Find the best of one set of vectors at the entries `belief[first::stride]`.

    The vectors span the `whole` belief, or else just those entries. Return the best one's action
    and its mean gap, which is infinite if there is none, and the sum of the entries.
    """
    solved, count, share = state.solved, 0, 0.0
    for position, hidden in enumerate(range(first, len(belief), stride)):
        state.support[count], state.weights[count] = hidden if whole else position, belief[hidden]
        count, share = count + (belief[hidden] > 0), share + belief[hidden]
    if not (count and solved.sets[vectors, COUNT]):
        return 0, np.inf, share
    table = AlphaTable(solved.sets, solved.gaps, solved.actions)
    support, weights = state.support[:count], state.weights[:count]
    winner = best_slot(table, vectors, support, weights, 0.0, state.scratch)
    return solved.actions[winner], mean_gap(table, vectors, winner, support, weights), share


@kernel
def _catch_up_first(state: PolicyState) -> None:
    _catch_up(state, as_int(0))


@helper
def _catch_up(state: PolicyState, slot: int) -> None:
    """Update a slot's belief for each of its queued turns."""
    me, belief, places = state.memory[slot], state.beliefs[slot], len(state.solved.parts)
    for turn in state.queues[slot, : me.queued]:
        action, place = turn >> 3 * _BITS, turn >> 2 * _BITS & _MASK
        card_here, heard = turn >> _BITS & _MASK, turn & _MASK
        me.idle += 1
        if action == 0 and not me.searched >> place & 1:
            me.searched, me.idle = me.searched | 1 << place, 0
        # Messages that keep a bot from searching anywhere new go unheeded until it has.
        if me.idle > places:
            heard = 0
        _update_belief(state.solved, belief, state.weights, action, place, card_here, heard)
    me.queued = 0


@helper
def _update_belief(
    solved: Solved,
    belief: np.ndarray,
    before: np.ndarray,
    action: int,
    place: int,
    card_here: int,
    heard: int,
) -> None:
    """Bayes' rule for one turn. `before` is workspace."""
    places, h = solved.prior.shape
    # The card never moves, so once it is found only one card's states need any work.
    first, end = (place, place + 1) if card_here else (0, places)

    # Predict the partner's turn.
    for hidden in range(first * h, end * h):
        before[hidden] = belief[hidden]
    for hidden in range(len(belief)):
        belief[hidden] = 0.0
    if action != _NO_ACTION:
        matrix = max(action - places, 0)  # 0 for silence, and 1 + m for saying meaning m.
        indptr = solved.indptr[matrix * len(belief) :]
        for hidden, weight in enumerate(before[first * h : end * h], first * h):
            if weight > NEGLIGIBLE:
                for i in range(indptr[hidden], indptr[hidden + 1]):
                    belief[solved.indices[i]] += weight * solved.probabilities[i]

    # Keep the states that agree with what it sees. On the first turn, and after what the model
    # holds impossible, none is left, and it goes back to the prior.
    for from_prior in (False, True):
        total = 0.0
        for card in range(first, end):
            row = belief[card * h : (card + 1) * h]
            possible = card_here > 0 or card != place or action != 0
            if from_prior:
                possible &= solved.parts[card] == solved.parts[place]
            for k in range(h):
                weight = solved.prior[card, k] if from_prior else row[k]
                # Were the partner at the card too, the game would be over.
                won = card_here and k == h - 1 and h > 1
                row[k] = weight if possible and not won else 0.0
                total += row[k]
        if total > 0:
            break

    if 0 < heard <= len(solved.likelihood):
        bayes_update(
            belief[first * h : end * h], solved.likelihood[heard - 1, first * h : end * h], h
        )
    else:
        normalise(belief[first * h : end * h], h)
