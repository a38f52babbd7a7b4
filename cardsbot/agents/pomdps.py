"""The POMDPs that ListenerBot and DialogBot solve on the regions task.

A state is what the bot sees (its place, and whether it has found the card there), the card's
place, and the state of the partner as the bot imagines it. One more state comes before the deal,
and one after the win. Messages heard are not in the model: they are evidence that the bot may
get but cannot count on.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cardsbot.game import Game
from cardsbot.solvers.model import Model, compact

DEAL, WON = 0, 1
_FOUND_ODDS = 1000
"""How much likelier a partner is to speak of the card once it has found it."""


@dataclass(frozen=True)
class Partner:
    """A partner with H states, the last of which is being at the card.

    The *hidden* part of a state is numbered `card * H + partner's state`.

    Attributes:
        start: `[card, h]` is how likely it is to start in h.
        turns: Matrices over the hidden part: a turn of silence, then of saying each meaning.
        talk: `[h]` is how likely it is to say where the card is, on any one turn.
    """

    start: np.ndarray
    turns: list[sparse.csr_array]
    talk: np.ndarray


def no_partner(game: Game) -> Partner:
    """ListenerBot's view: nobody to wait for or speak to, and now and then a message."""
    still = sparse.csr_array(sparse.identity(game.n_places))
    return Partner(np.ones((game.n_places, 1)), [still], np.array([0.3]))


def listening_partner(game: Game, noise: float, drift: float) -> Partner:
    """DialogBot's view: a ListenerBot acting by QMDP, in state `place * P + believed place`.

    It walks a shortest path to the place that it believes in and searches there. After a miss it
    believes in another place, and after a find it stays. Hearing m, once it has moved, takes its
    belief from b to b' with a chance proportional to Pr(m | b') ((1 - drift) [b' = b] + drift / P).
    """
    n, own = game.n_places, np.eye(game.n_places)
    near = game.parts[:, None] == game.parts
    to_goal = game.distances.T[None]
    onward = _rows(game.adjacency[:, None] & (to_goal < game.distances[:, :, None]))
    place, goal, there = np.nonzero(onward)
    walks = (onward[place, goal, there], place * n + goal, there * n + goal)
    redraw = _rows(near - own)
    steps = []
    for card in range(n):
        searched, goal = np.nonzero(redraw * (1 - own[card, :, None]))
        misses = (redraw[searched, goal], searched * (n + 1), searched * n + goal)
        finds = ([1.0, 1.0], [card * (n + 1), n * n], [n * n, n * n])
        chance, before, after = (np.r_[parts] for parts in zip(walks, misses, finds, strict=True))
        step = sparse.csr_array((chance, (before, after)), shape=(n * n + 1, n * n + 1))
        # Belief in another part of the board never arises; such states only need a row.
        steps.append(step + sparse.diags_array(1.0 * (step.sum(axis=1) == 0)))
    silent = sparse.csr_array(sparse.block_diag(steps))

    turns = [silent]
    for likelihood in game.likelihood(noise):
        swayed = _rows(likelihood * ((1 - drift) * own + drift * _rows(near)))
        hearing = sparse.block_diag([sparse.csr_array(swayed)] * n + [[[1.0]]])
        turns.append(sparse.csr_array(silent @ sparse.block_diag([hearing] * n)))

    start = _rows((near[:, :, None] & near[:, None, :]).reshape(n, n * n))
    talk = np.append(np.full(n * n, 1 / _FOUND_ODDS), 1.0)
    return Partner(np.pad(start, ((0, 0), (0, 1))), turns, talk)


def _rows(weights: np.ndarray) -> np.ndarray:
    """Scale each row that has any weight to sum to 1."""
    totals = weights.sum(axis=-1, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)


class Problem:
    """The search for the card beside a partner.

    Attributes:
        states: `[seen, hidden]` is the model's state, or -1 for none. What is seen is the bot's
            place, plus P if it has found the card there.
        hearing: `[m, hidden]` is the chance of hearing "the card is at m" on a turn.
    """

    def __init__(self, game: Game, partner: Partner, noise: float) -> None:
        self.game, self.partner = game, partner
        n, h = partner.start.shape
        self._card = np.repeat(np.arange(n), h)
        at_card = self._card == np.arange(n)[:, None]
        partner_there = np.arange(n * h) % h == h - 1
        possible = (game.parts[:, None] == game.parts[self._card]) & (
            (partner.start.ravel() > 0) | partner_there
        )
        playing = np.vstack([possible, possible & at_card & ~partner_there])
        self.states = np.where(playing, WON + playing.cumsum().reshape(playing.shape), -1)
        self.states[n:][at_card & partner_there] = WON
        self._seen, self._hidden = np.nonzero(playing)
        self.hearing = np.kron(game.likelihood(noise), partner.talk)

    @property
    def searching(self) -> np.ndarray:
        """`[place, hidden]` is the state before finding the card, or -1."""
        return self.states[: self.game.n_places]

    @property
    def waiting(self) -> np.ndarray:
        """`[place, h]` is the state at the card, or -1."""
        n = self.game.n_places
        return self.states[n:].reshape(n, n, -1)[np.arange(n), np.arange(n)]

    def evidence(self) -> np.ndarray:
        """`hearing`, by the model's states."""
        return np.pad(self.hearing[:, self._hidden], ((0, 0), (2, 0)))

    def seen_as(self, alone: "Problem") -> np.ndarray:
        """Each state as a lone searcher's, or -1 where the bot is not searching."""
        searching = self._seen < self.game.n_places
        states = np.where(searching, alone.states[self._seen, self._card[self._hidden]], -1)
        return np.pad(states, (2, 0), constant_values=-1)

    def model(self, discount: float, turn_cost: float, speech_cost: float) -> Model:
        """The POMDP, in which the win is worth 1. Its actions have the game's numbers."""
        game, n = self.game, self.game.n_places
        actions = range(game.n_moves + len(self.partner.turns))
        count = len(self._hidden) + 2
        shown = np.concatenate([[2 * n, 2 * n], self._seen])
        observations = sparse.csr_array((np.ones(count), (np.arange(count), shown)))
        won = np.arange(count) == WON
        rewards = np.array([self._transitions(action) @ won for action in actions])
        rewards -= turn_cost
        rewards[1 + game.n_moves :] -= speech_cost
        rewards[:, [DEAL, WON]] = 0
        return Model(
            map(self._transitions, actions),  # One at a time, to keep the peak of memory low.
            [observations] * len(actions),
            rewards,
            discount,
            np.arange(count) == DEAL,
            action_names=[game.action_name(action) for action in actions],
            observation_names=[f"{at} {p}" for at in ("at", "card at") for p in range(n)] + ["won"],
        )

    def _transitions(self, action: int) -> sparse.csr_array:
        game, n = self.game, self.game.n_places
        place = np.arange(2 * n) % n
        there = game.next_place[place, action] if action <= game.n_moves else place
        # Walking off the card counts as losing it, which spares the model P times as many states.
        keeps = (action == 0) | ((np.arange(2 * n) >= n) & (there == place))
        found = keeps[:, None] & (there[:, None] == self._card)
        lands = np.where(found, self.states[n + there], self.states[there])

        turn = self.partner.turns[max(action - game.n_moves, 0)][self._hidden]
        after = lands[np.repeat(self._seen, np.diff(turn.indptr)), turn.indices]
        count = len(self._hidden) + 2
        playing = compact(sparse.csr_array((turn.data, after, turn.indptr), (count - 2, count)))

        ends = np.zeros((2, count))
        own_start = _rows(game.parts[:, None] == game.parts)[self._card].T
        dealt = self.states[:n] >= 0
        ends[DEAL, self.states[:n][dealt]] = (own_start * self.partner.start.ravel() / n)[dealt]
        ends[WON, WON] = 1
        return sparse.vstack([sparse.csr_array(ends), playing], format="csr")
