"""Games on disk: showing those of a folder or a corpus."""

import functools
import sys
from pathlib import Path

from cardsbot import corpus, sims
from cardsbot.agents import Agent
from cardsbot.agents.match import seat_agent
from cardsbot.agents.names import split_agents
from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.files import FilePath
from cardsbot.base.options import split_name
from cardsbot.game import Game
from cardsbot.render.narrator import NAMES
from cardsbot.sims.setups import label_of
from cardsbot.viewer.retelling import Retelling
from cardsbot.viewer.session import Replay, Shows


def replays(folder: FilePath, first: int = 0, pair: str | None = None) -> Shows:
    """Return the stored games of one pairing, for `watch`.

    Beliefs are not stored. A built-in bot is run again on the stored observations, and its mind is
    shown for as long as it acts as the record says. A user's own agent is never run from a folder's
    names. Of a sweep, the first settings are the default.

    Args:
        folder: Results that have turns.
        first: The number of a game that must be there.
        pair: The pairing's name; by default the folder's first.

    Raises:
        InputError: If the folder has no such game.
    """
    pair = next(sims.load_records(folder, pair, first)).pair
    names = (both[0], both[1]) if len(both := split_agents(pair)) == 2 else NAMES

    @functools.cache
    def agents(game: Game) -> list[Agent | None]:
        return [_built_in(game, name) for name in names]

    known: dict[str, Game] = {}

    def show(number: int) -> Replay | None:
        try:
            _, _, record, swept = next(sims.load_records(folder, pair, number))
        except InputError as error:
            print(f"cardsbot: {error}", file=sys.stderr)
            return None
        record.game = known.setdefault(repr(swept), record.game)
        subtitle = f"{record.game.task} · game {number} of {label_of(Path(folder).name, swept)}"
        return Replay(record, agents(record.game), names, subtitle)

    return show


def _built_in(game: Game, name: str) -> Agent | None:
    """One of our bots. A stored name must not cause code to be run, or a model to be called."""
    try:
        return None if ":" in name or split_name(name)[0] == "llm" else seat_agent(game, name)
    except InputError:
        return None


def transcripts(source: FilePath, first: int = 0) -> Shows:
    """Return games in the corpus's format, for `watch`. Damaged ones are named, and left out.

    Each move, pickup, drop or message is a turn, and the corpus's Player 1 has seat 0. A player's
    view goes by our rule of sight, with the transcript's range, and shows no invisible walls.

    Args:
        source: A transcript, or a folder or zip file of them.
        first: The number of a game that must be there, from 0.

    Raises:
        InputError: If it cannot be read, or has no such game.
    """
    found = corpus.read_corpus(source)
    for fault in found.damaged:
        print(f"cardsbot: left out {fault}", file=sys.stderr)
    games = [each for each in found.transcripts if each.maze] or found.transcripts
    whole_number(f"{source}: a game's number", first, 0, len(games) - 1)
    return lambda number: Retelling(games[number]) if number < len(games) else None
