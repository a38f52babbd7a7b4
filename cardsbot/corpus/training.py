"""Training and cross-validating the semantics classifier, with scikit-learn."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, install_hint, real_number, whole_number
from cardsbot.corpus.classifier import Classifier, bag_of
from cardsbot.corpus.phrases import Phrase
from cardsbot.corpus.smoothing import folds_of
from cardsbot.language.formulas import Formula

MAX_LABELS = 200
PENALTY = 0.1
_CERTAIN = 20.0
"""The log odds given to a tag that every phrase has."""


class Scores(NamedTuple):
    """Shares from 0 to 1.

    Attributes:
        exact: Phrases with the right domain and all and only the right tags.
        domain: Phrases with the right domain.
        f1: F1 over all the tags of all the phrases (micro-averaged).
        macro_f1: The mean of each tag's F1.
    """

    exact: float
    domain: float
    f1: float
    macro_f1: float


PAPER = {"exact": 0.563, "domain": 0.893, "f1": 0.818}
"""NAACL 2013's figures, on Potts's annotated phrases."""


def train_classifier(phrases: Sequence[Phrase], penalty: float = PENALTY) -> Classifier:
    """Fit the models, each with an L2 penalty on its weights. It needs the `classifier` extra."""
    try:
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.linear_model import LogisticRegression
    except ImportError:
        raise InputError(f"training needs scikit-learn; {install_hint('classifier')}") from None
    strength = 1 / real_number("the penalty", penalty, least=1e-4, most=1e4)
    domains = sorted({phrase.formula.domain for phrase in phrases})
    tags = sorted({tag for phrase in phrases for tag in phrase.formula.tags})
    if not tags or not any(bag_of(phrase.text) for phrase in phrases):
        raise InputError("too few phrases have both words and tags to learn from")
    if len(domains) + len(tags) > MAX_LABELS:
        raise InputError(
            f"{len(domains) + len(tags):,} domains and tags; the limit is {MAX_LABELS}"
        )
    counter = CountVectorizer(analyzer=bag_of, dtype=np.float64)
    bags = counter.fit_transform([phrase.text for phrase in phrases])

    def weights_of(labels: list[Any]) -> np.ndarray:
        """A column for each class, or for the second alone if there are two."""
        if len(set(labels)) == 1:
            return np.vstack([np.zeros((bags.shape[1], 1)), [_CERTAIN]])
        # Weighting the data sets the penalty, whose own argument differs between versions.
        model = LogisticRegression(max_iter=10_000).fit(
            bags, labels, np.full(len(labels), strength)
        )
        return np.vstack([model.coef_.T, model.intercept_])

    columns = [weights_of([domains.index(phrase.formula.domain) for phrase in phrases])]
    if len(domains) == 2:
        columns.insert(0, np.zeros_like(columns[0]))
    columns += [weights_of([tag in phrase.formula.tags for phrase in phrases]) for tag in tags]
    words = tuple(counter.get_feature_names_out().tolist())
    return Classifier(words, tuple(domains), tuple(tags), np.hstack(columns))


def cross_validate(
    phrases: Sequence[Phrase],
    folds: int = 10,
    penalty: float = PENALTY,
    seed: int = 0,
    progress: Callable[[float], None] | None = None,
) -> Scores:
    """Score each phrase by a classifier that was trained without its fold."""
    if len(phrases) < whole_number("the number of folds", folds, 2, 1_000):
        raise InputError(f"{len(phrases)} phrases are too few for {folds} folds; lower --folds")
    fold_of = folds_of([phrase.group for phrase in phrases], folds, seed)
    pairs = []
    for fold in range(folds):
        rest = [phrase for phrase, f in zip(phrases, fold_of, strict=True) if f != fold]
        model = train_classifier(rest, penalty)
        held = (phrase for phrase, f in zip(phrases, fold_of, strict=True) if f == fold)
        pairs += [(phrase.formula, model.predict(phrase.text)) for phrase in held]
        if progress:
            progress((fold + 1) / folds)
    return score(pairs)


def score(pairs: Sequence[tuple[Formula, Formula]]) -> Scores:
    """Score pairs of a true formula and a predicted one."""
    hits = Counter(tag for true, found in pairs for tag in true.tags & found.tags)
    uses = Counter(tag for pair in pairs for formula in pair for tag in formula.tags)
    return Scores(
        sum(true == found for true, found in pairs) / len(pairs),
        sum(true.domain == found.domain for true, found in pairs) / len(pairs),
        2 * hits.total() / uses.total(),
        sum(2 * hits[tag] / uses[tag] for tag in sorted(uses)) / len(uses),
    )
