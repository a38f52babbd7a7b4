"""What batches measure on the six-card task: its yardsticks, and the relevance of what is said."""

from typing import Any

import numpy as np

from cardsbot.agents.loop import LOG_ACTION, make_log, make_outcomes
from cardsbot.agents.six.conventions import FixedRun, Porter
from cardsbot.agents.six.one_mind import play_with_one_mind
from cardsbot.base.errors import AgentError
from cardsbot.game import Record, deals
from cardsbot.game.rules import DEALER, KEY, PLACE, TURNS
from cardsbot.sims.batch import run_batch
from cardsbot.sims.columns import Form
from cardsbot.sims.maxims import SPEAKERS, Maxims
from cardsbot.sims.meter import Meter
from cardsbot.sims.pairing import Pairing
from cardsbot.sims.statistics import Ratio, Totals
from cardsbot.sims.workers import Workers
from cardsbot.tasks.six import RUNS
from cardsbot.tasks.six.cards import N_CARDS
from cardsbot.tasks.six.game import SixGame
from cardsbot.tasks.six.rules import HELD, IN_HAND

_SAID, _STATED, _TRUE, _REPORTED, _PURSUED, _IN_WON, _GATHERED, _ONE = range(8)
_FRACTIONS = {
    "messages": (_SAID, _ONE),
    "true": (_TRUE, _STATED),
    "reported": (_REPORTED, _ONE),
    "relevant": (_PURSUED, _REPORTED),
    "gathered": (_GATHERED, _IN_WON),
}
SHARES = ("true", "relevant", "gathered")
_SPAN = 20


def yardsticks_of(game: SixGame, games: int, seed: int) -> list[dict[str, Any]]:
    """Two players with one mind, and two scripted pairs that never speak, on a batch's deals."""
    totals, keys, plain = Totals(), deals.seed_keys(seed), Form(False, False, False, False)
    with Meter(games).showing("Playing with one mind") as advance:
        for first in range(0, games, _SPAN):
            table = deals.random_deals(game, keys, min(_SPAN, games - first), first)
            totals.add(plain.games(game, first, table, play_with_one_mind(game, table)))
            advance(len(table))
    rows = [totals.summary("one mind", exact=False)]
    for name, kind in (("scripted: porter", Porter), ("scripted: fixed run", FixedRun)):
        rows.append(run_batch(game, [(kind, kind)], games, seed).summaries()[0] | {"pair": name})
    return [row | {"paper": None, "yardstick": True, "lower_bound": False} for row in rows]


def tally(record: Record) -> np.ndarray:
    """Count what each seat said in a game.

    A card is reported when a player says that it has the card, or where it is. The run being
    pursued is the last suit or run proposed by either; before the first proposal it is that one,
    and if there never is one, the run that was gathered.
    """
    game, counts = record.game, np.zeros((2, _ONE + 1))
    assert isinstance(game, SixGame)
    said = [
        (turn, seat, message)
        for turn, actions in enumerate(record.actions)
        for seat, action in enumerate(actions)
        if action > game.n_moves and (message := game.said(action))
    ]
    lies = game.card_places(record.states[:, DEALER])
    held = tuple(np.flatnonzero(lies[-1] == IN_HAND).tolist())
    gathered = set(held if held in RUNS else ())
    plans = (set(each.cards) for *_, each in said if each.about in ("suit", "run"))
    pursued = next(plans, gathered)
    for turn, seat, (about, meaning, cards) in said:
        state, count = record.states[turn], counts[seat]
        count[_SAID] += 1
        if about in ("suit", "run"):
            pursued = set(cards)
        elif about in ("have", "card", "self"):
            if meaning is None:
                hand = state[seat, HELD : HELD + N_CARDS]
                true = hand[list(cards)].all() if cards else not hand.any()
            else:
                place = lies[turn, cards[0]] if cards else state[seat, PLACE]
                true = place != IN_HAND and game.truths[meaning, place]
            count[_STATED], count[_TRUE] = count[_STATED] + 1, count[_TRUE] + true
            count[_REPORTED] += len(cards)
            count[_PURSUED] += len(pursued.intersection(cards))
            count[_IN_WON] += len(cards) * bool(gathered)
            count[_GATHERED] += len(gathered.intersection(cards))
    return counts


def relevance_of(pairing: Pairing, exact: bool, workers: Workers) -> Maxims:
    """For each speaker, how much it said, how truly, and how much of it was to the point."""
    count = pairing.deals.count
    spans = (range(first, min(first + _SPAN, count)) for first in range(0, count, _SPAN))
    ratios = {each: {name: Ratio(name in SHARES) for name in _FRACTIONS} for each in SPEAKERS}
    with Meter(count).showing(f"Measuring {pairing.name}") as advance:
        for counts in workers.map(pairing, _tallies, spans):
            for speaker, seats in zip(SPEAKERS, ([0], [1], [0, 1]), strict=True):
                sums = counts[:, seats].sum(axis=1).T
                sums[_ONE] = 1
                for name, (above, below) in _FRACTIONS.items():
                    ratios[speaker][name].add(sums[above], sums[below], sums[_ONE])
            advance(len(counts))
    return {
        speaker: {
            name + part: figure
            for name, ratio in measures.items()
            for part, figure in zip(("", "_interval"), ratio.estimate(exact), strict=True)
        }
        for speaker, measures in ratios.items()
    }


def _tallies(pairing: Pairing, span: range) -> np.ndarray:
    game, table = pairing.game, pairing.deals.table(span)
    outcomes, counts = make_outcomes(1), []
    log = make_log(game.max_turns)
    for row, deal in enumerate(table):
        try:
            pairing.seats(table[row : row + 1], outcomes, log=log)
        except AgentError as error:
            raise pairing.blame(error, span[row]) from error.__cause__
        actions = log[: outcomes[0, TURNS], :, LOG_ACTION].tolist()
        counts.append(tally(Record(game, deal[:KEY].tolist(), actions, deal.item(KEY + 2))))
    return np.array(counts)
