"""The parameter record of each built-in bot: every constant that shapes its play of one card.

Each field is an option of the bot, as in `DialogBot(drift=0.5)` or `dialog@drift=0.5`. A task
refuses the options that have no effect on it.
"""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar

from cardsbot.base.errors import real_number, whole_number
from cardsbot.game.game import NOISE


def _option(default: float, *, shown: bool = False, **limits: float) -> Any:
    """A field with its limits. `repr` has it if it is `shown`, or differs from its default."""
    return dataclasses.field(default=default, metadata={"limits": limits, "shown": shown})


@dataclass(frozen=True, repr=False)
class Params:
    """The parameters that every planning bot has.

    `noise`, `effort` and `seed` always count. The rest count where the bot plans its route online.

    Attributes:
        noise: The share of a message's likelihood that is the same in every place.
        effort: The amount of computation before the first game. It is a count of operations, so a
            seed gives the same bot on any machine. A unit takes a few seconds at most.
        seed: The seed of that computation, which is separate from the seed of the games.
        max_openings: On a board of up to this many places, every start has a route planned before
            the game. Larger boards have proportionally fewer, and at least 16.
        opening_tries: Annealing steps for each place of such a route, for each unit of effort.
        temperature: The initial temperature of that annealing, in moves.
        replan_tries: Annealing steps for each place of a route that is planned during a game.
        careful_replans: After a partner has said that the card is at more of the game's meanings
            than this, which cannot all be true, routes get a tenth of those steps.
        replan_wait: The turns that a game must have lasted, for each piece of news, before a whole
            route is planned again. Until then the bot picks one place at a time. The turns are in
            proportion on a board of more than 256 places.
        replan_below: A route is planned again when this share of its probability is left.
        patience: A bot ignores news until it searches somewhere new, once it has failed to do so
            for this many turns more than it takes to cross the board.

    Raises:
        InputError: If a value is not a number within its limits.
    """

    name: ClassVar[str]
    noise: float = _option(NOISE, shown=True, least=1e-9, most=1)
    effort: float = _option(3.0, shown=True, above=0, most=1000)
    seed: int = _option(0, shown=True, least=0)
    max_openings: int = _option(256, least=16, most=1000)
    opening_tries: int = _option(300, least=1, most=10_000)
    temperature: float = _option(2.0, least=0, most=1000)
    replan_tries: int = _option(60, least=0, most=10_000)
    careful_replans: int = _option(4, least=0, most=1_000_000)
    replan_wait: int = _option(8, least=0, most=1_000_000)
    replan_below: float = _option(0.02, least=0, most=1)
    patience: int = _option(4, least=0, most=1_000_000)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            check: Any = whole_number if field.type is int else real_number
            value = check(field.name, getattr(self, field.name), **field.metadata["limits"])
            object.__setattr__(self, field.name, value)

    def __repr__(self) -> str:
        options = [
            f"{field.name}={getattr(self, field.name)!r}"
            for field in dataclasses.fields(self)
            if field.metadata["shown"] or getattr(self, field.name) != field.default
        ]
        return f"{self.name}({', '.join(options)})"


@dataclass(frozen=True, repr=False)
class ListenerParams(Params):
    """ListenerBot's parameters. Those that it adds are for its POMDP on regions.

    Attributes:
        discount: What a win one turn later is worth.
        turn_cost: What a turn costs, where the win is worth 1.
        message_rate: The chance of a message on a turn, in the beliefs that the solver samples.
    """

    name: ClassVar[str] = "ListenerBot"
    discount: float = _option(0.999, shown=True, least=0.9, most=0.9999)
    turn_cost: float = _option(0.01, least=0, most=1)
    message_rate: float = _option(0.3, above=0, most=1)


@dataclass(frozen=True, repr=False)
class DialogParams(Params):
    """DialogBot's parameters.

    Attributes:
        discount: What a win one turn later is worth. A move thus costs 1 - discount wins.
        speech_cost: What a message costs, where the win is worth 1.
        trust: On squares, the prior probability that a partner who speaks is another DialogBot.
        drift: On regions, the weight of the uniform part of the imagined partner's prior when it
            hears a message. At 0 no message changes the place that it believes in.
        found_odds: On regions, how much likelier a partner is to speak once it has found the card.
        message_rate: On regions, the chance of a message on a turn, in the beliefs that the solver
            samples for a lone search.
        least_search_effort: On regions, the lone search is solved with at least this effort, so
            that a bot whose solving was stopped early is never stuck.
    """

    name: ClassVar[str] = "DialogBot"
    discount: float = _option(0.99, shown=True, least=0.9, most=0.9999)
    speech_cost: float = _option(0.001, shown=True, least=0, most=1000)
    trust: float = _option(0.5, least=0, most=0.999)
    drift: float = _option(0.2, shown=True, least=0, most=1)
    found_odds: float = _option(1000.0, least=1, most=1e9)
    message_rate: float = _option(0.3, above=0, most=1)
    least_search_effort: float = _option(0.1, least=0, most=1000)


@dataclass(frozen=True, repr=False)
class PragmaticParams(Params):
    """PragmaticBot's parameters.

    Attributes:
        trust: The prior probability that a partner who speaks is another PragmaticBot.
        price: What a message costs, in moves.
        strangers: The share of its games that it plans to play beside another kind of partner.
        forgetful: The probability that a stranger goes by the latest message alone.
        hasty: The probability that it goes by the first alone, if not by the latest.
        plain_speech: The probability that a stranger uses words in their plain geometric sense,
            and not with the meanings estimated from people.
        rationality: The rationality (alpha) of a stranger with people's meanings, an RSA speaker.
        plain_rationality: The same for a stranger who speaks plainly.
        lateness_power: Beside a stranger, a place's weight is this power of the mean turn on which
            a searcher who plans nothing reaches it.
        least_share: The least weight that a role gives a place, so that each goes on to search
            everything in case its partner does not do its share.
        loyalty: In judging a division of the board, the weight of each move that it loses beside a
            silent partner, where a move beside another PragmaticBot has weight 1.
    """

    name: ClassVar[str] = "PragmaticBot"
    trust: float = _option(0.95, shown=True, least=0, most=0.999)
    price: float = _option(0.03, least=0, most=1e6)
    strangers: float = _option(0.5, least=0, most=1)
    forgetful: float = _option(0.3, least=0, most=1)
    hasty: float = _option(0.2, least=0, most=1)
    plain_speech: float = _option(0.3, least=0, most=1)
    rationality: float = _option(6.0, least=0, most=100)
    plain_rationality: float = _option(2.0, least=0, most=100)
    lateness_power: float = _option(0.5, least=0, most=10)
    least_share: float = _option(0.03, above=0, most=1)
    loyalty: float = _option(2.0, least=0, most=1000)


_IN_PLAY = {"careful_replans", "replan_wait"}
ROUTE_OPTIONS = frozenset(field.name for field in dataclasses.fields(Params)) - _IN_PLAY
"""The options that matter to every bot that plans its route online."""
