"""PragmaticBot in open talk: what it says, what it makes of what it hears, and that it wins."""

import itertools

import numpy as np
import pytest

import cardsbot
from cardsbot.agents import PragmaticBot
from cardsbot.agents.checking import check_agent
from cardsbot.agents.conversation import ConversationAgent, ConversationParams
from cardsbot.agents.match import Match
from cardsbot.agents.params import PragmaticParams
from cardsbot.agents.scripted import AGENTS
from cardsbot.game.board import parse_board
from cardsbot.language import parse

QUICK = {"effort": 0.2}
GAME = cardsbot.make_game("squares", talk="open")


def bot(**params):
    return ConversationAgent(ConversationParams(**params), PragmaticParams(**QUICK))


def at(row, column):
    return int(GAME.board.square_at[row, column])


def chat_with(lines, start, card, turns, seat=0, agent=None):
    """Play beside a person who stands still and types `lines[turn]`. Give the texts and places."""
    agent = agent or bot()
    match = Match(GAME, [None, agent] if seat else [agent, None])
    match.deal(deal=(at(1, 10), start, card) if seat else (start, at(1, 10), card))
    for turn in range(turns):
        match.step(*[lines.get(turn, 0)] * 2)
    record = match.episode.record()
    said = {turn: text for turn, speaker, text in record.chat if speaker == seat}
    return said, [record.observe(turn, seat)["place"] for turn in range(turns + 1)]


def records(game, pair, games):
    match = Match(game, pair)
    for number in range(games):
        match.deal(5, number)
        match.finish()
        yield match.episode.record()


def acts(text):
    return [each.act for each in parse(text, GAME.places)]


def is_true(record, turn, seat, utterance):
    place = record.observe(turn, seat)["place"] if utterance.act == "self_at" else record.deal.card
    return record.game.description_truths[utterance.place, place] != (
        utterance.act == "card_not_at"
    )


def test_two_bots_divide_the_search_and_say_little():
    games = list(records(GAME, [bot(), bot()], 30))
    assert all(record.won for record in games)
    assert np.mean([len(record.chat) for record in games]) < 6
    for record in games:
        texts = [text for _, _, text in record.chat]
        assert len(set(texts)) == len(texts)
        if len(record.actions) > 2 and "found" not in acts(texts[0]) + acts(texts[1]):
            assert acts(texts[0]) == ["i_search", "you_search"]
            assert acts(texts[1]) == ["yes", "i_search"]


def test_a_second_bot_walks_almost_straight_to_the_card():
    detours = []
    for record in records(GAME, [bot(), bot()], 30):
        turn, seat, _ = next(line for line in record.chat if "found" in acts(line[2]))
        place = record.observe(turn + 1, 1 - seat)["place"]
        detours.append(len(record.actions) - turn - 1 - GAME.distances[place, record.deal.card])
    assert np.mean(detours) < 2


@pytest.mark.parametrize("name", AGENTS)
def test_it_wins_beside_each_scripted_partner_and_says_only_the_truth(name):
    claims = 0
    for record in records(GAME, [bot(), AGENTS[name]()], 6):
        assert record.won
        waits = [t for t in range(len(record.actions)) if record.observe(t, 0)["card_here"]]
        told = [turn for turn, seat, text in record.chat if seat == 0 and "found" in acts(text)]
        assert told[:1] == waits[:1]
        for turn, seat, text in record.chat:
            for each in parse(text, GAME.places) if seat == 0 else ():
                if each.act in ("card_at", "card_not_at", "self_at"):
                    claims += 1
                    assert is_true(record, turn, seat, each), text
    assert claims


@pytest.mark.parametrize("side", ["left", "right", "top", "bottom"])
def test_it_accepts_a_division_and_keeps_to_it(side):
    card = at(15, 21) if side in ("left", "top") else at(1, 1)
    said, places = chat_with({0: f"can you take the {side}?"}, at(8, 11), card, 80, seat=1)
    assert acts(said[1]) == ["yes", "i_search"]
    assert side in said[1]
    half = GAME.description_truths[GAME.places.find(f"{side} half")]
    assert half[places[20:]].mean() > 0.85


def test_it_yields_when_both_propose_at_once():
    said, _ = chat_with({0: "I'll take the top, you take the bottom"}, at(1, 1), at(15, 21), 3)
    assert said[1] == "OK. I'll take the bottom. You take the top."
    assert acts(said[1]) == ["yes", "i_search", "you_search"]


@pytest.mark.parametrize("card", [at(15, 21), at(1, 1)], ids=["searching", "at the card"])
def test_it_answers_each_question_on_its_next_turn(card):
    lines = {8: "where are you?", 9: "is it on the right?", 12: "where is it?"}
    said, _ = chat_with(lines, at(1, 1), card, 15)
    answers = ["self_at", "no", "card_at"] if card == at(1, 1) else ["self_at", *["dont_know"] * 2]
    assert [acts(said[turn + 1])[0] for turn in lines] == answers


def test_it_refines_when_asked_and_names_a_square_only_after_its_partner():
    lines = {10: "where exactly?", 15: "I'm at row 1, column 10", 18: "where is it?"}
    said, _ = chat_with(lines, at(6, 13), at(6, 13), 20, agent=bot(message_cost=8.0))
    assert said[11] not in [text for turn, text in said.items() if turn < 11]
    assert not any("row" in text for turn, text in said.items() if turn <= 15)
    assert said[19] == "It's at row 6, column 13."


def test_it_answers_two_questions_in_one_text_that_reads_back():
    said, _ = chat_with({8: "where is it? is it on the right?"}, at(1, 1), at(1, 1), 10)
    assert acts(said[9]) == ["no", "card_at"]


def test_it_goes_straight_to_a_named_square():
    _, places = chat_with({0: "it's at row 13, column 20"}, at(1, 1), at(13, 20), 45, seat=1)
    assert places.index(at(13, 20)) <= GAME.distances[at(1, 1), at(13, 20)] + 3


def test_it_asks_nothing_of_a_named_square_until_that_proves_empty():
    lines = {3: "found it! it's at row 1, column 18"}
    said, places = chat_with(lines, at(1, 1), at(15, 1), 60)
    asked = [turn for turn, text in said.items() if turn > 3 and "?" in text]
    assert asked[0] >= places.index(at(1, 18))


@pytest.mark.parametrize("question", ["left or right?", "not yet. how big is this maze?"])
def test_it_answers_a_question_that_it_cannot_read(question):
    assert acts(chat_with({8: question}, at(1, 1), at(15, 21), 10)[0][9])[0] == "dont_know"
    assert acts(chat_with({8: question}, at(1, 1), at(1, 1), 10)[0][9]) == ["card_at"]


def test_it_says_that_an_area_which_it_is_asked_about_is_empty():
    said, _ = chat_with({8: "have you checked row 1, column 1?"}, at(1, 1), at(15, 21), 10)
    assert said[9].startswith("No. Nothing at row 1, column 1.")


@pytest.mark.parametrize("question", [0, "where are you?", "is it on the left?"])
def test_it_tells_of_the_card_at_once_whatever_else_it_is_asked(question):
    lines = {0: "you take the left", 2: question}
    card = chat_with(lines, at(15, 3), at(1, 21), 3, seat=1)[1][3]
    said, places = chat_with(lines, at(15, 3), card, 4, seat=1)
    assert places.index(card) == 3
    assert acts(said[3])[-2:] == ["found", "card_at"]


def test_it_asks_where_on_hearing_only_that_the_card_is_found():
    said, _ = chat_with({10: "found it!"}, at(1, 1), at(15, 21), 13)
    assert said[11] == "Where is it?"


def test_a_repeat_is_no_new_evidence():
    beliefs = []
    for again in ("it's on the right", 0, "it's on the far right"):
        agent = bot(message_cost=1000.0)
        chat_with({0: "it's on the right", 1: again}, at(1, 1), at(15, 21), 3, agent=agent)
        beliefs.append(agent.insight().belief)
    assert abs(beliefs[0] - beliefs[1]).sum() < 0.02
    assert abs(beliefs[2] - beliefs[1]).sum() > 0.2


def test_it_reports_only_areas_that_it_has_searched_in_full():
    reports = 0
    for record in records(GAME, [bot(), AGENTS["scripted-loner"]()], 12):
        for turn, seat, text in record.chat:
            if seat == 0 and acts(text)[0] == "card_not_at":
                area = GAME.description_truths[parse(text, GAME.places)[0].place]
                trail = {record.observe(each, 0)["place"] for each in range(turn + 1)}
                assert trail >= set(np.flatnonzero(area))
                reports += 1
    assert reports


def test_it_says_so_when_the_named_area_is_empty_and_heeds_the_correction():
    lines = {0: "it's in the top left corner", 3: "top left corner", 60: "sorry, bottom right"}
    said, places = chat_with(lines, at(1, 1), at(15, 21), 125, seat=1)
    assert any("ask_card" in acts(text) for turn, text in said.items() if 15 < turn < 60)
    assert at(15, 21) in places


def test_it_asks_on_a_text_that_it_cannot_read():
    said, _ = chat_with({1: "ok", 25: "eureka, by the zigzag"}, at(1, 1), at(15, 21), 28)
    assert said[26] == "Where is it?"


def test_a_plan_within_the_agreed_one_changes_nothing():
    plan = {0: "I'll take the left, you take the right"}
    said, places = chat_with(plan, at(1, 21), at(1, 1), 25, seat=1)
    narrated = plan | {9: "I'll do the top left"}
    assert chat_with(narrated, at(1, 21), at(1, 1), 25, seat=1) == (said, places)


@pytest.mark.parametrize(
    "lines",
    [
        ["it's in the top left"],
        ["it's in the top left", *[0] * 20, "it's in the top right", *[0] * 20],
        ["you take the left", *[0] * 9, "you take the top", *[0] * 9],
        ["nothing at the bottom", "nothing on the right"],
        ["where are you?"],
        ["qwerty uiop", "found it!", 0],
    ],
    ids=["false", "fickle", "bossy", "false reports", "pest", "unread"],
)
def test_no_talk_keeps_it_from_the_card(lines):
    typed = dict(zip(range(GAME.max_moves), itertools.cycle(lines)))
    for card in (at(15, 21), at(13, 7), at(16, 8)):
        assert card in chat_with(typed, at(1, 1), card, GAME.max_moves - 1)[1]


def test_it_says_nothing_when_mute_or_when_speech_is_dear():
    class Taciturn(PragmaticBot):
        def speech_price(self, game, action):
            return 1000.0

    mute = cardsbot.make_game("squares", talk="open", mute=True)
    for game, kind in ((mute, PragmaticBot), (GAME, Taciturn)):
        for record in records(game, [kind(**QUICK), kind(**QUICK)], 4):
            assert record.won
            assert not record.chat


@pytest.mark.parametrize(
    "options",
    [
        {"task": "squares", "noise": 0.5},
        {"task": "regions"},
        {"task": "squares", "board": parse_board("-----\n-   -\n-----")},
        {"task": "squares", "board": parse_board("---\n- -\n---")},
        {"task": "squares", "board": parse_board("--------\n-   -  -\n-   -  -\n--------")},
        {
            "task": "squares",
            "board": parse_board("....\n...."),
            "meanings": {"hall": [1] * 4 + [0] * 4, "den": [0] * 4 + [1] * 4},
        },
    ],
    ids=["noise", "regions", "a corridor", "one square", "two parts", "own meanings"],
)
def test_it_wins_other_games(options):
    game = cardsbot.make_game(talk="open", **options)
    for partner in (bot(), AGENTS["scripted-leader"]()):
        assert all(record.won for record in records(game, [bot(), partner], 8))


def test_its_insight_shows_its_beliefs_and_values():
    agent = bot()
    chat_with({0: "I'm in the bottom right"}, at(1, 1), at(15, 21), 2, seat=1, agent=agent)
    insight = agent.insight()
    corner = GAME.description_truths[GAME.places.find("bottom right")]
    assert insight.partner_place[corner].sum() > 0.6
    assert insight.belief[at(1, 1)] == 0
    best = GAME.said(max(insight.values, key=insight.values.get))
    assert best.act == "i_search"
    assert GAME.descriptions[best.meaning] in ("left half", "top half")


def test_it_passes_the_check_for_users_agents():
    report = check_agent("pragmatic@effort=0.2", GAME, games=2)
    assert report.passed, report.findings


@pytest.mark.parametrize(
    ("card_here", "text", "reply"),
    [
        (0, "have you found it yet?", "Not yet."),
        (0, "which side do you want?", "I'll take the top half."),
        (0, "what should I do?", "I'll take the top half."),
        (0, "which parts have you checked?", "Nothing yet."),
        (0, "let's swap sides", "OK. I'll take the bottom half. You take the top half."),
        (0, "what square are you on?", "I'm at row 3, column 2."),
        (0, "do you like chess?", "Sorry, I didn't follow that. I don't know where it is."),
        (1, "which row and column?", "It's at row 3, column 2."),
        (1, "do you like chess?", "Sorry, I didn't follow that. It's in the top left corner."),
    ],
)
def test_it_replies_to_what_people_ask_beyond_the_acts(card_here, text, reply):
    game, bot = cardsbot.make_game("squares", talk="open"), cardsbot.make_agent("pragmatic")
    bot.reset(game, 0)
    seen = {"place": 30, "card_here": card_here, "heard": 0}
    bot.act(seen | {"turn": 0, "text": ""})
    assert bot.act(seen | {"turn": 1, "text": text}) == reply
    assert game.parse(reply) == game.parse(reply.removeprefix("Sorry, I didn't follow that. "))


def test_it_stops_asking_where_exactly_of_a_partner_who_says_no_more():
    game, bot = cardsbot.make_game("squares", talk="open"), cardsbot.make_agent("pragmatic")
    bot.reset(game, 0)
    said = []
    for turn in range(60):  # It is kept where it is, so it never finds the claim to be false.
        text = "it's at the bottom" if turn == 1 else ""
        said.append(bot.act({"place": 30, "card_here": 0, "heard": 0, "turn": turn, "text": text}))
    assert said.count("Where exactly?") == 1
