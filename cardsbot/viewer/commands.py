"""Watching and playing, from the choice of games to the closing of the window."""

from collections.abc import Sequence
from pathlib import Path

from cardsbot import corpus
from cardsbot.agents.match import seat_agent, seat_pair
from cardsbot.agents.names import AgentLike, name_of
from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.base.files import FilePath
from cardsbot.game import Game
from cardsbot.render.display import SMALLEST, has_display
from cardsbot.render.story import View
from cardsbot.viewer import recording, window
from cardsbot.viewer.autosave import Autosave
from cardsbot.viewer.controls import Parser
from cardsbot.viewer.playing import Playing
from cardsbot.viewer.screen import Screen
from cardsbot.viewer.session import Session, Shows
from cardsbot.viewer.watching import FASTEST, SLOWEST, Watching
from cardsbot.viewer.worker import Worker

LARGEST = (7680, 4320)
MAX_NUMBER = 10**15


def pairing(
    game: Game, pair: Sequence[AgentLike], seed: int = 0, deal: Sequence[int] | None = None
) -> Shows:
    """Return the games of a seed between two agents, for `watch`.

    Args:
        game: From `make_game`.
        pair: An agent for each seat, as `make_agent` takes them.
        seed: Game N is then game N of `simulate` with this seed.
        deal: The places to begin every game at, in place of random deals.

    Raises:
        InputError: If an agent cannot play the game, or the seed or the deal is illegal.
    """
    agents, names = seat_pair(game, pair), (name_of(pair[0]), name_of(pair[1]))
    _check_dealing(game, seed, deal)
    return lambda number: Session(game, agents, names, seed, number, deal)


def _check_dealing(game: Game, seed: int, deal: Sequence[int] | None) -> None:
    whole_number("the seed", seed, 0)
    if deal is not None:
        game.check_deal(deal)


def watch(
    shows: Shows,
    number: int = 0,
    *,
    view: View = None,
    speed: float = 1,
    turn: int | None = None,
    size: tuple[int, int] | None = None,
    record: FilePath | None = None,
    force: bool = False,
) -> None:
    """Open a window on some games until it is closed, or record one.

    All heat maps of a game share one logarithmic scale, on which "even" is one over the number of
    places. A belief is shown once the agent has heard that turn's message, and the last frame keeps
    the beliefs of the one before. The timeline has a tick for each message, player 0's above the
    bar. With a mute or noisy channel, a spectator also sees what became of each message. The
    colours are Okabe and Ito's, and nothing is told by hue alone.

    On regions a player stands at its region's centre, and a cross marks a region that it has
    searched in vain. In the six-card task the tinted squares are in a player's sight, and the gold
    cards are the run last proposed. A player's view shows the backs of the cards that it has seen,
    the faces of those that it has stood on, and the invisible walls (hatched) that it has walked
    into. A card that the partner has taken stays there until the player looks again.

    Agents think in a thread of their own. If one raises an error, the turns before it can still be
    studied, and the first traceback is printed on leaving.

    A picture is from 480 by 270 to 7680 by 4320, and a board needs a pixel a square. A recording
    holds up to 10,000 turns, and a trail the latest 700 steps. Text is set in DejaVu Sans, which
    has no Chinese, Japanese or Korean characters.

    Args:
        shows: From `pairing`, `replays` or `transcripts`.
        number: The game to begin with, from 0.
        view: The seat whose knowledge alone is shown, or None for a spectator's view.
        speed: A multiple of the usual pace.
        turn: The turn to open at, paused; or that a PNG shows, or a GIF begins at.
        size: The width and height in pixels; by default 1280 by 720.
        record: A `.gif` or `.png` file to write. No window is opened then.
        force: Whether `record` may replace a file that is not an earlier recording.

    Raises:
        InputError: If an option is out of range, the file cannot be written, or there is no
            display for the window.
        AgentError: If an agent raised, or acted illegally.
    """
    speed = real_number("the speed", speed, least=SLOWEST, most=FASTEST)
    view = None if view is None else whole_number("the seat to view from", view, 0, 1)
    turn = None if turn is None else whole_number("the turn", turn, 0)
    size = None if size is None else _checked(size)
    show = shows(whole_number("the game's number", number, 0, MAX_NUMBER))
    if show is None:
        raise InputError(f"there is no game {number}; games count from 0")
    if record is not None:
        recording.check_target(Path(record), force)
        recording.record(show, Path(record), size, view, speed, turn)
        return
    if not has_display():
        raise InputError(
            "there is no display to open a window on; add --record FILE.gif or --record FILE.png"
        )
    screen = Watching(Worker(), shows, number, view, speed)
    if turn is not None:
        screen.go_to(turn)
    _run(screen, size)


def play(
    game: Game,
    partner: AgentLike | None = None,
    *,
    seat: int = 0,
    seed: int = 0,
    deal: Sequence[int] | None = None,
    parser: Parser | None = None,
    out: FilePath | None = None,
    size: tuple[int, int] | None = None,
) -> None:
    """Let a person play in a window until it is closed, and save the games.

    A click walks to a square, and the walk stops for a message, a wanted card or an invisible wall.
    A step into a known wall costs no turn. In the six-card task a click on a card beside the maze
    picks it up or drops it. Page Up, Page Down and the wheel scroll through the latest 40 messages.

    In open talk a text of up to 1,000 characters is sent as typed, and takes one turn. In fixed
    talk it is sent as the messages that it was read as, a turn each, and one that is no message
    gets a hint and costs no turn.

    Each game is saved when it ends or the person leaves, with their seat named "human" and every
    text that they entered, sent or not. The column `finished` marks those that ended. Nothing is
    ever replaced. Whenever the person pauses, the game so far is copied to a folder beside that
    one, with `_unfinished_` in its name. The copy goes once the game is saved. If the program is
    killed or loses its display, the copy stays, and `replays` opens it.

    Args:
        game: From `make_game`.
        partner: An agent, as `make_agent` takes it; by default the task's own partner.
        seat: The person's seat, 0 or 1.
        seed: Fixes the deals, and the partner's random choices.
        deal: The places to begin every game at, in place of random deals.
        parser: In fixed talk, what reads the person's texts; by default `corpus.parse`.
        out: The folder to add the games to; by default a new one in `played/`.
        size: The width and height in pixels; by default 1280 by 720.

    Raises:
        InputError: If an option is out of range, the folder holds other games, or there is no
            display.
        AgentError: If the partner raised, or acted illegally.
    """
    seat = whole_number("the seat", seat, 0, 1)
    if parser and game.talk == "open":
        raise InputError("a trained parser reads fixed talk only; give --talk fixed too")
    partner = game.definition.partner if partner is None else partner
    agent, name = seat_agent(game, partner), name_of(partner)
    agents, names = ((None, agent), ("You", name)) if seat == 0 else ((agent, None), (name, "You"))
    _check_dealing(game, seed, deal)
    size = None if size is None else _checked(size)
    keep = Autosave(game, None if out is None else Path(out))
    if not has_display():
        raise InputError(
            "there is no display to open a window on, and playing needs one; "
            "cardsbot watch --record FILE.gif does not"
        )
    screen = Playing(
        Worker(),
        lambda number: Session(game, agents, names, seed, number, deal),
        seat,
        parser or corpus.parse,
        keep,
        keep.spare,
    )
    try:
        _run(screen, size)
    finally:
        screen.keep()


def _checked(size: tuple[int, int]) -> tuple[int, int]:
    return (
        whole_number("the width", size[0], SMALLEST[0], LARGEST[0]),
        whole_number("the height", size[1], SMALLEST[1], LARGEST[1]),
    )


def _run(screen: Screen, size: tuple[int, int] | None) -> None:
    try:
        window.run(screen, size)
    finally:
        screen.worker.stop()
    if screen.worker.first_error:
        raise screen.worker.first_error
