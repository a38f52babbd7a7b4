"""Model files: Cassandra's `.pomdp` and APPL's `.pomdpx`. See docs/pomdp-format.md."""

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath
from cardsbot.solvers.model import Model, RowError, check_discount
from cardsbot.solvers.pomdp_file import tables
from cardsbot.solvers.pomdp_file.pomdpx import read_pomdpx
from cardsbot.solvers.pomdp_file.preamble import ACTIONS, OBSERVATIONS, STATES, Preamble
from cardsbot.solvers.pomdp_file.scanner import O, T, read_rules
from cardsbot.solvers.pomdp_file.writer import write_pomdp
from cardsbot.solvers.source import Source, peek

__all__ = ["read_pomdp", "write_pomdp"]


def read_pomdp(path: FilePath, discount: float | None = None) -> Model:
    """Read a model.

    Args:
        path: A `.pomdp` or `.pomdpx` file, gzipped if its name ends in `.gz`.
        discount: Overrides the file's.

    Raises:
        InputError: With the line and the cause, if the file is malformed or past a limit.
    """
    if discount is not None:
        discount = check_discount(discount)
    first, pieces = peek(path)
    if first == "<":
        return read_pomdpx(path, pieces, discount)
    source = Source(path, pieces)
    preamble = Preamble(source, discount)
    rules = tables.Rules(*read_rules(source, preamble), preamble.sizes)
    sized = [tables.probabilities(source, rules, table, preamble.start) for table in (T, O)]
    transitions, observations = map(list, sized)
    rewards = tables.rewards(source, rules, transitions, observations)
    if preamble.negated_costs:
        rewards = 0.0 - rewards
    try:
        return Model(
            transitions,
            observations,
            rewards,
            preamble.discount,
            preamble.start,
            state_names=preamble.names[STATES],
            action_names=preamble.names[ACTIONS],
            observation_names=preamble.names[OBSERVATIONS],
            costs=preamble.costs or preamble.negated_costs,
        )
    except RowError as error:
        table = T if error.table == "transitions" else O
        position = rules.row_position(table, error.action, error.state)
        unset = ", but no line sets them" if position is None else ""
        raise source.error(f"{error}{unset}", position) from None
    except InputError as error:
        raise source.error(str(error)) from None
