"""ACL 2013's three-referent game, with each listener and speaker a solved POMDP.

A listener hears a message and picks a face. A speaker sees the face and picks a message; the solved
listener below it is part of its world. Both earn 1 if the listener picks the right face.

Run `python sims/faces.py`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cardsbot.solvers import Model, solve, update_belief

LEXICON = pd.DataFrame(
    [[1, 1, 0], [0, 1, 1], [0, 0, 1]],
    index=["moustache", "glasses", "hat"],
    columns=["face 1", "face 2", "face 3"],
)
DISCOUNT = 0.95
PRECISION = 1e-6


def pose(signals: pd.DataFrame, payoffs: pd.DataFrame) -> Model:
    """The POMDP of an agent who may wait for one signal about the face, and then chooses once.

    Args:
        signals: `[face, z]` is the chance of signal z. What a row lacks of 1 is silence.
        payoffs: `[choice, face]` is the chance of winning by that choice.
    """
    faces, choices = list(signals.index), list(payoffs.index)
    states = [f"{face}, {stage}" for stage in ("start", "signal", "later") for face in faces]
    n, end = len(faces), len(states)
    steps = np.eye(end + 1)
    waiting = steps[[*range(n, end), *range(2 * n, end), end]]
    choosing = steps[[end] * (end + 1)]

    shown = np.zeros((end + 1, signals.shape[1]))
    shown[n : 2 * n] = signals
    observations = np.column_stack([shown, (1 - shown.sum(axis=1)).clip(0)])

    rewards = np.zeros((1 + len(choices), end + 1))
    rewards[1:, :end] = np.tile(payoffs[faces], 3)
    return Model(
        [waiting, *[choosing] * len(choices)],
        [observations] * len(rewards),
        rewards,
        DISCOUNT,
        start=steps[:n].mean(axis=0),
        state_names=[*states, "end"],
        action_names=["wait", *choices],
        observation_names=[*signals.columns, "silence"],
    )


def behaviour(model: Model) -> pd.DataFrame:
    """Solve a model: `[z, choice]` is the chance of that choice after signal z, ties shared."""
    policy = solve(model, precision=PRECISION, threads=1).policy
    first, rows = policy.action(model.start), {}
    for signal in model.observation_names[:-1]:
        values = policy.action_values(model, update_belief(model, model.start, first, signal))
        best = values >= values.max() - PRECISION
        rows[signal] = best / best.sum()
    return pd.DataFrame(rows, model.action_names).T.drop(columns="wait")


def agents(lexicon: pd.DataFrame, depth: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """The names and behaviour of L, S(L), L(S(L)) and so on, through `depth` speakers."""
    faces = lexicon.columns
    same_face = pd.DataFrame(np.eye(len(faces)), faces, faces)
    # To the literal listener a message is as likely for one face that it is true of as for another.
    name, listener = "L", behaviour(pose(lexicon.T / len(lexicon), same_face))
    yield name, listener
    for _ in range(depth):
        name, speaker = f"S({name})", behaviour(pose(same_face, listener))
        yield name, speaker
        name, listener = f"L({name})", behaviour(pose(speaker, same_face))
        yield name, listener


def main() -> None:
    for name, table in agents(LEXICON, depth=2):
        print(f"{name}\n{table.to_string(float_format='{:.2f}'.format)}\n")


if __name__ == "__main__":
    main()
