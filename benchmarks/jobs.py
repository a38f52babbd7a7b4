"""The Python work that `everything.py` times. Each function imports only what a user would."""

import subprocess
import sys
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


def chat(path):
    import cardsbot

    game = cardsbot.make_game("squares", talk="open")
    for text in Path(path).read_text().splitlines():
        game.parse(text)


def text_env(replies):
    import gymnasium

    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from mock_llm import plays_well

    env = gymnasium.make("cardsbot:CardsText-v0")
    _, info = env.reset(seed=SEED)
    for _ in range(replies):
        *_, won, lost, info = env.step(plays_well(info["messages"]))
        if won or lost:
            _, info = env.reset()


def notebook(turns):
    """The display of a game that two random players play to its limit."""
    import cardsbot

    game = cardsbot.make_game("squares", max_moves=turns, talk="open")
    cardsbot.play(game, ("random", "random"), (0, 1, game.n_places - 1), SEED)._repr_html_()


STUDY = """
practice = false
rounds = [{max_moves = 30}]
conditions = [{name = "person", partner = "human", fallback = "bot"}, {name = "bot"}]
[timing]
step_seconds = 0.1
characters_per_second = 1000
reply_seconds = 0
wait_seconds = 1
agent_wait_seconds = 0
pause_seconds = 0
"""


def study(participants, folder="out"):
    """A server, and scripted participants who come 50 at a time for a round of 3 seconds."""
    from cardsbot.study.scripted import pilot

    Path("study.toml").write_text(STUDY)
    command = [sys.executable, "-m", "cardsbot", "serve", "study.toml", "--port=0", "-o", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            for done in range(0, participants, 50):
                count = min(participants - done, 50)
                assert pilot(url, count, 0.1) == {"finished": count}
        finally:
            server.terminate()


def rsa(cells, bare=False):
    from rsa_games import bare_numpy, lexicon

    if not bare:
        from cardsbot.rsa import RSA
    weights = lexicon((round(cells**0.5),) * 2, graded=False)
    for _ in range(20):
        bare_numpy(weights, 1.0) if bare else RSA(weights).listener(1)
