"""`cardsbot watch` and `cardsbot play`."""

import os
import re
import secrets
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cardsbot.base.errors import InputError, one_of
from cardsbot.cli.options import (
    AGENT_HELP,
    Force,
    GameOptions,
    Parser,
    given,
    load_tasks,
    option,
    out_option,
    seed_option,
    with_game_options,
)

if TYPE_CHECKING:
    from cardsbot.game import Game

Deal = Annotated[
    str | None,
    option("START,START,CARD", "The places to begin at, in place of a random deal."),
]
Size = Annotated[
    str | None, option("WIDTHxHEIGHT", "The picture's size in pixels.", default="1280x720")
]


@with_game_options(task="squares", talk="open; with --pair, as in simulate")
def watch(
    game_options: GameOptions,
    seed: Annotated[int | None, seed_option("0")] = None,
    pair: Annotated[
        str | None,
        option(
            "A,B",
            f"The agents in seats 0 and 1: {AGENT_HELP} With --replay, whose games to show.",
            default="the task's best bot twice",
        ),
    ] = None,
    deal: Deal = None,
    replay: Annotated[
        Path | None, option("DIR", "Show the games that simulate or play stored here.")
    ] = None,
    transcript: Annotated[
        Path | None,
        option("FILE", "Show a corpus transcript, or a folder or zip file of them."),
    ] = None,
    game: Annotated[int, option("N", "The game to begin with, from 0.")] = 0,
    turn: Annotated[int | None, option("T", "The turn to begin at, or for a PNG, to show.")] = None,
    view: Annotated[
        str, option("spectator|0|1", "Show all, or what one player knows.")
    ] = "spectator",
    speed: Annotated[float, option("X", "Play at so many times the normal speed.")] = 1,
    size: Size = None,
    record: Annotated[
        Path | None,
        option("FILE", "Write the game to a .gif, or one turn to a .png, and open no window."),
    ] = None,
    force: Force = False,
) -> None:
    """Watch two agents play, and see what they believe.

    With --pair, the games are those that simulate plays with the same options.
    """
    from cardsbot import viewer
    from cardsbot.agents.names import split_agents, with_usual_talk

    seat = one_of("view", view, ("spectator", "0", "1"))
    if transcript:
        _refuse("transcript", game_options | given(seed=seed, deal=deal, pair=pair, replay=replay))
        shows = viewer.transcripts(transcript, game)
    elif replay:
        if task := game_options.pop("task", None):
            load_tasks([task])
        _refuse("replay", game_options | given(seed=seed, deal=deal))
        shows = viewer.replays(replay, game, pair)
    elif pair is None:
        played = _game_of({"talk": "open", **game_options})
        shows = viewer.pairing(played, [played.definition.partner] * 2, seed or 0, _places_in(deal))
    else:
        agents = split_agents(pair)
        if len(agents) != 2:
            raise InputError(f"--pair takes two agents, as in listener,dialog, not {pair!r}")
        factories, options = with_usual_talk(agents, game_options)
        shows = viewer.pairing(_game_of(options), factories, seed or 0, _places_in(deal))
    viewer.watch(
        shows,
        game,
        view=None if seat == "spectator" else int(seat),
        speed=speed,
        turn=turn,
        size=_size_in(size),
        record=record,
        force=force,
    )
    _leave()


@with_game_options(task="squares", talk="open")
def play(
    game_options: GameOptions,
    seed: Annotated[int | None, seed_option("a new one each time")] = None,
    partner: Annotated[
        str | None, option("AGENT", f"One of {AGENT_HELP}", default="the task's best bot")
    ] = None,
    seat: Annotated[int, option("0|1", "Your own seat.")] = 0,
    deal: Deal = None,
    parser: Parser = None,
    out: Annotated[
        Path | None,
        out_option("DIR", "Add the games to this folder.", "a new one in played/"),
    ] = None,
    size: Size = None,
) -> None:
    """Play with an agent, in a window.

    Move with the arrow keys or the mouse, and type to talk. Every game is saved.
    """
    from cardsbot import corpus, viewer

    game = _game_of({"talk": "fixed" if parser else "open", **game_options})
    viewer.play(
        game,
        partner,
        seat=seat,
        seed=secrets.randbelow(10**6) if seed is None else seed,
        deal=_places_in(deal),
        parser=corpus.load_parser(parser) if parser else None,
        out=out,
        size=_size_in(size),
    )
    _leave()


def _game_of(rules: dict[str, Any]) -> "Game":
    from cardsbot.game import make_game

    return make_game(**{"task": "squares", **rules})


def _places_in(deal: str | None) -> list[int] | None:
    if deal is None:
        return None
    if not re.fullmatch(r"\s*-?\d{1,9}(\s*,\s*-?\d{1,9})*\s*", deal):
        raise InputError(f"--deal takes the numbers of places, as in 0,5,13, not {deal!r}")
    return [int(place) for place in deal.split(",")]


def _size_in(size: str | None) -> tuple[int, int] | None:
    if size is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,9})\s*[xX,\u00d7]\s*(\d{1,9})\s*", size)):
        raise InputError(f"--size takes a width and a height, as in 1280x720, not {size!r}")
    return int(found[1]), int(found[2])


def _leave() -> None:
    """End the process now if an agent is still being solved: that cannot be stopped safely."""
    from cardsbot.viewer.worker import Worker

    if Worker.abandoned:
        print("\x1b[?25h" * sys.stderr.isatty(), end="", file=sys.stderr)  # A bar hides the cursor.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)


def _refuse(source: str, options: dict[str, Any]) -> None:
    for name in options:
        option = name.replace("_", "-")
        raise InputError(f"--{source} shows games as they were played; leave --{option} out")
