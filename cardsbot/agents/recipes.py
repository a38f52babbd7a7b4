"""Everything, besides the game, that a bot's policy depends on."""

from dataclasses import dataclass
from typing import ClassVar

from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.game import Game
from cardsbot.game.game import NOISE

_MOST_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Recipe:
    """The options that every planning bot has.

    Attributes:
        noise: The share of a message's likelihood that is the same in every place.
        effort: The work done before the first game, counted and not timed; a unit is a few seconds.
        seed: The seed of that work, which is apart from the seed of the games.
    """

    name: ClassVar[str]
    noise: float = NOISE
    effort: float = 3.0
    seed: int = 0

    def __post_init__(self) -> None:
        self._real("noise", least=1e-9, most=1)
        self._real("effort", above=0, most=1000)
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0))

    def _real(self, option: str, **limits: float) -> None:
        object.__setattr__(self, option, real_number(option, getattr(self, option), **limits))

    def check(self, game: Game) -> None:
        """Refuse a game that is too large to be solved this way."""


@dataclass(frozen=True)
class PragmaticRecipe(Recipe):
    """`trust` is how likely it takes its partner to be another PragmaticBot, before hearing it."""

    name: ClassVar[str] = "PragmaticBot"
    trust: float = 0.95

    def __post_init__(self) -> None:
        super().__post_init__()
        self._real("trust", least=0, most=0.999)


@dataclass(frozen=True)
class ListenerRecipe(Recipe):
    """`discount` is what a win one turn later is worth."""

    name: ClassVar[str] = "ListenerBot"
    discount: float = 0.999

    def __post_init__(self) -> None:
        super().__post_init__()
        self._real("discount", least=0.9, most=0.9999)


@dataclass(frozen=True)
class DialogRecipe(ListenerRecipe):
    """The options of DialogBot: ListenerBot's, and two more.

    Attributes:
        speech_cost: What a message costs, where the win is worth 1.
        drift: How far a message can draw the imagined partner from the place that it believes in.
    """

    name: ClassVar[str] = "DialogBot"
    discount: float = 0.99
    speech_cost: float = 0.001
    drift: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._real("speech_cost", least=0, most=1000)
        self._real("drift", least=0, most=1)

    def check(self, game: Game) -> None:
        meanings = len(game.messages)
        most = int((_MOST_ENTRIES / (meanings + 3)) ** 0.2)
        if game.task == "regions" and game.n_places > most:
            raise InputError(
                f"{self.name} has a state for every four regions, and with {meanings} meanings it "
                f"can plan for at most {most} regions, not {game.n_places}"
            )
