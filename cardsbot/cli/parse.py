"""`cardsbot corpus parse`."""

import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from cardsbot.base.errors import InputError, one_of
from cardsbot.cli.options import (
    AsJson,
    GameOptions,
    Parser,
    with_game_options,
)
from cardsbot.game.config import TALKS

Reader = Callable[[str], tuple[dict[str, Any], str]]
"""Gives a text's reading as JSON, and in words."""


@with_game_options("task", "board", "meanings", "talk", task="squares")
def parse(
    text: Annotated[
        str, Argument(metavar="TEXT", help="A text, or - to read a text from each line of input.")
    ],
    game_options: GameOptions,
    parser: Parser = None,
    as_json: AsJson = False,
) -> None:
    """Show which messages a typed text is read as."""
    options = {"task": "squares", "talk": "fixed", **game_options}
    talk = one_of("kind of talk", options["talk"], TALKS)
    if talk == "fixed" and options["task"].lower() == "squares":
        read = _one_message(options.get("meanings", "acl2013"), parser)
    elif parser:
        raise InputError("--parser reads one place in fixed talk; leave out --talk and --task")
    else:
        read = _all_messages(**options)
    if text == "-" and isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace", newline=None)
    for line in sys.stdin if text == "-" else [text]:
        fields, words = read(line.rstrip("\n"))
        print(json.dumps(fields) if as_json else words, flush=True)


def _one_message(meanings: str, parser: Path | None) -> Reader:
    from cardsbot import corpus
    from cardsbot.corpus.messages import load_names

    names, reader = load_names(meanings), corpus.load_parser(parser) if parser else corpus.parse

    def read(text: str) -> tuple[dict[str, Any], str]:
        about, meaning, hint = reader(text, names)
        return {"about": about, "meaning": meaning}, f"{about}: {meaning}" if about else hint

    return read


def _all_messages(**options: Any) -> Reader:
    from cardsbot import make_game
    from cardsbot.game.messages import AnyMessage
    from cardsbot.language.cards import CARDS

    game = make_game(**options)

    def fields(message: AnyMessage) -> dict[str, Any]:
        found: dict[str, Any] = {"act": message.act, "place": None, "centre": None}
        if message.meaning is not None:
            found["place"] = game.places.names[message.meaning]
            found["centre"] = [round(each, 2) for each in game.places.centre(message.meaning)]
        if game.message_table.names_cards:
            found["cards"] = [CARDS[card] for card in message.cards]
        return found

    def read(text: str) -> tuple[dict[str, Any], str]:
        messages = game.parse(text)
        words = " | ".join(f"{each.act}: {game.english.sentence(each)}" for each in messages)
        return {"messages": [*map(fields, messages)]}, words or "not understood"

    return read
