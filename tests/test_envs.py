import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from cardsbot import InputError, make_agent, simulate

IDS = ["cardsbot:CardsRegions-v0", "cardsbot:CardsSquares-v0"]


def finish(env, agent, observation):
    """Play an episode out, and return its steps."""
    agent.reset(env.unwrapped.game, env.unwrapped.seat, np.random.default_rng(0))
    steps = [env.step(agent.act(observation))]
    while not any(steps[-1][2:4]):
        steps.append(env.step(agent.act(steps[-1][0])))
    return steps


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("seat", [0, 1])
def test_gymnasiums_checker_passes(name, seat):
    check_env(gymnasium.make(name, seat=seat).unwrapped)


@pytest.mark.parametrize("seat", [0, 1])
def test_episodes_are_the_games_of_simulate(seat):
    pair = ("listener", "dialog") if seat == 0 else ("dialog", "listener")
    env = gymnasium.make(IDS[0], seat=seat)
    for game in simulate([pair], games=30, seed=4).itertuples():
        observation, _ = env.reset(seed=None if game.game else 4)
        assert observation["place"] == (game.start_0, game.start_1)[seat]
        steps = finish(env, make_agent("listener"), observation)
        assert [step[1] for step in steps] == [-1] * (game.moves - 1) + [100]
        assert sum(step[0]["heard"] > 0 for step in steps) == game.messages


@pytest.mark.parametrize("name", IDS)
def test_the_limit_allows_exactly_its_steps_and_all_observations_are_in_the_space(name):
    env = gymnasium.make(name, partner="random", max_moves=7)
    env.reset(seed=0, options={"starts": (0, 1), "card": 15})
    steps = [env.step(0) for _ in range(7)]
    assert [step[2:4] for step in steps] == [(False, False)] * 6 + [(False, True)]
    assert all(step[0] in env.observation_space for step in steps)
    assert all(list(step[4]) == ["action_mask"] for step in steps)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_a_win_on_the_last_step_terminates():
    env = gymnasium.make(IDS[0], partner="listener", max_moves=1)
    env.reset(options={"starts": (3, 3), "card": 3})
    assert env.step(0)[1:4] == (100, True, False)


@pytest.mark.parametrize(("limit", "steps"), [(3, 3), (99, 50)])
def test_gymnasiums_own_time_limit(limit, steps):
    env = gymnasium.make(IDS[0], max_episode_steps=limit)
    env.reset(options={"starts": (0, 0), "card": 9})
    assert [env.step(0)[1:4] for _ in range(steps)][-2:] == [(-1, False, False), (-1, False, True)]


def test_writing_to_what_a_step_returns_changes_nothing():
    env = gymnasium.make(IDS[0])
    observation, info = env.reset(options={"starts": (3, 0), "card": 9})
    observation["place"], info["action_mask"][:] = 9, 0
    observation, *_, info = env.step(0)
    assert (observation["place"], info["action_mask"].sum()) == (3, 12)


@pytest.mark.parametrize("partner", ["dialog", "random"])
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_alike_and_apart(partner, duplicate):
    env = gymnasium.make(IDS[0], partner=partner, regions=6, max_moves=30)
    env.reset(seed=1, options={"starts": (0, 1), "card": 5})
    env.step(0)
    twin = duplicate(env)
    first, second = (
        [each.step(0)[0] for _ in range(25)] + [each.reset()[0]] for each in (env, twin)
    )
    assert first == second
    assert any(seen["heard"] for seen in first)


def test_spawned_workers_find_the_environment_and_agree_with_a_plain_loop():
    def run(mode, **options):
        envs = gymnasium.make_vec(IDS[1], 2, mode, options, partner="random", max_moves=5)
        seen = [envs.reset(seed=3)[0], *(envs.step([2, 4])[0] for _ in range(12))]
        envs.close()
        return [{key: value.tolist() for key, value in each.items()} for each in seen]

    assert run("async", context="spawn") == run("sync")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"card": 16}, "the card's place must be a whole number from 0 to 15"),
        ({"starts": 3}, "starts must be two places"),
        ({"start": (1, 2)}, "unknown reset option 'start'; choose from starts, card"),
    ],
)
def test_a_bad_deal(options, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make(IDS[0], partner="random").reset(options=options)


def test_an_illegal_action_does_not_move_the_partner():
    env, clean = (gymnasium.make(IDS[0]).unwrapped for _ in range(2))
    for each in (env, clean):
        each.reset(options={"starts": (0, 6), "card": 9})
    with pytest.raises(InputError, match="from 0 to 26, not 27"):
        env.step(27)
    assert [env.step(0)[0] for _ in range(40)] == [clean.step(0)[0] for _ in range(40)]
