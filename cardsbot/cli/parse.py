"""`cardsbot corpus parse`."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cardsbot.base.errors import InputError, one_of

Reader = Callable[[str], tuple[dict[str, Any], str]]
"""Gives a text's reading as JSON, and in words."""


def parse(
    text: Annotated[str, Argument(metavar="TEXT", help="A text, or - for one a line of input.")],
    talk: Annotated[
        str, Option(metavar="fixed|open", help="The papers' messages, or every dialogue act.")
    ] = "fixed",
    task: Annotated[str, Option(metavar="NAME", help="The task, such as six.")] = "squares",
    board: Annotated[str, Option(metavar="NAME|FILE", help="The board.")] = "standard",
    meanings: Annotated[
        str, Option(metavar="NAME|FILE", help="The vocabulary: acl2013, naacl2013 or a CSV file.")
    ] = "acl2013",
    parser: Annotated[
        Path | None,
        Option(metavar="FILE", help="In fixed talk, read places with a trained classifier."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show which messages a typed text is read as."""
    if one_of("talk", talk, ("fixed", "open")) == "fixed" and task == "squares":
        read = _one_message(meanings, parser)
    elif parser:
        raise InputError("--parser reads one place in fixed talk; leave out --talk and --task")
    else:
        read = _all_messages(task=task, board=board, meanings=meanings, talk=talk)
    piped = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
    for line in piped if text == "-" else [text]:
        fields, words = read(line.rstrip("\r\n"))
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
