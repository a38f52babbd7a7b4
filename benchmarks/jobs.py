"""The Python work that `everything.py` times. Each function imports only what a user would."""

from pathlib import Path

import numpy as np

SEED = 1117


def batch(games):
    import cardsbot

    cardsbot.summarise(cardsbot.simulate(games=games, seed=SEED))


def load(folder):
    import cardsbot

    for table in ("games", "turns"):
        cardsbot.load_results(folder, table)


def _walk(env, steps):
    """Take the first five actions, none of which speaks, at random."""
    env.reset(seed=SEED)
    for action in np.random.default_rng(SEED).integers(5, size=steps):
        if any(env.step(action)[2:4]):
            env.reset()
        yield


def single(name, steps):
    import gymnasium

    for _ in _walk(gymnasium.make(name), steps):
        pass


def frames(name, count):
    import gymnasium

    env = gymnasium.make(name, render_mode="rgb_array")
    for _ in _walk(env, count):
        env.render()


def vector(name, count):
    import gymnasium

    envs, rng = gymnasium.make_vec(name, count), np.random.default_rng(SEED)
    envs.reset(seed=SEED)
    for _ in range(500):
        envs.step(rng.integers(5, size=count))


def parallel(steps):
    import cardsbot

    env = cardsbot.envs.parallel_env("squares")
    env.reset(seed=SEED)
    for actions in np.random.default_rng(SEED).integers(env.game.n_actions, size=(steps, 2)):
        env.step(dict(zip(env.agents, actions, strict=True)))
        if not env.agents:
            env.reset()


def events(folder):
    """A corpus's table of events as one would first write it, with no checks and no boards."""
    import pandas as pd

    names, paths = ["agent", "time", "action", "contents"], sorted(Path(folder).rglob("*.csv"))
    table = pd.concat({path.stem: pd.read_csv(path, names=names) for path in paths}, names=["game"])
    table = table.reset_index("game").reset_index(drop=True)
    moves = table.contents[table.action.isin(["PLAYER_INITIAL_LOCATION", "PLAYER_MOVE"])]
    table[["row", "col"]] = moves.str.split(",", expand=True).astype(int)
    table[["row", "col"]] = table.groupby(["game", "agent"])[["row", "col"]].ffill()
    return table


def english(path):
    from cardsbot.corpus import parse

    for text in Path(path).read_text().splitlines():
        parse(text)


def rsa(cells, bare=False):
    from rsa_games import bare_numpy, lexicon

    if not bare:
        from cardsbot.rsa import RSA
    weights = lexicon((round(cells**0.5),) * 2, graded=False)
    for _ in range(20):
        bare_numpy(weights, 1.0) if bare else RSA(weights).listener(1)
