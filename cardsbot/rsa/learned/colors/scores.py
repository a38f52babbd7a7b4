"""Scoring the listeners on rounds, and testing each against L0."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.intervals import estimate
from cardsbot.rsa.learned.colors.corpus import CONDITIONS, Round
from cardsbot.rsa.learned.colors.model import ColorModel
from cardsbot.rsa.learned.colors.pragmatics import listeners


def evaluate(
    model: ColorModel,
    rounds: Sequence[Round],
    progress: Callable[[float], None] = lambda share: None,
) -> list[dict[str, Any]]:
    """Score the listeners.

    The result has a row for each listener (`model`) and each `condition` that has rounds, "all"
    first. `cardsbot rsa colors evaluate --json` prints the same rows. Their fields are:

    - `rounds`, `rounds_trained_on`: the rounds scored, and those from the model's training games.
    - `accuracy`, `accuracy_interval`: the share in which the target is likeliest, from 0 to 1. Ties
      share the credit.
    - `perplexity`: that of the target, from 1 (certain) up. Chance is 3.
    - `gain`, `gain_interval`, `p`: the paired difference from L0 in accuracy, and its two-sided
      test.
    - `perplexity_p`: the same test, of the target's log probability.
    - `people`: the share in which the human listener clicked the target.

    Intervals are 95%. They and the t tests treat each game as one group, but never give a smaller
    error than independent rounds would. Both are None for one game, and an interval is None if
    every round has the same value.

    Args:
        model: From `train` or `load`.
        rounds: From `read_rounds`; at least one.
        progress: Is called with the share of the work that is done.

    Returns:
        Those rows, each as a dict.
    """
    if not rounds:
        raise InputError("there are no rounds to score")
    colors = np.array([each.colors for each in rounds], float)
    evidence = model.evidence([each.words for each in rounds], colors, progress)
    return score(listeners(evidence, model.settings), rounds, model.games)


def score(
    found: dict[str, np.ndarray], rounds: Sequence[Round], trained_on: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """Score log probabilities. Colours that tie for the most share the credit."""
    games, targets, clicked, conditions = (
        np.array([getattr(each, field) for each in rounds])
        for field in ("game", "target", "clicked", "condition")
    )
    at_target, right = (np.arange(len(rounds)), targets), {}
    for name, logs in found.items():
        best = logs >= logs.max(axis=1, keepdims=True) - 1e-6
        right[name] = best[at_target] / best.sum(axis=1)
    rows = []
    for name, logs in found.items():
        for condition in ("all", *(each for each in CONDITIONS if each in conditions)):
            part = (conditions == condition) | (condition == "all")
            accuracy = estimate(right[name][part], games[part], share=True)
            gain = estimate((right[name] - right["L0"])[part], games[part])
            surer = estimate((logs - found["L0"])[at_target][part], games[part])
            rows.append(
                {
                    "model": name,
                    "condition": condition,
                    "rounds": int(part.sum()),
                    "accuracy": accuracy.mean,
                    "accuracy_interval": accuracy.interval,
                    "perplexity": float(np.exp(-logs[at_target][part].mean())),
                    "gain": gain.mean,
                    "gain_interval": gain.interval,
                    "p": gain.p,
                    "perplexity_p": surer.p,
                    "people": float((clicked == targets)[part].mean()),
                    "rounds_trained_on": int(np.isin(games[part], trained_on).sum()),
                }
            )
    return rows
