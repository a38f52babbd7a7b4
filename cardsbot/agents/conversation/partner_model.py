"""A Bayesian filter over the card's place and the partner's style and status.

The belief is `joint[p, s, k]`: the card is at place p, the partner has style s (see `params`), and
its status k is that it keeps to the plan, roams as it pleases, or has found the card. Each turn, a
partner with status k reaches an unsearched place p, and so finds a card there, with probability

    hazard[k, p] = rate effort[k, p] / (Σ_q unseen[k, q] effort[k, q] + stragglers Σ_q effort[k, q])

where `unseen[k, q]` is the probability that it has not searched q. Whatever it says, and its
silence, multiply the belief by their likelihood. No likelihood is 0, so only the bot's own search
rules a place out.
"""

import math

import numpy as np

from cardsbot.agents.beliefs import posterior
from cardsbot.agents.conversation.params import KIN, SILENT
from cardsbot.agents.conversation.tables import Tables, share_weights
from cardsbot.base.jit import kernel

KEEPS, ROAMS, FOUND = range(3)
_SAMPLE = 12
"""So many places stand for the area in which a partner says it is."""


@kernel
def _advance(
    joint: np.ndarray,
    unseen: np.ndarray,
    effort: np.ndarray,
    silence: np.ndarray,
    rate: float,
    stragglers: float,
) -> None:
    """Weigh a partner at the card by `silence[s]`, and then let a turn of its search pass."""
    places, styles, total = joint.shape[0], joint.shape[1], 0.0
    for p in range(places):
        for s in range(styles):
            joint[p, s, FOUND] *= silence[s]
            total += joint[p, s, KEEPS] + joint[p, s, ROAMS] + joint[p, s, FOUND]
    scale = 1 / total if total > 0 else 1.0
    for p in range(places):
        for s in range(styles):
            joint[p, s, FOUND] *= scale
    for k in range(FOUND):
        left = rate
        for p in range(places):
            left += (unseen[k, p] + stragglers) * effort[k, p]
        for p in range(places):
            hazard = rate * effort[k, p] / left
            unseen[k, p] *= 1 - hazard
            for s in range(styles):
                mass = joint[p, s, k] * scale
                joint[p, s, k] = mass * (1 - hazard)
                joint[p, s, FOUND] += mass * hazard


class PartnerModel:
    """What the bot believes of the card and of its partner.

    Args:
        tables: The game's tables.
        place: Where the bot starts. The card and the partner are in the same part of the board.

    Attributes:
        joint: `[p, s, k]`, as above.
        unseen: `[k, p]` is the probability that a partner with status k has not searched p.
        effort: `[k, p]` is how much of its search such a partner spends on p, from 0 to 1.
        told: Whether the partner has said that it has found the card.
        claims: The descriptions that it has given of the card, since its last conflicting one.
        granted: `[p]` is whether p fits all that it has said of the card since then, by geometry.
        refuted: Whether the bot's own search has made those claims unlikely.
        located: Whether the partner has said where it is, or has been asked.
        more_to_tell: What is left, from 1 down, of the chance that asking for more will help.
    """

    def __init__(self, tables: Tables, place: int) -> None:
        game, params = tables.game, tables.params
        self._tables = tables
        self._reachable = 1.0 * (game.parts == game.parts[place])
        self.joint = np.zeros((game.n_places, len(params.styles), FOUND + 1))
        self.joint[:, :, ROAMS] = np.outer(self._reachable, params.styles)
        self.joint /= self.joint.sum()
        self.unseen, self.effort = np.tile(self._reachable, (2, 2, 1))
        self._worth = np.ones_like(self.joint)  # Of searching a place oneself.
        self._worth[:, :SILENT, ROAMS] = params.overlap
        self.told = self.refuted = self.located = False
        self.more_to_tell, self._divided_at, self._unread = 1.0, 0, 0
        self.claims: list[int] = []
        self.granted = self._reachable > 0
        self._silence = (
            1 - np.array(params.tells) * (not game.channel.mute),
            np.ones(len(params.tells)),
        )
        self._credit, self._turn = 1.0, 0
        self._kin_places, self._kin_said, self._in_series = self._reachable, 0, False
        self._stated: tuple[np.ndarray, int] | None = None

    # What it believes

    def card(self) -> np.ndarray:
        """`[p]` is the probability that the card is at p."""
        return self.joint.reshape(len(self.joint), -1).sum(axis=1)

    def states(self) -> np.ndarray:
        """`[s, k]` is the probability of each style and status."""
        return self.joint.sum(axis=0)

    def place(self) -> np.ndarray:
        """`[p]` is the probability that the partner is at p."""
        searching = self._searching()
        place = self.states()[:, :FOUND].sum(axis=0) @ searching + self.joint[..., FOUND].sum(
            axis=1
        )
        if self._stated is None:
            return place
        stated, turn = self._stated
        fresh = math.exp((turn - self._turn) / self._tables.mean_distance)
        return fresh * stated + (1 - fresh) * place

    def _searching(self) -> np.ndarray:
        """`[k, p]` is the probability that a partner with status k is at p."""
        places = self.unseen * self.effort
        places /= places.sum(axis=1, keepdims=True)
        on_its_way = math.exp((self._divided_at - self._turn) / self._tables.mean_distance)
        places[KEEPS] += on_its_way * (places[ROAMS] - places[KEEPS])
        return places

    def named_square(self) -> bool:
        """Whether the partner has given the card's row and column, and has not proved wrong."""
        worded = self._tables.game.places.n_worded
        return not self.refuted and any(claim >= worded for claim in self.claims)

    def search_weights(self) -> np.ndarray:
        """`[p]` is the chance that the card is at p and the partner will not report it first."""
        return np.einsum("psk,psk->p", self.joint, self._worth)

    # The search

    def advance(self, silent: bool) -> None:
        """Let a turn pass, in which the partner was silent or not."""
        tables = self._tables
        if silent and self._in_series:
            self._hear_series_end()
        silence = self._silence[self.told or not silent]
        rate, stragglers = 1 / tables.turns_per_place, tables.params.stragglers
        _advance(self.joint, self.unseen, self.effort, silence, rate, stragglers)
        self._turn += 1

    def rule_out(self, place: int) -> None:
        """The bot has searched a place in vain."""
        self.joint[place] = 0

    def check_claims(self) -> None:
        """Notice if the area that the partner named has been searched in vain."""
        if self.claims and not self.refuted:
            named = self._tables.cover(self.claims[-1]) > 0.5
            if self.card()[named].sum() < self._tables.params.refuted:
                self.refuted, self.more_to_tell = True, 1.0

    def find(self, place: int) -> None:
        """The bot has found the card."""
        there = self.joint[place] + np.finfo(float).tiny
        self.joint[:] = 0
        self.joint[place] = there / there.sum()

    def divide(self, mine: np.ndarray, theirs: np.ndarray) -> None:
        """A division has been proposed, as the places of the bot's share and of the partner's."""
        params, states = self._tables.params, self.states()[:, :FOUND].sum(axis=0)
        self.unseen[:] = states @ self.unseen / states.sum()
        self.effort[KEEPS] = np.where(theirs, 1, params.stray) * self._reachable
        self._worth[:, :SILENT, KEEPS] = share_weights(mine, theirs, params)[:, None]
        self._divided_at = self._turn
        searching, heeds = self.joint[..., :FOUND].sum(axis=2), np.array(params.heeds)
        self.joint[..., KEEPS], self.joint[..., ROAMS] = searching * heeds, searching * (1 - heeds)

    # What the partner says

    def hear_text(self, own_words: bool | None) -> None:
        """Any text. `own_words` is whether this bot would word it so, or None if anyone might."""
        params = self._tables.params
        likelihood = np.array(params.speaks)
        if own_words is not None:
            likelihood[KIN] *= 1 / params.same_words if own_words else self._tables.garbled
        self._weigh(likelihood[:, None])

    def hear_unread(self) -> None:
        """A text that could not be read. It may tell of the card, unless the partner is chatty."""
        self._unread += 1
        chatter = min(self._tables.params.unread * self._unread**2, 1)
        self._weigh(np.array([chatter, chatter, 1]))

    def hear_found(self) -> None:
        """It says that it has found the card."""
        if not self.told:
            alarm = self._tables.params.false_alarm
            self._weigh(np.array([alarm, alarm, 1]))
        self.told = True

    def hear_not_found(self) -> None:
        """It does not know where the card is, or, if it has named a place, can say no more."""
        params = self._tables.params
        if self.claims and not self.refuted:
            self.more_to_tell *= params.fruitless
        else:
            self._weigh(np.array([1, 1, params.false_denial + self._tables.game.channel.noise]))
            self.told, self.claims, self.refuted = False, [], False
            self.granted, self.more_to_tell = self._reachable > 0, 1.0

    def hear_claim(self, description: int) -> None:
        """It says where the card is. A repeat is no new evidence."""
        tables, params = self._tables, self._tables.params
        self.hear_found()
        if description in self.claims:
            self.more_to_tell *= self._tables.params.fruitless
            return
        fit, belief = tables.claim(description), self.card()
        conflicts = self.refuted or (bool(self.claims) and belief @ fit < params.surprise)
        if self.claims:  # It may be correcting itself.
            found = self.joint[:, KIN + 1 :, FOUND]
            found += (
                params.correction * np.outer(belief > 0, found.sum(axis=0)) / (belief > 0).sum()
            )
        right = (1 - tables.error) * self._credit
        likelihood = np.ones_like(self.joint)
        likelihood[..., FOUND] = (right * fit + 1 - right)[:, None]
        likelihood[:, KIN, FOUND] = self._read_as_kin(description)
        self._weigh(likelihood)
        self.claims = [description] if conflicts else [*self.claims, description]
        self.refuted = False
        self.granted = (self.granted | conflicts) & tables.truth(description)
        self._credit *= params.credit if conflicts else 1

    def hear_answer(self, description: int, true: bool) -> None:
        """It says that a description is true of the card's place, or that it is not."""
        covers = self._tables.cover(description)
        self.granted = self.granted & (self._tables.truth(description) == true)
        right = (
            1 - self._tables.params.answer_error - self._tables.game.channel.noise / 2
        ) * self._credit
        self._weigh((right * (covers if true else 1 - covers) + 1 - right)[:, None, None])

    def hear_report(self, description: int) -> None:
        """It says that it has searched an area in vain."""
        self.hear_answer(description, true=False)
        self.unseen *= 1 - (1 - self._tables.params.answer_error) * self._tables.cover(description)
        self.unseen += np.finfo(float).tiny * self._reachable

    def hear_place(self, description: int) -> None:
        """It says where it is. If it roams, it will search around there first."""
        tables, params = self._tables, self._tables.params
        fit = tables.claim(description) + tables.error
        self._weigh(np.append(self._searching() @ fit, 1))
        stated = posterior(self._reachable, fit)
        self._stated, self.located = (stated, self._turn), True
        sample = stated.cumsum().searchsorted((np.arange(_SAMPLE) + 0.5) / _SAMPLE)
        reach = params.nearby * tables.mean_distance
        near = np.exp(-tables.game.distances[sample] / reach).mean(axis=0)
        effort = self.effort[ROAMS] = near / near.max() + params.stray * self._reachable
        self._worth[:, :SILENT, ROAMS] = params.overlap ** (effort / effort.mean())[:, None]

    def hear_consent(self, agrees: bool | None) -> None:
        """It agrees to the plan, refuses it, or (None) has let it pass in silence."""
        params = self._tables.params
        yes, no = np.array(params.agrees), np.array(params.refuses)
        likelihood = np.ones(self.joint.shape[1:])
        likelihood[:, :FOUND] = 1 - yes - no if agrees is None else yes if agrees else no
        likelihood[:, FOUND] = likelihood[:, ROAMS]
        likelihood[KIN] = 1 if agrees else self._tables.garbled
        if agrees is None:
            likelihood[SILENT] = 1
        self._weigh(likelihood)

    def hear_no_answer(self) -> None:
        """A question has gone unanswered."""
        params = self._tables.params
        self.more_to_tell *= params.unanswered if self.claims else 1
        self._weigh(1 - np.transpose([params.replies, params.replies, params.answers]))

    def _read_as_kin(self, description: int) -> np.ndarray:
        """The pragmatic listener's likelihood: 1 where the RSA speaker would say this next."""
        series, garbled = self._tables.descriptions.series, self._tables.garbled
        said = min(self._kin_said, series.shape[1] - 1)
        before, fits = self._kin_places.sum(), self._kin_places * (series[:, said] == description)
        self._kin_places, self._kin_said, self._in_series = fits, said + 1, True
        return fits * before / max(fits.sum(), 1) + garbled

    def _hear_series_end(self) -> None:
        series = self._tables.descriptions.series
        goes_on = series[:, min(self._kin_said, series.shape[1] - 1)] >= 0
        self.joint[goes_on, KIN, FOUND] *= self._tables.params.stops_early
        self._in_series = False

    def _weigh(self, likelihood: np.ndarray) -> None:
        spread = np.broadcast_to(likelihood, self.joint.shape).ravel()
        self.joint = posterior(self.joint.ravel(), spread).reshape(self.joint.shape)
