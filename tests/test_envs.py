import copy
import inspect
import pickle
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import FlattenObservation, RecordEpisodeStatistics

from cardsbot import InputError, make_agent, simulate
from cardsbot.envs import CardsEnv, CardsVectorEnv, parallel_env, parallel_vector_env
from cardsbot.envs import env as aec_env
from cardsbot.game import parse_board

TASKS = ["regions", "squares", "six"]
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
    first, second = ([each.step(0)[0] for _ in range(25)] for each in (env, twin))
    assert first == second
    assert any(seen["heard"] for seen in first)


@pytest.mark.parametrize("context", ["spawn", "forkserver"])
def test_workers_find_the_environment_and_agree_with_a_plain_loop(context):
    def run(mode, **options):
        envs = gymnasium.make_vec(IDS[1], 2, mode, options, partner="random", max_moves=5)
        seen = [envs.reset(seed=3)[0], *(envs.step([2, 4])[0] for _ in range(12))]
        envs.close()
        return [{key: value.tolist() for key, value in each.items()} for each in seen]

    assert run("async", context=context) == run("sync")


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


def test_a_muted_channel_and_a_cost_for_messages():
    env = parallel_env(mute=True, message_cost=0.25)
    env.reset(options={"starts": (0, 1), "card": 9})
    say = env.game.say_card("top")
    seen, rewards, *_ = env.step({"player_0": say, "player_1": say})
    assert [seen[name]["heard"] for name in seen] == [0, 0]
    assert list(rewards.values()) == [-1.5, -1.5]


def test_a_noisy_channel_replaces_its_share_of_messages_evenly_and_never_silence():
    envs = parallel_vector_env(20_000, noise=0.3)
    envs.reset(seed=0)
    seen, *_ = envs.step(np.tile([envs.game.say_card(0), 0], (20_000, 1)))
    assert not seen["heard"][:, 0].any()
    shares = np.bincount(seen["heard"][:, 1]) / 20_000
    assert shares == pytest.approx([0, 0.73] + [0.03] * 9, abs=0.008)


@pytest.mark.parametrize("task", TASKS)
def test_pettingzoos_checkers_pass(task):
    with warnings.catch_warnings(action="ignore"):  # It imports one of its own deprecated games.
        import pettingzoo.test
    options = {"task": task, "max_moves": 20, "belief": task != "six"}
    pettingzoo.test.parallel_api_test(parallel_env(**options), 100)
    pettingzoo.test.parallel_seed_test(lambda: parallel_env(**options), 50)
    pettingzoo.test.api_test(aec_env(**options), 100)
    pettingzoo.test.seed_test(lambda: aec_env(**options), 50)
    pettingzoo.test.state_test(aec_env(**options), parallel_env(**options))


def test_the_six_card_environment_passes_gymnasiums_checker():
    check_env(gymnasium.make("CardsSix-v0", partner="random").unwrapped)


class Echo:
    """Remembers, and draws random numbers, so that any mixing of games or streams shows."""

    def reset(self, game, seat, rng):
        self.game, self.rng, self.total = game, rng, seat

    def act(self, observation):
        self.total += observation["heard"] + observation["place"]
        return (self.total + self.rng.integers(3)) % self.game.n_actions


def same(first, second):
    assert data_equivalence(first, second, exact=True), (first, second)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    ("task", "options"),
    [
        ("Regions", {"partner": ["dialog", "random", Echo()], "seat": 1, "belief": True}),
        ("Squares", {"partner": "dialog", "noise": 0.3, "message_cost": 0.5, "belief": True}),
        ("Six", {"partner": "random", "max_episode_steps": 9}),
    ],
)
def test_the_native_vector_environment_gives_the_episodes_of_a_plain_loop(mode, task, options):
    name, options = f"Cards{task}-v0", {"max_moves": 14, **options}
    native = gymnasium.make_vec(name, 5, autoreset_mode=mode, **options)
    plain = gymnasium.make_vec(name, 5, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(native, CardsVectorEnv)
    assert native.observation_space == plain.observation_space
    pins = None if task == "Six" else {"starts": (3, 3), "card": 3}
    same(native.reset(seed=7, options=pins), plain.reset(seed=7, options=pins))
    native.action_space.seed(0)
    endings = np.zeros(2)
    for turn in range(70):
        actions = native.action_space.sample() * (turn % 3 > 0)
        ours, theirs = native.step(actions), plain.step(actions)
        for step in (ours, theirs):
            step[4]["final_obs"] = list(step[4].get("final_obs", []))
        same(ours, theirs)
        same(native.state(), np.array(plain.call("state")))
        assert ours[0] in native.observation_space
        assert native.partners == list(plain.get_attr("partner"))
        endings += ours[2].sum(), ours[3].sum()
        if mode is AutoresetMode.DISABLED and (ended := ours[2] | ours[3]).any():
            with pytest.raises(gymnasium.error.ResetNeeded):
                native.step(actions)
            same(*(each.reset(options={"reset_mask": ended}) for each in (native, plain)))
    assert endings[1] and (endings[0] or task == "Six")


@pytest.mark.parametrize("task", TASKS)
def test_all_the_interfaces_give_the_same_episode(task):
    options = {"task": task, "max_moves": 12, "noise": 0.2, "belief": task != "six"}
    both, many = parallel_env(**options), parallel_vector_env(3, **options)
    single = CardsEnv(partner="random", seat=1, **options)
    steps = [single.reset(seed=11)]
    single.action_space.seed(0)
    while not single.record().over:
        steps.append(single.step(single.action_space.sample()))
    pair, batch = both.reset(seed=11), many.reset(seed=9)
    for step, actions in zip(steps, [None, *single.record().actions], strict=True):
        if actions:
            pair = both.step(dict(zip(both.agents, actions, strict=True)))
            batch = many.step([actions] * 3)
            assert step[1:4] == tuple(each[2] for each in batch[1:4])
        same(step, tuple(each["player_1"] for each in pair))
        for seat, name in enumerate(both.possible_agents):
            assert all((batch[0][key][2, seat] == pair[0][name][key]).all() for key in step[0])
            same(batch[-1]["action_mask"][2, seat], pair[-1][name]["action_mask"])
        same(many.state()[2], both.state())
        assert batch[0] in many.observation_space and many.state() in many.state_space
    assert both.agents == []


def test_fields_and_the_state_on_a_board_that_is_not_symmetric():
    env = parallel_env("squares", board=parse_board("#..\n..#"), max_moves=4, render_mode="ansi")
    seen, _ = env.reset(options={"starts": (0, 2), "card": 1})
    assert env.game.coordinates.tolist() == [[0, 1], [0, 2], [1, 0], [1, 1]]
    seen, *_ = env.step({"player_0": env.game.move("right"), "player_1": env.game.say_self(0)})
    assert seen == {
        "player_0": {"place": 1, "card_here": 1, "heard": 10, "turn": 1},
        "player_1": {"place": 2, "card_here": 0, "heard": 0, "turn": 1},
    }
    first = [0, 1, 0, 0, 0, 1, *np.eye(19)[10], 0.25]
    second = [0, 0, 1, 0, 1, 0, *np.eye(19)[0], 0.25]
    assert env.state().tolist() == [*first, *second, 0, 1, 0, 0, 1, 0]
    assert env.render().splitlines() == [
        "# 0",
        "1 #",
        "turn 1",
        "player_0 at 1 on a card: right",
        "player_1 at 2: I am at top",
    ]


def test_a_pool_is_drawn_by_its_weights():
    envs = gymnasium.make_vec(IDS[0], 4000, partner={"random": 3, "listener": 1, Echo: 0})
    envs.reset(seed=0)
    assert set(envs.partners) == {"random", "listener"}
    assert envs.partners.count("random") == pytest.approx(3000, abs=90)


def test_saved_observations_and_infos_share_no_memory():
    envs = gymnasium.make_vec(IDS[0], 3, partner="random", belief=True)
    envs.reset(seed=0)
    steps, copies = [], []
    for turn in range(60):
        steps.append(envs.step([turn % 27] * 3))
        copies.append(copy.deepcopy(steps[-1]))
    same(steps, copies)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_a_vector_environment_goes_on_alike_and_apart(duplicate):
    envs = gymnasium.make_vec(IDS[1], 3, partner=["dialog", Echo], belief=True, noise=0.5)
    envs.reset(seed=0, options={"starts": (0, 1), "card": 200})
    envs.step([5, 6, 7])
    twin = duplicate(envs)
    same(*([each.step([turn % 23] * 3) for turn in range(60)] for each in (envs, twin)))


def test_frames_need_no_display_and_survive_pickling(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    env = gymnasium.make(IDS[1], partner="random", render_mode="rgb_array")
    envs = gymnasium.make_vec(IDS[1], 2, partner="random", render_mode="rgb_array")
    env.reset(seed=1), envs.reset(seed=0)
    before = env.render()
    env.step(5), envs.step([0, 5])
    assert before.std() > 10 and (env.render() != before).any()
    same(pickle.loads(pickle.dumps(env)).render(), env.render())
    same(envs.render()[1], env.render())


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([0, 27], "environment 1: an action must be from 0 to 26, not 27"),
        ([-1, 0], "environment 0: an action must be from 0 to 26, not -1"),
        ([0.5, 1], "must be whole numbers"),
        (3, r"of shape \(2,\)"),
    ],
)
def test_illegal_actions_in_a_vector(actions, cause):
    envs = gymnasium.make_vec(IDS[0], 2, partner="random")
    envs.reset(seed=0)
    with pytest.raises(InputError, match=cause):
        envs.step(actions)
    assert envs.step([0, 0])[0]["turn"].tolist() == [1, 1]


def test_the_six_card_environments_game_does_not_hold_the_invisible_walls():
    assert "b" not in str(parallel_env("six").game.dealers_board())


def test_an_illegal_action_in_turns_is_refused_at_once_and_changes_nothing():
    env = aec_env()
    env.reset(seed=0)
    with pytest.raises(InputError, match="not 27"):
        env.step(27)
    env.step(1), env.step(2)
    assert env.unwrapped.record().actions[0] == (1, 2)


def test_gymnasiums_vector_wrappers_work_as_on_a_plain_loop():
    def run(mode):
        envs = gymnasium.make_vec(IDS[0], 3, mode, partner="random", regions=2, belief=True)
        envs = RecordEpisodeStatistics(FlattenObservation(envs))
        envs.reset(seed=5)
        return [envs.step([turn % 3] * 3)[:4] for turn in range(30)], list(envs.return_queue)

    same(run("vector_entry_point"), plain := run("sync"))
    assert plain[1]


def test_a_pickle_brings_its_partners_file_to_a_process_that_has_not_loaded_it(write):
    file = write("echo.py", inspect.getsource(Echo))
    env = CardsEnv(partner=f"{file}:Echo")
    env.reset(seed=0)
    sent, module = pickle.dumps(env), type(make_agent(f"{file}:Echo")).__module__
    del sys.modules[module]
    same(*([each.step(0) for _ in range(9)] for each in (env, pickle.loads(sent))))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(
    "make",
    [
        lambda: CardsEnv("squares", "random"),
        lambda: parallel_env("squares"),
        lambda: CardsVectorEnv(2, "squares", "random"),
        lambda: CardsVectorEnv(2, "squares", "random", talk="open"),
    ],
)
def test_copies_of_a_seeded_environment_play_different_deals(make, duplicate):
    def deals(env):
        return repr([env.reset()[0] for _ in range(8)])

    env, untouched = make(), make()
    env.reset(seed=5), untouched.reset(seed=5)
    copies = [duplicate(env) for _ in range(4)]
    assert len({deals(each) for each in copies}) == 4
    assert deals(env) == deals(untouched)
    assert repr(copies[0].reset(seed=5)) == repr(env.reset(seed=5))


@pytest.mark.parametrize("task", TASKS)
def test_every_way_of_flattening_gives_one_order(task):
    options = {"task": task, "partner": "random", "belief": task != "six"}
    single, many = CardsEnv(**options), CardsVectorEnv(2, **options)
    space, seen = single.observation_space, single.reset(seed=3)[0]
    expected = gymnasium.spaces.flatten(space, seen)
    rebuilt = gymnasium.spaces.Dict(dict(space.spaces))
    assert list(space) == list(rebuilt) == list(many.observation_space) == sorted(seen)
    for flat in (
        FlattenObservation(many).reset(seed=3)[0][0],
        CardsEnv(flat=True, **options).reset(seed=3)[0],
        CardsVectorEnv(2, flat=True, **options).reset(seed=3)[0][0],
    ):
        assert np.array_equal(flat, expected)


@pytest.mark.parametrize("flat", [False, True])
def test_the_mask_inside_the_observation(flat):
    options = {"partner": "random", "mask": True, "flat": flat, "max_moves": 3}
    env = gymnasium.make(IDS[0], **options)
    seen, info = env.reset(seed=0)
    assert seen in env.observation_space and (seen["action_mask"] == info["action_mask"]).all()
    native = gymnasium.make_vec(IDS[0], 2, autoreset_mode="same_step", **options)
    plain = gymnasium.make_vec(IDS[0], 2, "sync", {"autoreset_mode": "SameStep"}, **options)
    same(native.reset(seed=0), plain.reset(seed=0))
    for _ in range(4):
        ours, theirs = native.step([0, 1]), plain.step([0, 1])
        same(*((each[0], list(each[4].get("final_obs", []))) for each in (ours, theirs)))


def test_keywords_that_gymnasium_passes_on_and_unknown_ones():
    envs = gymnasium.make_vec(IDS[0], 2, partner="random", disable_env_checker=True)
    assert envs.reset(seed=0)[0]["turn"].tolist() == [0, 0]
    with pytest.raises(InputError, match="has no option nosie; it takes board, "):
        gymnasium.make_vec(IDS[0], 2, nosie=0.1)
