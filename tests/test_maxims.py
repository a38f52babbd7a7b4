import json
from math import log2

import numpy as np
import pytest
from scipy import stats

from cardsbot import make_agent, make_game, measure_maxims, play, simulate, summarise
from cardsbot.game import parse_board
from cardsbot.sims.statistics import Ratio

HALL = {
    "task": "squares",
    "board": parse_board("...."),
    "meanings": {"west": [3, 3, 1, 1], "east": [1, 1, 3, 3]},
}
WEST, EAST, I_AM_WEST = 5, 6, 7
RIGHT, WRONG = 0.99 * 0.75 + 0.005, 0.99 * 0.25 + 0.005


class Script:
    """Plays a list of actions, and then stays."""

    def __init__(self, *actions):
        self.actions = actions

    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return (*self.actions[observation["turn"] :], 0)[0]


class Deaf:
    """A built-in bot in the plain loop, which misses what is said on some turns."""

    def __init__(self, name, turns=()):
        self.bot, self.turns = make_agent(name), turns

    def reset(self, game, seat, rng):
        self.bot.reset(game, seat, rng)

    def act(self, observation):
        missed = observation["turn"] - 1 in self.turns
        return self.bot.act({**observation, "heard": 0} if missed else observation)


def first_seat(*actions, **options):
    options = {**HALL, "max_moves": 4, **options}
    return measure_maxims([(Script(*actions), Script())], games="all", **options).iloc[0]


def test_bits_about_the_card_allow_for_what_the_hearer_has_seen():
    # The hearer has ruled out its own square, and learns nothing if the card is there.
    likelihood = np.array([RIGHT, RIGHT, WRONG, WRONG])
    bits = np.array(
        [
            log2(likelihood[card] / np.delete(likelihood, hearer).mean()) if card != hearer else 0
            for card in range(4)
            for hearer in range(4)
        ]
    )
    row = first_seat(WEST)
    assert (row.messages, row.true, row.true_card, row.repeated) == (1, 0.5, 0.5, 0)
    assert row.bits == pytest.approx(bits.mean())
    assert row.idle == (bits <= 0).mean() == 10 / 16
    assert np.isnan(row.true_self)


def test_a_place_is_learned_afresh_only_after_a_turn_of_silence():
    once = (log2(2 * RIGHT) + log2(2 * WRONG)) / 2
    twice = once * 2 - log2(2 * (RIGHT**2 + WRONG**2))
    # One deal in 16 is won on the first turn, and then nothing more is said or heard.
    apart, running = first_seat(I_AM_WEST, 0, I_AM_WEST), first_seat(I_AM_WEST, I_AM_WEST)
    assert apart.bits == pytest.approx(15 * 2 * once / 31)
    assert running.bits == pytest.approx(15 * twice / 31)
    assert (apart.true_self, apart.repeated) == pytest.approx((0.5, 15 / 31))


def test_told_counts_only_speech_after_finding_the_card_first():
    assert (first_seat().told, first_seat(0, EAST).told) == (0, 1)
    # It starts on the card in 12 of the deals that count, and steps onto it too late in 9.
    assert first_seat(EAST, 4).told == pytest.approx(12 / 21)


def test_shares_are_weighted_on_a_board_in_parts():
    meanings = {"west": [1, 0, 0], "east": [0, 1, 1]}
    row = first_seat(WEST, board=parse_board(".#.."), meanings=meanings)
    assert (row.true, row.true_first) == pytest.approx((1 / 3, 1 / 3))


def test_the_measures_match_a_count_over_whole_games():
    game, options = make_game(regions=6), {"games": 40, "regions": 6}
    pair, always = ("dialog", "dialog"), range(game.max_moves)
    true, bits, saved, saved_game = [], [], [], []
    for deal in simulate([pair], **options)[["start_0", "start_1", "card"]].to_numpy():
        record, card, belief = play(game, pair, deal), deal[2], np.ones(6)

        def gain(*turns, record=record):
            deaf = [Deaf("dialog", missed) for missed in turns]
            return len(play(game, deaf, record.deal).actions) - len(record.actions)

        saved_game.append((gain((), always), gain(always, always)))
        for turn, (action, reply) in enumerate(record.actions):
            if reply == game.search():
                place = record.observations[turn][1]["place"]
                belief = belief * ((np.arange(6) == place) == (place == card))
            if message := game.said(action):
                prior, belief = belief / belief.sum(), belief * game.likelihood()[message.meaning]
                bits.append(log2(belief[card] / belief.sum() / prior[card]))
                true.append(game.is_true(message.meaning, card))
                saved.append(gain((), [turn]))
    first, _, both = (row for _, row in measure_maxims([pair], **options).iterrows())
    assert any(saved)
    assert [first.true, first.bits, first.saved, first.saved_game, both.saved_game] == (
        pytest.approx([*np.mean([true, bits, saved], axis=1), *np.mean(saved_game, axis=0)])
    )


def test_both_loops_give_the_same_measures():
    pairs = [("random", "dialog"), ("random", Deaf("dialog"))]
    compiled, plain = np.split(measure_maxims(pairs, games=8, regions=6).to_numpy(), 2)
    assert repr(compiled.tolist()) == repr(plain.tolist())


def test_muted_messages_take_the_turn_and_are_never_heard():
    deaf = Deaf("dialog", range(20))
    muted = simulate([("dialog", "dialog"), (Deaf("dialog"), "dialog")], regions=6, mute=True)
    games = [*muted.groupby("pair"), (None, simulate([(deaf, deaf)], regions=6))]
    outcomes = [rows[["won", "moves", "messages"]].to_numpy().tolist() for _, rows in games]
    assert outcomes[0] == outcomes[1] == outcomes[2]
    row = measure_maxims(["dialog,dialog"], regions=6, mute=True).iloc[2]
    assert row.messages == summarise(muted).messages.iloc[0] > 0
    assert (row.bits, row.idle, row.saved, row.saved_game) == (0, 1, 0, 0)


def test_an_agent_that_cannot_repeat_a_game_gets_no_figure_for_one_message():
    class Fickle(Script):
        draws = iter(np.random.default_rng(0).integers(9, size=100_000))

        def act(self, observation):
            return next(self.draws)

    row = measure_maxims([(Fickle, Fickle)], games=20, **HALL).iloc[2]
    assert np.isnan(row.saved)
    assert 0 < row.true < 1


def test_intervals_take_games_as_the_samples():
    values = np.random.default_rng(0).integers(2, size=30)
    wilson = stats.binomtest(values.sum(), 30).proportion_ci(method="wilson")
    student = stats.ttest_1samp(values, 0).confidence_interval()
    for is_share, expected in [(True, wilson), (False, student)]:
        ratio = Ratio(is_share)
        for part in np.split(values, 3):  # Saying it five times is no more evidence than once.
            ratio.add(5 * part, np.full(10, 5), np.ones(10))
            ratio.add(np.zeros(4), np.zeros(4), np.ones(4))
        mean, interval = ratio.estimate(exact=False)
        assert (mean, *interval) == pytest.approx((values.mean(), *expected))


def test_the_command_prints_the_measures(cli):
    arguments = ["simulate", "--regions=6", "--games=50", "--maxims"]
    silent, _, talking = json.loads(cli(*arguments, "--json")[1])
    assert (silent["maxims"]["both"]["true"], silent["maxims"]["seat_0"]["told"]) == (None, 0)
    both, table = talking["maxims"]["both"], cli(*arguments)[1]
    assert both["messages"] == talking["messages"]
    assert f"{both['bits']:.2f} +/- {both['bits_interval'][1] - both['bits']:.2f}" in table
    assert "listener,dialog (seat 1)" in table
    assert "listener,dialog (seat 0)" not in table


def test_a_muted_run_is_recorded_and_has_no_published_figures(cli, tmp_path):
    output = cli("simulate", "--pair=listener,listener", "--mute", "--json", "--out=a")[1]
    assert json.loads(output)[0]["paper"] is None
    assert json.loads((tmp_path / "a" / "run.json").read_text())["mute"] is True
