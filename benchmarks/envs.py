"""Steps a second through each environment, beside Minigrid's, on one core.

    uv run --with minigrid python benchmarks/envs.py [PART ...]

A PART is `interfaces` or `talk`, which needs no Minigrid; by default both.
Each figure is the best of three runs in processor time, after one to warm up, resets included.
"""

import importlib.util
import os
import sys
from time import process_time

import gymnasium
import numpy as np
from agents import maze
from common import Targets, note

import cardsbot
from cardsbot.game import parse_board

IDS = {"regions": "CardsRegions-v0", "squares": "CardsSquares-v0"}
ENVS, SEED = 1024, 2027
targets = Targets()


def rate(run, steps):
    """`run(seed)` makes so many steps. Each run has its own deals."""
    run(SEED)
    times = []
    for seed in range(1, 4):
        began = process_time()
        run(SEED + 10_000 * seed)
        times.append(process_time() - began)
    return steps / min(times)


def single(env, actions, steps=20_000):
    def run(seed):
        env.reset(seed=seed)
        for action in np.random.default_rng(seed).integers(actions, size=steps):
            if any(env.step(action)[2:4]):
                env.reset()

    return rate(run, steps)


def competent(env, steps=20_000):
    """DialogBot in the learner's seat, its own thinking included."""
    agent, game = cardsbot.make_agent("dialog"), env.unwrapped.game

    def run(seed):
        observation, _ = env.reset(seed=seed)
        agent.reset(game, 0)
        for _ in range(steps):
            observation, _, won, late, _ = env.step(agent.act(observation))
            if won or late:
                observation, _ = env.reset()
                agent.reset(game, 0)

    return rate(run, steps)


def vector(envs, actions, steps=1500, before=lambda: None):
    def run(seed):
        before()
        envs.reset(seed=seed)
        for each in np.random.default_rng(seed).integers(
            actions, size=(steps, *envs.action_space.shape)
        ):
            envs.step(each)

    return rate(run, steps * envs.num_envs)


def vector_competent(task, steps=400):
    """The moves of DialogBot in the learner's seat, worked out beforehand and not timed."""
    envs = gymnasium.make_vec(IDS[task], ENVS)
    agents = [cardsbot.make_agent("dialog") for _ in range(ENVS)]
    seen, _ = envs.reset(seed=SEED)
    spent = 0.0
    for _ in range(steps):
        actions = []
        for slot, agent in enumerate(agents):
            own = {name: values.item(slot) for name, values in seen.items()}
            if own["turn"] == 0:
                agent.reset(envs.game, 0)
            actions.append(agent.act(own))
        began = process_time()
        seen, *_ = envs.step(actions)
        spent += process_time() - began
    return steps * ENVS / spent


def pettingzoo(task, steps=20_000, **options):
    env = cardsbot.envs.parallel_env(task, **options)

    def run(seed):
        env.reset(seed=seed)
        for first, second in np.random.default_rng(seed).integers(
            env.game.n_actions, size=(steps, 2)
        ):
            env.step({"player_0": first, "player_1": second})
            if not env.agents:
                env.reset()

    return rate(run, steps)


def stable_baselines(task, slots=64, steps=300):
    """With flat observations and beliefs, and the masks fetched as MaskablePPO fetches them."""
    from cardsbot.envs.sb3 import SB3VecEnv

    envs = SB3VecEnv(slots, task, belief=True, flat=True)

    def run(seed):
        envs.seed(seed)
        envs.reset()
        for each in np.random.default_rng(seed).integers(envs.action_space.n, size=(steps, slots)):
            envs.step(each)
            np.stack(envs.env_method("action_masks"))

    return rate(run, steps * slots)


def talker(task, slots, steps, **options):
    """Uniformly random actions beside DialogBot, which begins each run with an empty memo."""
    envs = gymnasium.make_vec(IDS[task], slots, **options)
    state = cardsbot.make_agent("dialog").brain(envs.game, 1)
    memo = state.decisions if task == "regions" else np.zeros(0)
    return vector(envs, envs.game.n_actions, steps, before=lambda: memo.fill(0))


class Idle:
    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return 0


def python_agent(task, partner, games):
    cardsbot.simulate([(Idle, partner)], task, 10)
    began = process_time()
    turns = cardsbot.simulate([(Idle, partner)], task, games, SEED).moves.sum()
    return turns / (process_time() - began)


def talk():
    """A learner that talks, by taking uniformly random actions."""
    for task, name in IDS.items():
        for slots, steps in ((ENVS, 1500), (ENVS, 50), (64, 300)):
            figure = talker(task, slots, steps)
            targets.at_least(f"{task}: make_vec, {slots} talkers, {steps} steps", figure, 200_000)
        figure = talker(task, 256, 300, board="2d")
        targets.at_least(f"{task}: make_vec, 256 talkers, 300 steps, board 2d", figure, 200_000)
        note(f"{task}: make_vec, 64 talkers, open talk", talker(task, 64, 100, talk="open"))
        env = gymnasium.make(name, belief=True, flat=True)
        note(f"{task}: make, a talker, flat with beliefs", single(env, env.action_space.n, 5000))
        figure = pettingzoo(task, 5000, belief=True, flat=True)
        note(f"{task}: parallel_env, two talkers, flat with beliefs", figure)
        if importlib.util.find_spec("stable_baselines3"):
            note(f"{task}: SB3VecEnv, 64 talkers, flat with beliefs", stable_baselines(task))
    for size in (100, 1000, 2500):
        board = parse_board(maze(size, np.random.default_rng(size)))
        figure = talker("squares", 256, 300, board=board)
        targets.at_least(f"maze of {size}: make_vec, 256 talkers, 300 steps", figure, 200_000)


def interfaces():
    peer = single(gymnasium.make("minigrid:MiniGrid-Empty-8x8-v0"), 7, 5000)
    note("MiniGrid-Empty-8x8-v0", peer)
    for task, name in IDS.items():
        game = cardsbot.make_game(task)
        moves, anything = 1 + game.n_moves, game.n_actions
        for partner, kind, actions, times in (
            ("dialog", "moves", moves, 4),
            ("listener", "actions", anything, 1),
            ("dialog", "actions", anything, 0.5),
        ):
            figure = single(gymnasium.make(name, partner=partner), actions)
            targets.at_least(f"{task}: make, {partner}, random {kind}", figure, times * peer)
        note(f"{task}: make, dialog, a competent learner", competent(gymnasium.make(name)))
        envs, least = gymnasium.make_vec(name, ENVS), 2e6 if task == "regions" else 1e6
        targets.at_least(f"{task}: make_vec, random moves", vector(envs, moves), least)
        note(f"{task}: make_vec, a competent learner", vector_competent(task))
        envs = gymnasium.make_vec(name, ENVS, belief=True)
        note(f"{task}: make_vec with beliefs, random moves", vector(envs, moves))
        envs = cardsbot.envs.parallel_vector_env(ENVS, task)
        note(f"{task}: parallel_vector_env, random actions", vector(envs, anything))
        note(f"{task}: parallel_env, random actions", pettingzoo(task))
        for partner in (Idle, "dialog"):
            figure = python_agent(task, partner, 200_000 // game.max_moves)
            name = getattr(partner, "__name__", partner)
            targets.at_least(f"{task}: simulate, Idle and {name}, turns", figure, 100_000)


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for part in sys.argv[1:] or ["interfaces", "talk"]:
        {"interfaces": interfaces, "talk": talk}[part]()
    targets.finish()
