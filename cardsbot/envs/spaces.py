"""The forms that an observation can take, and the whole state as a centralised critic takes it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from cardsbot.base.errors import InputError
from cardsbot.game import Game
from cardsbot.game.game import MAX_TEXT
from cardsbot.game.rules import DEALER

_COUNTS = ("turn", "moves_left")
_PRINTABLE = "".join(map(chr, range(32, 127)))


class AnyText(spaces.Text):
    """Text in any characters. Samples are printable ASCII, and others flatten as "?"."""

    def __init__(self, max_length: int = MAX_TEXT) -> None:
        super().__init__(max_length, min_length=0, charset=_PRINTABLE)

    def contains(self, x: Any) -> bool:
        """Whether `x` is a string that is not too long."""
        return isinstance(x, str) and len(x) <= self.max_length

    def character_index(self, char: str) -> np.int32:
        """The number that a character flattens to."""
        return super().character_index(char if char in self.character_set else "?")


class ObservationFormat:
    """What a learner's observations hold. The arguments are those of `CardsEnv`.

    Attributes:
        space: The observation space. Its keys are sorted, as Gymnasium sorts them whenever it
            rebuilds a space, so every way of flattening gives one order.
    """

    def __init__(self, game: Game, belief: bool, text: bool, flat: bool, mask: bool) -> None:
        for name, value in {"belief": belief, "text": text, "flat": flat, "mask": mask}.items():
            if value not in (True, False):
                raise InputError(f"{name} must be True or False, not {value!r}")
        self.belief, self.flat, self.mask = belief, flat, mask
        self.text = text and game.talk == "open" and not flat
        fields: dict[str, spaces.Space] = {
            name: spaces.MultiBinary(field.size) if field.bits else spaces.Discrete(field.size)
            for name, field in game.fields.items()
        }
        if belief:
            fields["belief"] = spaces.Box(0.0, 1.0, (game.n_places,), np.float32)
        if self.text:
            fields["text"] = AnyText()
        self.space: spaces.Space = spaces.Dict(dict(sorted(fields.items())))
        if flat:
            # Where each one-hot field begins, and what each other field spans.
            self._starts: dict[str, int] = {}
            self._spans: dict[str, slice] = {}
            self._width = 0
            for name, space in sorted(fields.items()):
                first, self._width = self._width, self._width + spaces.flatdim(space)
                if isinstance(space, spaces.Discrete):
                    self._starts[name] = first
                else:
                    self._spans[name] = slice(first, self._width)
            self.space = spaces.Box(0.0, 1.0, (self._width,), np.float32)
        if mask:
            allowed = spaces.Box(0, 1, (game.n_actions,), np.int8)
            self.space = spaces.Dict({"action_mask": allowed, "observation": self.space})

    def shape(self, fields: Any, mask: np.ndarray) -> Any:
        """Return an observation from its fields and its mask, which may have leading axes."""
        observation = self._flatten(fields, mask.shape[:-1]) if self.flat else fields
        return (
            {"action_mask": mask.copy(), "observation": observation} if self.mask else observation
        )

    def _flatten(self, fields: Mapping[str, Any], axes: tuple[int, ...]) -> np.ndarray:
        """As `gymnasium.spaces.flatten`, but for many observations at once."""
        flat = np.zeros((*axes, self._width), np.float32)
        rows = np.indices(axes, sparse=True) if axes else ()
        for name, first in self._starts.items():
            flat[(*rows, first + fields[name])] = 1
        for name, span in self._spans.items():
            flat[..., span] = fields[name]
        return flat


def state_space(game: Game) -> spaces.Box:
    """The space of `critic_view`'s rows."""
    blank = np.zeros((1, 3, game.state_width), np.int64)
    return spaces.Box(0.0, 1.0, critic_view(game, blank)[0].shape, np.float32)


def critic_view(game: Game, states: np.ndarray) -> np.ndarray:
    """`[n]` has seat 0's observation in `states[n]`, then seat 1's, then what neither sees.

    Counts are shares of their limits, and other numbers are one-hot.
    """
    layout, parts = game.layout, []
    for seat in range(2):
        for at, (name, size) in enumerate(layout.numbers.items()):
            column = states[:, seat, at, None]
            parts.append(column / (size - 1) if name in _COUNTS else column == np.arange(size))
        parts.append(states[:, seat, len(layout.numbers) : layout.width])
    return np.concatenate([*parts, game.secrets(states[:, DEALER])], axis=1, dtype=np.float32)
