import copy
import json
import runpy
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from viewer_driver import Person

from cardsbot import InputError, make_agent, make_game
from cardsbot.agents import DialogBot
from cardsbot.agents.match import Match, seat_pair
from cardsbot.agents.six.params import SixParams
from cardsbot.agents.six.yardsticks import FixedRun, Porter, play_with_one_mind
from cardsbot.corpus.six_english import parse_six
from cardsbot.game import deals, parse_board
from cardsbot.game.rules import DEALER, MESSAGES, MOVES, TURNS, WON
from cardsbot.tasks.six import CARDS
from cardsbot.tasks.six.rules import POSSIBLE

GAME = make_game("six")
HALVES = make_game("six", parse_board("\n".join(["......b...."] * 7)))
RUN = ["4H", "5H", "6H", "7H", "8H", "9H"]
OPEN = make_game("six", talk="open")
ROOT = Path(__file__).parents[1]
SCRIPTED = runpy.run_path(str(ROOT / "benchmarks" / "six_partners.py"))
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
                return f"{card} is at {game.messages[game.meanings[:, place].argmax()]}"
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
def test_the_scripted_pairs_play_as_in_the_first_release(recorded):
    """Each game is recorded as its moves, and a checksum of its actions."""
    pair = [{"porter": Porter, "fixed run": FixedRun}[name] for name in recorded["pair"]]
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
        deed = typist.deed(person.screen.session.record().observe(len(person.actions), 0))
        if isinstance(deed, str):
            person.say(deed)
        elif (name := GAME.action_name(deed)).startswith("pick up"):
            offered = [each.name for each in person.screen.controls.choices(person.screen.you)]
            person.press(*["tab"] * offered.index(name), "return")
        else:
            person.press(name.replace("stay", "space"))
    record = person.screen.session.record()
    assert record.won
    assert {card for seat in (0, 1) for card in person.scene.players[seat].hand} == {*RUN}
    assert "ok" in [GAME.action_name(reply) for _, reply in record.actions[:10]]


def test_they_recover_from_messages_that_are_misheard():
    assert outcomes(make_game("six", noise=0.15), ("dialog", "dialog"), 12)[:, WON].all()


class Room:
    """`dialog` in the top left corner of an empty room, with four cards underfoot."""

    def __init__(self, talk="open", bot="dialog", underfoot=("2C", "3C", "4C", "KH")):
        self.game = make_game("six", parse_board("\n".join(["........."] * 9)), talk=talk)
        self.match = Match(self.game, [None, make_agent(bot)])
        self.match.deal(deal=[40, 0, *(0 if card in underfoot else 80 for card in CARDS)])
        self.wait(5)

    def wait(self, turns):
        for _ in range(turns):
            self.match.step(self.game.stay())

    def ask(self, text):
        """What it says on the very next turn."""
        is_open, episode = self.game.talk == "open", self.match.episode
        self.match.step(text if is_open else parse_six(text, self.game).actions[0])
        self.wait(1)
        turn = len(episode.actions) - 1
        return episode.texts.get((turn, 1)) or self.game.action_name(episode.actions[turn][1])

    def belief(self, card):
        return self.match.agents[1]._agent._brain.beliefs[0, :, CARDS.index(card)].reshape(9, 9)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("where is 7H?", "I don't know"),
        ("where's the 3 of clubs?", "I have 2C, 3C and 4C"),
        ("what do you have?", "I have 2C, 3C and 4C"),
        ("where is KH?", "KH is in the top left corner"),
        ("is KH on the left?", "yes"),
        ("is KH at the bottom?", "no"),
        ("is 7H at the bottom?", "I don't know"),
        ("is 7H in the top left corner?", "no"),
        ("what is the capital of France?", "I don't know"),
        ("can you take the left?", "ok"),
        ("where is 7H? is KH at the bottom?", "I don't know. KH is not at the bottom"),
    ],
)
def test_a_question_is_answered_on_the_next_turn(question, answer):
    assert Room().ask(question).startswith(answer)


def test_its_insight_values_the_answer_that_it_gives():
    room = Room("fixed")
    room.ask("where is 7H?")
    assert room.match.agents[1].insight().values == {room.game.reject(): pytest.approx(5.7)}


def test_in_open_talk_its_insight_values_sentences():
    room = Room()
    room.ask("where is 7H?")
    insight = room.match.agents[1].insight()
    assert insight.values
    assert all(room.game.parse(text) for text in insight.values)


def test_in_fixed_talk_no_stands_for_i_dont_know():
    assert Room("fixed").ask("where is 7H?") == "no"


def test_a_row_and_column_are_used_only_after_the_partner_has():
    room = Room()
    assert "row" not in room.ask("where is KH?")
    assert room.ask("I'm at row 4, column 4. where is KH?").startswith("KH is at row 0, column 0")


def test_where_exactly_is_about_the_last_card_named():
    room = Room()
    room.ask("is KH on the left?")
    assert room.ask("where exactly?").startswith("KH is")


def test_every_message_of_a_text_moves_the_belief():
    room = Room(bot="listener")
    room.ask("7H is in the bottom left corner. 8H is not at the bottom. I have 9H and 2S")
    assert room.belief("7H")[6:, :3].sum() > 0.7
    assert room.belief("8H")[5:].sum() < 0.5 * room.belief("8D")[5:].sum()
    assert max(room.belief(card).sum() for card in ("9H", "2S")) < 0.1
    room.ask("I don't have 9H")
    assert room.belief("9H").sum() > 0.9


@pytest.mark.parametrize(
    ("text", "side"), [("I'll take the left", 1), ("I'll take the right", -1), ("you go left", -1)]
)
def test_it_searches_its_own_part_of_a_division(text, side):
    game = make_game("six", parse_board("\n".join(["." * 21] * 9)), talk="open")
    match = Match(game, [None, make_agent("dialog")])
    match.deal(deal=[0, 4 * 21 + 10, *range(2, 158, 3)])
    match.step(text)
    columns = []
    for _ in range(50):
        match.step(game.stay())
        columns.append(game.coordinates[match.episode.observe(1)["place"], 1])
    assert side * (np.mean(columns) - 10) > 2


@pytest.mark.parametrize("game", [GAME, OPEN], ids=["fixed", "open"])
def test_it_keeps_to_an_agreed_suit(game):
    for episode in matches(game, (SCRIPTED["ScriptedPlayer"]("suit"), "dialog"), 6):
        said = [[game.said(action) for action in actions] for actions in episode.actions]
        suit = next(first.cards for first, _ in said if first and first.act == "suit")
        held = np.flatnonzero(episode.observe(1)["hand"])
        proposed = [
            card for _, reply in said if reply and reply.act == "run" for card in reply.cards
        ]
        assert episode.won
        assert {*held, *proposed} <= {*suit}


@pytest.mark.parametrize("game", [GAME, OPEN], ids=["fixed", "open"])
def test_it_wins_beside_partners_who_err_and_talks_well(game):
    counts = Counter()
    curious = SCRIPTED["ScriptedPlayer"](asks=0.1, **SCRIPTED["ERRS"])
    for partner in (curious, SCRIPTED["ScriptedErrors"]()):
        for episode in matches(game, (partner, "dialog"), 5):
            assert episode.won
            counts += SCRIPTED["audit"](episode.record(), 1)
    assert counts["answered"] >= 0.95 * counts["asked"] > 30
    assert counts["true"] >= 0.95 * counts["stated"] > 50
    assert counts["repeats"] <= 0.05 * counts["messages"]


def test_its_own_texts_are_understood_in_full():
    for episode in matches(OPEN, ("dialog", "dialog"), 4):
        assert episode.won
        for text in episode.texts.values():
            assert len(OPEN.parse(text)) >= 1 + text.count(". ")


def test_a_copy_made_in_open_talk_plays_on_alike():
    match = Match(OPEN, seat_pair(OPEN, ("dialog", "dialog")))
    match.deal(2000)
    for _ in range(40):
        match.step()
    twin = copy.deepcopy(match)
    match.finish()
    twin.finish()
    assert twin.episode.texts == match.episode.texts


def test_two_bots_at_one_pile_do_not_swap_cards_for_ever():
    """In one of these deals each undoes its swap on seeing the other's, unless they take turns."""
    script, rng = runpy.run_path(str(ROOT / "sims" / "tune_six.py")), np.random.default_rng(1000)
    for number, shape in enumerate(script["SHAPES"]):
        game = make_game("six", script["maze"](shape, rng))
        match = Match(game, seat_pair(game, ("dialog", "dialog")))
        match.deal(1000 + number, 38)
        match.finish()
        assert match.episode.won


def test_a_price_of_speech_of_ones_own_is_paid():
    class NeverAsks(DialogBot):
        def speech_price(self, game, action):
            return 1000 if game.said(action).act == "ask_card" else 0.3

    def acts(bot):
        played = matches(GAME, (bot, bot), 4)
        said = (GAME.said(action) for each in played for pair in each.actions for action in pair)
        return {message.act for message in said if message}

    assert acts("dialog") - acts(NeverAsks) == {"ask_card", "no"}


def test_the_tuning_script_compares_parameters_on_the_same_deals(capsys):
    script = runpy.run_path(str(ROOT / "sims" / "tune_six.py"))
    game = make_game("six", script["maze"]((6, 8), np.random.default_rng(0)))
    assert script["tune"]([game], ["wall_tries"], 3, 1) == SixParams()
    assert "wall_tries=7: +0.0 +/- 0.0" in capsys.readouterr().out
