"""Frames drawn off screen, and the environments' renderer."""

import copy
import pickle

import numpy as np
import pygame
import pytest

import cardsbot
from cardsbot.game import Record, parse_board
from cardsbot.render import Renderer, palette
from cardsbot.render.painter import paint
from cardsbot.render.renderer import pixels
from cardsbot.render.scene import ChatBox, Controls, Heat, Line, Mind, Option

SQUARES, REGIONS = cardsbot.make_game("squares"), cardsbot.make_game("regions")
RIGHT, DOWN, STAY = SQUARES.move("right"), SQUARES.move("down"), SQUARES.stay()


def story_of(game, deal, actions):
    return game.definition.load("narrator")(game).follow(Record(game, deal, actions))


def drawn(scene, controls=None, size=(1280, 720)):
    surface = pygame.Surface(size)
    targets = paint(surface, scene, controls)
    return pixels(surface), targets


def count_near(picture, grid, square, colour):
    area = grid.outline(square)
    return (picture[area.top : area.bottom, area.left : area.right] == colour).all(axis=2).mean()


def test_players_and_card_are_drawn_on_their_squares():
    story = story_of(SQUARES, (0, 20, 100), [(RIGHT, DOWN)] * 3)
    picture, (grid, *_) = drawn(story.scene(3))
    card = tuple(SQUARES.coordinates[100])
    assert count_near(picture, grid, (1, 4), palette.SEATS[0]) > 0.3
    assert count_near(picture, grid, (4, 21), palette.SEATS[1]) > 0.3
    assert count_near(picture, grid, card, palette.GOLD) > 0.3
    assert count_near(picture, grid, (1, 5), palette.SEATS[0]) == 0
    assert count_near(picture, grid, (1, 2), palette.PAPER) < 0.92  # The trail.
    assert grid.square(grid.centre((4, 21))) == (4, 21)


def test_a_players_view_is_the_same_wherever_the_partner_and_the_card_are():
    first = story_of(SQUARES, (0, 20, 100), [(RIGHT, DOWN)] * 3)
    second = story_of(SQUARES, (0, 200, 150), [(RIGHT, STAY)] * 3)
    assert (drawn(first.scene(3, 0))[0] == drawn(second.scene(3, 0))[0]).all()
    assert (drawn(first.scene(3))[0] != drawn(second.scene(3))[0]).any()


def test_a_player_remembers_the_card_once_it_has_found_it():
    story = story_of(SQUARES, (0, 20, 1), [(RIGHT, STAY)] * 2)
    assert [dict(story.scene(turn, 0).piles) for turn in range(3)] == [{}, *[{(1, 2): ("AS",)}] * 2]
    assert not story.scene(2, 1).piles


def test_each_side_sees_a_message_as_the_channel_left_it():
    muted = cardsbot.make_game("squares", mute=True)
    story = story_of(muted, (0, 20, 100), [(muted.say_card("top"), STAY)])
    assert [line.gloss for line in story.said(1, None)] == ["not heard"]
    assert (len(story.said(1, 0)), story.said(1, 1)) == (1, [])
    noisy = cardsbot.make_game("squares", noise=1)
    record = Record(noisy, (0, 20, 100), [(noisy.say_card("top"), STAY)] * 5)
    story = noisy.definition.load("narrator")(noisy).follow(record)
    heard = [noisy.sentence(noisy.n_moves + record.observe(t, 1)["heard"]) for t in range(1, 6)]
    assert [line.text for line in story.said(5, 1)] == heard != ["it's at the top"] * 5


def test_on_regions_players_walk_shortest_paths():
    for start, goal in np.argwhere(REGIONS.adjacency).tolist():
        story = story_of(REGIONS, (start, 0, 5), [(REGIONS.move(goal), 0)])
        player = story.scene(1).players[0]
        walk = [SQUARES.board.square_at[square] for square in player.trail]
        assert player.trail[-1] == tuple(REGIONS.coordinates[goal])
        assert player.stride == len(walk) - 1 == SQUARES.distances[walk[0], walk[-1]]
        assert SQUARES.adjacency[walk[:-1], walk[1:]].all()


def test_heat_grows_steadily_darker_and_players_differ_without_red_or_green():
    light = (palette.RAMPS / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    assert (np.diff(light[:, ::4]) < 0).all()
    red, green, blue = np.transpose(palette.SEATS)
    yellowness = (red + green) / 2 - blue
    assert yellowness[0] < -100 < 100 < yellowness[1]


@pytest.mark.parametrize("size", [(480, 270), (500, 1000), (2200, 400)])
@pytest.mark.parametrize("board", [".", "." * 600, "\n".join(["." * 70] * 70)], ids=len)
def test_any_board_and_any_text_fit_any_window(size, board):
    game = cardsbot.make_game("squares", parse_board(board))
    scene = story_of(game, (0, 0, 0), []).scene(0)
    odd = "\0\n\u200b\ud800 😀 " + "w" * 5000
    mind = Mind((Heat(odd, np.full(game.n_places, 1 / game.n_places), 0),), (Option(odd, 1, True),))
    scene = scene._replace(
        players=[player._replace(name=odd, mind=mind) for player in scene.players],
        lines=[Line(0, 0, odd, odd), Line(1, 0, "\u0301")],
        thinking=True,
    )
    picture, _ = drawn(scene, Controls(banner=odd, box=ChatBox(odd, odd, False)), size)
    assert (picture == palette.SEATS[1]).all(axis=2).any()


def test_a_frame_depends_on_the_record_alone():
    records = [
        Record(SQUARES, deal, actions)
        for deal in [(0, 20, 100), (1, 20, 100)]
        for actions in ([], [(RIGHT, DOWN)], [(DOWN, DOWN)] * 3, [(DOWN, DOWN)])
    ]
    renderer = Renderer()
    frames = [renderer.render(record) for record in records]
    assert len({frame.tobytes() for frame in frames}) == len(records)
    assert (frames[0].shape, frames[0].dtype) == ((544, 960, 3), np.uint8)
    for record, frame in zip(records, frames, strict=True):
        assert (Renderer().render(record) == frame).all()


def test_a_renderer_can_be_copied_and_outlives_pygame():
    record, renderer = Record(REGIONS, (0, 1, 2), [(0, 0)]), Renderer()
    frame = renderer.render(record)
    for twin in (pickle.loads(pickle.dumps(renderer)), copy.deepcopy(renderer)):
        assert (twin.render(record) == frame).all()
    renderer.close()
    assert pygame.font.get_init()
    pygame.quit()
    assert (renderer.render(Record(REGIONS, (0, 1, 2), [(0, 0)] * 37)) != frame).any()


def test_with_no_display_arrays_have_content_and_nothing_is_printed(spawn, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "PYGAME_HIDE_SUPPORT_PROMPT"):
        monkeypatch.delenv(name, raising=False)
    process = spawn(
        "-c",
        "import cardsbot; from cardsbot.render import Renderer; from cardsbot.game import Record\n"
        "record = Record(cardsbot.make_game(), (0, 1, 2), [])\n"
        "assert Renderer().render(record).std() > 10",
    )
    assert (*process.communicate(), process.returncode) == ("", "", 0)
