import copy
import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from viewer_driver import Person

from cardsbot import InputError, make_agent, make_game, simulate, summarise
from cardsbot.agents.match import Match, seat_pair
from cardsbot.agents.six.yardsticks import FixedRun, Porter, play_with_one_mind
from cardsbot.corpus.six_english import parse_six
from cardsbot.game import Record, deals, parse_board
from cardsbot.game.rules import DEALER, MESSAGES, MOVES, TURNS, WON
from cardsbot.sims import six
from cardsbot.sims.batch import run_batch
from cardsbot.tasks.six import CARDS
from cardsbot.tasks.six.rules import POSSIBLE

GAME = make_game("six")
HALVES = make_game("six", parse_board("\n".join(["......b...."] * 7)))
RUN = ["4H", "5H", "6H", "7H", "8H", "9H"]
RELEASE = json.loads((Path(__file__).parent / "data" / "six_games.json").read_text())


def matches(game, pair, count, seed=2000):
    match = Match(game, seat_pair(game, pair))
    for number in range(count):
        match.deal(seed, number)
        match.finish()
        yield match.episode


def outcomes(game, pair, count):
    return np.array([episode.state[DEALER].copy() for episode in matches(game, pair, count)])


class Typist:
    """A scripted stand-in for a person: it has one plan, and heeds nothing that it hears."""

    def __init__(self, opening="let's do 4 to 9 of hearts", reports=True):
        self.opening, self.reports = opening, reports

    def reset(self, game, seat=0, rng=None):
        self.game, self.lines = game, self.opening.split("|")
        self.left, self.piles, self.stood = set(range(game.n_places)), set(), set()
        self.walls, self.aim, self.named = set(), None, set()

    def deed(self, seen):
        """Text to type, or an action."""
        game, place = self.game, seen["place"]
        self.walls |= {self.aim} - {place, None}
        self.aim, hand = None, game.card_names(seen["hand"])
        self.stood.add(place)
        self.left -= set(game.in_sight[place].tolist())
        self.piles = (self.piles | set(game.piles(seen))) - self.stood
        if self.lines:
            return self.lines.pop(0)
        for card in sorted({*game.card_names(seen["here"])} & {*RUN} - self.named):
            self.named.add(card)
            if len(hand) < 3:
                self.lines += [f"got the {card.lower()}"] * self.reports
                return game.pick_up(card)
            if self.reports:
                return f"{card} is {game.messages[game.meanings[:, place].argmax()]}"
        if not self.piles and not self.left - self.walls and len(hand) < 3:
            self.left, self.stood = set(range(game.n_places)), set()
        ways = [(place, game.stay())]
        reached = {place, *self.walls}
        for at, first in ways:
            if at in (self.piles or self.left) and seen["moves_left"]:
                self.aim = game.next_place[place, first]
                return first
            for step, there in enumerate(game.next_place[at].tolist()):
                if there not in reached:
                    reached.add(there)
                    ways.append((there, first or step))
        return game.stay()

    def act(self, seen):
        deed = self.deed(seen)
        return parse_six(deed, self.game).actions[0] if isinstance(deed, str) else deed


@pytest.mark.parametrize("recorded", RELEASE["pairs"], ids=lambda each: ",".join(each["pair"]))
def test_the_games_of_the_first_release_are_played_again(recorded):
    """Each game is recorded as its moves, and a checksum of its actions."""
    pair = [{"porter": Porter, "fixed run": FixedRun}.get(name, name) for name in recorded["pair"]]
    game, count = make_game("six", **recorded["options"]), len(recorded["games"])
    played = [
        [episode.state[DEALER, MOVES], zlib.crc32(np.array(episode.actions, "<i8").tobytes())]
        for episode in matches(game, pair, count, RELEASE["seed"])
    ]
    assert played == recorded["games"]


def test_one_mind_plays_as_in_the_first_release():
    table = deals.random_deals(GAME, deals.seed_keys(RELEASE["seed"]), len(RELEASE["one mind"]))
    assert play_with_one_mind(GAME, table)[:, [MOVES, TURNS]].tolist() == RELEASE["one mind"]


def test_talking_beats_the_silent_conventions_and_loses_to_one_mind():
    talking = outcomes(GAME, ("dialog", "dialog"), 24)
    one_mind = play_with_one_mind(GAME, deals.random_deals(GAME, deals.seed_keys(2000), 24))
    silent = [outcomes(GAME, (kind, kind), 24) for kind in (Porter, FixedRun)]
    assert all(each[:, WON].all() for each in (talking, one_mind, *silent))
    assert not any(each[:, MESSAGES].any() for each in (one_mind, *silent))
    assert one_mind[:, MOVES].mean() < talking[:, MOVES].mean()
    assert talking[:, MOVES].mean() < min(each[:, MOVES].mean() for each in silent)
    assert talking[:, MESSAGES].mean() < 30


def test_dearer_speech_is_rarer():
    usual, dear = (outcomes(GAME, [bot] * 2, 4) for bot in ("dialog", "dialog@speech_cost=0.01"))
    assert dear[:, MESSAGES].mean() < 0.6 * usual[:, MESSAGES].mean()


def test_a_listener_says_nothing_and_is_led_to_a_win():
    for episode in matches(GAME, ("listener", "dialog"), 4):
        assert episode.won
        assert not any(GAME.said(first) for first, _ in episode.actions)


@pytest.mark.parametrize(
    ("bot", "person"),
    [
        ("dialog", Typist()),
        ("listener", Typist()),
        ("dialog", Typist(reports=False)),
        ("dialog", Typist("4-9 hearts|I have 7H|5H is top left|9H is top left|I'm at the bottom")),
    ],
    ids=["reporting", "to a listener", "saying little", "erring"],
)
def test_a_bot_wins_beside_a_person_who_keeps_to_a_plan(bot, person):
    assert outcomes(GAME, (person, bot), 3)[:, WON].all()


def test_on_a_board_in_parts_they_gather_a_run_or_declare_that_there_is_none():
    ends = outcomes(HALVES, ("dialog", "dialog"), 16)
    assert 0 < ends[:, POSSIBLE].sum() < 16
    assert ends[:, WON].all()


def test_dialog_answers_questions_and_takes_up_a_suit():
    game = make_game("six", parse_board("\n".join(["........."] * 9)))
    match = Match(game, [None, make_agent("dialog")])
    match.deal(deal=[40, 0, *(0 if card in ("2C", "3C", "4C", "KH") else 80 for card in CARDS)])

    def replies(text):
        match.step(parse_six(text, game).actions[0])
        for _ in range(7):
            match.step(game.stay())
        return [game.action_name(second) for _, second in match.episode.actions[-7:]]

    assert any("KH" in reply and "pick" not in reply for reply in replies("where is KH?"))
    assert "ok" in replies("let's do hearts")
    assert any(reply.startswith("I am at") for reply in replies("where are you?"))
    insight = match.agents[1].insight()
    assert "H to " in insight.note
    assert insight.belief.sum() == pytest.approx(1)


def test_a_copy_made_in_mid_game_plays_on_alike():
    match = Match(GAME, seat_pair(GAME, ("dialog", "dialog")))
    match.deal(2000)
    for _ in range(40):
        match.step()
    twin = copy.deepcopy(match)
    match.finish()
    twin.finish()
    assert twin.episode.actions == match.episode.actions


@pytest.mark.parametrize("board", [".", "..", ".b.", "...\n###\n..."])
@pytest.mark.parametrize("sight", [0, 3])
def test_the_smallest_boards_are_won(board, sight):
    game = make_game("six", parse_board(board), sight=sight)
    assert outcomes(game, ("dialog", "dialog"), 3)[:, WON].all()


def test_a_babbling_partner_leaves_the_belief_sound():
    game = make_game("six", max_moves=100)
    match = Match(game, seat_pair(game, ("random", "dialog")))
    match.deal(1000)
    match.finish()
    assert np.isfinite(match.agents[1]._brain.beliefs).all()
    assert match.episode.observe(1)["moves_left"] < 20


class Parrot:
    def __init__(self, text):
        self.text = text

    def reset(self, game, seat=0, rng=None):
        self.actions = parse_six(self.text, game).actions

    def act(self, seen):
        return self.actions[min(seen["turn"], len(self.actions) - 1)]


@pytest.mark.parametrize("text", ["where are you?", "let's do hearts"])
def test_a_babbling_partner_is_not_answered_on_every_turn(text):
    game = make_game("six", max_moves=50)
    (episode,) = matches(game, (Parrot(text), "dialog"), 1)
    assert episode.observe(1)["moves_left"] < 20
    assert any(game.said(reply) for _, reply in episode.actions[-20:])


def test_dialog_believes_a_partner_shut_in_by_a_wall_that_it_has_not_met():
    game = make_game("six", parse_board("......b."))
    match = Match(game, seat_pair(game, ("dialog", "dialog")))
    match.deal(deal=[0, 7, *[0] * 52])
    match.finish()
    assert match.episode.won


def test_a_quick_loss_counts_as_the_limit():
    game, quitter = make_game("six", parse_board("..")), Parrot("it's impossible")
    pairs = [(quitter, quitter), ("dialog", "dialog"), (quitter, Parrot("can't be done"))]
    games = simulate(pairs, "six", 2, board=game.board)
    lost, won, _ = rows = run_batch(game, pairs, 2, 0).summaries()
    assert games["moves"][:2].tolist() == [0, 0]
    assert (lost["moves_all"], won["moves_all"]) == (1200, won["moves"])
    assert [row["difference"] for row in rows] == [None, won["moves"] - 1200, 0]
    assert summarise(games)["difference"].tolist()[1:] == [won["moves"] - 1200, 0]
    one_mind, *_ = six.yardsticks_of(make_game("six", max_moves=1), 1, 0)
    assert one_mind["moves_all"] == 2


def test_relevance_counts_the_cards_of_the_run_last_proposed():
    game = make_game("six", parse_board("..."))
    spoken = [
        (game.say_card("KS", "right"), game.say_card("4H", "right")),
        (game.propose_suit("spades"), game.say_self("left")),
        (game.say_card("2S", "left"), game.propose_run("4H")),
        *zip(map(game.pick_up, RUN[:2]), map(game.pick_up, RUN[3:5]), strict=True),
        (game.say_have("4H", "5H"), game.say_have("9H", "10H")),
        (game.pick_up("6H"), game.pick_up("9H")),
    ]
    counts = six.tally(Record(game, [0] * 54, spoken))
    # Said, stated, true, reported, pursued, reported in a game won, and gathered.
    assert counts[:, :7].tolist() == [[4, 3, 2, 4, 4, 4, 2], [4, 3, 1, 3, 1, 3, 2]]


def test_simulate_gives_yardsticks_and_relevance(cli):
    command = "simulate --task six --pair dialog,dialog --games 2 --jobs 1 --yardsticks --maxims"
    status, output, _ = cli(*command.split(), "--json")
    pair, *yardsticks = json.loads(output)
    assert (status, pair["maxims"]["both"]["messages"]) == (0, pair["messages"])
    assert pair["maxims"]["both"]["gathered"] > 6 / 52
    assert [row["success"] for row in yardsticks] == [1, 1, 1]
    assert "scripted: porter" in cli(*command.split())[1]


@pytest.mark.parametrize(
    ("bot", "board", "error"),
    [
        ("pragmatic", "..", "choose listener or dialog"),
        ("baby", "..", "no use for effort"),
        ("dialog", "." * 2001, "up to 2,000 squares"),
    ],
)
def test_what_cannot_play_is_refused(bot, board, error):
    with pytest.raises(InputError, match=error):
        seat_pair(make_game("six", parse_board(board)), (bot, bot))


def test_a_person_wins_with_dialog_by_typed_english_and_key_presses():
    person, typist = Person(GAME, "dialog", seed=2000), Typist()
    typist.reset(GAME.public)
    while not person.over:
        deed = typist.deed(person.screen.sitting.record().observe(len(person.actions), 0))
        if isinstance(deed, str):
            person.say(deed)
        elif (name := GAME.action_name(deed)).startswith("pick up"):
            offered = [each.name for each in person.screen.moves.choices(person.screen.you)]
            person.press(*["tab"] * offered.index(name), "return")
        else:
            person.press(name.replace("stay", "space"))
    record = person.screen.sitting.record()
    assert record.won
    assert {card for seat in (0, 1) for card in person.scene.players[seat].hand} == {*RUN}
    assert "ok" in [GAME.action_name(reply) for _, reply in record.actions[:10]]


def test_they_recover_from_messages_that_are_misheard():
    assert outcomes(make_game("six", noise=0.15), ("dialog", "dialog"), 12)[:, WON].all()
