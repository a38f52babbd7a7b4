"""What a message is worth: the moves that it is expected to save, less its cost.

The savings are estimates in closed form, not rollouts. With t turns for each place searched:

- A description saves the partner the places that it would have searched before the card's.
- A question saves the bot the places that the answer lets it skip, if the partner has found the
  card and answers. Until it is known to have found it, asking now only gains over asking later.
- A division saves the difference between two tabulated mean lengths of a game. Knowing where a
  roaming partner is saves a share of that, as the bot can then search elsewhere.
- A report that an area is empty shortens the partner's sweep. If the bot has R places left and
  the partner U ≥ R, the first of them finds the card after t (R/2 - R²/(6U)) turns on average.
"""

from typing import NamedTuple

import numpy as np

from cardsbot.agents.conversation.listener_model import ListenerModel
from cardsbot.agents.conversation.params import KIN
from cardsbot.agents.conversation.partner_model import FOUND, ROAMS, PartnerModel
from cardsbot.agents.conversation.tables import Tables


class Situation(NamedTuple):
    """All that the value of a message depends on.

    Attributes:
        tables: The game's tables.
        partner: What the bot believes of the card and of its partner.
        listener: What the partner knows.
        place: Where the bot is.
        unsearched: `[p]` is whether the bot has yet to search p.
        quiet_turns: The turns since the partner last spoke or was asked anything.
        states: `partner.states()`.
    """

    tables: Tables
    partner: PartnerModel
    listener: ListenerModel
    place: int
    unsearched: np.ndarray
    quiet_turns: int
    states: np.ndarray


def message_value(situation: Situation, act: str, descriptions: np.ndarray) -> np.ndarray:
    """Return the expected moves that each of some messages saves, less its cost.

    The turn that a text takes is not counted here, as it is shared by all the text's messages.

    Args:
        situation: The bot's beliefs.
        act: "card_at", "card_not_at", one of the three questions, or "i_search" for a division.
        descriptions: `[n]` has a description for each message; -1 for a message that has none.

    Returns:
        `[n]`, in moves.
    """
    tables = situation.tables
    delivered = (1 - tables.game.channel.noise) * (not tables.game.channel.mute)
    return delivered * _SAVINGS[act](situation, descriptions) - tables.price(act, descriptions)


def _describing(situation: Situation, descriptions: np.ndarray) -> np.ndarray:
    kin = situation.states[KIN].sum()
    return situation.listener.savings(descriptions, situation.place, kin)


def _dividing(situation: Situation, descriptions: np.ndarray) -> np.ndarray:
    tables = situation.tables
    heeds = situation.states[:, :FOUND].sum(axis=1) @ np.array(tables.params.heeds)
    return heeds * _division_savings(situation)[[tables.share_number(d) for d in descriptions]]


def _locating(situation: Situation, _: np.ndarray) -> np.ndarray:
    params = situation.tables.params
    replies = situation.states[:, ROAMS] @ np.array(params.replies)
    if replies < params.negligible:
        return np.zeros(1)
    return replies * params.locating_worth * _division_savings(situation).max(keepdims=True)


def _division_savings(situation: Situation) -> np.ndarray:
    """`[h]` is what taking half h saves, beside a partner that is sure to take the other."""
    tables, divisions = situation.tables, situation.tables.divisions
    start = divisions.nearest[situation.place]
    others = np.bincount(divisions.nearest, situation.partner.place(), len(divisions.starts))
    *divided, undivided = divisions.turns[:, start] @ others
    part = tables.game.parts == tables.game.parts[situation.place]
    return (undivided - np.array(divided)) * situation.unsearched.sum() / part.sum()


def _reporting(situation: Situation, descriptions: np.ndarray) -> np.ndarray:
    tables, partner = situation.tables, situation.partner
    sweeps = partner.unseen * partner.effort * ~situation.listener.reported
    mine = sweeps @ situation.unsearched + 1
    before = sweeps.sum(axis=1) + 1
    after = before - tables.descriptions.truths[descriptions] @ sweeps.T
    saved = tables.turns_per_place * mine**2 / 6 * (1 / after - 1 / before)
    heeds = tables.params.heeds_reports * np.array(tables.params.heeds)
    return saved @ (heeds @ situation.states[:, :FOUND])


def _asking_where(situation: Situation, _: np.ndarray) -> np.ndarray:
    tables, partner, params = situation.tables, situation.partner, situation.tables.params
    answers = _answers(situation)
    if answers < params.negligible:
        return np.zeros(1)
    belief = partner.card()
    search = _sweep(belief, tables)
    corner = search - _sweep(belief * tables.namings, tables).sum()
    answers *= partner.more_to_tell
    if partner.claims:
        detail = params.names_detail * params.detail_saves * search
        detail *= params.fruitless ** (len(partner.claims) - 1)
        return np.array([answers * (params.names_corner * corner + detail)])
    sooner = min(corner, situation.quiet_turns / 2 + answers * corner)
    return np.array([answers * sooner])


def _asking_if(situation: Situation, descriptions: np.ndarray) -> np.ndarray:
    tables, belief = situation.tables, situation.partner.card()
    error = tables.params.answer_error
    yes = error + (1 - 2 * error) * tables.descriptions.covers[descriptions]
    after = _sweep(belief * yes, tables) + _sweep(belief * (1 - yes), tables)
    return _answers(situation) * tables.params.question_worth * (_sweep(belief, tables) - after)


def _answers(situation: Situation) -> float:
    """The probability that the partner is a stranger that has found the card and will answer."""
    answers = np.array(situation.tables.params.answers)
    return float(situation.states[KIN + 1 :, FOUND] @ answers[KIN + 1 :])


def _sweep(weights: np.ndarray, tables: Tables) -> np.ndarray:
    """The weighted sum of the turns on which places are searched, the heaviest first."""
    return tables.turns_per_place * (np.sort(weights) @ np.arange(weights.shape[-1])[::-1])


_SAVINGS = {
    "card_at": _describing,
    "i_search": _dividing,
    "card_not_at": _reporting,
    "ask_card": _asking_where,
    "ask_if": _asking_if,
    "ask_partner": _locating,
}
