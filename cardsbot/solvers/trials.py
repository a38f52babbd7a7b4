"""Choosing the beliefs to back up: simulated trials, and the stages of Perseus.

A trial starts at the start belief and follows a sampled true state. Its beliefs are then backed up
in reverse order. It mixes three kinds of action: the policy's own, which refine it where it goes;
those that would be best if the state were known, which find distant rewards (as in FSVI; Shani,
Brafman and Shimony 2007); and a few at random. A trial that ends among few hidden states has that
cheap tail run several times. The upper bound's trials, if any, are replayed and backed up as well.

Perseus (Spaan and Vlassis 2005) fixes a set of beliefs, here gathered by trials. A stage backs
them up in random order, and skips each that an earlier backup of the stage has improved.

A caller can steer the trials with a `Guide`, and with evidence that the model leaves out. That
changes which beliefs are backed up, and never what an alpha vector is worth.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cardsbot.base.errors import InputError
from cardsbot.base.jit import as_int, helper, kernel
from cardsbot.base.rng import uniform
from cardsbot.solvers.alpha_vectors import COUNT, NEGLIGIBLE, AlphaTable, best_slot, make_table
from cardsbot.solvers.backup import AlphaSet, back_up, best_vector, value_at
from cardsbot.solvers.lower_bound import LowerBound
from cardsbot.solvers.momdp import (
    CompiledModel,
    Momdp,
    Workspace,
    dot,
    draw_depth,
    draw_index,
    draw_step,
    n_hidden,
    normalise,
    observe,
    predict,
)
from cardsbot.solvers.policy import Policy
from cardsbot.solvers.struct import Struct

_ALWAYS_OPTIMISTIC, _SOMETIMES_OPTIMISTIC = 0.15, 0.35
"""The shares of trials that act on the upper bound at every step, and at some steps."""
_BY_BELIEF = 0.3
"""The share of those that maximise the upper Q-value of the belief, not that of the true state."""
_GUIDED, _WITH_EVIDENCE = 0.7, 0.75
"""The shares of trials that follow any guide, and that receive any outside evidence."""
_MOST_EPSILON = 0.3
"""The highest chance that a trial has, on each step, of a random action."""
_TAIL_REPEATS = 6
"""A trial that ends among few hidden states has that cheap part run so many more times."""
_REPLAY_SHARE = 0.4
"""The share of work that may go to replaying the upper bound's trials."""
_TRUNCATE = 1e-4
"""A trial drops the states that have less than this share of the likeliest one's probability."""
_FIRST_BELIEFS, _MOST_BELIEFS, _MOST_ENTRIES = 500, 32_000, 2**23
"""The sizes of Perseus's belief set."""


class Trajectory(Struct):
    """A list of beliefs, the first of which is the start.

    Attributes:
        x: `[n]` is the observed state of belief n.
        begin: `[n]` is where it begins in `states` and `probs`.
        predicted: `[state]` is the distribution of the next state, for `append`.
        widest: The most hidden states of any observed state.
    """

    x: np.ndarray
    begin: np.ndarray
    states: np.ndarray
    probs: np.ndarray
    predicted: np.ndarray
    widest: int


def make_trajectory(compiled: CompiledModel, beliefs: int, entries: int) -> Trajectory:
    """Return a trajectory with room for so many beliefs, and so many of their nonzero entries."""
    widest, (states, probs) = int(compiled.sizes.max()), compiled.start
    entries = max(entries, 64 * widest)
    path = Trajectory(
        x=np.empty(beliefs + 1, np.int64),
        begin=np.empty(beliefs + 1, np.int64),
        states=np.empty(entries, np.uint32),
        probs=np.empty(entries),
        predicted=np.empty(len(compiled.model_state)),
        widest=widest,
    )
    path.x[0], path.begin[:2] = compiled.start_x, (0, len(states))
    path.states[: len(states)], path.probs[: len(probs)] = states, probs
    return path


@helper
def belief_at(path: Trajectory, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the states and probabilities of belief n."""
    begin, end = path.begin[n], path.begin[n + 1]
    return path.states[begin:end], path.probs[begin:end]


@helper
def append(m: Momdp, path: Trajectory, n: int, obs: int) -> bool:
    """Make belief n the update of `path.predicted` by an observation. False if that fails."""
    begin = path.begin[n]
    if n + 1 >= len(path.begin) or begin + path.widest > len(path.states):
        return False
    count = observe(m, obs, path.predicted, path.states[begin:], path.probs[begin:])
    path.x[n], path.begin[n + 1] = m.target[obs], begin + count
    normalise(path.probs[begin : begin + count])
    return count > 0


class Guide(NamedTuple):
    """A policy for a simpler model, for trials to follow.

    Attributes:
        policy: It must number its actions as the model to be solved does.
        states: `[s]` is the simpler model's state for state s, or -1 where it gives no guidance.
    """

    policy: Policy
    states: ArrayLike


class Exploration(Struct):
    """A guide and outside evidence, in the compiled model's numbering.

    Attributes:
        evidence: `[k, state]` is the chance, on a step, of outside evidence of kind k.
        guide: The guide's vectors for each observed state, labelled by action.
        position: `[state]` is its place in those vectors.
        states, probs: Room for a belief over those places.
    """

    evidence: np.ndarray
    guide: AlphaTable
    position: np.ndarray
    states: np.ndarray
    probs: np.ndarray


def make_exploration(
    compiled: CompiledModel, evidence: ArrayLike | None, guide: Guide | None
) -> Exploration:
    """Check and compile the `evidence` and `guide` that were given to `solve`.

    Raises:
        InputError: If either does not fit the model.
    """
    n_states = len(compiled.model_state)
    chances = np.zeros((0, n_states)) if evidence is None else np.asarray(evidence, float)
    if chances.shape[1:] != (n_states,) or not (chances >= 0).all() or chances.sum(0).max() > 1.001:
        raise InputError(
            f"evidence needs a row for each kind and {n_states} columns, each of probabilities "
            "that sum to 1 or less"
        )
    position = np.zeros(n_states, np.int64)
    sets = np.zeros((len(compiled.sizes), 4), np.int64)
    table = AlphaTable(sets, np.zeros(0, np.float32), position)
    if guide is not None:
        table = _guide_table(compiled, guide, position)
    widest = position.max() + 1
    return Exploration(
        evidence=np.ascontiguousarray(chances[:, compiled.model_state]),
        guide=table,
        position=position,
        states=np.arange(widest, dtype=np.uint32),
        probs=np.zeros(widest),
    )


def _guide_table(compiled: CompiledModel, guide: Guide, position: np.ndarray) -> AlphaTable:
    """Return the guide's vectors for each observed state, and fill in `position`."""
    simpler, policy = np.asarray(guide.states), guide.policy
    if (
        simpler.shape != position.shape
        or simpler.dtype.kind not in "iu"
        or simpler.max() >= policy.n_states
        or policy.actions.max() >= compiled.action_in.shape[1]
    ):
        raise InputError(
            f"a guide needs {len(position)} whole numbers, each -1 or one of its policy's states, "
            "and a policy whose actions this model has"
        )
    sets = []
    for x, first in enumerate(compiled.momdp.first_state[:-1]):
        own, places = np.unique(simpler[compiled.states_of(x)], return_inverse=True)
        if own[0] < 0:
            sets.append((np.zeros((0, 0)), np.zeros(0)))
        else:
            position[first : first + len(places)] = places
            group = policy.restricted(own)
            sets.append((group.vectors, compiled.action_in[x, group.actions]))
    return make_table(sets)


@helper
def _guide_action(
    m: Momdp, explore: Exploration, x: int, states: np.ndarray, probs: np.ndarray, ws: Workspace
) -> int:
    """Return the guide's action at a belief, or -1 if it has none."""
    guide, used = explore.guide, 0
    if not guide.sets[x, COUNT]:
        return -1
    for k in range(len(explore.probs)):
        explore.probs[k] = 0.0
    for i in range(len(states)):
        place = explore.position[m.first_state[x] + states[i]]
        explore.probs[place] += probs[i]
        used = max(used, place + 1)
    slot = best_slot(guide, x, explore.states[:used], explore.probs[:used], 0.0, ws.scratch)
    return guide.labels[slot]


@helper
def _receive_evidence(
    explore: Exploration, first: int, y: int, states: np.ndarray, probs: np.ndarray, ws: Workspace
) -> None:
    """Draw outside evidence in state `first + y`. If there is any, update a belief by it."""
    left = uniform(ws.stream)
    for kind in range(len(explore.evidence)):
        left -= explore.evidence[kind, first + y]
        if left < 0:
            for i in range(len(states)):
                probs[i] = max(probs[i] * explore.evidence[kind, first + states[i]], NEGLIGIBLE)
            normalise(probs)
            return


@helper
def _truncate(states: np.ndarray, probs: np.ndarray, y: int) -> int:
    """Drop a belief's unlikely states, but not the true one, y. Return how many are left."""
    least, count = 0.0, 0
    for i in range(len(probs)):
        least = max(least, probs[i] * _TRUNCATE)
    for i in range(len(states)):
        states[count], probs[count] = states[i], probs[i]
        count += probs[i] >= least or states[i] == y
    return count


@helper
def _simulate_trial(
    m: Momdp,
    alphas: AlphaSet,
    path: Trajectory,
    n: int,
    length: int,
    explore: Exploration,
    ws: Workspace,
) -> int:
    """Append a trial from belief n to a trajectory of some length. Return the new length."""
    stream, small_gap = ws.stream, ws.trial_gap
    states, probs = belief_at(path, n)
    y = as_int(states[draw_index(probs, stream)])
    style, optimism = uniform(stream), 0.0
    if style < _ALWAYS_OPTIMISTIC:
        optimism = 1.0
    elif style < _ALWAYS_OPTIMISTIC + _SOMETIMES_OPTIMISTIC:
        optimism = uniform(stream)
    epsilon = uniform(stream)
    epsilon = _MOST_EPSILON * (epsilon * epsilon)
    by_belief = uniform(stream) < _BY_BELIEF
    guided, with_evidence = uniform(stream) < _GUIDED, uniform(stream) < _WITH_EVIDENCE
    longest = length + draw_depth(m, stream)
    while length < longest and not ws.stop[0]:
        x = path.x[n]
        states, probs = belief_at(path, n)
        vector = best_vector(alphas, x, states, probs, ws)
        lower = value_at(alphas, vector, states, probs)
        # The random action is drawn from those that might yet beat the lower bound.
        random_action = state_action = belief_action = alphas.action[vector]
        upper, state_upper, candidates = -np.inf, -np.inf, 0
        for action in range(m.first_action[x], m.first_action[x + 1]):
            q = dot(alphas.upper_q, m.first_row[action], states, probs)
            if q > upper:
                upper, belief_action = q, action
            if q > lower:
                candidates += 1
                if uniform(stream) * candidates < 1:
                    random_action = action
            q = alphas.upper_q[m.first_row[action] + y]
            if q > state_upper:
                state_upper, state_action = q, action
            ws.work[0] += 20 + len(states)
        if upper - lower <= small_gap:
            break
        taken = _guide_action(m, explore, x, states, probs, ws) if guided else -1
        if taken < 0:
            taken = alphas.action[vector]
            if uniform(stream) < epsilon:
                taken = random_action
            elif uniform(stream) < optimism:
                taken = belief_action if by_belief else state_action
        obs, y = draw_step(m, taken, y, stream)
        ws.work[0] += predict(m, taken, states, probs, path.predicted)
        if not append(m, path, length, obs):
            break
        n, length, small_gap = length, length + 1, small_gap / m.discount
        states, probs = belief_at(path, n)
        if with_evidence:
            _receive_evidence(explore, m.first_state[m.target[obs]], y, states, probs, ws)
        path.begin[length] = path.begin[n] + _truncate(states, probs, y)
    return length


@helper
def _cheap_tail(m: Momdp, path: Trajectory, length: int) -> int:
    """Return where a trajectory comes to stay among few hidden states, or 0 if it does not."""
    tail = length
    while tail and 8 * n_hidden(m, path.x[tail - 1]) <= path.widest:
        tail -= 1
    return tail if tail + 1 < length else 0


@kernel
def run_trials(
    m: Momdp,
    alphas: AlphaSet,
    path: Trajectory,
    replays: np.ndarray,
    explore: Exploration,
    work: int,
    ws: Workspace,
) -> None:
    """Back up along the upper bound's trials and then along new ones, for about so much work.

    `replays` has a row (action, obs) for each step from the start, and a row of -1 after a trial.
    """
    began, row = ws.work[0], as_int(0)
    while ws.work[0] < began + work and not (ws.stop[0] or alphas.full):
        length = as_int(1)
        if row < len(replays) and ws.work[0] <= began + work * _REPLAY_SHARE:
            length, row = _replay(m, path, replays, row)
        for repeat in range(_TAIL_REPEATS + 1):
            if repeat or length == 1:
                length = _simulate_trial(m, alphas, path, length - 1, length, explore, ws)
            # Back up only as far as the cheap tail, if any, and then run that tail again.
            tail = _cheap_tail(m, path, length) if repeat < _TAIL_REPEATS else as_int(0)
            if not _back_up_in_reverse(m, alphas, path, tail, length, ws) or tail == 0:
                break
            length = tail + 1


@helper
def _replay(m: Momdp, path: Trajectory, replays: np.ndarray, row: int) -> tuple[int, int]:
    """Follow the trial that begins in a row. Return the trajectory's length, and the next row."""
    length, fits = as_int(1), True
    while replays[row, 0] >= 0:
        if fits:
            states, probs = belief_at(path, length - 1)
            predict(m, replays[row, 0], states, probs, path.predicted)
            fits = append(m, path, length, replays[row, 1])
        if fits:
            length += 1
        row += 1
    return length, row + 1


@helper
def _back_up_in_reverse(
    m: Momdp, alphas: AlphaSet, path: Trajectory, first: int, end: int, ws: Workspace
) -> bool:
    """Back up a range of a trajectory's beliefs, last first. False if that was cut short."""
    for n in range(end - 1, first - 1, -1):
        if ws.stop[0] or alphas.full:
            return False
        states, probs = belief_at(path, n)
        back_up(m, alphas, path.x[n], states, probs, ws)
    return True


def back_up_each(
    m: Momdp, alphas: AlphaSet, beliefs: Trajectory, left: np.ndarray, until: int, ws: Workspace
) -> np.ndarray:
    """Back up some beliefs in order until the count of work reaches `until`. Return those left."""
    any_value = np.full(left.max() + 1, np.inf)
    return left[_continue_stage(m, alphas, beliefs, left, any_value, until, ws) :]


class PerseusStages:
    """Perseus's stages. When one improves no belief, a set twice as large is gathered.

    Args:
        lower: The bound to improve.
        explore: What steers the trials that gather beliefs.
        seed: Fixes the order of backups.
        ws: The workspace of `lower`.
    """

    def __init__(self, lower: LowerBound, explore: Exploration, seed: int, ws: Workspace) -> None:
        self._lower, self._explore, self._ws = lower, explore, ws
        self._rng = np.random.default_rng(seed)
        self._wanted, self._backups = _FIRST_BELIEFS, lower.alphas.backups
        self._left = np.zeros(0, np.int64)

    def run(self, until: int) -> None:
        """Go on until the workspace's count of work reaches `until`."""
        m, alphas, ws = self._lower.compiled.momdp, self._lower.alphas, self._ws
        while ws.work[0] < until and not ws.stop[0]:
            if not len(self._left) or alphas.full:
                self._begin_stage()
            done = _continue_stage(m, alphas, self._beliefs, self._left, self._before, until, ws)
            self._left = self._left[done:]

    def _begin_stage(self) -> None:
        lower, alphas, ws = self._lower, self._lower.alphas, self._ws
        if alphas.backups == self._backups:
            self._beliefs = make_trajectory(lower.compiled, self._wanted, _MOST_ENTRIES)
            count = _gather(lower.compiled.momdp, alphas, self._beliefs, self._explore, ws)
            self._before, self._wanted = np.empty(count), min(2 * self._wanted, _MOST_BELIEFS)
        lower.update_value()
        _record_values(alphas, self._beliefs, self._before, ws)
        if not ws.stop[0]:
            lower.keep_used()
        ws.work[0] += 200_000 + 2 * lower.n_numbers
        self._left, self._backups = self._rng.permutation(len(self._before)), alphas.backups


@kernel
def _gather(
    m: Momdp, alphas: AlphaSet, beliefs: Trajectory, explore: Exploration, ws: Workspace
) -> int:
    count = as_int(1)
    for _ in range(len(beliefs.x)):
        count = _simulate_trial(m, alphas, beliefs, as_int(0), count, explore, ws)
        if count + 1 >= len(beliefs.x):
            break
    return count


@kernel
def _record_values(alphas: AlphaSet, beliefs: Trajectory, out: np.ndarray, ws: Workspace) -> None:
    for n in range(len(out)):
        if ws.stop[0]:
            return
        states, probs = belief_at(beliefs, n)
        vector = best_vector(alphas, beliefs.x[n], states, probs, ws)
        out[n], alphas.used[vector] = value_at(alphas, vector, states, probs), True


@kernel
def _continue_stage(
    m: Momdp,
    alphas: AlphaSet,
    beliefs: Trajectory,
    left: np.ndarray,
    before: np.ndarray,
    until: int,
    ws: Workspace,
) -> int:
    """Work through the beliefs left in a stage, and return how many were dealt with."""
    for done in range(len(left)):
        if ws.work[0] >= until or ws.stop[0] or alphas.full:
            return done
        n = left[done]
        states, probs = belief_at(beliefs, n)
        vector = best_vector(alphas, beliefs.x[n], states, probs, ws)
        if value_at(alphas, vector, states, probs) <= before[n] + ws.min_gain:
            back_up(m, alphas, beliefs.x[n], states, probs, ws)
    return len(left)
