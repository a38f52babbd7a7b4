"""The habits of the scripted partners, and the population that `cardsbot evaluate` seats."""

from dataclasses import dataclass

from cardsbot.base.errors import InputError, one_of, real_number, whole_number

_CHOICES = {
    "wording": ("plain", "casual", "polite", "terse"),
    "search": ("nearest", "rows", "columns", "roaming"),
    "leads": ("never", "left-right", "top-bottom"),
    "plans": ("accepts", "follows", "ignores", "refuses"),
    "tells": ("place", "found", "nothing"),
    "detail": ("side", "corner", "square"),
    "finest": ("side", "corner", "square"),
    "reads": ("latest", "all", "landmarks"),
}


@dataclass(frozen=True)
class Persona:
    """The habits of one scripted partner.

    Attributes:
        wording: Its phrase book: "plain", "casual", "polite" or "terse".
        search: Which square it goes to next: the "nearest", along "rows" or "columns", or
            ("roaming") the nearest to a spot that it picks at random now and then.
        leads: The division that it proposes: "never", "left-right" or "top-bottom".
        plans: What it does with a proposal. It "accepts" (says so and follows it), "follows" in
            silence, "ignores" it, or "refuses" it aloud.
        tells: What it says unasked on finding the card: the "place", only "found", or "nothing".
        detail: How it first names a place: by one "side", a "corner" or the "square".
        finest: How it names the card's place when asked again.
        reads: How it takes descriptions of the card. It keeps the sides and corners of the
            "latest" or of "all", or it understands "landmarks" too.
        side_width: The share of the board that it takes a side to cover.
        answer_rate: The probability that it answers a question.
        miss_rate: The probability that it overlooks a text.
        error_rate: The probability that it names the opposite side for the card.
        wander_rate: The probability that a step goes in a random direction.
        delay: The most turns that it takes to begin typing.
        asks_every: The turns between its questions; 0 if it asks none.
        reports: Whether it says which corners it has searched, and heeds such reports.

    Raises:
        InputError: If a habit is not one of its choices, or is out of range.
    """

    wording: str = "plain"
    search: str = "nearest"
    leads: str = "never"
    plans: str = "accepts"
    tells: str = "place"
    detail: str = "corner"
    finest: str = "corner"
    reads: str = "latest"
    side_width: float = 0.5
    answer_rate: float = 1.0
    miss_rate: float = 0.0
    error_rate: float = 0.0
    wander_rate: float = 0.0
    delay: int = 0
    asks_every: int = 0
    reports: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            object.__setattr__(self, name, one_of(name, getattr(self, name), choices))
        for name in ("answer_rate", "miss_rate", "error_rate", "wander_rate"):
            real_number(name, getattr(self, name), least=0, most=1)
        real_number("side_width", self.side_width, above=0, most=0.5)
        whole_number("delay", self.delay, 0, 1000)
        whole_number("asks_every", self.asks_every, 0)
        if not isinstance(self.reports, bool):
            raise InputError(f"reports must be true or false, not {self.reports!r}")


TUNING = {
    "scripted-leader": Persona(leads="left-right", reports=True, asks_every=60, side_width=0.4),
    "scripted-follower": Persona(wording="polite", search="rows", reads="landmarks", reports=True),
    "scripted-quiet": Persona(wording="terse", tells="nothing", plans="follows", side_width=0.34),
    "scripted-loner": Persona(wording="casual", search="columns", plans="ignores", reads="all"),
    "scripted-vague": Persona(search="roaming", tells="found", detail="side", delay=2),
    "scripted-careless": Persona(
        wording="casual",
        side_width=0.4,
        answer_rate=0.6,
        miss_rate=0.15,
        error_rate=0.15,
        wander_rate=0.1,
        delay=3,
    ),
}
"""The partners that PragmaticBot's parameters were tuned beside."""

HELD_OUT = {
    "scripted-captain": Persona(
        wording="polite",
        search="columns",
        leads="top-bottom",
        detail="side",
        reads="all",
        delay=2,
        asks_every=40,
        reports=True,
    ),
    "scripted-shy": Persona(tells="nothing", detail="side", side_width=0.4, delay=1),
    "scripted-stubborn": Persona(
        wording="terse", plans="refuses", detail="side", finest="side", reports=True
    ),
    "scripted-sloppy": Persona(
        wording="casual",
        plans="follows",
        tells="found",
        side_width=0.34,
        answer_rate=0.8,
        miss_rate=0.2,
        wander_rate=0.2,
        delay=1,
    ),
    "scripted-mistaken": Persona(search="rows", error_rate=0.3, side_width=0.45, asks_every=80),
    "scripted-precise": Persona(
        wording="polite", search="roaming", finest="square", reads="landmarks", side_width=0.34
    ),
}
"""The partners that no parameter was tuned beside."""

POPULATION = TUNING | HELD_OUT
"""Every scripted partner, by the name that seats it."""
