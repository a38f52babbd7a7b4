"""NAACL 2013's semantics classifier: log-linear models on a bag of words.

With x the presence of each lower-case word in a phrase, one model chooses the domain d with
probability proportional to exp(w_d . x + b_d), and one for each tag t gives it the probability
1 / (1 + exp(-w_t . x - b_t)). Training maximises the log likelihood less an L2 penalty, and needs
scikit-learn. Using a trained classifier needs NumPy alone.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, install_hint, real_number, whole_number
from cardsbot.base.files import FilePath, read_text, writing
from cardsbot.corpus.english import Description, describe
from cardsbot.corpus.messages import DEFAULT_MESSAGES, Reading, vocabulary_of
from cardsbot.corpus.phrases import Phrase, folds_of
from cardsbot.language.formulas import Formula
from cardsbot.language.words import MAX_CHARACTERS, words_of

FORMAT = 1
KIND = "cardsbot semantics classifier"
MAX_FILE_CHARACTERS = 200_000_000
MAX_LABELS = 200
PENALTY = 0.1
_CERTAIN = 20.0
"""The log odds given to a tag that every phrase has."""
_CUE = 1.0
"""The least weight, in log odds, of a word that stands for a tag."""


def bag_of(text: str) -> list[str]:
    """A text's words, in lower case and once each."""
    return list(dict.fromkeys(re.findall(r"[^\W_]+", text.lower().replace("'", ""))))


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """A trained classifier. Called as `parse` is, it reads a text as a message.

    Attributes:
        words: The features.
        domains: What the first model chooses among.
        tags: What each other model detects.
        weights: `[w, k]` is word w's weight for each domain and then each tag; the last row holds
            the intercepts.
    """

    words: tuple[str, ...]
    domains: tuple[str, ...]
    tags: tuple[str, ...]
    weights: np.ndarray

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def predict(self, text: str) -> Formula:
        """Return the likeliest formula, as the paper's classifier does, whatever the text."""
        return self._formula([word for word in bag_of(text) if word in self._rows])

    def _formula(self, words: list[str]) -> Formula:
        scores = self.weights[[*map(self._rows.__getitem__, words), -1]].sum(axis=0)
        domains, tags = np.split(scores, [len(self.domains)])
        found = (tag for tag, score in zip(self.tags, tags, strict=True) if score > 0)
        return Formula(self.domains[domains.argmax()], frozenset(found))

    def describe(self, text: str) -> Description:
        """Return the predicted tags that the text asserts, and whom they are about.

        A bag of words cannot tell "not left" or "all right" from a place. So a tag stands only if
        the rules find its weightiest word in a clause that places the card or the speaker.
        """
        if len(text) > MAX_CHARACTERS:
            return Description("long")
        mended = ([word] if word in self._rows else words_of(word) for word in bag_of(text))
        words = [*dict.fromkeys(word for some in mended for word in some if word in self._rows)]
        predicted, cues = self._formula(words), {}
        for tag in predicted.words if words else ():
            column = len(self.domains) + self.tags.index(tag)
            weights = self.weights[[self._rows[word] for word in words], column]
            if weights.max() >= _CUE:
                cues[tag] = words[weights.argmax()]
        known = {cue: describe(f"the {cue}").order for cue in cues.values()}
        said = describe(text, frozenset(cue for cue, tags in known.items() if not tags))
        order = [
            tag for mark in said.order for tag, cue in cues.items() if mark in (known[cue] or [cue])
        ]
        if not order:
            return Description("nothing" if said.formula else said.role)
        formula = Formula(predicted.domain, frozenset(order))
        if formula.is_contrary:
            return Description("several")
        return said._replace(formula=formula, order=tuple(order))

    def __call__(self, text: str, messages: Sequence[str] = DEFAULT_MESSAGES) -> Reading:
        return vocabulary_of(messages).read(text, self.describe)

    def save(self, path: FilePath) -> None:
        """Write it as JSON."""
        names = {"words": self.words, "domains": self.domains, "tags": self.tags}
        content = {"kind": KIND, "format": FORMAT, **names, "weights": self.weights.tolist()}
        with writing(path) as file:
            file.write(f"{json.dumps(content)}\n".encode())


def load_parser(path: FilePath) -> Classifier:
    """Read a saved classifier.

    Args:
        path: A JSON file from `Classifier.save` or `cardsbot corpus train`.

    Returns:
        The classifier, which is called as `parse` is.

    Raises:
        InputError: If the file is no classifier, is damaged or has a newer format.
    """
    text = read_text(path, MAX_FILE_CHARACTERS)
    try:
        stored: Any = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not a classifier: {error.msg}") from None
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or stored.get("kind") != KIND:
        raise InputError(f"{path}: not a classifier; make one with `cardsbot corpus train`")
    if stored.get("format") != FORMAT:
        raise InputError(
            f"{path}: this cardsbot reads format {FORMAT}, not {stored.get('format')!r}; upgrade it"
        )
    words, domains, tags = (_names(path, stored, key) for key in ("words", "domains", "tags"))
    try:
        weights = np.array(stored.get("weights"), float)
    except (TypeError, ValueError, OverflowError):
        weights = np.zeros(0)
    shape = (len(words) + 1, len(domains) + len(tags))
    if weights.shape != shape or not (abs(weights) < 1e100).all():
        raise InputError(f"{path}: damaged: the weights must be {shape[0]} by {shape[1]} numbers")
    return Classifier(words, domains, tags, weights)


def _names(path: FilePath, stored: dict[str, Any], key: str) -> tuple[str, ...]:
    names = stored.get(key)
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        raise InputError(f"{path}: damaged: {key} must be a list of names")
    return tuple(names)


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
    """Fit the classifier to annotated phrases.

    It is that of Vogel, Bodoia, Potts and Jurafsky (NAACL 2013): one log-linear model for the
    domain, and one for each tag. Our features are the presence of each lower-case word.

    Args:
        phrases: As `read_phrases` returns them.
        penalty: Half the sum of a model's squared weights is multiplied by this.

    Raises:
        InputError: If the `classifier` extra is not installed, no phrase has words and tags, or
            there are over 200 domains and tags.
    """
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
    """Score each phrase by a classifier that was trained without its fold.

    Args:
        phrases: As `read_phrases` returns them. Those of one `group` share a fold.
        folds: The number of folds.
        penalty: As for `train_classifier`.
        seed: Fixes the folds.
        progress: Called with the share of the folds that are done.

    Raises:
        InputError: As `train_classifier` does, or if there are fewer phrases than folds.
    """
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
