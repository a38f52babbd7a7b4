"""The POMDPs that ListenerBot and DialogBot solve on the regions task.

They follow Vogel, Bodoia, Potts and Jurafsky, "Emergence of Gricean maxims from multi-agent
decision theory" (NAACL 2013). With P places, a state is (x, c, h):

- x, which the bot observes: its place, and whether it has found the card there;
- c, the card's place, which never changes;
- h, the state of the partner as the bot imagines it, of which the last is "at the card".

One more state comes before the deal, and one after the win. The actions are the game's: search,
travel to a place, and say "the card is at m". The bot's own move is deterministic, and h moves by
a `PartnerModel`, which depends on c and on what the bot says. The reward is 1 on the turn when
both are at the card, less the cost of a turn (for ListenerBot) or of a message (for DialogBot).

ListenerBot's partner has the one state "at the card", so it wins by finding the card. DialogBot's
is `listening_partner`. Nothing rewards speech or truth: DialogBot speaks only because a message
changes where its partner goes.

Messages heard are not observations of the model, since the bot cannot count on getting any. They
are evidence in the belief update (`Problem.likelihood`), and in beliefs that the solver samples.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cardsbot.agents.params import DialogParams
from cardsbot.base.errors import InputError
from cardsbot.game import Game
from cardsbot.solvers.model import Model, Stack, compact

DEAL, WON = 0, 1


@dataclass(frozen=True)
class PartnerModel:
    """An imagined partner: a Markov chain of H states, the last of which is being at the card.

    The *hidden* part of the POMDP's state is numbered `card * H + partner's state`.

    Attributes:
        start: `[card, h]` is the probability that it starts in h.
        transitions: Matrices over the hidden part, which leave the card where it is: for a
            turn on which the bot is silent, and then for one on which it says each meaning.
        speech_rate: `[h]` is the probability, above 0, that it says where the card is on a turn.
    """

    start: np.ndarray
    transitions: list[sparse.csr_array]
    speech_rate: np.ndarray

    def checked(self, game: Game) -> "PartnerModel":
        """Return a copy in standard form, or raise `InputError` if it does not fit a game."""
        start, talk = np.array(self.start, float), np.array(self.speech_rate, float)
        turns = [sparse.csr_array(turn, dtype=float) for turn in self.transitions]
        h, count = talk.size, 1 + len(game.messages)
        hidden = game.n_places * h
        if talk.shape != (h,) or h < 2 or not ((talk > 0) & (talk <= 1)).all():
            raise InputError(
                "a partner model's speech_rate must be 2 or more chances, each above 0"
            )
        if start.shape != (game.n_places, h) or not _is_stochastic(start) or start[:, -1].any():
            raise InputError(
                f"a partner model's start must have shape {(game.n_places, h)} and rows that sum "
                "to 1, with 0 for the last state, which is being at the card"
            )
        if [turn.shape for turn in turns] != [(hidden, hidden)] * count:
            raise InputError(f"a partner model needs {count} matrices, each {hidden} by {hidden}")
        for number, turn in enumerate(turns):
            before, after = turn.nonzero()
            leaves = (before % h == h - 1) & (after != before)
            if not _is_stochastic(turn) or (before // h != after // h).any() or leaves.any():
                raise InputError(
                    f"matrix {number} of the partner model must have rows that sum to 1, never "
                    "move the card, and keep a partner that is at the card there"
                )
        return PartnerModel(start, turns, talk)


def _is_stochastic(matrix: np.ndarray) -> bool:
    return bool(matrix.min() >= 0 and np.allclose(matrix.sum(axis=1), 1))


def no_partner(game: Game, message_rate: float) -> PartnerModel:
    """Return a lone searcher's partner, who is at the card and speaks on a share of the turns."""
    still = sparse.csr_array(sparse.identity(game.n_places))
    return PartnerModel(np.ones((game.n_places, 1)), [still], np.array([message_rate]))


def listening_partner(game: Game, params: DialogParams, likelihoods: np.ndarray) -> PartnerModel:
    """Return DialogBot's partner: a simplified ListenerBot, in the state `place * P + b`.

    Its belief is reduced to one place b, where the paper's QMDP policy is to walk a shortest path
    to b and search there. After a miss it draws another b uniformly, forgetting earlier misses, and
    after a find it stays. With N places in its connected part, hearing m after its move takes b to
    b' with a probability proportional to

        Pr(m | b') ((1 - drift) [b' = b] + drift / N).

    Args:
        game: A game of regions.
        params: For `drift` and `found_odds`.
        likelihoods: `[m, p]` is the partner's Pr(m | p).
    """
    n, own, drift = game.n_places, np.eye(game.n_places), params.drift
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
    for likelihood in likelihoods:
        swayed = _rows(likelihood * ((1 - drift) * own + drift * _rows(near)))
        heard = sparse.block_diag([sparse.csr_array(swayed)] * n + [[[1.0]]])
        turns.append(sparse.csr_array(silent @ sparse.block_diag([heard] * n)))

    start = _rows((near[:, :, None] & near[:, None, :]).reshape(n, n * n))
    talk = np.append(np.full(n * n, 1 / params.found_odds), 1.0)
    return PartnerModel(np.pad(start, ((0, 0), (0, 1))), turns, talk)


def _rows(weights: np.ndarray) -> np.ndarray:
    """Scale each row that has any weight to sum to 1."""
    totals = weights.sum(axis=-1, keepdims=True)
    return weights / np.where(totals > 0, totals, 1)


def _reachable(reached: np.ndarray, turns: list[sparse.csr_array]) -> np.ndarray:
    """Mark all the states that some sequence of turns leads to, from those marked."""
    while ((more := reached | (sum(reached @ turn for turn in turns) > 0)) != reached).any():
        reached = more
    return reached


class Problem:
    """The search for the card beside a partner: the numbering of its states, and its POMDP.

    Args:
        game: A game of regions.
        partner: The imagined partner.
        noise: The noise with which the bot itself reads messages.

    Attributes:
        states: `[seen, hidden]` is the model's state, or -1 for none. What is seen is the bot's
            place, plus P if it has found the card there.
        likelihood: `[m, hidden]` is the chance of hearing "the card is at m" on a turn.
    """

    def __init__(self, game: Game, partner: PartnerModel, noise: float) -> None:
        self.game, self.partner = game, partner
        n, h = partner.start.shape
        self._card = np.repeat(np.arange(n), h)
        at_card = self._card == np.arange(n)[:, None]
        partner_there = np.arange(n * h) % h == h - 1
        reached = _reachable((partner.start.ravel() > 0) | partner_there, partner.transitions)
        possible = (game.parts[:, None] == game.parts[self._card]) & reached
        playing = np.vstack([possible, possible & at_card & ~partner_there])
        self.states = np.where(playing, WON + playing.cumsum().reshape(playing.shape), -1)
        self.states[n:][at_card & partner_there] = WON
        self._seen, self._hidden = np.nonzero(playing)
        self.likelihood = np.kron(game.likelihood(noise), partner.speech_rate)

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
        """`likelihood`, by the model's states."""
        return np.pad(self.likelihood[:, self._hidden], ((0, 0), (2, 0)))

    def seen_as(self, alone: "Problem") -> np.ndarray:
        """Each state as a lone searcher's, or -1 where the bot is not searching."""
        searching = self._seen < self.game.n_places
        states = np.where(searching, alone.states[self._seen, self._card[self._hidden]], -1)
        return np.pad(states, (2, 0), constant_values=-1)

    def model(
        self, discount: float, turn_cost: float = 0.0, speech_costs: np.ndarray | float = 0.0
    ) -> Model:
        """Return the POMDP, whose actions have the game's numbers.

        Args:
            discount: What a reward one turn later is worth.
            turn_cost: What each turn costs, where the win is worth 1.
            speech_costs: `[m]` is what it costs to say "the card is at m", in the same unit.
        """
        game, n = self.game, self.game.n_places
        actions = range(game.n_moves + len(self.partner.transitions))
        count = len(self._hidden) + 2
        shown = np.concatenate([[2 * n, 2 * n], self._seen])
        observations = sparse.csr_array((np.ones(count), (np.arange(count), shown)))
        won = np.arange(count) == WON
        transitions, rewards = Stack("transitions"), np.empty((len(actions), count))
        for action in actions:  # One at a time, to keep the peak of memory low.
            transitions.extend([matrix := self._transitions(action)])
            rewards[action] = matrix @ won
        rewards -= turn_cost
        rewards[1 + game.n_moves :] -= np.reshape(speech_costs, (-1, 1))
        rewards[:, [DEAL, WON]] = 0
        return Model(
            transitions,
            [observations] * len(actions),
            rewards,
            discount,
            np.arange(count) == DEAL,
            action_names=[game.action_name(action) for action in actions],
            observation_names=[f"{at} {p}" for at in ("at", "card at") for p in range(n)] + ["won"],
        )

    def _transitions(self, action: int) -> sparse.csr_array:
        """T[action]: the partner takes its turn, and the bot moves or searches."""
        game, n = self.game, self.game.n_places
        place = np.arange(2 * n) % n
        there = game.next_place[place, action] if action <= game.n_moves else place
        # Walking off the card counts as losing it, which spares the model P times as many states.
        keeps = (action == 0) | ((np.arange(2 * n) >= n) & (there == place))
        found = keeps[:, None] & (there[:, None] == self._card)
        lands = np.where(found, self.states[n + there], self.states[there]).astype(np.int32)

        turn = compact(self.partner.transitions[max(action - game.n_moves, 0)].copy())[self._hidden]
        after = lands[np.repeat(self._seen.astype(np.int32), np.diff(turn.indptr)), turn.indices]
        count = len(self._hidden) + 2
        playing = compact(sparse.csr_array((turn.data, after, turn.indptr), (count - 2, count)))

        ends = np.zeros((2, count))
        own_start = _rows(game.parts[:, None] == game.parts)[self._card].T
        dealt = self.states[:n] >= 0
        ends[DEAL, self.states[:n][dealt]] = (own_start * self.partner.start.ravel() / n)[dealt]
        ends[WON, WON] = 1
        return sparse.vstack([compact(sparse.csr_array(ends)), playing], format="csr")


def with_objective(model: Model, rewards: np.ndarray, discount: float) -> Model:
    """Return a copy of a model with other rewards, `[action, state]`, and another discount."""
    return Model(
        model.transitions,
        model.observations,
        rewards,
        discount,
        model.start,
        action_names=model.action_names,
        observation_names=model.observation_names,
    )
