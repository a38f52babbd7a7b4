"""A game as one HTML page that steps through its turns, drawn by the browser game's own scripts.

The page loads nothing. Its turns are compressed JSON, whose strings only ever become text nodes,
and a notebook holds it in a sandboxed frame.
"""

import base64
import gzip
import json
import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from cardsbot.agents.match import Match, seat_pair
from cardsbot.agents.names import AgentLike, name_of
from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.files import FilePath, writing
from cardsbot.game import Game, Record, make_game
from cardsbot.render.narrator import NAMES
from cardsbot.study import views
from cardsbot.viewer.session import Replay, Session

MAX_TURNS = 5_000
"""A page has no more turns than this, and says so if the game has."""

_STYLES = ("study/static/style.css", "notebook/playback.css")
_SCRIPTS = (
    *("study/static/dom.js", "study/static/maze.js", "study/static/spectator.js"),
    "notebook/playback.js",
)
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{styles}</style>
<body data-game="{game}"><script type="module">{scripts}</script></body></html>
"""


class Playback:
    """A game to step through in a notebook, as `watch` and `replay` return it.

    A page has up to 5,000 turns. It runs a script, so Jupyter shows it only in a trusted notebook.

    Args:
        session: The game, before its deal. It is played here.
        at_end: Whether to open at the last turn, and not at the deal.

    Attributes:
        record: The turns that are shown.
        html: A whole page, which needs no server and no other file.
    """

    def __init__(self, session: Session, at_end: bool = False) -> None:
        story, frames = session.story, []
        while not story.over:
            session.advance()
            if story.turns == MAX_TURNS:
                story.end(f"Only the first {MAX_TURNS:,} turns are shown")
            frames.append(json.dumps(views.spectator_view(story)))
        board = json.dumps(views.board_of(session.game))
        game = f"[{board}, [{', '.join(frames)}], {story.turns if at_end else 0}]"
        self.record: Record = session.record()
        self.html = _PAGE.format(
            title=escape(story.title),
            styles=_joined(_STYLES),
            game=base64.b64encode(gzip.compress(game.encode(), 6, mtime=0)).decode(),
            scripts=re.sub(r"(?m)^import [^;]*;", "", _joined(_SCRIPTS)),
        )
        self._height = 790 if story.thinking else 500

    def __repr__(self) -> str:
        return repr(self.record)

    def _repr_html_(self) -> str:
        # The line of text is what remains where frames are removed, as in an untrusted notebook.
        return (
            f"<div><code>{escape(repr(self))}</code></div>"
            f'<iframe title="A game, turn by turn" sandbox="allow-scripts" width="100%" '
            f'height="{self._height}" style="border: 0; max-width: 1100px" '
            f'srcdoc="{escape(self.html)}"></iframe>'
        )

    def save(self, path: FilePath) -> None:
        """Write the page to a file, which is replaced.

        Raises:
            InputError: If it cannot be written.
        """
        with writing(path) as file:
            file.write(self.html.encode())


def watch(
    game: Game | str,
    pair: Sequence[AgentLike],
    deal: Sequence[int] | None = None,
    seed: int = 0,
    number: int = 0,
) -> Playback:
    """Play one game, and show each turn with what the agents believed and weighed on it.

    Args:
        game: From `make_game`, or a task's name.
        pair: An agent for each seat, as `make_agent` takes them.
        deal: The two starts, then the cards' places. By default, the deal of `seed` and `number`.
        seed, number: The game is that `number` of `simulate` with that seed.

    Raises:
        InputError: If an agent cannot be made, or the deal is illegal.
        AgentError: If an agent raises, or its action is illegal.
    """
    game, number = make_game(game), whole_number("the game's number", number, 0)
    agents = seat_pair(game, pair)
    return Playback(Session(game, agents, (name_of(pair[0]), name_of(pair[1])), seed, number, deal))


def replay(record: Record) -> Playback:
    """Show a record, as a notebook does by itself. No agent is run.

    Raises:
        InputError: If `record` is not a `Record`.
    """
    if not isinstance(record, Record):
        raise InputError(f"replay takes a Record, not {type(record).__name__}")
    return Playback(Replay(record, [None, None], NAMES, ""))


def record_html(record: Record) -> str:
    """Return a record as a game to step through."""
    return replay(record)._repr_html_()


def match_html(match: Match) -> str:
    """Return a match's game so far, open at its latest turn. The match is left as it is."""
    first, second = ("the caller" if each is None else name_of(each) for each in match.agents)
    if not hasattr(match.episode, "actions"):
        return f"<code>{escape(f'<Match: {first} and {second}, before the deal>')}</code>"
    session = Replay(match.episode.record(), [None, None], (first, second), "")
    return Playback(session, at_end=True)._repr_html_()


def _joined(names: Sequence[str]) -> str:
    return "\n".join(files("cardsbot").joinpath(name).read_text("utf-8") for name in names)
