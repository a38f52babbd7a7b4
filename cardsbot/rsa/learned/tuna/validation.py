"""Cross-validating the models, domain by domain."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.intervals import estimate
from cardsbot.rsa.learned.tuna.corpus import Trial, draw_folds
from cardsbot.rsa.learned.tuna.messages import Message, dice
from cardsbot.rsa.learned.tuna.plain import PlainSpeaker
from cardsbot.rsa.learned.tuna.speakers import INNER_FOLDS, MODELS, LearnedSpeaker, fit, model_name

Speaker = LearnedSpeaker | PlainSpeaker


def cross_validate(
    trials: Sequence[Trial],
    folds: Sequence[int] | None = None,
    models: Iterable[str] = MODELS,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> list[dict[str, Any]]:
    """Predict each trial with a model trained on its domain's other folds; five by default.

    Args:
        trials: From `read_trials`.
        folds: Each trial's fold, as from `read_folds`.
        models: Keys of `MODELS`.
        seed: Fixes the folds that are drawn, and any breaking of ties.
        progress: Is called with the share of the work that is done.

    Returns:
        A row for each `domain` and `model`. It has `knows_condition` and `knows_speaker`; the
        number of `trials`; `accuracy` and `dice`, from 0 to 1, with `accuracy_interval` and
        `dice_interval`; the `errors` by attribute; each fold's `settings`; the `weights`, as a
        mean over the folds; and the `predictions` by trial.

    Raises:
        InputError: A model is unknown, or a fold leaves too few trials to train on.
    """
    whole_number("the seed", seed, 0)
    names = list(dict.fromkeys(map(model_name, models)))
    folds = draw_folds(trials, 5, seed) if folds is None else folds
    if len(folds) != len(trials):
        raise InputError(
            f"there are {len(trials):,} trials but {len(folds):,} folds; give one each"
        )
    parts: dict[str, dict[int, list[Trial]]] = {}
    for trial, fold in zip(trials, folds, strict=True):
        parts.setdefault(trial.domain, {}).setdefault(fold, []).append(trial)
    for domain, tests in parts.items():
        if sum(sorted(map(len, tests.values()))[:-1]) < INNER_FOLDS:
            raise InputError(
                f"too few {domain} trials to cross-validate; "
                f"each fold must leave {INNER_FOLDS} or more to train on"
            )

    def train(job: tuple[str, int]) -> dict[str, Speaker]:
        domain, tested = job
        rest = [t for fold, part in sorted(parts[domain].items()) if fold != tested for t in part]
        return _train_all(rest, names, seed)

    jobs = [(domain, fold) for domain in sorted(parts) for fold in sorted(parts[domain])]
    trained: dict[str, list[tuple[list[Trial], dict[str, Speaker]]]] = {}
    with ThreadPoolExecutor(2) as pool:
        for done, speakers in enumerate(pool.map(train, jobs)):
            domain, fold = jobs[done]
            trained.setdefault(domain, []).append((parts[domain][fold], speakers))
            progress((done + 1) / len(jobs))
    return [
        _row(domain, name, [(test, speakers[name]) for test, speakers in each])
        for domain, each in trained.items()
        for name in names
    ]


def _train_all(trials: Sequence[Trial], names: Sequence[str], seed: int) -> dict[str, Speaker]:
    """Models that differ only in how they decode are trained once."""
    shared: dict[tuple, Speaker] = {}
    speakers: dict[str, Speaker] = {}
    for name in names:
        model = MODELS[name]
        if (key := (model.pragmatic, model.sets)) not in shared:
            shared[key] = fit(trials, name, seed)
        found = shared[key]
        speakers[name] = found._replace(model=model) if isinstance(found, LearnedSpeaker) else found
    return speakers


def _row(domain: str, name: str, folds: Sequence[tuple[list[Trial], Speaker]]) -> dict[str, Any]:
    trials = [trial for test, _ in folds for trial in test]
    predicted = [m for test, speaker in folds for m in speaker.predict([t.scene for t in test])]
    pairs = [(message, trial.said) for message, trial in zip(predicted, trials, strict=True)]
    people = [trial.scene.speaker or trial.id for trial in trials]
    accuracy = estimate([message == said for message, said in pairs], people, share=True)
    overlap = estimate([dice(*pair) for pair in pairs], people, share=True)
    weights: dict[str, float] = {}
    for _, speaker in folds:
        for label, weight in speaker.weights().items():
            weights[label] = weights.get(label, 0) + weight / len(folds)
    return {
        "domain": domain,
        "model": name,
        "knows_condition": "condition" in MODELS[name].sets,
        "knows_speaker": "speaker" in MODELS[name].sets,
        "trials": len(trials),
        "accuracy": accuracy.mean,
        "accuracy_interval": accuracy.interval,
        "dice": overlap.mean,
        "dice_interval": overlap.interval,
        "errors": errors_by_attribute(pairs),
        "settings": [speaker.settings for _, speaker in folds],
        "weights": dict(sorted(weights.items(), key=lambda item: -abs(item[1]))),
        "predictions": {trial.id: m for trial, m in zip(trials, predicted, strict=True)},
    }


def errors_by_attribute(pairs: Sequence[tuple[Message, Message]]) -> dict[str, dict[str, int]]:
    """From (predicted, said): the trials in which each type was said, left out, or added."""
    said = Counter(name for _, gold in pairs for name in set(gold))
    missed = Counter(name for message, gold in pairs for name in set(gold) - set(message))
    added = Counter(name for message, gold in pairs for name in set(message) - set(gold))
    return {
        name: {"said": said[name], "missed": missed[name], "added": added[name]}
        for name in sorted(said | added, key=lambda name: (-said[name], name))
    }
