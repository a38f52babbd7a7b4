"""The one error that bad input raises, how it is told, and checks that many callers share."""

import math
import os
import sys
import traceback
from collections.abc import Collection
from numbers import Integral, Real
from pathlib import Path

_MOST_BITS = 1000
"""A larger integer may neither fit a float nor be printable."""
_HUGE = 2**_MOST_BITS - 1


class InputError(ValueError):
    """Bad input. The message is one line that says what is wrong and what would be right."""


class AgentError(InputError):
    """A user's agent, task or metric raised, or returned something illegal.

    Attributes:
        trace: The traceback of the user's own code, if it raised.
        row: In a table of deals, the game in which it happened.
    """

    def __init__(self, message: str, trace: str = "", row: int = 0) -> None:
        super().__init__(message)
        self.trace, self.row = trace, row


def users_error(where: str, error: BaseException) -> AgentError:
    """Return one line for an exception in a user's code, with the traceback of their own frames.

    Args:
        where: Whose code it was and when, as in "Mine in seat 0, turn 3".
        error: What it raised.
    """
    package = str(Path(__file__).parents[1]) + os.sep
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(package)]
    cause = " ".join(f"{type(error).__name__}: {error}".removesuffix(": ").split())
    return AgentError(f"{where}: {cause}", "".join(report.format()))


def note(text: str) -> None:
    """Print an error or a warning as one line on standard error."""
    print("cardsbot:", " ".join(text.splitlines()), file=sys.stderr)


def install_hint(extra: str) -> str:
    """Return the words that tell a user how to install one of our extras."""
    return f'install the {extra} extra, with pip install "cardsbot[{extra}]"'


def one_of(what: str, value: object, choices: Collection[str]) -> str:
    """Return the choice that `value` names, in any letter case.

    Args:
        what: The setting's name, for the error.
        value: What the user gave.
        choices: The names allowed, in lower case.

    Raises:
        InputError: If it names none of them.
    """
    name = str(value).strip().lower()
    if name not in choices:
        raise InputError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
    return name


def whole_number(what: str, value: object, least: int, most: int | None = None) -> int:
    """Return `value` as an int, if it is a whole number within the limits.

    Args:
        what: The setting's name, for the error.
        value: What the user gave.
        least: The smallest allowed.
        most: The largest allowed, if there is one.

    Raises:
        InputError: If it is not. A bool or a float is not.
    """
    if type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool)):
        number = int(value)
        if least <= number <= (_HUGE if most is None else most):
            return number
    wanted = f"of {least:,} or more" if most is None else f"from {least:,} to {most:,}"
    raise InputError(f"{what} must be a whole number {wanted}, not {_shown(value)}")


def real_number(
    what: str,
    value: object,
    *,
    above: float = -math.inf,
    least: float = -math.inf,
    most: float = math.inf,
) -> float:
    """Return `value` as a float, if it is a number within the limits.

    Args:
        what: The setting's name, for the error.
        value: What the user gave.
        above: A lower limit that is itself refused.
        least: A lower limit that is itself allowed.
        most: The largest allowed.

    Raises:
        InputError: If it is not. A bool or NaN is not.
    """
    if type(value) is float or (isinstance(value, Real) and not isinstance(value, bool)):
        too_large = isinstance(value, int) and value.bit_length() > _MOST_BITS
        number = math.nan if too_large else float(value)
        if above < number and least <= number <= most:
            return number
    limits = [f"above {above:g}" if above >= least else f"of {least:g} or more"]
    if most < math.inf:
        limits.append(f"at most {most:g}")
    raise InputError(f"{what} must be a number {' and '.join(limits)}, not {_shown(value)}")


def _shown(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        return "one of hundreds of digits"
    return repr(value) if isinstance(value, str) else str(value)
