"""A trained model: it guesses which colour is meant, and describes one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cardsbot.base.errors import InputError, one_of, whole_number
from cardsbot.rsa import core
from cardsbot.rsa.learned.colors import literal
from cardsbot.rsa.learned.colors.networks import Listener, Speaker
from cardsbot.rsa.learned.colors.pragmatics import LISTENERS, Evidence, Settings, listeners
from cardsbot.rsa.learned.colors.space import read_color
from cardsbot.rsa.learned.colors.words import Vocabulary, split_words

ALTERNATIVES, CANDIDATES = 8, 128
"""The utterances that S0 draws for each colour: to listen, and to describe."""
DESCRIBING_ALPHA = 8.0
_ROUNDS_AT_ONCE = 4096

Colors = Sequence[str | Sequence[float]]


class Description(NamedTuple):
    """Words, their share of the speaker's choice, and the chance that L0 then picks the target."""

    words: str
    probability: float
    understood: float


@dataclass(frozen=True, repr=False)
class ColorModel:
    """Ensembles of literal networks, and the pragmatic agents that are built on them.

    Samples use the same random numbers in every round, so a round's result does not depend on the
    others.

    Attributes:
        games: The ids of the games that it was trained or tuned on.
    """

    vocabulary: Vocabulary
    listeners: Sequence[Listener]
    speakers: Sequence[Speaker]
    settings: Settings
    games: Sequence[str]
    seed: int

    def evidence(
        self,
        words: Sequence[str],
        colors: np.ndarray,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Evidence:
        """The networks' scores for utterances and their `[n, 3, HSL]` colours."""
        said, parts = self.vocabulary.encode(words), []
        for start in range(0, len(words), _ROUNDS_AT_ONCE):
            rounds = slice(start, start + _ROUNDS_AT_ONCE)
            heard, seen = said.take(rounds), colors[rounds]
            drawn = literal.sample(self.speakers[-1], seen, ALTERNATIVES, self.seed)
            tokens = np.hstack([heard.tokens[:, None], *drawn.swapaxes(0, 1)])
            by_listener = literal.listener_scores(
                self.listeners, heard._replace(tokens=tokens), seen
            )
            parts.append((by_listener, literal.speaker_scores(self.speakers, heard, seen)))
            progress(min(1, rounds.stop / len(words)))
        return Evidence(*map(np.concatenate, zip(*parts, strict=True)))

    def guess(self, words: str, colors: Colors) -> dict[str, list[float]]:
        """For each listener, the probability of each of three colours.

        Args:
            words: What the speaker said.
            colors: Each is (hue, saturation, lightness), that as text, "#rrggbb" or a CSS name.

        Raises:
            InputError: There is no word, or these are not three colours.
        """
        if not split_words(words):
            raise InputError(f"{words!r} has no words to guess from")
        found = listeners(self.evidence([words], _three(colors)), self.settings)
        return {name: np.exp(found[name][0]).tolist() for name in LISTENERS}

    def describe(
        self, colors: Colors, target: int = 0, speaker: str = "S1", count: int = 5
    ) -> list[Description]:
        """The likeliest descriptions of `colors[target]`, among those that S0 draws for it.

        S1 weighs S0's probability by how surely L0 would pick the target.

        There is no heard utterance to compare, so this S1 is S0 times L0 to the power 8, over 128
        samples. That power is not fitted.

        Args:
            colors: As for `guess`.
            target: The place of the colour to describe, from 0.
            speaker: "S0" or "S1".
            count: The most descriptions to return.

        Raises:
            InputError: An argument is out of range, or S0 draws no words.
        """
        whole_number("the target", target, 0, 2)
        whole_number("the number of descriptions", count, 1)
        alpha = DESCRIBING_ALPHA if one_of("speaker", speaker, ("s0", "s1")) == "s1" else 0.0
        seen = _three(colors)
        drawn = literal.sample(self.speakers[-1], seen, CANDIDATES, self.seed)[0, target]
        words = sorted(set(filter(None, map(self.vocabulary.decode, drawn))))
        if not words:
            raise InputError("the model finds nothing to say; train it on more rounds")
        said = self.vocabulary.encode(words)
        s0 = literal.speaker_scores(self.speakers, said, seen.repeat(len(words), axis=0)).T
        scores = literal.listener_scores(
            self.listeners, said._replace(tokens=said.tokens[None]), seen
        )
        l0 = core.choose(scores[0], self.settings.sharpness)
        chances = np.exp(core.choose(l0.T, alpha, prior=s0)[target])
        return [
            Description(words[i], float(chances[i]), float(np.exp(l0[i, target])))
            for i in np.argsort(-chances, kind="stable")[:count]
        ]


def _three(colors: Colors) -> np.ndarray:
    if isinstance(colors, str) or len(colors) != 3:
        raise InputError(f"give three colours, not {1 if isinstance(colors, str) else len(colors)}")
    return np.array([[read_color(color) for color in colors]])
