"""The six-card task in the viewer, up to a whole game with `dialog`."""

import math

import pytest
from viewer_driver import Person

import cardsbot
from cardsbot.game import Record
from cardsbot.game.board import DIRECTIONS
from cardsbot.render.scene import Player, cells
from cardsbot.render.story import shortest_path
from cardsbot.tasks.six import CARDS
from cardsbot.viewer.screen import seconds

SIX = cardsbot.make_game("six")
SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}


class Still:
    def reset(self, game, seat, rng):
        pass

    def act(self, observation):
        return 0


def deal(you, partner=(15, 21), rest=(15, 1), **cards):
    """Cards are named suit first, as in `H4=(1, 2)`."""
    squares = [you, partner, *(cards.get(card[-1] + card[:-1], rest) for card in CARDS)]
    return [int(SIX.board.square_at[square]) for square in squares]


def test_a_player_sees_backs_in_sight_and_faces_only_where_it_has_stood():
    person = Person(SIX, Still, deal=deal((1, 1), H4=(1, 2), SK=(1, 2), C9=(1, 4), D2=(1, 5)))
    assert person.scene.piles == {(1, 2): ("",), (1, 4): ("",)}
    person.press("right", "left")
    assert person.scene.piles == {(1, 2): ("4H", "KS"), (1, 4): ("",), (1, 5): ("",)}
    assert person.scene.players[1] == Player("b", note="not in view")


def test_an_invisible_wall_shows_only_once_it_has_been_walked_into():
    person = Person(SIX, Still, deal=deal((6, 1)))
    assert not person.scene.walls and "b" not in str(person.scene.maze.board)
    person.click((6, 4))
    assert (person.scene.walls, person.screen.you.square) == ({(6, 3)}, (6, 2))
    person.click((6, 4))
    assert person.screen.you.square == (6, 4)
    assert len(person.screen.session.story.scene(0).walls) == 3


def test_cards_are_picked_up_and_dropped_by_keys_and_by_clicks():
    pile = dict.fromkeys(("H4", "H5", "H6", "SK"), (1, 1))
    person = Person(SIX, Still, deal=deal((1, 1), **pile))
    person.press("return", "tab", "return")
    person.click("KS")
    assert person.scene.players[0].hand == ("4H", "6H", "KS")
    person.click("5H")
    assert "full" in person.controls.box.reply and len(person.actions) == 3
    person.click("KS")
    assert person.controls.within_reach == ("5H", "KS")
    assert person.actions == [*map(SIX.pick_up, ("4H", "6H", "KS")), SIX.drop("KS")]


def test_one_text_may_take_several_turns_and_knows_where_the_speaker_stands():
    person = Person(SIX, Still, deal=deal((1, 1), H7=(1, 1)))
    person.say("let's do hearts. where are you?")
    person.say("I found the 7 of hearts")
    assert person.actions == [
        SIX.propose_suit("hearts"),
        SIX.ask_partner(),
        SIX.say_card("7H", "top left"),
    ]
    person.press("page up")
    assert [line.turn for line in person.scene.lines] == [1]
    person.press("space")
    assert [line.turn for line in person.scene.lines] == [1, 2, 3]


def test_a_card_that_the_partner_took_stays_on_the_map_until_one_looks_again():
    right, left = SIX.move("right"), SIX.move("left")
    turns = [(right, 0)] * 4 + [(0, SIX.pick_up("4H")), (left, 0)]
    story = SIX.definition.load("narrator")(SIX).follow(
        Record(SIX, deal((1, 1), (1, 1), H4=(1, 1)), turns)
    )
    assert [(1, 1) in story.scene(turn, 0).piles for turn in (5, 6)] == [True, False]
    assert (1, 1) not in story.scene(5).piles


def in_words(square):
    row, column = square
    down = "top" if row < 6 else "bottom" if row > 10 else ""
    across = "left" if column < 8 else "right" if column > 14 else ""
    return f"{down} {across}".strip() or "middle"


def play_it_out(person):
    """A scripted player, who goes by the screen alone and uses only the keyboard."""
    unseen, told, answered, goal = set(cells(person.scene.maze.board, " ")), set(), 0, None
    person.say("let's do hearts")
    person.say("how about 4H to 9H")
    while not person.over:
        scene = person.scene
        you = scene.players[person.screen.seat]
        here, run = you.trail[-1], scene.wanted
        unseen -= you.sight
        known = {card: at for at, pile in scene.piles.items() for card in pile if card in run}
        heard = [line for line in scene.lines if line.seat != person.screen.seat]
        spare = [card for card in you.hand if card not in run]
        takes = [card for card in known if known[card] == here and len(you.hand) < 3]
        if heard and heard[-1].turn > answered and heard[-1].text.startswith("let's"):
            answered = heard[-1].turn
            person.say("ok")
        elif spare or takes:
            while person.controls.selected != (spare or takes)[0]:
                person.press("tab")
            person.press("return")
            if takes and not spare and not person.over:
                person.say("I have " + " and ".join(person.scene.players[person.screen.seat].hand))
        elif len(you.hand) == 3 and (news := sorted(known.keys() - told)):
            told.add(card := news[0])
            person.say(f"the {card[:-1]} of {SUITS[card[-1]]} is {in_words(known[card])}")
        else:
            free = cells(scene.maze.board, " ") - scene.walls
            goals = set(known.values()) if len(you.hand) < 3 else set()
            goals = goals or unseen | {at for at, pile in scene.piles.items() if "" in pile}
            if goal not in goals or not shortest_path(free, here, goal):
                nearest = sorted(goals, key=lambda at: (math.dist(at, here), at))
                paths = (shortest_path(free, here, each) for each in nearest[:6])
                goal = min(filter(None, paths), key=len, default=[here])[-1]
            if path := shortest_path(free, here, goal):
                step = path[0][0] - here[0], path[0][1] - here[1]
                person.press(next(key for key in DIRECTIONS if DIRECTIONS[key] == step))
            else:
                person.press("space")


@pytest.mark.parametrize(("seat", "seed"), [(0, 0), (1, 1)])
def test_a_person_wins_a_whole_game_with_dialog_by_typing_and_keys(seat, seed):
    person = Person(SIX, "dialog", seat, seed)
    play_it_out(person)
    [record] = person.kept
    assert record.won
    assert [len(player.hand) for player in person.scene.players] == [3, 3]
    assert {line.seat for line in person.screen.session.story.lines[None]} == {0, 1}


def test_the_pace_of_a_players_view_does_not_tell_whether_the_partner_moved():
    records = (Record(SIX, deal((1, 1)), [(0, action)]) for action in (0, SIX.move("up")))
    still, moved = (SIX.definition.load("narrator")(SIX).follow(record) for record in records)
    assert seconds(still, 1, 0) == seconds(moved, 1, 0)
    assert seconds(still, 1, None) < seconds(moved, 1, None)
