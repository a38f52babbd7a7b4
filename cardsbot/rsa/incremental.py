"""Word-by-word RSA, after Cohn-Gordon, Goodman and Potts (2019).

The meaning of a prefix at a state is the share of the utterances that begin with it which are true
there. After each prefix, the words that can come next are the messages of an ordinary model.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.rsa import core
from cardsbot.rsa.inputs import checked, tabulate
from cardsbot.rsa.limits import check_size
from cardsbot.rsa.parts import read_parts
from cardsbot.rsa.recursion import Recursion
from cardsbot.rsa.space import Space, shown

STOP = "<stop>"
Words = tuple[Hashable, ...]


class Incremental:
    """A speaker who chooses one word at a time, and a listener who reasons after each.

    A prefix means the share of its completions that are true (Cohn-Gordon, Goodman and Potts 2019).
    Our pragmatic listener counts the choice of every word so far as evidence, and not only that of
    the last. The model takes no latents.

    Args:
        lexicon: Whole utterances x states, as for `RSA`. An utterance is text, which is split at
            spaces, or a tuple of words. One that is true of nothing still counts as grammatical.
        prior: A weight for each state.
        costs: A cost for each word: a mapping, or a function of `word`. To stop costs nothing.
        alpha: The rationality of each choice of a word.
        messages, states: The labels, for a lexicon that is a function.

    Raises:
        InputError: A part is invalid, as for `RSA`, or an utterance is there twice.
    """

    def __init__(
        self,
        lexicon: Any,
        prior: Any = None,
        costs: Any = None,
        alpha: float = 1.0,
        *,
        messages: Any = None,
        states: Any = None,
    ) -> None:
        self._parts = parts = read_parts(lexicon, messages, states, prior=prior)
        if parts.space.latents:
            raise InputError("a word-by-word model takes one lexicon")
        self.messages, self.states = parts.space.labels["message"], parts.space.labels["state"]
        self._alpha = real_number("alpha", alpha, least=0)
        self._utterances = [(*_words(message), STOP) for message in self.messages.tolist()]
        check_size({"word": sum(map(len, self._utterances)), "state": len(self.states)})
        # For each prefix, the utterances that go on with each word.
        self._tree: dict[Words, dict[Hashable, list[int]]] = defaultdict(dict)
        for row, words in enumerate(self._utterances):
            if STOP in words[:-1] or STOP in self._tree[words[:-1]]:
                raise InputError(f"message {self.messages[row]!r} is a repeat, or has {STOP} in it")
            for length, word in enumerate(words):
                self._tree[words[:length]].setdefault(word, []).append(row)
        vocabulary = list(dict.fromkeys(w for words in self._utterances for w in words[:-1]))
        self._costs = dict.fromkeys([*vocabulary, STOP], 0.0)
        if costs is not None:
            space = Space({"word": _labels(vocabulary), "state": pd.RangeIndex(1)})
            values = checked("the costs", tabulate("the costs", costs, space, ["word"]), space)
            self._costs.update(zip(vocabulary, np.resize(values, len(vocabulary)), strict=True))

    def listener(self, n: int, prefix: str | Words = "") -> pd.DataFrame:
        """Next words x states: what Ln believes once it has heard the prefix and that word.

        From level 1, each word of the prefix is evidence too. A word that is true of nothing
        after this prefix is left out.

        Args:
            n: The level, from 0.
            prefix: The words so far, as text or a tuple.

        Raises:
            InputError: No true utterance begins with the prefix.
        """
        n, words = whole_number("a listener's level", n, 0), self._prefix(prefix)
        table = literal = self._after(words).listener(0)
        if n:
            belief = self._parts.prior[0]
            for length, word in enumerate(words):
                place = list(self._tree[words[:length]]).index(word)
                belief = belief + self._speaker(n, words[:length])[:, place]
            table = core.listen(self._speaker(n, words), belief) + core.log(literal > -np.inf)
            table = np.where(core.is_empty(table)[:, None], literal, core.normalise(table))
        if (empty := core.is_empty(table)).all():
            raise InputError(f"no utterance that begins with {prefix!r} is true of any state")
        return pd.DataFrame(np.exp(table), _labels(self._tree[words]), self.states)[~empty]

    def speaker(self, n: int, prefix: str | Words = "") -> pd.DataFrame:
        """States x next words, with "<stop>" where the prefix is a whole utterance.

        At a state where the prefix has no true ending, every next word is equally likely.

        Args:
            n: The level, from 1.
            prefix: The words so far, as text or a tuple.

        Raises:
            InputError: No utterance begins with the prefix, or some state has no true utterance.
        """
        n, words = self._level(n), self._prefix(prefix)
        return pd.DataFrame(
            np.exp(self._speaker(n, words)), self.states, _labels(self._tree[words])
        )

    def utterances(self, n: int = 1) -> pd.DataFrame:
        """States x whole utterances: the product of Sn's choices of their words."""
        n, logs = self._level(n), np.zeros((len(self.states), len(self.messages)))
        for prefix, following in self._tree.items():
            for choice, rows in zip(self._speaker(n, prefix).T, following.values(), strict=True):
                logs[:, rows] += choice[:, None]
        return pd.DataFrame(np.exp(logs), self.states, self.messages)

    def _level(self, n: int) -> int:
        if (mute := core.is_empty(self._after(()).listener(0).T)).any():
            raise InputError(
                f"no utterance can convey state {shown(self.states, mute.argmax())}; leave it out"
            )
        return whole_number("a speaker's level", n, 1)

    def _prefix(self, prefix: str | Words) -> Words:
        if (words := _words(prefix)) not in self._tree:
            raise InputError(f"no utterance begins with {prefix!r}")
        return words

    def _after(self, prefix: Words) -> Recursion:
        """The model whose messages are the next words."""
        following = self._tree[prefix]
        shares = np.array([self._parts.lexicon[rows].mean(axis=0) for rows in following.values()])
        parts = read_parts(shares, alpha=self._alpha, costs=[self._costs[w] for w in following])
        parts.prior = self._parts.prior
        return Recursion(parts)

    def _speaker(self, n: int, prefix: Words) -> np.ndarray:
        speaker = self._after(prefix).speaker(n).T
        return np.where(core.is_empty(speaker)[:, None], -np.log(speaker.shape[1]), speaker)


def _words(message: Any) -> Words:
    if not isinstance(message, str | tuple | list):
        raise InputError(f"an utterance must be text or a tuple of words, not {message!r}")
    return tuple(message.split() if isinstance(message, str) else message)


def _labels(words: Any) -> pd.Index:
    return pd.Index(list(words), name="word", tupleize_cols=False)
