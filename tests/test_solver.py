import _thread
import dataclasses
from pathlib import Path
from time import sleep

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from cardsbot import InputError
from cardsbot.solvers import Guide, Model, evaluate, read_pomdp, solve, update_belief, upper_bound
from cardsbot.solvers.controller import graph_values

EXAMPLES = Path(__file__).parents[1] / "solvers"
METHODS = ["tandem", "trials", "perseus", "qmdp"]


def tiger(discount=0.95, **changes):
    """The Tiger problem of Kaelbling, Littman and Cassandra (1998)."""
    even = np.full((2, 2), 0.5)
    parts = {
        "transitions": [np.eye(2), even, even],
        "observations": [[[0.85, 0.15], [0.15, 0.85]], even, even],
        "rewards": [[-1, -1], [-100, 10], [10, -100]],
        "state_names": ["left", "right"],
        "action_names": ["listen", "open-left", "open-right"],
        "observation_names": ["growl-left", "growl-right"],
    }
    return Model(discount=discount, **{**parts, **changes})


def weather(scale=1, offset=0, discount=0.9, trap=None):
    """Worth 6.4857417 as it is, by value iteration on a grid of beliefs."""
    even = np.full((2, 2), 0.5)
    rewards = np.array([[-0.5, -0.5], [6, -20], [-3, 2]]) * scale + offset
    if trap is not None:
        rewards = np.vstack([rewards, [trap, trap]])
    others = [even] * (len(rewards) - 1)
    return Model([np.eye(2), *others], [[[0.9, 0.1], [0.2, 0.8]], *others], rewards, discount)


def tiger_value(discount):
    """Dynamic programming on the difference between the growls heard on the two sides."""
    left = 1 / (1 + (0.15 / 0.85) ** np.arange(-20, 21))
    growl, values = 0.85 * left + 0.15 * (1 - left), np.zeros(41)
    for _ in range(int(30 / (1 - discount))):
        padded = np.pad(values, 1, "edge")
        listen = -1 + discount * (growl * padded[2:] + (1 - growl) * padded[:-2])
        values = np.maximum(listen, 10 - 110 * np.minimum(left, 1 - left) + discount * values[20])
    return values[20]


def random_model(seed, discount):
    """Sparse enough that observed states, repeated actions and impossible observations turn up."""
    rng = np.random.default_rng(seed)
    states, actions, signs = rng.integers(1, [8, 4, 4])

    def rows(*shape):
        weights = rng.random(shape)
        weights *= weights >= weights.max(axis=-1, keepdims=True) * rng.choice([0.3, 0.9, 1])
        return weights / weights.sum(axis=-1, keepdims=True)

    kinds = rng.integers(actions, size=actions + 1)
    tables = rows(actions, states, states), rows(actions, states, signs)
    rewards = rng.integers(-5, 6, (actions, states))
    return Model(*(table[kinds] for table in (*tables, rewards)), discount, rows(states))


def children(model, beliefs):
    """`[..., a, z, s]` is the weight of s after a and z."""
    moves = np.array([matrix.toarray() for matrix in model.transitions])
    signs = np.array([matrix.toarray() for matrix in model.observations])
    return np.einsum("...s,ast,atz->...azt", beliefs, moves, signs)


def tree_value(model, beliefs, depth):
    now = beliefs @ model.rewards.T
    if depth > 1:
        now += model.discount * tree_value(model, children(model, beliefs), depth - 1).sum(-1)
    return now.max(-1)


@pytest.mark.parametrize("discount", [0.75, 0.95, 0.999])
def test_tiger_is_solved_exactly(discount):
    solution, exact = solve(tiger(discount), precision=1e-5), tiger_value(discount)
    assert (solution.converged, solution.stopped) == (True, "precision")
    assert exact - 1.1e-5 <= solution.lower <= exact + 1e-8
    assert exact - 1e-8 <= solution.upper <= exact + 1.1e-5


@pytest.mark.parametrize("method", ["tandem", "trials", "perseus"])
def test_each_method_listens_until_one_side_is_two_growls_ahead(method):
    model = tiger()
    solution, belief, actions = solve(model, method, effort=2), model.start, []
    for growl in ["growl-left", "growl-right", "growl-left", "growl-left"]:
        belief = update_belief(model, belief, "listen", growl)
        actions.append(model.action_names[solution.policy.action(belief)])
    assert actions == ["listen", "listen", "listen", "open-right"]
    assert solution.lower == pytest.approx(tiger_value(0.95), abs=0.01)


@pytest.mark.parametrize(
    ("scale", "offset", "trap"),
    [
        (1, 0, None),
        (1e-6, 0, None),
        (1e-15, 0, None),
        (1e14, 0, None),
        (1e-6, 1, None),
        (1e-6, 0, -5),
    ],
)
def test_the_default_precision_follows_the_rewards(scale, offset, trap):
    solution = solve(weather(scale, offset, trap=trap), effort=1)
    assert solution.converged
    for bound in (solution.lower, solution.upper):
        assert (bound - 10 * offset) / scale == pytest.approx(6.4857417, abs=4e-3)


@pytest.mark.parametrize(
    ("name", "method", "lower", "upper"),
    [
        ("waiter", "trials", 35.88121811550961, 188.99999999999983),
        ("waiter", "perseus", 35.718180033749995, 188.99999999999983),
        ("keys", "perseus", -4.27479230893988, -2.505144747640486),
    ],
)
def test_a_fixed_effort_gives_the_recorded_bounds(name, method, lower, upper):
    model = read_pomdp(EXAMPLES / f"{name}.pomdp")
    solution = solve(model, method, precision=0, effort=0.03, seed=1, compact=False)
    assert (solution.lower, solution.upper) == pytest.approx((lower, upper), rel=1e-12)


def test_qmdp_has_the_textbook_vectors():
    solution = solve(tiger(), "qmdp")
    [group] = solution.policy.groups
    np.testing.assert_allclose(group.vectors, [[189, 189], [90, 200], [200, 90]], atol=1e-4)
    assert (solution.lower, solution.upper) == pytest.approx((-2000, 189))
    assert (solution.converged, solution.stopped) == (False, "settled")


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.1, 0.2]), st.sampled_from(METHODS))
def test_bounds_hold_the_value_of_a_full_search(seed, discount, method):
    model = random_model(seed, discount)
    solution = solve(model, method, precision=1e-6, effort=0.02, seed=seed)
    exact, cut_off = tree_value(model, model.start, 6), 5 * discount**6 / (1 - discount) + 1e-9
    assert solution.lower - cut_off <= exact <= solution.upper + cut_off
    if method == "tandem":
        assert solution.converged


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([0.9, 0.99]), st.sampled_from(METHODS[:3]))
def test_no_vector_claims_more_than_its_action_and_the_policy_give(seed, discount, method):
    """If that holds at every belief on the way, the policy earns its lower bound."""
    model, rng = random_model(seed, discount), np.random.default_rng(seed)
    solution = solve(model, method, effort=0.005, seed=seed)
    policy, belief = solution.policy, model.start
    assert policy.value(belief) >= solution.lower - 1e-9
    assert solution.lower <= solve(model, effort=0.01, seed=seed + 1).upper + 1e-9
    for _ in range(10):
        action = policy.action(belief)
        assert policy.action_values(model, belief)[action] >= policy.value(belief) - 1e-9
        after = rng.choice(
            [weights for weights in children(model, belief)[action] if weights.any()]
        )
        belief = after / after.sum()


@pytest.mark.parametrize("method", METHODS[:3])
def test_horizons_give_the_known_values(method):
    exact = [-0.5, 0.85, 1.705, 2.1475, 3.19115, 3.846815]
    found = [solve(weather(discount=1), method, horizon=n, effort=0.03) for n in range(1, 7)]
    assert [solution.lower for solution in found] == pytest.approx(exact, abs=1e-3)
    with pytest.raises(InputError, match="--horizon"):
        solve(weather(discount=1), method)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 0.9, 1]), st.integers(1, 4))
def test_a_horizon_agrees_with_a_full_search(seed, discount, horizon):
    model = random_model(seed, discount)
    final = np.random.default_rng(seed).integers(-9, 10, model.n_states)

    def q_values(beliefs, steps):
        after = children(model, beliefs)
        future = q_values(after, steps - 1).max(-1) if steps > 1 else after @ final
        return beliefs @ model.rewards.T + discount * future.sum(-1)

    def earned(weights, step):
        if step == horizon or not weights.any():
            return weights @ final
        action = policy.action(weights / weights.sum(), step)
        future = sum(earned(after, step + 1) for after in children(model, weights)[action])
        return weights @ model.rewards[action] + discount * future

    solution = solve(model, horizon=horizon, terminal_values=final, precision=1e-7, effort=1)
    policy, exact = solution.policy, q_values(model.start, horizon).max()
    figures = solution.lower, solution.upper, earned(model.start, 0), policy.value(model.start)
    assert figures == pytest.approx((exact,) * 4, abs=1e-6)
    assert policy.action_values(model, model.start, 0).max() == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize(("model", "horizon"), [(tiger(1), 1000), (weather(discount=1), 300)])
def test_a_long_horizon_is_solved_exactly(model, horizon):
    """The oracle is dynamic programming on how often each signal was heard since the last reset."""
    heard = model.observations[0].toarray()
    counts = np.indices((40, 40))
    weights = np.stack([heard[s, 0] ** counts[0] * heard[s, 1] ** counts[1] for s in (0, 1)], -1)
    beliefs, values = weights / weights.sum(-1, keepdims=True), np.zeros((40, 40))
    signals, rewards = beliefs @ heard, beliefs @ model.rewards.T
    for _ in range(horizon):
        after = np.pad(values, (0, 1), "edge")
        waits = (
            rewards[..., 0] + signals[..., 0] * after[1:, :-1] + signals[..., 1] * after[:-1, 1:]
        )
        values = np.maximum(waits, rewards[..., 1:].max(-1) + values[0, 0])
    solution = solve(model, horizon=horizon, effort=1)
    assert solution.converged
    assert solution.lower - 1e-6 <= values[0, 0] <= solution.upper + 1e-6


def test_with_no_time_to_search_a_horizon_has_the_best_blind_policy():
    solution = solve(tiger(1), horizon=2000, time=1e-9)
    assert (solution.lower, solution.effort) == (pytest.approx(-2000), 0)


def test_a_policy_with_a_horizon_goes_by_the_step():
    model = weather(discount=1)
    policy = solve(model, horizon=4).policy
    assert policy.value([0.5, 0.5], step=3) == pytest.approx(-0.5)
    estimate = evaluate(model, policy, 4000)
    assert estimate.low < 2.1475 < estimate.high
    with pytest.raises(InputError, match="with a horizon, the step must be"):
        policy.action(model.start)


def test_bounds_close_at_the_highest_discount():
    solution = solve(weather(discount=0.99999), effort=3)
    assert (solution.lower, solution.upper) == pytest.approx((76766.184,) * 2, abs=2e-3)


def maze(size=24):
    """A ring with noisy moves and a noisy sensor, on which policies grow large."""
    rng, turn = np.random.default_rng(1), np.roll(np.eye(size), 1, axis=1)
    moves = [0.8 * step + 0.2 * np.eye(size) for step in (turn, turn.T)]
    moves.append(np.full((size, size), 1 / size))
    signals = 0.1 + 0.6 * np.eye(4)[rng.integers(4, size=size)]
    rewards = [[0] * size, [0] * size, np.where(np.arange(size) == 0, 1, -1)]
    return Model(moves, [signals] * 3, rewards, 0.95)


@pytest.mark.parametrize(("room", "share"), [(10**7, 0.99), (20_000, 0.95)])
def test_a_compressed_policy_earns_what_is_reported(monkeypatch, room, share):
    model = maze()
    whole = solve(model, effort=0.3, compact=False)
    monkeypatch.setattr("cardsbot.solvers.compression.COMPACT", 200)
    monkeypatch.setattr("cardsbot.solvers.solver._MOST_NUMBERS", room)
    small = solve(model, effort=0.3)
    policy = small.policy
    assert small.vectors < whole.vectors / 2
    assert small.lower > share * whole.lower
    assert policy.value(model.start) == pytest.approx(small.lower)
    [group], exact = policy.groups, graph_values(model, policy.actions, policy.edges)
    assert (group.vectors <= exact + 1e-8).all()
    assert (exact @ model.start).max() == pytest.approx(small.lower, abs=1e-3)


def test_a_hurried_evaluation_is_still_a_lower_bound(monkeypatch):
    """The maze ends, with a chance of a fifth, on each guess, so it has a terminal state."""
    ring = maze()
    moves = [sparse.block_diag([matrix, [[1.0]]]).toarray() for matrix in ring.transitions]
    moves[2] = 0.8 * moves[2] + 0.2 * (np.arange(25) == 24)
    signals = [np.vstack([matrix.toarray(), [1, 0, 0, 0]]) for matrix in ring.observations]
    model = Model(moves, signals, np.pad(ring.rewards, ((0, 0), (0, 1))), 0.95)
    for name, value in {"COMPACT": 50, "_LEAST_SWEEPS": 0, "_MOST_SWEEPS": 0}.items():
        monkeypatch.setattr(f"cardsbot.solvers.compression.{name}", value)
    monkeypatch.setattr("cardsbot.solvers.solver._MOST_NUMBERS", 20_000)
    solution = solve(model, effort=0.1)
    policy = solution.policy
    [group], exact = policy.groups, graph_values(model, policy.actions, policy.edges)
    assert (group.vectors <= exact + 1e-8).all()
    assert (exact @ model.start).max() == pytest.approx(solution.lower, rel=0.05)


def test_compression_ends_when_each_step_needs_a_node_of_its_own(monkeypatch):
    monkeypatch.setattr("cardsbot.solvers.compression.COMPACT", 4)
    solution = solve(tiger(1), horizon=40, effort=1e-3, precision=0)
    assert solution.policy.value([0.5, 0.5]) == pytest.approx(solution.lower)
    assert solution.vectors >= 40


def test_action_values_look_one_step_ahead():
    model, exact = tiger(), tiger_value(0.95)
    values = solve(model, precision=1e-6).policy.action_values(model, [0.5, 0.5])
    assert values == pytest.approx([exact, -45 + 0.95 * exact, -45 + 0.95 * exact], abs=1e-5)


def test_simulation_agrees_with_the_exact_value():
    model = tiger()
    estimate = evaluate(model, solve(model).policy, 4000, seed=1)
    assert estimate.low < tiger_value(0.95) < estimate.high < estimate.low + 0.5


def test_costs_are_reported_as_costs():
    model = tiger(rewards=[[1, 1], [100, -10], [-10, 100]], costs=True)
    solution = solve(model)
    assert solution.lower <= -tiger_value(0.95) <= solution.upper <= solution.lower + 1e-3
    assert evaluate(model, solution.policy).mean == pytest.approx(solution.upper, abs=0.5)


@pytest.mark.parametrize("method", ["tandem", "qmdp"])
def test_a_huge_penalty_hides_nothing(method):
    still = [np.eye(2)] * 2
    model = Model(still, np.ones((2, 2, 1)), [[0, -1e18], [1, -1e18]], 0.95, [1, 0])
    assert solve(model, method, effort=0.1).upper >= 20 - 1e-9


def test_an_observed_state_is_solved_from_the_start():
    rng, states = np.random.default_rng(0), 2000
    moves = [sparse.eye_array(states, format="csr")[rng.permutation(states)] for _ in range(3)]
    start = np.arange(states) == 0
    model = Model(moves, [sparse.eye_array(states)] * 3, rng.random((3, states)), 0.9, start)
    assert solve(model, effort=1e-6).converged


def test_an_observed_variable_is_found():
    model = read_pomdp(EXAMPLES / "keys.pomdp")
    groups = solve(model, effort=0.05).policy.groups
    assert sorted(group.states.tolist() for group in groups) == [
        [0, 1, 2],
        [3, 4, 5],
        [6, 7, 8],
        [9],
    ]


def test_a_reward_hundreds_of_steps_away_is_reached():
    length = 600
    onward = sparse.csr_array((np.ones(length), (range(length), [*range(1, length), length - 1])))
    back = sparse.csr_array((np.ones(length), (range(length), [0] * length)), (length, length))
    odd = np.arange(length)[:, None] % 2
    moves = [onward * odd + back * (1 - odd), onward * (1 - odd) + back * odd]
    rewards = np.tile(np.arange(length) == length - 1, (2, 1))
    model = Model(moves, np.ones((2, length, 1)), rewards, 0.999, np.arange(length) == 0)
    assert solve(model, effort=2).lower == pytest.approx(0.999**599 * 1000, abs=1e-3)


def test_trials_do_not_settle_before_they_have_found_a_distant_reward(shared):
    model = read_pomdp(shared / "pomdp" / "fourth.pomdp.gz")
    assert solve(model, "trials", effort=0.5, compact=False).stopped == "effort"
    assert solve(tiger(), "trials", effort=2).stopped == "settled"


def test_the_toy_model_calls_the_upper_bounds_kernels_that_tiger_calls(monkeypatch):
    """A second process compiles them by that model, while the first compiles the others."""
    called = []

    def recording(name, kernel):
        return lambda *arguments: called.append(name) or kernel(*arguments)

    solve(tiger(), threads=1)  # Kernels are compiled before any is replaced.
    upper_bound.bound_toy_model()
    for name, value in vars(upper_bound).items():
        if getattr(value, "targetoptions", {}).get("nogil"):
            monkeypatch.setattr(upper_bound, name, recording(name, value))
    solve(tiger(), threads=1)
    by_tiger = set(called)
    called.clear()
    upper_bound.bound_toy_model()
    assert by_tiger and by_tiger <= set(called)


def test_a_seed_gives_one_result_on_one_thread_or_two_and_in_another_process(spawn):
    path = EXAMPLES / "pump.pomdp"
    one, two = (solve(read_pomdp(path), precision=0, effort=0.1, threads=n) for n in (1, 2))
    assert one.stopped == "effort"
    assert dataclasses.replace(one, seconds=two.seconds, policy=two.policy) == two
    np.testing.assert_array_equal(one.policy.groups[0].vectors, two.policy.groups[0].vectors)
    command = ["-m", "cardsbot", "solve", path, "--precision=0", "--effort=0.1", "--json"]
    output, _ = spawn(*command).communicate()
    assert f'"lower": {one.lower!r}' in output
    assert f'"upper": {one.upper!r}' in output


@pytest.mark.parametrize("stopped", ["time", "interrupt"])
def test_stopping_early_keeps_the_best_policy(stopped):
    model, reports = read_pomdp(EXAMPLES / "pump.pomdp"), []

    def report(now):
        reports.append(now)
        if stopped == "interrupt" and now.effort:
            _thread.interrupt_main()

    time = 0.5 if stopped == "time" else None
    solution = solve(model, time=time, precision=0, progress=report, compact=False)
    assert (solution.stopped, solution.converged) == (stopped, False)
    assert all(now.lower <= solution.lower <= solution.upper <= now.upper for now in reports)
    assert solution.policy.value(model.start) >= -solution.upper - 1e-9


def test_an_interrupt_before_any_search_compiles_nothing_more(monkeypatch):
    uncompiled = numba.njit(lambda: 0)

    def first_round(self, work):
        while not self._stop[0]:
            sleep(0.01)
        uncompiled()
        self.ended = "settled"

    def report(now):
        raise KeyboardInterrupt

    monkeypatch.setattr("cardsbot.solvers.solver.Qmdp.round", first_round)
    with pytest.raises(KeyboardInterrupt):
        solve(tiger(), "qmdp", progress=report)
    assert not uncompiled.signatures


def test_impossible_observations_are_named():
    model = tiger(observations=[np.eye(2)] * 3)
    with pytest.raises(InputError, match="growl-right cannot follow action listen"):
        update_belief(model, [1, 0], 0, 1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"transitions": [[[1, 0], [0.5, 0.4]]] * 3}, "action listen, state right sum to 0.9"),
        ({"observations": [[[1, 0], [-1, 2]]] * 3}, "action listen, state right include -1"),
        ({"observations": [np.eye(2)]}, "1 matrices; it needs one an action, 3"),
        ({"transitions": np.eye(2)}, "list of matrices"),
        ({"rewards": np.zeros((2, 3))}, r"actions x states, \(3, 2\)"),
        ({"rewards": [[0, 0], [0, np.nan], [0, 0]]}, "action open-left, state right is nan"),
        ({"start": [0.5, 0.2]}, "start sums to 0.7"),
        ({"discount": 1.1}, "discount must be from 0 to 1"),
        ({"n_observed": 2}, "does not reveal the observed state"),
        ({"state_names": ["a", "a"]}, "two states are named a"),
    ],
)
def test_a_bad_model_is_refused_by_name(changes, cause):
    with pytest.raises(InputError, match=cause):
        tiger(**changes)


def test_a_bad_guide_or_evidence_is_refused():
    with pytest.raises(InputError, match="evidence needs"):
        solve(tiger(), evidence=[[0.5, 0.5, 0.5]])
    with pytest.raises(InputError, match="a guide needs"):
        solve(tiger(), guide=Guide(solve(tiger()).policy, [0, 2]))


def test_bounds_agree_with_sarsops_and_policies_earn_them(shared):
    references = pd.read_csv(shared / "pomdp" / "sarsop_reference.csv").groupby("file").last()
    for name, sarsop in references.iterrows():
        if not (shared / "pomdp" / name).exists():
            continue
        model = read_pomdp(shared / "pomdp" / name)
        solution = solve(model, effort=2 if sarsop.converged else 0.05)
        rounding = 1e-5 * max(1, abs(sarsop.upper))
        assert solution.lower - rounding <= sarsop.upper, name
        assert solution.upper + rounding >= sarsop.lower, name
        assert solution.converged or not sarsop.converged, name
        if model.discount < 0.99:
            mean, _, high = evaluate(model, solution.policy, 200)
            assert mean + 2 * (high - mean) >= solution.lower, name
