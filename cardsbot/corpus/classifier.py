"""NAACL 2013's semantics classifier: log-linear models on a bag of words.

One model chooses the domain, and one for each tag says whether the phrase has it. Using a trained
classifier needs NumPy alone; `cardsbot.corpus.training` makes one.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text, writing
from cardsbot.corpus.english import Description, describe
from cardsbot.corpus.messages import DEFAULT_MESSAGES, Reading, vocabulary_of
from cardsbot.language.formulas import Formula
from cardsbot.language.words import MAX_CHARACTERS, words_of

FORMAT = 1
KIND = "cardsbot semantics classifier"
MAX_FILE_CHARACTERS = 200_000_000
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
    """Read a saved classifier. The result is called as `parse` is."""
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
